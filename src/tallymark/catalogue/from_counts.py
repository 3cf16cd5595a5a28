"""Measure the metrics of predicted labels from a confusion matrix."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tallymark.catalogue.definitions import of_kind
from tallymark.catalogue.kinds import FN, FP, OUTCOMES, TN, TP, CountMetric, Definition, MatrixMetric
from tallymark.catalogue.over_classes import OverClasses, is_of_labels
from tallymark.catalogue.ranking import unit_scale
from tallymark.catalogue.results import ClassValues, Measured, Value
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr, Operation, compute, walk, write
from tallymark.core.kernels import Confusion
from tallymark.core.text import Message

# What it means when the counts in a denominator are all 0.
_CAUSES: dict[frozenset[Expr], str] = {
    frozenset({TP, FP}): "never_predicted",
    frozenset({TP, FN}): "never_true",
    frozenset({TN, FN}): "always_predicted",
    frozenset({TN, FP}): "always_true",
    frozenset({TP, FP, FN}): "never_seen",
}


def measure_counts(
    confusion: Confusion,
    names: Sequence[str],
    positive: int | None,
    metrics: Iterable[Definition],
    skip_undefined: bool,
) -> Measured:
    tp, fp, fn, _ = confusion.outcomes
    support, seen = tp + fn, tp + fp + fn > 0
    scale = unit_scale(confusion.total)
    counts = {name: outcome * scale for name, outcome in zip(OUTCOMES, confusion.outcomes, strict=True)}
    metrics = list(metrics)

    measured = Measured()
    for metric in of_kind(CountMetric, metrics):
        values = measured.by_class[metric.name] = _class_values(metric, {**metric.parameters, **counts}, names)
        if positive is not None:
            measured.overall[metric.name] = values[positive]
        if gaps := [place for place in values.reasons if seen[place] and place != confusion.invalid]:
            measured.gaps_in_averages[metric.name] = gaps

    for whole in metrics:
        if isinstance(whole, MatrixMetric) and whole.of_invalid and confusion.invalid is None:
            continue
        if is_of_labels(whole) and not isinstance(whole, CountMetric):
            number = OverClasses(whole, skip_undefined, invalid=confusion.invalid).value(counts)
            if not math.isnan(number):
                measured.overall[whole.name] = Value.of(number, whole.bounds)
            elif isinstance(whole, MatrixMetric):
                measured.overall[whole.name] = _why_no_value(support, tp + fp, names)
            else:
                measured.overall[whole.name] = Value.undefined("nothing_to_average")
    return measured


def _class_values(metric: CountMetric, counts: dict[Expr, Any], names: Sequence[str]) -> ClassValues:
    numbers = compute(metric.expression, counts)
    undefined = ~np.isfinite(numbers)
    reasons: dict[int, Message] = {}
    denominators = [
        part.right for part in walk(metric.expression) if isinstance(part, Operation) and part.operator == "/"
    ]
    for denominator in denominators if undefined.any() else ():
        cause = _CAUSES.get(frozenset(walk(denominator)) & frozenset(OUTCOMES), "zero_denominator")
        symbols = write(denominator, "en")
        for place in np.flatnonzero(undefined & (compute(denominator, counts) == 0)).tolist():
            reasons[place] = Message(f"reasons.{cause}", label=names[place], denominator=symbols)
    return ClassValues(np.where(undefined, np.nan, numbers), reasons)


def _why_no_value(in_truth: Floats, predicted: Floats, names: Sequence[str]) -> Value:
    for amounts, cause in ((in_truth, "always_true"), (predicted, "always_predicted")):
        if np.count_nonzero(amounts) == 1:
            return Value.undefined(cause, label=names[int(amounts.argmax())])
    return Value.undefined("out_of_range")
