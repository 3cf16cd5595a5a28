"""The interval and the test of a difference between two models on the same rows."""

import math
from dataclasses import replace
from typing import NamedTuple

from tallymark.core.arrays import Floats
from tallymark.stats.caution import Bounds, Caution
from tallymark.stats.distributions import critical, exact_mcnemar, two_sided
from tallymark.stats.resampling import MOST_SKEW, usable
from tallymark.stats.results import Interval
from tallymark.stats.sample import Spread, unbiased


class Paired(NamedTuple):
    interval: Interval
    p_value: float | None


def by_error(difference: float, error: float, freedom: float, limits: Bounds, method: str, confidence: float) -> Paired:
    reach = error * critical(confidence, freedom)
    interval = Interval.of(difference - reach, difference + reach, limits, method, error)
    if interval.bounds is None:
        # Models that agree everywhere give no sign of a difference. One that never varies cannot be tested.
        return Paired(replace(interval, method=method), 1.0 if abs(difference) < 1e-12 else None)
    return Paired(interval, two_sided(difference / error, freedom))


def by_mcnemar(lost: float, won: float, cases: float, confidence: float) -> Paired:
    """Of accuracy. The interval is Bonett and Price's, which adds a case to each kind of disagreement."""
    losses, wins = (lost + 1) / (cases + 2), (won + 1) / (cases + 2)
    error = math.sqrt((losses + wins - (wins - losses) ** 2) / (cases + 2))
    reach, seen = critical(confidence) * error, (won - lost) / cases
    low, high = min(wins - losses - reach, seen), max(wins - losses + reach, seen)
    return Paired(Interval.of(low, high, (-1, 1), "mcnemar", error), exact_mcnemar(lost, won))


def by_spread(
    difference: float,
    spread: Spread,
    draws: Floats | None,
    units: float,
    limits: Bounds,
    confidence: float,
    floor: float,
) -> Paired:
    """From the differences in the resamples that both models met or, with no `draws`, from the spread alone.

    An error under `floor` rests on too few cases, and is raised to it.
    """
    variance, method = spread.variance, "paired_large_sample"
    if draws is not None:
        if (defined := usable(draws)) is None:
            return Paired(Interval.withheld("often_undefined"), None)
        variance, method = float(defined.var()), "paired_bootstrap"
    error = math.sqrt(unbiased(variance, units))
    if 0 < error < floor:
        return by_error(difference, floor, units - 1, limits, method, confidence)
    interval, p_value = by_error(difference, error, units - 1, limits, method, confidence)
    caution = Caution(difference, Spread(error * error, spread.skew * error * error * error), limits, (units, units))
    return Paired(interval.guarded_by(caution).short_if(abs(spread.skew) > MOST_SKEW), p_value)
