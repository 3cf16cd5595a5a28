"""Sets of labels, kept sparse: thousands of labels take no more room than the few that each row has."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, overload

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels.coded import Coded
from tallymark.core.kernels.confusion import Outcomes
from tallymark.core.kernels.counts import sums_by


@dataclass(frozen=True, eq=False)
class LabelSets(Sequence[str]):
    """It serves as the spellings of a `Coded` column. A set is spelled as a sorted JSON list, but only when asked.

    So rows of sets are pooled, joined and saved as any labels are, and rows in memory never become text.
    """

    labels: tuple[str, ...]
    # Where each set starts among the members, and where the last one ends.
    starts: Integers
    # The indices of each set's labels, in rising order.
    members: Integers

    @classmethod
    def of_lists(cls, lists: Sequence[Sequence[str]]) -> LabelSets:
        items = list(chain.from_iterable(lists))
        indices = {label: index for index, label in enumerate(dict.fromkeys(items))}
        members = np.fromiter(map(indices.__getitem__, items), np.int64, len(items))
        return cls._of_pairs(tuple(indices), np.fromiter(map(len, lists), np.intp, len(lists)), members)

    @classmethod
    def of_matrix(cls, matrix: Any, labels: Sequence[str]) -> LabelSets:
        """From indicators with a column for each label: a NumPy array, or any of SciPy's sparse ones."""
        if not hasattr(matrix, "tocsr"):
            rows, members = np.nonzero(matrix)
            return cls(tuple(labels), rows.searchsorted(np.arange(len(matrix) + 1)), members)
        matrix = matrix.tocsr()
        if not (matrix.has_canonical_format and matrix.data.all()):
            matrix = matrix.copy()
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
        return cls(tuple(labels), matrix.indptr, matrix.indices)

    @classmethod
    def spelled(cls, spellings: Sequence[str]) -> LabelSets:
        """From sets as this class spells them."""
        return spellings if isinstance(spellings, LabelSets) else cls.of_lists(json.loads(f"[{','.join(spellings)}]"))

    @classmethod
    def _of_pairs(cls, labels: tuple[str, ...], sizes: Integers, members: Integers) -> LabelSets:
        """A set's members may be in any order, and may repeat."""
        width = max(len(labels), 1)
        keys = np.sort(np.repeat(np.arange(len(sizes), dtype=np.int64) * width, sizes) + members)
        keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
        starts = keys.searchsorted(np.arange(len(sizes) + 1, dtype=np.int64) * width)
        return cls(labels, starts, (keys % width).astype(np.intp, copy=False))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return json.dumps(sorted(self.names_in(range(len(self))[index])), ensure_ascii=False)

    def names_in(self, index: int) -> list[str]:
        return [self.labels[member] for member in self.members[self.starts[index] : self.starts[index + 1]].tolist()]

    @property
    def sizes(self) -> Integers:
        return np.diff(self.starts)

    def relabelled(self, labels: tuple[str, ...], indices: Iterable[int]) -> LabelSets:
        """With each label replaced by that of its index among other labels. Several may become one."""
        return self._of_pairs(labels, self.sizes, np.array(list(indices), np.int64)[self.members])

    def take(self, indices: Integers) -> LabelSets:
        """These sets, in this order."""
        if len(indices) == len(self) and (len(self) < 2 or (indices[1:] > indices[:-1]).all()):
            return self
        firsts = self.starts[indices].astype(np.intp)
        sizes = self.starts[indices.astype(np.intp) + 1] - firsts
        starts = np.append(0, np.cumsum(sizes))
        return LabelSets(
            self.labels, starts, self.members[np.repeat(firsts - starts[:-1], sizes) + np.arange(starts[-1])]
        )

    def by_row(self, values: Any) -> Any:
        """For each set, the sum of these values of its labels."""
        sums = np.add.reduceat(np.append(values.take(self.members), values.dtype.type(0)), self.starts[:-1])
        sums[self.starts[1:] == self.starts[:-1]] = 0
        return sums

    def by_label(self, weights: Floats | None = None) -> Floats:
        """For each label, the sum of the weights of the sets that have it."""
        terms = None if weights is None else np.repeat(weights, self.sizes)
        return sums_by(self.members, terms, len(self.labels)).astype(np.float64, copy=False)

    def keys(self) -> Integers:
        """One rising number for each label of each set."""
        width = max(len(self.labels), 1)
        kind = np.int32 if len(self) * width < 2**31 else np.int64
        keys: Integers = np.repeat(np.arange(0, len(self) * width, width, dtype=kind), self.sizes)
        np.add(keys, self.members, out=keys, casting="unsafe")
        return keys

    def shared_with(self, other: LabelSets) -> LabelSets:
        """Each set's labels that the other's set at the same place has too."""
        keys = np.concatenate([self.keys(), other.keys()])
        # Each half is in order already, and this kind of sort only merges them.
        keys.sort(kind="stable")
        shared = keys[1:].compress(keys[1:] == keys[:-1])
        rows = shared // len(self.labels)
        members = shared - rows * len(self.labels)
        if shared.itemsize > np.intp().itemsize:
            # In a browser an index has only 32 bits.
            rows, members = rows.astype(np.intp), members.astype(np.intp)
        starts = np.append(0, np.cumsum(np.bincount(rows, minlength=len(self))))
        return LabelSets(self.labels, starts, members)


def sets_of_rows(column: Coded) -> LabelSets:
    """A set for each row of a column whose spellings are sets."""
    return LabelSets.spelled(column.spellings).take(column.codes)


def as_column(sets: LabelSets) -> Coded:
    return Coded(np.arange(len(sets)), sets)


class Overlap(NamedTuple):
    """The true and the predicted sets of some rows, over the same labels, and what each pair shares."""

    truth: LabelSets
    predicted: LabelSets
    shared: LabelSets

    @classmethod
    def of(cls, truth: LabelSets, predicted: LabelSets) -> Overlap:
        return cls(truth, predicted, truth.shared_with(predicted))

    def by_row(self) -> tuple[Integers, Integers, Integers]:
        """Each row's TP, FP and FN."""
        found = self.shared.sizes
        return found, self.predicted.sizes - found, self.truth.sizes - found

    def by_label(self, weights: Floats | None = None) -> Outcomes:
        true, called, tp = (each.by_label() for each in self)
        counts = Outcomes(tp, called - tp, true - tp, len(self.truth) - true - called + tp)
        if weights is None:
            return counts
        true, called, tp = (each.by_label(weights) for each in self)
        amounts = tp, called - tp, true - tp, weights.sum() - true - called + tp
        # The subtraction leaves rounding error, and an outcome that no row has must be exactly 0.
        return Outcomes(*(np.maximum(amount, 0) * (count > 0) for amount, count in zip(amounts, counts, strict=True)))
