"""Running one command, and measuring it together with every process that it starts."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, user and system
    wall: float
    megabytes: float  # the peak of the summed resident memory of all processes


def measure(
    command: Sequence[object],
    folder: Path,
    repeats: int = 1,
    before: Callable[[], object] = lambda: None,
) -> Cost:
    """The medians of several runs. `before` is not timed."""
    costs = []
    for _ in range(repeats):
        before()
        costs.append(_once([str(word) for word in command], folder))
    return Cost(*(median(getattr(c, name) for c in costs) for name in ("cpu", "wall", "megabytes")))


def _once(command: list[str], folder: Path) -> Cost:
    with tempfile.TemporaryFile() as output:
        times, start = os.times(), time.perf_counter()
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        peak = _peak_memory(process)
        wall, after = time.perf_counter() - start, os.times()
        output.seek(0)
        # Linters exit 1 for findings. A tool that could not run must not count as a quick one.
        if process.returncode not in (0, 1):
            raise SystemExit(f"{command} failed:\n{output.read()[-2000:].decode(errors='replace')}")
    cpu = after.children_user + after.children_system - times.children_user - times.children_system
    return Cost(cpu, wall, peak / 1e6)


def _peak_memory(process: psutil.Popen) -> int:
    peak, sampled = 0, time.perf_counter()
    while process.poll() is None:
        time.sleep(0.001)
        if time.perf_counter() - sampled >= _SAMPLE_SECONDS:
            peak, sampled = max(peak, _memory(process)), time.perf_counter()
    return peak


def _memory(process: psutil.Popen) -> int:
    try:
        return sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0  # one ended while it was counted; the next sample will do
