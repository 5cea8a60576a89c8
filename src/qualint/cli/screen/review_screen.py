"""The keys and prompts of `qualint screen review`, for each stage."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import click
import msgspec

from qualint.cli.screen.card import show_card
from qualint.cli.screen.duplicates import walk_pairs
from qualint.cli.screen.options import stopping_rule
from qualint.cli.screen.prompts import ask_key, ask_text, say
from qualint.report.terminal import is_interactive
from qualint.research.screening.answers import InvalidAnswerError, pick
from qualint.research.screening.duplicates.session import PairSession, matches_of
from qualint.research.screening.review import progress
from qualint.research.screening.review.decisions import Outcome, Vote
from qualint.research.screening.review.full_text import exclusion_reasons
from qualint.research.screening.review.session import Session
from qualint.research.screening.review.stopping import StoppingTest
from qualint.research.screening.state import Screened
from qualint.settings.screen import ScreenSettings
from qualint.wording import counted

_COMMON_ACTIONS = {"i": "include", "e": "exclude", "s": "skip", "u": "undo", "n": "note"}
_COMMON_ACTIONS |= {"d": "duplicates", "q": "quit"}
_COMMON_KEYS = "[s]kip  [u]ndo  [n]ote  [d]uplicates"
_PAST_TENSE = {
    Outcome.INCLUDE: "included this paper",
    Outcome.EXCLUDE: "excluded this paper",
    Outcome.NOT_RETRIEVED: "could not retrieve this paper",
}

Note = tuple[str, str]  # a line under the abstract, and its style


class ReviewScreen:
    """Each action is the method `_on_<action>`, which gets the text typed after the key.

    It may return a message for the reviewer.
    """

    actions: ClassVar[dict[str, str]]
    keys: ClassVar[str]

    def __init__(self, session: Session, settings: ScreenSettings) -> None:
        self._session = session
        self._screening = session.screening
        self._settings = settings
        self._note = ""

    def run(self) -> None:
        self._show()
        while (command := self._ask())[0] != "quit":
            action, text = command
            try:
                message = getattr(self, f"_on_{action.replace('-', '_')}")(text)
            except InvalidAnswerError as error:
                if not is_interactive():  # the next lines would be applied to the wrong papers
                    raise
                say(str(error))
                continue
            if action != "note":
                self._note = ""
                self._show(message)
        say("")

    def as_json(self) -> dict[str, Any]:
        return {"version": 1, "queue": [self._item_json(item) for item in self._session.queue]}

    def _item_json(self, item: Screened) -> dict[str, Any]:
        votes = self._session.visible_votes(item.paper.id)
        return {
            "screening_id": item.paper.id,
            "title": item.paper.title,
            "year": item.paper.record.year,
            "doi": item.paper.record.doi,
            "decision": item.verdict.decision,
            "reason": item.verdict.reason,
            "total_score": item.verdict.total,
            "human_decisions": {name: vote.outcome for name, vote in votes.items()},
        }

    def _show(self, message: str | None = None) -> None:
        """The message comes last, since a long abstract pushes earlier lines off the screen."""
        if item := self._session.next:
            is_blind = self._session.assignment.queue == "sample"
            show_card(item, self._session.left, is_blind, list(self._notes(item)))
        if message:
            say(message)

    def _ask(self) -> tuple[str, str]:
        if self._session.next:
            return ask_key(self.actions, self.keys)
        action, _ = ask_key(self.actions, "No paper is left in this queue. [u]ndo  [q]uit")
        return action if action == "undo" else "quit", ""

    def _notes(self, item: Screened) -> Iterator[Note]:
        for name, vote in self._session.visible_votes(item.paper.id).items():
            details = "; ".join(filter(None, (vote.exclusion_reason, vote.note)))
            yield f"{name} {_PAST_TENSE[vote.outcome]}{f': {details}' if details else '.'}", "bold"
        matches = matches_of(self._screening, item.paper)
        if doubtful := sum(match.doubtful and not match.merged for match in matches):
            yield f"It has {counted(doubtful, 'possible duplicate')}. Press d to compare.", "yellow"
        criteria = self._screening.run.criteria
        yield f"Question: {criteria.question}", "green"
        for heading, lines in criteria.custom.items():
            yield f"{heading.capitalize()}: {'; '.join(lines)}", "green"

    def _on_include(self, text: str) -> None:
        self._session.decide(Vote(Outcome.INCLUDE, text or self._note))

    def _on_skip(self, _text: str) -> None:
        self._session.skip()

    def _on_note(self, text: str) -> None:
        self._note = text or ask_text("Reason")

    def _on_undo(self, _text: str) -> str:
        if not self._session.undo():
            return "There is nothing to undo."
        if self._session.next_is_decided:
            return "Back one paper. Its decision is kept until you give another."
        return "Undone."

    def _on_duplicates(self, text: str) -> str:
        paper, reviewer = self._session.queue[0].paper, self._session.assignment.reviewer
        matches = matches_of(self._screening, paper)
        listed = (
            f"Enter for its {counted(len(matches), 'known pair')}"
            if matches
            else "Enter to go back"
        )
        if other := text or ask_text(f"Compare with (id or part of a title; {listed})"):
            walk_pairs(PairSession.of_pair(self._screening, (paper.id, other), reviewer))
        else:
            walk_pairs(PairSession(self._screening, matches, reviewer))
        self._session.reload()
        return "" if other or matches else "This paper has no merged or similar records."


class TitleAbstractScreen(ReviewScreen):
    actions: ClassVar = _COMMON_ACTIONS | {"x": "stop"}
    keys = f"[i]nclude  [e]xclude  {_COMMON_KEYS}  [x] stop  [q]uit"

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"stopping": msgspec.to_builtins(self._test())}

    def _test(self) -> StoppingTest:
        rule = stopping_rule(self._settings)
        return progress.stopping_test(self._screening, self._session.assignment.reviewer, rule)

    def _notes(self, item: Screened) -> Iterator[Note]:
        yield from super()._notes(item)
        assignment = self._session.assignment
        if assignment.queue == "waiting" and not assignment.has_stopped(self._screening):
            test = self._test()
            advice = " You may stop: press x." * test.passed
            yield progress.describe(test) + advice, "bold green" if test.passed else "dim"

    def _on_exclude(self, text: str) -> None:
        self._session.decide(Vote(Outcome.EXCLUDE, text or self._note))

    def _on_stop(self, text: str) -> str:
        test = self._test()
        question = f"Stop, and leave {counted(test.unread, 'paper')} unread?"
        if is_interactive() and not click.confirm(question):
            return "Not stopped."
        reason = text or self._note or ("" if test.passed else ask_text("Reason to stop early"))
        rule = stopping_rule(self._settings)
        progress.stop(self._screening, self._session.assignment.reviewer, rule, reason)
        self._session.reload()
        return "Stopped. To resume, run `qualint screen stop --undo`."


class FullTextScreen(ReviewScreen):
    actions: ClassVar = _COMMON_ACTIONS | {"r": "not-retrieved", "g": "group"}
    keys = f"[i]nclude  [g]roup  [e]xclude  not [r]etrieved  {_COMMON_KEYS}  [q]uit"

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"exclusion_reasons": self._reasons()}

    def _reasons(self) -> list[str]:
        return exclusion_reasons(self._screening, self._settings.exclusion_reasons)

    def _notes(self, item: Screened) -> Iterator[Note]:
        record = item.paper.record
        doi_url = record.doi and f"https://doi.org/{record.doi}"
        if url := record.pdf_url or doi_url or next(iter(record.urls), None):
            yield f"Full text: {url}", "blue"
        yield from super()._notes(item)

    def _on_exclude(self, text: str) -> None:
        reasons, is_closed = self._reasons(), bool(self._settings.exclusion_reasons)
        text = text or _choose(
            reasons, "Reason (a number" + (")" if is_closed else ", or a new one)")
        )
        reason = pick(text, reasons, "exclusion reason", allow_new=not is_closed)
        self._session.decide(Vote(Outcome.EXCLUDE, self._note, exclusion_reason=reason))

    def _on_not_retrieved(self, text: str) -> None:
        self._session.decide(Vote(Outcome.NOT_RETRIEVED, text or self._note))

    def _on_group(self, text: str) -> None:
        studies = self._session.studies()
        labels = [f"{name}: {title}" for name, title in studies.items()]
        text = text or _choose(labels, "Include as a report of which study (a number, or a name)")
        study = pick(text, list(studies), "study", allow_new=True)
        self._session.decide(Vote(Outcome.INCLUDE, self._note, study=study))


def _choose(options: Sequence[str], question: str) -> str:
    if is_interactive():
        say(*(f"  {number}. {option}" for number, option in enumerate(options, 1)))
    return ask_text(question)
