"""Which classes are the weakest, and the matrix of a few classes among many."""

import numpy as np

from tallymark.analysis import Classification, Labelled
from tallymark.catalogue.definitions import F1
from tallymark.core.kernels import Confusion
from tallymark.core.text import Message
from tallymark.present.document import Matrix, Text

# A matrix may be wider than the screen, though not without end.
MOST_CLASSES_IN_WIDE_MATRIX = 40
_MOST_CLASSES_BESIDE_THE_REST = 30


def weakest_classes(result: Labelled) -> list[int]:
    """The classes from the lowest F1 up, and of equals the larger first. Those that the truth lacks come last.

    Every sentence, table and matrix that picks weak classes takes them from here, so that all name the same ones.
    """
    size = result.classes.count
    support, f1 = result.support[:size], result.measured.by_class[F1.name].numbers[:size]
    return list(np.lexsort((-support, f1, support == 0)).tolist())


def commonest_mistake(confusion: Confusion, index: int) -> tuple[int, float]:
    """The wrong answer that a class gets most often, and how often. The class must have some miss."""
    cells = np.flatnonzero((confusion.rows == index) & (confusion.columns != index))
    cell = cells[confusion.amounts[cells].argmax()]
    return int(confusion.columns[cell]), float(confusion.amounts[cell])


def pooled_matrix(result: Classification, kept: list[int], marked: int | None) -> Matrix:
    """The classes that are not kept share the last row and column."""
    confusion = result.confusion
    assert confusion
    labels: list[Text] = [result.classes.names[index] for index in kept]
    if len(kept) < confusion.size:
        labels.append(Message("lessons.matrix.others", classes=confusion.size - len(kept)))
    group = np.full(confusion.size, len(kept))
    group[kept] = range(len(kept))
    cells = np.zeros((len(labels), len(labels)))
    np.add.at(cells, (group[confusion.rows], group[confusion.columns]), confusion.amounts)
    return Matrix(labels, cells.tolist(), None if marked is None else kept.index(marked), len(kept) < confusion.size)


def widest_matrix(result: Classification) -> Matrix:
    """All the classes if they fit. Otherwise the weakest, each followed by the one that it is most taken for."""
    confusion = result.confusion
    assert confusion
    if confusion.size <= MOST_CLASSES_IN_WIDE_MATRIX:
        return pooled_matrix(result, list(range(confusion.size)), None)
    kept: list[int] = []
    for index in weakest_classes(result):
        taken_for = [commonest_mistake(confusion, index)[0]] if confusion.outcomes.fn[index] else []
        wider = list(dict.fromkeys([*kept, index, *taken_for]))
        if len(wider) > _MOST_CLASSES_BESIDE_THE_REST:
            break
        kept = wider
    return pooled_matrix(result, kept, None)
