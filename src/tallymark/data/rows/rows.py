"""From the input and the options to rows that are ready to tally."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.errors import ColumnError, DataError, OptionError, TallymarkError
from tallymark.core.floats import widened
from tallymark.core.further import is_further
from tallymark.core.kernels import Coded
from tallymark.core.options import CLASS_OPTIONS, OF_FORECASTS, Options
from tallymark.core.prices import price_role
from tallymark.core.text import Message, Notice
from tallymark.data.numbers.number_notes import account_for_styles, refuse_doubt
from tallymark.data.reading import Reading
from tallymark.data.roles.forecast_tables import with_tool_columns
from tallymark.data.roles.probabilities import probability_role
from tallymark.data.rows.carrying import carried_keys
from tallymark.data.rows.checked import LabelRows, Rows, ValueRows
from tallymark.data.rows.confidence import probability_of_positive, tells_positive
from tallymark.data.rows.gathering import gather
from tallymark.data.rows.grouping import CLUSTER, is_grouping, segment_values
from tallymark.data.rows.last_row import last_row_notices
from tallymark.data.rows.precision import in_common_width, precision_notices
from tallymark.data.rows.screening import Screen
from tallymark.data.rows.sets import set_rows
from tallymark.data.rows.task import Meaning, asks_for_classes, have_units, meaning_of
from tallymark.data.rows.words import word_labels, word_notices, words_seen
from tallymark.data.series.settling import settle_series
from tallymark.data.tables.column import MOST_CLASSES
from tallymark.data.tables.opening import Tables
from tallymark.data.tables.profile import Profile, profile
from tallymark.data.tables.workspace import Workspace
from tallymark.data.whole import Texts, Whole, texts_in

_SIDES = ("truth", "predicted")
_NO_ROWS = ("empty_table", "nothing_left", "all_weights_zero")


def rows_if_any(
    tables: Tables, options: Options, workspace: Workspace, whole: Whole
) -> tuple[Rows | TallymarkError, Reading]:
    """One part may well have no row to use. It then gives the error that says why, and its account all the same."""
    reading = Reading(tables[0].title, 0)
    with_tool = with_tool_columns(tables[0], options, reading, whole.is_part)
    try:
        return _if_any(tables, with_tool, workspace, whole, reading)
    except DataError as error:
        if with_tool is options or any(getattr(options, name) is not None for name in OF_FORECASTS):
            raise
        # Columns that nobody asked for must not stand in the way of the plain report.
        with suppress(TallymarkError):
            rows, reading = _if_any(tables, options, workspace, whole, Reading(tables[0].title, 0))
            reading.notices.append(Notice.of("forecast_columns_not_used", reason=error.message))
            return rows, reading
        raise


def _if_any(
    tables: Tables, options: Options, workspace: Workspace, whole: Whole, reading: Reading
) -> tuple[Rows | TallymarkError, Reading]:
    try:
        return _read(tables, options, workspace, whole, reading), reading
    except TallymarkError as error:
        if error.code not in _NO_ROWS:
            raise
        return error.with_traceback(None), reading


def _read(tables: Tables, options: Options, workspace: Workspace, whole: Whole, reading: Reading) -> Rows:
    if options.rows is not None:
        raise OptionError("rows_without_matrix")
    if options.task == "regression":
        options.refuse(*CLASS_OPTIONS, beside="--task regression")
    options.check_series()
    screen, plan = gather(*tables, options, workspace, reading, whole)
    rows = _screened(screen, options, whole, reading)
    if plan is None:
        return rows
    return replace(
        rows,
        grouping=replace(
            rows.grouping, carried={**rows.grouping.carried, **carried_keys(plan, screen, options, reading)}
        ),
    )


def _screened(screen: Screen, options: Options, whole: Whole, reading: Reading) -> Rows:
    screen.columns = {role: in_common_width(role, column, whole) for role, column in screen.columns.items()}
    if options.has_series:
        settle_series(screen, options, reading)
    screen.leave_out_weightless()
    reading.segments_read = segment_values(screen.columns) | reading.segments_read
    if screen.has_sets:
        # A whole cell is no label, so a tally has nothing to judge later.
        screen.whole.keeps_words = "never"
    _judge_words(screen, reading, options, "predicted" in screen.columns)
    about_words = word_notices(reading.words_seen, screen.missing, whole)
    if screen.has_sets:
        reading.notices += about_words
        return set_rows(screen, reading, options)
    _fill_unpriced_classes(screen)
    if options.drop_missing and "predicted" in screen.columns:
        # A row that will be left out must have no say in the task.
        screen.leave_out_plain_gaps(screen.columns.keys() - (reading.inferred & {"score"}))
    if _assign_model_columns(screen, reading, options):
        return _value_rows(screen, reading, options)
    rows = _label_rows(screen, reading, options)
    if not _keeps_words(whole, rows.predicted is not None):
        reading.notices += about_words
    return rows


def _keeps_words(whole: Whole, has_predicted: bool) -> bool:
    return whole.keeps_words == "always" or (whole.keeps_words == "beside predicted labels" and has_predicted)


def _judge_words(screen: Screen, reading: Reading, options: Options, has_predicted: bool) -> None:
    columns, doubtful = screen.columns, screen.missing.doubtful
    texts = {role: column.data for role, column in columns.items() if isinstance(column.data, Coded)}
    reading.words_seen += words_seen(texts, reading.probability_columns, screen.missing)
    if _keeps_words(screen.whole, has_predicted):
        screen.word_labels = {word.lower() for word in doubtful}
        return
    among = reading.words_seen.truth | reading.words_seen.model
    if CLUSTER in texts:
        among |= doubtful.intersection(texts[CLUSTER].spellings)
    if any(role in columns and role not in texts and columns[role].original for role in _SIDES):
        # Text that was read as numbers may hide any word.
        among |= doubtful
    screen.word_labels = word_labels(reading.words_seen, among, reading.probability_columns, options, screen.whole)


def _assign_model_columns(screen: Screen, reading: Reading, options: Options) -> bool:
    """Decide what the model's columns mean, and put aside one found by name that has no use. True for regression."""
    columns = screen.columns
    if "predicted" not in columns:
        return False
    if options.task is None and options.labels is None:
        for role in _SIDES:
            screen.whole.next_step()
            refuse_doubt(columns[role], classes_possible=True)
    meaning = meaning_of(screen, options)
    if options.task is None and not asks_for_classes(options):
        reading.inferred.add("task")
        if meaning == "quantity" and screen.whole.wants_remarks:
            cause = "units" if have_units(columns["truth"].name, columns["predicted"].name) else "values"
            cause = "metric" if options.task_of_metrics == "regression" else cause
            fractions = any(profile(columns[role], screen.missing).fractions for role in _SIDES)
            reading.notes += screen.whole.notes("whole quantities", int(fractions), partial(_whole_quantities, cause))
    if "probabilities" in reading.inferred and meaning != "labels":
        _put_aside_probabilities(screen, reading)
    if meaning == "score":
        _take_prediction_for_score(screen, reading)
    else:
        _choose_among_found(screen, reading, options, meaning)
    if "predicted" not in columns and screen.whole.keeps_words == "beside predicted labels":
        _judge_words(screen, reading, options, has_predicted=False)
    return meaning == "quantity"


