"""Findings as LSP diagnostics and hover text."""

import re
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from qualint.engine.catalog import find_rule
from qualint.lsp.checking import CheckedFile
from qualint.model import Finding, Location, Severity
from qualint.report.rule_page import rule_page

SOURCE = "qualint"
_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
}
_LINE_END = re.compile(r"\r\n?|\n")
_SUPPRESSED_NAMES = re.compile(r"qualint:\s*ignore(?:-file)?\[([^\]]*)\]")


class Document:
    """A checked file, with positions in the editor's units."""

    def __init__(self, uri: str, checked: CheckedFile, codec: PositionCodec) -> None:
        self.uri, self.checked, self._codec = uri, checked, codec
        # pygls also breaks lines at form feeds and U+2028, which editors do not.
        self._lines = _LINE_END.split(checked.text)

    def position_at(self, offset: int) -> types.Position:
        *above, start = _LINE_END.split(self.checked.text[:offset])
        return types.Position(len(above), self._codec.client_num_units(start))

    def range_of(self, finding: Finding) -> types.Range:
        """To the end of the first line: underlining a whole function would hide other findings."""
        number = min(max(finding.line, 1), len(self._lines)) - 1
        line = self._lines[number].rstrip()
        column = max(finding.column - 1, len(line) - len(line.lstrip()))
        start, end = map(self._codec.client_num_units, (line[:column], line))
        return types.Range(types.Position(number, start), types.Position(number, end))

    def findings_on(self, first: int, last: int) -> list[Finding]:
        """Lines count from 0."""
        return [f for f in self.checked.findings if first <= self.range_of(f).start.line <= last]

    def diagnostics(self) -> list[types.Diagnostic]:
        failures = map(_failure, self.checked.failures)
        return [*failures, *map(self.diagnostic, self.checked.findings)]

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        places = (*finding.flow, *finding.related)
        is_unused = finding.rule == "unused-suppression"
        return types.Diagnostic(
            range=self.range_of(finding),
            message=f"{finding.message}\n{finding.help}".rstrip(),
            severity=_SEVERITIES[finding.severity],
            code=finding.rule,
            source=SOURCE,
            tags=[types.DiagnosticTag.Unnecessary] if is_unused else None,
            related_information=[self._related(place) for place in places] or None,
        )

    def hover(self, position: types.Position) -> types.Hover | None:
        """Explains the rules that are reported or suppressed on this line."""
        names = [finding.rule for finding in self.findings_on(position.line, position.line)]
        rules = filter(None, map(find_rule, dict.fromkeys([*names, *self._suppressed(position)])))
        text = "\n---\n\n".join(rule_page(rule, level=3) for rule in rules)
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None

    def _suppressed(self, position: types.Position) -> Iterator[str]:
        for line in self._lines[position.line : position.line + 1]:
            for names in _SUPPRESSED_NAMES.findall(line):
                yield from map(str.strip, names.split(","))

    def _related(self, place: Location) -> types.DiagnosticRelatedInformation:
        is_here = place.path == self.checked.path
        uri = self.uri if is_here else Path(self.checked.root, place.path).as_uri()
        start = types.Position(0 if place.cell else max(place.line - 1, 0), 0)
        note = place.note or "Also here"
        message = f"{note} (cell {place.cell}, line {place.line})" if place.cell else note
        location = types.Location(uri, types.Range(start, start))
        return types.DiagnosticRelatedInformation(location, message)


def _failure(cause: str) -> types.Diagnostic:
    start = types.Position(0, 0)
    return types.Diagnostic(
        range=types.Range(start, start),
        message=f"qualint could not check this file: {cause}",
        severity=types.DiagnosticSeverity.Error,
        source=SOURCE,
    )
