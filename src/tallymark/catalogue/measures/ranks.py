"""The metrics of the order of the scores: of one class against the rest, and their means over the classes."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Literal

import numpy as np

from tallymark.catalogue.kinds import Average, Definition, PairwiseArea, RankingMetric
from tallymark.catalogue.measures.class_ranking import ClassRanking
from tallymark.catalogue.measures.kind import Gap, Kind, MetricRef, Observations, PairedTest, Statistic
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.ranking import RankSums
from tallymark.catalogue.results import ClassValues, Intervals, Measured, Value
from tallymark.catalogue.scores import ScoreColumns
from tallymark.core.arrays import Floats
from tallymark.core.kernels.counts import sums_by
from tallymark.core.text import Message
from tallymark.stats.areas import area_interval
from tallymark.stats.caution import Bounds
from tallymark.stats.delong import area_freedom, delong_variance, influences_by_side
from tallymark.stats.paired import Paired, by_error
from tallymark.stats.results import Interval
from tallymark.stats.sample import Columns, SampleSize, Spread, unbiased
from tallymark.stats.slopes import slopes_of


@dataclass(frozen=True, eq=False)
class Rankings:
    """Those of one group, for each class that has a score column and is in the group's truth."""

    against_rest: dict[int, ClassRanking]
    # The same with the other classes given equal weight. The area is then the mean of the areas against each of them.
    evened: dict[int, ClassRanking]
    # How much of the truth each class has.
    support: Floats


class RankMetrics(Kind):
    def __init__(self, metrics: Sequence[Definition], data: Observations, rankings: Sequence[Rankings]) -> None:
        super().__init__(metrics, data)
        assert data.coding.scores
        assert data.coding.classes
        self._columns, self._positive, self._rankings = data.coding.scores, data.coding.classes.positive, rankings
        self.values = [
            _measured(
                self.metrics, self._columns, self._positive, each.support, _sums(each.against_rest), _sums(each.evened)
            )
            for each in rankings
        ]

    @staticmethod
    def takes(metric: Definition) -> bool:
        return isinstance(metric.base if isinstance(metric, Average) else metric, RankingMetric | PairwiseArea)

    def intervals(self) -> list[Intervals]:
        data, positive = self.data, self._positive
        of_class = [metric for metric in self.metrics if isinstance(metric, RankingMetric) and not metric.is_extreme]
        precisions = [metric for metric in of_class if _basis(metric) == "precision"]
        general = self.general_intervals(precisions, positive, self._known_spread)
        found = [Intervals(data.settings.confidence, own) for own in general]

        means = [metric for metric in self.metrics if not isinstance(metric, RankingMetric)]
        groups = [
            group
            for group, each in enumerate(self._rankings)
            if each.against_rest and np.count_nonzero(each.support) > 1
        ]
        needs_rows = self._columns.has_probabilities or data.sizes[0].has_clusters
        means = means if self._columns.has_probabilities else []
        spreads = data.spreads({group: partial(self._areas[group].of_all, means) for group in groups if needs_rows})
        for group in groups:
            size, variances = data.sizes[group], iter(spread.variance for spread in spreads.get(group, ()))
            areas = {}
            for index, ranking in self._rankings[group].against_rest.items():
                sides = [next(variances) for _ in range(3)] if size.has_clusters else ranking.area_variances
                variance = delong_variance(sides, size, index)
                areas[index] = area_interval(ranking.sums.area(), variance, size, {index: 1}, data.settings)
            for metric in of_class:
                if _basis(metric) == "area":
                    intervals = {index: _from_area(metric, area) for index, area in areas.items()}
                    if metric.name in self.values[group].by_class:
                        found[group].by_class[metric.name] = intervals.__getitem__
                    if positive in intervals:
                        found[group].overall[metric.name] = intervals[positive]
            for mean, spread in zip(means, variances, strict=True):
                variance = unbiased(spread, size.units) if size.units > 1 else None
                value = self.values[group].overall[mean.name].number or 0
                shares = _class_weights(mean, self._rankings[group].support).tolist()
                by_class = {index: share for index, share in enumerate(shares) if share}
                found[group].overall[mean.name] = area_interval(value, variance, size, by_class, data.settings)
        return found

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        metrics, index = [ref.metric for ref in refs if isinstance(ref.metric, RankingMetric)], refs[0].index_of_class
        assert index is not None
        assert len(metrics) == len(refs)
        return _PrecisionStatistic(metrics, index, self._rankings[group].against_rest[index])

    def paired_test(self, later: Kind, group: int, ref: MetricRef, later_ref: MetricRef) -> PairedTest:
        assert isinstance(later, RankMetrics)
        if isinstance(ref.metric, RankingMetric) and _basis(ref.metric) == "precision":
            return super().paired_test(later, group, ref, later_ref)
        return _DeLongTest(self._areas[group], later._areas[group], ref, later_ref)

    def _known_spread(self, group: int, metric: Definition) -> Spread | None:
        """For independent rows with one score, the walk down the scores has given the variance already."""
        if self._columns.has_probabilities or self.data.sizes[0].has_clusters or self._positive is None:
            return None
        assert isinstance(metric, RankingMetric)
        ranking = self._rankings[group].against_rest[self._positive]
        return Spread(ranking.precision_variance, 0).scaled(_slope(metric, ranking.sums.mean_precision()))

    @cached_property
    def _areas(self) -> list[_AreaInfluences]:
        """It is asked for only where the rankings have kept their steps."""
        centres = self._centres() if self._columns.has_probabilities else np.zeros((len(self._rankings), 0))
        return list(map(_AreaInfluences, self._rankings, self.data.sizes, centres))

    def _centres(self) -> Floats:
        """By group and class, the mean of the rows' `_pair_placements`."""
        rankings, support = self._rankings, np.array([each.support for each in self._rankings])

        def sums_in(rows: Rows) -> Floats:
            sums = np.zeros(support.shape)
            for group, indices in rows.groups(lambda group: len(rankings[group].evened) > 1):
                own = rows.take(indices)
                weighted = _pair_placements(rankings[group], own) * own.batch.amount("mass")
                sums[group] = sums_by(own.truth, weighted, support.shape[1])
            return sums

        assert self.data.rows
        sums = self.data.rows.fold(sums_in, operator.add)
        return np.asarray(sums / np.where(support > 0, support, 1))


