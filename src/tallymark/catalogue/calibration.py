"""Whether scores can be read as probabilities: do 70% of the rows that were given 0.7 come true?

Sums by band have three axes: the rows that came true and the rest; their amount and their sum of scores; the bands.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.ranking import Side
from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels.counts import sums_by
from tallymark.core.kernels.dot import plain_dot
from tallymark.core.ranges import Range, Values

BANDS = 10
_EDGES = np.arange(BANDS + 1) / BANDS
# An error is poor past this size, and past this many standard deviations over what chance alone gives.
_LARGE_ERROR, _DEVIATIONS = 0.05, 3.5
# It is also poor past this share of the rarer outcome, as when that comes half as often again as was promised.
_LARGE_SHARE = 1 / 3
# Each round of the search for the end of a band looks at this many scores.
_PROBES = 64


@dataclass(frozen=True)
class CalibrationError(Definition):
    """The expected calibration error. A report has it in its part on calibration, and a gate can name it."""

    group = "scores"


ECE = CalibrationError("ece", needs="scores", better="lower")


@dataclass(frozen=True)
class Band:
    """The rows whose scores lie from `low` up to `high`."""

    low: float
    high: float
    amount: float
    mean_score: float
    share: float


@dataclass(frozen=True)
class Calibration:
    # The class whose probability is judged; None for each row's likeliest.
    label: str | None
    bands: list[Band]
    # Bands that hold about equal amounts. They are known only where the exact scores were put in order.
    equal_bands: list[Band] | None
    error: float
    # The amount that came true, and the amount that the scores promised, out of the total.
    observed: float
    expected: float
    total: float
    # Whether the gaps are both large and beyond noise: as they stand, and beside the rarer outcome.
    has_large_gap: bool
    has_large_ratio: bool

    @property
    def is_poor(self) -> bool:
        return self.has_large_gap or self.has_large_ratio

    @property
    def telling_bands(self) -> list[Band]:
        """Where most rows have about the same probability, the bands of equal width show next to nothing."""
        is_crowded = max(band.amount for band in self.bands) > 0.8 * self.total
        return self.equal_bands if self.equal_bands and is_crowded else self.bands


def band_of(scores: Floats) -> Integers:
    return _EDGES[1:-1].astype(scores.dtype).searchsorted(scores, "right")


def sorted_by_band(part: Range, is_reversed: bool) -> Floats:
    """The sums by band of one range. Scores that are reversed are turned back first."""
    found = []
    for side in part.sides[:2]:
        if is_reversed:
            side = Values(0 - side.numbers[::-1], None if side.weights is None else side.weights[::-1])
        found.append(_sums_between(side, side.numbers.searchsorted(_EDGES[1:-1].astype(side.numbers.dtype))))
    return np.array(found[::-1] if is_reversed else found)


def sorted_by_equal_band(part: Range, is_reversed: bool) -> tuple[Floats, Floats]:
    """The sums of one range in bands of equal amounts, with the lowest score of each band and the highest, negated.

    A score's band is the tenth in which the amount below it ends, so equal scores stay together.
    """
    values = part.sides[:2]
    sides = [Side(own, below, above) for own, below, above in zip(values, part.below, part.above, strict=False)]
    most_above = (1 - _EDGES[1:-1] + 1e-12) * sum(part.totals[:2])
    cuts = [_first_with_at_most(side.scores, sides, most_above) for side in sides]
    sums = np.array([_sums_between(own, own_cuts) for own, own_cuts in zip(values, cuts, strict=True)])
    ends = np.full((2, BANDS), np.inf)
    for own, own_cuts in zip(values, cuts, strict=True):
        for band, (start, stop) in enumerate(pairwise([0, *own_cuts.tolist(), len(own)])):
            if start < stop:
                # By way of text, so that a 32-bit 0.7 is given as 0.7.
                own_ends = float(str(own.numbers[start])), -float(str(own.numbers[stop - 1]))
                ends[:, band] = np.minimum(ends[:, band], own_ends)
    if is_reversed:
        return (sums * [[1], [-1]])[::-1, :, ::-1], ends[::-1, ::-1]
    return sums, ends


def _first_with_at_most(scores: Floats, sides: Sequence[Side], amounts: Floats) -> Integers:
    """For each amount, the index of the first of these ascending scores that has no more than that at or above it."""
    low, high = np.zeros(len(amounts), np.int64), np.full(len(amounts), len(scores))
    while (is_open := low < high).any():
        probes = low[:, None] + (high - low)[:, None] * np.arange(_PROBES) // _PROBES
        tried = scores.take(probes, mode="clip")
        is_early = sum(side.from_index(side.scores.searchsorted(tried)) for side in sides) > amounts[:, None]
        is_early &= is_open[:, None]
        low = np.where(is_early, probes + 1, low[:, None]).max(axis=1)
        high = np.where(is_early, high[:, None], probes).min(axis=1)
    return low


def _sums_between(side: Values, cuts: Integers) -> Floats:
    scores, weights, ends = side.numbers, side.weights, [0, *cuts.tolist(), len(side)]
    bands = [slice(*pair) for pair in pairwise(ends)]
    if weights is None:
        return np.array([np.diff(ends), [scores[band].sum(dtype=np.float64) for band in bands]])
    return np.array([[weights[band].sum(), plain_dot(weights[band], scores[band])] for band in bands]).T


def likeliest_by_band(rows: Rows) -> Floats:
    """The sums by band of each row's highest probability."""
    assert rows.coding.scores
    scores, weights = rows.batch.scores, rows.batch.amount("mass")
    highest, is_wrong = (
        scores.max(axis=0),
        np.array(rows.coding.scores.classes_by_column)[scores.argmax(axis=0)] != rows.truth,
    )
    cells = band_of(highest) + BANDS * is_wrong
    sums = [sums_by(cells, terms, 2 * BANDS).reshape(2, BANDS) for terms in (weights, weights * highest)]
    return np.stack(sums, axis=1).astype(np.float64)


