"""Tables that programs print for people to read, rewritten as CSV line for line, so that rows keep their numbers."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from tallymark.core.errors import FileError
from tallymark.data.files.dialect import delimiter_of, first_lines, words_of
from tallymark.data.files.request import Saved
from tallymark.data.files.text import SavedText

Rows = Iterator[list[str]]
_WEKA_HEADER = re.compile(r"\s*inst#(\s+|,)actual(?:\s+|,)predicted(?:\s+|,)error[\s,]*(prediction|distribution)?")
_WEKA_ROW = re.compile(r"\s*(\d+)\s+(\d+:.+?)\s+(\d+:.+?|\?)\s+(?:(\+)\s+)?([\d.,*?]+)(?:\s+\(.*\))?\s*")
_WEKA_CLASS = re.compile(r"(\d+):(.+)")
_ARFF_START = re.compile(r"(?i)(?:\s*%[^\n]*\n)*\s*@relation\s")
_ARFF_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))""")


def as_csv(saved: Saved, text: SavedText) -> tuple[Saved, str] | None:
    """A copy in CSV, and the mark that parts the file's own cells. None if the file needs no rewriting."""
    lines = first_lines(text)
    weka = next(filter(None, map(_WEKA_HEADER.match, lines)), None)
    if weka and (weka[1] != "," or weka[2] == "distribution"):
        rewrite, mark = _weka_rows, "," if weka[1] == "," else " "
    elif _ARFF_START.match(text.start):
        rewrite, mark = _arff_rows, ","
    elif "  " in next(filter(str.strip, lines), "").rstrip() and delimiter_of(saved, lines) == " ":
        rewrite, mark = _aligned_rows, " "
    else:
        return None
    path = saved.request.workspace.new_path()
    with text.open() as file, path.open("w", encoding="utf-8", newline="") as copy:
        try:
            csv.writer(copy).writerows(rewrite([line.rstrip("\n") for line in text.lines(file)]))
        except csv.Error:
            raise FileError("broken_csv", file=saved.title) from None
    return replace(saved, path=path, request=replace(saved.request, encoding="utf-8", delimiter=",")), mark


def _aligned_rows(lines: Sequence[str]) -> Rows:
    """As R and pandas print a table: the row names have no heading."""
    rows = [words_of(line) for line in lines]
    header, *below = filter(None, rows)
    if below and len(below[0]) == len(header) + 1:
        header.insert(0, "")
    return iter(rows)


def _arff_rows(lines: Sequence[str]) -> Rows:
    names, in_data = [], False
    for line in lines:
        if found := _ARFF_ATTRIBUTE.match(line):
            names.append(found[1] or found[2] or found[3])
        if line.strip().lower() == "@data":
            in_data = True
            yield names
        elif in_data and not line.startswith("%"):
            cells = next(csv.reader([line], quotechar="'", escapechar="\\", skipinitialspace=True), [])
            yield ["" if cell == "?" else cell for cell in cells]
        else:
            yield []


def _weka_cells(line: str, has_classes: bool) -> list[str]:
    """Of a line of plain text, which leaves a right answer's error empty and may have spaces in a label."""
    if not has_classes:
        return line.split()[:4]
    if not (found := _WEKA_ROW.fullmatch(line)):
        return line.split()
    number, actual, predicted, error, numbers = found.groups("")
    return [number, actual.replace("'", ""), predicted.replace("'", ""), error, *numbers.split(",")]


def _weka_rows(lines: Sequence[str]) -> Rows:
    """Weka's predictions, in which the columns of a distribution have no headings."""
    start, header = next((row, found) for row, found in enumerate(map(_WEKA_HEADER.match, lines)) if found)
    is_csv = header[1] == ","
    # What follows the predictions is Weka's own summary.
    body = takewhile(lambda line: not line.startswith("==="), lines[start + 1 :])
    rows = [next(csv.reader([line]), []) if is_csv else _weka_cells(line, header[2] is not None) for line in body]
    names = ["inst#", "actual", "predicted", "error"]
    if header[2] == "prediction":
        names.append("prediction")
    elif header[2] == "distribution":
        found = (_WEKA_CLASS.fullmatch(cell) for cells in rows for cell in cells[1:3])
        classes = {int(each[1]): each[2].strip("'") for each in found if each and each[2] != "?"}
        others = [name for name in lines[start].split(",")[5:] if name] if is_csv else []
        size = max(map(len, rows), default=0) - len(names) - len(others)
        names += [f"distribution_{classes.get(number, f'#{number}')}" for number in range(1, size + 1)] + others
        rows = [[*cells[:4], *(cell.removeprefix("*") for cell in cells[4:])] for cells in rows]
    return iter([*[[]] * start, names, *rows])
