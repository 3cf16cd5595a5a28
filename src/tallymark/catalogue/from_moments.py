"""Measure the regression metrics from moments of the rows."""

import math
from typing import Any

from tallymark.catalogue.definitions import MEAN_TRUTH, of_kind
from tallymark.catalogue.kinds import Y_HAT, RegressionMetric, Y
from tallymark.catalogue.results import Measured, Value
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr, aggregates, compute
from tallymark.core.kernels import Moments

_QUANTITIES = [
    (metric.expression, *(guard.quantity for guard in metric.guards)) for metric in of_kind(RegressionMetric)
]
# Every one that a regression metric or its guards need.
REGRESSION_AGGREGATES = aggregates(MEAN_TRUTH, *(part for parts in _QUANTITIES for part in parts))


def tally_regression(truth: Floats, predicted: Floats | float, weights: Floats | None) -> Moments:
    return Moments.of(REGRESSION_AGGREGATES, {Y: truth, Y_HAT: predicted}, weights)


def measure_regression(summary: dict[Expr, Any]) -> Measured:
    """`summary` holds the values of a tally's aggregates."""
    return Measured({metric.name: _value(metric, dict(summary)) for metric in of_kind(RegressionMetric)})


def _value(metric: RegressionMetric, known: dict[Expr, Any]) -> Value:
    if not known.keys() >= {*aggregates(metric.expression, *(guard.quantity for guard in metric.guards))}:
        return Value.undefined("needs_rows")
    for guard in metric.guards:
        quantity = compute(guard.quantity, known)
        if quantity == 0 if guard.when == "zero" else quantity < 0:
            return Value.undefined(guard.reason)
    number = compute(metric.expression, known)
    if not all(map(math.isfinite, (number, *(known[part] for part in aggregates(metric.expression))))):
        return Value.undefined("out_of_range")
    return Value.of(number, metric.bounds)
