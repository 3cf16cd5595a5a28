"""The work behind sums over rows: regression and the losses."""

import numpy as np
import pytest
from support import words_of

import tallymark as tm
from tallymark.tasks import kept_rows

SMALL = {"truth": [3, 5, 4.5], "predicted": [2.5, 5, 5.5]}


@pytest.mark.parametrize(
    ("metric", "exact"),
    [
        ("mae", "1/2"),
        ("mse", "5/12"),
        ("rmse", None),
        ("r2", "11/26"),
        ("mape", "7/54"),
        ("wape", "3/25"),
        ("smape", "7/55"),
        ("bias", "1/6"),
        ("median_ae", "1/2"),
        ("max_error", "1"),
        ("rmsle", None),
    ],
)
def test_exact_values(metric, exact):
    assert tm.explain(**SMALL, metric=metric).steps[-1].exact == exact


def test_a_root_that_comes_out_even_is_exact():
    assert tm.explain(truth=[0.1, 0.2], predicted=[0.4, -0.1], metric="rmse").steps[-1].exact == "3/10"


def test_the_table_then_the_sum_then_the_mean():
    text = words_of(tm.explain(**SMALL, metric="mae"))
    assert "Truth y Prediction ŷ |ŷ − y| 0 3 2.5 0.5 1 5 5 0 2 4.5 5.5 1" in text
    assert "Σ(|ŷ − y|) = 0.5 + 0 + 1 = 1.5 MAE = mean(|ŷ − y|) = 1.5 / 3 = 1/2 = 0.5" in text


def test_weights_multiply_the_terms():
    text = words_of(tm.explain(**SMALL, count=[2, 1, 3], metric="mae"))
    assert "Σ(w·|ŷ − y|) = 2·0.5 + 1·0 + 3·1 = 4 MAE = mean(|ŷ − y|) = 4 / 6 = 2/3" in text


def test_rows_go_by_the_numbers_that_the_editor_shows(file):
    lines = ["Sales", "", "actual,predicted", *["10.5,11"] * 30, "", "NA,1", "20.5,90", *["10.5,11"] * 30]
    name = file("\n".join(lines))
    text = words_of(tm.explain(name, drop_missing=True, metric="mae"))
    assert "4 10.5 11 0.5" in text
    assert "… 36 20.5 90 69.5" in text
    later = words_of(tm.evaluate(name, drop_missing=True).metric("mae").explain())
    assert "No. among rows used" in later
    assert "… 31 20.5 90 69.5" in later


def test_a_report_keeps_its_own_copy_of_the_rows():
    truth = np.array(SMALL["truth"])
    report = tm.evaluate(truth=truth, predicted=SMALL["predicted"])
    truth[:] = 0
    assert report.metric("mae").explain().steps[-1].exact == "1/2"


def test_a_report_too_large_to_keep_its_rows_still_shows_the_sums(monkeypatch):
    monkeypatch.setattr(kept_rows, "MOST_KEPT_NUMBERS", 50)
    rows = {"truth": np.arange(1, 101), "predicted": np.arange(1, 101) + 0.5}
    report = tm.evaluate(**rows)
    assert "Σ(|ŷ − y|) ≈ 50" in str(report.metric("mae").explain())
    for metric in report.metrics.values():
        explained = metric.explain()
        assert "A report this large keeps no others" in words_of(explained)
        assert (explained.steps[-1].exact, explained.steps[-1].value) == (None, metric.value)
    assert tm.explain(**rows, metric="mae").steps[-1].exact == "1/2"


def test_undefined_values_show_the_cause():
    assert "|ŷ − y| / |y| = |1.5 − 0| / |0| = 1.5 / 0" in str(
        tm.explain(truth=[2, 0, 3], predicted=[2, 1.5, 3], metric="mape")
    )
    assert "= 1 − (1/4) / 0" in str(tm.explain(truth=[2, 2], predicted=[2.5, 1.5], task="regression", metric="r2"))


def test_losses():
    rows = {"truth": [1, 0], "score": [0.8, 0.4]}
    assert tm.explain(**rows, metric="brier").steps[-1].exact == "1/10"
    # −ln 0.8 = 0.22314, and −ln 0.6 = 0.51083.
    assert "0 1 1 0.8 ≈0.223144 1 0 0 0.4 ≈0.510826" in words_of(tm.explain(**rows, metric="log_loss"))
    certain = tm.explain(truth=[1, 0], score=[0.8, 1], metric="log_loss")
    assert "−ln(1 − 1) = ∞" in str(certain)
    assert certain.to_dict()["steps"][-1]["value"] is None


def test_small_values_keep_three_digits():
    assert "= 13/20000 = 0.00065" in words_of(tm.explain(truth=[1, 0], score=[0.98, 0.03], metric="brier"))


def test_a_weighted_median_shows_the_weight_passed():
    text = words_of(tm.explain(truth=[1, 2, 3], predicted=[2.5, 7, 12], weight=[10, 1, 1], metric="median_ae"))
    assert "0 1 2.5 10 1.5 10 1 2 7 11 5 1 2 3 12 12 9 1" in text
    assert "Here every case counts by its weight." in text


def test_top_two_lists_its_misses():
    chances = np.tile([0.5, 0.3, 0.2], (40, 1))
    truth = ["a"] * 30 + ["c"] + ["b"] * 9
    text = words_of(tm.explain(truth=truth, probabilities=chances, labels=list("abc"), metric="top_2_accuracy"))
    assert "… 30 c 0.2 2 0 0" in text
