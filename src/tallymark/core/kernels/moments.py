"""Moments of row terms: one small state for each aggregate that the formulas ask for."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.formula import Aggregate, Call, Expr, compute
from tallymark.core.kernels import parallel
from tallymark.core.kernels.dot import DOT_RUN, dot
from tallymark.core.kernels.parallel import blocks, on_all_cores

# With fewer, NumPy's loops across a row are so short that a transposed copy pays.
_MANY_OUTPUTS = 32


@dataclass(frozen=True, eq=False)
class Moments:
    weight: float
    states: Mapping[Aggregate, Any]

    @classmethod
    def of(cls, wanted: Sequence[Aggregate], columns: Mapping[Expr, Floats | float], weights: Floats | None) -> Moments:
        """A column may be one number, which then stands in every row.

        Columns may also be matrices, with a row's several outputs side by side. Each value is then an array.
        """
        length, *outputs = max(map(np.shape, columns.values())) or (1,)

        def tally_block(rows: slice) -> Moments:
            known = {
                name: _lines(column[rows]) if isinstance(column, np.ndarray) else column
                for name, column in columns.items()
            }
            size, shares = rows.stop - rows.start, None if weights is None else weights[rows]

            def terms(term: Expr) -> Floats:
                values: Floats = compute(term, known)
                return values if np.ndim(values) else np.broadcast_to(values, (*outputs, size))

            def state(aggregate: Aggregate) -> Any:
                match aggregate:
                    case Aggregate("mean", Call("square", root)):
                        return _sum_of_squares(terms(root), shares)
                return _REDUCERS[aggregate.how].start(terms(aggregate.term), shares)

            with np.errstate(all="ignore"):
                states = {aggregate: state(aggregate) for aggregate in wanted}
            return cls(float(size if shares is None else shares.sum()), states)

        # With little to work out, Python's cost for each block matters more than the cache, and threads pay late.
        is_light, width = len(wanted) <= 2, math.prod(outputs)
        block = parallel.BLOCK * (2 if is_light else 1)
        block = max(block // width, 16) if outputs else block
        block -= block % DOT_RUN if block > DOT_RUN else 0
        work = length * width // (32 if is_light else 1)
        with np.errstate(all="ignore"):
            return reduce(operator.add, on_all_cores(tally_block, blocks(length, block), work))

    def __add__(self, other: Moments) -> Moments:
        states = {key: _REDUCERS[key.how].merge(state, other.states[key]) for key, state in self.states.items()}
        return Moments(self.weight + other.weight, states)

    def value(self, aggregate: Aggregate) -> Any:
        with np.errstate(all="ignore"):
            return _REDUCERS[aggregate.how].finish(self.states[aggregate], self.weight)

    def sum_of(self, mean: Aggregate) -> float:
        """The weighted sum behind a mean."""
        return float(self.states[mean])

    def values(self) -> dict[Expr, Any]:
        return {aggregate: self.value(aggregate) for aggregate in self.states}


def _lines(block: Floats) -> Floats:
    """In float64, with the rows along the last axis."""
    if block.ndim == 2 and block.shape[1] < _MANY_OUTPUTS:
        return np.ascontiguousarray(block.T, np.float64)
    return block.T.astype(np.float64, copy=False)


def _plain(reduced: Any) -> Any:
    return reduced if np.ndim(reduced) else float(reduced)


def _weighted_sum(terms: Floats, weights: Floats | None) -> Any:
    if weights is None:
        return _plain(terms.sum(axis=-1))
    if not terms.flags.c_contiguous and terms.ndim == 2:
        return np.einsum("...i,...i->...", terms, weights)
    return _plain(dot(terms, weights))


def _sum_of_squares(roots: Floats, weights: Floats | None) -> Any:
    return _weighted_sum(roots, roots if weights is None else roots * weights)


class Deviations(NamedTuple):
    """Squared deviations from the mean. The mean is kept as an offset from one of the values, so that a large
    common part costs no digits and a constant column has a spread of exactly 0."""

    weight: float
    anchor: Any
    offset: Any
    squares: Any

    @classmethod
    def of(cls, terms: Floats, weights: Floats | None) -> Deviations:
        weight = float(terms.shape[-1] if weights is None else weights.sum())
        shifted = terms - terms[..., :1]
        offset = _weighted_sum(shifted, weights) / weight
        shifted -= np.expand_dims(offset, -1)
        return cls(weight, _plain(terms[..., 0].copy()), offset, _sum_of_squares(shifted, weights))

    def merged(self, other: Deviations) -> Deviations:
        weight = self.weight + other.weight
        gap = (other.anchor - self.anchor) + (other.offset - self.offset)
        share = other.weight / weight
        squares = self.squares + other.squares + gap * gap * self.weight * share
        return Deviations(weight, self.anchor, self.offset + gap * share, squares)


def _median(parts: Sequence[tuple[Floats, Floats | None]], total: float) -> Any:
    """Where the weight divides evenly between two values, their mean: as if each row were repeated."""
    if (first := parts[0][0]).ndim == 2:
        return np.array([_median([(lines[at], given) for lines, given in parts], total) for at in range(len(first))])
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
    finish: Callable[[Any, float], Any]


_REDUCERS = {
    "mean": _Reducer(_weighted_sum, operator.add, operator.truediv),
    "variance": _Reducer(Deviations.of, Deviations.merged, lambda spread, weight: spread.squares / weight),
    "min": _Reducer(lambda terms, _: terms.min(axis=-1), np.minimum, lambda least, _: _plain(least)),
    "max": _Reducer(lambda terms, _: terms.max(axis=-1), np.maximum, lambda most, _: _plain(most)),
    # The one state that grows with the rows.
    "median": _Reducer(lambda terms, weights: ((terms, weights),), operator.add, _median),
}
