"""Sparing libcst when an edit has not touched what its rules looked at, as most edits have not."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import replace

from qualint.model import Crash, Finding, Skipped
from qualint.parsing.python.excerpt import Excerpt
from qualint.parsing.python.preload import preload_libcst
from qualint.rules.code.python.facts import Suspect
from qualint.rules.code.python.names import ModuleNames
from qualint.rules.code.python.surroundings import Question, Surroundings
from qualint.rules.code.python.triggers import Check

Result = Finding | Suspect | Crash | Skipped


class Notes(Struct, frozen=True, array_like=True):
    """What the rules gave, with lines counted in the excerpt, and what that depended on."""

    digest: str = ""
    questions: tuple[Question, ...] = ()
    findings: tuple[Finding, ...] = ()
    suspects: tuple[Suspect, ...] = ()


class Matching(Struct, frozen=True):
    """The work of the libcst rules on one file."""

    excerpt: Excerpt
    names: ModuleNames
    checks: Collection[Check]
    validators: tuple[str, ...]

    def results(self, earlier: Notes | None) -> tuple[list[Result], Notes | None]:
        """With the notes for the file's next analysis."""
        if earlier and earlier.digest == self._digest(Surroundings(self.names, earlier.questions)):
            known: list[Result] = [*earlier.findings, *earlier.suspects]
            return _moved(known, self.excerpt.line_numbers.__getitem__), earlier
        preload_libcst()
        from qualint.rules.code.python.matching import match

        surroundings = Surroundings(self.names)
        results = match(self.excerpt, surroundings, self.checks, self.validators)
        return results, self._notes(results, surroundings)

    def _notes(self, results: list[Result], surroundings: Surroundings) -> Notes | None:
        if any(isinstance(each, Crash | Skipped) for each in results):
            return None
        moved = _moved(results, lambda line: bisect_left(self.excerpt.line_numbers, line))
        findings = tuple(each for each in moved if isinstance(each, Finding))
        suspects = tuple(each for each in moved if isinstance(each, Suspect))
        return Notes(self._digest(surroundings), tuple(surroundings.answers), findings, suspects)

    def _digest(self, surroundings: Surroundings) -> str:
        checks = [check.function for check in self.checks]
        inputs = (self.excerpt.text.rstrip(), checks, self.validators, surroundings.answers)
        return blake2b(ascii(inputs).encode(), digest_size=16).hexdigest()


def _moved(results: Iterable[Result], new_line: Callable[[int], int]) -> list[Result]:
    return [with_finding(each, lambda f: replace(f, line=new_line(f.line))) for each in results]


def with_finding(result: Result, change: Callable[[Finding], Finding]) -> Result:
    """The result with the finding that it is, or holds, changed."""
    if isinstance(result, Suspect):
        return replace(result, finding=change(result.finding))
    return change(result) if isinstance(result, Finding) else result
