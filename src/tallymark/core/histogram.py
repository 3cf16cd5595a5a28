"""How much of the data has each value, to five significant digits. Histograms add, and stay small on any data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.floats import widened

_DIGITS = 5
# Values nearer to 0 than this, or further from it than its inverse, are not told apart.
_SMALLEST = 1e-100


@dataclass(frozen=True, eq=False)
class Histogram:
    # Each is the start of a narrow band, and they ascend.
    values: Floats
    amounts: Floats

    @classmethod
    def of(cls, numbers: Floats, weights: Floats | None = None) -> Histogram:
        """NaN is left out."""
        is_number = ~np.isnan(numbers)
        return cls._pooled(_rounded_down(numbers[is_number]), None if weights is None else weights[is_number])

    @classmethod
    def _pooled(cls, values: Floats, weights: Floats | None) -> Histogram:
        if weights is None:
            distinct, counts = np.unique(values, return_counts=True)
            return cls(distinct, counts.astype(np.float64))
        distinct, indices = np.unique(values, return_inverse=True)
        return cls(distinct, np.bincount(indices, weights, len(distinct)).astype(np.float64))

    def __add__(self, other: Histogram) -> Histogram:
        return Histogram._pooled(np.append(self.values, other.values), np.append(self.amounts, other.amounts))

    def in_bands(self, edges: Sequence[float]) -> Floats:
        """The amount in each band. A value that is at an edge belongs to the band above it."""
        bands = np.searchsorted(edges, self.values, "right")
        return np.bincount(bands, self.amounts, len(edges) + 1).astype(np.float64)

    def edges(self, count: int) -> list[float]:
        """Round numbers that cut the data into about so many bands of about one size."""
        # A very common value, such as 0, fills only one band, and the others share the rest.
        largest, taken = np.sort(self.amounts)[::-1][: count - 1], np.arange(min(count - 1, len(self.amounts)) + 1)
        size = ((self.amounts.sum() - np.append(0, largest.cumsum())) / (count - taken)).min()
        if size <= 0:
            return list(self.values[1:].tolist())
        return Histogram(self.values, self.amounts.clip(max=size)).edges_near(np.arange(1, count) / count, 0.3 / count)

    def edges_near(self, shares: Iterable[float], slack: float) -> list[float]:
        """For each share, the roundest number that has that share of the data under it, give or take the slack."""
        if len(self.values) < 2:
            return []
        passed, last = np.cumsum(self.amounts) / self.amounts.sum(), len(self.values) - 1
        # By the index of the first value above the edge, so that no band is empty.
        found: dict[int, float] = {}
        for share in shares:
            low, middle, high = passed.searchsorted([share - slack, share, share + slack]).clip(max=last).tolist()
            # One value that fills the whole stretch gets a band of its own.
            for start, stop in [(low, high)] if low < high else [(low - 1, low), (low, low + 1)]:
                if start >= 0 and stop <= last:
                    edge = _roundest(self.values.item(start), self.values.item(stop), self.values.item(middle))
                    found.setdefault(int(self.values.searchsorted(edge)), edge)
        return sorted(found.values())


def rounded_edge(number: float) -> float:
    """The highest edge up to this number at which a histogram can be cut."""
    return float(_rounded_down(np.array([float(number)]))[0])


def _rounded_down(numbers: Floats) -> Floats:
    wide = widened(numbers).clip(-1 / _SMALLEST, 1 / _SMALLEST)
    places = _DIGITS - 1 - np.floor(np.log10(np.maximum(np.abs(wide), _SMALLEST)))
    up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
    # Rounding to the nearest and then stepping back is exact where a floor is not: 0.29 · 100 is under 29 in floats.
    nearest = np.rint(wide * up / down)
    return np.asarray((nearest - (nearest * down / up > wide)) * down / up + 0.0)


def _roundest(low: float, high: float, near: float) -> float:
    """Of the numbers over `low` and up to `high`."""
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top + 1, top - _DIGITS - 1, -1):
        for times in (5, 1):
            step = times * 10.0**power
            counts = (round(near / step) + shift for shift in (0, 1, -1))
            for value in (float(f"{count * times}e{power}") for count in counts):
                if low < value <= high:
                    return value
    return high
