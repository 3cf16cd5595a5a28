"""From the input and the options to rows that are ready to tally."""

import math
from typing import Any, Literal

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.errors import ColumnError, OptionError
from tallymark.core.options import Options
from tallymark.core.text import Message, Notice
from tallymark.data.numbers.number_notes import account_for_styles, refuse_doubt
from tallymark.data.reading import Reading
from tallymark.data.roles.probabilities import probability_role
from tallymark.data.rows.checked import LabelRows, Rows, ValueRows
from tallymark.data.rows.confidence import probability_of_positive, tells_positive
from tallymark.data.rows.gathering import gather
from tallymark.data.rows.grouping import is_grouping, segment_values
from tallymark.data.rows.screening import Screen
from tallymark.data.rows.task import CLASS_OPTIONS, Meaning, asks_for_classes, have_units, meaning_of
from tallymark.data.tables.column import MOST_CLASSES
from tallymark.data.tables.opening import Tables, open_tables
from tallymark.data.tables.profile import profile
from tallymark.data.tables.workspace import Workspace

# A part cannot tell whether NA and the like are labels. It is told which are, in lower case, or that all are for now.
PartWords = frozenset[str] | Literal[True]
_SIDES = ("truth", "predicted")


def read_rows(data: Any, options: Options, workspace: Workspace) -> tuple[Rows, Reading]:
    """The rows can name their places for as long as the workspace lasts."""
    return rows_in(open_tables(data, options, workspace), options, workspace)


def rows_in(tables: Tables, options: Options, workspace: Workspace) -> tuple[Rows, Reading]:
    rows, reading = rows_of(tables, options, workspace)
    note_lost_segments(rows, reading)
    return rows, reading


def note_lost_segments(rows: Rows, reading: Reading) -> None:
    lost = (reading.segments_read[name] - column.present().keys() for name, column in rows.grouping.by)
    reading.lost_segments = [value for values in lost for value in sorted(values)]
    if names := [value or Message("segments.blank") for value in reading.lost_segments]:
        reading.notices.append(Notice.of("segment_left_out", segments=names))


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
    if options.task is None and options.labels is None:
        for role in _SIDES:
            refuse_doubt(columns[role], classes_possible=True)
    meaning = meaning_of(columns["truth"], columns["predicted"], options, screen.missing)
    if options.task is None and not asks_for_classes(options):
        reading.inferred.add("task")
        if meaning == "quantity" and not any(profile(columns[role], screen.missing).fractions for role in _SIDES):
            cause = "units" if have_units(columns["truth"], columns["predicted"]) else "values"
            cause = "metric" if options.task_of_metrics == "regression" else cause
            reading.notes.append(Message(f"report.note.whole_quantities_by_{cause}"))
    if "probabilities" in reading.inferred and meaning != "labels":
        _put_aside_probabilities(screen, reading)
    if meaning == "score":
        _take_prediction_for_score(screen, reading)
    else:
        _choose_among_found(screen, reading, options, meaning)
    return meaning == "quantity"


def _take_prediction_for_score(screen: Screen, reading: Reading) -> None:
    columns = screen.columns
    if "score" in columns or reading.probability_columns:
        retry = {"score": columns["score"].name, "predicted": None} if "score" in reading.inferred else None
        other = [
            column.name
            for role, column in columns.items()
            if role not in ("truth", "predicted", "count", "weight") and not is_grouping(role)
        ]
        raise ColumnError("predicted_is_second_score", retry, column=columns["predicted"].name, other=other)
    columns["score"], reading.columns["score"] = columns.pop("predicted"), reading.columns.pop("predicted")
    reading.notes.append(Message("report.note.fractions_are_score", column=columns["score"].name))
    reading.inferred = {"score" if option == "predicted" else option for option in reading.inferred}


def _choose_among_found(screen: Screen, reading: Reading, options: Options, meaning: Meaning) -> None:
    """A prediction and a score that were both found by name are both used, unless one has no use."""
    truth, inferred = screen.columns["truth"], reading.inferred
    if "score" in inferred and (meaning == "quantity" or not profile(truth, screen.missing).two_valued):
        _put_aside("score", screen, reading)
    elif "score" in inferred and options.invalid is not None and np.isnan(screen.columns["score"].numbers).any():
        _put_aside("score", screen, reading, "score_has_gaps")
    elif {"score", "score_of"} <= inferred and not tells_positive(truth, options, screen.missing):
        _put_aside("score", screen, reading, "confidence_not_used")
    elif options.threshold is not None and inferred & {"score", "probabilities"} and not reading.score_is_confidence:
        _put_aside("predicted", screen, reading)


def _put_aside_probabilities(screen: Screen, reading: Reading) -> None:
    for label in reading.probability_columns:
        del screen.columns[probability_role(label)]
    reading.probability_columns = {}
    reading.inferred.remove("probabilities")


def _put_aside(role: str, screen: Screen, reading: Reading, note: str | None = None) -> None:
    reading.notes.append(Message(f"report.note.{note or f'{role}_not_used'}", column=screen.columns.pop(role).name))
    reading.inferred -= {role, "score_of"} if role == "score" else {role}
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
        if reading.score_is_confidence:
            scores = probability_of_positive(screen, options)[np.newaxis]
            reading.notes.append(Message("report.note.confidence", column=columns["score"].name))
            if options.threshold is not None:
                _put_aside("predicted", screen, reading, "predicted_not_cut")
    elif options.score_of is not None:
        raise OptionError("score_of_without_score")
    if options.invalid is not None and "predicted" not in columns:
        raise OptionError("invalid_needs_labels")
    predicted = columns["predicted"].coded if "predicted" in columns else None
    return LabelRows(
        columns["truth"].coded, predicted, scores, screen.weights(), column_labels, screen.place, screen.grouping()
    )
