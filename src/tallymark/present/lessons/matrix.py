"""The confusion matrix, whole or with one class against the rest."""

from collections.abc import Sequence

import numpy as np

from tallymark.analysis import Multilabel
from tallymark.catalogue.kinds import FN, FP, OUTCOMES, TN, TP
from tallymark.core.formula import write
from tallymark.core.formula.equation import Figure
from tallymark.core.kernels import Confusion
from tallymark.core.prices import OUTCOME_NAMES
from tallymark.core.text import Message
from tallymark.present.document import Text, TextTable, number
from tallymark.present.lessons.sheet import FEW, Sheet, words
from tallymark.present.matrix import pooled_matrix, weakest_classes

# How many characters of cells fit on a screen, beside the names and the totals.
_ROOM, _ROOM_WITH_ALL = 56, 400


def show_matrix(sheet: Sheet) -> None:
    if isinstance(sheet.result, Multilabel) or not sheet.is_new("matrix"):
        return
    confusion = sheet.counts.confusion
    invalid = [] if confusion.invalid is None else [confusion.invalid]
    kept = _fitting(sheet, [*weakest_classes(sheet.classification), *invalid], mark=0)
    matrix, right = pooled_matrix(sheet.classification, kept, None), np.delete(confusion.outcomes.tp, kept).sum()
    pooled = words("matrix.pooled_errors", right=right, wrong=max(matrix.cells[-1][-1] - right, 0))
    sheet.say(words("matrix.how"), *([pooled] if len(kept) < confusion.size else []))
    sheet.add(matrix)


def show_class(sheet: Sheet, index: int) -> None:
    """Which cells make TP, FN, FP and TN."""
    if not sheet.is_new("class", index):
        return
    counts, label = sheet.counts, sheet.label(index)
    if isinstance(sheet.result, Multilabel):
        sheet.say(Message("sets.lesson.one_label", label=label))
        rows = zip(OUTCOME_NAMES, counts.of(index).values(), strict=True)
        sheet.add(
            TextTable(
                None,
                [[name.upper(), Figure(count), Message(f"sets.outcome.{name}", label=label)] for name, count in rows],
                [1],
            )
        )
        return
    kept = _fitting(sheet, _by_confusion_with(counts.confusion, index), mark=len(" TP"))
    matrix = pooled_matrix(sheet.classification, kept, index)
    pooled = [words("matrix.pooled_class")] if len(kept) < counts.confusion.size else []
    sheet.say(words("matrix.against_rest", label=label), *pooled)
    sheet.add(matrix)
    outcomes = {TP: (True, True), FN: (True, False), FP: (False, True), TN: (False, False)}
    sheet.add(TextTable(None, [[name.symbol, words(f"outcome.{name.symbol}", label=label)] for name in outcomes]))
    if sheet.is_new("textbook names"):
        sheet.say(words("matrix.textbook_names"))
    for name, sides in outcomes.items():
        cells = [
            counts.number(amount)
            for row, line in enumerate(matrix.cells)
            for column, amount in enumerate(line)
            if (row == matrix.marked, column == matrix.marked) == sides
        ]
        sheet.total(name, cells, cells)


def show_outcomes(sheet: Sheet, indices: Sequence[int]) -> None:
    """TP, FP, FN and TN of each of these classes."""
    if not sheet.is_new("outcomes", *indices):
        return
    sheet.say(Message("sets.lesson.each_label") if isinstance(sheet.result, Multilabel) else words("matrix.each_class"))
    rows: list[list[Text]] = [
        [sheet.label(index), *(Figure(sheet.counts.of(index)[name]) for name in OUTCOMES)] for index in indices
    ]
    sheet.add(
        TextTable([words("column.class"), *(write(name, "en") for name in OUTCOMES)], rows, range(1, len(OUTCOMES) + 1))
    )


def listed_classes(sheet: Sheet, indices: Sequence[int]) -> Sequence[int]:
    """All of them, or the first few."""
    if len(indices) <= sheet.longest:
        return indices
    listed = indices[: sheet.longest if sheet.everything else FEW]
    sheet.say(words("matrix.first_classes", listed=len(listed), classes=len(indices)), style="note")
    return listed


def _by_confusion_with(confusion: Confusion, index: int) -> list[int]:
    """The class itself, then the others from the most confused with it."""
    shared = np.zeros(confusion.size)
    for own, other in ((confusion.rows, confusion.columns), (confusion.columns, confusion.rows)):
        shared[other[own == index]] += confusion.amounts[own == index]
    shared[index] = np.inf
    return list(np.argsort(-shared, kind="stable").tolist())


def _fitting(sheet: Sheet, wanted: list[int], mark: int) -> list[int]:
    """As many of these classes as fit, in their own order."""
    confusion = sheet.counts.confusion
    cell = max(len(number(amount).text("en")) for amount in (confusion.amounts.max(), confusion.amounts.min()))
    room = max((_ROOM_WITH_ALL if sheet.everything else _ROOM) // (max(cell + mark, 3) + 2), 3)
    return sorted(wanted if len(wanted) <= room else wanted[: min(room - 1, FEW - 1)])
