"""Whether a column of predictions holds labels, scores or quantities."""

from typing import Literal

from tallymark.errors import DataError
from tallymark.labels import natural_order, polarity
from tallymark.options import Options
from tallymark.sources.column import Column
from tallymark.sources.missing import MissingWords
from tallymark.sources.profile import FEW_VALUES, profile
from tallymark.tallies import Coded

Meaning = Literal["labels", "score", "quantity"]
# Options that only a classification has.
CLASS_OPTIONS = ("score", "probability", "probabilities", "positive", "threshold", "labels", "label_case", "cost")


def asks_for_classes(options: Options) -> bool:
    return options.task == "classification" or any(getattr(options, name) is not None for name in CLASS_OPTIONS)


def meaning_of(truth: Column, predicted: Column, options: Options, missing: MissingWords) -> Meaning:
    if options.task == "regression":
        return "quantity"
    classes = asks_for_classes(options)
    if _whole_numbers(predicted) and (classes or _few_whole_numbers(truth, predicted)):
        return "labels"

    true, said = profile(truth, missing), profile(predicted, missing)
    if predicted.style.example and not (true.fractions or said.many) and _only_truths_labels(truth, predicted):
        return "labels"
    if said.fractions and true.two_valued:
        # One lone number, such as 5 in every row, is a constant quantity sooner than a class.
        lone_number = true.numeric and [polarity(value) for value in true.values or ()] == [None]
        return "quantity" if lone_number and not classes else "score"
    if said.fractions and said.many and not true.fractions and (classes or not true.numeric):
        labels = natural_order(truth.coded.present())
        raise DataError("fractions_against_classes", predicted=predicted.name, truth=truth.name, labels=labels)
    if classes or not true.numeric:
        return "labels"
    if said.fractions or (true.fractions and (said.numeric or true.many)):
        return "quantity"
    if said.numeric and (true.values is None or said.values is None or len(true.values | said.values) > FEW_VALUES):
        raise DataError("task_is_ambiguous", truth=truth.name, predicted=predicted.name, limit=FEW_VALUES)
    return "labels"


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
