"""Whether a column of predictions holds labels, scores or quantities."""

import re
from typing import Literal

from tallymark.errors import DataError
from tallymark.labels import natural_order, number_in, polarity
from tallymark.options import Options
from tallymark.sources.column import Column
from tallymark.sources.missing import MissingWords
from tallymark.sources.profile import FEW_VALUES, profile
from tallymark.tallies import Coded

Meaning = Literal["labels", "score", "quantity"]
# Options that only a classification has.
CLASS_OPTIONS = ("score", "probability", "probabilities", "positive", "threshold", "labels", "label_case")
_FORMATTED_NUMBER = re.compile(r"\s*[-+−]?\d[\d\s.]*(,[\d\s.,]*\d\s*%?|%)\s*|\s*[-+−]?\d{1,3}(\s\d{3})+(\.\d+)?\s*")


def asks_for_classes(options: Options) -> bool:
    return options.task == "classification" or any(getattr(options, name) is not None for name in CLASS_OPTIONS)


def meaning_of(truth: Column, predicted: Column, options: Options, missing: MissingWords) -> Meaning:
    if options.task == "regression":
        return "quantity"
    classes = asks_for_classes(options)
    if _whole_numbers(predicted) and (classes or _few_whole_numbers(truth, predicted)):
        return "labels"
    if options.task is None and options.labels is None:
        _refuse_formatted_numbers(truth, missing)
        _refuse_formatted_numbers(predicted, missing)

    true, said = profile(truth, missing), profile(predicted, missing)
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


def _refuse_formatted_numbers(column: Column, missing: MissingWords) -> None:
    """Numbers such as 1,5 and 90% would otherwise be scored as so many classes."""
    if not isinstance(column.data, Coded) or not any(map(_FORMATTED_NUMBER.fullmatch, column.data.spellings)):
        return
    cells = missing.without_gaps(column.data.present())
    formatted = [text for text in cells if _FORMATTED_NUMBER.fullmatch(text)]
    numeric = sum(cells[text] for text in {*formatted, *(text for text in cells if number_in(text) is not None)})
    if formatted and 2 * numeric > sum(cells.values()) and not profile(column, missing).fractions:
        raise DataError("formatted_numbers", column=column.name, values=natural_order(formatted)[:3])


def _whole_numbers(column: Column) -> bool:
    return not isinstance(column.data, Coded) and column.data.dtype.kind in "biu"


def _few_whole_numbers(*columns: Column) -> bool:
    """Arrays of small class codes, the commonest input, are known by their range with no count of their values."""
    if not all(map(_whole_numbers, columns)):
        return False
    return len({spelling for column in columns for spelling in column.coded.spellings}) <= FEW_VALUES
