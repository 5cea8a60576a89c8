"""One run: find what is left to score, score it, and save the results whatever happens."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import structs

from qualint.errors import QualintError, UnreadableFileError
from qualint.research.screening.hashing import now
from qualint.research.screening.intake.collection import collect
from qualint.research.screening.intake.papers import Paper
from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.output.files import write_outputs
from qualint.research.screening.protocol.plan import Plan
from qualint.research.screening.providers.clients import connect
from qualint.research.screening.review import make_ranker
from qualint.research.screening.scoring.prompt import TYPICAL_REPLY_TOKENS, Prompt, estimate_tokens
from qualint.research.screening.scoring.scorer import Job, Scorer
from qualint.research.screening.scoring.throttle import Throttle, Usage
from qualint.research.screening.scoring.verdict import Decision
from qualint.research.screening.state import Run, Screening, load_run
from qualint.wording import counted

_MAX_TIME_ON_SAVES = 0.1  # as a share of the run; it matters only for tens of thousands of papers
_LONGEST_WAIT_FOR_REPLIES = 10  # seconds, once the run is interrupted

log = logging.getLogger("qualint")


class Outcome(NamedTuple):
    usage: Usage
    stopped: str | None  # why the run ended early
    failures: list[str]  # what to tell the user if any paper is left unscored


def prepare(plan: Plan) -> Screening:
    """Reads the input, and writes nothing."""
    run = Run(
        started=now(),
        criteria=plan.criteria,
        model=plan.model,
        prompt_hash=Prompt(plan.criteria).fingerprint,
        validation=plan.validation,
        collection=collect(plan.layout, plan.files, plan.names),
    )
    earlier = last_run(plan.layout)
    if earlier:
        collection = structs.replace(run.collection, split_off=_split_off(earlier, run))
        run = structs.replace(run, collection=collection)
        # An unchanged run.json cannot conflict in git.
        if structs.replace(run, started=earlier.started, ranks=earlier.ranks) == earlier:
            run = earlier
    return Screening(plan.layout, run)


def last_run(layout: ProjectLayout) -> Run | None:
    try:
        return load_run(layout)
    except UnreadableFileError:
        return None


def _split_off(earlier: Run, run: Run) -> list[str]:
    """The papers that the earlier run had merged into another paper of this run."""
    present = {name for paper in run.collection.papers for name in paper.ids}
    papers = earlier.collection.papers
    hidden = {name for paper in papers if paper.id in present for name in paper.ids[1:]}
    hidden.update(earlier.collection.split_off)
    return [paper.id for paper in run.collection.papers if hidden.issuperset(paper.ids)]


def estimate(screening: Screening) -> Usage:
    """The tokens needed to score the remaining papers."""
    usage, prompt = Usage(), Prompt(screening.run.criteria)
    for request in map(prompt.request, screening.unscored()):
        usage.add(estimate_tokens(request.system, request.user), TYPICAL_REPLY_TOKENS)
    return usage


def warnings_before(screening: Screening) -> list[str]:
    found = list(screening.run.collection.warnings)
    if dropped := _dropped_papers(screening):
        found.append(
            f"The last run had {counted(dropped, 'paper')} that this input lacks. Their replies "
            "and decisions are kept. To screen them too, pass all the exports together."
        )
    return found + screening.warnings


def _dropped_papers(screening: Screening) -> int:
    last = last_run(screening.layout)
    earlier = last.collection.papers if last else []
    present = {name for paper in screening.run.collection.papers for name in paper.ids}
    return sum(present.isdisjoint(paper.ids) for paper in earlier)


def execute(plan: Plan, screening: Screening, advance: Callable[[int], None]) -> Outcome:
    if plan.model.provider == "none":
        screening.run = structs.replace(screening.run, ranks=_ranks(screening.run))
    throttle = Throttle(plan.model, plan.settings.max_cost)
    saver = _Saver(screening)
    if papers := screening.unscored():
        scorer = _scorer(plan, screening, throttle)
        try:
            ended = scorer.run(_jobs(screening, papers), plan.settings.max_workers)
            for done, _ in enumerate(ended, 1):
                advance(1)
                if done == 1 or done % plan.settings.batch_size == 0:
                    saver.save_if_cheap(f"{done:,} of {len(papers):,}")
        except BaseException:
            _shut_down(throttle, saver)
            raise
    saver.save()
    return Outcome(throttle.usage, throttle.stop_reason, _failures(screening, throttle.stop_reason))


def _failures(screening: Screening, stop_reason: str | None) -> list[str]:
    failed = [item.verdict for item in screening.papers if item.verdict.decision is Decision.ERROR]
    if not failed:
        return []
    return [
        stop_reason or f"The provider failed: {failed[-1].note}",
        f"{counted(len(failed), 'paper')} could not be scored. Run again to score only those.",
    ]


def _shut_down(throttle: Throttle, saver: "_Saver") -> None:
    """Requests in flight are paid for, so their replies are worth a short wait."""
    throttle.stop("The run was interrupted.")
    try:
        if throttle.in_flight:
            waited_for = counted(throttle.in_flight, "reply", "replies")
            log.warning("Waiting for %s already paid for. Ctrl-C stops at once.", waited_for)
            throttle.wait_for_replies(_LONGEST_WAIT_FOR_REPLIES)
    finally:
        # A run that a bad key stopped at once leaves the last results as they were.
        if throttle.usage.replies:
            saver.save()


def _ranks(run: Run) -> dict[str, int]:
    papers = run.collection.papers
    order = make_ranker(papers, run.criteria.query).order({})
    return {papers[index].id: rank for rank, index in enumerate(order, 1)}


def _scorer(plan: Plan, screening: Screening, throttle: Throttle) -> Scorer:
    if plan.settings.max_cost is not None and plan.model.cost(0, 0) is None:
        raise QualintError(
            f"The price of `{plan.model.name}` is unknown, so a cost limit cannot be enforced. Set "
            "`input_price` and `output_price` under "
            f'`[tool.qualint.screen.models."{plan.model.name}"]`.'
        )
    client = connect(plan.model, plan.endpoint, plan.settings.timeout)
    has_valid_reply = any(screening.verdict(p).reply for p in screening.collection.papers)
    return Scorer(client, screening.journal, throttle, plan.settings.retries, has_valid_reply)


def _jobs(screening: Screening, papers: Sequence[Paper]) -> list[Job]:
    prompt = Prompt(screening.run.criteria)
    return [
        Job(screening.key(paper), prompt.request(paper), partial(screening.verdict, paper))
        for paper in papers
    ]


class _Saver:
    def __init__(self, screening: Screening) -> None:
        self._screening = screening
        self._has_saved = False
        self._not_before = 0.0

    def save_if_cheap(self, progress: str) -> None:
        log.info("%s papers are done", progress)
        self._screening.journal.sync()
        if time.monotonic() >= self._not_before:
            self.save()

    def save(self) -> None:
        started = time.monotonic()
        self._screening.journal.sync()
        if not self._has_saved:
            self._screening.run.save(self._screening.layout)
            self._has_saved = True
        write_outputs(self._screening)
        self._not_before = started + (time.monotonic() - started) / _MAX_TIME_ON_SAVES
