"""Dot products that are accurate and stay on one thread."""

from typing import Any

import numpy as np

from tallymark.core.arrays import Floats

# In runs this short a dot product is as accurate as a pairwise sum, and BLAS starts no threads of its own.
DOT_RUN = 256


def dot(first: Floats, second: Floats) -> Any:
    """Along the last axis. It is quickest for a whole number of runs, which need no array of products."""
    if first.shape[-1] % DOT_RUN or not first.shape[-1]:
        return (first * second).sum(axis=-1)
    return np.vecdot(*(side.reshape(*side.shape[:-1], -1, DOT_RUN) for side in (first, second))).sum(axis=-1)


def plain_dot(first: Floats, second: Floats) -> float:
    """For two vectors of any length, where the last digit does not matter. It makes no array of products."""
    return float(np.einsum("i,i", first, second))
