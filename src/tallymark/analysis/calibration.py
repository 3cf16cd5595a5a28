"""Whether scores can be read as probabilities: do 70% of the rows that were given 0.7 come true?"""

import math
from itertools import pairwise

import numpy as np

from tallymark.analysis.observed import Observed
from tallymark.analysis.results import Band, Calibration, Classification
from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels import SortedScores

BANDS = 10
_EDGES = np.arange(BANDS + 1) / BANDS
# An error is poor past this size, and past this many standard deviations over what chance alone gives.
_LARGE_ERROR, _DEVIATIONS = 0.05, 3.5


def calibration_of(observed: Observed) -> Calibration | None:
    """None where the scores are no probabilities."""
    result, rows = observed.result, observed.rows
    scores, positive = result.scores, result.classes.positive
    if scores is None or rows.scores is None or not scores.in_unit_range:
        return None
    if positive in scores.columns:
        sums = np.array([_by_band(part.column(scores.columns[positive])) for part in scores.by_class])
        owners, label = scored_classes(result)
        (amounts, promised), came_true = sums.sum(axis=0), sums[owners, 0].sum(axis=0)
    else:
        highest, weights = rows.scores.max(axis=0), 1.0 if rows.weights is None else rows.weights
        by_column = np.array(sorted(scores.columns, key=scores.columns.__getitem__))
        is_right = by_column[rows.scores.argmax(axis=0)] == observed.truth
        bands = band_of(highest)
        amounts, promised, came_true = (
            np.bincount(bands, part * weights, BANDS) for part in (np.ones(len(bands)), highest, is_right)
        )
        label = None
    return calibration_from(amounts, promised, came_true, label, observed.sample.effective_units)


def scored_classes(result: Classification) -> tuple[list[int], str | None]:
    """The classes that the positive one's column is a probability of, and their name. Reversed, it is the rest."""
    classes = result.classes
    places = [place for place in range(classes.count) if (place == classes.positive) != classes.is_reversed]
    return places, classes.names[max(places, key=result.support.__getitem__)]


def band_of(scores: Floats) -> Integers:
    return _EDGES[1:-1].astype(scores.dtype).searchsorted(scores, "right")


def calibration_from(
    amounts: Floats, promised: Floats, came_true: Floats, label: str | None, units: float
) -> Calibration:
    """From each band's amount, the sum of its scores, and the amount that came true."""
    filled = [
        Band(
            _EDGES[at].item(),
            _EDGES[at + 1].item(),
            amount,
            promised[at].item() / amount,
            came_true[at].item() / amount,
        )
        for at, amount in enumerate(amounts.tolist())
        if amount
    ]
    total = float(amounts.sum())
    error = float(np.abs(promised - came_true).sum()) / total
    return Calibration(label, filled, error, error > _LARGE_ERROR and error > _by_chance(filled, total, units))


def _by_band(scores: SortedScores) -> Floats:
    """The amount in each band, and the sum of its scores."""
    values = scores.values[0]
    cuts = [0, *values.searchsorted(_EDGES[1:-1].astype(values.dtype)), len(values)]
    bands = [slice(*pair) for pair in pairwise(cuts)]
    if scores.weights is None:
        return np.array([np.diff(cuts), [values[band].sum(dtype=np.float64) for band in bands]])
    weights = scores.weights[0]
    return np.array([[weights[band].sum(), np.einsum("i,i", weights[band], values[band])] for band in bands]).T


def _by_chance(bands: list[Band], total: float, units: float) -> float:
    """Each band's gap is the size of a normal error, even where the scores are true probabilities."""
    variances = [band.mean_score * (1 - band.mean_score) * band.amount / total / units for band in bands]
    mean = math.sqrt(2 / math.pi) * sum(math.sqrt(max(variance, 0)) for variance in variances)
    return mean + _DEVIATIONS * math.sqrt(max((1 - 2 / math.pi) * sum(variances), 0))
