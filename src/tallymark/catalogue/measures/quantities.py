"""The metrics of a regression: expressions over means, extremes and medians of the rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from tallymark.catalogue.definitions import MEAN_TRUTH, of_kind
from tallymark.catalogue.kinds import Y_HAT, Definition, RegressionMetric, Y
from tallymark.catalogue.measures.class_intervals import FEWEST_TELLING_CASES
from tallymark.catalogue.measures.kind import Kind, MetricRef, Observations, Statistic
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.results import Intervals, Measured, Value
from tallymark.core.arrays import Floats
from tallymark.core.formula import Aggregate, Expr, Var, aggregates, compute, walk
from tallymark.stats.means import MeanSums
from tallymark.stats.results import Interval
from tallymark.stats.sample import Columns, Spread
from tallymark.stats.slopes import slopes_of

Known = dict[Expr, Any]


@cache
def needed_by(metric: RegressionMetric) -> tuple[Aggregate, ...]:
    return aggregates(metric.expression, *(guard.quantity for guard in metric.guards))


# Every one that a regression metric or its guards need.
REGRESSION_AGGREGATES = aggregates(
    MEAN_TRUTH, *(part for each in of_kind(RegressionMetric) for part in needed_by(each))
)


@dataclass(frozen=True, eq=False)
class Aggregates:
    """Those of one group."""

    values: Known
    # For each median: half of how far its terms spread for each share of the rows, near their middle.
    median_slopes: dict[Aggregate, float]
    # For each mean whose spread is known without a further pass over the rows.
    sums: Mapping[Aggregate, MeanSums]


class QuantityMetrics(Kind):
    def __init__(
        self,
        metrics: Sequence[Definition],
        data: Observations,
        groups: Sequence[Aggregates],
        own_intervals: Callable[[Observations], Iterable[tuple[int, str, Interval]]],
    ) -> None:
        """`own_intervals` gives those that have a better method than the general one, each with its group and name."""
        super().__init__(metrics, data)
        self._groups, self._own_intervals = groups, own_intervals
        self.values = [measure_regression(each.values, self.metrics) for each in groups]

    @staticmethod
    def takes(metric: Definition) -> bool:
        return isinstance(metric, RegressionMetric)

    def intervals(self) -> list[Intervals]:
        found = self.general_intervals(self.metrics, None, self._known_spread)
        for group, name, interval in self._own_intervals(self.data):
            found[group][name] = interval
        return [Intervals(self.data.settings.confidence, own) for own in found]

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        own, expressions = self._groups[group], [_expression(ref.metric) for ref in refs]
        slopes = [
            {part: slope * own.median_slopes[part] if part.how == "median" else slope for part, slope in found.items()}
            for found in (_slopes(expression, own.values) for expression in expressions)
        ]
        return _QuantityStatistic(expressions, slopes, own.values)

    def least_error(self, group: int, metric: Definition, index: int | None) -> float:
        """A share that rests on a few rows shows too little spread."""
        return float(FEWEST_TELLING_CASES**0.5 / self.data.sizes[group].cases) if metric.bounds == (0, 1) else 0

    def is_discrete(self, metric: Definition) -> bool:
        return any(part.how == "median" for part in aggregates(_expression(metric)))

    def _known_spread(self, group: int, metric: Definition) -> Spread | None:
        """That of a function of one mean. Several means vary together, which only the rows can tell."""
        own, parts = self._groups[group], aggregates(_expression(metric))
        if self.data.sizes[group].has_clusters or len(parts) > 1 or parts[0] not in own.sums:
            return None
        return own.sums[parts[0]].spread.scaled(_slopes(_expression(metric), own.values)[parts[0]])


def variables_in(expressions: Iterable[Expr]) -> list[Expr]:
    return list(dict.fromkeys(part for each in expressions for part in walk(each) if isinstance(part, Var)))


def measure_regression(known: Known, metrics: Sequence[Definition]) -> Measured:
    """`known` holds the values of the aggregates."""
    return Measured({metric.name: _value(metric, dict(known)) for metric in of_kind(RegressionMetric, metrics)})


def _value(metric: RegressionMetric, known: Known) -> Value:
    if not all(part in known for part in needed_by(metric)):
        return Value.undefined("needs_rows")
    for guard in metric.guards:
        quantity = compute(guard.quantity, known)
        if quantity == 0 if guard.when == "zero" else quantity < 0:
            return Value.undefined(guard.reason)
    number = compute(metric.expression, known)
    if not all(map(math.isfinite, (number, *(known[part] for part in aggregates(metric.expression))))):
        return Value.undefined("out_of_range")
    return Value.of(number, metric.bounds)


def _expression(metric: Definition) -> Expr:
    assert isinstance(metric, RegressionMetric)
    return metric.expression


def _slopes(expression: Expr, known: Known) -> dict[Aggregate, float]:
    parts = aggregates(expression)
    slopes = slopes_of(partial(_from_aggregates, expression, parts), [np.float64(known[part]) for part in parts])
    return {part: float(slope) for part, slope in zip(parts, slopes, strict=True)}


def _from_aggregates(expression: Expr, parts: Sequence[Aggregate], *values: Any) -> Any:
    return compute(expression, dict(zip(parts, values, strict=True)))


@dataclass(frozen=True, eq=False)
class _QuantityStatistic(Statistic):
    expressions: Sequence[Expr]
    # For each expression, its slope by each aggregate.
    slopes: Sequence[Mapping[Aggregate, float]]
    values: Known

    def columns(self, rows: Rows) -> Columns:
        return [rows.quantities(variable).astype(np.float64, copy=False) for variable in self._variables]

    @cached_property
    def _variables(self) -> list[Expr]:
        return list(dict.fromkeys([Y, Y_HAT, *variables_in(self.expressions)]))

    def influences(self, columns: Columns) -> Iterator[Floats]:
        known: Known = dict(zip(self._variables, columns, strict=True))
        centred = cache(partial(self._centred, known=known))
        for slopes in self.slopes:
            first, *rest = (centred(part) if slope == 1 else centred(part) * slope for part, slope in slopes.items())
            yield sum(rest, first)

    def resampled(self, columns: Columns, shares: Floats) -> Iterator[Floats]:
        known: Known = dict(zip(self._variables, columns, strict=True))
        for expression in self.expressions:
            parts = aggregates(expression)
            yield _from_aggregates(expression, parts, *(self._in_resamples(part, known, shares) for part in parts))

    def _centred(self, part: Aggregate, known: Known) -> Any:
        terms = compute(part.term, known)
        match part.how:
            case "mean":
                return terms - self.values[part]
            case "variance":
                return np.square(terms - self.values[Aggregate("mean", part.term)]) - self.values[part]
            case "median":
                # This is the sign of the difference. NumPy's own function for that is twenty times slower.
                return np.subtract(terms > self.values[part], terms < self.values[part], dtype=np.float64)
        raise NotImplementedError(f"the {part.how} has no spread")

    def _in_resamples(self, part: Aggregate, known: Known, shares: Floats) -> Any:
        terms = compute(part.term, known)
        match part.how:
            case "mean":
                return shares @ terms
            case "variance":
                apart = terms - self.values[Aggregate("mean", part.term)]
                variance = shares @ np.square(apart) - np.square(shares @ apart)
                return variance * (variance > 1e-12 * self.values[part])
            case "median":
                order = np.argsort(terms, kind="stable")
                passed = np.cumsum(shares[:, order], axis=1)
                low, high = (terms[order[(passed < half).sum(axis=1)]] for half in (0.5 - 1e-12, 0.5 + 1e-12))
                return low / 2 + high / 2
        raise NotImplementedError(f"the {part.how} has no spread")
