"""GitHub Actions: annotations as workflow commands, and the step summary."""

from collections.abc import Iterator

from msgspec.structs import replace

from qualint.model import Finding, Outcome, Report
from qualint.report.ci_locations import ci_location
from qualint.report.coverage import describe
from qualint.report.summary import place_of, verdict_line, worst_first
from qualint.report.terminal import plain
from qualint.wording import counted

# Above 1 MiB GitHub drops the whole summary. The rest is room for what else the step writes.
MOST_SUMMARY_BYTES = 1_000_000
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    # GitHub keeps the first ten annotations of each level, so the worst come first.
    annotations = (_annotation(report, finding) for finding in worst_first(report.findings))
    covered = describe(report.coverage)
    notice = [command("notice", [covered], title="qualint")] if report.coverage.is_partial else []
    # The runner obeys `##[command]` anywhere in a line.
    last = plain(f"{verdict_line(report)}. {covered}").replace("##[", "## [")
    return "\n".join([*_other_failures(report), *annotations, *notice, last]) + "\n"


def _other_failures(report: Report) -> Iterator[str]:
    """Failures that are not findings."""
    for crash in report.crashes:
        title = f"qualint failed in {crash.check}"
        yield command("error", [f"{crash.path or '.'}: {crash.message}"], title=title)
    explained = {(finding.check, finding.scope) for finding in report.findings}
    for row in report.rows:
        if row.outcome is Outcome.FAIL and (row.id, row.scope) not in explained:
            yield command("error", [f"{row.scope}: {row.evidence}"], title=f"qualint {row.id}")


def _annotation(report: Report, finding: Finding) -> str:
    moved = ci_location(report, finding)
    position = {"line": moved.line} if moved else {"line": finding.line, "col": finding.column}
    # The job's log shows the message alone, so it repeats the location.
    lines = [f"{place_of(finding)}: {finding.message}", *finding.help.split("\n")]
    title = f"qualint {finding.rule}"
    return command(finding.severity, lines, file=(moved or finding).path, **position, title=title)


def command(level: str, lines: list[str], **properties: object) -> str:
    """A workflow command, such as an annotation."""
    settings = (f"{k}={plain(str(v).translate(_IN_PROPERTY))}" for k, v in properties.items())
    message = "\n".join(map(plain, lines)).translate(_IN_MESSAGE)
    return f"::{level} {','.join(settings)}::{message}"


def step_summary(report: Report) -> str:
    """The Markdown report, with as many of the worst findings as GitHub has room for."""
    kept = len(report.findings)
    text = _summary(report, kept)
    while len(text) > MOST_SUMMARY_BYTES and kept:
        kept = int(kept * 0.9 * MOST_SUMMARY_BYTES / len(text))
        text = _summary(report, kept)
    if len(text) > MOST_SUMMARY_BYTES:  # the tables alone are too long
        ending = b"\n\nThe rest is cut. `--format markdown:FILE` writes all of it.\n"
        text = text[: MOST_SUMMARY_BYTES - len(ending)].rpartition(b"\n")[0] + ending
    return text.decode("utf-8")


def _summary(report: Report, kept: int) -> bytes:
    from qualint.report import markdown

    left_out = len(report.findings) - kept
    if not left_out:
        return markdown.render(report).encode("utf-8")
    shorter = replace(
        report,
        findings=tuple(worst_first(report.findings)[:kept]),
        hidden={"more left out of this summary": left_out, **report.hidden},
    )
    notice = (
        f"> **{verdict_line(report)}.** This summary has room for {counted(kept, 'finding')}."
        " The job's log lists them all.\n\n"
    )
    return (notice + markdown.render(shorter)).encode("utf-8")
