"""The report's parts on single classes: the matrix, the table of classes, and the commonest confusions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tallymark.analysis import Classification, Evaluation
from tallymark.catalogue.definitions import F1, FBETA, PRECISION, RECALL, ROC_AUC
from tallymark.catalogue.kinds import BETA, Definition
from tallymark.catalogue.results import Intervals, Value
from tallymark.core.kernels import Confusion
from tallymark.core.text import Message
from tallymark.present.document import Block, Matrix, Paragraph, Text, TextTable, number
from tallymark.present.intervals import shown_interval
from tallymark.present.matrix import MOST_CLASSES_IN_WIDE_MATRIX, weakest_classes

# What fits about one screen of 80 columns.
_MOST_CLASSES_LISTED = 6
_WORST_CLASSES = 6
_WORST_CLASSES_UNDER_MATRIX = 3
_CONFUSIONS = 5
_MOST_CLASSES_IN_MATRIX = 10
_MATRIX_CHARACTERS = 58
# The first three metrics have long names.
_METRICS_IN_FIRST_TABLE = 3
_METRICS_IN_LATER_TABLES = 6
_METRICS_IN_SHORT_TABLE = 4


def shown_value(metric: Definition, value: Value | None) -> Text:
    if value is None:
        return ""
    return "—" if value.number is None else number(value.number, metric.shown_as)


def f_score_of(result: Evaluation) -> Definition:
    """The F-score that a report shows: F1, unless --beta has made F-beta differ from it."""
    fbeta = result.metrics[FBETA.name]
    return F1 if fbeta.parameters[BETA] == 1 else fbeta


def asked_metrics(result: Evaluation) -> list[Definition]:
    return [result.metrics[name] for name in result.asked]


def class_and_rest(result: Classification, index: int) -> tuple[float, float]:
    """How much of the truth is of this class, and how much is not."""
    return float(result.support[index]), float(np.delete(result.support, index).sum())


def class_columns(result: Classification) -> list[list[Definition]]:
    """The metrics of each short table of the classes. Those that do not fit in the first one get further tables."""
    wanted = dict.fromkeys([RECALL, PRECISION, f_score_of(result), ROC_AUC, *asked_metrics(result)])
    metrics = [metric for metric in wanted if metric.name in result.measured.by_class]
    size = _METRICS_IN_SHORT_TABLE
    return [metrics[start : start + size] for start in range(0, len(metrics), size)]


def matrix_blocks(result: Classification, everything: bool) -> Iterator[Block]:
    if result.confusion and _shows_matrix(result.confusion, everything):
        yield Matrix(result.classes.names, result.confusion.dense().tolist())


def class_blocks(result: Classification, everything: bool) -> Iterator[Block]:
    confusion, size = result.confusion, result.classes.count
    if confusion is None:
        return
    if everything:
        names = list(result.measured.by_class)
        first, rest = names[:_METRICS_IN_FIRST_TABLE], names[_METRICS_IN_FIRST_TABLE:]
        later = np.array_split(rest, math.ceil(len(rest) / _METRICS_IN_LATER_TABLES))
        for group in (first, *(part.tolist() for part in later)):
            yield _class_table(result, group, range(size), "class", with_averages=True)
        if result.intervals and not result.intervals.withheld:
            yield from _class_intervals(result, result.intervals)
    elif result.task == "multiclass" or result.classes.positive is None:
        yield from _short_class_tables(result, confusion)
    if size > _MOST_CLASSES_LISTED or not _shows_matrix(confusion, everything):
        yield from confusion_blocks(confusion, result.classes.names)


def _short_class_tables(result: Classification, confusion: Confusion) -> Iterator[TextTable]:
    """They list every class or the worst few."""
    size = result.classes.count
    listed, heading = list(range(size)), "class"
    if size > _MOST_CLASSES_LISTED:
        count = _WORST_CLASSES_UNDER_MATRIX if _shows_matrix(confusion, everything=False) else _WORST_CLASSES
        listed, heading = weakest_classes(result)[:count], "worst_classes"
    for metrics in class_columns(result):
        table = _class_table(result, [metric.name for metric in metrics], listed, heading)
        yield replace(table, wraps_headers=bool(result.asked))


def _shows_matrix(confusion: Confusion, everything: bool) -> bool:
    if everything:
        return confusion.size <= MOST_CLASSES_IN_WIDE_MATRIX
    cell = max(len(number(amount).text("en")) for amount in (confusion.amounts.max(), confusion.amounts.min()))
    return confusion.size <= _MOST_CLASSES_IN_MATRIX and confusion.size * (cell + 2) <= _MATRIX_CHARACTERS


def _class_table(
    result: Classification, names: Sequence[str], indices: Sequence[int], heading: str, with_averages: bool = False
) -> TextTable:
    metrics = [result.metrics[name] for name in names]
    rows: list[list[Text]] = [
        [
            result.classes.names[index],
            number(result.support[index]),
            *(shown_value(metric, result.measured.by_class[metric.name][index]) for metric in metrics),
        ]
        for index in indices
    ]
    if with_averages:
        for how in ("macro", "weighted", "micro"):
            values = [shown_value(metric, result.measured.overall.get(f"{how}_{metric.name}")) for metric in metrics]
            rows.append([Message(f"report.average.{how}"), "", *values])
    headers = [Message(f"report.column.{heading}"), Message("report.column.support")]
    return TextTable([*headers, *(metric.words("short") for metric in metrics)], rows, range(1, len(metrics) + 2))


def _class_intervals(result: Classification, intervals: Intervals) -> Iterator[Block]:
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
    yield TextTable([Message("report.column.class"), *(metric.words("short") for metric in metrics)], rows, (1, 2, 3))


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
