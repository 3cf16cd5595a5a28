"""A confusion matrix saved as a text file or a sheet: find it, and read its labels, totals and captions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.errors import DataError
from tallymark.core.labels import label_key, polarity
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data.files.fillers import is_blank
from tallymark.data.files.header import Record, filled
from tallymark.data.matrix.captions import OTHER_SIDE, rows_by_corner, sides_in, without_side
from tallymark.data.matrix.grid import Grid, check_labels, check_size, ends_in_totals, is_total
from tallymark.data.numbers.number_notes import doubt_about
from tallymark.data.numbers.numerals import is_numeral, settle_style
from tallymark.data.reading import Reading

# The header is looked for this far down, and the rows' labels this far in.
_SEARCHED_ROWS, _SEARCHED_COLUMNS = 30, 3


@dataclass(frozen=True)
class _Layout:
    # Places among the rows and columns that are not empty; None for a side without labels.
    header: int | None
    label_column: int | None
    body: list[int]
    columns: list[int]


def saved_grid(records: Sequence[Record], printed: bool, options: Options, reading: Reading) -> tuple[Grid, int | None]:
    """The matrix, and the number of its header's row. `printed` is for cells that only spaces part."""
    rows = _squared(_without_rates([record for record in records if not is_blank(record.cells)]))
    if not rows:
        raise DataError("matrix_empty")
    layout = _labelled_layout(rows) or _plain_layout(rows, reading)
    if layout.body[-1] + 1 < len(rows):
        reading.notes.append(Message("report.note.matrix_rest_not_read", row=rows[layout.body[-1] + 1].row))
    texts = [[rows[row].cells[column] for column in layout.columns] for row in layout.body]
    down = None if layout.label_column is None else [rows[row].cells[layout.label_column] for row in layout.body]
    across = None if layout.header is None else [rows[layout.header].cells[column] for column in layout.columns]
    if printed and down is not None and across is not None:
        _check_printed(rows, layout, down, across, reading)
    cells = _counts(texts, [rows[row].row for row in layout.body], across, down is not None, options, reading)

    cells, down = _without_margin(cells, down, across, options, reading)
    turned, across = _without_margin(cells.T, across, down, options, reading)
    if np.isnan(turned).any():
        reading.notes.append(Message("report.note.matrix_empty_cells"))
    cells = np.nan_to_num(turned.T)
    check_size(cells)
    (down, down_side), (across, across_side) = (
        (None, None) if labels is None else without_side(labels) for labels in (down, across)
    )
    votes = _caption_votes(rows, layout) | {down_side, across_side and OTHER_SIDE[across_side]}
    votes -= {None}
    if len(votes) > 1 and options.rows is None:
        raise DataError("matrix_sides_conflict", file=reading.source).offering({"rows": "truth"}, {"rows": "predicted"})
    down, across = _shared_labels(down, across, cells, reading)
    grid = Grid(cells, down, across, votes.pop() if len(votes) == 1 else None)
    return grid, None if layout.header is None else rows[layout.header].row


def _without_rates(records: list[Record]) -> list[Record]:
    """H2O and R's randomForest end each row with its share of errors."""
    for index, (_, cells) in enumerate(records[:_SEARCHED_ROWS]):
        for rates in (["class.error"], ["Error", "Rate"]):
            if len(cells) > len(rates) + 1 and [cell.strip() for cell in cells[-len(rates) :]] == rates:
                return [Record(row, own[: len(cells) - len(rates)]) for row, own in records[index:]]
    return records


def _squared(records: Sequence[Record]) -> list[Record]:
    """All of one width, trimmed, and without the columns that are empty throughout."""
    used = sorted({index for _, cells in records for index, cell in enumerate(cells) if cell.strip()})
    return [Record(row, [cells[at].strip() if at < len(cells) else "" for at in used]) for row, cells in records]


def _keys(labels: Sequence[str]) -> set[str]:
    return {
        label_key(label).lower() for label in without_side([text for text in labels if text and not is_total(text)])[0]
    }


