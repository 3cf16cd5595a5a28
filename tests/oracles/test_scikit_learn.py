"""Inputs large enough to cross blocks and start threads."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics
from support import EXAMPLES, close, values

import tallymark as tm

ROWS = 250_000


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture(params=["plain", "weighted"])
def weight(request, random):
    return random.gamma(2, size=ROWS) if request.param == "weighted" else None


def agree(report, expected):
    found = values(report)
    assert {key: found[key] for key in expected} == close(expected, rel=1e-9)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("classes", [2, 7, 300, 2500])
def test_labels(classes, weight, random):
    truth = random.integers(0, classes, ROWS)
    predicted = np.where(random.random(ROWS) < 0.6, truth, random.integers(0, classes - 1, ROWS))
    report = tm.evaluate(truth=truth, predicted=predicted, weight=weight, task="classification", beta=0.5)
    same = {"y_true": truth, "y_pred": predicted, "sample_weight": weight}
    expected = {
        "accuracy": metrics.accuracy_score(**same),
        "balanced_accuracy": metrics.balanced_accuracy_score(**same),
        "mcc": metrics.matthews_corrcoef(**same),
        "kappa": metrics.cohen_kappa_score(truth, predicted, sample_weight=weight),
    }
    for how in ("macro", "weighted", "micro"):
        precision, recall, fbeta, _ = metrics.precision_recall_fscore_support(**same, beta=0.5, average=how)
        expected |= {f"{how}_precision": precision, f"{how}_recall": recall, f"{how}_fbeta": fbeta}
    agree(report, expected)
    if classes <= 2000:
        np.testing.assert_allclose(report.matrix, metrics.confusion_matrix(**same), rtol=1e-10)


@pytest.mark.parametrize(
    ("share", "digits", "dtype"), [(0.6, 12, "f8"), (0.6, 2, "f8"), (0.002, 4, "f4"), (0.999, 5, "f8")]
)
def test_scores_and_curves(share, digits, dtype, weight, random):
    truth = random.random(ROWS) < share
    score = (0.02 + 0.96 / (1 + np.exp(0.5 - truth - random.normal(size=ROWS)))).round(digits).astype(dtype)
    report = tm.evaluate(truth=truth, score=score, weight=weight)
    wide, weighted = score.astype("f8"), {"sample_weight": weight}
    expected = {
        "roc_auc": metrics.roc_auc_score(truth, wide, **weighted),
        "average_precision": metrics.average_precision_score(truth, wide, **weighted),
        "log_loss": metrics.log_loss(truth, wide, **weighted),
        "brier": metrics.brier_score_loss(truth, wide, **weighted),
        "f1": metrics.f1_score(truth, wide >= 0.5, **weighted),
    }
    if weight is None:
        expected["ks"] = ks_2samp(wide[truth], wide[~truth], method="asymp").statistic
    agree(report, expected)

    roc = metrics.roc_curve(truth, wide, drop_intermediate=False, **weighted)
    np.testing.assert_allclose(report.roc_curve(), roc, rtol=1e-9)
    precision, recall, thresholds = metrics.precision_recall_curve(truth, wide, **weighted)
    np.testing.assert_allclose(report.precision_recall_curve(), [precision[-2::-1], recall[-2::-1], thresholds[::-1]])


@pytest.mark.parametrize("classes", [3, 10])
def test_class_probabilities(classes, weight, random):
    truth = random.choice(classes, ROWS // 3, p=random.dirichlet(np.full(classes, 5)))
    weight = None if weight is None else weight[: len(truth)]
    chances = random.gamma(2 + 2 * np.eye(classes)[truth])
    chances /= chances.sum(axis=1, keepdims=True)
    report = tm.evaluate(truth=truth, probabilities=chances, labels=range(classes), weight=weight)
    weighted = {"sample_weight": weight}
    expected = {
        "accuracy": metrics.accuracy_score(truth, chances.argmax(axis=1), **weighted),
        "log_loss": metrics.log_loss(truth, chances, **weighted),
        "brier": metrics.brier_score_loss(truth, chances, **weighted),
        "top_2_accuracy": metrics.top_k_accuracy_score(truth, chances, **weighted),
        "macro_roc_auc": metrics.roc_auc_score(truth, chances, multi_class="ovr", **weighted),
        "weighted_roc_auc": metrics.roc_auc_score(truth, chances, multi_class="ovr", average="weighted", **weighted),
    }
    if weight is None:
        expected["ovo_roc_auc"] = metrics.roc_auc_score(truth, chances, multi_class="ovo")
    agree(report, expected)
    roc = metrics.roc_curve(truth == 2, chances[:, 2], drop_intermediate=False, **weighted)
    np.testing.assert_allclose(report.roc_curve(label=2), roc, rtol=1e-9)


def regression(truth, predicted, weight=None):
    same = {"y_true": truth, "y_pred": predicted, "sample_weight": weight}
    return {
        "mse": metrics.mean_squared_error(**same),
        "rmse": metrics.root_mean_squared_error(**same),
        "mae": metrics.mean_absolute_error(**same),
        "r2": metrics.r2_score(**same),
        "mape": metrics.mean_absolute_percentage_error(**same),
        "median_ae": metrics.median_absolute_error(**same),
        "rmsle": metrics.root_mean_squared_log_error(**same),
        "max_error": metrics.max_error(truth, predicted),
    }


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_regression_and_its_baseline(dtype, weight, random):
    truth = random.lognormal(3, 1, ROWS).astype(dtype)
    predicted = (truth * random.lognormal(0, 0.3, ROWS)).astype(dtype)
    report = tm.evaluate(truth=truth, predicted=predicted, weight=weight)
    truth = truth.astype("f8")
    agree(report, regression(truth, predicted.astype("f8"), weight))
    guess = regression(truth, np.full(ROWS, np.average(truth, weights=weight)), weight)
    assert {name: report.to_dict()["baseline"]["metrics"][name] for name in guess} == close(guess, rel=1e-9)


@pytest.mark.parametrize("model", ["logistic", "forest"])
def test_real_binary_predictions(model):
    table = pd.read_csv(EXAMPLES / "breast_cancer.csv")
    truth = table["diagnosis"] == "malignant"
    report = tm.evaluate(EXAMPLES / "breast_cancer.csv", truth="diagnosis", score=model, positive="malignant")
    expected = {
        "roc_auc": metrics.roc_auc_score(truth, table[model]),
        "mcc": metrics.matthews_corrcoef(truth, table[model] >= 0.5),
    }
    agree(report, expected)


def test_real_multiclass_and_regression_predictions():
    digits, diabetes = (pd.read_csv(EXAMPLES / name) for name in ("digits.csv", "diabetes.csv"))
    report = tm.evaluate(EXAMPLES / "digits.csv", truth="digit", predicted="bayes")
    assert report.matrix == metrics.confusion_matrix(digits["digit"], digits["bayes"]).tolist()
    report = tm.evaluate(EXAMPLES / "diabetes.csv", truth="progression", predicted="forest")
    agree(report, regression(diabetes["progression"], diabetes["forest"]))
