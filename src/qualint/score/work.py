"""Measures the current work, from flags, transcripts, git and agentdb."""

import hashlib
import os
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from qualint.errors import QualintError
from qualint.score.baselines import DURATION, FILES, TOKENS
from qualint.score.changes import changed_files, outside_contract, staged_files
from qualint.score.evidence_files import existing
from qualint.score.records import Measurement
from qualint.score.routine_files import routine_files
from qualint.settings import Settings
from qualint.settings.code import CodeSettings
from qualint.wording import counted
from qualint.workspace import snapshots
from qualint.workspace.git import commit_id
from qualint.workspace.repository import Repository

if TYPE_CHECKING:
    from qualint.score.readers.agentdb import AgentDatabase, Contract


@dataclass(frozen=True)
class WorkOptions:
    """The command-line options that describe the work."""

    tokens: int | None = None
    tier: str | None = None
    files: int | None = None
    duration: float | None = None
    base: str | None = None  # by default, what is not yet committed is measured
    staged: bool = False
    required: Collection[str] = ()  # the score settings that came from flags


@dataclass
class Work:
    measurements: list[Measurement]
    in_git: bool
    paths: list[str] = field(default_factory=list)
    outside_contract: list[str] = field(default_factory=list)
    earlier_runs: list[list[Measurement]] = field(default_factory=list)  # agentdb's, oldest first
    notes: list[str] = field(default_factory=list)


def measure_work(root: Path, in_git: bool, all_settings: Settings, given: WorkOptions) -> Work:
    work, settings = Work(_given_measurements(given), in_git), all_settings.score
    if settings.transcript:
        _add_transcript(work, root, settings.transcript, given)
    if in_git:
        work.paths = (
            staged_files(root) if given.staged else changed_files(root, given.base or "HEAD")
        )
        if given.files is None:
            _add_file_count(work, root, all_settings.code, given.staged)
    listed = _add_agentdb(work, root, settings.agentdb, given) if settings.agentdb else ()
    if contract := settings.contract or listed:
        work.outside_contract = outside_contract(root, work.paths, contract)
    return work


def _given_measurements(given: WorkOptions) -> list[Measurement]:
    numbers = (
        (TOKENS, given.tokens, given.tier),
        (FILES, given.files, None),
        (DURATION, given.duration, None),
    )
    return [Measurement(name, n, tier=tier) for name, n, tier in numbers if n is not None]


def _add_file_count(work: Work, root: Path, settings: CodeSettings, staged: bool) -> None:
    with closing(snapshots.index(root) if staged else snapshots.work_tree(root)) as snapshot:
        routine = len(routine_files(work.paths, Repository(snapshot), settings))
    subject = _commit_attempt(root, work.paths) if staged else None
    work.measurements.append(Measurement(FILES, len(work.paths) - routine, "git", subject=subject))
    if routine:
        files = counted(routine, "generated, vendored, lock or translation file")
        work.notes.append(f"Not counted: {files}.")


def _add_transcript(work: Work, root: Path, patterns: Sequence[str], given: WorkOptions) -> None:
    """`--tokens` and `--duration` take precedence."""
    from qualint.score.readers.transcript import read_usage

    try:
        usage = read_usage(root, patterns)
    except QualintError as error:
        if "transcript" in given.required:
            raise
        work.notes.append(f"Skipped {error}.")
        return
    if usage.unreadable_lines:
        work.notes.append(
            f"Skipped {counted(usage.unreadable_lines, 'unreadable transcript line')}."
        )
    origin = {"subject": usage.session, "transcript": usage.files[0]}
    if given.tokens is None:
        work.measurements.append(Measurement(TOKENS, usage.tokens, "given", given.tier, **origin))
    if given.duration is None and usage.seconds:
        work.measurements.append(Measurement(DURATION, usage.seconds, "given", None, **origin))


def _commit_attempt(root: Path, paths: list[str]) -> str:
    """The same for every attempt at one commit, which hooks often reject a few times."""
    parts = [commit_id(root, "HEAD") or "", *paths]
    return hashlib.sha256(b"\0".join(map(os.fsencode, parts))).hexdigest()[:32]


def _add_agentdb(work: Work, root: Path, name: str, given: WorkOptions) -> tuple[str, ...]:
    """Its newest contract and run are the current work. Returns that contract's files."""
    from qualint.score.readers.agentdb import read_agentdb

    try:
        database = read_agentdb(existing(root, name), name)
    except QualintError as error:
        if "agentdb" in given.required:
            raise
        work.notes.append(f"Skipped {error}.")
        return ()
    work.notes += database.notes()
    for runs in _runs_by_kind(database):
        work.earlier_runs += filter(None, runs[:-1])
        work.measurements += runs[-1] if runs else []
    return database.contracts[-1].files if database.contracts else ()


def _runs_by_kind(database: "AgentDatabase") -> list[list[list[Measurement]]]:
    timed = [[Measurement(DURATION, r.seconds, "agentdb", subject=r.id)] for r in database.runs]
    return [[_contract_measurements(contract) for contract in database.contracts], timed]


def _contract_measurements(contract: "Contract") -> list[Measurement]:
    tokens = Measurement(TOKENS, contract.tokens, "agentdb", contract.tier, contract.id)
    files = Measurement(FILES, len(contract.files), "agentdb", subject=contract.id)
    return [
        measured for measured in ([tokens, files] if contract.tier else [files]) if measured.value
    ]
