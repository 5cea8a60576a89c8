"""The six inputs of the R-factor, from the settings and from the pull request of a CI job.

`qualint check` imports this on every run, so each reader is imported only when it is needed.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from qualint.errors import QualintError
from qualint.model import Score
from qualint.score import security
from qualint.score.evidence_files import (
    AbsentEvidenceError,
    evidence_text,
    existing,
    matching_names,
)
from qualint.score.formula import Reading, as_written, compose
from qualint.score.security import Base, Rescan, Scan
from qualint.settings.score import ScoreSettings
from qualint.wording import counted, listed
from qualint.workspace.git import GitError

if TYPE_CHECKING:
    from qualint.score.forge.pull_request import PullRequest
    from qualint.score.readers.agentdb import AgentDatabase, Contract

MET_OF_ALL = re.compile(r"\s*(\d{1,15})\s*/\s*(\d{1,15})\s*")
STANDARD_INPUT = "-"
# The path of the pull request's reviews as JSON, set by a CI job that has fetched them.
REVIEWS_VARIABLE = "QUALINT_REVIEWS"


def gather_score(
    root: Path,
    settings: ScoreSettings,
    scan: Scan | None,
    required: Collection[str] = (),
    rescan: Rescan | None = None,
) -> Score:
    """The score for `qualint check`.

    `required` names the settings that came from flags, such as `"junit"`: their files must be
    readable. Any other unreadable file is a missing input, and does not block a commit.
    """
    evidence = Evidence(root, settings, required)
    return compose(evidence.readings(scan, rescan, tolerate=QualintError))


class Evidence:
    """For each input a flag or setting comes first, then agentdb, then the pull request."""

    def __init__(
        self,
        root: Path,
        settings: ScoreSettings,
        required: Collection[str] = (),
        standard_input: str | None = None,
    ) -> None:
        self._root = root
        self._settings = settings
        self._required = set(required)
        self._standard_input = standard_input

    def readings(
        self,
        scan: Scan | None,
        rescan: Rescan | None,
        tolerate: type[QualintError] = AbsentEvidenceError,
    ) -> dict[str, Reading]:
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
        own = security.scan_reading(scan, self._security_base(scan), rescan)
        sarif = attempt(self._sarif, "sarif") if self._settings.sarif else None
        return {
            "test_pass_rate": attempt(self._tests, "junit"),
            "acceptance_rate": attempt(self._acceptance, "acceptance"),
            "scope_accuracy": attempt(self._scope, "contract", "base"),
            "security_clean_rate": security.combined(own, sarif),
            "budget_compliance": attempt(self._budget, "transcript"),
            "first_try_rate": attempt(self._first_try, "reviews"),
        }

    def notes(self) -> list[str]:
        """What was skipped in the evidence that has been read."""
        database: AgentDatabase | None = vars(self).get("_agentdb")
        return database.notes() if database else []

    def _tests(self) -> Reading:
        if not self._settings.junit:
            return Reading(None, "no test results given")
        from qualint.score.readers.junit import Result, count_tests

        names = matching_names(self._root, self._settings.junit)
        files = (count_tests(evidence_text(self._root, name), name) for name in names)
        tests = sum(files, Counter[Result]())
        passed, failed, skipped = tests["passed"], tests["failed"], tests["skipped"]
        counts = f"{passed:,} passed, {failed:,} failed, {skipped:,} skipped"
        return _share(passed, passed + failed, f"{counts} in {listed(names)}")

    def _acceptance(self) -> Reading:
        named = self._settings.acceptance
        if named == STANDARD_INPUT and self._standard_input is not None:
            return _boxes(self._standard_input, "standard input")
        if named:
            return _criteria_met(named) or _boxes(evidence_text(self._root, named), named)
        if not (request := self._pull_request):
            return Reading(None, "no criteria given")
        if request.is_truncated:
            return Reading(
                None, f"GitLab passed only the start of the description of {request.name}"
            )
        return _boxes(request.description, f"the description of {request.name}")

    def _scope(self) -> Reading:
        entries, title = self._contract_entries()
        if not entries:
            return Reading(None, title)
        from qualint.score.changes import default_base

        base = self._base or Base(ref := default_base(self._root), ref)
        try:
            return _scope_reading(self._root, entries, title, base)
        except GitError as error:
            if self._settings.base or self._required & {"contract", "base"}:
                raise
            # Nobody asked for this comparison, so a shallow checkout is not an error.
            return Reading(None, str(error), "--base")

    def _contract_entries(self) -> tuple[Sequence[str], str]:
        """The entries and their origin. If there are none, the reason."""
        if self._settings.contract:
            return self._settings.contract, "the contract"
        if self._contract and self._contract.files:
            return self._contract.files, f"contract {self._contract.id}"
        if request := self._pull_request:
            return _scope_line(self._root, request)
        return (
            (),
            f"contract {self._contract.id} lists no files"
            if self._contract
            else "no contract given",
        )

    def _sarif(self) -> Reading:
        return security.sarif_reading(self._root, self._settings.sarif, self._base)

    def _security_base(self, scan: Scan | None) -> Base | None:
        """If the event file is unreadable, every error counts; the other inputs give the cause."""
        with suppress(QualintError):
            return self._base if scan and (scan.errors or scan.older) else None
        return None

    def _budget(self) -> Reading:
        if self._settings.transcript and self._settings.spent is None:
            return self._token_budget()
        budget, spent, source = self._settings.budget, self._settings.spent, "as given"
        if budget is None and self._contract:
            budget, source = self._contract.budget_usd, f"in dollars, from {self._contract.id}"
        if budget is None:
            return Reading(None, "no budget given")
        if spent is None:
            origin = f"a budget of {budget:,.15g} ({source}) but no spending"
            return Reading(None, origin, "--spent")
        return _within(budget, spent, f"spent {spent:,.15g} of {budget:,.15g}, {source}")

    def _token_budget(self) -> Reading:
        from qualint.score.readers.transcript import read_usage

        usage, budget = read_usage(self._root, self._settings.transcript), self._settings.budget
        duration = f" in {usage.seconds:,.0f} s" if usage.seconds else ""
        source = f"tokens{duration}, from {listed(usage.files, 1)}"
        if usage.unreadable_lines:
            source += f" ({counted(usage.unreadable_lines, 'unreadable line')} skipped)"
        if budget is None:
            return Reading(
                None, f"spent {usage.tokens:,} {source}, but no token budget given", "--budget"
            )
        return _within(budget, usage.tokens, f"spent {usage.tokens:,} of {budget:,.15g} {source}")

    def _first_try(self) -> Reading:
        if self._settings.revisions is not None:
            return _rounds(self._settings.revisions, "as given")
        if self._settings.reviews:
            return _reviewed(self._root, self._settings.reviews)
        contract = self._contract
        if contract and contract.revisions is not None:
            return _rounds(contract.revisions, f"by the verdicts on {contract.id}")
        if fetched := os.environ.get(REVIEWS_VARIABLE):
            return _reviewed(self._root, os.path.abspath(fetched))  # noqa: PTH100
        return Reading(
            None,
            f"contract {contract.id} has no verdict" if contract else "no revision count given",
        )

    @cached_property
    def _pull_request(self) -> "PullRequest | None":
        if not any(
            name.startswith(("GITHUB_EVENT_PATH", "CI_MERGE_REQUEST_")) for name in os.environ
        ):
            return None
        from qualint.score.forge.pull_request import current_pull_request

        return current_pull_request(self._root)

    @cached_property
    def _base(self) -> Base | None:
        if self._settings.base:
            return Base(self._settings.base, self._settings.base)
        request = self._pull_request
        if request is None or not request.base:
            return None
        name = f"{request.base[:7]} (the base of {request.name})"
        return Base(request.base, name, is_pull_request=True)

    @cached_property
    def _agentdb(self) -> "AgentDatabase | None":
        name = self._settings.agentdb
        if not name:
            return None
        from qualint.score.readers.agentdb import read_agentdb

        return read_agentdb(existing(self._root, name), name)

    @property
    def _contract(self) -> "Contract | None":
        """The newest contract describes the current work."""
        return self._agentdb.contracts[-1] if self._agentdb and self._agentdb.contracts else None


def _criteria_met(text: str) -> Reading | None:
    """None unless the text is `M/N`."""
    if not (given := MET_OF_ALL.fullmatch(text)):
        return None
    met, total = int(given[1]), int(given[2])
    if met > total:
        raise QualintError(f"acceptance `{text.strip()}`: more criteria are met than there are")
    return _share(met, total, f"{met:,} of {total:,} criteria met, as given")


def _boxes(text: str, source: str) -> Reading:
    from qualint.score.readers.description import count_boxes

    ticked, boxes = count_boxes(text)
    counts = f"{ticked:,} of {boxes:,} boxes ticked" if boxes else "no checkboxes"
    return _share(ticked, boxes, f"{counts} in {source}")


def _scope_line(root: Path, request: "PullRequest") -> tuple[Sequence[str], str]:
    from qualint.score.readers.description import scope_entries

    # The last line of a truncated description may have lost some entries.
    text = request.description.rpartition("\n")[0] if request.is_truncated else request.description
    if entries := scope_entries(text, root):
        return entries, f"the `Scope:` line of {request.name}"
    return (), f"no `Scope:` line with paths in the description of {request.name}"


def _scope_reading(root: Path, entries: Sequence[str], title: str, base: Base) -> Reading:
    from qualint.score.changes import changed_files, outside_contract

    # In a CI job, untracked files are build output such as test reports.
    changed = changed_files(root, base.ref, untracked=not base.is_pull_request)
    if not changed:
        return Reading(None, f"no file has changed since {base.name}", "--base")
    outside = outside_contract(root, changed, entries)
    inside = len(changed) - len(outside)
    origin = f"{inside:,} of {counted(len(changed), 'file')} changed since {base.name} in {title}"
    return _share(
        inside, len(changed), f"{origin}; outside: {listed(outside)}" if outside else origin
    )


def _within(budget: float, spent: float, origin: str) -> Reading:
    allowed = as_written(budget)
    overrun = max(as_written(spent) - allowed, Fraction(0))
    return _share(max(allowed - overrun, Fraction(0)), allowed, origin)


def _reviewed(root: Path, name: str) -> Reading:
    from qualint.score.readers.reviews import count_rounds

    rounds, shown = count_rounds(evidence_text(root, name), name), Path(name).name
    if rounds is None:
        return Reading(None, f"no approval or request for changes yet in {shown}")
    return _rounds(rounds, f"by the reviews in {shown}")


def _rounds(rounds: int, source: str) -> Reading:
    return _share(1, 1 + rounds, f"{counted(rounds, 'revision round')}, {source}")


def _share(part: Fraction | int, whole: Fraction | int, origin: str) -> Reading:
    """A share of nothing is missing, not 0 or 1."""
    return Reading(Fraction(part, whole) if whole else None, origin)
