"""The metrics of the rows with the highest scores, such as precision@100."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tallymark.catalogue.kinds import OUTCOMES, Definition, Top, TopMetric
from tallymark.catalogue.measures.class_intervals import hits_and_misses
from tallymark.catalogue.measures.counts import zero_denominator
from tallymark.catalogue.measures.kind import Kind, MetricRef, Observations, Statistic
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.ranking import Side
from tallymark.catalogue.results import Cut, Intervals, Measured, Value
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr, compute
from tallymark.core.ranges import Range
from tallymark.stats.results import Interval
from tallymark.stats.sample import Columns, SampleSize
from tallymark.stats.slopes import slopes_of
from tallymark.stats.wilson import share_intervals

# A tenth of 30 rows is 3, though floats make it a little more.
_NOISE = 1e-12
# With fewer finds or false alarms than this among the top rows, the data shows too little of their spread.
_FEWEST_OF_EACH = 5


def shares_to_cut(top: Top, size: SampleSize) -> list[float]:
    """The share that is flagged, and one to each side of it, as far as the cut would move in another sample."""
    share = top.of(size.weight) / size.weight
    if share > 1 + _NOISE:
        return []
    share = min(share, 1)
    reach = 2 * math.sqrt(share * (1 - share) / size.effective_units)
    return [share, max(share - reach, share / 2), min(share + reach, 1)]


def cuts_in(tops: Sequence[Top], sizes: Sequence[SampleSize], part: Range) -> dict[tuple[Top, int], Cut]:
    """Those of `shares_to_cut` that fall in this range. Their scores are oriented."""
    sides = [
        Side(values, below, above) for values, below, above in zip(part.sides[:2], part.below, part.above, strict=False)
    ]
    total, above = sum(part.totals[:2]), sum(part.above[:2])

    def reaching(score: Any, side: Any = "left") -> list[float]:
        return [float(each.from_index(each.scores.searchsorted(score, side))) for each in sides]

    def cut_at(amount: float) -> Cut | None:
        enough = amount * (1 - _NOISE)
        # On each side, this is how many scores have enough rows at or above them.
        counts = [bisect_left(each.scores, True, key=lambda score: sum(reaching(score)) < enough) for each in sides]
        if above >= enough or not any(counts):
            return None
        score = max(each.scores[count - 1] for each, count in zip(sides, counts, strict=True) if count)
        (tp, fp), (tp_above, fp_above) = reaching(score), reaching(score, "right")
        tied = tp - tp_above + fp - fp_above
        taken = (amount - tp_above - fp_above) / tied
        return Cut(score, tp_above, fp_above, tp - tp_above, fp - fp_above, 1.0 if taken > 1 - _NOISE else taken)

    return {
        (top, index): cut
        for top in tops
        for index, share in enumerate(shares_to_cut(top, sizes[part.group]))
        if (cut := cut_at(min(top.of(total), total) if index == 0 else share * total))
    }


class _Flagged(NamedTuple):
    """The top rows of one group. The shares are of the group's weight."""

    cut: Cut
    share: float
    found: float
    positives: float
    # The share of positives among the rows near the cut, which are those that a slightly different cut takes or leaves.
    rate_at_cut: float


