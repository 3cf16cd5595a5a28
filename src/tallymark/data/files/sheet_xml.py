"""What calamine does not tell of a sheet, read from the workbook's XML: hidden rows, and stray cells far away."""

import re
import zipfile
from collections.abc import Iterator
from html import unescape
from posixpath import normpath

from tallymark.data.roles.names import place_named

_CHUNK = 1 << 20
_TAG = rb"<(?:\w+:)?%b\s[^>]*>"
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})([0-9]+)"[^>]*(?<!/)>')
_ODS_TAG = re.compile(rb"<table:table(-row)?[\s>][^>]*>?")
_ODS_ROW_OR_CELL = re.compile(rb"<table:(?:covered-)?table(-row|-cell)?(?=[\s/>])([^>]*)")
_REPEATS = re.compile(rb'-repeated="([0-9]+)"')
# calamine takes 32 bytes for each cell of the rectangle that the filled ones span.
LARGE_SPAN = 10**7
_EMPTY_FOR_EACH_FILLED = 20


def whole_tags(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A member in chunks, none of which ends inside a tag."""
    rest = b""
    with archive.open(name) as member:
        while chunk := member.read(_CHUNK):
            end = chunk.rfind(b">") + 1 or len(chunk)
            yield rest + chunk[:end]
            rest = chunk[end:]
    yield rest


def sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    """For each sheet of an xlsx file, the member that holds its cells."""
    members = set(archive.namelist())
    targets = {
        _attribute(tag, "Id"): normpath(f"/xl/{target}" if target[:1] != "/" else target).lstrip("/")
        for tag in _tags(archive, "xl/_rels/workbook.xml.rels", b"Relationship")
        if (target := _attribute(tag, "Target"))
    }
    sheets = _tags(archive, "xl/workbook.xml", b"sheet")
    found = {_attribute(tag, "name"): targets.get(_attribute(tag, r"\w+:id"), "") for tag in sheets}
    return {name: member for name, member in found.items() if member in members}


def hidden_rows_of_xlsx(archive: zipfile.ZipFile, member: str) -> list[range]:
    chunks = (chunk for chunk in whole_tags(archive, member) if b"hidden=" in chunk)
    tags = (tag for chunk in chunks for tag in re.findall(_TAG % b"row", chunk))
    numbers = (_attribute(tag, "r") for tag in tags if _attribute(tag, "hidden") in ("1", "true"))
    return [range(int(number), int(number) + 1) for number in numbers if number.isdecimal()]


def hidden_rows_of_ods(archive: zipfile.ZipFile, sheet: str) -> list[range]:
    hidden, row, is_ours = [], 1, False
    for tag in (tag for chunk in whole_tags(archive, "content.xml") for tag in _ODS_TAG.finditer(chunk)):
        if not tag[1]:
            row, is_ours = 1, _attribute(tag[0], "table:name") == sheet
            continue
        repeats = _attribute(tag[0], "table:number-rows-repeated")
        count = int(repeats) if repeats.isdecimal() else 1
        if is_ours and _attribute(tag[0], "table:visibility") in ("collapse", "filter"):
            hidden.append(range(row, row + count))
        row += count
    return hidden


def stray_corner(archive: zipfile.ZipFile, member: str) -> str | None:
    """The far corner of a sheet whose few cells span a huge rectangle; None for any other sheet."""
    stated = re.search(rb'dimension ref="[A-Z]+[0-9]+:([A-Z]{1,3})([0-9]+)"', next(whole_tags(archive, member)))
    if stated and _column_number(stated[1]) * int(stated[2]) <= LARGE_SPAN:
        return None
    filled, columns, rows = 0, set[bytes](), list[int]()
    for cells in filter(None, map(_FILLED_CELL.findall, whole_tags(archive, member))):
        filled += len(cells)
        columns.update(letters for letters, _ in cells)
        rows += [int(cells[0][1]), int(cells[-1][1])]
    if not filled:
        return None
    first, last = min(columns, key=_column_number), max(columns, key=_column_number)
    span = (_column_number(last) - _column_number(first) + 1) * (max(rows) - min(rows) + 1)
    return f"{last.decode()}{max(rows)}" if _is_sparse(span, filled) else None


def stray_sheet_of_ods(archive: zipfile.ZipFile) -> tuple[str, int] | None:
    """The first sheet whose few cells span a huge rectangle, and its last filled row."""
    sheet, rows, height, columns, filled, widest = "", 0, 1, 0, 0, 0
    for chunk in whole_tags(archive, "content.xml"):
        for kind, attributes in _ODS_ROW_OR_CELL.findall(chunk):
            count = int(found[1]) if (found := _REPEATS.search(attributes)) else 1
            if not kind:
                sheet, rows, filled, widest = _attribute(attributes, "table:name"), 0, 0, 0
            elif kind == b"-row":
                rows, height, columns = rows + count, count, 0
            else:
                columns += count
                if b"value-type=" in attributes:
                    filled, widest = filled + count * height, max(widest, columns)
                    if _is_sparse(rows * widest, filled):
                        return sheet, rows
    return None


def _is_sparse(span: int, filled: int) -> bool:
    return span > max(LARGE_SPAN, _EMPTY_FOR_EACH_FILLED * filled)


def _column_number(letters: bytes) -> int:
    return (place_named(letters.decode()) or 0) + 1


def _tags(archive: zipfile.ZipFile, member: str, name: bytes) -> list[bytes]:
    if member not in archive.namelist():
        return []
    return [tag for chunk in whole_tags(archive, member) for tag in re.findall(_TAG % name, chunk)]


def _attribute(tag: bytes, name: str) -> str:
    found = re.search(rf"""\s{name}=(["'])(.*?)\1""", tag.decode(errors="replace"))
    return unescape(found[2]) if found else ""
