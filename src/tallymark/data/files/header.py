"""Which row of a text file or a sheet is the header, under whatever titles and comments stand above it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tallymark.core.text import Message, Notice
from tallymark.data.numbers.numerals import is_numeral
from tallymark.data.roles.names import SoughtName

# The header is looked for among this many rows.
SEARCHED_ROWS = 1000
# So many rows of data's width above the header are more than a title.
_ROWS_OF_A_TABLE = 3


class Record(NamedTuple):
    # As an editor numbers it.
    row: int
    cells: list[str]


def filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]


def is_comment(cells: Sequence[str]) -> bool:
    return bool(cells) and cells[0].lstrip().startswith("#")


def uncommented(cells: Sequence[str]) -> list[str]:
    """NumPy writes its header as a comment."""
    return [cells[0].lstrip().removeprefix("#").lstrip(), *cells[1:]] if is_comment(cells) else list(cells)


def names_in(cells: Sequence[str], sought: Sequence[SoughtName]) -> int:
    """How many of the sought columns a row names."""
    texts = {*filled(cells), *filled(uncommented(cells[:1]))}
    return min(sum(any(map(name.fits, texts)) for name in sought), len(filled(cells)))


def longer_names_in(cells: Sequence[str], sought: Sequence[SoughtName]) -> int:
    """Like `names_in`, where a name may have a unit or other words beside it."""
    texts = filled(cells)
    return min(sum(any(name.fits(text) or name.is_within(text) for text in texts) for name in sought), len(texts))


def find_header(records: Sequence[Record], sought: Sequence[SoughtName]) -> int | None:
    """The first row that names the sought columns or, failing that, the first that is as wide as the data."""
    rows = [record.cells for record in records]
    widths = Counter(len(filled(cells)) for cells in rows if filled(cells))
    if not widths:
        return None
    # An index column has no name, so a header may be one cell short.
    usual = max(widths, key=lambda width: (widths[width], width))
    least = max(usual - 1, min(usual, 2))
    counts: dict[int, int] = {}
    for index, cells in enumerate(rows):
        if count := names_in(cells, sought):
            is_header = count > 1 and not is_comment(cells) and (not index or not _is_data(index, rows, sought))
            if is_header and not _is_title(index, count, rows, sought):
                return index
            if not is_header:
                counts[index] = count

    wide = [index for index, cells in enumerate(rows) if len(filled(cells)) >= least]
    first_wide = next((index for index in wide if not is_comment(rows[index])), wide[0])
    if first_wide and _heads_a_series(rows[first_wide - 1], rows[first_wide]):
        first_wide -= 1
    if max(counts.values(), default=0) < 2 and (loose := _with_longer_names(rows, sought, usual)) is not None:
        return loose
    named = [index for index, count in counts.items() if count > 1 or len(filled(rows[index])) >= least]
    named.sort(key=lambda index: (-counts[index], is_comment(rows[index])))
    return next((index for index in named if index == first_wide or not _is_data(index, rows, sought)), first_wide)


def header_names(cells: Sequence[str], sought: Sequence[SoughtName]) -> list[str]:
    bare = uncommented(cells)
    return bare if any(name.fits(bare[0]) and not name.fits(cells[0].strip()) for name in sought) else list(cells)


def notices_on(records: Sequence[Record], header: int, title: Message) -> list[Notice]:
    width = max(len(filled(records[header].cells)), 2)
    above = [cells for _, cells in records[:header] if len(filled(cells)) >= width and not is_comment(cells)]
    if len(above) < _ROWS_OF_A_TABLE or not any(is_numeral(cell) for cells in above for cell in cells):
        return []
    return [Notice.of("rows_above_header", file=title, row=records[header].row)]


def _heads_a_series(cells: Sequence[str], below: Sequence[str]) -> bool:
    """pandas saves one column with its index, which has no name."""
    return len(cells) == len(below) == 2 and filled(cells) == [cells[1].strip()] and is_numeral(below[0])


def _with_longer_names(rows: Sequence[Sequence[str]], sought: Sequence[SoughtName], width: int) -> int | None:
    """Text in the data may have such words too, so the search ends with the first full row or the first number."""
    for index, cells in enumerate(rows):
        texts = filled(cells)
        if is_comment(cells) or len(texts) < 2:
            continue
        has_numbers = any(map(is_numeral, texts))
        # A title that speaks of facts and forecasts is narrower than its table, unless it heads groups of columns.
        if longer_names_in(cells, sought) > 1 and not has_numbers and len(cells) >= width - 1:
            return index
        if len(texts) >= width:
            break
    return None


def _is_title(index: int, count: int, rows: Sequence[Sequence[str]], sought: Sequence[SoughtName]) -> bool:
    """A title may name the columns too, but the next row then names them again."""
    below = next((other for other in range(index + 1, len(rows)) if filled(rows[other])), None)
    return below is not None and names_in(rows[below], sought) >= count and not _is_data(below, rows, sought)


def _is_data(index: int, rows: Sequence[Sequence[str]], sought: Sequence[SoughtName]) -> bool:
    """A label may be a usual name, as True and gold are, but a name does not come again in its own column."""
    cells = rows[index]
    columns = [column for column, cell in enumerate(cells) if any(name.fits(cell.strip()) for name in sought)]
    others = [row for row in rows if list(row) != list(cells)]
    return bool(columns) and all(
        any(row[column : column + 1] == cells[column : column + 1] for row in others) for column in columns
    )
