"""An xlsx, xls or ods workbook, opened with calamine: which sheet is meant, and its rows."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from tallymark.core.errors import DataError, FileError, OptionError
from tallymark.core.labels import spelling_of
from tallymark.core.options import flag
from tallymark.data.files import sheet_xml
from tallymark.data.files.header import SEARCHED_ROWS, longer_names_in, names_in
from tallymark.data.files.request import Saved
from tallymark.data.files.sheet_xml import whole_tags

# In bytes. Excel's own limit of a million rows, in twenty columns, comes to about this.
LARGEST_UNPACKED = 10**9
_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
# openpyxl and XlsxWriter store nothing or 0 for a formula, and ask Excel to calculate the workbook when it opens.
_CALCULATE_ON_OPENING = b'fullCalcOnLoad="1"'
_NO_RESULT = re.compile(rb"</f><v(?: ?/>|>0?</v>)")


def cell_text(value: object) -> str:
    """A sheet holds every number as a float, and shows 1 as 1."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return spelling_of(value)


class Workbook:
    def __init__(self, saved: Saved) -> None:
        self._saved = saved
        self._option = "truth_sheet" if saved.request.option == "truth_file" else "sheet"
        self.is_uncalculated = False
        with self._failures():
            self.format = self._checked_format()
            with saved.path.open("rb") as file:
                self._book = CalamineWorkbook.from_filelike(file)
            self.sheet, self._cells, self.passed_over = self._choose()

    def rows(self) -> Iterator[tuple[int, list[Any]]]:
        """Those that are not empty, with their numbers. A cell that is merged downwards is in each of its rows."""
        # For each column, the last row of the merged cell that is open in it, and that cell's value.
        carried: dict[int, tuple[int, Any]] = {}
        for row, values in _filled_rows(self._cells):
            for index, (last, value) in carried.items():
                if row <= last:
                    values[index] = value
            for index, last in self._merged_down.get(row, ()):
                if 0 <= index < len(values):
                    carried[index] = last, values[index]
            yield row, values

    @property
    def sheets(self) -> tuple[str, ...]:
        """The names of those that hold cells and are not hidden."""
        sheets = (sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)
        return tuple(sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)

    @property
    def first_column(self) -> int:
        return int(self._cells.start[1]) if self._cells.start else 0

    def hidden_rows(self) -> list[range]:
        """Rows that are hidden by hand or by a filter. An xls or xlsb file does not tell."""
        if self.format not in ("xlsx", "ods"):
            return []
        with self._saved.stamp.unchanged(), self._failures(), zipfile.ZipFile(self._saved.path) as archive:
            if self.format == "ods":
                return sheet_xml.hidden_rows_of_ods(archive, self.sheet)
            member = sheet_xml.sheet_members(archive).get(self.sheet)
            return sheet_xml.hidden_rows_of_xlsx(archive, member) if member else []

    @property
    def _tells_merges(self) -> bool:
        """calamine does not read the merged cells of an ods file."""
        return self.format != "ods"

    @cached_property
    def _merged_down(self) -> dict[int, list[tuple[int, int]]]:
        """By their first rows: the places and the last rows of the cells that span several."""
        merged: dict[int, list[tuple[int, int]]] = {}
        for (top, left), (bottom, _) in self._cells.merged_cell_ranges if self._tells_merges else ():
            if bottom > top:
                merged.setdefault(top + 1, []).append((left - self.first_column, bottom + 1))
        return merged

    def _load(self, sheet: str) -> Any:
        if self.format == "xlsx":
            with zipfile.ZipFile(self._saved.path) as archive:
                member = sheet_xml.sheet_members(archive).get(sheet)
                if corner := member and sheet_xml.stray_corner(archive, member):
                    details = {"file": self._saved.title, "sheet": sheet, "corner": corner}
                    raise FileError("workbook_too_large", None, "stray_cell", **details)
        return self._book.get_sheet_by_name(sheet, load_merged_cells=self._tells_merges)

    def _checked_format(self) -> str:
        with self._saved.path.open("rb") as file:
            if file.read(2) != b"PK":
                return "xls"
        with zipfile.ZipFile(self._saved.path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
                raise self._too_large()
            format = next((format for part, format in _PARTS.items() if part in archive.namelist()), None)
            if format is None:
                raise FileError("not_utf8", wording="zip_for_table", file=self._saved.title)
            # calamine loads every sheet of an ods file as it opens it.
            if format == "ods" and (stray := sheet_xml.stray_sheet_of_ods(archive)):
                details = {"file": self._saved.title, "sheet": stray[0], "row": stray[1]}
                raise FileError("workbook_too_large", None, "stray_cell_in_ods", **details)
            self.is_uncalculated = format == "xlsx" and _lacks_results(archive)
            return format

    def _choose(self) -> tuple[str, Any, list[str]]:
        """The sheet's name and cells, and the other sheets with data that were passed over unasked."""
        if (given := self._saved.request.sheet) is not None:
            every = [sheet.name for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            name = self._named(given, every)
            return name, self._load(name), []
        loaded = {name: self._load(name) for name in self.sheets}
        with_data = {name: cells for name, cells in loaded.items() if any(_filled_rows(cells))}
        if not with_data:
            raise DataError("empty_table", source=self._saved.title)
        fitting = list(with_data)
        if len(with_data) > 1:
            fitting = self._naming(with_data, names_in) or self._naming(with_data, longer_names_in)
        if len(fitting) != 1:
            names = fitting or list(with_data)
            details = {"file": self._saved.title, "sheets": names, "option": flag(self._option)}
            choices = [{self._option: name} for name in names]
            raise OptionError("sheet_is_ambiguous", choices[0], None, **details).offering(*choices)
        return fitting[0], loaded[fitting[0]], [name for name in with_data if name != fitting[0]]

    def _naming(self, sheets: dict[str, Any], count_names: Callable[[list[str], Any], int]) -> list[str]:
        """The sheets in which some row names two of the needed columns."""
        return [
            name
            for name, cells in sheets.items()
            if any(
                count_names(list(map(cell_text, values)), self._saved.request.sought) >= 2
                for _, values in islice(_filled_rows(cells), SEARCHED_ROWS)
            )
        ]

    def _named(self, given: str, names: list[str]) -> str:
        numbered = [name for number, name in enumerate(names, 1) if str(number) == given.strip()]
        alike = [name for name in names if name.strip().lower() == given.strip().lower()]
        if given in names:
            return given
        if found := alike or numbered:
            return found[0]
        raise OptionError("no_such_sheet", file=self._saved.title, name=given, sheets=names, option=flag(self._option))

    def _too_large(self) -> FileError:
        return FileError("workbook_too_large", file=self._saved.title, limit=LARGEST_UNPACKED // 10**9)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        title = self._saved.title
        try:
            yield
        except PasswordError:
            raise FileError("workbook_has_password", file=title) from None
        except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            if "limit exceeded" in str(error):
                raise self._too_large() from None
            raise FileError("broken_workbook", file=title) from None
        except BaseException as error:
            # A panic in Rust, which a damaged xls can cause, is no Exception and cannot be imported.
            if type(error).__name__ == "PanicException":
                raise FileError("broken_workbook", file=title) from None
            raise


def _lacks_results(archive: zipfile.ZipFile) -> bool:
    """Whether an xlsx file has formulas that were never calculated."""
    if not any(_CALCULATE_ON_OPENING in part for part in whole_tags(archive, "xl/workbook.xml")):
        return False
    sheets = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+", name)]
    return any(_NO_RESULT.search(chunk) for name in sheets for chunk in whole_tags(archive, name))


def _filled_rows(cells: Any) -> Iterator[tuple[int, list[Any]]]:
    """An error cell becomes its text, such as #DIV/0!, so that it is not mistaken for an empty one."""
    if cells.start is None:
        return
    for row, values in enumerate(cells.iter_rows(preserve_errors=True), 1):
        if CellError in map(type, values):
            yield row, [value.value if isinstance(value, CellError) else value for value in values]
        elif values.count("") < len(values):
            yield row, values
