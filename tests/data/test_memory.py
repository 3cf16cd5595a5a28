from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import codes, refused

import tallymark as tm

WITH_GAPS = {
    "list": list,
    "tuple": tuple,
    "iterator": iter,
    "object array": lambda cells: np.array(cells, object),
    "pandas object": lambda cells: pd.Series(cells, dtype=object),
    "pandas nullable": lambda cells: pd.Series(pd.array(cells)),
    "pandas on Arrow": lambda cells: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(cells))),
    "pandas categorical": lambda cells: pd.Series(pd.array(cells)).astype("category"),
    "pandas array": pd.array,
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow in chunks": lambda cells: pa.chunked_array([pa.array(cells)[:1], pa.array(cells)[1:]]),
    "arrow dictionary": lambda cells: pa.chunked_array(
        [part.dictionary_encode() for part in (pa.array(cells)[:1], pa.array(cells)[1:])]
    ),
}
CONTAINERS = WITH_GAPS | {
    "numpy": np.array,
    "numpy column": lambda cells: np.array(cells)[:, np.newaxis],
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "one-column table": lambda cells: pl.DataFrame({"x": cells}),
}
PAIRS = [(0, 1), (False, True), ("cat", "dog"), (-5, 7000), (2**62, 2**62 + 1), (1.0, 2.0)]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_labels_in_any_container(container, a, b):
    make = CONTAINERS[container]
    report = tm.evaluate(truth=make([b, a, b, b]), predicted=make([b, a, a, b]))
    assert report.labels == [str(label).removesuffix(".0") for label in (a, b)]
    assert report.matrix == [[1, 0], [1, 2]]


@pytest.mark.parametrize("container", WITH_GAPS)
@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_gaps_are_missing_and_do_not_merge_long_integers(container, a, b):
    make = WITH_GAPS[container]
    report = tm.evaluate(truth=make([b, a, None, b]), predicted=make([b, a, a, a]), drop_missing=True, missing=[])
    assert report.matrix == [[1, 0], [1, 1]]


@pytest.mark.parametrize("container", WITH_GAPS)
def test_scores_with_a_gap(container):
    with refused("empty_cell", "position 2"):
        tm.evaluate(truth=[0, 1, 1], score=WITH_GAPS[container]([0.25, 0.75, None]))


@pytest.mark.parametrize(
    "make",
    [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch, lambda d: pd.DataFrame(d).to_records()],
)
def test_tables(make):
    table = make({"remark": ["x", None, "z"], "y_true": ["no", "yes", "yes"], "score": [0.5, 0.9, 0.25]})
    assert tm.evaluate(table).matrix == [[0, 1], [1, 1]]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u4", "u8", "f2", "f4", ">i4", "S3"])
def test_numpy_types(dtype):
    low = 3 if dtype[0] == "u" else -100
    truth, predicted = np.array([low, 120, 120]).astype(dtype if dtype != "S3" else "S4"), [low, low, 120]
    assert tm.evaluate(truth=truth, predicted=predicted).matrix == [[1, 0], [1, 1]]


def test_narrow_integers_do_not_wrap_in_errors():
    truth, predicted = np.array([0, 200], "u1"), np.array([250, 10], "u1")
    assert tm.evaluate(truth=truth, predicted=predicted, task="regression").metric("bias").value == (250 - 190) / 2


@pytest.mark.parametrize("dtype", ["f4", ">f4", "f2"])
def test_a_narrow_float_at_the_threshold_is_positive(dtype):
    assert tm.evaluate(truth=[1, 0], score=np.array([0.9, 0.1], dtype), threshold=0.9).matrix == [[1, 0], [0, 1]]


