"""What the first rows of two columns show of how they are related. It guides questions, and never gives a metric."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Mask
from tallymark.core.kernels import Coded
from tallymark.core.labels import label_key, polarity
from tallymark.data.tables.column import Column
from tallymark.data.tables.missing import MissingWords
from tallymark.data.tables.profile import FEW_VALUES
from tallymark.data.tables.table import HEAD_ROWS, Table
from tallymark.data.tables.vectors import looks_like_list

# Confidences are often saved with two digits.
_ROUNDING = 0.011
# So close a fit is what a model has with its truth.
MERIT_OF_A_MODEL = 0.3


class Fit(NamedTuple):
    """How well a column would do as a model of a truth: 0 is chance, and 1 is perfect."""

    merit: float
    role: str

    @property
    def worth(self) -> float:
        """A perfect fit is more often the model's own answer, or a copy of it, than the truth."""
        return MERIT_OF_A_MODEL if self.merit > 1 - 1e-12 else self.merit


class Glance:
    """The first rows of one column."""

    def __init__(self, column: Column) -> None:
        # Without its original, which would be read whole to spell these few numbers.
        self._column = replace(column.take(np.arange(min(len(column), HEAD_ROWS))), original=None)

    @classmethod
    def at(cls, table: Table, source: int | Column) -> "Glance":
        return cls(table.head(source) if isinstance(source, int) else source)

    def __len__(self) -> int:
        return len(self._column)

    @cached_property
    def keys(self) -> list[str]:
        """Equal for one label in any spelling, and empty for a gap."""
        missing, coded = MissingWords(), self._column.coded
        keys = ["" if missing.may_be_missing(text) else key_of(text) for text in coded.spellings]
        return [keys[code] for code in coded.codes.tolist()]

    @cached_property
    def values(self) -> set[str]:
        return set(self.keys) - {""}

    @cached_property
    def numbers(self) -> Floats:
        return self._column.numbers.astype(np.float64)

    @cached_property
    def is_numeric(self) -> bool:
        return bool(2 * np.isfinite(self.numbers).sum() > sum(map(bool, self.keys)))

    @cached_property
    def holds_classes(self) -> bool:
        has_fractions = (np.floor(self.numbers) < self.numbers).any()
        if has_fractions and not isinstance(self._column.data, Coded):
            return False
        return not self.is_numeric or (len(self.values) <= FEW_VALUES and not has_fractions)

    @cached_property
    def holds_lists(self) -> bool:
        return isinstance(self._column.data, Coded) and looks_like_list(next(filter(None, self.keys), ""))

    def rows_of(self, key: str) -> Mask:
        return np.array([each == key for each in self.keys], bool)


def fit(truth: Glance, model: Glance) -> Fit | None:
    """None if the column could not be a model of that truth at all."""
    if len(truth) != len(model) or not truth.values or not model.values:
        return None
    if truth.holds_classes and model.holds_classes and 2 * len(truth.values & model.values) > len(model.values):
        return Fit(_kappa(truth.keys, model.keys), "predicted")
    if not model.is_numeric:
        return None
    known = np.isfinite(model.numbers)
    if len(truth.values) == 2 and truth.holds_classes:
        is_probability = 0 <= model.numbers[known].min() <= model.numbers[known].max() <= 1
        separation = _separation(truth, model)
        # Of two probabilities that mirror each other, the positive class's is wanted.
        is_usual = is_probability and (separation > 0 or truth.values != {"0", "1"})
        return Fit(abs(separation) * (1 if is_usual or abs(separation) == 1 else 0.5), "score")
    if not truth.is_numeric or not (known := known & np.isfinite(truth.numbers)).any():
        return None
    with np.errstate(all="ignore"):
        explained = 1 - np.mean((truth.numbers - model.numbers)[known] ** 2) / truth.numbers[known].var()
    return Fit(float(np.nan_to_num(explained, nan=0, neginf=-1)), "predicted")


def is_cut_from(labels: Glance, scores: Glance) -> bool:
    """Whether two labels are just what some threshold makes of the scores."""
    sides = _scores_by_label(labels, scores)
    return len(sides) == 2 and (sides[0].max() < sides[1].min() or sides[1].max() < sides[0].min())


def may_be_confidence(labels: Glance, scores: Glance) -> bool:
    """Whether the scores behave as the probability of each row's own label, as a fraction or in percent."""
    sides = _scores_by_label(labels, scores)
    if not sides or scores.holds_lists or max(side.max() for side in sides) > 100:
        return False
    lowest = _lowest(sides)
    if min(lowest) >= 1 / max(len(sides), 2) - _ROUNDING:
        return True
    # At a threshold t, one label has the scores from t up, and the other those from 1 − t up.
    return len(sides) == 2 and sum(lowest) >= 1 - _ROUNDING and not is_cut_from(labels, scores)


def is_plain_probability(labels: Glance, scores: Glance) -> bool:
    """Whether some threshold parts two labels, and the scores start too low to be the confidence in either."""
    return is_cut_from(labels, scores) and sum(_lowest(_scores_by_label(labels, scores))) < 1 - _ROUNDING


def _lowest(sides: list[Floats]) -> list[float]:
    """As fractions."""
    whole = 100 if max(side.max() for side in sides) > 1 else 1
    return [side.min() / whole for side in sides]


def key_of(text: str) -> str:
    key = label_key(text).lower()
    return key if (side := polarity(key)) is None or key == "-1" else str(int(side))


def _scores_by_label(labels: Glance, scores: Glance) -> list[Floats]:
    if len(labels) != len(scores) or len(labels.values) > FEW_VALUES or scores.holds_classes:
        return []
    sides = (scores.numbers[labels.rows_of(key) & np.isfinite(scores.numbers)] for key in sorted(labels.values))
    return [side for side in sides if len(side)]


def _kappa(first: list[str], second: list[str]) -> float:
    """Cohen's: the agreement beyond chance."""
    rows, counts = len(first), Counter(second)
    agreed = sum(map(str.__eq__, first, second)) / rows
    by_chance = sum(times * counts[key] for key, times in Counter(first).items()) / rows**2
    return (agreed - by_chance) / (1 - by_chance) if by_chance < 1 else 0.0


def _separation(truth: Glance, scores: Glance) -> float:
    """The share of pairs in which the later label has the higher score, less that in which it has the lower."""
    known = np.isfinite(scores.numbers)
    second, first = (np.sort(scores.numbers[truth.rows_of(key) & known]) for key in sorted(truth.values))
    ahead = second.searchsorted(first, "left") + second.searchsorted(first, "right")
    return float(ahead.sum()) / (len(first) * len(second)) - 1 if len(first) and len(second) else 0.0
