"""Rows that people leave in a table and that are not data: blank rows, totals, notes and repeats of the header."""

import re
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tallymark.arrays import Mask
from tallymark.sources.column import Column
from tallymark.sources.files.header import filled
from tallymark.sources.numerals import is_numeral
from tallymark.sources.profile import FEW_VALUES
from tallymark.sources.reading import FileAccount
from tallymark.sources.table import Fillers, Table, Wanted
from tallymark.tallies import Coded
from tallymark.text import Notice

# Totals and notes are looked for among this many last rows.
LAST_ROWS = 30
# These patterns serve DuckDB too. A lone dash is a value, but a run of them is a ruled line.
BLANK_CELL = r"[\s\xa0]*(?:[:+]?[-=_]{3}[-=_+:]*)?[\s\xa0]*"
_TOTAL_WORDS = r"(?:grand |sub-?)?totals?(?: (?:for|of) .*)?|(?:итого|всего)(?: (?:по|за) .*)?|(?:общий )?итоги?"
_TOTAL = rf"(?i)\s*(?:{_TOTAL_WORDS})\s*:?\s*"
# Excel names a group's total "North Total", but a sentence may end so too.
_TOTAL_OR_SUBTOTAL = rf"(?i)\s*(?:{_TOTAL_WORDS}|.+ (?:total|итог))\s*:?\s*"
# As likely to be a label or a name.
_MAYBE_TOTAL = re.compile(r"(?i)\s*(?:sum|all|overall|average|avg|mean|σ|сумма|среднее|в среднем|total .*)\s*:?\s*")
_MARKED_NOTE = re.compile(r"#\s|```|\x1a|\(\d+ (?:rows?|строк)[^)]*\)$")
_MOST_SUMMARY_ROWS = 10


def is_total(text: str) -> bool:
    return bool(re.fullmatch(_TOTAL_OR_SUBTOTAL, text) or _MAYBE_TOTAL.fullmatch(text))


def is_blank(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(BLANK_CELL, cell) for cell in cells)


def total_marker(cells: Sequence[str]) -> int | None:
    """The place of the row's first word, if that says "total"."""
    place = next((place for place, cell in enumerate(cells) if _is_word(cell)), None)
    return place if place is not None and is_total(cells[place]) else None


def closing_reasons(
    rows: Sequence[list[str]], holds_totals: Callable[[list[str]], bool], is_prose: Callable[[list[str]], bool]
) -> list[str]:
    """Why each of the last rows is not data, for as many of them as are not. Prose is a note only under a blank row
    or a total; straight under the data, it may be a row that has lost its other cells."""
    reasons: list[str] = []
    sure = 0
    for cells in reversed(rows):
        if is_blank(cells):
            reasons.append("blank")
        elif holds_totals(cells):
            reasons.append("total")
        elif is_prose(cells):
            reasons.append("note")
            if not _MARKED_NOTE.match(filled(cells)[0]):
                continue
        else:
            break
        sure = len(reasons)
    return reasons[:sure][::-1]


def is_sentence(text: str) -> bool:
    return bool(_MARKED_NOTE.match(text)) or (_is_word(text) and " " in text)


class HandMadeTable(Table):
    """A text file or a sheet: a table in which people write more than data."""

    # Rows that the reader has put aside already, and what it has to say.
    apart: dict[str, int]
    notices: list[Notice]
    # Those in which the header was looked for.
    first_rows: list[list[str]]

    @abstractmethod
    def last_rows(self) -> list[list[str]]:
        """One with no cells stands for a gap that is not among the rows."""

    @abstractmethod
    def blanks_and_headers(self) -> tuple[Mask, Mask]:
        """The rows whose cells are all blank, and those that equal the header."""

    @abstractmethod
    def matching(self, place: int, pattern: str) -> Mask:
        """The rows whose whole cell fits the pattern."""

    def accounts(self) -> list[FileAccount]:
        return [replace(account, rows=self.row_count + sum(self.apart.values())) for account in super().accounts()]

    def fillers(self, wanted: Wanted) -> Fillers:
        used = {place: column for (place, _), column in zip(wanted, self.read(wanted), strict=True)}
        search = _Search(self, used)
        if used and self.row_count and len(self.names) > 1:
            search.find_blanks_and_headers()
            search.find_closing_rows()
            search.find_earlier_totals()
        among_rows = {reason: np.unique(rows) for reason, rows in search.positions.items() if rows}
        return Fillers(among_rows, self.apart, self.notices + search.notices)


