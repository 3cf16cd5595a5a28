"""A model's outcomes at a few hundred thresholds: enough to draw its curves, and quick to find among many rows."""

import numpy as np

from tallymark.analysis.thresholds import Sweep
from tallymark.catalogue.ranking import Side
from tallymark.core.arrays import Floats
from tallymark.core.kernels import SortedScores
from tallymark.tasks.results import Classification, Evaluation

_EVEN_STOPS, _TOP_STOPS = 150, 50


def coarse_sweep(result: Evaluation) -> Sweep | None:
    """None unless the positive class has scores, and the truth has both that class and another."""
    if not isinstance(result, Classification):
        return None
    scores, positive = result.scores or result.bands, result.classes.positive
    if scores is None or positive not in scores.columns or not 0 < result.support[positive] < result.total:
        return None
    sides = scores.against_rest(positive)
    thresholds = np.unique(np.concatenate(list(map(_stops, sides))))[::-1]
    # The counts just above a threshold are taken too, so that tied scores make a straight move.
    tp, fp = (
        Side.of(side).from_index(
            np.column_stack([side.values[0].searchsorted(thresholds, end) for end in ("right", "left")]).ravel()
        )
        for side in sides
    )
    is_new = np.append(True, np.diff(tp + fp) > 0)
    return Sweep(tp[is_new], fp[is_new])


def _stops(side: SortedScores) -> Floats:
    """Precision moves most over the highest scores, so those have stops of their own."""
    size = len(side)
    places = np.concatenate([np.linspace(0, size - 1, _EVEN_STOPS), size - np.geomspace(1, size, _TOP_STOPS)])
    return np.asarray(side.values[0][places.round().astype(int)])
