"""--where and --map, rows that are stacked, and rows that are paired by position."""

import numpy as np
import pandas as pd
import pytest
from support import codes, refused, words_of

import tallymark as tm

# The test rows have 2 right of 4.
SPLIT = {
    "y": [1, 0, 1, 0, 1, 1, 0, 0],
    "pred": [1, 0, 1, 0, 1, 0, 1, 0],
    "part": ["train"] * 4 + ["test"] * 4,
    "day": [1, 1, 2, 2, 1, 2, 2, 3],
}


@pytest.fixture(params=["frame", "csv", "parquet"])
def saved(request, file):
    def call(columns, name="in"):
        frame = pd.DataFrame(columns)
        if request.param == "frame":
            return frame
        return file(frame.to_csv(index=False) if request.param == "csv" else frame.to_parquet(), name)

    return call


@pytest.mark.parametrize(
    ("where", "right", "rows"),
    [
        ("part=test", 2, 4),
        (" Part = TEST ", 2, 4),
        (["part=test", "day=2.0"], 0, 2),
        (["day=1", "day=3"], 4, 4),
        ({"part": "test", "day": [1, 3]}, 2, 2),
    ],
)
def test_where(saved, where, right, rows):
    document = tm.evaluate(saved(SPLIT), where=where).to_dict()
    assert (document["metrics"]["accuracy"]["value"], document["left_out"]) == (right / rows, {"where": 8 - rows})


def test_rows_that_are_not_chosen_are_not_checked(saved):
    table = saved({"y": ["a", "b", "c"], "pred": ["a", "b", None], "income": ["<=50K", "<=50K", ">50K"]})
    assert tm.evaluate(table, where="income=<=50K").labels == ["a", "b"]


def test_a_condition_that_cannot_hold(saved):
    with refused("nothing_left", '"tset"', '"test", "train"'):
        tm.evaluate(saved(SPLIT), where="part=tset")
    with refused("no_such_column_near", "--where"):
        tm.evaluate(saved(SPLIT), where="prat=test")
    with refused("bad_where"):
        tm.evaluate(saved(SPLIT), where="day>2")


@pytest.mark.parametrize("side", ["predictions", "truth"])
def test_where_beside_a_truth_file(saved, side):
    ids, part = {"id": range(8)}, {"part": SPLIT["part"]}
    model = saved(ids | {"pred": SPLIT["pred"]} | (part if side == "predictions" else {}))
    truth = saved(ids | {"y": SPLIT["y"]} | (part if side == "truth" else {}), "truth")
    document = tm.evaluate(model, truth_file=truth, where="part=test").to_dict()
    assert (document["metrics"]["accuracy"]["value"], document["left_out"]) == (0.5, {"where": 4})


def test_where_in_chunks(file):
    name = file(pd.DataFrame(SPLIT).loc[[row for row in range(8) for _ in range(1000)]].to_csv())
    assert "rows_may_be_stacked" in codes(tm.evaluate(name, memory="1MB"))
    report = tm.evaluate(name, where="part=test", memory="1MB")
    assert (report.matrix, report.to_dict()["left_out"]) == ([[1000, 1000]] * 2, {"where": 4000})
    assert "rows_may_be_stacked" not in codes(report)


@pytest.mark.parametrize(
    ("name", "values"),
    [("model", ["ridge", "boost"]), ("Алгоритм", ["лес", "сеть"]), ("fold", [1, 2]), ("split", ["train", "test"])],
)
def test_stacked_rows_draw_a_warning_until_the_column_is_used(saved, name, values):
    table = saved({"y": SPLIT["y"], "pred": SPLIT["pred"], name: sorted(values * 4)})
    assert "rows_may_be_stacked" in codes(tm.evaluate(table))
    for options in ({"by": name}, {"where": {name: values[0]}}):
        assert "rows_may_be_stacked" not in codes(tm.evaluate(table, **options))


@pytest.mark.parametrize("column", [{"model": list("abcdefgh")}, {"model": "ridge"}, {"stage": ["I", "II"] * 4}])
def test_a_column_that_is_only_named_so(saved, column):
    assert "rows_may_be_stacked" not in codes(tm.evaluate(saved({"y": SPLIT["y"], "pred": SPLIT["pred"], **column})))


