"""The staircase, the cut-off table and the other work on scores."""

from fractions import Fraction

import exact
import numpy as np
import pytest
from hypothesis import given
from strategies import chances, weights_of
from support import words_of

import tallymark as tm

ELEPHANT = {
    "truth": [0, 1, 1, 0, 0, 1, 0, 1, 0, 0],
    "score": [0.55, 0.95, 0.3, 0.8, 0.1, 0.85, 0.45, 0.7, 0.2, 0.4],
}


def drawings(explanation):
    return [part.split("→ negatives")[0] for part in str(explanation).split("↑ positives")[1:]]


def test_the_cells_under_the_curve_can_be_counted():
    explained = tm.explain(**ELEPHANT, metric="roc_auc")
    (drawing,) = drawings(explained)
    assert [line.count("■") for line in drawing.splitlines() if "■" in line] == [2, 5, 6, 6]
    assert drawing.count("·") == 24 - 19
    assert "cells under the curve = 2 + 3 + 3 + 3 + 4 + 4 = 19" in str(explained)
    assert "= 19/24 ≈ 0.792 = 79.2%" in str(explained)
    assert "Pairs in the right order: 19 of 24." in words_of(explained)


def test_steps_draw_it_after_each_move():
    filled = [drawing.count("■") for drawing in drawings(tm.explain(**ELEPHANT, metric="roc_auc", steps=True))]
    assert filled == [0, 0, 2, 2, 5, 8, 11, 11, 15, 19]


def test_a_tie_is_crossed_diagonally():
    explained = tm.explain(truth=[1, 1, 1, 0, 0, 0], score=[0.9, 0.5, 0.5, 0.5, 0.5, 0.1], metric="roc_auc")
    (drawing,) = drawings(explained)
    assert (drawing.count("■"), drawing.count("½"), "╱" in drawing) == (5, 4, True)
    assert explained.steps[-1].exact == "7/9"
    assert "Pairs in the right order: 5 of 9; tied: 4." in words_of(explained)


@given(chances)
def test_the_fractions_and_the_drawing_agree_with_counting_pairs(data):
    expected = exact.of_ranking([label == "1" for label in data["truth"]], data["score"], weights_of(data))
    for name, value in expected.items():
        assert tm.explain(**data, metric=name).steps[-1].exact == (None if value is None else str(value))
    if "weight" not in data:
        for drawing in drawings(tm.explain(**data, metric="roc_auc")):
            full, half, empty = map(drawing.count, "■½·")
            assert Fraction(2 * full + half, 2 * (full + half + empty)) == expected["roc_auc"]


def test_large_data_has_a_scaled_grid_and_exact_totals():
    # Negatives score 0, 2, 4, … and positives 1, 3, 5, …, so the k-th positive beats k negatives.
    size = 50_000
    explained = tm.explain(truth=np.arange(2 * size) % 2, score=np.arange(2 * size), metric="roc_auc")
    assert f"cells under the curve = {size * (size + 1) // 2}" in str(explained)
    assert explained.steps[-1].exact == "50001/100000"
    assert len(str(explained).splitlines()) < 70
    assert "The drawing is scaled" in str(explained)


def test_counts_too_large_for_floats_to_multiply_stay_exact():
    big = 3 * 10**9 + 1
    step = tm.explain(truth=[1, 0, 1, 0], score=[4, 3, 2, 1], count=[big, big, 2, 3], metric="roc_auc").steps[-1]
    assert step.exact == str(1 - Fraction(2 * big, (big + 2) * (big + 3)))


def test_the_cutoff_table():
    text = words_of(tm.explain(**ELEPHANT, metric="cutoff"))
    assert "0.85 2 0 2 100% 50% 0.8 2 1 2 ≈66.7% 50%" in text
    assert "0.5 3 2 1 60% 75% ← in use" in text


def test_a_32_bit_score_at_the_threshold_is_positive_in_the_table_too():
    explained = tm.explain(truth=[1, 0], score=np.float32([0.7, 0.1]), threshold=0.7, metric="cutoff")
    assert "0.7 1 0 0 100% 100% ← in use" in words_of(explained)


@pytest.mark.parametrize("name", ["macro_roc_auc", "weighted_roc_auc", "ovo_roc_auc", "top_2_accuracy", "brier"])
def test_class_probabilities(name):
    truth = list("aabbcca")
    rows = [[4, 2, 2], [2, 3, 3], [2, 5, 1], [4, 2, 2], [1, 1, 6], [3, 3, 2], [6, 1, 1]]
    named = [{label: Fraction(part, 8) for label, part in zip("abc", row, strict=True)} for row in rows]
    expected = exact.of_probabilities(truth, named, [1] * 7, "abc")[name]
    explained = tm.explain(truth=truth, probabilities=np.divide(rows, 8), labels=list("abc"), metric=name)
    assert explained.steps[-1].exact == str(expected)
