"""Measures a finished run, or a simulated review, against known labels."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from qualint.errors import QualintError
from qualint.research.screening.csv_files import column_key
from qualint.research.screening.hashing import digest
from qualint.research.screening.intake.collection import read_export
from qualint.research.screening.intake.paper_index import PaperIndex, PaperQuery
from qualint.research.screening.intake.papers import Paper, papers_from
from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.review import make_ranker
from qualint.research.screening.review.stopping import StoppingRule, run_test
from qualint.research.screening.scoring.verdict import Decision
from qualint.research.screening.state import Screening, load_screening
from qualint.wording import did_you_mean, listed

_LABELS = {
    **dict.fromkeys(
        ("1", "1.0", "1,0", "true", "yes", "y", "include", "included", "relevant"), True
    ),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", "exclude", "excluded"), False),
    **dict.fromkeys(("irrelevant", "not relevant"), False),
    **dict.fromkeys(("", "na", "n/a", "nan", "-1")),  # ASReview writes -1 for an unseen record
}


class Labelled(NamedTuple):
    papers: list[Paper]
    labels: list[bool]
    unlabelled: int

    def recall(self, found: Sequence[bool]) -> float:
        includes = sum(self.labels)
        assert includes  # `with_labels` requires one
        return sum(found) / includes


class AutomaticResult(NamedTuple):
    """The automatic decision on one paper."""

    decision: str
    total: float | None
    rank: float | None  # against the question


def read_papers(path: Path) -> list[Paper]:
    """Duplicates are kept, as they are in the sets that other tools are measured on."""
    return papers_from(read_export(path, str(path)).records)


def with_labels(papers: Sequence[Paper], column: str, source: str) -> Labelled:
    column = _column_named(column, papers, source)
    pairs = [(paper, label) for paper in papers if (label := _label(paper, column)) is not None]
    labels = [label for _, label in pairs]
    if len(set(labels)) < 2:
        raise QualintError(f"{source}: `{column}` must mark at least one include and one exclude.")
    return Labelled([paper for paper, _ in pairs], labels, len(papers) - len(pairs))


def _column_named(wanted: str, papers: Sequence[Paper], source: str) -> str:
    columns = list(dict.fromkeys(name for paper in papers for name in paper.cells))
    alike = [name for name in columns if column_key(name) == column_key(wanted)]
    if not alike:
        hint = did_you_mean(wanted, columns) or f" It has {listed(columns, 12)}."
        raise QualintError(f"{source} has no column `{wanted}`.{hint}")
    return wanted if wanted in alike else alike[0]


def _label(paper: Paper, column: str) -> bool | None:
    cell = paper.cells.get(column, "").strip()
    if cell.casefold() not in _LABELS:
        raise QualintError(
            f"{paper.place}: `{column}` is `{cell[:40]}`. A label is 1 or 0, include or exclude, "
            "yes or no, or blank."
        )
    return _LABELS[cell.casefold()]


def needed_for_95(labels: Sequence[bool]) -> int:
    return math.ceil(95 * sum(labels) / 100)


def simulated_order(labelled: Labelled, question: str, seed: int) -> Iterator[int]:
    """The papers as `screen review` would show them, after one known include and one exclude."""
    labels, chance = labelled.labels, random.Random(seed)
    ranker = make_ranker(labelled.papers, question)
    decided = {}
    for wanted in (True, False):
        index = chance.choice([i for i, label in enumerate(labels) if label is wanted])
        decided[index] = wanted
        yield index
    while len(decided) < len(labels):
        index = next(i for i in ranker.order(decided) if i not in decided)
        decided[index] = labels[index]
        yield index


def simulate(
    labelled: Labelled, question: str, seed: int, rule: StoppingRule, advance: Callable[[int], None]
) -> dict[str, Any]:
    """Recall and precision are those of the papers read when 95% of the includes are found."""
    labels, needed = labelled.labels, needed_for_95(labelled.labels)
    seen: list[bool] = []
    read_to_95 = read_to_stop = 0
    for index in simulated_order(labelled, question, seed):
        seen.append(labels[index])
        advance(1)
        if len(seen) < 2:  # both known papers count as read
            continue
        read_to_95 = read_to_95 or len(seen) * (sum(seen) >= needed)
        read_to_stop = read_to_stop or len(seen) * run_test(seen, len(labels), rule).passed
        if read_to_95 and read_to_stop:
            break
    read = seen[:read_to_95]
    measures = {"seed": seed, "recall": labelled.recall(read), "precision": sum(read) / read_to_95}
    report = _report("simulation", labelled, read_to_95, measures)
    return report | {"stop": _stop_report(labelled, seen[:read_to_stop], rule)}


def _stop_report(labelled: Labelled, read: list[bool], rule: StoppingRule) -> dict[str, Any]:
    """For a reviewer who stops as soon as the stopping test passes."""
    return {
        "read": len(read),
        "recall": round(labelled.recall(read), 4),
        "work_saved": round(1 - len(read) / len(labelled.labels), 4),
        "recall_target": rule.recall_target,
        "confidence": rule.confidence,
    }


def evaluate_finished(
    labelled: Labelled, in_file: Sequence[Paper], layout: ProjectLayout
) -> dict[str, Any]:
    """Evaluates the decisions in the labelled file if it has them, or else the project's."""
    if in_file and _has_decisions(in_file):
        return _evaluate_results(labelled, _results_in_file(labelled.papers))
    return _evaluate_results(labelled, _results_in_run(labelled.papers, load_screening(layout)))


