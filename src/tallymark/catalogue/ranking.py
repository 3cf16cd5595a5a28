"""The sums behind the ranking metrics and their variances, as a fold over blocks of sorted scores.

Walk down the scores. The ROC curve rises only at a score that some positive has, so those steps hold everything that
ROC-AUC, average precision and KS need. A block of positives finds its steps in its own window of the negatives. The
blocks may come from one array in memory or from many ranges of a large data set, and their sums add either way.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.kernels import SortedScores, parallel
from tallymark.core.kernels.dot import plain_dot
from tallymark.core.ranges import Values


def unit_scale(total: float) -> float:
    """A power of two that brings `total` near 1. It changes no digit, and keeps products of weights in range."""
    return math.ldexp(1, -max(math.frexp(total)[1], -1000))


@dataclass(frozen=True)
class RankSums:
    """Sums over steps, in units in which each class's total is near 1. A tied pair is half right and half wrong."""

    right_pairs: float
    wrong_pairs: float
    positives: float
    precisions: float
    gap: float

    @classmethod
    def giving(cls, area: Any, mean_precision: Any, gap: Any) -> RankSums:
        return cls(area, 1 - area, 1, mean_precision, gap)

    def __add__(self, other: RankSums) -> RankSums:
        return RankSums(
            self.right_pairs + other.right_pairs,
            self.wrong_pairs + other.wrong_pairs,
            self.positives + other.positives,
            self.precisions + other.precisions,
            max(self.gap, other.gap),
        )

    def area(self) -> float:
        return self.right_pairs / (self.right_pairs + self.wrong_pairs)

    def gini(self) -> float:
        return (self.right_pairs - self.wrong_pairs) / (self.right_pairs + self.wrong_pairs)

    def widest_gap(self) -> float:
        return self.gap

    def mean_precision(self) -> float:
        return self.precisions / self.positives


class Side:
    """The ascending scores of the positives or of the negatives in one range, and the amounts outside that range."""

    def __init__(self, values: Values, below: float = 0, above: float = 0, total: float | None = None) -> None:
        self.values, self.scores, self._above = values, values.numbers, above
        self._from_index = None
        if values.weights is not None:
            self._from_index = np.zeros(len(values) + 1)
            np.cumsum(values.weights[::-1], out=self._from_index[-2::-1])
            self._from_index += above
        # This total is summed as the amounts are, so that the lowest step's share is exactly 1. Its last digit may
        # differ between ranges, so the scale, which they must share, comes from the one `total` that they were given.
        self.total = below + float(self.from_index(0))
        self.scale = unit_scale(self.total if total is None else total)

    @classmethod
    def of(cls, scores: SortedScores) -> Side:
        return cls(Values(scores.values[0], None if scores.weights is None else scores.weights[0], is_sorted=True))

    def from_index(self, indices: Any) -> Any:
        """The amount from each index up, with that in the higher ranges."""
        if self._from_index is None:
            return np.subtract(len(self.scores) + self._above, indices, dtype=np.float64)
        return self._from_index[indices]

    def squares(self, edges: Integers) -> Floats:
        """Between each of these ascending indices and the next, the sum of the cases' squared shares of this side."""
        squares = self.values.take(slice(edges[0], edges[-1])).squares(self.total or 1)
        if squares is None:
            return np.asarray((edges[1:] - edges[:-1]) * (self.total or 1) ** -2)
        passed = np.concatenate([[0], np.cumsum(squares)])[edges - edges[0]]
        return np.asarray(passed[1:] - passed[:-1])


class Steps(NamedTuple):
    """Distinct scores of the positives, ascending, with the amounts at or above each, and those strictly above."""

    scores: Floats
    tp: Floats
    tp_above: Floats
    fp: Floats
    fp_above: Floats
    # A row enters the precision at its own step and at every step below. These are the sums, up to each step, of what
    # a positive adds to those precisions and of what a negative does.
    gains: Floats
    losses: Floats


class Scatter(NamedTuple):
    """How some rows' influences lie about their own mean. Each row's weight here is its squared share."""

    weight: float = 0
    mean: float = 0
    squares: float = 0

    @classmethod
    def of(cls, weights: Floats, influences: Floats) -> Scatter:
        if not (weight := float(weights.sum())):
            return cls()
        mean = plain_dot(weights, influences) / weight
        deviations = influences - mean
        return cls(weight, mean, plain_dot(weights * deviations, deviations))

    def about(self, centre: float) -> float:
        return self.squares + self.weight * (self.mean - centre) ** 2


class BlockSpread(NamedTuple):
    # For the area: the share of the negatives ahead of each positive, and of the positives ahead of each negative.
    area_of_positives: Scatter
    area_of_negatives: Sequence[Scatter]
    # For the mean precision, from this block's steps alone. The blocks below it add their whole gain or loss to these.
    precision_of_positives: Scatter
    precision_of_negatives: Scatter
    gain: float
    loss: float


class Block(NamedTuple):
    sums: RankSums
    spread: BlockSpread | None = None
    steps: Steps | None = None


def rank_sums(positives: SortedScores, negatives: SortedScores) -> RankSums:
    """There must be a positive. With no negatives, only the mean precision has a meaning."""
    return sums_of(walk(Side.of(positives), Side.of(negatives)))


