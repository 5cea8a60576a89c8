"""The security problems in a SARIF 2.1.0 log."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct, field

from qualint.errors import UnreadableFileError

# A misspelt value is rejected: ignoring it would make a log with errors look clean.
_Level = Literal["none", "note", "warning", "error"]
_Kind = Literal["fail", "pass", "open", "review", "informational", "notApplicable"]
# Injection, unsafe deserialization and hard-coded credentials. Tools such as Bandit and Semgrep
# report these as warnings.
_SERIOUS_CWES = {
    20,
    22,
    74,
    77,
    78,
    79,
    80,
    88,
    89,
    90,
    91,
    94,
    95,
    259,
    502,
    611,
    643,
    798,
    918,
    943,
    1336,
}
_CWE_TAG = re.compile(r"\bcwe-(\d{1,5})\b", re.IGNORECASE)
_HIGH_SEVERITY = re.compile(r"[789](?:\.\d*)?|10(?:\.0*)?")  # GitHub's `security-severity`


class Place(NamedTuple):
    uri: str
    lines: range | None  # None for the whole file


class Problem(NamedTuple):
    places: list[Place]  # with the steps of its flows
    baseline_state: str | None
    commit: str | None  # where a scan of the history found it


class SarifLog(NamedTuple):
    problems: list[Problem]
    is_complete: bool  # False if the tool failed, so that no problems does not mean clean


class _Part(Struct, rename="camel"):
    """Only the properties that the score needs are declared."""


class _Configuration(_Part):
    level: _Level | None = None


class _Rule(_Part):
    id: str | None = None
    default_configuration: _Configuration | None = None
    properties: dict[str, Any] | None = None


class _Component(_Part):
    name: str | None = None
    rules: list[_Rule] | None = None


class _Tool(_Part):
    driver: _Component = field(default_factory=_Component)
    extensions: list[_Component] | None = None


class _ComponentReference(_Part):
    index: int = -1
    name: str | None = None


class _RuleReference(_Part):
    id: str | None = None
    index: int = -1
    tool_component: _ComponentReference | None = None


class _Suppression(_Part):
    status: str | None = None


class _Region(_Part):
    start_line: int | None = None
    end_line: int | None = None


class _Artifact(_Part):
    uri: str | None = None


class _PhysicalLocation(_Part):
    artifact_location: _Artifact = field(default_factory=_Artifact)
    region: _Region | None = None


class _Location(_Part):
    physical_location: _PhysicalLocation | None = None


class _Step(_Part):
    location: _Location | None = None


class _ThreadFlow(_Part):
    locations: list[_Step] | None = None


class _CodeFlow(_Part):
    thread_flows: list[_ThreadFlow] | None = None


class _Result(_Part):
    level: _Level | None = None
    kind: _Kind | None = None
    rule_id: str | None = None
    rule_index: int = -1
    rule: _RuleReference = field(default_factory=_RuleReference)
    baseline_state: str | None = None
    suppressions: list[_Suppression] | None = None
    locations: list[_Location] | None = None
    code_flows: list[_CodeFlow] | None = None
    partial_fingerprints: dict[str, Any] | None = None
    properties: dict[str, Any] | None = None


class _Override(_Part):
    descriptor: _RuleReference
    configuration: _Configuration


class _Invocation(_Part):
    execution_successful: bool = True
    rule_configuration_overrides: list[_Override] | None = None


class _Run(_Part):
    tool: _Tool = field(default_factory=_Tool)
    results: list[_Result] | None = None  # None if the tool did not get as far as analysing
    invocations: list[_Invocation] | None = None


class _Log(_Part):
    runs: list[_Run] | None


def read_problems(text: str, name: str) -> SarifLog:
    try:
        runs = msgspec.json.decode(text, type=_Log, strict=False).runs or []
    except (msgspec.DecodeError, RecursionError) as error:
        raise UnreadableFileError(name, f"not a SARIF log ({error})") from error
    problems = [problem for run in runs for problem in _problems_in(run)]
    return SarifLog(problems, bool(runs) and all(map(_finished, runs)))


def _finished(run: _Run) -> bool:
    return run.results is not None and all(i.execution_successful for i in run.invocations or ())


def _problems_in(run: _Run) -> Iterator[Problem]:
    rules = _Rules(run)
    for result in filter(_is_open, run.results or ()):
        rule = rules.rule_of(result)
        properties = {**(rule.properties or {}), **(result.properties or {})}
        if _is_serious(result.level or rules.level_of(rule), properties):
            commit = (result.partial_fingerprints or {}).get("commitSha")  # from gitleaks
            yield Problem(_places(result), result.baseline_state, str(commit) if commit else None)


def _is_serious(level: str | None, properties: dict[str, Any]) -> bool:
    if level is None and not properties.keys() & {"issue_severity", "security-severity"}:
        return True  # the tool does not rate its results; gitleaks is one
    if level not in ("warning", None):
        return level == "error"
    cwes = map(int, _CWE_TAG.findall(str(properties.get("tags"))))
    is_high = _HIGH_SEVERITY.fullmatch(str(properties.get("security-severity")))
    return bool(is_high) or not _SERIOUS_CWES.isdisjoint(cwes)


def _places(result: _Result) -> list[Place]:
    locations = filter(None, (*(result.locations or ()), *_flow_steps(result)))
    return [_place(one.physical_location) for one in locations if one.physical_location]


def _flow_steps(result: _Result) -> Iterator[_Location | None]:
    for flow in result.code_flows or ():
        for thread in flow.thread_flows or ():
            yield from (step.location for step in thread.locations or ())


def _place(location: _PhysicalLocation) -> Place:
    """Dependency scanners point at line 1 of a lock file when they mean the whole file."""
    region = location.region or _Region()
    first = region.start_line or 1
    last = max(region.end_line or first, first)
    return Place(location.artifact_location.uri or "", range(first, last + 1) if last > 1 else None)


def _is_open(result: _Result) -> bool:
    """Whether it is a failure that is neither fixed nor suppressed."""
    statuses = {suppression.status or "accepted" for suppression in result.suppressions or ()}
    is_failure = result.kind in (None, "fail")
    return is_failure and result.baseline_state != "absent" and statuses != {"accepted"}


class _Rules:
    """Finds a result's rule. CodeQL and Semgrep give the level there, not in the result."""

    def __init__(self, run: _Run) -> None:
        self._driver = run.tool.driver
        self._extensions = run.tool.extensions or []
        components = (*self._extensions, self._driver)
        self._by_id = {rule.id: rule for part in components for rule in part.rules or ()}
        self._overrides = {
            self._find(override.descriptor).id: override.configuration.level
            for invocation in run.invocations or ()
            for override in invocation.rule_configuration_overrides or ()
        }

    def rule_of(self, result: _Result) -> _Rule:
        named = result.rule
        index = max(named.index, result.rule_index)
        return self._find(_RuleReference(named.id or result.rule_id, index, named.tool_component))

    def level_of(self, rule: _Rule) -> str | None:
        default = rule.default_configuration or _Configuration()
        return self._overrides.get(rule.id) or default.level

    def _find(self, reference: _RuleReference) -> _Rule:
        rules = self._component(reference.tool_component).rules or []
        if 0 <= reference.index < len(rules):
            return rules[reference.index]
        return self._by_id.get(reference.id) or _Rule(reference.id)

    def _component(self, reference: _ComponentReference | None) -> _Component:
        if reference is None:
            return self._driver
        if 0 <= reference.index < len(self._extensions):
            return self._extensions[reference.index]
        return next((c for c in self._extensions if c.name == reference.name), self._driver)
