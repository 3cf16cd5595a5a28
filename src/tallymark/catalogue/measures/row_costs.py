"""The cost where some price is a column, so that each row has its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from tallymark.catalogue.cost import Cost, cost_metric, cost_of, plain_costs
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.measures.cells import outcome_indices
from tallymark.catalogue.measures.class_intervals import FEWEST_TELLING_CASES
from tallymark.catalogue.measures.costs import saving_between
from tallymark.catalogue.measures.kind import Kind, MetricRef, Observations, PairedTest, ResampledTest, Statistic
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.results import Intervals, Measured, Value
from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.kernels.counts import sums_by
from tallymark.core.prices import OUTCOME_NAMES, Prices, price_role
from tallymark.stats.caution import Caution
from tallymark.stats.sample import Columns, Spread

# A cost may be taken by itself, or less that of flagging nobody, or less that of flagging everybody.
Less = Literal["nothing", "nobody", "everybody"]


def _positive_of(rows: Rows) -> int:
    assert rows.coding.classes
    assert rows.coding.classes.positive is not None
    return rows.coding.classes.positive


def price_columns(rows: Rows) -> Floats:
    """A line for each outcome, which is 0 where its price is no column."""
    roles = map(price_role, OUTCOME_NAMES)
    return np.array([rows.batch.numbers(role) if role in rows.batch.keys else np.zeros(len(rows)) for role in roles])


def row_prices(prices: Prices, rows: Rows) -> Floats:
    """A line for each outcome, with what one case of each row would cost if it had that outcome."""
    has_column = np.array([[name in prices.columns] for name in OUTCOME_NAMES])
    return np.asarray(
        np.array([[prices[name]] for name in OUTCOME_NAMES]) * np.where(has_column, price_columns(rows), 1)
    )


def by_answer(lines: Floats, rows: Rows) -> Floats:
    """Of a line for each outcome, each row's entry if it is flagged, and if it is not."""
    return np.where(rows.is_of_class(_positive_of(rows)), lines[::2], lines[1::2])


def priced_outcomes(rows: Rows, is_flagged: Mask) -> Floats:
    """The `PRICED_OUTCOMES` of flagging these of the rows."""
    outcomes, weights = 2 * ~is_flagged + ~rows.is_of_class(_positive_of(rows)), rows.batch.amount("mass")
    own = price_columns(rows)[outcomes, np.arange(len(rows))]
    return np.concatenate([sums_by(outcomes, terms, 4) for terms in (weights, weights * own)])


def cells_of(scores: Floats, rows: Rows) -> Integers:
    """A row belongs to the highest of these falling thresholds that flags it. The negatives' cells come first."""
    own = rows.scores_of(_positive_of(rows))
    with np.errstate(over="ignore"):
        above = len(scores) - scores[::-1].astype(own.dtype).searchsorted(own, "right")
    return np.asarray(above + 1 + (len(scores) + 1) * rows.is_of_class(_positive_of(rows)))


def layers_of(prices: Prices | None, rows: Rows) -> Floats:
    """What is added up along the thresholds, for each unit of a row's weight.

    The first line counts the row. With columns of prices, three more have its column's value if it is flagged, the
    same if it is not, and the square of what flagging it changes.
    """
    if not (prices and prices.columns):
        return np.ones((1, len(rows)))
    if_flagged, if_passed = by_answer(row_prices(prices, rows), rows)
    each = rows.batch.amount("mass") / rows.batch.amount("cases")
    return np.array([np.ones(len(rows)), *by_answer(price_columns(rows), rows), each * (if_flagged - if_passed) ** 2])


def layers_by_cell(
    prices: Prices | None, scores: Floats, rows: Rows, sides: Integers | None = None, count: int = 1
) -> Floats:
    """By side, layer and cell. `sides` put each row in one of `count` parts, such as the folds."""
    width, weights = 2 * (len(scores) + 1), rows.batch.amount("mass")
    cells = cells_of(scores, rows) + (0 if sides is None else sides * width)
    sums = [sums_by(cells, weights * layer, count * width).reshape(count, width) for layer in layers_of(prices, rows)]
    return np.stack(sums, axis=1)


class PriceSums(NamedTuple):
    """What the columns of prices add up to in one group."""

    # Over the rows that have each outcome, and over those that could have it.
    by_outcome: tuple[float, ...]
    by_class: tuple[float, ...]
    # Of the prices that some row could be charged.
    lowest: float
    highest: float


class _State(NamedTuple):
    # By group: the priced outcomes, and the sums by class; the lowest price and the highest negated, and then the
    # same for what flagging a row adds to its cost.
    sums: Floats
    extremes: Floats

    def plus(self, other: "_State") -> "_State":
        return _State(self.sums + other.sums, np.minimum(self.extremes, other.extremes))