def sums_of(blocks: Sequence[Block]) -> RankSums:
    return reduce(operator.add, (block.sums for block in blocks))


def walk(positives: Side, negatives: Side, with_spread: bool = False, detail: float = 0) -> list[Block]:
    """The blocks of one range, from the lowest scores up.

    With `detail`, they keep their steps: enough of them that no more than 1/detail of either side lies between two.
    """
    # A block starts where a run of equal scores starts, so that ties stay together.
    firsts = positives.scores[:: parallel.BLOCK // 4 + 1]
    starts = sorted(set(positives.scores.searchsorted(firsts).tolist()))
    windows = [*negatives.scores.searchsorted(positives.scores[starts]).tolist(), len(negatives.scores)]
    spans = list(zip(pairwise([*starts, len(positives.scores)]), pairwise(windows), strict=True))
    blocks = parallel.on_all_cores(
        lambda span: _block(positives, negatives, *span, with_spread or detail > 0, detail),
        spans,
        len(positives.scores),
    )
    if not (with_spread or detail):
        return blocks
    # The negatives under this range's lowest step are in no block.
    weight, ahead = float(negatives.squares(np.array([0, windows[0]]))[0]), float(positives.from_index(0))
    under = BlockSpread(Scatter(), [Scatter(weight, ahead / positives.total)], Scatter(), Scatter(weight), 0, 0)
    return [Block(RankSums(0, 0, 0, 0, 0), under), *blocks]


def _block(
    positives: Side, negatives: Side, rows: tuple[int, int], window: tuple[int, int], with_spread: bool, detail: float
) -> Block:
    own, others = positives.scores[slice(*rows)], negatives.scores[slice(*window)]
    edges = np.flatnonzero(np.concatenate([[True], own[1:] != own[:-1], [True]]))
    scores = own if len(edges) > len(own) else own[edges[:-1]]
    edges += rows[0]
    passed = positives.from_index(edges)
    tp, tp_above = passed[:-1], passed[1:]
    below = _search(others, scores, "left")
    # Without ties, a second search would give the same indices.
    has_ties = bool(len(others) and (others.take(below, mode="clip") == scores).any())
    below += window[0]
    not_above = _search(others, scores, "right") + window[0] if has_ties else below
    fp = negatives.from_index(below)
    fp_above = negatives.from_index(not_above) if has_ties else fp

    tp_scale, fp_scale, some_negatives = positives.scale, negatives.scale, negatives.total or 1
    rise, flagged = (tp - tp_above) * tp_scale, tp + fp
    ahead, precision = (fp + fp_above) * (fp_scale / 2), tp / flagged
    # TPR − FPR peaks just after a rise, and dips just before one.
    recalls = passed / positives.total
    peak, dip = (recalls[:-1] - fp / some_negatives).max(), (recalls[1:] - fp_above / some_negatives).min()
    sums = RankSums(
        right_pairs=float((rise * (negatives.total * fp_scale - ahead)).sum()),
        wrong_pairs=float((rise * ahead).sum()),
        positives=float(rise.sum()),
        precisions=float((rise * precision).sum()),
        gap=float(max(peak, -dip, 0)),
    )
    if not with_spread:
        return Block(sums)

    share_of_flagged = (tp - tp_above) / flagged
    loss = share_of_flagged * precision
    gains, losses = np.cumsum(share_of_flagged - loss), -np.cumsum(loss)
    own_squares, from_step = positives.squares(edges), negatives.squares(np.append(below, window[1]))
    if has_ties:
        runs = negatives.squares(np.append(np.stack([below, not_above], axis=1), window[1]))
        of_negatives = [Scatter.of(runs[::2], (recalls[:-1] + recalls[1:]) / 2), Scatter.of(runs[1::2], recalls[1:])]
    else:
        of_negatives = [Scatter.of(from_step, recalls[1:])]
    spread = BlockSpread(
        area_of_positives=Scatter.of(own_squares, ahead / (some_negatives * fp_scale)),
        area_of_negatives=of_negatives,
        precision_of_positives=Scatter.of(own_squares, precision + gains),
        precision_of_negatives=Scatter.of(from_step, losses),
        gain=float(gains[-1]),
        loss=float(losses[-1]),
    )
    if not detail:
        return Block(sums, spread)
    steps = Steps(scores, tp, tp_above, fp, fp_above, gains, losses)
    if math.isfinite(detail):
        kept = _telling(recalls[:-1] + fp / some_negatives, recalls[1:] + fp_above / some_negatives, detail)
        steps = Steps(*(column[kept] for column in steps))
    return Block(sums, spread, steps)


def _telling(at: Floats, above: Floats, detail: float) -> Mask:
    """The steps in or beside which the path passes a multiple of 1/detail, and the first and the last."""
    level, level_above = np.floor(at * detail), np.floor(above * detail)
    passes_between = np.concatenate([[True], level_above[:-1] != level[1:], [True]])
    return np.asarray((level != level_above) | passes_between[:-1] | passes_between[1:])


def _search(window: Floats, scores: Floats, side: Literal["left", "right"]) -> Integers:
    # Against floats above 0, any float's bits compare as an integer's do, and quicker: no NaN is looked for.
    if window.dtype == scores.dtype == np.float64 and len(window) and window[0] > 0:
        return window.view(np.int64).searchsorted(scores.view(np.int64), side)
    return window.searchsorted(scores, side)