def test_masked_decimal_and_mixed_values():
    with refused("empty_cell", "position 1"):
        tm.evaluate(truth=np.ma.array([0, 1, 1], mask=[0, 1, 0]), predicted=[0, 1, 1])
    assert tm.evaluate(truth=[Decimal("1.50"), "2.5"], predicted=[1, 2.5]).metric("mae").value == 0.25
    assert tm.evaluate(truth=[1, 1.0, True, "1", 0], predicted=[1, 1, 1, 1, False]).matrix == [[1, 0], [0, 4]]
    assert len(tm.evaluate(truth=[10**30, 10**30 + 1], predicted=[10**30] * 2).labels) == 2


@pytest.mark.parametrize(
    ("score", "code"),
    [
        (np.ones((2, 2, 2)), "not_one_dimensional"),
        ([[0.1, 0.9], [0.2]], "not_one_dimensional"),
        ([[1, [2]], [1]], "not_one_dimensional"),
        (pd.MultiIndex.from_tuples([("a", 2), ("b", 4)]), "not_one_dimensional"),
        (pd.Series(pd.arrays.ArrowExtensionArray(pa.array([[1, 2], [3]]))), "not_one_dimensional"),
        ({0.1, 0.2}, "not_a_column"),
        (0.5, "not_a_column"),
    ],
)
def test_what_is_not_a_column(score, code):
    with refused(code, "score"):
        tm.evaluate(truth=[0, 1], score=score)


def test_a_data_frame_of_scores_is_matched_to_the_classes_by_name():
    scores = pd.DataFrame({"yes": [0.1, 0.8, 0.7], "no": [0.9, 0.2, 0.3]})
    assert tm.evaluate(truth=["no", "yes", "yes"], score=scores).metric("roc_auc").value == 1


def test_inputs_are_left_as_they_were_and_may_change_afterwards():
    truth, score = np.array([1, 1, 0]), np.array([0.9, 0.2, 0.4])
    report = tm.evaluate(truth=truth, score=score)
    assert score.tolist() == [0.9, 0.2, 0.4]
    score[:] = 0
    assert report.roc_curve().thresholds[1:].tolist() == [0.9, 0.4, 0.2]


def test_series_in_another_order_draw_a_warning():
    truth = pd.Series([0, 1, 1], index=[7, 8, 9])
    assert "index_order_differs" in codes(tm.evaluate(truth=truth, predicted=truth[::-1]))
    assert "index_order_differs" in codes(tm.evaluate({"y_true": truth, "y_pred": truth[::-1]}))
    chances = pd.DataFrame({0: 1 - truth, 1: truth})[::-1]
    assert "index_order_differs" in codes(tm.evaluate(truth.to_frame("y"), probabilities=chances))
    assert "index_order_differs" not in codes(tm.evaluate(truth=truth, predicted=pd.Series([0, 1, 1])))


def test_tuples_that_name_columns_are_not_data():
    frame = pd.DataFrame({("a", "y"): [0, 1, 1], ("a", "p"): [0, 1, 0]})
    assert tm.evaluate(frame, truth=("a", "y"), predicted=("a", "p")).matrix == [[1, 0], [1, 1]]


def test_lists_of_scalar_arrays_and_booleans_with_gaps():
    assert tm.evaluate(truth=[np.array(0), np.array([1])], score=[[0.25], [0.5]]).matrix == [[1, 0], [0, 1]]
    weight = pd.array([True, True, None, False])
    report = tm.evaluate(truth=[0, 1, 1, 1], predicted=[0, 1, 0, 0], weight=weight, drop_missing=True)
    assert report.matrix == [[1, 0], [0, 1]]
    with refused("empty_cell"):
        tm.evaluate(truth=["a", pd.NA], predicted=["a", "a"], missing="?")


def test_a_lazy_query_is_run_once_as_its_row_order_may_differ_each_time():
    bits = np.arange(5000) % 2
    rows = pl.LazyFrame({"id": np.arange(5000), "actual": bits, "pred": bits})
    query = rows.group_by("id").agg(pl.col("actual", "pred").first())
    assert tm.evaluate(query).matrix == [[2500, 0], [0, 2500]]
