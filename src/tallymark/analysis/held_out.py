"""What a chosen threshold is worth on rows that had no say in the choice, by cross-validation."""

from collections.abc import Iterator

import numpy as np

from tallymark.analysis.observed import Observed
from tallymark.analysis.thresholds import Goal, Sweep, reaching
from tallymark.core.arrays import Floats
from tallymark.stats.sample import Sample

FOLDS = 5
# Small data is dealt several times, as one deal is much a matter of luck.
_MOST_DEALS, _THRESHOLDS_DEALT = 20, 200_000


def held_out_outcomes(observed: Observed, scores: Floats, sweep: Sweep, goal: Goal, seed: int) -> Floats | None:
    """TP, FP, FN and TN, with each fold judged at the threshold that the others chose. `scores` are the sweep's."""
    sample = observed.sample
    if sample.units < 2 * FOLDS:
        return None
    places = len(scores) + 1
    if sample.is_plain and not observed.result.reading.weighted:
        amounts = np.concatenate([np.diff(sweep.fp, prepend=0), np.diff(sweep.tp, prepend=0)])
        cells = np.flatnonzero(amounts)
        sample = Sample(len(cells), amounts[cells])
    else:
        positive = observed.result.classes.positive
        assert positive is not None
        ranks = reaching(scores, observed.scores_of(positive))
        sample, (cells,) = sample.merged([ranks + places * (observed.truth == positive)])

    def sweep_of(shares: Floats) -> Sweep:
        fp, tp = np.cumsum(np.bincount(cells, shares, 2 * places).reshape(2, places), axis=1)
        return Sweep(tp, fp)

    random, found = np.random.default_rng(seed), np.zeros(4)
    deals = min(max(_THRESHOLDS_DEALT // places, 1), _MOST_DEALS)
    for _ in range(deals):
        for inside, outside in _deal(sample, random):
            if inside.any() and outside.any():
                found += sweep_of(inside).outcomes(_choice(goal, sweep_of(outside)))
            elif inside.any():
                found += sweep_of(inside).outcomes(0)
    return found * (sweep.total / deals)


def _choice(goal: Goal, sweep: Sweep) -> int:
    """Where the other folds cannot meet the constraints, they come as near as they can."""
    if (best := goal.best(sweep)) is not None:
        return best
    misses = np.where(goal.allowed(sweep, 0), 0, np.inf)
    for requirement, measure in goal.constraints:
        misses += np.nan_to_num(np.maximum(-requirement.margin(sweep.values(measure)), 0), nan=np.inf)
    return int(misses.argmin())


def _deal(sample: Sample, random: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
    """The rows' shares inside each fold and outside it. A cluster stays together; a counted row does not."""
    if sample.clusters is not None:
        folds = (random.permutation(int(sample.units)) % FOLDS)[sample.clusters]
        yield from ((sample.mass * (folds == fold), sample.mass * (folds != fold)) for fold in range(FOLDS))
        return
    assert sample.counts is not None
    left, each = sample.counts.astype(np.int64), sample.mass / sample.counts
    for fold in range(FOLDS):
        dealt = random.binomial(left, 1 / (FOLDS - fold))
        left -= dealt
        yield dealt * each, (sample.counts - dealt) * each
