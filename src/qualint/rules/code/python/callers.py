"""Findings that rest on what a function is given. Its callers may be sure to pass good values."""

import ast
from array import array
from collections.abc import Iterable, Iterator, Mapping
from zlib import crc32

from msgspec.structs import replace

from qualint.model import Finding, Severity
from qualint.rules.code.python.facts import PythonFacts
from qualint.rules.code.python.parts import File, Part


def used_names(file: File) -> bytes:
    """Those that may stand for a function. A rare false match only makes an error a warning."""
    names = {name for part in file.parts for name in _used_in(part)}
    return _packed(file.renamed.get(name, name) for name in names)


def _used_in(part: Part) -> set[str]:
    """An attribute counts where it is called or handed on, and a local variable never does."""
    names, calls = part.all_of(ast.Name), part.all_of(ast.Call)
    local = {each.id for each in names if type(each.ctx) is ast.Store}
    local.update(each.arg for each in part.all_of(ast.arg))
    given = [each for call in calls for each in (call.func, *call.args)]
    given += [each.value for each in part.all_of(ast.keyword)]
    attributes = {each.attr for each in given if type(each) is ast.Attribute}
    return attributes | ({each.id for each in names} - local)


def _packed(names: Iterable[str]) -> bytes:
    return array("I", sorted({crc32(name.encode()) for name in names})).tobytes()


def graded_by_callers(facts: Mapping[str, PythonFacts]) -> Iterator[Finding]:
    """An error where no source file uses the function, so that nothing vouches for its input."""
    suspects = [each for file in facts.values() for each in file.suspects if each.rests_on_callers]
    used = b"".join(file.used_names for file in facts.values()) if suspects else b""
    for suspect in suspects:
        is_called = _packed([_called_as(suspect.function)]) in used
        yield replace(suspect.finding, severity=Severity.WARNING) if is_called else suspect.finding


def _called_as(function: str) -> str:
    """A method such as `__init__` is reached by way of its class."""
    owner, _, name = function.rpartition(".")
    return owner.rpartition(".")[2] if name.endswith("__") else name
