"""Measure a regression's model and its model-free guess."""

import numpy as np

from tallymark.analysis.results import Regression
from tallymark.catalogue.definitions import BIAS, MEAN_SIZE, MEAN_TRUTH, MSE, SMALLEST_SIZE, VARIANCE
from tallymark.catalogue.from_moments import measure_regression, tally_regression
from tallymark.core.arrays import Floats
from tallymark.core.errors import DataError
from tallymark.core.formula import Expr
from tallymark.core.kernels import Moments
from tallymark.core.kernels.parallel import on_all_cores
from tallymark.data import Reading, ValueRows

# Below this, squared errors would silently round to 0.
_SMALLEST_QUANTITIES = 1e-120
MOST_DOTS = 2000


def evaluate_value_rows(rows: ValueRows, reading: Reading) -> Regression:
    moments = tally_regression(rows.truth, rows.predicted, rows.weights)
    # The mean of a constant is known exactly; summed, it would show float noise.
    mean = moments.value(MEAN_TRUTH) if moments.value(VARIANCE) else float(rows.truth[0])
    both = [moments, tally_regression(rows.truth, mean, rows.weights)]
    # Each has a median to find, which is work for one core.
    summary, guess = on_all_cores(Moments.values, both, len(rows.truth))
    return regression_of(reading, summary, guess, mean, moments.weight, _scatter(rows))


def regression_of(
    reading: Reading, summary: dict[Expr, float], guess: dict[Expr, float], mean: float, total: float, scatter: Floats
) -> Regression:
    """From the aggregates of the model, and from those of always answering the `mean`."""
    if 0 < (size := summary[MEAN_SIZE]) < _SMALLEST_QUANTITIES:
        raise DataError("values_too_small", size=size)
    # These too are known exactly.
    guess = guess | {BIAS.expression: 0.0, MSE.expression: summary[VARIANCE]}
    measured, baseline = measure_regression(summary), measure_regression(guess)
    return Regression(reading, measured, baseline, mean, size, summary[SMALLEST_SIZE], total, summary, scatter)


def _scatter(rows: ValueRows) -> Floats:
    size = len(rows.truth)
    drawn = np.arange(size) if size <= MOST_DOTS else np.random.default_rng(0).choice(size, MOST_DOTS, replace=False)
    return np.array([rows.truth[drawn], rows.predicted[drawn]], np.float64)
