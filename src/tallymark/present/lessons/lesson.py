"""The short lesson: the usual metrics in the order in which they are taught, and then what they say of the model."""

import numpy as np

from tallymark.analysis import Classification, Multilabel, Regression
from tallymark.catalogue.definitions import (
    ACCURACY,
    F1,
    MACRO_F1,
    MAE,
    MAPE,
    PRECISION,
    R2,
    RECALL,
    RELATIVE_MAE,
    RMSE,
    ROC_AUC,
    SPECIFICITY,
    WAPE,
    WEIGHTED_F1,
)
from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.present.classes import f_score_of, shown_value
from tallymark.present.document import Heading, Text, TextTable, number
from tallymark.present.intervals import interval_header, shown_interval
from tallymark.present.lessons.assessment import show_assessment
from tallymark.present.lessons.averages import show_averages
from tallymark.present.lessons.matrix import show_class, show_outcomes
from tallymark.present.lessons.plan import Item
from tallymark.present.lessons.sections import answer, name_of
from tallymark.present.lessons.sheet import FEW, Sheet, WorkedStep, has_scores, words
from tallymark.present.lessons.whole_matrix import show_lazy_accuracy
from tallymark.present.lessons.wilson import show_wilson
from tallymark.present.matrix import weakest_classes
from tallymark.present.units import with_unit

_TAUGHT_OF_SETS = ("micro_f1", "macro_f1", "samples_f1", "exact_match", "hamming_loss")


def write_lesson(sheet: Sheet, chosen: int | None) -> None:
    """`chosen` is the class that the user asked to see in full."""
    result = sheet.result
    sheet.is_brief = not sheet.everything
    if result.reading.weighted:
        sheet.say(words("by_weight"))
    if isinstance(result, Regression):
        relative = WAPE if result.measured.overall[MAPE.name].reason else MAPE
        against = [result.metrics[RELATIVE_MAE.name]] if result.rivalry else []
        taught = [_teach(sheet, Item(metric)) for metric in (MAE, RMSE, R2, relative, *against)]
    elif isinstance(result, Multilabel):
        index = int(result.support.argmax()) if chosen is None else chosen
        sheet.say(Message("sets.lesson.opening", label=sheet.label(index)))
        items = [Item(metric, index) for metric in (PRECISION, RECALL, F1)]
        items += [Item(result.metrics[name]) for name in _TAUGHT_OF_SETS]
        taught = [_teach(sheet, item) for item in items]
    else:
        chosen = result.classes.positive if chosen is None else chosen
        index = weakest_classes(result)[0] if chosen is None else chosen
        taught = [*_teach_answers(sheet, index, is_weakest=chosen is None), *_teach_scores(sheet, index)]
    _begin(sheet, words("heading.assessment"))
    show_assessment(sheet)
    _show_intervals(sheet, taught)
    if isinstance(result, Classification):
        sheet.steps = _steps_for_programs(sheet, chosen)


def _begin(sheet: Sheet, title: Message) -> None:
    before = sum(isinstance(block, Heading) for block in sheet.blocks)
    sheet.add(Heading(words("numbered", number=before + 1, title=title), 2))


def _teach(sheet: Sheet, item: Item) -> Item:
    _begin(sheet, name_of(sheet.result, item))
    answer(sheet, item)
    return item


def _teach_answers(sheet: Sheet, index: int, is_weakest: bool) -> list[Item]:
    """The metrics of the matrix. Returns those that were worked out in full."""
    result = sheet.classification
    if not result.confusion:
        sheet.say(sheet.about_scores("lesson.no_answers", label=sheet.label(_scored(result, index))))
        sheet.say(words("lesson.give_threshold"), style="note")
        return []
    _teach(sheet, Item("matrix"))
    accuracy = _teach(sheet, Item(ACCURACY))
    show_lazy_accuracy(sheet)

    _begin(sheet, words("heading.one_class"))
    is_hard = is_weakest and bool(result.confusion.outcomes.fn.any())
    sheet.say(words("lesson.weakest_class" if is_hard else "lesson.one_class", label=sheet.label(index)))
    show_class(sheet, index)
    metrics = dict.fromkeys([PRECISION, RECALL, SPECIFICITY, F1, f_score_of(result)])
    of_class = [_teach(sheet, Item(metric, index)) for metric in metrics]

    _begin(sheet, words("heading.every_class"))
    _show_classes(sheet, list(metrics))
    _begin(sheet, words("heading.averages"))
    show_averages(sheet, [PRECISION, RECALL, F1])
    if result.cost is not None:
        _teach(sheet, Item("cost", result.classes.positive))
    return [accuracy, *of_class]


