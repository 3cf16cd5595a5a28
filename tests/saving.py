"""Write tables as spreadsheets do, with libraries other than the one that reads them."""

import io

import openpyxl
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row, column, value in _cells(rows):
            sheet.cell(row + 1, column + 1, value)
    return _saved(book)


def xls(**sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for row, column, value in _cells(rows):
            if value == "#DIV/0!":
                sheet.row(row).set_cell_error(column, value)
            else:
                sheet.write(row, column, value)
    return _saved(book)


def ods(**sheets):
    book = OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        table = Table(name=name)
        for cells in rows:
            table.addElement(row := TableRow())
            for value in cells or [None]:
                row.addElement(_ods_cell(value))
        book.spreadsheet.addElement(table)
    return _saved(book)


WORKBOOKS = {"xlsx": xlsx, "xls": xls, "ods": ods}


def _cells(rows):
    for row, cells in enumerate(rows):
        yield from ((row, column, value) for column, value in enumerate(cells) if value not in (None, ""))


def _ods_cell(value):
    if value in (None, ""):
        return TableCell()
    if isinstance(value, bool):
        return TableCell(valuetype="boolean", booleanvalue=str(value).lower())
    if not isinstance(value, str):
        return TableCell(valuetype="float", value=repr(value))
    cell = TableCell(valuetype="string")
    cell.addElement(P(text=value))
    return cell


def _saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()