def guess_at_ranks(
    metrics: Sequence[Definition], columns: ScoreColumns, positive: int | None, support: Floats
) -> Measured:
    """With one score for every row, every pair is tied."""
    shares = (support / support.sum()).tolist()
    sums = {index: RankSums.giving(0.5, shares[index], 0) for index in columns.columns if support[index]}
    return _measured(
        [metric for metric in metrics if RankMetrics.takes(metric)], columns, positive, support, sums, sums
    )


def _sums(rankings: Mapping[int, ClassRanking]) -> dict[int, RankSums]:
    return {index: ranking.sums for index, ranking in rankings.items()}


def _measured(
    metrics: Sequence[Definition],
    columns: ScoreColumns,
    positive: int | None,
    support: Floats,
    sums: Mapping[int, RankSums],
    evened: Mapping[int, RankSums],
) -> Measured:
    measured, has_rivals = Measured(), np.count_nonzero(support) > 1
    why_undefined = partial(_why_undefined, columns.names, support)

    def of_class(metric: RankingMetric, index: int) -> Value:
        if index in sums and (has_rivals or not metric.needs_negatives):
            return Value.of(metric.procedure(sums[index]), metric.bounds)
        return Value(None, why_undefined(index))

    for metric in metrics:
        if isinstance(metric, RankingMetric):
            if positive in columns.columns:
                measured.overall[metric.name] = of_class(metric, positive)
        elif columns.has_probabilities:
            if isinstance(metric, Average):
                assert isinstance(metric.base, RankingMetric)
                numbers = np.array([of_class(metric.base, index).number for index in range(len(support))], np.float64)
                measured.by_class[metric.base.name] = ClassValues(numbers, why_undefined)
            if not has_rivals:
                measured.overall[metric.name] = Value(None, why_undefined(int(support.argmax())))
            elif isinstance(metric, Average):
                mean = np.dot(_class_weights(metric, support), np.nan_to_num(numbers))
                measured.overall[metric.name] = Value.of(mean, metric.bounds)
            else:
                areas = [each.area() for each in evened.values()]
                measured.overall[metric.name] = Value.of(sum(areas) / len(areas), metric.bounds)
    return measured


def _why_undefined(names: Sequence[str], support: Floats, index: int) -> Message:
    return Message("reasons.always_true" if support[index] else "reasons.never_true", label=names[index])


def _class_weights(mean: Definition, support: Floats) -> Floats:
    weights = support if isinstance(mean, Average) and mean.how == "weighted" else (support > 0).astype(np.float64)
    return np.asarray(weights / weights.sum())


@cache
def _basis(metric: RankingMetric) -> Literal["area", "precision"]:
    """Which of the two it is a function of. That gives it its spread, so a metric of anything else has none yet."""
    if math.isfinite(metric.procedure(RankSums.giving(0.7, math.nan, math.nan))):
        return "area"
    if math.isfinite(metric.procedure(RankSums.giving(math.nan, 0.7, math.nan))):
        return "precision"
    raise NotImplementedError(f"{metric.name} has no spread")


def _at(metric: RankingMetric, basis: float) -> float:
    """The metric where its basis has this value."""
    return metric.procedure(RankSums.giving(basis, basis, math.nan))


def _slope(metric: RankingMetric, basis: float) -> float:
    return float(slopes_of(partial(_at, metric), [basis])[0])


def _from_area(metric: RankingMetric, area: Interval) -> Interval:
    if area.bounds is None or metric.procedure is RankSums.area:
        return area
    error = area.error * abs(_slope(metric, sum(area.bounds) / 2))
    return area.with_ends(partial(_at_ends, metric), error)


