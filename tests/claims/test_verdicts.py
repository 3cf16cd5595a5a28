"""Each wrong claim here is the slip itself, made by hand or by scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics
from support import IRIS, SPECIES, refused, words_of

import tallymark as tm

FLOWERS = {"matrix": IRIS, "labels": SPECIES}
SCREENING = {"matrix": "50 10; 5 35"}
ELEPHANT = {"truth": [0, 1, 1, 0, 0, 1, 0, 1, 0, 0], "score": [0.55, 0.95, 0.3, 0.8, 0.1, 0.85, 0.45, 0.7, 0.2, 0.4]}
TIED = {"truth": [1, 1, 1, 0, 0, 0, 0], "score": [0.9, 0.5, 0.5, 0.5, 0.3, 0.2, 0.1]}
SALES = {"truth": [3, 5, 4.5], "predicted": [2.5, 5, 5.5]}
NEVER_C = {"matrix": "4 1 0; 1 2 0; 2 0 0"}
PRECISIONS, RECALLS, _ = metrics.precision_recall_curve(ELEPHANT["truth"], ELEPHANT["score"])


def judged(data, claim):
    return tm.check(**data, claim=claim).claims[0]


@pytest.mark.parametrize(
    "number", ["0.923", "0,92", ".9", "92%", "92,3 %", "12/13", "24 / 26", "9.23e-1", "≈ 0.92", "0.9230769230769232"]
)
def test_right_to_its_own_digits(number):
    claim = judged(FLOWERS, f"recall[versicolor] = {number}")
    assert (claim.verdict, claim.cause, claim.exact, claim.label) == ("right", None, "12/13", "versicolor")


@pytest.mark.parametrize("number", ["0.920", "92.0%", "23/25", "0.9230769231769", "−0.92", "undefined", "inf"])
def test_wrong_to_its_own_digits(number):
    assert judged(FLOWERS, f"recall[versicolor]={number}").verdict == "wrong"


def test_a_half_rounds_up_whatever_its_float():
    # 0.285 is a little under its float, and −0.125 rounds away from 0.
    assert judged({"matrix": "1 1; 143 57"}, "recall=0.29").verdict == "right"
    assert judged({"truth": [1.125], "predicted": [1], "task": "regression"}, "bias=−0,13").verdict == "right"


def test_the_noise_of_floats_makes_no_claim_wrong():
    near = {"truth": [100000.1, 200000.2], "predicted": [100000.2, 200000.4], "task": "regression"}
    assert judged(near, f"mae={metrics.mean_absolute_error(near['truth'], near['predicted'])}").verdict == "right"
    assert judged(near, "mae=0.150001").verdict == "wrong"
    many = {"truth": [100000.1] * 30_000, "predicted": [100000.25] * 30_000, "task": "regression"}
    assert judged(many, "mae=0.2").verdict == "right"
    truth, score = np.arange(50) % 2, np.random.default_rng(0).random(50, np.float32)
    assert (
        judged({"truth": truth, "score": score}, f"brier={metrics.brier_score_loss(truth, score)}").verdict == "right"
    )


@pytest.mark.parametrize("claim", ["f1(versicolor)=0.96", 'F₁["versicolor"] = 0,96;', "f1_score[«versicolor»]: 96%."])
def test_other_ways_to_type_a_claim(claim):
    assert judged(FLOWERS, claim).verdict == "right"


def test_a_comma_before_three_digits_is_read_the_nearer_way():
    for error, number in ((1.234, "1,234"), (1234, "1,234"), (1234.5, "1 234,5"), (1234.5, "1,234.5")):
        assert judged({"truth": [0], "predicted": [error], "task": "regression"}, f"mae={number}").verdict == "right"


def test_no_value_and_an_infinite_one_can_be_claimed():
    assert judged(NEVER_C, "precision[2]=undefined").verdict == "right"
    assert judged({"truth": [1, 0], "score": [0, 0.2]}, "log_loss=∞").verdict == "right"


@pytest.mark.parametrize(
    ("data", "claim", "cause"),
    [
        (FLOWERS, "accuracy=0.966", "truncated"),
        (FLOWERS, "accuracy=96%", "truncated"),
        (FLOWERS, "f1[versicolor]=0.958", "rounded_early"),  # 2·0.92 / 1.92
        (FLOWERS, "weighted_precision=0.972", "rounded_early"),  # (24 + 6·0.86) / 30
        (ELEPHANT, "gini=0.580", "rounded_early"),  # 2·0.79 − 1
        (SALES, "rmse=0.648", "rounded_early"),  # √0.42
        (FLOWERS, "accuracy=96.7", "percent_sign"),
        (FLOWERS, "recall[virginica]=6/7", "transposed"),
        (SCREENING, "precision=0.875", "transposed"),
        (SCREENING, "precision=0.909", "other_class"),  # 50/55
        (FLOWERS, "macro_precision=0.971", "other_average"),
        (SCREENING, "accuracy=0.854", "other_average"),  # (50/60 + 35/40) / 2
        (FLOWERS, "weighted_precision=0.966", "other_average"),  # 29/30, cut off
        (FLOWERS, "macro_f1=0.9632", "f1_of_averages"),  # of 20/21 and 38/39
        (ELEPHANT, "roc_auc=0.208", "flipped"),
        (ELEPHANT, "gini=-7/12", "flipped"),
        (ELEPHANT, "roc_auc=17/24", "hard_labels"),  # (3/4 + 4/6) / 2
        (TIED, "accuracy=5/7", "strict_threshold"),
        (TIED, "roc_auc=10/12", "ties"),
        (TIED, "roc_auc=1.000", "ties"),
        (ELEPHANT, f"average_precision={metrics.auc(RECALLS, PRECISIONS)}", "trapezoid"),
        (NEVER_C, "macro_precision=13/21", "undefined_skipped"),  # (4/7 + 2/3) / 2
        (NEVER_C | {"undefined": "skip"}, "macro_precision=26/63", "undefined_as_zero"),
        (NEVER_C, "precision[2]=0", "undefined_as_zero"),
        (SALES, "smape=6.36%", "smape_scale"),
        (SALES, "rmse=0.417", "mse_for_rmse"),
        (SALES, f"r2={metrics.r2_score(SALES['predicted'], SALES['truth']):.4f}", "swapped"),
        (SALES, "bias=-1/6", "swapped"),
        (SCREENING, "specificity=1/6", "complement"),
        (SALES, f"r2={np.corrcoef(*SALES.values())[0, 1] ** 2:.4f}", "squared_correlation"),
        ({"truth": [1, 0], "score": [0.5, 0.75]}, "log_loss=1.50", "log_base"),
        (SALES, "mse=1.25", "sum_for_mean"),
        ({"matrix": "1 1; 5551 4449"}, "recall=0.45", "rounded_twice"),
        ({"matrix": "5 5; 1 5"}, "weighted_precision=0.713", "rounded_early"),  # 0.63·0.83 + 0.38·0.5
        ({"matrix": "5 5; 1 5"}, "macro_f1=0.620", "rounded_early"),  # 2·0.83·0.5 / 1.33 ≈ 0.62
        ({"truth": [0, 1, 1, 1, 0, 1], "score": [0.1, 0.6, 0.7, 0.5, 0.4, 0.4]}, "roc_auc=0.750", "hard_labels"),
        ({"truth": [100, 200], "predicted": [130, 240], "task": "regression"}, "mse=35,355", "mse_for_rmse"),
        (SCREENING, "accuracy=15%", "complement"),
        (ELEPHANT, "gini=0.792", "auc_for_gini"),
        ({"truth": [1, 0], "score": [0, 0.5]}, f"log_loss={metrics.log_loss([1, 0], [0, 0.5])}", "clipped"),
        (FLOWERS, "accuracy=0.5", "unknown"),
        (ELEPHANT, "roc_auc=0.654", "unknown"),
    ],
)
def test_the_slip_is_named(data, claim, cause):
    checked = tm.check(**data, claim=claim)
    assert (bool(checked), checked.claims[0].cause) == (False, cause)
    assert checked.to_text(lang="ru") != checked.to_text(lang="en")


def test_several_slips_are_listed_from_the_simplest():
    checked = tm.check(matrix="9 3; 7 1", claim="recall=0.12")
    assert [slip.cause for slip in checked.claims[0].slips] == ["truncated", "half_to_even"]
    assert "Any of these slips would give your answer" in words_of(checked)


def test_a_wrong_claim_gets_the_right_value_and_its_steps():
    text = words_of(tm.check(**FLOWERS, claim=["recall[versicolor]=0.5", "accuracy=29/30"]))
    assert "None of the slips that tallymark knows gives your answer." in text
    assert "Recall = TP / (TP + FN) = 12 / (12 + 1) = 12/13 ≈ 0.923" in text
    assert "Right: 1 of 2." in text


def test_a_label_may_hold_any_sign():
    rows = {"truth": [">=50K [a]", "b"], "predicted": [">=50K [a]", "b"]}
    assert judged(rows, "recall[>=50K [a]]=1").label == ">=50K [a]"


@pytest.mark.parametrize(
    ("claim", "code"),
    [
        ("accuracy", "bad_claim"),
        ("0.9", "bad_claim"),
        ("accuracy=high", "bad_claim_number"),
        ("accuracy=1/0", "bad_claim_number"),
        ("accuracy=1e999999999", "bad_claim_number"),
        ("точность=0,9", "ambiguous_metric"),
        ("recall=0.9", "metric_needs_label"),
        ("recall[rose]=0.9", "unknown_label"),
        ("accuracy[setosa]=0.9", "metric_has_no_class"),
        ("mae=1", "metric_not_measured"),
        ([], "no_claims"),
    ],
)
def test_bad_claims(claim, code):
    with refused(code):
        tm.check(**FLOWERS, claim=claim)
