"""Rows that people leave in a table and that are not data: blank rows, totals, notes and repeats of the header."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tallymark.core.arrays import Integers, Mask
from tallymark.core.errors import FileError
from tallymark.core.text import Message, Notice
from tallymark.data.files.fill_down import filled_down, note_on_filling
from tallymark.data.files.header import Record, filled, notices_on
from tallymark.data.files.headings import Header, is_numbering
from tallymark.data.files.subtotals import find_subtotals
from tallymark.data.files.totals import MARKER, TotalSearch, holds_classes, is_marker, is_word
from tallymark.data.files.whole_column import (
    Computed,
    Values,
    WholeColumn,
    blocks_of,
    rows_where,
    rows_within,
    spans,
    values_at,
)
from tallymark.data.numbers.numerals import UNIT, is_numeral
from tallymark.data.reading import FileAccount
from tallymark.data.tables.column import Column
from tallymark.data.tables.period_names import days_in
from tallymark.data.tables.profile import FEW_VALUES
from tallymark.data.tables.table import Fillers, Table, Wanted

# Totals and notes are looked for among this many last rows.
LAST_ROWS = 30
# DuckDB reads this pattern too. A lone dash is a value, but a run of them is a ruled line.
BLANK_CELL = r"[\s\xa0]*(?:[:+]?[-=_]{3}[-=_+:]*)?[\s\xa0]*"
_MARKED_NOTE = re.compile(
    r"(?i)#\s|```|\x1a|\(\d+ (?:rows?|строк)[^)]*\)$|(?:sources?|notes?|источники?|примечани[ея])\s*:|примечани[ея]$"
)
_MOST_SUMMARY_ROWS, _SUBTOTALS_NAMED = 10, 3
_COLUMNS_OF_NAMES, _ROWS_OF_PERIODS = 3, 60


def is_blank(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(BLANK_CELL, cell) for cell in cells)


def is_sentence(text: str) -> bool:
    return bool(_MARKED_NOTE.match(text)) or (is_word(text) and " " in text)


def closing_reasons(rows: Sequence[list[str]], totals: Sequence[bool], prose: Sequence[bool]) -> list[str]:
    """Why each of the last rows is not data, for as many of them as are not. Prose is a note only under a blank row
    or a total; straight under the data, it may be a row that has lost its other cells."""
    reasons: list[str] = []
    sure = 0
    for cells, is_total, is_prose in zip(reversed(rows), reversed(totals), reversed(prose), strict=True):
        reason = "blank" if is_blank(cells) else "total" if is_total else "note" if is_prose else None
        if reason is None:
            break
        reasons.append(reason)
        if reason != "note" or _MARKED_NOTE.match(filled(cells)[0]):
            sure = len(reasons)
    return reasons[:sure][::-1]


class HandMadeTable(Table):
    """A text file or a sheet: a table in which people write more than data."""

    # Rows that the reader has put aside already, and what it has to say.
    apart: dict[str, int]
    notices: list[Notice]
    notes: list[Message]
    first_rows: list[list[str]]
    # The header's rows in lower case, and how many of them hold numbers, units or types.
    header_rows: list[list[str]]
    subheaders: int
    # One with no cells stands for a gap that is not among the rows.
    last_rows: list[list[str]]

    @abstractmethod
    def blanks_and_headers(self) -> tuple[Values, Values]:
        """The rows whose cells are all blank, and those that equal the header in any letter case."""

    @abstractmethod
    def matching(self, indices: Sequence[int], pattern: str) -> Values:
        """The rows in which the whole of one of these cells fits the pattern."""

    def take_header(self, header: Header, records: Sequence[Record]) -> int | None:
        """Gives the number of its first row, if it has any."""
        width = len(self.names)
        self.header_rows = [[_plain(cell) for cell in [*cells, *[""] * width][:width]] for cells in header.rows]
        self.subheaders, self.notes = header.subheaders, []
        under = header.rows[len(header.rows) - header.subheaders :]
        self.units = {
            at: cell.strip() for cells in under for at, cell in enumerate(cells) if re.fullmatch(UNIT, cell.strip())
        }
        self.notices = notices_on(records, header.start, self.title)
        if not header.rows:
            return None
        if self.first_rows and is_numbering(first := self.first_rows[0]) and len(filled(first)) > 3:
            self.notices.append(Notice.of("row_may_number_columns", file=self.title, row=records[header.end].row))
        return records[header.start].row

    def accounts(self) -> list[FileAccount]:
        rows = self.row_count + self.subheaders + sum(self.apart.values())
        return [replace(account, rows=rows) for account in super().accounts()]

    def read(self, wanted: Wanted) -> list[Column]:
        columns = zip(wanted, super().read(wanted), strict=True)
        return [self._filled_down(column) if form == "names" else column for (_, form), column in columns]

    def _filled_down(self, column: Column) -> Column:
        if (filled := filled_down(WholeColumn.of(column))) is None:
            return column
        self.notes.append(note_on_filling(column.name))
        return filled[:]

    def whole_columns(self, wanted: Wanted) -> list[WholeColumn]:
        return list(map(WholeColumn.of, self.read(wanted)))

    def fillers(self, wanted: Wanted) -> Fillers:
        used = {index: column for (index, _), column in zip(wanted, self.whole_columns(wanted), strict=True)}
        search = _Search(self, used)
        if used and self.row_count and len(self.names) > 1:
            search.find_blanks_and_headers()
            search.find_totals()
            search.find_notes()
        among_rows = {reason: np.unique(rows) for reason, rows in search.positions.items() if rows}
        apart = {"subheader": self.subheaders, **self.apart}
        return Fillers(among_rows, apart, self.notices + list(search.notices.values()), self.notes + search.notes)


class _Search:
    """It always looks at the whole file. It reads the columns in blocks, and holds only the rows that it finds."""

    def __init__(self, table: HandMadeTable, used: Mapping[int, WholeColumn]) -> None:
        self.table, self.used = table, used
        self.positions: dict[str, list[int]] = {"blank": [], "repeated_header": [], "total": [], "note": []}
        self.notices: dict[str, Notice] = {}
        self.notes: list[Message] = []
        self._coded = {index: column for index, column in used.items() if column.spellings is not None}
        # The position of each of the last rows; for a gap, that of the row after it.
        sizes = np.cumsum([bool(cells) for cells in reversed(table.last_rows)], dtype=int)
        self._last: list[int] = (table.row_count - sizes[::-1]).tolist()

    def find_blanks_and_headers(self) -> None:
        # The unused columns are read only if every used one has a cell that such a row would have.
        if len(self.table.header_rows) < 2 and not all(map(self._may_have_filler, self.used)):
            return
        blanks, headers = map(rows_where, self.table.blanks_and_headers())
        # A ruled line or a column's name may also be a label, and is then found in other rows too.
        for labels in self._coded.values():
            codes = values_at(labels.values, blanks)
            elsewhere = labels.counts > np.bincount(codes, minlength=len(labels.counts))
            is_label = elsewhere & [bool(text.strip()) for text in labels.distinct.coded.spellings]
            blanks = blanks[~is_label[codes]]
        self.positions["blank"] = blanks.tolist()
        if self.table.header_rows:
            self._find_headers(headers)

    def _find_headers(self, headers: Integers) -> None:
        """`headers` are the rows that equal the header."""
        named = [self._with_text(self.table.names[index]) for index in self.used]
        are_names_elsewhere, are_names_together = False, len(named) > 1
        for rows in spans(self.table.row_count):
            masks = np.array([each[rows] for each in named])
            are_names_together &= bool((masks == masks[0]).all())
            masks[:, rows_within(headers, rows)] = False
            are_names_elsewhere |= bool(masks.any())
        if not are_names_elsewhere:
            self.positions["repeated_header"] = headers.tolist()
        elif are_names_together:
            raise FileError("header_changes", file=self.table.title, row=self.table.row(int(rows_where(named[0])[0])))

    def find_totals(self) -> None:
        table = self.table
        cells_at = dict(enumerate(table.first_rows[: table.row_count]))
        cells_at |= {row: cells for row, cells in self._last_rows() if cells}
        marks = {row: self._marked_places(cells) for row, cells in cells_at.items()}
        indices = sorted({index for found in marks.values() for index in found})
        is_data = self._all_but("blank", "repeated_header")
        if not indices:
            self._find_subtotals(is_data)
            return
        has_marker, has_class = table.matching(indices, MARKER), self._with_text(*self._marker_classes())
        marked = Computed(table.row_count, lambda rows: has_marker[rows] & ~has_class[rows])
        self._find_subtotals(Computed(table.row_count, lambda rows: is_data[rows] & ~marked[rows]))
        rest = self._all_but("blank", "repeated_header", "total")
        closing = self._closing([bool(cells and marks[row]) for row, cells in self._last_rows()])
        totals = TotalSearch(list(self.used.values()), marked, rest, cells_at).find(list(closing))
        self.positions["total"] += totals.rows
        for code, rows in (("total_does_not_add_up", totals.unproven), ("rows_may_be_totals", totals.doubtful)):
            for row in rows[-1:]:
                self._warn(code, row)

    def _all_but(self, *reasons: str) -> Values:
        """A mask of the rows that have not been left out so far for one of these reasons."""
        left_out = np.sort(np.array([row for reason in reasons for row in self.positions[reason]], np.int64))

        def mask(rows: slice) -> Mask:
            is_kept = np.ones(rows.stop - rows.start, bool)
            is_kept[rows_within(left_out, rows)] = False
            return is_kept

        return Computed(self.table.row_count, mask)

    def _find_subtotals(self, is_data: Values) -> None:
        """Those that no word marks."""
        columns = list(self.used.values())
        if len(columns) < 2 or any(map(holds_classes, columns)):
            return
        rows, are_sure = find_subtotals(columns, is_data)
        # A subtotal has a name, such as its quarter's, so a table of nothing but numbers has none for sure.
        if are_sure and len(self.table.names) > len(columns):
            self.positions["total"] = rows
            named = [self.table.row(row) for row in rows[:_SUBTOTALS_NAMED]]
            self.notes.append(Message("report.note.subtotals", rows=named))
        elif rows and rows != [self.table.row_count - 1]:
            self._warn("rows_may_be_totals", rows[0])
        elif (longer := _longer_period(self.table.first_rows)) is not None and is_data[longer : longer + 1].any():
            self._warn("rows_may_be_totals", longer)

    def find_notes(self) -> None:
        totals = set(self.positions["total"])
        closing = self._closing([row in totals for row in self._last])
        self.positions["note"] = [row for row, reason in closing.items() if reason == "note"]
        if (end := min(closing, default=self.table.row_count)) and (start := self._summary_start(end)) is not None:
            self._warn("rows_may_be_totals", start)

    def _marker_classes(self) -> set[str]:
        """Words such as "total" that are named as labels, or that the truth and the model both have, and not once."""
        if len(self._coded) < 2:
            return set(filter(is_marker, self.table.rules.named))
        first, second, *_ = (labels.present() for labels in self._coded.values())
        shared = [text for text in first.keys() & second.keys() if first[text] + second[text] > 2]
        return set(filter(is_marker, [*self.table.rules.named, *shared]))

    def _last_rows(self) -> list[tuple[int, list[str]]]:
        return list(zip(self._last, self.table.last_rows, strict=True))

    def _closing(self, totals: list[bool]) -> dict[int, str]:
        rows = self.table.last_rows
        reasons = closing_reasons(rows, totals, list(map(self._is_prose, rows)))
        last = self._last_rows()[len(rows) - len(reasons) :]
        return {row: reason for (row, cells), reason in zip(last, reasons, strict=True) if cells}

    def _summary_start(self, end: int) -> int | None:
        """The last few rows may be figures worked out by hand, if they follow a total or have no usual class."""
        few = min(_MOST_SUMMARY_ROWS, end // 3)
        # Subtotals that add up may well stand over their groups, or be followed by one that is not yet complete.
        total = 0 if self.notes else max(self.positions["total"], default=0)
        if 0 < total < end - 1 and end - total <= few + 1:
            return total + 1
        gaps = [row + bool(cells) for row, cells in self._last_rows() if is_blank(cells) and row + bool(cells) < end]
        start = gaps[-1] if gaps and end - gaps[-1] <= few else end - 1
        columns = [labels for labels in self._coded.values() if len(labels.distinct) <= min(FEW_VALUES, end / 2 + 1)]
        if not (few and columns):
            return None
        cells = [[labels.distinct.coded.spellings[code] for code in labels.values[start:end]] for labels in columns]
        in_summary = Counter(text for texts in cells for text in texts)
        in_table = sum((Counter(labels.present()) for labels in columns), Counter[str]())
        new = np.array([[in_table[text] == in_summary[text] for text in texts] for texts in cells])
        if start in gaps:
            return start if new.any(axis=0).all() else None
        # With no gap above it, a row of one new class on both sides is only a rare class.
        return start if new.all() and len({texts[0].strip() for texts in cells}) > 1 else None

    def _warn(self, code: str, position: int) -> None:
        self.notices.setdefault(code, Notice.of(code, file=self.table.title, row=self.table.row(position)))

    def _marked_places(self, cells: list[str]) -> list[int]:
        return [index for index, cell in enumerate(cells[: len(self.table.names)]) if is_marker(cell)]

    def _is_prose(self, cells: list[str]) -> bool:
        texts = filled(cells)
        if len(texts) != 1 or not is_sentence(texts[0]) or texts[0] in self.table.rules.named:
            return False
        return bool(sum(map(np.count_nonzero, blocks_of(self._with_text(texts[0])))) <= 1)

    def _with_text(self, *texts: str) -> Values:
        """A mask of the rows in which a used column has one of these texts, in any letter case."""
        sought = set(map(_plain, texts))
        fitting = [
            (labels, np.array([_plain(text) in sought for text in labels.distinct.coded.spellings]))
            for labels in self._coded.values()
        ]

        def mask(rows: slice) -> Mask:
            found = np.zeros(rows.stop - rows.start, bool)
            for labels, fits in fitting:
                if fits.any():
                    found |= fits[labels.values[rows]]
            return found

        return Computed(self.table.row_count, mask)

    def _may_have_filler(self, index: int) -> bool:
        if index not in self._coded:
            return any(np.isnan(numbers.min()) for numbers in blocks_of(self.used[index].values))
        names = {_plain(self.table.names[index]) for index in self.used}
        return any(_plain(text) in names or is_blank([text]) for text in self._coded[index].present())


def _longer_period(rows: Sequence[Sequence[str]]) -> int | None:
    """The first row that is named for a quarter among months, or the like. It may be rounded, or be their mean."""
    for cells in zip(*(row[:_COLUMNS_OF_NAMES] for row in rows[:_ROWS_OF_PERIODS]), strict=False):
        lengths = [None if is_numeral(cell) else days_in(cell) for cell in cells]
        if (
            (known := list(filter(None, lengths)))
            and 2 * known.count(min(known)) > len(cells)
            and max(known) > min(known)
        ):
            return next(row for row, days in enumerate(lengths) if days and days > min(known))
    return None


def _plain(text: str) -> str:
    # Files that were simply joined keep their byte-order marks.
    return text.lstrip("\ufeff").strip().lower()
