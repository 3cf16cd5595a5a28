"""For rows of sets: the metrics of each label against the rest, and their averages. The row is the unit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from tallymark.catalogue.definitions import of_kind
from tallymark.catalogue.kinds import Average, CountMetric, Definition
from tallymark.catalogue.measures.class_intervals import ClassTotals
from tallymark.catalogue.measures.kind import Kind, MetricRef, Observations, PairedTest, ResampledTest, Statistic
from tallymark.catalogue.measures.outcomes import OutcomeMetrics
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.measures.set_counts import SetCounts
from tallymark.catalogue.results import Intervals
from tallymark.core.arrays import Floats
from tallymark.core.kernels.confusion import LabelCounts, Outcomes
from tallymark.stats.results import Interval
from tallymark.stats.sample import Columns, Spread


def is_of_each_label(metric: Definition) -> bool:
    return isinstance(metric.base if isinstance(metric, Average) else metric, CountMetric)


class SetLabelMetrics(OutcomeMetrics):
    def __init__(
        self,
        metrics: Sequence[Definition],
        data: Observations,
        counts: Sequence[SetCounts],
        products: Floats | None,
        skip_undefined: bool,
    ) -> None:
        """`products` are those of the clusters, if there are any."""
        assert data.coding.labels
        self.counts = [
            LabelCounts(Outcomes(*own.outcomes), size.weight) for own, size in zip(counts, data.sizes, strict=True)
        ]
        self._set_counts, self._products = counts, products
        super().__init__(metrics, data, data.coding.labels, self.counts, skip_undefined)

    takes = staticmethod(is_of_each_label)

    def _trusted(
        self, group: int, index: int | None, metric: Definition, spread: Spread | None, usual: Interval | None
    ) -> Interval:
        """However many the rows, a mean over rare labels is too biased for the usual interval."""
        return super()._trusted(group, index, metric, spread, None if self.most_bias(group, metric) else usual)

    def intervals(self) -> list[Intervals]:
        confidence, sizes = self.data.settings.confidence, self.data.sizes
        squares, cubes = (
            np.stack([getattr(own, name) for own in self._set_counts], axis=1) for name in ("squares", "cubes")
        )
        if self._products is None:
            totals = ClassTotals.of_cases(self._shares, squares, cubes, sizes)
        else:
            totals = ClassTotals(self._shares, self._products, np.zeros(cubes.shape), sizes)
        # Thousands of labels have a dozen intervals each, and a report shows few of them.
        of_labels = {
            each.name: cache(partial(totals.intervals, each, confidence)) for each in of_kind(CountMetric, self.metrics)
        }
        averages = self.general_intervals(of_kind(Average, self.metrics), may_resample=False)
        return [
            Intervals(confidence, own, {name: partial(_at, find, group) for name, find in of_labels.items()})
            for group, own in enumerate(averages)
        ]

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        return _SetStatistic([self._slopes(ref)[group] for ref in refs])

    def paired_test(self, later: Kind, group: int, ref: MetricRef, later_ref: MetricRef) -> PairedTest:
        floor = max(self.least_error(group, *ref), later.least_error(group, *later_ref))
        return ResampledTest(self.statistic(group, [ref]), later.statistic(group, [later_ref]), floor, resamples=False)

    def _furthest_move(self, slopes: Floats) -> Floats:
        """The unit is given as many labels as a usual row has, and each is the one that moves the metric most."""
        tp, fp, fn, tn = np.nan_to_num(slopes).swapaxes(0, 1)
        of_a_label = np.maximum(np.max([tp, fp, fn], axis=0) - tn, 0).max(axis=1)
        labels = np.maximum(self._shares[:3].sum(axis=(0, 2)), 1)
        units = np.array([size.effective_units for size in self.data.sizes])
        return np.asarray(np.maximum(of_a_label * labels + tn.sum(axis=1), 0) / units)


def _at(find: Callable[[], Callable[[int, int], Interval]], group: int, index: int) -> Interval:
    return find()(group, index)


@dataclass(frozen=True, eq=False)
class _SetStatistic(Statistic):
    # For each metric, by outcome and label.
    slopes: list[Floats]

    def row_influences(self, rows: Rows) -> Iterator[Floats]:
        """A row starts as a TN of every label. Each label on either side then changes one of those."""
        truth, predicted, shared = rows.overlap
        for tp, fp, fn, tn in self.slopes:
            yield tn.sum() + truth.by_row(fn - tn) + predicted.by_row(fp - tn) + shared.by_row(tp - fp - fn + tn)

    def columns(self, rows: Rows) -> Columns:
        return list(self.row_influences(rows))

    def influences(self, columns: Columns) -> Iterator[Floats]:
        return iter(columns)

    def resampled(self, columns: Columns, shares: Floats) -> Iterator[Floats]:
        raise NotImplementedError("sets of labels get the formula at every size")
