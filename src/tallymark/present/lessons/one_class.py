"""The metrics of one class against the rest."""

from tallymark.catalogue.cost import SUMS, Cost
from tallymark.catalogue.definitions import F1, FBETA, PRECISION, RECALL, square
from tallymark.catalogue.kinds import BETA, TP, CountMetric
from tallymark.core.formula import Expr, Number, Operation, Term, Var
from tallymark.core.formula.exact import substitute
from tallymark.present.conclusion import cost_sentence
from tallymark.present.lessons.matrix import show_class
from tallymark.present.lessons.sheet import Sheet, term, words

P, R = Var("P"), Var("R")
# The forms that textbooks start from, by family. The values come from the counts, which need no P or R to be defined.
FROM_RATES: dict[str, Expr] = {
    F1.family: 2 * P * R / (P + R),
    FBETA.family: (1 + square(BETA)) * P * R / (square(BETA) * P + R),
}
_USUAL_BETAS = (0.5, 1.0, 2.0)


def work_count_metric(sheet: Sheet, metric: CountMetric, index: int) -> None:
    show_class(sheet, index)
    known = sheet.counts.known_for(metric, index)
    routes = _f_score_from_rates(sheet, metric, index) if metric.family in FROM_RATES else []
    if routes:
        sheet.say(words("f.by_counts"))
    elif metric.family not in FROM_RATES and not sheet.is_brief:
        sheet.say(words("by_formula"))
    sheet.step(metric, index, metric.expression, known, routes=routes)


def show_betas(sheet: Sheet, index: int) -> None:
    """What β changes."""
    known = sheet.counts.of(index)
    sheet.say(words("f.beta"))
    for beta in _USUAL_BETAS:
        numbers = substitute(FBETA.expression, known | {BETA: Number.typed(beta)})
        sheet.equate(term("f_at", beta=beta), numbers, shown_as="decimal")


def _f_score_from_rates(sheet: Sheet, metric: CountMetric, index: int) -> list[Expr]:
    known, name = sheet.counts.known_for(metric, index), Term(metric.words("short"))
    sheet.say(words(f"f.{metric.family}"))
    rates = {
        symbol: sheet.step(rate, index, rate.expression, known, symbol)
        for symbol, rate in ((P, PRECISION), (R, RECALL))
    }
    if BETA in known:
        sheet.equate(BETA, known[BETA])
    if not known[TP].value:
        sheet.say(words("f.nothing_found"))
        return []
    route = substitute(FROM_RATES[metric.family], known | {symbol: rate for symbol, rate in rates.items() if rate})
    sheet.equate(name, FROM_RATES[metric.family], route, shown_as="decimal")
    if sheet.everything:
        _derive_from_rates(sheet, metric)
    return [route]


def _derive_from_rates(sheet: Sheet, metric: CountMetric) -> None:
    sheet.say(words("f.why_the_same"))
    weight = square(BETA)
    over_p, over_r = _upside_down(PRECISION), _upside_down(RECALL)
    forms = [2 / (1 / P + 1 / R), 2 / (over_p + over_r)]
    if BETA in metric.parameters:
        forms = [(1 + weight) / (1 / P + weight / R), (1 + weight) / (over_p + weight * over_r)]
    sheet.equate(FROM_RATES[metric.family], *forms, metric.expression)


def _upside_down(rate: CountMetric) -> Expr:
    assert isinstance(rate.expression, Operation)
    return rate.expression.right / rate.expression.left


def work_cost(sheet: Sheet, metric: Cost, index: int) -> None:
    show_class(sheet, index)
    sheet.say(words("cost.how"))
    known, prices = sheet.counts.known_for(metric, index), sheet.classification.prices
    for name, column in prices.columns.items() if prices else ():
        # Sums of money in floats are off in their last digits.
        known[SUMS[name]] = Number.typed(float(f"{sheet.classification.priced_sums[SUMS[name]]:.13g}"))
        sheet.say(words("cost.of_column", column=column, outcome=name.upper()))
        sheet.equate(SUMS[name], known[SUMS[name]])
    sheet.step(metric, index, metric.expression, known)
    if sentence := cost_sentence(sheet.classification):
        sheet.say(sentence, style="lead")
