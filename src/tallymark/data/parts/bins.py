"""Bands of scores. They are fixed before any score is seen, so that the bands of any two parts add up."""

from typing import Any

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.core.options import Percent

_TENTHS = np.arange(11) / 10
# In any width of float, this is still under 0.
_JUST_UNDER_ZERO = -float(np.finfo(np.float16).smallest_subnormal)


def edges_of(bins: int, threshold: float | None, is_reversed: bool = False) -> Floats:
    """Where the bands start: equal ones from 0 to 1, and on each side as many that grow without end.

    Where low scores are the positive ones, a band is known by its end instead, as a threshold takes all up to it.
    """
    steps = np.arange(bins + 1)
    beyond = bins / (bins - steps[1:-1])
    fixed = [np.inf, _JUST_UNDER_ZERO] if is_reversed else [-np.inf, np.nextafter(1, 2)]
    if threshold is not None:
        fixed += [threshold, threshold.points] if isinstance(threshold, Percent) else [threshold]
    return np.unique(np.concatenate([steps / bins, _TENTHS, beyond, 1 - beyond, fixed]))


def bands_of(scores: Floats, edges: Floats, is_reversed: bool = False) -> Integers:
    """Edges are compared in the scores' own precision, as a threshold is."""
    own = edges_in_precision_of(scores, edges, is_reversed)
    return np.asarray(own.searchsorted(scores, "left") if is_reversed else own.searchsorted(scores, "right") - 1)


def edges_in_precision_of(scores: Floats, edges: Floats, is_reversed: bool) -> Floats:
    """A band that starts just over 1 must still do so in narrower floats."""
    kind: Any = scores.dtype.type
    with np.errstate(over="ignore"):
        own = edges.astype(kind)
    return np.asarray(own if is_reversed else np.where(edges > 1, np.maximum(own, np.nextafter(kind(1), kind(2))), own))
