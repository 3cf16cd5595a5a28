"""From the input and the options to rows that are ready to tally."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, Literal

import numpy as np

from tallymark.arrays import Floats
from tallymark.errors import ColumnError, DataError, OptionError
from tallymark.options import Options
from tallymark.sources.checked import LabelRows, Rows, ValueRows
from tallymark.sources.column import MOST_CLASSES
from tallymark.sources.gathering import gather
from tallymark.sources.grouping import is_grouping, segment_values
from tallymark.sources.number_notes import account_for_styles, refuse_doubt
from tallymark.sources.opening import Tables, open_tables
from tallymark.sources.profile import profile
from tallymark.sources.reading import Reading
from tallymark.sources.screening import Screen
from tallymark.sources.task import CLASS_OPTIONS, asks_for_classes, meaning_of
from tallymark.sources.workspace import Workspace
from tallymark.text import Message, Notice

# A part cannot tell whether NA and the like are labels. It is told which are, in lower case, or that all are for now.
PartWords = frozenset[str] | Literal[True]


def read_rows(data: Any, options: Options, workspace: Workspace) -> tuple[Rows, Reading]:
    """The rows can name their places for as long as the workspace lasts."""
    return read_models(data, [options], workspace)[0]


def read_models(data: Any, models: Sequence[Options], workspace: Workspace) -> list[tuple[Rows, Reading]]:
    """Each model's rows from one input. A row that is left out for one model is left out for all."""
    return rows_in(open_tables(data, models[0], workspace), models, workspace)


def rows_in(tables: Tables, models: Sequence[Options], workspace: Workspace) -> list[tuple[Rows, Reading]]:
    read = [rows_of(tables, options, workspace) for options in models]
    if len({type(rows) for rows, _ in read}) > 1:
        raise DataError("models_differ_in_task")
    if len(read) > 1 and any(rows.grouping.positions is not None for rows, _ in read):
        read = _on_shared_rows(read)
    for rows, reading in read:
        note_lost_segments(rows, reading)
    return read


def note_lost_segments(rows: Rows, reading: Reading) -> None:
    lost = (reading.segments_read[name] - column.present().keys() for name, column in rows.grouping.by)
    reading.lost_segments = [value for values in lost for value in sorted(values)]
    if names := [value or Message("segments.blank") for value in reading.lost_segments]:
        reading.notices.append(Notice.of("segment_left_out", segments=names))


def _on_shared_rows(read: list[tuple[Rows, Reading]]) -> list[tuple[Rows, Reading]]:
    places = [
        np.arange(len(rows.truth)) if rows.grouping.positions is None else rows.grouping.positions for rows, _ in read
    ]
    shared = reduce(np.intersect1d, places)
    if not len(shared):
        raise DataError("models_share_no_rows")
    for own, (_, reading) in zip(places, read, strict=True):
        if lost := len(own) - len(shared):
            reading.left_out["missing"] = reading.left_out.get("missing", 0) + lost
    return [
        (rows.take(np.flatnonzero(np.isin(own, shared))), reading)
        for own, (rows, reading) in zip(places, read, strict=True)
    ]


def rows_of(
    tables: Tables,
    options: Options,
    workspace: Workspace,
    words: PartWords | None = None,
    reading: Reading | None = None,
) -> tuple[Rows, Reading]:
    """`reading` is filled in as the work goes, and so holds the account of the rows even where none is left."""
    if options.rows is not None:
        raise OptionError("rows_without_matrix")
    if options.task == "regression":
        options.refuse(*CLASS_OPTIONS, beside="--task regression")
    reading = reading or Reading(tables[0].title, None)
    screen = gather(*tables, options, workspace, reading)
    screen.leave_out_weightless()
    reading.segments_read = segment_values(screen.columns) | reading.segments_read
    shared_words = []
    if words is None:
        shared_words = screen.find_word_labels(
            reading.probability_columns, [*(options.labels or ()), options.positive or ""]
        )
    else:
        screen.word_labels = {word.lower() for word in screen.missing.doubtful} if words is True else set(words)
    if options.drop_missing and "predicted" in screen.columns:
        # A row that will be left out must have no say in the task.
        screen.leave_out_plain_gaps(screen.columns.keys() - (reading.inferred & {"score"}))
    rows: Rows
    if _assign_model_columns(screen, reading, options):
        rows = _value_rows(screen, reading, options)
    else:
        rows = _label_rows(screen, reading, options)
        if shared_words:
            reading.notices.append(
                Notice.of("missing_word_as_label", words=shared_words, option=",".join(shared_words))
            )
    return rows, reading


