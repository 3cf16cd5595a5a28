"""Averages over the classes: each class's term and weight."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice, permutations
from typing import NamedTuple

import numpy as np

from tallymark.catalogue.definitions import PRECISION, RECALL, total
from tallymark.catalogue.kinds import (
    FN,
    OUTCOMES,
    TP,
    Average,
    CountMetric,
    Definition,
    PairwiseArea,
    RankingMetric,
    TruthAverage,
)
from tallymark.core.formula import Expr, Number, Term, Var, aggregates
from tallymark.core.formula.equation import Figure
from tallymark.core.formula.exact import add_up, substitute, work_out, written_sum
from tallymark.core.formula.tree import Brackets
from tallymark.present.document import Text, TextTable
from tallymark.present.lessons.amounts import Grain, typed_parameters
from tallymark.present.lessons.descent import Descent
from tallymark.present.lessons.matrix import listed_classes, show_outcomes
from tallymark.present.lessons.one_class import FROM_RATES, P, R
from tallymark.present.lessons.ranking import ALL_CELLS, UNDER
from tallymark.present.lessons.sheet import FEW, MOST_TERMS, Sheet, of_class, term, words
from tallymark.present.lessons.whole_matrix import sum_over_classes

_SIZE = Var("n")
# Past these, a class's area is taken as measured and is not counted again in whole cells.
_MOST_SCORES_COUNTED, _MOST_PAIRS_COUNTED = 20_000_000, 1000


class _Share(NamedTuple):
    class_index: int
    # None where the class has no value.
    value: Number | None
    size: Number


def work_average(sheet: Sheet, metric: Average | TruthAverage) -> None:
    base, how = metric.base, metric.how if isinstance(metric, Average) else "macro"
    if isinstance(base, RankingMetric):
        _mean_of(sheet, metric, how, class_areas(sheet, base))
    elif how == "micro":
        _pool(sheet, metric, base)
    else:
        support = sheet.classification.support
        in_truth = how == "weighted" or isinstance(metric, TruthAverage)
        indices = [index for index in sheet.counts.seen if support[index] or not in_truth]
        if absent := [sheet.label(index) for index in sheet.counts.seen if in_truth and not support[index]]:
            sheet.say(words("average.not_in_truth", labels=absent))
        if unseen := sorted({*range(sheet.classification.classes.count)} - {*sheet.counts.seen}):
            sheet.say(words("average.unseen", labels=list(map(sheet.label, unseen))))
        _mean_of(sheet, metric, how, class_values(sheet, base, indices))


def class_values(sheet: Sheet, base: CountMetric, indices: Sequence[int]) -> list[_Share]:
    listed = listed_classes(sheet, indices)
    show_outcomes(sheet, listed)
    if sheet.is_new("class values", base.name, *listed):
        sheet.say(words("average.each_class"))
        for index in listed:
            sheet.step(
                base, index, base.expression, sheet.counts.known_for(base, index), of_class(base, sheet.label(index))
            )
    each = {index: sheet.counts.known_for(base, index) for index in indices}
    return [
        _Share(
            index,
            None if sheet.measured(base, index).number is None else work_out(base.expression, known),
            work_out(TP + FN, known),
        )
        for index, known in each.items()
    ]


def work_pairwise_area(sheet: Sheet, metric: PairwiseArea) -> None:
    scores = sheet.classification.scores
    assert scores
    present = [index for index, part in enumerate(scores.by_class) if len(part)]
    count = len(present) * (len(present) - 1)
    summed, pairs = total(term("pair_area")), term("pairs")
    sheet.say(words("ovo.how", pairs=count))
    listed = count if count <= sheet.longest else FEW
    is_counted = count <= _MOST_PAIRS_COUNTED and _rows(sheet) * len(present) <= _MOST_SCORES_COUNTED
    areas = []
    for first, second in islice(permutations(present, 2), count if is_counted else listed):
        descent = Descent(*(scores.by_class[index].column(scores.columns[first]) for index in (first, second)))
        area = descent.cells_under / descent.all_cells
        areas.append(work_out(area))
        if len(areas) <= listed:
            sheet.equate(term("pair", first=sheet.label(first), second=sheet.label(second)), area, shown_as="decimal")
    if listed < count:
        sheet.say(words("ovo.first_pairs", listed=listed), style="note")
    if not is_counted:
        areas = [Number.typed((sheet.measured(metric, None).number or 0) * count, exact=False)]
    top = written_sum(areas) if len(areas) <= MOST_TERMS else add_up(areas)
    sheet.say(words("average.macro"))
    sheet.step(metric, None, summed / pairs, {summed: top, pairs: Number(Fraction(count))})


def _rows(sheet: Sheet) -> int:
    scores = sheet.classification.scores
    return sum(map(len, scores.by_class)) if scores else 0


def class_areas(sheet: Sheet, base: RankingMetric) -> list[_Share]:
    result = sheet.classification
    assert result.scores
    present = np.flatnonzero(result.support).tolist()
    listed, size = set(listed_classes(sheet, present)), Grain(result.support).number
    if absent := np.flatnonzero(result.support == 0).tolist():
        sheet.say(words("average.not_in_truth", labels=list(map(sheet.label, absent))))
    sheet.say(words("average.each_area"))
    shares = []
    for index in present:
        value = Number.typed(sheet.measured(base, index).number or 0, exact=False) if len(present) > 1 else None
        if index in listed or _rows(sheet) * len(present) <= _MOST_SCORES_COUNTED:
            descent = sheet.descents.of(result.scores, index)
            known: dict[Expr, Expr] = {UNDER: descent.cells_under, ALL_CELLS: descent.all_cells}
            value = value and work_out(UNDER / ALL_CELLS, known)
            if index in listed:
                sheet.step(base, index, UNDER / ALL_CELLS, known, of_class(base, sheet.label(index)))
        shares.append(_Share(index, value, size(result.support[index])))
    return shares


def _mean_of(sheet: Sheet, metric: Average | TruthAverage, how: str, shares: list[_Share]) -> None:
    base = metric.base
    skips = sheet.classification.skip_undefined or isinstance(base, RankingMetric)
    if undefined := [sheet.label(share.class_index) for share in shares if share.value is None]:
        sheet.say(words("average.skipped" if skips else "average.worst", labels=undefined, worst=base.worst))
    worst = Number(Fraction(base.worst))
    counted = [(share, share.value or worst) for share in shares if share.value or not skips]
    each, sizes = Term(base.words("short")), [share.size for share, _ in counted]
    sheet.say(words(f"average.{how}"))
    bottom: Expr
    if how == "weighted":
        rows: list[list[Text]] = [
            [sheet.label(share.class_index), Figure(share.size), Figure(value), Figure(work_out(share.size * value))]
            for share, value in counted[: sheet.longest if len(counted) <= sheet.longest or sheet.everything else FEW]
        ]
        if rows:
            sheet.add(TextTable([words("column.class"), "n", each.name, words("column.product")], rows, (1, 2, 3)))
        top, bottom, size = total(_SIZE * each), total(_SIZE), add_up(sizes)
    else:
        top, bottom, size = total(each), term("classes"), Number(Fraction(len(counted)))

    def weighed(values: Sequence[Expr]) -> list[Expr]:
        return [size * value if how == "weighted" else value for size, value in zip(sizes, values, strict=True)]

    terms = weighed([value for _, value in counted])
    is_short = len(terms) <= MOST_TERMS
    routes = []
    if is_short and isinstance(base, CountMetric) and base.family in FROM_RATES:
        by_rates = [Brackets(_from_rates(sheet, base, share.class_index, value)) for share, value in counted]
        routes.append(written_sum(weighed(by_rates)) / size)
    if is_short and how == "weighted":
        routes.append(written_sum(work_out(share.size / size) * value for share, value in counted))
    known: dict[Expr, Expr] = {top: written_sum(terms) if is_short else add_up(map(work_out, terms)), bottom: size}
    sheet.step(metric, None, top / bottom, known, routes=routes)


def _from_rates(sheet: Sheet, base: CountMetric, index: int, value: Number) -> Expr:
    known = sheet.counts.known_for(base, index)
    if not known[TP].value:
        return value
    rates: dict[Expr, Number] = {P: work_out(PRECISION.expression, known), R: work_out(RECALL.expression, known)}
    return substitute(FROM_RATES[base.family], known | rates)


def _pool(sheet: Sheet, metric: Definition, base: CountMetric) -> None:
    show_outcomes(sheet, listed_classes(sheet, sheet.counts.seen))
    sheet.say(words("average.micro"))
    formula = substitute(base.expression, {name: total(name) for name in OUTCOMES})
    known: dict[Expr, Expr] = {**typed_parameters(base)}
    for part in aggregates(formula):
        known[part] = sum_over_classes(sheet, metric, part)
    sheet.step(metric, None, formula, known)
