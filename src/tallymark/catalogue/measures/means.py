"""The metrics of probabilities that are a mean of one number a row: the losses, and top-2 accuracy."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.kinds import Definition, LossMetric, TopTwo
from tallymark.catalogue.measures.kind import Kind, MetricRef, Observations, PairedTest, ResampledTest, Statistic
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.results import Intervals, Measured, Value
from tallymark.catalogue.scores import ScoreColumns, class_losses, row_losses, top_two_places, true_class_ranks
from tallymark.core.arrays import Floats
from tallymark.core.kernels.parallel import BLOCK, in_blocks
from tallymark.core.ranges import Range
from tallymark.core.text import Message
from tallymark.stats.caution import Bounds, Caution
from tallymark.stats.means import MeanSums
from tallymark.stats.sample import Columns, Spread

Sums = dict[str, MeanSums]
# Stands for the true class of the negatives, whichever it is.
_ANOTHER_CLASS = -1
# A sample may hold no mistake at all. The log loss of a fairly confident one, which gave the truth 13%, is this.
_LOSS_OF_A_MISTAKE = 2


def added(first: Mapping[str, MeanSums], second: Mapping[str, MeanSums]) -> Sums:
    """A sum that either lacks is unknown."""
    return {name: sums.plus(second[name]) for name, sums in first.items() if name in second}


@dataclass(frozen=True, eq=False)
class MeanTerms:
    """Each row's own term in these metrics, and the two folds that add the terms up."""

    metrics: Sequence[Definition]
    columns: ScoreColumns
    positive: int | None
    with_spread: bool = False

    @classmethod
    def of(
        cls, metrics: Sequence[Definition], columns: ScoreColumns, positive: int | None, with_spread: bool
    ) -> MeanTerms:
        own = [
            each
            for each in metrics
            if MeanMetrics.takes(each) and (columns.has_probabilities or each.needs == "scores")
        ]
        return cls(own, columns, positive, with_spread)

    def of_rows(self, metric: Definition, truth: NDArray[Any], matrix: Floats) -> Floats:
        if isinstance(metric, LossMetric):
            return row_losses(metric, self.columns, self.positive, truth, matrix)
        if isinstance(metric, TopTwo):
            # Classes tied for the last place share it, so the order of the columns cannot change the result.
            _, ahead, level = true_class_ranks(self.columns, truth, matrix)
            return np.asarray(top_two_places(ahead, level) / level)
        raise TypeError(metric.name)

    def sums_in_rows(self, rows: Rows, total: float) -> Sums:
        """With class probabilities, a row's term takes several columns. `total` is the weight of the rows' group."""

        def of_block(indices: slice) -> Sums:
            block = rows.take(indices)
            truth, matrix = block.truth, block.batch.scores
            shares = block.batch.amount("mass") / total
            return {
                metric.name: self._sums(self.of_rows(metric, truth, matrix), shares, block.batch.equal_cases)
                for metric in self.metrics
            }

        return reduce(added, in_blocks(of_block, len(rows), max(BLOCK // 4, 16 * len(self.columns.columns))))

    def sums_in_range(self, part: Range) -> Sums:
        """With one score, the sorted scores of each side are quicker to go through than the rows."""
        total, found = sum(part.totals), []
        for truth, side in zip((self.positive, _ANOTHER_CLASS), part.sides, strict=True):

            def of_block(indices: slice, truth: Any = truth, side: Any = side) -> Sums:
                block, sums = side.take(indices), {}
                matrix = self.columns.oriented(block.numbers)[np.newaxis]
                for metric in self.metrics:
                    assert isinstance(metric, LossMetric)
                    terms = class_losses(metric, self.columns, self.positive, truth, matrix)
                    if block.weights is None:
                        sums[metric.name] = self._sums(terms, None, None).in_units_of(total)
                    else:
                        sums[metric.name] = self._sums(terms, block.weights / total, block.cases)
                return sums

            found += in_blocks(of_block, len(side))
        return reduce(added, found)

    def guess(self, support: Floats) -> Measured:
        """For always answering with the classes' shares."""
        present, shares = np.flatnonzero(support), support / support.sum()
        matrix = np.broadcast_to(
            shares[self.columns.classes_by_column, np.newaxis], (len(self.columns.columns), len(present))
        )
        means = [self.of_rows(metric, present, matrix) @ shares[present] for metric in self.metrics]
        return Measured(
            {each.name: Value.of(mean, each.bounds) for each, mean in zip(self.metrics, means, strict=True)}
        )

    @np.errstate(all="ignore")
    def _sums(self, terms: Floats, shares: Floats | None, cases: Floats | None) -> MeanSums:
        return MeanSums.of(terms, shares, cases, self.with_spread)


class MeanMetrics(Kind):
    def __init__(
        self,
        terms: MeanTerms,
        data: Observations,
        sums: Sequence[Sums],
        bounds: Sequence[Bounds],
        why_infinite: Callable[[Definition, int], Message],
        has_exact_rows: bool,
    ) -> None:
        """`sums` and the scores' `bounds` are by group. Rows whose scores were cut into bands are not exact."""
        super().__init__(terms.metrics, data)
        self._terms, self._sums, self._has_exact_rows = terms, sums, has_exact_rows

        def value(metric: Definition, group: int) -> Value:
            lowest, highest = bounds[group]
            if lowest < 0 or highest > 1:
                return Value.undefined("not_probabilities", lowest=lowest, highest=highest)
            if metric.name not in sums[group]:
                return Value.undefined("needs_rows")
            mean = sums[group][metric.name].mean
            return (
                Value.of(mean, metric.bounds) if math.isfinite(mean) else Value(math.inf, why_infinite(metric, group))
            )

        self.values = [
            Measured({metric.name: value(metric, group) for metric in self.metrics}) for group in data.groups
        ]

    @staticmethod
    def takes(metric: Definition) -> bool:
        return isinstance(metric, LossMetric | TopTwo)

    def intervals(self) -> list[Intervals]:
        found = self.general_intervals(self.metrics, None, self._known_spread, may_resample=self._has_exact_rows)
        return [Intervals(self.data.settings.confidence, own) for own in found]

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        metrics = [ref.metric for ref in refs]
        return _MeanStatistic(self._terms, metrics, [self._sums[group][metric.name].mean for metric in metrics])

    def paired_test(self, later: Kind, group: int, ref: MetricRef, later_ref: MetricRef) -> PairedTest:
        return ResampledTest(self.statistic(group, [ref]), later.statistic(group, [later_ref]), is_plain_mean=True)

    def caution(self, group: int, metric: Definition, index: int | None, spread: Spread) -> Caution:
        found = super().caution(group, metric, index, spread)
        return replace(found, least_rise=_LOSS_OF_A_MISTAKE / found.units[0])

    def _known_spread(self, group: int, metric: Definition) -> Spread | None:
        return None if self.data.sizes[group].has_clusters else self._sums[group][metric.name].spread


@dataclass(frozen=True, eq=False)
class _MeanStatistic(Statistic):
    terms: MeanTerms
    metrics: Sequence[Definition]
    means: Sequence[float]

    def columns(self, rows: Rows) -> Columns:
        truth, matrix = rows.truth, rows.batch.scores
        return [self.terms.of_rows(metric, truth, matrix) for metric in self.metrics]

    def influences(self, columns: Columns) -> Iterator[Floats]:
        return (terms - mean for terms, mean in zip(columns, self.means, strict=True))

    def resampled(self, columns: Columns, shares: Floats) -> Iterator[Floats]:
        return (shares @ terms for terms in columns)
