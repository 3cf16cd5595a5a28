"""The scores from the highest down: the outcomes at each as a threshold, the curves, and the ranking metrics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tallymark.catalogue.definitions import FPR, PRECISION, RECALL
from tallymark.catalogue.kinds import FN, FP, TN, TP, CountMetric, RankingMetric
from tallymark.catalogue.ranking import RankSums
from tallymark.core.formula import Expr
from tallymark.output.workbook import charts, styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.class_sheet import ClassSheet
from tallymark.output.workbook.data_sheet import Data
from tallymark.output.workbook.formulas import (
    NOTHING,
    Formula,
    all_of,
    choose,
    from_expression,
    index,
    is_number,
    of_each,
    of_range,
    total,
)
from tallymark.output.workbook.order import Order
from tallymark.output.workbook.sheets import Block, CellTable

# Off the chart, for a point that has no place: an error value would show in its cell.
_NOWHERE = -1


@dataclass(frozen=True)
class Ranked:
    """The cells from which the metrics of the order of the scores are worked out."""

    positives: Formula
    negatives: Formula
    # The positives and the negatives that have each row's score or more, from the highest score down.
    tp: Block
    fp: Block
    # It holds formulas in place of numbers.
    sums: RankSums


def write_roc(book: Book, data: Data, classes: ClassSheet, positive: int, is_exact: bool) -> Ranked:
    sheet, size, label = book.sheets["roc"], data.table.size, data.labels.positive_name
    order, ending = Order(book, "order", data.negated or data.scores[positive]), "_reversed" if data.negated else ""
    steps, amount, truth = order.table, index(data.counted.all, order.row), index(data.truth.all, order.row)
    found = steps.add_running_sum(words("column.positives_so_far"), amount * truth.equals(data.numbers[positive]))
    flagged = steps.add_running_sum(words("column.negatives_so_far"), amount * truth.differs(data.numbers[positive]))
    positives, negatives = found.at(size - 1), flagged.at(size - 1)

    shading = [] if book.threshold is None else [words("about.roc_shading")]
    sheet.say(words(f"about.roc{ending}", label=label), *shading, *([] if is_exact else [words("about.roc_of_bands")]))
    table = CellTable(sheet, size, sheet.row, spare_rows=1)
    table.freeze()
    table.is_refined = False
    scores = -order.value if data.negated else order.value
    if book.has_room:
        scores = choose(all_of(book.is_sound, order.has_value), scores, NOTHING)
    thresholds = table.add(words("column.threshold"), scores, width=14)
    sheet.put(table.top - 1, thresholds.left, words(f"nobody{ending}"), styles.NOTE | styles.RIGHT | styles.RULED)
    tp = table.add("TP", order.through_ties(found), styles.COUNT)
    fp = table.add("FP", order.through_ties(flagged), styles.COUNT)
    counts: dict[Expr, Formula] = {TP: tp.each, FP: fp.each, FN: positives - tp.each, TN: negatives - fp.each}
    recall, fpr, precision = (_add_metric(book, table, metric, counts) for metric in (RECALL, FPR, PRECISION))
    for column, look in ((tp, styles.COUNT), (fp, styles.COUNT), (recall, styles.PERCENT), (fpr, styles.PERCENT)):
        sheet.put(table.top - 1, column.left, 0, look | styles.RULED)
    pairs = table.add(words("column.pairs"), (fp.each - fp.above) * (tp.each + tp.above) / 2, styles.COUNT, 15)
    rise = choose(tp.each > tp.above, (tp.each - tp.above) * precision.each, 0)
    precisions = table.add(words("column.precision_step"), rise, styles.DECIMAL, 15)
    gaps = table.add(words("column.gap"), book.or_undefined(of_each("ABS", recall.each - fpr.each)), styles.DECIMAL, 17)
    whole, score = replace(thresholds, value=np.zeros((size, table.right))), f"${thresholds.first_cell}"
    if book.has_room:
        # A chart would draw text as 0. So the rows past the last score repeat its point, and are only not shown.
        whole.highlight(f'{score}=""', styles.UNSEEN)
    if book.threshold is not None:
        threshold = book.threshold.text
        reaches = f"{score}{'<=' if data.negated else '>='}{threshold}"
        whole.highlight(f"AND(ISNUMBER({threshold}),ISNUMBER({score}),{reaches})", {"bg_color": "#E6F1FA"})

    _add_charts(book, classes, table, recall, fpr, precision)
    right = total(pairs.all)
    parts: list[Any] = [
        right,
        positives * negatives - right,
        positives,
        total(precisions.all),
        of_range("MAX", gaps.all),
    ]
    return Ranked(positives, negatives, tp, fp, RankSums(*parts))


def ranking_formula(book: Book, ranked: Ranked, metric: RankingMetric) -> Formula:
    # The catalogue's procedures are plain arithmetic, and so work on formulas as they do on numbers.
    value: Any = metric.procedure(ranked.sums)
    needs = [ranked.positives > 0, *([ranked.negatives > 0] if metric.needs_negatives else [])]
    return book.shown(book.or_undefined(value, *needs))


def from_origin(column: Block) -> Block:
    """The column with the 0 that stands over it, for flagging nobody."""
    return replace(column, top=column.top - 1, value=np.append(0, column.value))


def _add_metric(book: Book, table: CellTable, metric: CountMetric, counts: Mapping[Expr, Formula]) -> Block:
    value = book.or_undefined(from_expression(metric.expression, counts))
    return table.add(metric.words("short"), value, styles.of_metric(metric), 14)


def _add_charts(book: Book, classes: ClassSheet, table: CellTable, recall: Block, fpr: Block, precision: Block) -> None:
    chance = book.working_table(words("table.chance"), 2).add(words("column.share"), np.array([0.0, 1.0]), width=16)
    marks, point = book.working_table(words("table.point"), 1), {}
    for metric in (RECALL, FPR, PRECISION):
        value = classes.of_positive(metric)
        assert value
        point[metric] = marks.add(metric.words("short"), [choose(is_number(value), value, _NOWHERE)])
    makers = [
        partial(charts.curve, book, "roc", {FPR: from_origin(fpr), RECALL: from_origin(recall)}, point, chance),
        partial(charts.curve, book, "precision_recall", {RECALL: recall, PRECISION: precision}, point, None),
    ]
    book.charts[:] = makers
    charts.stack(table.sheet, table.top - 1, table.right + 1, makers)
