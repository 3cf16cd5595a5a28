"""A header of several rows: headings over groups of columns, and the rows of numbers, units or types beneath."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from tallymark.data.files.header import Record, filled, find_header, header_names
from tallymark.data.files.request import Request
from tallymark.data.numbers.numerals import PLAIN, is_numeral, settle_style
from tallymark.data.roles.names import SoughtName
from tallymark.data.tables.missing import MissingWords
from tallymark.data.tables.period_names import YEAR, days_in

Cells = list[str]
# The rows under a row that show whether it is like the data.
_ROWS_COMPARED, _MOST_HEADER_ROWS = 200, 10
_LONGEST_UNIT, _MOST_COLUMNS_OF_A_FORM = 20, 50
# Orange's types, and those that pandas, Polars and R print.
_TYPE = re.compile(
    r"(?i)continuous|numeric|discrete|categorical|string|text|time|[cndst]|<[a-z]{3,4}>|"
    r"(?:u?int|float|[iuf])(?:8|16|32|64)|int|float|integer|double|object|category|bool|boolean|str|factor|character"
)
_ORANGE_FLAGS = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|\S+=\S*)\s*)+")
# Forms number their columns as 1, гр. 2, (3) or 5=4-3, and may letter the first ones.
_COLUMN_NUMBER = re.compile(r"(?:гр\.?\s*|\()?([0-9]{1,3})\)?(?:\s*=.*|\s*\(.*\))?")
_COLUMN_LETTERS = ("АБВГ", "ABCD")
_NO_VALUE = re.compile(r"(?i)[-–—?х×x]+|н/д|н\.д\.|нет.*|no data|error|ошибка")


@dataclass(frozen=True)
class Header:
    names: list[str]
    # The places, among the records, of its first row and of the first row of data. They are equal if it has no rows.
    start: int
    end: int
    # Its rows as they stand, and how many of the last ones hold no names.
    rows: Sequence[Cells] = ()
    subheaders: int = 0


def read_header(records: Sequence[Record], request: Request, first_column: int = 0) -> Header | None:
    """None if no cell is filled."""
    found = find_header(records, request.sought if request.has_header else ())
    if found is None:
        return None
    if not request.has_header:
        return Header([str(first_column + index + 1) for index in range(len(records[found].cells))], found, found)
    width = max(len(cells) for _, cells in records[found : found + 3])
    near = records[: found + _MOST_HEADER_ROWS + _ROWS_COMPARED]
    rows = [[cell.strip() for cell in cells] + [""] * (width - len(cells)) for _, cells in near]
    # Each row of a header with merged cells is narrower than the data, and may have been passed over.
    if found > 1 and any(map(is_numeral, rows[found])) and _heads_periods(rows, found - 2, found):
        found -= 1
    start, end = found, found + 1
    while end + 1 < len(rows) and _is_lower_heading(_names_of(rows[start:end]), rows[end], _under(rows, end)):
        end += 1
    while start and (
        _needs_upper_heading(rows[start:end], rows[start - 1], request.sought) or _heads_periods(rows, start - 1, end)
    ):
        start -= 1
    if end - start > 1:
        names = _names_of(rows[start:end])
        # Under headings of several levels, pandas gives the name of the index a row of its own.
        if end < len(rows) and rows[end][0] and not filled(rows[end][1:]):
            names[0], end = rows[end][0], end + 1
    else:
        names = header_names(records[found].cells, request.sought)
        if found and len(filled(rows[found - 1])) > 1:
            # A name that is merged over both rows is saved in the upper one.
            names = [name if name.strip() else above for name, above in zip(names, rows[found - 1], strict=False)]
    subheaders = _subheaders(rows, end)
    end += subheaders
    return Header(names, start, end, [cells for _, cells in records[start:end]], subheaders)


def is_numbering(cells: Cells, may_skip: bool = False) -> bool:
    """Whether a row reads 1, 2, 3 and so on. It may skip the columns that were deleted from a form."""
    texts = filled(cells)
    letters = max(sum(map(str.__eq__, texts, alphabet)) for alphabet in _COLUMN_LETTERS)
    numbers = [found and int(found[1]) for found in map(_COLUMN_NUMBER.fullmatch, texts[letters:])]
    if may_skip and len(numbers) > 2 and numbers[0] == 1:
        return numbers == sorted({*filter(None, numbers)} & {*range(_MOST_COLUMNS_OF_A_FORM)})
    return len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1))


def _under(rows: Sequence[Cells], row: int) -> list[Cells]:
    """The filled cells of each column, in the rows that follow."""
    following = [cells for cells in rows[row + 1 : row + 1 + _ROWS_COMPARED] if cells != rows[row]]
    return [filled([cells[column] for cells in following]) for column in range(len(rows[row]))]


def _names_of(layers: Sequence[Cells]) -> Cells:
    """Each column's headings from the top. A merged heading is saved in its first cell, and the others are empty."""
    columns: list[Cells] = []
    for cells in zip(*layers, strict=False):
        own = list(cells)
        for level in range(len(own) - 1):
            if own[level] or not columns or not filled(own[level:]):
                if columns and own[level] != columns[-1][level]:
                    break
            else:
                own[level] = columns[-1][level]
        columns.append(own)
    return [" ".join(dict.fromkeys(filled(own))) for own in columns]


