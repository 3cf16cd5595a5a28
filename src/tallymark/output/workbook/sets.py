"""The sheets of sets of labels. Each row's labels are text in one cell, in which FIND looks for each label.

FIND tells letter case apart and knows no patterns. Past a limit, the counts take the place of the rows as the inputs.
"""

from collections.abc import Sequence

import numpy as np

from tallymark.analysis import Multilabel
from tallymark.catalogue.definitions import of_kind
from tallymark.catalogue.kinds import BETA, FN, FP, OUTCOMES, TN, TP, RowAverage
from tallymark.catalogue.measures.set_counts import MIX
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr, write
from tallymark.core.kernels.sets import Overlap
from tallymark.core.options import MOST_ROWS_IN_WORKBOOK
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.class_sheet import ClassSheet
from tallymark.output.workbook.formulas import (
    NOTHING,
    Formula,
    all_of,
    choose,
    from_expression,
    if_error,
    is_number,
    of_range,
    sum_product,
    total,
)
from tallymark.output.workbook.labels import Labels, label_width, shown_names
from tallymark.output.workbook.results import Sources, add_results
from tallymark.output.workbook.row_checks import Rows
from tallymark.output.workbook.sheets import Block, CellTable

# Every label is looked for in every row, several times over.
_MOST_ROWS_TIMES_LABELS = 200_000
# The first of these that no label has parts the labels of a cell.
_MARKS = "|;¦"
_LONGEST_CELL = 32_000


def _words(key: str, **details: object) -> Message:
    return Message(f"sets.workbook.{key}", **details)


def mark_for(result: Multilabel) -> str | None:
    """What parts the labels of a cell. None if the workbook cannot hold the rows."""
    if result.sets is None or len(result.sets[0].truth) * result.classes.count > _MOST_ROWS_TIMES_LABELS:
        return None
    names = shown_names(result.classes)
    longest = max(int(side.sizes.max()) for side in result.sets[0]) * (max(map(len, names)) + 1)
    together = "".join(names)
    return next((mark for mark in _MARKS if mark not in together and longest < _LONGEST_CELL), None)


def set_notes(result: Multilabel) -> list[Message]:
    return (
        [] if mark_for(result) else [_words("held_counts", rows=MOST_ROWS_IN_WORKBOOK, limit=_MOST_ROWS_TIMES_LABELS)]
    )


def write_sets(book: Book, result: Multilabel) -> Sources:
    labels = Labels(book, result.classes)
    beta = book.add_setting(
        book.metric_sheet, "beta", words("beta.title"), result.beta, words("beta.meaning"), positive=True
    )
    sheet = book.sheets["label_counts"]
    sheet.say(*book.notes, _words("about_counts"))
    table = CellTable(sheet, result.classes.count, sheet.row)
    table.freeze()
    names = table.add(Message("sets.label"), labels.texts, styles.STRONG | styles.WORDS, label_width(labels.texts, 44))
    if (mark := mark_for(result)) and result.sets:
        rows, mix, counted, outcomes = _from_rows(book, result, *result.sets, mark, table, names)
    else:
        rows, mix, counted, outcomes = _from_counts(book, result, table)
    classes = ClassSheet(book, result, labels, outcomes, {BETA: beta})
    classes.write(None)
    known: dict[Expr, Formula] = dict(zip((TP, FP, FN), (column.each for column in mix), strict=True))
    known[TN] = rows.add("TN", result.classes.count - known[TP] - known[FP] - known[FN], styles.COUNT).each
    sums = {
        metric.name: _row_sums(book, result, metric, rows, known, counted)
        for metric in of_kind(RowAverage, result.metrics.values())
    }
    sources = Sources(book, classes, row_sums=sums)
    add_results(sources, result)
    return sources


# The table of rows, its columns of TP, FP and FN, how much each row counts, and each label's outcomes.
_Inputs = tuple[CellTable, Sequence[Block], Block, dict[Expr, Block]]


