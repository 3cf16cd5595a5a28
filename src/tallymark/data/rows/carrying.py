"""What goes along with the rows where mistakes are listed: each row's place, the columns to show, and those to search.

They are read last, for the rows that have passed every check, so nothing in them can cost a row or refuse the data.
"""

from collections.abc import Collection, Sequence
from itertools import islice
from operator import attrgetter
from typing import Literal, NamedTuple

import numpy as np

from tallymark.core.batch import Key
from tallymark.core.kernels import Coded
from tallymark.core.options import Options, checked_language
from tallymark.core.periods import period_named
from tallymark.data.dates import OrderEvidence, read_date, without_time
from tallymark.data.numbers.styling import styled
from tallymark.data.reading import Carried, Reading
from tallymark.data.roles.lookup import columns_meant, find_column
from tallymark.data.roles.names import folded, is_id_name, names_rows
from tallymark.data.rows.dating import dates_alone
from tallymark.data.rows.screening import Screen
from tallymark.data.rows.share import Share, owner_of
from tallymark.data.tables.column import Column, as_names, code_text
from tallymark.data.tables.missing import MissingWords
from tallymark.data.tables.table import HEAD_ROWS, Form, Table

# The keys of a batch. The others are "shown:N", and "numbers:N", "dates:N" or "names:N" for a searched column.
ORDER, ROW, SOURCE = "order", "row", "source"
Content = Literal["numbers", "dates", "names"]
# Text whose first rows have so few values is read together with the numbers, in one pass over a file.
_FEW_VALUES = 30
# Text whose first rows have more than this share of distinct values is an id or free text, and is not read at all.
_MOSTLY_DISTINCT = 0.9
# So many of its distinct values tell what a column holds.
_CELLS_TRIED = 50


class Wanted(NamedTuple):
    table: Table
    place: int
    content: Content
    form: Form = "names"

    @property
    def name(self) -> str:
        return self.table.names[self.place].strip() or str(self.table.first_column + self.place + 1)


class Plan(NamedTuple):
    shown: Sequence[Wanted]
    searched: Sequence[Wanted]
    passed_over: Sequence[tuple[str, str]]


def carrying_plan(model: Share, truth: Share, taken: Sequence[Collection[int]], options: Options) -> Plan | None:
    """The names and the first rows tell. `taken` are the columns that have a part, in each of the two tables."""
    if (carry := options.carry) is None:
        return None

    def named(names: Sequence[str], option: str) -> list[tuple[Table, int]]:
        tables = (owner_of(name, model, truth).table for name in names)
        found = ((table, find_column(table, name, option)) for table, name in zip(tables, names, strict=True))
        return list(dict.fromkeys(found))

    shown = [Wanted(table, index, "names") for table, index in named(carry.shown, "show")]
    dated = named([options.time], "time") if isinstance(options.time, str) else []
    columns = _unused(model, truth, taken, options) if carry.searched is None else named(carry.searched, "search")
    searched, passed_over = [], []
    for table, index in columns if carry.searched == () else dict.fromkeys([*columns, *dated]):
        wanted = Wanted(table, index, "dates") if (table, index) in dated else _as_it_looks(table, index)
        if carry.searched is None and wanted.content != "dates" and _is_id(wanted):
            passed_over.append((wanted.name, "id"))
        else:
            searched.append(wanted)
    return Plan(shown, searched, passed_over)


def _unused(model: Share, truth: Share, taken: Sequence[Collection[int]], options: Options) -> list[tuple[Table, int]]:
    table = model.table
    own = {*taken[0], *model.indices.values()} - model.conditions.keys()
    if isinstance(options.cluster, str):
        own.update(columns_meant(table, options.cluster))
    found = [(table, index) for index in range(len(table.names)) if index not in own]
    if truth is not model:
        known = set(map(folded, table.names))
        others = (index for index, name in enumerate(truth.table.names) if folded(name) not in known)
        found += [(truth.table, index) for index in others if index not in (*taken[1], *truth.indices.values())]
    return found


