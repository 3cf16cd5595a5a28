"""Slips in the metrics that average a term over the rows: those of a regression, and the losses."""

import math

import numpy as np

from tallymark.analysis import Classification, Regression
from tallymark.catalogue.definitions import BIAS, BRIER, LOG_LOSS, MAE, MAPE, MSE, R2, RMSE, RMSLE, SMAPE, WAPE, sqrt
from tallymark.catalogue.kinds import Y_HAT, Y
from tallymark.catalogue.measures.quantities import REGRESSION_AGGREGATES, measure_regression
from tallymark.core.formula import Expr, Number
from tallymark.core.formula.exact import work_out
from tallymark.core.kernels import Moments
from tallymark.present.claims.slips.case import Case, Tries

_MEANS_OF_ROWS = (MAE, MSE, BIAS, MAPE, LOG_LOSS, BRIER)


def no_absolute_value(case: Case) -> Tries:
    result = case.result
    if not isinstance(result, Regression) or not case.right:
        return
    signed = case.value_in(result.measured, BIAS.name) if case.metric in (MAE, WAPE) else None
    if signed is not None and case.metric is WAPE:
        signed /= result.mean_size
    if case.metric is MAPE and (rows := result.rows) and rows.is_whole:
        with np.errstate(all="ignore"):
            signed = float(np.average(rows.model[0] / rows.truth - 1, weights=rows.weights))
    if signed is not None:
        # Textbooks subtract in either order.
        yield signed, {}
        yield -signed, {}


def n_minus_one(case: Case) -> Tries:
    if not case.right or case.result.reading.weighted or case.result.total < 2:
        return
    count = Number.typed(case.result.total)
    if case.metric is R2:
        yield work_out(1 - (1 - case.right) * (count - 1) / count), {"wording": "n_minus_one_in_variance"}
    elif value := _with_mean_times(case, count / (count - 1)):
        yield value, {"count": case.result.total, "less": case.result.total - 1}


def sum_for_mean(case: Case) -> Tries:
    count = case.result.support.sum() if isinstance(case.result, Classification) else case.result.total
    yield _with_mean_times(case, Number.typed(count)), {}


def _with_mean_times(case: Case, factor: Expr) -> Number | None:
    """The value, had the mean of the rows' terms been so many times as large."""
    if case.right and case.metric in (RMSE, RMSLE):
        return work_out(case.right * sqrt(factor))
    return work_out(case.right * factor) if case.right and case.metric in _MEANS_OF_ROWS else None


def no_one_minus(case: Case) -> Tries:
    if case.right and case.metric is R2:
        yield work_out(1 - case.right), {"wording": "no_one_minus"}


def swapped(case: Case) -> Tries:
    if isinstance(case.result, Regression) and (rows := case.result.rows) and rows.is_whole:
        swapped = Moments.of(REGRESSION_AGGREGATES, {Y: rows.model[0], Y_HAT: rows.truth}, rows.weights)
        yield case.value_in(measure_regression(swapped.values(), [case.metric])), {}


def squared_correlation(case: Case) -> Tries:
    if case.metric is R2 and isinstance(case.result, Regression) and (rows := case.result.rows) and rows.is_whole:
        with np.errstate(all="ignore"):
            spread = np.cov(rows.truth, rows.model[0], aweights=rows.weights, ddof=0)
            yield spread[0, 1] ** 2 / (spread[0, 0] * spread[1, 1]), {}


def smape_scale(case: Case) -> Tries:
    if case.right and case.metric is SMAPE:
        yield work_out(case.right / 2), {}
        if not case.stated.percent:
            yield work_out(case.right * 50), {}


def log_base(case: Case) -> Tries:
    if case.right and case.metric in (LOG_LOSS, RMSLE):
        for base in (2, 10):
            yield float(case.right.value) / math.log(base), {"base": base}
