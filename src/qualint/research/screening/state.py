"""A screening as it stands. It is worked out afresh from three files, so it is never stale:

what was asked (run.json), what the model said (the journal), and what a person decided.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import msgspec

from qualint.errors import QualintError, UnreadableFileError, require_known_format
from qualint.research.screening.intake.collection import Collection
from qualint.research.screening.intake.papers import Paper
from qualint.research.screening.layout import MAX_STORED_BYTES, Layout
from qualint.research.screening.protocol.choices import Validation
from qualint.research.screening.protocol.criteria import Criteria
from qualint.research.screening.providers.catalogue import Model
from qualint.research.screening.review.decisions import HumanDecisions
from qualint.research.screening.scoring.journal import Entry, Journal
from qualint.research.screening.scoring.prompt import reply_key
from qualint.research.screening.scoring.verdict import Decision, Verdict, decide
from qualint.workspace.files import read_file, write_atomically

VERSION = 1


class Run(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    started: str
    criteria: Criteria
    model: Model
    prompt_hash: str
    validation: Validation
    collection: Collection
    ranks: dict[str, int] = {}  # by paper id, against the question, when no model is asked

    def save(self, layout: Layout) -> None:
        write_atomically(layout.manifest, json.dumps(msgspec.to_builtins(self)))


class Screened(NamedTuple):
    paper: Paper
    verdict: Verdict
    human: bool | None  # whether a person included it

    @property
    def included(self) -> bool | None:
        """None while the paper waits."""
        automatic = {Decision.INCLUDE: True, Decision.EXCLUDE: False}.get(self.verdict.decision)
        return automatic if self.human is None else self.human


class Screening:
    def __init__(self, layout: Layout, run: Run) -> None:
        self.layout = layout
        self.run = run
        self.journal = Journal(layout.journal)
        self.keys = {
            paper.id: reply_key(paper, run.prompt_hash, run.model)
            for paper in run.collection.papers
        }
        self._settled: dict[str, Verdict] = {}

    @cached_property
    def decisions(self) -> HumanDecisions:
        return HumanDecisions(self.layout.human_decisions, self.run.collection.papers)

    @property
    def papers(self) -> list[Screened]:
        """In input order."""
        human = self.decisions.included
        return [Screened(p, self.verdict(p), human.get(p.id)) for p in self.run.collection.papers]

    def verdict(self, paper: Paper) -> Verdict:
        if paper.id in self._settled:
            return self._settled[paper.id]
        entries = self.journal.entries(self.keys[paper.id])
        verdict = decide(paper, entries, self.run.criteria, self.run.model)
        if verdict.reply:  # no later entry can change it
            self._settled[paper.id] = verdict
        return verdict

    def is_settled(self, paper: Paper) -> bool:
        return self.verdict(paper).decision is not Decision.ERROR

    def unsettled(self) -> list[Paper]:
        """One paper for each request still to make.

        Those that failed before come last, so that they cannot keep the others from their turn.
        """
        papers = self.run.collection.papers
        by_key = {self.keys[paper.id]: paper for paper in papers if not self.is_settled(paper)}
        return [by_key[key] for key in sorted(by_key, key=lambda k: len(self.journal.entries(k)))]

    def entries(self) -> Iterator[Entry]:
        for key in dict.fromkeys(self.keys.values()):
            yield from self.journal.entries(key)


def load_run(layout: Layout) -> Run:
    path = layout.manifest
    try:
        data = json.loads(read_file(path, MAX_STORED_BYTES))
        require_known_format(str(path), data["version"], VERSION)
        return msgspec.convert(data, Run)
    except (ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError) as error:
        cause = f"is damaged ({error}). `qualint screen run` writes it again from the journal"
        raise UnreadableFileError(str(path), cause) from error


def load_screening(layout: Layout) -> Screening:
    """The last run's, to read."""
    _require_run(layout)
    return Screening(layout, load_run(layout))


@contextmanager
def open_screening(layout: Layout) -> Iterator[Screening]:
    """The last run's, to change."""
    _require_run(layout)  # before the lock makes a folder where there is no project
    with layout.locked():
        yield load_screening(layout)


def _require_run(layout: Layout) -> None:
    if not layout.manifest.exists():
        raise QualintError(
            f"Nothing has been screened in {layout.root.resolve()}. Run `qualint screen run` "
            "first, or name the project with --project."
        )
