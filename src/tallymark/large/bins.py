"""Bands of scores. They are fixed before any score is seen, so that the bands of any two parts add up."""

from typing import Any

import numpy as np

from tallymark.arrays import Floats, Integers

_TENTHS = np.arange(11) / 10


def edges_of(bins: int, threshold: float | None) -> Floats:
    """Where the bands start: equal ones from 0 to 1, and on each side as many that grow without end."""
    steps = np.arange(bins + 1)
    beyond = bins / (bins - steps[1:-1])
    fixed = [-np.inf, np.nextafter(1, 2), *([] if threshold is None else [threshold])]
    return np.unique(np.concatenate([steps / bins, _TENTHS, beyond, 1 - beyond, fixed]))


def bands_of(scores: Floats, edges: Floats) -> Integers:
    """Edges are compared in the scores' own precision, as a threshold is."""
    kind: Any = scores.dtype.type
    with np.errstate(over="ignore"):
        own = np.where(edges > 1, np.maximum(edges.astype(kind), np.nextafter(kind(1), kind(2))), edges.astype(kind))
    return np.asarray(own.searchsorted(scores, "right") - 1)
