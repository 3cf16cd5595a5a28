"""One class against the rest in one group, once every range of its scores has been walked."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tallymark.catalogue.ranking import Block, Steps, sums_of
from tallymark.core.arrays import Floats, Mask
from tallymark.core.kernels.sorting import nearly_in_order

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
        return self._look_up(self._placements, scores, is_positive)

    def area_influences(self, scores: Floats, is_positive: Mask) -> Floats:
        whole = self.positives + self.negatives
        factors = np.array([whole / self.negatives, whole / self.positives])
        return np.asarray(
            (self.placements(scores, is_positive) - self.sums.area()) * factors[is_positive.view(np.uint8)]
        )

    def precision_influences(self, scores: Floats, is_positive: Mask) -> Floats:
        return self._look_up(self._precision_influences, scores, is_positive)

    @cached_property
    def _steps(self) -> list[Steps]:
        """Those of each block that has any."""
        return [block.steps for block in self._blocks if block.steps]

    @cached_property
    def _step_scores(self) -> Floats:
        return np.concatenate([steps.scores for steps in self._steps])

    def _look_up(self, table: Floats, scores: Floats, is_positive: Mask) -> Floats:
        """Each row's entry in a table that has a negative and a positive under, at and between the steps."""
        steps = self._step_scores
        order = nearly_in_order(scores) if len(steps) > _MOST_STEPS_IN_CACHE else slice(None)
        ordered, found = scores[order], np.empty(len(scores))
        passed = steps.searchsorted(ordered, "right")
        rows = 2 * passed - (steps.take(passed - 1) == ordered)
        found[order] = table.take(2 * rows + is_positive[order])
        return found

    @cached_property
    def _placements(self) -> Floats:
        def of_block(steps: Steps, following: Steps | None) -> Floats:
            next_tp = np.append(steps.tp[1:], following.tp[0] if following else 0)
            next_fp = np.append(steps.fp[1:], following.fp[0] if following else 0)
            # A positive lies between two steps only where some were left out, and then gets the middle of the two.
            ahead_of_negatives = (steps.tp + steps.tp_above) / 2, (steps.tp_above + next_tp) / 2
            ahead_of_positives = (steps.fp + steps.fp_above) / 2, (steps.fp_above + next_fp) / 2
            return _entries(
                [ahead / self.positives for ahead in ahead_of_negatives],
                [1 - ahead / self.negatives for ahead in ahead_of_positives],
            )

        entries = map(of_block, self._steps, [*self._steps[1:], None])
        return np.concatenate([[1, 0], *entries])

    @cached_property
    def _precision_influences(self) -> Floats:
        of_positives, of_negatives, gained, lost = [], [], -self.sums.mean_precision(), 0.0
        for steps in self._steps:
            of_positives.append(steps.tp / (steps.tp + steps.fp) + steps.gains + gained)
            of_negatives.append(steps.losses + lost)
            gained, lost = gained + steps.gains[-1], lost + steps.losses[-1]
        own, losses = np.concatenate(of_positives), np.concatenate(of_negatives)
        entries = _entries([losses, losses], [own, (own + np.append(own[1:], 0)) / 2])
        return np.append([0, 0], entries * ((self.positives + self.negatives) / self.positives))


def _entries(negatives: Sequence[Floats], positives: Sequence[Floats]) -> Floats:
    """Each side has its values at the steps and just above them. A table starts with two more, for lower scores."""
    return np.stack([negatives[0], positives[0], negatives[1], positives[1]], axis=1).ravel()
