"""From the columns of series and dates to each row's naive forecasts, scale, horizon and cluster."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.errors import DataError
from tallymark.core.floats import widened
from tallymark.core.further import HAS_NAIVE, NAIVE, SCALE, SEASONAL, role_of
from tallymark.core.options import Options
from tallymark.core.text import Notice
from tallymark.data.dates import OrderEvidence, read_date
from tallymark.data.reading import Lookback, Reading
from tallymark.data.rows.dating import dates_alone, order_of_dates
from tallymark.data.rows.grouping import CLUSTER, HORIZON, MOMENT, ORIGIN, SERIES, is_of_series, option_of
from tallymark.data.rows.screening import Screen
from tallymark.data.series.calendar import Grid, are_numbered, moments_of
from tallymark.data.series.naive import Past
from tallymark.data.tables.column import Column

# A seasonal forecast is made if at least this share of the rows that have a naive one have a value a season before.
_LEAST_SEASONAL = 0.25
# Gaps in the series are warned of if they weaken the rival in more than this share of the rows.
_MOST_STALE = 0.05


class _Placed(NamedTuple):
    """Each row's series and moment. Where its origin is not given, it has none."""

    series: Integers
    moments: Integers
    origins: Floats | None
    # That of the day and the month. None where the steps are numbered.
    order: str | None


def settle_series(screen: Screen, options: Options, reading: Reading) -> None:
    """It needs every row at once."""
    columns = screen.columns
    reading.series_columns = {option_of(role): column.name for role, column in columns.items() if is_of_series(role)}
    if MOMENT in columns:
        _look_back(screen, options, reading)
    # The forecasts of one series err alike, and so do those that one series got at one time.
    for role in (SERIES, ORIGIN):
        if CLUSTER not in screen.columns and role in screen.columns and len(screen.columns[role].coded.present()) > 1:
            screen.columns[CLUSTER] = screen.columns[role]
            reading.columns[CLUSTER] = screen.columns[role].name
    for role in (MOMENT, ORIGIN):
        screen.columns.pop(role, None)


