"""Settings that a change loosens."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from qualint.engine.catalog import all_rules, check_ids
from qualint.engine.overrides import PathSettings
from qualint.engine.selection import Selection
from qualint.engine.source_text import SourceText
from qualint.engine.weakening.change import Change, Loosening
from qualint.model import Finding, Rule, Severity, is_under
from qualint.settings import Settings
from qualint.wording import listed
from qualint.workspace.patterns import matcher

# The findings that each limit can hide. A higher value is always the looser one.
_LIMITED = {
    "function_lines": ("function-too-long",),
    "count_every_line": ("function-too-long",),
    "ternary_depth": ("ternary-too-deep",),
    "complexity": ("too-many-paths",),
    "growth": ("code.complexity",),
}
_FAMILY_SECTIONS = ("code", "agents", "team", "sources")


class _Looser(NamedTuple):
    keys: tuple[str, ...]  # the settings that can cause it; the finding goes on the first one found
    text: str
    explains: Callable[[Finding], bool] | None
    needs_proof: bool = False


def looser_settings(change: Change, config: SourceText) -> Iterator[Loosening]:
    old, new = change.before.settings, change.after.settings
    everywhere = [*_top_level(change), *_compare(*(replace(s, overrides=()) for s in (old, new)))]
    for looser in everywhere:
        yield _loosening(config, looser)
    reported = {looser.text for looser in everywhere}
    patterns = (path for s in (old, new) for override in s.overrides for path in override.paths)
    for pattern in dict.fromkeys(patterns):
        path = _example_path(pattern)
        for looser in _compare(_settings_at(old, path), _settings_at(new, path)):
            if looser.text not in reported:
                yield _loosening(config, _limited_to(pattern, looser))


def _loosening(config: SourceText, looser: _Looser) -> Loosening:
    message = f"The config {looser.text}."
    line = _line_of(config, looser.keys)
    return Loosening(config.path, line, message, looser.explains, needs_proof=looser.needs_proof)


def _line_of(config: SourceText, keys: Sequence[str]) -> int:
    """In pyproject.toml, the search starts at our table: other tools have the same keys."""
    lines = list(enumerate(config.lines(), 1))
    start = next((n for n, text in lines if re.match(r"\s*\[+tool\.qualint", text)), 1)
    for key in keys:
        word = re.compile(rf"^[^#]*(?<![\w-]){re.escape(key)}(?![\w-])")
        if found := next((n for n, text in lines[start - 1 :] if word.search(text)), None):
            return found
    return start


def _example_path(pattern: str) -> str:
    """A file that a .gitignore pattern matches."""
    path = re.sub(r"\*+|\?", "x", re.sub(r"\[(.)[^\]]*\]", r"\1", pattern.lstrip("!/")))
    return f"{path}x" if path.endswith("/") else path


def _settings_at(settings: Settings, path: str) -> Settings:
    return replace(PathSettings(settings)(path), overrides=())


def _limited_to(pattern: str, looser: _Looser) -> _Looser:
    matches, explains = matcher([pattern.lstrip("!")]), looser.explains
    return looser._replace(
        keys=(pattern, "overrides"),
        text=f"{looser.text} for `{pattern}`",
        explains=explains and (lambda finding: matches(finding.path) and explains(finding)),
    )


def _top_level(change: Change) -> Iterator[_Looser]:
    old, new = change.before.settings, change.after.settings
    if old.strict and not new.strict:
        yield _Looser(("strict",), "turns off `strict`, so warnings no longer fail", None)
    if old.profile and new.profile != old.profile:
        text = f"no longer uses the team profile `{old.profile}`"
        yield _Looser(("profile",), text, _named(["team"]))
    yield from _excludes(change)
    for pattern, names in new.per_path_ignores.items():
        if added := [name for name in names if not _was_ignored(old, pattern, name)]:
            looser = _Looser((), f"turns off {_quoted(added)}", _named(added))
            yield _limited_to(pattern, looser)


def _was_ignored(settings: Settings, pattern: str, name: str) -> bool:
    rule = all_rules().get(name)
    selection, path = Selection(settings), _example_path(pattern)
    rules = [rule] if rule else [r for r in all_rules().values() if is_under(r.check, name)]
    return not any(selection.applies(rule.name, rule.check, path) for rule in rules)


def _excludes(change: Change) -> Iterator[_Looser]:
    old, new = change.before.settings.exclude, change.after.settings.exclude
    was_excluded, is_excluded = matcher(old), matcher(new)
    patterns = [p for p in new if p not in old] + [p for p in old if p not in new]
    paths = [*map(_example_path, patterns), *change.after.repository.paths] if old != new else []
    dropped = {path for path in paths if is_excluded(path) and not was_excluded(path)}
    if dropped:
        causes = [p.lstrip("!") for p in patterns if any(map(matcher([p.lstrip("!")]), dropped))]
        text = f"excludes {_quoted(causes or sorted(dropped))}"
        yield _Looser(("exclude",), text, lambda f: any(at.path in dropped for at in f.places))


def _compare(old: Settings, new: Settings) -> Iterator[_Looser]:
    """What can differ from path to path."""
    before, after = (Selection(replace(s, per_path_ignores={})) for s in (old, new))
    rules = [rule for rule in all_rules().values() if before.includes(rule.name, rule.check)]
    if off := [rule for rule in rules if not after.includes(rule.name, rule.check)]:
        text = f"turns off {_quoted(_shortest_names(off, rules))}"
        keys = ("ignore", "select") if old.ignore != new.ignore else ("select",)
        yield _Looser(keys, text, _named([rule.name for rule in off]))
    if lowered := [rule for rule in rules if rule not in off and _is_lowered(rule, before, after)]:
        errors = [rule for rule in rules if Severity.ERROR in _severities(rule, before)]
        text = f"lowers {_quoted(_shortest_names(lowered, errors))} to a warning"
        yield _Looser(("severities",), text, _named([rule.name for rule in lowered]))
    yield from _limits(old, new)
    yield from _family_settings(old, new)


def _severities(rule: Rule, selection: Selection) -> list[Severity]:
    """An error rule also gives warnings, in test files for example, and config can raise those."""
    probes = (rule.finding("", 1, "", severity=s) for s in (rule.severity, Severity.WARNING))
    return [selection.graded(probe).severity for probe in probes]


def _is_lowered(rule: Rule, before: Selection, after: Selection) -> bool:
    pairs = zip(_severities(rule, before), _severities(rule, after), strict=True)
    return (Severity.ERROR, Severity.WARNING) in pairs


def _shortest_names(rules: Sequence[Rule], among: Sequence[Rule]) -> list[str]:
    """A check id or prefix in place of all its rules."""
    names = {rule.name for rule in rules}
    kept = {rule.check for rule in among if rule.name not in names}
    whole = sorted((i for i in check_ids() if not any(is_under(c, i) for c in kept)), key=len)
    shortest = (next((i for i in whole if is_under(r.check, i)), r.name) for r in rules)
    return list(dict.fromkeys(shortest)) if len(rules) > 1 else list(names)


def _limits(old: Settings, new: Settings) -> Iterator[_Looser]:
    for key, before, after in _changed_values(old.limits, new.limits):
        explains = _named(_LIMITED.get(key, ("code.duplication",)))
        if key == "count_every_line":
            is_looser, text = before, "turns off `limits.count_every_line`"
        else:
            is_looser, text = after > before, f"raises `limits.{key}` from {before} to {after}"
        if is_looser:
            yield _Looser((key, "limits"), text, explains)


def _family_settings(old: Settings, new: Settings) -> Iterator[_Looser]:
    """Validators, known names, policies and thresholds: what they hide shows their direction."""
    for section in _FAMILY_SECTIONS:
        for key, _before, _after in _changed_values(getattr(old, section), getattr(new, section)):
            text = f"changes `{section}.{key}`"
            yield _Looser((key, section), text, _named([section]), needs_proof=True)


def _changed_values(old: msgspec.Struct, new: msgspec.Struct) -> Iterator[tuple[str, Any, Any]]:
    values = ((key, getattr(old, key), getattr(new, key)) for key in old.__struct_fields__)
    return ((key, before, after) for key, before, after in values if before != after)


def _named(names: Iterable[str]) -> Callable[[Finding], bool]:
    wanted = set(names)
    return lambda f: f.rule in wanted or any(is_under(f.check, name) for name in wanted)


def _quoted(names: Sequence[str]) -> str:
    return listed([f"`{name}`" for name in names], most=5)
