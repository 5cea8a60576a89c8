"""The six inputs of the R-factor, read from the evidence that the settings name.

`qualint check` imports this on every run, so a reader is loaded only when its file is named.
"""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from qualint.errors import QualintError, UnreadableFileError
from qualint.model import Score
from qualint.score.formula import Reading, as_written, compose
from qualint.settings.score import ScoreSettings
from qualint.wording import counted, listed
from qualint.workspace.files import read_text

if TYPE_CHECKING:
    from qualint.score.readers.agentdb import AgentDatabase, Contract

MET_OF_ALL = re.compile(r"\s*(\d{1,15})\s*/\s*(\d{1,15})\s*")


class Scan(NamedTuple):
    """Our own scan: the code files that it covered, and its `code.input-validation` errors."""

    files: int
    errors: int


class AbsentEvidenceError(UnreadableFileError):
    """A file that is named does not exist, or not yet."""

    def __init__(self, path: str) -> None:
        super().__init__(path, "no such file")


def gather_score(
    root: Path, settings: ScoreSettings, scan: Scan | None, required: Collection[str] = ()
) -> Score:
    """The score for `qualint check`.

    `required` holds the settings that came from flags, such as `"junit"`: evidence named there
    must be readable. Any other that cannot be read is a missing input, and blocks no commit.
    """
    return compose(Evidence(root, settings, scan, required).readings(tolerate=QualintError))


