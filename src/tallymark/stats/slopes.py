"""Derivatives by the complex step of Squire and Trapp. They are exact, as nothing is subtracted."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

STEP = 1e-30


def slopes_of(function: Callable[..., Any], point: Sequence[Any]) -> list[Any]:
    """The derivative by each argument, at numbers or at arrays of them. The function must be plain arithmetic."""
    slopes = []
    with np.errstate(all="ignore"):
        for index, value in enumerate(point):
            step = STEP * np.where(value == 0, 1, np.abs(value))
            slopes.append(np.imag(function(*point[:index], value + 1j * step, *point[index + 1 :])) / step)
    return slopes
