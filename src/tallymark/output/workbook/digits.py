"""Scores as a spreadsheet can hold them: finite, and never so near each other that it takes them for equal."""

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.text import Message
from tallymark.output.workbook.book import LARGEST, words

# Excel compares 15 digits, and LibreOffice a little fewer. Neither has numbers under about 2E-308.
_NEAREST, _SMALLEST = 2e-14, 1e-307


def held_threshold(threshold: float) -> float:
    return min(max(threshold, -LARGEST), LARGEST)


def held_scores(scores: Floats, threshold: float | None) -> tuple[Floats, list[Message]]:
    """In the same order, with the same ties and on the same sides of the threshold; and a word on any change."""
    # A float32 0.7 is written as 0.7, and is at the threshold 0.7.
    held = scores.astype(np.float64) if scores.dtype == np.float64 else scores.astype(str).astype(np.float64)
    if threshold is not None:
        with np.errstate(over="ignore"):
            held[(scores == scores.dtype.type(threshold)) & np.isfinite(scores)] = threshold
    notes = [words("held.infinite", largest=LARGEST)] if (np.abs(held) > LARGEST).any() else []
    held = held.clip(-LARGEST, LARGEST) + 0.0
    distinct, places = np.unique(held, return_inverse=True)
    parted = _parted(distinct, _anchors(distinct, threshold))[places].reshape(held.shape)
    if moved := np.count_nonzero(parted != held):
        notes.append(words("held.parted", scores=int(moved)))
    return parted, notes


def _anchors(scores: Floats, threshold: float | None) -> Floats:
    """The threshold, and the round numbers near the scores, which a reader may type for one."""
    rounded = np.array([float(f"{score:.6g}") for score in scores.tolist() if abs(score) > _SMALLEST / _NEAREST])
    if threshold is not None:
        rounded = np.append(rounded[~np.isclose(rounded, threshold, rtol=1e-9, atol=0)], held_threshold(threshold))
    return np.unique(np.append(rounded, [0, 1]))


def _parted(ascending: Floats, anchors: Floats) -> Floats:
    """Each score gives way outwards from its nearest anchor, so that none reaches or crosses one."""
    parted = ascending.copy()
    nearest = anchors[np.searchsorted(anchors[:-1] / 2 + anchors[1:] / 2, ascending)]
    for side in (1, -1):
        places, last = np.flatnonzero(ascending * side > nearest * side)[::side], -LARGEST
        for place, anchor in zip(places.tolist(), (nearest[places] * side).tolist(), strict=True):
            last = max(last, anchor)
            last = max(float(ascending[place]) * side, last + max(abs(last) * _NEAREST, _SMALLEST))
            parted[place] = last * side
    return parted
