"""The cases of `tallymark.compat`: each function against its namesake in scikit-learn."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import samples
from harness import Case, call, process
from rapidstats import metrics as rapid
from sklearn import metrics

from tallymark import compat

MACRO = {"average": "macro"}


def versus(name: str, shape: str, target: float, *arguments: Any, **keywords: Any) -> Case:
    ours, theirs = (call(getattr(module, name), *arguments, **keywords) for module in (compat, metrics))
    return Case(f"`{name}`{shape and ', '}{shape}", ours, [("scikit-learn", theirs, target)], tolerance=1e-12)


def sort_alone(scores: np.ndarray) -> dict[str, float]:
    np.sort(scores)
    return {}


def usual_shapes(rows: int) -> Iterator[Case]:
    truth, score = samples.scored(rows)
    area, precision = (
        versus("roc_auc_score", "", 20, truth, score),
        versus("average_precision_score", "", 10, truth, score),
    )
    area.peers += [
        ("rapidstats", call(rapid.roc_auc, truth, score), 5),
        ("`np.sort`", call(sort_alone, score), 1 / 2.5),
    ]
    precision.peers += [("rapidstats", call(rapid.average_precision, truth, score), 3)]
    yield from (area, precision)

    names = np.array([f"class {number}" for number in range(10)])
    texts = [names[side[: rows // 10]] for side in samples.labelled(rows)]
    for shape, sides in (
        ("10 classes", samples.labelled(rows)),
        (f"{rows // 10:,} text labels in pandas", [pd.Series(side) for side in texts]),
        (f"{rows // 10:,} text labels in Polars", [pl.Series(side) for side in texts]),
    ):
        yield versus("confusion_matrix", shape, 20, *sides)
        yield versus("f1_score", f"macro, {shape}", 20, *sides, **MACRO)

    yield from (versus(name, "", 2, *samples.forecast(rows)) for name in ("mean_squared_error", "r2_score"))
    yield versus("f1_score", "1,000 rows", 10, truth[:1000], (score[:1000] >= 0.5).astype(int), loops=200)
    yield versus("roc_auc_score", "1,000 rows", 10, truth[:1000], score[:1000], loops=200)
    ours, theirs = (process("-c", f"import {module}") for module in ("tallymark.compat", "sklearn.metrics"))
    yield Case("import, whole process", ours, [("scikit-learn", theirs, 5)])


def awkward_shapes(rows: int) -> Iterator[Case]:
    """None may be slower than scikit-learn."""
    (truth, score), weighted = samples.scored(rows), {"sample_weight": samples.weights(rows)}
    rare = samples.scored(rows, positives=0.001)
    for name in ("roc_auc_score", "average_precision_score"):
        case = versus(name, "weights", 1, truth, score, **weighted)
        # Running sums of millions of weights round differently in a different order.
        case.tolerance = 1e-10
        yield case
        yield versus(name, "101 distinct scores", 1, truth, score.round(2))
        yield versus(name, "0.1% positives", 1, *rare)
        yield versus(name, "float32", 1, truth, score.astype(np.float32))
    yield from (versus(name, "", 1, truth, score) for name in ("roc_curve", "log_loss", "brier_score_loss"))

    yield versus("f1_score", "macro, weights", 1, *samples.labelled(rows), **MACRO, **weighted)
    yield versus("confusion_matrix", "1,000 classes", 1, *samples.labelled(rows, 1000))
    yield versus("f1_score", "macro, 1,000 classes", 1, *samples.labelled(rows, 1000), **MACRO)
    indicators = np.random.default_rng(0).random((2, rows // 10, 10)) < 0.3
    yield versus("f1_score", f"macro, {rows // 10:,} rows of 10 indicators", 1, *indicators, **MACRO)

    for classes in (10, 1000):
        sides = samples.with_probabilities(max(rows // classes, classes), classes)
        shape = f"{len(sides[0]):,} rows of {classes:,} probabilities"
        yield versus("roc_auc_score", f"ovr, {shape}", 1, *sides, multi_class="ovr")
        if classes == 10:
            yield versus("roc_auc_score", f"ovo, {shape}", 1, *sides, multi_class="ovo")
        yield from (versus(name, shape, 1, *sides) for name in ("log_loss", "brier_score_loss", "top_k_accuracy_score"))

    amounts = samples.forecast(rows)
    for name in ("mean_squared_error", "r2_score"):
        yield versus(name, "weights", 1, *amounts, **weighted)
        yield versus(
            name,
            f"{rows // 10:,} rows of 10 outputs",
            1,
            *(side[: rows // 10 * 10].reshape(-1, 10) for side in amounts),
        )
        case = versus(name, "float32", 1, *(side.astype(np.float32) for side in amounts))
        # scikit-learn sums in float32.
        case.tolerance = 1e-5
        yield case
    yield from (versus(name, "", 1, *amounts) for name in ("median_absolute_error", "mean_absolute_percentage_error"))
