"""Regression metrics, for one output or several. Sums are in float64, whatever the input's type."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.definitions import MAE, MAPE, MSE, R2, SMALLEST_SIZE, VARIANCE
from tallymark.catalogue.kinds import Y_HAT, RegressionMetric, Y
from tallymark.compat.definitions import ALPHA, ERROR_VARIANCE, EXPLAINED_VARIANCE, MSLE, PINBALL, named
from tallymark.compat.inputs import (
    flat,
    float_type,
    read_finite,
    read_numbers,
    read_weights,
    require_finite,
    require_rows,
    require_total,
)
from tallymark.compat.means import weighted_mean
from tallymark.compat.parameters import ARRAY, NONE, Data, between, checked, one_of
from tallymark.compat.problems import invalid, warn, warn_unless_finite
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr, aggregates, compute
from tallymark.core.kernels import Moments

# "raw_values", "uniform_average", or a weight for each output.
Multioutput = Any
# A float, or with "raw_values" an array.
Result = Any

_EPSILON = float(np.finfo(np.float64).eps)
_BY_VARIANCE_TOO = one_of("raw_values", "uniform_average", "variance_weighted") | ARRAY


@dataclass(frozen=True, eq=False)
class _Outputs:
    """A column for each output. The values may yet be NaN or infinite."""

    truth: NDArray[Any]
    predicted: NDArray[Any]
    weights: Floats | None
    multioutput: Multioutput
    result_type: np.dtype[Any]

    @classmethod
    def read(cls, y_true: Data, y_pred: Data, sample_weight: Data, multioutput: Multioutput) -> _Outputs:
        truth, predicted = read_numbers(y_true, "y_true"), read_numbers(y_pred, "y_pred")
        require_rows(len(truth), predicted, "y_pred")
        truth, predicted = truth.reshape(len(truth), -1), predicted.reshape(len(truth), -1)
        outputs = truth.shape[1]
        if predicted.shape[1] != outputs:
            raise ValueError(f"y_true has {outputs} outputs, and y_pred has {predicted.shape[1]}.")
        if not isinstance(multioutput, str | None):
            multioutput = flat(read_finite(multioutput, "multioutput"), "multioutput")
            if outputs == 1 or len(multioutput) != outputs:
                raise invalid(f"multioutput needs a weight for each of two or more outputs; the data has {outputs}.")
        weights = read_weights(sample_weight, len(truth))
        kinds = [side.dtype for given, side in ((y_true, truth), (y_pred, predicted)) if hasattr(given, "dtype")]
        return cls(truth, predicted, weights, multioutput, float_type([*kinds, getattr(sample_weight, "dtype", None)]))

    def finite(self) -> _Outputs:
        require_finite(self.truth, "y_true")
        require_finite(self.predicted, "y_pred")
        return self

    def measure(self, *expressions: Expr, given: Mapping[Expr, Any] | None = None) -> list[Floats]:
        """Each expression's value for each output. `given` holds numbers or matrices to stand for parts of them."""
        wanted, weights = aggregates(*expressions), self.weights
        columns = {Y: self.truth, Y_HAT: self.predicted, **(given or {})}
        if self.truth.shape[1] == 1:
            columns = {name: part[:, 0] if np.ndim(part) else part for name, part in columns.items()}
        if weights is not None and weights.min() <= 0:
            self.finite()
            require_total(float(weights.sum()))
            kept = np.flatnonzero(weights)
            columns = {name: part[kept] if np.ndim(part) else part for name, part in columns.items()}
            weights = weights[kept]
        known = {part: np.atleast_1d(value) for part, value in Moments.of(wanted, columns, weights).values().items()}
        # NaN or infinity in a row spoils any mean, so clean data needs no pass to look for them.
        if not all(np.isfinite(value).all() for value in known.values()):
            self.finite()
        return [compute(expression, known) for expression in expressions]

    def combined(self, values: Floats, variances: Floats | None = None) -> Result:
        warn_unless_finite(values, "the truth is constant, weights are negative, or the values are too large")
        if not isinstance(self.multioutput, str):
            return weighted_mean(values, self.multioutput)
        if self.multioutput == "raw_values":
            return values.astype(self.result_type)
        by_variance = self.multioutput == "variance_weighted" and variances is not None and variances.any()
        return weighted_mean(values, variances if by_variance else None)

    def result(self, expression: Expr, given: Mapping[Expr, Any] | None = None) -> Result:
        return self.combined(*self.measure(expression, given=given))

    def on_log_scale(self, expression: Expr) -> Result:
        if min(self.truth.min(), self.predicted.min()) <= -1:
            raise ValueError("A logarithmic error needs every value of y_true and y_pred to be above −1.")
        return self.result(expression)

    def share_explained(self, expression: Expr, unexplained: Expr, force_finite: bool) -> Result:
        values, left, variances = self.measure(expression, unexplained, VARIANCE)
        if force_finite:
            values = np.where(left == 0, 1.0, np.where(variances == 0, 0.0, values))
        return self.combined(values, variances)


