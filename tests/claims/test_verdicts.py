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
        (SCREENING, "f1=7/17", "forgot_the_two"),
        (SCREENING, "f1=0.413", "forgot_the_two"),  # 0.78·0.88 / 1.66
        (SCREENING, "f1=35/50", "forgot_the_two"),
        (FLOWERS, "macro_f1=0.481", "forgot_the_two"),  # (1 + 24/25 + 12/13) / 6
        (SCREENING, "f1=0.826", "arithmetic_mean"),  # (7/9 + 7/8) / 2, though 2·(7/9)·0.88 / (7/9 + 0.88) fits too
        (SCREENING, "f1=(0.78+0.88)/2", "arithmetic_mean"),
        (SCREENING, "f1=2*0.78*0.88/(0.78+0.88)", "rounded_early"),
        (SCREENING, "specificity=0.50", "divided_by_all"),
        (FLOWERS, "precision[versicolor]=12/30", "divided_by_all"),
        (SCREENING, "accuracy=35%", "part_of_diagonal"),
        (SCREENING, "recall=50/55", "matrix_layout"),
        (SCREENING, "TP=50", "other_class"),
        (SCREENING, "FN=10", "transposed"),
        (SCREENING, "precision=0.850", "other_metric"),
        (SCREENING, "recall=35/40=0.857", "miscalculated"),
        (SALES, "rmse=0.500", "other_metric"),
        (SALES, "mae=1/6", "no_absolute_value"),
        (SALES, "mae=-0.17", "no_absolute_value"),
        (SALES, "mape=1.85%", "no_absolute_value"),  # (−1/6 + 2/9) / 3
        (SALES, "mse=0.625", "n_minus_one"),
        (SALES, "rmse=0.791", "n_minus_one"),  # √0.625
        (SALES, "r2=8/13", "n_minus_one"),  # 1 − (1.25/3) / (13/12)
        (SALES, "r2=15/26", "complement"),
        (SALES, "rmse=1.118", "sum_for_mean"),  # √1.25
        (FLOWERS, "accuracy=0.5", "unknown"),
        (ELEPHANT, "roc_auc=0.654", "unknown"),
    ],
)
def test_the_slip_is_named(data, claim, cause):
    checked = tm.check(**data, claim=claim)
    assert (bool(checked), checked.claims[0].cause) == (False, cause)
    assert checked.to_text(lang="ru") != checked.to_text(lang="en")


def test_several_slips_are_listed_from_the_likeliest():
    checked = tm.check(matrix="9 3; 7 1", claim="recall=0.12")
    assert [slip.cause for slip in checked.claims[0].slips] == ["truncated", "half_to_even"]
    assert "Any of these mistakes would give your answer" in words_of(checked)


def test_a_slip_that_gives_another_metric_names_it():
    (slip,) = judged(SCREENING, "precision=7/8").slips
    assert (slip.cause, '"Recall' in slip.message) == ("transposed", True)


def test_early_rounding_is_shown_as_a_person_writes_it():
    slips = tm.check(**SCREENING, claim="f1=0,827", lang="ru").claims[0].slips
    assert slips[0].cause == "rounded_early"
    assert "2·0,78·0,88 / (0,78 + 0,88) ≈ 0,827." in slips[0].message


def test_a_matrix_typed_with_tp_first_explains_every_claim_and_the_advice_works():
    claims = ["precision=35/45", "recall=35/40", "f1=70/85"]
    checked = tm.check(matrix="35 10; 5 50", claim=claims)
    assert [claim.cause for claim in checked.claims] == ["matrix_layout"] * 3
    assert '--rows predicted, name "0" in --positive' in checked.claims[0].slips[0].message
    assert tm.check(matrix="35 10; 5 50", claim=claims, rows="predicted", positive=0)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        *((f"recall={number}", "wrong") for number in ("1", "1.0", "100%", "1e0")),
        *((f"fnr={number}", "wrong") for number in ("0", "0,0", "0 %")),
        *((claim, "right") for claim in ("recall=1.00", "recall≈1", "recall≈100%", "fnr=0.00")),
        *((claim, "right") for claim in ("precision=1", "precision=100%", "fpr=0")),
        ("npv≈0", "wrong"),
        ("youden=1", "wrong"),
    ],
)
def test_a_bare_0_or_1_is_exact(claim, verdict):
    # Recall is 0.996, precision 1 and NPV 0.2.
    assert judged({"matrix": "1 0; 4 996"}, claim).verdict == verdict


def test_only_a_share_is_exact_when_bare():
    assert judged({"matrix": "1 9; 9 1"}, "mcc=-1").cause == "too_few_digits"
    assert judged(SALES, "mae=1").verdict == "right"


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        *((claim, None) for claim in ("accuracy=0.85", "recall=87.5%", "f1=0.8235", "f1=14/17", "f1=0.82353", "TP=35")),
        *((claim, "too_few_digits") for claim in ("recall=0.9", "recall=88%", "f1=0.824", "f1=82.4%")),
        ("f1=0.41", "forgot_the_two"),
        ("f1=2*0.778*0.875/(0.778+0.875)", "rounded_early"),  # 0.8237
    ],
)
def test_an_answer_with_too_few_digits_is_judged_at_those_asked_for(claim, cause):
    assert judged(SCREENING | {"digits": 4}, claim).cause == cause


def test_digits_on_the_command_line(command):
    done = command("check", "--matrix", "50 10; 5 35", "--claim", "recall=0.9", "--digits", "3")
    assert (done.status, "at least 3 decimal places" in " ".join(done.out.split())) == (1, True)


@pytest.mark.parametrize("digits", [-1, 13, 2.5, "two", True])
def test_bad_digits(digits):
    with refused("bad_digits", str(digits)):
        tm.check(**SCREENING, claim="TP=35", digits=digits)


def test_a_wrong_claim_gets_the_right_value_and_its_steps():
    text = words_of(tm.check(**FLOWERS, claim=["recall[versicolor]=0.5", "accuracy=29/30"]))
    assert "None of the usual mistakes gives your answer." in text
    assert "Recall = TP / (TP + FN) = 12 / (12 + 1) = 12/13 ≈ 0.923" in text
    assert "Right answers: 1 of 2." in text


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
