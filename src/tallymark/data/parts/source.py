"""An input in parts, and its first pass. What a part cannot judge alone is judged here, for the whole."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from tallymark.core.dataset import Dataset
from tallymark.core.errors import DataError
from tallymark.core.labels import label_key, number_in
from tallymark.core.options import CONFIDENCE, Options
from tallymark.core.text import Message
from tallymark.data import Reading
from tallymark.data.parts.chunks import Shape, doubtful_words
from tallymark.data.parts.summary import Summary, Survey, add_surveys, survey_of
from tallymark.data.rows.rows import PartWords
from tallymark.data.rows.task import likelier_task, which_task
from tallymark.data.tables.column import Column
from tallymark.data.tables.profile import FEW_VALUES


@dataclass(frozen=True, eq=False)
class Source:
    title: Message
    read: Callable[[Options, PartWords], Dataset[Any]]
    # Parts of which only the tally is left.
    summaries: Sequence[tuple[Shape, Summary]] = ()


class Surveyed(NamedTuple):
    shape: Shape
    summary: Summary
    parts: Dataset[Any]


def survey(source: Source, options: Options, judges_words: bool = True) -> Surveyed:
    """Without `judges_words`, NA and the like stay labels, for a later whole to judge."""
    found, parts = _first_pass(source, options, True)
    if len(shapes := [shape for shape in found if shape]) > 1:
        # Some parts were too small or too plain to show what the columns are, so all are read as the most telling one.
        telling = found[max(shapes, key=lambda shape: _telling(shape, found[shape].reading))].reading
        pinned = _pinned(options, telling, any(shape.is_regression for shape in shapes))
        again = _judged(source, pinned, *_first_pass(source, pinned, True), judges_words)
        reading = replace(again.summary.reading, inferred=telling.inferred, notes=telling.notes)
        return again._replace(summary=replace(again.summary, reading=reading))
    return _judged(source, options, found, parts, judges_words)


def _first_pass(source: Source, options: Options, words: PartWords) -> tuple[Survey, Dataset[Any]]:
    parts = source.read(options, words)
    found = parts.fold(partial(survey_of, options=options), add_surveys) or {}
    for shape, summary in source.summaries:
        found = add_surveys(found, {shape: summary})
    return found, parts


def _judged(source: Source, options: Options, found: Survey, parts: Dataset[Any], judges_words: bool) -> Surveyed:
    shape, summary = _only(source, found)
    assert summary.coarse
    labels, gaps = doubtful_words(summary.coarse, shape, options)
    # Only a column of predicted labels can bring a word to the model's side later.
    if gaps and (judges_words or not shape.has_predicted):
        named = (*labels, *(options.labels or ()), options.positive or "", *shape.column_labels)
        found, parts = _first_pass(source, options, frozenset(word.lower() for word in named))
        shape, summary = _only(source, found)
    if judges_words:
        refuse_unclear_task(shape, summary, options)
    if shape.is_regression:
        # Later passes need not ask again what the columns hold.
        parts = source.read(replace(options, task="regression"), True)
    return Surveyed(shape, replace(summary, reading=replace(summary.reading, source=source.title)), parts)


def _only(source: Source, found: Survey) -> tuple[Shape, Summary]:
    shapes = [shape for shape in found if shape]
    if len(shapes) > 1:
        raise DataError("parts_differ", first=found[shapes[0]].reading.source, second=found[shapes[1]].reading.source)
    if not shapes:
        has_rows = None in found and found[None].reading.left_out.keys() & {"missing", "zero_weight", "where"}
        raise (
            DataError("nothing_left", wording="no_usable_rows", source=source.title)
            if has_rows
            else DataError("empty_table", source=source.title)
        )
    return shapes[0], found[shapes[0]] + found[None] if None in found else found[shapes[0]]


def refuse_unclear_task(shape: Shape, summary: Summary, options: Options) -> None:
    """Each part may have had few enough whole numbers to pass for classes."""
    if options.task_of_metrics == "classification":
        return
    if shape.is_regression or shape.has_scores or "task" not in summary.reading.inferred or summary.coarse is None:
        return
    keys = {label_key(text) for role in ("truth", "predicted") for text in summary.coarse.coded(role).present()}
    if len(keys) > FEW_VALUES and all(number_in(key) is not None for key in keys):
        truth, predicted = (summary.reading.columns.get(role) or role for role in ("truth", "predicted"))
        true, said = (Column(role, summary.coarse.coded(role)).numbers for role in ("truth", "predicted"))
        raise which_task(truth, predicted, likelier_task(true, said, summary.coarse.amount("rows")))


def _telling(shape: Shape, reading: Reading) -> tuple[int, ...]:
    has_put_aside = any(note.key.endswith("score_not_used") for note in reading.notes)
    return shape.is_regression, has_put_aside, shape.has_score, shape.has_predicted, len(shape.column_labels)


def _pinned(options: Options, reading: Reading, is_regression: bool) -> Options:
    # One column may hold all the probabilities, in lists.
    columns = set(reading.probability_columns.values())
    in_lists = columns.pop() if len(columns) == 1 else None
    return replace(
        options,
        truth=reading.columns.get("truth"),
        predicted=reading.columns.get("predicted"),
        score=reading.columns.get("score"),
        probability=None if in_lists else reading.probability_columns or None,
        probabilities=in_lists,
        score_of=CONFIDENCE if reading.score_is_confidence and "score" in reading.columns else options.score_of,
        task="regression" if is_regression else "classification",
    )
