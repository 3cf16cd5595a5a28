"""Losses of predicted probabilities, and top-k accuracy."""

import math
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.kinds import LossMetric, P, Y
from tallymark.compat.curves import read_scores
from tallymark.compat.definitions import named
from tallymark.compat.inputs import (
    flat,
    float_type,
    read_numbers,
    read_weights,
    require_finite,
    require_rows,
    row_sum_range,
)
from tallymark.compat.means import over_rows, share_of
from tallymark.compat.parameters import ARRAY, FLAG, NONE, Data, Label, between, checked, one_of
from tallymark.compat.problems import invalid, warn
from tallymark.compat.targets import Labels, column_classes, is_text, listed, read_labels, read_target
from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.formula import Var
from tallymark.core.kernels.parallel import BLOCK, in_blocks

_LOG_LOSS, _BRIER = named(LossMetric, "log_loss").term, named(LossMetric, "brier").term
_INDICATOR = Var("indicator")


def _read_probabilities(y_proba: Data, rows: int) -> Floats:
    """A matrix, or for the positive class alone one flat column."""
    chances = read_numbers(y_proba, "y_proba")
    require_rows(rows, chances, "y_proba")
    if not 0 <= chances.min() <= chances.max() <= 1:
        require_finite(chances, "y_proba")
        raise ValueError(f"y_proba must lie from 0 to 1; it runs from {chances.min()} to {chances.max()}.")
    # The type decides where log loss clips. scikit-learn keeps a narrow one only where NumPy or pandas declares it.
    declared = (
        list(y_proba.dtypes) if chances.ndim == 2 and hasattr(y_proba, "isna") else [getattr(y_proba, "dtype", None)]
    )
    chances = chances.astype(float_type(declared), copy=False)
    return chances.reshape(-1) if chances.size == rows else chances


def _classes(truth: Labels | NDArray[Any], labels: Data, chances: Floats) -> list[Any]:
    """The classes that the columns stand for, which are always in sorted order."""
    if not isinstance(truth, Labels):
        if labels is not None:
            raise invalid("labels does not go with an indicator matrix, whose columns are the classes.")
        classes = list(range(truth.shape[1]))
    elif labels is None:
        classes = truth.classes
    elif (classes := sorted(set(given := listed(labels)))) != given:
        if len(classes) != len(given):
            raise ValueError("labels names a class twice.")
        warn(f"The columns of y_proba are taken as {classes}, in sorted order and not that of labels.", UserWarning)
    columns = 2 if chances.ndim == 1 else chances.shape[1]
    if len(classes) != columns:
        raise invalid(f"y_proba is for {columns} classes, and there are {len(classes)}. Name every class in labels.")
    tolerance = math.sqrt(np.finfo(chances.dtype).eps)
    if chances.ndim == 2 and not np.allclose(row_sum_range(chances), 1, rtol=tolerance, atol=0):
        warn("Some rows of y_proba do not add up to 1. They are used as given.", UserWarning)
    return classes


@checked(y_proba=ARRAY | NONE, y_pred=ARRAY | one_of("deprecated"))
def log_loss(
    y_true: Data,
    y_proba: Data = None,
    *,
    normalize: bool = True,
    sample_weight: Data = None,
    labels: Data = None,
    y_pred: Data = "deprecated",
) -> float:
    """The mean of −ln p of the true class, or without `normalize` the sum.

    `y_proba` has a column for each sorted class, or is that of the greater of two. A probability is kept one machine
    epsilon of its own type away from 0 and 1. `y_pred` is the old name of `y_proba`.
    """
    if not isinstance(y_pred, str):
        if y_proba is not None:
            raise ValueError("y_pred is the old name of y_proba. Pass only y_proba.")
        warn("y_pred is the old name of y_proba, and scikit-learn 1.11 drops it. Pass y_proba.", FutureWarning)
        y_proba = y_pred
    truth = read_target(y_true, "y_true")
    chances = _read_probabilities(y_proba, len(truth))
    weights = read_weights(sample_weight, len(truth))
    classes = _classes(truth, labels, chances)
    epsilon = np.finfo(chances.dtype).eps
    term, columns = _LOG_LOSS, dict[Any, Any]({Y: 1.0})
    if not isinstance(truth, Labels):
        term, columns[_INDICATOR], chances = _INDICATOR * term, truth, _in_columns(chances)
    elif chances.ndim == 1:
        columns[Y] = truth.indices_in(classes)
    else:
        chances = _own(chances, truth.indices_in(classes))
    return over_rows(term, columns | {P: chances.clip(epsilon, 1 - epsilon)}, weights, normalize)


