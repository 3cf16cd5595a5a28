"""A score that is the confidence in the predicted label, turned into the probability of the positive class."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.errors import DataError, OptionError
from tallymark.core.labels import LabelRules, polarity, settle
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
    if screen.whole.in_any("confidence is in percent", bool(confidence.max() > 1)):
        confidence = (confidence / 100).round(_DIGITS_KEPT)
    labels = _Labels(Counter(truth.present()), Counter(predicted.present()))
    rule = partial(_positive_answers, options.label_rules)
    positive = screen.whole.which("positive answers", labels, rule, labels.predicted)
    says_positive = np.array([text in positive for text in predicted.spellings])
    return np.where(says_positive[predicted.codes], confidence, (1 - confidence).round(_DIGITS_KEPT))


@dataclass(frozen=True)
class _Labels:
    """How many rows have each spelling."""

    truth: Counter[str]
    predicted: Counter[str]

    def __add__(self, other: _Labels) -> _Labels:
        return _Labels(self.truth + other.truth, self.predicted + other.predicted)


def _positive_answers(rules: LabelRules, labels: _Labels) -> list[str]:
    classes = settle(labels.truth, labels.predicted, rules)
    if len(classes.names) > 2:
        raise DataError("score_needs_two_classes", labels=classes.names)
    if classes.positive is None:
        rarer = min(labels.truth, key=labels.truth.__getitem__).strip()
        error = OptionError(
            "positive_is_unknown", {"positive": rarer}, "confidence_needs_positive", labels=classes.names
        )
        raise error.offering(*({"positive": name} for name in classes.names))
    return [text for text in labels.predicted if classes.find(text) == classes.positive]