def test_models_in_files_or_folders_of_their_own(file):
    frames = [pd.DataFrame({"y": SPLIT["y"] * 2, "pred": said * 2}) for said in (SPLIT["pred"], SPLIT["y"])]
    assert "rows_may_be_stacked" in codes(
        tm.evaluate([file(each.to_csv(), f"{at}.csv") for at, each in enumerate(frames)])
    )
    names = [file(each.iloc[at:].to_parquet(), f"model={at}/part.parquet") for at, each in enumerate(frames)]
    assert "rows_may_be_stacked" in codes(tm.evaluate(names))


def test_map(saved):
    table = saved({"y": ["<=50K", ">50K.", ">50K"], "pred": [0, 1, 0], "p_0": [0.8, 0.4, 0.6], "p_1": [0.2, 0.6, 0.4]})
    for given in (["<=50K=no", ">50K=yes", ">50K.=yes", "0=no", "1.0=yes"], {"<=50K": 0, ">50K": 1, ">50K.": 1}):
        report = tm.evaluate(table, map=given)
        assert (report.matrix, report.metric("roc_auc").value, codes(report)) == (
            [[1, 0], [1, 1]],
            1,
            {"below_baseline"},
        )
    assert tm.evaluate(truth=[0, 1, 1], predicted=[0, 1, 0], map={0: 1, 1: 0}).matrix == [[1, 1], [0, 1]]
    assert tm.evaluate(truth=["a", "b", "x"], predicted=["a", "b", "b"], map="x=", drop_missing=True).labels == [
        "a",
        "b",
    ]
    with refused("bad_map"):
        tm.evaluate(table, map="0:no")


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        ("y_pred\n1\n0\n0\n", "y_true\n1\n0\n1\n"),
        ("target\n1\n0\n0\n", "target\n1\n0\n1\n"),
        (",0\n0,1\n1,0\n2,0\n", ",churn\n17,1\n4,0\n9,1\n"),
        ("area,pred\nN,1\nN,0\nS,0\n", "area,actual\nN,1\nN,0\nS,1\n"),
    ],
)
def test_files_with_nothing_to_pair_by_are_paired_by_position(file, model, truth):
    report = tm.evaluate(file(model), truth_file=file(truth, "truth.csv"))
    assert (report.matrix, "matched by position" in words_of(report)) == ([[1, 0], [1, 1]], True)


@pytest.mark.parametrize(
    ("model", "truth", "words"),
    [
        ("pred\n1\n0\n", "actual\n1\n0\n1\n", "lengths differ"),
        ("client,pred\na,1\nb,0\n", "client,actual\nb,0\na,1\n", "id='client'"),
        (",pred\n4,1\n9,0\n", ",actual\n9,0\n4,1\n", "id='1'"),
        ("id,pred\n1,1\n2,0\n", "client_id,actual\n2,0\n1,1\n", "different orders"),
        ("area,pred\nN,1\nN,0\nS,0\n", "area,actual\nS,1\nN,0\nN,1\n", "--id"),
    ],
)
def test_position_is_not_trusted_against_any_sign(file, model, truth, words):
    with refused("no_id_column", words):
        tm.evaluate(file(model), truth_file=file(truth, "truth.csv"))


def test_bare_columns_of_numbers(file):
    model, truth = file("0.9\n0.2\n0.4\n"), file("1\n0\n1\n", "truth.csv")
    with refused("header_is_data"):
        tm.evaluate(model, truth_file=truth)
    assert tm.evaluate(model, truth_file=truth, no_header=True).matrix == [[1, 0], [1, 1]]


def test_where_on_a_column_that_is_scored(saved):
    assert tm.evaluate(saved(SPLIT), where="pred=1").matrix == [[0, 1], [0, 3]]


@pytest.mark.parametrize("repeat", [np.tile, np.repeat])
def test_the_same_truth_several_times_over_whatever_the_column_is_called(saved, repeat):
    random = np.random.default_rng(0)
    truth, prompts = (
        repeat(random.integers(0, 2, 40), 3),
        np.arange(120) // 40 if repeat is np.tile else np.arange(120) % 3,
    )
    columns = {"coin": random.integers(0, 2, 120), "prompt": prompts, "y": truth, "pred": truth}
    assert 'The column "prompt" has the values' in words_of(tm.evaluate(saved(columns)))
    for other in (np.sort(truth), np.arange(120) % 2, random.integers(0, 2, 120)):
        assert "rows_may_be_stacked" not in codes(tm.evaluate(saved(columns | {"y": other})))


def test_the_models_of_cars_are_not_stacked(saved):
    prices = np.arange(12) + 0.5
    assert "rows_may_be_stacked" not in codes(
        tm.evaluate(saved({"model": ["a", "b"] * 6, "y": prices, "pred": prices}))
    )
