"""One checkpoint: rate the work against its baselines, then pause, resume or continue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from qualint.score.baselines import Baselines, area_of
from qualint.score.pauses import ids_of, is_ended_by, open_pauses, was_released, worktree_name
from qualint.score.records import AnyRecord, Checkpoint
from qualint.score.snapshot import keep_snapshot
from qualint.score.store import transaction
from qualint.score.work import Work
from qualint.workspace.git import GitError, commit_id


@dataclass(frozen=True)
class CheckpointResult:
    checkpoint: Checkpoint
    pauses: list[Checkpoint]  # the active ones, oldest first
    unusual_paths: list[str]
    outside_contract: list[str]
    notes: list[str]


def take_checkpoint(root: Path, work: Work) -> CheckpointResult:
    commit, worktree, notes = commit_id(root, "HEAD"), worktree_name(root), list(work.notes)
    with transaction(root) as store:
        history = store.records()
        baselines = Baselines(history)
        store.add(_catch_up(work, history, baselines))
        ratings = tuple(map(baselines.rate, work.measurements))
        flagged = (rating.measurement for rating in ratings if rating.level.is_flagged)
        active = open_pauses(history, worktree)
        checkpoint = Checkpoint(
            ratings=ratings,
            commit=commit,
            worktree=worktree,
            areas=tuple(sorted(set(map(area_of, work.paths)))),
            pauses=not all(was_released(measured, history) for measured in flagged),
            resumes=ids_of([pause for pause in active if is_ended_by(pause, ratings)]),
        )
        if checkpoint.pauses and work.in_git:
            checkpoint = _with_snapshot(root, checkpoint, notes)
        store.add([checkpoint])
    pauses = open_pauses([*history, checkpoint], worktree)
    return CheckpointResult(
        checkpoint, pauses, baselines.unusual(work.paths), work.outside_contract, notes
    )


def _catch_up(
    work: Work, history: Sequence[AnyRecord], baselines: Baselines
) -> Iterator[Checkpoint]:
    """Store agentdb's earlier runs, since it deletes closed contracts. They pause nothing."""
    checkpoints = (record for record in history if isinstance(record, Checkpoint))
    known = {r.measurement for checkpoint in checkpoints for r in checkpoint.ratings}
    for run in work.earlier_runs:
        if not known.issuperset(run):
            checkpoint = Checkpoint(ratings=tuple(map(baselines.rate, run)))
            baselines.learn(checkpoint)
            yield checkpoint


def _with_snapshot(root: Path, checkpoint: Checkpoint, notes: list[str]) -> Checkpoint:
    """The pause applies even if git cannot save the snapshot."""
    name = f"{checkpoint.recorded_at:%Y%m%d-%H%M%S}-{checkpoint.id[:6]}"
    try:
        return replace(checkpoint, snapshot=keep_snapshot(root, name))
    except GitError as error:
        notes.append(f"No snapshot could be saved; your files are untouched. {error}")
        return checkpoint
