import math

import numpy as np
import pytest
from support import codes, labelled, refused

import tallymark as tm


@pytest.mark.parametrize(
    ("cell", "code"),
    [("", "empty_cell"), ("  ", "empty_cell"), ("NaN", "missing_number"), ("NA", "missing_number")]
    + [(text, "not_a_number") for text in ("high", "#DIV/0!", "0_5", '"0,5"')],
)
def test_a_bad_score_is_refused_with_its_place_or_left_out(file, cell, code):
    name = file(f"actual,risk,remark\n1,0.9,\n0,0.2,x\n1,{cell},x\n0,{cell},\n")
    advice = "would skew the result" if "5" in cell else "--drop-missing"
    with refused(code, 'in.csv, row 4, column "risk"', "2 such rows", advice):
        tm.evaluate(name, score="risk")
    report = tm.evaluate(name, score="risk", drop_missing=True)
    assert report.matrix == [[1, 0], [0, 1]]
    assert (report.to_dict()["rows"], report.to_dict()["left_out"]) == ({"read": 4, "used": 2}, {"missing": 2})
    assert "leaves out 2 with a missing" in " ".join(str(report).split())


def test_the_earliest_gap_is_the_one_named():
    with refused("empty_cell", "position 1", '"score"'):
        tm.evaluate(truth=[1, 0, None], score=[0.5, None, 0.5])


def test_a_row_that_is_left_out_leaves_no_label_behind():
    assert tm.evaluate(truth=["a", "b", "c"], predicted=["a", "b", None], drop_missing=True).labels == ["a", "b"]


def test_nothing_left():
    with refused("nothing_left", "score"):
        tm.evaluate(truth=[0, 1], score=["low", "high"], drop_missing=True)


@pytest.mark.parametrize("word", ["NA", "None", "null"])
def test_a_missing_word_is_a_label_only_in_both_columns(word):
    report = labelled(f"{word} EU EU", f"{word} {word} EU")
    assert report.matrix == [[1, 1], [0, 1]]
    assert f"--missing {word}" in report.warnings[0].message
    with refused("missing_label", word, "--missing"):
        labelled("US EU", f"{word} EU")
    with refused("missing_label", word):
        tm.evaluate(truth=["1", "0", word], score=[0.1, 0.2, 0.3])


def test_missing_words_can_be_given():
    assert labelled("US EU", "NA EU", missing="").labels == ["EU", "NA", "US"]
    assert labelled("US EU", "NA EU", labels="US,EU,NA").labels == ["US", "EU", "NA"]
    report = labelled("NA EU ? NA", "NA EU EU EU", missing="?", drop_missing=True)
    assert (report.matrix, codes(report)) == ([[1, 0], [1, 1]], {"below_baseline", "rows_dropped"})
    assert labelled("NA EU US", "NA EU US", missing=["NA"], drop_missing=True).labels == ["EU", "US"]


def test_nan_is_never_a_label():
    with refused("missing_label"):
        labelled("1.0 0.0 nan", "1.0 0.0 nan")


def test_a_number_can_mean_missing():
    options = {"missing": [-999], "drop_missing": True}
    assert tm.evaluate(truth=[1.5, -999.0, 2.5], predicted=[2.5, 1.0, 2.5], **options).metric("mae").value == 0.5
    report = tm.evaluate(truth=[0, 1, -999, 1], predicted=[0.2, 0.7, 0.4, 0.1], weight=[1, 1, 1, -999], **options)
    assert report.matrix == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("option", "cell", "code"),
    [
        ("weight", "-2", "negative_weight"),
        ("weight", "inf", "infinite_value"),
        ("count", "-1", "negative_count"),
        ("count", "1.5", "fractional_count"),
    ],
)
def test_bad_amounts_are_refused_even_when_dropping(file, option, cell, code):
    with refused(code, 'row 3, column "k"'):
        tm.evaluate(file(f"actual,pred,k\n1,1,1\n0,1,{cell}\n"), drop_missing=True, **{option: "k"})


def test_amounts_that_are_all_zero_or_past_the_limit():
    with refused("all_weights_zero"):
        labelled("a b", "a b", weight=[0, 0])
    with refused("total_too_large"):
        labelled("a b", "a b", count=[2**53, 1])
    with refused("total_too_large"):
        labelled("a b", "a b", weight=[1e308, 1e308])


def test_weight_zero_is_no_row(file):
    name = file("actual,pred,w\na,a,1.5\nz,,0\nb,a,1\nb,,2\n")
    with refused("empty_cell", "row 5"):
        tm.evaluate(name, weight="w")
    document = tm.evaluate(name, weight="w", drop_missing=True).to_dict()
    assert (document["labels"], document["matrix"]) == (["a", "b"], [[1.5, 0], [1, 0]])
    assert (document["rows"], document["left_out"]) == ({"read": 4, "used": 2}, {"zero_weight": 1, "missing": 1})


def test_rows_are_counted_whatever_their_count():
    document = labelled("a b c", "a b c", count=[40, 2, 0]).to_dict()
    assert (document["rows"], document["matrix"]) == ({"read": 3, "used": 3}, [[40, 0], [0, 2]])


def test_infinite_quantities_are_refused():
    with refused("infinite_value", "position 1", "predicted"):
        tm.evaluate(truth=[1.5, 2.5], predicted=[1.0, math.inf], drop_missing=True)


def test_unequal_lengths_and_no_rows():
    with refused("unequal_lengths", "3 values", "has 2"):
        tm.evaluate(truth=[0, 1, 1], predicted=[0, 1])
    for empty in ([], np.array([]), np.array([], int)):
        with refused("empty_table"):
            tm.evaluate(truth=empty, predicted=empty)
        with refused("empty_table"):
            tm.evaluate(truth=empty, probability={0: empty, 1: empty})


def test_ids_are_too_many_to_be_classes():
    with refused("too_many_classes", "50,000"):
        tm.evaluate(truth=np.arange(50_001), predicted=np.zeros(50_001, int), task="classification")
