"""For rows of sets with a score for each label: how well each label's scores rank its rows above the rest."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tallymark.catalogue.definitions import AVERAGE_PRECISION, ROC_AUC, of_kind
from tallymark.catalogue.kinds import Average, Definition, RankingMetric
from tallymark.catalogue.measures.class_ranking import ClassRanking
from tallymark.catalogue.measures.kind import Kind, MetricRef, Observations, PairedTest, ResampledTest, Statistic
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.ranking import Side, walk
from tallymark.catalogue.results import ClassValues, Intervals, Measured, Value
from tallymark.core.arrays import Floats, Mask
from tallymark.core.kernels.coded import rows_of_each
from tallymark.core.kernels.scores import sorted_by_side
from tallymark.core.text import Message
from tallymark.stats.caution import Caution
from tallymark.stats.resampling import by_formula
from tallymark.stats.results import Interval
from tallymark.stats.sample import Columns, Spread

_INFLUENCES = {ROC_AUC.name: ClassRanking.area_influences, AVERAGE_PRECISION.name: ClassRanking.precision_influences}


def _labels_in(rows: Rows, columns: Mapping[int, int]) -> Iterator[tuple[int, Floats, Mask]]:
    """For each of these labels, its scores and whether each row has it."""
    truth = rows.overlap.truth
    owners, entries = (
        np.repeat(np.arange(len(truth)), truth.sizes),
        rows_of_each(truth.members, truth.by_label().astype(np.int64)),
    )
    for index, column in columns.items():
        has_label = np.zeros(len(truth), bool)
        has_label[owners[entries[index]]] = True
        yield index, rows.batch.numbers(f"score:{column}"), has_label


class SetRanks(Kind):
    def __init__(self, metrics: Sequence[Definition], data: Observations, columns: Mapping[int, int]) -> None:
        """`columns` has the score column of each label. The rows must be in memory."""
        super().__init__(metrics, data)
        assert data.rows
        assert data.rows.sole_part
        assert data.coding.labels
        self._columns, self._names = columns, data.coding.labels.names
        self._rankings = [self._ranked(data.rows.sole_part.of_group(group)) for group in data.groups]
        self.values = list(map(self._measured, self._rankings))

    @staticmethod
    def takes(metric: Definition) -> bool:
        return (metric.base if isinstance(metric, Average) else metric).name in _INFLUENCES

    def intervals(self) -> list[Intervals]:
        averages = self.general_intervals(of_kind(Average, self.metrics), may_resample=False)
        of_labels = of_kind(RankingMetric, self.metrics)
        return [
            Intervals(
                self.data.settings.confidence,
                own,
                {each.name: partial(self._of_label, group, each) for each in of_labels},
            )
            for group, own in enumerate(averages)
        ]

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        rankings = self._rankings[group]
        return _RankStatistic(rankings, self._columns, [self._shares(rankings, *ref) for ref in refs])

    def paired_test(self, later: Kind, group: int, ref: MetricRef, later_ref: MetricRef) -> PairedTest:
        return ResampledTest(self.statistic(group, [ref]), later.statistic(group, [later_ref]), resamples=False)

    def caution(self, group: int, metric: Definition, index: int | None, spread: Spread) -> Caution:
        """One more row moves a mean over labels as much as it moves the rarest of them, over their number."""
        size, rankings = self.data.sizes[group], self._rankings[group]
        units = min(size.effective_units, min(size.rarer(each)[1] for each in rankings) * len(rankings))
        return Caution(self._value(group, metric), spread, metric.bounds, (units, units))

    def least_error(self, group: int, metric: Definition, index: int | None) -> float:
        """Labels with a handful of cases show too little spread."""
        size, rankings = self.data.sizes[group], self._rankings[group]
        return 0.5 * math.hypot(*(1 / max(size.rarer(each)[1], 1) for each in rankings)) / len(rankings)

    def _ranked(self, rows: Rows) -> dict[int, ClassRanking]:
        """Of each label that some of the rows have, and some lack."""
        found = {}
        for index, scores, has_label in _labels_in(rows, self._columns):
            if has_label.any() and not has_label.all():
                own, rest = map(Side.of, sorted_by_side(has_label, scores, rows.weights))
                found[index] = ClassRanking(walk(own, rest, detail=math.inf), own.total, rest.total)
        return found

    def _measured(self, rankings: Mapping[int, ClassRanking]) -> Measured:
        measured = Measured()
        for metric in of_kind(RankingMetric, self.metrics):
            numbers = np.full(len(self._names), np.nan)
            numbers[list(rankings)] = [metric.procedure(each.sums) for each in rankings.values()]
            measured.by_class[metric.name] = ClassValues(numbers.clip(0, 1), partial(_one_sided, self._names))
        for average in of_kind(Average, self.metrics):
            _, shares, _ = self._shares(rankings, average, None)
            mean = float(measured.by_class[average.base.name].numbers[list(shares)] @ list(shares.values()))
            measured.overall[average.name] = (
                Value.of(mean, average.bounds) if shares else Value.undefined("nothing_to_average")
            )
        return measured

    @staticmethod
    def _shares(rankings: Mapping[int, ClassRanking], metric: Definition, index: int | None) -> "_Mean":
        if not isinstance(metric, Average):
            assert isinstance(metric, RankingMetric)
            assert index is not None
            return _Mean(metric, {index: 1.0}, is_weighted=False)
        assert isinstance(metric.base, RankingMetric)
        weights = {label: each.positives if metric.how == "weighted" else 1.0 for label, each in rankings.items()}
        total = sum(weights.values())
        return _Mean(metric.base, {label: each / total for label, each in weights.items()}, metric.how == "weighted")

    def _of_label(self, group: int, metric: RankingMetric, index: int) -> Interval:
        size, confidence = self.data.sizes[group], self.data.settings.confidence
        value = self.values[group].by_class[metric.name][index].number or 0
        (spread,) = self.data.spreads({group: self.statistic(group, [MetricRef(metric, index)]).row_influences})[group]
        caution = Caution(value, spread, metric.bounds, (size.rarer(index)[1],) * 2)
        usual = by_formula(value, spread, size.units, metric.bounds, confidence)
        return (
            usual.guarded_by(caution)
            if usual.holds and not size.is_small(index)
            else Interval.cautious(caution, confidence)
        )


def _one_sided(names: Sequence[str], index: int) -> Message:
    return Message("reasons.label_is_one_sided", label=names[index])


class _Mean(NamedTuple):
    """A mean of one metric over some labels, each with its share."""

    metric: RankingMetric
    shares: Mapping[int, float]
    is_weighted: bool


@dataclass(frozen=True, eq=False)
class _RankStatistic(Statistic):
    rankings: Mapping[int, ClassRanking]
    columns_by_label: Mapping[int, int]
    means: Sequence[_Mean]

    def columns(self, rows: Rows) -> Columns:
        return [self._influences(rows, *mean) for mean in self.means]

    def influences(self, columns: Columns) -> Iterator[Floats]:
        return iter(columns)

    def resampled(self, columns: Columns, shares: Floats) -> Iterator[Floats]:
        raise NotImplementedError("sets of labels get the formula at every size")

    def _influences(self, rows: Rows, metric: RankingMetric, shares: Mapping[int, float], is_weighted: bool) -> Floats:
        values = {index: metric.procedure(self.rankings[index].sums) for index in shares}
        mean, found = sum(values[index] * share for index, share in shares.items()), np.zeros(len(rows))
        for index, scores, has_label in _labels_in(rows, {index: self.columns_by_label[index] for index in shares}):
            ranking = self.rankings[index]
            found += shares[index] * _INFLUENCES[metric.name](ranking, scores, has_label)
            if is_weighted:
                # A row that has the label also gives it more weight in the mean.
                found += has_label * (
                    shares[index] * (values[index] - mean) * (1 + ranking.negatives / ranking.positives)
                )
        return found
