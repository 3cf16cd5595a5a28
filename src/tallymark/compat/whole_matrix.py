"""The confusion matrix, and the metrics that sum it up in one number."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.definitions import ACCURACY, FPR, KAPPA, MCC, RECALL, SPECIFICITY
from tallymark.catalogue.kinds import FN, FP, OUTCOMES, TN, TP, CountMetric
from tallymark.catalogue.ranking import unit_scale
from tallymark.compat.definitions import named
from tallymark.compat.inputs import as_counts, require_total
from tallymark.compat.means import share_of
from tallymark.compat.pairs import ManyLabels, OneLabel, Pair, read_one_label, read_pair
from tallymark.compat.parameters import MULTILABEL, NAN, Data, Rule, between, checked, one_of
from tallymark.compat.problems import warn, warn_unless_finite
from tallymark.compat.targets import indices_of, listed
from tallymark.core.formula import Expr, Operation, aggregates, compute
from tallymark.core.kernels import Confusion


def _matrix(pair: OneLabel, labels: Data = None) -> Confusion:
    """Over `labels` in their order, without the rows that have another label on either side."""
    confusion = pair.confusion
    if labels is not None:
        wanted = listed(labels)
        if set(wanted).isdisjoint(pair.in_truth):
            raise ValueError("labels must name at least one class that the truth has.")
        indices = indices_of(pair.classes, wanted)
        rows, columns = indices[confusion.rows], indices[confusion.columns]
        kept = (rows >= 0) & (columns >= 0)
        confusion = Confusion(len(wanted), rows[kept], columns[kept], confusion.amounts[kept])
    if confusion.size == 1:
        warn("There is only one label, so the confusion matrix is 1 × 1. Name every class in labels.", UserWarning)
    return confusion


def _counts(confusion: Confusion) -> dict[Expr, Any]:
    scale = unit_scale(confusion.total)
    return {name: outcome * scale for name, outcome in zip(OUTCOMES, confusion.outcomes, strict=True)}


def _fraction(expression: Expr, confusion: Confusion) -> tuple[float, float]:
    """The value of a metric of the whole matrix, and its denominator."""
    assert isinstance(expression, Operation)
    counts = _counts(confusion)
    sums: dict[Expr, Any] = {part: compute(part.term, counts).sum() for part in aggregates(expression)}
    return float(compute(expression, sums)), float(sums[expression.right])


@checked(normalize=one_of("true", "pred", "all", None))
def confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    sample_weight: Data = None,
    normalize: Literal["true", "pred", "all"] | None = None,
) -> NDArray[Any]:
    """Rows are the truth, in the order of `labels` or sorted. `normalize` divides by rows, columns or the total."""
    matrix = _matrix(read_one_label(y_true, y_pred, sample_weight), labels).dense()
    if normalize is None:
        return as_counts(matrix, sample_weight)
    with np.errstate(all="ignore"):
        matrix /= matrix.sum({"true": 1, "pred": 0, "all": None}[normalize], keepdims=True)
    return np.nan_to_num(matrix)


def _right_rows(pair: Pair, normalize: bool) -> float:
    if isinstance(pair, ManyLabels):
        return share_of(pair.wrong_by_row() == 0, pair.weights, normalize)
    if not normalize:
        return float(pair.confusion.outcomes.tp.sum())
    require_total(pair.confusion.total)
    return _fraction(ACCURACY.expression, pair.confusion)[0]


@checked(**MULTILABEL)
def accuracy_score(y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data = None) -> float:
    """The share of rows that are right, or without `normalize` their number. A multilabel row must be wholly right."""
    return _right_rows(read_pair(y_true, y_pred, sample_weight), normalize)


@checked(**MULTILABEL)
def zero_one_loss(y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data = None) -> float:
    """The share of rows that are not wholly right, or without `normalize` their number."""
    pair = read_pair(y_true, y_pred, sample_weight)
    if isinstance(pair, ManyLabels):
        loss = share_of(pair.wrong_by_row() > 0, pair.weights, normalize)
    else:
        loss = _wrong_rows(pair, normalize)
    return loss if normalize or sample_weight is None else np.float64(loss)


@checked(**MULTILABEL)
def hamming_loss(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> float:
    """The share of labels that are wrong; each cell of an indicator matrix is one label."""
    pair = read_pair(y_true, y_pred, sample_weight)
    if isinstance(pair, ManyLabels):
        loss = share_of(pair.wrong_by_row(), pair.weights) / len(pair.classes)
        return loss if sample_weight is None else np.float64(loss)
    return _wrong_rows(pair, normalize=True)


def _wrong_rows(pair: OneLabel, normalize: bool) -> float:
    return float(pair.confusion.outcomes.fn.sum()) / (require_total(pair.confusion.total) if normalize else 1)


@checked()
def balanced_accuracy_score(y_true: Data, y_pred: Data, *, sample_weight: Data = None, adjusted: bool = False) -> float:
    """The mean recall over the classes in the truth. With `adjusted`, chance scores 0 and perfection still 1."""
    recalls = compute(RECALL.expression, _counts(_matrix(read_one_label(y_true, y_pred, sample_weight))))
    if np.isnan(recalls).any():
        warn("Some classes are absent from y_true or weigh nothing there, and are left out of the mean.", UserWarning)
        recalls = recalls[~np.isnan(recalls)]
    with np.errstate(all="ignore"):
        chance = np.divide(1, len(recalls)) if adjusted else 0
        score = float((recalls.sum() / len(recalls) - chance) / (1 - chance))
    warn_unless_finite(score, "too few classes in y_true have any weight")
    return score


@checked()
def matthews_corrcoef(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> float:
    """The correlation of predicted with true classes, from −1 to 1. It is 0 where either side has one class."""
    value, denominator = _fraction(MCC.expression, _matrix(read_one_label(y_true, y_pred, sample_weight)))
    if denominator == 0:
        return 0.0
    warn_unless_finite(value, "negative weights make a variance negative")
    return value


@checked(weights=one_of("linear", "quadratic", None), replace_undefined_by=between(-1, 1) | NAN)
def cohen_kappa_score(
    y1: Data,
    y2: Data,
    *,
    labels: Data = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: Data = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Agreement beyond chance. With `weights`, a miss costs the gap between the classes' indices, or its square."""
    confusion = _matrix(read_one_label(y1, y2, sample_weight, ("y1", "y2")), labels)
    if weights is None:
        value, by_chance = _fraction(KAPPA.expression, confusion)
    else:
        value, by_chance = _weighted_kappa(confusion, 1 if weights == "linear" else 2)
    if by_chance == 0 or confusion.total == 0:
        warn(f"Kappa is undefined, as chance alone could give no disagreement. It counts as {replace_undefined_by}.")
        return replace_undefined_by
    return value


