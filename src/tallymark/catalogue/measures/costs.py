"""What a model's answers cost in all: the interval of that, and the test between two models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tallymark.catalogue.cost import COST, Cost, cost_metric, cost_of, extra_prices
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.measures.cells import outcome_indices
from tallymark.catalogue.measures.class_intervals import FEWEST_TELLING_CASES
from tallymark.catalogue.measures.kind import Kind, MetricRef, PairedTest, ResampledTest, Statistic
from tallymark.catalogue.measures.labels import LabelMetrics
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.results import Intervals, Measured, Value
from tallymark.core.arrays import Floats
from tallymark.core.prices import Prices
from tallymark.stats.caution import Bounds, Caution
from tallymark.stats.results import Interval
from tallymark.stats.sample import Columns, Spread


class Costs(Kind):
    """The interval is that of the expected cost of as many cases as the group has."""

    def __init__(self, cost: Cost, labels: LabelMetrics, positive: int) -> None:
        super().__init__([cost], labels.data)
        self._labels, self._positive, self._by_outcome = labels, positive, Prices(dict(cost.prices))
        self._prices = np.array([price for _, price in cost.prices])
        self._totals = np.array([confusion.total for confusion in labels.confusions])
        outcomes = np.array([[amounts[positive] for amounts in each.outcomes] for each in labels.confusions])
        self._costs = cost_of(self._by_outcome, *outcomes.T)
        self.values = [Measured({cost.name: Value(own + 0.0)}) for own in self._costs.tolist()]

    @staticmethod
    def takes(metric: Definition) -> bool:
        return isinstance(metric, Cost)

    def intervals(self) -> list[Intervals]:
        # The cost of having no model varies with the sample too, so the saving has a spread of its own.
        extras = [Costs(cost_metric(each), self._labels, self._positive) for each in extra_prices(self._by_outcome)]
        found = zip(*(each._of_cost() for each in (self, *extras)), strict=True)
        return [
            Intervals(self.data.settings.confidence, own, saving=saving_between(over_nobody, over_everybody))
            for own, over_nobody, over_everybody in found
        ]

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        return _CostStatistic(self._positive, self._prices * self._totals[group], self._costs[group])

    def paired_test(self, later: Kind, group: int, ref: MetricRef, later_ref: MetricRef) -> PairedTest:
        floor = self.least_error(group, *ref)
        return ResampledTest(self.statistic(group, [ref]), later.statistic(group, [later_ref]), floor)

    def caution(self, group: int, metric: Definition, index: int | None, spread: Spread) -> Caution:
        found, (lowest, highest) = super().caution(group, metric, None, spread), self._limits(group)
        return replace(found, limits=(lowest, highest))

    def least_error(self, group: int, metric: Definition, index: int | None) -> float:
        lowest, highest = self._limits(group)
        return (highest - lowest) / self.data.sizes[group].cases * float(FEWEST_TELLING_CASES**0.5)

    def _of_cost(self) -> list[dict[str, Interval]]:
        # A cost is a plain sum, for which the formula does as well as the bootstrap.
        return self.general_intervals(self.metrics, self._positive, self._known_spread, may_resample=False)

    def _limits(self, group: int) -> tuple[float, float]:
        return float(self._prices.min() * self._totals[group]), float(self._prices.max() * self._totals[group])

    def _known_spread(self, group: int, metric: Definition) -> Spread:
        return self._spreads[group]

    @cached_property
    def _spreads(self) -> list[Spread]:
        prices, totals, costs, positive = self._prices, self._totals, self._costs, self._positive
        return self._labels.spreads_by_cell(
            lambda cells: (
                prices[outcome_indices(cells.truth, cells.predicted, positive)] * totals[cells.groups]
                - costs[cells.groups]
            )
        )


def saving_between(*extras: dict[str, Interval]) -> Bounds | None:
    """From the intervals of what the model costs over each fixed answer. The larger of those is over the cheaper."""
    bounds = [own[COST.name].bounds if own else None for own in extras]
    if None in bounds:
        return None
    low, high = np.max(np.array(bounds), axis=0).tolist()
    return 0 - high, 0 - low


@dataclass(frozen=True, eq=False)
class _CostStatistic(Statistic):
    positive: int
    # What the group would cost if all of it had each outcome.
    if_all: Floats
    cost: float

    def columns(self, rows: Rows) -> Columns:
        return [outcome_indices(rows.truth, rows.predicted, self.positive)]

    def influences(self, columns: Columns) -> Iterator[Floats]:
        yield self.if_all[columns[0]] - self.cost

    def resampled(self, columns: Columns, shares: Floats) -> Iterator[Floats]:
        yield shares @ self.if_all[columns[0]]
