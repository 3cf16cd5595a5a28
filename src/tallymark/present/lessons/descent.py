"""The walk down the scores, in exact amounts."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from tallymark.analysis.thresholds import as_typed
from tallymark.catalogue.curves import at_every_score
from tallymark.catalogue.scores import ClassScores
from tallymark.core.arrays import Floats, Integers
from tallymark.core.formula import Number
from tallymark.core.formula.equation import Figure
from tallymark.core.formula.exact import work_out
from tallymark.core.kernels import SortedScores
from tallymark.core.text import Wording
from tallymark.present.document import number
from tallymark.present.lessons.amounts import Grain


class Descent:
    """A move for each distinct score, highest first. Place 0 of `up` and `across` is the start."""

    def __init__(
        self, positives: SortedScores, negatives: SortedScores, *, oriented: Callable[[Any], Any] = float
    ) -> None:
        """`oriented` gives a score back in the file's own units."""
        self._oriented = oriented
        weights = [side.weights for side in (positives, negatives) if side.weights is not None]
        self._scale = Grain(*weights).scale
        self.scores, up, across = at_every_score(*map(self._in_units, (positives, negatives)))
        self.up: Floats = np.append(0, up)
        self.across: Floats = np.append(0, across)
        self.moves = len(self.scores)
        self.height, self.width = self.amount(self.up[-1]), self.amount(self.across[-1])

    @property
    def is_whole(self) -> bool:
        return self._scale == 1

    @property
    def all_cells(self) -> Number:
        return work_out(self.height * self.width)

    @cached_property
    def cells_under(self) -> Number:
        return self._cells(np.diff(self.across), self.up[:-1], self.up[1:])

    @cached_property
    def tied_cells(self) -> Number:
        rises = np.diff(self.up)
        return self._cells(np.diff(self.across), rises, rises)

    def cells_after(self, moves: Integers) -> Floats:
        """Under the path so far, in floats."""
        gains = np.diff(self.across) * (self.up[:-1] + self.up[1:]) / 2
        return np.asarray(np.cumsum(gains)[moves - 1] / (self._scale or 1) ** 2)

    def amount(self, units: float) -> Number:
        return Number(Fraction(int(units), self._scale)) if self._scale else Number.typed(units, exact=not units)

    def at(self, move: int) -> tuple[Number, Number]:
        """The positives and the negatives passed after that many moves."""
        return self.amount(self.up[move]), self.amount(self.across[move])

    def made(self, move: int) -> tuple[Number, Number]:
        """How far up and across that move goes, counting from 1."""
        return self.amount(self.up[move] - self.up[move - 1]), self.amount(self.across[move] - self.across[move - 1])

    def gain(self, move: int) -> Number:
        span = slice(move - 1, move + 1)
        return self._cells(np.diff(self.across[span]), self.up[span][:1], self.up[span][1:])

    def score(self, move: int) -> Wording:
        score = self._oriented(as_typed(self.scores[move - 1]))
        return Figure(Number.typed(score), is_data=True) if np.isfinite(score) else number(score, "exact")

    def _cells(self, widths: Floats, lows: Floats, highs: Floats) -> Number:
        """The area of trapezoids."""
        if self._scale:
            kind = np.int64 if self.up[-1] * self.across[-1] < 2**61 else object
            width, low, high = (part.astype(np.int64).astype(kind, copy=False) for part in (widths, lows, highs))
            return Number(Fraction(int(width.dot(low + high)), 2 * self._scale**2))
        if not self.all_cells.value:
            return self.all_cells
        share = (widths / self.across[-1] * (lows / self.up[-1] + highs / self.up[-1])).sum() / 2
        return work_out(Number.typed(min(share, 1), exact=False) * self.all_cells)

    def _in_units(self, side: SortedScores) -> SortedScores:
        if side.weights is None or self._scale is None:
            return side
        return SortedScores(side.values, np.round(side.weights * self._scale))


class Descents:
    """Keeps the last walk, which on large data takes seconds and is often wanted again at once."""

    def __init__(self) -> None:
        self._last: dict[int, Descent] = {}

    def of(self, scores: ClassScores, index: int) -> Descent:
        if index not in self._last:
            self._last = {index: Descent(*scores.against_rest(index), oriented=scores.oriented)}
        return self._last[index]
