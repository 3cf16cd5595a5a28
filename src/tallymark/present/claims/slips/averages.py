"""Slips in averaging over the classes, and with values that are undefined."""

from tallymark.catalogue.definitions import ACCURACY, BALANCED_ACCURACY, PRECISION, RECALL
from tallymark.catalogue.kinds import Average, CountMetric
from tallymark.core.formula import Number
from tallymark.core.formula.exact import work_out
from tallymark.present.claims.slips.case import Case, Tries
from tallymark.present.lessons.one_class import FROM_RATES, P, R


def other_average(case: Case) -> Tries:
    base = case.base.name.removeprefix("samples_")
    family = [f"{how}_{base}" for how in ("macro", "weighted", "micro", "samples")]
    if case.metric.is_roc_area:
        family = ["macro_roc_auc", "weighted_roc_auc", "ovo_roc_auc"]
    if case.metric in (ACCURACY, BALANCED_ACCURACY):
        family = ["accuracy", "balanced_accuracy"]
    overall = case.result.measured.overall
    for name in family:
        if name in overall:
            yield overall[name].finite, {"other": case.result.metrics[name].words("title")}
    if case.classes and isinstance(case.metric, Average) and base in overall:
        yield overall[base].finite, {"wording": "no_average", "label": case.classes.positive_label}


def f_of_averages(case: Case) -> Tries:
    metric, overall = case.metric, case.result.measured.overall
    if isinstance(metric, Average) and isinstance(metric.base, CountMetric) and metric.base.family in FROM_RATES:
        precision, recall = (overall[f"{metric.how}_{rate.name}"].number for rate in (PRECISION, RECALL))
        if precision and recall:
            rates = metric.parameters | {P: precision, R: recall}
            yield (
                work_out(
                    FROM_RATES[metric.base.family], {name: Number.typed(rate, False) for name, rate in rates.items()}
                ),
                {},
            )


def undefined_skipped(case: Case) -> Tries:
    if case.classes and case.classes.confusion and isinstance(case.metric, Average):
        yield case.recounted(case.classes.confusion, skip=True), {}


def undefined_as_zero(case: Case) -> Tries:
    if case.step.measured.number is None:
        yield 0.0, {}


def undefined_as_worst(case: Case) -> Tries:
    if case.classes and case.classes.confusion and isinstance(case.metric, Average):
        yield case.recounted(case.classes.confusion, skip=False), {"wording": "undefined_as_worst"}
