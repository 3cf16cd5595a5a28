"""Whether some rows have more than their share of the loss, beyond chance.

A *rate* is the sum of a loss over the sum of an exposure: mistakes over cases, or errors over true amounts. The test is
a quasi-Poisson one: the deviance of the two rates, over how much the units vary.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallymark.core.arrays import Floats, Integers, Mask

# Some rows are weak only if their rate is this many times that of the others, and they are at most this share.
LEAST_RATIO, _MOST_SHARE = 1.2, 0.75


@dataclass(frozen=True, eq=False)
class Losses:
    """Rows, or pools of them."""

    loss: Floats
    exposure: Floats
    # Over the cases of each, the sums of loss², loss · exposure and exposure².
    squares: Floats
    # Numbered from 0.
    clusters: Integers | None = None

    @classmethod
    def of_rows(cls, loss: Floats, exposure: Floats, cases: Floats | None, clusters: Integers | None) -> Losses:
        squares = _squares(loss, exposure)
        return cls(loss, exposure, squares if cases is None else squares / cases, clusters)

    def expecting(self, times: Floats) -> Losses:
        """With each exposure so many times as large, as more loss is expected there."""
        return replace(self, exposure=self.exposure * times, squares=self.squares * [times**0, times, times**2])

    def sums(self, rows: Mask | None = None) -> Floats:
        """The loss, the exposure, the three sums of squares by case, and those three by cluster. They add."""
        own: Any = slice(None) if rows is None else np.flatnonzero(rows)
        loss, exposure = self.loss[own], self.exposure[own]
        by_case = by_cluster = self.squares[:, own].sum(axis=1)
        if self.clusters is not None:
            by_cluster = _squares(*(np.bincount(self.clusters[own], each) for each in (loss, exposure))).sum(axis=1)
        return np.array([loss.sum(), exposure.sum(), *by_case, *by_cluster])


def _squares(loss: Any, exposure: Any) -> Floats:
    return np.array([loss * loss, loss * exposure, exposure * exposure], np.float64)


@np.errstate(all="ignore")
def deviance(loss: Any, exposure: Any, whole: Floats) -> Floats:
    """For any number of sets of rows, given the `sums` of all the rows. It is 0 for a set that is not weak."""
    all_loss, all_exposure = whole[:2]
    rate, other_loss, other_exposure = all_loss / all_exposure, all_loss - loss, all_exposure - exposure
    is_weak = loss * other_exposure >= LEAST_RATIO * other_loss * exposure
    # Sums that were found by subtraction may be left with the noise of floats in place of 0.
    is_weak &= (exposure > 1e-12 * all_exposure) & (exposure <= _MOST_SHARE * all_exposure) & (loss > 0)
    of_others = np.where(other_loss > 0, other_loss * np.log(other_loss / (rate * other_exposure)), 0)
    return np.where(is_weak, 2 * (loss * np.log(loss / (rate * exposure)) + of_others), 0.0)


def dispersions(sums: Floats, whole: Floats) -> tuple[float, float]:
    """The variance for each unit of loss, by case and by cluster, around the rate of all the rows."""
    rate = whole[0] / whole[1]
    by_case, by_cluster = sums[2:].reshape(2, 3) @ [1, -2 * rate, rate * rate] / sums[0]
    return float(by_case), float(by_cluster)


def squared_score(sums: Floats, whole: Floats) -> float:
    """The square of a normal score, from the `sums` of some rows and of all."""
    if not (found := float(deviance(sums[0], sums[1], whole))):
        return 0.0
    by_case, by_cluster = dispersions(whole, whole)
    # Rows that are spread over many clusters vary less than whole clusters do, so the excess counts in proportion.
    own_pairs, all_pairs = ((each[7] - each[4]) / each[1] for each in (sums, whole))
    usual = by_case + max(by_cluster - by_case, 0) * (own_pairs / all_pairs if all_pairs > 0 else 0)
    # Their own dispersion is large where a few rows or clusters hold the excess, and then it counts for little.
    dispersion = max(usual, *dispersions(sums, whole))
    return float(found / dispersion) if dispersion > 0 else 0.0
