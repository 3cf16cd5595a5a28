"""A column called label or class is the truth in some files, and the model's own answer in others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tallymark.core.arrays import Integers, Mask
from tallymark.core.errors import BLANK, ColumnError
from tallymark.core.text import Notice
from tallymark.data.roles.glances import MERIT_OF_A_MODEL, Glance, fit, is_cut_from, key_of, may_be_confidence
from tallymark.data.roles.lookup import name_for, other_columns
from tallymark.data.roles.names import has_usual_name, role_in_words
from tallymark.data.roles.roles import Roles
from tallymark.data.rows.share import Share
from tallymark.data.tables.column import Column
from tallymark.data.tables.piece import Head
from tallymark.data.tables.profile import FEW_VALUES
from tallymark.data.tables.stack import stacked
from tallymark.data.tables.table import HEAD_ROWS, Table

# Fewer rows may be in perfect order, or all over a half, by chance.
_FEWEST_TELLING_ROWS = 10
# A column that agrees no better than this, over so many rows, is not put forward as the truth.
_MERIT_OF_CHANCE, _ROWS_THAT_SHOW_CHANCE = 0.05, 200
_ANY_MERIT = -1.0
_MAIN: tuple[str, ...] = ("truth", "predicted", "score")


def weak_truth_notices(model: Share, roles: Roles) -> list[Notice]:
    """Data in parts is judged by its first rows and a sample of the others, as one small table."""
    table, whole = model.table, model.whole
    if not whole.is_part:
        return _WeakTruth(table, model.columns, roles.probabilities).notices(roles.taken)
    if not whole.wants_remarks:
        return []
    indices = {role: model.indices[role] for role in _MAIN if role in model.columns}
    head, sample = Head(table, range(len(table.names))), _Sample({}, ())
    if len(table.first_cells(indices["truth"])) == HEAD_ROWS and _needs_more_rows(head, indices, roles):
        others = other_columns(table, roles.taken)
        few = [index for index in others if may_be_rival(table.first_cells(index))]
        wanted = [*few, *roles.probabilities.values()]
        columns = {index: model.columns[role] for role, index in indices.items()}
        columns |= zip(wanted, table.read([(index, "either") for index in wanted]), strict=True)
        sample = _Sample(columns, tuple(indices.values())).thinned()
    rule = partial(_judge_sample, head, indices, roles.probabilities, roles.taken)
    return whole.notices("weak truth", sample, rule)


def may_be_rival(first_cells: Sequence[str], classes: int = FEW_VALUES) -> bool:
    """Whether a column has few enough values to be the truth, allowing for other spellings and for gaps."""
    return len(set(first_cells)) <= 2 * classes + 3


@dataclass(frozen=True, eq=False)
class _Sample:
    """Some rows of each class, by the columns' places."""

    columns: Mapping[int, Column]
    # The indices of the truth and then of the model's columns.
    main: tuple[int, ...]

    def __add__(self, other: _Sample) -> _Sample:
        if not (self.columns and other.columns):
            return self if self.columns else other
        both = {index: stacked(own.name, [own, other.columns[index]]) for index, own in self.columns.items()}
        return _Sample(both, self.main).thinned()

    def thinned(self) -> _Sample:
        truth, *model = (self.columns[index] for index in self.main)
        if not len(truth) or len(truth.coded.present()) > FEW_VALUES:
            return _Sample({}, ())
        # One row in which a predicted label is not the true one shows that the columns are not copies.
        differing = [np.flatnonzero(_differ(truth, column))[:1] for column in model if Glance(column).holds_classes]
        rows = np.unique(np.concatenate([_rows_of_each_class(truth, model), *differing]))
        kept = {index: replace(column.take(rows), original=None, index=None) for index, column in self.columns.items()}
        return _Sample(kept, self.main)


def _needs_more_rows(head: Head, indices: Mapping[str, int], roles: Roles) -> bool:
    weak = _WeakTruth(head, {role: head.head(index) for role, index in indices.items()}, roles.probabilities)
    with suppress(ColumnError):
        weak.notices(roles.taken)
    return weak.has_looked_further


def _judge_sample(
    head: Head, indices: Mapping[str, int], probabilities: Mapping[str, int], taken: Collection[int], sample: _Sample
) -> list[Notice]:
    table = Head(head, range(len(head.names)), sample.columns)
    columns = {role: table.read([(index, "either")])[0] for role, index in indices.items()}
    return _WeakTruth(table, columns, probabilities).notices(taken)


