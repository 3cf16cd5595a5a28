"""How wrong each row is: how surely or by how much, and what it adds to the rates by which slices are judged."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np

from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats
from tallymark.core.errors import OptionError
from tallymark.data.roles.names import names_confidence
from tallymark.stats.excess import LEAST_RATIO
from tallymark.tasks.results import Classification, Multilabel, Regression
from tallymark.tasks.task import Model


def errors_in(rows: Rows) -> Floats:
    """Each row's absolute error, or 1 for a wrong class and 0 for a right one, or how many labels are wrong."""
    if rows.coding.labels:
        _, added, missed = rows.overlap.by_row()
        return (added + missed).astype(np.float64)
    if rows.coding.classes is None:
        with np.errstate(over="ignore"):
            return np.asarray(np.abs(np.subtract(rows.predicted, rows.truth, dtype=np.float64)))
    return np.asarray(rows.truth != rows.predicted, np.float64)


@dataclass(frozen=True)
class Yardstick:
    """A rate: the sum of the rows' losses over the sum of their exposures."""

    # It is "error_rate", "fnr", "mae", "wape" or, for sets, "label_error_rate", which is 1 less micro F1.
    name: str
    # For "fnr", the class whose misses count.
    index_of_class: int | None = None

    def terms(self, rows: Rows) -> tuple[Floats, Floats]:
        """Each row's loss and exposure, times its weight."""
        loss, weights = errors_in(rows), rows.weights
        if self.index_of_class is not None:
            exposure = rows.is_of_class(self.index_of_class).astype(np.float64)
            loss *= exposure
        elif rows.coding.labels:
            exposure = (rows.overlap.truth.sizes + rows.overlap.predicted.sizes).astype(np.float64)
        else:
            exposure = np.abs(rows.truth, dtype=np.float64) if self.name == "wape" else np.ones(len(rows))
        return (loss, exposure) if weights is None else (loss * weights, exposure * weights)


def yardsticks_for(model: Model) -> list[Yardstick]:
    result = model.result
    if isinstance(result, Regression):
        return [Yardstick("wape" if _errors_grow_with_size(model, result) else "mae")]
    if isinstance(result, Multilabel):
        return [Yardstick("label_error_rate")]
    # Every case of a rare class could be missed, and the share of wrong answers would hardly move.
    return [Yardstick("error_rate"), *([] if result.rare_class is None else [Yardstick("fnr", result.rare_class)])]


@np.errstate(all="ignore")
def _errors_grow_with_size(model: Model, result: Regression) -> bool:
    """If they do, the slices with the largest errors would merely be those with the largest amounts."""
    assert model.data.rows
    sums = model.data.rows.fold(partial(_by_size_of_prediction, result.mean_size), operator.add)
    errors, sizes, _ = sums[:, 1] / sums[2, 1] / (sums[:, 0] / sums[2, 0])
    return bool(errors >= LEAST_RATIO and abs(np.log(errors / sizes)) < np.log(errors))


def _by_size_of_prediction(usual: float, rows: Rows) -> Floats:
    """The sums of the errors, of the true sizes and of the weights, for small predictions and for large ones."""
    is_large = np.abs(rows.predicted) > usual
    terms = (*Yardstick("wape").terms(rows), rows.weights)
    return np.array([np.bincount(is_large, each, 2) for each in terms], np.float64)


@dataclass(frozen=True)
class Sureness:
    """What orders the mistakes."""

    # It is "error", "labels", "probability", "score", "confidence", or "none" where the model gives only classes.
    by: str
    # For "score", the score that is least sure. For "confidence", the key of the column that has it.
    middle: float = 0
    role: str = ""

    @classmethod
    def of(cls, model: Model) -> Sureness:
        result, columns = model.result, model.data.coding.scores
        if not isinstance(result, Classification):
            return cls("labels" if isinstance(result, Multilabel) else "error")
        if result.confusion is None:
            raise OptionError("mistakes_need_threshold")
        if columns is None:
            carried = result.reading.carried
            named = (role for role, name in zip(carried.roles, carried.searched, strict=True) if names_confidence(name))
            role = next((role for role in named if role.startswith("numbers")), None)
            return cls("none") if role is None else cls("confidence", role=role)
        if columns.has_probabilities or columns.in_unit_range:
            return cls("probability")
        middle = float(np.nan_to_num(sum(columns.bounds) / 2)) if result.threshold is None else result.threshold
        return cls("score", float(columns.oriented(middle)))

    def of_rows(self, rows: Rows) -> tuple[Floats, Floats | None]:
        """A number that is larger for a worse mistake, and the score to show beside it."""
        batch, columns, classes = rows.batch, rows.coding.scores, rows.coding.classes
        if self.by == "confidence":
            return np.nan_to_num(batch.numbers(self.role).astype(np.float64), nan=-np.inf), batch.numbers(self.role)
        if columns is None or classes is None:
            return errors_in(rows), None
        positive = classes.positive
        if columns.has_probabilities and not (len(columns.columns) == 2 and positive in columns.columns):
            places = np.array([columns.columns.get(index, -1) for index in range(len(classes.names))])[rows.predicted]
            given = np.where(places >= 0, batch.scores[places, np.arange(len(rows))], 0)
            return given.astype(np.float64), given
        assert positive is not None
        scores, is_positive = rows.scores_of(positive), rows.is_of_class(positive)
        # An oriented probability lies from 0 to 1, or if low ones are positive, from −1 to 0.
        middle = float(columns.oriented(0.5)) if self.by == "probability" else self.middle
        return np.where(is_positive, -1.0, 1.0) * (scores.astype(np.float64) - middle), columns.oriented(scores)
