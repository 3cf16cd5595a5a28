"""Which rows are independent, and how much each one counts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.kernels import Coded
from tallymark.core.kernels.parallel import in_blocks

Columns = Sequence[NDArray[Any]]
_ALL = slice(None)


class Spread(NamedTuple):
    """Sums of the units' influences, squared and cubed."""

    variance: float
    cubes: float

    @classmethod
    def total(cls, parts: Sequence[Spread]) -> Spread:
        return cls(sum(part.variance for part in parts), sum(part.cubes for part in parts))

    @property
    def error(self) -> float:
        return math.sqrt(self.variance)

    @property
    def skew(self) -> float:
        """Of the metric, not of the rows. It is 1/√k where k rows alone make the metric vary."""
        skew = self.cubes / self.variance / self.error if self.variance else 0.0
        return skew if math.isfinite(skew) else 0.0


@dataclass(frozen=True, eq=False)
class Sample:
    size: int
    # How many cases each row stands for, and the weight of each of them. None where all are 1.
    counts: Floats | None = None
    weights: Floats | None = None
    # Numbered from 0 in the order of their names, so that the order of the rows does not matter.
    clusters: Integers | None = None
    # The rows that were pooled into these, which tell how large the sample really is.
    stands_for: Sample | None = None

    @classmethod
    def of(cls, size: int, counts: Floats | None, weights: Floats | None, clusters: Coded | None) -> Sample:
        if weights is not None:
            heaviest = weights.max()
            weights = None if weights.min() == heaviest else np.divide(weights, heaviest, dtype=np.float64)
        numbers = None
        if clusters is not None:
            present = sorted(np.flatnonzero(clusters.rows_by_code).tolist(), key=clusters.spellings.__getitem__)
            renumbering = np.zeros(len(clusters.spellings), np.int64)
            renumbering[present] = np.arange(len(present))
            numbers = renumbering[clusters.codes]
        return cls(size, None if counts is None else counts.astype(np.float64), weights, numbers)

    @property
    def is_plain(self) -> bool:
        return self.stands_for.is_plain if self.stands_for else self.weights is None and self.clusters is None

    @cached_property
    def cases(self) -> float:
        if self.stands_for:
            return self.stands_for.cases
        return self.size if self.counts is None else float(self.counts.sum())

    @cached_property
    def units(self) -> float:
        return self.cases if self.clusters is None else int(self.clusters.max()) + 1

    @cached_property
    def mass(self) -> Floats:
        """Each row's share of the whole."""
        amounts = self._counts(_ALL) * self._case_share(_ALL)
        return np.broadcast_to(amounts, self.size)

    @cached_property
    def squares(self) -> Floats:
        return self.mass * self._case_share(_ALL)

    def spread(self, influence: Floats, rows: slice = _ALL) -> Spread:
        """Rows may be taken a block at a time, unless they are in clusters."""
        if self.clusters is not None:
            sums = self.by_cluster(influence)
            return Spread(float(sums.dot(sums)), float((sums * sums).dot(sums)))
        if self.counts is None and self.weights is None:
            squared = influence * influence
            return Spread(
                float(squared.sum()) / self.size**2, float(np.einsum("i,i", squared, influence)) / self.size**3
            )
        each = influence * self._case_share(rows)
        squared = each * each * self._counts(rows)
        return Spread(float(squared.sum()), float(np.einsum("i,i", squared, each)))

    def by_cluster(self, influence: Floats | Mask) -> Floats:
        assert self.clusters is not None
        return np.asarray(np.bincount(self.clusters, self.mass * influence, int(self.units)), np.float64)

    def units_among(self, rows: Mask) -> float:
        if self.clusters is not None:
            return int(np.count_nonzero(self.by_cluster(rows)))
        return int(np.count_nonzero(rows)) if self.counts is None else float(self.counts[rows].sum())

    @cached_property
    def effective_units(self) -> float:
        """Kish's number: how many units of one size would tell as much."""
        if self.is_plain:
            return self.cases
        if self.clusters is not None:
            return 1 / self.spread(np.ones(self.size)).variance
        return 1 / sum(in_blocks(lambda rows: float(self.amounts(rows)[2].sum()), self.size))

    @cached_property
    def units_in_variance(self) -> float:
        """Kish's number for the squares of the weights."""

        def sums(rows: slice) -> list[float]:
            squares = self.amounts(rows)[2]
            return [squares.sum(), np.einsum("i,i", squares, np.square(self._case_share(rows)))]

        second, fourth = np.sum(in_blocks(sums, self.size), axis=0)
        return float(second**2 / fourth)

    def amounts(self, rows: slice) -> list[Floats]:
        """For a block of rows: their cases, `mass` and `squares`."""
        counts, each = np.broadcast_to(self._counts(rows), rows.stop - rows.start), self._case_share(rows)
        return [counts, counts * each, counts * each * each]

    def merged(self, columns: Columns) -> tuple[Sample, list[NDArray[Any]]]:
        """The distinct rows, sorted, so that a draw depends neither on row order nor on how rows are counted."""
        keys = [*columns, *(part for part in (self.weights, self.clusters) if part is not None)]
        order = np.lexsort(keys[::-1])
        differs = np.logical_or.reduce([key[order][1:] != key[order][:-1] for key in keys])
        starts = np.flatnonzero(np.append(True, differs))
        counts, first = np.add.reduceat(np.broadcast_to(self._counts(_ALL), self.size)[order], starts), order[starts]
        weights = None if self.weights is None else self.weights[first]
        clusters = None if self.clusters is None else self.clusters[first]
        return Sample(len(first), counts, weights, clusters), [column[first] for column in columns]

    def resampled(self, times: int, seed: int) -> Floats:
        """The rows' shares in each of that many bootstrap samples."""
        random, units = np.random.default_rng(seed), int(self.units)
        counts = np.broadcast_to(self._counts(_ALL), self.size)
        if self.clusters is None and self.size * 8 < units:
            drawn = random.multinomial(units, counts / units, times)
        else:
            owners = (
                np.arange(units) if self.clusters is not None else np.repeat(np.arange(self.size), counts.astype(int))
            )
            kinds = int(owners[-1]) + 1
            picks = owners[random.integers(0, units, (times, units))] + kinds * np.arange(times)[:, np.newaxis]
            drawn = np.bincount(picks.ravel(), minlength=times * kinds).reshape(times, kinds)
        amounts = drawn * self._case_share(_ALL) if self.clusters is None else drawn[:, self.clusters] * self.mass
        return np.asarray(amounts / amounts.sum(axis=1, keepdims=True))

    def _counts(self, rows: slice) -> Floats | float:
        return 1.0 if self.counts is None else self.counts[rows]

    def _case_share(self, rows: slice) -> Floats | float:
        return (1.0 if self.weights is None else self.weights[rows]) / self._total

    @cached_property
    def _total(self) -> float:
        if self.weights is None:
            return self.cases
        return float(self.weights.sum() if self.counts is None else np.einsum("i,i", self.weights, self.counts))
