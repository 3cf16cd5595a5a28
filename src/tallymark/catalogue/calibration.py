"""Whether scores can be read as probabilities: do 70% of the rows that were given 0.7 come true?"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels.counts import sums_by
from tallymark.core.kernels.dot import plain_dot
from tallymark.core.ranges import Values

BANDS = 10
_EDGES = np.arange(BANDS + 1) / BANDS
# An error is poor past this size, and past this many standard deviations over what chance alone gives.
_LARGE_ERROR, _DEVIATIONS = 0.05, 3.5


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
    error: float
    # Whether that error is both large and beyond noise.
    is_poor: bool


def band_of(scores: Floats) -> Integers:
    return _EDGES[1:-1].astype(scores.dtype).searchsorted(scores, "right")


def sorted_by_band(side: Values, is_reversed: bool) -> Floats:
    """The amount in each band, and the sum of its scores. Scores that are reversed are turned back first."""
    scores, weights = side.numbers, side.weights
    if is_reversed:
        scores, weights = 0 - scores[::-1], None if weights is None else weights[::-1]
    cuts = [0, *scores.searchsorted(_EDGES[1:-1].astype(scores.dtype)), len(scores)]
    bands = [slice(*pair) for pair in pairwise(cuts)]
    if weights is None:
        return np.array([np.diff(cuts), [scores[band].sum(dtype=np.float64) for band in bands]])
    return np.array([[weights[band].sum(), plain_dot(weights[band], scores[band])] for band in bands]).T


def likeliest_by_band(rows: Rows) -> Floats:
    """The same for each row's highest probability: first where that class is true, and then where it is not."""
    assert rows.coding.scores
    scores, weights = rows.batch.scores, rows.batch.amount("mass")
    highest, is_wrong = (
        scores.max(axis=0),
        np.array(rows.coding.scores.classes_by_column)[scores.argmax(axis=0)] != rows.truth,
    )
    cells = band_of(highest) + BANDS * is_wrong
    sums = [sums_by(cells, terms, 2 * BANDS).reshape(2, BANDS) for terms in (weights, weights * highest)]
    return np.stack(sums, axis=1).astype(np.float64)


def calibration_from(sums: Floats, label: str | None, units: float) -> Calibration:
    """`sums` are those by band of the rows that came true, and those of the rest."""
    (amounts, promised), came_true = sums.sum(axis=0).tolist(), sums[0, 0].tolist()
    filled = [
        Band(_EDGES.item(index), _EDGES.item(index + 1), amount, promised[index] / amount, came_true[index] / amount)
        for index, amount in enumerate(amounts)
        if amount
    ]
    total = float(np.sum(amounts))
    error = float(np.abs(np.subtract(promised, came_true)).sum()) / total
    return Calibration(label, filled, error, error > _LARGE_ERROR and error > _by_chance(filled, total, units))


def _by_chance(bands: list[Band], total: float, units: float) -> float:
    """Each band's gap is the size of a normal error, even where the scores are true probabilities."""
    variances = [band.mean_score * (1 - band.mean_score) * band.amount / total / units for band in bands]
    mean = math.sqrt(2 / math.pi) * sum(math.sqrt(max(variance, 0)) for variance in variances)
    return mean + _DEVIATIONS * math.sqrt(max((1 - 2 / math.pi) * sum(variances), 0))
