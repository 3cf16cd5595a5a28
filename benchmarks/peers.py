"""The peers' ways to the same numbers, each returned under tallymark's names for them.

Run as a script, it is the whole-process peer: `python peers.py FILE` reads a CSV with pandas and prints JSON.
"""

import json
import sys

import numpy as np
from sklearn import metrics


def sklearn_binary(truth: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None) -> dict[str, float]:
    """The fewest calls that give these numbers; MCC, kappa and the rest would each take another."""
    predicted, weighted = (score >= 0.5).astype(truth.dtype), {"sample_weight": weight}
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(truth, predicted, average="binary", **weighted)
    (tn, fp), (fn, tp) = metrics.confusion_matrix(truth, predicted, **weighted)
    return {
        "accuracy": (tp + tn) / (tp + tn + fp + fn),
        "specificity": tn / (tn + fp),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "roc_auc": metrics.roc_auc_score(truth, score, **weighted),
        "average_precision": metrics.average_precision_score(truth, score, **weighted),
        "log_loss": metrics.log_loss(truth, score, **weighted),
        "brier": metrics.brier_score_loss(truth, score, **weighted),
    }


def rapidstats_binary(truth: np.ndarray, score: np.ndarray) -> dict[str, float]:
    """It has no log loss, so it does less than the others."""
    from rapidstats import metrics as rapid

    matrix = rapid.confusion_matrix(truth, score >= 0.5)
    return {
        "accuracy": matrix.acc,
        "precision": matrix.precision,
        "recall": matrix.tpr,
        "mcc": matrix.mcc,
        "roc_auc": rapid.roc_auc(truth, score),
        "average_precision": rapid.average_precision(truth, score),
        "brier": rapid.brier_loss(truth, score),
    }


def sklearn_classes(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    report = metrics.classification_report(truth, predicted, output_dict=True)
    names = {"precision": "precision", "recall": "recall", "f1": "f1-score"}
    averages = {
        f"{how}_{ours}": report[f"{how} avg"][theirs] for how in ("macro", "weighted") for ours, theirs in names.items()
    }
    return {"accuracy": report["accuracy"], **averages}


def sklearn_regression(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    return {
        "mse": metrics.mean_squared_error(truth, predicted),
        "mae": metrics.mean_absolute_error(truth, predicted),
        "r2": metrics.r2_score(truth, predicted),
        "mape": metrics.mean_absolute_percentage_error(truth, predicted),
        "max_error": metrics.max_error(truth, predicted),
        "median_ae": metrics.median_absolute_error(truth, predicted),
        "rmsle": metrics.root_mean_squared_log_error(truth, predicted),
    }


if __name__ == "__main__":
    import pandas as pd

    table = pd.read_csv(sys.argv[1])
    values = sklearn_binary(table["y_true"].to_numpy(), table["y_score"].to_numpy())
    print(json.dumps({"metrics": {name: {"value": float(value)} for name, value in values.items()}}))
