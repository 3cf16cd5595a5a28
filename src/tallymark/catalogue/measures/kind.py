"""What every kind of metric must give, and the one choice among the methods that any metric can use."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.measures.influences import Models, spreads_of
from tallymark.catalogue.measures.rows import Coding, Rows
from tallymark.catalogue.results import Intervals, Measured
from tallymark.core.arrays import Floats
from tallymark.core.batch import CLUSTER, WEIGHT, Batch
from tallymark.core.dataset import Dataset
from tallymark.core.ranges import WHOLE
from tallymark.stats.caution import Bounds, Caution
from tallymark.stats.paired import Paired, by_spread
from tallymark.stats.resampling import Settings, by_bootstrap, by_formula
from tallymark.stats.results import Interval
from tallymark.stats.sample import FEWEST_UNITS, FEWEST_UNITS_UNLIMITED, Columns, Sample, SampleSize, Spread

# With more segments than this, even the small ones get the formula, as resampling them all would take too long.
_MOST_SEGMENTS_RESAMPLED = 30
# A metric with no limits is beyond any method if it is so skewed that one row decides it.
_MOST_SKEW_UNLIMITED = 0.8
# A standard error under this share of the value is the noise of floats.
_NO_ERROR = 1e-12
# Gives a metric's spread in a group, if that needs no further pass over the rows.
KnownSpread = Callable[[int, Definition], Spread | None]


class MetricRef(NamedTuple):
    """A metric and, for a metric of one class, the index of that class."""

    metric: Definition
    index_of_class: int | None = None


class Statistic(ABC):
    """Some metrics of one group, as functions of its rows."""

    @abstractmethod
    def columns(self, rows: Rows) -> Columns:
        """What the metrics depend on. Rows that are equal in these are interchangeable."""

    @abstractmethod
    def influences(self, columns: Columns) -> Iterator[Floats]:
        """For each metric in turn, how far it moves for a little more of each row, per share of the group."""

    @abstractmethod
    def resampled(self, columns: Columns, shares: Floats) -> Iterator[Floats]:
        """For each metric in turn, its value in each resample. `shares` has a row for each resample."""

    def row_influences(self, rows: Rows) -> Iterator[Floats]:
        return self.influences(self.columns(rows))


@dataclass(frozen=True, eq=False)
class Observations:
    """One model's data, with the size of each group."""

    # None for a saved regression, of which only sums are left.
    rows: Dataset[Rows] | None
    coding: Coding
    sizes: list[SampleSize]
    settings: Settings
    # How many parts it takes to work through the rows within the memory allowed.
    parts: int

    @property
    def groups(self) -> range:
        return range(len(self.sizes))

    def spreads(self, influences: Mapping[int, Callable[[Rows], Iterator[Floats]]]) -> dict[int, list[Spread]]:
        if not influences:
            return {}
        assert self.rows
        return spreads_of(self.rows.map(lambda rows: (rows,)), influences, self.sizes, self.parts)

    @cached_property
    def groups_to_resample(self) -> set[int]:
        groups = self.groups if len(self.groups) - 1 <= _MOST_SEGMENTS_RESAMPLED else [WHOLE]
        return {group for group in groups if self.settings.suit_bootstrap(self.sizes[group])}

    @cached_property
    def small_groups(self) -> dict[int, Rows]:
        """The rows of the groups that get the bootstrap."""
        if self.rows is None:
            return {}
        found = rows_to_resample(self.rows.map(lambda rows: (rows,)), self.groups_to_resample, [self.coding])
        return {group: rows for group, (rows,) in found.items()}


def rows_to_resample(data: Dataset[Models], groups: Collection[int], codings: Sequence[Coding]) -> dict[int, Models]:
    """All the rows of these groups, unless they were pooled with rows of other weights and cannot be told apart."""
    if not groups:
        return {}

    def collect(models: Models) -> list[tuple[int, list[Batch]]]:
        found = models[0].groups(groups.__contains__)
        return [(group, [model.batch.take(np.arange(len(model))[rows]) for model in models]) for group, rows in found]

    pieces: dict[int, list[list[Batch]]] = {}
    for group, batches in data.fold(collect, list.__add__):
        pieces.setdefault(group, []).append(batches)
    return {
        group: tuple(coding.rows(Batch.joining(own)) for coding, *own in zip(codings, *parts, strict=True))
        for group, parts in pieces.items()
        if not any("mass" in batches[0].amounts for batches in parts)
    }


def sample_of(rows: Rows) -> Sample:
    batch = rows.batch
    weights = batch.numbers(WEIGHT) if WEIGHT in batch.keys else None
    return Sample.of(batch.amount("cases"), weights, batch.coded(CLUSTER) if CLUSTER in batch.keys else None)


