"""The delimiter of a text file, and its lines as rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice, pairwise

from tallymark.core.errors import FileError
from tallymark.data.files.header import SEARCHED_ROWS, Record, find_header, names_in
from tallymark.data.files.printed_matrices import printed_matrices
from tallymark.data.files.request import Saved
from tallymark.data.files.text import LONGEST_LINE, SavedText
from tallymark.data.numbers.numerals import is_numeral
from tallymark.data.reading import FileAccount
from tallymark.data.roles.names import SoughtName
from tallymark.data.tables.column import MOST_CLASSES

# The rarer in ordinary text, the earlier.
_MARKS = ";\t|,"
_ANY_MARK = re.compile(f"[{_MARKS}]")
# Excel's way to name the delimiter.
_SEP_LINE = re.compile(r'"?sep=(.)"?[;,\t]*\s*$', re.IGNORECASE)
# Its words are no labels.
_MATRIX_TITLE = re.compile(r"(?:confusion|error|classification) matrix|матрица \w", re.IGNORECASE)
_SAMPLE_LINES, _SAMPLE_SIZE = 50, 10_000


def first_lines(text: SavedText) -> list[str]:
    """Enough to find the header in, and never much memory."""
    lines, size = [], 0
    with text.open() as file:
        for line in islice(text.lines(file), SEARCHED_ROWS):
            lines.append(line)
            if (size := size + len(line)) > 2 * LONGEST_LINE:
                break
    return lines


def delimiter_of(saved: Saved, lines: Sequence[str]) -> str:
    if given := saved.request.delimiter or _named_delimiter(lines):
        return given
    # Titles would mislead the detector, so it is shown the lines from the header on, cut at any mark to find it.
    sought = [replace(name, given=name.given and _ANY_MARK.split(name.given)[0]) for name in saved.request.sought]
    loose = [Record(0, _ANY_MARK.split(line.replace('"', ""))) for line in without_sep_line(lines)]
    table = [line for line in lines[find_header(loose, sought) or 0 :] if line.strip()]
    return _detect(table, _marks_for(table[0], saved.request.sought) if table else "") or ","


def without_sep_line(lines: Sequence[str]) -> list[str]:
    return ["\n", *lines[1:]] if _named_delimiter(lines) else list(lines)


@contextmanager
def long_cells() -> Iterator[None]:
    usual_limit = csv.field_size_limit(LONGEST_LINE)
    try:
        yield
    finally:
        csv.field_size_limit(usual_limit)


def records_in(
    lines: Iterable[str], delimiter: str, saved: Saved, first_row: int = 1, strict: bool = False
) -> Iterator[Record]:
    """An empty line has no cells. `strict` refuses a stray quotation mark."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)
    row = first_row
    try:
        for cells in reader:
            yield Record(row, cells)
            row = first_row + reader.line_num
    except csv.Error:
        raise FileError("unclosed_quote", file=saved.title, row=row) from None


def text_grid(saved: Saved, text: SavedText) -> tuple[list[Record], FileAccount]:
    """A matrix saved as CSV, or as a program prints it, with spaces between the cells."""
    with text.open() as file:
        lines = list(islice(text.lines(file), MOST_CLASSES + SEARCHED_ROWS))
    if printed := list(printed_matrices(lines)):
        # Weka prints the matrix of the training data first, and that of the test last.
        account = replace(saved.account("csv"), encoding=text.encoding, delimiter=" ", matrices=len(printed))
        return printed[-1], account
    sample = [line for line in lines if re.search(r"[0-9]\W+[0-9]|\w[;,\t][0-9]", line)][-_SAMPLE_LINES:]
    delimiter = (
        saved.request.delimiter or _named_delimiter(lines) or _detect(sample, _marks_in("".join(sample[:1]))) or " "
    )
    lines = without_sep_line(lines)
    if text.start.lstrip().startswith(("[", "array(")):
        rows = re.findall(r"\[([^\[\]]*)\]", "".join(lines))
        records, delimiter = [Record(row, cells.replace(",", " ").split()) for row, cells in enumerate(rows, 1)], " "
    elif delimiter == " ":
        records = _aligned(lines)
    else:
        with long_cells():
            records = list(records_in(lines, delimiter, saved))
    return records, replace(saved.account("csv"), encoding=text.encoding, delimiter=delimiter)


def words_of(line: str) -> list[str]:
    return [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)]


def _aligned(lines: list[str]) -> list[Record]:
    """Spaces leave no trace of an empty corner, so a header that is one cell short gets it back."""
    records = [Record(row, [] if _MATRIX_TITLE.search(line) else words_of(line)) for row, line in enumerate(lines, 1)]
    short = [
        (below[0] not in cells, row)
        for (row, cells), (_, below) in pairwise(records)
        if len(cells) > 1 and len(cells) + 1 == len(below) and is_numeral(below[-1])
    ]
    header = min(short, default=(False, None))[1]
    return [Record(row, ["", *cells] if row == header else cells) for row, cells in records]


def _named_delimiter(lines: Sequence[str]) -> str | None:
    return match[1] if lines and (match := _SEP_LINE.match(lines[0])) else None


def _marks_in(line: str) -> list[str]:
    unquoted = re.sub(r'"[^"]*"', "", line)
    return [mark for mark in _MARKS if mark in unquoted]


def _marks_for(header: str, sought: Sequence[SoughtName]) -> list[str]:
    """Those that the header allows. Under "Sales, $;Forecast, $", decimal commas would make even rows too."""
    marks = _marks_in(header)
    naming = [mark for mark in marks or " " if names_in(header.replace('"', "").split(mark), sought) > 1]
    return naming or _marks_in(header.replace(", ", " ")) or marks


def _detect(lines: Sequence[str], marks: Sequence[str]) -> str | None:
    if len(marks) > 1:
        sniffer = csv.Sniffer()
        sniffer.preferred = list(marks)
        with suppress(csv.Error):
            return sniffer.sniff("".join(lines[:_SAMPLE_LINES])[:_SAMPLE_SIZE], "".join(marks)).delimiter
    return marks[0] if marks else None
