"""The sentences that open the page: how good the model is, how sure that is, what to watch, and the cut-off."""

from collections.abc import Iterator, Sequence

import numpy as np

from tallymark.analysis import Classification, Evaluation, Regression
from tallymark.catalogue.definitions import ACCURACY, BIAS, MAE, MAX_ERROR, RECALL, ROC_AUC
from tallymark.core.text import Message, Notice
from tallymark.output.page.slider import Slider
from tallymark.present.document import Paragraph, number
from tallymark.present.lessons.sheet import shown_as
from tallymark.present.parts import plain_costs
from tallymark.present.summary import shown_notices, verdict

# These are told with the interval, with the averages and with the slider.
_NOT_TO_OPEN_WITH = ("small_sample", "undefined_in_average", "no_threshold")
_NOT_SCORED = ("missing", "no_truth", "no_prediction")


def overview(result: Evaluation, slider: Slider | None) -> Iterator[Paragraph]:
    """The sentences, and then any further warnings."""
    notices = [each for each in notices_on_page(result) if not (slider and each.code == "no_threshold")]
    told = next((each for each in notices if each.code not in _NOT_TO_OPEN_WITH), None)
    watch = told.message if told else _weak_point(result)
    for sentence in filter(None, [_worth(result), _sureness(result), watch, _cutoff(slider)]):
        yield Paragraph([sentence])
    yield from cautions(result, [each for each in notices if each is not told])


def notices_on_page(result: Evaluation) -> list[Notice]:
    """With costs, the model is judged by them, and may rightly make more mistakes than the guess."""
    return [
        each
        for each in shown_notices(result, everything=False)
        if each.code != "below_baseline" or not _has_costs(result)
    ]


def cautions(result: Evaluation, notices: Sequence[Notice]) -> Iterator[Paragraph]:
    if dropped := sum(result.reading.left_out.get(reason, 0) for reason in _NOT_SCORED):
        yield Paragraph([Message("page.dropped", dropped=dropped, rows=result.reading.rows_read)], "warning")
    yield from (Paragraph([notice.message], "warning") for notice in notices)


def _has_costs(result: Evaluation) -> bool:
    return isinstance(result, Classification) and result.cost is not None


def _worth(result: Evaluation) -> Message | None:
    if not (isinstance(result, Classification) and result.prices and result.cost is not None):
        return verdict(result)
    prices = [Message(f"page.price.{name}", price=price) for name, price in result.prices.items() if price]
    nobody, everybody = plain_costs(result)
    details = {"cost": result.cost, "nobody": nobody, "everybody": everybody, "label": result.positive_label}
    return Message("page.worth", prices=prices or [Message("page.price.fp", price=0)], **details)


def _sureness(result: Evaluation) -> Message | None:
    metric = MAE if isinstance(result, Regression) else ACCURACY if result.confusion else ROC_AUC
    value, guess = (part.overall[metric.name] for part in (result.measured, result.baseline))
    interval = result.intervals.beside(metric.name, None, value) if result.intervals else None
    if not (result.intervals and interval and interval.bounds):
        return Message("page.sure.unknown")
    low, high = interval.bounds
    against: Message | str = Message("page.sure.short") if interval.falls_short else ""
    if not against and guess.number is not None and not _has_costs(result):
        is_better = (low > guess.number) == (metric.better == "higher")
        side = "same" if low <= guess.number <= high else "better" if is_better else "worse"
        against = Message(f"page.sure.{side}", guess=number(guess.number, shown_as(metric)))
    return Message(
        "page.sure.range",
        metric=Message(f"page.sure.of.{metric.name}"),
        low=number(low, shown_as(metric)),
        high=number(high, shown_as(metric)),
        level=result.intervals.confidence * 100,
        against=against,
    )


def _weak_point(result: Evaluation) -> Message | None:
    if isinstance(result, Regression):
        worst, bias = (result.measured.overall[metric.name].number for metric in (MAX_ERROR, BIAS))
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
    index = result.classes.positive
    if index is None:
        index = int(np.nanargmin(result.measured.by_class[RECALL.name].numbers))
    counts = {
        "missed": fn[index],
        "actual": tp[index] + fn[index],
        "alarms": fp[index],
        "called": tp[index] + fp[index],
    }
    key = "weakest" if result.classes.positive is None else "positive"
    return Message(f"page.watch.{key}", label=result.classes.names[index], **counts)


def _cutoff(slider: Slider | None) -> Message | None:
    if slider is None or slider.cheapest is None or (now := slider.result.cost) is None:
        return None
    threshold, cost = slider.cheapest
    key = "already" if cost >= now else "nobody" if threshold is None else "lower"
    return Message(f"page.cutoff.{key}", threshold=threshold, cost=cost, label=slider.result.positive_label)