def _teach_scores(sheet: Sheet, index: int) -> list[Item]:
    result = sheet.classification
    if result.scores:
        _teach(sheet, Item("cutoff", _scored(result, index)))
        return [_teach(sheet, Item(ROC_AUC, _scored(result, index)))]
    _begin(sheet, words("heading.scores"))
    sheet.say(
        words("lesson.about_scores"), words("lesson.scores_not_kept" if has_scores(result) else "lesson.no_scores")
    )
    return []


def _scored(result: Classification, index: int) -> int:
    """This class if it has scores, or else the one that does."""
    return index if not result.scores or index in result.scores.columns else next(iter(result.scores.columns))


def _show_classes(sheet: Sheet, metrics: list[Definition]) -> None:
    result, seen = sheet.classification, set(sheet.counts.seen)
    listed = sheet.counts.seen
    if len(listed) > sheet.longest:
        listed = [index for index in weakest_classes(result) if index in seen]
        listed = listed[: sheet.longest if sheet.everything else FEW]
        sheet.say(words("lesson.weakest_listed", listed=len(listed), classes=len(seen)))
    show_outcomes(sheet, listed)
    sheet.say(words("lesson.same_formulas"))
    rows: list[list[Text]] = [
        [
            sheet.label(index),
            number(result.support[index]),
            *(shown_value(metric, sheet.measured(metric, index)) for metric in metrics),
        ]
        for index in listed
    ]
    size = words("column.weight" if result.reading.weighted else "column.cases")
    headers = [words("column.class"), size, *(metric.words("short") for metric in metrics)]
    sheet.add(TextTable(headers, rows, range(1, len(headers)), wraps_headers=True))
    if any(sheet.measured(metric, index).number is None for metric in metrics for index in listed):
        sheet.say(words("lesson.dash"), style="note")


def _show_intervals(sheet: Sheet, taught: list[Item]) -> None:
    """A table of them, and on request the work behind those of shares."""
    result = sheet.result
    if not result.intervals:
        return
    rows: list[list[Text]] = []
    falls_short = False
    metrics = [(metric, index) for metric, index in taught if isinstance(metric, Definition)]
    for metric, index in metrics:
        value, name = sheet.measured(metric, index), name_of(result, Item(metric, index))
        interval = result.intervals.beside(metric.name, index, value)
        if interval and interval.bounds:
            name = with_unit(result, name) if metric.has_unit else name
            rows.append([name, shown_value(metric, value), shown_interval(metric, interval)])
            falls_short |= interval.falls_short
    if not rows:
        return
    _begin(sheet, words("heading.intervals"))
    if sheet.is_new("intervals"):
        sheet.say(words("intervals.why", level=result.intervals.confidence * 100))
    headers = [words("column.metric"), words("column.value"), interval_header(result.intervals.confidence)]
    sheet.add(TextTable(headers, rows, (1, 2), wraps_headers=True))
    if falls_short:
        sheet.say(words("intervals.too_narrow"), style="note")
    if sheet.everything:
        for metric, index in metrics:
            show_wilson(sheet, metric, index)
    elif Item(ACCURACY) in taught:
        sheet.say(words("lesson.see_more"), style="note")


def _steps_for_programs(sheet: Sheet, index: int | None) -> list[WorkedStep]:
    """Programs may take a step by its place, so this list is fixed, whatever the text teaches and in what order."""
    result = sheet.classification
    if index is None:
        # Of equally weak classes, programs get the first.
        f1 = result.measured.by_class[F1.name].numbers
        index = int(np.flatnonzero((f1 == f1[weakest_classes(result)[0]]) & (result.support > 0))[0])
    items = []
    if result.confusion:
        of_class = dict.fromkeys([RECALL, PRECISION, SPECIFICITY, F1, f_score_of(result)])
        items += [Item(ACCURACY), *(Item(metric, index) for metric in of_class), Item(MACRO_F1), Item(WEIGHTED_F1)]
    if result.cost is not None:
        items.append(Item("cost", result.classes.positive))
    if result.scores:
        items.append(Item(ROC_AUC, _scored(result, index)))
    unread = Sheet(result, sheet.everything, descents=sheet.descents)
    unread.is_new("staircase", _scored(result, index))
    for item in items:
        answer(unread, item)
    return unread.steps
