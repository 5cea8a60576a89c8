"""Compares a planned run with the latest approval, and records a new one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec import structs

from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.output.summary import cost_object
from qualint.research.screening.protocol import rubric
from qualint.research.screening.protocol.choices import Choices
from qualint.research.screening.protocol.decision_log import SOURCES, DecisionLog
from qualint.research.screening.protocol.plan import Plan, make_plan
from qualint.research.screening.protocol.scope import Destination, Scope, sources_of
from qualint.research.screening.providers.endpoint import endpoint_at, without_secrets
from qualint.research.screening.run import estimate, last_run, prepare
from qualint.research.screening.state import Screening
from qualint.settings.screen import ScreenSettings


class NotApprovedError(Exception):
    """Its arguments are the reasons, one sentence each."""


@contextmanager
def approved_run(
    layout: ProjectLayout, flags: Choices, settings: ScreenSettings
) -> Iterator[tuple[Plan, Screening]]:
    """Locks the project for a run that the latest approval covers."""
    log = DecisionLog(layout.decision_log)
    if missing := log.missing():
        raise NotApprovedError(*missing)
    plan = make_plan(layout, flags, log.approved_flags, settings)
    with layout.locked():
        screening = prepare(plan)
        if problems := approval_problems(plan, screening, flags):
            raise NotApprovedError(*problems)
        yield plan, screening


def approval_problems(plan: Plan, screening: Screening, flags: Choices) -> list[str]:
    """Why the run may not start."""
    log = DecisionLog(plan.layout.decision_log)
    approved, now = _approved_scope(log, plan.layout), Scope.of(screening.collection, plan.endpoint)
    return [
        *log.approval_problems(plan.criteria),
        *approved.source_changes(now, _files_with_new_papers(screening)),
        *approved.destination_changes(now, flags),
    ]


def _files_with_new_papers(screening: Screening) -> set[str]:
    run = last_run(screening.layout)
    known = {paper.title for paper in run.collection.records_by_id().values()} if run else set()
    records = screening.collection.records_by_id().values()
    return {paper.record.path for paper in records if paper.title not in known}


def _approved_scope(log: DecisionLog, layout: ProjectLayout) -> Scope:
    """For an approval that an earlier version wrote, its flags and the last run show the scope."""
    if (scope := log.approved_scope) is not None:
        return scope
    flags, run = log.approved_flags, last_run(layout)
    sources = dict.fromkeys(flags.files or (), "") | (sources_of(run.collection) if run else {})
    if not (flags.provider and flags.base_url):
        return Scope(sources)
    return Scope(sources, Destination.of(endpoint_at(flags.provider, flags.base_url)))


class Proposal:
    """The sources, criteria and destination that a person is asked to approve."""

    def __init__(self, layout: ProjectLayout, flags: Choices, settings: ScreenSettings) -> None:
        self._approved_flags = DecisionLog(layout.decision_log).approved_flags
        # A new question starts without the earlier flags.
        earlier = Choices() if flags.question else self._approved_flags
        self.plan = make_plan(layout, flags, earlier, settings)
        self.screening = prepare(self.plan)
        if flags.base_url or earlier.base_url:
            # An address is kept with its provider, so that no other provider's key is sent there.
            base_url = flags.base_url and without_secrets(flags.base_url)
            flags = structs.replace(flags, provider=self.plan.model.provider, base_url=base_url)
        self._flags = flags.over(earlier)

    @property
    def is_approved(self) -> bool:
        return not approval_problems(self.plan, self.screening, Choices())

    @property
    def is_new(self) -> bool:
        return not self.is_approved or self._flags != self._approved_flags

    def as_json(self) -> dict[str, Any]:
        plan, collection = self.plan, self.screening.collection
        return {
            "version": 1,
            "approved": self.is_approved,
            "criteria": msgspec.to_builtins(plan.criteria),
            "criteria_hash": plan.criteria.fingerprint,
            "rubric": [
                {"name": d.key, "scale": d.scale, "measures": d.measures, "anchors": d.anchors}
                for d in rubric.DIMENSIONS
            ],
            "score_range": [rubric.LOWEST_TOTAL, rubric.HIGHEST_TOTAL],
            "sources": msgspec.to_builtins(collection.sources),
            "identified": collection.identified,
            "duplicates_removed": collection.duplicates,
            "papers": len(collection.papers),
            "llm_provider": plan.model.provider,
            "model": plan.model.name,
            "estimate": cost_object(estimate(self.screening), plan.model),
        }

    def approve(self, rationale: str) -> None:
        plan, collection = self.plan, self.screening.collection
        names = ", ".join(collection.identified or [plan.layout.deduplicated.name])
        scope = Scope.of(collection, plan.endpoint)
        with plan.layout.locked():  # the log is read again: it may have grown since the prompt
            log = DecisionLog(plan.layout.decision_log)
            approved = _approved_scope(log, plan.layout)
            changes = approved.source_changes(scope, _files_with_new_papers(self.screening))
            new_sources = names if any(changes) or not log.passed(SOURCES) else None
            log.approve(plan.criteria, self._flags, scope, new_sources, rationale)
