"""Counts and weights as exact numbers."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache, cached_property

import numpy as np

from tallymark.catalogue.kinds import OUTCOMES, Definition
from tallymark.catalogue.over_classes import counts_invalid
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr, Number
from tallymark.core.formula.exact import work_out
from tallymark.core.kernels import Confusion
from tallymark.core.kernels.confusion import LabelCounts

_MOST_PLACES = 9
# Sums of floats are off by about this share at most, which under this total is far less than a unit.
_NOISE, _LARGEST_TOTAL = 1e-13, 1e11


class Grain:
    """The decimal place at which some amounts are all whole, if there is one.

    Weights of 0.1 and 0.2 add up to 0.30000000000000004 in floats. In tenths that is plainly 3.
    """

    def __init__(self, *parts: Floats) -> None:
        scales = (10**places for places in range(_MOST_PLACES + 1))
        self.scale = next((scale for scale in scales if _are_whole(parts, scale)), None)

    def number(self, amount: float) -> Number:
        """For any sum of the amounts."""
        if self.scale is None:
            return Number.typed(amount, exact=not amount)
        return Number(Fraction(round(float(amount) * self.scale), self.scale))


def _are_whole(parts: tuple[Floats, ...], scale: int) -> bool:
    total = sum(float(part.sum()) for part in parts) * scale
    noise = _NOISE if total < _LARGEST_TOTAL else 0
    if total > (2**53 if scale == 1 else _LARGEST_TOTAL):
        return False
    return all((np.abs(part * scale - np.round(part * scale)) <= part * scale * noise).all() for part in parts)


class Counts:
    """Each class's outcomes, in the numbers that the formulas take."""

    def __init__(self, counts: Confusion | LabelCounts) -> None:
        self._counts = counts
        self.number = cache(Grain(counts.amounts).number)
        self._worked: dict[tuple[object, ...], dict[tuple[float, ...], Number]] = {}

    @property
    def confusion(self) -> Confusion:
        """Sets of labels have none."""
        assert isinstance(self._counts, Confusion)
        return self._counts

    @cached_property
    def seen(self) -> list[int]:
        """The classes that the truth or the predictions have."""
        return [place for place in self.filled if place != self._counts.invalid]

    @cached_property
    def filled(self) -> list[int]:
        """Those classes, and the column of invalid answers if it has any."""
        tp, fp, fn, _ = self._counts.outcomes
        return np.flatnonzero(tp + fp + fn > 0).tolist()

    def summed_by(self, metric: Definition) -> list[int]:
        return self.filled if counts_invalid(metric) else self.seen

    def of(self, place: int) -> dict[Expr, Number]:
        return dict(zip(OUTCOMES, map(self.number, self._outcomes[place]), strict=True))

    def for_each(self, expression: Expr, places: Sequence[int], metric: Definition | None = None) -> list[Number]:
        """Its value for each class, with the metric's parameters.

        A page asks for the same values many times, and among thousands of classes many have the same outcomes.
        """
        parameters = typed_parameters(metric) if metric else {}
        worked = self._worked.setdefault((expression, *parameters.items()), {})
        for place in places:
            if (outcomes := self._outcomes[place]) not in worked:
                worked[outcomes] = work_out(expression, parameters | self.of(place))
        return [worked[self._outcomes[place]] for place in places]

    @cached_property
    def _outcomes(self) -> list[tuple[float, ...]]:
        return list(map(tuple, np.column_stack(self._counts.outcomes).tolist()))

    def known_for(self, metric: Definition, place: int) -> dict[Expr, Number]:
        """The class's outcomes and the metric's parameters: all that its expression takes."""
        return typed_parameters(metric) | self.of(place)


def typed_parameters(metric: Definition) -> dict[Expr, Number]:
    return {symbol: Number.typed(value) for symbol, value in metric.parameters.items()}