def _labelled_layout(rows: list[Record]) -> _Layout | None:
    """The header and the column that have the most labels in common."""
    best, most = None, (-1, 0)
    for header, (_, cells) in enumerate(rows[:_SEARCHED_ROWS]):
        for column, corner in enumerate(cells[:_SEARCHED_COLUMNS]):
            columns = _run_of_filled(cells, column + 1)
            if is_numeral(corner) or not columns:
                continue
            across = [cells[index] for index in columns]
            body = _body(rows, header, column, columns, _keys(across))
            down = [rows[row].cells[column] for row in body]
            shared = len(_keys(down) & _keys(across))
            in_words = not any(map(is_numeral, down + across))
            # A caption may stand where a label would, so a header of one label needs more to speak for it.
            is_likely = shared or (
                len(columns) > 1 and len(body) > 1 and (in_words or not corner or rows_by_corner(corner))
            )
            if body and is_likely and (merit := (shared, len(columns))) > most:
                best, most = _Layout(header, column, body, columns), merit
    return best


def _run_of_filled(cells: Sequence[str], start: int) -> list[int]:
    return list(range(start, next((index for index in range(start, len(cells)) if not cells[index]), len(cells))))


def _body(rows: list[Record], header: int, column: int, columns: list[int], keys: set[str]) -> list[int]:
    """The rows of counts. They end at the totals, or at a gap after which no class is left to come."""
    body: list[int] = []
    to_come = set(keys)
    for index in range(header + 1, len(rows)):
        row, cells = rows[index]
        label, counts = cells[column], [cells[at] for at in columns]
        is_expected = bool(_keys([label]) & to_come)
        # pandas gives the name of the rows a line of its own.
        if not body and not is_expected and not filled(counts):
            continue
        follows = not body or row == rows[body[-1]].row + 1
        if not (is_expected or (any(map(is_numeral, counts)) and (follows or is_total(label)))):
            break
        body.append(index)
        to_come -= _keys([label])
        if (is_total(label) or not label) and not to_come:
            break
    return body


def _plain_layout(rows: list[Record], reading: Reading) -> _Layout:
    """Counts with labels on one side, or on neither."""
    is_counts = [any(map(is_numeral, cells)) and len(filled(cells)) > 1 for _, cells in rows]
    if not any(is_counts):
        raise DataError("not_a_matrix", wording="no_matrix_in_file", file=reading.source)
    first = is_counts.index(True)
    body = list(range(first, next((index for index in range(first, len(rows)) if not is_counts[index]), len(rows))))
    columns = [at for at in range(len(rows[0].cells)) if any(rows[row].cells[at] for row in body)]
    down = [rows[row].cells[columns[0]] for row in body]
    across = [rows[first].cells[at] for at in columns]
    if not any(map(is_numeral, down)) or (len(columns) == len(body) + 1 and _is_numbering(down)):
        layout = _Layout(None, columns[0], body, columns[1:])
    elif len(body) == len(columns) + 1 and _is_numbering(across):
        layout = _Layout(first, None, body[1:], columns)
    elif first and all(rows[first - 1].cells[at] for at in columns):
        layout = _Layout(first - 1, None, body, columns)
    else:
        layout = _Layout(None, None, body, columns)
    if abs(len(layout.body) - len(layout.columns)) > 1:
        raise DataError("not_a_matrix", wording="no_matrix_in_file", file=reading.source)
    return layout


def _is_numbering(labels: Sequence[str] | None) -> bool:
    return any(labels == [str(start + step) for step in range(len(labels or ()))] for start in (0, 1))


def _check_printed(rows: list[Record], layout: _Layout, down: list[str], across: list[str], reading: Reading) -> None:
    others = [cells for index, (_, cells) in enumerate(rows) if index not in layout.body and index != layout.header]
    comes_again = any(cells[0] == down[0] and any(map(is_numeral, cells[1:])) for cells in others)
    if "\\" in across or (comes_again and _keys(down) != _keys(across)):
        raise DataError("matrix_in_blocks", file=reading.source)
    if not all(rows[row].cells[layout.columns[-1]] for row in layout.body):
        raise DataError("matrix_spaces_unclear", file=reading.source)


