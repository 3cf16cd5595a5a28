"""The interval of an area under the ROC curve: DeLong's, or on small samples one that follows Newcombe's."""

import math
import statistics
from collections.abc import Callable, Mapping
from dataclasses import replace

from tallymark.stats.caution import Caution
from tallymark.stats.delong import area_freedom
from tallymark.stats.distributions import critical
from tallymark.stats.resampling import Settings
from tallymark.stats.results import Interval
from tallymark.stats.sample import SampleSize, Spread, unbiased

# The rarer class must lose this many rows' worth of pairs: 100 cases up to an area of 0.9, and 200 up to 0.95.
_FEWEST_LOSSES = 10
# Newcombe's variance counts as much as DeLong's from so many misplaced cases.
_WEIGHT_OF_NEWCOMBE = 2
# Each step of the search for an end halves what is left, and this many leave a billionth.
_HALVINGS = 30


def area_interval(
    area: float, variance: float | None, size: SampleSize, shares: Mapping[int, float], settings: Settings
) -> Interval:
    """The area is a mean of some classes' areas, with these `shares`. DeLong's `variance` is None if it has none."""
    sides = {index: _sides(size, index) for index in shares}
    if variance and len(shares) > 1 and not settings.always_delong and size.is_small():
        # Each class's spread is measured about its own mean, which hides a part of it where the class is small.
        variance = unbiased(variance, max(statistics.harmonic_mean([own for own, _ in sides.values()]), 2))
    units = min(min(sides[index]) / share for index, share in shares.items())
    units = min(units, size.effective_units)
    caution = Caution(area, Spread(variance or 0, 0), (0, 1), (units, units))
    positive = next(iter(shares)) if len(shares) == 1 else None
    is_small = size.is_small(positive)
    is_near_an_end = size.rarer(positive)[0] * min(area, 1 - area) < _FEWEST_LOSSES * (1 - 1e-9)
    if settings.always_delong or not (is_small or is_near_an_end):
        has_spread = size.rarer(positive)[0] > 1
        interval = _by_delong(area, variance if has_spread else None, size, settings.confidence)
        if interval.bounds and not is_small:
            return replace(interval, falls_short=is_near_an_end, caution=caution)
        if settings.always_delong:
            return interval.short_if(True)
    if variance is None:
        return Interval.cautious(caution, settings.confidence)
    return replace(_by_newcombe(area, variance, size, shares, sides, settings.confidence), caution=caution)


def _sides(size: SampleSize, index: int) -> tuple[float, float]:
    """How many independent units of one size the class is worth, and the rest."""
    own = float(size.class_effective[index])
    return own, min(size.effective_in_classes - own, size.effective_units if size.has_clusters else math.inf)


def _by_delong(area: float, variance: float | None, size: SampleSize, confidence: float) -> Interval:
    if variance is None:
        return Interval.withheld("one_of_a_class")
    error = math.sqrt(variance)
    reach = error * critical(confidence, area_freedom(size))
    low, high = area - reach, area + reach
    if not size.is_plain and 0 < area < 1:
        # Weights and clusters leave fewer units, whose area has a longer tail towards a half. The log-odds follow it.
        stretch = math.exp(min(reach / (area * (1 - area)), 50))
        low, high = min(low, area / (area + (1 - area) * stretch)), max(high, area / (area + (1 - area) / stretch))
    return Interval.of(low, high, (0, 1), "delong", error)


def _by_newcombe(
    area: float,
    variance: float,
    size: SampleSize,
    shares: Mapping[int, float],
    sides: Mapping[int, tuple[float, float]],
    confidence: float,
) -> Interval:
    """The areas from which the one seen is not too far, each judged by the variance that it would have itself.

    Newcombe's variance gives the shape. DeLong's sets its scale, the more so the more misplaced cases it rests on.
    """
    by_pairs = by_cases = misplaced = 0.0
    for index, share in shares.items():
        # Each wrong pair counts against two classes, so the areas in a mean vary together.
        first, second = sides[index]
        weight = share * share * min(len(shares), 2) / (first * second)
        by_pairs, by_cases = by_pairs + weight, by_cases + weight * max((first + second) / 2 - 1, 0)
        misplaced += min(first, second) * min(area, 1 - area)

    def expected(at: float) -> float:
        return at * (1 - at) * (by_pairs + by_cases * ((1 - at) / (2 - at) + at / (1 + at)))

    evidence = misplaced * (2 if len(shares) == 1 else 1)
    seen = evidence * variance / expected(area) if evidence else 0
    scale = (seen + _WEIGHT_OF_NEWCOMBE) / (evidence + _WEIGHT_OF_NEWCOMBE)
    freedom = area_freedom(size)
    if size.has_uneven_weights:
        # A few heavy cases of the smaller side then decide the variance, and Student's t allows for that.
        freedom = min(freedom, max(round(sum(map(min, sides.values()))), 1))
    limit = critical(confidence, freedom) ** 2 * scale
    low, high = (_last_within(area, end, lambda at: (area - at) ** 2 <= limit * expected(at)) for end in (0.0, 1.0))
    return Interval.of(low, high, (0, 1), "newcombe", math.sqrt(variance))


def _last_within(inside: float, outside: float, is_within: Callable[[float], bool]) -> float:
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if is_within(middle) else (inside, middle)
    return outside
