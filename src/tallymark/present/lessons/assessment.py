"""The end of the short lesson: the model's strong and weak sides on this data, and what to try."""

import math
from dataclasses import dataclass, field

import numpy as np

from tallymark.analysis import Classification, Evaluation, Multilabel, Regression
from tallymark.catalogue.definitions import (
    ACCURACY,
    BALANCED_ACCURACY,
    BIAS,
    F1,
    MACRO_ROC_AUC,
    MAE,
    MAX_ERROR,
    MICRO_F1,
    RMSE,
    ROC_AUC,
)
from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.present.document import number
from tallymark.present.forecasts import rivalry_conclusion
from tallymark.present.lessons.sheet import Sheet, has_scores, words
from tallymark.present.matrix import weakest_classes
from tallymark.present.sets import commonest_mistakes
from tallymark.present.units import quantity
from tallymark.tasks.multilabel.warnings import set_in_words

# With fewer cases than this, one of them moves a class's recall by more than three points.
_FEW_CASES = 30
# The errors lean one way if their mean is at least this share of their mean size.
_LEANING = 0.1
# RMSE is about 1.25 times MAE for errors on a normal curve, and passes this where some are far larger than the rest.
_UNEVEN = 1.6


@dataclass
class _Sides:
    strong: list[Message] = field(default_factory=list)
    weak: list[Message] = field(default_factory=list)
    advice: list[Message] = field(default_factory=list)


def show_assessment(sheet: Sheet) -> None:
    result, sides = sheet.result, _Sides()
    if isinstance(result, Regression):
        _judge_quantities(result, sides)
    elif isinstance(result, Multilabel):
        _judge_sets(result, sides)
    elif np.count_nonzero(result.support) < 2:
        sheet.say(words("weak.one_class", label=result.commonest_label))
        return
    else:
        _judge_classes(result, sides)
    sheet.say(words("strong.title"), *(sides.strong or [words("strong.none")]))
    sheet.say(words("weak.title"), *(sides.weak or [words("weak.none")]))
    sheet.say(words("advice.title"), *sides.advice, words("advice.new_data"))


def _value(result: Evaluation, metric: Definition) -> float | None:
    value = result.measured.overall.get(metric.name)
    return value.finite if value else None


def _may_be(result: Evaluation, metric: Definition, other: float) -> bool:
    """Whether the metric's interval holds that other value."""
    interval = result.interval(metric)
    return interval is not None and interval.contains(other)


def _beats_no_model(result: Evaluation, metric: Definition) -> bool:
    value, guess = _value(result, metric), result.baseline.overall[metric.name].finite
    if value is None or guess is None or math.isclose(value, guess):
        return False
    return (value > guess) == (metric.better == "higher")


def _compare(result: Evaluation, metric: Definition, sides: _Sides) -> None:
    """Sets the metric against its value with no model, as a strong side or a weak one."""
    value, guess = _value(result, metric), result.baseline.overall[metric.name].finite
    if value is None or guess is None:
        return
    shown = [quantity(result, each) if metric.has_unit else number(each, metric.shown_as) for each in (value, guess)]
    if not _beats_no_model(result, metric):
        how = words("weak.no_better" if math.isclose(value, guess) or _may_be(result, metric, guess) else "weak.worse")
        sides.weak.append(words(f"weak.{metric.name}", value=shown[0], guess=shown[1], how=how))
        return
    sides.strong.append(words(f"strong.{metric.name}", value=shown[0], guess=shown[1]))
    if _may_be(result, metric, guess):
        sides.strong.append(words("strong.may_be_chance"))


def _judge_classes(result: Classification, sides: _Sides) -> None:
    is_wrong = bool(result.confusion and result.confusion.outcomes.fn.any())
    if result.confusion is None:
        sides.weak.append(words("weak.no_threshold"))
        sides.advice.append(words("advice.choose_threshold"))
    elif is_wrong:
        _judge_answers(result, sides)
    else:
        sides.strong.append(words("strong.flawless"))
        sides.advice.append(words("advice.too_good"))
    if result.cost is not None:
        _judge_cost(result, result.cost, sides)
    area = _judge_order(result, sides)
    if is_wrong and result.task == "binary" and (area is None or _beats_no_model(result, ROC_AUC)):
        sides.advice.insert(0, _about_threshold(result, area))
    classes = weakest_classes(result) if result.confusion else range(result.classes.count)
    smallest = min(classes, key=lambda index: result.support[index] or math.inf)
    if not result.reading.weighted and result.support[smallest] < _FEW_CASES:
        label = result.classes.names[smallest]
        sides.advice.append(words("advice.few_cases", label=label, cases=result.support[smallest]))


