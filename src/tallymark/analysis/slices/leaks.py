"""The columns that a search passes over, as their slices would say nothing about where the model is weak."""

import re
from functools import cached_property

import numpy as np

from tallymark.analysis.grading import errors_in
from tallymark.analysis.slices.conditions import Bands, Searched, Values
from tallymark.analysis.slices.sample import SearchSample
from tallymark.core.arrays import Floats, Integers
from tallymark.data.roles.names import MAIN_ROLES, has_usual_name, is_id_name, names_confidence, role_in_words

# A column gives a class away if knowing it removes this share of the mistakes of always naming the commonest class.
_GIVES_AWAY = 0.9
# A lower share is enough if the column also makes under half as many mistakes as the model does.
_KNOWS_TOO_MUCH = 0.6
# A number is a copy of another from this rank correlation on, or from the lower one if its name says so too.
_COPY, _NAMED_COPY = 0.98, 0.7
# A copy of a predicted quantity is usually within this share of its standard deviation.
_SAME_SCALE = 0.25
# From this correlation, or this share of mistakes removed, a column that looks like a model's is taken for one.
_RIVAL = 0.5
# Text is an id if its common values cover under this share of the cases, or under the second if its name says so.
_LEAST_COVERED, _COVERED_BY_IDS = 0.1, 0.9
_ROWS_RANKED, _FEWEST_IN_A_LEVEL, _MOST_CELLS = 5000, 5, 10**7
_OF_MISTAKES = re.compile("correct|right|wrong|err|resid|loss|diff|match|hit|miss|outcome|result|ошиб|верн|совпа|откл")


