"""The table of precision, recall and F1, laid out character for character as programs that parse it expect."""

import math
from numbers import Integral
from typing import Any

import numpy as np

from tallymark.catalogue.definitions import F1, PRECISION, RECALL
from tallymark.compat.by_class import Average, Scoring
from tallymark.compat.pairs import ManyLabels, read_pair
from tallymark.compat.parameters import MULTILABEL, Data, ZeroDivision, between, checked
from tallymark.compat.problems import warn
from tallymark.compat.targets import listed

_HEADINGS = ("precision", "recall", "f1-score", "support")
_Line = tuple[Any, tuple[Any, ...]]


@checked(**MULTILABEL, digits=between(0, math.inf, Integral))
def classification_report(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    target_names: Data = None,
    sample_weight: Data = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """Precision, recall, F1 and support for each class, and their averages: as text, or as a dict of dicts."""
    pair = read_pair(y_true, y_pred, sample_weight)
    classes = listed(pair.classes if labels is None else labels)
    names = list(map(str, classes) if target_names is None else target_names)
    if len(names) != len(classes):
        mismatch = f"There are {len(classes)} labels and {len(names)} target_names."
        if labels is None:
            raise ValueError(f"{mismatch} Pass labels to say which classes are named.")
        warn(mismatch, UserWarning)

    def scores(scoring: Scoring) -> list[Any]:
        return [scoring.score(metric) for metric in (PRECISION, RECALL, F1)]

    each = Scoring.of(pair, labels, None, None, zero_division)
    columns = (np.asarray(column).tolist() for column in (*scores(each), each.support))
    by_class: list[_Line] = list(zip(names, zip(*columns, strict=True), strict=False))
    is_multilabel = isinstance(pair, ManyLabels)
    averages: list[Average] = ["micro", "macro", "weighted", "samples"]
    overall: list[_Line] = [
        (f"{average} avg", (*scores(Scoring.of(pair, labels, None, average, zero_division)), each.support.sum()))
        for average in averages[: 3 + is_multilabel]
    ]
    # Over all the classes, each micro average is the accuracy.
    if not is_multilabel and (labels is None or set(classes) >= set(pair.classes)):
        overall[0] = "accuracy", (None, None, *overall[0][1][2:])
    return _as_dict([*by_class, *overall]) if output_dict else _as_text(by_class, overall, digits)


def _as_dict(lines: list[_Line]) -> dict[Any, Any]:
    return {
        name: cells[2] if cells[0] is None else dict(zip(_HEADINGS, map(float, cells), strict=True))
        for name, cells in lines
    }


def _as_text(by_class: list[_Line], overall: list[_Line], digits: int) -> str:
    width = max(digits, *(len(name) for name, _ in (*by_class, *overall)))

    in_words = f"%{width}s  %9s %9s %9s %9s\n"
    in_numbers = f"%{width}s {f' %9.{digits}f' * 3} %9s\n"

    def line(name: str, cells: tuple[Any, ...]) -> str:
        if cells[0] is None:
            return in_words % (name, "", "", f"{cells[2]:.{digits}f}", cells[3])
        return in_numbers % (name, *cells)

    sections = ("".join(line(*each) for each in lines) for lines in (by_class, overall))
    return "\n".join([in_words % ("", *_HEADINGS), *sections])