def _judge_answers(result: Classification, sides: _Sides) -> None:
    """For a model that makes mistakes."""
    assert result.confusion
    is_accurate, is_balanced = (_beats_no_model(result, metric) for metric in (ACCURACY, BALANCED_ACCURACY))
    # Beside a rare class, a high accuracy is no merit.
    is_uneven = result.rare_class is not None or result.has_dominant_class
    if not (is_accurate and is_uneven and is_balanced):
        _compare(result, ACCURACY, sides)
    if is_balanced and (is_uneven or not is_accurate):
        _compare(result, BALANCED_ACCURACY, sides)
    # Scores that are in a good order tell that the threshold is at fault, and not the model.
    is_useful = is_accurate or is_balanced or (_value(result, ROC_AUC) or 0) > 0.5
    tp, fp, _, _ = result.confusion.outcomes
    if not is_useful and np.count_nonzero(tp + fp) > 1:
        sides.advice.append(words("advice.check_classes"))

    ranked = [index for index in weakest_classes(result) if result.support[index]]
    f1 = result.measured.by_class[F1.name].numbers
    if (is_accurate or is_balanced) and len(ranked) > 2 and f1[ranked[-1]] > f1[ranked[0]]:
        sides.strong.append(_about_class(result, "strong.best_class", ranked[::-1]))
    sides.weak.append(_about_class(result, "weak.worst_class", ranked))
    _judge_weakest(result, ranked[0], sides)
    if silent := [result.classes.names[index] for index in ranked if not tp[index] + fp[index]]:
        sides.weak.append(words("weak.never_predicted", labels=silent))
    if (rare := result.rare_class) == ranked[0]:
        share = result.support[rare] / result.total
        sides.advice.append(words("advice.rare_class", label=result.classes.names[rare], share=share))


def _about_class(result: Classification, key: str, ranked: list[int]) -> Message:
    """Names the first of these classes, and says so if the next has the same F1."""
    first, second = result.measured.by_class[F1.name].numbers[ranked[:2]]
    return words(f"{key}_tied" if first == second else key, label=result.classes.names[ranked[0]], f1=first)


def _judge_weakest(result: Classification, index: int, sides: _Sides) -> None:
    confusion, names = result.confusion, result.classes.names
    assert confusion
    tp, fp, fn, _ = (amounts[index] for amounts in confusion.outcomes)
    if fn:
        sides.weak.append(words("weak.misses", share=fn / (tp + fn)))
    if fp:
        sides.weak.append(words("weak.false_alarms", label=names[index], share=fp / (tp + fp)))
    is_mistake = ((confusion.rows == index) != (confusion.columns == index)) & (confusion.amounts > 0)
    commonest = np.flatnonzero(is_mistake & (confusion.amounts == confusion.amounts[is_mistake].max()))
    truth, answer = confusion.rows[commonest[0]], confusion.columns[commonest[0]]
    if result.task == "multiclass" and len(commonest) == 1 and answer != confusion.invalid:
        sides.weak.append(words("weak.taken_for", truth=names[truth], answer=names[answer]))
        sides.advice.append(words("advice.tell_apart", truth=names[truth], answer=names[answer]))
    else:
        sides.advice.append(words("advice.read_mistakes", label=names[index]))


def _judge_cost(result: Classification, cost: float, sides: _Sides) -> None:
    guess = min(result.plain_costs)
    amounts = {"value": quantity(result, cost), "guess": quantity(result, guess)}
    if cost < guess and not math.isclose(cost, guess):
        sides.strong.append(words("strong.cost", **amounts))
    else:
        sides.weak.append(words("weak.cost", **amounts))


def _judge_order(result: Classification, sides: _Sides) -> float | None:
    """Returns ROC-AUC, if there is one for the positive class."""
    area = _value(result, ROC_AUC)
    if area is not None or _value(result, MACRO_ROC_AUC) is not None:
        _compare(result, MACRO_ROC_AUC if area is None else ROC_AUC, sides)
    if area is not None and area < 0.5 and not _may_be(result, ROC_AUC, 0.5):
        sides.advice.insert(0, words("advice.upside_down", label=result.positive_label))
    return area