def _formula(name: str) -> Expr:
    return named(RegressionMetric, name).expression


@checked()
def mean_squared_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Multioutput = "uniform_average"
) -> Result:
    """The mean of (ŷ − y)². `multioutput` is "raw_values", "uniform_average", or a weight for each output."""
    return _Outputs.read(y_true, y_pred, sample_weight, multioutput).result(MSE.expression)


@checked()
def root_mean_squared_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Multioutput = "uniform_average"
) -> Result:
    """The square root of the mean squared error, taken for each output before they are averaged."""
    return _Outputs.read(y_true, y_pred, sample_weight, multioutput).result(_formula("rmse"))


@checked()
def mean_absolute_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Multioutput = "uniform_average"
) -> Result:
    """The mean of |ŷ − y|."""
    return _Outputs.read(y_true, y_pred, sample_weight, multioutput).result(MAE.expression)


@checked()
def median_absolute_error(
    y_true: Data, y_pred: Data, *, multioutput: Multioutput = "uniform_average", sample_weight: Data = None
) -> Result:
    """The median of |ŷ − y|. Where the weight divides evenly between two errors, it is their mean."""
    outputs = _Outputs.read(y_true, y_pred, sample_weight, multioutput).finite()
    if outputs.weights is not None and outputs.weights.min() < 0:
        raise ValueError("sample_weight has negative values, under which there is no median.")
    return outputs.result(_formula("median_ae"))


@checked()
def mean_absolute_percentage_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Multioutput = "uniform_average"
) -> Result:
    """The mean of |ŷ − y| / |y|, as a fraction. A truth of 0 counts as 2.2e-16, which makes the result huge."""
    outputs = _Outputs.read(y_true, y_pred, sample_weight, multioutput)
    values, smallest = outputs.measure(MAPE.expression, SMALLEST_SIZE)
    if smallest.min() >= _EPSILON:
        return outputs.combined(values)
    sizes = np.abs(outputs.truth, dtype=np.float64)
    return outputs.result(MAPE.expression, {abs(Y): np.maximum(sizes, _EPSILON, out=sizes)})


@checked()
def symmetric_mean_absolute_percentage_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Multioutput = "uniform_average"
) -> Result:
    """The mean of 2|ŷ − y| / (|y| + |ŷ|), from 0 to 2. A row with y = ŷ = 0 adds 0."""
    return _Outputs.read(y_true, y_pred, sample_weight, multioutput).result(_formula("smape"))


@checked()
def mean_squared_log_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Multioutput = "uniform_average"
) -> Result:
    """The mean of (ln(1 + ŷ) − ln(1 + y))², for values above −1."""
    return _Outputs.read(y_true, y_pred, sample_weight, multioutput).on_log_scale(MSLE)


@checked()
def root_mean_squared_log_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Multioutput = "uniform_average"
) -> Result:
    """The square root of the mean squared logarithmic error, taken for each output before they are averaged."""
    return _Outputs.read(y_true, y_pred, sample_weight, multioutput).on_log_scale(_formula("rmsle"))


@checked(alpha=between(0, 1))
def mean_pinball_loss(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data = None,
    alpha: float = 0.5,
    multioutput: Multioutput = "uniform_average",
) -> Result:
    """The loss of a forecast of the quantile `alpha`: a unit too low costs `alpha`, and one too high 1 − `alpha`."""
    return _Outputs.read(y_true, y_pred, sample_weight, multioutput).result(PINBALL, {ALPHA: float(alpha)})


@checked(multioutput=_BY_VARIANCE_TOO | NONE)
def r2_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data = None,
    multioutput: Multioutput = "uniform_average",
    force_finite: bool = True,
) -> Result:
    """1 − MSE / the variance of the truth. With `force_finite`, a constant truth gives 1 if it is met and else 0."""
    outputs = _Outputs.read(y_true, y_pred, sample_weight, multioutput)
    if len(outputs.truth) == 1:
        outputs.finite()
        warn("R² is undefined for a single row.")
        return math.nan
    return outputs.share_explained(R2.expression, MSE.expression, force_finite)


@checked(multioutput=_BY_VARIANCE_TOO)
def explained_variance_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data = None,
    multioutput: Multioutput = "uniform_average",
    force_finite: bool = True,
) -> Result:
    """R² with a constant bias forgiven: 1 − the variance of the errors / the variance of the truth."""
    outputs = _Outputs.read(y_true, y_pred, sample_weight, multioutput)
    return outputs.share_explained(EXPLAINED_VARIANCE, ERROR_VARIANCE, force_finite)


@checked()
def max_error(y_true: Data, y_pred: Data) -> float:
    """The largest |ŷ − y|, for one output."""
    outputs = _Outputs.read(y_true, y_pred, None, "uniform_average").finite()
    flat(outputs.truth, "y_true")
    return float(outputs.result(_formula("max_error")))
