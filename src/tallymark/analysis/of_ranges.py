"""The ranking metrics of one class and their variances, as a fold over ranges of scores."""

import operator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from tallymark.catalogue.ranking import RankSums
from tallymark.core.arrays import Floats
from tallymark.data.parts.ranges import Layout, Piece, Ranges

# A range's sums: the fields of `RankSums`, four triples of moments, and what two of those carry to higher ranges.
_SUMS, _MOMENTS, _CARRIED = slice(5), slice(5, 17), slice(17, 19)


class Ranked(NamedTuple):
    sums: RankSums
    # Of the area, from the positives and from the negatives; and of the average precision.
    area_variances: tuple[float, float]
    precision_variance: float
    # The area against each class alone; NaN for one with no rows.
    against: Floats


def rank(ranges: Ranges, layout: Layout, positive: int) -> list[Ranked | None]:
    """For each line of the layout; None for one with no positives."""
    totals = ranges.totals.sum(axis=0)
    above = np.cumsum(ranges.totals[::-1], axis=0)[::-1]
    above = np.concatenate([above[1:], np.zeros_like(above[:1])])
    found = ranges.fold(partial(_of_range, layout, positive, totals, above))
    return [
        _finished(np.array([each[line] for each in found if line in each]), own) if own[positive] else None
        for line, own in enumerate(totals)
    ]


def _of_range(
    layout: Layout, positive: int, totals: Floats, above: Floats, number: int, piece: Piece
) -> dict[int, Floats]:
    with np.errstate(all="ignore"):
        return {line: _steps(own, positive, totals[line], above[number, line]) for line, own in layout.ascending(piece)}


def _steps(piece: Piece, positive: int, totals: Floats, above: Floats) -> Floats:
    """Each distinct score is a step. Amounts are shares of their own side, the positives or the negatives."""
    is_new = np.append(True, piece.values[1:] != piece.values[:-1])
    steps, is_positive, is_other = np.cumsum(is_new) - 1, piece.cells == positive, np.arange(len(totals)) != positive
    mass, squares = piece.filled()
    whole, others = totals[positive], totals[is_other].sum() or 1
    up, across, up_squares, across_squares = (
        np.bincount(steps, amounts * side) for amounts in (mass, squares) for side in (is_positive, ~is_positive)
    )
    tp, fp = np.cumsum(up[::-1])[::-1] + above[positive], np.cumsum(across[::-1])[::-1] + above[is_other].sum()
    # The share of the other side that a positive at this step loses to, and that a negative there beats.
    lost, beaten = (fp - across / 2) / others, 1 - (tp - up / 2) / whole
    share, precision = up / whole, tp / (tp + fp)
    rise = up / (tp + fp)
    gains, losses = np.cumsum(rise * (1 - precision)), -np.cumsum(rise * precision)
    sums = [(share * (1 - lost)).sum(), (share * lost).sum(), share.sum(), (share * precision).sum()]
    sums.append(np.abs(tp / whole - fp / others).max())
    for own, size, influence in (
        (up_squares, whole, lost),
        (across_squares, others, beaten),
        (up_squares, whole, precision + gains),
        (across_squares, whole, losses),
    ):
        weighted = own * influence
        sums += [part / size / size for part in (own.sum(), weighted.sum(), (weighted * influence).sum())]
    behind = np.bincount(piece.cells, mass * (1 - beaten[steps]), len(totals))
    return np.array([*sums, gains[-1], losses[-1], *behind])


def _finished(parts: Floats, totals: Floats) -> Ranked:
    sums = reduce(operator.add, (RankSums(*each) for each in parts[:, _SUMS].tolist()))
    # Each range has counted only its own steps, and those below it add the same to the influence of all its rows.
    gained, lost = (np.cumsum(parts[:, _CARRIED], axis=0) - parts[:, _CARRIED]).T
    missed = sums.wrong_pairs / sums.positives
    shifts = [-missed, -missed, gained - sums.mean_precision(), lost]
    variances = [
        max(float((second + 2 * shift * first + shift**2 * amount).sum()), 0)
        for (amount, first, second), shift in zip(parts[:, _MOMENTS].T.reshape(4, 3, -1), shifts, strict=True)
    ]
    with np.errstate(all="ignore"):
        against = parts[:, _CARRIED.stop :].sum(axis=0) / totals
    return Ranked(sums, (variances[0], variances[1]), variances[2] + variances[3], against)
