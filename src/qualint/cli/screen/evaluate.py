"""`qualint screen evaluate`."""

from pathlib import Path
from typing import Any

import click

from qualint.cli.options import FILE, text_or_json
from qualint.cli.screen.options import (
    project_option,
    question_option,
    settings_from,
    stopping_options,
    stopping_rule,
)
from qualint.cli.screen.prompts import say
from qualint.report.terminal import print_json, progress
from qualint.research.screening import evaluation
from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.state import load_screening
from qualint.wording import counted

_MEANINGS = {
    "run": {
        "recall": "of the includes were not excluded automatically",
        "precision": "of the papers that were kept are includes",
        "auto_include_recall": "of the includes were included automatically",
        "auto_include_precision": "of the automatic includes are right",
    },
    "simulation": {
        "recall": "of the includes were found",
        "precision": "of the papers read are includes",
    },
}


@click.command("evaluate")
@click.argument("file", required=False, type=FILE)
@project_option
@click.option("--label", default="label", metavar="COLUMN", help="The labels. Default: label.")
@click.option("--simulate", is_flag=True, help="Simulate a review in which the labels decide.")
@question_option
@click.option("--seed", type=int, default=1, help="Picks the two papers known at the start.")
@stopping_options
@text_or_json
def command(file: Path | None, layout: ProjectLayout, output_format: str, **given: Any) -> None:
    """Measure recall, precision and WSS@95 against labels.

    FILE holds the labels. Default: the input of the project's run.
    """
    papers = evaluation.read_papers(file) if file else load_screening(layout).collection.papers
    labelled = evaluation.with_labels(papers, given["label"], str(file or "The run's input"))
    if given["simulate"]:
        question = given["question"] or _question_of_run(layout)
        rule = stopping_rule(settings_from(layout, given))
        with progress("Records read", len(labelled.labels)) as advance:
            report = evaluation.simulate(labelled, question, given["seed"], rule, advance)
    else:
        report = evaluation.evaluate_finished(labelled, papers if file else [], layout)
    (print_json if output_format == "json" else _show)(report)


def _question_of_run(layout: ProjectLayout) -> str:
    if not layout.manifest.exists():
        raise click.UsageError("--simulate needs --question.")
    return load_screening(layout).run.criteria.query


def _show(report: dict[str, Any]) -> None:
    say(
        f"{report['records']:,} labelled records, {report['includes']:,} of them includes"
        + (f"; {report['unlabelled']:,} more have no label" if report["unlabelled"] else "")
    )
    for key, meaning in _MEANINGS[report["mode"]].items():
        share = "none" if report[key] is None else f"{report[key]:.1%}"
        say(f"  {key.replace('_', ' '):<23}{share:>7}  {meaning}")
    found = f"95% of the includes are found after reading {counted(report['read_to_95'], 'record')}"
    say(f"  {'WSS@95':<23}{report['wss_95']:>7.3f}  {found}")
    if stop := report.get("stop"):
        when = f"the stopping test passes after {counted(stop['read'], 'record')}"
        say(f"  {'work saved':<23}{stop['work_saved']:>7.1%}  {when}")
        say(f"  {'recall at the stop':<23}{stop['recall']:>7.1%}")
    if report.get("errors"):
        say(f"The run is not finished: {report['errors']:,} of these records have no score yet.")