class Kind(ABC):
    """The metrics of one kind, measured on one model."""

    # For each group.
    values: list[Measured]
    has_paired_test = True

    def __init__(self, metrics: Sequence[Definition], data: Observations) -> None:
        self.metrics = [metric for metric in metrics if self.takes(metric)]
        self.data = data

    @staticmethod
    @abstractmethod
    def takes(metric: Definition) -> bool:
        """Whether the metric is of this kind."""

    @abstractmethod
    def intervals(self) -> list[Intervals]:
        """For each group, those of all the metrics that have a finite value and are no extremes."""

    @abstractmethod
    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic: ...

    def paired_test(self, later: Kind, group: int, ref: MetricRef, later_ref: MetricRef) -> PairedTest:
        """The test of a later model against this one. Its classes may have other indices."""
        return ResampledTest(self.statistic(group, [ref]), later.statistic(group, [later_ref]))

    def with_values(self, group: int, metrics: Sequence[Definition]) -> list[Definition]:
        """Those of these metrics that should get an interval in this group."""
        found = self.values[group].overall
        return [
            metric
            for metric in metrics
            if metric.name in found and found[metric.name].finite is not None and not metric.is_extreme
        ]

    def general_intervals(
        self,
        metrics: Sequence[Definition],
        index: int | None = None,
        known: KnownSpread | None = None,
        may_resample: bool = True,
    ) -> list[dict[str, Interval]]:
        """For metrics with no method of their own. `index` is the class that they belong to.

        A group of middling size gets the bootstrap, and a large one the formula. Where those would be too narrow, the
        interval is the cautious one.
        """
        found: list[dict[str, Interval]] = [{} for _ in self.data.groups]
        usual: dict[int, list[tuple[Definition, Spread | None, Interval | None]]] = {}
        not_resampled = {}
        for group, size in enumerate(self.data.sizes):
            if not (own := self.with_values(group, metrics)):
                continue
            if size.units < 2:
                found[group] = {metric.name: Interval.withheld("one_unit") for metric in own}
            elif may_resample and not size.is_small(index) and group in self.data.small_groups:
                usual[group] = list(self._by_bootstrap(group, own, index))
            else:
                not_resampled[group] = own
        for group, spreads in self.spreads(not_resampled, index, known).items():
            is_small = self.data.sizes[group].is_small(index)
            usual[group] = [
                (metric, spread, None if is_small or spread is None else self._by_formula(group, metric, spread))
                for metric in not_resampled[group]
                for spread in [spreads.get(metric.name)]
            ]
        for group, own_usual in usual.items():
            found[group] = {each[0].name: self._trusted(group, index, *each) for each in own_usual}
        return found

    def spreads(
        self, wanted: Mapping[int, Sequence[Definition]], index: int | None, known: KnownSpread | None = None
    ) -> dict[int, dict[str, Spread]]:
        """For these metrics of each group. All that are not `known` come from one pass, if there are rows for one."""
        found: dict[int, dict[str, Spread]] = {group: {} for group in wanted}
        unknown: dict[int, list[MetricRef]] = {}
        for group, metrics in wanted.items():
            for metric in metrics:
                if known and (spread := known(group, metric)):
                    found[group][metric.name] = spread
                elif self.data.rows:
                    unknown.setdefault(group, []).append(MetricRef(metric, index))
        influences = {group: self.statistic(group, refs).row_influences for group, refs in unknown.items()}
        for group, spreads in self.data.spreads(influences).items():
            found[group] |= {ref.metric.name: spread for ref, spread in zip(unknown[group], spreads, strict=True)}
        return found

    def is_discrete(self, metric: Definition) -> bool:
        """Whether its resamples take so few values that their share below it is mostly chance."""
        return False

    def caution(self, group: int, metric: Definition, index: int | None, spread: Spread) -> Caution:
        """Unless the kind knows better, the metric is taken for a mean over the units, or over those of its class."""
        size = self.data.sizes[group]
        units = size.effective_units if index is None else float(size.class_effective[index])
        return Caution(self._value(group, metric), spread, metric.bounds, (units, units))

    def least_error(self, group: int, metric: Definition, index: int | None) -> float:
        """A standard error under this rests on too few cases to be believed."""
        return 0

    def most_bias(self, group: int, metric: Definition) -> float:
        """How far the metric may lie from its true value on average, where that is too far for any interval."""
        return 0

    def _is_beyond_caution(self, group: int, caution: Caution) -> bool:
        """Whether even the cautious interval is known to be too narrow."""
        if caution.has_limits:
            return False
        is_few = self.data.sizes[group].effective_units < FEWEST_UNITS_UNLIMITED
        return is_few or abs(caution.spread.skew) > _MOST_SKEW_UNLIMITED

    def _value(self, group: int, metric: Definition) -> float:
        return self.values[group].overall[metric.name].number or 0

    def _trusted(
        self, group: int, index: int | None, metric: Definition, spread: Spread | None, usual: Interval | None
    ) -> Interval:
        """The usual interval if it can be believed, and else the cautious one."""
        if spread is None:
            return Interval.withheld("needs_rows")
        caution = self.caution(group, metric, index, spread)
        if usual and usual.holds and usual.error >= self.least_error(group, metric, index):
            return usual.guarded_by(caution)
        confidence, has_spread = self.data.settings.confidence, spread.error > _NO_ERROR * abs(caution.value)
        interval = Interval.cautious(caution, confidence)
        if bias := self.most_bias(group, metric):
            # The safe bound is too wide to tell a reader much, so it is shown only where there is nothing else.
            safe = replace(caution, bias=bias)
            return interval.short_if(True).guarded_by(safe) if has_spread else Interval.cautious(safe, confidence)
        if not self._is_beyond_caution(group, caution):
            return interval
        return interval.short_if(True) if has_spread else Interval.withheld("no_width")

    def _by_formula(self, group: int, metric: Definition, spread: Spread) -> Interval:
        units, confidence = self.data.sizes[group].units, self.data.settings.confidence
        return by_formula(self._value(group, metric), spread, units, metric.bounds, confidence)

    @np.errstate(all="ignore")
    def _by_bootstrap(
        self, group: int, metrics: Sequence[Definition], index: int | None
    ) -> list[tuple[Definition, Spread, Interval]]:
        rows, settings, found = self.data.small_groups[group], self.data.settings, []
        statistic = self.statistic(group, [MetricRef(metric, index) for metric in metrics])
        sample, columns = sample_of(rows).merged(statistic.columns(rows))
        draws = statistic.resampled(columns, sample.resampled(settings.resamples, settings.seed))
        for metric, drawn, influence in zip(metrics, draws, statistic.influences(columns), strict=True):
            value, spread, limits = self._value(group, metric), sample.spread(influence), metric.bounds
            corrects_bias = not self.is_discrete(metric)
            interval = by_bootstrap(value, drawn, spread, sample.units, limits, settings.confidence, corrects_bias)
            found.append((metric, spread, interval))
        return found


