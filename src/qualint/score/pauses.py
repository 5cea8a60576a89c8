"""Which pauses are active and what ends them, computed from the history."""

from collections.abc import Sequence
from pathlib import Path

from qualint.score.baselines import accepted_ids
from qualint.score.records import AnyRecord, Checkpoint, Level, Measurement, Rating, Release
from qualint.score.store import read_records, transaction
from qualint.workspace.git import git_line


def worktree_name(root: Path) -> str:
    folders = git_line(root, "rev-parse", "--git-dir", "--git-common-dir") or ""
    own, _, common = folders.partition("\n")
    return "" if (root / own).resolve() == (root / common).resolve() else Path(own).name


def open_pauses(history: Sequence[AnyRecord], worktree: str) -> list[Checkpoint]:
    """Oldest first. An anomaly pauses its own worktree; a critical level pauses them all."""
    ended = _released_ids(history).union(*(c.resumes for c in _checkpoints(history)))
    active = (c for c in _checkpoints(history) if c.pauses and c.id not in ended)
    return [
        pause for pause in active if pause.worktree == worktree or pause.level is Level.CRITICAL
    ]


def is_ended_by(pause: Checkpoint, later: Sequence[Rating]) -> bool:
    """An anomaly ends once everything that was too high is measured again and is not."""
    normal = {_measure(r) for r in later if r.level in (Level.OK, Level.WARNING)}
    return pause.level is Level.ANOMALY and all(_measure(r) in normal for r in pause.flagged)


def was_released(measured: Measurement, history: Sequence[AnyRecord]) -> bool:
    """Whether this same work was released. Otherwise a large commit could never be made."""
    released = _released_ids(history)
    return measured.subject is not None and any(
        rating.measurement == measured
        for checkpoint in _checkpoints(history)
        if checkpoint.id in released
        for rating in checkpoint.flagged
    )


def release(root: Path, reason: str, accept: bool) -> tuple[list[Checkpoint], Checkpoint | None]:
    """End the active pauses. Returns them, and the checkpoint that was accepted.

    Only the newest is accepted: the earlier ones are mostly attempts at the same work.
    """
    if not read_records(root):
        return [], None
    worktree, person = worktree_name(root), git_line(root, "config", "user.name")
    with transaction(root) as store:
        history = store.records()
        pauses = open_pauses(history, worktree)
        candidates = (pauses or _last_pause_unless_accepted(history, worktree)) if accept else []
        accepted = candidates[-1:]
        if pauses or accepted:
            ended, accepted_now = ids_of(pauses), ids_of(accepted)
            store.add([Release(reason=reason, by=person, releases=ended, accepts=accepted_now)])
    return pauses, next(iter(accepted), None)


def _last_pause_unless_accepted(history: Sequence[AnyRecord], worktree: str) -> list[Checkpoint]:
    pauses = [c for c in _checkpoints(history) if c.pauses and c.worktree == worktree]
    return [pause for pause in pauses[-1:] if pause.id not in accepted_ids(history)]


def ids_of(checkpoints: Sequence[Checkpoint]) -> tuple[str, ...]:
    return tuple(checkpoint.id for checkpoint in checkpoints)


def _measure(rating: Rating) -> tuple[str, bool]:
    return rating.measurement.name, rating.measurement.source == "agentdb"


def _checkpoints(history: Sequence[AnyRecord]) -> list[Checkpoint]:
    return [record for record in history if isinstance(record, Checkpoint)]


def _released_ids(history: Sequence[AnyRecord]) -> set[str]:
    return {id_ for record in history if isinstance(record, Release) for id_ in record.releases}
