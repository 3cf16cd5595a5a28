"""What a report leads with, and how sure that is: money if there are prices, else a rare class, else accuracy."""

from collections.abc import Iterable, Iterator

import numpy as np

from tallymark.analysis import Classification, Evaluation, Regression
from tallymark.analysis.cutoff import cheapest_threshold
from tallymark.catalogue.cost import COST
from tallymark.catalogue.definitions import ACCURACY, BALANCED_ACCURACY, MAE, PRECISION, RECALL, ROC_AUC
from tallymark.catalogue.kinds import Definition
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr
from tallymark.core.text import Message, Notice
from tallymark.present.document import number
from tallymark.stats.caution import Bounds
from tallymark.stats.results import Interval


def has_costs(result: Evaluation) -> bool:
    return isinstance(result, Classification) and result.cost is not None


def rare_class_of(result: Evaluation) -> int | None:
    """If the report leads with it."""
    is_about_class = isinstance(result, Classification) and result.confusion and not has_costs(result)
    return result.rare_class if isinstance(result, Classification) and is_about_class else None


def is_about_rare(result: Evaluation) -> bool:
    """Whether the report leads with one rare class or with several, and so not with accuracy."""
    return rare_class_of(result) is not None or _leading_metric(result) is BALANCED_ACCURACY


def conclusion(result: Evaluation) -> list[Message]:
    """The sentences that go with a table of metrics."""
    if not (lead := worth(result)):
        return []
    # The interval of accuracy or of an error is the first in that table, and needs no sentence.
    is_hard_to_find = has_costs(result) or is_about_rare(result)
    sure = sureness(result) if result.intervals and is_hard_to_find else None
    return [*lead, *filter(None, [sure, better_threshold(result)])]


def without_repeats(result: Evaluation, notices: Iterable[Notice]) -> list[Notice]:
    """With prices, the conclusion has already set the model against having none."""
    return [notice for notice in notices if not (has_costs(result) and notice.code == "below_baseline")]


def worth(result: Evaluation) -> list[Message]:
    """How good the model is, beside having none."""
    model, guess = result.measured.overall, result.baseline.overall
    if isinstance(result, Regression):
        error, guess_error = model[MAE.name].number, guess[MAE.name].number
        key = "error" if guess_error is None else "values"
        return [] if error is None else [_words(key, error=error, guess=guess_error)]
    if has_costs(result):
        return list(_in_money(result))
    if (index := rare_class_of(result)) is not None:
        return list(_for_rare_class(result, index))
    if result.confusion and result.has_dominant_class:
        return list(_beside_dominant_class(result))
    if result.confusion:
        others = _outside_commonest(result, result.support)
        wrong, total = result.confusion.outcomes.fn.sum(), result.confusion.total
        return [_words("classes", wrong=wrong, total=total, label=result.commonest_label, guess=others)]
    return list(_as_ranking(result))


def sureness(result: Evaluation) -> Message:
    """The uncertainty of whatever `worth` speaks of."""
    index = rare_class_of(result)
    if isinstance(result, Classification) and index is not None and _flags_any(result, index):
        found, true = (result.interval(metric, index) for metric in (RECALL, PRECISION))
        if not (result.intervals and found and found.bounds and true and true.bounds):
            return _words("sure.unknown")
        level = result.intervals.confidence * 100
        return _words("sure.rare", found=_span(found, "percent"), true=_span(true, "percent"), level=level)
    metric = _leading_metric(result)
    return _range_of(result, metric, index if metric is RECALL else None)


def better_threshold(result: Evaluation) -> Message | None:
    """With prices and scores, which threshold would be the cheapest. For a rare class, that nobody chose this one."""
    if isinstance(result, Classification) and (index := rare_class_of(result)) is not None:
        is_default = "threshold" in result.reading.inferred and _flags_any(result, index)
        return _words("rare.default", threshold=result.threshold) if is_default else None
    if not isinstance(result, Classification) or result.cost is None or not (result.scores or result.bands):
        return None
    no_model = min(result.plain_costs)
    if (cheapest := cheapest_threshold(result)) is None:
        return _words("cutoff.look") if result.cost >= no_model else None
    threshold, cost, is_sure = cheapest
    if cost >= no_model:
        return _words("cutoff.none", answer=_plain_answer(result))
    key = "already" if cost >= result.cost else "lower" if result.cost < no_model else "wins"
    key = "lucky" if key == "wins" and not is_sure else key
    return _words(f"cutoff.{key}", threshold=threshold, cost=cost)


def no_model_sentence(result: Evaluation, costs: Iterable[float]) -> Message | None:
    """For several models, which have these costs."""
    if not (isinstance(result, Classification) and result.prices):
        return None
    guess = min(result.plain_costs)
    key = "none_wins" if min(costs) >= guess else "no_model"
    return _words(f"money.{key}", guess=guess, answer=_plain_answer(result))


def cost_sentence(result: Classification, cost: Expr | None = None) -> Message | None:
    """For worked steps. `cost` stands for the result's own, where that changes on the page."""
    if result.cost is None:
        return None
    nobody, everybody = result.plain_costs
    return _words("cost", cost=cost or result.cost, nobody=nobody, everybody=everybody, label=result.positive_label)


