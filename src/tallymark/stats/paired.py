"""The interval and the test of a difference between two models on the same rows."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallymark.stats.distributions import critical, exact_mcnemar, two_sided
from tallymark.stats.ranking import unbiased
from tallymark.stats.resampling import MOST_SKEW, Settings, usable
from tallymark.stats.results import Bounds, Interval
from tallymark.stats.statistics import Statistic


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


def by_resampling(
    statistics: tuple[Statistic, Statistic],
    name: str,
    difference: float,
    limits: Bounds,
    settings: Settings,
    floor: float,
) -> Paired:
    """Both models meet the same resamples. On large data, the difference of their influences stands in for those.

    An error under `floor` rests on too few cases, and is raised to it.
    """
    sample = statistics[0].sample
    with np.errstate(all="ignore"):
        before, after = (next(statistic.influences([name], slice(None))) for statistic in statistics)
        spread = sample.spread(after - before)
        variance, method = spread.variance, "paired_large_sample"
        if settings.resamples_for(sample):
            shares = sample.resampled(settings.resamples, settings.seed)
            before, after = (next(statistic.resampled([name], shares)) for statistic in statistics)
            if (draws := usable(after - before)) is None:
                return Paired(Interval.withheld("often_undefined"), None)
            variance, method = float(draws.var()), "paired_bootstrap"
    error = math.sqrt(unbiased(variance, sample.units))
    if 0 < error < floor:
        return by_error(difference, floor, sample.units - 1, limits, method, settings.confidence)
    interval, p_value = by_error(difference, error, sample.units - 1, limits, method, settings.confidence)
    return Paired(replace(interval, falls_short=bool(interval.bounds) and abs(spread.skew) > MOST_SKEW), p_value)