def _whole_quantities(cause: str, parts_with_fractions: int) -> list[Message]:
    return [] if parts_with_fractions else [Message(f"report.note.whole_quantities_by_{cause}")]


def _take_prediction_for_score(screen: Screen, reading: Reading) -> None:
    columns = screen.columns
    if "score" in columns or reading.probability_columns:
        retry = {"score": columns["score"].name, "predicted": None} if "score" in reading.inferred else None
        other = [
            column.name
            for role, column in columns.items()
            if role not in ("truth", "predicted", "count", "weight", *reading.further_columns) and not is_grouping(role)
        ]
        raise ColumnError("predicted_is_second_score", retry, column=columns["predicted"].name, other=other)
    columns["score"], reading.columns["score"] = columns.pop("predicted"), reading.columns.pop("predicted")
    reading.notes.append(Message("report.note.fractions_are_score", column=columns["score"].name))
    reading.inferred = {"score" if option == "predicted" else option for option in reading.inferred}


def _choose_among_found(screen: Screen, reading: Reading, options: Options, meaning: Meaning) -> None:
    """A prediction and a score that were both found by name are both used, unless one has no use."""
    truth, inferred, whole = screen.columns["truth"], reading.inferred, screen.whole
    if "score" in inferred and (
        meaning == "quantity" or not whole.ask("two classes", profile(truth, screen.missing), _is_two_valued)
    ):
        _put_aside("score", screen, reading)
    elif (
        "score" in inferred
        and options.invalid is not None
        and whole.in_any("score has gaps", bool(np.isnan(screen.columns["score"].numbers).any()))
    ):
        _put_aside("score", screen, reading, "score_has_gaps")
    elif {"score", "score_of"} <= inferred and not whole.in_all(
        "truth tells the positive class", tells_positive(truth, options, screen.missing)
    ):
        _put_aside("score", screen, reading, "confidence_not_used")
    elif options.threshold is not None and inferred & {"score", "probabilities"} and not reading.score_is_confidence:
        _put_aside("predicted", screen, reading)


