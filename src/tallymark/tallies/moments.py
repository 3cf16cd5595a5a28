"""Moments of row terms: one small state for each aggregate that the formulas ask for."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from tallymark.arrays import Floats
from tallymark.formula import Aggregate, Expr, compute
from tallymark.tallies.parallel import in_blocks


@dataclass(frozen=True, eq=False)
class Moments:
    weight: float
    states: Mapping[Aggregate, Any]

    @classmethod
    def of(cls, wanted: Sequence[Aggregate], columns: Mapping[Expr, Floats | float], weights: Floats | None) -> Moments:
        """A column may be one number, which then stands in every row."""
        length = max(np.size(column) for column in columns.values())

        def tally_block(rows: slice) -> Moments:
            known = {
                name: column[rows].astype(np.float64, copy=False) if isinstance(column, np.ndarray) else column
                for name, column in columns.items()
            }
            size, shares = rows.stop - rows.start, None if weights is None else weights[rows]
            with np.errstate(all="ignore"):
                states = {
                    aggregate: _REDUCERS[aggregate.how].start(
                        np.broadcast_to(compute(aggregate.term, known), size), shares
                    )
                    for aggregate in wanted
                }
            return cls(float(size if shares is None else shares.sum()), states)

        return reduce(operator.add, in_blocks(tally_block, length))

    def __add__(self, other: Moments) -> Moments:
        states = {key: _REDUCERS[key.how].merge(state, other.states[key]) for key, state in self.states.items()}
        return Moments(self.weight + other.weight, states)

    def value(self, aggregate: Aggregate) -> float:
        return _REDUCERS[aggregate.how].finish(self.states[aggregate], self.weight)

    def sum_of(self, mean: Aggregate) -> float:
        """The weighted sum behind a mean."""
        return float(self.states[mean])

    def values(self) -> dict[Expr, Any]:
        return {aggregate: self.value(aggregate) for aggregate in self.states}


def _weighted_sum(terms: Floats, weights: Floats | None) -> float:
    return float((terms if weights is None else terms * weights).sum())


class _Spread(NamedTuple):
    """Squared deviations from the mean. The mean is kept as an offset from one of the values, so that a large
    common part costs no digits and a constant column has a spread of exactly 0."""

    weight: float
    anchor: float
    offset: float
    squares: float

    @classmethod
    def of(cls, terms: Floats, weights: Floats | None) -> _Spread:
        weight = float(len(terms) if weights is None else weights.sum())
        shifted = terms - terms[0]
        offset = _weighted_sum(shifted, weights) / weight
        return cls(weight, float(terms[0]), offset, _weighted_sum(np.square(shifted - offset), weights))

    def merged(self, other: _Spread) -> _Spread:
        weight = self.weight + other.weight
        gap = (other.anchor - self.anchor) + (other.offset - self.offset)
        share = other.weight / weight
        squares = self.squares + other.squares + gap * gap * self.weight * share
        return _Spread(weight, self.anchor, self.offset + gap * share, squares)


def _median(parts: Sequence[tuple[Floats, Floats | None]], total: float) -> float:
    """Where the weight divides evenly between two values, their mean: as if each row were repeated."""
    terms = np.concatenate([part for part, _ in parts])
    if all(weights is None for _, weights in parts):
        middle = len(terms) // 2
        terms.partition(middle)
        return float(terms[middle]) if len(terms) % 2 else float(terms[:middle].max()) / 2 + float(terms[middle]) / 2
    order = np.argsort(terms)
    weights = np.concatenate([np.ones(len(part)) if given is None else given for part, given in parts])[order]
    # Weights such as 0.1 + 0.2 against 0.3 divide evenly, though not in floats.
    slack = min(total * 1e-12, float(weights.min()) / 4)
    up_to, from_on = np.cumsum(weights), np.cumsum(weights[::-1])[::-1]
    lead = up_to - np.append(from_on[1:], 0)
    low, high = terms[order[[lead.searchsorted(-slack), lead.searchsorted(slack, side="right")]]].tolist()
    return float(low / 2 + high / 2)


class _Reducer(NamedTuple):
    start: Callable[[Floats, Floats | None], Any]
    merge: Callable[[Any, Any], Any]
    finish: Callable[[Any, float], float]


_REDUCERS = {
    "mean": _Reducer(_weighted_sum, operator.add, operator.truediv),
    "variance": _Reducer(_Spread.of, _Spread.merged, lambda spread, weight: spread.squares / weight),
    "min": _Reducer(lambda terms, _: float(terms.min()), min, lambda least, _: least),
    "max": _Reducer(lambda terms, _: float(terms.max()), max, lambda most, _: most),
    # The one state that grows with the rows.
    "median": _Reducer(lambda terms, weights: ((terms, weights),), operator.add, _median),
}