def _weighted_kappa(confusion: Confusion, power: int) -> tuple[float, float]:
    counts, indices = _counts(confusion), np.arange(confusion.size, dtype=np.float64)
    first, second = counts[TP] + counts[FN], counts[TP] + counts[FP]
    costs = np.abs(indices[:, None] - indices) ** power
    by_chance = float(first @ costs @ second)
    observed = float((costs[confusion.rows, confusion.columns] * confusion.amounts).sum()) * unit_scale(confusion.total)
    return (1 - observed * float(first.sum()) / by_chance if by_chance else math.nan), by_chance


# Each ratio, the count that it cannot do without, and what may stand in for it.
_RATIOS = {
    "LR+": (RECALL.expression / FPR.expression, FP, between(1, math.inf) | NAN),
    "LR-": (named(CountMetric, "fnr").expression / SPECIFICITY.expression, TN, between(0, 1) | NAN),
}
_FOR_EACH_RATIO = Rule(
    "a dict with 'LR+' from 1 up and 'LR-' from 0 to 1",
    lambda value: isinstance(value, dict) and all(rule.allows(value.get(key)) for key, (*_, rule) in _RATIOS.items()),
)


@checked(**MULTILABEL, replace_undefined_by=one_of(1) | NAN | _FOR_EACH_RATIO)
def class_likelihood_ratios(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    sample_weight: Data = None,
    replace_undefined_by: float | dict[str, float] = np.nan,
) -> tuple[float, float]:
    """LR+ = TPR / FPR and LR− = FNR / TNR. The positive class is the second of `labels`, or the greater."""
    pair = read_one_label(y_true, y_pred, sample_weight)
    if len(pair.classes) > 2 or (confusion := _matrix(pair, labels)).size != 2:
        raise ValueError("Likelihood ratios need exactly two classes. If the data has one, name both in labels.")
    counts = {name: outcome[1] for name, outcome in _counts(confusion).items()}
    if counts[TP] + counts[FN] == 0:
        warn("Likelihood ratios are undefined, as nothing is truly positive.")

    def ratio(name: str) -> float:
        expression, needed, _ = _RATIOS[name]
        if counts[needed] == 0:
            stand_in = replace_undefined_by[name] if isinstance(replace_undefined_by, dict) else replace_undefined_by
            warn(f"{name} is undefined, as {'FP' if needed is FP else 'TN'} is 0. It counts as {stand_in}.")
            return float(stand_in)
        return float(compute(expression, counts))

    return ratio("LR+"), ratio("LR-")
