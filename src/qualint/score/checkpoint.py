"""One checkpoint: judge the work against its baselines, then pause, resume or go on."""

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
class Outcome:
    checkpoint: Checkpoint
    pauses: list[Checkpoint]  # those that hold now, oldest first; it may be the last
    unusual_paths: list[str]
    outside_contract: list[str]
    notes: list[str]


def take_checkpoint(root: Path, work: Work) -> Outcome:
    commit, worktree, notes = commit_id(root, "HEAD"), worktree_name(root), list(work.notes)
    with transaction(root) as store:
        history = store.records()
        baselines = Baselines(history)
        store.add(_catch_up(work, history, baselines))
        judgements = tuple(map(baselines.judge, work.measurements))
        flagged = (judgement.measurement for judgement in judgements if judgement.level.is_flagged)
        held = open_pauses(history, worktree)
        checkpoint = Checkpoint(
            judgements=judgements,
            commit=commit,
            worktree=worktree,
            areas=tuple(sorted(set(map(area_of, work.paths)))),
            pauses=not all(was_released(measured, history) for measured in flagged),
            resumes=ids_of([pause for pause in held if is_ended_by(pause, judgements)]),
        )
        if checkpoint.pauses and work.in_git:
            checkpoint = _with_snapshot(root, checkpoint, notes)
        store.add([checkpoint])
    pauses = open_pauses([*history, checkpoint], worktree)
    return Outcome(checkpoint, pauses, baselines.unusual(work.paths), work.outside_contract, notes)


def _catch_up(
    work: Work, history: Sequence[AnyRecord], baselines: Baselines
) -> Iterator[Checkpoint]:
    """Keep agentdb's earlier runs, since it deletes closed contracts. They pause nothing."""
    checkpoints = (record for record in history if isinstance(record, Checkpoint))
    known = {j.measurement for checkpoint in checkpoints for j in checkpoint.judgements}
    for run in work.earlier_runs:
        if not known.issuperset(run):
            checkpoint = Checkpoint(judgements=tuple(map(baselines.judge, run)))
            baselines.learn(checkpoint)
            yield checkpoint


def _with_snapshot(root: Path, checkpoint: Checkpoint, notes: list[str]) -> Checkpoint:
    """The pause stands even if git cannot keep the work."""
    name = f"{checkpoint.recorded_at:%Y%m%d-%H%M%S}-{checkpoint.id[:6]}"
    try:
        return replace(checkpoint, snapshot=keep_snapshot(root, name))
    except GitError as error:
        notes.append(f"No snapshot could be kept; your files are untouched. {error}")
        return checkpoint
