"""Time tallymark and its peers in one run, and check that the answers agree: `python benchmarks/speed.py`.

Prints a Markdown table. Exits with 1 if an answer differs or, at the full size, a target is missed.
"""

import argparse
import json
import math
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import peers
import polars as pl

import tallymark as tm

FULL_SIZE = 10_000_000
MEMORY_LIMIT_MB = 1000
# The peers give no intervals, so these are timed on their own.
PLAIN_JSON = ("--json", "--no-intervals")
# A child inherits the peak memory of its parent, so commands are started by this small process and not by us.
LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, check=True).stdout
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([json.loads(output), seconds, peak / 1e6]))
"""


@dataclass
class Run:
    values: dict[str, float]
    seconds: float
    peak_mb: float | None = None


@dataclass
class Case:
    work: str
    ours: Callable[[], Run]
    # Each peer's name, its run, and how many times faster we mean to be.
    peers: list[tuple[str, Callable[[], Run], float | None]]


def values_in(document: dict[str, Any]) -> dict[str, float]:
    return {name: entry["value"] for name, entry in document["metrics"].items()}


def call(work: Callable[..., dict[str, float]], *arguments: Any, **keywords: Any) -> Callable[[], Run]:
    def run() -> Run:
        start = time.perf_counter()
        values = work(*arguments, **keywords)
        return Run(values, time.perf_counter() - start)

    return run


def process(*command: object) -> Callable[[], Run]:
    def run() -> Run:
        output = subprocess.check_output([sys.executable, "-c", LAUNCHER, sys.executable, *map(str, command)])
        document, seconds, peak_mb = json.loads(output)
        return Run(values_in(document), seconds, peak_mb)

    return run


def whole_report(intervals: bool = False, **columns: np.ndarray) -> dict[str, float]:
    return values_in(tm.evaluate(**columns, intervals=intervals).to_dict())


def with_intervals(work: str, target: float | None = 0.5, **columns: np.ndarray) -> Case:
    without = ("tallymark without them", call(whole_report, **columns), target)
    return Case(f"{work}, with intervals", call(whole_report, intervals=True, **columns), [without])


def save_as_russian_excel(file: Path, truth: np.ndarray, score: np.ndarray) -> None:
    table = pl.DataFrame({"Факт": np.where(truth, "да", "нет"), "Оценка": score})
    file.write_bytes(table.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n").encode("cp1251"))


def cases(rows: int, folder: Path) -> Iterator[Case]:
    random = np.random.default_rng(0)
    truth = (random.random(rows) < 0.3).astype(np.int64)
    score = 1 / (1 + np.exp(1 - 1.5 * truth - random.normal(size=rows)))
    yield Case(
        "arrays to binary report",
        call(whole_report, truth=truth, score=score),
        [
            ("scikit-learn", call(peers.sklearn_binary, truth, score), 15),
            ("rapidstats", call(peers.rapidstats_binary, truth, score), 2.5),
        ],
    )

    classes = random.integers(0, 10, rows)
    predicted = np.where(random.random(rows) < 0.8, classes, random.integers(0, 10, rows))
    yield Case(
        "arrays to 10-class report",
        call(whole_report, truth=classes, predicted=predicted),
        [("`classification_report`", call(peers.sklearn_classes, classes, predicted), 40)],
    )

    file = folder / "binary.csv"
    pl.DataFrame({"y_true": truth, "y_score": score}).write_csv(file)
    clean = process("-m", "tallymark", "evaluate", file, *PLAIN_JSON)
    yield Case(
        "CSV to binary report, whole process", clean, [("pandas + scikit-learn", process(peers.__file__, file), 6)]
    )

    export = folder / "export.csv"
    save_as_russian_excel(export, truth, score)
    yield Case(
        "the same rows in cp1251, with `;` and `0,5`",
        process("-m", "tallymark", "evaluate", export, "--truth", "Факт", "--score", "Оценка", *PLAIN_JSON),
        [("tallymark on the clean file", clean, 0.5)],
    )

    weight = random.random(rows) + 0.5
    yield Case(
        "arrays to weighted binary report",
        call(whole_report, truth=truth, score=score, weight=weight),
        [("scikit-learn", call(peers.sklearn_binary, truth, score, weight), None)],
    )

    amounts = random.lognormal(3, 1, rows)
    forecast = amounts * random.lognormal(0, 0.2, rows)
    yield Case(
        "arrays to regression report",
        call(whole_report, truth=amounts, predicted=forecast),
        [("scikit-learn", call(peers.sklearn_regression, amounts, forecast), None)],
    )

    yield with_intervals("binary", truth=truth, score=score)
    yield with_intervals("10-class", truth=classes, predicted=predicted)
    yield with_intervals("weighted binary", truth=truth, score=score, weight=weight)
    yield with_intervals("regression", truth=amounts, predicted=forecast)
    few = slice(100_000)
    yield with_intervals("binary, 100,000 rows", None, truth=truth[few], score=score[few])
    yield with_intervals("regression, 100,000 rows", None, truth=amounts[few], predicted=forecast[few])


def summed_up(runs: list[Run]) -> Run:
    peak_mb = max(run.peak_mb or 0 for run in runs) or None
    return Run(runs[0].values, statistics.median(run.seconds for run in runs), peak_mb)


def shown(run: Run) -> str:
    return f"{run.seconds:.3g} s" + (f", {run.peak_mb:.0f} MB" if run.peak_mb else "")


def measure(case: Case, repeats: int, judge_speed: bool) -> Iterator[str]:
    """Print the case's rows, and yield whatever falls short."""
    contenders = [case.ours, *(run for _, run, _ in case.peers)]
    # In turns, so that a slow spell of the machine falls on all alike.
    rounds = [[run() for run in contenders] for _ in range(repeats)]
    ours, *theirs = (summed_up(list(runs)) for runs in zip(*rounds, strict=True))
    if judge_speed and (ours.peak_mb or 0) >= MEMORY_LIMIT_MB:
        yield f"{case.work}: {ours.peak_mb:.0f} MB"
    for (name, _, target), peer in zip(case.peers, theirs, strict=True):
        ratio = peer.seconds / ours.seconds
        wanted = f"{target}×" if target and judge_speed else "none"
        print(f"| {case.work} | {shown(ours)} | {name} | {shown(peer)} | {ratio:.3g}× | {wanted} |", flush=True)
        for metric, value in peer.values.items():
            if not math.isclose(ours.values[metric], value, rel_tol=1e-9):
                yield f"{case.work}: {metric} is {ours.values[metric]!r}, and {value!r} by {name}"
        if judge_speed and target and ratio < target:
            yield f"{case.work}: {ratio:.1f}× {name}, under {target}×"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=FULL_SIZE)
    parser.add_argument("--repeats", type=int, default=5, help="the median of this many runs is shown")
    parser.add_argument("--only", default="", help="only the cases with this text in their name")
    options = parser.parse_args()
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("numpy", "duckdb", "scikit-learn", "rapidstats", "pandas")
    )
    print(f"{options.rows:,} rows, {os.cpu_count()} cores, Python {platform.python_version()}, {libraries}\n")
    print("| work | tallymark | peer | peer's time | ratio | target |\n| --- | ---: | --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        found = (case for case in cases(options.rows, Path(folder)) if options.only in case.work)
        faults = [fault for case in found for fault in measure(case, options.repeats, options.rows == FULL_SIZE)]
    print("", *(faults or ["The answers agree to 1e-9."]), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