def _is_two_valued(truth: Profile) -> bool:
    return truth.two_valued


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
    screen.whole.next_step()
    account_for_styles(list(screen.columns.values()), reading)
    screen.settle_gaps((), options.drop_missing, task_inferred="task" in reading.inferred)
    for role in ("truth", "predicted"):
        screen.refuse(role, np.isinf(screen.columns[role].numbers), "infinite_value")
    truth, predicted = screen.columns["truth"].numbers, screen.columns["predicted"].numbers
    reading.notices += last_row_notices([truth, predicted], screen)
    reading.notices += precision_notices(((role, screen.columns[role]) for role in _SIDES), screen.whole)
    return ValueRows(
        truth, predicted, screen.weights(), screen.place, screen.grouping(), _further(screen, reading, options)
    )


def _further(screen: Screen, reading: Reading, options: Options) -> dict[str, Floats]:
    for role in reading.further_columns:
        screen.refuse(role, np.isinf(screen.columns[role].numbers), "infinite_value")
    for outcome in ("fp", "fn"):
        if options.cost and (column := screen.columns.get(price_role(outcome))) is not None:
            signs = np.sign(column.numbers * options.cost[outcome])
            counts = Counter(gains=int((signs < 0).sum()), losses=int((signs > 0).sum()))
            reading.notices += screen.whole.notices(f"signs of {outcome}", counts, partial(_about_signs, column.name))
    return {role: column.numbers for role, column in screen.columns.items() if is_further(role)}


def _about_signs(column: str, rows: Counter[str]) -> list[Notice]:
    is_mixed = rows["gains"] and rows["losses"]
    return [Notice.of("some_prices_are_gains", column=column, rows=rows["gains"])] if is_mixed else []


def _refuse_many_classes(refusal: DataError, labels: Texts) -> None:
    if len(labels.texts) > MOST_CLASSES:
        raise refusal


def _label_rows(screen: Screen, reading: Reading, options: Options) -> LabelRows:
    label_roles = [role for role in ("truth", "predicted") if role in screen.columns]
    for role in label_roles:
        coded = screen.columns[role].coded
        if len(coded.spellings) > MOST_CLASSES or (screen.whole.is_part and screen.whole.wants_remarks):
            labels = Texts.of(filter(None, coded.present()), MOST_CLASSES + 1)
            refusal = screen.table_of(role).too_many_classes(screen.columns[role].name)
            screen.whole.check(f"classes of {role}", labels, partial(_refuse_many_classes, refusal))
    screen.whole.next_step()
    account_for_styles([column for role, column in screen.columns.items() if role not in label_roles], reading)
    screen.settle_gaps(label_roles, options.drop_missing, task_inferred=False)

    columns, column_labels = screen.columns, tuple(reading.probability_columns)
    score_roles = [role for role in ("score", *map(probability_role, column_labels)) if role in columns]
    reading.notices += precision_notices(((role, columns[role]) for role in score_roles), screen.whole)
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
    # A price of 19.99 in a narrow float is still 19.99.
    prices = {role: widened(numbers) for role, numbers in _further(screen, reading, options).items()}
    weights, grouping = screen.weights(), screen.grouping()
    return LabelRows(columns["truth"].coded, predicted, scores, weights, column_labels, screen.place, grouping, prices)


def _fill_unpriced_classes(screen: Screen) -> None:
    """A loss is often on record only for the frauds. A class with no price in any row is given 0, and has no gap."""
    for role in [role for role in screen.columns if role.startswith(price_role(""))]:
        truth, column = screen.columns["truth"].coded, screen.columns[role]
        is_blank = np.isnan(column.numbers)
        priced = Texts.of(truth.take(np.flatnonzero(~is_blank)).present())
        in_doubt = truth.take(np.flatnonzero(is_blank)).present()
        have_prices = screen.whole.which(f"classes with {role}", priced, texts_in, in_doubt)
        if is_blank.any():
            is_unpriced = np.array([text not in have_prices for text in truth.spellings])[truth.codes]
            screen.columns[role] = replace(column, data=np.where(is_blank & is_unpriced, 0.0, column.numbers))
