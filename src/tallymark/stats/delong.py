"""DeLong's interval for the area under the ROC curve. With clusters it takes Obuchowski's form."""

import math
from collections.abc import Sequence
from dataclasses import replace

from tallymark.core.arrays import Floats, Mask
from tallymark.stats.distributions import critical
from tallymark.stats.results import Interval
from tallymark.stats.sample import SampleSize, unbiased
from tallymark.stats.wilson import wilson_bounds

# The rarer class must lose this many rows' worth of pairs: 100 cases up to an area of 0.9, and 200 up to 0.95.
_FEWEST_LOSSES = 10


def influences_by_side(influence: Floats, is_positive: Mask, size: SampleSize) -> list[Floats]:
    """The influences whose variances `delong_variance` takes."""
    of_positives = influence * is_positive
    sides = [of_positives, influence - of_positives]
    return [*sides, influence] if size.has_clusters else sides


def delong_variance(variances: Sequence[float], size: SampleSize, positive: int) -> float | None:
    """From the variances of the positives, of the negatives and, with clusters, of both. None if a side is one unit."""
    units = [float(size.units_with[positive]), float(size.units_without[positive])]
    if min(units) < 2:
        return None
    # This is 0 unless some cluster holds both classes.
    shared = variances[2] - variances[0] - variances[1] if size.has_clusters else 0
    return max(sum(map(unbiased, variances[:2], units)) + unbiased(shared, size.units), 0)


def area_freedom(size: SampleSize) -> float:
    """DeLong's interval is normal, but clusters are often few."""
    return size.units - 1 if size.has_clusters else math.inf


def area_interval(
    area: float, variance: float | None, size: SampleSize, positive: int | None, confidence: float
) -> Interval:
    """`positive` is None for a mean of several classes' areas."""
    if variance is None:
        return Interval.withheld("one_of_a_class")
    error = math.sqrt(variance)
    reach = error * critical(confidence, area_freedom(size))
    low, high = area - reach, area + reach
    if not size.is_plain and 0 < area < 1:
        # Weights and clusters leave fewer units, whose area has a longer tail towards a half. The log-odds follow it.
        stretch = math.exp(min(reach / (area * (1 - area)), 50))
        low, high = min(low, area / (area + (1 - area) * stretch)), max(high, area / (area + (1 - area) / stretch))
    interval = Interval.of(low, high, (0, 1), "delong", error)
    if interval.bounds is None or size.is_small(positive):
        return interval.short_if(True)
    cases, effective = size.rarer(positive)
    if cases * min(area, 1 - area) >= _FEWEST_LOSSES * (1 - 1e-9):
        return interval
    # An area never varies more than a share of the rarer class does.
    lowest, highest = map(float, wilson_bounds(area, effective, confidence))
    return replace(interval, falls_short=True, safe=(min(lowest, low), max(highest, high)))
