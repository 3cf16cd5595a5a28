"""The peers' ways to the same numbers, each returned under tallymark's names for them.

Run as a script, it is the whole-process peer: `python peers.py pandas|polars FILE` reads a CSV and prints JSON.
Each peer imports its own library, so that no process pays for another's.
"""

import json
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np


def sklearn_binary(truth: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None) -> dict[str, float]:
    """The fewest calls that give these numbers; MCC, kappa and the rest would each take another."""
    from sklearn import metrics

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


def sklearn_segments(truth: np.ndarray, score: np.ndarray, segments: np.ndarray) -> dict[str, np.ndarray]:
    """It gives no intervals, and tallymark is timed with them."""
    import pandas as pd
    from sklearn import metrics

    def of_segment(rows: pd.DataFrame) -> pd.Series:
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(rows.y, rows.p >= 0.5, average="binary")
        return pd.Series(
            {
                "precision": precision,
                "recall": recall,
                "f1": f1,
                "roc_auc": metrics.roc_auc_score(rows.y, rows.p),
                "average_precision": metrics.average_precision_score(rows.y, rows.p),
                "log_loss": metrics.log_loss(rows.y, rows.p),
            }
        )

    found = pd.DataFrame({"y": truth, "p": score}).groupby(segments).apply(of_segment)
    return {name: column.to_numpy() for name, column in found.items()}


def sklearn_classes(truth: Any, predicted: Any, make: Callable[..., dict] | None = None) -> dict[str, float]:
    """`make` takes the place of scikit-learn's own function."""
    from sklearn import metrics

    report = (make or metrics.classification_report)(truth, predicted, output_dict=True, zero_division=0)
    names = {"precision": "precision", "recall": "recall", "f1": "f1-score"}
    averages = {
        f"{how}_{ours}": report[f"{how} avg"][theirs]
        for how in ("micro", "macro", "weighted", "samples")
        if f"{how} avg" in report
        for ours, theirs in names.items()
    }
    return averages | ({"accuracy": report["accuracy"]} if "accuracy" in report else {})


def sklearn_regression(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    from sklearn import metrics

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
    reader, file = sys.argv[1:]
    table = import_module(reader).read_csv(file)
    if reader == "pandas":
        values = sklearn_binary(table["y_true"].to_numpy(), table["y_score"].to_numpy())
    else:
        values = rapidstats_binary(table["y_true"], table["y_score"])
    print(json.dumps({"metrics": {name: {"value": float(value)} for name, value in values.items()}}))
