"""What a chosen threshold is worth on rows that had no say in the choice, by cross-validation."""

import operator
from collections.abc import Iterator
from functools import partial

import numpy as np

from tallymark.analysis.sweeping import MOST_ROWS_SWEPT_WHOLE
from tallymark.analysis.thresholds import Goal, Sweep
from tallymark.catalogue.measures.kind import Observations, rows_to_resample, sample_of
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels.counts import sums_by
from tallymark.core.ranges import WHOLE
from tallymark.stats.sample import Sample

FOLDS = 5
# Small data is dealt several times, as one deal is much a matter of luck.
_MOST_DEALS, _THRESHOLDS_DEALT = 20, 200_000
# An odd number that spreads the bits of whatever it multiplies. It is 2⁶⁴ over the golden ratio.
_MIXER = 0x9E3779B97F4A7C15
# The shares inside a fold and outside it, by cell. The cells are each threshold's negatives, and then its positives.
Folds = Iterator[tuple[Floats, Floats]]


def held_out_outcomes(data: Observations, is_weighted: bool, scores: Floats, sweep: Sweep, goal: Goal) -> Floats | None:
    """TP, FP, FN and TN, with each fold judged at the threshold that the others chose. `scores` are the sweep's."""
    if data.sizes[WHOLE].units < 2 * FOLDS:
        return None

    found = np.zeros(4)
    for inside, outside in _folds(data, is_weighted, scores, sweep):
        if inside.any():
            found += sweep_of(inside).outcomes(choice_in(goal, sweep_of(outside)) if outside.any() else 0)
    # Each deal has added shares that make up 1.
    return np.asarray(found * (sweep.total / round(found.sum())))


def sweep_of(by_cell: Floats) -> Sweep:
    fp, tp = np.cumsum(by_cell.reshape(2, -1), axis=1)
    return Sweep(tp, fp)


def choice_in(goal: Goal, sweep: Sweep) -> int:
    """Where no threshold meets the constraints, it is the one that comes nearest."""
    if (best := goal.best(sweep)) is not None:
        return best
    misses = np.where(goal.allowed(sweep, 0), 0, np.inf)
    for requirement, measure in goal.constraints:
        misses += np.nan_to_num(np.maximum(-requirement.margin(sweep.values(measure)), 0), nan=np.inf)
    return int(misses.argmin())


def _folds(data: Observations, is_weighted: bool, scores: Floats, sweep: Sweep) -> Folds:
    assert data.rows
    size, width = data.sizes[WHOLE], 2 * (len(scores) + 1)
    if not (is_weighted or size.has_clusters):
        amounts = np.concatenate([np.diff(sweep.fp, prepend=0), np.diff(sweep.tp, prepend=0)])
        cells = np.flatnonzero(amounts)
        sample = Sample(amounts[cells])
    elif size.rows <= MOST_ROWS_SWEPT_WHOLE:
        (rows,) = rows_to_resample(data.rows.map(lambda rows: (rows,)), {WHOLE}, [data.coding])[WHOLE]
        sample, (cells,) = sample_of(rows).merged([cells_of(scores, rows)])
    elif size.has_clusters:
        by_fold = data.rows.fold(partial(_by_fold_of_cluster, scores, data.settings.seed), operator.add) / size.weight
        yield from ((inside, np.delete(by_fold, fold, axis=0).sum(axis=0)) for fold, inside in enumerate(by_fold))
        return
    else:
        # A cell is dealt as the number of equal cases that would vary as much as its rows do.
        shares, squares = data.rows.fold(partial(_shares_and_squares, scores, size.weight), operator.add)
        cells = np.flatnonzero(squares)
        counts = np.maximum(np.round(shares[cells] ** 2 / squares[cells]), 1)
        sample = Sample(counts, shares[cells] / counts)

    random = np.random.default_rng(data.settings.seed)
    for _ in range(min(max(2 * _THRESHOLDS_DEALT // width, 1), _MOST_DEALS)):
        for inside, outside in _deal(sample, random):
            yield sums_by(cells, inside, width), sums_by(cells, outside, width)


def cells_of(scores: Floats, rows: Rows) -> Integers:
    """A row belongs to the highest threshold that flags it."""
    assert rows.coding.classes
    positive = rows.coding.classes.positive
    assert positive is not None
    own = rows.scores_of(positive)
    above = len(scores) - scores[::-1].searchsorted(own, "right")
    return np.asarray(above + 1 + (len(scores) + 1) * rows.is_of_class(positive))


def _shares_and_squares(scores: Floats, total: float, rows: Rows) -> Floats:
    cells, shares, cases = cells_of(scores, rows), rows.batch.amount("mass") / total, rows.batch.amount("cases")
    return np.array([sums_by(cells, terms, 2 * (len(scores) + 1)) for terms in (shares, shares * shares / cases)])


def _by_fold_of_cluster(scores: Floats, seed: int, rows: Rows) -> Floats:
    """A cluster's fold comes from its name and the seed, so every part puts it in the same one."""
    mixed = (rows.cluster_keys(across_parts=True) + np.uint64(seed % 2**64)) * np.uint64(_MIXER)
    folds, width = ((mixed >> np.uint64(32)) % np.uint64(FOLDS)).astype(np.int64), 2 * (len(scores) + 1)
    sums = sums_by(folds * width + cells_of(scores, rows), rows.batch.amount("mass"), FOLDS * width)
    return sums.reshape(FOLDS, width)


def _deal(sample: Sample, random: np.random.Generator) -> Folds:
    """The rows' shares inside each fold and outside it. A cluster stays together; a counted row does not."""
    if sample.clusters is not None:
        folds = (random.permutation(sample.units) % FOLDS)[sample.clusters]
        yield from ((sample.shares * (folds == fold), sample.shares * (folds != fold)) for fold in range(FOLDS))
        return
    left, each = sample.counts.astype(np.int64), sample.shares / sample.counts
    for fold in range(FOLDS):
        dealt = random.binomial(left, 1 / (FOLDS - fold))
        left -= dealt
        yield dealt * each, (sample.counts - dealt) * each
