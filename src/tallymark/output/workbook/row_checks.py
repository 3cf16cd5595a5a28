"""A data sheet's rows: which cells are inputs, what is wrong in a row, and how much the row counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tallymark.analysis import Evaluation
from tallymark.core.arrays import Floats
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import LARGEST, Book, words
from tallymark.output.workbook.formulas import (
    NOTHING,
    Formula,
    all_of,
    call,
    choose,
    if_error,
    is_empty,
    is_number,
    total,
)
from tallymark.output.workbook.labels import Labels, label_width
from tallymark.output.workbook.sheets import Block, CellTable, side_by_side
from tallymark.output.workbook.styles import Style
from tallymark.present.document import Text

_LAST_ROW = 2**20


class Rows:
    """The inputs come first, side by side; `close_inputs` then adds each row's check."""

    def __init__(self, book: Book, size: int, is_editable: bool = True, sheet_key: str = "data") -> None:
        sheet = book.sheets[sheet_key]
        self.book, self.is_editable = book, is_editable
        # The table of each row's formulas, and that of its inputs.
        self.table = self.input_table = CellTable(sheet, size, sheet.row)
        self.table.freeze()
        self.table.is_refined = False
        self._inputs: list[Block] = []
        self._tests: list[tuple[Formula, str]] = []
        self._amounts: Block | None = None
        # Where a column of probabilities may be empty: over each, 1 if it is in use.
        self.used_columns: Formula | None = None

    def add_labels(self, name: str, header: Formula | Text, names: Sequence[str], labels: Labels) -> Block:
        block = self._add_input(name, header, names, styles.LABEL, label_width(labels.texts))
        labels.offer(block)
        return block

    def add_text(self, name: str, header: Formula | Text, texts: Sequence[str]) -> Block:
        return self._add_input(name, header, texts, styles.LABEL, label_width(list(texts), 44))

    def add_numbers(self, name: str | None, header: Formula | Text, values: Floats) -> Block:
        block = self._add_input(name, header, values, styles.NUMBER, 13)
        block.allow(validate="decimal", criteria=">", value=-2 * LARGEST)
        return block

    def add_probabilities(self, headers: Sequence[Formula | Text], lines: Floats) -> list[Block]:
        columns = [self.add_numbers(None, header, line) for header, line in zip(headers, lines, strict=True)]
        self.book.named("input_probabilities", side_by_side(columns))
        return columns

    def add_amounts(self, result: Evaluation, amounts: Floats | None) -> None:
        if amounts is not None:
            name = "weight" if result.reading.weighted else "count"
            header = "count_times_weight" if result.reading.weighted and "count" in result.reading.columns else name
            self._amounts = self.add_numbers(name, words(f"column.{header}"), amounts)
            self.require(all_of(is_number(self._amounts.each), self._amounts.each >= 0), "bad_amount")

    def require(self, test: Formula, problem: str) -> None:
        self._tests.append((test, problem))

    def require_class(self, names: Block, numbers: Block, least: int) -> None:
        """`numbers` are those of the classes that are named, and `least` is that of the first class."""
        self.require(numbers.each >= least, "unknown_label")

    def close_inputs(self) -> Block:
        """The column of how much each row counts, which is 0 for a row that fails its check."""
        book, checks = self.book, self._add_checks(self._verdict())
        amount = self._amounts.each if self._amounts else 1
        counted = self.table.add(words("column.counted"), choose(is_empty(checks.each), amount, 0))

        inputs = replace(self._inputs[0], value=np.zeros((self.table.size, len(self._inputs))))
        inputs.highlight(f'${checks.first_cell}<>""', styles.BAD_INPUT)
        # Rows that are added below or above get no formulas, and would be left out without a word.
        rest = Block(
            inputs.sheet,
            self.table.header_row,
            0,
            np.broadcast_to(0, (_LAST_ROW - self.table.header_row, len(self._inputs))),
        )
        outside = Formula(f"COUNTA({rest.all.text})-COUNTA({inputs.all.text})", len(self._inputs))
        same_rows = call("ROWS", self.table.size, checks.all).equals(self.table.size)
        book.require(all_of(same_rows, outside <= len(self._inputs)), book.text("problem.rows_changed"))
        last_bad = Formula(f'SUMPRODUCT(MAX(({checks.all.text}<>"")*ROW({checks.all.text})))', 0.0)
        bad_row = book.text("problem.bad_row", sheet=words("sheet.data"))
        book.require(last_bad.equals(0), replace(bad_row, text=f'{bad_row.text}&" "&{last_bad.text}&"."'))
        book.require(total(counted.all) > 0, book.text("problem.all_zero"))
        return counted

    def _add_input(
        self, name: str | None, header: Formula | Text, cells: Floats | Sequence[str], style: Style, width: float
    ) -> Block:
        look = styles.INPUT if self.is_editable else styles.FIXED
        self._inputs.append(block := self.input_table.add(header, cells, look | style, width))
        if name and self.is_editable:
            self.book.named(f"input_{name}", block)
        return block

    def _verdict(self) -> Formula:
        verdict = NOTHING
        for test, problem in reversed(self._tests):
            verdict = choose(test, verdict, self.book.text(f"row.{problem}"))
        return verdict

    def _add_checks(self, verdict: Formula) -> Block:
        verdict = if_error(verdict, self.book.text("row.error"))
        return self.table.add(words("column.check"), verdict, styles.ALARM | styles.CENTRE, 23)
