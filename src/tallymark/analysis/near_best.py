"""Which thresholds the data cannot tell from the best one."""

from functools import partial

import numpy as np

from tallymark.analysis.thresholds import Goal, Measure, Sweep
from tallymark.catalogue.cost import COST
from tallymark.catalogue.definitions import F1
from tallymark.catalogue.measures.cells import Cells, outcome_indices
from tallymark.catalogue.measures.labels import LabelMetrics
from tallymark.core.arrays import Floats, Mask
from tallymark.core.ranges import WHOLE
from tallymark.stats.distributions import critical
from tallymark.stats.slopes import STEP
from tallymark.tasks.results import Classification
from tallymark.tasks.task import Model

# The indices in the sweep of the threshold that flags the most, and of the one that flags the fewest.
Ends = tuple[int, int]


def near_the_best(goal: Goal, sweep: Sweep, best: int, model: Model) -> tuple[Ends | None, Ends | None]:
    """The thresholds that do about as well on these rows, and the wider range in which the true best may lie.

    There is no second where limits bind the choice, as the true best then depends on where those are truly met.
    """
    if goal.measure is None:
        return None, None
    if sweep.layers and goal.is_of_cost:
        return _near_the_cheapest(goal, sweep, best, model)
    labels, result = model.kind_of(F1), model.result
    assert isinstance(labels, LabelMetrics)
    assert isinstance(result, Classification)
    outcomes = np.array(sweep.outcomes(best)[:4])
    slopes = _slopes(goal.measure, outcomes[:, np.newaxis], sweep.total)[:, 0]
    error = labels.spreads_by_cell(partial(_by_outcome, slopes, result.classes.positive))[WHOLE].error
    merits, z = goal.merits(sweep), critical(model.data.settings.confidence)
    losses = merits[best] - merits - 1e-12 * abs(merits[best])

    # Two thresholds differ only in the rows between them, so their difference is known far better than either value.
    unlike, of_all = (slopes[:2] - slopes[2:]) ** 2, slopes**2 @ outcomes
    between = unlike[0] * np.abs(sweep.tp - outcomes[0]) + unlike[1] * np.abs(sweep.fp - outcomes[1])
    scale = error * error / of_all if of_all else 0.0
    as_good = _as_good(goal.allowed(sweep) & (losses <= error), losses <= z * np.sqrt(scale * between), best)
    if not goal.is_free:
        return as_good, None

    # The rows between may happen to lack a case of the kind that counts the most, so one is added.
    units = result.size.effective_units
    scale, lacking = max(scale, 1 / (units * sweep.total)), unlike.max() / units**2
    (possible,) = np.nonzero(losses <= z * np.sqrt(scale * between + lacking))

    # Far from the best threshold its slopes do not hold, and would let F1 near 0 pass for the best. But no
    # difference is less sure than its two values together.
    there = np.array(sweep.outcomes(possible)[:4])
    own = np.sqrt(scale * (_slopes(goal.measure, there, sweep.total) ** 2 * there).sum(axis=0))
    possible = possible[losses[possible] <= z * np.sqrt((error + own) ** 2 + lacking)]
    # A threshold anywhere down to the next score flags the same rows.
    return as_good, (min(int(possible[-1]) + 1, len(merits) - 1), int(possible[0]))


def _as_good(is_near: Mask, is_within_noise: Mask, best: int) -> Ends:
    """Of the unbroken run of near thresholds around the best, the ends of those that are within noise of it."""
    worse = np.flatnonzero(~is_near)
    near = np.arange(worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(is_near)))
    near = near[is_within_noise[near]]
    return int(near[-1]), int(near[0])


def _near_the_cheapest(goal: Goal, sweep: Sweep, best: int, model: Model) -> tuple[Ends, Ends | None]:
    """The same for prices that differ from row to row, whose own squares give the variance between two thresholds."""
    result = model.result
    assert isinstance(result, Classification)
    assert result.price_sums
    merits, z = goal.merits(sweep), critical(model.data.settings.confidence)
    losses = merits[best] - merits - 1e-12 * abs(merits[best])
    error = model.kind_of(COST).spreads({WHOLE: [COST]}, None)[WHOLE][COST.name].error
    between = sweep.squares_between(slice(None), best)
    as_good = _as_good(goal.allowed(sweep) & (losses <= error), losses <= z * np.sqrt(between), best)
    if not goal.is_free:
        return as_good, None
    # The rows between may happen to lack a positive, so an average one is added.
    lacking = sweep.layers[2].positives / result.size.rarer(result.classes.positive)[0]
    (possible,) = np.nonzero(losses <= z * np.sqrt(between + lacking))
    return as_good, (min(int(possible[-1]) + 1, len(merits) - 1), int(possible[0]))


def _slopes(measure: Measure, outcomes: Floats, total: float) -> Floats:
    """The complex-step derivative by a little more of each outcome, with the total kept the same.

    Both arrays have a row for each outcome, and a column for each threshold.
    """
    stepped = outcomes[:, np.newaxis] * (1 - 1j * STEP) + 1j * STEP * total * np.eye(4)[:, :, np.newaxis]
    with np.errstate(all="ignore"):
        return np.asarray(np.nan_to_num(np.imag(measure.of(*stepped)) / STEP))


def _by_outcome(values: Floats, positive: int | None, cells: Cells) -> Floats:
    return np.asarray(values[outcome_indices(cells.truth, cells.predicted, positive)])
