"""The sentences that open the page: how good the model is, how sure that is, what to watch, and the cut-off."""

import numpy as np

from tallymark.analysis import Classification, Evaluation, Regression
from tallymark.catalogue.definitions import ACCURACY, BIAS, MAE, RECALL, ROC_AUC
from tallymark.lessons.sheet import shown_as
from tallymark.page.slider import Slider
from tallymark.render.document import number
from tallymark.render.parts import cost_sentence
from tallymark.render.summary import verdict
from tallymark.text import Message, Notice

# These are told with the interval, with the averages and with the slider.
_NOT_TO_OPEN_WITH = ("small_sample", "undefined_in_average", "no_threshold")


def overview(result: Evaluation, slider: Slider | None) -> list[Message]:
    warning = first_warning(result)
    watch = warning.message if warning else _weak_point(result)
    return list(filter(None, [verdict(result), _sureness(result), watch, _cutoff(result, slider)]))


def first_warning(result: Evaluation) -> Notice | None:
    return next((notice for notice in result.notices if notice.code not in _NOT_TO_OPEN_WITH), None)


def _sureness(result: Evaluation) -> Message | None:
    metric = MAE if isinstance(result, Regression) else ACCURACY if result.confusion else ROC_AUC
    value, guess = (part.overall[metric.name] for part in (result.measured, result.baseline))
    interval = result.intervals.beside(metric.name, None, value) if result.intervals else None
    if not (result.intervals and interval and interval.bounds) or guess.number is None:
        return Message("page.sure.unknown")
    low, high = interval.bounds
    side = (
        "same"
        if low <= guess.number <= high
        else "better"
        if (low > guess.number) == (metric.better == "higher")
        else "worse"
    )
    return Message(
        "page.sure.range",
        metric=Message(f"page.sure.of.{metric.name}"),
        low=number(low, shown_as(metric)),
        high=number(high, shown_as(metric)),
        level=result.intervals.confidence * 100,
        against=Message(
            f"page.sure.{'short' if interval.falls_short else side}", guess=number(guess.number, shown_as(metric))
        ),
    )


def _weak_point(result: Evaluation) -> Message | None:
    if isinstance(result, Regression):
        worst, bias = (result.measured.overall[name].number for name in ("max_error", BIAS.name))
        if not worst or bias is None:
            return None
        return Message(
            f"page.watch.{'high' if bias > 0 else 'low' if bias < 0 else 'even'}", worst=worst, bias=abs(bias)
        )
    if result.confusion is None:
        return Message("page.watch.no_threshold")
    tp, fp, fn, _ = result.confusion.outcomes
    if not fn.any():
        return Message("page.watch.flawless")
    place = result.classes.positive
    if place is None:
        place = int(np.nanargmin(result.measured.by_class[RECALL.name].numbers))
    counts = {
        "missed": fn[place],
        "actual": tp[place] + fn[place],
        "alarms": fp[place],
        "called": tp[place] + fp[place],
    }
    key = "weakest" if result.classes.positive is None else "positive"
    return Message(f"page.watch.{key}", label=result.classes.names[place], **counts)


def _cutoff(result: Evaluation, slider: Slider | None) -> Message | None:
    if not isinstance(result, Classification) or result.cost is None:
        return None
    if slider is None or slider.cheapest is None:
        return cost_sentence(result)
    threshold, cost = slider.cheapest
    key = "already" if cost >= result.cost else "nobody" if threshold is None else "lower"
    return Message(f"page.cutoff.{key}", threshold=threshold, cost=cost, now=result.cost, label=result.positive_label)
