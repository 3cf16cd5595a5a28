"""How precision and recall move with the threshold."""

import numpy as np

from tallymark.analysis.thresholds import reaching, short_threshold
from tallymark.catalogue.definitions import PRECISION, RECALL
from tallymark.catalogue.kinds import FN, FP, TP
from tallymark.core.formula import Expr, Number
from tallymark.core.formula.equation import Equation, Figure
from tallymark.core.formula.exact import substitute, work_out
from tallymark.present.document import Text, TextTable, number
from tallymark.present.lessons.descent import Descent
from tallymark.present.lessons.sheet import Sheet, words

_MOST_THRESHOLDS, _SHORT_DIGITS = 10, 6
_SHARES_FOUND = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)


def show_cutoffs(sheet: Sheet, index: int) -> None:
    result = sheet.classification
    assert result.scores
    if not sheet.is_new("cutoffs", index):
        return
    descent = sheet.descents.of(result.scores, index)
    oriented = result.scores.oriented
    current = oriented(result.threshold) if index == result.classes.positive and result.threshold is not None else None
    thresholds = sorted({*_thresholds(sheet, descent), *([] if current is None else [current])}, reverse=True)
    rows: list[list[Text]] = []
    for threshold in thresholds:
        found, false = descent.at(int(reaching(descent.scores, threshold)))
        known: dict[Expr, Number] = {TP: found, FP: false, FN: work_out(descent.height - found)}
        rates = [Equation([substitute(rate.expression, known)], "percent") for rate in (PRECISION, RECALL)]
        shares = [number(float(rate.value.value), "percent") if rate.value else "—" for rate in rates]
        mark = words("cutoff.current") if threshold == current else ""
        rows.append([number(oriented(threshold), "exact"), *map(Figure, known.values()), *shares, mark])
    sample = [words("cutoff.sample")] if len(rows) < descent.moves else []
    how = sheet.about_scores(result.worded("cutoff.how"), label=sheet.label(index))
    sheet.say(how, words(result.worded("cutoff.trade")), *sample)
    headers: list[Text] = [
        words("column.threshold"),
        "TP",
        "FP",
        "FN",
        PRECISION.words("short"),
        RECALL.words("short"),
        "",
    ]
    strong = [(thresholds.index(current), column) for column in range(6)] if current is not None else []
    sheet.add(TextTable(headers, rows, range(6), strong))


def _thresholds(sheet: Sheet, descent: Descent) -> list[float]:
    """Every score if they are few; otherwise round numbers near those that find a given share of the class."""
    if descent.moves <= (sheet.longest if sheet.everything else _MOST_THRESHOLDS):
        return [short_threshold(descent.scores, move, _SHORT_DIGITS) for move in range(descent.moves)]
    passed = descent.up[1:] if descent.up[-1] else descent.across[1:]
    scores = set(descent.scores[passed.searchsorted(np.multiply(_SHARES_FOUND, passed[-1]))].tolist())
    scores |= set(descent.scores[[descent.moves // 2]].tolist())
    for digits in range(2, 17):
        if len(rounded := {float(f"{score:.{digits}g}") for score in scores}) == len(scores):
            return list(rounded)
    return list(scores)
