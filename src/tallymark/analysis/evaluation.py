"""The whole way from the input to its results."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tallymark.analysis.classification import evaluate_classes, evaluate_label_rows
from tallymark.analysis.kept_rows import keep_scores, keep_values
from tallymark.analysis.results import Evaluation, Regression
from tallymark.analysis.warnings import warnings_for
from tallymark.catalogue.definitions import BIAS, MEAN_SIZE, MEAN_TRUTH, MSE, SMALLEST_SIZE, VARIANCE
from tallymark.catalogue.from_moments import measure_regression, tally_regression
from tallymark.errors import DataError, OptionError
from tallymark.labels import settle
from tallymark.options import Options
from tallymark.sources import LabelRows, Reading, ValueRows, Workspace, read_matrix, read_rows
from tallymark.tallies import ClassificationTally, Moments
from tallymark.tallies.parallel import on_all_cores

# Below this, squared errors would silently round to 0.
_SMALLEST_QUANTITIES = 1e-120


def evaluate_input(data: Any, options: Options) -> Evaluation:
    with evaluating(data, options, lasting=True) as result:
        return result


@contextmanager
def evaluating(data: Any, options: Options, lasting: bool = False) -> Iterator[Evaluation]:
    """While this lasts the input stays open, and the result has every row and can name it."""
    result: Evaluation
    with Workspace() as workspace:
        if options.matrix is not None:
            if data is not None:
                raise OptionError("matrix_beside_data")
            counts, rules, reading = read_matrix(options)
            classes = settle(counts.truth_amounts(), counts.predicted_amounts(), rules)
            result = evaluate_classes(ClassificationTally(counts), classes, reading, options)
        else:
            rows, reading = read_rows(data, options, workspace)
            if isinstance(rows, LabelRows):
                result = evaluate_label_rows(rows, reading, options)
                result = replace(result, rows=keep_scores(rows, result.classes, reading, lasting))
            else:
                result = _evaluate_value_rows(rows, reading, lasting)
        yield replace(result, notices=tuple(warnings_for(result, options)))


def _evaluate_value_rows(rows: ValueRows, reading: Reading, lasting: bool) -> Regression:
    moments = tally_regression(rows.truth, rows.predicted, rows.weights)
    if 0 < (size := moments.value(MEAN_SIZE)) < _SMALLEST_QUANTITIES:
        raise DataError("values_too_small", size=size)
    # The mean of a constant, and the guess's bias and MSE, are known exactly; summed, they would show float noise.
    mean = moments.value(MEAN_TRUTH) if moments.value(VARIANCE) else float(rows.truth[0])
    both = [moments, tally_regression(rows.truth, mean, rows.weights)]
    # Each has a median to find, which is work for one core.
    summary, guess = on_all_cores(Moments.values, both, len(rows.truth))
    guess |= {BIAS.expression: 0.0, MSE.expression: summary[VARIANCE]}
    return Regression(
        reading,
        measure_regression(summary),
        measure_regression(guess),
        mean,
        size,
        summary[SMALLEST_SIZE],
        moments.weight,
        summary,
        keep_values(rows, reading, lasting),
    )
