"""Wilson's interval for a share, with the n that weights and clusters leave."""

from dataclasses import replace
from typing import Any

import numpy as np

from tallymark.catalogue.definitions import F1, FBETA
from tallymark.catalogue.kinds import OUTCOMES, CountMetric
from tallymark.core.arrays import Floats, Integers
from tallymark.core.formula import Operation, compute
from tallymark.core.kernels import Confusion
from tallymark.stats.distributions import critical
from tallymark.stats.results import Interval, WilsonIntervals
from tallymark.stats.sample import Sample

# With weights or clusters n is itself an estimate, and from fewer units than this a poor one.
FEWEST_UNITS = 25
_NOISE = 1e-12


def wilson_bounds(share: Any, size: Any, confidence: float) -> tuple[Any, Any]:
    """Exactly 0 or 1 at a share of 0 or 1."""
    with np.errstate(all="ignore"):
        pull = critical(confidence) ** 2 / size
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return np.where(share > 0, np.clip(low, 0, share), 0.0), np.where(share < 1, np.clip(high, share, 1), 1.0)


class ClassTotals:
    """For each class: the shares of TP, FP, FN and TN, and the sums over the units of their products."""

    def __init__(self, sample: Sample, truth: Integers, predicted: Integers, classes: int) -> None:
        self._sample = sample
        self._shares = np.array(Confusion(classes, truth, predicted, sample.mass).outcomes).T
        if sample.clusters is None:
            squares = np.array(Confusion(classes, truth, predicted, sample.squares).outcomes).T
            self._products = squares[:, :, np.newaxis] * np.eye(len(OUTCOMES))
        else:
            self._products = _cluster_products(sample, sample.clusters, truth, predicted, classes)

    def intervals(self, metric: CountMetric, confidence: float) -> WilsonIntervals:
        assert isinstance(metric.expression, Operation)
        units = {**metric.parameters, **dict(zip(OUTCOMES, np.eye(len(OUTCOMES)), strict=True))}
        hits = compute(metric.expression.left, units)
        # Counted apart from the hits, as a large β would swallow FP in the sum.
        misses = np.where(hits == 0, compute(metric.expression.right, units), 0)
        is_f_score = metric.family in (F1.name, FBETA.name)
        if is_f_score:
            # F = 2J / (1 + J), where J is Jaccard's share; in F-beta its two kinds of miss have unequal weights.
            hits, misses = hits / hits.max(), 2 * misses / hits.max()
        with np.errstate(all="ignore"):
            hit, miss = self._shares @ hits, self._shares @ misses
            whole = hit + miss
            slopes = (np.outer(miss / whole, hits) - np.outer(hit / whole, misses)) / whole[:, np.newaxis]
            variance, roof = self._squared(slopes), self._squared(np.abs(slopes))
            kish = 1 / self._squared((hits + misses) / whole[:, np.newaxis])
            found = _wilson(
                hit / whole, miss / whole, variance * (variance > _NOISE * roof), kish, self._sample, confidence
            )
        if not is_f_score:
            return found
        lows, highs = (2 * side / (1 + side) for side in (found.lows, found.highs))
        errors = found.errors * 2 / (1 + np.divide(hit, whole, out=np.zeros(len(hit)), where=whole > 0)) ** 2
        return replace(found, lows=lows, highs=highs, errors=errors, method="wilson_jaccard")

    def _squared(self, slopes: Floats) -> Floats:
        return np.asarray(np.einsum("ka,kab,kb->k", slopes, self._products, slopes))


def share_interval(sample: Sample, is_hit: Any, confidence: float) -> Interval:
    hit, miss = (float(sample.mass[rows].sum()) for rows in (is_hit, ~is_hit))
    hit, miss = hit / (hit + miss), miss / (hit + miss)
    influence = np.where(is_hit, miss, -hit)
    variance = sample.spread(influence).variance
    variance *= variance > _NOISE * sample.spread(np.abs(influence)).variance
    with np.errstate(all="ignore"):
        hits, misses, variances, kish = np.array([[hit], [miss], [variance], [sample.effective_units]])
        return _wilson(hits, misses, variances, kish, sample, confidence)[0]


def _wilson(
    hit: Floats, miss: Floats, variance: Floats, kish: Floats, sample: Sample, confidence: float
) -> WilsonIntervals:
    sizes = np.where(hit * miss > 0, hit * miss / variance, kish)
    # A plain count comes back from this division with the noise of floats on it.
    whole = np.round(sizes)
    sizes = np.where(np.abs(sizes - whole) < 1e-9 * sizes, whole, sizes)
    falls_short = (kish < FEWEST_UNITS) & (not sample.is_plain)
    return WilsonIntervals(*wilson_bounds(hit, sizes, confidence), np.sqrt(variance), sizes, falls_short, "wilson")


def _cluster_products(sample: Sample, clusters: Integers, truth: Integers, predicted: Integers, classes: int) -> Floats:
    """From the pairs of a cluster and a class that it has on either side. For any other class it is all TN."""
    wrong = truth != predicted
    keys = np.concatenate([clusters * classes + truth, (clusters * classes + predicted)[wrong]])
    outcomes = np.concatenate([2 * wrong, np.ones(np.count_nonzero(wrong), int)])
    pairs, places = np.unique(keys, return_inverse=True)
    amounts = np.concatenate([sample.mass, sample.mass[wrong]])
    totals = np.bincount(places * 4 + outcomes, amounts, 4 * len(pairs)).reshape(-1, 4)
    whole = sample.by_cluster(np.ones(sample.size))
    owners, of_class = np.divmod(pairs, classes)
    rest = whole[owners] - totals.sum(axis=1)
    totals[:, 3] = rest * (rest > _NOISE * whole[owners])
    products = np.array([[np.bincount(of_class, first * second, classes) for first in totals.T] for second in totals.T])
    apart = whole.dot(whole) - np.bincount(of_class, whole[owners] ** 2, classes)
    products[3, 3] += apart * (np.bincount(of_class, minlength=classes) < len(whole))
    return np.asarray(products.T, np.float64)