def _state_of(prices: Prices, groups: int, rows: Rows) -> _State:
    state = _State(np.zeros((groups, 12)), np.full((groups, 4), np.inf))
    for group, indices in rows.groups(lambda _: True):
        own = rows.take(indices)
        is_flagged = np.asarray(own.predicted == _positive_of(own))
        everybody, nobody = (priced_outcomes(own, np.full(len(own), answer)) for answer in (True, False))
        state.sums[group] = [*priced_outcomes(own, is_flagged), *(everybody + nobody)[4:]]
        possible = by_answer(row_prices(prices, own), own)
        added = possible[0] - possible[1]
        state.extremes[group] = possible.min(), -possible.max(), added.min(), -added.max()
    return state


class RowCosts(Kind):
    """The interval is that of the expected cost of as many cases as the group has."""

    def __init__(self, prices: Prices, data: Observations, less: Less = "nothing", state: _State | None = None) -> None:
        super().__init__([cost := cost_metric(prices)], data)
        assert data.rows
        self._prices, self._less = prices, less
        self._state = state or data.rows.fold(partial(_state_of, prices, len(data.sizes)), _State.plus)
        self.sums = [
            PriceSums(tuple(sums[4:8]), tuple(sums[8:]), lowest, -highest)
            for sums, (lowest, highest, *_) in zip(
                self._state.sums.tolist(), self._state.extremes.tolist(), strict=True
            )
        ]
        self._costs = list(map(self._cost, self._state.sums.tolist()))
        self.values = [Measured({cost.name: Value(own + 0.0)}) for own in self._costs]

    @staticmethod
    def takes(metric: Definition) -> bool:
        return isinstance(metric, Cost)

    def intervals(self) -> list[Intervals]:
        # The cost of having no model varies with the sample too, so the saving has a spread of its own.
        extras = [RowCosts(self._prices, self.data, less, self._state) for less in ("nobody", "everybody")]
        found = zip(
            *(each.general_intervals(each.metrics, may_resample=False) for each in (self, *extras)), strict=True
        )
        return [Intervals(self.data.settings.confidence, own, saving=saving_between(*over)) for own, *over in found]

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        return _RowCostStatistic(self._prices, self._less, self.data.sizes[group].weight, self._costs[group])

    def paired_test(self, later: Kind, group: int, ref: MetricRef, later_ref: MetricRef) -> PairedTest:
        floor = self.least_error(group, *ref)
        return ResampledTest(self.statistic(group, [ref]), later.statistic(group, [later_ref]), floor)

    def caution(self, group: int, metric: Definition, index: int | None, spread: Spread) -> Caution:
        return replace(super().caution(group, metric, None, spread), limits=self._limits(group))

    def least_error(self, group: int, metric: Definition, index: int | None) -> float:
        lowest, highest = self._limits(group)
        return (highest - lowest) / self.data.sizes[group].cases * float(FEWEST_TELLING_CASES**0.5)

    def _cost(self, sums: list[float]) -> float:
        tp, fp, fn, tn = sums[:4]
        nobody, everybody = plain_costs(self._prices, tp + fn, fp + tn, sums[8:])
        return float(cost_of(self._prices, *sums[:8])) - {"nobody": nobody, "everybody": everybody}.get(self._less, 0)

    def _limits(self, group: int) -> tuple[float, float]:
        _, _, lowest, highest = self.sums[group]
        if self._less != "nothing":
            least, most = (self._state.extremes[group, 2:] * [1, -1]).tolist()
            lowest, highest = (least, most) if self._less == "nobody" else (-most, -least)
            lowest, highest = min(lowest, 0), max(highest, 0)
        return lowest * self.data.sizes[group].weight, highest * self.data.sizes[group].weight


@dataclass(frozen=True, eq=False)
class _RowCostStatistic(Statistic):
    prices: Prices
    less: Less
    weight: float
    cost: float

    def columns(self, rows: Rows) -> Columns:
        """What the group would cost if all of it were like each row."""
        lines = row_prices(self.prices, rows)
        own = lines[outcome_indices(rows.truth, rows.predicted, _positive_of(rows)), np.arange(len(rows))]
        if self.less != "nothing":
            own -= by_answer(lines, rows)[int(self.less == "nobody")]
        return [own * self.weight]

    def influences(self, columns: Columns) -> Iterator[Floats]:
        yield columns[0] - self.cost

    def resampled(self, columns: Columns, shares: Floats) -> Iterator[Floats]:
        yield shares @ columns[0]
