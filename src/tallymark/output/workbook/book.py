"""What the sheets of one workbook share: the settings, the checks on inputs, and the results for the summary."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from tallymark.catalogue.results import Value
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.formulas import NOTHING, Formula, all_of, choose, if_error, is_empty, is_number
from tallymark.output.workbook.original import Original
from tallymark.output.workbook.sentences import as_formula
from tallymark.output.workbook.sheets import Block, CellTable, Sheet
from tallymark.present.document import Text

# No input may be larger: Excel takes no typed number from 1E+308 on.
LARGEST = 1e307
_PROBLEM_ROW = 1
# The widths of the columns of single steps, on the workings.
_STEP_WIDTHS = (44, 18)
Content = TypeVar("Content", bound=Text | float)


def words(key: str, /, **details: object) -> Message:
    return Message(f"workbook.{key}", **details)


def fixed(value: Value | None) -> Text | float:
    if value is None:
        return ""
    if value.number is None:
        return words("undefined")
    return value.number if abs(value.number) <= LARGEST else "∞"


class Book:
    def __init__(
        self, workbook: Any, lang: str, keys: Sequence[str], notes: list[Message], spare_rows: int | None
    ) -> None:
        """`keys` are those of its sheets, from the summary on."""
        self.workbook, self.lang, self.spare_rows = workbook, lang, spare_rows
        self.sheets = {key: Sheet(workbook, words(f"sheet.{key}").text(lang), lang) for key in keys}
        self.summary, self.workings = self.sheets["summary"], self.sheets["workings"]
        self.metric_sheet = self.sheets["metrics"]
        # Each overall metric that is a formula. The others keep the values that they had when the report was made.
        self.results: dict[str, Formula] = {}
        # With spare rows, the values with no model are formulas too.
        self.no_model: dict[str, Formula] = {}
        # The TP, FP, FN and TN of the positive class.
        self.counts: dict[str, Formula] = {}
        # For each of those that is priced by a column, the sum of that column over its rows.
        self.charged: dict[str, Formula] = {}
        # The column of each metric of one class, with a row for each class.
        self.class_columns: dict[str, Block] = {}
        # A chart can stand in one place only, so these make one for the summary.
        self.charts: list[Callable[[], Any]] = []
        # What the summary says of how the data is held.
        self.notes = notes
        self.undefined = self.text("undefined")
        self._checks: list[tuple[Formula, Formula]] = []
        self._last_table: CellTable | None = None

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
        # Only a workbook with spare rows can come to hold other data than it was made from.
        self.original = None if spare_rows is None else Original(self.sheets["original"])
        self._steps = 0
        # With spare rows: how many rows fit, and the cell that tells how many are filled.
        self.room_for_rows = 0
        self.row_count: Formula | None = None

    @property
    def has_room(self) -> bool:
        """Whether it takes other rows and other classes."""
        return self.spare_rows is not None

    def text(self, key: str, /, **details: object) -> Formula:
        return as_formula(words(key, **details), self.lang)

    def dated(self, content: Content, later: Formula | Text = "", of_settings: bool = False) -> Content | Formula:
        """For what is true only of the original data: `later` takes its place once there is other data.

        What is `of_settings` also gives way to another threshold, price or β.
        """
        if self.original is None or (content == "" and later == ""):
            return content
        is_same = self.original.has_same_inputs if of_settings else self.original.has_same_data
        kept = NOTHING if content == "" else self.original.kept(content)
        return choose(is_same, kept, as_formula(later, self.lang))

    def amount_style(self, size: float | None) -> styles.Style:
        """Other data may have another scale."""
        return styles.ANY_SIZE if self.has_room else styles.amount(size)

    def step(self, title: Text, formula: Formula) -> Formula:
        """A single value of a workbook with spare rows. These stand in the first columns of the workings."""
        self._steps += 1
        row = self.workings.row + self._steps
        for column, width in enumerate(_STEP_WIDTHS):
            self.workings.widen(column, width)
        self.workings.put(row, 0, title, styles.RULED)
        return self.workings.put(row, 1, formula, styles.RULED).all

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
        left = self._last_table.right + 1 if self._last_table else (len(_STEP_WIDTHS) + 1) * self.has_room
        self.workings.put(self.workings.row, left, title, styles.SECTION)
        self._last_table = CellTable(self.workings, size, self.workings.row + 1, left)
        self._last_table.freeze()
        return self._last_table

    def add_setting(
        self,
        sheet: Sheet,
        name: str,
        title: Message,
        value: float | None,
        meaning: Text,
        positive: bool = False,
        caption: Text | None = None,
    ) -> Formula:
        """An input that has no value yet is empty. `caption` is the title with the original data's unit."""
        row = sheet.row
        sheet.line(self.dated(caption, title) if caption else title, styles.RULED | styles.WORDS)
        cell = sheet.put(row, 1, "" if value is None else value, styles.INPUT | styles.NUMBER)
        sheet.put(row, 2, meaning, styles.QUIET | styles.INDENTED)
        cell.allow(validate="decimal", criteria=">", value=0 if positive else -2 * LARGEST)
        setting = self.named(f"input_{name}", cell)
        if self.original:
            self.original.watch(title, cell, is_setting=True)
        is_valid = all_of(is_number(setting), setting > 0) if positive else is_number(setting)
        # With no threshold there is no matrix, which is no mistake.
        is_valid = choose(is_empty(setting), 1, is_valid) if name == "threshold" else is_valid
        problem = "problem.not_positive" if positive else "problem.not_number"
        self.require(is_valid, self.text(problem, name=title))
        return setting

    def close(self) -> None:
        if self.original:
            self.original.expect(self.is_sound)
            self.original.close()
        problem = NOTHING
        for test, otherwise in reversed(self._checks):
            problem = choose(test, problem, otherwise)
        for sheet in self.sheets.values():
            echo = choose(self.is_sound, self.threshold_warning, self._problem)
            own = if_error(problem, self.text("problem.broken"))
            sheet.put(_PROBLEM_ROW, 0, own if sheet is self.workings else echo, styles.ALARM)
            sheet.close()
