"""What the sheets of one workbook share: the settings, the checks on inputs, and the results for the summary."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from tallymark.catalogue.results import Value
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.formulas import NOTHING, Formula, all_of, choose, if_error, is_empty, is_number, quoted
from tallymark.output.workbook.sheets import Block, CellTable, Sheet
from tallymark.present.document import Text

# No input may be larger: Excel takes no typed number from 1E+308 on.
LARGEST = 1e307
_PROBLEM_ROW = 1


def words(key: str, /, **details: object) -> Message:
    return Message(f"workbook.{key}", **details)


def fixed(value: Value | None) -> Text | float:
    if value is None:
        return ""
    if value.number is None:
        return words("undefined")
    return value.number if abs(value.number) <= LARGEST else "∞"


class Book:
    def __init__(self, workbook: Any, lang: str, title: Text, sheets: Iterable[str], notes: list[Message]) -> None:
        self.workbook, self.lang = workbook, lang
        keys = ("summary", "metrics", *sheets, "workings")
        self.sheets = {key: Sheet(workbook, words(f"sheet.{key}").text(lang), lang) for key in keys}
        self.summary, self.workings = self.sheets["summary"], self.sheets["workings"]
        self.metric_sheet = self.sheets["metrics"]
        # Each overall metric that is a formula. The others keep the values that they had when the report was made.
        self.results: dict[str, Formula] = {}
        # The TP, FP, FN and TN of the positive class.
        self.counts: dict[str, Formula] = {}
        # The column of each metric of one class, with a row for each class.
        self.class_columns: dict[str, Block] = {}
        # A chart can stand in one place only, so these make one for the summary.
        self.charts: list[Callable[[], Any]] = []
        # What the summary says of how the data is held.
        self.notes = notes
        self.undefined = self.text("undefined")
        self._checks: list[tuple[Formula, Formula]] = []
        self._last_table: CellTable | None = None

        self.summary.line(title, styles.TITLE)
        for key in keys[1:]:
            self.sheets[key].line(words(f"title.{key}"), styles.TITLE)
        for sheet in self.sheets.values():
            sheet.row = _PROBLEM_ROW + 1
        # The export passes every check, so the cell is known to be empty before it is written.
        self._problem = self.named("problem", Block(self.workings, _PROBLEM_ROW, 0, np.nan))
        self.is_sound = is_empty(self._problem)
        self.threshold: Formula | None = None
        self.threshold_warning = NOTHING
        self.workings.say(words("about.workings"))

    def text(self, key: str, /, **details: object) -> Formula:
        return quoted(words(key, **details).text(self.lang))

    def named(self, name: str, cells: Block) -> Formula:
        self.workbook.define_name(name, f"={cells.all.text}")
        return replace(cells.all, text=name)

    def require(self, test: Formula, otherwise: Formula) -> None:
        """While the test fails, every sheet says so and no result shows a number."""
        self._checks.append((test, otherwise))

    def shown(self, result: Formula, of_matrix: bool = False, in_brief: bool = False) -> Formula:
        """`in_brief` is for narrow cells."""
        if of_matrix and self.threshold is not None:
            result = choose(is_number(self.threshold), result, self.text("dash" if in_brief else "no_threshold"))
        return choose(self.is_sound, result, self.text("dash" if in_brief else "check_inputs"))

    def or_undefined(self, result: Formula, *needs: Formula) -> Formula:
        return if_error(choose(all_of(*needs), result, self.undefined) if needs else result, self.undefined)

    def working_table(self, title: Text, size: int) -> CellTable:
        """To the right of the last one, which must be complete."""
        left = self._last_table.right + 1 if self._last_table else 0
        self.workings.put(self.workings.row, left, title, styles.SECTION)
        self._last_table = CellTable(self.workings, size, self.workings.row + 1, left)
        self._last_table.freeze()
        return self._last_table

    def add_setting(
        self, sheet: Sheet, name: str, title: Text, value: float | None, meaning: Text, positive: bool = False
    ) -> Formula:
        """An input that has no value yet is empty."""
        row = sheet.row
        sheet.line(title, styles.RULED | styles.WORDS)
        cell = sheet.put(row, 1, "" if value is None else value, styles.INPUT | styles.NUMBER)
        sheet.put(row, 2, meaning, styles.QUIET | styles.INDENTED)
        cell.allow(validate="decimal", criteria=">", value=0 if positive else -2 * LARGEST)
        setting = self.named(f"input_{name}", cell)
        is_valid = all_of(is_number(setting), setting > 0) if positive else is_number(setting)
        # With no threshold there is no matrix, which is no mistake.
        is_valid = choose(is_empty(setting), 1, is_valid) if name == "threshold" else is_valid
        self.require(is_valid, self.text("problem.not_positive" if positive else "problem.not_number", name=title))
        return setting

    def close(self) -> None:
        problem = NOTHING
        for test, otherwise in reversed(self._checks):
            problem = choose(test, problem, otherwise)
        for sheet in self.sheets.values():
            echo = choose(self.is_sound, self.threshold_warning, self._problem)
            own = if_error(problem, self.text("problem.broken"))
            sheet.put(_PROBLEM_ROW, 0, own if sheet is self.workings else echo, styles.ALARM)
            sheet.close()
