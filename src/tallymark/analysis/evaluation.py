"""The whole way from the input to its results."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tallymark.analysis.calibration import calibration_of
from tallymark.analysis.classification import evaluate_classes
from tallymark.analysis.intervals import intervals_for
from tallymark.analysis.model import Amend, Model, measure_model, settings_of, with_prices, with_rows
from tallymark.analysis.observed import Observed
from tallymark.analysis.results import Evaluation, Regression
from tallymark.analysis.segments import segments_of
from tallymark.analysis.warnings import warnings_for
from tallymark.catalogue.definitions import metrics_for
from tallymark.catalogue.names import find_metrics
from tallymark.core.errors import OptionError
from tallymark.core.kernels import ClassificationTally
from tallymark.core.labels import settle
from tallymark.core.options import Options
from tallymark.data import Reading, Rows, Workspace, read_matrix, read_rows


@contextmanager
def evaluating(data: Any, options: Options, lasting: bool = False) -> Iterator[Evaluation]:
    """While this lasts the input stays open, and the result has every row and can name it."""
    if options.matrix is not None:
        yield _of_matrix(data, options)
        return
    with Workspace() as workspace:
        yield evaluation_of(*read_rows(data, options, workspace), options, lasting)


def evaluation_of(rows: Rows, reading: Reading, options: Options, lasting: bool) -> Evaluation:
    model = measure_model(rows, reading, options)
    return with_rows(model, in_full(model, options), lasting)


def in_full(model: Model, options: Options, amend: Amend | None = None) -> Evaluation:
    """With its intervals, segments, calibration and warnings."""
    result = model.result
    if options.intervals:
        result = replace(result, intervals=intervals_for(result, model.observed, settings_of(options)))
    if isinstance(model.observed, Observed) and not isinstance(result, Regression):
        result = replace(result, calibration=calibration_of(model.observed))
    result = amend(model, result, None) if amend else result
    result = replace(result, segments=segments_of(replace(model, result=result), options, amend))
    asked = find_metrics(options.metric)
    result = replace(result, metrics=metrics_for(options.beta, asked), asked=tuple(each.name for each in asked))
    return replace(result, notices=tuple(warnings_for(result, options)))


def _of_matrix(data: Any, options: Options) -> Evaluation:
    if data is not None:
        raise OptionError("matrix_beside_data")
    counts, rules, reading = read_matrix(options)
    classes = settle(counts.truth_amounts(), counts.predicted_amounts(), rules)
    result = with_prices(evaluate_classes(ClassificationTally(counts), classes, reading, options), options)
    if options.intervals:
        result = replace(result, intervals=intervals_for(result, None, settings_of(options)))
    asked = find_metrics(options.metric)
    result = replace(result, metrics=metrics_for(options.beta, asked), asked=tuple(each.name for each in asked))
    return replace(result, notices=tuple(warnings_for(result, options)))