class Leaks:
    def __init__(self, sample: SearchSample) -> None:
        self._rows, self._cases = sample.rows, sample.cases
        # A sample favours the mistakes, so ranks are taken on rows that are drawn from it by their cases.
        passed = np.cumsum(self._cases)
        self._ranked = np.unique(passed.searchsorted(np.linspace(0, passed[-1], _ROWS_RANKED, endpoint=False), "right"))

    def reason(self, column: Searched, levels: Integers) -> str | None:
        """It is "id", "constant", "truth", "prediction" or "mistakes". None for a column that is fit to search."""
        least = _COVERED_BY_IDS if is_id_name(column.name) else _LEAST_COVERED
        if isinstance(column, Values) and column.covered < least:
            return "id"
        if not len(column.every_run.starts) or levels.min() == levels.max():
            return "constant"
        if isinstance(column, Bands) and not column.is_dates:
            numbers = self._rows.batch.numbers(column.role)[self._ranked]
            if _numbers_rows(numbers):
                return "id"
            if found := self._copied(column.name, numbers):
                return found
        return None if self._rows.coding.classes is None else self._given_away(column, levels)

    def _copied(self, name: str, numbers: Floats) -> str | None:
        if names_confidence(name):
            return "prediction"
        is_named = role_in_words(name) or any(has_usual_name(name, role) for role in MAIN_ROLES)
        if not (is_known := ~np.isnan(numbers)).any():
            return None
        ranks = _ranks(numbers[is_known])
        alike = [(_correlation(ranks, others[is_known]), reason) for reason, others in self._ranks_of_model]
        strength, reason = max(alike, default=(0, None))
        is_telling = _OF_MISTAKES.search(name.lower()) if reason == "mistakes" else is_named
        # Another model's probabilities would only show that the doubtful cases are the hard ones.
        is_rival = self._rows.coding.scores and reason == "prediction" and _are_probabilities(numbers[is_known])
        if is_rival and strength >= _RIVAL:
            return reason
        if reason == "prediction" and self._rows.coding.is_regression and not is_named:
            # A model's main input follows its predictions too, but on a scale of its own.
            predicted = self._rows.predicted[self._ranked][is_known]
            if np.median(np.abs(numbers[is_known] - predicted)) > _SAME_SCALE * np.std(predicted):
                return None
        return reason if strength >= (_NAMED_COPY if is_telling else _COPY) else None

    @cached_property
    def _ranks_of_model(self) -> list[tuple[str, Floats]]:
        rows = self._rows.take(self._ranked)
        if rows.coding.labels:
            found = [("mistakes", errors_in(rows))]
        elif rows.coding.is_regression:
            errors = errors_in(rows)
            with np.errstate(all="ignore"):
                of_errors = [errors, np.copysign(errors, rows.predicted - rows.truth), errors / np.abs(rows.truth)]
            found = [("truth", rows.truth), ("prediction", rows.predicted), *(("mistakes", each) for each in of_errors)]
        elif rows.coding.scores is None:
            found = []
        else:
            scores = rows.batch.scores
            own = scores[0] if len(scores) <= 2 else scores.max(axis=0)
            found = [("prediction", own), ("prediction", np.abs(own - 0.5))]
            positive = rows.coding.classes.positive if rows.coding.classes else None
            if positive is not None and positive in rows.coding.scores.columns:
                found.append(("mistakes", np.abs(rows.is_of_class(positive) - rows.scores_of(positive))))
        return [(reason, _ranks(numbers)) for reason, numbers in found]

    def _given_away(self, column: Searched, levels: Integers) -> str | None:
        truth, predicted, wrong = self._classes
        left, of_guess = self._mistakes_left(levels, truth)
        of_model = float(self._cases @ wrong)
        if left < (1 - _GIVES_AWAY) * of_guess or (left < (1 - _KNOWS_TOO_MUCH) * of_guess and 2 * left < of_model):
            return "truth"
        # A column may well tell the wrong rows from the right ones because it is where the model fails.
        left, of_guess = self._mistakes_left(levels, wrong)
        if _OF_MISTAKES.search(column.name.lower()) and left < (1 - _GIVES_AWAY) * of_guess:
            return "mistakes"
        left, of_guess = self._mistakes_left(levels, predicted)
        return (
            "prediction" if left < (1 - (_RIVAL if self._holds_classes(column) else _GIVES_AWAY)) * of_guess else None
        )

    def _holds_classes(self, column: Searched) -> bool:
        classes = self._rows.coding.classes
        if classes is None or not isinstance(column, Values):
            return False
        return all(classes.find(value) is not None for value in column.values if value)

    @cached_property
    def _classes(self) -> tuple[Integers, Integers, Integers]:
        truth, predicted = self._rows.truth.astype(np.intp), self._rows.predicted.astype(np.intp)
        return truth, predicted, (truth != predicted).astype(np.intp)

    def _mistakes_left(self, levels: Integers, classes: Integers) -> tuple[float, float]:
        """Of naming each level's commonest class, and of naming that of all the rows (Goodman and Kruskal's lambda)."""
        count, size = int(classes.max()) + 1, int(levels.max()) + 1
        if count * size > _MOST_CELLS:
            return 0, 0
        table = np.bincount(levels.astype(np.intp) * count + classes, self._cases, size * count).reshape(size, count)
        # A level of a few cases would seem to tell their class by chance.
        table = table[table.sum(axis=1) >= _FEWEST_IN_A_LEVEL]
        total = table.sum()
        if 2 * total < self._cases.sum():
            return 0, 0
        return float(total - table.max(axis=1).sum()), float(total - table.sum(axis=0).max())


def _numbers_rows(numbers: Floats) -> bool:
    """Whether they are whole, and each is larger than the one before, as the numbers of rows are."""
    return len(numbers) > _FEWEST_IN_A_LEVEL**2 and bool((np.diff(numbers) >= 1).all() and not (numbers % 1).any())


def _are_probabilities(numbers: Floats) -> bool:
    return bool(len(numbers) and numbers.min() >= 0 and numbers.max() <= 1 and (numbers % 1).any())


def _ranks(numbers: Floats) -> Floats:
    """Equal numbers share their mean rank."""
    _, indices, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[indices])


def _correlation(first: Floats, second: Floats) -> float:
    """Sign aside. It is 0 for too few rows to tell."""
    if len(first) < _FEWEST_IN_A_LEVEL**2 or not (np.ptp(first) and np.ptp(second)):
        return 0.0
    return abs(float(np.corrcoef(first, second)[0, 1]))
