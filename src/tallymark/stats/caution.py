"""Bounds that allow for one more unit, of the worst kind, than the sample happens to hold.

A variance that is found from the sample knows nothing of a kind of case that the sample lacks: a mistake, a cluster
that is wholly wrong, a large error. These bounds serve where the usual interval is too narrow, and guard every gate.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from tallymark.stats.distributions import beta_low_end, critical
from tallymark.stats.sample import Spread

Bounds = tuple[float, float]
# A metric with no limit has no worst unit. Its unseen one is put further out than those that now decide its spread, by
# half as many times as the skewness of the units, within these limits. It takes that to cover log-normal errors.
_FEWEST_TIMES_FURTHER, _MOST_TIMES_FURTHER = 2.5, 7


@dataclass(frozen=True, slots=True)
class Caution:
    """What it takes to bound a metric cautiously, at any level and on any amount of such data."""

    value: float
    spread: Spread
    limits: Bounds
    # For the low end and the high one: one more unit of the worst kind moves the metric as it would a mean of so many.
    units: tuple[float, float]
    # For a metric with no limit: how far the unseen unit raises it at the least.
    least_rise: float = 0
    # For a metric with limits: how far from its true value it may lie on average, which the spread does not show.
    bias: float = 0
    # These turn the bounds into those of a metric that is a function of this one.
    changes: tuple[Callable[[Bounds], Bounds], ...] = ()

    @property
    def has_limits(self) -> bool:
        return math.isfinite(self.limits[1] - self.limits[0])

    def then(self, change: Callable[[Bounds], Bounds]) -> Caution:
        return replace(self, changes=(*self.changes, change))

    def bounds(self, tail: float, times: float = 1) -> Bounds:
        """Each end is wrong with the chance `tail`. With `times`, they are those of so many times the data."""
        bounds = self._within_limits(tail, times) if self.has_limits else self._along_the_tail(tail, times)
        for change in self.changes:
            bounds = change(bounds)
        return bounds

    def _within_limits(self, tail: float, times: float) -> Bounds:
        (low, high), (units_low, units_high) = self.limits, self.units
        if not (width := high - low):
            return self.limits
        variance = self.spread.variance / width / width / times
        over_low = _low_end((self.value - low) / width, variance, units_low * times, tail)
        under_high = _low_end((high - self.value) / width, variance, units_high * times, tail)
        lowest = min(low + width * over_low, self.value) - self.bias / times
        highest = max(high - width * under_high, self.value) + self.bias / times
        return max(lowest, low), min(highest, high)

    def _along_the_tail(self, tail: float, times: float) -> Bounds:
        units, skew = max(self.units[0] * times, 2), self.spread.skew / math.sqrt(times)
        # Whole degrees of freedom are few enough for their critical values to be remembered.
        reach = critical(1 - 2 * tail, math.floor(units) - 1) * math.sqrt(units / (units - 1))
        error = self.spread.error / math.sqrt(times)
        further = min(max(abs(skew) * math.sqrt(units) / 2, _FEWEST_TIMES_FURTHER), _MOST_TIMES_FURTHER)
        unseen = further * skew * error
        down, up = (
            move + reach * math.hypot(error, move) for move in (max(-unseen, 0), max(unseen, self.least_rise / times))
        )
        return max(self.value - down, self.limits[0]), min(self.value + up, self.limits[1])


def _low_end(mean: float, variance: float, units: float, tail: float) -> float:
    """For a mean of units that lie from 0 to 1. Where each is 0 or 1, this is Clopper and Pearson's bound.

    It is Gaffke's: add a unit at 0, and give all of them random weights. A beta distribution with the same mean and
    variance stands in for the draws.
    """
    if variance:
        units = min(units, mean * (1 - mean) / variance) if 0 < mean < 1 else units
    if not (mean > 0 and units > 0):
        return 0.0
    if math.isinf(units):
        return mean
    kept = units / (units + 1)
    centre, rest = mean * kept, 1 - mean + mean / (units + 1)
    of_a_unit = kept * (units * variance + mean * mean / (units + 1))
    size = centre * rest / of_a_unit * (units + 2) - 1 if of_a_unit else 0
    return beta_low_end(centre * size, rest * size, tail)
