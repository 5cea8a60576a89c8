"""The current state of a screening, computed from run.json, the journal and people's decisions."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import msgspec

from qualint.errors import QualintError, UnreadableFileError, require_known_format
from qualint.research.screening.duplicates.decisions import apply_decisions, read_decisions
from qualint.research.screening.hashing import digest
from qualint.research.screening.intake.collection import Collection
from qualint.research.screening.intake.paper_index import PaperIndex
from qualint.research.screening.intake.papers import Paper
from qualint.research.screening.layout import MAX_STORED_BYTES, ProjectLayout
from qualint.research.screening.protocol.choices import Validation
from qualint.research.screening.protocol.criteria import Criteria
from qualint.research.screening.providers.catalogue import Model
from qualint.research.screening.review.consensus import StageDecisions
from qualint.research.screening.review.decisions import Stage, Vote
from qualint.research.screening.review.stopping import Stop, read_stops
from qualint.research.screening.scoring.journal import Entry, Journal
from qualint.research.screening.scoring.prompt import reply_key
from qualint.research.screening.scoring.verdict import SPLIT, Decision, Verdict, decide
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

    def save(self, layout: ProjectLayout) -> None:
        write_atomically(layout.manifest, json.dumps(msgspec.to_builtins(self)))


class Screened(NamedTuple):
    paper: Paper
    verdict: Verdict
    vote: Vote | None  # people's final decision by title and abstract
    votes: int  # how many named reviewers have decided it
    is_stopped: bool  # everyone has stopped reading

    @property
    def human(self) -> bool | None:
        return self.vote.includes if self.vote else None

    @property
    def included(self) -> bool | None:
        """None if the paper waits, or is unread."""
        return self.human if self.vote or self.votes else self.verdict.included

    @property
    def is_unread(self) -> bool:
        is_open = self.included is None and not self.votes
        return is_open and not self.needs_a_person(self.is_stopped)

    @property
    def is_pending(self) -> bool:
        return self.included is None and not self.is_unread

    @property
    def awaits_second_opinion(self) -> bool:
        """One reviewer has overruled an automatic decision."""
        return self.verdict.included is not None and self.included is None

    def needs_a_person(self, has_stopped: bool) -> bool:
        """A stop does not cover a record that was hidden in a merge."""
        return self.verdict.reason == SPLIT.reason if has_stopped else self.verdict.included is None


class Screening:
    def __init__(self, layout: ProjectLayout, run: Run) -> None:
        self.layout = layout
        self.run = run
        self.journal = Journal(layout.journal)
        self._keys: dict[tuple[str, ...], str] = {}
        self._scored: dict[str, Verdict] = {}

    def reload(self) -> None:
        """Reads people's decisions again when they are next needed."""
        for name in ("collection", "_split_off", "_index", "decisions", "full_texts", "_stops"):
            vars(self).pop(name, None)

    @cached_property
    def collection(self) -> Collection:
        """The run's papers, after the merges and splits that people have made."""
        return apply_decisions(self.run.collection, read_decisions(self.layout))

    @cached_property
    def _split_off(self) -> set[str]:
        return set(self.collection.split_off)

    @cached_property
    def _index(self) -> PaperIndex:
        return PaperIndex(self.collection.papers)

    @cached_property
    def decisions(self) -> StageDecisions:
        return StageDecisions(self.layout, self._index, Stage.TITLE_ABSTRACT)

    @cached_property
    def full_texts(self) -> StageDecisions:
        return StageDecisions(self.layout, self._index, Stage.FULL_TEXT)

    @property
    def warnings(self) -> list[str]:
        outdated = [
            f"The decision to stop of {stop.decided_at[:10]} no longer applies, because the "
            "records, criteria or model have changed since."
            for stop in self._stops.values()
            if stop.screening_hash != self.fingerprint
        ]
        return [*self.decisions.warnings, *self.full_texts.warnings, *outdated]

    @cached_property
    def fingerprint(self) -> str:
        run = self.run
        ids = sorted(name for paper in run.collection.papers for name in paper.ids)
        return "h" + digest(ids, run.criteria.fingerprint, run.model.name)[:16]

    @cached_property
    def _stops(self) -> dict[str | None, Stop]:
        return read_stops(self.layout)

    @property
    def stops(self) -> dict[str | None, Stop]:
        """The decisions to stop that still apply, by reviewer."""
        return {k: s for k, s in self._stops.items() if s.screening_hash == self.fingerprint}

    @property
    def is_stopped(self) -> bool:
        """Whether someone has stopped, and every other reviewer has stopped or finished."""
        stops = self.stops
        reading = [name for name in self.decisions.reviewers if name not in stops]
        return bool(stops) and all(
            self.reading_list(name) <= self.decisions.file_of(name).votes.keys() for name in reading
        )

    def reading_list(self, reviewer: str | None) -> set[str]:
        """The ids of the papers that automation left for this person, read or not."""
        taken = self.decisions.shared.keys() - self.decisions.file_of(reviewer).votes.keys()
        return {p.id for p in self.collection.papers if self.verdict(p).included is None} - taken

    @property
    def papers(self) -> list[Screened]:
        """In input order."""
        is_stopped = self.is_stopped
        return [self._screened(paper, is_stopped) for paper in self.collection.papers]

    def _screened(self, paper: Paper, is_stopped: bool) -> Screened:
        verdict, votes = self.verdict(paper), self.decisions.votes_on(paper.id)
        confirms = all(vote.includes is verdict.included for vote in votes.values())
        vote = self.decisions.final(paper.id, one_is_enough=is_stopped or confirms)
        return Screened(paper, verdict, vote, len(votes), is_stopped)

    def key(self, paper: Paper) -> str:
        """The key of the paper's entries in the journal."""
        if paper.ids not in self._keys:
            self._keys[paper.ids] = reply_key(paper, self.run.prompt_hash, self.run.model)
        return self._keys[paper.ids]

    def verdict(self, paper: Paper) -> Verdict:
        """Papers that a person has merged keep the most inclusive of their verdicts."""
        parts = list(map(self._own_verdict, self.collection.merged_by_people.get(paper.id, ())))
        if parts and all(part.decision is not Decision.ERROR for part in parts):
            return min(parts, key=lambda part: (True, None, False).index(part.included))
        return self._own_verdict(paper)

    def _own_verdict(self, paper: Paper) -> Verdict:
        if paper.id in self._split_off:
            return SPLIT
        key = self.key(paper)
        if key in self._scored:
            return self._scored[key]
        verdict = decide(paper, self.journal.entries(key), self.run.criteria, self.run.model)
        if verdict.reply:  # no later entry can change it
            self._scored[key] = verdict
        return verdict

    def is_scored(self, paper: Paper) -> bool:
        return self.verdict(paper).decision is not Decision.ERROR

    def unscored(self) -> list[Paper]:
        """One paper for each request that is still needed.

        Papers that failed before come last, so that they cannot block the others.
        """
        papers = self.collection.papers
        by_key = {self.key(paper): paper for paper in papers if not self.is_scored(paper)}
        return [by_key[key] for key in sorted(by_key, key=lambda k: len(self.journal.entries(k)))]

    def entries(self) -> Iterator[Entry]:
        papers = (*self.run.collection.papers, *self.collection.papers)
        for key in dict.fromkeys(map(self.key, papers)):
            yield from self.journal.entries(key)


def load_run(layout: ProjectLayout) -> Run:
    path = layout.manifest
    try:
        data = json.loads(read_file(path, MAX_STORED_BYTES))
        require_known_format(str(path), data["version"], VERSION)
        return msgspec.convert(data, Run)
    except (ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError) as error:
        cause = f"is damaged ({error}). `qualint screen run` writes it again from the journal"
        raise UnreadableFileError(str(path), cause) from error


def load_screening(layout: ProjectLayout) -> Screening:
    """The last run's screening, read-only."""
    _require_run(layout)
    return Screening(layout, load_run(layout))


@contextmanager
def open_screening(layout: ProjectLayout) -> Iterator[Screening]:
    """The last run's screening, with the project locked for changes."""
    _require_run(layout)  # before the lock makes a folder where there is no project
    with layout.locked():
        yield load_screening(layout)


def _require_run(layout: ProjectLayout) -> None:
    if not layout.manifest.exists():
        raise QualintError(
            f"Nothing has been screened in {layout.root.resolve()}. Run `qualint screen run` "
            "first, or name the project with --project."
        )
