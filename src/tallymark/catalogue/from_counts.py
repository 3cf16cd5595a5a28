"""Measure the metrics of predicted labels from a confusion matrix."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tallymark.arrays import Floats
from tallymark.catalogue.definitions import of_kind
from tallymark.catalogue.kinds import BETA, FN, FP, TN, TP, Average, CountMetric, MatrixMetric, TruthAverage
from tallymark.catalogue.ranking import unit_scale
from tallymark.catalogue.results import ClassValues, Measured, Value
from tallymark.formula import Expr, Operation, aggregates, compute, walk, write
from tallymark.tallies import Confusion
from tallymark.text import Message

_OUTCOMES: tuple[Expr, ...] = (TP, FP, FN, TN)
# What it means when the counts in a denominator are all 0.
_CAUSES: dict[frozenset[Expr], str] = {
    frozenset({TP, FP}): "never_predicted",
    frozenset({TP, FN}): "never_true",
    frozenset({TN, FN}): "always_predicted",
    frozenset({TN, FP}): "always_true",
    frozenset({TP, FP, FN}): "never_seen",
}


def measure_counts(
    confusion: Confusion, names: Sequence[str], positive: int | None, beta: float, skip_undefined: bool
) -> Measured:
    tp, fp, fn, _ = confusion.outcomes
    support, seen = tp + fn, tp + fp + fn > 0
    scale = unit_scale(confusion.total)
    counts = {name: outcome * scale for name, outcome in zip(_OUTCOMES, confusion.outcomes, strict=True)}
    each: dict[Expr, Any] = {BETA: beta, **counts}
    pooled: dict[Expr, Any] = {BETA: beta, **{name: values[seen].sum() for name, values in counts.items()}}

    measured = Measured()
    for metric in of_kind(CountMetric):
        values = measured.by_class[metric.name] = _class_values(metric, each, names)
        if positive is not None:
            measured.overall[metric.name] = values[positive]
        if gaps := [place for place in values.reasons if seen[place]]:
            measured.gaps_in_averages[metric.name] = gaps

    for whole in of_kind(MatrixMetric):
        sums: dict[Expr, Any] = {part: compute(part.term, each)[seen].sum() for part in aggregates(whole.expression)}
        number = compute(whole.expression, sums)
        measured.overall[whole.name] = (
            _why_no_value(support, tp + fp, names) if math.isnan(number) else Value.of(number, whole.bounds)
        )

    for plain in of_kind(TruthAverage):
        numbers = measured.by_class[plain.base.name].numbers
        measured.overall[plain.name] = Value.of(numbers[support > 0].mean(), plain.bounds)

    for average in of_kind(Average):
        if not isinstance(average.base, CountMetric):
            continue
        if average.how == "micro":
            number = compute(average.base.expression, pooled)
        else:
            shares = support * scale if average.how == "weighted" else seen.astype(np.float64)
            number = _average(average.base, measured.by_class[average.base.name].numbers, shares, skip_undefined)
        measured.overall[average.name] = (
            Value.undefined("nothing_to_average") if math.isnan(number) else Value.of(number, average.bounds)
        )
    return measured


def _class_values(metric: CountMetric, counts: dict[Expr, Any], names: Sequence[str]) -> ClassValues:
    numbers = compute(metric.expression, counts)
    undefined = ~np.isfinite(numbers)
    reasons: dict[int, Message] = {}
    denominators = [
        part.right for part in walk(metric.expression) if isinstance(part, Operation) and part.operator == "/"
    ]
    for denominator in denominators if undefined.any() else ():
        cause = _CAUSES.get(frozenset(walk(denominator)) & frozenset(_OUTCOMES), "zero_denominator")
        symbols = write(denominator, "en")
        for place in np.flatnonzero(undefined & (compute(denominator, counts) == 0)).tolist():
            reasons[place] = Message(f"reasons.{cause}", label=names[place], denominator=symbols)
    return ClassValues(np.where(undefined, np.nan, numbers), reasons)


def _average(base: CountMetric, numbers: Floats, shares: Floats, skip_undefined: bool) -> float:
    undefined = np.isnan(numbers)
    if skip_undefined:
        shares = np.where(undefined, 0, shares)
    counted = shares > 0
    if not counted.any():
        return math.nan
    return float(np.average(np.where(undefined, base.worst, numbers)[counted], weights=shares[counted]))


def _why_no_value(in_truth: Floats, predicted: Floats, names: Sequence[str]) -> Value:
    for amounts, cause in ((in_truth, "always_true"), (predicted, "always_predicted")):
        if np.count_nonzero(amounts) == 1:
            return Value.undefined(cause, label=names[int(amounts.argmax())])
    return Value.undefined("out_of_range")