@checked(scale_by_half=FLAG | one_of("auto"))
def brier_score_loss(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data = None,
    pos_label: Label | None = None,
    labels: Data = None,
    scale_by_half: bool | Literal["auto"] = "auto",
) -> float:
    """The mean of (p − y)² summed over the classes, and by default halved where there are two.

    One column of `y_proba` is for `pos_label`; several are for the sorted classes.
    """
    truth = read_target(y_true, "y_true")
    chances = _read_probabilities(y_proba, len(truth))
    weights = read_weights(sample_weight, len(truth))
    if chances.ndim == 2:
        classes = _classes(truth, labels, chances)
        outcomes = truth.indicators(classes) if isinstance(truth, Labels) else truth
        loss = over_rows(_BRIER, {P: chances, Y: outcomes}, weights)
    else:
        loss = 2 * over_rows(_BRIER, {P: chances, Y: _positive_rows(truth, pos_label)}, weights)
    is_halved = chances.size <= 2 * len(truth) if scale_by_half == "auto" else scale_by_half
    return loss / 2 if is_halved else loss


def _positive_rows(truth: Labels | NDArray[Any], pos_label: Label | None) -> Mask:
    if not isinstance(truth, Labels) or len(truth.classes) > 2:
        raise ValueError("y_true has more than two classes, so y_proba needs a column for each.")
    if pos_label is None:
        if is_text(truth.classes):
            raise ValueError(f"Pass pos_label to say which of {truth.classes} the probabilities are for.")
        pos_label = 1 if truth.has_usual_positive else truth.classes[-1]
    return truth.rows_of(pos_label)


@checked(k=between(1, math.inf, Integral))
def top_k_accuracy_score(
    y_true: Data, y_score: Data, *, k: int = 2, normalize: bool = True, sample_weight: Data = None, labels: Data = None
) -> float:
    """The share of rows whose true class is among the `k` highest scores. Of tied classes, the later ranks higher.

    With two classes `y_score` is one column, cut at 0.5 if it lies from 0 to 1 and otherwise at 0.
    """
    truth = read_labels(y_true, "y_true")
    scores = read_scores(y_score, len(truth))
    weights = read_weights(sample_weight, len(truth), or_column=True)
    if len(truth.classes if labels is None else labels) <= 2:
        scores = flat(scores, "With two classes, y_score")
    classes = column_classes(truth, labels, 2 if scores.ndim == 1 else scores.shape[1])
    indices = truth.indices_in(classes)
    if k >= len(classes):
        warn(f"With k={k} and {len(classes)} classes every row is a hit, so the result says nothing.")
        hits = np.ones(len(truth), bool)
    elif scores.ndim == 1:
        hits = (scores > (0.5 if scores.min() >= 0 and scores.max() <= 1 else 0)) == indices
    else:
        parts = in_blocks(lambda rows: _ahead(scores[rows], indices[rows]), len(truth), 4 * BLOCK // len(classes) + 1)
        hits = np.concatenate(parts) < k
    return share_of(hits, weights, normalize)


def _ahead(scores: NDArray[Any], indices: Integers) -> Integers:
    own, is_later = _own(scores, indices)[:, None], np.arange(scores.shape[1]) > indices[:, None]
    counts: Integers = np.count_nonzero((scores > own) | ((scores == own) & is_later), axis=1)
    return counts


def _own(scores: NDArray[Any], indices: Integers) -> NDArray[Any]:
    return scores[np.arange(len(indices)), indices]


def _in_columns(chances: Floats) -> Floats:
    return chances if chances.ndim == 2 else np.column_stack([1 - chances, chances])
