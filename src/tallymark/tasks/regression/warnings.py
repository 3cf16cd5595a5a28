"""Where a right number of a regression would mislead."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from tallymark.catalogue.definitions import MAPE, WAPE, of_kind
from tallymark.catalogue.forecasts import SHARE_OF_ZEROS, share_of_ties
from tallymark.catalogue.kinds import RegressionMetric
from tallymark.core.batch import Batch
from tallymark.core.further import BASELINE, quantile_of, role_of
from tallymark.core.text import Message, Notice
from tallymark.tasks.regression.rivalry import Rivalry
from tallymark.tasks.results import Regression

# A coverage is off if its interval leaves out its level, and the two are at least this far apart, or this share of
# the level's distance from 0 or 1.
_LEAST_GAP, _LEAST_SHARE_OF_TAIL = 0.02, 0.5


def warnings_for(result: Regression, crossed_rows: int) -> Iterator[Notice]:
    mape, wape = (result.measured.overall[metric.name].number for metric in (MAPE, WAPE))
    if result.rivalry:
        yield from _about_rival(result, result.rivalry)
    elif result.explains_nothing and not result.has_only_quantiles:
        yield Notice.of("below_baseline.values", mean=result.mean_truth)
    if result.reading.lookback and not result.rivalry:
        yield Notice.of("no_earlier_rows")
    # WAPE is MAPE with each row weighted by its truth, so a wide gap between them comes from the small truths.
    if mape and wape and mape > max(2 * wape, 0.01) and result.smallest_size < result.mean_size / 10:
        yield Notice.of("mape_near_zero", mape=mape, wape=wape, smallest=result.smallest_size)
    if crossed_rows:
        yield Notice.of("quantiles_cross", rows=crossed_rows)
    if missed := list(_levels_missed(result)):
        yield Notice.of("coverage_is_off", shares=missed)


def rival_in_words(result: Regression, name: str) -> Message:
    reading = result.reading
    if name == "baseline":
        return Message("forecast.rival.baseline", column=reading.further_columns[role_of(BASELINE)])
    assert reading.lookback
    return Message(f"forecast.rival.{name}", season=steps_in_words(reading.lookback.step, reading.lookback.season or 1))


def steps_in_words(step: str, count: int) -> Message:
    return Message(f"forecast.steps.{step}", count=count)


def rows_crossed(levels: Sequence[float], batch: Batch) -> int:
    """In how many rows some quantile lies above a higher one."""
    is_crossed = np.zeros(len(batch), bool)
    for lower, higher in pairwise(batch.numbers(role_of(quantile_of(level))) for level in levels):
        is_crossed |= lower > higher
    return int(batch.amount("rows")[is_crossed].sum())


def _about_rival(result: Regression, rivalry: Rivalry) -> Iterator[Notice]:
    main = rivalry.main
    if main.model_error >= main.error * (1 - 1e-12) and not result.has_only_quantiles:
        yield Notice.of("below_baseline.rival", rival=rival_in_words(result, main.name))
    if (zeros := result.aggregates[SHARE_OF_ZEROS]) >= 0.5:
        yield Notice.of("mostly_zeros", share=zeros)


def may_hold_level(result: Regression, metric: RegressionMetric) -> bool:
    """A right quantile has at most its level under it, and at least its level at or under it. Ties lie between."""
    interval = result.interval(metric)
    assert metric.parameter
    assert interval
    assert interval.bounds
    ties = result.aggregates.get(share_of_ties(metric, result.reading.quantile_levels), 0)
    return bool(interval.bounds[0] - ties <= metric.parameter.value <= interval.bounds[1])


def _levels_missed(result: Regression) -> Iterator[Message]:
    for metric in of_kind(RegressionMetric, result.metrics.values()):
        if metric.parameter is None or metric.better != "neither" or metric.name not in result.measured.overall:
            continue
        level, share, interval = metric.parameter.value, result.value(metric).finite, result.interval(metric)
        if share is None or interval is None or not interval.holds or may_hold_level(result, metric):
            continue
        if abs(share - level) >= min(_LEAST_GAP, _LEAST_SHARE_OF_TAIL * min(level, 1 - level)):
            yield Message(f"forecast.missed.{metric.further}", level=level, share=share)
