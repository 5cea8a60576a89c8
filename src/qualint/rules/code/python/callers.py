"""Findings that rest on what a function is given. Its callers may be sure to pass good values."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from zlib import crc32

from msgspec.structs import replace

from qualint.model import Finding, Severity
from qualint.rules.code.python.facts import PythonFacts


def packed(names: Iterable[str]) -> bytes:
    """Names as a small fact. A rare false match only turns an error into a warning."""
    return array("I", sorted(crc32(name.encode()) for name in names)).tobytes()


def graded_by_callers(facts: Mapping[str, PythonFacts]) -> Iterator[Finding]:
    """An error where no source file uses the function, so that nothing vouches for its input."""
    suspects = [each for file in facts.values() for each in file.suspects if each.rests_on_callers]
    used = b"".join(file.used_names for file in facts.values()) if suspects else b""
    for suspect in suspects:
        is_called = packed([_called_as(suspect.function)]) in used
        yield replace(suspect.finding, severity=Severity.WARNING) if is_called else suspect.finding


def _called_as(function: str) -> str:
    """A method such as `__init__` is reached by way of its class."""
    owner, _, name = function.rpartition(".")
    return owner.rpartition(".")[2] if name.endswith("__") else name