def _evaluate_results(labelled: Labelled, results: Sequence[AutomaticResult]) -> dict[str, Any]:
    """Ignores people's decisions. A paper counts as kept unless it was excluded automatically."""
    pairs = list(zip(results, labelled.labels, strict=True))
    kept = [label for said, label in pairs if said.decision != Decision.EXCLUDE]
    included = [label for said, label in pairs if said.decision == Decision.INCLUDE]
    measures = {
        "recall": labelled.recall(kept),
        "precision": sum(kept) / len(kept) if kept else None,
        "lost": sum(labelled.labels) - sum(kept),
        "auto_include_recall": labelled.recall(included),
        "auto_include_precision": sum(included) / len(included) if included else None,
        "errors": sum(said.decision == Decision.ERROR for said in results),
    }
    return _report("run", labelled, _read_in_ranked_order(labelled, results), measures)


def _read_in_ranked_order(labelled: Labelled, results: Sequence[AutomaticResult]) -> int:
    """Unscored papers must be read anyway, so they come first. Then the highest totals."""

    def place(index: int) -> tuple[float, float, str]:
        _, total, rank = results[index]
        # Files often list their includes first, so a tie is not left to the file's order.
        return -math.inf if total is None else -total, rank or 0, digest(labelled.papers[index].id)

    order = sorted(range(len(results)), key=place)
    hits = [read for read, index in enumerate(order, 1) if labelled.labels[index]]
    return hits[needed_for_95(labelled.labels) - 1]


def _report(mode: str, labelled: Labelled, read: int, measures: dict[str, Any]) -> dict[str, Any]:
    count = len(labelled.labels)
    assert count  # `with_labels` requires an include and an exclude
    report = {
        "version": 1,
        "mode": mode,
        "records": count,
        "includes": sum(labelled.labels),
        "unlabelled": labelled.unlabelled,
        **measures,
        "read_to_95": read,
        "wss_95": (count - read) / count - 0.05,
    }
    return {key: round(v, 4) if isinstance(v, float) else v for key, v in report.items()}


def _has_decisions(papers: Sequence[Paper]) -> bool:
    """Whether the file is itself the output of a run."""
    return all(_cell(paper, "decision") in tuple(Decision) for paper in papers)


def _results_in_file(papers: Sequence[Paper]) -> list[AutomaticResult]:
    if papers and "total_score" not in map(column_key, papers[0].cells):
        raise QualintError(f"{papers[0].record.path} has no column `total_score` to rank by.")
    return [
        AutomaticResult(
            _cell(p, "decision"), _number(p, "total_score"), _number(p, "question_rank")
        )
        for p in papers
    ]


def _cell(paper: Paper, column: str) -> str:
    cells = (cell for name, cell in paper.cells.items() if column_key(name) == column)
    return next(cells, "").strip().casefold()


def _number(paper: Paper, column: str) -> float | None:
    cell = _cell(paper, column)
    try:
        return None if cell in ("", "na", "nan") else float(cell)
    except ValueError as error:
        raise QualintError(f"{paper.place}: `{column}` is `{cell[:40]}`, not a number.") from error


def _results_in_run(papers: Sequence[Paper], screening: Screening) -> list[AutomaticResult]:
    index = PaperIndex(screening.collection.papers)
    results = []
    for paper in papers:
        query = PaperQuery(
            paper.id, paper.title, paper.record.year, paper.record.doi, paper.authors
        )
        found = index.find(query) or index.find(query._replace(id=""))
        if not found:
            raise QualintError(f"{paper.place}: “{paper.title[:80]}” is not in the project's run.")
        verdict = screening.verdict(found[0])
        results.append(
            AutomaticResult(verdict.decision, verdict.total, screening.run.ranks.get(found[0].id))
        )
    return results