class TopMetrics(Kind):
    def __init__(
        self,
        metrics: Sequence[Definition],
        data: Observations,
        cuts: Sequence[Mapping[tuple[Top, int], Cut]],
        support: Floats,
    ) -> None:
        """`cuts` are by group, and `support` by group and class."""
        super().__init__(metrics, data)
        assert data.coding.classes
        assert data.coding.classes.positive is not None
        self._positive, self._tops = (
            data.coding.classes.positive,
            [each for each in self.metrics if isinstance(each, TopMetric)],
        )
        self._cuts, self._support = cuts, support
        label = data.coding.classes.names[self._positive]
        self.values = [
            Measured(
                {each.name: _value(each, own.get((each.top, 0)), *self._sides(group), label) for each in self._tops}
            )
            for group, own in enumerate(cuts)
        ]

    @staticmethod
    def takes(metric: Definition) -> bool:
        return isinstance(metric, TopMetric)

    def cuts(self, group: int) -> dict[str, Cut]:
        """By the metrics' names, with the scores in the file's own units."""
        assert self.data.coding.scores
        oriented = self.data.coding.scores.oriented
        return {
            # By way of text, so that a 32-bit 0.7 is given as 0.7.
            metric.name: replace(cut, score=float(str(oriented(cut.score))))
            for metric in self._tops
            if (cut := self._cuts[group].get((metric.top, 0)))
        }

    def intervals(self) -> list[Intervals]:
        data, shares = self.data, [metric for metric in self._tops if metric.is_share]
        found = self.general_intervals([metric for metric in self._tops if not metric.is_share], self._positive)
        wanted = {group: own for group in data.groups if (own := self.with_values(group, shares))}
        for group, spreads in self.spreads(wanted, self._positive).items():
            for metric in shares:
                if metric.name in spreads:
                    found[group][metric.name] = self._by_wilson(group, metric, spreads[metric.name].variance)
        for group, intervals in enumerate(found):
            for metric in self._tops:
                if metric.name in intervals:
                    intervals[metric.name] = intervals[metric.name].short_if(self._shows_too_little(group, metric))
        return [Intervals(data.settings.confidence, own) for own in found]

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        metrics = [ref.metric for ref in refs if isinstance(ref.metric, TopMetric)]
        return _TopStatistic(self._positive, metrics, [self._flagged(group, metric.top) for metric in metrics])

    def _sides(self, group: int) -> tuple[float, float]:
        support = self._support[group]
        return float(support[self._positive]), float(np.delete(support, self._positive).sum())

    def _flagged(self, group: int, top: Top) -> _Flagged:
        positives, negatives = self._sides(group)
        cuts = [self._cuts[group][top, index] for index in range(3)]
        at, fewer, more = (np.divide(cut.outcomes(positives, negatives), positives + negatives) for cut in cuts)
        gained = more - fewer
        rate = gained[0] / width if (width := gained[:2].sum()) > 0 else 0
        return _Flagged(cuts[0], at[:2].sum(), at[0], at[0] + at[2], rate)

    def _by_wilson(self, group: int, metric: TopMetric, variance: float) -> Interval:
        size, outcomes = self.data.sizes[group], self._cuts[group][metric.top, 0].outcomes(*self._sides(group))
        hit, miss = (np.array([side @ outcomes]) for side in hits_and_misses(metric.expression, metric.parameters))
        whole, confidence = hit + miss, self.data.settings.confidence
        kish = whole / size.weight * size.effective_units
        # The rows cannot tell more than as many independent ones would, however little they seem to vary.
        least = hit * miss / whole**2 / size.cases
        found = share_intervals(hit / whole, miss / whole, np.maximum(variance, least), kish, [size], confidence)
        return found.at(0)

    def _shows_too_little(self, group: int, metric: TopMetric) -> bool:
        if metric.is_share and not np.add(*hits_and_misses(metric.expression, metric.parameters))[2:].any():
            # Wilson's interval for a share of the top rows alone holds at any size.
            return False
        size, (tp, fp, _, _) = self.data.sizes[group], self._cuts[group][metric.top, 0].outcomes(*self._sides(group))
        return min(tp, fp) / size.weight * size.effective_units < _FEWEST_OF_EACH


def guess_at_tops(metrics: Sequence[Definition], label: str, positives: float, negatives: float) -> Measured:
    """With one score for every row, the top rows are a fair part of them all."""
    measured, total = Measured(), positives + negatives
    for metric in metrics:
        if isinstance(metric, TopMetric):
            share = metric.top.of(total) / total
            cut = Cut(0, 0, 0, positives, negatives, min(share, 1)) if share <= 1 + _NOISE else None
            measured.overall[metric.name] = _value(metric, cut, positives, negatives, label)
    return measured


def _value(metric: TopMetric, cut: Cut | None, positives: float, negatives: float, label: str) -> Value:
    total = positives + negatives
    if cut is None:
        return Value.undefined("top_exceeds_rows", top=metric.top.of(total), total=total)
    shares = np.divide(cut.outcomes(positives, negatives), total)
    counts: dict[Expr, Any] = {**metric.parameters, **dict(zip(OUTCOMES, shares, strict=True))}
    number = compute(metric.expression, dict(counts))
    if not math.isfinite(number):
        return Value(None, zero_denominator(metric.expression, counts, label))
    return Value.of(number, metric.bounds)


def _from_shares(metric: TopMetric, flagged: float, found: Any, positives: Any) -> Any:
    outcomes = found, flagged - found, positives - found, 1 - positives - flagged + found
    return compute(metric.expression, {**metric.parameters, **dict(zip(OUTCOMES, outcomes, strict=True))})


@dataclass(frozen=True, eq=False)
class _TopStatistic(Statistic):
    positive: int
    metrics: Sequence[TopMetric]
    tops: Sequence[_Flagged]

    def columns(self, rows: Rows) -> Columns:
        return [rows.is_of_class(self.positive), rows.scores_of(self.positive)]

    def influences(self, columns: Columns) -> Iterator[Floats]:
        is_positive, scores = columns
        for metric, top in zip(self.metrics, self.tops, strict=True):
            taken = (scores > top.cut.score) + top.cut.taken * (scores == top.cut.score)
            # A row that enters the top pushes out one at the cut, so it adds only what it has over that one.
            on_found = (is_positive - top.rate_at_cut) * taken + (top.rate_at_cut * top.share - top.found)
            by_found, by_positives = slopes_of(partial(_from_shares, metric, top.share), [top.found, top.positives])
            yield by_found * on_found + by_positives * (is_positive - top.positives)

    def resampled(self, columns: Columns, shares: Floats) -> Iterator[Floats]:
        is_positive, scores = columns
        order = np.argsort(-scores, kind="stable")
        starts = np.flatnonzero(np.append(True, scores[order][1:] != scores[order][:-1]))
        rows, positives = (np.add.reduceat(shares[:, order] * side, starts, axis=1) for side in (1, is_positive[order]))
        ahead = np.cumsum(rows, axis=1) - rows
        for metric, top in zip(self.metrics, self.tops, strict=True):
            taken = np.nan_to_num((top.share - ahead) / rows).clip(0, 1)
            yield _from_shares(metric, top.share, (taken * positives).sum(axis=1), positives.sum(axis=1))
