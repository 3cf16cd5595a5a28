"""The values of the metrics of predicted labels, for many confusion matrices at once."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tallymark.catalogue.kinds import FN, FP, OUTCOMES, TN, TP, CountMetric, Definition, MatrixMetric
from tallymark.catalogue.over_classes import OverClasses, is_of_labels
from tallymark.catalogue.ranking import unit_scale
from tallymark.catalogue.results import ClassValues, Measured, Value
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr, Operation, compute, walk, write
from tallymark.core.kernels import Confusion
from tallymark.core.kernels.confusion import LabelCounts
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
    confusion: Confusion | LabelCounts,
    names: Sequence[str],
    positive: int | None,
    metrics: Iterable[Definition],
    skip_undefined: bool,
) -> Measured:
    return measure_matrices([confusion], names, positive, metrics, skip_undefined)[0]


def measure_matrices(
    confusions: Sequence[Confusion | LabelCounts],
    names: Sequence[str],
    positive: int | None,
    metrics: Iterable[Definition],
    skip_undefined: bool,
) -> list[Measured]:
    """The matrices must have the same classes."""
    outcomes = np.array([np.multiply(each.outcomes, unit_scale(each.total)) for each in confusions])
    counts = dict(zip(OUTCOMES, outcomes.swapaxes(0, 1), strict=True))
    invalid, results = confusions[0].invalid, [Measured() for _ in confusions]
    is_averaged = (counts[TP] + counts[FP] + counts[FN] > 0) & (np.arange(len(names)) != invalid)
    metrics = [metric for metric in metrics if is_of_labels(metric)]
    averaged = {metric.base.name for metric in metrics if hasattr(metric, "base")}

    for metric in metrics:
        if isinstance(metric, CountMetric):
            numbers = _finite(compute(metric.expression, {**metric.parameters, **counts}))
            gaps = np.isnan(numbers) & is_averaged
            has_gaps = gaps.any(axis=1) & (metric.name in averaged)
            for index, measured in enumerate(results):
                values = ClassValues(numbers[index], partial(_why_undefined, metric, outcomes[index], names))
                measured.by_class[metric.name] = values
                if positive is not None:
                    measured.overall[metric.name] = values[positive]
                if has_gaps[index]:
                    measured.gaps_in_averages[metric.name] = np.flatnonzero(gaps[index]).tolist()
        elif not (isinstance(metric, MatrixMetric) and metric.of_invalid and invalid is None):
            numbers = OverClasses(metric, skip_undefined, invalid=invalid).value(counts)
            for number, measured, confusion in zip(numbers.tolist(), results, confusions, strict=True):
                is_defined = not math.isnan(number)
                value = Value.of(number, metric.bounds) if is_defined else _why_no_value(metric, confusion, names)
                measured.overall[metric.name] = value
    return results


def _finite(numbers: Floats) -> Floats:
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _why_undefined(metric: CountMetric, outcomes: Floats, names: Sequence[str], index: int) -> Message:
    counts: dict[Expr, Any] = {**metric.parameters, **dict(zip(OUTCOMES, outcomes[:, index], strict=True))}
    return zero_denominator(metric.expression, counts, names[index])


def zero_denominator(expression: Expr, counts: Mapping[Expr, Any], label: str) -> Message:
    """Why an expression of one class's outcomes has no value."""
    for part in walk(expression):
        if isinstance(part, Operation) and part.operator == "/" and compute(part.right, dict(counts)) == 0:
            cause = _CAUSES.get(frozenset(walk(part.right)) & frozenset(OUTCOMES), "zero_denominator")
            return Message(f"reasons.{cause}", label=label, denominator=write(part.right, "en"))
    return Message("reasons.out_of_range")


def _why_no_value(metric: Definition, confusion: Confusion | LabelCounts, names: Sequence[str]) -> Value:
    if not isinstance(metric, MatrixMetric):
        return Value.undefined("nothing_to_average")
    tp, fp, fn, _ = confusion.outcomes
    for amounts, cause in ((tp + fn, "always_true"), (tp + fp, "always_predicted")):
        if np.count_nonzero(amounts) == 1:
            return Value.undefined(cause, label=names[int(amounts.argmax())])
    return Value.undefined("out_of_range")
