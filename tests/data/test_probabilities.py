import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import close, codes, refused

import tallymark as tm

TRUTH = ["cat", "dog", "owl"]
COLUMNS = {"owl": [0.1, 0.2, 0.3], "cat": [0.5, 0.1, 0.6], "dog": [0.4, 0.7, 0.1]}
LOG_LOSS = -math.log(0.5 * 0.7 * 0.3) / 3


def table(prefix, **others):
    return {"actual": TRUTH, **{prefix + label: cells for label, cells in COLUMNS.items()}, **others}


@pytest.mark.parametrize(
    "options",
    [
        {"data": table("p_"), "probabilities": "p_"},
        {"data": table("p_", p_value=[0.04, 0.5, 0.9]), "probabilities": "p_"},
        {"data": table("p_", p_value=[0.001, 0.01, 0.0]), "probabilities": "p_"},
        {"truth": TRUTH, "probabilities": pl.DataFrame(np.array(list(COLUMNS.values())).T), "labels": list(COLUMNS)},
        {"data": table("", flag=[0, 0, 0], remark=list("xyz")), "probabilities": ""},
        {"data": table("p_"), "probability": [f"{label}=p_{label}" for label in TRUTH]},
        {"truth": TRUTH, "probability": COLUMNS},
        {"truth": TRUTH, "probabilities": pl.DataFrame(COLUMNS)},
        {"truth": TRUTH, "probabilities": pd.DataFrame(COLUMNS), "labels": TRUTH},
        {"truth": TRUTH, "probabilities": np.array(list(COLUMNS.values())).T, "labels": list(COLUMNS)},
    ],
)
def test_columns_belong_to_classes_by_name(options):
    report = tm.evaluate(**options)
    assert sorted(report.labels) == TRUTH
    assert report.metric("log_loss").value == close(LOG_LOSS)
    assert report.metric("accuracy").value == 2 / 3


@pytest.mark.parametrize("prefix", ["p_", ""])
def test_a_class_with_a_column_but_no_true_row(prefix):
    report = tm.evaluate(table(prefix, actual=["cat", "dog", "cat"]), probabilities=prefix)
    assert report.labels == TRUTH
    assert 'no "owl"' in report.metric("roc_auc", "owl").reason
    assert report.metric("macro_roc_auc").value == 1


def test_two_columns_give_the_binary_metrics():
    data = {"truth": ["yes", "no", "no"], "probability": {"no": [0.25, 0.5, 1.0], "yes": [0.75, 0.5, 0.0]}}
    report = tm.evaluate(**data)
    assert report.metric("brier").value == close((0.25**2 + 0.5**2) / 3)
    assert (report.matrix, report.metric("roc_auc").value) == ([[1, 1], [0, 1]], 1)
    assert tm.evaluate(**data, threshold=0.8).matrix == [[2, 0], [1, 0]]
    assert tm.evaluate(**data, positive="no").matrix == [[2, 0], [0, 1]]
    unnamed = tm.evaluate(truth=["b", "a"], probability={"a": [0.25, 0.6], "b": [0.75, 0.4]})
    assert unnamed.metric("brier").value == close((0.25**2 + 0.4**2) / 2)


@pytest.mark.parametrize("positive", [None, "c"])
def test_a_tie_goes_to_the_first_class_whatever_the_order_of_the_columns(positive):
    columns = {"c": [0.4, 0.8], "b": [0.2, 0.1], "a": [0.4, 0.1]}
    report = tm.evaluate(truth=["a", "c"], probability=columns, positive=positive)
    assert report.metric("accuracy").value == 1
    assert "tied_probabilities" in codes(report)


def test_rows_are_used_as_given_if_they_are_within_rounding_of_one(file):
    rows = "actual,p_a,p_b,p_c\na,0.5,0.24,0.24\nb,0.34,0.34,0.34\n"
    assert tm.evaluate(file(rows), probabilities="p_").metric("log_loss").value == close(-math.log(0.5 * 0.34) / 2)
    with refused("probabilities_do_not_add_up", "row 4", "0.979"):
        tm.evaluate(file(rows + "c,0.5,0.24,0.239\n"), probabilities="p_")
    with refused("not_a_probability", "row 4", "p_b"):
        tm.evaluate(file(rows + "c,0.6,-0.1,0.5\n"), probabilities="p_")


def test_labels_and_names_with_an_equals_sign():
    data = {"actual": ["<=50K", ">50K"], "p_<=50K": [0.9, 0.2], "p_>50K": [0.1, 0.8]}
    assert tm.evaluate(data, probability=["<=50K=p_<=50K", ">50K=p_>50K"]).matrix == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"probabilities": "q_"}, "no_prefixed_columns"),
        ({"probability": {"cat": "p_cat"}}, "one_probability_column"),
        ({"probability": ["p_cat"]}, "bad_probability"),
        ({"probability": ["cat=p_cat", "cat=p_dog", "owl=p_owl"]}, "two_columns_for_class"),
        ({"probability": {"cat": "p_cat", "CAT": "p_dog", "owl": "p_owl"}}, "two_columns_for_class"),
        ({"probability": {"cat": "p_cat", "dog": "p_dog", "fox": "p_owl"}}, "class_without_column"),
        ({"probabilities": np.eye(3)}, "probabilities_need_labels"),
        ({"probabilities": np.eye(3), "labels": ["cat", "dog"]}, "probabilities_shape"),
        ({"probabilities": "p_", "threshold": 0.5}, "threshold_needs_two_classes"),
        ({"probabilities": "p_", "score": "p_cat"}, "options_conflict"),
    ],
)
def test_refusals(options, code):
    with refused(code):
        tm.evaluate(table("p_"), **options)


def test_labels_do_not_rename_columns_that_are_named_as_the_labels():
    for frame in (pd.DataFrame({"0": [0.1, 0.8], "1": [0.9, 0.2]}), pd.DataFrame([[0.1, 0.9], [0.8, 0.2]])):
        assert tm.evaluate(truth=[1, 0], probabilities=frame, labels=[1, 0]).metric("accuracy").value == 1
