"""The columns that one table gives, and which of its rows are data and were asked for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tallymark.core.arrays import Integers, Mask
from tallymark.core.bands import Cuts
from tallymark.core.errors import DataError
from tallymark.core.kernels import Coded
from tallymark.core.labels import label_key, natural_order
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data.numbers.styling import styled
from tallymark.data.reading import Reading
from tallymark.data.roles.lookup import Pick, columns_named
from tallymark.data.roles.names import MAIN_ROLES
from tallymark.data.rows.grouping import MOMENT, SERIES, is_grouping
from tallymark.data.rows.set_columns import of_indicators, vectors_among
from tallymark.data.rows.task import asks_for_classes
from tallymark.data.tables.column import Column, as_names
from tallymark.data.tables.table import HEAD_ROWS, Form, Table
from tallymark.data.tables.vectors import Vectors, are_lists, refuse_lists, vectors_in
from tallymark.data.whole import Texts, Whole, texts_in

# So many of a column's values are listed when --where finds none of its own.
_MOST_LISTED = 10_000


class Share:
    def __init__(self, table: Table, options: Options, whole: Whole) -> None:
        self.table, self._options, self.whole = table, options, whole
        self.columns: dict[str, Column] = {}
        # The index of each part that is a column of the table, and was not passed as values.
        self.indices: dict[str, int] = {}
        # A score or a prediction whose cells hold every class's probability.
        self.probability_vectors: dict[str, Vectors] = {}
        # For --where: the values that are wanted in each of these columns.
        self.conditions: dict[int, list[str]] = {}
        # For --bands: how each of these parts is cut.
        self.cuts: dict[str, Cuts] = {}
        # Whether the truth and the predictions are sets of labels.
        self.has_sets = False
        self._wanted: dict[str, tuple[int, Form]] = {}
        self._forms: dict[str, Form] = {}
        if options.task != "regression":
            self._forms = {"truth": "labels" if asks_for_classes(options) else "either", "predicted": "either"}

    @property
    def taken(self) -> list[int]:
        return [*self.indices.values(), *self.conditions]

    def form_of(self, role: str) -> Form:
        if self.has_sets and role in ("truth", "predicted"):
            return "sets"
        return "names" if is_grouping(role) and role not in self.cuts else self._forms.get(role, "numbers")

    def read(self, picks: Mapping[str, Pick | Vectors]) -> None:
        self.indices |= {role: index for role, index in picks.items() if isinstance(index, int)}
        unpacked = self._as_sets if self.has_sets else self._unpacked
        picks = {role: unpacked(role, given) if role in MAIN_ROLES else given for role, given in picks.items()}
        forms = {role: self.form_of(role) for role in picks}
        wanted = {role: (index, forms[role]) for role, index in picks.items() if isinstance(index, int)}
        read = dict(zip(wanted, self.table.read(list(wanted.values())), strict=True))
        self._wanted |= wanted
        for role, given in picks.items():
            if isinstance(given, Vectors):
                self.probability_vectors[role] = given
            elif isinstance(given, int):
                self.columns[role] = read[role]
            elif forms[role] == "sets":
                self.columns[role] = given
            elif forms[role] == "names":
                self.columns[role] = as_names(given)
            else:
                self.columns[role] = styled(given, self.table.rules, forms[role] == "numbers")

    def read_dates(self, role: str, given: Pick) -> None:
        if isinstance(given, int):
            self.indices[role] = given
        self.columns[role] = self.table.read_dates(given) if isinstance(given, int) else as_names(given)

    def start_of(self, role: str) -> Column:
        """A column that begins with the first rows of the whole input."""
        is_in_piece = self.whole.is_part and role in self.indices
        return self.table.head(self.indices[role]) if is_in_piece else self.columns[role]

    def forget(self, role: str) -> None:
        for held in (self.columns, self.indices, self._wanted):
            held.pop(role, None)

    def data_rows(self, reading: Reading) -> Integers | None:
        """The positions of the rows that are data, or None if all are. The others are counted in `reading`."""
        fillers = self.table.fillers([key for role, key in self._wanted.items() if not is_grouping(role)])
        reading.add_remarks(fillers.notes, fillers.notices)
        left_out = Counter(reading.left_out) + Counter(fillers.apart)
        keep = np.ones(self.table.row_count if fillers.among_rows else 0, bool)
        for reason, rows in fillers.among_rows.items():
            # In a table of nothing else, two empty cells are a row that rightly has no labels.
            if reason == "blank" and self._options.separator and len(self.table.names) == len(self._wanted):
                continue
            left_out[reason] += int(keep[rows].sum())
            keep[rows] = False
        reading.left_out = dict(+left_out)
        return np.flatnonzero(keep) if fillers.among_rows else None

    def chosen_rows(self, rows: Integers | None, reading: Reading) -> Integers | None:
        """Those of these rows that --where asks for."""
        for index, values in self.conditions.items():
            (column,) = self.table.read([(index, "names")])
            rows = np.arange(len(column)) if rows is None else rows
            among = column.coded.take(rows)
            is_chosen = has_value(among, values, self.whole.about(f"where {index}"))
            if {SERIES, MOMENT} <= self.indices.keys():
                self._refuse_cut_series(rows, is_chosen)
            rows = rows[is_chosen]
            reading.leave_out("where", len(among) - len(rows))
            reading.notes.append(Message("report.note.where", column=column.name, values=values))
            choice = _Choice(len(rows), Texts.of(() if len(rows) else among.present(), _MOST_LISTED))
            self.whole.check(f"where {index}", choice, partial(_refuse_no_rows, self.table.title, column.name, values))
        return rows

    def _refuse_cut_series(self, rows: Integers, is_chosen: Mask) -> None:
        """A filter may choose among the series, or among the rows of one date, but the rivals need every date."""
        series, moments = (self.columns[role].coded.take(rows) for role in (SERIES, MOMENT))
        dates = series.codes.astype(np.int64) * len(moments.spellings) + moments.codes
        if (np.isin(series.codes, series.codes[is_chosen]) & ~np.isin(dates, dates[is_chosen])).any():
            raise DataError("where_cuts_series", source=self.table.title)

    def keep(self, rows: Integers) -> None:
        """Values passed beside a file may be for all its rows, or for those that are data."""
        for role, column in self.columns.items():
            if len(column) == self.table.row_count:
                self.columns[role] = column.take(rows)
            elif len(column) == len(rows):
                self.columns[role] = replace(column, positions=rows)

    def _unpacked(self, role: str, given: Pick | Vectors) -> Pick | Vectors:
        """A column of lists as the numbers or the classes that they mean. Only probabilities stay vectors."""
        table, options, text = self.table, self._options, None
        if isinstance(given, Vectors) and given.is_sparse:
            raise DataError("not_one_dimensional", None, "array_of_lists", name=role, shape=str(given.cells.shape))
        if isinstance(given, Vectors):
            vectors: Vectors | None = replace(given, cells=given.cells.astype(np.result_type(given.cells, np.float32)))
        elif are_lists(self.first_cells(given), table.rules.named):
            text = table.read([(given, "names")])[0] if isinstance(given, int) else given
            vectors = vectors_in(text)
        else:
            return given
        if vectors and vectors.cells.shape[1] == 1:
            return vectors.as_numbers(0)
        if vectors and options.task != "regression":
            if role != "score" and self.whole.in_all(f"{role} is one-hot", vectors.are_one_hot):
                return vectors.as_classes(options)
            if role == "score" or (role == "predicted" and self.whole.in_any("fractions", vectors.have_fractions)):
                return vectors
        if text is None:
            assert vectors
            raise DataError("not_one_dimensional", None, "array_of_lists", name=role, shape=str(vectors.cells.shape))
        refuse_lists(text, table.title, options)
        return given

    def _as_sets(self, role: str, given: Pick | Vectors) -> Pick | Vectors:
        """Indicators become sets, and scores stay vectors. Text is split later, once its gaps are known."""
        first = given if isinstance(given, Vectors) else vectors_among(self.first_cells(given))
        if first is None or not (
            isinstance(given, Vectors) or first.are_indicators or first.have_fractions or role == "score"
        ):
            return given
        if not isinstance(given, Vectors):
            text = self.table.read([(given, "sets")])[0] if isinstance(given, int) else given
            if (vectors := vectors_in(text)) is None:
                raise DataError("not_indicators", name=text.name)
            given = vectors
        if role == "truth" or given.is_sparse or (role == "predicted" and first.are_indicators):
            return of_indicators(given, self._options)
        return replace(given, cells=given.cells.astype(np.result_type(given.cells, np.float32), copy=False))

    def first_cells(self, given: Pick) -> Sequence[str]:
        if isinstance(given, int):
            return list(dict.fromkeys(self.table.first_cells(given)))
        return given.data.spellings[:HEAD_ROWS] if isinstance(given.data, Coded) else ()


def owner_of(given: object, model: Share, truth: Share) -> Share:
    """A column that is named is in the predictions' own table, or else in the truth's."""
    is_apart = isinstance(given, str) and not columns_named(model.table, given) and columns_named(truth.table, given)
    return truth if is_apart else model


@dataclass(frozen=True)
class _Choice:
    """How many rows a condition chose, and what the column holds where it chose none."""

    rows: int
    found: Texts

    def __add__(self, other: _Choice) -> _Choice:
        return _Choice(self.rows + other.rows, self.found + other.found)


def _refuse_no_rows(source: Message, column: str, values: list[str], choice: _Choice) -> None:
    if not choice.rows:
        found = natural_order(choice.found.texts)
        raise DataError("nothing_left", None, "no_rows_where", source=source, column=column, values=values, found=found)


def has_value(column: Coded, values: Sequence[str], whole: Whole) -> Mask:
    """As labels are matched, so 1 finds 1.0. Letter case counts only where the column has the very spelling."""
    keys = list(map(label_key, column.spellings))
    exact = set(map(label_key, values))
    in_other_case = {key.lower() for key in keys if key not in exact}
    in_doubt = {key for key in exact if key.lower() in in_other_case}
    spelled = whole.which("very spelling", Texts.of(exact.intersection(keys)), texts_in, in_doubt)
    loose = {key.lower() for key in in_doubt - spelled}
    return np.array([key in exact or key.lower() in loose for key in keys], bool)[column.codes]