def _assign_model_columns(screen: Screen, reading: Reading, options: Options) -> bool:
    """Decide what the model's columns mean, and put aside one found by name that has no use. True for regression."""
    columns = screen.columns
    if "predicted" not in columns:
        return False
    for role in ("truth", "predicted") if options.task is None and options.labels is None else ():
        refuse_doubt(columns[role], classes_possible=True)
    meaning = meaning_of(columns["truth"], columns["predicted"], options, screen.missing)
    if options.task is None and not asks_for_classes(options):
        reading.inferred.add("task")
    if meaning == "score":
        if "score" in columns or options.has_probabilities:
            retry = {"score": columns["score"].name} if "score" in reading.inferred else None
            other = [
                column.name
                for role, column in columns.items()
                if role not in ("truth", "predicted", "count", "weight") and not is_grouping(role)
            ]
            raise ColumnError("predicted_is_second_score", retry, column=columns["predicted"].name, other=other)
        columns["score"], reading.columns["score"] = columns.pop("predicted"), reading.columns.pop("predicted")
        reading.notes.append(Message("report.note.fractions_are_score", column=columns["score"].name))
        reading.inferred = {"score" if option == "predicted" else option for option in reading.inferred}
    elif "score" in reading.inferred:
        if meaning == "quantity" or not profile(columns["truth"], screen.missing).two_valued:
            _put_aside("score", screen, reading)
        elif options.threshold is not None:
            _put_aside("predicted", screen, reading)
    return meaning == "quantity"


def _put_aside(role: str, screen: Screen, reading: Reading) -> None:
    reading.notes.append(Message(f"report.note.{role}_not_used", column=screen.columns.pop(role).name))
    reading.inferred.remove(role)
    del reading.columns[role]


def _value_rows(screen: Screen, reading: Reading, options: Options) -> ValueRows:
    account_for_styles(list(screen.columns.values()), reading)
    screen.settle_gaps((), options.drop_missing, task_inferred="task" in reading.inferred)
    for role in ("truth", "predicted"):
        screen.refuse(role, np.isinf(screen.columns[role].numbers), "infinite_value")
    truth, predicted = screen.columns["truth"].numbers, screen.columns["predicted"].numbers
    if _ends_in_total(truth) and _ends_in_total(predicted):
        reading.notices.append(Notice.of("last_row_may_be_total", row=screen.place(len(truth) - 1)[1]))
    return ValueRows(truth, predicted, screen.weights(), screen.place, screen.grouping())


def _ends_in_total(values: Floats) -> bool:
    """To within the rounding of a spreadsheet's cells."""
    with np.errstate(all="ignore"):
        total = values[:-1].sum(dtype=np.float64)
    return bool(total and math.isclose(total, values[-1], rel_tol=1e-3) and np.count_nonzero(values[:-1]) > 1)


def _label_rows(screen: Screen, reading: Reading, options: Options) -> LabelRows:
    label_roles = [role for role in ("truth", "predicted") if role in screen.columns]
    for role in label_roles:
        coded = screen.columns[role].coded
        if len(coded.spellings) > MOST_CLASSES and sum(map(bool, coded.present())) > MOST_CLASSES:
            raise screen.table_of(role).too_many_classes(screen.columns[role].name)
    account_for_styles([column for role, column in screen.columns.items() if role not in label_roles], reading)
    screen.settle_gaps(label_roles, options.drop_missing, task_inferred=False)

    columns, column_labels = screen.columns, tuple(reading.probability_columns)
    scores = screen.probabilities(column_labels) if column_labels else None
    if "score" in columns:
        scores = columns["score"].numbers[np.newaxis]
    predicted = columns["predicted"].coded if "predicted" in columns else None
    return LabelRows(
        columns["truth"].coded, predicted, scores, screen.weights(), column_labels, screen.place, screen.grouping()
    )
