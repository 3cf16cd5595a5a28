"""The two or three sentences that open a report: how good the model is, how sure that is, and what to watch.

They speak of money if there are prices, else of a rare class, else of accuracy or of the mean error.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from tallymark.analysis import Classification, Evaluation, Multilabel, Regression
from tallymark.analysis.cutoff import cheapest_threshold
from tallymark.catalogue.cost import COST
from tallymark.catalogue.definitions import ACCURACY, BALANCED_ACCURACY, BIAS, MAE, RECALL, ROC_AUC
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr
from tallymark.core.text import Message, Notice
from tallymark.present.forecasts import quantile_conclusion, rivalry_conclusion
from tallymark.present.matrix import commonest_mistake, weakest_classes
from tallymark.present.periods import time_conclusion
from tallymark.present.reference import reference_conclusion
from tallymark.present.sets import set_conclusion
from tallymark.present.sureness import range_of, rare_ranges, saving_range
from tallymark.present.units import quantity

# A mean error under this share of the data's size is the rounding of floats.
_ROUNDING = 1e-12


def conclusion(result: Evaluation) -> list[Message]:
    """The terminal, the page and the workbook all open with these."""
    if isinstance(result, Regression):
        sentences = _about_quantities(result)
    elif isinstance(result, Multilabel):
        sentences = set_conclusion(result)
    elif result.confusion is None:
        sentences = _about_ranking(result)
    elif result.cost is not None:
        sentences = _about_money(result, result.cost)
    elif result.rare_class is not None:
        sentences = _about_rare_class(result, result.rare_class)
    elif result.has_dominant_class:
        sentences = _beside_dominant_class(result)
    else:
        sentences = _about_accuracy(result)
    # Whoever gave dates or a reference has asked first of all whether the model has got worse.
    return [*reference_conclusion(result), *time_conclusion(result), *filter(None, sentences)]


def without_repeats(result: Evaluation, notices: Iterable[Notice]) -> list[Notice]:
    """With prices or a rival forecast, the conclusion has already set the model against having none."""
    has_costs = isinstance(result, Classification) and result.cost is not None
    is_told = has_costs or (isinstance(result, Regression) and result.rivalry is not None)
    return [notice for notice in notices if not (is_told and notice.code == "below_baseline")]


def no_model_sentence(result: Evaluation, costs: Iterable[float]) -> Message | None:
    """For several models, which have these costs."""
    if not (isinstance(result, Classification) and result.prices):
        return None
    guess = min(result.plain_costs)
    key = "none_wins" if min(costs) >= guess else "no_model"
    return _words(f"money.{key}", guess=quantity(result, guess), answer=_plain_answer(result))


def cost_sentence(result: Classification, cost: Expr | None = None) -> Message | None:
    """For worked steps. `cost` stands for the result's own, where that changes on the page."""
    if result.cost is None:
        return None
    nobody, everybody = (quantity(result, each) for each in result.plain_costs)
    return _words("cost", cost=quantity(result, cost or result.cost), nobody=nobody, everybody=everybody)


def _words(key: str, **details: object) -> Message:
    return Message(f"conclusion.{key}", **details)


def _about_quantities(result: Regression) -> Iterator[Message | None]:
    if result.rivalry and not result.has_only_quantiles:
        yield from rivalry_conclusion(result, result.rivalry)
        # The opening is long enough without a lean that may be chance.
        interval = result.interval(BIAS)
        yield _direction(result) if interval and interval.holds and not interval.contains(0) else None
    elif not result.has_only_quantiles:
        yield from _about_errors(result)
    yield from quantile_conclusion(result)


def _about_errors(result: Regression) -> Iterator[Message | None]:
    error, guess = (side.overall[MAE.name].number for side in (result.measured, result.baseline))
    if error is None:
        return
    shown, rival = quantity(result, error), result.median_guess
    if guess is None:
        yield _words("error", error=shown)
    elif rival is None:
        yield _words("values", error=shown, guess=quantity(result, guess))
    else:
        yield _words(
            "values_and_median" if rival.is_beaten_by(error) else "values_behind_median",
            error=shown,
            guess=quantity(result, guess),
            median=quantity(result, rival.median),
            by_median=quantity(result, rival.error),
        )
    yield range_of(result, MAE, rival=rival.error if rival else None)
    yield _direction(result) if error else _words("mistakes.flawless")


def _direction(result: Regression) -> Message | None:
    bias, interval = result.measured.overall[BIAS.name].number, result.interval(BIAS)
    if bias is None:
        return None
    if abs(bias) <= _ROUNDING * result.mean_size:
        return _words("direction.even")
    # A share of the mean says nothing where true values of both signs cancel.
    is_positive = 0 < result.mean_size <= result.mean_truth * (1 + _ROUNDING)
    share = _words("direction.share", share=abs(bias) / result.mean_truth) if is_positive else ""
    may_be_chance = interval and interval.contains(0)
    key = ("maybe_" if may_be_chance else "") + ("high" if bias > 0 else "low")
    return _words(f"direction.{key}", bias=quantity(result, abs(bias)), share=share)


def _about_ranking(result: Classification) -> Iterator[Message | None]:
    yield from _ranking_and_its_range(result)
    yield _words("no_threshold")


