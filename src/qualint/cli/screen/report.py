"""`qualint screen report`."""

import click

from qualint.cli.options import text_or_json
from qualint.cli.screen.options import project_option
from qualint.cli.screen.prompts import warn
from qualint.cli.screen.summary import show_summary
from qualint.report.terminal import print_json
from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.output.files import write_outputs
from qualint.research.screening.state import open_screening


@click.command("report")
@project_option
@text_or_json
def command(layout: ProjectLayout, output_format: str) -> None:
    """Show the PRISMA counts, and update the output files."""
    with open_screening(layout) as screening:
        warn(screening.warnings)
        summary = write_outputs(screening)
    (print_json if output_format == "json" else show_summary)(summary)
