"""A batch as the metrics see it: with classes and segments as numbers, now that the whole data has settled them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.kinds import Y_HAT, Y
from tallymark.catalogue.scores import ScoreColumns
from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.batch import CLUSTER, Batch, distinct
from tallymark.core.errors import DataError
from tallymark.core.formula import Expr, Var
from tallymark.core.further import role_of
from tallymark.core.kernels import Coded
from tallymark.core.kernels.coded import rows_of_each
from tallymark.core.kernels.sets import LabelSets, Overlap, sets_of_rows
from tallymark.core.labels import Classes
from tallymark.core.ranges import WHOLE

_SIDES = ("truth", "predicted")


@dataclass(frozen=True, eq=False)
class Coding:
    """What was settled for the whole data, and holds in every part of it."""

    # The group of each combination of the values in the segments' columns. It is empty if there are no segments.
    segments: Mapping[tuple[str, ...], int]
    classes: Classes | None = None
    scores: ScoreColumns | None = None
    # If there is one, the predicted class comes from it.
    threshold: float | None = None
    # Where each row has a set of them, these stand in place of the classes.
    labels: Classes | None = None

    @property
    def is_regression(self) -> bool:
        return self.classes is None and self.labels is None

    def rows(self, batch: Batch) -> Rows:
        if self.labels:
            sides = {role: self._settled(key) for role in _SIDES if isinstance(key := batch.keys[role], Coded)}
            return Rows(replace(batch, keys={**batch.keys, **sides}), self, {})
        lookups = {}
        for role in _SIDES:
            if self.classes and role in batch.keys:
                lookups[role] = self._lookup(self.classes.indices_of(batch.coded(role).spellings))
        return Rows(batch, self, lookups)

    def segments_in(self, batch: Batch) -> Integers | None:
        if not self.segments:
            return None
        columns = [batch.coded(role) for role in batch.roles("by")]
        firsts, indices = distinct(columns, len(batch))
        combinations = zip(*([each.spellings[code] for code in each.codes[firsts]] for each in columns), strict=True)
        try:
            return self._lookup([self.segments[values] for values in combinations])[indices]
        except KeyError:
            raise DataError("input_changed") from None

    def _settled(self, column: Coded) -> Coded:
        assert self.labels
        sets, names = LabelSets.spelled(column.spellings), self.labels.names
        return Coded(
            column.codes, sets if sets.labels == names else sets.relabelled(names, self.labels.indices_of(sets.labels))
        )

    @staticmethod
    def _lookup(numbers: list[int]) -> Integers:
        return np.array(numbers, np.int16 if max(numbers) < 2**14 else np.int32)


@dataclass(frozen=True, eq=False)
class Rows:
    """Nothing is worked out until it is asked for, so a block of the rows costs only its own share."""

    batch: Batch
    coding: Coding
    # For the truth and the predictions, the class of each spelling.
    lookups: Mapping[str, Integers]

    def __len__(self) -> int:
        return len(self.batch)

    def take(self, rows: Integers | slice) -> Rows:
        is_all = isinstance(rows, slice) and rows == slice(None)
        return self if is_all else Rows(self.batch.take(rows), self.coding, self.lookups)

    @property
    def truth(self) -> NDArray[Any]:
        """Each row's true class, or its true quantity."""
        return self._column("truth")

    @property
    def predicted(self) -> NDArray[Any]:
        coding = self.coding
        if coding.classes and coding.scores and coding.threshold is not None:
            positive = coding.classes.positive
            assert positive is not None
            scores = self.scores_of(positive)
            is_flagged: Mask = scores >= in_precision_of(scores, coding.scores.oriented(coding.threshold))
            return (is_flagged if positive == 1 else ~is_flagged).view(np.int8)
        if coding.scores and "predicted" not in self.batch.keys:
            likeliest: Integers = np.asarray(coding.scores.classes_by_column)[self.batch.scores.argmax(axis=0)]
            return likeliest
        return self._column("predicted")

    @cached_property
    def overlap(self) -> Overlap:
        """For sets of labels."""
        return Overlap.of(*(sets_of_rows(self.batch.coded(role)) for role in _SIDES))

    def quantities(self, variable: Expr) -> NDArray[Any]:
        """The column that a variable of a regression's formulas stands for."""
        assert isinstance(variable, Var)
        return self.batch.numbers({Y: "truth", Y_HAT: "predicted"}.get(variable) or role_of(variable))

    def is_of_class(self, index: int) -> Mask:
        codes, has_class = self.batch.coded("truth").codes, self.lookups["truth"] == index
        return np.asarray(codes == has_class.argmax() if has_class.sum() == 1 else has_class[codes])

    def scores_of(self, index: int) -> Floats:
        """This class's column, oriented so that it grows with the class."""
        columns = self.coding.scores
        assert columns
        return np.asarray(columns.oriented(self.batch.numbers(f"score:{columns.columns[index]}")))

    @cached_property
    def weights(self) -> Floats | None:
        """Each row's count times its weight; None where that is 1 throughout."""
        return self.batch.mass

    @cached_property
    def segments(self) -> Integers | None:
        return self.coding.segments_in(self.batch)

    def groups(self, wanted: Callable[[int], bool]) -> Iterator[tuple[int, Integers | slice]]:
        """Each wanted group that has rows here, with those rows."""
        if wanted(WHOLE):
            yield WHOLE, slice(None)
        for group, rows in enumerate(self._rows_of_segments):
            if len(rows) and wanted(group):
                yield group, rows

    def of_group(self, group: int) -> Rows:
        return self if group == WHOLE else self.take(self._rows_of_segments[group])

    @cached_property
    def _rows_of_segments(self) -> list[Integers]:
        return [] if self.segments is None else rows_of_each(self.segments)

    def cluster_keys(self, across_parts: bool) -> Integers:
        """A number for each row's cluster. To be the same in every part, it is a 64-bit hash of the cluster's name."""
        clusters = self.batch.coded(CLUSTER)
        if not across_parts:
            return clusters.codes
        names = (name.encode(errors="surrogatepass") for name in clusters.spellings)
        hashes = b"".join(hashlib.blake2b(name, digest_size=8).digest() for name in names)
        return np.frombuffer(hashes, "<u8")[clusters.codes]

    def _column(self, role: str) -> NDArray[Any]:
        key = self.batch.keys[role]
        return self.lookups[role][key.codes] if isinstance(key, Coded) else key


def in_precision_of(scores: Floats, threshold: float) -> Any:
    """A float32 score of 0.7 is at the threshold 0.7, and not just under it."""
    with np.errstate(over="ignore"):
        return scores.dtype.type(threshold)
