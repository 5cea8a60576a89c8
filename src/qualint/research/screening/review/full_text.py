"""The full-text stage: what became of each report, and which reports belong to one study."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qualint.research.screening.intake.papers import Paper
from qualint.research.screening.review.decisions import Outcome, Vote
from qualint.research.screening.state import Screening

NO_REASON = "No reason recorded"


class Report(NamedTuple):
    paper: Paper
    vote: Vote | None  # None while it waits
    study: str  # the name that the included reports of one study share

    @property
    def outcome(self) -> Outcome | None:
        return self.vote.outcome if self.vote else None


def reports(screening: Screening) -> list[Report]:
    """The papers that passed screening by title and abstract."""
    decisions = screening.full_texts
    sought = [item.paper for item in screening.papers if item.included]
    final = {paper.id: decisions.final(paper.id) for paper in sought}
    included = [paper for paper in sought if (vote := final[paper.id]) and vote.includes]
    studies = study_names([(paper, decisions.studies_of(paper.id)) for paper in included])
    return [Report(paper, final[paper.id], studies.get(paper.id, "")) for paper in sought]


def study_names(links: Sequence[tuple[Paper, Sequence[str]]]) -> dict[str, str]:
    """By paper id. A report is linked to a study by a name, or by the id of another report."""
    groups: dict[str, list[str]] = {}
    for paper, names in links:
        found = [groups.get(name.casefold(), [name]) for name in (*names, *paper.ids)]
        joined = list(dict.fromkeys(name for group in found for name in group))
        groups |= dict.fromkeys(map(str.casefold, joined), joined)
    ids = {name for paper, _ in links for name in paper.ids}
    return {
        paper.id: min(groups[paper.id], key=lambda name: (name in ids, name)) for paper, _ in links
    }


def exclusion_reasons(screening: Screening, configured: Sequence[str]) -> list[str]:
    """The list in the settings. Without one, the exclusion criteria and the reasons used so far."""
    if configured:
        return _distinct(configured)
    decisions = screening.full_texts
    files = map(decisions.file_of, (None, *decisions.reviewers))
    votes = sorted((v for file in files for v in file.votes.values()), key=lambda v: v.first_read)
    used = (vote.exclusion_reason for vote in votes)  # oldest first, so that numbers do not shift
    return _distinct((*screening.run.criteria.custom.get("exclude", ()), *used))


def _distinct(reasons: Iterable[str]) -> list[str]:
    first_spellings: dict[str, str] = {}
    for reason in filter(None, reasons):
        first_spellings.setdefault(reason.casefold(), reason)
    return list(first_spellings.values())


def count_reasons(found: Iterable[Report]) -> dict[str, int]:
    """The commonest first."""
    votes = [report.vote for report in found if report.vote and report.outcome is Outcome.EXCLUDE]
    reasons = [vote.exclusion_reason or NO_REASON for vote in votes]
    folded = [reason.casefold() for reason in reasons]
    counts = {reason: folded.count(reason.casefold()) for reason in _distinct(reasons)}
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
