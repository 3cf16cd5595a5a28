"""Slips in reading the confusion matrix, and in the formulas of its counts."""

from collections.abc import Iterable

from tallymark.analysis import Classification
from tallymark.catalogue.definitions import ACCURACY, F1, PRECISION, RECALL
from tallymark.catalogue.kinds import ALL_CASES, FN, FP, OUTCOMES, TP, CountMetric
from tallymark.core.formula import Expr, Number, Operation
from tallymark.core.formula.equation import Equation
from tallymark.core.formula.exact import substitute, work_out
from tallymark.core.kernels import Confusion
from tallymark.present.claims.slips.case import Case, Tries
from tallymark.present.claims.slips.rounding import with_rounded
from tallymark.present.claims.slips.scores import precision_of_the_rest
from tallymark.present.lessons.one_class import P, R

# Among more classes than this, one of them would fit any number by chance.
_MOST_CLASSES_TRIED = 10


def transposed(case: Case) -> Tries:
    if case.classes and (matrix := case.classes.confusion):
        yield case.recounted(matrix.transposed()), {}


def other_class(case: Case) -> Tries:
    if not case.classes or case.step.class_index is None or len(case.classes.classes.names) > _MOST_CLASSES_TRIED:
        return
    wording = "other_class_typed" if _is_typed_with_tn_first(case.classes) and case.step.class_index else "other_class"
    for place, label in enumerate(case.classes.classes.names):
        if case.metric.name in case.result.measured.by_class:
            yield case.value_in(case.result.measured, place=place), {"label": label, "wording": wording}
        elif place != case.step.class_index:
            for value in precision_of_the_rest(case):
                yield value, {"label": label}


def matrix_layout(case: Case) -> Tries:
    """TP and TN change places. The two other layouts in use are `transposed` and `other_class`."""
    if case.classes and (matrix := case.classes.confusion) and matrix.size == 2 and matrix.invalid is None:
        wording = "matrix_layout_typed" if _is_typed_with_tn_first(case.classes) else "matrix_layout"
        mirrored = Confusion(matrix.size, 1 - matrix.columns, 1 - matrix.rows, matrix.amounts)
        yield case.recounted(mirrored), {"label": case.classes.classes.names[0], "wording": wording}


def _is_typed_with_tn_first(result: Classification) -> bool:
    """Then it may be the matrix that was misread, and the user's number that is right."""
    is_typed = "rows" in result.reading.inferred and not result.reading.files
    return is_typed and result.classes.count == 2 and result.classes.positive == 1


def divided_by_all(case: Case) -> Tries:
    metric = case.metric
    if isinstance(metric, CountMetric) and isinstance(share := metric.expression, Operation) and share.left in OUTCOMES:
        for value, details in _from_counts(case, share.left / ALL_CASES):
            yield value, details | {"denominator": share.right}


def part_of_diagonal(case: Case) -> Tries:
    if case.metric is ACCURACY and case.classes and case.classes.task == "binary":
        yield from _from_counts(case, TP / ALL_CASES, case.classes.classes.positive)


def forgot_the_two(case: Case) -> Tries:
    if case.base is not F1 or not case.right:
        return
    if case.metric is F1:
        yield from _from_rates(case, P * R / (P + R), (None, 2, 3))
    yield work_out(case.right / 2), {"wording": "half_of_f1"}
    for formula in (TP / (TP + FP + FN), 2 * TP / (TP + FP + FN)):
        for value, details in _from_counts(case, formula):
            yield value, details | {"wording": "forgot_the_two_in_counts"}


def arithmetic_mean(case: Case, is_plain: bool = True) -> Tries:
    """The plain slip is that of one class's exact rates. With rounded or averaged ones it often fits by chance."""
    if case.base is F1 and (case.metric is F1 or not is_plain):
        yield from _from_rates(case, (P + R) / 2, (None,) if is_plain else (None, 2, 3))


def _from_counts(case: Case, formula: Expr, place: int | None = None) -> Tries:
    if outcomes := case.outcomes(place):
        work = substitute(formula, outcomes)
        yield Equation([work]).value, {"work": work}


def _from_rates(case: Case, formula: Expr, places_tried: Iterable[int | None]) -> Tries:
    """People round precision and recall before they go on, so that is tried too. None is for no rounding."""
    how = case.average_prefix
    rates: dict[Expr, Number] = {}
    for symbol, rate in ((P, PRECISION), (R, RECALL)):
        if outcomes := case.outcomes():
            value = Equation([substitute(rate.expression, outcomes)]).value
        else:
            average = case.value_in(case.result.measured, how + rate.name) if how else None
            value = None if average is None else Number.typed(average, exact=False)
        if value is None:
            return
        rates[symbol] = value
    exact = substitute(formula, rates)
    for places in places_tried:
        work = exact if places is None else with_rounded(exact, places)
        yield Equation([work]).value, {"work": work}
