"""The rules that a new config turns off or lowers, by the shortest names that cover them."""

from collections.abc import Callable

from qualint.engine.catalog import all_rules, check_ids
from qualint.engine.selection import Selection
from qualint.model import Rule, Severity, is_under
from qualint.settings import Settings


def turned_off(old: Settings, new: Settings) -> list[str]:
    after = Selection(new)
    return _names(_selected(old), lambda rule: not after.includes(rule.name, rule.check))


def lowered(old: Settings, new: Settings) -> list[str]:
    before, after = Selection(old), Selection(new)
    errors = [rule for rule in _selected(old) if _errors(rule, before)]
    kept = [rule for rule in errors if after.includes(rule.name, rule.check)]
    return _names(kept, lambda rule: _errors(rule, after) < _errors(rule, before))


def _selected(settings: Settings) -> list[Rule]:
    selection = Selection(settings)
    return [rule for rule in all_rules().values() if selection.includes(rule.name, rule.check)]


def _errors(rule: Rule, selection: Selection) -> int:
    """An error rule also gives warnings, in test files for example, and config can raise those."""
    probes = (rule.finding("", 1, "", severity=s) for s in (rule.severity, Severity.WARNING))
    return sum(selection.graded(probe).severity is Severity.ERROR for probe in probes)


def _names(rules: list[Rule], is_affected: Callable[[Rule], bool]) -> list[str]:
    """A check id or prefix replaces its rules if all of them are affected."""
    affected = list(filter(is_affected, rules))
    if len(affected) <= 1:
        return [rule.name for rule in affected]
    spared = {rule.check for rule in rules if not is_affected(rule)}
    return list(dict.fromkeys(_widest_name(rule, spared) for rule in affected))


def _widest_name(rule: Rule, spared_checks: set[str]) -> str:
    above = sorted((prefix for prefix in check_ids() if is_under(rule.check, prefix)), key=len)
    whole = (prefix for prefix in above if not any(is_under(c, prefix) for c in spared_checks))
    return next(whole, rule.name)
