"""Whether a column of predictions holds labels, scores or quantities."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.core.errors import DataError
from tallymark.core.kernels import Coded
from tallymark.core.labels import natural_order, polarity
from tallymark.core.options import CLASS_OPTIONS, Options
from tallymark.data.numbers.numerals import unit_in_name
from tallymark.data.roles.names import names_classes
from tallymark.data.rows.screening import Screen
from tallymark.data.tables.column import Column
from tallymark.data.tables.missing import MissingWords
from tallymark.data.tables.profile import FEW_VALUES, Profile, few_of_both, profile, profile_of_spellings
from tallymark.data.whole import Texts, Whole

Meaning = Literal["labels", "score", "quantity"]
# Whole numbers are judged by this many first rows.
_ROWS_JUDGED = 10_000


def asks_for_classes(options: Options) -> bool:
    return options.task == "classification" or any(getattr(options, name) is not None for name in CLASS_OPTIONS)


class _FirstRows(NamedTuple):
    """The input's first rows, as numbers, each with its order."""

    order: Integers = np.arange(0)
    truth: Floats = np.empty(0)
    predicted: Floats = np.empty(0)

    def with_those_of(self, other: _FirstRows) -> _FirstRows:
        order = np.concatenate([self.order, other.order])
        first = np.argsort(order, kind="stable")[:_ROWS_JUDGED]
        truth, predicted = np.concatenate([self.truth, other.truth]), np.concatenate([self.predicted, other.predicted])
        return _FirstRows(order[first], truth[first], predicted[first])


@dataclass(frozen=True, eq=False)
class _Evidence:
    """All that the task is judged by. That of the parts adds up to that of the whole."""

    truth: Profile
    predicted: Profile
    # The spellings in each column, where it is text.
    truth_labels: Texts
    predicted_labels: Texts
    # Whether a prediction is a number with a unit or with separators, such as 10%.
    has_styled_prediction: bool
    # Only whole numbers need them.
    first_rows: _FirstRows

    def __add__(self, other: _Evidence) -> _Evidence:
        return _Evidence(
            self.truth + other.truth,
            self.predicted + other.predicted,
            self.truth_labels + other.truth_labels,
            self.predicted_labels + other.predicted_labels,
            self.has_styled_prediction or other.has_styled_prediction,
            self.first_rows.with_those_of(other.first_rows),
        )

    def first_numbers(self) -> tuple[Floats, Floats]:
        """The true and the predicted values of those first rows that have both."""
        true, said = self.first_rows.truth.astype(np.float64), self.first_rows.predicted.astype(np.float64)
        known = np.isfinite(true) & np.isfinite(said)
        return true[known], said[known]


class _Asked(NamedTuple):
    """What the options and the columns' names say of the task."""

    truth_name: str
    predicted_name: str
    for_classes: bool
    task_of_metrics: str | None


def meaning_of(screen: Screen, options: Options) -> Meaning:
    truth, predicted = screen.columns["truth"], screen.columns["predicted"]
    missing, whole = screen.missing, screen.whole
    if options.task == "regression":
        return "quantity"
    asked = _Asked(truth.name, predicted.name, asks_for_classes(options), options.task_of_metrics)
    if asked.for_classes and _whole_numbers(predicted) and not whole.is_part:
        return "labels"
    # Arrays of small class codes, the commonest input, are known by their range with no count of their values.
    is_known_by_range = not (whole.is_part or have_units(truth.name, predicted.name)) and _few_whole_numbers(
        truth, predicted
    )
    true, said = (
        profile_of_spellings(dict.fromkeys(column.coded.spellings, 1), missing)
        if is_known_by_range
        else profile(column, missing)
        for column in (truth, predicted)
    )
    may_be_refused = asked.for_classes and said.fractions and not true.has_a_fraction
    first_rows = _FirstRows()
    if _may_be_whole_numbers(true, said):
        rows = np.arange(min(len(truth), _ROWS_JUDGED))
        first_rows = _FirstRows(screen.order_of(rows), truth.take(rows).numbers, predicted.take(rows).numbers)
    evidence = _Evidence(
        true,
        said,
        Texts.of(truth.coded.present() if isinstance(truth.data, Coded) or may_be_refused else ()),
        Texts.of(predicted.data.present() if isinstance(predicted.data, Coded) else ()),
        bool(predicted.style.example),
        first_rows,
    )
    return whole.ask("task", evidence, partial(_meaning, asked))


def check_tallied_labels(
    truth: Column, predicted: Column, rows: Floats, options: Options, missing: MissingWords, whole: Whole
) -> None:
    """Each tally may have had few enough numbers to pass for classes, and together they are too many. Their rows
    are pooled, so they cannot be taken for a regression any more. `rows` is how many each stands for."""
    if options.task_of_metrics == "classification":
        return
    true, said, no_labels = profile(truth, missing), profile(predicted, missing), Texts.of(())
    evenly = np.linspace(0, rows.sum(), int(min(rows.sum(), _ROWS_JUDGED)), endpoint=False)
    # The order of the rows is lost, so a sample in random order stands for the first ones.
    chosen = np.random.default_rng(0).permutation(np.cumsum(rows).searchsorted(evenly, "right"))
    sample = _FirstRows(np.arange(len(chosen)), truth.take(chosen).numbers, predicted.take(chosen).numbers)
    evidence = _Evidence(true, said, no_labels, no_labels, False, sample)
    whole.check("task of tallies", evidence, partial(_refuse_many_numbers, truth.name, predicted.name))


