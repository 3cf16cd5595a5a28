import math
from fractions import Fraction
from unittest.mock import patch

import exact
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from strategies import CLASSES, weights_of
from support import IRIS, SPECIES, close, values

import tallymark as tm
from tallymark.core.kernels import parallel

# Blocks of a few rows put their edges inside runs of ties, where a large input would.
BLOCKS = st.sampled_from([1, 3, parallel.BLOCK])


def agree(data, expected, block=parallel.BLOCK):
    with patch.object(parallel, "BLOCK", block):
        found = values(tm.evaluate(**data))
    assert {key: found[key] for key in expected} == close(expected)


@given(strategies.labels, st.booleans())
def test_labels(data, skip):
    expected = exact.of_labels(data["truth"], data["predicted"], weights_of(data), data["beta"], skip)
    agree(data | {"undefined": "skip" if skip else "zero"}, expected)


@given(strategies.labels)
def test_a_beta_in_the_name_stands_beside_that_of_the_option(data):
    expected = {}
    for beta, name in ((data["beta"], "fbeta"), (Fraction(1, 2), "fbeta(0.5)")):
        found = exact.of_labels(data["truth"], data["predicted"], weights_of(data), beta)
        expected |= {f"{how}_{name}": found[f"{how}_fbeta"] for how in ("macro", "weighted", "micro")}
        expected |= {(name, label): found["fbeta", label] for label in data["truth"]}
    agree(data | {"metric": ["macro_fbeta(0.5)", "weighted_fbeta(0.5)", "micro_fbeta(0.5)"]}, expected)


@given(strategies.chances | strategies.logits, BLOCKS)
def test_ranking_and_the_labels_at_the_threshold(data, block):
    truth, scores, weights = data["truth"], data["score"], weights_of(data)
    predicted = [str(int(score >= data.get("threshold", 0.5))) for score in scores]
    expected = exact.of_ranking([label == "1" for label in truth], scores, weights)
    agree(data, expected | exact.of_labels(truth, predicted, weights), block)


@given(strategies.chances | strategies.logits, st.sampled_from(["1", "2", "5", "60", "2.5%", "50%", "100%"]), BLOCKS)
def test_the_highest_scores(data, top, block):
    expected = exact.of_top([label == "1" for label in data["truth"]], data["score"], weights_of(data), top)
    agree(data | {"metric": list(expected)}, expected, block)


@given(strategies.chances, BLOCKS)
def test_losses(data, block):
    rows = [(int(label), Fraction(score)) for label, score in zip(data["truth"], data["score"], strict=True)]
    expected = {
        "log_loss": exact.log_loss([score if label else 1 - score for label, score in rows], weights_of(data)),
        "brier": exact.mean([(score - label) ** 2 for label, score in rows], weights_of(data)),
    }
    agree(data, expected, block)


@given(strategies.probabilities)
def test_class_probabilities(data):
    rows = [dict(zip(CLASSES, row, strict=True)) for row in data["probabilities"]]
    expected = exact.of_probabilities(data["truth"], rows, weights_of(data), CLASSES)
    ranking = exact.of_ranking([label == "b" for label in data["truth"]], [row["b"] for row in rows], weights_of(data))
    agree(data | {"positive": "b"}, expected | ranking)


@given(strategies.quantities, BLOCKS)
def test_regression(data, block):
    agree(data, exact.of_quantities(data["truth"], data["predicted"], weights_of(data)), block)


def test_iris_worked_by_hand():
    found = values(tm.from_matrix(IRIS, labels=SPECIES))
    assert found["recall", "versicolor"] == close(12 / 13)
    assert found["specificity", "virginica"] == close(23 / 24)
    assert found["weighted_precision"] == close(34 / 35)
    assert found["macro_f1"] == close((1 + 24 / 25 + 12 / 13) / 3)


@pytest.mark.parametrize(
    "cells",
    [
        [8_000_000_000, 600_000_000, 1_300_000_000, 4_000_000_000],
        [10**15, 1, 2, 3],
        [1e-200, 2e-200, 3e-200, 9e-200],
        [1.0, 1e-20, 3e-20, 2e-20],
        [1e120, 2e120, 3e120, 9e120],
        [0.1, 0.2, 0, 0],
    ],
)
def test_extreme_amounts_keep_their_digits(cells):
    kept = [place for place, cell in enumerate(cells) if cell]
    data = strategies.rows_of({"truth": list("0011"), "score": [0.2, 0.7, 0.3, 0.9], "weight": cells}, kept)
    expected = exact.of_labels(data["truth"], ["0101"[place] for place in kept], data["weight"])
    ranking = exact.of_ranking([label == "1" for label in data["truth"]], data["score"], data["weight"])
    agree(data, expected | ranking)


@pytest.mark.parametrize("block", [2, parallel.BLOCK])
def test_small_variation_on_a_large_offset(block):
    truth = [1e12 + step / 8 for step in (2, 13, 5, 16, 9, 4, 14)]
    predicted = [1e12 + step / 8 for step in (4, 11, 5, 19, 8, 7, 12)]
    expected = exact.of_quantities(truth, predicted, [1] * 7)
    agree({"truth": truth, "predicted": predicted}, expected, block)


def test_whole_number_errors_do_not_overflow():
    truth, predicted = [7 * 10**9, 10**9, 3], [10**9, 8 * 10**9, 5]
    agree(
        {"truth": truth, "predicted": predicted, "task": "regression"}, exact.of_quantities(truth, predicted, [1] * 3)
    )


def test_tiny_probabilities_are_not_clipped():
    report = tm.evaluate(truth=[1, 0, 1], score=[1e-300, 0.0, 1.0])
    assert report.metric("log_loss").value == close(300 * math.log(10) / 3)
    assert tm.evaluate(truth=[0], score=[1e-30]).metric("log_loss").value == pytest.approx(1e-30, rel=1e-12, abs=0)


def test_median_with_weights_that_divide_evenly_only_on_paper():
    report = tm.evaluate(truth=[0.5] * 3, predicted=[1.5, 2.5, 10.5], weight=[0.1, 0.2, 0.3])
    assert report.metric("median_ae").value == (2 + 10) / 2