class Evidence:
    def __init__(
        self, root: Path, settings: ScoreSettings, scan: Scan | None, required: Collection[str] = ()
    ) -> None:
        self._root = root
        self._settings = settings
        self._scan = scan
        self._required = set(required)

    def readings(self, tolerate: type[QualintError] = AbsentEvidenceError) -> dict[str, Reading]:
        """A tolerated failure makes its input missing, unless the evidence is required."""

        def attempt(read: Callable[[], Reading], *settings: str) -> Reading:
            try:
                return read()
            except tolerate as error:
                if self._required.intersection(settings):
                    raise
                return Reading(None, str(error))

        if "agentdb" in self._required:
            _ = self._agentdb  # even where flags give all that it would
        sarif = attempt(self._sarif, "sarif") if self._settings.sarif else None
        return {
            "test_pass_rate": attempt(self._tests, "junit"),
            "acceptance_rate": attempt(self._acceptance, "acceptance"),
            "scope_accuracy": attempt(self._scope, "contract", "base"),
            "security_clean_rate": self._with_scan(sarif),
            "budget_compliance": attempt(self._budget),
            "first_try_rate": attempt(self._first_try),
        }

    def notes(self) -> list[str]:
        """What was passed over in the evidence that has been read."""
        database: AgentDatabase | None = vars(self).get("_agentdb")
        return database.notes() if database else []

    def _tests(self) -> Reading:
        if not self._settings.junit:
            return Reading(None, "no test results given")
        from qualint.score.readers.junit import Result, count_tests

        texts = dict(self._texts(self._settings.junit))
        tests = sum((count_tests(text, name) for name, text in texts.items()), Counter[Result]())
        passed, failed, skipped = tests["passed"], tests["failed"], tests["skipped"]
        counts = f"{passed:,} passed, {failed:,} failed, {skipped:,} skipped"
        return _share(passed, passed + failed, f"{counts} in {listed(list(texts))}")

    def _acceptance(self) -> Reading:
        named = self._settings.acceptance
        if not named:
            return Reading(None, "no criteria given")
        if given := MET_OF_ALL.fullmatch(named):
            met, total = int(given[1]), int(given[2])
            if met > total:
                raise QualintError(f"acceptance `{named}`: more criteria are met than there are")
            return _share(met, total, f"{met:,} of {total:,} criteria met, as given")
        from qualint.score.readers.tasks import count_boxes

        ticked, boxes = count_boxes(self._text(named))
        return _share(ticked, boxes, f"{ticked:,} of {boxes:,} boxes ticked in {named}")

    def _scope(self) -> Reading:
        entries, title = self._settings.contract, "the contract"
        if not entries and self._contract:
            entries, title = self._contract.files, f"contract {self._contract.id}"
        if not entries:
            return Reading(
                None, f"{title} lists no files" if self._contract else "no contract given"
            )
        from qualint.score.changes import changed_files, default_base, outside_contract

        base = self._settings.base or default_base(self._root)
        changed = changed_files(self._root, base)
        if not changed:
            return Reading(None, f"no file has changed since {base}", "--base")
        outside = outside_contract(self._root, changed, entries)
        inside = len(changed) - len(outside)
        origin = f"{inside:,} of {counted(len(changed), 'file')} changed since {base} in {title}"
        strays = f"; outside: {listed(outside)}" if outside else ""
        return _share(inside, len(changed), origin + strays)

    def _sarif(self) -> Reading:
        from qualint.score.readers.sarif import count_errors

        found = {name: count_errors(text, name) for name, text in self._texts(self._settings.sarif)}
        errors = sum(filter(None, found.values()))
        unfinished = [name for name, count in found.items() if count is None]
        if unfinished and not errors:
            return Reading(None, f"{listed(unfinished)}: its tool did not finish")
        return Reading(Fraction(not errors), f"{counted(errors, 'error')} in {listed(list(found))}")

    def _with_scan(self, sarif: Reading | None) -> Reading:
        """One error anywhere makes it 0; 1 needs all the named evidence."""
        if self._scan is None or not self._scan.files:
            return sarif or Reading(None, "no code scanned and no SARIF file given")
        files, errors = self._scan
        origin = f"{counted(errors, 'input-validation error')} in {counted(files, 'code file')}"
        if sarif is None:
            return Reading(Fraction(not errors), origin)
        return Reading(Fraction(0) if errors else sarif.value, f"{origin}; {sarif.origin}")

    def _budget(self) -> Reading:
        budget, spent, source = self._settings.budget, self._settings.spent, "as given"
        if budget is None and self._contract:
            budget, source = self._contract.budget_usd, f"in dollars, from {self._contract.id}"
        if budget is None:
            return Reading(None, "no budget given")
        if spent is None:
            return Reading(
                None, f"a budget of {budget:,.15g} ({source}) but no spending", "--spent"
            )
        allowed = as_written(budget)
        overrun = max(as_written(spent) - allowed, Fraction(0))
        origin = f"spent {spent:,.15g} of {budget:,.15g}, {source}"
        return _share(max(allowed - overrun, Fraction(0)), allowed, origin)

    def _first_try(self) -> Reading:
        rounds, source = self._settings.revisions, "as given"
        if rounds is None and self._contract:
            rounds, source = self._contract.revisions, f"by the verdicts on {self._contract.id}"
            if rounds is None:
                return Reading(None, f"contract {self._contract.id} has no verdict")
        if rounds is None:
            return Reading(None, "no revision count given")
        return _share(1, 1 + rounds, f"{counted(rounds, 'revision round')}, {source}")

    @cached_property
    def _agentdb(self) -> "AgentDatabase | None":
        name = self._settings.agentdb
        if not name:
            return None
        from qualint.score.readers.agentdb import read_agentdb

        return read_agentdb(existing(self._root, name), name)

    @property
    def _contract(self) -> "Contract | None":
        """The newest contract is the work in hand."""
        return self._agentdb.contracts[-1] if self._agentdb and self._agentdb.contracts else None

    def _text(self, name: str) -> str:
        return read_text(existing(self._root, name), shown_as=name)

    def _texts(self, patterns: Iterable[str]) -> Iterator[tuple[str, str]]:
        """The name and text of each file, once however often it is named."""
        names = {os.path.realpath(self._root / n): n for p in patterns for n in self._expand(p)}
        return ((name, self._text(name)) for name in names.values())

    def _expand(self, pattern: str) -> list[str]:
        if os.path.lexists(self._root / pattern):
            return [pattern]
        matches = glob.glob(pattern, root_dir=self._root, recursive=True)  # noqa: PTH207
        return sorted(Path(match).as_posix() for match in matches) or [pattern]


def existing(root: Path, name: str) -> Path:
    path = root / name
    if not os.path.lexists(path):
        raise AbsentEvidenceError(name)
    return path


def _share(part: Fraction | int, whole: Fraction | int, origin: str) -> Reading:
    """A share of nothing is missing, not 0 or 1."""
    return Reading(Fraction(part, whole) if whole else None, origin)
