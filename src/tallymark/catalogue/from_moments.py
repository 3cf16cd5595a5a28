"""Measure the regression metrics from moments of the rows."""

import math
from typing import Any

from tallymark.arrays import Floats
from tallymark.catalogue.definitions import MEAN_TRUTH, of_kind
from tallymark.catalogue.kinds import Y_HAT, RegressionMetric, Y
from tallymark.catalogue.results import Measured, Value
from tallymark.formula import Expr, aggregates, compute
from tallymark.tallies import Moments


def tally_regression(truth: Floats, predicted: Floats | float, weights: Floats | None) -> Moments:
    """Every aggregate that a regression metric or its guards need, in one pass."""
    metrics = of_kind(RegressionMetric)
    expressions = [metric.expression for metric in metrics]
    quantities = [guard.quantity for metric in metrics for guard in metric.guards]
    return Moments.of(aggregates(MEAN_TRUTH, *expressions, *quantities), {Y: truth, Y_HAT: predicted}, weights)


def measure_regression(summary: dict[Expr, Any]) -> Measured:
    """`summary` holds the values of a tally's aggregates."""
    return Measured({metric.name: _value(metric, dict(summary)) for metric in of_kind(RegressionMetric)})


def _value(metric: RegressionMetric, known: dict[Expr, Any]) -> Value:
    for guard in metric.guards:
        quantity = compute(guard.quantity, known)
        if quantity == 0 if guard.when == "zero" else quantity < 0:
            return Value.undefined(guard.reason)
    number = compute(metric.expression, known)
    if not all(map(math.isfinite, (number, *(known[part] for part in aggregates(metric.expression))))):
        return Value.undefined("out_of_range")
    return Value.of(number, metric.bounds)
