"""One class against the rest in one group, once every range of its scores has been walked."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tallymark.catalogue.ranking import Block, Steps, sums_of
from tallymark.core.arrays import Floats, Integers, Mask

# With more steps than this, a search for scores in no order would miss the processor's cache at every turn.
_MOST_STEPS_IN_CACHE = 1 << 15


class ClassRanking:
    def __init__(self, blocks: Sequence[Block], positives: float, negatives: float) -> None:
        """The blocks run from the lowest scores up, and hold at least one positive."""
        self.sums, self.positives, self.negatives = sums_of(blocks), positives, negatives
        self._blocks = blocks

    @property
    def area_variances(self) -> list[float]:
        """From the positives and from the negatives, if the rows are independent."""
        area, spreads = self.sums.area(), [block.spread for block in self._blocks if block.spread]
        lost = self.sums.wrong_pairs / (self.sums.right_pairs + self.sums.wrong_pairs)
        return [
            sum(spread.area_of_positives.about(lost) for spread in spreads),
            sum(scatter.about(area) for spread in spreads for scatter in spread.area_of_negatives),
        ]

    @property
    def precision_variance(self) -> float:
        """Of the average precision, if the rows are independent."""
        mean, odds = self.sums.mean_precision(), self.negatives / self.positives
        variance = gained = lost = 0.0
        for spread in (block.spread for block in self._blocks if block.spread):
            variance += spread.precision_of_positives.about(mean - gained)
            variance += spread.precision_of_negatives.about(-lost) * odds * odds
            gained, lost = gained + spread.gain, lost + spread.loss
        return variance

    def placements(self, scores: Floats, is_positive: Mask) -> Floats:
        """DeLong's placement values: the share of the other side that each row is rightly ordered against."""
        return self._placements.take(self._slots(scores, is_positive))

    def area_influences(self, scores: Floats, is_positive: Mask) -> Floats:
        whole = self.positives + self.negatives
        factors = np.array([whole / self.negatives, whole / self.positives])
        return np.asarray(
            (self.placements(scores, is_positive) - self.sums.area()) * factors[is_positive.view(np.uint8)]
        )

    def precision_influences(self, scores: Floats, is_positive: Mask) -> Floats:
        return self._precision_influences.take(self._slots(scores, is_positive))

    @cached_property
    def _steps(self) -> Steps:
        parts, gained, lost = [], 0.0, 0.0
        for _, spread, steps in self._blocks:
            if spread and steps:
                parts.append(steps._replace(gains=steps.gains + gained, losses=steps.losses + lost))
                gained, lost = gained + spread.gain, lost + spread.loss
        self._blocks = [block._replace(steps=None) for block in self._blocks]
        return Steps(*map(np.concatenate, zip(*parts, strict=True)))

    def prepare(self) -> None:
        """Join the steps now, so that threads and workers do not each do so."""
        self._steps  # noqa: B018

    def _slots(self, scores: Floats, is_positive: Mask) -> Integers:
        """Each row's index in a table that has a negative and a positive under, at and between the steps."""
        steps = self._steps.scores
        order = scores.argsort() if len(steps) > _MOST_STEPS_IN_CACHE else slice(None)
        ordered, slots = scores[order], np.empty(len(scores), np.intp)
        passed = steps.searchsorted(ordered, "right")
        slots[order] = 2 * passed - (steps[passed - 1] == ordered)
        return 2 * slots + is_positive

    @cached_property
    def _placements(self) -> Floats:
        steps = self._steps
        # A positive lies between two steps only where some were left out, and then gets the middle of the two.
        table = _table(
            negatives=(_midway(steps.tp, steps.tp_above), _midway(steps.tp_above, _next(steps.tp))),
            positives=(_midway(steps.fp, steps.fp_above), _midway(steps.fp_above, _next(steps.fp))),
        )
        table[0, 0] = self.positives
        table /= self.positives, -self.negatives
        table[:, 1] += 1
        return table

    @cached_property
    def _precision_influences(self) -> Floats:
        steps = self._steps
        own = steps.tp / (steps.tp + steps.fp) - self.sums.mean_precision() + steps.gains
        table = _table(negatives=(steps.losses, steps.losses), positives=(own, _midway(own, _next(own))))
        table *= (self.positives + self.negatives) / self.positives
        return table


def _table(negatives: tuple[Floats, Floats], positives: tuple[Floats, Floats]) -> Floats:
    """Each side has its values at the steps and just above them. The first row is for scores under every step."""
    table = np.zeros((2 * len(positives[0]) + 1, 2))
    for side, (at, above) in enumerate((negatives, positives)):
        table[1::2, side], table[2::2, side] = at, above
    return table


def _midway(first: Floats, second: Floats) -> Floats:
    return np.asarray((first + second) / 2)


def _next(values: Floats) -> Floats:
    return np.append(values[1:], 0)
