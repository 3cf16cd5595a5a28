"""Flagging by expected loss: a case is flagged where that is cheaper on average, given its probability and its prices.

The rule is chosen on no rows, so every row is held out from it.
"""

import math
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tallymark.analysis.forward import sides_of
from tallymark.catalogue.cost import cost_of
from tallymark.catalogue.measures.row_costs import by_answer, price_columns, priced_outcomes, row_prices
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Mask
from tallymark.core.prices import OUTCOME_NAMES, Prices
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Message
from tallymark.stats.resampling import widened
from tallymark.tasks.results import Classification
from tallymark.tasks.task import Model

# A column gives the truth away if one class has a value in it under this many times as often as the other.
_LEAST_FILLED = 0.5


class ByExpectedLoss(NamedTuple):
    outcomes: tuple[float, ...]
    cost: float
    # The standard errors by which its cost must differ from a threshold's, as money.
    margin: float

    def verdict(self, cost_of_threshold: float) -> str:
        gain = cost_of_threshold - self.cost
        if abs(gain) <= self.margin or math.isclose(cost_of_threshold, self.cost):
            return "unsure"
        return "better" if gain > 0 else "worse"


@dataclass(frozen=True, eq=False)
class _Rule:
    prices: Prices
    # The periods that it is tried on, with their unit. With none, it is tried on all the rows.
    latest: Mapping[str, int]
    unit: str

    def is_tried(self, rows: Rows) -> Mask:
        return sides_of(self.latest, self.unit, rows) == 1 if self.latest else np.ones(len(rows), bool)

    def flags(self, rows: Rows) -> Mask:
        classes = rows.coding.classes
        assert classes
        assert classes.positive is not None
        # Where low scores are positive, they run from −1 to 0 once they are oriented.
        probability = rows.scores_of(classes.positive).astype(np.float64) + classes.is_reversed
        tp, fp, fn, tn = row_prices(self.prices, rows)
        return np.asarray(probability * (fn - tp) > (1 - probability) * (fp - tn))

    def outcomes(self, rows: Rows) -> Floats:
        tried = rows.take(np.flatnonzero(self.is_tried(rows)))
        return priced_outcomes(tried, self.flags(tried))

    def influences(self, positive: int, weight: float, rows: Rows) -> Iterator[Floats]:
        """On its cost less that of the model's threshold. They are not centred, which errs a little high."""
        if_flagged, if_passed = by_answer(row_prices(self.prices, rows), rows)
        changed = self.flags(rows).astype(np.float64) - (rows.predicted == positive)
        yield changed * (if_flagged - if_passed) * self.is_tried(rows) * weight


def by_expected_loss(model: Model, result: Classification, latest: list[str]) -> ByExpectedLoss | Message:
    """Or else why it cannot be tried. `latest` are the periods that are held out, if any."""
    data, prices, positive = model.data, result.prices, result.classes.positive
    assert data.rows
    assert data.coding.scores
    assert prices
    assert positive is not None
    if not data.coding.scores.in_unit_range:
        return Message("cutoff.by_loss.needs_probabilities")
    filled = data.rows.fold(partial(_filled, positive), operator.add)
    shares = filled[:, :-1] / filled[:, -1:]
    for name, own in zip(OUTCOME_NAMES, shares.T, strict=True):
        if own.min() < _LEAST_FILLED * own.max():
            return Message("cutoff.by_loss.gives_truth_away", column=prices.columns[name])
    rule = _Rule(prices, dict.fromkeys(latest, 1), result.timeline.unit if result.timeline else "")
    outcomes, size = data.rows.fold(rule.outcomes, operator.add), data.sizes[WHOLE]
    (spread,) = data.spreads({WHOLE: partial(rule.influences, positive, size.weight)})[WHOLE]
    margin = spread.error * widened(data.settings.confidence, size.units)
    return ByExpectedLoss(tuple(outcomes.tolist()), float(cost_of(prices, *outcomes)), margin)


def _filled(positive: int, rows: Rows) -> Floats:
    """For the positives and for the rest: the cases that have a value in each outcome's column, and all cases."""
    is_positive, cases = rows.is_of_class(positive), rows.batch.amount("cases")
    lines = np.vstack([price_columns(rows) != 0, np.ones(len(rows))]) * cases
    return np.array([lines[:, side].sum(axis=1) for side in (is_positive, ~is_positive)])