def _counts(
    texts: list[list[str]],
    rows: list[int],
    across: list[str] | None,
    labelled: bool,
    options: Options,
    reading: Reading,
) -> Floats:
    """NaN for an empty cell, which only a labelled matrix may have: a pivot table leaves its zeros out."""
    spellings = Counter(text for line in texts for text in line)
    # Percents beside counts are figures in the margins, and the ones to point at.
    counts = {text: times for text, times in spellings.items() if "%" not in text}
    style = settle_style(counts if any(map(is_numeral, counts.keys() - {"0"})) else spellings, options.decimal)
    if style.must_ask:
        raise doubt_about(across[0] if across else "1", style)
    values = {text: style.value(text) for text in spellings}
    for row, line in zip(rows, texts, strict=True):
        for number, text in enumerate(line):
            value = values[text]
            if (text or not (across and labelled)) and (value is None or not 0 <= value < np.inf):
                column = across[number] if across else str(number + 1)
                cell = Message("places.cell", source=reading.source, row=Message("places.row", row=row), column=column)
                code = "matrix_negative" if value is not None and value < 0 else "matrix_not_a_number"
                raise DataError(code, wording="matrix_cell_in_file", cell=cell, value=text)
    return np.array([[values[text] for text in line] for line in texts], np.float64)


def _without_margin(
    cells: Floats, labels: list[str] | None, others: list[str] | None, options: Options, reading: Reading
) -> tuple[Floats, list[str] | None]:
    """Takes a row of totals off, once it is seen to add up. `others` are the labels of the other side."""
    margins = [index for index, label in enumerate(labels or ()) if is_total(label) or not label]
    # Under any name, such as "support", if the other side has every class but that one.
    if labels and others and len(labels) > 2 and _keys(labels[:-1]) == _keys(others) and not margins:
        margins = [len(labels) - 1] if ends_in_totals(np.nan_to_num(cells)) else []
    margins = [index for index in margins if labels and labels[index] not in (options.labels or ())]
    if labels and margins and len(cells) > 1:
        margin = margins[-1]
        rest = np.delete(cells, margin, axis=0)
        stated = ~np.isnan(cells[margin])
        if not ends_in_totals(np.nan_to_num(np.vstack([rest, cells[margin]]))[:, stated]):
            raise DataError("matrix_totals_wrong", file=reading.source, label=labels[margin])
        cells, labels = rest, labels[:margin] + labels[margin + 1 :]
        _note_once(reading, "report.note.matrix_totals")
    return cells, labels


def _note_once(reading: Reading, key: str) -> None:
    if not any(note.key == key for note in reading.notes):
        reading.notes.append(Message(key))


def _caption_votes(rows: list[Record], layout: _Layout) -> set[str | None]:
    """What the rows are, by each caption that tells."""
    top = layout.body[0] if layout.header is None else layout.header
    left = layout.columns[0] if layout.label_column is None else layout.label_column
    beside = [cell for _, cells in rows[top : layout.body[-1] + 1] for cell in cells[:left]]
    between = [cell for _, cells in rows[top + 1 : layout.body[0]] for cell in cells]
    above = rows[top - 1].cells if top else []
    votes: set[str | None] = {*sides_in(beside + between)}
    corner = rows[top].cells[left] if layout.header is not None and layout.label_column is not None else ""
    if side := rows_by_corner(corner):
        # Where the rows' name has a line of its own, the corner names the columns.
        votes.add(OTHER_SIDE[side] if filled(between) else side)
    if len(sides_in(above)) == 2:
        above = above[left + 1 :]
    return votes | {OTHER_SIDE[side] for side in sides_in(above)}


def _shared_labels(
    down: list[str] | None, across: list[str] | None, cells: Floats, reading: Reading
) -> tuple[list[str] | None, list[str] | None]:
    """Labels on one side serve both. Row numbers beside named columns are no labels."""
    if down is None or across is None or not _keys(down) & _keys(across):
        named = [labels for labels in (down, across) if labels is not None and not _is_numbering(labels)]
        # Against yes and no, 0 and 1 are classes too.
        if len(named) < 2 and not (down and across and None not in map(polarity, down + across) and named):
            down = across = named[0] if named else None
    elif _is_numbering(down) and down == across and down[0] == "0":
        down = across = None
    for labels, others, lines in ((down, across, cells), (across, down, cells.T)):
        check_labels(labels or [])
        for label, line in zip(labels or (), lines, strict=False):
            if others and not _keys([label]) & _keys(others) and (line % 1 > 0).any():
                raise DataError("matrix_has_other_figures", file=reading.source, label=label)
    return down, across
