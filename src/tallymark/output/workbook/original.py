"""What a workbook with spare rows was made from, so that words about that data go away when other data comes."""

from collections.abc import Sequence

import numpy as np

from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.formulas import Formula, all_of, choose, if_error, of_range
from tallymark.output.workbook.sheets import Block, CellTable, Sheet
from tallymark.present.document import Text

_WIDTHS = (60, 10, 3)


class Original:
    """Its sheet has the original words and numbers in the first column, and a copy of the inputs to the right."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._top = sheet, sheet.row + 1
        sheet.say(Message("workbook.about.original"))
        for column, width in enumerate(_WIDTHS):
            sheet.widen(column, width)
        # Both hold as the workbook is written, and so their values are known before their formulas.
        self.has_same_data, self.has_same_inputs = (Block(sheet, self._top + row, 1, 1.0).all for row in range(2))
        sheet.row = self._top + 3
        self._data_tests = 0
        self._setting_tests: list[Formula] = []
        self._right = len(_WIDTHS)

    def kept(self, content: Text | float) -> Formula:
        """It stands in a cell, as users' text never enters a formula."""
        self._sheet.row += 1
        return self._sheet.put(self._sheet.row - 1, 0, content, styles.NOTE | styles.INDENTED).all

    def watch(self, header: Formula | Text, cells: Block, is_setting: bool = False) -> None:
        """Keep a copy of these inputs, and compare them with it."""
        values, texts = np.ravel(cells.value).tolist(), np.broadcast_to(cells.word, np.size(cells.value)).tolist()
        contents: Sequence[float | str] = [
            value if value == value else text for value, text in zip(values, texts, strict=True)
        ]
        table = CellTable(self._sheet, len(contents), self._top, self._right)
        now, then = cells.all.text, table.add(header, contents, styles.FIXED).all.text
        self._right = table.right
        is_text = any(content for content in contents if isinstance(content, str))
        # The sign of inequality ignores letter case, and takes an empty cell for 0.
        differs = f"1-EXACT({now},{then})" if is_text else f"({now}<>{then})+(ISNUMBER({now})<>ISNUMBER({then}))"
        differences = Formula(f"SUMPRODUCT({differs})", 0.0)
        if is_setting:
            self._setting_tests.append(differences.equals(0))
        else:
            self.expect(differences.equals(0))

    def expect(self, test: Formula) -> None:
        """Something that is true of the original data. Each test has a cell, as they may be too many for a formula."""
        self._sheet.put(self._top + 3 + self._data_tests, 1, if_error(choose(test, 1, 0), 0), styles.QUIET)
        self._data_tests += 1

    def close(self) -> None:
        passed = Block(self._sheet, self._top + 3, 1, np.ones(self._data_tests)).all
        tests = {"data": [of_range("MIN", passed) > 0], "inputs": [self.has_same_data, *self._setting_tests]}
        for row, (key, own) in enumerate(tests.items(), self._top):
            self._sheet.put(row, 0, Message(f"workbook.same.{key}"), styles.STRONG)
            self._sheet.put(row, 1, if_error(choose(all_of(*own), 1, 0), 0), styles.STRONG)