def _about_threshold(result: Classification, area: float | None) -> Message:
    """For two classes: which way to move it, so that the weaker class has fewer of its commoner mistakes."""
    assert result.confusion
    if result.threshold is None:
        return words("advice.choose_threshold" if has_scores(result) else "advice.get_scores")
    if result.cost is not None:
        return words("advice.cheapest_threshold")
    if area == 1 and result.scores:
        return words("advice.perfect_threshold")
    index = weakest_classes(result)[0]
    _, fp, fn, _ = (amounts[index] for amounts in result.confusion.outcomes)
    has_high_scores = (index == result.classes.positive) != result.classes.is_reversed
    move = words("advice.lower" if (fn >= fp) == has_high_scores else "advice.raise")
    return words(
        "advice.find_more" if fn >= fp else "advice.fewer_alarms", label=result.classes.names[index], move=move
    )


def _judge_sets(result: Multilabel, sides: _Sides) -> None:
    value, guess = (side.overall[MICRO_F1.name].number or 0 for side in (result.measured, result.baseline))
    sentence = Message("sets.lead.f1", f1=value, guess=guess, answer=set_in_words(result.best_answer))
    (sides.strong if _beats_no_model(result, MICRO_F1) else sides.weak).append(sentence)
    for kind, amounts in (("missed", result.counts.outcomes.fn), ("added", result.counts.outcomes.fp)):
        for index in commonest_mistakes(result, kind)[:1]:
            sides.weak.append(Message(f"sets.{kind}.sentence", label=result.classes.names[index], times=amounts[index]))
            sides.advice.append(Message(f"sets.{kind}.advice", label=result.classes.names[index]))


def _judge_absolute_error(result: Regression, mae: float | None, sides: _Sides) -> bool:
    """Says whether the model beats both the mean and the median, and returns that."""
    rival = result.median_guess
    if rival is None or mae is None or rival.is_beaten_by(mae):
        _compare(result, MAE, sides)
        return _beats_no_model(result, MAE)
    value, median, guess = (quantity(result, each) for each in (mae, rival.median, rival.error))
    sides.weak.append(words("weak.median", value=value, median=median, guess=guess))
    return False


def _judge_against_rivals(result: Regression, mae: float | None, sides: _Sides) -> list[bool]:
    """Returns whether the model wins by each measure that was tried."""
    if rivalry := result.rivalry:
        wins = rivalry.main.model_error < rivalry.main.error
        (sides.strong if wins else sides.weak).extend(rivalry_conclusion(result, rivalry))
        return [wins, not result.explains_nothing]
    beats = [_judge_absolute_error(result, mae, sides), _beats_no_model(result, RMSE)]
    if beats[0] != beats[1]:
        _compare(result, RMSE, sides)
    return beats


def _judge_quantities(result: Regression, sides: _Sides) -> None:
    mae, rmse, bias, largest = (_value(result, metric) for metric in (MAE, RMSE, BIAS, MAX_ERROR))
    if mae == 0:
        sides.strong.append(words("strong.flawless"))
        sides.advice.append(words("advice.too_good"))
        return
    beats = _judge_against_rivals(result, mae, sides)
    if mae is None or bias is None:
        return
    if not any(beats):
        sides.advice.append(words("advice.check_quantities"))
    if abs(bias) >= _LEANING * mae:
        way, size = "high" if bias > 0 else "low", quantity(result, abs(bias))
        sides.weak.append(words(f"weak.too_{way}", size=size))
        if _may_be(result, BIAS, 0):
            sides.weak.append(words("weak.may_be_chance"))
        else:
            sides.advice.append(words(f"advice.too_{way}", size=size))
    elif any(beats):
        sides.strong.append(words("strong.no_lean"))
    if rmse is not None and rmse >= _UNEVEN * mae:
        sides.weak.append(words("weak.uneven", rmse=quantity(result, rmse), mae=quantity(result, mae)))
    if largest is not None:
        sides.weak.append(words("weak.largest", size=quantity(result, largest)))
    sides.advice.append(words("advice.read_largest"))
