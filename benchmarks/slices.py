"""The search for weak slices, beside `evaluate` and Sliceline: how long it takes, and what it reports.

`python benchmarks/slices.py` prints two Markdown tables, and exits with status 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, call, measure
from sliceline.slicefinder import Slicefinder
from where_and_when import matches_planted, rows_in, with_mistakes

import tallymark as tm

FULL_ROWS, COLUMNS = 1_000_000, 20
# The search may take twenty times as long as the report.
OF_EVALUATE = 1 / 20
# This weighs a slice's error against its size. Sliceline's default of 0.6 finds no slice as small as the planted one.
ALPHAS = (0.6, 0.95)


def timed_only(function: Callable[..., object], *arguments: object) -> dict:
    """The contenders answer different questions, so there are no values to compare."""
    str(function(*arguments))
    return {}


def by_sliceline(table: dict[str, np.ndarray], alpha: float) -> list[np.ndarray]:
    """The rows of its best slice, if any. It needs numbers in bins, and the planted slice suits quartiles."""
    features = pd.DataFrame(table).drop(columns=["truth", "predicted"])
    codes = np.column_stack(
        [
            pd.qcut(column, 4, labels=False) if column.dtype.kind in "if" else pd.factorize(column)[0]
            for _, column in features.items()
        ]
    )
    errors = (table["truth"] != table["predicted"]).astype(float)
    finder = Slicefinder(alpha=alpha, k=1, max_l=2, min_sup=len(errors) // 100, verbose=False).fit(codes, errors)
    return [
        np.logical_and.reduce([codes[:, index] == code for index, code in enumerate(found) if code is not None])
        for found in finder.top_slices_
    ]


def speed_cases(rows: int, folder: Path) -> Iterator[Case]:
    random = np.random.default_rng(0)
    table = with_mistakes(random, rows, rate=0.1, times=2.5, columns=COLUMNS)
    labels = pd.DataFrame(table)
    scores = labels.drop(columns="predicted").assign(score=(table["predicted"] + random.random(rows)) / 2)
    for kind, frame in (("scores", scores), ("labels", labels)):
        frame.to_csv(csv := folder / f"{kind}.csv", index=False)
        frame.to_parquet(parquet := folder / f"{kind}.parquet")
        for source, data in (("pandas", frame), ("CSV", csv), ("Parquet", parquet)):
            peers = [("`evaluate`", call(timed_only, tm.evaluate, data), OF_EVALUATE)]
            yield Case(f"`mistakes`, {kind} in {source}", call(timed_only, tm.mistakes, data), peers)
    # Sliceline takes 3 GB for a tenth of the rows, so it is not given them all.
    fewer = with_mistakes(random, rows // 10, rate=0.1, times=2.5, columns=COLUMNS)
    peers = [("Sliceline", call(timed_only, by_sliceline, fewer, ALPHAS[-1]), None)]
    yield Case(f"`mistakes`, {rows // 10:,} labels", call(timed_only, tm.mistakes, fewer), peers)


def print_findings(trials: int) -> None:
    finders = {"tallymark": lambda table: [rows_in(each, table) for each in tm.mistakes(table).slices]}
    finders |= {f"Sliceline, α = {alpha}": lambda table, alpha=alpha: by_sliceline(table, alpha) for alpha in ALPHAS}
    print(f"\n| 10% wrong, % of {trials} data sets | {' | '.join(finders)} |\n| --- |{' ---: |' * len(finders)}")
    for title, rows, times in (
        ("no weak slice in 2,000 rows: one is reported", 2_000, 1),
        ("no weak slice in 20,000 rows: one is reported", 20_000, 1),
        ("a weak slice in 20,000 rows: it is found", 20_000, 2.5),
    ):
        random, hits = np.random.default_rng(1), np.zeros(len(finders))
        for _ in range(trials):
            table = with_mistakes(random, rows, rate=0.1, times=times)
            found = [finder(table) for finder in finders.values()]
            hits += [matches_planted(slices, table) if times > 1 else bool(slices) for slices in found]
        print(f"| {title} | {' | '.join(f'{100 * each / trials:.0f}' for each in hits)} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=FULL_ROWS)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--trials", type=int, default=100)
    arguments = parser.parse_args()
    print("| work | tallymark | peer | peer's time | ratio | target |\n| --- | ---: | --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        cases = speed_cases(arguments.rows, Path(folder))
        faults = [fault for case in cases for fault in measure(case, arguments.repeats, arguments.rows >= FULL_ROWS)]
    print_findings(arguments.trials)
    print("", *(faults or ["Every target is met."]), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