def _at_ends(metric: RankingMetric, ends: Bounds) -> Bounds:
    return _at(metric, ends[0]), _at(metric, ends[1])


def _pair_placements(rankings: Rankings, rows: Rows) -> Floats:
    """A row's placement value in its own class's column, plus the mean of those in the other classes' columns."""
    total, others = np.zeros(len(rows)), len(rankings.evened) - 1
    for index, ranking in rankings.evened.items():
        is_positive = rows.is_of_class(index)
        total += ranking.placements(rows.scores_of(index), is_positive) * np.where(is_positive, 1, 1 / others)
    return total


@dataclass(frozen=True, eq=False)
class _AreaInfluences:
    """Those of the rows of one group."""

    rankings: Rankings
    size: SampleSize
    centres: Floats

    def of_class(self, index: int, rows: Rows) -> Floats:
        return self.rankings.against_rest[index].area_influences(rows.scores_of(index), rows.is_of_class(index))

    def of(self, ref: MetricRef, rows: Rows) -> Floats:
        if not isinstance(ref.metric, RankingMetric):
            *_, influence = self.of_all([ref.metric], rows)
            return influence
        assert ref.index_of_class is not None
        slope = _slope(ref.metric, self.rankings.against_rest[ref.index_of_class].sums.area())
        return self.of_class(ref.index_of_class, rows) * slope

    def of_all(self, means: Sequence[Definition], rows: Rows) -> Iterator[Floats]:
        """With clusters, first the three for each class's DeLong variance. Then one for each mean over the classes."""
        support, truth = self.rankings.support, rows.truth
        weights = {metric.name: _class_weights(metric, support) for metric in means if isinstance(metric, Average)}
        sums, areas = {name: np.zeros(len(rows)) for name in weights}, np.zeros(len(support))
        for index, ranking in self.rankings.against_rest.items():
            influence, areas[index] = self.of_class(index, rows), ranking.sums.area()
            for name, total in sums.items():
                total += influence * weights[name][index]
            if self.size.has_clusters:
                yield from influences_by_side(influence, truth == index, self.size)
        for metric in means:
            if not isinstance(metric, Average):
                apart = _pair_placements(self.rankings, rows) - self.centres[truth]
                yield apart * (support.sum() / len(self.rankings.evened)) / support[truth]
            elif not metric.is_roc_area:
                raise NotImplementedError(f"{metric.name} has no spread")
            elif metric.how == "weighted":
                # A row also adds to the weight of its own class.
                yield sums[metric.name] + areas[truth] - areas @ weights[metric.name]
            else:
                yield sums[metric.name]


@dataclass(frozen=True, eq=False)
class _DeLongTest(PairedTest):
    earlier: _AreaInfluences
    later: _AreaInfluences
    ref: MetricRef
    later_ref: MetricRef

    def count(self, size: SampleSize) -> int:
        return 1 if self.ref.index_of_class is None else 3 if size.has_clusters else 2

    def influences(self, earlier: Rows, later: Rows) -> Sequence[Floats]:
        gap, index = self.later.of(self.later_ref, later) - self.earlier.of(self.ref, earlier), self.ref.index_of_class
        return [gap] if index is None else influences_by_side(gap, earlier.is_of_class(index), self.earlier.size)

    def result(self, gap: Gap, spreads: Sequence[Spread], rows: tuple[Rows, Rows] | None) -> Paired:
        variances, index, size = [spread.variance for spread in spreads], self.ref.index_of_class, gap.size
        variance = unbiased(variances[0], size.units) if index is None else delong_variance(variances, size, index)
        if variance is None:
            return Paired(Interval.withheld("one_of_a_class"), None)
        error = math.sqrt(variance)
        return by_error(gap.value, error, area_freedom(size), gap.limits, "delong", gap.settings.confidence)


@dataclass(frozen=True, eq=False)
class _PrecisionStatistic(Statistic):
    metrics: Sequence[RankingMetric]
    index: int
    ranking: ClassRanking

    def columns(self, rows: Rows) -> Columns:
        return [rows.is_of_class(self.index), rows.scores_of(self.index)]

    def influences(self, columns: Columns) -> Iterator[Floats]:
        influence, mean = self.ranking.precision_influences(columns[1], columns[0]), self.ranking.sums.mean_precision()
        return (influence * _slope(metric, mean) for metric in self.metrics)

    def resampled(self, columns: Columns, shares: Floats) -> Iterator[Floats]:
        is_positive, scores = columns
        order = np.argsort(-scores, kind="stable")
        found = order[is_positive[order]]
        # For each positive: how many rows, and how many positives, have its score or more.
        rows, positives = ((-scores[side]).searchsorted(-scores[found], "right") for side in (order, found))
        own = shares[:, found]
        tp, flagged = np.cumsum(own, axis=1)[:, positives - 1], np.cumsum(shares[:, order], axis=1)[:, rows - 1]
        means = (own * tp / np.maximum(flagged, np.finfo(float).tiny)).sum(axis=1) / own.sum(axis=1)
        return (np.asarray(_at(metric, means)) for metric in self.metrics)
