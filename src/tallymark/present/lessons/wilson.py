"""How Wilson's interval for a share is reached."""

from tallymark.catalogue.definitions import ACCURACY, F1, JACCARD, sqrt, square
from tallymark.catalogue.kinds import CountMetric, Definition, TopMetric
from tallymark.core.formula import Expr, Number, Var
from tallymark.core.formula.exact import substitute, work_out
from tallymark.present.lessons.sheet import Sheet, term, words
from tallymark.stats.distributions import critical

P, N, Z, J = Var("p"), Var("n"), Var("z"), Var("J")
_CENTRE, _MARGIN = term("centre"), term("margin")
_FORMULAS: dict[Expr, Expr] = {
    _CENTRE: (P + square(Z) / (2 * N)) / (1 + square(Z) / N),
    _MARGIN: Z * sqrt(P * (1 - P) / N + square(Z) / (4 * square(N))) / (1 + square(Z) / N),
}


def show_wilson(sheet: Sheet, metric: Definition, index: int | None) -> None:
    """For accuracy, the shares of one class, and F1. The metric's own step must be on the sheet."""
    is_share = isinstance(metric, CountMetric | TopMetric) and metric.is_share and index is not None
    if not (metric is ACCURACY or is_share):
        return
    intervals, value = sheet.result.intervals, sheet.measured(metric, index)
    interval = intervals.beside(metric.name, index, value) if intervals else None
    share = next((step.number for step in sheet.steps if (step.metric, step.class_index) == (metric, index)), None)
    if not (intervals and interval and interval.size and share):
        return
    if interval.method != "wilson" and metric is not F1:
        return
    level = intervals.confidence * 100
    if sheet.is_new("intervals"):
        sheet.say(words("intervals.why", level=level))
    how = [words("wilson.symbols", level=level)] if sheet.is_new("wilson") else []
    title = words("wilson.of", title=metric.words("title"))
    sheet.say(title, *how, *([words("wilson.f1")] if metric is F1 else []))
    if metric is F1 and index is not None:
        known_counts = sheet.counts.of(index)
        share = work_out(JACCARD.expression, known_counts)
        sheet.equate(P, JACCARD.expression, substitute(JACCARD.expression, known_counts))
    else:
        sheet.equate(P, share)
    known: dict[Expr, Expr] = {
        P: share,
        N: Number.typed(interval.size, exact=interval.size.is_integer()),
        Z: Number.typed(critical(intervals.confidence), exact=False),
    }
    sheet.equate(N, known[N])
    sheet.equate(Z, known[Z])
    reading = sheet.result.reading
    if reading.weighted or "cluster" in reading.columns or not interval.size.is_integer():
        sheet.say(words("wilson.effective"))
    for name, formula in _FORMULAS.items():
        sheet.equate(name, formula, substitute(formula, known))
        known[name] = work_out(formula, known)
    for name, formula, edge in ((term("low"), _CENTRE - _MARGIN, 0), (term("high"), _CENTRE + _MARGIN, 1)):
        # At a share of 0 or 1 the two are equal, which rounded numbers would hide.
        end = share if share.value == edge else substitute(formula, known)
        reached = sheet.equate(name, formula, end, shown_as="decimal" if metric is F1 else "percent")
        if metric is F1 and reached:
            sheet.equate(term("of_f1", end=name.name), substitute(2 * J / (1 + J), {J: reached}), shown_as="decimal")