def _is_lower_heading(names: Cells, cells: Cells, under: list[Cells]) -> bool:
    """Whether a row parts the headings above it into columns, as years do under Actual and Forecast."""
    owners: Cells = []
    for name in names[: len(cells)]:
        owners.append(name or (owners[-1] if owners else ""))
    runs = [[at for at in run if cells[at]] for owner, run in groupby(range(len(owners)), owners.__getitem__) if owner]
    indices = [at for run in runs if len({cells[at] for at in run}) == len(run) > 1 for at in run]
    if indices and _names_periods([cells[at] for at in indices], [under[at] for at in indices]):
        return True
    if not indices or any(cells[at] in under[at] for at in indices):
        return False
    shared = len(indices) - len({cells[at] for at in indices})
    return shared > 1 or all(not is_numeral(cells[at]) and _are_numbers(under[at]) for at in indices)


def _names_periods(cells: Cells, under: list[Cells]) -> bool:
    """Years or months, over columns that hold something else."""
    if not all(YEAR.fullmatch(cell) if is_numeral(cell) else days_in(cell) for cell in cells):
        return False
    return all(
        2 * sum(bool(YEAR.fullmatch(each)) for each in values) <= len(values) and _are_numbers(values)
        for values in under
    )


def _needs_upper_heading(layers: Sequence[Cells], above: Cells, sought: Sequence[SoughtName]) -> bool:
    """Whether the row above tells apart needed names that repeat, or completes a name that the user gave."""

    def given(names: Cells) -> int:
        return sum(any(map(each.fits, names)) for each in sought if each.given is not None)

    def repeats(names: Cells) -> int:
        needed = [name for name in names if any(each.fits(name) or each.is_within(name) for each in sought)]
        return len(needed) - len(set(needed))

    shorter, longer = _names_of(layers), _names_of([above, *layers])
    return repeats(longer) < repeats(shorter) or given(longer) > given(shorter)


def _heads_periods(rows: Sequence[Cells], row: int, end: int) -> bool:
    """Whether this row has several headings, and the next has nothing under them but periods."""
    cells, under = rows[row + 1], _under(rows, end - 1)
    indices = [index for index, cell in enumerate(cells) if cell and _are_numbers(under[index])]
    is_periods = _names_periods([cells[at] for at in indices], [under[at] for at in indices])
    return len(filled(rows[row])) > 1 and is_periods and _is_lower_heading(rows[row], cells, under)


def _subheaders(rows: Sequence[Cells], first: int) -> int:
    """How many rows from this one on describe the columns."""
    if first + 2 < len(rows) and _are_oranges_rows(rows[first], rows[first + 1], _under(rows, first + 1)):
        return 2
    for count, row in enumerate(range(first, min(first + 3, len(rows) - 1))):
        cells, under = rows[row], _under(rows, row)
        if not any(describes(cells, under) for describes in (_numbers_columns, _names_types, _names_units, _dates_all)):
            return count
    return max(min(3, len(rows) - 1 - first), 0)