def calibration_from(
    sums: Floats, in_ranges: Sequence[tuple[Floats, Floats]], label: str | None, units: float
) -> Calibration:
    """`in_ranges` are the results of `sorted_by_equal_band`, if there are any."""
    bands, equal_bands = bands_of(sums), None
    if in_ranges:
        lowest, negated_highest = np.min([ends for _, ends in in_ranges], axis=0)
        equal_bands = _bands(np.sum([own for own, _ in in_ranges], axis=0), lowest, 0 - negated_highest)
    total, expected, observed = (float(each.sum()) for each in (sums[:, 0], sums[:, 1], sums[0, 0]))
    whole = [Band(0, 1, total, expected / total, observed / total)]
    rarer = min(max(expected, observed), total - min(expected, observed)) / total
    error = mean_gap(bands)
    # The gap of a rare outcome moves by whole cases, and one of them is put down to chance.
    has_large_ratio = any(
        mean_gap(own) > max(_LARGE_SHARE * rarer, _by_chance(own, units) + 1 / units)
        for own in (whole, equal_bands or bands)
    )
    has_large_gap = error > max(_LARGE_ERROR, _by_chance(bands, units))
    return Calibration(label, bands, equal_bands, error, observed, expected, total, has_large_gap, has_large_ratio)


def bands_of(sums: Floats) -> list[Band]:
    """The bands of equal width that hold any rows."""
    return _bands(sums, _EDGES[:-1], _EDGES[1:])


def _bands(sums: Floats, lows: Floats, highs: Floats) -> list[Band]:
    return [
        Band(low, high, amount, promised / amount, came_true / amount)
        for low, high, amount, promised, came_true in np.array([lows, highs, *sums.sum(axis=0), sums[0, 0]]).T.tolist()
        if amount
    ]


def mean_gap(bands: Sequence[Band]) -> float:
    total = sum(band.amount for band in bands)
    return sum(abs(band.mean_score - band.share) * (band.amount / total) for band in bands)


def gap_variances(bands: Sequence[Band], rates: Sequence[float], units: float) -> list[float]:
    """Of each band's part in the mean gap, if its rows come true at these rates."""
    total = sum(band.amount for band in bands)
    return [max(rate * (1 - rate), 0) * band.amount / total / units for band, rate in zip(bands, rates, strict=True)]


def gap_from_noise(variances: Sequence[float]) -> float:
    """Each band's gap is the size of a normal error, even where the scores are true probabilities."""
    return math.sqrt(2 / math.pi) * sum(map(math.sqrt, variances))


def _by_chance(bands: Sequence[Band], units: float) -> float:
    variances = gap_variances(bands, [band.mean_score for band in bands], units)
    return gap_from_noise(variances) + _DEVIATIONS * math.sqrt((1 - 2 / math.pi) * sum(variances))
