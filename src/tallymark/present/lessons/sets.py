"""The work that only sets of labels have: the means over the rows, and the ranking of one label's scores."""

from collections.abc import Sequence

import numpy as np

from tallymark.analysis import Multilabel
from tallymark.catalogue.definitions import ROC_AUC
from tallymark.catalogue.kinds import FN, FP, OUTCOMES, TN, TP, RankingMetric, RowAverage
from tallymark.catalogue.measures.set_counts import MIX
from tallymark.core.formula import Expr, Number, Term
from tallymark.core.formula.equation import Figure
from tallymark.core.formula.exact import add_up, substitute, work_out, written_sum
from tallymark.core.text import Message
from tallymark.present.document import Text, TextTable
from tallymark.present.lessons.amounts import Grain
from tallymark.present.lessons.sheet import MOST_TERMS, Sheet


def _words(key: str, **details: object) -> Message:
    return Message(f"sets.lesson.{key}", **details)


_SUM, _ROWS = Term(_words("sum")), Term(_words("rows"))
_RIGHT_PAIRS, _PAIRS, _PRECISIONS, _CASES = (
    Term(_words(key)) for key in ("right_pairs", "pairs", "precisions", "cases")
)


def work_row_average(sheet: Sheet, metric: RowAverage) -> None:
    """Rows with the same TP, FP and FN have the same value, so they are taken together."""
    result = sheet.result
    assert isinstance(result, Multilabel)
    weights, labels = result.mixes.amount("mass"), result.classes.count
    number, order = Grain(weights).number, np.argsort(-weights, kind="stable")
    mixes = np.column_stack([result.mixes.codes(name) for name in MIX])[order].tolist()
    known = [dict(zip(OUTCOMES, map(Number.typed, (*mix, labels - sum(mix))), strict=True)) for mix in mixes]
    sizes, values = list(map(number, weights[order])), [_value(metric, own) for own in known]

    sheet.say(_words("by_row", labels=labels))
    sheet.equate(Term(_words("of_row")), metric.expression)
    _show_mixes(sheet, known, sizes, values)
    if None in values:
        sheet.say(_words("skipped" if result.skip_undefined else "worst", worst=metric.worst))
    worst = Number.typed(metric.worst)
    counted = [
        (size, value or worst) for size, value in zip(sizes, values, strict=True) if value or not result.skip_undefined
    ]
    terms = [size * value for size, value in counted]
    sheet.say(_words("add_up"))
    summed = written_sum(terms) if len(terms) <= MOST_TERMS else add_up(map(work_out, terms))
    sheet.step(metric, None, _SUM / _ROWS, {_SUM: summed, _ROWS: add_up(size for size, _ in counted)})


def _value(metric: RowAverage, known: dict[Expr, Number]) -> Number | None:
    try:
        return work_out(substitute(metric.expression, known))
    except ArithmeticError:
        return None


def _show_mixes(
    sheet: Sheet, known: Sequence[dict[Expr, Number]], sizes: Sequence[Number], values: Sequence[Number | None]
) -> None:
    rows: list[list[Text]] = [
        [*map(Figure, own.values()), Figure(size), Figure(value) if value else "—"]
        for own, size, value in list(zip(known, sizes, values, strict=True))[: sheet.longest]
    ]
    if len(rows) < len(known):
        sheet.say(_words("commonest_mixes", listed=len(rows), mixes=len(known)), style="note")
    size = Message("lessons.column.weight" if sheet.result.reading.weighted else "lessons.column.cases")
    sheet.add(TextTable(["TP", "FP", "FN", "TN", size, Message("lessons.column.value")], rows, range(6)))


def work_label_rank(sheet: Sheet, metric: RankingMetric, index: int, name: Expr | None = None) -> None:
    """The scores are not kept, so the steps start from the sums that were found in them."""
    counts, value = sheet.counts.of(index), sheet.measured(metric, index).number
    own, rest = work_out(TP + FN, counts), work_out(FP + TN, counts)
    if sheet.is_new("label ranks", metric.name):
        sheet.say(_words("area" if metric is ROC_AUC else "mean_precision"))
    top, bottom, size = (_RIGHT_PAIRS, _PAIRS, own * rest) if metric is ROC_AUC else (_PRECISIONS, _CASES, own)
    known: dict[Expr, Expr] | None = None
    if value is not None:
        known = {top: Number.typed(value * float(work_out(size).value), exact=False), bottom: size}
    sheet.step(metric, index, top / bottom, known, name)
