"""From a table and the options to rows that are ready to tally."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from tallymark.arrays import Floats
from tallymark.errors import ColumnError, OptionError
from tallymark.options import Options
from tallymark.sources.column import MOST_CLASSES, Column
from tallymark.sources.memory import in_another_order
from tallymark.sources.missing import MissingWords
from tallymark.sources.probabilities import pick_probabilities, probability_role
from tallymark.sources.profile import profile
from tallymark.sources.reading import Reading
from tallymark.sources.roles import Pick, pick_columns, usual_columns
from tallymark.sources.screening import Screen
from tallymark.sources.table import Form, Table
from tallymark.sources.task import CLASS_OPTIONS, asks_for_classes, meaning_of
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


def read_rows(table: Table, options: Options) -> tuple[LabelRows | ValueRows, Reading]:
    if options.rows is not None:
        raise OptionError("rows_without_matrix")
    if options.task == "regression":
        options.refuse(*CLASS_OPTIONS, beside="--task regression")
    screen, reading = _read_columns(table, options)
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
    reading.left_out = screen.left_out
    return rows, reading


def _read_columns(table: Table, options: Options) -> tuple[Screen, Reading]:
    picks, found = pick_columns(table, options)
    forms: dict[str, Form] = {}
    if options.task != "regression":
        forms = {"truth": "labels" if asks_for_classes(options) else "either", "predicted": "either"}
    columns = _read(table, picks, forms)
    taken = [place for place in picks.values() if isinstance(place, int)]

    probabilities: dict[str, Column] = {}
    if options.has_probabilities:
        seen = [text for role in ("truth", "predicted") if role in columns for text in columns[role].coded.present()]
        class_picks = pick_probabilities(table, options, [*seen, *(options.labels or ())], taken)
        probabilities = _read(table, class_picks, {})
        taken += [place for place in class_picks.values() if isinstance(place, int)]

    by_class = {probability_role(label): column for label, column in probabilities.items()}
    screen = Screen(table, columns | by_class, MissingWords(options.missing))
    reading = Reading(table.title, screen.rows_read, inferred=found, weighted="weight" in picks)
    reading.columns = {role: columns[role].name if isinstance(place, int) else None for role, place in picks.items()}
    reading.probability_columns = {label: column.name for label, column in probabilities.items()}
    for role in ("count", "weight"):
        for place in usual_columns(table, role, taken)[:1] if role not in picks else ():
            reading.notices.append(Notice.of(f"unused_column.{role}", column=table.names[place]))
    if shuffled := [column.name for column in screen.columns.values() if in_another_order(columns["truth"], column)]:
        reading.notices.append(Notice.of("index_order_differs", truth=columns["truth"].name, others=shuffled))
    return screen, reading


def _read(table: Table, picks: Mapping[str, Pick], forms: Mapping[str, Form]) -> dict[str, Column]:
    places = {role: place for role, place in picks.items() if isinstance(place, int)}
    read = table.read([(place, forms.get(role, "numbers")) for role, place in places.items()]) if places else []
    columns = dict(zip(places, read, strict=True))
    return {role: columns[role] if isinstance(given, int) else given for role, given in picks.items()}


def _assign_model_columns(screen: Screen, reading: Reading, options: Options) -> bool:
    """Decide what the model's columns mean, and put aside one found by name that has no use. True for regression."""
    columns = screen.columns
    if "predicted" not in columns:
        return False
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
    screen.settle_gaps((), options.drop_missing, task_inferred="task" in reading.inferred)
    for role in ("truth", "predicted"):
        screen.refuse(role, np.isinf(screen.columns[role].numbers), "infinite_value")
    truth, predicted = screen.columns["truth"].numbers, screen.columns["predicted"].numbers
    if _ends_in_total(truth) and _ends_in_total(predicted):
        reading.notices.append(Notice.of("last_row_may_be_total", row=screen.place(len(truth) - 1)[1]))
    return ValueRows(truth, predicted, screen.weights())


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
            raise screen.table.too_many_classes(screen.columns[role].name)
    screen.settle_gaps(label_roles, options.drop_missing, task_inferred=False)

    columns, column_labels = screen.columns, tuple(reading.probability_columns)
    scores = screen.probabilities(column_labels) if column_labels else None
    if "score" in columns:
        scores = columns["score"].numbers[np.newaxis]
    predicted = columns["predicted"].coded if "predicted" in columns else None
    return LabelRows(columns["truth"].coded, predicted, scores, screen.weights(), column_labels, screen.place)
