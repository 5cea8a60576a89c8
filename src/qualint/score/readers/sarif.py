"""The results at level `error` in a SARIF 2.1.0 log."""

from typing import Literal

import msgspec
from msgspec import Struct, field

from qualint.errors import UnreadableFileError

# A misspelt word is refused: passed over, it would make a log with errors look clean.
_Level = Literal["none", "note", "warning", "error"]
_Kind = Literal["fail", "pass", "open", "review", "informational", "notApplicable"]


class _Part(Struct, rename="camel"):
    """Only the properties that decide a result's level are declared."""


class _Configuration(_Part):
    level: _Level | None = None


class _Rule(_Part):
    id: str | None = None
    default_configuration: _Configuration | None = None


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


class _Result(_Part):
    level: _Level | None = None
    kind: _Kind | None = None
    rule_id: str | None = None
    rule_index: int = -1
    rule: _RuleReference = field(default_factory=_RuleReference)
    baseline_state: str | None = None
    suppressions: list[_Suppression] | None = None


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


def count_errors(text: str, name: str) -> int | None:
    """None if there is no error but the log cannot vouch for that, because its tool failed."""
    try:
        runs = msgspec.json.decode(text, type=_Log).runs or []
    except (msgspec.DecodeError, RecursionError) as error:
        raise UnreadableFileError(name, f"not a SARIF log ({error})") from error
    errors = sum(map(_errors_in, runs))
    return errors if errors or (runs and all(map(_finished, runs))) else None


def _finished(run: _Run) -> bool:
    return run.results is not None and all(i.execution_successful for i in run.invocations or ())


def _errors_in(run: _Run) -> int:
    defaults = _DefaultLevels(run)
    standing = filter(_stands, run.results or ())
    return sum((result.level or defaults.level_of(result)) == "error" for result in standing)


def _stands(result: _Result) -> bool:
    """Whether it is a failure that is neither mended nor suppressed."""
    statuses = {suppression.status or "accepted" for suppression in result.suppressions or ()}
    is_failure = result.kind in (None, "fail")
    return is_failure and result.baseline_state != "absent" and statuses != {"accepted"}


class _DefaultLevels:
    """A result with no level has its rule's. CodeQL and Semgrep write most results that way."""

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

    def level_of(self, result: _Result) -> str | None:
        named = result.rule
        index = max(named.index, result.rule_index)
        rule = self._find(_RuleReference(named.id or result.rule_id, index, named.tool_component))
        return (
            self._overrides.get(rule.id) or (rule.default_configuration or _Configuration()).level
        )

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
