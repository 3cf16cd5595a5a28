"""The metrics of predicted labels: their intervals, and the tests between two models."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from tallymark.catalogue.definitions import ACCURACY, ANSWERED, of_kind
from tallymark.catalogue.kinds import OUTCOMES, CountMetric, Definition
from tallymark.catalogue.measures.cells import Cells
from tallymark.catalogue.measures.class_intervals import ClassTotals
from tallymark.catalogue.measures.kind import Gap, Kind, MetricRef, Observations, PairedTest, ResampledTest, Statistic
from tallymark.catalogue.measures.outcomes import OutcomeMetrics
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.over_classes import OverClasses, is_of_labels
from tallymark.catalogue.results import Intervals
from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.dataset import Dataset, InMemory
from tallymark.core.formula import Expr
from tallymark.core.kernels import Confusion
from tallymark.core.kernels.counts import sums_by
from tallymark.core.ranges import WHOLE
from tallymark.stats.paired import Paired, by_mcnemar
from tallymark.stats.results import Interval
from tallymark.stats.sample import Columns, SampleSize, Spread
from tallymark.stats.wilson import ShareIntervals, share_intervals

_MOST_NUMBERS_AT_ONCE = 1 << 18


class LabelMetrics(OutcomeMetrics):
    def __init__(
        self,
        metrics: Sequence[Definition],
        data: Observations,
        cells: Cells,
        clusters: Dataset[Cells] | None,
        skip_undefined: bool,
    ) -> None:
        assert data.coding.classes
        classes = data.coding.classes
        self._cells, self._clusters = cells, clusters
        self.confusions = cells.confusions(cells.weights, len(classes.names), classes.invalid)
        super().__init__(metrics, data, classes, self.confusions, skip_undefined)

    takes = staticmethod(is_of_labels)

    def intervals(self) -> list[Intervals]:
        data, positive = self.data, self._classes.positive
        found = [Intervals(data.settings.confidence) for _ in data.groups]
        totals = ClassTotals.of_cells(self._shares, self._cells, self._clusters, self._totals, data.sizes)
        for metric in of_kind(CountMetric, self.metrics):
            of_class = totals.intervals(metric, data.settings.confidence)
            for group, intervals in enumerate(found):
                intervals.by_class[metric.name] = partial(of_class, group)
                if positive is not None:
                    intervals.overall[metric.name] = of_class(group, positive)

        whole = [each for each in self.metrics if not each.is_of_one_class and each.name in self.values[WHOLE].overall]
        shares = self._shares_of_rows(whole)
        others = self._others([metric for metric in whole if metric.name not in shares])
        for group, (intervals, own) in enumerate(zip(found, others, strict=True)):
            intervals.overall.update(own | {name: share.at(group) for name, share in shares.items()})
        return found

    def _shares_of_rows(self, metrics: Sequence[Definition]) -> dict[str, ShareIntervals]:
        """Wilson's intervals, for those of the whole matrix that are simply a share of the rows."""
        found = dict.fromkeys((metric.name for metric in metrics if self._is_accuracy(metric)), self._share(_is_right))
        if (invalid := self._classes.invalid) is not None:
            found[ANSWERED.name] = self._share(partial(_is_answered, invalid))
        return found

    def _others(self, metrics: Sequence[Definition]) -> list[dict[str, Interval]]:
        refs = {metric.name: MetricRef(metric) for metric in metrics}
        spreads = cache(lambda name: self._spreads(refs[name]))
        return self.general_intervals(metrics, known=lambda group, metric: spreads(metric.name)[group])

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        return _LabelStatistic([self._over_classes(ref) for ref in refs], [self._slopes(ref)[group] for ref in refs])

    def paired_test(self, later: Kind, group: int, ref: MetricRef, later_ref: MetricRef) -> PairedTest:
        assert isinstance(later, LabelMetrics)
        if self._is_accuracy(ref.metric) and self.data.sizes[group].is_plain:
            return McNemarTest(_has_right_class)
        floor = max(self.least_error(group, *ref), later.least_error(group, *later_ref))
        return ResampledTest(
            self.statistic(group, [ref]), later.statistic(group, [later_ref]), floor, self._is_accuracy(ref.metric)
        )

    def spreads_by_cell(self, influence: Callable[[Cells], Floats]) -> list[Spread]:
        """For each group, given the influence of a row in each cell."""
        totals, cells = self._totals, self._clusters or InMemory([self._cells])
        with np.errstate(all="ignore"):
            sums = cells.fold(lambda own: own.spreads(influence(own), totals), operator.add)
        return [Spread(*pair) for pair in sums.T.tolist()]

    def _furthest_move(self, slopes: Floats) -> Floats:
        tp, fp, fn, tn = np.nan_to_num(slopes).swapaxes(0, 1)
        of_all, as_answer = tn.sum(axis=1, keepdims=True), fp - tn
        # A case is taken for the class that moves the metric most, unless that is its own.
        second, first = np.sort(np.append(as_answer, as_answer.min(axis=1)[:, None], axis=1))[:, -2:].T[..., None]
        as_miss = fn - tn + of_all + np.where(as_answer == first, second, first)
        moves = np.maximum(np.maximum(as_miss, tp - tn + of_all), 0) * (self._shares[0] + self._shares[2])
        # A cluster may hold cases of every class.
        of_cluster = moves.sum(axis=1) * [size.has_clusters / size.effective_units for size in self.data.sizes]
        return np.asarray(np.maximum((moves / self._class_units).max(axis=1), of_cluster))

    def _is_accuracy(self, metric: Definition) -> bool:
        return _equals_accuracy(metric, self._classes.invalid is not None)

    def _share(self, is_hit: Callable[[Cells], Mask]) -> ShareIntervals:
        """Wilson's interval for the share of the rows that are hits."""
        cells, sizes = self._cells, self.data.sizes
        hit, miss = (sums_by(cells.groups, cells.weights * side) for side in (is_hit(cells), ~is_hit(cells)))
        hit, miss = hit / (hit + miss), miss / (hit + miss)

        def variances(sign: int) -> Floats:
            spreads = self.spreads_by_cell(lambda own: np.where(is_hit(own), miss[own.groups], sign * hit[own.groups]))
            return np.array([spread.variance for spread in spreads])

        # Within clusters the influences may cancel, and what is then left is the noise of floats.
        variance = variances(-1)
        variance *= variance > 1e-12 * variances(1)
        kish = np.array([size.effective_units for size in sizes])
        return share_intervals(hit, miss, variance, kish, sizes, self.data.settings.confidence)

    def _spreads(self, ref: MetricRef) -> list[Spread]:
        slopes = self._slopes(ref)
        return self.spreads_by_cell(lambda cells: _influence(slopes, cells.groups, cells.truth, cells.predicted))


