"""What a chosen threshold is worth on rows that had no say in the choice, by cross-validation."""

import operator
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tallymark.analysis.sweeping import MOST_ROWS_SWEPT_WHOLE
from tallymark.analysis.thresholds import Goal, Sweep
from tallymark.catalogue.measures.kind import rows_to_resample, sample_of
from tallymark.catalogue.measures.row_costs import cells_of, layers_by_cell, layers_of, price_columns
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats
from tallymark.core.batch import CLUSTER
from tallymark.core.kernels.counts import sums_by
from tallymark.core.prices import Prices
from tallymark.core.ranges import WHOLE
from tallymark.stats.sample import Sample
from tallymark.tasks.task import Model

FOLDS = 5
# Small data is dealt several times, as one deal is much a matter of luck.
_MOST_DEALS, _THRESHOLDS_DEALT = 20, 200_000
# An odd number that spreads the bits of whatever it multiplies. It is 2⁶⁴ over the golden ratio.
_MIXER = 0x9E3779B97F4A7C15
# The shares inside a fold and outside it, by layer and cell.
Folds = Iterator[tuple[Floats, Floats]]


def held_out_outcomes(model: Model, prices: Prices | None, scores: Floats, sweep: Sweep, goal: Goal) -> Floats | None:
    """The outcomes with each fold judged at the threshold that the others chose. `scores` are the sweep's."""
    if model.data.sizes[WHOLE].units < 2 * FOLDS:
        return None
    found = np.zeros(len(sweep.outcomes(0)))
    for inside, outside in _folds(model, prices, scores, sweep):
        if inside[0].any():
            found += Sweep.of_cells(inside).outcomes(
                choice_in(goal, Sweep.of_cells(outside)) if outside[0].any() else 0
            )
    # Each deal has added shares that make up 1.
    return np.asarray(found * (sweep.total / round(found[:4].sum())))


def choice_in(goal: Goal, sweep: Sweep) -> int:
    """Where no threshold meets the constraints, it is the one that comes nearest."""
    if (best := goal.best(sweep)) is not None:
        return best
    misses = np.where(goal.allowed(sweep, 0), 0, np.inf)
    for requirement, measure in goal.constraints:
        misses += np.nan_to_num(np.maximum(-requirement.margin(sweep.values(measure)), 0), nan=np.inf)
    return int(misses.argmin())


def _folds(model: Model, prices: Prices | None, scores: Floats, sweep: Sweep) -> Folds:
    data = model.data
    assert data.rows
    size, width = data.sizes[WHOLE], 2 * (len(scores) + 1)
    layers: Sequence[Floats | float] = [1.0]
    if not (model.result.reading.weighted or size.has_clusters or sweep.layers):
        amounts = np.concatenate([np.diff(sweep.fp, prepend=0), np.diff(sweep.tp, prepend=0)])
        cells = np.flatnonzero(amounts)
        sample = Sample(amounts[cells])
    elif size.rows <= MOST_ROWS_SWEPT_WHOLE:
        (rows,) = rows_to_resample(data.rows.map(lambda rows: (rows,)), {WHOLE}, [data.coding])[WHOLE]
        sample, (cells, *layers) = sample_of(rows).merged([cells_of(scores, rows), *layers_of(prices, rows)])
    elif size.has_clusters or sweep.layers:
        by_fold = data.rows.fold(partial(_by_fold, prices, scores, data.settings.seed), operator.add) / size.weight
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
        for sides in _deal(sample, random):
            inside, outside = (np.array([sums_by(cells, side * layer, width) for layer in layers]) for side in sides)
            yield inside, outside


def _shares_and_squares(scores: Floats, total: float, rows: Rows) -> Floats:
    cells, shares, cases = cells_of(scores, rows), rows.batch.amount("mass") / total, rows.batch.amount("cases")
    return np.array([sums_by(cells, terms, 2 * (len(scores) + 1)) for terms in (shares, shares * shares / cases)])


def _by_fold(prices: Prices | None, scores: Floats, seed: int, rows: Rows) -> Floats:
    """A cluster's fold comes from its name and a row's from its numbers, so every part puts it in the same one."""
    if CLUSTER in rows.batch.keys:
        keys = rows.cluster_keys(across_parts=True)
    else:
        keys = np.zeros(len(rows), np.uint64)
        for column in (*rows.batch.scores, *price_columns(rows)):
            keys = (keys + column.astype(np.float64).view(np.uint64)) * np.uint64(_MIXER)
            keys ^= keys >> np.uint64(32)
    mixed = (keys + np.uint64(seed % 2**64)) * np.uint64(_MIXER)
    return layers_by_cell(prices, scores, rows, ((mixed >> np.uint64(32)) % np.uint64(FOLDS)).astype(np.int64), FOLDS)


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
