import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import codes, refused

import tallymark as tm

CELLS = [[50, 10], [5, 35]]


@pytest.mark.parametrize(
    "matrix",
    [
        "50 10; 5 35",
        " 50\t10 ;5  35; ",
        "50,10;5,35",
        "50, 10\r\n5, 35\r\n",
        "[[50, 10], [5, 35]]",
        "[[50 10]\n [ 5 35]]",
        CELLS,
        np.array(CELLS, "u1"),
        np.array(CELLS, float),
        pd.DataFrame(CELLS),
        pl.DataFrame({"0": [50, 5], "1": [10, 35]}),
    ],
)
def test_ways_to_give_a_matrix(matrix):
    report = tm.from_matrix(matrix)
    assert (report.labels, report.positive, report.matrix) == (["0", "1"], "1", CELLS)
    assert report.to_dict()["rows"] == {"read": 100, "used": 100}


def test_predictions_in_rows_are_turned_round():
    report = tm.from_matrix(CELLS, labels=["yes", "no"], rows="predicted")
    assert (report.labels, report.matrix) == (["yes", "no"], [[50, 5], [10, 35]])
    assert report.metric("recall").value == 50 / 55


@pytest.mark.parametrize("margins", [False, True])
def test_a_labelled_table_is_matched_by_name(margins):
    truth, predicted = pd.Series(list("aabbc"), name="actual"), pd.Series(list("abbba"), name="predicted")
    expected = [[1, 1, 0], [0, 2, 0], [1, 0, 0]]
    assert tm.from_matrix(pd.crosstab(truth, predicted, margins=margins)).matrix == expected
    assert tm.from_matrix(pd.crosstab(predicted, truth, margins=margins)).matrix == expected
    assert tm.from_matrix(pd.crosstab(truth, predicted)[["b", "a"]]).matrix == expected


def test_shares_are_weights_and_draw_a_warning():
    report = tm.from_matrix("0.75 0.25; 0.5 0.5")
    assert (report.metric("recall").value, report.to_dict()["rows"]["used"]) == (0.5, None)
    assert "matrix_not_counts" in codes(report)


@pytest.mark.parametrize(
    ("matrix", "options", "code"),
    [
        ("1 2; 3", {}, "matrix_ragged"),
        ([[1, 2], [3]], {}, "matrix_ragged"),
        ("1 2 3; 4 5 6", {}, "matrix_not_square"),
        ("1 2 3 4", {}, "matrix_not_square"),
        ("1 -2; 3 4", {}, "matrix_negative"),
        ("1 x; 3 4", {}, "matrix_not_a_number"),
        ("1,000 2; 3 4", {}, "matrix_not_a_number"),
        (np.array([[1, np.nan], [0, 1]]), {}, "matrix_not_a_number"),
        ("0 0; 0 0", {}, "matrix_empty"),
        ("", {}, "matrix_empty"),
        (None, {}, "matrix_empty"),
        ([1, 2], {}, "not_a_matrix"),
        ([{0: 50, 1: 10}, {0: 5, 1: 35}], {}, "not_a_matrix"),
        ("9007199254740993 1; 1 1", {}, "matrix_too_large"),
        (CELLS, {"labels": "a,b,c"}, "matrix_label_count"),
        (CELLS, {"labels": "a,a"}, "repeated_label"),
        (pd.DataFrame(CELLS, ["a", "a"], ["a", "b"]), {}, "matrix_labels_repeat"),
        (CELLS, {"threshold": 0.3}, "options_conflict"),
        (CELLS, {"task": "regression"}, "options_conflict"),
    ],
)
def test_refusals(matrix, options, code):
    with refused(code):
        tm.from_matrix(matrix, **options)


@pytest.mark.parametrize(
    "frame", [pd.DataFrame(CELLS, columns=["cat", "dog"]), pl.DataFrame({"cat": [50, 5], "dog": [10, 35]})]
)
def test_labels_reorder_named_columns_and_never_rename_them(frame):
    assert tm.from_matrix(frame, labels=["dog", "cat"]).matrix == [[35, 5], [10, 50]]
    with refused("unlisted_labels"):
        tm.from_matrix(frame, labels=["a", "b"])
