"""The intervals of the metrics of one class against the rest, for every class of every group at once."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tallymark.catalogue.kinds import OUTCOMES, CountMetric
from tallymark.catalogue.measures.cells import Cells
from tallymark.core.arrays import Floats, Integers
from tallymark.core.dataset import Dataset
from tallymark.core.formula import Expr, Operation, compute
from tallymark.core.kernels.counts import sums_by
from tallymark.stats.caution import Bounds, Caution
from tallymark.stats.resampling import by_formula
from tallymark.stats.results import Interval
from tallymark.stats.sample import SampleSize, Spread
from tallymark.stats.slopes import slopes_of
from tallymark.stats.wilson import ShareIntervals, share_intervals

_NOISE = 1e-12
# The indices of TP and FN, and of FP and TN.
_OF_CLASS, _OF_THE_REST = [0, 2], [1, 3]
# The data may lack a kind of case altogether, and then shows no spread from it. So a standard error is not believed if
# it is under what this many cases of the most telling kind would give.
FEWEST_TELLING_CASES = 8


def hits_and_misses(expression: Expr, parameters: dict[Expr, float]) -> tuple[Floats, Floats]:
    """For a share, how much each of TP, FP, FN and TN counts for it and against it."""
    assert isinstance(expression, Operation)
    units = {**parameters, **dict(zip(OUTCOMES, np.eye(len(OUTCOMES)), strict=True))}
    hits = compute(expression.left, units)
    return hits, compute(expression.right, units) - hits


class ClassTotals:
    def __init__(self, shares: Floats, products: Floats, cubes: Floats, sizes: Sequence[SampleSize]) -> None:
        """`shares` are by outcome, group and class, and so are the sums of the `cubes` of the units' shares.

        For each pair of outcomes, `products` has the sum over the independent units of their shares in those two.
        """
        self._shares, self._products, self._cubes, self._sizes = shares, products, cubes, sizes

    @classmethod
    def of_cases(cls, shares: Floats, squares: Floats, cubes: Floats, sizes: Sequence[SampleSize]) -> "ClassTotals":
        """Without clusters, a unit has only one outcome."""
        return cls(shares, np.einsum("ab,agk->abgk", np.eye(len(OUTCOMES)), squares), cubes, sizes)

    @classmethod
    def of_cells(
        cls, shares: Floats, cells: Cells, clusters: Dataset[Cells] | None, totals: Floats, sizes: Sequence[SampleSize]
    ) -> "ClassTotals":
        """`totals` are the groups' weights."""
        classes = shares.shape[-1]
        if clusters is not None:
            products = clusters.fold(partial(_cluster_products, totals, classes), operator.add)
            return cls(shares, products, np.zeros(shares.shape), sizes)
        cell_shares = cells.weights / totals[cells.groups]
        case_shares = cell_shares if cells.cases is None else cell_shares / cells.cases
        squares, cubes = (
            np.array([each.outcomes for each in cells.confusions(amounts, classes, None)]).swapaxes(0, 1)
            for amounts in (cell_shares * case_shares, cell_shares * case_shares**2)
        )
        return cls.of_cases(shares, squares, cubes, sizes)

    @np.errstate(all="ignore")
    def intervals(self, metric: CountMetric, confidence: float) -> Callable[[int, int], Interval]:
        """Gives the interval for a group and a class."""
        return self._of_share(metric, confidence) if metric.is_share else self._by_formula(metric, confidence)

    def _of_share(self, metric: CountMetric, confidence: float) -> Callable[[int, int], Interval]:
        hits, misses = hits_and_misses(metric.expression, metric.parameters)
        # An F-score counts some cases more than others, so it is no share of cases. But it is 2J / (1 + J), where
        # Jaccard's index J is one. In F-beta, the two kinds of miss in J have unequal weights.
        is_f_score = not {*hits, *misses} <= {0, 1}
        if is_f_score:
            hits, misses = hits / hits.max(), 2 * misses / hits.max()
        hit, miss = (np.tensordot(side, self._shares, 1) for side in (hits, misses))
        whole = hit + miss
        hit, miss = hit / whole, miss / whole
        slopes = (np.multiply.outer(hits, miss) - np.multiply.outer(misses, hit)) / whole
        kish = 1 / self._variance(np.multiply.outer(hits + misses, 1 / whole))
        found = share_intervals(hit, miss, self._sure_variance(slopes), kish, self._sizes, confidence)
        return partial(_of_f_score, found) if is_f_score else found.at

    def _by_formula(self, metric: CountMetric, confidence: float) -> Callable[[int, int], Interval]:
        def value(*outcomes: Any) -> Any:
            return compute(metric.expression, {**metric.parameters, **dict(zip(OUTCOMES, outcomes, strict=True))})

        slopes = np.array(slopes_of(value, list(self._shares)))
        # More of one outcome leaves a smaller share for the others.
        slopes -= (slopes * self._shares).sum(axis=0)
        cases = np.array([[size.cases] for size in self._sizes])
        floors = np.abs(slopes).max(axis=0) / cases * FEWEST_TELLING_CASES**0.5
        cubes = (slopes**3 * self._cubes).sum(axis=0)
        values, (low, high) = value(*self._shares), metric.bounds
        units = (values - low) / self._furthest_move(-slopes), (high - values) / self._furthest_move(slopes)
        numbers = np.array([values, self._sure_variance(slopes), cubes, floors, *units])
        return _FormulaIntervals(numbers, self._sizes, metric.bounds, confidence).at

    def _furthest_move(self, slopes: Floats) -> Floats:
        """How far one more unit can raise a metric that has these slopes. A cluster may hold cases of both sides."""
        moves = []
        for outcomes in _OF_CLASS, _OF_THE_REST:
            share = self._shares[outcomes].sum(axis=0)
            of_a_unit = self._products[np.ix_(outcomes, outcomes)].sum(axis=(0, 1)) / share
            moves.append(np.maximum(slopes[outcomes].max(axis=0), 0) * of_a_unit)
        return np.asarray((np.add if self._sizes[0].has_clusters else np.maximum)(*moves))

    def _sure_variance(self, slopes: Floats) -> Floats:
        """Within clusters the terms may cancel, and what is then left is the noise of floats."""
        variance = self._variance(slopes)
        return np.asarray(variance * (variance > _NOISE * self._variance(np.abs(slopes))))

    def _variance(self, slopes: Floats) -> Floats:
        return np.asarray(np.einsum("agk,abgk,bgk->gk", slopes, self._products, slopes))


