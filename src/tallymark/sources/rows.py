"""From the input and the options to rows that are ready to tally."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallymark.arrays import Floats
from tallymark.errors import ColumnError, OptionError
from tallymark.options import Options
from tallymark.sources.column import MOST_CLASSES
from tallymark.sources.gathering import gather
from tallymark.sources.number_notes import account_for_styles, refuse_doubt
from tallymark.sources.opening import open_tables
from tallymark.sources.profile import profile
from tallymark.sources.reading import Reading
from tallymark.sources.screening import Screen
from tallymark.sources.task import CLASS_OPTIONS, asks_for_classes, meaning_of
from tallymark.sources.workspace import Workspace
from tallymark.tallies import Coded
from tallymark.text import Message, Notice


@dataclass(frozen=True, eq=False)
class LabelRows:
    truth: Coded
    predicted: Coded | None
    # A line for the score, or one for each of `column_labels`.
    scores: Floats | None
    weights: Floats | None
    column_labels: tuple[str, ...]
    # A row's position in the source, and its name for a message.
    place: Callable[[int], tuple[int, Message]]


@dataclass(frozen=True, eq=False)
class ValueRows:
    truth: Floats
    predicted: Floats
    weights: Floats | None
    place: Callable[[int], tuple[int, Message]]


def read_rows(data: Any, options: Options, workspace: Workspace) -> tuple[LabelRows | ValueRows, Reading]:
    """The rows can name their places for as long as the workspace lasts."""
    if options.rows is not None:
        raise OptionError("rows_without_matrix")
    if options.task == "regression":
        options.refuse(*CLASS_OPTIONS, beside="--task regression")
    screen, reading = gather(*open_tables(data, options, workspace), options, workspace)
    screen.leave_out_weightless()
    shared_words = screen.find_word_labels(
        reading.probability_columns, [*(options.labels or ()), options.positive or ""]
    )
    if options.drop_missing and "predicted" in screen.columns:
        # A row that will be left out must have no say in the task.
        screen.leave_out_plain_gaps(screen.columns.keys() - (reading.inferred & {"score"}))
    rows: LabelRows | ValueRows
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
                column.name for role, column in columns.items() if role not in ("truth", "predicted", "count", "weight")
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
    return ValueRows(truth, predicted, screen.weights(), screen.place)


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
    return LabelRows(columns["truth"].coded, predicted, scores, screen.weights(), column_labels, screen.place)
