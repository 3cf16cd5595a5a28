"""A table with a truth and a prediction for each of several periods, seen as a long one with a column of periods."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels import Coded
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data.files.totals import is_marker
from tallymark.data.reading import FileAccount
from tallymark.data.roles.names import MAIN_ROLES, SoughtName, folded
from tallymark.data.roles.needed import given_names
from tallymark.data.tables.column import Column
from tallymark.data.tables.ids import IdStore
from tallymark.data.tables.period_names import days_in
from tallymark.data.tables.stack import Stack
from tallymark.data.tables.table import Fillers, Places, Table, Wanted

_COLUMN_NAMES = ("period", "период")
_WHOLE_YEAR = re.compile(r"(?i)(?:за )?год|year|ytd|fy")


def by_periods(table: Table, sought: Sequence[SoughtName], options: Options) -> Table:
    """The table itself, unless it has such columns."""
    # A column's number means its place in the file.
    if any(isinstance(name := getattr(options, role), str | int) and str(name).isdigit() for role in MAIN_ROLES):
        return table
    groups = {name.role: _by_period(table, name) for name in sought if name.role in MAIN_ROLES}
    if not groups.get("truth") or not (model := groups.get("predicted") or groups.get("score")):
        return table
    asked = [name for names in given_names(options) for name in names if folded(name) in _COLUMN_NAMES]
    paired = [period for period in groups["truth"] if period in model]
    periods = [period for period in paired if not is_marker(period) and not _WHOLE_YEAR.fullmatch(period)]
    # Columns in roubles and in tonnes must not be pooled, so anything but time is taken only on request.
    lengths = list(map(days_in, periods))
    if not periods or not (asked or all(lengths)):
        return table
    if all(lengths):
        # A quarter, or a running total, holds the months beside it.
        periods = [period for period in periods if days_in(period) == min(filter(None, lengths))]
    numbers = {period: _numbers(table, [groups["truth"][period], model[period]]) for period in periods}
    for step in (1, -1):
        periods = _without_sums(periods[::step], numbers)[::step]
    stems = {
        name.given or _stem(table, group): group
        for name in sought
        if (group := groups.get(name.role)) and group.keys() >= {*periods}
    }
    is_russian = re.search("[а-яА-Я]", "".join(stems)) is not None
    column = asked[0] if asked else _COLUMN_NAMES[is_russian]
    grouped = {index for group in groups.values() for index in group.values()}
    shared = {index: name for index, name in enumerate(table.names) if index not in grouped}
    parts = [
        _Period(table, shared | {group[period]: stem for stem, group in stems.items()}, column, period)
        for period in periods
    ]
    notes = [Message(f"report.note.{'periods' if periods[1:] else 'one_period'}", periods=periods, column=column)]
    if unused := [period for period in {**groups["truth"], **model} if period not in periods]:
        notes.append(Message("report.note.periods_not_used", periods=unused))
    return _Periods(table, parts, notes)


def _by_period(table: Table, name: SoughtName) -> dict[str, int]:
    """The columns that have this name among their words, under the words in which they differ."""
    if any(map(name.fits, table.names)):
        return {}
    members = {index: _pieces(each) for index, each in enumerate(table.names) if name.is_within(each)}
    common = set.intersection(*map(set, members.values())) if members else set()
    found = {" ".join(word for word in words if word not in common): index for index, words in members.items()}
    return found if len(found) == len(members) > 1 else {}


def _pieces(name: str) -> list[str]:
    return re.findall(r"[^\s_,()]+", name)


def _stem(table: Table, group: Mapping[str, int]) -> str:
    """The name of a group's columns, less the period."""
    period, index = next(iter(group.items()))
    name = table.names[index]
    for word in period.split():
        name = re.sub(rf"(?<![^\s_,()]){re.escape(word)}(?![^\s_,()])", "", name)
    return " ".join(name.replace("()", "").split()).strip("_, ")


def _numbers(table: Table, indices: Sequence[int]) -> Floats:
    return np.asarray(np.nan_to_num(np.concatenate([table.head(index).numbers for index in indices])))


def _without_sums(periods: Sequence[str], numbers: Mapping[str, Floats]) -> list[str]:
    """A quarter beside its months would count them twice."""
    kept: list[str] = []
    for period in periods:
        sums = np.cumsum([numbers[earlier] for earlier in reversed(kept)], axis=0)[1:]
        is_sum = numbers[period].any() and any(np.allclose(each, numbers[period], rtol=5e-3, atol=0) for each in sums)
        if not is_sum:
            kept.append(period)
    return kept


class _Period(Table):
    """One period's columns, under the names that all periods share."""

    def __init__(self, table: Table, columns: Mapping[int, str], period_column: str, period: str) -> None:
        super().__init__()
        self._table, self._places, self._period = table, list(columns), period
        self.names = [*columns.values(), period_column]
        self.title = Message("places.period", file=table.title, period=period)
        self.account = table.account

    def read(self, wanted: Wanted) -> list[Column]:
        own = self._in_table(wanted)
        columns = iter(self._table.read(own))
        self.row_count = self._table.row_count
        periods = Column(self.names[-1], Coded(np.zeros(self.row_count, np.uint8), (self._period,)))
        return [
            periods if index == len(self._places) else replace(next(columns), name=self.names[index])
            for index, _ in wanted
        ]

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        return self.read(wanted)

    def first_cells(self, index: int) -> list[str]:
        if index == len(self._places):
            return [self._period] * len(self._table.first_cells(0))
        return self._table.first_cells(self._places[index])

    def fillers(self, wanted: Wanted) -> Fillers:
        return self._table.fillers(self._in_table(wanted))

    def row(self, position: int) -> Message:
        return self._table.row(position)

    def row_numbers(self, positions: Integers) -> Integers:
        return self._table.row_numbers(positions)

    def _in_table(self, wanted: Wanted) -> Wanted:
        return [(self._places[index], form) for index, form in wanted if index < len(self._places)]


class _Periods(Table):
    """The periods one after another. Unlike a stack of files, it is one file, and is read as one piece."""

    def __init__(self, table: Table, parts: Sequence[_Period], notes: list[Message]) -> None:
        super().__init__()
        self._table, self._stack, self._notes = table, Stack(parts), notes
        self.title, self.names, self.rules = table.title, self._stack.names, table.rules

    def read(self, wanted: Wanted) -> list[Column]:
        columns = self._stack.read(wanted)
        self.row_count = self._stack.row_count
        return columns

    def read_as_spelled(self, wanted: Wanted) -> list[Column]:
        return self.read(wanted)

    def first_cells(self, index: int) -> list[str]:
        return self._stack.parts[0].first_cells(index)

    def fillers(self, wanted: Wanted) -> Fillers:
        fillers = self._stack.fillers(wanted)
        return replace(fillers, notes=self._notes + fillers.notes)

    def accounts(self) -> list[FileAccount]:
        return self._table.accounts()

    def store_ids(self, indices: Sequence[int], store: IdStore) -> None:
        self._stack.store_ids(indices, store)

    def part_at(self, position: int) -> tuple[Table, int]:
        return self._stack.part_at(position)

    def row(self, position: int) -> Message:
        return self._stack.row(position)

    def row_numbers(self, positions: Integers) -> Integers:
        return self.places(positions).numbers

    def places(self, positions: Integers) -> Places:
        return self._stack.places(positions)
