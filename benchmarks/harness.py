"""Timing tallymark and its peers in turns, with their peak memory, and checking that their answers agree."""

import ctypes
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

MEMORY_LIMIT_MB = 1000
# Below this a peak is the allocator's noise.
SMALLEST_PEAK_MB = 5
# A contender is not run again once it has taken this long in one case.
ENOUGH_SECONDS = 6
# A child inherits the peak memory of its parent, so commands are started by this small process and not by us.
LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, check=True).stdout
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([json.loads(output or '{"metrics": {}}'), seconds, peak / 1e6]))
"""


@dataclass
class Run:
    values: dict[str, Any]
    seconds: float
    peak_mb: float | None = None


@dataclass
class Case:
    work: str
    ours: Callable[[], Run]
    # Each peer's name, its run, and how many times faster we mean to be.
    peers: list[tuple[str, Callable[[], Run], float | None]]
    tolerance: float = 1e-9
    # Whether our peak must stay under that of scikit-learn.
    is_held_to_peers_memory: bool = True


def values_in(document: dict[str, Any]) -> dict[str, float]:
    return {name: entry["value"] for name, entry in document["metrics"].items()}


def resident_mb(field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def forget_peak() -> float | None:
    """The resident memory from which the next peak counts. None without Linux and glibc."""
    try:
        # Memory that is freed but kept would hide the next peak.
        ctypes.CDLL("libc.so.6").malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return resident_mb("VmRSS")


def call(work: Callable[..., Any], *arguments: Any, loops: int = 1, **keywords: Any) -> Callable[[], Run]:
    """Its peak is what it adds to the memory in use before it."""

    def run() -> Run:
        before, start = forget_peak(), time.perf_counter()
        for _ in range(loops):
            answer = work(*arguments, **keywords)
        seconds = (time.perf_counter() - start) / loops
        peak_mb = before and resident_mb("VmHWM") - before
        return Run(answer if isinstance(answer, dict) else {"the answer": answer}, seconds, peak_mb)

    return run


def process(*command: object) -> Callable[[], Run]:
    def run() -> Run:
        output = subprocess.check_output([sys.executable, "-c", LAUNCHER, sys.executable, *map(str, command)])
        document, seconds, peak_mb = json.loads(output)
        return Run(values_in(document), seconds, peak_mb)

    return run


def summed_up(runs: list[Run]) -> Run:
    peak_mb = None if runs[0].peak_mb is None else max(run.peak_mb for run in runs)
    return Run(runs[0].values, statistics.median(run.seconds for run in runs), peak_mb)


def shown(run: Run) -> str:
    duration = f"{run.seconds:.3g} s" if run.seconds >= 0.1 else f"{run.seconds * 1000:.3g} ms"
    return duration + ("" if run.peak_mb is None else f", {max(run.peak_mb, 0):.0f} MB")


def agree(ours: Any, theirs: Any, tolerance: float) -> bool:
    if isinstance(theirs, tuple):
        return all(agree(*pair, tolerance) for pair in zip(ours, theirs, strict=True))
    return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, rtol=tolerance, atol=0)


def measure(case: Case, repeats: int, judge_speed: bool) -> Iterator[str]:
    """Print the case's rows, and yield whatever falls short."""
    contenders = [(run, []) for run in (case.ours, *(run for _, run, _ in case.peers))]
    # In turns, so that a slow spell of the machine falls on all alike.
    for _ in range(repeats):
        for run, runs in contenders:
            if sum(each.seconds for each in runs) < ENOUGH_SECONDS:
                runs.append(run())
    ours, *theirs = (summed_up(runs) for _, runs in contenders)
    if judge_speed and (ours.peak_mb or 0) >= MEMORY_LIMIT_MB:
        yield f"{case.work}: {ours.peak_mb:.0f} MB"
    for (name, _, target), peer in zip(case.peers, theirs, strict=True):
        ratio = peer.seconds / ours.seconds
        wanted = f"{target}×" if target and judge_speed else "none"
        print(f"| {case.work} | {shown(ours)} | {name} | {shown(peer)} | {ratio:.3g}× | {wanted} |", flush=True)
        for metric, value in peer.values.items():
            if not agree(ours.values[metric], value, case.tolerance):
                yield f"{case.work}: {metric} is {ours.values[metric]!r}, and {value!r} by {name}"
        if judge_speed and target and ratio < target:
            yield f"{case.work}: {ratio:.2f}× {name}, under {target}×"
        if (
            judge_speed
            and target
            and case.is_held_to_peers_memory
            and "scikit-learn" in name
            and (ours.peak_mb or 0) > max(peer.peak_mb or 0, SMALLEST_PEAK_MB)
        ):
            yield f"{case.work}: {ours.peak_mb:.0f} MB, above the peak of {name}"