def _are_numbers(cells: Cells) -> bool:
    return 2 * sum(map(is_numeral, cells)) > len(cells)


def _are_oranges_rows(types: Cells, flags: Cells, under: list[Cells]) -> bool:
    """For a discrete column, Orange may list its values in place of its type."""
    is_type = (
        _TYPE.fullmatch(cell) or (" " in cell and all(value.replace(" ", "\\ ") in cell for value in {*values} - {"?"}))
        for cell, values in zip(types, under, strict=True)
        if cell
    )
    is_new = not any(cell in values for cell, values in zip(types, under, strict=True))
    is_flag = all(map(_ORANGE_FLAGS.fullmatch, filled(flags)))
    return any(len(cell) > 1 for cell in types) and is_new and is_flag and all(is_type)


def _numbers_columns(cells: Cells, under: list[Cells]) -> bool:
    """A row of data may read 1, 2, 3 too, so something in it must be unlike the rows beneath."""
    if not is_numbering(cells, may_skip=True):
        return False
    columns = [(cell, values) for cell, values in zip(cells, under, strict=True) if cell and values]
    has_letter = any(not is_numeral(cell) and cell not in values for cell, values in columns)
    among_words = any(is_numeral(cell) and not any(map(is_numeral, values)) for cell, values in columns)
    starts_again = len(columns) > 2 and [columns[0][0], *columns[0][1][:3]] == ["1", "1", "2", "3"]
    far_below = sum(len(values) > 1 and _least(values) > 10 * len(cells) for _, values in columns)
    return has_letter or among_words or starts_again or (far_below > 1 and is_numbering(cells))


def _least(cells: Cells) -> float:
    style = settle_style(dict.fromkeys(cells, 1)) if cells else PLAIN
    return min(abs(style.value(cell) or 0) for cell in cells)


def _dates_all(cells: Cells, under: list[Cells]) -> bool:
    """One year under every column of numbers, and nothing where each row of data has its name."""
    dated = [values for cell, values in zip(cells, under, strict=True) if cell]
    lacks_name = any(
        not cell and values and not _are_numbers(values) for cell, values in zip(cells, under, strict=True)
    )
    return lacks_name and len(dated) > 1 and len({*filled(cells)}) == 1 and _names_periods(filled(cells), dated)


def _names_types(cells: Cells, under: list[Cells]) -> bool:
    """Classes may be called text and time too, so a column of numbers must be among those described."""
    columns = [(cell, values) for cell, values in zip(cells, under, strict=True) if cell]
    are_types = all(len(cell) > 1 and _TYPE.fullmatch(cell) and cell not in values for cell, values in columns)
    is_sure = (_are_numbers(values) or cell.lower() in ("discrete", "<chr>", "<fct>") for cell, values in columns)
    return len(columns) > 1 and are_types and any(is_sure)


def _names_units(cells: Cells, under: list[Cells]) -> bool:
    """Short words over the columns of numbers, and nothing of its own in the others."""
    columns = [(cell, values) for cell, values in zip(cells, under, strict=True) if cell and values]
    over_numbers = [cell for cell, values in columns if _are_numbers(values)]
    is_unit = (
        len(cell) <= _LONGEST_UNIT
        and not (is_numeral(cell) or _NO_VALUE.fullmatch(cell))
        and not re.search(r"\d\d", cell)
        for cell in over_numbers
    )
    are_quantities = all(len({*values}) > 2 or len(values) < 3 for _, values in columns if _are_numbers(values))
    others = [cell for cell, values in columns if not _are_numbers(values) and not _NO_VALUE.fullmatch(cell)]
    is_missing = any(map(MissingWords().may_be_missing, over_numbers))
    return len(over_numbers) > 1 and are_quantities and all(is_unit) and not others and not is_missing
