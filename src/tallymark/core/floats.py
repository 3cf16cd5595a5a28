"""Floats of different widths in one column. The float32 nearest to 0.7 is below the float64 nearest to it, so a
plain conversion would part scores that were written alike, and move some across a threshold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats

# A float64 holds these exactly, so one multiplication or division by them is correctly rounded.
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])


def is_narrow(values: NDArray[Any]) -> bool:
    return values.dtype.type in (np.float16, np.float32)


def widened(values: Floats) -> Floats:
    """Each narrow float as the float64 of its shortest decimal, which is the number that it prints as."""
    if not is_narrow(values):
        return values
    wide = values.astype(np.float64)
    waiting = np.flatnonzero(np.isfinite(wide) & (wide != 0))
    # A decimal with fewer digits than the type always keeps is found too, with zeros at its end.
    fewest = np.finfo(values.dtype).precision
    decimals = fewest - 1 - np.floor(np.log10(np.abs(wide[waiting]))).astype(np.int64)
    is_extreme = (decimals < 0) | (decimals + 3 >= len(_POWERS_OF_TEN))
    extreme, waiting, decimals = waiting[is_extreme], waiting[~is_extreme], decimals[~is_extreme]
    wide[extreme] = values[extreme].astype(str).astype(np.float64)
    for more in range(4):
        scale = _POWERS_OF_TEN[decimals + more]
        rounded = np.rint(wide[waiting] * scale) / scale
        is_same = rounded.astype(values.dtype) == values[waiting]
        wide[waiting[is_same]] = rounded[is_same]
        waiting, decimals = waiting[~is_same], decimals[~is_same]
    return wide


def concatenated(parts: Sequence[Floats]) -> Floats:
    """The parts one after another. If their widths differ, the narrow ones are widened first."""
    are_mixed = len({part.dtype for part in parts if len(part)}) > 1
    return np.concatenate([widened(part) for part in parts] if are_mixed else parts)
