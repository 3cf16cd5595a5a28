"""The conditions that a column offers. Its values fall into *levels*, and a condition is a run of those."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.batch import Batch
from tallymark.core.floats import widened
from tallymark.core.histogram import Histogram
from tallymark.core.periods import Period, usual_unit

# A level is one byte, and the last is for the rows that meet no condition.
_MOST_VALUES = 254
# A value with fewer cases than this could hardly be shown to be weak.
_FEWEST_CASES = 10
# The main edges of a number lie near these shares of the rows, and the fine ones near every hundredth.
_TAILS, _TENTHS = (0.01, 0.05, 0.95, 0.99), np.arange(1, 10) / 10
_FEW_NUMBERS, _ROWS_FOR_EDGES, _MOST_FINE_DATES = 15, 20_000, 120
# Each condition gets a share of the allowance for chance, in proportion to its weight. Plain ones weigh more.
_OF_A_FINE_EDGE, _OF_TWO_EDGES = 0.02, 0.1


class Runs(NamedTuple):
    """Conditions, each from a level up to the one before its stop."""

    starts: Integers
    stops: Integers
    weights: Floats


@dataclass(frozen=True, eq=False)
class Searched(ABC):
    name: str
    role: str

    @abstractmethod
    def levels(self, batch: Batch) -> Integers: ...

    @abstractmethod
    def holds(self, batch: Batch, start: int, stop: int) -> Mask: ...

    @property
    @abstractmethod
    def every_run(self) -> Runs: ...

    @property
    def all_weights(self) -> float:
        """Of every condition that could have been picked."""
        return float(self.every_run.weights.sum())

    @cached_property
    def main_runs(self) -> Runs:
        """Those that are tried in pairs."""
        return self.every_run

    @cached_property
    def bounds(self) -> Integers:
        """The levels at which a main run starts or stops."""
        return np.union1d(self.main_runs.starts, self.main_runs.stops)


@dataclass(frozen=True, eq=False)
class Values(Searched):
    """Each level is one value."""

    values: Sequence[str]
    # How many values they were chosen from, and the share of the cases that as many of the commonest have.
    offered: int
    covered: float

    @classmethod
    def of(cls, name: str, role: str, batch: Batch, cases: Floats, errors: Floats) -> Values:
        """Of too many values, it keeps those whose cases have the most errors beyond their share."""
        column = batch.coded(role)
        amounts, wrong = (np.bincount(column.codes, each, len(column.spellings)) for each in (cases, cases * errors))
        common = np.flatnonzero(amounts >= _FEWEST_CASES).tolist()
        common.sort(key=lambda code: (-amounts[code], column.spellings[code]))
        covered = float(amounts[common[:_MOST_VALUES]].sum() / amounts.sum())
        if len(common) > _MOST_VALUES:
            expected = amounts * (wrong.sum() / amounts.sum())
            common.sort(key=lambda code: (expected[code] - wrong[code]) / np.sqrt(amounts[code]))
        return cls(name, role, [column.spellings[code] for code in common[:_MOST_VALUES]], len(common), covered)

    @property
    def all_weights(self) -> float:
        return self.offered

    def levels(self, batch: Batch) -> Integers:
        column, places = batch.coded(self.role), {value: level for level, value in enumerate(self.values)}
        return np.array([places.get(text, len(places)) for text in column.spellings], np.uint8)[column.codes]

    def holds(self, batch: Batch, start: int, stop: int) -> Mask:
        column, value = batch.coded(self.role), self.values[start]
        return np.asarray(column.codes == (column.spellings.index(value) if value in column.spellings else -1))

    @cached_property
    def every_run(self) -> Runs:
        levels = np.arange(len(self.values))
        return Runs(levels, levels + 1, np.ones(len(levels)))


@dataclass(frozen=True, eq=False)
class Bands(Searched):
    """Each level is a band of numbers or of days, and one more is for the blanks."""

    edges: Floats
    is_main: Mask
    has_blanks: bool

    @classmethod
    def of(cls, name: str, role: str, batch: Batch, cases: Floats) -> Bands:
        numbers = batch.numbers(role)
        some = slice(None, None, max(len(numbers) // _ROWS_FOR_EDGES, 1))
        histogram = Histogram.of(numbers[some], cases[some])
        if role.startswith("dates"):
            main, fine = _edges_of_days(np.unique(numbers[~np.isnan(numbers)]).astype(np.int64).tolist())
        elif len(histogram.values) <= _FEW_NUMBERS:
            main, fine = histogram.values[1:].tolist(), []
        else:
            main = [*histogram.edges_near(_TENTHS, 0.05), *histogram.edges_near(_TAILS, 0.008)]
            fine = histogram.edges_near(np.arange(1, 100) / 100, 0.005)
        # Of edges that part the rows alike, the main one stays.
        by_rows = {int(np.searchsorted(histogram.values, edge)): edge for edge in (*fine, *main[::-1])}
        edges = np.unique([*fine, *main] if role.startswith("dates") else list(by_rows.values()))
        return cls(name, role, edges, np.isin(edges, main), bool(np.isnan(numbers).any()))

    @property
    def is_dates(self) -> bool:
        return self.role.startswith("dates")

    @property
    def blank(self) -> int:
        """The level of the blanks."""
        return len(self.edges) + 1

    def ends(self, start: int, stop: int) -> tuple[float | None, float | None]:
        """Of a run of bands: it has the first, and stops short of the second. None is no end."""
        return self.edges.item(start - 1) if start else None, self.edges.item(stop - 1) if stop < self.blank else None

    def levels(self, batch: Batch) -> Integers:
        numbers, levels = widened(batch.numbers(self.role)), np.zeros(len(batch), np.uint8)
        # With so few edges, a pass for each is quicker than a search for each row.
        for edge in self.edges:
            levels += (numbers >= edge).view(np.uint8)
        levels[np.isnan(numbers)] = self.blank
        return levels

    def holds(self, batch: Batch, start: int, stop: int) -> Mask:
        numbers = widened(batch.numbers(self.role))
        if start == self.blank:
            return np.isnan(numbers)
        low, high = self.ends(start, stop)
        is_high_enough = numbers >= (-np.inf if low is None else low)
        return is_high_enough if high is None else is_high_enough & (numbers < high)

    @cached_property
    def every_run(self) -> Runs:
        return self._runs(np.arange(self.blank + 1))

    @cached_property
    def main_runs(self) -> Runs:
        return self._runs(np.flatnonzero([True, *self.is_main, True]))

    def _runs(self, bounds: Integers) -> Runs:
        of_bounds = np.array([1, *np.where(self.is_main, 1, _OF_A_FINE_EDGE), 1])
        starts, stops = (bounds[each] for each in np.triu_indices(len(bounds), 1))
        has_two_edges = (starts > 0) & (stops < self.blank)
        weights = of_bounds[starts] * of_bounds[stops] * np.where(has_two_edges, _OF_TWO_EDGES, 1)
        if not self.has_blanks:
            is_some = stops - starts < self.blank
            return Runs(starts[is_some], stops[is_some], weights[is_some])
        return Runs(np.append(starts, self.blank), np.append(stops, self.blank + 1), np.append(weights, 1))


def _edges_of_days(days: Sequence[int]) -> tuple[list[float], list[float]]:
    """The starts of periods: months, say, for the main edges and weeks for the fine ones."""
    if not days:
        return [], []
    dates = list(map(date.fromordinal, days))

    def starts(unit: str) -> list[float]:
        return sorted({float(Period.around(day, unit).start.toordinal()) for day in dates})[1:]

    finer = next((found for found in map(starts, ("day", "week", "month")) if len(found) <= _MOST_FINE_DATES), [])
    return starts(usual_unit([day.isoformat() for day in dates]))[:_MOST_FINE_DATES], finer


class Condition(NamedTuple):
    column: Searched
    start: int
    stop: int
    weight: float


def rows_meeting(conditions: Sequence[Condition], batch: Batch) -> Mask:
    first, *rest = (each.column.holds(batch, each.start, each.stop) for each in conditions)
    return first & rest[0] if rest else first
