"""Rows that have a set of labels on each side: their cells become sets, and their scores are cut."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.errors import DataError, OptionError
from tallymark.core.kernels.coded import Coded
from tallymark.core.kernels.sets import LabelSets, as_column
from tallymark.core.labels.spelling import label_key
from tallymark.core.options import Options
from tallymark.core.text import Message, Notice
from tallymark.data.reading import Reading
from tallymark.data.roles.probabilities import probability_role
from tallymark.data.rows.checked import LabelRows
from tallymark.data.rows.screening import Screen
from tallymark.data.tables.column import coded_as
from tallymark.data.tables.label_lists import labels_in

_SIDES = ("truth", "predicted")
_USUAL_THRESHOLD = 0.5


def set_rows(screen: Screen, reading: Reading, options: Options) -> LabelRows:
    roles = [role for role in _SIDES if role in screen.columns]
    for role in roles:
        _fill_empty_cells(screen, role, reading, options)
    screen.settle_gaps(roles, options.drop_missing, task_inferred=False)
    sides = {role: _sets_in(screen, role, options) for role in roles}
    _refuse_other_widths(screen, reading)
    labels = tuple(reading.probability_columns)
    scores = np.stack([screen.columns[probability_role(label)].numbers for label in labels]) if labels else None
    if scores is None and options.threshold is not None:
        raise OptionError("threshold_without_score")
    if scores is not None and ("predicted" not in sides or options.threshold is not None):
        reading.columns.pop("predicted", None)
        sides["predicted"] = _at_threshold(scores, labels, screen, reading, options)
    if "predicted" not in sides:
        raise OptionError("sets_need_scores_by_label", column=screen.columns["score"].name)
    if scores is not None and (screen.whole.is_part or options.for_tally):
        scores, labels = None, ()
        reading.notes.append(Message("sets.scores_not_ranked"))
    return LabelRows(
        sides["truth"], sides["predicted"], scores, screen.weights(), labels, screen.place, screen.grouping(), {}
    )


def _fill_empty_cells(screen: Screen, role: str, reading: Reading, options: Options) -> None:
    """An empty cell is the empty set. Among lists, which write that as [], it may rather be an answer that failed."""
    column = screen.columns[role]
    if isinstance(column.coded.spellings, LabelSets):
        return
    if options.separator is None:
        empty = sum(rows for text, rows in column.coded.present().items() if not text.strip())
        reading.notices += screen.whole.notices(f"empty {role}", empty, partial(_about_empty_cells, column.name))
    filled = coded_as(column.coded.codes, (text if text.strip() else "[]" for text in column.coded.spellings))
    screen.columns[role] = replace(column, data=filled, original=None)


def _about_empty_cells(column: str, rows: int) -> list[Notice]:
    return [Notice.of("empty_cells_have_no_labels", column=column, rows=rows)] if rows else []


def _sets_in(screen: Screen, role: str, options: Options) -> Coded:
    coded = screen.columns[role].coded
    if isinstance(sets := coded.spellings, LabelSets):
        return Coded(coded.codes, _respelled(sets, options))
    lists = [
        labels_in(text, options.separator) if rows else [] for text, rows in zip(sets, coded.rows_by_code, strict=True)
    ]
    screen.refuse(role, np.array([each is None for each in lists])[coded.codes], "not_a_set")
    return Coded(coded.codes, _respelled(LabelSets.of_lists([each or [] for each in lists]), options))


def _respelled(sets: LabelSets, options: Options) -> LabelSets:
    """As --map asks."""
    targets: Mapping[str, str] = {label_key(old): new.strip() for splits in options.map or () for old, new in splits}
    if not targets:
        return sets
    names = [targets.get(label_key(label), label) for label in sets.labels]
    indices = {name: index for index, name in enumerate(dict.fromkeys(names))}
    return sets.relabelled(tuple(indices), map(indices.__getitem__, names))


def _refuse_other_widths(screen: Screen, reading: Reading) -> None:
    """Arrays are matched by position, so they must have the same columns."""
    widths = {
        column.name: len(column.data.spellings.labels)
        for column in screen.columns.values()
        if isinstance(column.data, Coded) and isinstance(column.data.spellings, LabelSets)
    }
    if widths and len(names := set(reading.probability_columns.values())) == 1:
        widths[names.pop()] = len(reading.probability_columns)
    if len(set(widths.values())) > 1:
        raise DataError("indicators_differ", names=list(widths), widths=list(widths.values()))


def _at_threshold(scores: Floats, labels: tuple[str, ...], screen: Screen, reading: Reading, options: Options) -> Coded:
    reading.set_threshold = threshold = _USUAL_THRESHOLD if options.threshold is None else float(options.threshold)
    if options.threshold is None:
        reading.inferred.add("threshold")
        screen.whole.next_step()
        if scores.min() < 0 or scores.max() > 1:
            raise OptionError("sets_need_threshold")
    # A 32-bit score of 0.7 is at the threshold 0.7, and not just under it.
    with np.errstate(over="ignore"):
        return as_column(LabelSets.of_matrix((scores >= scores.dtype.type(threshold)).T, labels))
