"""Whether a column of predictions holds labels, scores or quantities."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.errors import DataError
from tallymark.core.kernels import Coded
from tallymark.core.labels import natural_order, polarity
from tallymark.core.options import Options
from tallymark.data.numbers.numerals import unit_in_name
from tallymark.data.roles.names import names_classes
from tallymark.data.tables.column import Column
from tallymark.data.tables.missing import MissingWords
from tallymark.data.tables.profile import FEW_VALUES, profile

Meaning = Literal["labels", "score", "quantity"]
# Options that only a classification has.
CLASS_OPTIONS = (
    *("score", "probability", "probabilities", "positive", "threshold", "labels", "label_case", "cost"),
    *("map", "score_of", "invalid"),
)
# Whole numbers are judged by this many first rows.
_ROWS_JUDGED = 10_000


def asks_for_classes(options: Options) -> bool:
    return options.task == "classification" or any(getattr(options, name) is not None for name in CLASS_OPTIONS)


def meaning_of(truth: Column, predicted: Column, options: Options, missing: MissingWords) -> Meaning:
    if options.task == "regression":
        return "quantity"
    classes = asks_for_classes(options)
    if _whole_numbers(predicted) and classes:
        return "labels"
    if _few_whole_numbers(truth, predicted):
        return _of_whole_numbers(truth, predicted, options, are_few=True)

    true, said = profile(truth, missing), profile(predicted, missing)
    if predicted.style.example and not (true.fractions or said.many) and _only_truths_labels(truth, predicted):
        return "labels"
    if said.fractions and true.two_valued:
        # One lone number, such as 5 in every row, is a constant quantity sooner than a class.
        lone_number = true.numeric and [polarity(value) for value in true.values or ()] == [None]
        is_asked = true.numeric and options.task_of_metrics == "regression"
        return "quantity" if (lone_number or is_asked) and not classes else "score"
    if said.fractions and said.many and not true.fractions and (classes or not true.numeric):
        labels = natural_order(truth.coded.present())
        raise DataError("fractions_against_classes", predicted=predicted.name, truth=truth.name, labels=labels)
    if classes or not true.numeric:
        return "labels"
    if said.fractions or (true.fractions and (said.numeric or true.many)):
        return "quantity"
    if not said.numeric or true.fractions:
        return "labels"
    are_few = true.values is not None and said.values is not None and len(true.values | said.values) <= FEW_VALUES
    return _of_whole_numbers(truth, predicted, options, are_few, true.two_valued)


def _of_whole_numbers(
    truth: Column, predicted: Column, options: Options, are_few: bool, has_two_classes: bool = False
) -> Meaning:
    if options.task_of_metrics == "regression":
        return "quantity"
    if options.task_of_metrics == "classification" and not has_two_classes:
        return "labels"
    if have_units(truth, predicted) and not has_two_classes:
        return "quantity"
    true, said = (column.take(np.arange(min(len(column), _ROWS_JUDGED))).numbers for column in (truth, predicted))
    is_named_classes = names_classes(truth.name) or names_classes(predicted.name)
    known = np.isfinite(true) & np.isfinite(said)
    true, said = true[known].astype(np.float64), said[known].astype(np.float64)
    if _are_quantities(true, said, are_few) and not is_named_classes:
        return "quantity"
    if are_few:
        return "labels"
    if has_two_classes:
        raise which_task(truth.name, predicted.name, {"predicted": None, "score": predicted.name})
    answer = {"task": "classification"} if is_named_classes else likelier_task(true, said, np.ones(len(true)))
    raise which_task(truth.name, predicted.name, answer)


def have_units(*columns: Column) -> bool:
    return all(unit_in_name(column.name) for column in columns)


def which_task(truth: str, predicted: str, answer: Mapping[str, object]) -> DataError:
    return DataError("task_is_ambiguous", answer, truth=truth, predicted=predicted, limit=FEW_VALUES)


def likelier_task(true: Floats, said: Floats, weights: Floats) -> dict[str, str]:
    are_quantities = are_near_misses(true, said, weights) or weights[true == said].sum() < 0.1 * weights.sum()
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


def _only_truths_labels(truth: Column, predicted: Column) -> bool:
    """Beside a truth of "10%" and "none", a prediction of "10%" is no score."""
    return isinstance(truth.data, Coded) and predicted.coded.present().keys() <= truth.data.present().keys()


def _whole_numbers(column: Column) -> bool:
    return not isinstance(column.data, Coded) and column.data.dtype.kind in "biu"


def _few_whole_numbers(*columns: Column) -> bool:
    """Arrays of small class codes, the commonest input, are known by their range with no count of their values."""
    if not all(map(_whole_numbers, columns)):
        return False
    return len({spelling for column in columns for spelling in column.coded.spellings}) <= FEW_VALUES
