"""A draft of the review's methods paragraph. It states only what the project has recorded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from qualint.research.screening.output.prisma import Flow
from qualint.research.screening.review.consensus import StageDecisions
from qualint.research.screening.review.progress import p_text, percent
from qualint.research.screening.review.stopping import Stop
from qualint.research.screening.state import Screening
from qualint.wording import counted


def methods_paragraph(screening: Screening, flow: Flow, validation: dict[str, Any]) -> str:
    sentences = [
        *_identification(screening, flow),
        *_automation(screening, flow),
        *validation_note(validation),
        *_reviewers(screening.decisions, "record", "by title and abstract"),
        *stopping_note(list(screening.stops.values()), flow),
        f"Of {counted(flow.screened, 'record')} screened, {flow.excluded:,} "
        f"{_were(flow.excluded)} excluded and {flow.sought_for_retrieval:,} sought for retrieval.",
        *_reviewers(screening.full_texts, "report", "in full text"),
        *_full_text(flow),
    ]
    if flow.waiting:
        sentences.insert(0, f"[Incomplete: {counted(flow.waiting, 'record')} still undecided.]")
    return " ".join(sentences)


def _identification(screening: Screening, flow: Flow) -> Iterator[str]:
    if flow.identified is None or flow.duplicates_removed is None:
        return
    sources = _joined([f"{name} ({n:,})" for name, n in flow.identified_by_source.items()])
    yield f"The search found {counted(flow.identified, 'record')} in {sources}."
    matches = screening.collection.matches
    removed = f"{counted(flow.duplicates_removed, 'duplicate')} {_were(flow.duplicates_removed)}"
    tool = " with qualint" if any(match.merged for match in matches) else ""
    checked = sum(bool(match.decided_by) for match in matches)
    by_hand = f", and a person decided {counted(checked, 'pair')} of records" if checked else ""
    yield f"Before screening, {removed} removed{tool}{by_hand}."


def _automation(screening: Screening, flow: Flow) -> Iterator[str]:
    if not flow.model:
        return
    items = screening.papers
    automatic = Counter(item.included for item in items if item.vote is None)
    scored = sum(item.verdict.reply is not None for item in items)
    yield (
        f"A language model ({flow.model}, through {flow.provider}, on {flow.date}) scored the "
        f"titles and abstracts of {counted(scored, 'record')}. Records with a score of "
        f"{flow.auto_include} or more were included and those below {flow.auto_exclude} were "
        f"excluded; {automatic[True]:,} and {automatic[False]:,} of these decisions, respectively, "
        "were not checked by a person."
    )


def validation_note(check: dict[str, Any]) -> Iterator[str]:
    if check["status"] == "not-applicable" or not (check["required"] or check["reviewed"]):
        return
    yield (
        f"Validation {check['status']}: a person checked {check['reviewed']} of "
        f"{check['sample_size']} sampled automatic decisions, with a Cohen's kappa of "
        f"{kappa_text(check['kappa'])} (threshold {check['kappa_threshold']:g})."
    )


def kappa_text(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.2f}"


def _reviewers(decisions: StageDecisions, noun: str, how: str) -> Iterator[str]:
    readers = Counter(key for name in decisions.reviewers for key in decisions.file_of(name).votes)
    twice = [name for name, count in readers.items() if count > 1]
    if twice:
        who = "Two reviewers" if len(decisions.reviewers) == 2 else "At least two reviewers"
        records = counted(len(twice), noun)
        yield f"{who} independently assessed {records} {how} ({_agreement(decisions, twice)})."
    if once := len(readers.keys() | decisions.shared.keys()) - len(twice):
        records = counted(once, f"further {noun}" if twice else noun)
        yield f"One reviewer assessed {records} {how}."


def _agreement(decisions: StageDecisions, paper_ids: Sequence[str]) -> str:
    kappas = _joined([kappa_text(pair["kappa"]) for pair in decisions.agreement()])
    disputed = set(filter(decisions.disagree, paper_ids))
    resolved = f", {len(disputed & decisions.shared.keys()):,} resolved" if disputed else ""
    return f"Cohen's kappa {kappas}; {counted(len(disputed), 'disagreement')}{resolved}"


def stopping_note(stops: Sequence[Stop], flow: Flow) -> Iterator[str]:
    if not (stops and flow.unread):
        return
    passed = all(stop.passed for stop in stops)
    rules = dict.fromkeys(
        f"{percent(stop.recall_target)} recall at {percent(stop.confidence)} confidence"
        for stop in stops
    )
    p_values = _joined(list(map(p_text, stops)))
    yield (
        f"Records were read in ranked order, and screening stopped with "
        f"{counted(flow.unread, 'record')} unread, {'after' if passed else 'before'} the "
        f"statistical stopping criterion of Callaghan and Müller-Hansen (2020) was met for "
        f"{_joined(list(rules))} ({p_values})."
    )
    if reasons := [stop.reason.rstrip(".") for stop in stops if not stop.passed]:
        yield f"The reason for stopping early was: {'; '.join(reasons)}."


def _full_text(flow: Flow) -> Iterator[str]:
    if flow.reports_included is None or flow.studies_included is None:
        return
    reasons = "; ".join(f"{name}: {n:,}" for name, n in flow.reports_excluded_by_reason.items())
    lost, excluded = flow.not_retrieved or 0, flow.reports_excluded or 0
    yield (
        f"Of the reports sought, {lost:,} could not be retrieved and {excluded:,} "
        f"{_were(excluded)} excluded{f' ({reasons})' if reasons else ''}. The review includes "
        f"{counted(flow.studies_included, 'study', 'studies')}, described in "
        f"{counted(flow.reports_included, 'report')}."
    )


def _were(count: int) -> str:
    return "was" if count == 1 else "were"


def _joined(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
