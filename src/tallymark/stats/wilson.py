"""Wilson's interval for a share, with the n that weights and clusters leave."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallymark.core.arrays import Floats, Mask
from tallymark.stats.caution import Caution
from tallymark.stats.distributions import critical
from tallymark.stats.results import Interval
from tallymark.stats.sample import FEWEST_UNITS, SampleSize, Spread

# Hits or misses that add up to fewer whole clusters than this may well have missed a cluster that has nothing else.
_FEWEST_CLUSTERS_OF_EACH = 3


@dataclass(frozen=True, eq=False)
class ShareIntervals:
    """Those of many groups or classes, kept as arrays as there may be thousands."""

    # Each share with its variance, Kish's number, Wilson's n and Wilson's bounds, along the last axis.
    numbers: Floats
    # Where weights or clusters leave too little for Wilson's n to be believed.
    needs_caution: Mask
    confidence: float

    def at(self, *index: int) -> Interval:
        share, variance, kish, size, low, high = self.numbers[index].tolist()
        if math.isnan(share):
            return Interval.withheld("no_width")
        caution = Caution(share, Spread(variance, 0), (0, 1), (kish, kish))
        if self.needs_caution.item(index) or not (math.isfinite(size) and low < high):
            return Interval.cautious(caution, self.confidence)
        return Interval((low, high), "wilson", None, math.sqrt(variance), False, size, caution)


def wilson_bounds(share: Any, size: Any, confidence: float) -> tuple[Any, Any]:
    """Exactly 0 or 1 at a share of 0 or 1."""
    with np.errstate(all="ignore"):
        pull = critical(confidence) ** 2 / size
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return np.where(share > 0, np.clip(low, 0, share), 0.0), np.where(share < 1, np.clip(high, share, 1), 1.0)


def share_intervals(
    hit: Floats, miss: Floats, variance: Floats, kish: Floats, groups: Sequence[SampleSize], confidence: float
) -> ShareIntervals:
    """`hit` and `miss` add up to 1, and their first axis runs over the groups.

    Wilson's n is that which gives this variance, or Kish's number where either is 0.
    """
    is_plain, has_clusters, is_lopsided = np.array(
        [(size.is_plain, size.has_clusters, size.is_lopsided) for size in groups]
    ).T.reshape(3, -1, *[1] * (hit.ndim - 1))
    with np.errstate(all="ignore"):
        sizes = np.where(hit * miss > 0, hit * miss / variance, kish)
        # A plain count comes back from this division with the noise of floats on it.
        whole = np.round(sizes)
        sizes = np.where(np.abs(sizes - whole) < 1e-9 * sizes, whole, sizes)
        may_lack_a_kind = has_clusters & (kish * np.minimum(hit, miss) < _FEWEST_CLUSTERS_OF_EACH * (1 - 1e-9))
        needs_caution = (~is_plain & (kish < FEWEST_UNITS * (1 - 1e-9))) | is_lopsided | may_lack_a_kind
    numbers = np.stack([hit, variance, kish, sizes, *wilson_bounds(hit, sizes, confidence)], axis=-1)
    return ShareIntervals(numbers, needs_caution, confidence)
