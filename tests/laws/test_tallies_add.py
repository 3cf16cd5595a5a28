"""Any split of the rows merges to the whole."""

import operator
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import CLASSES, chances, labels, logits, probabilities, quantities, rows_of
from support import close

from tallymark.analysis.classification import evaluate_classes
from tallymark.catalogue.from_moments import measure_regression, tally_regression
from tallymark.core.kernels import ClassificationTally
from tallymark.core.labels import settle
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data import Reading
from tallymark.data.tables.column import code_text


def split(draw, data):
    places = draw(st.lists(st.integers(0, 3), min_size=len(data["truth"]), max_size=len(data["truth"])))
    return [rows_of(data, [row for row, place in enumerate(places) if place == part]) for part in sorted(set(places))]


def array(data, name):
    return np.array(data[name], float) if name in data else None


def class_tally(data):
    # Each part has its own spellings, in its own order.
    predicted = code_text(data["predicted"]) if "predicted" in data else None
    scores, names = None, ()
    if "score" in data:
        scores = array(data, "score")[np.newaxis]
    if "probabilities" in data:
        scores, names = array(data, "probabilities").T, tuple(CLASSES)
    return ClassificationTally.of(code_text(data["truth"]), predicted, scores, array(data, "weight"), names)


def measured(tally, data):
    options = Options.parse({name: data.get(name) for name in ("labels", "beta", "threshold", "label_case")})
    classes = settle(tally.truth_amounts(), tally.model_amounts(), options.label_rules)
    reading = Reading(Message("places.arrays"), None, columns=dict.fromkeys(data.keys() & {"predicted"}))
    results = evaluate_classes(tally, classes, reading, options).measured
    found = {name: value.number for name, value in results.overall.items()}
    for name, by_class in results.by_class.items():
        found |= {(name, label): by_class[place].number for place, label in enumerate(classes.names)}
    return found


@given(labels | chances | logits | probabilities, st.data())
def test_classification(data, source):
    merged = reduce(operator.add, map(class_tally, split(source.draw, data)))
    assert measured(merged, data) == close(measured(class_tally(data), data))


@given(quantities, st.data())
def test_regression(data, source):
    def tally(part):
        return tally_regression(array(part, "truth"), array(part, "predicted"), array(part, "weight"))

    def numbers(moments):
        return {name: value.number for name, value in measure_regression(moments.values()).overall.items()}

    assert numbers(reduce(operator.add, map(tally, split(source.draw, data)))) == close(numbers(tally(data)))


def test_spellings_are_settled_after_merging():
    first = class_tally({"truth": ["Yes", "no"], "score": [0.9, 0.8]})
    second = class_tally({"truth": ["YES", "No", "yes"], "score": [0.3, 0.1, 0.8]})
    # Of the 6 pairs, 4 are in the right order and 1 is tied.
    assert measured(first + second, {})["roc_auc"] == 4.5 / 6


def test_a_weighted_part_adds_to_a_plain_one():
    plain = class_tally({"truth": ["1", "0"], "score": [0.9, 0.6]})
    weighted = class_tally({"truth": ["1"], "score": [0.2], "weight": [3]})
    assert measured(plain + weighted, {})["roc_auc"] == 1 / 4


def test_tallies_of_different_columns_do_not_add():
    with pytest.raises(TypeError):
        class_tally({"truth": ["1"], "score": [0.5]}) + class_tally({"truth": ["1"], "predicted": ["1"]})
