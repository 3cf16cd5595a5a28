"""What docs/compat.md lists as added to scikit-learn's functions, or as different from them."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from support import ROOT

from tallymark import compat

RANDOM = np.random.default_rng(0)
TRUTH, PREDICTED = RANDOM.integers(0, 3, (2, 50))
SCORES, WEIGHTS = RANDOM.random((2, 50))


@pytest.mark.parametrize(("ours", "theirs"), [("specificity_score", "recall_score"), ("npv_score", "precision_score")])
def test_metrics_of_the_negatives_are_those_of_the_flipped_indicators(ours, theirs):
    ours, theirs = getattr(compat, ours), getattr(metrics, theirs)
    not_true, not_predicted = (side[:, None] != np.arange(3) for side in (TRUTH, PREDICTED))
    for average in (None, "macro", "micro"):
        expected = theirs(not_true, not_predicted, average=average, sample_weight=WEIGHTS)
        assert ours(TRUTH, PREDICTED, average=average, sample_weight=WEIGHTS) == pytest.approx(expected, rel=1e-12)
    each = theirs(not_true, not_predicted, average=None)
    assert ours(TRUTH, PREDICTED, average="weighted") == pytest.approx(np.average(each, weights=np.bincount(TRUTH)))
    assert ours(TRUTH == 2, PREDICTED == 2) == pytest.approx(each[2])
    with pytest.warns(compat.UndefinedMetricWarning, match="negative"):
        assert ours([1, 1], [1, 1]) == 0


def test_smape():
    assert compat.symmetric_mean_absolute_percentage_error([0, 1, -2, 3], [0, 3, 2, 3]) == (0 + 1 + 2 + 0) / 4


def test_roc_auc_for_a_named_class():
    names = np.where(TRUTH == 0, "churned", "stayed")
    expected = metrics.roc_auc_score(TRUTH == 0, SCORES)
    assert compat.roc_auc_score(names, SCORES, pos_label="churned") == pytest.approx(expected, rel=1e-12)
    assert compat.roc_auc_score(names, SCORES) == pytest.approx(1 - expected, rel=1e-12)


def test_float32_is_summed_in_float64():
    truth, predicted = SCORES.astype(np.float32), WEIGHTS.astype(np.float32)
    expected = math.fsum((float(a) - float(b)) ** 2 for a, b in zip(truth, predicted, strict=True)) / 50
    assert compat.mean_squared_error(truth, predicted) == pytest.approx(expected, rel=1e-14)


def test_answers_that_scikit_learn_loses_to_rounding_or_overflow():
    assert compat.r2_score([0.1, 0.1, 0.1], [1, 2, 3]) == 0
    assert compat.median_absolute_error([1, 2, 3, 4], [0] * 4, sample_weight=[0.7, 0.7, 0.1, 1.3]) == 2.5
    assert compat.max_error(np.array([1], np.uint8), np.array([3], np.uint8)) == 2
    assert compat.auc(np.array([2, 1], np.uint8), [1, 2]) == 1.5
    assert compat.accuracy_score([1, 0], [1, 0], normalize=False, sample_weight=[True, True]) == 2
    assert compat.accuracy_score(pd.Series([2**62, 2**62 + 1], dtype="Int64"), [2**62] * 2) == 0.5
    assert compat.confusion_matrix([0, 1, 1], [0, 1, 1], sample_weight=[2**62] * 3)[1, 1] == 2.0**63


@pytest.mark.parametrize(
    ("name", "arguments", "keywords", "fault"),
    [
        ("confusion_matrix", ([0, 1], [0, 1]), {"labels": ["0", "1"]}, "at least one class"),
        ("median_absolute_error", ([1, 2], [0, 0]), {"sample_weight": [-1, 2]}, "negative"),
        ("roc_auc_score", ([0, 0, 0], [0.1, 0.2]), {}, "2 rows"),
        ("roc_auc_score", (np.eye(3), np.eye(3)[:, :2]), {}, "a column for each"),
        ("roc_auc_score", ([0, 1], [0.1, 0.2]), {"pos_label": 2}, "pos_label is 2"),
        ("roc_auc_score", ([0, 1, 2], np.eye(3)), {"pos_label": 2, "multi_class": "ovr"}, "for two classes"),
        ("top_k_accuracy_score", ([0, 1, 2], np.eye(3)), {"sample_weight": [1, math.nan, 1]}, "position 1"),
        ("top_k_accuracy_score", ([0, 1, 2], np.eye(3)), {"sample_weight": [0, 0, 0]}, "0 in every row"),
        ("mean_squared_error", ([1, math.inf], [1, 2]), {"sample_weight": [1, 0]}, "position 1"),
    ],
)
def test_refusals(name, arguments, keywords, fault):
    with pytest.raises(ValueError, match=fault):
        getattr(compat, name)(*arguments, **keywords)


@pytest.mark.parametrize(
    "labels",
    [
        ["a", None],
        [b"a", b"b"],
        np.array([0, 1], object),
        np.array(["a", math.nan], object),
        pd.Series(["a", None]),
        pd.Series(["a", None], dtype="category"),
        pd.Series([[0], [1]]),
        pl.Series(["a", None]),
    ],
    ids=repr,
)
def test_missing_and_odd_labels_are_refused_with_both_of_its_types(labels):
    with pytest.raises((ValueError, TypeError)) as theirs:
        metrics.accuracy_score(labels, labels)
    with pytest.raises(theirs.type, match="none missing"):
        compat.accuracy_score(labels, labels)


def test_every_public_name_is_documented():
    page = (ROOT / "docs/compat.md").read_text(encoding="utf-8")
    assert [name for name in compat.__all__ if f"`{name}`" not in page] == []
