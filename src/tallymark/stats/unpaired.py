"""Differences and ratios between independent samples, built from each sample's own interval.

This is the method of variance estimates recovery (Zou and Donner, 2008). On Wilson's intervals it is Newcombe's.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.stats.caution import Bounds
from tallymark.stats.distributions import critical, two_sided
from tallymark.stats.results import Interval
from tallymark.stats.wilson import wilson_bounds

METHOD = "unpaired"


class Estimate(NamedTuple):
    value: float
    interval: Interval
    confidence: float

    def ends(self, tail: float, is_cautious: bool = False) -> Bounds:
        """Each is wrong with this chance. The interval must have bounds."""
        interval, own_tail = self.interval, (1 - self.confidence) / 2
        assert interval.bounds
        if interval.caution and (is_cautious or interval.method == "cautious"):
            return interval.caution.bounds(tail)
        if interval.method == "wilson":
            low, high = wilson_bounds(self.value, interval.size, 1 - 2 * tail)
            return float(low), float(high)
        times = critical(1 - 2 * tail) / critical(1 - 2 * own_tail)
        low, high = (self.value + (end - self.value) * times for end in interval.bounds)
        return min(low, self.value), max(high, self.value)


def difference_bounds(earlier: Estimate, later: Estimate, tail: float, is_cautious: bool = False) -> Bounds:
    """Of the later value less the earlier."""
    (low_before, high_before), (low, high) = earlier.ends(tail, is_cautious), later.ends(tail, is_cautious)
    difference = later.value - earlier.value
    down = math.hypot(later.value - low, high_before - earlier.value)
    up = math.hypot(high - later.value, earlier.value - low_before)
    return difference - down, difference + up


def difference_of(earlier: Estimate, later: Estimate) -> tuple[Interval, float | None]:
    """The interval, and the p-value that agrees with it."""
    if lacking := [each.interval for each in (earlier, later) if each.interval.bounds is None]:
        return lacking[0], None
    low, high = difference_bounds(earlier, later, (1 - later.confidence) / 2)
    error = math.hypot(earlier.interval.error, later.interval.error)
    interval = Interval.of(low, high, (-math.inf, math.inf), METHOD, error)
    difference = later.value - earlier.value
    towards_zero = difference - low if difference > 0 else high - difference
    p_value = two_sided(difference / towards_zero * critical(later.confidence)) if towards_zero else 1.0
    return interval.short_if(earlier.interval.falls_short or later.interval.falls_short), p_value


def range_bounds(estimates: Sequence[Estimate], tail: float) -> Bounds:
    """Of the highest true value less the lowest."""

    def least_gaps(own_tail: float) -> Floats:
        values, lows, highs = _arrays(estimates, own_tail, False)
        return _between_others(np.subtract.outer(values, values) - np.hypot.outer(values - lows, highs - values))

    return max(float(least_gaps(_for_all_pairs(tail, estimates)).max()), 0.0), float(-least_gaps(tail).min())


def ratio_bounds(estimates: Sequence[Estimate], tail: float, is_cautious: bool = False) -> Bounds:
    """Of the lowest true value over the highest. None of them may be under 0."""

    @np.errstate(all="ignore")
    def least_ratios(own_tail: float) -> Floats:
        values, lows, highs = _arrays(estimates, own_tail, is_cautious)
        lows = lows.clip(0)
        # Donner and Zou's lower bound (2012), rearranged so that it never divides by 0.
        products, of_top = np.outer(values, values), (lows * (2 * values - lows))[:, np.newaxis]
        root = np.sqrt((products**2 - of_top * highs * (2 * values - highs)).clip(0))
        return _between_others(np.nan_to_num(of_top / (products + root)))

    most = max(float(least_ratios(_for_all_pairs(tail, estimates)).max()), 1.0)
    return float(least_ratios(tail).min()), 1 / most


def _for_all_pairs(tail: float, estimates: Sequence[Estimate]) -> float:
    """By chance some pair among many is far apart, so a claim that they differ allows for every pair.

    A claim that none differs much needs no such allowance, as it must hold for the one pair that is furthest apart.
    """
    return tail / math.comb(len(estimates), 2)


def _arrays(estimates: Sequence[Estimate], tail: float, is_cautious: bool) -> Floats:
    return np.array([(each.value, *each.ends(tail, is_cautious)) for each in estimates]).T


def _between_others(pairs: Floats) -> Floats:
    return np.asarray(pairs[~np.eye(len(pairs), dtype=bool)])