def _refuse_many_numbers(truth_name: str, predicted_name: str, evidence: _Evidence) -> None:
    true, said = evidence.truth, evidence.predicted
    if not (true.word_rows or said.word_rows) and few_of_both(true.values, said.values) is None:
        raise _which_task(truth_name, predicted_name, _likelier_task(*evidence.first_numbers()))


def _may_be_whole_numbers(true: Profile, said: Profile) -> bool:
    return bool(true.numeral_rows and said.numeral_rows) and not (true.has_a_fraction or said.has_a_fraction)


def _meaning(asked: _Asked, evidence: _Evidence) -> Meaning:
    true, said, classes = evidence.truth, evidence.predicted, asked.for_classes
    # Beside a truth of "10%" and "none", a prediction of "10%" is no score.
    said_labels = evidence.predicted_labels.texts
    repeats_labels = evidence.has_styled_prediction and said_labels and said_labels <= evidence.truth_labels.texts
    if repeats_labels and not (true.fractions or said.many):
        return "labels"
    if said.fractions and true.two_valued:
        # One lone number, such as 5 in every row, is a constant quantity sooner than a class.
        lone_number = true.numeric and [polarity(value) for value in true.values or ()] == [None]
        is_asked = true.numeric and asked.task_of_metrics == "regression"
        return "quantity" if (lone_number or is_asked) and not classes else "score"
    if said.fractions and said.many and not true.fractions and (classes or not true.numeric):
        labels = natural_order(evidence.truth_labels.texts)
        raise DataError(
            "fractions_against_classes", predicted=asked.predicted_name, truth=asked.truth_name, labels=labels
        ).offering(*([{"task": "regression"}] if true.numeric else []))
    if classes or not true.numeric:
        return "labels"
    if said.fractions or (true.fractions and (said.numeric or true.many)):
        return "quantity"
    if not said.numeric or true.fractions:
        return "labels"
    return _of_whole_numbers(asked, evidence)


def _of_whole_numbers(asked: _Asked, evidence: _Evidence) -> Meaning:
    names, has_two_classes = (asked.truth_name, asked.predicted_name), evidence.truth.two_valued
    are_few = few_of_both(evidence.truth.values, evidence.predicted.values) is not None
    if asked.task_of_metrics == "regression":
        return "quantity"
    if asked.task_of_metrics == "classification" and not has_two_classes:
        return "labels"
    if have_units(*names) and not has_two_classes:
        return "quantity"
    true, said = evidence.first_numbers()
    is_named_classes = any(map(names_classes, names))
    if _are_quantities(true, said, are_few) and not is_named_classes:
        return "quantity"
    if are_few:
        return "labels"
    if has_two_classes:
        raise _which_task(*names, {"predicted": None, "score": asked.predicted_name})
    answer = {"task": "classification"} if is_named_classes else _likelier_task(true, said)
    raise _which_task(*names, answer)


def have_units(*names: str) -> bool:
    return all(map(unit_in_name, names))


def _which_task(truth: str, predicted: str, answer: Mapping[str, object]) -> DataError:
    error = DataError("task_is_ambiguous", answer, truth=truth, predicted=predicted, limit=FEW_VALUES)
    return error.offering({"task": "regression"}, {"task": "classification"})


def _likelier_task(true: Floats, said: Floats) -> dict[str, str]:
    are_quantities = are_near_misses(true, said) or np.count_nonzero(true == said) < 0.1 * len(true)
    return {"task": "regression" if are_quantities and not _are_codes(true, said) else "classification"}


def _are_codes(true: Floats, said: Floats) -> bool:
    """Codes lie far apart, and a model answers with nothing but codes."""
    values = np.unique(true)
    return bool(len(values) and np.ptp(values) > 2 * len(values) and np.isin(said, values).mean() > 0.95)


def _are_quantities(true: Floats, said: Floats, are_few: bool) -> bool:
    """A forecast is seldom exactly right, and is near when it is not. Few values must also hardly repeat."""
    values = np.unique(true)
    if len(values) < 3 or not are_near_misses(true, said):
        return False
    hardly_repeat = 3 * len(values) > 2 * len(true) and np.ptp(values) > 2 * len(values)
    if hardly_repeat:
        return bool(np.mean(true == said) < 0.5 and (not are_few or np.isin(said[true != said], values).mean() < 0.5))
    seldom_right = bool(np.mean(true == said) < 0.25)
    return not are_few and len(values) > FEW_VALUES and seldom_right and not _are_codes(true, said)


def are_near_misses(true: Floats, said: Floats, weights: Floats | None = None) -> bool:
    """Whether the mistakes are much smaller than those between values drawn at random."""
    weights = np.ones(len(true)) if weights is None else weights
    if not (is_wrong := true != said).any():
        return False
    order = np.argsort(true)
    values, shares = true[order], weights[order] / weights.sum()
    below = np.cumsum(shares)[:-1]
    # Gini's mean difference, over the pairs that differ.
    unequal = 1 - (np.bincount(np.unique(values, return_inverse=True)[1], shares) ** 2).sum()
    at_random = 2 * (below * (1 - below) * np.diff(values)).sum()
    return bool(np.average(np.abs(true - said)[is_wrong], weights=weights[is_wrong]) * unequal < 0.6 * at_random)


def _whole_numbers(column: Column) -> bool:
    return not isinstance(column.data, Coded) and column.data.dtype.kind in "biu"


def _few_whole_numbers(*columns: Column) -> bool:
    if not all(map(_whole_numbers, columns)):
        return False
    return len({spelling for column in columns for spelling in column.coded.spellings}) <= FEW_VALUES
