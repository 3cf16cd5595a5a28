"""Time and peak memory as Parquet files outgrow memory: `python benchmarks/large.py`.

Prints a Markdown table. Exits with 1 if an answer differs from DuckDB's or, at the full size, a target is missed.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from harness import Run, process

FULL_SIZE = 100_000_000
MOST_GROWTH = 15
ROWS_IN_FILE = 5_000_000
# The options, the most megabytes allowed, and a metric with the query that gives it independently.
AREA = """WITH steps AS (SELECT score, sum(y) AS up, sum(1 - y) AS across FROM rows GROUP BY score),
    path AS (SELECT *, sum(across) OVER (ORDER BY score ROWS UNBOUNDED PRECEDING) AS below FROM steps)
    SELECT sum(up * (2 * below - across)) / (2 * sum(up) * sum(across)) FROM path"""
RANKED = "binary, distinct scores, `--memory 500MB`"
# The peer of that case only numbers the rows in the order of their scores. The sum keeps the work from being skipped.
NUMBERING = """import sys, duckdb
connection = duckdb.connect(config={"memory_limit": "500MB", "temp_directory": sys.argv[2]})
connection.execute("SET enable_progress_bar = false")
connection.read_parquet(sys.argv[1]).create_view("rows")
connection.execute("SELECT sum(y * rank) FROM (SELECT y, row_number() OVER (ORDER BY score) AS rank FROM rows)")"""
LEAST_RATIO = 1.5
CASES = {
    RANKED: ("--truth y --score score --memory 500MB", 600, "roc_auc", AREA),
    "binary, `--bins 1000`": (
        "--truth y --score score --bins 1000",
        1000,
        "brier",
        "SELECT favg((score - y) ** 2) FROM rows",
    ),
    "10 classes": ("--truth kind --predicted said", 400, "accuracy", "SELECT avg((kind = said)::INT) FROM rows"),
    "regression": (
        "--truth amount --predicted forecast",
        400,
        "median_ae",
        "SELECT median(abs(forecast - amount)) FROM rows",
    ),
}


def write_rows(folder: Path, rows: int) -> None:
    folder.mkdir()
    random = np.random.default_rng(rows)
    for start in range(0, rows, ROWS_IN_FILE):
        size = min(ROWS_IN_FILE, rows - start)
        y, kind = (random.random(size) < 0.3).astype(np.int8), random.integers(0, 10, size)
        amount = random.lognormal(3, 1, size)
        columns = {
            "y": y,
            "score": 1 / (1 + np.exp(1 - 1.5 * y - random.normal(size=size))),
            "kind": kind,
            "said": np.where(random.random(size) < 0.8, kind, random.integers(0, 10, size)),
            "amount": amount,
            "forecast": amount * random.lognormal(0, 0.2, size),
        }
        pl.DataFrame(columns).write_parquet(folder / f"{start}.parquet", compression="snappy")


def print_row(work: str, runs: list[Run]) -> float:
    """It gives the growth in time from the smaller size to the larger."""
    growth = runs[1].seconds / runs[0].seconds
    cells = " | ".join(f"{run.seconds:.3g} s, {run.peak_mb:.0f} MB" for run in runs)
    print(f"| {work} | {cells} | {growth:.1f}× |", flush=True)
    return growth


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=FULL_SIZE)
    rows, faults = parser.parse_args().rows, []
    sizes = rows // 10, rows
    print(f"| report | {sizes[0]:,} rows | {sizes[1]:,} rows | growth in time |\n| --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch) / str(size) for size in sizes]
        for folder, size in zip(folders, sizes, strict=True):
            write_rows(folder, size)
        for work, (options, most_mb, metric, query) in CASES.items():
            runs = [process("-m", "tallymark", "evaluate", each, *options.split(), "--json")() for each in folders]
            growth = print_row(work, runs)
            if work == RANKED:
                peers = [process("-c", NUMBERING, f"{each}/*.parquet", f"{scratch}/spill")() for each in folders]
                ratio = peers[1].seconds / runs[1].seconds
                print_row(f"its peer, DuckDB's `row_number()` under that limit ({ratio:.2f}× our time)", peers)
                if rows == FULL_SIZE and ratio < LEAST_RATIO:
                    faults.append(f"{work}: {ratio:.2f}× DuckDB, under {LEAST_RATIO}×")
            for run, folder in zip(runs, folders, strict=True):
                with duckdb.connect(config={"temp_directory": f"{scratch}/spill"}) as connection:
                    connection.read_parquet(f"{folder}/*.parquet").create_view("rows")
                    (expected,) = connection.execute(query).fetchone()
                if not math.isclose(run.values[metric], expected, rel_tol=1e-11):
                    faults.append(f"{work}: {metric} is {run.values[metric]!r}, and {expected!r} by DuckDB")
            if rows == FULL_SIZE and (growth > MOST_GROWTH or max(run.peak_mb for run in runs) >= most_mb):
                faults.append(f"{work}: over {MOST_GROWTH}× or {most_mb} MB")
    print("", *(faults or ["The answers agree with DuckDB's to 1e-11."]), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
