"""Time tallymark and its peers in one run, and check that the answers agree: `python benchmarks/speed.py`.

Prints a Markdown table for each group of cases. Exits with 1 if an answer differs or, at the full size, a target is
missed.
"""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import drop_in
import numpy as np
import peers
import polars as pl
import samples
from harness import Case, call, measure, process, values_in

import tallymark as tm
from tallymark import compat

FULL_SIZE = 10_000_000
# The peers give no intervals, so these are timed on their own.
PLAIN_JSON = ("--json", "--no-intervals")


def whole_report(intervals: bool = False, **columns: np.ndarray) -> dict[str, float]:
    return values_in(tm.evaluate(**columns, intervals=intervals).to_dict())


def overall_values(**options: Any) -> dict[str, float]:
    return {name: metric.value for name, metric in tm.evaluate(**options).metrics.items()}


def with_intervals(work: str, target: float | None = 0.5, **columns: np.ndarray) -> Case:
    without = ("tallymark without them", call(whole_report, **columns), target)
    return Case(f"{work}, with intervals", call(whole_report, intervals=True, **columns), [without])


def save_as_russian_excel(file: Path, truth: np.ndarray, score: np.ndarray) -> None:
    table = pl.DataFrame({"Факт": np.where(truth, "да", "нет"), "Оценка": score})
    file.write_bytes(table.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n").encode("cp1251"))


def reports(rows: int) -> Iterator[Case]:
    truth, score = samples.scored(rows)
    yield Case(
        "arrays to binary report",
        call(whole_report, truth=truth, score=score),
        [
            ("scikit-learn", call(peers.sklearn_binary, truth, score), 15),
            ("rapidstats", call(peers.rapidstats_binary, truth, score), 2.5),
        ],
    )

    classes, predicted = samples.labelled(rows)
    yield Case(
        "arrays to 10-class report",
        call(whole_report, truth=classes, predicted=predicted),
        [("`classification_report`", call(peers.sklearn_classes, classes, predicted), 40)],
    )

    weight = samples.weights(rows)
    yield Case(
        "arrays to weighted binary report",
        call(whole_report, truth=truth, score=score, weight=weight),
        [("scikit-learn", call(peers.sklearn_binary, truth, score, weight), None)],
    )

    amounts, forecast = samples.forecast(rows)
    yield Case(
        "arrays to regression report",
        call(whole_report, truth=amounts, predicted=forecast),
        [("scikit-learn", call(peers.sklearn_regression, amounts, forecast), 2.5)],
    )

    yield with_intervals("binary", truth=truth, score=score)
    yield with_intervals("10-class", truth=classes, predicted=predicted)
    yield with_intervals("weighted binary", truth=truth, score=score, weight=weight)
    yield with_intervals("regression", truth=amounts, predicted=forecast)
    few = slice(100_000)
    yield with_intervals("binary, 100,000 rows", None, truth=truth[few], score=score[few])
    yield with_intervals("regression, 100,000 rows", None, truth=amounts[few], predicted=forecast[few])


def by_segment(**columns: np.ndarray) -> dict[str, list[float]]:
    segments = tm.evaluate(**columns).to_dict()["segments"]
    in_order = [values_in(segments[name]) for name in sorted(segments, key=int)]
    return {name: [each[name] for each in in_order] for name in in_order[0]}


def area_by(command: Callable[..., Any], **columns: np.ndarray) -> dict[str, float]:
    """The whole answer is made, but only a value that no threshold moves can be compared between commands."""
    return {"roc_auc": values_in(command(**columns).to_dict())["roc_auc"]}


def area_by_comparing(truth: np.ndarray, score: np.ndarray, rival: np.ndarray) -> dict[str, float]:
    first, *_ = tm.compare(truth=truth, score={"a": score, "b": rival}).to_dict()["comparisons"]
    return {first["metric"]: first["value_a"]}


def decisions(rows: int) -> Iterator[Case]:
    truth, score = samples.scored(rows)
    few, segments = slice(rows // 10), samples.segments(rows // 10)
    yield Case(
        f"{segments.max() + 1:,} segments of {len(segments):,} rows",
        call(by_segment, truth=truth[few], score=score[few], by=segments),
        [("pandas + scikit-learn", call(peers.sklearn_segments, truth[few], score[few], segments), 8)],
        # Our answer itself is most of our peak: for each segment it has 70 values with intervals, against the peer's 6.
        is_held_to_peers_memory=False,
    )
    report = call(area_by, tm.evaluate, truth=truth, score=score)
    yield Case("`cutoff`", call(area_by, tm.cutoff, truth=truth, score=score), [("`evaluate`", report, 0.2)])
    rival = samples.rival_of(truth)
    yield Case("`compare` of two", call(area_by_comparing, truth, score, rival), [("`evaluate`", report, 0.1)])


def files(rows: int) -> Iterator[Case]:
    truth, score = samples.scored(rows)
    with tempfile.TemporaryDirectory() as folder:
        file, export = Path(folder, "binary.csv"), Path(folder, "export.csv")
        pl.DataFrame({"y_true": truth, "y_score": score}).write_csv(file)
        clean = process("-m", "tallymark", "evaluate", file, *PLAIN_JSON)
        yield Case(
            "CSV to binary report, whole process",
            clean,
            [
                ("pandas + scikit-learn", process(peers.__file__, "pandas", file), 8),
                ("Polars + rapidstats", process(peers.__file__, "polars", file), 1.5),
            ],
        )
        with_intervals = ("-m", "tallymark", "evaluate", file, "--json")
        yield Case(
            "the same CSV in chunks, with intervals",
            process(*with_intervals, "--memory", f"{rows * 50}B"),
            [("tallymark on the whole file", process(*with_intervals), 0.5)],
        )
        save_as_russian_excel(export, truth, score)
        yield Case(
            "the same rows in cp1251, with `;` and `0,5`",
            process("-m", "tallymark", "evaluate", export, "--truth", "Факт", "--score", "Оценка", *PLAIN_JSON),
            [("tallymark on the clean file", clean, 0.5)],
        )


def sets(rows: int) -> Iterator[Case]:
    truth, predicted = samples.tagged(rows // 100)
    theirs = call(peers.sklearn_classes, truth, predicted)
    ours = {
        "`compat.classification_report`": (
            call(peers.sklearn_classes, truth, predicted, compat.classification_report),
            5,
        ),
        "`evaluate`": (call(overall_values, truth=truth, predicted=predicted, intervals=False), 5),
        "`evaluate`, with intervals": (call(overall_values, truth=truth, predicted=predicted), None),
    }
    for work, (run, target) in ours.items():
        yield Case(work, run, [("`classification_report`", theirs, target)])
    with tempfile.TemporaryDirectory() as folder:
        sides = {"actual": truth, "predicted": predicted}
        lists = {
            name: [row.tolist() for row in np.split(side.indices, side.indptr[1:-1])] for name, side in sides.items()
        }
        pl.DataFrame(lists).write_parquet(file := Path(folder, "lists.parquet"))
        whole = process("-m", "tallymark", "evaluate", file, "--json")
        yield Case("lists in Parquet, whole process", whole, [("the sparse call alone", theirs, None)])


GROUPS = {
    "reports": reports,
    "decisions": decisions,
    "files": files,
    "sets": sets,
    "compat": drop_in.usual_shapes,
    "shapes": drop_in.awkward_shapes,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=FULL_SIZE)
    parser.add_argument("--repeats", type=int, default=5, help="the median of up to this many runs is shown")
    parser.add_argument("--group", action="append", choices=GROUPS, help="only this group of cases; may repeat")
    parser.add_argument("--only", default="", help="only the cases with this text in their name")
    options = parser.parse_args()
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("numpy", "duckdb", "scikit-learn", "rapidstats", "pandas", "polars")
    )
    print(f"{options.rows:,} rows, {os.cpu_count()} cores, Python {platform.python_version()}, {libraries}")
    # As an install does. Without bytecode, each process would compile our source and not the peers'.
    compileall.compile_dir(Path(tm.__file__).parent, quiet=1)
    faults = []
    for group in options.group or GROUPS:
        print(f"\n{group}\n\n| work | tallymark | peer | peer's time | ratio | target |")
        print("| --- | ---: | --- | ---: | ---: | ---: |")
        found = (case for case in GROUPS[group](options.rows) if options.only in case.work)
        faults += [fault for case in found for fault in measure(case, options.repeats, options.rows == FULL_SIZE)]
    print("", *(faults or ["The answers agree."]), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
