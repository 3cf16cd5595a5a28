"""For rows of sets: the metrics that score each row by its own labels, and average over the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallymark.catalogue.definitions import EXACT_MATCH, of_kind
from tallymark.catalogue.kinds import OUTCOMES, Definition, RowAverage
from tallymark.catalogue.measures.class_intervals import FEWEST_TELLING_CASES
from tallymark.catalogue.measures.kind import Kind, MetricRef, Observations, PairedTest, ResampledTest, Statistic
from tallymark.catalogue.measures.labels import McNemarTest
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.measures.set_counts import MIX
from tallymark.catalogue.results import Intervals, Measured, Value
from tallymark.core.arrays import Floats, Mask
from tallymark.core.batch import Batch
from tallymark.core.formula import compute
from tallymark.stats.caution import Caution
from tallymark.stats.sample import Columns, Spread
from tallymark.stats.wilson import share_intervals


def row_values(metric: RowAverage, counts: Sequence[Any], labels: int) -> Floats:
    """From each row's TP, FP and FN. NaN where the row has no value."""
    tp, fp, fn = (np.asarray(count, np.float64) for count in counts)
    return np.asarray(compute(metric.expression, dict(zip(OUTCOMES, (tp, fp, fn, labels - tp - fp - fn), strict=True))))


def counted_values(metric: RowAverage, counts: Sequence[Any], labels: int, skip: bool) -> tuple[Floats, Floats]:
    """What each row adds to the sum, and whether it counts. One with no value is skipped, or counts as the worst."""
    values = row_values(metric, counts, labels)
    is_undefined = np.isnan(values)
    return np.where(is_undefined, 0 if skip else metric.worst, values), 1.0 - (is_undefined & skip)


def measure_mixes(mixes: Batch, metrics: Sequence[Definition], labels: int, skip: bool) -> Measured:
    found, counts, weights = {}, [mixes.keys[name] for name in MIX], mixes.amount("mass")
    for metric in of_kind(RowAverage, metrics):
        earned, counted = (float(terms @ weights) for terms in counted_values(metric, counts, labels, skip))
        found[metric.name] = (
            Value.of(earned / counted, metric.bounds) if counted else Value.undefined("nothing_to_average")
        )
    return Measured(found)


class RowAverages(Kind):
    def __init__(self, metrics: Sequence[Definition], data: Observations, mixes: Sequence[Batch], skip: bool) -> None:
        super().__init__(metrics, data)
        assert data.coding.labels
        self._labels, self._mixes, self._skip = data.coding.labels.count, mixes, skip
        self.values = [measure_mixes(own, self.metrics, self._labels, skip) for own in mixes]

    @staticmethod
    def takes(metric: Definition) -> bool:
        return isinstance(metric, RowAverage)

    def intervals(self) -> list[Intervals]:
        data, confidence = self.data, self.data.settings.confidence
        found = self.general_intervals([metric for metric in self.metrics if metric is not EXACT_MATCH])
        # Exact match is a plain share of the rows, and so gets Wilson's interval.
        spreads = self.spreads(dict.fromkeys(data.groups, (EXACT_MATCH,)), None)
        hit = np.array([self._value(group, EXACT_MATCH) for group in data.groups])
        variance = np.array([spreads[group][EXACT_MATCH.name].variance for group in data.groups])
        kish = np.array([size.effective_units for size in data.sizes])
        shares = share_intervals(hit, 1 - hit, variance * (variance > 1e-24), kish, data.sizes, confidence)
        return [Intervals(confidence, own | {EXACT_MATCH.name: shares.at(group)}) for group, own in enumerate(found)]

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        metrics, mixes = of_kind(RowAverage, (ref.metric for ref in refs)), self._mixes[group]
        counts, shares = [mixes.keys[name] for name in MIX], mixes.amount("mass") / mixes.amount("mass").sum()
        counted = [float(counted_values(each, counts, self._labels, self._skip)[1] @ shares) for each in metrics]
        return _RowStatistic(metrics, [self._value(group, each) for each in metrics], counted, self._labels, self._skip)

    def paired_test(self, later: Kind, group: int, ref: MetricRef, later_ref: MetricRef) -> PairedTest:
        if ref.metric is EXACT_MATCH and self.data.sizes[group].is_plain:
            return McNemarTest(is_exact)
        floor = max(self.least_error(group, *ref), later.least_error(group, *later_ref))
        return ResampledTest(
            self.statistic(group, [ref]), later.statistic(group, [later_ref]), floor, is_plain_mean=True
        )

    def least_error(self, group: int, metric: Definition, index: int | None) -> float:
        return self._highest(group, metric) * float(FEWEST_TELLING_CASES**0.5) / self.data.sizes[group].cases

    def caution(self, group: int, metric: Definition, index: int | None, spread: Spread) -> Caution:
        return replace(super().caution(group, metric, None, spread), limits=(0, self._highest(group, metric)))

    def _highest(self, group: int, metric: Definition) -> float:
        """Of thousands of labels, no row gets nearly all wrong. The worst has twice as many as any that was seen."""
        if metric.better == "higher":
            return 1.0
        most = np.sum([self._mixes[group].codes(name) for name in MIX], axis=0).max()
        return float(min(2 * max(most, 1) / self._labels, 1))


def is_exact(rows: Rows) -> Mask:
    _, added, missed = rows.overlap.by_row()
    return np.asarray(added + missed == 0)


@dataclass(frozen=True, eq=False)
class _RowStatistic(Statistic):
    metrics: Sequence[RowAverage]
    values: Sequence[float]
    # For each metric, the share of the rows that count.
    counted: Sequence[float]
    labels: int
    skip: bool

    def columns(self, rows: Rows) -> Columns:
        return rows.overlap.by_row()

    def influences(self, columns: Columns) -> Iterator[Floats]:
        for metric, value, share in zip(self.metrics, self.values, self.counted, strict=True):
            earned, counted = counted_values(metric, columns, self.labels, self.skip)
            yield (earned - value * counted) / share

    def resampled(self, columns: Columns, shares: Floats) -> Iterator[Floats]:
        for metric in self.metrics:
            earned, counted = counted_values(metric, columns, self.labels, self.skip)
            yield (shares @ earned) / (shares @ counted)
