"""JUnit XML: a test case for each row of the verdict table, with its findings as the text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from qualint.model import Coverage, Finding, Outcome, Report, Row, Severity
from qualint.report.coverage import describe
from qualint.report.summary import place_of, worst_first
from qualint.report.terminal import plain
from qualint.wording import counted

MOST_FINDINGS_IN_A_CASE = 1000  # GitLab refuses a file of 30 MB
_CHILDREN = {
    Outcome.FAIL: "failure",
    Outcome.ERROR: "error",
    Outcome.SKIP: "skipped",
    Outcome.MANUAL: "skipped",
}


def render(report: Report) -> str:
    suites: defaultdict[str, list[Element]] = defaultdict(list)
    for row, findings in _rows_with_findings(report):
        suite = f"qualint.{row.id.partition('.')[0]}"
        suites[suite].append(_case(suite, row, findings, report.coverage))
    every_case = [case for cases in suites.values() for case in cases]
    root = Element("testsuites", _totals("qualint", every_case))
    for name, cases in suites.items():
        properties = _properties(report.coverage)
        SubElement(root, "testsuite", _totals(name, cases)).extend([properties, *cases])
    indent(root)
    # ASCII with character references is right whatever encoding standard output has.
    body = tostring(root, encoding="us-ascii").decode("ascii")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _rows_with_findings(report: Report) -> Iterator[tuple[Row, list[Finding]]]:
    by_row: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in worst_first(report.findings):
        by_row[finding.check, finding.scope].append(finding)
    for row in report.rows:
        yield row, by_row.pop((row.id, row.scope), [])
    # An error fails the run even if its check has no row, so it must fail here too.
    for (check, scope), findings in by_row.items():
        outcome = Outcome.FAIL if findings[0].severity is Severity.ERROR else Outcome.PASS
        yield Row(check, outcome, counted(len(findings), "finding"), scope), findings


def _properties(coverage: Coverage) -> Element:
    values = {
        "coverage": describe(coverage),
        "partial": str(coverage.is_partial).lower(),
        "commit": coverage.commit,
        "branch": coverage.branch,
    }
    properties = Element("properties")
    for name, value in values.items():
        if value:
            SubElement(properties, "property", name=f"qualint.{name}", value=plain(value))
    return properties


def _case(suite: str, row: Row, findings: Sequence[Finding], coverage: Coverage) -> Element:
    # GitLab keeps only the first of equal names, so each team's folder is part of the name.
    name = f"{row.id} {row.title}".strip() + ("" if row.scope == "." else f" in {row.scope}")
    file = findings[0].path if findings else row.scope
    case = Element("testcase", classname=plain(suite), name=plain(name), file=plain(file), time="0")
    evidence = f"MANUAL: {row.evidence}" if row.outcome is Outcome.MANUAL else row.evidence
    child = SubElement(case, _CHILDREN.get(row.outcome, "system-out"))
    # Few viewers show a suite's properties, so each case of a partial run says so itself.
    partial = [describe(coverage)] if coverage.is_partial else []
    child.text = "\n".join(map(plain, [evidence, *_listing(findings), *partial]))
    if row.outcome in _CHILDREN:
        child.set("message", plain(evidence))
    return case


def _listing(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings[:MOST_FINDINGS_IN_A_CASE]:
        yield f"{place_of(finding)}: {finding.severity}[{finding.rule}] {finding.message}"
        yield from f"  help: {finding.help}".split("\n")
    if len(findings) > MOST_FINDINGS_IN_A_CASE:
        yield f"... and {len(findings) - MOST_FINDINGS_IN_A_CASE:,} more"


def _totals(name: str, cases: Sequence[Element]) -> dict[str, str]:
    tags = Counter(child.tag for case in cases for child in case)
    return {
        "name": plain(name),
        "tests": str(len(cases)),
        "failures": str(tags["failure"]),
        "errors": str(tags["error"]),
        "skipped": str(tags["skipped"]),
        "time": "0",
    }
