"""A column called label or class is the truth in some files, and the model's own answer in others."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from tallymark.core.arrays import Integers
from tallymark.core.errors import BLANK, ColumnError
from tallymark.core.text import Notice
from tallymark.data.roles.glances import MERIT_OF_A_MODEL, Glance, fit, is_cut_from, key_of, may_be_confidence
from tallymark.data.roles.lookup import name_for, other_columns
from tallymark.data.roles.names import has_usual_name, role_in_words
from tallymark.data.tables.column import Column
from tallymark.data.tables.profile import FEW_VALUES
from tallymark.data.tables.table import HEAD_ROWS, Table

# Fewer rows may be in perfect order, or all over a half, by chance.
_FEWEST_TELLING_ROWS = 10
# A column that agrees no better than this, over so many rows, is not put forward as the truth.
_MERIT_OF_CHANCE, _ROWS_THAT_SHOW_CHANCE = 0.05, 200
_ANY_MERIT = -1.0


class WeakTruth:
    def __init__(self, table: Table, columns: Mapping[str, Column], probabilities: Mapping[str, int]) -> None:
        """`columns` are the truth and the model's, read whole. `probabilities` are the places of the classes'."""
        self._table, self._probabilities = table, probabilities
        self._truth = columns["truth"]
        self._model = [columns[role] for role in ("predicted", "score") if role in columns]
        # The rows that are looked at; None for the first ones.
        self._rows: Integers | None = None

    def doubt(self, taken: Collection[int]) -> Notice | None:
        """Asks, where another column may be the truth. Warns, where none may but the column follows the scores."""
        label = self._glance(self._truth)
        if not label.holds_classes or label.holds_lists or any(len(each) != len(self._truth) for each in self._model):
            return None
        answer = next((column for column in self._model if self._glance(column).holds_classes), None)
        if answer is None:
            return self._beside_scores(taken)
        # The model's answer has its own column, so this one is in doubt only if it repeats that, or has other labels.
        said = self._glance(answer)
        if said.keys == label.keys and _are_equal(self._truth, answer):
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
                answers = [place for place, other in self._with_few_values(label, taken) if self._follows_scores(other)]
                self._ask(self._rivals(label, [*taken, *answers], MERIT_OF_A_MODEL), "truth_may_be_prediction")
            return None
        self._ask(self._rivals(label, taken, _ANY_MERIT), "truth_may_be_prediction")
        if len(label) < _FEWEST_TELLING_ROWS:
            return None
        respelt = [place for place, other in self._with_few_values(label, taken) if _pairs_off(other, label)]
        self._ask(dict.fromkeys(respelt, 1), "truth_may_be_prediction")
        return Notice.of("truth_may_be_prediction", column=self._truth.name)

    def _look_further(self) -> None:
        """In a sorted file, or one of rare events, the first rows mislead. Take rows of each class from all of it."""
        labels = self._truth.coded
        if len(labels) <= HEAD_ROWS or len(labels.spellings) > FEW_VALUES:
            return
        chosen, most = [], HEAD_ROWS // len(labels.spellings) - 2 * len(self._model)
        for code in range(len(labels.spellings)):
            if len(rows := np.flatnonzero(labels.codes == code)):
                chosen.append(rows[:: -(-len(rows) // most)])
                # The lowest and the highest score of each class tell whether a threshold parts the classes.
                for numbers in (np.nan_to_num(column.numbers[rows]) for column in self._model):
                    chosen.append(rows[[numbers.argmin(), numbers.argmax()]])
        self._rows = np.unique(np.concatenate(chosen))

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
            return any(is_cut_from(label, self._glance(place)) for place in self._probabilities.values())
        lines = {key_of(name): self._glance(place).numbers for name, place in self._probabilities.items()}
        highest = np.max(list(lines.values()), axis=0)
        return all(key in lines and lines[key][row] >= highest[row] for row, key in enumerate(label.keys) if key)

    def _is_confident(self, label: Glance) -> bool:
        return any(may_be_confidence(label, self._glance(column)) for column in self._model)

    def _with_few_values(self, like: Glance, taken: Collection[int]) -> Iterator[tuple[int, Glance]]:
        """Most unused columns are features with many values, and need no closer look."""
        for place in other_columns(self._table, taken):
            name = self._table.names[place]
            is_answer = has_usual_name(name, "predicted") or role_in_words(name) == "predicted"
            if not is_answer and len(set(self._table.first_cells(place))) <= 2 * len(like.values) + 3:
                yield place, self._glance(place)

    def _rivals(self, answer: Glance, taken: Collection[int], least_merit: float) -> dict[int, float]:
        """The unused columns with the answer's values, each with its worth as the truth."""
        fits = ((place, fit(other, answer)) for place, other in self._with_few_values(answer, taken))
        return {
            place: each.worth for place, each in fits if each and each.role == "predicted" and each.merit >= least_merit
        }

    def _ask(self, rivals: Mapping[int, float], wording: str) -> None:
        if not rivals:
            return
        table, places = self._table, sorted(rivals, key=rivals.__getitem__, reverse=True)
        is_chance = rivals[places[0]] < _MERIT_OF_CHANCE and len(self._truth) >= _ROWS_THAT_SHOW_CHANCE
        answer = {"truth": BLANK if is_chance else name_for(table, places[0])}
        details = {"source": table.title, "column": self._truth.name, "others": [table.names[at] for at in places]}
        raise ColumnError("two_could_be_truth", answer, wording, **details)


def _are_equal(first: Column, second: Column) -> bool:
    codes: dict[str, int] = {}
    ours, theirs = (
        np.array([codes.setdefault(key_of(text), len(codes)) for text in labels.spellings], np.int32)[labels.codes]
        for labels in (first.coded, second.coded)
    )
    return np.array_equal(ours, theirs)


def _pairs_off(first: Glance, second: Glance) -> bool:
    """Whether two columns mostly agree, though not always, once each label of one has its partner in the other."""
    if not len(first.values) == len(second.values) > 1:
        return False
    commonest = Counter(zip(first.keys, second.keys, strict=True)).most_common(len(first.values))
    ours, theirs = zip(*(pair for pair, _ in commonest), strict=True)
    is_one_to_one = len({*ours}) == len({*theirs}) == len(first.values)
    return is_one_to_one and 2 / 3 <= sum(rows for _, rows in commonest) / len(first) < 1
