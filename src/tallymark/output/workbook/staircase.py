"""For small data: every pair of a positive and a negative row as a cell, shaded where their order is right."""

from dataclasses import replace

import numpy as np

from tallymark.catalogue.definitions import ROC_AUC
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.data_sheet import Data
from tallymark.output.workbook.formulas import (
    NOTHING,
    Formula,
    all_of,
    call,
    choose,
    if_error,
    is_number,
    of_range,
    total,
)
from tallymark.output.workbook.sentences import as_formula
from tallymark.output.workbook.sheets import Block
from tallymark.present.document import Text

MOST_ROWS_IN_STAIRCASE = 50
_CELL_WIDTH, _CELL_HEIGHT = 5.7, 26
_SHADES = {1: {"bg_color": styles.PALE_BLUE}, 0.5: {"bg_color": "#FCE3B5"}, 0: {"font_color": "#A6A6A6"}}


def write_staircase(book: Book, data: Data, positive: int) -> None:
    """The grid has room for any split of the rows into the two classes, as the reader may change their labels."""
    sheet, label = book.sheets["staircase"], data.labels.positive_name
    side = max(min(data.table.size, MOST_ROWS_IN_STAIRCASE) - 1, 1)
    split, is_positive = (
        book.working_table(words("table.split"), data.table.size),
        data.truth.each.equals(data.numbers[positive]),
    )
    score = choose(book.is_sound, data.scores[positive].each, NOTHING)
    positives = split.add(words("column.positive_score"), choose(is_positive, score, NOTHING), width=16).all
    negatives = split.add(words("column.negative_score"), choose(is_positive, NOTHING, score), width=16).all

    about: Formula | Text = words("about.staircase_reversed" if data.negated else "about.staircase", label=label)
    fits = None
    if book.has_room:
        is_small = all_of(*(of_range("COUNT", scores) <= side for scores in (positives, negatives)))
        fits = book.step(words("step.staircase_fits"), choose(is_small, 1, 0))
        about = choose(fits, as_formula(about, book.lang), book.text("staircase.too_many", limit=side))

    def if_it_fits(value: Formula) -> Formula:
        return choose(fits, value, NOTHING) if fits else value

    sheet.say(about)
    weakest_first, strongest_first = ("LARGE", "SMALL") if data.negated else ("SMALL", "LARGE")
    sums_row, top = sheet.row, sheet.row + 5
    sheet.widen(0, 34)
    sheet.put(top - 1, 0, words("staircase.corner", label=label), styles.NOTE | styles.RIGHT)
    sheet.heights[top - 1] = 32
    edge = styles.STRONG | {"shrink": True}
    down = [
        sheet.put(top + index, 0, if_it_fits(_ranked(weakest_first, positives, index)), edge | styles.RIGHT)
        for index in range(side)
    ]
    ups = replace(down[0], value=np.array([cell.value for cell in down])).each
    columns = []
    for index in range(side):
        sheet.widen(index + 1, _CELL_WIDTH)
        sheet.heights[top + index] = _CELL_HEIGHT
        across = sheet.put(
            top - 1, index + 1, if_it_fits(_ranked(strongest_first, negatives, index)), styles.STRONG | styles.CENTRE
        ).all
        earned = choose(ups < across if data.negated else ups > across, 1, choose(ups.equals(across), 0.5, 0))
        cell = choose(all_of(is_number(ups), is_number(across)), earned, NOTHING)
        columns.append(sheet.fill(top, index + 1, side, cell, styles.CENTRE).value)
    grid = Block(sheet, top, 1, np.stack(columns, axis=-1))
    for earned_here, shade in _SHADES.items():
        first = grid.first_cell
        grid.highlight(
            f"AND(ISNUMBER({first}),{first}={earned_here})", shade | {"border": 1, "border_color": "#8C8C8C"}
        )

    cells = Formula(grid.all.text, grid.value.ravel())
    shaded, pairs = total(cells), of_range("COUNT", cells)
    sums = (
        (words("staircase.shaded"), shaded, styles.NUMBER),
        (words("staircase.cells"), pairs, styles.NUMBER),
        (words("staircase.area", metric=ROC_AUC.words("title")), book.or_undefined(shaded / pairs), styles.DECIMAL),
    )
    for row, (name, value, look) in enumerate(sums, sums_row):
        sheet.put(row, 0, name, styles.RIGHT)
        sheet.page.merge_range(row, 1, row, 3, "")
        sheet.put(row, 1, if_it_fits(book.shown(value)), look | styles.STRONG | styles.INDENTED)


def _ranked(function: str, scores: Formula, index: int) -> Formula:
    ascending = np.sort(scores.value[np.isfinite(scores.value)])
    ordered = ascending if function == "SMALL" else ascending[::-1]
    return if_error(call(function, ordered[index] if index < len(ordered) else np.nan, scores, index + 1), NOTHING)
