"""Check the used columns row by row: refuse a bad value with its place, or leave its row out and count it."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import partial

import numpy as np

from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.errors import DataError
from tallymark.core.kernels import Coded
from tallymark.core.labels.spelling import label_key, partner, polarity
from tallymark.core.text import Choice, Message
from tallymark.data.numbers.number_notes import refuse_doubt
from tallymark.data.numbers.numerals import is_numeral
from tallymark.data.reading import FileAccount, Reading
from tallymark.data.roles.probabilities import SUM_TOLERANCE, probability_role
from tallymark.data.rows.gaps import gaps_by_segment, lacks_answer
from tallymark.data.rows.grouping import CLUSTER, Grouping, is_of_series, is_segment
from tallymark.data.tables.column import Column
from tallymark.data.tables.joined_labels import separator_in
from tallymark.data.tables.missing import MissingWords, is_error_cell
from tallymark.data.tables.table import Table
from tallymark.data.whole import Whole

# Floats count exactly up to here.
LARGEST_COUNT = 2**53
LARGEST_TOTAL_WEIGHT = 1e150
_SIDES = ("truth", "predicted")
_CELLS_SEEN = 5
Retry = Choice | None
# By an error's code: how to have the refused cell read as a class.
_AS_LABEL: dict[str, list[Choice]] = {
    "missing_label": [{"missing": ""}],
    "not_a_number_or_label": [{"task": "classification"}],
}


class Screen:
    """The used columns, by the part that each plays, as rows are left out of them."""

    def __init__(
        self,
        table: Table,
        columns: Mapping[str, Column],
        missing: MissingWords,
        tables: Mapping[str, Table],
        reading: Reading,
        whole: Whole,
        has_sets: bool = False,
    ) -> None:
        """`tables` has the parts that may come from another table than the predictions."""
        self.table, self.whole, self.has_sets = table, whole, has_sets
        self._tables = tables
        self.columns = dict(columns)
        self.missing = missing
        self._reading = reading
        self.word_labels: set[str] = set()
        self.rows_read = len(columns["truth"])
        for column in columns.values():
            if len(column) != self.rows_read:
                first = columns["truth"].name
                raise DataError(
                    "unequal_lengths", first=first, rows=self.rows_read, other=column.name, found=len(column)
                )
        if not self.rows_read:
            raise DataError("empty_table", source=table.title)

    def table_of(self, role: str) -> Table:
        return self._tables.get(role, self.table)

    def place(self, row: int) -> tuple[int, Message]:
        position = self._own_column().position(row)
        return position, self.table.row(position)

    def row_name(self, row: int) -> Message:
        return self.whole.later(partial(self.table.row, self._own_column().position(row)))

    def order_of(self, rows: Integers) -> Integers:
        """Numbers that order these rows, and those of any other part, as the input does."""
        positions = self._own_column().positions
        return self.table.order_of(rows if positions is None else positions[rows])

    def positions_in(self, table: Table) -> Integers | None:
        """Where the rows that are left stand in one of the tables. None if they are all its rows."""
        return next(column for role, column in self.columns.items() if self.table_of(role) is table).positions

    def grouping(self) -> Grouping:
        return Grouping.of(self.columns, self._own_column().positions)

    def leave_out_weightless(self) -> None:
        """A row of weight or count 0 is no row, so nothing else in it is checked."""
        for role in ("count", "weight"):
            if role not in self.columns:
                continue
            refuse_doubt(self.columns[role])
            values = self.columns[role].numbers
            meant = ~np.isin(values, self.missing.numbers)
            self.refuse(role, (values < 0) & meant, f"negative_{role}")
            self.refuse(role, np.isinf(values), "infinite_value")
            if role == "count":
                self.refuse(role, (np.floor(values) < values) & meant, "fractional_count")
            zero = (values == 0) & meant
            # The rows of a file are counted whatever their count, 0 included.
            self._leave_out(zero, "zero_weight" if role == "weight" else None)
            if zero.all():
                raise DataError("all_weights_zero", source=self.table.title, column=self.columns[role].name)

    def leave_out_ends(self, history: Mask, future: Mask) -> None:
        """The rows before a series' first forecast, and those after the last known truth, are no gaps."""
        self._leave_out(history, "history")
        self._leave_out(future[~history], "future")

    def leave_out_plain_gaps(self, roles: Iterable[str]) -> None:
        """Those that are gaps whether the truth and the predictions are labels or numbers."""
        # In a column that was read as numbers, NaN may yet stand for a label.
        plain = [role for role in roles if role not in _SIDES or self.columns[role].original is None]
        self._drop(self._gaps(sorted(plain), [role for role in _SIDES if isinstance(self.columns[role].data, Coded)]))

    def settle_gaps(self, label_roles: Collection[str], drop: bool, task_inferred: bool) -> None:
        """All columns but those of labels must hold numbers."""
        self.whole.next_step()
        gaps = self._gaps(self.columns, label_roles)
        if drop or not gaps:
            self._drop(gaps)
            return
        role = min(gaps, key=lambda role: gaps[role].argmax())
        column, row = self.columns[role], int(gaps[role].argmax())
        cell = column.cell(row)
        if not cell:
            code = "empty_cell"
        elif role in label_roles or role == CLUSTER:
            code = "missing_label"
        elif self.missing.may_be_missing(cell) and (cell in ("#N/A", "#Н/Д") or not is_error_cell(cell)):
            code = "missing_number"
        else:
            code = "not_a_number_or_label" if task_inferred and role in _SIDES else "not_a_number"
        account = self.table_of(role).part_at(column.position(row))[0].account
        advice, retry = self._advice(role, gaps, label_roles)
        if code == "empty_cell" and role in label_roles and (other := self._class_of_empty_cells(label_roles)):
            advice, retry = Message("errors.advice.other_class", label=other), {"map": [f"={other}"]}
        elif code == "empty_cell" and role in label_roles and (mark := separator_in(list(column.coded.present()))):
            advice, retry = Message("errors.advice.several_labels", mark=mark), {"separator": mark}
        error = self._fault(role, gaps[role], code, _closer_wording(code, cell, account), retry, advice=advice)
        if not np.logical_or.reduce(list(gaps.values())).all():
            error.offering({"drop_missing": True})
        raise error.offering(*_AS_LABEL.get(code, ()))

    def _advice(self, role: str, gaps: Mapping[str, Mask], label_roles: Collection[str]) -> tuple[Message, Retry]:
        """Leaving rows out is advised only where some would be left, and where those that go hold no number."""
        column, anywhere = self.columns[role], np.logical_or.reduce(list(gaps.values()))
        cells = {column.cell(row) for row in np.flatnonzero(gaps[role])[:_CELLS_SEEN].tolist()}
        if anywhere.all():
            return Message("errors.advice.all_rows"), None
        if any(
            re.search("[0-9]", cell) and not self.missing.may_be_missing(cell) and not is_error_cell(cell)
            for cell in cells
        ):
            return Message("errors.advice.mend"), None
        if not lacks_answer(gaps).any():
            return Message("errors.advice.drop"), {"drop_missing": True}
        if "predicted" in label_roles and not self.has_sets and gaps.keys() <= {*_SIDES}:
            return Message("errors.advice.count_as_wrong"), {"invalid": "wrong"}
        advice = Message("errors.advice.drop_answers")
        may_be_history = role == "predicted" and not label_roles and gaps[role][0] and not self._reading.lookback
        return (Message("errors.advice.or_history", advice=advice) if may_be_history else advice), None

    def _class_of_empty_cells(self, label_roles: Collection[str]) -> str | None:
        """People mark the cases of one class, and leave the others' cells empty."""
        # With no further column, a row that is rightly not marked is blank throughout, and is not counted at all.
        if self.whole.is_part or len(self.table.names) <= len(label_roles):
            return None
        labels = {text.strip() for role in label_roles for text in self.columns[role].coded.present()} - {""}
        if len(labels) != 1:
            return None
        (label,) = labels
        if (side := polarity(key := label_key(label))) is not None:
            return partner(key) if side else None
        return "нет" if re.search("[а-яА-Я]", label) else "no"

    def weights(self) -> Floats | None:
        """Count times weight, in an array of its own."""
        weights = None
        for role, limit in (("count", LARGEST_COUNT), ("weight", LARGEST_TOTAL_WEIGHT)):
            if role in self.columns:
                with np.errstate(over="ignore"):
                    values = self.columns[role].numbers.astype(np.float64)
                    weights = values if weights is None else weights * values
                    total = float(weights.sum())
                self.whole.check(f"total {role}", total, partial(_refuse_total, self.columns[role].name, limit))
        return weights

    def probabilities(self, labels: Iterable[str]) -> Floats:
        """A line for each class, checked and as given."""
        roles = list(map(probability_role, labels))
        lines = np.stack([self.columns[role].numbers for role in roles])
        for role, line in zip(roles, lines, strict=True):
            self.whole.next_step()
            if line.min() < 0 or line.max() > 1:
                raise self._fault(role, (line < 0) | (line > 1), "not_a_probability")
        self.whole.next_step()
        sums = lines.sum(axis=0, dtype=np.float64)
        if (wrong := np.abs(sums - 1) > SUM_TOLERANCE).any():
            row = int(wrong.argmax())
            names = [self.columns[role].name for role in roles]
            self.whole.blame(int(self.order_of(np.array([row]))[0]))
            where = {"source": self.table.title, "row": self.row_name(row), "such": _such(wrong)}
            raise DataError("probabilities_do_not_add_up", None, None, columns=names, total=sums[row], **where)
        return lines

    def refuse(self, role: str, rows: Mask, code: str) -> None:
        self.whole.next_step()
        if rows.any():
            raise self._fault(role, rows, code)

    def _fault(
        self, role: str, rows: Mask, code: str, wording: str | None = None, retry: Retry = None, **details: object
    ) -> DataError:
        column, row = self.columns[role], int(rows.argmax())
        self.whole.blame(int(self.order_of(np.array([row]))[0]))
        cell = self.whole.later(partial(self.table_of(role).cell_place, column.position(row), column.name))
        return DataError(code, retry, wording, cell=cell, value=column.cell(row), such=_such(rows), **details)

    def _own_column(self) -> Column:
        return next(column for role, column in self.columns.items() if self.table_of(role) is self.table)

    def _gaps(self, roles: Iterable[str], label_roles: Collection[str]) -> dict[str, Mask]:
        found = {
            role: self.missing.among_labels(self.columns[role].coded, self.word_labels, role)
            if role in label_roles or role == CLUSTER
            else self.missing.among_numbers(self.columns[role].numbers)
            # A blank is a segment like any other.
            for role in roles
            if not (is_segment(role) or is_of_series(role))
        }
        return {role: rows for role, rows in found.items() if rows is not None}

    def _drop(self, gaps: Mapping[str, Mask]) -> None:
        if not gaps:
            return
        anywhere = np.logical_or.reduce(list(gaps.values()))
        unanswered, by_columns = lacks_answer(gaps), len(self._reading.segment_columns)
        for kind, rows in (("answer", unanswered), ("other", anywhere & ~unanswered)):
            self._reading.gaps += gaps_by_segment(self.columns, np.flatnonzero(rows), kind, by_columns)
        self._leave_out(anywhere, "missing")
        if anywhere.all():
            worst = self.columns[max(gaps, key=lambda role: gaps[role].sum())]
            raise DataError("nothing_left", source=self.table.title, column=worst.name)

    def _leave_out(self, rows: Mask, reason: str | None) -> None:
        if rows.any():
            kept = np.flatnonzero(~rows)
            self.columns = {role: column.take(kept) for role, column in self.columns.items()}
            if reason:
                self._reading.leave_out(reason, int(rows.sum()))


def _refuse_total(column: str, limit: float, total: float) -> None:
    if total >= limit:
        raise DataError("total_too_large", column=column, limit=limit)


def _closer_wording(code: str, cell: str, account: FileAccount | None) -> str | None:
    if is_error_cell(cell):
        return "error_cell"
    if code.startswith("not_a_number") and is_numeral(cell):
        return "unlike_number"
    return "empty_or_uncalculated_cell" if not cell and account and account.is_uncalculated else None


def _such(rows: Mask) -> Message | str:
    count = int(rows.sum())
    return Message("places.such_rows", rows=count) if count > 1 else ""
