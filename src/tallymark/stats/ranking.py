"""Each row's influence on ROC-AUC and on average precision, and DeLong's variance."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tallymark.catalogue.from_scores import ClassScores
from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.kernels import SortedScores
from tallymark.core.kernels.parallel import in_blocks, on_all_cores
from tallymark.stats.sample import Sample, Spread
from tallymark.stats.statistics import Statistic

# The positives at or above each step and above it, then the negatives likewise.
Amounts = tuple[Floats, Floats, Floats, Floats]
_ALL = slice(None)


class Influences(NamedTuple):
    """At each step: of a positive there, of a negative there, and of a negative between it and the next step up."""

    positive: Floats
    tied: Floats
    above: Floats


class _Side:
    """How much of one class lies between any two places of its ascending scores."""

    def __init__(self, scores: SortedScores, scale: float) -> None:
        self.values: Floats = scores.values[0]
        self._weights = None if scores.weights is None else scores.weights[0]
        self.total, self._scale = scores.total / scale, scale
        if self._weights is not None:
            self._from_place = np.zeros(len(self.values) + 1)
            np.cumsum(self._weights[::-1], out=self._from_place[-2::-1])

    def from_place(self, places: Integers) -> Floats:
        amounts = len(self.values) - places if self._weights is None else self._from_place[places]
        return np.asarray(amounts * (1 / self._scale))

    def squares(self, edges: Integers, are_counts: bool) -> Floats:
        """Of the shares of the cases between each of these ascending places and the next."""
        if self._weights is None:
            return np.asarray(np.diff(edges) * self._scale**-2)
        shares = self._weights[edges[0] : edges[-1]] / self._scale
        passed = np.cumsum(np.append(0, shares / self._scale if are_counts else shares * shares))
        return np.asarray(np.diff(passed[edges - edges[0]]))


class Steps:
    """The distinct scores of the positives, ascending. Rows between the same two steps have the same influence."""

    def __init__(self, positives: SortedScores, negatives: SortedScores) -> None:
        whole = positives.total + negatives.total
        sides = [positives, negatives]
        self.positives, self.negatives = on_all_cores(lambda side: _Side(side, whole), sides, len(negatives))
        values, others = self.positives.values, self.negatives.values
        self._edges = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1], [True]]))
        self.scores = values if len(self._edges) > len(values) else values[self._edges[:-1]]
        # Where the negatives at each step's own score start and stop, and last of all their end.
        self._runs: Integers = np.empty(2 * len(self.scores) + 1, np.int32 if len(others) < 2**31 else np.int64)
        self._below, self._not_above, self._runs[-1] = self._runs[:-1:2], self._runs[1::2], len(others)

        def search(steps: slice) -> None:
            scores = self.scores[steps]
            start = others.searchsorted(scores[0])
            window = others[start : others.searchsorted(scores[-1], "right")]
            below = window.searchsorted(scores)
            has_ties = len(window) and (window.take(below, mode="clip") == scores).any()
            self._below[steps] = below + start
            self._not_above[steps] = (window.searchsorted(scores, "right") if has_ties else below) + start

        in_blocks(search, len(self.scores))

    def on_area(self, area: float, amounts: Amounts) -> tuple[Influences, float]:
        """With the influence of a negative under every step."""
        tp, tp_above, fp, fp_above = amounts
        positives, negatives = self.positives.total, self.negatives.total
        pairs = positives * negatives
        return Influences(
            (1 - area) / positives - (fp + fp_above) * (0.5 / pairs),
            (tp + tp_above) * (0.5 / pairs) - area / negatives,
            tp_above * (1 / pairs) - area / negatives,
        ), (1 - area) / negatives

    def on_precision(self, mean: float, amounts: Amounts) -> tuple[Influences, float]:
        """A row enters the precision at its own step and at every step below it."""
        own, gains, losses = self._precision_parts(mean, amounts)
        return Influences(own + gains, losses, losses), 0.0

    def _precision_parts(self, mean: float, amounts: Amounts) -> tuple[Floats, Floats, Floats]:
        """A positive's own term; then what a positive and a negative do to these steps, up to their own."""
        tp, tp_above, fp, _ = amounts
        flagged, scale = tp + fp, 1 / self.positives.total
        precision, rise = tp / flagged, (tp - tp_above) / flagged * scale
        losses = rise * precision
        return (precision - mean) * scale, np.cumsum(rise - losses), -np.cumsum(losses)

    def of_rows(self, influences: tuple[Influences, float], is_positive: Mask, scores: Floats) -> Floats:
        (positive, tied, above), lowest = influences
        step = self.scores.searchsorted(scores, "right") - 1
        negative = np.where(step < 0, lowest, np.where(self.scores[step] == scores, tied[step], above[step]))
        return np.where(is_positive, positive[step], negative)

    def spreads(self, area: float | None, mean: float, are_counts: bool) -> tuple[float, float, Spread]:
        """With no rows at hand: the area's variance from the positives and from the negatives, and the precision's."""

        def of_block(steps: slice) -> list[float]:
            amounts = self.amounts(steps)
            own = self.positives.squares(self._edges[steps.start : steps.stop + 1], are_counts)
            others = self.negatives.squares(self._runs[2 * steps.start : 2 * steps.stop + 1], are_counts)
            tied, above = others[::2], others[1::2]
            terms, gains, losses = self._precision_parts(mean, amounts)
            sums = [*_moments(own, terms + gains), gains[-1], *_moments(tied + above, losses), losses[-1]]
            if area is None:
                return [*sums, 0, 0]
            found = self.on_area(area, amounts)[0]
            return [*sums, _squared(own, found.positive), _squared(tied, found.tied) + _squared(above, found.above)]

        sums = np.array(in_blocks(of_block, len(self.scores))).T
        precision = 0.0
        for amount, first, second, total in (sums[:4], sums[4:8]):
            # Each block has counted only its own steps, and the blocks below it add the same to all its rows.
            carried = np.cumsum(total) - total
            precision += float((second + 2 * carried * first + carried**2 * amount).sum())
        by_positives, by_negatives = sums[8:].sum(axis=1).tolist()
        if area is not None:
            lowest = self.negatives.squares(np.array([0, self._below[0]]), are_counts)
            by_negatives += lowest[0] * self.on_area(area, self.amounts(slice(1)))[1] ** 2
        return by_positives, by_negatives, Spread(max(precision, 0), 0)

    def amounts(self, steps: slice = _ALL) -> Amounts:
        start, stop, _ = steps.indices(len(self.scores))
        tp = self.positives.from_place(self._edges[start : stop + 1])
        fp, fp_above = (self.negatives.from_place(places[start:stop]) for places in (self._below, self._not_above))
        return tp[:-1], tp[1:], fp, fp_above


def _moments(squares: Floats, influence: Floats) -> tuple[float, float, float]:
    weighted = squares * influence
    return float(squares.sum()), float(weighted.sum()), float(np.einsum("i,i", weighted, influence))


def _squared(squares: Floats, influence: Floats) -> float:
    return float(np.einsum("i,i", squares * influence, influence))


class PrecisionStatistic(Statistic):
    """Average precision."""

    def __init__(self, sample: Sample, is_positive: Mask, scores: Floats, steps: Steps, mean: float) -> None:
        super().__init__(sample)
        self._is_positive, self._scores, self._steps = is_positive, scores, steps
        self._by_step = steps.on_precision(mean, steps.amounts())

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
    return steps.of_rows(steps.on_area(area, steps.amounts()), is_positive, scores)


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