class Gap(NamedTuple):
    """The difference between two models by one metric in one group, which is yet to be tested."""

    value: float
    limits: Bounds
    size: SampleSize
    settings: Settings


class PairedTest(ABC):
    """It is given the same rows as the earlier and the later model have them."""

    # Whether it would resample a small group.
    resamples = False

    def falls_short(self, size: SampleSize, index: int | None) -> bool:
        """Whether the sample is too small for it. `index` is the class that the metric belongs to."""
        return size.rarer(index)[1] < FEWEST_UNITS or size.is_lopsided

    def count(self, size: SampleSize) -> int:
        """How many influences it gives."""
        return 1

    @abstractmethod
    def influences(self, earlier: Rows, later: Rows) -> Sequence[Floats]:
        """Those whose spreads it needs."""

    @abstractmethod
    def result(self, gap: Gap, spreads: Sequence[Spread], rows: tuple[Rows, Rows] | None) -> Paired:
        """`rows` are all those of a group that is small enough to resample."""


@dataclass(frozen=True, eq=False)
class ResampledTest(PairedTest):
    """Both models meet the same resamples. On large data, the difference of their influences stands in for those."""

    earlier: Statistic
    later: Statistic
    # The least standard error that is believable.
    floor: float = 0
    # A mean over the rows does not mind how few cases some class has.
    is_plain_mean: bool = False
    resamples: bool = True

    def falls_short(self, size: SampleSize, index: int | None) -> bool:
        if self.is_plain_mean:
            return size.effective_units < FEWEST_UNITS or size.is_lopsided
        return super().falls_short(size, index)

    def influences(self, earlier: Rows, later: Rows) -> Sequence[Floats]:
        return [next(self.later.row_influences(later)) - next(self.earlier.row_influences(earlier))]

    @np.errstate(all="ignore")
    def result(self, gap: Gap, spreads: Sequence[Spread], rows: tuple[Rows, Rows] | None) -> Paired:
        draws, settings = None, gap.settings
        if rows and self.resamples:
            first = self.earlier.columns(rows[0])
            sample, columns = sample_of(rows[0]).merged([*first, *self.later.columns(rows[1])])
            shares = sample.resampled(settings.resamples, settings.seed)
            before = next(self.earlier.resampled(columns[: len(first)], shares))
            draws = next(self.later.resampled(columns[len(first) :], shares)) - before
        return by_spread(gap.value, spreads[0], draws, gap.size.units, gap.limits, settings.confidence, self.floor)
