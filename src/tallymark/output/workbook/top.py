"""The outcomes among the highest scores, read off the running sums of the ROC sheet."""

import numpy as np

from tallymark.catalogue.kinds import FN, FP, TN, TP, TopMetric
from tallymark.core.formula import Expr
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.formulas import Formula, call, from_expression, how_many, index, lifted
from tallymark.output.workbook.roc_sheet import Ranked, from_origin

# Weights such as 0.1 + 0.2 reach 0.3, though in floats they miss it.
_SLACK = 1e-12


def top_formula(book: Book, ranked: Ranked, metric: TopMetric) -> Formula:
    """The workings get a table of one row, which leads from K to TP and FP."""
    table = book.working_table(metric.words("title"), 1)

    def add(key: str, formula: Formula) -> Formula:
        cell = book.shown(book.or_undefined(formula), in_brief=True)
        return table.add(words(f"column.top.{key}"), [cell], width=14).at(0)

    total = ranked.positives + ranked.negatives
    wanted = total * metric.top.amount if metric.top.is_share else lifted(metric.top.amount)
    flagged = add("size", call("MIN", np.minimum(wanted.value, total.value), wanted, total))
    # Tied rows have the same running sums, so this count never stops inside a tie.
    rows_above = add("rows_above", how_many(ranked.tp.all + ranked.fp.all < flagged * (1 - _SLACK)))
    above_tp = add("above_positives", index(from_origin(ranked.tp).all, rows_above + 1))
    above_fp = add("above_negatives", index(from_origin(ranked.fp).all, rows_above + 1))
    tied_tp = add("tied_positives", index(ranked.tp.all, rows_above + 1) - above_tp)
    tied_fp = add("tied_negatives", index(ranked.fp.all, rows_above + 1) - above_fp)
    taken = add("taken", (flagged - above_tp - above_fp) / (tied_tp + tied_fp))
    tp, fp = add("tp", above_tp + taken * tied_tp), add("fp", above_fp + taken * tied_fp)

    outcomes: dict[Expr, Formula] = {TP: tp, FP: fp, FN: ranked.positives - tp, TN: ranked.negatives - fp}
    return book.shown(book.or_undefined(from_expression(metric.expression, outcomes), wanted <= total * (1 + _SLACK)))