def _of_f_score(jaccards: ShareIntervals, group: int, index: int) -> Interval:
    found = jaccards.at(group, index)
    if found.caution is None:
        return found
    interval = found.with_ends(_f_scores, found.error * 2 / (1 + found.caution.value) ** 2)
    return replace(interval, method="wilson_jaccard") if found.method == "wilson" else interval


def _f_scores(jaccards: Bounds) -> Bounds:
    return 2 * jaccards[0] / (1 + jaccards[0]), 2 * jaccards[1] / (1 + jaccards[1])


@dataclass(frozen=True, eq=False)
class _FormulaIntervals:
    # The values, variances, sums of cubes, least believable errors and the two `Caution.units`, by group and class.
    numbers: Floats
    sizes: Sequence[SampleSize]
    limits: Bounds
    confidence: float

    def at(self, group: int, index: int) -> Interval:
        size, (value, variance, cubes, floor, down, up) = self.sizes[group], self.numbers[:, group, index].tolist()
        if size.units < 2:
            return Interval.withheld("one_unit")
        caution = Caution(value, Spread(variance, cubes), self.limits, (down, up))
        usual = by_formula(value, caution.spread, size.units, self.limits, self.confidence)
        if usual.holds and usual.error >= floor and not size.is_small(index):
            return usual.guarded_by(caution)
        return Interval.cautious(caution, self.confidence)


def _cluster_products(totals: Floats, classes: int, cells: Cells) -> Floats:
    """From the pairs of a cluster and a class that it has on either side. For any other class it is all TN."""
    assert cells.clusters is not None
    shares, is_wrong = cells.weights / totals[cells.groups], cells.truth != cells.predicted
    starts = cells.clusters * classes
    pairs, indices = np.unique(
        np.append(starts + cells.truth, (starts + cells.predicted)[is_wrong]), return_inverse=True
    )
    # A row is a TP or an FN of its true class. If it is wrong, it is also an FP of its predicted one.
    outcomes = np.append(np.where(is_wrong, 2, 0), np.ones(np.count_nonzero(is_wrong), int))
    amounts = sums_by(outcomes * len(pairs) + indices, np.append(shares, shares[is_wrong]), 4 * len(pairs))
    wholes, groups = sums_by(cells.clusters, shares), cells.groups_of_clusters()
    return products_of_pairs(pairs, amounts.reshape(4, -1), wholes, groups, (len(totals), classes))


def products_of_pairs(
    pairs: Integers, amounts: Floats, wholes: Floats, groups: Integers, shape: tuple[int, int]
) -> Floats:
    """Each pair is a cluster's number times the classes, plus a class. Its `amounts` lack the last line, of TN.

    `wholes` and `groups` are those of each cluster, and `shape` is how many groups and classes there are.
    """
    count, classes = shape
    owners, of_class = np.divmod(pairs, classes)
    rest = wholes[owners] - amounts.sum(axis=0)
    amounts[3] = rest * (rest > _NOISE * wholes[owners])

    def by_class(terms: Any) -> Floats:
        sums = sums_by(groups[owners] * classes + of_class, terms, count * classes)
        return sums.reshape(-1, classes)

    products = np.array([[by_class(first * second) for first in amounts] for second in amounts])
    squares, counts = (sums_by(groups, terms, count)[:, np.newaxis] for terms in (wholes**2, None))
    products[3, 3] += (squares - by_class(wholes[owners] ** 2)) * (by_class(None) < counts)
    return products
