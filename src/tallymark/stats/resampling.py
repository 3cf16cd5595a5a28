"""Intervals for the metrics that have no method of their own: a bootstrap, or on large data a formula."""

import math
from dataclasses import dataclass

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.stats.caution import Bounds
from tallymark.stats.distributions import critical, normal_quantile, normal_share
from tallymark.stats.results import Interval
from tallymark.stats.sample import SampleSize, Spread

# Past this many cases the formula is as good as the bootstrap, which would begin to keep the user waiting.
MOST_CASES_RESAMPLED = 1000
# Enough resamples to leave this many outside the interval, within the limits.
_RESAMPLES_OUTSIDE, _FEWEST_RESAMPLES, _MOST_RESAMPLES = 50, 1000, 5000
# A metric that is undefined in more of the resamples than this has no interval.
_MOST_UNDEFINED = 0.05
# So skewed a metric rests on about eight rows, and neither of these methods follows it.
MOST_SKEW = 0.35


@dataclass(frozen=True)
class Settings:
    confidence: float
    seed: int
    # Whether an area under the ROC curve gets DeLong's interval even where that is too narrow.
    always_delong: bool = False

    @property
    def resamples(self) -> int:
        return max(round(_RESAMPLES_OUTSIDE / (1 - self.confidence)), _FEWEST_RESAMPLES)

    def suit_bootstrap(self, size: SampleSize) -> bool:
        return size.cases <= MOST_CASES_RESAMPLED and self.resamples <= _MOST_RESAMPLES


def by_formula(value: float, spread: Spread, units: float, limits: Bounds, confidence: float) -> Interval:
    """So many standard errors to each side, shifted towards the longer tail by Cornish and Fisher's first term."""
    reach, error, skew = widened(confidence, units), spread.error, spread.skew
    shift = (2 * critical(confidence) ** 2 + 1) * min(max(skew, -MOST_SKEW), MOST_SKEW) / 6
    low, high = value - error * max(reach - shift, reach / 2), value + error * max(reach + shift, reach / 2)
    return Interval.of(low, high, limits, "large_sample", error).short_if(abs(skew) > MOST_SKEW)


def by_bootstrap(
    value: float, draws: Floats, spread: Spread, units: float, limits: Bounds, confidence: float, corrects_bias: bool
) -> Interval:
    """Efron's bias-corrected and accelerated percentiles."""
    if (defined := usable(draws)) is None:
        return Interval.withheld("often_undefined")
    noise = 1e-12 * float(np.abs(defined).max())
    below = np.count_nonzero(defined < value - noise) + np.count_nonzero(defined <= value + noise)
    bias = normal_quantile(min(max(below / (2 * len(defined)), 0.05), 0.95)) if corrects_bias else 0
    reach = widened(confidence, units)
    levels = [normal_share(bias + z / max(1 - spread.skew / 6 * z, 0.1)) for z in (bias - reach, bias + reach)]
    low, high = np.quantile(defined, levels).tolist()
    interval = Interval.of(min(low, value), max(high, value), limits, "bootstrap", float(defined.std()))
    return interval.short_if(abs(spread.skew) > MOST_SKEW)


def widened(confidence: float, units: float) -> float:
    """A variance that is found from few units is too small on average, and unsure as well."""
    return critical(confidence, units - 1) * math.sqrt(units / (units - 1))


def usable(draws: Floats) -> Floats | None:
    defined = draws[np.isfinite(draws)]
    return defined if len(defined) >= len(draws) * (1 - _MOST_UNDEFINED) else None