def _is_right(cells: Cells) -> Mask:
    return np.asarray(cells.truth == cells.predicted)


def _has_right_class(rows: Rows) -> Mask:
    return np.asarray(rows.truth == rows.predicted)


def _is_answered(invalid: int, cells: Cells) -> Mask:
    return np.asarray(cells.predicted != invalid)


@cache
def _equals_accuracy(metric: Definition, has_invalid: bool) -> bool:
    """Several averages are accuracy by another name. Two formulas that agree on this uneven matrix agree on all."""
    if isinstance(metric, CountMetric):
        return False
    matrix = np.sqrt([[23, 2, 3, 5], [7, 29, 11, 13], [17, 19, 31, 37], [41, 43, 47, 53]])
    # Invalid answers are misses of some class, but false alarms of none.
    matrix[3] *= not has_invalid
    counts = dict(zip(OUTCOMES, Confusion.of_matrix(matrix).outcomes, strict=True))
    value, accuracy = (
        OverClasses(each, False, None, 3 if has_invalid else None).value(counts) for each in (metric, ACCURACY)
    )
    return bool(abs(value - accuracy) < 1e-14)


def _influence(slopes: Floats, groups: Integers | int, truth: Integers, predicted: Integers) -> Floats:
    """A row is a TP of its class, or else an FN of that and an FP of another. It is a TN of all the rest."""
    tp, fp, fn, tn = slopes.swapaxes(0, 1)
    of_all = tn.sum(axis=1, keepdims=True)
    as_miss = (fn - tn + of_all)[groups, truth] + (fp - tn)[groups, predicted]
    return np.asarray(np.where(truth == predicted, (tp - tn + of_all)[groups, truth], as_miss))


@dataclass(frozen=True, eq=False)
class _LabelStatistic(Statistic):
    metrics: list[OverClasses]
    # For each metric, by outcome and class.
    slopes: list[Floats]

    def columns(self, rows: Rows) -> Columns:
        return [rows.truth, rows.predicted]

    def influences(self, columns: Columns) -> Iterator[Floats]:
        truth, predicted = columns
        classes = np.arange(self.slopes[0].shape[1])
        if len(classes) ** 2 > len(truth):
            return (_influence(slopes[np.newaxis], 0, truth, predicted) for slopes in self.slopes)
        # With few classes it is quicker to look each row up in a table of all the cells.
        cells = truth.astype(np.intp) * len(classes) + predicted
        tables = (_influence(slopes[np.newaxis], 0, classes[:, np.newaxis], classes) for slopes in self.slopes)
        return (table.take(cells) for table in tables)

    def resampled(self, columns: Columns, shares: Floats) -> Iterator[Floats]:
        classes = self.slopes[0].shape[1]
        step, parts = max(_MOST_NUMBERS_AT_ONCE // classes, 1), []
        for start in range(0, len(shares), step):
            counts = _counts_in_resamples(columns[0], columns[1], classes, shares[start : start + step])
            parts.append([metric.value(counts) for metric in self.metrics])
        return (np.concatenate(values) for values in zip(*parts, strict=True))


def _counts_in_resamples(truth: Integers, predicted: Integers, classes: int, shares: Floats) -> dict[Expr, Any]:
    starts, is_right = classes * np.arange(len(shares))[:, np.newaxis], truth == predicted
    tp, fp, fn = (
        sums_by((starts + side[rows]).ravel(), shares[:, rows].ravel(), starts.size * classes).reshape(-1, classes)
        for side, rows in ((truth, is_right), (predicted, ~is_right), (truth, ~is_right))
    )
    tn = 1 - (tp + fp + fn)
    return dict(zip(OUTCOMES, (tp, fp, fn, tn * (tn > 1e-13)), strict=True))


@dataclass(frozen=True)
class McNemarTest(PairedTest):
    # Whether each row's answer is right.
    is_right: Callable[[Rows], Mask]

    def falls_short(self, size: SampleSize, index: int | None) -> bool:
        return False

    def count(self, size: SampleSize) -> int:
        return 2

    def influences(self, earlier: Rows, later: Rows) -> Sequence[Floats]:
        was_right, is_right = map(self.is_right, (earlier, later))
        return [(was_right & ~is_right).astype(np.float64), (is_right & ~was_right).astype(np.float64)]

    def result(self, gap: Gap, spreads: Sequence[Spread], rows: tuple[Rows, Rows] | None) -> Paired:
        # Each of those cases has added the square of its share, which is 1/n.
        lost, won = (round(spread.variance * gap.size.cases**2) for spread in spreads)
        return by_mcnemar(lost, won, gap.size.cases, gap.settings.confidence)
