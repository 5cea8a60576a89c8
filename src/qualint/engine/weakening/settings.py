"""Settings that a change loosens."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from qualint.engine.catalog import all_rules
from qualint.engine.overrides import PathSettings
from qualint.engine.selection import Selection
from qualint.engine.source_text import SourceText
from qualint.engine.weakening.change import Change, Loosening
from qualint.engine.weakening.selection import lowered, turned_off
from qualint.model import Finding, is_under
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
    edited = sorted(pattern.lstrip("!") for pattern in set(old) ^ set(new))
    was_excluded, is_excluded = matcher(old), matcher(new)
    paths = [*map(_example_path, edited), *change.after.repository.paths]
    if dropped := {path for path in filter(is_excluded, paths) if not was_excluded(path)}:
        causes = [pattern for pattern in edited if any(map(matcher([pattern]), dropped))]
        text = f"excludes {_quoted(causes or sorted(dropped))}"
        yield _Looser(("exclude",), text, lambda f: any(at.path in dropped for at in f.places))


def _compare(old: Settings, new: Settings) -> Iterator[_Looser]:
    """What can differ from path to path."""
    if names := turned_off(old, new):
        keys = ("ignore", "select") if old.ignore != new.ignore else ("select",)
        yield _Looser(keys, f"turns off {_quoted(names)}", _named(names))
    if names := lowered(old, new):
        yield _Looser(("severities",), f"lowers {_quoted(names)} to a warning", _named(names))
    yield from _limits(old, new)
    yield from _family_settings(old, new)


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
        for key, before, after in _changed_values(getattr(old, section), getattr(new, section)):
            text = f"changes `{section}.{key}`"
            yield _Looser(
                (key, section), text, _named([section]), not _skips_more(key, before, after)
            )


def _skips_more(key: str, before: Any, after: Any) -> bool:
    if key in ("generated", "vendored"):
        return not set(after) <= set(before)
    return key == "handwritten" and not set(before) <= set(after)


def _changed_values(old: msgspec.Struct, new: msgspec.Struct) -> Iterator[tuple[str, Any, Any]]:
    values = ((key, getattr(old, key), getattr(new, key)) for key in old.__struct_fields__)
    return ((key, before, after) for key, before, after in values if before != after)


def _named(names: Iterable[str]) -> Callable[[Finding], bool]:
    wanted = set(names)
    return lambda f: f.rule in wanted or any(is_under(f.check, name) for name in wanted)


def _quoted(names: Sequence[str]) -> str:
    return listed([f"`{name}`" for name in names], most=5)
