"""The weighted mean of one term a row, and its spread, as a state that merges."""

from __future__ import annotations

import math
from typing import NamedTuple

from tallymark.core.arrays import Floats
from tallymark.core.kernels.dot import plain_dot
from tallymark.stats.sample import Spread


class MeanSums(NamedTuple):
    """Weights are shares of any one total. A case's deviation is its term less the mean of this state."""

    weight: float
    total: float
    # Over the cases: the sums of weight² × deviation^j for j up to 2, and of weight³ × deviation^j for j up to 3.
    squares: tuple[float, ...] = ()
    cubes: tuple[float, ...] = ()

    @classmethod
    def of(cls, terms: Floats, shares: Floats | None, cases: Floats | None, with_spread: bool) -> MeanSums:
        """Each row has its share, which is 1 if none are given, and is made up of so many equal `cases`."""
        weight = float(len(terms) if shares is None else shares.sum())
        total = float(terms.sum() if shares is None else (terms * shares).sum())
        if not (with_spread and weight and math.isfinite(total)):
            return cls(weight, total)
        deviations = terms - total / weight
        if shares is None:
            squared = deviations * deviations
            sums = weight, 0.0, float(squared.sum())
            return cls(weight, total, sums, (*sums, plain_dot(squared, deviations)))
        each = shares if cases is None else shares / cases
        deviations *= each
        by_row, squared = shares * each, deviations * deviations if cases is None else deviations * deviations * cases
        squares = float(by_row.sum()), plain_dot(shares, deviations), float(squared.sum())
        cubes = (
            plain_dot(by_row, each),
            plain_dot(by_row, deviations),
            plain_dot(squared, each),
            plain_dot(squared, deviations),
        )
        return cls(weight, total, squares, cubes)

    @classmethod
    def of_powers(cls, powers: Floats) -> MeanSums:
        """From a saved tally's sums, where [i, j] is the sum of weight^(i+1) × term^j."""
        (weight, total, _, _), squares, cubes = powers.tolist()
        if not math.isfinite(total):
            return cls(weight, total)
        about_mean = _shifted(squares[:3], -total / weight)
        # What is left of equal terms is the noise of floats.
        if about_mean[2] <= 1e-13 * squares[2] < math.inf:
            return cls(weight, total, (squares[0], 0.0, 0.0), (cubes[0], 0.0, 0.0, 0.0))
        return cls(weight, total, about_mean, _shifted(cubes, -total / weight))

    def in_units_of(self, unit: float) -> MeanSums:
        """The same with every weight divided by `unit`."""
        squares, cubes = (each / unit**2 for each in self.squares), (each / unit**3 for each in self.cubes)
        return MeanSums(self.weight / unit, self.total / unit, tuple(squares), tuple(cubes))

    def plus(self, other: MeanSums) -> MeanSums:
        if not (self.weight and other.weight):
            return self if self.weight else other
        weight, total = self.weight + other.weight, self.total + other.total
        if not (self.squares and other.squares):
            return MeanSums(weight, total)
        gaps = self.mean - total / weight, other.mean - total / weight

        def added(first: tuple[float, ...], second: tuple[float, ...]) -> tuple[float, ...]:
            return tuple(map(sum, zip(_shifted(first, gaps[0]), _shifted(second, gaps[1]), strict=True)))

        return MeanSums(weight, total, added(self.squares, other.squares), added(self.cubes, other.cubes))

    @property
    def mean(self) -> float:
        return self.total / self.weight

    @property
    def spread(self) -> Spread:
        return Spread(max(self.squares[2], 0), self.cubes[3]).scaled(1 / self.weight)


def _shifted(sums: tuple[float, ...] | list[float], gap: float) -> tuple[float, ...]:
    """From the sums of deviation^j, those of (deviation + gap)^j, by the binomial theorem."""
    zeroth, first, second, *third = sums
    shifted = zeroth, first + gap * zeroth, second + gap * (2 * first + gap * zeroth)
    return (*shifted, third[0] + gap * (3 * second + gap * (3 * first + gap * zeroth))) if third else shifted