def _ranking_and_its_range(result: Classification) -> list[Message | None]:
    area = result.measured.overall.get(ROC_AUC.name)
    if area is None or area.number is None:
        return []
    return [_words("ranking", label=result.positive_label, area=area.number), range_of(result, ROC_AUC)]


def _about_money(result: Classification, cost: float) -> Iterator[Message | None]:
    guess = min(result.plain_costs)
    key = "level" if cost == guess else "saves" if cost < guess else "loses"
    where = "" if result.threshold is None else _words("money.at", threshold=result.threshold)
    amounts = {"cost": cost, "guess": guess, "gap": abs(guess - cost)}
    shown = {name: quantity(result, amount) for name, amount in amounts.items()}
    yield _words(f"money.{key}", answer=_plain_answer(result), where=where, **shown)
    yield saving_range(result) or range_of(result, COST)
    yield _better_threshold(result, cost) if result.scores or result.bands else _mistakes(result)


def _better_threshold(result: Classification, cost: float) -> Message:
    no_model = min(result.plain_costs)
    if (cheapest := cheapest_threshold(result)) is None:
        return _words("cutoff.look") if cost >= no_model else _mistakes(result)
    if cheapest.cost >= no_model:
        return _words("cutoff.none", answer=_plain_answer(result))
    if cheapest.cost >= cost:
        return _words("cutoff.already")
    key = "lower" if cost < no_model else "wins" if cheapest.is_sure else "lucky"
    return _words(f"cutoff.{key}", threshold=cheapest.threshold, cost=quantity(result, cheapest.cost))


def _plain_answer(result: Classification) -> Message:
    nobody, everybody = result.plain_costs
    return _words("never" if nobody <= everybody else "always", label=result.positive_label)


def _about_rare_class(result: Classification, index: int) -> Iterator[Message | None]:
    assert result.confusion
    tp, fp, fn, _ = (float(amounts[index]) for amounts in result.confusion.outcomes)
    label, share = result.classes.names[index], (tp + fn) / result.total
    if not tp + fp:
        key = "none" if result.threshold is None else "none_at"
        yield _words(f"rare.{key}", label=label, share=share, threshold=result.threshold)
        yield from _ranking_and_its_range(result) or [range_of(result, RECALL, index)]
        return
    yield _words("rare.found", label=label, share=share, tp=tp, actual=tp + fn, recall=tp / (tp + fn))
    precision = tp / (tp + fp)
    # A lift is a rough figure, and more digits would only hide that.
    lift = precision / share
    lift = round(lift, 2 if lift < 2 else 1 if lift < 10 else None)
    yield _words("rare.lift" if lift > 1 else "rare.no_lift", called=tp + fp, precision=precision, lift=lift)
    yield rare_ranges(result, index)


def _beside_dominant_class(result: Classification) -> Iterator[Message | None]:
    def outside_commonest(by_class: Floats) -> float:
        return float(np.delete(by_class, result.support.argmax()).sum())

    assert result.confusion
    tp, fp, _, _ = result.confusion.outcomes
    right, called, others = map(outside_commonest, (tp, tp + fp, result.support))
    about = {"label": result.commonest_label, "share": 1 - others / result.total}
    if called:
        shares = {"recall": right / others, "precision": right / called}
        yield _words("dominant.found", right=right, others=others, **shares, **about)
    else:
        yield _words("dominant.none", **about)
    value, guess = (side.overall[BALANCED_ACCURACY.name].number for side in (result.measured, result.baseline))
    yield _words("dominant.balanced", value=value, guess=guess)
    yield range_of(result, BALANCED_ACCURACY)


def _about_accuracy(result: Classification) -> Iterator[Message | None]:
    assert result.confusion
    right, total = result.confusion.outcomes.tp.sum(), result.confusion.total
    share, guess = (side.overall[ACCURACY.name].number for side in (result.measured, result.baseline))
    yield _words("classes", right=right, total=total, share=share, label=result.commonest_label, guess=guess)
    yield range_of(result, ACCURACY)
    yield _mistakes(result)


def _mistakes(result: Classification) -> Message:
    """Those of the positive class, or else of the weakest one."""
    assert result.confusion
    outcomes, positive = result.confusion.outcomes, result.classes.positive
    if not outcomes.fn.any():
        return _words("mistakes.flawless")
    index = weakest_classes(result)[0] if positive is None else positive
    tp, fp, fn, _ = (float(amounts[index]) for amounts in outcomes)
    about = {"label": result.classes.names[index], "actual": tp + fn}
    if positive is not None:
        return _words("mistakes.positive", missed=fn, alarms=fp, **about)
    if (never_found := np.count_nonzero((outcomes.tp == 0) & (outcomes.fn > 0))) > 1:
        all_classes = int(np.count_nonzero(result.support))
        return _words("mistakes.never_found", classes=int(never_found), all_classes=all_classes, **about)
    if tp and fp > fn:
        return _words("mistakes.overused", called=tp + fp, fp=fp, **about)
    other, _ = commonest_mistake(result.confusion, index)
    return _words("mistakes.missed", tp=tp, other=result.classes.names[other], **about)