class _Search:
    def __init__(self, table: HandMadeTable, used: Mapping[int, Column]) -> None:
        self.table, self.used = table, used
        self.positions: dict[str, list[int]] = {"blank": [], "repeated_header": [], "total": [], "note": []}
        self.notices: list[Notice] = []
        self._labels = {place: column.data for place, column in used.items() if isinstance(column.data, Coded)}
        self._last_rows = table.last_rows()

    def find_blanks_and_headers(self) -> None:
        # The unused columns are read only if every used one has a cell that such a row would have.
        if not all(map(self._may_have_filler, self.used)):
            return
        blanks, headers = self.table.blanks_and_headers()
        self.positions["blank"] = np.flatnonzero(blanks).tolist()
        # Where a column's name is also a label, a row may equal the header by chance.
        names = [self.table.names[place] for place in self.used]
        if all(self._times(name) <= headers.sum() for name in names):
            self.positions["repeated_header"] = np.flatnonzero(headers).tolist()

    def find_closing_rows(self) -> None:
        rows = self._last_rows
        reasons = closing_reasons(rows, self._holds_totals, self._is_prose)
        closing = [(cells, reason) for cells, reason in zip(rows[::-1], reasons[::-1], strict=False) if cells]
        for back, (cells, reason) in enumerate(closing, 1):
            if reason == "total":
                self._add_total(cells, self.table.row_count - back)
            elif reason == "note":
                self.positions["note"].append(self.table.row_count - back)
        self._warn_of_summary(rows[: len(rows) - len(reasons)], self.table.row_count - len(closing))

    def find_earlier_totals(self) -> None:
        """Some reports open with their total. Further down, with no grand total to follow, the word proves less."""
        for position, cells in enumerate(self.table.first_rows[: self.table.row_count]):
            marker = total_marker(cells)
            if marker is None or position in self.positions["total"] or self._has_usual_labels(position):
                continue
            if re.fullmatch(_TOTAL_OR_SUBTOTAL, cells[marker]) and self._holds_totals(cells):
                if position or not re.fullmatch(_TOTAL, cells[marker]):
                    self._warn(position)
                    return
                self._add_total(cells, position)

    def _add_total(self, cells: list[str], position: int) -> None:
        marker = total_marker(cells) or 0
        if marker in self.used:
            self.positions["total"].append(position)
            return
        word = cells[marker].strip()
        has_subtotals = re.fullmatch(_TOTAL_OR_SUBTOTAL, word) is not None
        pattern = _TOTAL_OR_SUBTOTAL if has_subtotals else rf"\s*{re.escape(word)}\s*"
        alike = np.flatnonzero(self.table.matching(marker, pattern)).tolist()
        # Subtotals go with their grand total. A segment called "All" or a firm called "Total" has ordinary rows.
        if all(map(self._has_usual_labels, alike[-_MOST_SUMMARY_ROWS:])):
            are_totals = len(alike) == 1 and re.fullmatch(_TOTAL, word) is not None
        else:
            are_totals = len(alike) == 1 or has_subtotals
        if are_totals:
            self.positions["total"] += alike
        else:
            self._warn(position)

    def _warn_of_summary(self, rows: list[list[str]], end: int) -> None:
        """A few rows under a gap, each with a label that the table above lacks, may be figures worked out by hand."""
        size = next((back for back, cells in enumerate(reversed(rows)) if is_blank(cells)), 0)
        if not 0 < size <= min(_MOST_SUMMARY_ROWS, end // 3):
            return
        few = [labels for labels in self._labels.values() if len(labels.spellings) <= FEW_VALUES]
        new = [~np.isin(labels.codes[end - size : end], labels.codes[: end - size]) for labels in few]
        words = [
            np.array([_is_word(text) for text in labels.spellings])[labels.codes[end - size : end]] for labels in few
        ]
        if few and np.logical_or.reduce(np.logical_and(new, words)).all():
            self._warn(end - size)

    def _warn(self, position: int) -> None:
        if not self.notices:
            self.notices.append(Notice.of("rows_may_be_totals", file=self.table.title, row=self.table.row(position)))

    def _holds_totals(self, cells: list[str]) -> bool:
        marker = total_marker(cells)
        if marker is None:
            return False
        used = [cells[place] for place in self.used if place < len(cells)]
        return all(is_total(cell) and not self._is_label(cell) for cell in used if self._says_something(cell))

    def _is_prose(self, cells: list[str]) -> bool:
        texts = filled(cells)
        return len(texts) == 1 and is_sentence(texts[0]) and not self._is_label(texts[0])

    def _says_something(self, cell: str) -> bool:
        return (
            _is_word(cell)
            and cell.strip().lower() not in ("x", "х")
            and not self.table.rules.missing.may_be_missing(cell)
        )

    def _is_label(self, text: str) -> bool:
        """Named as one, or found in more rows than one."""
        if text.strip() in self.table.rules.named:
            return True
        return self._times(text) > 1

    def _times(self, text: str) -> int:
        """In how many rows a used column has this text."""
        rows = [
            np.isin(labels.codes, codes)
            for labels in self._labels.values()
            if (codes := [code for code, other in enumerate(labels.spellings) if other.strip() == text.strip()])
        ]
        return int(np.logical_or.reduce(rows).sum()) if rows else 0

    def _has_usual_labels(self, position: int) -> bool:
        few = [
            labels for labels in self._labels.values() if len(labels.spellings) <= min(FEW_VALUES, len(labels) / 2 + 1)
        ]
        codes = [(labels, int(labels.codes[position])) for labels in few]
        return bool(few) and all(labels.spellings[code] and labels.rows_by_code[code] > 1 for labels, code in codes)

    def _may_have_filler(self, place: int) -> bool:
        if place not in self._labels:
            return bool(np.isnan(self.used[place].numbers.min()))
        name = self.table.names[place].strip()
        return any(text.strip().lstrip("\ufeff") == name or is_blank([text]) for text in self._labels[place].present())


def _is_word(text: str) -> bool:
    return any(map(str.isalpha, text)) and not is_numeral(text)
