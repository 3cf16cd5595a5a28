"""Wilson's interval for a share, with the n that weights and clusters leave."""

from typing import Any

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.stats.distributions import critical
from tallymark.stats.results import ManyIntervals
from tallymark.stats.sample import FEWEST_UNITS


def wilson_bounds(share: Any, size: Any, confidence: float) -> tuple[Any, Any]:
    """Exactly 0 or 1 at a share of 0 or 1."""
    with np.errstate(all="ignore"):
        pull = critical(confidence) ** 2 / size
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return np.where(share > 0, np.clip(low, 0, share), 0.0), np.where(share < 1, np.clip(high, share, 1), 1.0)


def wilson_intervals(
    hit: Floats, miss: Floats, variance: Floats, kish: Floats, is_plain: Any, confidence: float
) -> ManyIntervals:
    """`hit` and `miss` add up to 1. The n is that which gives this variance, or Kish's number where either is 0."""
    with np.errstate(all="ignore"):
        sizes = np.where(hit * miss > 0, hit * miss / variance, kish)
        # A plain count comes back from this division with the noise of floats on it.
        whole = np.round(sizes)
        sizes = np.where(np.abs(sizes - whole) < 1e-9 * sizes, whole, sizes)
        falls_short = (kish < FEWEST_UNITS) & np.logical_not(is_plain)
        return ManyIntervals(*wilson_bounds(hit, sizes, confidence), np.sqrt(variance), sizes, falls_short, "wilson")
