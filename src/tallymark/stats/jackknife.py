"""The interval of a ratio of two sums over the same units, of which a few may make up most of each sum."""

import math

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.stats.distributions import critical
from tallymark.stats.results import Interval
from tallymark.stats.sample import FEWEST_UNITS_UNLIMITED


def ratio_interval(top: Floats, bottom: Floats, confidence: float) -> Interval | None:
    """From each unit's two terms. None where either sum rests on a single unit.

    A large unit pulls the ratio towards its own, so its influence looks small. Leaving it out shows what it really is.
    """
    if min(np.count_nonzero(top), np.count_nonzero(bottom)) < 2:
        return None
    with np.errstate(all="ignore"):
        without_each = np.log((top.sum() - top) / (bottom.sum() - bottom))
        error = math.sqrt((len(top) - 1) * without_each.var())
        # Kish's number of units stands for the degrees of freedom.
        freedom = min(1 / np.square(bottom / bottom.sum()).sum(), len(top) - 1)
        ratio, times = float(top.sum() / bottom.sum()), float(np.exp(critical(confidence, freedom) * error))
    interval = Interval.of(ratio / times, ratio * times, (0, math.inf), "jackknife", ratio * error)
    return interval.short_if(len(top) < FEWEST_UNITS_UNLIMITED)