def _from_rows(
    book: Book, result: Multilabel, overlap: Overlap, weights: Floats | None, mark: str, table: CellTable, names: Block
) -> _Inputs:
    book.sheets["data"].say(_words("about_rows", mark=mark))
    rows, texts = Rows(book, len(overlap.truth)), np.asarray(names.word, object)
    cells = [
        rows.add_text(
            side, words(f"column.{side}"), [mark.join(texts[own]) for own in np.split(sets.members, sets.starts[1:-1])]
        )
        for side, sets in zip(("truth", "predicted"), overlap, strict=False)
    ]
    rows.add_amounts(result, weights)
    sought = _add_marked(book.working_table(_words("sought"), table.size), Message("sets.label"), names, mark)
    marked = [
        _add_marked(rows.table, _words(key), cell, mark)
        for key, cell in zip(("truth", "predicted"), cells, strict=True)
    ]

    def found(label: Formula, sides: Sequence[Formula]) -> str:
        return "*".join(f"ISNUMBER(FIND({label.text},{side.text}))" for side in sides)

    # Each of the three is counted in the truth, in the prediction, and in both.
    among = [marked[:1], marked[1:], marked]
    sizes = []
    for key, sets, sides in zip(("true", "called", "shared"), overlap, among, strict=True):
        count = Formula(f"SUMPRODUCT(1*{found(sought.all, [side.each for side in sides])})", sets.sizes * 1.0)
        sizes.append(rows.table.add("TP" if key == "shared" else _words(key), count, styles.COUNT))
    for cell, size in zip(cells, sizes, strict=False):
        text = cell.each.text
        typed = Formula(f'IF({text}="",0,LEN({text})-LEN(SUBSTITUTE({text},"{mark}",""))+1)', size.value)
        rows.require(typed.equals(size.each), "unknown_in_set")
    counted, (true, called, tp) = rows.close_inputs(), sizes
    mix = [
        tp,
        rows.table.add("FP", called.each - tp.each, styles.COUNT),
        rows.table.add("FN", true.each - tp.each, styles.COUNT),
    ]

    of_truth, of_answers, of_both = (
        Formula(
            f"SUMPRODUCT({counted.all.text}*{found(sought.each, [side.all for side in sides])})", sets.by_label(weights)
        )
        for sets, sides in zip(overlap, among, strict=True)
    )
    outcomes: dict[Expr, Block] = {TP: table.add("TP", book.shown(of_both), styles.COUNT)}
    for name, amount in ((FP, of_answers), (FN, of_truth)):
        outcomes[name] = table.add(write(name, "en"), book.shown(_rounded(amount - outcomes[TP].each)), styles.COUNT)
    rest = total(counted.all) - outcomes[TP].each - outcomes[FP].each - outcomes[FN].each
    outcomes[TN] = table.add("TN", book.shown(_rounded(rest)), styles.COUNT)
    return rows.table, mix, counted, outcomes


def _add_marked(table: CellTable, header: Message, cells: Block, mark: str) -> Block:
    """With the mark at both ends, a label cannot be found inside a longer one."""
    texts = np.array([f"{mark}{text}{mark}" for text in cells.word], object)
    return table.add(
        header, Formula(f'"{mark}"&{cells.each.text}&"{mark}"', np.full(len(texts), np.nan), texts), styles.QUIET, 24
    )


def _rounded(difference: Formula) -> Formula:
    """Sums of weights that should be equal may differ in their last digit, and a true 0 must be 0."""
    return choose(difference > 1e-9, difference, 0)


def _from_counts(book: Book, result: Multilabel, table: CellTable) -> _Inputs:
    look = styles.INPUT | styles.COUNT
    outcomes = {
        name: table.add(write(name, "en"), amounts, look)
        for name, amounts in zip(OUTCOMES, result.counts.outcomes, strict=True)
    }
    book.sheets["data"].say(*book.notes, _words("about_mixes"))
    rows = CellTable(book.sheets["data"], len(result.mixes), book.sheets["data"].row)
    mix = [rows.add(name.upper(), result.mixes.codes(name), look) for name in MIX]
    counted = rows.add(
        words("column.weight" if result.reading.weighted else "column.count"), result.mixes.amount("mass"), look
    )
    for column in (*outcomes.values(), *mix, counted):
        is_filled = of_range("COUNT", column.all).equals(len(column.value))
        book.require(all_of(is_filled, of_range("MIN", column.all) >= 0), book.text("problem.bad_count"))
    return rows, mix, counted, outcomes


def _row_sums(
    book: Book, result: Multilabel, metric: RowAverage, rows: CellTable, known: dict[Expr, Formula], counted: Block
) -> tuple[Formula, Formula]:
    value = if_error(from_expression(metric.expression, known), NOTHING if result.skip_undefined else metric.worst)
    column = rows.add(metric.words("short"), value, styles.of_metric(metric), 16)
    return sum_product(counted.all, column.all), sum_product(counted.all, is_number(column.all) * 1)
