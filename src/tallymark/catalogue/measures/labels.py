"""The metrics of predicted labels: their intervals, and the tests between two models."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from tallymark.catalogue.definitions import ACCURACY, ANSWERED, of_kind
from tallymark.catalogue.kinds import FN, FP, OUTCOMES, TP, Average, CountMetric, Definition, TruthAverage
from tallymark.catalogue.measures.cells import Cells
from tallymark.catalogue.measures.class_intervals import FEWEST_TELLING_CASES, ClassTotals
from tallymark.catalogue.measures.counts import measure_matrices
from tallymark.catalogue.measures.kind import Gap, Kind, MetricRef, Observations, PairedTest, ResampledTest, Statistic
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.over_classes import OverClasses, is_of_labels
from tallymark.catalogue.results import Intervals
from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.dataset import Dataset, InMemory
from tallymark.core.formula import Expr
from tallymark.core.kernels import Confusion
from tallymark.core.kernels.counts import sums_by
from tallymark.core.ranges import WHOLE
from tallymark.stats.caution import Caution
from tallymark.stats.paired import Paired, by_mcnemar
from tallymark.stats.results import Interval
from tallymark.stats.sample import Columns, SampleSize, Spread
from tallymark.stats.slopes import STEP
from tallymark.stats.wilson import ShareIntervals, share_intervals

_MOST_NUMBERS_AT_ONCE = 1 << 18
# A class's value from n cases is biased by about 1/n, and a mean over classes keeps that bias while its spread shrinks.
# Past this sum of 1/n over the classes, the bias is too large for the interval.
_MOST_BIAS = 5


class LabelMetrics(Kind):
    def __init__(
        self,
        metrics: Sequence[Definition],
        data: Observations,
        cells: Cells,
        clusters: Dataset[Cells] | None,
        skip_undefined: bool,
    ) -> None:
        super().__init__(metrics, data)
        assert data.coding.classes
        self._classes = classes = data.coding.classes
        self._cells, self._clusters, self._skip_undefined = cells, clusters, skip_undefined
        self.confusions = cells.confusions(cells.weights, len(classes.names), classes.invalid)
        self.values = measure_matrices(self.confusions, classes.names, classes.positive, self.metrics, skip_undefined)
        self._totals = np.array([confusion.total for confusion in self.confusions])
        self._known_slopes: dict[tuple[str, int | None], Floats] = {}
        # Each of these is worked out for all the groups at once, when the first group needs it.
        self._known_floors: dict[tuple[str, int | None], list[float]] = {}
        self._known_units: dict[str, list[list[float]]] = {}

    takes = staticmethod(is_of_labels)

    def intervals(self) -> list[Intervals]:
        data, positive = self.data, self._classes.positive
        found = [Intervals(data.settings.confidence) for _ in data.groups]
        totals = ClassTotals(self._shares, self._cells, self._clusters, self._totals, data.sizes)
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

    def least_error(self, group: int, metric: Definition, index: int | None) -> float:
        if (key := (metric.name, index)) not in self._known_floors:
            self._known_floors[key] = self._floors(MetricRef(metric, index))
        return self._known_floors[key][group]

    def caution(self, group: int, metric: Definition, index: int | None, spread: Spread) -> Caution:
        if metric.name not in self._known_units:
            values = np.array([each.overall[metric.name].number for each in self.values], np.float64)
            slopes, (low, high) = self._slopes(MetricRef(metric)), metric.bounds
            with np.errstate(all="ignore"):
                sides = (values - low) / self._furthest_move(-slopes), (high - values) / self._furthest_move(slopes)
            self._known_units[metric.name] = np.transpose(sides).tolist()
        down, up = self._known_units[metric.name][group]
        return Caution(self._value(group, metric), spread, metric.bounds, (down, up))

    def most_bias(self, group: int, metric: Definition) -> float:
        if not (isinstance(metric, TruthAverage) or (isinstance(metric, Average) and metric.how != "micro")):
            return 0
        # A class with no value has no slope either, so nothing tells how far one more case would move it.
        gaps = self.values[group].gaps_in_averages.get(metric.base.name, ()) if isinstance(metric, Average) else ()
        if not gaps and self._biases[group] <= _MOST_BIAS:
            return 0
        classes = np.count_nonzero(self.data.sizes[group].class_cases)
        return (self._biases[group] + len(gaps)) / int(classes) * (metric.bounds[1] - metric.bounds[0])

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        return _LabelStatistic([self._over_classes(ref) for ref in refs], [self._slopes(ref)[group] for ref in refs])

    def paired_test(self, later: Kind, group: int, ref: MetricRef, later_ref: MetricRef) -> PairedTest:
        assert isinstance(later, LabelMetrics)
        if self._is_accuracy(ref.metric) and self.data.sizes[group].is_plain:
            return _McNemarTest()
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

    @cached_property
    def _shares(self) -> Floats:
        """By outcome, group and class."""
        return np.asarray(
            np.array([each.outcomes for each in self.confusions]).swapaxes(0, 1) / self._totals[:, np.newaxis]
        )

    @cached_property
    def _class_units(self) -> Floats:
        """By group and class, Kish's number. It is infinite for a class that the truth lacks."""
        units = np.array([size.class_effective for size in self.data.sizes])
        return np.where(units > 0, units, np.inf)

    @cached_property
    def _biases(self) -> list[float]:
        return list((1 / self._class_units).sum(axis=1).tolist())

    def _furthest_move(self, slopes: Floats) -> Floats:
        """For each group, how far one more unit can raise a metric that has these slopes."""
        tp, fp, fn, tn = np.nan_to_num(slopes).swapaxes(0, 1)
        of_all, as_answer = tn.sum(axis=1, keepdims=True), fp - tn
        # A case is taken for the class that moves the metric most, unless that is its own.
        second, first = np.sort(np.append(as_answer, as_answer.min(axis=1)[:, None], axis=1))[:, -2:].T[..., None]
        as_miss = fn - tn + of_all + np.where(as_answer == first, second, first)
        moves = np.maximum(np.maximum(as_miss, tp - tn + of_all), 0) * (self._shares[0] + self._shares[2])
        # A cluster may hold cases of every class.
        of_cluster = moves.sum(axis=1) * [size.has_clusters / size.effective_units for size in self.data.sizes]
        return np.asarray(np.maximum((moves / self._class_units).max(axis=1), of_cluster))

    def _over_classes(self, ref: MetricRef) -> OverClasses:
        return OverClasses(ref.metric, self._skip_undefined, ref.index_of_class, self._classes.invalid)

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

    @np.errstate(all="ignore")
    def _slopes(self, ref: MetricRef) -> Floats:
        """The metric's derivatives by group, outcome and class. They are complex-step derivatives."""
        key = ref.metric.name, ref.index_of_class
        if key not in self._known_slopes:
            metric = self._over_classes(ref)
            steps = np.eye(len(OUTCOMES))[:, :, np.newaxis, np.newaxis] * (STEP * 1j)
            terms = np.array(metric.terms({name: self._shares[at] + steps[at] for at, name in enumerate(OUTCOMES)}))
            # The metric is a function of a few sums over the classes, so the chain rule goes through those.
            sums = terms[:, 0].real.sum(axis=-1)
            stepped = sums[:, np.newaxis] + np.eye(len(sums))[:, :, np.newaxis] * (STEP * 1j)
            by_sums = np.imag(metric.from_sums(list(stepped))) / STEP
            self._known_slopes[key] = np.einsum("sg,sogk->gok", by_sums, terms.imag / STEP)
        return self._known_slopes[key]

    @np.errstate(all="ignore")
    def _floors(self, ref: MetricRef) -> list[float]:
        """For each group, the least standard error that is believable."""
        metric, shares = self._over_classes(ref), dict(zip(OUTCOMES, self._shares, strict=True))
        # No case has an invalid answer for its truth.
        is_seen = (shares[TP] + shares[FP] + shares[FN] > 0) & (np.arange(len(self._classes.names)) != metric.invalid)
        one_case = is_seen / np.array([[size.cases] for size in self.data.sizes])
        terms = metric.terms(shares)
        sums = [term.sum(axis=-1, keepdims=True) for term in terms]
        moves = []
        for outcome in (TP, FP, FN):
            changed = metric.terms(shares | {outcome: shares[outcome] + one_case})
            # For all classes at once, this is the value where that class alone has one more case.
            moved = metric.from_sums(
                [total + (new - old) for total, old, new in zip(sums, terms, changed, strict=True)]
            )
            moves.append(np.abs(moved - metric.from_sums(sums)))
        return list((np.nan_to_num(moves).max(axis=(0, 2)) * FEWEST_TELLING_CASES**0.5).tolist())


def _is_right(cells: Cells) -> Mask:
    return np.asarray(cells.truth == cells.predicted)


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


class _McNemarTest(PairedTest):
    def falls_short(self, size: SampleSize, index: int | None) -> bool:
        return False

    def count(self, size: SampleSize) -> int:
        return 2

    def influences(self, earlier: Rows, later: Rows) -> Sequence[Floats]:
        was_right, is_right = (rows.truth == rows.predicted for rows in (earlier, later))
        return [(was_right & ~is_right).astype(np.float64), (is_right & ~was_right).astype(np.float64)]

    def result(self, gap: Gap, spreads: Sequence[Spread], rows: tuple[Rows, Rows] | None) -> Paired:
        # Each of those cases has added the square of its share, which is 1/n.
        lost, won = (round(spread.variance * gap.size.cases**2) for spread in spreads)
        return by_mcnemar(lost, won, gap.size.cases, gap.settings.confidence)
