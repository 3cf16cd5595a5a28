"""Workbooks as a reader uses them: edited through their defined names, and recalculated by LibreOffice."""

import math
import re
import subprocess
from functools import cache

import openpyxl
import pytest
from openpyxl.formula import Tokenizer
from openpyxl.utils import coordinate_to_tuple, range_boundaries

# Unless told, LibreOffice shows the stored values, and no test of a formula could fail.
ALWAYS_RECALCULATE = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item>
</oor:items>
"""
MACRO = """<?xml version="1.0" encoding="UTF-8"?>
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" script:language="StarBasic">
Sub Enter(sheet, row, truth, score)
sheet.getCellByPosition(0, row).Value = truth
sheet.getCellByPosition(1, row).Value = score
End Sub
Sub Main
Dim options(0) As New com.sun.star.beans.PropertyValue
options(0).Name = "FilterName"
options(0).Value = "Calc MS Excel 2007 XML"
{}
End Sub
</script:module>
"""
EDIT = """book = StarDesktop.loadComponentFromURL("{source}", "_blank", 0, Array())
data = book.Sheets.getByName("Data")
{statements}
book.storeToURL("{target}", options())
book.close(True)"""


def edit_in_office(source, edits, folder):
    """Each edit is Basic that acts on the sheet `data`, and its result is saved under its name.

    Only a spreadsheet program moves references as rows are deleted or cut. `recalculate` must have used the folder.
    """
    profile = folder / "profile"
    steps = (
        EDIT.format(source=source.as_uri(), statements=statements, target=(folder / f"{name}.xlsx").as_uri())
        for name, statements in edits.items()
    )
    (profile / "user" / "basic" / "Standard" / "Module1.xba").write_text(MACRO.format("\n".join(steps)))
    command = ["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless", "macro:///Standard.Module1.Main"]
    subprocess.run(command, check=True, capture_output=True, timeout=200)


def recalculate(paths, folder):
    """Into `folder`, under the same names, with one start of LibreOffice."""
    profile = folder / "profile"
    (profile / "user").mkdir(parents=True, exist_ok=True)
    (profile / "user" / "registrymodifications.xcu").write_text(ALWAYS_RECALCULATE)
    command = ["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", "xlsx"]
    subprocess.run([*command, "--outdir", folder, *paths], check=True, capture_output=True, timeout=900)


class Workbook:
    """With its values or, if asked, its formulas."""

    def __init__(self, path, formulas=False):
        self.book = openpyxl.load_workbook(path, data_only=not formulas)

    def cells(self, name):
        ((sheet, area),) = self.book.defined_names[name].destinations
        found = self.book[sheet][area]
        return [cell for row in found for cell in row] if isinstance(found, tuple) else [found]

    def __getitem__(self, name):
        values = [cell.value for cell in self.cells(name)]
        return values if len(values) > 1 else values[0]

    def names(self, start):
        return {name.removeprefix(start) for name in self.book.defined_names if name.startswith(start)}

    @property
    def metrics(self):
        return {name: self[f"metric_{name}"] for name in self.names("metric_")}

    def number(self, name):
        """To compare with. None stands for a word or an error."""
        return None if isinstance(self[name], str) else pytest.approx(self[name], rel=1e-9, abs=1e-12)

    @property
    def plain_results(self):
        """Of the learner's formulas."""
        values = {name: self[f"formula_{name}"] for name in self.names("formula_")}
        return {name: None if isinstance(value, str) else value for name, value in values.items()}

    def rows(self, sheet):
        return list(self.book[sheet].values)

    def words(self, sheet):
        return " ".join(value for row in self.rows(sheet) for value in row if isinstance(value, str))

    def contents(self):
        return {
            (sheet.title, cell.coordinate): cell.value
            for sheet in self.book
            for row in sheet.iter_rows()
            for cell in row
            if cell.value not in (None, "")
        }

    def type_in(self, name, place, value):
        _type(self.cells(name)[place], value)

    def paste(self, name, values):
        """Clear the cells of this name, and fill them from the first on."""
        cells = self.cells(name)
        for cell, value in zip(cells, [*values, *[None] * (len(cells) - len(values))], strict=True):
            _type(cell, value)

    def precedents(self):
        """For each cell with a formula, the other such cells that it names, whichever branch of an IF they are in."""
        formulas = {cell: text for cell, text in self.contents().items() if str(text).startswith("=")}
        places = {cell: coordinate_to_tuple(cell[1]) for cell in formulas}

        @cache
        def within(sheet, area):
            left, top, right, bottom = range_boundaries(area)
            return {
                cell
                for cell, (row, column) in places.items()
                if cell[0] == sheet and top <= row <= bottom and left <= column <= right
            }

        def named_in(own_sheet, text):
            for token in Tokenizer(text).items:
                if token.subtype == "RANGE":
                    name = self.book.defined_names.get(token.value)
                    sheet, _, area = (name.value if name else token.value).rpartition("!")
                    yield from within(sheet.strip("'") or own_sheet, area)

        return {cell: set(named_in(cell[0], text)) for cell, text in formulas.items()}

    def errors(self):
        """The sheets that show an error value."""
        return {
            sheet.title for sheet in self.book for row in sheet.iter_rows() for cell in row if cell.data_type == "e"
        }


def _type(cell, value):
    cell.value = value
    if isinstance(value, str) and cell.number_format == "@":
        cell.data_type = "s"


def cell_of(name):
    """How a metric's name is spelt in that of its cell."""
    return "_".join(re.findall(r"[a-z0-9]+", name.replace("@", " at ").replace("%", " percent")))


def as_shown(report, lang="en", precision=1e-9):
    """The overall results as a workbook should show them."""
    words = {None: {"en": "undefined", "ru": "нет значения"}[lang], math.inf: "∞"}
    values = {name: metric.value for name, metric in report.metrics.items()}
    values |= {} if report.cost is None else {"cost": report.cost}
    return {
        cell_of(name): words.get(value) or pytest.approx(value, rel=precision, abs=1e-12)
        for name, value in values.items()
    }


def differences(stored, recalculated):
    """The cells in which two workbooks differ."""
    first, second = stored.contents(), recalculated.contents()
    pairs = {cell: (first.get(cell), second.get(cell)) for cell in first.keys() | second.keys()}
    return {
        cell: (one, other)
        for cell, (one, other) in pairs.items()
        if one != (pytest.approx(other, rel=1e-9, abs=1e-11) if isinstance(other, int | float) else other)
    }
