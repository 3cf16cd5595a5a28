"""Which rows are independent, how much each one counts, and how large that makes the sample."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels import Coded
from tallymark.core.kernels.counts import sums_by

Columns = Sequence[NDArray[Any]]
# Below this many cases of the rarer class, or of a regression, the methods made for large samples fall short.
FEWEST_CASES = 100
# With weights or clusters the sample's size is itself an estimate, and from fewer units than this a poor one.
FEWEST_UNITS = 25
# With fewer units than this, no method can be trusted for a metric that has no limits.
FEWEST_UNITS_UNLIMITED = 10


class Spread(NamedTuple):
    """Sums of the units' influences on a metric, squared and cubed."""

    variance: float
    cubes: float

    def plus(self, other: Spread) -> Spread:
        return Spread(self.variance + other.variance, self.cubes + other.cubes)

    def scaled(self, factor: float) -> Spread:
        """The spread of a metric that moves so many times as far."""
        return Spread(self.variance * factor * factor, self.cubes * factor * factor * factor)

    @property
    def error(self) -> float:
        return math.sqrt(self.variance)

    @property
    def skew(self) -> float:
        """Of the metric, not of the rows. It is 1/√k where k rows alone make the metric vary."""
        skew = self.cubes / self.variance / self.error if self.variance else 0.0
        return skew if math.isfinite(skew) else 0.0


def unbiased(variance: float, units: float) -> float:
    return variance * units / (units - 1)


@dataclass(frozen=True, eq=False)
class SampleSize:
    """How much one group of rows can tell."""

    # The rows of the source, the cases that they count, and the sum of those cases' weights.
    rows: int
    cases: float
    weight: float
    # How many independent units there are: the clusters, or else the cases.
    units: float
    # Kish's number: how many units of one size would tell as much.
    effective_units: float
    has_clusters: bool
    has_uneven_weights: bool
    # Whether a few heavy rows decide the variance, which is then a poor estimate.
    is_lopsided: bool
    # For each true class: its cases, their Kish's number, the units that have it, and the units that have another.
    class_cases: Floats
    class_effective: Floats
    units_with: Floats
    units_without: Floats

    @property
    def is_plain(self) -> bool:
        return not (self.has_clusters or self.has_uneven_weights)

    def rarer(self, index: int | None = None) -> tuple[float, float]:
        """The cases and their Kish's number: of the rarest class, or of the rarer of one class and the rest."""
        if index is None:
            return self._rarest
        cases, effective = (min(own[index], own.sum() - own[index]) for own in (self.class_cases, self.class_effective))
        return float(cases), float(effective)

    def is_small(self, index: int | None = None) -> bool:
        """Whether the methods that need a large sample fall short here. A regression counts as one class."""
        cases, effective = self.rarer(index)
        return cases < FEWEST_CASES or effective < FEWEST_UNITS or self.is_lopsided

    @cached_property
    def effective_in_classes(self) -> float:
        return float(self.class_effective.sum())

    @cached_property
    def _rarest(self) -> tuple[float, float]:
        is_present = self.class_cases > 0
        return float(self.class_cases[is_present].min()), float(self.class_effective[is_present].min())


class SetSize(SampleSize):
    """For rows of sets. What is said of classes is then of labels, which do not add up to the rows."""

    def rarer(self, index: int | None = None) -> tuple[float, float]:
        """Of all the rows, or of the rarer of those with one label and those without it."""
        if index is None:
            return self.cases, self.effective_units
        own = float(self.class_cases[index])
        if own <= self.cases / 2:
            return own, float(self.class_effective[index])
        return self.cases - own, (1 - own / self.cases) * self.effective_units


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows that are few enough to be held and drawn from."""

    # How many cases each row stands for.
    counts: Floats
    # The weight of each of a row's cases; None where all are equal.
    weights: Floats | None = None
    # Numbered from 0 in the order of their names, so that the order of the rows does not matter.
    clusters: Integers | None = None

    @classmethod
    def of(cls, counts: Floats, weights: Floats | None, clusters: Coded | None) -> Sample:
        if weights is not None:
            heaviest = weights.max()
            weights = None if weights.min() == heaviest else weights / heaviest
        numbers = None
        if clusters is not None:
            present = sorted(np.flatnonzero(clusters.rows_by_code).tolist(), key=clusters.spellings.__getitem__)
            renumbering = np.zeros(len(clusters.spellings), np.int64)
            renumbering[present] = np.arange(len(present))
            numbers = renumbering[clusters.codes]
        return cls(counts, weights, numbers)

    @cached_property
    def units(self) -> int:
        return int(self.counts.sum() if self.clusters is None else self.clusters.max() + 1)

    @cached_property
    def shares(self) -> Floats:
        """Each row's share of the whole."""
        return self.counts * self._case_shares

    def spread(self, influence: Floats) -> Spread:
        if self.clusters is not None:
            sums = sums_by(self.clusters, self.shares * influence, self.units)
            return Spread(float(sums.dot(sums)), float((sums * sums).dot(sums)))
        each = influence * self._case_shares
        squared = each * each * self.counts
        return Spread(float(squared.sum()), float(squared.dot(each)))

    def merged(self, columns: Columns) -> tuple[Sample, list[NDArray[Any]]]:
        """The distinct rows, sorted, so that a draw depends neither on row order nor on how rows are counted."""
        keys = [*columns, *(part for part in (self.weights, self.clusters) if part is not None)]
        order = np.lexsort(keys[::-1])
        differs = np.logical_or.reduce([key[order][1:] != key[order][:-1] for key in keys])
        starts = np.flatnonzero(np.append(True, differs))
        counts, first = np.add.reduceat(self.counts[order], starts), order[starts]
        weights = None if self.weights is None else self.weights[first]
        clusters = None if self.clusters is None else self.clusters[first]
        return Sample(counts, weights, clusters), [column[first] for column in columns]

    def resampled(self, times: int, seed: int) -> Floats:
        """The rows' shares in each of that many bootstrap samples."""
        random, units, size = np.random.default_rng(seed), self.units, len(self.counts)
        drawn: NDArray[Any]
        if self.clusters is None and size * 8 < units:
            drawn = random.multinomial(units, self.counts / units, times)
        else:
            owners = np.repeat(np.arange(size), self.counts.astype(int)) if self.clusters is None else np.arange(units)
            kinds = int(owners[-1]) + 1
            picks = owners[random.integers(0, units, (times, units))] + kinds * np.arange(times)[:, np.newaxis]
            drawn = sums_by(picks.ravel(), None, times * kinds).reshape(times, kinds)
        amounts = drawn * self._case_shares if self.clusters is None else drawn[:, self.clusters] * self.shares
        return np.asarray(amounts / amounts.sum(axis=1, keepdims=True))

    @cached_property
    def _case_shares(self) -> Floats:
        weights = np.ones(len(self.counts)) if self.weights is None else self.weights
        return np.asarray(weights / weights.dot(self.counts))
