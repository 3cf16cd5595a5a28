"""About how many rows would settle a question that these rows leave open, if the true value is the one seen."""

import math

from tallymark.analysis.requirements import Requirement
from tallymark.catalogue.kinds import Definition, TopMetric
from tallymark.stats.distributions import critical, normal_quantile
from tallymark.stats.results import Interval
from tallymark.stats.sample import FEWEST_UNITS, SampleSize

# The rows needed are those that would settle it four times in five.
_POWER = 0.8
# Fewer times the data than the first would hardly be worth gathering, and more than the second is out of reach.
_FEWEST_TIMES, _MOST_TIMES = 1.5, 1e12
_STEP = 1.1


def rows_to_tell_apart(metric: Definition, gap: float, error: float, cases: float, confidence: float) -> int | None:
    """For two models that differ by this gap."""
    if not (gap and error and _gains_from_rows(metric)):
        return None
    reach = (critical(confidence) + normal_quantile(_POWER)) * error / abs(gap)
    return _rounded_up(cases * max(reach * reach, _FEWEST_TIMES)) if reach * reach <= _MOST_TIMES else None


def rows_to_settle(
    requirement: Requirement, value: float, interval: Interval, size: SampleSize, confidence: float
) -> int | None:
    """For a requirement to pass or to fail. None where no number of rows is known to do it."""
    if interval.bounds is None or not _gains_from_rows(requirement.metric):
        return None
    side = 1 if requirement.is_met(value) else -1
    # An interval that is marked as too narrow must also lose its mark. Four times the data halves a metric's skew.
    times = max(4, FEWEST_UNITS / size.rarer()[1]) if interval.falls_short else _FEWEST_TIMES
    while times <= _MOST_TIMES:
        if interval.caution:
            ends = list(interval.caution.bounds((1 - confidence) / 2, times))
        else:
            ends = [value + (end - value) / math.sqrt(times) for end in interval.bounds]
        if (side * requirement.margin(ends)).min() > normal_quantile(_POWER) * interval.error / math.sqrt(times):
            return _rounded_up(size.cases * times)
        times *= _STEP
    return None


def _gains_from_rows(metric: Definition) -> bool:
    """However many rows there were, a top of fixed size would look at the same few."""
    return not isinstance(metric, TopMetric) or metric.top.is_share


def _rounded_up(rows: float) -> int:
    """To two digits, which is already more than it knows."""
    unit = 10 ** max(math.floor(math.log10(rows)) - 1, 0)
    return int(math.ceil(rows / unit) * unit)
