"""The metrics of the highest scores: where the top ends, and what is inside it."""

from typing import NamedTuple

import numpy as np

from tallymark.catalogue.kinds import FN, FP, TN, TP, Top, TopMetric
from tallymark.catalogue.results import Cut
from tallymark.core.formula import Expr, Number, Var, walk
from tallymark.core.formula.equation import Figure
from tallymark.core.formula.exact import work_out
from tallymark.present.classes import class_and_rest
from tallymark.present.document import Text, TextTable, number
from tallymark.present.lessons.amounts import Grain
from tallymark.present.lessons.sheet import Sheet, term, words

_K, _TAKEN = Var("K"), term("taken")


class _Amounts(NamedTuple):
    """How much of some rows is of the positive class, and how much is not."""

    positives: Number
    negatives: Number

    @property
    def total(self) -> Number:
        return work_out(self.positives + self.negatives)


def work_top(sheet: Sheet, metric: TopMetric, positive: int) -> None:
    result = sheet.classification
    weights = [words("top.weights")] if result.reading.weighted else []
    sheet.say(sheet.about_scores(result.worded("top.how"), label=sheet.label(positive)), *weights)
    # A top that is larger than the data has no cut.
    if (cut := result.cuts.get(metric.name)) is None:
        sheet.step(metric, positive, metric.expression, None)
        return
    above, tied, whole = _exact_amounts(cut, *class_and_rest(result, positive))
    flagged = _show_size(sheet, metric.top, whole.total)
    _show_cut(sheet, cut, sheet.label(positive), above, tied, whole)
    taken = _show_share_taken(sheet, (flagged - above.total) / tied.total)

    tp = above.positives + (taken * tied.positives if taken else tied.positives)
    fp = above.negatives + (taken * tied.negatives if taken else tied.negatives)
    outcomes: dict[Expr, Expr] = {
        TP: tp,
        FP: fp,
        FN: whole.positives - work_out(tp),
        TN: whole.negatives - work_out(fp),
    }
    sheet.say(words("top.outcomes", label=sheet.label(positive)))
    for name, amount in outcomes.items():
        if name in walk(metric.expression):
            sheet.equate(name, amount)
    sheet.say(words("by_formula"))
    sheet.step(metric, positive, metric.expression, {name: work_out(amount) for name, amount in outcomes.items()})


def _exact_amounts(cut: Cut, positives: float, negatives: float) -> list[_Amounts]:
    """The amounts above the cut's score, at it, and in all."""
    pairs = [
        (cut.above_positives, cut.above_negatives),
        (cut.tied_positives, cut.tied_negatives),
        (positives, negatives),
    ]
    exact = Grain(np.array(pairs, np.float64)).number
    return [_Amounts(*map(exact, pair)) for pair in pairs]


def _show_size(sheet: Sheet, top: Top, total: Number) -> Number:
    size = Number.typed(top.amount) * total if top.is_share else Number.typed(top.amount)
    sheet.equate(_K, size)
    return work_out(size)


def _show_cut(sheet: Sheet, cut: Cut, label: str, above: _Amounts, tied: _Amounts, whole: _Amounts) -> None:
    score = Figure(Number.typed(cut.score), is_data=True) if np.isfinite(cut.score) else number(cut.score, "exact")
    parts = {sheet.classification.worded("top.before"): above, "top.at": tied, "top.any": whole}
    rows: list[list[Text]] = [
        [words(key, score=score), *map(Figure, (*amounts, amounts.total))] for key, amounts in parts.items()
    ]
    sheet.say(sheet.about_scores("top.cut", value=score))
    headers = [sheet.score_header, words("top.of_class", label=label), words("top.rest"), words("top.together")]
    sheet.add(TextTable(headers, rows, (1, 2, 3)))


def _show_share_taken(sheet: Sheet, share: Expr) -> Number | None:
    """The share of the tied cases that is inside the top, or None where all of them are."""
    if work_out(share).value >= 1:
        sheet.say(words("top.whole"))
        return None
    sheet.say(words("top.in_part"))
    return sheet.equate(_TAKEN, share)
