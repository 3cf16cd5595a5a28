"""The metrics of the whole matrix: accuracy, MCC and kappa."""

from fractions import Fraction

from tallymark.catalogue.definitions import ACCURACY, KAPPA, MCC, sqrt, square, total
from tallymark.catalogue.kinds import FN, FP, TN, TP, Definition, MatrixMetric
from tallymark.core.formula import Aggregate, Expr, Number, Operation, Term, Var, aggregates
from tallymark.core.formula.exact import add_up, substitute, work_out, written_sum
from tallymark.core.formula.tree import Brackets
from tallymark.present.lessons.matrix import listed_classes, show_matrix, show_outcomes
from tallymark.present.lessons.sheet import MOST_TERMS, Sheet, term, words

_N, _OBSERVED, _CHANCE = Var("N"), Var("pₒ"), Var("pₑ")
_RIGHT, _ALL = term("right_answers"), term("all_answers")
_TWO_CLASS_MCC = (TP * TN - FP * FN) / sqrt((TP + FP) * (TP + FN) * (TN + FP) * (TN + FN))
# From this share of the commonest class up, accuracy flatters a model.
_LOPSIDED = Fraction(2, 3)


def work_matrix_metric(sheet: Sheet, metric: MatrixMetric) -> None:
    show_matrix(sheet)
    if metric is ACCURACY:
        _work_accuracy(sheet)
        return
    show_outcomes(sheet, listed_classes(sheet, sheet.counts.summed_by(metric)))
    routes = _usual_form(sheet, metric)
    sheet.say(*([words("same_from_sums")] if routes else []), words("sum_over_classes"))
    sums = {part: sum_over_classes(sheet, metric, part, in_full=True) for part in aggregates(metric.expression)}
    sheet.step(metric, None, metric.expression, dict(sums.items()), routes=routes)


def _work_accuracy(sheet: Sheet) -> None:
    """In words, since a reader meets accuracy before TP and FN."""
    sheet.say(words("accuracy.diagonal"))
    known: dict[Expr, Expr] = {}
    for name, part in ((_RIGHT, TP), (_ALL, TP + FN)):
        amounts = sheet.counts.for_each(part, sheet.counts.seen)
        known[name] = sheet.total(name, amounts, amounts)
    sheet.step(ACCURACY, None, _RIGHT / _ALL, known)


def sum_over_classes(sheet: Sheet, metric: Definition, part: Aggregate, in_full: bool = False) -> Number:
    indices = sheet.counts.summed_by(metric)
    values = sheet.counts.for_each(part.term, indices)
    if in_full and len(indices) <= MOST_TERMS // 4:
        each = map(sheet.counts.of, indices)
        is_difference = isinstance(part.term, Operation) and part.term.operator == "-"
        terms = [substitute(Brackets(part.term) if is_difference else part.term, known) for known in each]
        sheet.equate(part, written_sum(terms), written_sum(values))
        return add_up(values)
    return sheet.total(part, values, values)


def show_lazy_accuracy(sheet: Sheet) -> None:
    """Why accuracy misleads when one class is far commoner than the rest."""
    result, counts = sheet.classification, sheet.counts
    index = int(result.support.argmax())
    known = counts.of(index)
    sheet.say(words("accuracy.lazy", label=sheet.label(index)))
    share = sheet.equate(
        term("lazy"), work_out(TP + FN, known) / counts.number(counts.confusion.total), shown_as="percent"
    )
    sheet.say(words("accuracy.lopsided" if share and _LOPSIDED <= share.value < 1 else "accuracy.even"))


def _usual_form(sheet: Sheet, metric: MatrixMetric) -> list[Expr]:
    """The form that readers will find in their textbooks."""
    counts, name = sheet.counts, Term(metric.words("short"))
    if sheet.measured(metric, None).number is None:
        return []
    if metric is MCC and len(counts.seen) == len(counts.filled) == 2:
        index = counts.seen[-1] if sheet.classification.classes.positive != counts.seen[0] else counts.seen[0]
        sheet.say(words("mcc.two_classes", label=sheet.label(index)))
        route = substitute(_TWO_CLASS_MCC, counts.of(index))
        sheet.equate(name, _TWO_CLASS_MCC, route, shown_as="decimal")
    elif metric is KAPPA:
        sheet.say(words("kappa.usual"))
        known: dict[Expr, Expr] = {_N: counts.number(counts.confusion.total)}
        sheet.equate(_N, known[_N])
        for symbol, part, size in ((_OBSERVED, total(TP), _N), (_CHANCE, total((TP + FP) * (TP + FN)), square(_N))):
            known[part] = sum_over_classes(sheet, metric, part, in_full=symbol is _CHANCE)
            sheet.equate(symbol, part / size, substitute(part / size, known))
            known[symbol] = work_out(part / size, known)
        usual = (_OBSERVED - _CHANCE) / (1 - _CHANCE)
        route = substitute(usual, known)
        # With sums of uneven weights, which are only near, this form loses its digits.
        if work_out(1 - _CHANCE, known).exact or work_out(1 - _CHANCE, known).value > 1e-9:
            sheet.equate(name, usual, route, shown_as="decimal")
    else:
        return []
    return [route]
