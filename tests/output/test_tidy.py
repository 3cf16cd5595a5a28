"""Answers as data frames, flat numbers and CSV."""

import math
import re
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from support import EXAMPLES, IRIS, SPECIES, close, refused

import tallymark as tm

ORDERS, EARLIER = EXAMPLES / "orders_2026.csv", EXAMPLES / "orders_2025.csv"
ANSWERS = {
    "evaluate": lambda: tm.evaluate(
        ORDERS, by="age", bands=3, time="date", reference=EARLIER, metric=["f2", "lift@10%"]
    ),
    "regression": lambda: tm.evaluate(EXAMPLES / "sales.csv"),
    "shift": lambda: tm.evaluate(EXAMPLES / "orders_2027.csv", reference=EARLIER),
    "mistakes": lambda: tm.mistakes(ORDERS, show="order"),
    "cutoff": lambda: tm.cutoff(ORDERS, time="date", cost="fp=1,fn=4"),
    "compare": lambda: tm.compare(ORDERS, score=["score", "retrained"], by="channel"),
    "gate": lambda: tm.gate(ORDERS, require="recall[yes]>=0.5", by="channel"),
    "explain": lambda: tm.explain(matrix=IRIS, metric="f1", label=1),
    "check": lambda: tm.check(matrix=IRIS, claim="accuracy=0.5"),
}


@pytest.mark.parametrize("make", ANSWERS.values(), ids=ANSWERS)
def test_every_table_of_every_answer(make, tmp_path):
    answer = make()
    with pytest.raises(tm.OptionError) as caught:
        answer.to_frame("other")
    for name in caught.value.message.details["names"]:
        frame, other = answer.to_frame(name), answer.to_frame(name, library="polars")
        assert (list(frame.columns), len(frame)) == (other.columns, len(other))
        assert len(frame.columns)
        assert not [kind for kind in other.dtypes if kind.is_nested() or kind == pl.Object]
    answer.save(tmp_path / "out.csv", tmp_path / "out.html", tmp_path / "out.md", lang="ru")
    assert len(pd.read_csv(tmp_path / "out.csv")) >= len(answer.to_frame()) > 0
    scalars = answer.scalars(all=True)
    assert {type(value) for value in scalars.values()} == {float}
    # This is MLflow's rule for the name of a metric.
    assert [name for name in scalars if not re.fullmatch(r"[/\w.\- ]+", name)] == []


def test_the_values_are_the_reports(tmp_path):
    report = tm.from_matrix(IRIS, SPECIES)
    assert report.to_frame().set_index("metric").loc["accuracy", "value"] == close(29 / 30)
    recalls = report.to_frame("classes").query("metric == 'recall'")
    assert dict(zip(recalls.label, recalls.value, strict=True)) == close(
        dict(zip(SPECIES, (1, 12 / 13, 1), strict=True))
    )
    assert report.to_frame("matrix").pivot(index="truth", columns="predicted").to_numpy().tolist() == IRIS
    assert (report.scalars()["accuracy"], float(report.metric("accuracy"))) == close((29 / 30, 29 / 30))
    assert report.scalars(all=True)["label/versicolor/recall"] == close(12 / 13)
    with refused("unknown_library"):
        report.to_frame(library="numpy")


def test_what_is_undefined_is_missing_and_never_0():
    report = tm.evaluate(truth=[0, 1], predicted=[0, 0])
    assert math.isnan(float(report.metric("precision")))
    assert "precision" not in report.scalars()
    row = report.to_frame().set_index("metric").loc["precision"]
    assert (math.isnan(row.value), "never" in row.reason) == (True, True)


def test_one_csv_has_all_the_rows_the_segments_and_the_periods(command, file):
    file("day,shop,truth,predicted\n2026-01-05,=a,1,1\n2026-01-06,b,0,1\n2026-02-05,b,1,1\n2026-02-06,b,0,0\n")
    assert (
        command("evaluate", "in.csv", "--by", "shop", "--time", "day", "--every", "month", "-o", "out.csv").status == 0
    )
    rows = pd.read_csv("out.csv").query("metric == 'accuracy'").fillna({"segment": "", "period": ""})
    expected = {("", ""): 0.75, ("'=a", ""): 1, ("b", ""): 2 / 3, ("", "2026-01"): 0.5, ("", "2026-02"): 1}
    assert rows.set_index(["segment", "period"]).value.to_dict() == close(expected)


def test_pandas_is_loaded_only_for_a_frame():
    code = "import sys, tallymark as t; r = t.from_matrix('1 2; 3 4'); r.scalars(); a = 'pandas' in sys.modules"
    code += "; r.to_frame(); print(a, 'pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "True"]
