"""`qualint init`."""

import click

from qualint.cli.baseline import describe
from qualint.engine.check import check
from qualint.engine.project import Project, open_project
from qualint.engine.recording import record_baseline
from qualint.engine.request import Request
from qualint.engine.rows import tally
from qualint.engine.setup.config_file import write_config
from qualint.engine.setup.hook_config import HOOK_CONFIG, add_hook, hook_entry, installed_from
from qualint.engine.setup.survey import survey
from qualint.model import Outcome
from qualint.report.terminal import is_interactive, plain, progress
from qualint.wording import counted


@click.command("init")
@click.option(
    "--baseline/--no-baseline",
    "wants_baseline",
    default=None,
    help="Record today's findings, or do not. By default it asks, on a terminal.",
)
@click.option("--repo", metavar="URL", help="The git URL that pre-commit installs qualint from.")
@click.option("--rev", metavar="REF", help="The tag or commit of --repo.")
@click.option("-y", "--yes", is_flag=True, help="Record a baseline, unless --no-baseline is given.")
def command(wants_baseline: bool | None, repo: str | None, rev: str | None, yes: bool) -> None:
    """Set up config, the commit hook and a baseline. What is already there stays."""
    if bool(repo) != bool(rev):
        raise click.UsageError("--repo and --rev go together.")
    if yes and wants_baseline is None:
        wants_baseline = True
    project = open_project()
    _set_up_config(project)
    if project.in_git:
        _set_up_hook(project, (repo, rev) if repo and rev else installed_from())
    else:
        click.echo("This is not a git repository, so no hook was added.")
    _offer_baseline(open_project(), wants_baseline)
    if project.in_git:
        click.echo("Next: commit these files, and run `pre-commit install` in each clone.")


def _set_up_config(project: Project) -> None:
    found = survey(project.repository())
    kinds = ", ".join(counted(number, f"{kind} file") for kind, number in found.files.items())
    click.echo(f"Found {kinds or 'nothing to check yet'}.")
    if project.config_file:
        click.echo(f"Kept the config in {project.config_file.name}.")
        return
    click.echo(f"Wrote the config to {write_config(project.root, found)}.")
    if found.samples:
        click.echo(plain(f"It excludes sample code for tests: {', '.join(found.samples)}"))


def _set_up_hook(project: Project, source: tuple[str, str] | None) -> None:
    if not add_hook(project.root, hook_entry(source)):
        click.echo(f"Kept the hook in {HOOK_CONFIG}.")
        return
    origin = (
        f"It installs qualint from {source[0]}." if source else "It runs the qualint on the PATH."
    )
    click.echo(plain(f"Added the hook to {HOOK_CONFIG}. {origin}"))


def _offer_baseline(project: Project, wanted: bool | None) -> None:
    name = project.settings.baseline
    if (project.root / name).exists():
        click.echo(plain(f"Kept the baseline in {name}."))
    elif wanted or (wanted is None and _accepts_baseline(project)):
        recorded = record_baseline(project, project.root / name, Request(progress=progress))
        click.echo(describe(recorded, name))


def _accepts_baseline(project: Project) -> bool:
    report = check(project, Request(progress=progress))
    click.echo(f"Today qualint reports {tally(report.findings)}.")
    if report.verdict is Outcome.PASS:
        return False
    if is_interactive():
        return click.confirm("Record them in a baseline, so that only new ones fail?", default=True)
    click.echo("Run `qualint baseline` to record them, so that only new ones fail.")
    return False
