"""Which reader a file needs. Its first bytes decide, as names often mislead.

Readers are imported on use: each brings a library that the other formats do without.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from tallymark.core.errors import FileError
from tallymark.data.files.dialect import text_grid
from tallymark.data.files.header import Record
from tallymark.data.files.paths import locate
from tallymark.data.files.printed import as_csv
from tallymark.data.files.request import Request, Saved
from tallymark.data.files.text import SavedText
from tallymark.data.reading import FileAccount
from tallymark.data.tables.table import Table

_ZIP, _OLE, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_OTHER_FORMATS = {
    b"%PDF-": "PDF",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"\x93NUMPY": "NumPy",
    b"ARROW1": "Arrow (Feather)",
    b"SQLite format": "SQLite",
    b"\x80\x04\x95": "pickle",
    b"\x80\x05\x95": "pickle",
    b"7z\xbc\xaf": "7z",
    b"Rar!\x1a": "RAR",
    b"\xfd7zXZ": "xz",
    b"BZh91AY": "bzip2",
    b"\x28\xb5\x2f\xfd": "Zstandard",
}
_RECORDS = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table|head|meta)\b", re.IGNORECASE)


def open_file(name: str, request: Request) -> Table:
    saved = locate(name, request)
    with saved.stamp.unchanged():
        return _table(saved)


def _table(saved: Saved) -> Table:
    match _kind(saved):
        case "workbook":
            from tallymark.data.files.sheet import SheetTable

            return SheetTable(saved)
        case "parquet":
            if not saved.request.workspace.has_duckdb:
                raise FileError("parquet_needs_duckdb", file=saved.title)
            from tallymark.data.files.parquet_file import ParquetFile

            return ParquetFile(saved)
    text = _text(saved)
    named_json = {".json", ".jsonl", ".ndjson"} & set(Path(saved.name.lower()).suffixes)
    if _RECORDS.match(text.start) or (named_json and text.start.lstrip().startswith(("[", "{"))):
        return _json_table(saved, text)
    if (rewritten := as_csv(saved, text)) is None:
        return _csv_table(saved, text)
    copy, delimiter = rewritten
    table = _csv_table(copy, SavedText(copy))
    table.account = table.account and replace(table.account, encoding=text.encoding, delimiter=delimiter)
    return table


def _csv_table(saved: Saved, text: SavedText) -> Table:
    if saved.request.workspace.has_duckdb:
        from tallymark.data.files.csv_duck import DuckCsv

        return DuckCsv(saved, text)
    from tallymark.data.files.csv_python import PythonCsv

    return PythonCsv(saved, text)


def _json_table(saved: Saved, text: SavedText) -> Table:
    if saved.request.workspace.has_duckdb:
        from tallymark.data.files.json_duck import DuckJson

        return DuckJson(saved, text)
    from tallymark.data.files.json_python import PythonJson

    return PythonJson(saved, text)


def open_grid(name: str, request: Request) -> tuple[list[Record], FileAccount]:
    """All the cells of a small file, with no header assumed."""
    saved = locate(name, request)
    match _kind(saved):
        case "workbook":
            from tallymark.data.files.sheet import sheet_grid

            return sheet_grid(saved)
        case "parquet":
            raise FileError("matrix_file_format", file=saved.title)
    return text_grid(saved, _text(saved))


def _kind(saved: Saved) -> Literal["workbook", "parquet", "text"]:
    with saved.path.open("rb") as file:
        start = file.read(16)
    if start.startswith((_ZIP, _OLE)):
        return "workbook"
    if start.startswith(_PARQUET) or saved.name.lower().endswith(".parquet"):
        return "parquet"
    if other := next((name for mark, name in _OTHER_FORMATS.items() if start.startswith(mark)), None):
        raise FileError("not_utf8", wording="other_format", file=saved.title, format=other)
    return "text"


def _text(saved: Saved) -> SavedText:
    text = SavedText(saved)
    if _MARKUP.match(text.start):
        raise FileError("markup_for_table", file=saved.title)
    return text