def _words(key: str, **details: object) -> Message:
    return Message(f"conclusion.{key}", **details)


def _plain_answer(result: Classification) -> Message:
    nobody, everybody = result.plain_costs
    return _words("never" if nobody <= everybody else "always", label=result.positive_label)


def _in_money(result: Classification) -> Iterator[Message]:
    assert result.prices
    assert result.cost is not None
    prices = [_words(f"price.{name}", price=price) for name, price in result.prices.items() if price]
    yield _words("money.cost", prices=prices or [_words("price.fp", price=0)], cost=result.cost)
    guess = min(result.plain_costs)
    key = "level" if result.cost == guess else "saves" if result.cost < guess else "loses"
    where = "" if result.threshold is None else _words("money.at", threshold=result.threshold)
    yield _words(f"money.{key}", guess=guess, gap=abs(guess - result.cost), answer=_plain_answer(result), where=where)


def _flags_any(result: Classification, index: int) -> bool:
    assert result.confusion
    return bool(result.confusion.outcomes.tp[index] + result.confusion.outcomes.fp[index])


def _for_rare_class(result: Classification, index: int) -> Iterator[Message]:
    assert result.confusion
    tp, fp, fn, _ = (float(amounts[index]) for amounts in result.confusion.outcomes)
    label, share = result.classes.names[index], (tp + fn) / result.total
    yield _words("rare.share", label=label, share=share)
    if not _flags_any(result, index):
        yield _words("rare.none" if result.threshold is None else "rare.none_at", threshold=result.threshold)
        yield from _as_ranking(result)
        return
    precision = tp / (tp + fp)
    yield _words("rare.found", tp=tp, actual=tp + fn, recall=tp / (tp + fn), called=tp + fp, precision=precision)
    # A lift is a rough figure, and more digits would only hide that.
    lift = precision / share
    lift = round(lift, 2 if lift < 2 else 1 if lift < 10 else None)
    yield _words("rare.lift" if lift > 1 else "rare.no_lift", lift=lift)


def _outside_commonest(result: Classification, by_class: Floats) -> float:
    return float(np.delete(by_class, result.support.argmax()).sum())


def _beside_dominant_class(result: Classification) -> Iterator[Message]:
    assert result.confusion
    label, (tp, fp, _, _) = result.commonest_label, result.confusion.outcomes
    right, called, others = (_outside_commonest(result, amounts) for amounts in (tp, tp + fp, result.support))
    yield _words("dominant.share", label=label, share=1 - others / result.total)
    if called:
        yield _words("dominant.found", right=right, others=others, recall=right / others, precision=right / called)
    else:
        yield _words("dominant.none", label=label)
    value, guess = (side.overall[BALANCED_ACCURACY.name].number for side in (result.measured, result.baseline))
    yield _words("dominant.balanced", value=value, guess=guess)


def _as_ranking(result: Classification) -> Iterator[Message]:
    if (area := result.measured.overall.get(ROC_AUC.name)) and area.number is not None:
        yield _words("ranking", label=result.positive_label, area=area.number)


def _leading_metric(result: Evaluation) -> Definition:
    if isinstance(result, Regression):
        return MAE
    if has_costs(result):
        return COST
    if result.confusion and rare_class_of(result) is None:
        return BALANCED_ACCURACY if result.has_dominant_class else ACCURACY
    return ROC_AUC if ROC_AUC.name in result.measured.overall or not result.confusion else RECALL


def _span(interval: Interval, shown_as: str) -> Message:
    assert interval.bounds
    low, high = (number(end, shown_as) for end in interval.bounds)
    return _words("sure.span", low=low, high=high)


def _about_saving(bounds: Bounds | None) -> Message | str:
    if bounds is None:
        return ""
    low, high = bounds
    key = "saves" if low > 0 else "loses" if high < 0 else "either"
    least, most = sorted(map(abs, bounds))
    amounts = {"least": least, "most": most, "saved": abs(high), "lost": abs(low)}
    return _words(f"sure.{key}", **{name: number(amount, COST.shown_as) for name, amount in amounts.items()})


def _range_of(result: Evaluation, metric: Definition, index: int | None) -> Message:
    interval, guess = result.interval(metric, index), result.baseline.overall.get(metric.name)
    if not (result.intervals and interval and interval.bounds):
        return _words("sure.unknown")
    (low, high), shown_as = interval.bounds, "percent" if metric.is_roc_area else metric.shown_as
    against: Message | str = _words("sure.short") if interval.falls_short else ""
    if metric is COST:
        against = against or _about_saving(result.intervals.saving)
    elif not against and index is None and guess and guess.number is not None:
        is_better = (low > guess.number) == (metric.better == "higher")
        side = "same" if low <= guess.number <= high else "better" if is_better else "worse"
        against = _words(f"sure.{side}", guess=number(guess.number, shown_as))
    subject, level = _words(f"sure.of.{metric.name}"), result.intervals.confidence * 100
    return _words("sure.range", metric=subject, span=_span(interval, shown_as), level=level, against=against)