def _look_back(screen: Screen, options: Options, reading: Reading) -> None:
    placed = _placed(screen, options)
    series, moments = placed.series, placed.moments
    truth = _numbers(screen, "truth")
    past = _past(screen, placed, truth)
    grid, count = Grid.of(past.series, past.moments, placed.order is not None), int(series.max()) + 1
    places, known_places = grid.places(moments), grid.places(past.moments)

    has_forecast = ~np.isnan(_numbers(screen, "predicted"))
    starts = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(starts, series[has_forecast], moments[has_forecast])
    # A series with no forecast at all has gaps, and no history.
    is_history = (moments < starts[series]) & (starts[series] <= moments.max())
    ahead, last = _last_known(screen, placed, past, grid, has_forecast)
    has_naive = last >= 0
    found = {HAS_NAIVE: has_naive * 1.0, NAIVE: np.where(has_naive, past.values[last], 0)}

    # A rival that must reach further back than it should is easier to beat.
    is_stale = has_naive & (known_places[last] < places - ahead * grid.step)

    if (season := options.season or grid.season) and season > 1:
        a_season_before = places + (-ahead // season) * season * grid.step
        back = past.at(known_places, series, a_season_before)
        has_seasonal = (back >= 0) & (back <= last)
        found[SEASONAL] = np.where(has_seasonal, past.values[back], found[NAIVE])
        if has_seasonal[has_forecast].sum() < max(_LEAST_SEASONAL * has_naive[has_forecast].sum(), 1):
            del found[SEASONAL]
        else:
            first = known_places[np.searchsorted(past.series, series).clip(max=len(past.series) - 1)]
            is_stale |= has_naive & ~has_seasonal & (first <= a_season_before)
    stale, judged = int(is_stale[has_forecast].sum()), int(has_forecast.sum())
    if stale > _MOST_STALE * judged:
        reading.notices.append(Notice.of("series_have_gaps.in_rivals", rows=stale, all_rows=judged))

    lag = options.season or 1
    wanted = known_places - lag * grid.step
    earlier = (
        past.latest(past.moments, past.series, past.moments - 1)
        if lag == 1
        else past.at(known_places, past.series, wanted)
    )
    before_start = past.moments < starts[past.series]
    by_history = bool((before_start & (earlier >= 0) & (starts[past.series] <= moments.max())).any())
    found[SCALE] = past.scales(earlier, before_start | (not by_history), count)[series]

    # The new columns stand at the same rows of the table as the model's own.
    like = screen.columns["predicted"]
    for variable, numbers in found.items():
        screen.columns[role_of(variable)] = Column(variable.symbol, numbers, positions=like.positions)
    if placed.origins is not None:
        screen.columns[HORIZON] = Column(screen.columns[ORIGIN].name, ahead, positions=like.positions)
    reading.lookback = Lookback(grid.name, season if SEASONAL in found else None, lag, by_history)
    if unread := int((is_history & ~np.isfinite(truth)).sum()):
        reading.notices.append(Notice.of("series_have_gaps.in_history", rows=unread))
    is_future = has_forecast & (moments > past.moments.max())
    if reading.rows_by_date and placed.order:
        # Otherwise their periods would seem to be waiting for their truth.
        ends = dates_alone(screen.columns[MOMENT].coded).take(np.flatnonzero(is_history | is_future))
        for text, rows in ends.present().items():
            reading.rows_by_date -= Counter({read_date(text).name_in(placed.order) or "": rows})
    screen.leave_out_ends(is_history, is_future)


def _numbers(screen: Screen, role: str) -> Floats:
    """NaN where a word or a code says that there is none."""
    numbers = widened(screen.columns[role].numbers)
    gaps = screen.missing.among_numbers(numbers)
    return numbers if gaps is None else np.where(gaps, np.nan, numbers)


def _placed(screen: Screen, options: Options) -> _Placed:
    columns = [screen.columns[role] for role in (MOMENT, ORIGIN) if role in screen.columns]
    order = None
    if not are_numbered([text for text in columns[0].coded.present() if text]):
        evidence = OrderEvidence.of(text for column in columns for text in dates_alone(column.coded).present())
        order = options.date_order or order_of_dates(columns[0].name, evidence)
    moments, *origins = (moments_of(column.coded, order) for column in columns)
    screen.refuse(MOMENT, np.isnan(moments), "not_a_moment")
    series = screen.columns[SERIES].coded.codes if SERIES in screen.columns else np.zeros(len(moments))
    return _Placed(series.astype(np.int64), moments.astype(np.int64), next(iter(origins), None), order)


def _past(screen: Screen, placed: _Placed, truth: Floats) -> Past:
    """A moment may have several rows, one for each time that it was forecast, but only one truth."""
    rows = np.flatnonzero(np.isfinite(truth))
    if not len(rows):
        raise DataError("nothing_left", source=screen.table.title, column=screen.columns["truth"].name)
    rows = rows[np.lexsort((placed.moments[rows], placed.series[rows]))]
    series, moments, values = placed.series[rows], placed.moments[rows], truth[rows]
    is_repeat = np.append(False, (np.diff(series) == 0) & (np.diff(moments) == 0))
    differs = np.zeros(len(truth), bool)
    differs[rows] = is_repeat & ~np.isclose(values, np.roll(values, 1), rtol=1e-6, atol=0)
    screen.refuse(MOMENT, differs, "two_truths_at_once")
    return Past(series[~is_repeat], moments[~is_repeat], values[~is_repeat])


def _last_known(
    screen: Screen, placed: _Placed, past: Past, grid: Grid, has_forecast: Mask
) -> tuple[Integers, Integers]:
    """How many steps ahead each forecast is, and the entry of the past that was the latest when it was made."""
    series, moments = placed.series, placed.moments
    if placed.origins is not None:
        screen.refuse(ORIGIN, has_forecast & np.isnan(placed.origins), "not_a_moment")
        screen.refuse(ORIGIN, has_forecast & (placed.origins >= moments), "origin_is_not_earlier")
        origins = np.where(has_forecast, placed.origins, moments - 1).astype(np.int64)
        return grid.steps_between(origins, moments), past.latest(past.moments, series, origins)
    if HORIZON not in screen.columns:
        return np.ones(len(moments), np.int64), past.latest(past.moments, series, moments - 1)
    steps = screen.columns[HORIZON].numbers
    screen.refuse(HORIZON, has_forecast & ~((steps >= 1) & (steps < 1e9) & (steps == np.floor(steps))), "not_a_horizon")
    ahead = np.where(has_forecast, steps, 1).astype(np.int64)
    return ahead, past.latest(grid.places(past.moments), series, grid.places(moments) - ahead * grid.step)
