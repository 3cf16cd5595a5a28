"""A score that is the confidence in the predicted label, turned into the probability of the positive class."""

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.errors import DataError, OptionError
from tallymark.core.labels import polarity, settle
from tallymark.core.options import Options
from tallymark.data.rows.screening import Screen
from tallymark.data.tables.column import Column
from tallymark.data.tables.missing import MissingWords

# 1 − 0.7 must be the very float that 0.3 is, to tie with it and to reach it as a threshold.
_DIGITS_KEPT = 15


def tells_positive(truth: Column, options: Options, missing: MissingWords) -> bool:
    labels = missing.without_gaps(truth.coded.present())
    return options.positive is not None or None not in map(polarity, labels)


def probability_of_positive(screen: Screen, options: Options) -> Floats:
    truth, predicted = screen.columns["truth"].coded, screen.columns["predicted"].coded
    confidence = screen.columns["score"].numbers.astype(np.float64)
    screen.refuse("score", (confidence < 0) | (confidence > 100), "not_a_confidence")
    if confidence.max() > 1:
        confidence = (confidence / 100).round(_DIGITS_KEPT)
    classes = settle(truth.present(), predicted.present(), options.label_rules)
    if len(classes.names) > 2:
        raise DataError("score_needs_two_classes", labels=classes.names)
    if classes.positive is None:
        rarer = min(truth.present(), key=truth.present().__getitem__).strip()
        raise OptionError("positive_is_unknown", {"positive": rarer}, "confidence_needs_positive", labels=classes.names)
    says_positive = np.array([classes.find(text) == classes.positive for text in predicted.spellings])
    return np.where(says_positive[predicted.codes], confidence, (1 - confidence).round(_DIGITS_KEPT))