def _as_it_looks(table: Table, index: int) -> Wanted:
    cells, name = table.first_cells(index), table.names[index]
    missing = MissingWords()
    values = list(islice((text for text in dict.fromkeys(cells) if not missing.may_be_missing(text)), _CELLS_TRIED))
    # A number with an id for its name is a code, and has no order.
    if values and not is_id_name(name) and _are_numbers(values, table) and not _are_dates(values, "."):
        return Wanted(table, index, "numbers", "numbers")
    if values and _are_dates(values):
        return Wanted(table, index, "dates")
    has_few = len(cells) == HEAD_ROWS and 1 < len(values) <= _FEW_VALUES and not is_id_name(name)
    return Wanted(table, index, "names", "labels" if has_few else "names")


def _are_numbers(values: Sequence[str], table: Table) -> bool:
    numbers = styled(Column("", code_text(list(values))), table.rules).numbers
    return bool(2 * np.isfinite(numbers).sum() > len(numbers))


def _are_dates(values: Sequence[str], mark: str = "") -> bool:
    """A bare number is taken for a date only where --time names its column. With a `mark`, each must have two."""
    tried = [text.strip() for text in values]
    if any(text.isdigit() or (mark and text.count(mark) < 2) for text in tried):
        return False
    return all(any(read_date(without_time(text))[:2]) for text in tried)


def _is_id(wanted: Wanted) -> bool:
    if names_rows(wanted.table.names[wanted.place]):
        return True
    cells = wanted.table.first_cells(wanted.place) if wanted.content == "names" else []
    return len(set(cells)) > max(_MOSTLY_DISTINCT * len(cells), _FEW_VALUES)


def carried_keys(plan: Plan, screen: Screen, options: Options, reading: Reading) -> dict[str, Key]:
    own = screen.positions_in(screen.table)
    positions = np.arange(len(screen.columns["truth"]), dtype=np.int64) if own is None else own.astype(np.int64)
    places = screen.table.places(positions)
    keys: dict[str, Key] = {ORDER: screen.table.order_of(positions), ROW: places.numbers}
    if places.parts is not None:
        titles = [title.text(checked_language(options.lang)) for title in places.titles]
        keys[SOURCE] = Coded(places.parts, tuple(titles))

    for table in dict.fromkeys(each.table for each in plan.searched):
        # Read together, they take one pass over a file. The table keeps them for the single reads below.
        table.read([(each.place, each.form) for each in plan.searched if each.table is table and each.form != "names"])

    def read(wanted: Wanted) -> Column:
        table, rows = wanted.table, screen.positions_in(wanted.table)
        is_dates = wanted.content == "dates"
        column = table.read_dates(wanted.place) if is_dates else table.read([(wanted.place, wanted.form)])[0]
        column = column if wanted.content == "numbers" else as_names(column)
        return column if rows is None else column.take(rows)

    keys |= {f"shown:{number}": read(wanted).coded for number, wanted in enumerate(plan.shown)}
    roles = tuple(f"{wanted.content}:{number}" for number, wanted in enumerate(plan.searched))
    for role, wanted in zip(roles, plan.searched, strict=True):
        column = read(wanted)
        if wanted.content == "dates":
            keys[role] = _day_numbers(column.coded, role, screen, options)
        else:
            keys[role] = column.numbers if wanted.content == "numbers" else column.coded
    shown, searched = (tuple(each.name for each in columns) for columns in (plan.shown, plan.searched))
    reading.carried = Carried(shown, searched, roles, tuple(plan.passed_over))
    return keys


def _day_numbers(timestamps: Coded, role: str, screen: Screen, options: Options) -> Key:
    """Those of `date.toordinal`, or NaN. All are NaN if the order of day and month is unknown."""
    texts = dates_alone(timestamps)
    evidence = OrderEvidence.of(texts.present())
    order = options.date_order or screen.whole.ask(f"order in {role}", evidence, attrgetter("order"))
    names = (order and read_date(text).name_in(order) for text in texts.spellings)
    return np.array([period_named(name).start.toordinal() if name else np.nan for name in names])[texts.codes]