def _rows_of_each_class(truth: Column, model: Sequence[Column]) -> Integers:
    labels = truth.coded
    codes = np.flatnonzero(labels.rows_by_code)
    chosen, most = [], HEAD_ROWS // len(codes) - 2 * len(model)
    for code in codes:
        rows = np.flatnonzero(labels.codes == code)
        chosen.append(rows[:: -(-len(rows) // most)])
        # The lowest and the highest score of each class tell whether a threshold parts the classes.
        for numbers in (np.nan_to_num(column.numbers[rows]) for column in model):
            chosen.append(rows[[numbers.argmin(), numbers.argmax()]])
    return np.unique(np.concatenate(chosen))


class _WeakTruth:
    def __init__(self, table: Table, columns: Mapping[str, Column], probabilities: Mapping[str, int]) -> None:
        """`columns` are the truth and the model's, read whole. `probabilities` are the indices of the classes'."""
        self._table, self._probabilities = table, probabilities
        self._truth = columns["truth"]
        self._model = [columns[role] for role in ("predicted", "score") if role in columns]
        # The rows that are looked at; None for the first ones.
        self._rows: Integers | None = None
        self.has_looked_further = False

    def notices(self, taken: Collection[int]) -> list[Notice]:
        return [notice] if (notice := self._doubt(taken)) else []

    def _doubt(self, taken: Collection[int]) -> Notice | None:
        """Asks, where another column may be the truth. Warns, where none may but the column follows the scores."""
        label = self._glance(self._truth)
        if not label.holds_classes or label.holds_lists or any(len(each) != len(self._truth) for each in self._model):
            return None
        answer = next((column for column in self._model if self._glance(column).holds_classes), None)
        if answer is None:
            return self._beside_scores(taken)
        # The model's answer has its own column, so this one is in doubt only if it repeats that, or has other labels.
        said = self._glance(answer)
        if said.keys == label.keys and not _differ(self._truth, answer).any():
            self._look_further()
            self._ask(self._rivals(self._glance(answer), taken, MERIT_OF_A_MODEL), "truth_may_be_prediction")
        elif not said.values & label.values:
            self._ask(self._rivals(said, taken, _ANY_MERIT), "truth_may_be_unrelated")
        return None

    def _beside_scores(self, taken: Collection[int]) -> Notice | None:
        label = self._glance(self._truth)
        if len(label.values) < 2 or self._follows_scores(label):
            self._look_further()
            label = self._glance(self._truth)
        if not (self._follows_scores(label) or self._is_confident(label)):
            # No score explains it, so it is hardly the model's answer. A feature with the same values is no rival,
            # and neither is a column that does follow the scores.
            if self._rows is None:
                answers = [index for index, other in self._with_few_values(label, taken) if self._follows_scores(other)]
                self._ask(self._rivals(label, [*taken, *answers], MERIT_OF_A_MODEL), "truth_may_be_prediction")
            return None
        self._ask(self._rivals(label, taken, _ANY_MERIT), "truth_may_be_prediction")
        if len(label) < _FEWEST_TELLING_ROWS:
            return None
        respelt = [index for index, other in self._with_few_values(label, taken) if _pairs_off(other, label)]
        self._ask(dict.fromkeys(respelt, 1), "truth_may_be_prediction")
        return Notice.of("truth_may_be_prediction", column=self._truth.name)

    def _look_further(self) -> None:
        """In a sorted file, or one of rare events, the first rows mislead. Take rows of each class from all of it."""
        self.has_looked_further = True
        if len(self._truth) > HEAD_ROWS and len(self._truth.coded.spellings) <= FEW_VALUES:
            self._rows = _rows_of_each_class(self._truth, self._model)

    def _glance(self, source: int | Column) -> Glance:
        if self._rows is None:
            return Glance.at(self._table, source)
        column = self._table.read([(source, "either")])[0] if isinstance(source, int) else source
        return Glance(column.take(self._rows))

    def _follows_scores(self, label: Glance) -> bool:
        """Whether these are the labels that a threshold, or the likeliest class, would give."""
        if any(is_cut_from(label, self._glance(column)) for column in self._model):
            return True
        if len(self._probabilities) < 3:
            return any(is_cut_from(label, self._glance(index)) for index in self._probabilities.values())
        lines = {key_of(name): self._glance(index).numbers for name, index in self._probabilities.items()}
        highest = np.max(list(lines.values()), axis=0)
        return all(key in lines and lines[key][row] >= highest[row] for row, key in enumerate(label.keys) if key)

    def _is_confident(self, label: Glance) -> bool:
        return any(may_be_confidence(label, self._glance(column)) for column in self._model)

    def _with_few_values(self, like: Glance, taken: Collection[int]) -> Iterator[tuple[int, Glance]]:
        """Most unused columns are features with many values, and need no closer look."""
        for index in other_columns(self._table, taken):
            name = self._table.names[index]
            is_answer = has_usual_name(name, "predicted") or role_in_words(name) == "predicted"
            if not is_answer and may_be_rival(self._table.first_cells(index), len(like.values)):
                yield index, self._glance(index)

    def _rivals(self, answer: Glance, taken: Collection[int], least_merit: float) -> dict[int, float]:
        """The unused columns with the answer's values, each with its worth as the truth."""
        fits = ((index, fit(other, answer)) for index, other in self._with_few_values(answer, taken))
        return {
            index: each.worth for index, each in fits if each and each.role == "predicted" and each.merit >= least_merit
        }

    def _ask(self, rivals: Mapping[int, float], wording: str) -> None:
        if not rivals:
            return
        table, indices = self._table, sorted(rivals, key=rivals.__getitem__, reverse=True)
        is_chance = rivals[indices[0]] < _MERIT_OF_CHANCE and len(self._truth) >= _ROWS_THAT_SHOW_CHANCE
        answer = {"truth": BLANK if is_chance else name_for(table, indices[0])}
        details = {"source": table.title, "column": self._truth.name, "others": [table.names[at] for at in indices]}
        choices = [*({"truth": name_for(table, index)} for index in indices), {"truth": self._truth.name}]
        raise ColumnError("two_could_be_truth", answer, wording, **details).offering(*choices)


def _differ(first: Column, second: Column) -> Mask:
    codes: dict[str, int] = {}
    ours, theirs = (
        np.array([codes.setdefault(key_of(text), len(codes)) for text in labels.spellings], np.int32)[labels.codes]
        for labels in (first.coded, second.coded)
    )
    return np.asarray(ours != theirs)


def _pairs_off(first: Glance, second: Glance) -> bool:
    """Whether two columns mostly agree, though not always, once each label of one has its partner in the other."""
    if not len(first.values) == len(second.values) > 1:
        return False
    commonest = Counter(zip(first.keys, second.keys, strict=True)).most_common(len(first.values))
    ours, theirs = zip(*(pair for pair, _ in commonest), strict=True)
    is_one_to_one = len({*ours}) == len({*theirs}) == len(first.values)
    return is_one_to_one and 2 / 3 <= sum(rows for _, rows in commonest) / len(first) < 1
