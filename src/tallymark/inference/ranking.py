"""Each row's influence on ROC-AUC and on average precision, and DeLong's variance."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tallymark.arrays import Floats, Integers, Mask
from tallymark.catalogue.from_scores import ClassScores
from tallymark.inference.sample import Sample, Spread
from tallymark.inference.statistics import Statistic
from tallymark.tallies import SortedScores
from tallymark.tallies.parallel import blocks, in_blocks, on_all_cores


class Influences(NamedTuple):
    """At each step: of a positive there, of a negative there, and of a negative between it and the next step up."""

    positive: Floats
    tied: Floats
    above: Floats


class _Side:
    """How much of one class lies between any two places of its ascending scores."""

    def __init__(self, scores: SortedScores, scale: float) -> None:
        self.values: Floats = scores.values[0]
        self.weights = None if scores.weights is None else scores.weights[0] / scale
        self.total, self._scale = scores.total / scale, scale

    @cached_property
    def _from_place(self) -> Floats:
        assert self.weights is not None
        return np.append(np.cumsum(self.weights[::-1])[::-1], 0)

    @cached_property
    def _squares_from_place(self) -> Floats:
        assert self.weights is not None
        return np.append(np.cumsum(np.square(self.weights)[::-1])[::-1], 0)

    def from_place(self, places: Integers) -> Floats:
        return (len(self.values) - places) / self._scale if self.weights is None else self._from_place[places]

    def squares(self, starts: Integers, stops: Integers, are_counts: bool) -> Floats:
        if self.weights is None:
            return (stops - starts) / self._scale**2
        if are_counts:
            return (self._from_place[starts] - self._from_place[stops]) / self._scale
        return self._squares_from_place[starts] - self._squares_from_place[stops]


class Steps:
    """The distinct scores of the positives, ascending. Rows between the same two steps have the same influence."""

    def __init__(self, positives: SortedScores, negatives: SortedScores) -> None:
        whole = positives.total + negatives.total
        self.positives, self.negatives = _Side(positives, whole), _Side(negatives, whole)
        values, others = self.positives.values, self.negatives.values
        self._edges = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1], [True]]))
        self.scores = values[self._edges[:-1]]
        self._below, self._not_above = np.full((2, len(self.scores) + 1), len(others))

        def search(steps: slice) -> None:
            scores = self.scores[steps]
            start = others.searchsorted(scores[0])
            window = others[start : others.searchsorted(scores[-1], "right")]
            below = window.searchsorted(scores)
            has_ties = len(window) and (window.take(below, mode="clip") == scores).any()
            self._below[steps] = below + start
            self._not_above[steps] = (window.searchsorted(scores, "right") if has_ties else below) + start

        in_blocks(search, len(self.scores))

    def on_area(self, area: float, steps: slice) -> tuple[Influences, float]:
        """With the influence of a negative under every step."""
        tp, tp_above, fp, fp_above = self._amounts(steps)
        positives, negatives = self.positives.total, self.negatives.total
        return Influences(
            (1 - area - (fp + fp_above) / (2 * negatives)) / positives,
            ((tp + tp_above) / (2 * positives) - area) / negatives,
            (tp_above / positives - area) / negatives,
        ), (1 - area) / negatives

    def on_precision(self, mean: float, steps: slice, carried: Floats) -> tuple[Influences, float]:
        """A row enters the precision at its own step and at all below. `carried` is from those before `steps`."""
        precision, gains, losses = self.precision_slopes(steps)
        negative = -(np.cumsum(losses) + carried[1]) / self.positives.total
        positive = (precision - mean + np.cumsum(gains) + carried[0]) / self.positives.total
        return Influences(positive, negative, negative), 0.0

    def precision_slopes(self, steps: slice) -> tuple[Floats, Floats, Floats]:
        tp, tp_above, fp, _ = self._amounts(steps)
        flagged = tp + fp
        precision, rise = tp / flagged, (tp - tp_above) / flagged
        return precision, rise * (1 - precision), rise * precision

    def of_rows(self, influences: tuple[Influences, float], is_positive: Mask, scores: Floats) -> Floats:
        (positive, tied, above), lowest = influences
        step = self.scores.searchsorted(scores, "right") - 1
        negative = np.where(step < 0, lowest, np.where(self.scores[step] == scores, tied[step], above[step]))
        return np.where(is_positive, positive[step], negative)

    def spreads(self, area: float | None, mean: float, are_counts: bool) -> tuple[float, float, Spread]:
        """With no rows at hand: the area's variance from the positives and from the negatives, and the precision's."""
        count = len(self.scores)
        slopes = in_blocks(lambda steps: [part.sum() for part in self.precision_slopes(steps)[1:]], count)
        carried = np.cumsum([[0, 0], *slopes], axis=0)
        parts = blocks(count)

        def of_block(number: int) -> list[float]:
            steps = parts[number]
            following = slice(steps.start + 1, steps.stop + 1)
            own = self.positives.squares(self._edges[steps], self._edges[following], are_counts)
            tied = self.negatives.squares(self._below[steps], self._not_above[steps], are_counts)
            above = self.negatives.squares(self._not_above[steps], self._below[following], are_counts)
            precision = self.on_precision(mean, steps, carried[number])[0]
            sums = [_squared(own, precision.positive) + _squared(tied + above, precision.above)]
            if area is None:
                return [*sums, 0, 0]
            found = self.on_area(area, steps)[0]
            return [*sums, _squared(own, found.positive), _squared(tied, found.tied) + _squared(above, found.above)]

        precision, by_positives, by_negatives = np.sum(on_all_cores(of_block, range(len(parts)), count), axis=0)
        if area is not None:
            lowest = self.negatives.squares(np.zeros(1, int), self._below[:1], are_counts)
            by_negatives += lowest[0] * self.on_area(area, slice(0, 1))[1] ** 2
        return float(by_positives), float(by_negatives), Spread(float(precision), 0)

    def _amounts(self, steps: slice) -> tuple[Floats, Floats, Floats, Floats]:
        """The positives at or above each step and above it, then the negatives likewise."""
        start, stop, _ = steps.indices(len(self.scores))
        tp = self.positives.from_place(self._edges[start : stop + 1])
        fp, fp_above = (self.negatives.from_place(places[start:stop]) for places in (self._below, self._not_above))
        return tp[:-1], tp[1:], fp, fp_above


def _squared(squares: Floats, influence: Floats) -> float:
    return float(np.einsum("i,i", squares * influence, influence))


class PrecisionStatistic(Statistic):
    """Average precision."""

    def __init__(self, sample: Sample, is_positive: Mask, scores: Floats, steps: Steps, mean: float) -> None:
        super().__init__(sample)
        self._is_positive, self._scores, self._steps = is_positive, scores, steps
        self._by_step = steps.on_precision(mean, slice(None), np.zeros(2))

    def influences(self, names: Sequence[str], rows: slice) -> Iterator[Floats]:
        yield self._steps.of_rows(self._by_step, self._is_positive[rows], self._scores[rows])

    def resampled(self, names: Sequence[str], shares: Floats) -> Iterator[Floats]:
        order = np.argsort(-self._scores, kind="stable")
        descending, found = self._scores[order], order[self._is_positive[order]]
        # For each positive: how many rows, and how many positives, have its score or more.
        rows, positives = (
            (-side).searchsorted(-self._scores[found], "right") for side in (descending, self._scores[found])
        )
        own = shares[:, found]
        tp, flagged = np.cumsum(own, axis=1)[:, positives - 1], np.cumsum(shares[:, order], axis=1)[:, rows - 1]
        yield (own * tp / np.maximum(flagged, np.finfo(float).tiny)).sum(axis=1) / own.sum(axis=1)


def area_influence(steps: Steps, area: float, is_positive: Mask, scores: Floats) -> Floats:
    return steps.of_rows(steps.on_area(area, slice(None)), is_positive, scores)


def pairwise_influence(scores: ClassScores, truth: Any, lines: Floats, sample: Sample) -> Floats:
    """On the mean area over pairs of classes. A class's areas against each other one are its area against them all,
    once those are given equal weight."""
    present = [place for place, part in enumerate(scores.by_class) if len(part)]
    sizes = np.bincount(truth, sample.mass, len(scores.names))
    beaten = np.zeros(len(truth))
    for place in present:
        column = scores.columns[place]
        evened = [_evened(scores.by_class[other].column(column)) for other in present if other != place]
        steps = Steps(_evened(scores.by_class[place].column(column)), SortedScores.merging(evened))
        is_positive = truth == place
        share = np.where(is_positive, steps.positives.total, steps.negatives.total / len(evened))
        beaten += area_influence(steps, 0, is_positive, lines[column]) * share
    centres = np.bincount(truth, sample.mass * beaten, len(sizes))[truth] / sizes[truth]
    return np.asarray((beaten - centres) / sizes[truth] / len(present))


def _evened(scores: SortedScores) -> SortedScores:
    weights = np.ones(scores.values.shape) if scores.weights is None else scores.weights
    return SortedScores(scores.values, weights / scores.total)


def delong_variance(sample: Sample, influence: Floats, is_positive: Mask) -> float | None:
    """With clusters, Obuchowski's form of it. None where a class has a single unit."""
    sides = [is_positive, ~is_positive]
    units = [sample.units_among(side) for side in sides]
    if min(units) < 2:
        return None
    parts = [sample.spread(influence * side).variance for side in sides]
    # Nothing, unless a cluster holds both classes.
    shared = 0 if sample.clusters is None else sample.spread(influence).variance - sum(parts)
    return max(sum(map(unbiased, parts, units)) + unbiased(shared, sample.units), 0)


def unbiased(variance: float, units: float) -> float:
    return variance * units / (units - 1)
