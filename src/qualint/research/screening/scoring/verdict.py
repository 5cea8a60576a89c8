"""The decision rules. Only a valid, grounded reply can include or exclude a paper."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from qualint.research.screening.intake.papers import Paper
from qualint.research.screening.protocol.criteria import Criteria
from qualint.research.screening.providers.catalogue import Model
from qualint.research.screening.scoring.grounding import normalise_quote, ungrounded
from qualint.research.screening.scoring.journal import Entry, EntryKind
from qualint.research.screening.scoring.reply import InvalidReplyError, Reply, parse_reply

SHORTEST_EVIDENCE = 12  # characters
TRIES_FOR_A_VALID_REPLY = 2


class Decision(StrEnum):
    INCLUDE = "auto-include"
    EXCLUDE = "auto-exclude"
    REVIEW = "human-review"
    ERROR = "error"


class Verdict(NamedTuple):
    decision: Decision
    reason: str = ""
    note: str = ""  # what happened, where no reply explains it
    reply: Reply | None = None

    @property
    def included(self) -> bool | None:
        """None if a person must decide."""
        return {Decision.INCLUDE: True, Decision.EXCLUDE: False}.get(self.decision)

    @property
    def total(self) -> int | None:
        return self.reply.total if self.reply else None

    @property
    def reasoning(self) -> str:
        return self.reply.reasoning if self.reply else self.note

    @property
    def quotes(self) -> tuple[str, ...]:
        return self.reply.quotes if self.reply else ()


SPLIT = Verdict(
    Decision.REVIEW, "split", "This record was merged with another, and is now separate."
)


def decide(paper: Paper, entries: Sequence[Entry], criteria: Criteria, model: Model) -> Verdict:
    """Decides from the paper's journal entries. ERROR means that it must be sent (again)."""
    if not paper.has_abstract:
        return Verdict(Decision.REVIEW, "no-abstract", "There is no abstract to score.")
    if model.provider == "none":
        return Verdict(Decision.REVIEW, "no-model", "No model was asked.")
    if verdict := _from_replies(entries, paper.abstract, criteria):
        return verdict
    for entry in entries:
        if entry.kind == EntryKind.TOO_LONG and entry.context_tokens >= model.context_tokens:
            return Verdict(Decision.REVIEW, "too-long", entry.problem)
        if entry.kind == EntryKind.FLAGGED:
            return Verdict(Decision.REVIEW, "moderation", entry.problem)
    if entries and entries[-1].kind == EntryKind.ERROR:
        return Verdict(Decision.ERROR, "provider", entries[-1].problem)
    return Verdict(Decision.ERROR, "not-screened", "The run ended before this paper was scored.")


def _from_replies(entries: Sequence[Entry], abstract: str, criteria: Criteria) -> Verdict | None:
    problems: list[str] = []
    for entry in entries:
        if entry.discards_replies:
            problems.clear()
        if entry.kind != EntryKind.REPLY:
            continue
        try:
            if not entry.problem:
                return apply_rules(parse_reply(entry.text), abstract, criteria)
            problems.append(entry.problem)
        except InvalidReplyError as error:
            problems.append(str(error))
    if len(problems) < TRIES_FOR_A_VALID_REPLY:
        return None
    return Verdict(Decision.REVIEW, "invalid-reply", f"The reply is invalid: {problems[-1]}.")


def apply_rules(reply: Reply, abstract: str, criteria: Criteria) -> Verdict:
    if ungrounded(reply.quotes, abstract):
        return Verdict(Decision.REVIEW, "ungrounded", reply=reply)
    if reply.total >= criteria.auto_include:
        if any(len(normalise_quote(quote)) >= SHORTEST_EVIDENCE for quote in reply.quotes):
            return Verdict(Decision.INCLUDE, reply=reply)
        return Verdict(Decision.REVIEW, "no-evidence", reply=reply)
    if reply.total < criteria.auto_exclude:
        return Verdict(Decision.EXCLUDE, reply=reply)
    return Verdict(Decision.REVIEW, "borderline", reply=reply)
