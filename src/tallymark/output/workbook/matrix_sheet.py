"""The confusion matrix, typed or counted from the rows, and each class's TP, FP, FN and TN."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tallymark.analysis import Classification
from tallymark.catalogue.kinds import OUTCOMES
from tallymark.core.formula import Expr, write
from tallymark.core.kernels import Confusion
from tallymark.core.kernels.counts import count_cells
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.cases import MOST_CLASSES_IN_TYPED_MATRIX
from tallymark.output.workbook.data_sheet import Data
from tallymark.output.workbook.formulas import Formula, all_of, call, lifted, of_range, total
from tallymark.output.workbook.labels import Labels, label_width
from tallymark.output.workbook.sentences import words_now
from tallymark.output.workbook.sheets import Block, CellTable, side_by_side

# Each cell of a counted matrix passes over all the rows.
MOST_CLASSES_IN_COUNTED_MATRIX = 50
_MOST_WIDE_COLUMNS = 8
# The names that will be typed are not known, and so narrow columns are put off for longer.
_MOST_WIDE_COLUMNS_OF_LIST = 16
_HEIGHT_OF_TYPED_NAMES = 32


def write_matrix(book: Book, result: Classification, data: Data | None, labels: Labels) -> dict[Expr, Block]:
    """The columns of TP, FP, FN and TN."""
    sheet, names = book.sheets["matrix"], labels.texts
    is_counted = data is not None and data.predicted is not None
    limit = MOST_CLASSES_IN_COUNTED_MATRIX if is_counted else MOST_CLASSES_IN_TYPED_MATRIX
    is_drawn, source = len(names) <= limit, "counted" if is_counted else "typed"
    about = words(f"about.matrix.{source}{'' if is_drawn else '_classes'}", limit=limit, sheet=words("sheet.data"))
    apart = [words("about.matrix.apart")] if data and not is_counted else []
    sheet.say(*([] if data else book.notes), about, *apart, words("about.outcomes"))
    table = CellTable(sheet, len(names), sheet.row)
    table.freeze(columns=2)
    numbers = table.add(words("column.number"), labels.numbers, styles.NOTE | styles.CENTRE, 6)
    corner = Message("report.truth_and_predicted") if is_drawn else Message("report.column.class")
    table.add(corner, labels.names, styles.STRONG | styles.WORDS, max(label_width(names, 44), 22))

    look, outcomes = styles.COUNT, list[Any]()
    confusion = _counted(data, len(names)) if data and is_counted else result.confusion
    assert confusion
    if is_drawn:
        matrix = _draw(book, table, labels, confusion, data if is_counted else None, result.reading.weighted)
        outcomes = [
            [_shown(book, labels, cell, place) for place, cell in enumerate(column)]
            for column in zip(*(_around(matrix, index) for index in range(len(names))), strict=True)
        ]
    elif data and is_counted:
        outcomes = [labels.if_listed(book.shown(column)) for column in _from_rows(data, numbers.each, confusion)]
    else:
        look, outcomes = look | styles.FIXED, list(confusion.outcomes)
    return {
        name: table.add(write(name, book.lang), cells, look) for name, cells in zip(OUTCOMES, outcomes, strict=True)
    }


def _shown(book: Book, labels: Labels, count: Formula, *places: int) -> Formula:
    return labels.if_listed(book.shown(count, of_matrix=True, in_brief=True), *places)


def _counted(data: Data, size: int) -> Confusion:
    assert data.predicted
    known = np.isfinite(data.predicted.value) & (data.truth.value >= data.numbers[0])
    truth, predicted = (side.value[known].astype(np.int64) - data.numbers[0] for side in (data.truth, data.predicted))
    return Confusion(size, *count_cells(truth, predicted, data.counted.value[known], (size, size)))


def _draw(
    book: Book, table: CellTable, labels: Labels, confusion: Confusion, data: Data | None, is_weighted: bool
) -> Block:
    sheet, size, amounts = table.sheet, len(labels.names), confusion.dense()
    is_wide = size <= (_MOST_WIDE_COLUMNS_OF_LIST if book.has_room else _MOST_WIDE_COLUMNS)
    headers = labels.names if is_wide else labels.short_names
    names = [words_now(header, book.lang) for header in headers]
    has_fractions = bool((amounts % 1).any())
    digits = len(f"{amounts.sum(axis=0).max():,.0f}") + 4 * has_fractions
    # LibreOffice applies one conditional format to a cell, and here that is the shading.
    counted, table.is_refined = styles.amount(amounts.max()) if has_fractions else styles.COUNT, False
    if book.has_room and is_weighted:
        # Other weights may need other digits.
        counted = styles.FITTED
    width = max(label_width(names, 20) if is_wide else 4.5, digits + 2, 7 * book.has_room)
    columns = []
    for column, name in enumerate(headers):
        cells: Any = amounts[:, column]
        if data:
            sums = (
                _sum_if(data, lifted(data.numbers[row]), lifted(data.numbers[column]), cells[row])
                for row in range(size)
            )
            cells = [_shown(book, labels, cell, row, column) for row, cell in enumerate(sums)]
        columns.append(table.add("", cells, counted if data else styles.INPUT | styles.NUMBER, width))
        is_upright = not is_wide and max(map(len, names)) > width - 1
        look = styles.HEADER | ({"rotation": 90, "text_wrap": False} | styles.CENTRE if is_upright else styles.RIGHT)
        sheet.put(table.header_row, columns[-1].left, name, look)
        if is_upright:
            sheet.heights[table.header_row] = 12 + 6.2 * max(map(len, names))
    if book.has_room and is_wide:
        sheet.heights[table.header_row] = max(sheet.heights.get(table.header_row, 0), _HEIGHT_OF_TYPED_NAMES)
    matrix = side_by_side(columns)

    row_sums = table.add(
        Message("report.total"), _shown(book, labels, total(matrix.each)), styles.COUNT | styles.STRONG
    )
    foot = styles.STRONG | {"top": 1}
    sheet.put(table.top + size, 0, "", foot)
    sheet.put(table.top + size, 1, Message("report.total"), foot)
    sums_below = [_shown(book, labels, total(block.all), place) for place, block in enumerate(columns)]
    for left, amount in enumerate([*sums_below, book.shown(total(row_sums.all), True, True)], matrix.left):
        sheet.put(table.top + size, left, amount, foot | styles.COUNT).refine(styles.COUNT)
    table.right += 1
    sheet.widen(table.right - 1, 2)

    first = matrix.first_cell
    on_diagonal = f"ROW({first})-COLUMN({first})={matrix.top - matrix.left}"
    if data:
        matrix.highlight(f"{first}=0", {"font_color": "#A6A6A6"})
        matrix.highlight(f'AND({on_diagonal},{first}<>"")', {"bg_color": "#CFE5F5", "bold": True})
        matrix.highlight(f"N({first})>0", {"bg_color": "#FBE0CC"})
    else:
        _take_as_input(book, matrix)
        matrix.highlight(on_diagonal, {"bold": True})
    return matrix


def _take_as_input(book: Book, matrix: Block) -> None:
    cells = Formula(book.named("input_matrix", matrix).text, matrix.value.ravel())
    matrix.allow(validate="decimal", criteria=">=", value=0)
    matrix.highlight(f"IF(ISNUMBER({matrix.first_cell}),{matrix.first_cell}<0,TRUE)", styles.BAD_INPUT)
    is_valid = all_of(of_range("COUNT", cells).equals(cells.value.size), of_range("MIN", cells) >= 0)
    book.require(is_valid, book.text("problem.bad_matrix"))
    book.require(total(cells) > 0, book.text("problem.all_zero"))


def _around(matrix: Block, index: int) -> Iterator[Formula]:
    """Sums of the very cells: to subtract from a total would leave rounding error where a true 0 must be 0."""
    own = [slice(index, index + 1)]
    others = [part for part in (slice(0, index), slice(index + 1, len(matrix.value))) if part.start < part.stop]
    for rows, columns in ((own, own), (others, own), (own, others), (others, others)):
        parts = [
            Block(
                matrix.sheet,
                matrix.top + row.start,
                matrix.left + column.start,
                _cell_or_range(matrix.value[row, column]),
            ).all
            for row in rows
            for column in columns
        ]
        if len(parts) == 1 and not np.ndim(parts[0].value):
            yield parts[0]
        else:
            yield call("SUM", sum(np.nansum(part.value) for part in parts), *parts) if parts else lifted(0)


def _cell_or_range(values: Any) -> Any:
    return values.item() if values.size == 1 else values


def _from_rows(data: Data, number: Formula, confusion: Confusion) -> list[Formula]:
    other = Formula(f'"<>"&{number.text}', np.nan)
    pairs = (number, number), (other, number), (number, other), (other, other)
    return [_sum_if(data, *pair, amounts) for pair, amounts in zip(pairs, confusion.outcomes, strict=True)]


def _sum_if(data: Data, truth: Formula, predicted: Formula, value: Any) -> Formula:
    assert data.predicted
    return call("SUMIFS", value, data.counted.all, data.truth.all, truth, data.predicted.all, predicted)
