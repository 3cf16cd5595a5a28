"""These rows against earlier ones. Where either side has no truth, only the predictions are compared."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tallymark.analysis.changes import changes_between
from tallymark.analysis.drift import drift_between
from tallymark.analysis.evaluation import with_rows
from tallymark.analysis.routes import evaluate_any, measure_any, read_input, stored_in
from tallymark.core.errors import OptionError, TallymarkError
from tallymark.core.options import OF_FORECASTS, Options, flag
from tallymark.core.text import Message, Notice
from tallymark.data import Reading
from tallymark.data.files import STANDARD_INPUT, identities
from tallymark.data.files.streams import spooled
from tallymark.data.parts.survey import Input
from tallymark.data.roles.names import ROLES
from tallymark.data.roles.needed import are_all_named
from tallymark.data.tables.opening import paths_in
from tallymark.tasks.findings import Against, Drift
from tallymark.tasks.results import Classification, Evaluation, Labelled, Multilabel
from tallymark.tasks.task import Model

# The options that say what the values mean and what to report. They are all that a tally takes from the others.
_FOR_BOTH = ("beta", "metric", "undefined", "confidence", "auc_interval", "seed", "intervals", "lang", "label_case")
_OF_THE_ROWS = (
    "labels",
    "drop_missing",
    "missing",
    "where",
    "map",
    "score_of",
    "invalid",
    "separator",
    "task_of_metrics",
)
_OF_A_FORMAT = ("sheet", "encoding", "delimiter", "decimal", "no_header")
_COLUMNS = (*ROLES, "probability", "probabilities", "by", "cluster")
_OF_FORECASTS = (*OF_FORECASTS, "moment")
# The refusals that a table meets if it has no column of the truth, or an empty one.
_NO_COLUMN = ("no_truth_column", "no_truth_given", "no_such_column", "no_such_column_near")
_A_GAP = ("empty_cell", "missing_label", "missing_number")


@dataclass(frozen=True, eq=False)
class ShiftAlone:
    """All that can be told of rows that have no truth."""

    reading: Reading
    against: Against
    notices: tuple[Notice, ...]


class _Side(NamedTuple):
    reading: Reading
    # None if there is no truth.
    result: Evaluation | None
    # Gives every row that has a prediction, which may take another reading of the input.
    predictions: Callable[[], Input]


def evaluate_against(data: Any, options: Options) -> Evaluation | ShiftAlone:
    """The whole report, against the reference if there is one."""
    if options.reference is None:
        return evaluate_any(data, options)
    if isinstance(data, str) and data == STANDARD_INPUT and sys.stdin is not None:
        # It may have to be read twice.
        data = spooled(sys.stdin.buffer, [])
    with ExitStack() as cleanup:
        try:
            model, result = measure_any(data, options, cleanup, for_report=True)
        except TallymarkError as error:
            if not _has_no_truth(error, data, options):
                raise
            return _shift_alone(data, options, cleanup)
        return with_reference(data, model, with_rows(model, result, lasting=True), cleanup)


def with_reference(
    data: Any, model: Model, result: Evaluation, cleanup: ExitStack, with_drift: bool = True
) -> Evaluation:
    """`data` is what the model was read from."""
    options = model.task.options
    reference = _read_reference(data, options, result, cleanup)
    drift: Drift | Message = Message("reference.no_drift.unlike")
    if with_drift:
        threshold = result.threshold if isinstance(result, Classification) else None
        drift = drift_between(reference.predictions(), _all_predictions(data, model, cleanup), threshold)
    changes = changes_between(result, reference.result) if reference.result else {}
    notices = [*_about_reference(reference.reading, options), *_about_differences(result, reference.result)]
    against = Against(reference.reading, reference.result, changes, drift)
    return replace(result, against=against, notices=(*result.notices, *notices))


def _shift_alone(data: Any, options: Options, cleanup: ExitStack) -> ShiftAlone:
    reference = _read_reference(data, options, None, cleanup)
    earlier = reference.predictions()
    present = _predictions_in(data, options, earlier, cleanup)
    notices = [*present.reading.notices, *_about_reference(reference.reading, options)]
    if unused := [flag(name) for name in ("by", "time", "cost") if getattr(options, name) is not None]:
        notices.append(Notice.of("options_need_truth", names=unused))
    threshold = reference.result.threshold if isinstance(reference.result, Classification) else None
    drift = drift_between(earlier, present, threshold if options.threshold is None else options.threshold)
    against = Against(reference.reading, None, {}, drift)
    return ShiftAlone(present.reading, against, tuple(notices))


def _has_no_truth(error: TallymarkError, data: Any, options: Options) -> bool:
    """Whether that is what the refusal comes to. A truth file that was named must have one."""
    if options.truth_file is not None or options.matrix is not None:
        return False
    if error.code in _NO_COLUMN:
        return error.message.details.get("option", "--truth") == "--truth"
    if error.code in _A_GAP and not options.drop_missing:
        try:
            with ExitStack() as cleanup:
                read_input(data, replace(options, drop_missing=True), cleanup)
        except TallymarkError as with_gaps_dropped:
            error = with_gaps_dropped
    # If it is another column that is empty throughout, reading the predictions alone will say so.
    return error.code == "nothing_left" and not stored_in(data)


def _read_reference(data: Any, options: Options, result: Evaluation | None, cleanup: ExitStack) -> _Side:
    given = options.reference
    if hasattr(type(given), "to_frame") and hasattr(type(given), "scalars"):
        raise OptionError("reference_is_answer")
    own = _for_reference(data, options, result)
    if identities(given) & identities(data):
        raise OptionError("reference_is_input")
    if options.where and not all("where" in tally.reading.left_out for tally in stored_in(given)):
        raise OptionError("reference_cannot_be_filtered")
    try:
        model, earlier = measure_any(given, own, cleanup)
    except TallymarkError as error:
        if error.code in _NO_COLUMN and error.message.details.get("option") == "--by":
            return _read_reference(data, replace(options, by=None), result, cleanup)
        # Where neither side has the truth that was named, its name is more likely misspelt.
        if not _has_no_truth(error, given, own) or (result is None and error.code.startswith("no_such_column")):
            # An example would change the options for the rows that are judged, and not for these.
            error.retry, error.other_answers = {}, ()
            raise
        predictions = _predictions_in(given, own, None, cleanup)
        return _Side(predictions.reading, None, lambda: predictions)
    return _Side(earlier.reading, earlier, partial(_all_predictions, given, model, cleanup))


def _for_reference(data: Any, options: Options, result: Evaluation | None) -> Options:
    """It is read and judged as these rows are, with the same positive class and threshold."""
    names = [*_FOR_BOTH, "positive", "memory"]
    if not stored_in(options.reference):
        names += [*_OF_THE_ROWS, "task"]
        names += [name for name in _COLUMNS if are_all_named(Options(**{name: getattr(options, name)}))]
        if are_all_named(Options(**{name: getattr(options, name) for name in _OF_FORECASTS})):
            names += _OF_FORECASTS
        names += _OF_A_FORMAT if _formats_of(options.reference) == _formats_of(data) else ()
    if not paths_in(options.reference):
        names.remove("memory")
    own = Options(**{name: getattr(options, name) for name in names})
    if result is None:
        return replace(own, by=None, cluster=None, intervals=False)
    if own.by is not None:
        own = replace(own, bands=result.reading.band_edges or None)
    if isinstance(result, Multilabel):
        return replace(own, task="multilabel", threshold=result.threshold)
    if not isinstance(result, Classification):
        return replace(own, task="regression")
    return replace(own, task="classification", positive=result.positive_label, threshold=result.threshold)


def _formats_of(data: Any) -> set[str]:
    return {Path(name).suffix.lower() for name in paths_in(data)}


def _all_predictions(data: Any, model: Model, cleanup: ExitStack) -> Input:
    """Rows that were left out for want of the truth are read again, since their predictions have shifted no less."""
    given, options = model.task.given, model.task.options
    lacks_truth = any(gap.lacks == "other" for gap in given.reading.gaps.cases)
    # The weights may be in the truth file.
    is_apart = options.truth_file is not None and (options.weight is not None or options.count is not None)
    if not lacks_truth or is_apart or stored_in(data):
        return given
    return _predictions_in(data, options, given, cleanup)


def _predictions_in(data: Any, options: Options, like: Input | None, cleanup: ExitStack) -> Input:
    """With no regard to the truth. `like` tells whether predicted numbers are classes or quantities."""
    task = options.task
    if like is not None and like.shape.has_predicted:
        task = like.shape.task
    unread: dict[str, Any] = dict.fromkeys(
        ("truth", "truth_file", "truth_sheet", "id", "by", "bands", "cluster", "time", "every", *_OF_FORECASTS)
    )
    # Sets may come from their scores, and then need their threshold.
    threshold = options.threshold if task == "multilabel" else None
    options = replace(options, **unread, date_order=None, threshold=threshold, cost=None, task=task, lacks_truth=True)
    if task is None:
        # Fractions under the name of a prediction are then read as quantities, which suits a score as well.
        options = replace(options, positive=None)
    given, _ = read_input(data, options, cleanup)
    columns = {role: name for role, name in given.reading.columns.items() if role != "truth"}
    return replace(given, reading=replace(given.reading, columns=columns))


def _about_reference(reading: Reading, options: Options) -> Iterator[Notice]:
    if "where" in reading.left_out and stored_in(options.reference):
        yield Notice.of("reference_differs.where")
    for notice in reading.notices:
        yield Notice(notice.code, Message("reference.warning", warning=notice.message))


def _about_differences(result: Evaluation, reference: Evaluation | None) -> Iterator[Notice]:
    """Where a metric does not mean quite the same on the two sides."""
    if reference and result.segments and not reference.segments:
        yield Notice.of("reference_differs.segments", columns=result.reading.segment_columns)
    if not (isinstance(result, Labelled) and isinstance(reference, Labelled)):
        return
    if result.counts and reference.counts and (result.threshold is None) != (reference.threshold is None):
        yield Notice.of("reference_differs.threshold")
    lacking = [name for name in result.classes.names if reference.classes.find(name) is None]
    lacking += [name for name in reference.classes.names if result.classes.find(name) is None]
    if lacking:
        yield Notice.of("reference_differs.classes", labels=lacking)
