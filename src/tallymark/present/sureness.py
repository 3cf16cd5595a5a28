"""The conclusion's sentence on how much of a result may be chance. There is none in a report without intervals."""

import math

from tallymark.analysis import Classification, Evaluation
from tallymark.catalogue.cost import COST
from tallymark.catalogue.definitions import MICRO_F1, PRECISION, RECALL
from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message, Wording
from tallymark.present.document import number
from tallymark.present.units import quantity
from tallymark.stats.caution import Bounds

_MOST_EXTRA_PLACES = 12


def range_of(
    result: Evaluation, metric: Definition, index: int | None = None, *, rival: float | None = None
) -> Message | None:
    """A metric's interval, and where it lies against the value with no model, or a harder `rival` without one."""
    if result.intervals is None:
        return None
    interval = result.interval(metric, index)
    if interval is None or interval.bounds is None:
        return _words("unknown")
    # A cost is set against no model by `saving_range`, which allows for the uncertainty of both.
    plain = result.baseline.overall.get(metric.name) if index is None and metric is not COST else None
    low, guess = interval.bounds[0], plain.number if plain else None
    if rival is not None:
        guess = rival
    against: Message | str = ""
    if interval.falls_short:
        against = _words("short")
    elif guess is not None:
        is_better = (low > guess) == (metric.better == "higher")
        against = _words("same" if interval.contains(guess) else "better" if is_better else "worse")
    span = span_of_interval(result, metric, interval.bounds, guess)
    return _words("range", metric=_words(f"of.{metric.name}"), span=span, against=against)


def rare_ranges(result: Classification, index: int) -> Message | None:
    if result.intervals is None:
        return None
    found, true = (result.interval(metric, index) for metric in (RECALL, PRECISION))
    if not (found and found.bounds and true and true.bounds):
        return _words("unknown")
    return _words(
        "rare",
        found=span_of_interval(result, RECALL, found.bounds),
        true=span_of_interval(result, PRECISION, true.bounds),
    )


def saving_range(result: Classification) -> Message | None:
    """None also where the interval of the cost is too narrow to promise anything."""
    of_cost = result.interval(COST)
    if not (result.intervals and result.intervals.saving and of_cost) or of_cost.falls_short:
        return None
    low, high = result.intervals.saving
    if low <= 0 <= high:
        lost, saved = (quantity(result, abs(end)) for end in _roughly((low, high), 0))
        return _words("either", saved=saved, lost=lost)
    sizes = (low, high) if low > 0 else (-high, -low)
    return _words("saves" if low > 0 else "loses", span=span_of_interval(result, COST, sizes, 0))


def _words(key: str, **details: object) -> Message:
    return Message(f"conclusion.sure.{key}", **details)


def span_of_interval(result: Evaluation, metric: Definition, bounds: Bounds, beside: float | None = None) -> Message:
    def shown(end: float) -> Wording:
        return quantity(result, end) if metric.has_unit else number(end, "exact" if metric is MICRO_F1 else "percent")

    low, high = map(shown, _roughly(bounds, beside))
    return _words("span", low=low, high=high)


def _roughly(bounds: Bounds, beside: float | None) -> Bounds:
    """To two digits of the interval's width and of each end, or more if an end would cross the value `beside` it."""
    low, high = bounds
    if not 0 < high - low < math.inf:
        return bounds
    places = [1 - math.floor(math.log10(min(high - low, abs(end) or math.inf))) for end in bounds]
    for more in range(_MOST_EXTRA_PLACES):
        rounded = round(low, places[0] + more), round(high, places[1] + more)
        if beside is None or (rounded[0] > beside, rounded[1] < beside) == (low > beside, high < beside):
            return rounded
    return bounds
