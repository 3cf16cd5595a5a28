"""The links of a chain such as "TP/(TP+FN) = 35/40 = 0.875": whether each side is equal to the one before it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise, product

from tallymark.analysis import Classification, Evaluation
from tallymark.catalogue.definitions import PRECISION, RECALL
from tallymark.catalogue.kinds import ALL_CASES, BETA, FN, FP, TN, TP, Average, CountMetric, Definition
from tallymark.catalogue.names import find_metric
from tallymark.core.errors import OptionError
from tallymark.core.formula import Expr, Number, Var, walk
from tallymark.core.formula.equation import Equation
from tallymark.core.formula.exact import substitute
from tallymark.core.formula.tree import Numeral, rewritten
from tallymark.present.claims.arithmetic import Unreadable, read_arithmetic
from tallymark.present.claims.counts import find_count
from tallymark.present.claims.sides import Side, decimals_in
from tallymark.present.claims.stated import Stated
from tallymark.present.lessons.amounts import Counts

# Textbooks differ: P is precision or the positives, and N is all the cases or the negatives.
_LETTERS: dict[str, tuple[Expr, ...]] = {
    "p": (PRECISION.expression, TP + FN),
    "r": (RECALL.expression,),
    "n": (ALL_CASES, TN + FP),
    "β": (BETA,),
    "точность": (PRECISION.expression,),
}


@dataclass(frozen=True)
class FalseLink:
    left: Side
    right: Side
    # None for a side that has no value.
    left_value: Number | None
    right_value: Number | None


@dataclass(frozen=True)
class Chain:
    false_links: Sequence[FalseLink] = ()
    # Formulas whose symbols have no numbers here. The links pass over them.
    skipped: Sequence[Side] = ()
    # Of the sides before the answer, as far back as the links hold.
    values_behind_answer: Sequence[Number] = ()


@dataclass(frozen=True)
class _Value:
    """One way to read a side."""

    number: Number | None
    # For a side that is a single number.
    stated: Stated | None = None
    expression: Expr | None = None

    @property
    def slack(self) -> Fraction:
        """How far arithmetic may have been moved by the rounding of its decimals."""
        if not (self.expression and self.number):
            return Fraction(0)
        nudged = (_nudged(self.expression, numeral) for numeral, _ in decimals_in(self.expression))
        moved = (Equation([each]).value for each in nudged)
        return sum((abs(each.value - self.number.value) for each in moved if each), Fraction(0))


def follow(result: Evaluation, metric: Definition, index: int | None, sides: Sequence[Side]) -> Chain:
    if len(sides) < 2:
        return Chain()
    known = _known(result, metric, index)
    valued = [(side, list(_values(side, metric, known))) for side in sides]
    false_links: list[FalseLink] = []
    behind: list[Number] = []
    for (left, lefts), (right, rights) in pairwise((side, values) for side, values in valued if values):
        if any(_holds(*pair) for pair in product(lefts, rights)):
            behind += [value.number for value in lefts if value.number]
        else:
            false_links.append(FalseLink(left, right, lefts[0].number, rights[0].number))
            behind = []
    return Chain(false_links, [side for side, values in valued if not values], behind)


def _holds(left: _Value, right: _Value) -> bool:
    """Rounding is no fault, whether it is written with = or with ≈."""
    if left.number is None or right.number is None:
        return left.number is right.number
    if left.stated and left.stated.is_rounded(right.number):
        return True
    if right.stated is None:
        is_near = Stated(right.number.value, None).is_rounded(replace(left.number, exact=False))
        return is_near or abs(left.number.value - right.number.value) <= right.slack
    # At school, 35/40·100 = 87.5%.
    in_percent = right.stated.percent and not left.stated and abs(left.number.value) > 1
    scaled = replace(left.number, value=left.number.value / 100)
    return right.stated.is_rounded(left.number) or (in_percent and right.stated.is_rounded(scaled))


def _values(side: Side, metric: Definition, known: Mapping[Expr, Number]) -> Iterator[_Value]:
    for expression in side.expressions:
        symbols = list(dict.fromkeys(part for part in walk(expression) if isinstance(part, Var)))
        for meanings in product(*(_meanings(symbol.symbol, known) for symbol in symbols)):
            yield _worked(substitute(expression, dict(zip(symbols, meanings, strict=True))))
    if side.expressions:
        return
    for stated in side.readings:
        if stated.places is None:
            yield _worked_fraction(side, stated)
        else:
            yield _Value(Number(stated.value), stated.as_meant(metric))
    if side.is_undefined or side.is_infinite:
        yield _Value(None)


def _worked_fraction(side: Side, stated: Stated) -> _Value:
    """1.37 / 1.66 has been rounded as any other arithmetic has."""
    with suppress(Unreadable):
        if (value := _worked(read_arithmetic(side.text))).number and value.number.value == stated.value:
            return value
    return _Value(Number(stated.value, is_ratio=True))


def _worked(expression: Expr) -> _Value:
    return _Value(Equation([expression]).value, expression=expression)


def _nudged(expression: Expr, numeral: Numeral) -> Expr:
    """With half a unit more in the last place of that one number."""
    half = Decimal(5).scaleb(int(numeral.digits.as_tuple().exponent) - 1)
    return rewritten(expression, lambda part: numeral + replace(numeral, digits=half) if part is numeral else None)


def _known(result: Evaluation, metric: Definition, index: int | None) -> dict[Expr, Number]:
    if not isinstance(result, Classification) or not result.confusion:
        return {}
    # With more classes or with an average, it is not plain whose TP is meant.
    if index is None and result.task == "binary" and not isinstance(metric, Average):
        index = result.classes.positive
    return {} if index is None else Counts(result.confusion).known_for(metric, index)


def _meanings(word: str, known: Mapping[Expr, Number]) -> list[Expr]:
    """What the word may stand for, in the data's own numbers."""
    formulas = _LETTERS.get(word, ())
    if count := find_count(word):
        formulas = (count.outcome,)
    elif not formulas:
        with suppress(OptionError):
            if isinstance(metric := find_metric(word), CountMetric):
                formulas = (metric.expression,)
    in_numbers = (substitute(formula, known) for formula in formulas)
    return [each for each in in_numbers if not any(isinstance(part, Var) for part in walk(each))]
