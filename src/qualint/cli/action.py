"""Runs `qualint check` in a GitHub Actions step, and writes the step's outputs.

The exit status is 0 whatever the verdict, so that the upload step still runs.
"""

import json
import os
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from qualint.engine.project import open_project
from qualint.engine.upgrades import needs_history
from qualint.errors import QualintError
from qualint.report.github import command
from qualint.report.terminal import plain
from qualint.score.evidence import REVIEWS_VARIABLE
from qualint.score.forge.base import changes_base, fetch_history, fetch_merge_parent
from qualint.score.forge.pull_request import GitHubEvent, github_event
from qualint.score.forge.reviews import fetch_reviews

_REPORTS = {"sarif": "qualint.sarif", "json": "qualint.json", "markdown": "qualint.md"}
_VERDICTS = {0: "PASS", 1: "FAIL"}


def main() -> None:
    token = os.environ.pop("TOKEN", "")  # the check and its plugins do not need it
    folder = Path(mkdtemp(prefix="qualint-", dir=os.environ["RUNNER_TEMP"]))
    try:
        arguments, event = shlex.split(os.environ["ARGS"]), github_event()
    except (ValueError, QualintError) as error:
        sys.exit(
            command(
                "error", [f"Cannot read the `args` input or the event: {error}"], title="qualint"
            )
        )
    fetch_merge_parent(Path.cwd(), event)
    with suppress(QualintError):  # the check reports a bad config or a missing history
        if needs_history(open_project()):
            fetch_history(Path.cwd())
    diff = _diff_arguments(event) if os.environ["CHANGED_ONLY"].lower() == "true" else []
    outputs = _reviews(event, token, folder)
    formats = [f"--format={name}:{folder / file}" for name, file in _REPORTS.items()]
    check = [sys.executable, "-I", "-X", "utf8", "-m", "qualint", "check", "--format=github"]
    status = subprocess.run([*check, *formats, *diff, *arguments], check=False).returncode
    outputs |= _results(status, folder, os.environ["CATEGORY"] or "qualint")
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as stream:
        stream.writelines(f"{name}={plain(value)}\n" for name, value in outputs.items())


def _diff_arguments(event: GitHubEvent) -> list[str]:
    try:
        base = changes_base(Path.cwd(), event)
    except QualintError as error:
        _annotate("warning", f"Checking the whole repository, as the base is missing. {error}")
        return []
    if base is None:
        _annotate("notice", "Checking the whole repository, as this event has no base.")
    return [f"--diff={base}"] if base else []


def _reviews(event: GitHubEvent, token: str, folder: Path) -> dict[str, str]:
    number = event.pull_request.number if event.pull_request else None
    api, repository = os.environ.get("GITHUB_API_URL"), os.environ.get("GITHUB_REPOSITORY")
    if not (number and token and api and repository):
        return {}
    try:
        reviews = fetch_reviews(f"{api}/repos/{repository}/pulls/{number}/reviews", token)
    except QualintError as error:
        _annotate("notice", f"The R-factor has no review rounds. {error}")
        return {}
    file = folder / "reviews.json"
    file.write_text(json.dumps(reviews), encoding="utf-8")
    os.environ[REVIEWS_VARIABLE] = str(file)
    return {"reviews-file": str(file)}


def _results(status: int, folder: Path, category: str) -> dict[str, str]:
    """A run that failed or left no report has no verdict, and nothing to upload."""
    files = {name: folder / file for name, file in _REPORTS.items()}
    if status not in _VERDICTS or not all(map(Path.is_file, files.values())):
        return {"verdict": "ERROR"}
    report = json.loads(files["json"].read_bytes())
    score = report["score"] or {}
    return {
        "verdict": _VERDICTS[status],
        "category": category + _category_suffix(report["coverage"]),
        "r-factor": str(score["r_factor"]) if score.get("band") else "",
        "band": score.get("band") or "",
        **{f"{name}-file": str(file) for name, file in files.items()},
    }


def _category_suffix(coverage: dict[str, object]) -> str:
    """Code scanning closes every alert of a category that the newest upload lacks."""
    if coverage["base"] or coverage["staged"]:
        return "-changed"
    return "-partial" if coverage["partial"] else ""


def _annotate(level: str, message: str) -> None:
    sys.stdout.write(command(level, [message], title="qualint") + "\n")
    sys.stdout.flush()


if __name__ == "__main__":
    main()
