"""The metrics of the order of the scores: the ROC staircase, Gini, KS and average precision."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from tallymark.catalogue.curves import thinned
from tallymark.catalogue.definitions import AVERAGE_PRECISION, GINI, KS, ROC_AUC
from tallymark.catalogue.kinds import RankingMetric
from tallymark.core.formula import Expr, Number, Term, Var
from tallymark.core.formula.equation import Equation, Figure
from tallymark.core.formula.exact import add_up, work_out, written_sum
from tallymark.core.text import Message
from tallymark.present.document import TALLEST_GRID, WIDEST_GRID, Staircase, Text, TextTable, number
from tallymark.present.lessons.descent import Descent
from tallymark.present.lessons.row_sums import MOST_EXACT_TERMS
from tallymark.present.lessons.sheet import FEW, MOST_TERMS, Sheet, term, words

UNDER, ALL_CELLS = term("cells_under"), term("all_cells")
_POSITIVES = term("positives")
_TPR, _FPR = Var("TPR"), Var("FPR")
_MOST_STAGES = 60
_MOST_DRAWINGS = WIDEST_GRID + TALLEST_GRID


def work_ranking(sheet: Sheet, metric: RankingMetric, index: int) -> None:
    scores = sheet.classification.scores
    assert scores
    if index not in scores.columns:
        sheet.step(metric, index, UNDER / ALL_CELLS, None)
        return
    _LESSONS[metric](sheet, sheet.descents.of(scores, index), index)


def _roc_auc(sheet: Sheet, descent: Descent, index: int) -> None:
    if _area(sheet, descent, index):
        _pairs(sheet, descent, sheet.label(index))


def _gini(sheet: Sheet, descent: Descent, index: int) -> None:
    area, name = _area(sheet, descent, index), Term(ROC_AUC.words("title"))
    sheet.say(words("gini.how"))
    sheet.step(GINI, index, 2 * name - 1, {name: area} if area else None)


def _area(sheet: Sheet, descent: Descent, index: int) -> Number | None:
    if sheet.is_new("staircase", index):
        _staircase(sheet, descent, sheet.label(index))
    return sheet.step(ROC_AUC, index, UNDER / ALL_CELLS, {UNDER: descent.cells_under, ALL_CELLS: descent.all_cells})


def _staircase(sheet: Sheet, descent: Descent, label: str) -> None:
    height, width = descent.height, descent.width
    grid = words("roc.grid", label=label, height=Figure(height), width=Figure(width))
    sheet.say(words("roc.no_threshold"), grid)
    sheet.equate(ALL_CELLS, term("grid_sides"), height * width)
    if not descent.all_cells.value:
        return
    result = sheet.classification
    is_weighted = any(part.weights is not None for part in result.scores.by_class) if result.scores else False
    ties = [sheet.about_scores("roc.ties")] if descent.tied_cells.value else []
    sheet.say(
        sheet.about_scores(result.worded("roc.walk"), label=label),
        *([words("roc.weights")] if is_weighted else []),
        *ties,
    )
    others = [name for name, size in zip(result.classes.names, result.support, strict=True) if size and name != label]
    rest: Text = others[0] if len(others) == 1 else words("roc.rest")
    moves = range(1, descent.moves + 1)
    if descent.moves <= sheet.longest or not sheet.is_brief:
        columns = ("move", result.score_kind, "truth", "step", "height", "cells")
        rows = [_move_row(descent, move, label, rest) if move else ["…"] for move in _ends(sheet, moves)]
        filled = [[*row, *[""] * (len(columns) - len(row))] for row in rows]
        sheet.add(TextTable([words(f"column.{name}") for name in columns], filled, (0, 1, 4, 5), wraps_headers=True))

    drawing = _drawing(descent, descent.moves, label)
    if sheet.draws_moves:
        drawn = (
            list(moves)[:-1]
            if descent.moves <= _MOST_DRAWINGS
            else [descent.moves * part // FEW for part in range(1, FEW)]
        )
        for move in drawn:
            sheet.say(_after_move(sheet, descent, move, _arrows(descent, move)))
            sheet.add(_drawing(descent, move, label))
        sheet.say(_after_move(sheet, descent, descent.moves, _arrows(descent, descent.moves), "roc.after_last"))
    sheet.add(replace(drawing, stages=_stages(sheet, descent)))
    legend = [words("roc.countable"), *([words("roc.half")] if ties else [])]
    sheet.say(*(legend if drawing.countable else [words("roc.scaled")]))
    gaining = np.flatnonzero(np.diff(descent.across)) + 1
    gains = [descent.gain(move) for move in gaining.tolist()] if len(gaining) <= MOST_TERMS else []
    sheet.equate(UNDER, *([written_sum(gains)] if gains else []), descent.cells_under)


def _pairs(sheet: Sheet, descent: Descent, label: str) -> None:
    tied = descent.tied_cells
    right = work_out(descent.cells_under - tied / 2)
    amounts = {"pairs": descent.all_cells, "right": Number(right.value, right.exact), "tied": tied}
    figures = {name: Figure(amount) for name, amount in amounts.items()}
    sheet.say(
        sheet.about_scores(sheet.classification.worded("roc.pairs"), label=label),
        words("roc.pairs_tied" if tied.value else "roc.pairs_right", **figures),
    )


def _ends(sheet: Sheet, moves: Sequence[int]) -> list[int | None]:
    """None stands for those left out."""
    if len(moves) <= sheet.longest:
        return list(moves)
    kept = sheet.longest // 2 if sheet.everything else FEW
    return [*moves[:kept], None, *moves[-kept:]]


def _move_row(descent: Descent, move: int, label: str, rest: Text) -> list[Text]:
    up, across = descent.made(move)
    gain = Figure(descent.gain(move)) if across.value else ""
    truth: Text = (words("roc.both") if up.value else rest) if across.value else label
    return [number(move), descent.score(move), truth, _arrows(descent, move), Figure(descent.at(move)[0]), gain]


def _arrows(descent: Descent, move: int) -> Text:
    up, across = descent.made(move)
    way = "diagonal" if up.value and across.value else "up" if up.value else "right"
    return words(f"roc.{way}", up=Figure(up), right=Figure(across))


def _drawing(descent: Descent, moves: int, label: str) -> Staircase:
    width, height = float(descent.width.value), float(descent.height.value)
    drawn = thinned(descent.up, descent.across)
    drawn = np.append(drawn[drawn < moves], moves)
    across, up = descent.across[drawn], descent.up[drawn]
    countable = descent.is_whole and width <= WIDEST_GRID and height <= TALLEST_GRID
    if not countable:
        across, up = across / descent.across[-1], up / descent.up[-1]
    corners = list(zip(across.tolist(), up.tolist(), strict=True))
    return Staircase(corners, width, height, countable, words("roc.across"), words("roc.upward", label=label))


def _after_move(sheet: Sheet, descent: Descent, move: int, step: Text, key: str = "roc.after_move") -> Message:
    return sheet.about_scores(key, move=move, value=descent.score(move), step=step)


def _stages(sheet: Sheet, descent: Descent) -> list[tuple[int, Message]]:
    """Every move, or where they are many, some of the corners that are drawn."""
    drawn = thinned(descent.up, descent.across)
    corners = np.unique(np.linspace(0, len(drawn) - 1, _MOST_STAGES + 1).round().astype(int))[1:]
    stages = [(0, words("roc.start"))]
    with np.errstate(over="ignore"):
        cells = descent.cells_after(drawn[corners]).tolist()
    for corner, under in zip(corners.tolist(), cells, strict=True):
        move = int(drawn[corner])
        up, right = (float(amount.value) for amount in descent.at(move))
        step = _arrows(descent, move) if descent.moves <= _MOST_STAGES else words("roc.so_far", up=up, right=right)
        made = _after_move(sheet, descent, move, step)
        stages.append((corner, words("roc.stage", move=made, under=under, cells=float(descent.all_cells.value))))
    return stages


def _widest_gap(sheet: Sheet, descent: Descent, index: int) -> None:
    sheet.say(sheet.about_scores("ks.how", label=sheet.label(index)))
    move = descent.moves
    if descent.all_cells.value:
        move = int(np.abs(descent.up[1:] / descent.up[-1] - descent.across[1:] / descent.across[-1]).argmax()) + 1
        listed = list(_spread(sheet, descent.moves, move))
        rows: list[list[Text]] = []
        for at in listed:
            tpr, fpr = (passed / whole for passed, whole in zip(descent.at(at), descent.at(-1), strict=True))
            gap = Figure(work_out(abs(tpr - fpr)))
            rates: list[Text] = [
                Equation([rate], "rate") if descent.is_whole else Figure(work_out(rate)) for rate in (tpr, fpr)
            ]
            rows.append([descent.score(at), *rates, gap, words("ks.widest") if at == move else ""])
        headers: list[Text] = [words("column.threshold"), "TPR", "FPR", words("column.gap"), ""]
        if len(listed) < descent.moves:
            sheet.say(words("cutoff.sample"), style="note")
        sheet.add(TextTable(headers, rows, range(4), [(listed.index(move), 3)]))
        sheet.say(words("ks.at", threshold=descent.score(move)))
    rates_there = [passed / whole for passed, whole in zip(descent.at(move), descent.at(-1), strict=True)]
    known: dict[Expr, Expr] = dict(zip((_TPR, _FPR), rates_there, strict=True))
    routes = [abs(work_out(known[_TPR]) - work_out(known[_FPR]))] if descent.all_cells.value else []
    sheet.step(KS, index, abs(_TPR - _FPR), known, routes=routes)


def _spread(sheet: Sheet, moves: int, wanted: int) -> Iterator[int]:
    if moves <= sheet.longest:
        yield from range(1, moves + 1)
    else:
        yield from sorted({wanted, *(moves * part // (FEW + 2) for part in range(1, FEW + 2))})


def _mean_precision(sheet: Sheet, descent: Descent, index: int) -> None:
    label = sheet.label(index)
    sheet.say(sheet.about_scores(sheet.classification.worded("ap.how"), label=label))
    finding = (np.flatnonzero(np.diff(descent.up)) + 1).tolist()

    def precision(move: int) -> Expr:
        up, across = descent.at(move)
        return up / work_out(up + across)

    rows: list[list[Text]] = [
        [descent.score(move), Figure(descent.made(move)[0]), Equation([precision(move)], "rate")]
        if move
        else ["…", "", ""]
        for move in _ends(sheet, finding)
    ]
    if rows:
        sheet.add(
            TextTable([sheet.score_header, words("column.new"), words("column.precision_so_far")], rows, range(3))
        )
    summed = term("sum_of_products")
    top: Expr
    if len(finding) <= MOST_EXACT_TERMS:
        terms = [descent.made(move)[0] * work_out(precision(move)) for move in finding]
        top = written_sum(terms) if len(terms) <= MOST_TERMS else add_up(map(work_out, terms))
    else:
        mean = Fraction(sheet.measured(AVERAGE_PRECISION, index).number or 0)
        top = Number(mean * descent.height.value, exact=False)
    sheet.step(AVERAGE_PRECISION, index, summed / _POSITIVES, {summed: top, _POSITIVES: descent.height})


# A ranking metric is a procedure and has no expression to show, so each needs a lesson of its own.
_LESSONS = {ROC_AUC: _roc_auc, GINI: _gini, KS: _widest_gap, AVERAGE_PRECISION: _mean_precision}
