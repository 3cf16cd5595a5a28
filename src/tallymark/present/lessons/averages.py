"""Averages over the classes: each class's term and weight."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice, permutations
from typing import NamedTuple

import numpy as np

from tallymark.analysis import Multilabel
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
from tallymark.core.formula import Expr, Number, Term, aggregates
from tallymark.core.formula.equation import Figure
from tallymark.core.formula.exact import add_up, substitute, work_out, written_sum
from tallymark.core.formula.tree import Brackets
from tallymark.present.document import Text, TextTable
from tallymark.present.lessons.amounts import Grain, typed_parameters
from tallymark.present.lessons.descent import Descent
from tallymark.present.lessons.matrix import listed_classes, show_outcomes
from tallymark.present.lessons.one_class import FROM_RATES, P, R
from tallymark.present.lessons.ranking import ALL_CELLS, UNDER
from tallymark.present.lessons.sets import work_label_rank
from tallymark.present.lessons.sheet import FEW, MOST_TERMS, Sheet, of_class, term, words
from tallymark.present.lessons.whole_matrix import sum_over_classes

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
        _mean_of(
            sheet, metric, how, (label_ranks if isinstance(sheet.result, Multilabel) else class_areas)(sheet, base)
        )
    elif how == "micro":
        _pool(sheet, metric, base)
    else:
        indices = _averaged_classes(sheet, in_truth=how == "weighted" or isinstance(metric, TruthAverage))
        _mean_of(sheet, metric, how, class_values(sheet, base, indices))


def show_averages(sheet: Sheet, bases: Sequence[CountMetric]) -> None:
    """A line for each macro and weighted average, in decimals, from the values in the table of classes."""
    for how in ("macro", "weighted"):
        sheet.say(words(f"average.about_{how}"))
        indices = _averaged_classes(sheet, in_truth=how == "weighted")
        for base in bases:
            metric, shares = sheet.result.metrics[f"{how}_{base.name}"], _shares(sheet, base, indices)
            counted = _counted(sheet, base, shares)
            if reason := sheet.measured(metric, None).reason:
                sheet.say(words("no_value", reason=reason))
                continue
            values = [_in_decimals(value) for _, value in counted]
            top, bottom = _sums(how, [share for share, _ in counted], values)
            sheet.equate(Term(metric.words("short")), top / bottom, shown_as=metric.shown_as)


def class_values(sheet: Sheet, base: CountMetric, indices: Sequence[int]) -> list[_Share]:
    listed = listed_classes(sheet, indices)
    show_outcomes(sheet, listed)
    if sheet.is_new("class values", base.name, *listed):
        sheet.say(words("average.each_class"))
        for index in listed:
            sheet.step(
                base, index, base.expression, sheet.counts.known_for(base, index), of_class(base, sheet.label(index))
            )
    return _shares(sheet, base, indices)


def _averaged_classes(sheet: Sheet, in_truth: bool) -> list[int]:
    """Says which classes take no part."""
    support, seen = sheet.labelled.support, sheet.counts.seen
    if absent := [sheet.label(index) for index in seen if in_truth and not support[index]]:
        sheet.say(words("average.not_in_truth", labels=absent))
    unseen = sorted({*range(sheet.labelled.classes.count)} - {*seen})
    if unseen and sheet.is_new("unseen classes"):
        sheet.say(words("average.unseen", labels=list(map(sheet.label, unseen))))
    return [index for index in seen if support[index] or not in_truth]


def _shares(sheet: Sheet, base: CountMetric, indices: Sequence[int]) -> list[_Share]:
    defined = [index for index in indices if sheet.measured(base, index).number is not None]
    values = dict(zip(defined, sheet.counts.for_each(base.expression, defined, base), strict=True))
    sizes = sheet.counts.for_each(TP + FN, indices)
    return [_Share(index, values.get(index), size) for index, size in zip(indices, sizes, strict=True)]


def _in_decimals(value: Number) -> Number:
    """An equation keeps an exact number as a fraction, so one with a long decimal is passed as rounded."""
    return Number(value.value, value.exact and (value.value * 10_000).denominator == 1)


def work_pairwise_area(sheet: Sheet, metric: PairwiseArea) -> None:
    scores = sheet.classification.scores
    assert scores
    present = [index for index, part in enumerate(scores.by_class) if len(part)]
    count = len(present) * (len(present) - 1)
    summed, pairs = term("sum_of_values"), term("pairs")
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
    sheet.say(words("average.one_area"), style="note")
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


def label_ranks(sheet: Sheet, base: RankingMetric) -> list[_Share]:
    """For sets of labels."""
    result = sheet.labelled
    present, size = np.flatnonzero(result.support).tolist(), Grain(result.support).number
    for index in listed_classes(sheet, present):
        work_label_rank(sheet, base, index, of_class(base, sheet.label(index)))
    values = (sheet.measured(base, index).number for index in present)
    return [
        _Share(index, None if value is None else Number.typed(value, exact=False), size(result.support[index]))
        for index, value in zip(present, values, strict=True)
    ]


def _counted(sheet: Sheet, base: Definition, shares: list[_Share]) -> list[tuple[_Share, Number]]:
    """The classes that take part, each with the value that it counts as. Says what became of those with none."""
    skips = sheet.labelled.skip_undefined or isinstance(base, RankingMetric)
    undefined = [sheet.label(share.class_index) for share in shares if share.value is None]
    if undefined and sheet.is_new("undefined", base.name, *undefined):
        fate = words("average.skipped" if skips else "average.worst", labels=undefined, worst=base.worst)
        sheet.say(*([words("average.of_metric", title=base.words("title"))] if sheet.is_brief else []), fate)
        if not skips and sheet.is_new("how to skip"):
            sheet.say(words("average.how_to_skip"), style="note")
    worst = Number(Fraction(base.worst))
    return [(share, share.value or worst) for share in shares if share.value or not skips]


def _sums(how: str, shares: Sequence[_Share], values: Sequence[Expr]) -> tuple[Expr, Number]:
    """The top and the bottom of a mean. The top is written term by term if the terms are few."""
    terms, size = list(values), Number(Fraction(len(values)))
    if how == "weighted":
        terms = [share.size * value for share, value in zip(shares, values, strict=True)]
        size = add_up(share.size for share in shares)
    return written_sum(terms) if len(terms) <= MOST_TERMS else add_up(map(work_out, terms)), size


def _mean_of(sheet: Sheet, metric: Average | TruthAverage, how: str, shares: list[_Share]) -> None:
    base = metric.base
    counted = _counted(sheet, base, shares)
    shares = [share for share, _ in counted]
    sheet.say(words(f"average.{how}"))
    top, bottom = term("sum_of_values"), term("classes")
    if how == "weighted":
        rows: list[list[Text]] = [
            [sheet.label(share.class_index), Figure(share.size), Figure(value), Figure(work_out(share.size * value))]
            for share, value in counted[: sheet.longest if len(counted) <= sheet.longest or sheet.everything else FEW]
        ]
        if rows:
            headers = [words("column.class"), words("column.weight"), base.words("short"), words("column.product")]
            sheet.add(TextTable(headers, rows, (1, 2, 3)))
        top, bottom = term("sum_of_products"), term("sum_of_weights")
    summed, size = _sums(how, shares, [value for _, value in counted])

    is_short = len(counted) <= MOST_TERMS
    routes = []
    if is_short and isinstance(base, CountMetric) and base.family in FROM_RATES:
        by_rates = [Brackets(_from_rates(sheet, base, share.class_index, value)) for share, value in counted]
        routes.append(_sums(how, shares, by_rates)[0] / size)
    if is_short and how == "weighted":
        routes.append(written_sum(work_out(share.size / size) * value for share, value in counted))
    sheet.step(metric, None, top / bottom, {top: summed, bottom: size}, routes=routes)


def _from_rates(sheet: Sheet, base: CountMetric, index: int, value: Number) -> Expr:
    known = sheet.counts.known_for(base, index)
    if not known[TP].value:
        return value
    rates: dict[Expr, Number] = {P: work_out(PRECISION.expression, known), R: work_out(RECALL.expression, known)}
    return substitute(FROM_RATES[base.family], known | rates)


def _pool(sheet: Sheet, metric: Definition, base: CountMetric) -> None:
    show_outcomes(sheet, listed_classes(sheet, sheet.counts.seen))
    sheet.say(words("average.micro"), words("sum_over_classes"))
    formula = substitute(base.expression, {name: total(name) for name in OUTCOMES})
    known: dict[Expr, Expr] = {**typed_parameters(base)}
    for part in aggregates(formula):
        known[part] = sum_over_classes(sheet, metric, part)
    sheet.step(metric, None, formula, known)
