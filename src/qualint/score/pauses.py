"""Which pauses hold, and what ends them. It is all worked out from the history."""

from collections.abc import Sequence
from pathlib import Path

from qualint.score.baselines import accepted_ids
from qualint.score.records import AnyRecord, Checkpoint, Judgement, Level, Measurement, Release
from qualint.score.store import read_records, transaction
from qualint.workspace.git import git_line


def worktree_name(root: Path) -> str:
    folders = git_line(root, "rev-parse", "--git-dir", "--git-common-dir") or ""
    own, _, common = folders.partition("\n")
    return "" if (root / own).resolve() == (root / common).resolve() else Path(own).name


def open_pauses(history: Sequence[AnyRecord], worktree: str) -> list[Checkpoint]:
    """Oldest first. An anomaly holds its own worktree; a critical one holds them all."""
    ended = _released_ids(history).union(*(c.resumes for c in _checkpoints(history)))
    held = (c for c in _checkpoints(history) if c.pauses and c.id not in ended)
    return [pause for pause in held if pause.worktree == worktree or pause.level is Level.CRITICAL]


def is_ended_by(pause: Checkpoint, later: Sequence[Judgement]) -> bool:
    """An anomaly ends once everything that was too high is measured again and is not."""
    normal = {_measure(j) for j in later if j.level in (Level.OK, Level.WARNING)}
    return pause.level is Level.ANOMALY and all(_measure(j) in normal for j in pause.flagged)


def was_released(measured: Measurement, history: Sequence[AnyRecord]) -> bool:
    """Whether a person has released this very thing. Else a large commit could never be made."""
    released = _released_ids(history)
    return measured.subject is not None and any(
        judgement.measurement == measured
        for checkpoint in _checkpoints(history)
        if checkpoint.id in released
        for judgement in checkpoint.flagged
    )


def release(root: Path, reason: str, accept: bool) -> tuple[list[Checkpoint], Checkpoint | None]:
    """End the pauses that hold here. Returns them, and the checkpoint that was accepted.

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
            ended, let_in = ids_of(pauses), ids_of(accepted)
            store.add([Release(reason=reason, by=person, releases=ended, accepts=let_in)])
    return pauses, next(iter(accepted), None)


def _last_pause_unless_accepted(history: Sequence[AnyRecord], worktree: str) -> list[Checkpoint]:
    pauses = [c for c in _checkpoints(history) if c.pauses and c.worktree == worktree]
    return [pause for pause in pauses[-1:] if pause.id not in accepted_ids(history)]


def ids_of(checkpoints: Sequence[Checkpoint]) -> tuple[str, ...]:
    return tuple(checkpoint.id for checkpoint in checkpoints)


def _measure(judgement: Judgement) -> tuple[str, bool]:
    return judgement.measurement.name, judgement.measurement.source == "agentdb"


def _checkpoints(history: Sequence[AnyRecord]) -> list[Checkpoint]:
    return [record for record in history if isinstance(record, Checkpoint)]


def _released_ids(history: Sequence[AnyRecord]) -> set[str]:
    return {id_ for record in history if isinstance(record, Release) for id_ in record.releases}
