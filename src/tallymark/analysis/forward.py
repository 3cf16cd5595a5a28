"""What a threshold is worth on later rows: it is chosen on the earlier periods, and tried on the latest."""

import operator
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from tallymark.analysis.held_out import choice_in
from tallymark.analysis.thresholds import Goal, Sweep
from tallymark.catalogue.measures.row_costs import layers_by_cell
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Integers
from tallymark.core.periods import rolled_up
from tallymark.core.prices import Prices
from tallymark.tasks.findings import Timeline
from tallymark.tasks.results import Segment
from tallymark.tasks.task import Model

# The latest periods are the fewest that have this share of the cases, and this many of each class.
_LATEST_SHARE, _FEWEST_OF_A_CLASS = 0.15, 10


class Trial(NamedTuple):
    # The names of the periods on each side.
    earlier: list[str]
    latest: list[str]
    # Indices in the sweep: of the threshold that the earlier periods choose, and of the best for the latest.
    chosen: int
    best_lately: int
    # The outcomes in the latest periods, at every threshold.
    sweep: Sweep


def forward_trial(model: Model, timeline: Timeline, prices: Prices | None, scores: Floats, goal: Goal) -> Trial | None:
    """`scores` are the sweep's. None if the whole periods are too few to be parted."""
    periods = timeline.judged
    if (start := _start_of_latest(periods, timeline)) is None:
        return None
    names = [period.name for period in periods]
    sides = {name: int(index >= start) for index, name in enumerate(names)}
    assert model.data.rows
    amounts = model.data.rows.fold(partial(_by_side, sides, timeline.unit, prices, scores), operator.add)
    earlier, latest = map(Sweep.of_cells, amounts)
    return Trial(names[:start], names[start:], choice_in(goal, earlier), choice_in(goal, latest), latest)


def _start_of_latest(periods: list[Segment], timeline: Timeline) -> int | None:
    if len(periods) < 2:
        return None
    by_class = np.array([period.result.size.class_cases for period in periods])
    since = np.cumsum(by_class[::-1], axis=0)[::-1]
    is_enough = np.minimum(since, since[0] - since).min(axis=1) >= _FEWEST_OF_A_CLASS
    # Periods from before a decline would flatter what is to come, however few have passed since.
    lasting = [decline.periods[0] for decline in timeline.declines if decline.after is None]
    is_enough_share = since.sum(axis=1) >= _LATEST_SHARE * since[0].sum()
    is_enough_share |= np.array([period.name in lasting for period in periods])
    starts = np.flatnonzero(is_enough & is_enough_share)
    return int(starts[-1]) if len(starts) else None


def sides_of(sides: Mapping[str, int], unit: str, rows: Rows) -> Integers:
    """The side of each row's period. That of a period which is on neither side is 2."""
    dates = rows.batch.coded(rows.batch.roles("by")[-1])
    return np.asarray(
        np.array([sides.get(rolled_up(name, unit), 2) for name in dates.spellings], np.int64)[dates.codes]
    )


def _by_side(sides: Mapping[str, int], unit: str, prices: Prices | None, scores: Floats, rows: Rows) -> Floats:
    """The sums by layer and cell, in the earlier periods and in the latest."""
    return layers_by_cell(prices, scores, rows, sides_of(sides, unit, rows), 3)[:2]
