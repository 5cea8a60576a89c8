"""Running one command, and measuring it together with every process that it starts."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

import psutil

_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, user and system
    wall: float
    megabytes: float  # the peak of the summed resident memory of all processes


@dataclass(frozen=True)
class Job:
    command: Sequence[object]
    folder: Path
    before: Callable[[], object] = lambda: None  # not timed


def in_turns(repeats: int, *jobs: Job) -> list[Cost]:
    """Each job's medians. They take turns, since a shared machine's speed drifts."""
    rounds = [[_once(job) for job in jobs] for _ in range(repeats)]
    runs = ([astuple(cost) for cost in costs] for costs in zip(*rounds, strict=True))
    return [Cost(*map(median, zip(*run, strict=True))) for run in runs]


def _once(job: Job) -> Cost:
    job.before()
    command, samples, done = [str(word) for word in job.command], [0], threading.Event()
    with tempfile.TemporaryFile() as output:
        times, start = os.times(), time.perf_counter()
        process = psutil.Popen(command, cwd=job.folder, stdout=output, stderr=subprocess.STDOUT)
        threading.Thread(target=_sample, args=(process, samples, done), daemon=True).start()
        status = process.wait()
        wall, after = time.perf_counter() - start, os.times()
        done.set()
        output.seek(0)
        # Linters exit 1 for findings. A tool that could not run must not count as a quick one.
        if status not in (0, 1):
            raise SystemExit(f"{command} failed:\n{output.read()[-2000:].decode(errors='replace')}")
    cpu = after.children_user + after.children_system - times.children_user - times.children_system
    return Cost(cpu, wall, max(samples) / 1e6)


def _sample(process: psutil.Popen, samples: list[int], done: threading.Event) -> None:
    while not done.wait(_SAMPLE_SECONDS):
        samples.append(_memory(process))


def _memory(process: psutil.Popen) -> int:
    try:
        return sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0  # one ended while it was counted; the next sample will do
