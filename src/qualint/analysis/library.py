"""The library models of one language, indexed by name."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct, convert, field

from qualint.analysis.modules import Locator
from qualint.settings.models import (
    EntryPoint,
    Lookup,
    Model,
    Names,
    Propagator,
    Raises,
    Sanitizer,
    Sink,
    TaintSource,
    Timeout,
    Validator,
)

Entry = TypeVar("Entry")

# Starts the name of one of the project's own functions, which only the user's models describe.
PROJECT = "project:"
_TABLES = "sources sinks sanitizers propagators validators lookups raises timeouts"
_LISTS = "never_returns coroutines lazy rejects_null wrappers instances"
_NO_REQUEST = ("outside", "file")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")


class Table(Struct, Generic[Entry], array_like=True, dict=True):
    """Model entries, found by a qualified name. Patterns are grouped by their last part."""

    entries: list[Entry] = field(default_factory=list)
    patterns: dict[str, list[tuple[str, int]]] = field(default_factory=dict)

    # Not set in `__post_init__`, where storing a reference to the struct crashes msgspec 0.19.
    @cached_property
    def all(self) -> Callable[..., list[Entry]]:
        return lru_cache(10_000)(self._all)

    @cached_property
    def get(self) -> Callable[..., Entry | None]:
        return lru_cache(10_000)(self._first)

    def add(self, patterns: Iterable[str], entry: Entry) -> None:
        for pattern in expanded_all(patterns):
            last = pattern.rpartition(".")[2]
            self.patterns.setdefault(last, []).append((pattern, len(self.entries)))
        self.entries.append(entry)

    def _all(self, *names: str) -> list[Entry]:
        return [
            self.entries[index]
            for name in names
            for pattern, index in self.patterns.get(name.rpartition(".")[2], ())
            if matches(pattern, name)
        ]

    def _first(self, *names: str) -> Entry | None:
        return next(iter(self._all(*names)), None)


class Library(Struct, array_like=True, dict=True):
    """Reading the TOML files is slow next to a hook's run, so this is cached."""

    packages: set[str] = field(default_factory=set)
    frameworks: set[str] = field(default_factory=set)
    by_file: list[EntryPoint] = field(default_factory=list)
    by_declaration: list[EntryPoint] = field(default_factory=list)  # found by name or signature
    decorators: Table[EntryPoint] = field(default_factory=Table)
    registrations: Table[EntryPoint] = field(default_factory=Table)
    aliases: Table[str] = field(default_factory=Table)
    sources: Table[TaintSource] = field(default_factory=Table)
    sinks: Table[Sink] = field(default_factory=Table)
    sanitizers: Table[Sanitizer] = field(default_factory=Table)
    propagators: Table[Propagator] = field(default_factory=Table)
    validators: Table[Validator] = field(default_factory=Table)
    lookups: Table[Lookup] = field(default_factory=Table)
    raises: Table[Raises] = field(default_factory=Table)
    timeouts: Table[Timeout] = field(default_factory=Table)
    never_returns: Table[bool] = field(default_factory=Table)
    coroutines: Table[bool] = field(default_factory=Table)
    lazy: Table[bool] = field(default_factory=Table)
    rejects_null: Table[bool] = field(default_factory=Table)
    wrappers: Table[bool] = field(default_factory=Table)
    instances: Table[bool] = field(default_factory=Table)
    # The modules that offer request data without a handler's parameters, as Flask does.
    source_modules: set[str] = field(default_factory=set)
    user_sources: set[str] = field(default_factory=set)  # the last part of each name
    has_user_models: bool = False

    @cached_property
    def any_declaration(self) -> re.Pattern[str]:
        patterns = (_pattern(each.functions, each.signature) for each in self.by_declaration)
        return re.compile("|".join(patterns))

    def add(self, model: Model, widen: Callable[[Names], Names] = tuple) -> None:
        self.packages.update(model.packages)
        self.frameworks.update(model.frameworks)
        for entry in model.entry_points:
            if entry.decorators or entry.calls:
                self.decorators.add(widen(entry.decorators), entry)
                self.registrations.add(widen(entry.calls), entry)
            else:
                (self.by_file if entry.files else self.by_declaration).append(entry)
        for name, others in model.aliases.items():
            self.aliases.add(others, name)
        for role in _TABLES.split():
            for each in getattr(model, role):
                getattr(self, role).add(widen(each.names), each)
        for role in _LISTS.split():
            getattr(self, role).add(widen(getattr(model, role)), True)
        self.source_modules.update(_source_modules(model))


def declares(model: EntryPoint, declaration: str) -> bool:
    """`declaration` is a function's name and its parameters, each on a line."""
    return bool(re.match(_pattern(model.functions, model.signature), declaration))


@cache
def _pattern(functions: Names, signature: Names) -> str:
    names = "|".join(map(re.escape, expanded_all(functions or ("*",))))
    parameters = [f"_*(?:{'|'.join(map(re.escape, each.split('|')))})\n" for each in signature]
    return "".join([f"(?:{names})\n", *parameters]).replace(r"\*", ".*")


def _source_modules(model: Model) -> Iterator[str]:
    names = (name for each in model.sources if each.kind not in _NO_REQUEST for name in each.names)
    return (name.partition(".")[0] for name in expanded_all(names))


def load_library(language: str, user_models: Sequence[Model]) -> Library:
    """The user's models come first, so that they win."""
    library = Library(has_user_models=bool(user_models))
    names = (name for model in user_models for each in model.sources for name in each.names)
    library.user_sources = {name.rpartition(".")[2] for name in expanded_all(names)}
    for models, widen in ((user_models, _anywhere), (built_in_models(), tuple)):
        for model in models:
            if model.language in (language, "both"):
                library.add(model, widen)
    return library


def _anywhere(names: Names) -> Names:
    """A user's name may leave out the start of its module path, and may be the project's own."""
    starts = ("", "*.", PROJECT, f"{PROJECT}*.")
    return tuple(start + name for name in names for start in starts)


def built_in_models() -> Iterator[Model]:
    """Those of a language's own library come last, since their patterns are the widest."""
    import tomllib

    files = Path(__file__).with_name("models").glob("*/*.toml")
    for file in sorted(files, key=lambda file: (file.name.startswith("_"), file.as_posix())):
        table = tomllib.loads(file.read_text(encoding="utf-8"))
        yield convert({"language": file.parent.name, **table}, Model)


def unmodelled_frameworks(library: Library, locator: Locator, paths: Iterable[str]) -> list[str]:
    """The web frameworks that the manifests of these files name, and that no model covers."""
    one_per_folder = {path.rpartition("/")[0]: path for path in paths}
    declared = {locator.declared_packages(path) for path in one_per_folder.values()}
    return sorted(library.frameworks.intersection(set().union(*declared)) - library.packages)


def expanded_all(patterns: Iterable[str]) -> Iterator[str]:
    """`a.{b,c}` gives `a.b` and `a.c`."""
    for pattern in patterns:
        if found := _ALTERNATIVES.search(pattern):
            before, after = pattern[: found.start()], pattern[found.end() :]
            yield from expanded_all(before + word.strip() + after for word in found[1].split(","))
        else:
            yield pattern


def matches(pattern: str, name: str) -> bool:
    if "*" not in pattern:
        return pattern == name
    if name.startswith(PROJECT) and not pattern.startswith(PROJECT):
        return False
    first, *middle, last = pattern.split("*")
    if not (name.startswith(first) and name.endswith(last)):
        return False
    return not middle or fnmatchcase(name, pattern.replace("[", "[[]"))
