"""The report's parts on single classes: the matrix, the table of classes, and what the weak ones are taken for."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tallymark.analysis import Classification, Labelled, Multilabel, Result
from tallymark.catalogue.definitions import F1, FBETA, MACRO_F1, PRECISION, RECALL, ROC_AUC, SPECIFICITY
from tallymark.catalogue.kinds import BETA, Average, Definition
from tallymark.catalogue.results import Intervals, Value
from tallymark.core.kernels import Confusion
from tallymark.core.text import Message
from tallymark.present.document import Block, Matrix, Paragraph, Text, TextTable, number
from tallymark.present.intervals import shown_interval
from tallymark.present.matrix import MOST_CLASSES_IN_WIDE_MATRIX, commonest_mistake, weakest_classes

# What fits about one screen of 80 columns.
_MOST_CLASSES_IN_MATRIX = 10
_MATRIX_CHARACTERS = 58
# Where the classes are too many to list, a report lists so many of the weakest.
_WEAKEST_LISTED = 20
_CONFUSIONS = 5
# Under this recall a class is weak, however poor the others are.
_GOOD_RECALL = 0.8
AVERAGES_SHOWN = ("macro", "weighted")
# The first three metrics have long names.
_METRICS_IN_FIRST_TABLE = 3
_METRICS_IN_LATER_TABLES = 6
_METRICS_IN_SHORT_TABLE = 4


def shown_value(metric: Definition, value: Value | None) -> Text:
    if value is None:
        return ""
    return "—" if value.number is None else number(value.number, metric.shown_as)


def f_score_of(result: Result) -> Definition:
    """The F-score that a report shows: F1, unless --beta has made F-beta differ from it."""
    fbeta = result.metrics[FBETA.name]
    return F1 if fbeta.parameters[BETA] == 1 else fbeta


def asked_metrics(result: Result) -> list[Definition]:
    return [result.metrics[name] for name in result.asked]


def class_and_rest(result: Classification, index: int) -> tuple[float, float]:
    """How much of the truth is of this class, and how much is not."""
    return float(result.support[index]), float(np.delete(result.support, index).sum())


def class_columns(result: Labelled) -> list[list[Definition]]:
    """The metrics of each short table of the classes. Those that do not fit in the first one get further tables."""
    # Among many labels, nearly every row is rightly without any one of them, so specificity tells nothing.
    usual = (
        [RECALL, PRECISION, f_score_of(result), ROC_AUC]
        if isinstance(result, Multilabel)
        else [RECALL, PRECISION, SPECIFICITY, f_score_of(result)]
    )
    wanted = dict.fromkeys([*usual, *asked_metrics(result)])
    metrics = [metric for metric in wanted if metric.name in result.measured.by_class]
    size = _METRICS_IN_SHORT_TABLE
    return [metrics[start : start + size] for start in range(0, len(metrics), size)]


def class_title(result: Labelled) -> Message:
    return Message("sets.label" if isinstance(result, Multilabel) else "report.column.class")


def has_class_table(result: Labelled) -> bool:
    """With a positive class among two, the table of metrics already says it all."""
    return result.counts is not None and (result.classes.count > 2 or result.classes.positive is None)


def listed_classes(result: Labelled) -> list[int]:
    """Every class in its order, or the weakest if they are too many. The weakest labels would all be rare ones."""
    size = result.classes.count
    if isinstance(result, Multilabel) and size > MOST_CLASSES_IN_WIDE_MATRIX:
        return list(np.argsort(-result.support, kind="stable")[:_WEAKEST_LISTED].tolist())
    return list(range(size)) if size <= MOST_CLASSES_IN_WIDE_MATRIX else weakest_classes(result)[:_WEAKEST_LISTED]


def listing_note(result: Labelled) -> list[Message]:
    listed, size = len(listed_classes(result)), result.classes.count
    key = "sets.commonest_listed" if isinstance(result, Multilabel) else "report.weakest_listed"
    return [Message(key, listed=listed, classes=size)] if listed < size else []


def average_of(result: Result, metric: Definition, how: str) -> Definition | None:
    """None where that average of the metric was not measured."""
    return next(
        (
            each
            for each in result.metrics.values()
            if isinstance(each, Average) and (each.how, each.base.name) == (how, metric.name)
            if each.name in result.measured.overall
        ),
        None,
    )


def taken_for(result: Labelled) -> dict[int, Message]:
    """For each weak class among those listed, from the weakest: what it is most often taken for.

    A class is weak if it has mistakes, and its F1 is no higher than the average or its recall is low.
    """
    confusion = result.counts
    if not isinstance(confusion, Confusion) or result.classes.count <= 2:
        return {}
    f1, recall = (result.measured.by_class[metric.name].numbers for metric in (F1, RECALL))
    average = result.measured.overall[MACRO_F1.name].number or 0
    is_weak = (result.support > 0) & (f1 < 1) & ((f1 <= average) | (recall < _GOOD_RECALL))
    listed, found = set(listed_classes(result)), {}
    for index in weakest_classes(result):
        if index in listed and is_weak[index]:
            # A class that is never missed is weak because others are taken for it.
            is_missed = confusion.outcomes.fn[index] > 0
            other, amount = commonest_mistake(confusion if is_missed else confusion.transposed(), index)
            label, size = result.classes.names[other], result.support[index]
            found[index] = Message(
                "report.taken_for" if is_missed else "report.given_for", label=label, amount=amount, size=size
            )
    return found


def matrix_blocks(result: Classification, everything: bool) -> Iterator[Block]:
    if result.confusion and _shows_matrix(result.confusion, everything):
        yield Matrix(result.classes.names, result.confusion.dense().tolist())


def class_blocks(result: Labelled, everything: bool) -> Iterator[Block]:
    confusion, size = result.counts, result.classes.count
    if confusion is None:
        return
    if everything:
        names = list(result.measured.by_class)
        first, rest = names[:_METRICS_IN_FIRST_TABLE], names[_METRICS_IN_FIRST_TABLE:]
        later = np.array_split(rest, math.ceil(len(rest) / _METRICS_IN_LATER_TABLES))
        for group in (first, *(part.tolist() for part in later)):
            yield _class_table(result, group, range(size), (*AVERAGES_SHOWN, "micro"))
        if result.intervals and not result.intervals.withheld:
            yield from _class_intervals(result, result.intervals)
    elif has_class_table(result):
        yield from [Paragraph(note)] if (note := listing_note(result)) else []
        for metrics in class_columns(result):
            yield _class_table(result, [metric.name for metric in metrics], listed_classes(result), AVERAGES_SHOWN)
    if mistakes := taken_for(result):
        headers = [Message("report.column.weak_class"), Message("report.column.taken_for")]
        yield TextTable(headers, [[result.classes.names[index], other] for index, other in mistakes.items()])
    if isinstance(confusion, Confusion) and not _shows_matrix(confusion, everything):
        yield from confusion_blocks(confusion, result.classes.names)


def _shows_matrix(confusion: Confusion, everything: bool) -> bool:
    if everything:
        return confusion.size <= MOST_CLASSES_IN_WIDE_MATRIX
    cell = max(len(number(amount).text("en")) for amount in (confusion.amounts.max(), confusion.amounts.min()))
    return confusion.size <= _MOST_CLASSES_IN_MATRIX and confusion.size * (cell + 2) <= _MATRIX_CHARACTERS


def _class_table(result: Labelled, names: Sequence[str], indices: Sequence[int], hows: Sequence[str]) -> TextTable:
    metrics = [result.metrics[name] for name in names]
    rows: list[list[Text]] = [
        [
            result.classes.names[index],
            number(result.support[index]),
            *(shown_value(metric, result.measured.by_class[metric.name][index]) for metric in metrics),
        ]
        for index in indices
    ]
    for how in hows:
        averages = [average_of(result, metric, how) for metric in metrics]
        if any(averages):
            values = [shown_value(each, result.measured.overall[each.name]) if each else "" for each in averages]
            rows.append([Message(f"glossary.average.{how}"), "", *values])
    headers = [class_title(result), Message("report.column.support")]
    headers += [metric.words("short") for metric in metrics]
    return TextTable(headers, rows, range(1, len(headers)), wraps_headers=True)


def _class_intervals(result: Labelled, intervals: Intervals) -> Iterator[Block]:
    metrics = RECALL, PRECISION, F1
    rows: list[list[Text]] = [
        [
            label,
            *(
                shown_interval(
                    metric, intervals.beside(metric.name, index, result.measured.by_class[metric.name][index])
                )
                for metric in metrics
            ),
        ]
        for index, label in enumerate(result.classes.names[: result.classes.count])
    ]
    yield Paragraph([Message("intervals.of_classes", level=intervals.confidence * 100)])
    yield TextTable([class_title(result), *(metric.words("short") for metric in metrics)], rows, (1, 2, 3))


def confusion_blocks(confusion: Confusion, names: Sequence[str]) -> Iterator[Block]:
    wrong = np.flatnonzero(confusion.rows != confusion.columns)
    commonest = wrong[np.argsort(-confusion.amounts[wrong], kind="stable")[:_CONFUSIONS]]
    pairs = [
        Message(
            "report.confusion",
            truth=names[confusion.rows[cell]],
            predicted=names[confusion.columns[cell]],
            amount=confusion.amounts[cell],
        )
        for cell in commonest
    ]
    if pairs:
        yield Paragraph([Message("report.confusions", pairs=pairs)])
