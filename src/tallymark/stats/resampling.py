"""Intervals for the metrics that have no method of their own: a bootstrap, or on large data a formula."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tallymark.catalogue.names import find_metric
from tallymark.core.arrays import Floats
from tallymark.stats.distributions import critical, normal_quantile, normal_share
from tallymark.stats.results import Bounds, Interval
from tallymark.stats.sample import Sample, Spread
from tallymark.stats.statistics import Statistic

# Past this many cases the formula is as good as the bootstrap, which would begin to keep the user waiting.
MOST_CASES_RESAMPLED = 1000
# Enough resamples to leave this many outside the interval, within the limits.
_RESAMPLES_OUTSIDE, _FEWEST_RESAMPLES, _MOST_RESAMPLES = 50, 1000, 5000
# A metric that is undefined in more of the resamples than this has no interval.
_MOST_UNDEFINED = 0.05
# So skewed a metric rests on about eight rows, and no method follows it.
MOST_SKEW = 0.35


@dataclass(frozen=True)
class Settings:
    confidence: float
    seed: int
    # False where there are too many parts to resample each.
    may_resample: bool = True

    @property
    def resamples(self) -> int:
        return max(round(_RESAMPLES_OUTSIDE / (1 - self.confidence)), _FEWEST_RESAMPLES)

    def resamples_for(self, sample: Sample) -> bool:
        return self.may_resample and sample.cases <= MOST_CASES_RESAMPLED and self.resamples <= _MOST_RESAMPLES


def intervals_of(statistic: Statistic, values: Mapping[str, float], settings: Settings) -> dict[str, Interval]:
    sample, names = statistic.sample, list(values)
    if sample.units < 2:
        return dict.fromkeys(names, Interval.withheld("one_unit"))
    spreads = statistic.spreads(names)
    if not settings.resamples_for(sample):
        return {
            name: by_formula(values[name], spread, sample.units, find_metric(name).bounds, settings.confidence)
            for name, spread in zip(names, spreads, strict=True)
        }
    with np.errstate(all="ignore"):
        draws = statistic.resampled(names, sample.resampled(settings.resamples, settings.seed))
        return {
            name: _by_bootstrap(name, values[name], drawn, spread, sample.units, settings.confidence)
            for name, drawn, spread in zip(names, draws, spreads, strict=True)
        }


def by_formula(value: float, spread: Spread, units: float, limits: Bounds, confidence: float) -> Interval:
    """So many standard errors to each side, shifted towards the longer tail by Cornish and Fisher's first term."""
    reach = widened(confidence, units)
    shift = (2 * critical(confidence) ** 2 + 1) * min(max(spread.skew, -MOST_SKEW), MOST_SKEW) / 6
    low, high = (value + spread.error * side * max(reach + side * shift, reach / 2) for side in (-1, 1))
    return _marked(Interval.of(low, high, limits, "large_sample", spread.error), spread)


def widened(confidence: float, units: float) -> float:
    """A variance that is found from few units is too small on average, and unsure as well."""
    return critical(confidence, units - 1) * math.sqrt(units / (units - 1))


def usable(draws: Floats) -> Floats | None:
    defined = draws[np.isfinite(draws)]
    return defined if len(defined) >= len(draws) * (1 - _MOST_UNDEFINED) else None


def _by_bootstrap(name: str, value: float, draws: Floats, spread: Spread, units: float, confidence: float) -> Interval:
    """Efron's bias-corrected and accelerated percentiles."""
    if (defined := usable(draws)) is None:
        return Interval.withheld("often_undefined")
    noise = 1e-12 * float(np.abs(defined).max())
    below = (np.count_nonzero(defined < value - noise) + np.count_nonzero(defined <= value + noise)) / (
        2 * len(defined)
    )
    # A median's resamples take few values, and their share below it is mostly chance.
    bias = 0 if name == "median_ae" else normal_quantile(min(max(below, 0.05), 0.95))
    reach = widened(confidence, units)
    levels = [normal_share(bias + z / max(1 - spread.skew / 6 * z, 0.1)) for z in (bias - reach, bias + reach)]
    low, high = np.quantile(defined, levels).tolist()
    interval = Interval.of(
        min(low, value), max(high, value), find_metric(name).bounds, "bootstrap", float(defined.std())
    )
    return _marked(interval, spread)


def _marked(interval: Interval, spread: Spread) -> Interval:
    return replace(interval, falls_short=abs(spread.skew) > MOST_SKEW) if interval.bounds else interval
