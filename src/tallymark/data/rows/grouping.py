"""How the rows were sampled and how they group: counts, weights, clusters and segments."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tallymark.core.arrays import Floats, Integers
from tallymark.core.batch import Key
from tallymark.core.kernels import Coded
from tallymark.core.options import Options
from tallymark.data.roles.lookup import columns_meant
from tallymark.data.tables.column import Column
from tallymark.data.tables.table import Table

CLUSTER = "cluster"
_BY = "by:"
# A row's period is kept as one more column of segments, the last. A task then groups the rows by it, or by the others.
TIME = f"{_BY}time"
# What places a row of a forecast. Only the series and the horizon stay with the rows once they are checked.
_OF_SERIES = "series:"
SERIES, MOMENT, ORIGIN, HORIZON = (f"{_OF_SERIES}{name}" for name in ("series", "time", "origin", "horizon"))
# A list of texts this short names columns even if the first is misspelt.
_SURELY_NAMES = 3


@dataclass(frozen=True, eq=False)
class Grouping:
    counts: Floats | None
    weights: Floats | None
    clusters: Coded | None
    # The columns of segments, with their names.
    by: tuple[tuple[str, Coded], ...]
    # Where each row stands in the source; None if every row is there.
    positions: Integers | None
    # What goes along with the rows, by its key in a batch.
    carried: Mapping[str, Key] = field(default_factory=dict)

    @classmethod
    def of(cls, columns: Mapping[str, Column], positions: Integers | None) -> Grouping:
        counts, weights = (columns[role].numbers if role in columns else None for role in ("count", "weight"))
        by = tuple((column.name, column.coded) for role, column in columns.items() if is_segment(role))
        of_series = {role: column.coded for role, column in columns.items() if is_of_series(role)}
        return cls(counts, weights, columns[CLUSTER].coded if CLUSTER in columns else None, by, positions, of_series)

    def take(self, rows: Integers) -> Grouping:
        return Grouping(
            None if self.counts is None else self.counts[rows],
            None if self.weights is None else self.weights[rows],
            None if self.clusters is None else self.clusters.take(rows),
            tuple((name, coded.take(rows)) for name, coded in self.by),
            rows if self.positions is None else self.positions[rows],
            {role: key.take(rows) for role, key in self.carried.items()},
        )


def is_segment(role: str) -> bool:
    return role.startswith(_BY)


def is_grouping(role: str) -> bool:
    return role == CLUSTER or is_segment(role) or is_of_series(role)


def is_of_series(role: str) -> bool:
    return role.startswith(_OF_SERIES)


def option_of(role: str) -> str:
    """The option that names the column of a grouping."""
    return role.partition(":")[2 if role == TIME or is_of_series(role) else 0]


def grouping_columns(options: Options, tables: list[Table]) -> dict[str, tuple[str, Any]]:
    """For each part, what to call values that were passed directly, and the name or the values given."""

    def is_column(name: str) -> bool:
        return any(columns_meant(table, name) for table in tables)

    by = options.by
    given: list[tuple[str, Any]] = [] if by is None else [("by", by)]
    if isinstance(by, Mapping):
        given = [(str(name), values) for name, values in by.items()]
    elif isinstance(by, str) or _names_columns(by, bool(tables[0].names), is_column):
        names = [by] if isinstance(by, str) else by
        listed = [name.split(",") if all(map(is_column, name.split(","))) else [name] for name in names]
        given = [("by", name) for name in dict.fromkeys(name for names in listed for name in names)]
    found = {f"{_BY}{number}": pair for number, pair in enumerate(given)}
    if options.time is not None:
        found[TIME] = ("time", options.time)
    of_series = {SERIES: options.series, MOMENT: options.moment, ORIGIN: options.origin, HORIZON: options.horizon}
    found |= {role: (option_of(role), given) for role, given in of_series.items() if given is not None}
    return found if options.cluster is None else found | {CLUSTER: (CLUSTER, options.cluster)}


def _names_columns(by: Any, has_table: bool, is_column: Callable[[str], bool]) -> bool:
    """A list of texts may also be the segment of each row."""
    if not (has_table and isinstance(by, list | tuple) and all(isinstance(name, str) for name in by)):
        return False
    return len(by) <= _SURELY_NAMES or all(map(is_column, by))


def segment_values(columns: Mapping[str, Column], rows: Integers | None = None) -> dict[str, set[str]]:
    by = (column for role, column in columns.items() if is_segment(role) and role != TIME)
    found: dict[str, set[str]] = {}
    for column in by:
        found.setdefault(column.name, set()).update((column if rows is None else column.take(rows)).coded.present())
    return found
