"""The metrics of forecasts, fitted to the columns that a table has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from tallymark.catalogue.definitions import (
    ALPHA,
    COVERAGE,
    INTERVAL_COVERAGE,
    MASE,
    PINBALL,
    Q_HIGH,
    Q_LOW,
    RELATIVE_MAE,
    Q,
    mean,
)
from tallymark.catalogue.kinds import Y_HAT, Guard, RegressionMetric, Y
from tallymark.core.formula.tree import Aggregate, Const, Expr, IfZero, Numeral, Var, rewritten
from tallymark.core.further import HAS_NAIVE, SCALE, quantile_of

SHARE_OF_ZEROS = mean(IfZero(Y, Const(1), Const(0)))


def errors_beside(rival: Var, is_partial: bool) -> tuple[Aggregate, Aggregate]:
    """The mean absolute errors of the model and of a rival. One that `is_partial` adds 0 for a row that it lacks."""
    own, other = (HAS_NAIVE * abs(side - Y) if is_partial else abs(side - Y) for side in (Y_HAT, rival))
    return mean(own), mean(other)


def relative_to(rival: Var, is_partial: bool) -> RegressionMetric:
    own, other = errors_beside(rival, is_partial)
    return replace(RELATIVE_MAE, expression=own / other, guards=(Guard(other, "zero", "flawless_rival"),))


def mase_of(is_partial: bool) -> RegressionMetric:
    """Where some series has no scale, the mean is over the rows of the others."""
    if not is_partial:
        return MASE
    share = mean(IfZero(SCALE, Const(0), Const(1)))
    errors = mean(IfZero(SCALE, Const(0), abs(Y_HAT - Y) / SCALE))
    return replace(MASE, expression=errors / share, guards=(Guard(share, "zero", "no_scale"),))


def pairs_among(levels: Sequence[float]) -> dict[float, tuple[float, float]]:
    """By how often the truth should lie between them: the levels that mirror each other, or else the outermost two."""
    exact = {Decimal(repr(level)): level for level in levels}
    pairs = [(low, 1 - low) for low in sorted(exact, reverse=True) if low < 1 - low and 1 - low in exact]
    if not pairs and len(exact) > 1:
        pairs = [(min(exact), max(exact))]
    return {float(high - low): (exact[low], exact[high]) for low, high in pairs}


def of_quantiles(levels: Sequence[float]) -> list[RegressionMetric]:
    """Those that a report on these quantiles has."""
    found = [INTERVAL_COVERAGE.with_parameter(width) for width in pairs_among(levels)]
    found += [family.with_parameter(level) for family in (COVERAGE, PINBALL) for level in levels]
    return [replace(metric, headline=True) for metric in found]


def forecasts_of(metric: RegressionMetric, levels: Sequence[float]) -> dict[Var, float] | None:
    """The variables that a metric of quantiles takes, each with its level. None if the table lacks them.

    Where no column is given as a quantile, the prediction itself is judged as one. It may always pass for the median.
    """
    assert metric.parameter
    level = metric.parameter.value
    if metric.further == "pair":
        return {quantile_of(each): each for each in pairs_among(levels).get(level, ())} or None
    if level in levels:
        return {quantile_of(level): level}
    return {Y_HAT: level} if not levels or level == 0.5 else None


def share_of_ties(metric: RegressionMetric, levels: Sequence[float]) -> Aggregate:
    """How often the truth equals one of the quantiles that the metric takes."""
    term: Expr = Const(0)
    for variable in forecasts_of(metric, levels) or ():
        term = IfZero(Y - variable, Const(1), term)
    return mean(term)


def on_columns(metric: RegressionMetric, forecasts: Mapping[Var, float]) -> RegressionMetric:
    """With those variables, and with its level as a number."""
    assert metric.parameter
    level, variables = Decimal(repr(metric.parameter.value)), list(forecasts)
    known: dict[Expr, Expr] = {Q: variables[0], Q_LOW: variables[0], Q_HIGH: variables[-1]}
    known |= {ALPHA: Numeral(level), 1 - ALPHA: Numeral(1 - level)}
    return replace(metric, expression=rewritten(metric.expression, known.get))
