"""Why a loss is infinite: the first row in which the model was certain, and wrong."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.measures.means import MeanTerms
from tallymark.catalogue.measures.rows import Coding, Rows
from tallymark.core.dataset import merge_by_key
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Message
from tallymark.data.parts.survey import Input
from tallymark.tasks.classification import binned

# For each group, its first such row: its order in the input, its true class, and its name if that is known.
Misses = Mapping[int, tuple[tuple[int, ...], int, Message | None]]


class CertainMisses:
    """The input is read again for this only if some loss has turned out infinite."""

    def __init__(self, given: Input, coding: Coding, terms: MeanTerms, is_binned: bool) -> None:
        self._given, self._coding, self._terms, self._is_binned = given, coding, terms, is_binned
        self._found: dict[str, Misses] = {}

    def reason(self, metric: Definition, group: int) -> Message:
        if metric.name not in self._found:
            self._found[metric.name] = self._find(metric)
        _, index, row = self._found[metric.name][group]
        label = self._terms.columns.names[index]
        if row is None:
            return Message("reasons.certain_and_wrong", label=label)
        return Message("reasons.certain_and_wrong_in_row", row=row, label=label)

    def _find(self, metric: Definition) -> Misses:
        if self._is_binned or self._given.parts is None:
            return binned.certain_misses(self._given.summary, self._coding, self._terms, metric)
        return self._given.parts.map(self._coding.rows).fold(partial(_certain_misses, self._terms, metric), _earliest)


def _certain_misses(terms: MeanTerms, metric: Definition, rows: Rows) -> Misses:
    truth, place = rows.truth, rows.batch.place
    missed = np.flatnonzero(np.isinf(terms.of_rows(metric, truth, rows.batch.scores)))
    firsts = {WHOLE: missed[0]} if len(missed) else {}
    if rows.segments is not None:
        groups, indices = np.unique(rows.segments[missed], return_index=True)
        firsts |= dict(zip(groups.tolist(), missed[indices], strict=True))
    return {
        group: ((*rows.batch.number, int(row)), int(truth[row]), place and place(int(row))[1])
        for group, row in firsts.items()
    }


def _earliest(first: Misses, second: Misses) -> Misses:
    return merge_by_key(lambda one, other: other if other[0] < one[0] else one, first, second)
