"""One metric given for another."""

from collections.abc import Iterable, Sequence

from tallymark.catalogue.definitions import ACCURACY, FNR, FPR, RECALL, SPECIFICITY
from tallymark.core.formula.exact import work_out
from tallymark.present.claims.slips.case import Case, Tries

_WITH_OPPOSITES = (ACCURACY, RECALL, FNR, SPECIFICITY, FPR)
# Within each group, any metric may be taken for any other.
OFTEN_CONFUSED = (
    ("precision", "recall"),
    ("recall", "specificity"),
    ("fpr", "fnr"),
    ("mae", "rmse"),
    ("mae", "mse"),
    ("mape", "wape"),
)
SELDOM_CONFUSED = (
    ("accuracy", "precision", "recall", "specificity", "f1"),
    ("npv", "precision", "specificity"),
    ("f1", "fbeta"),
    ("mcc", "kappa"),
    ("roc_auc", "average_precision"),
    ("roc_auc", "accuracy"),
    ("log_loss", "brier"),
    ("mae", "median_ae"),
    ("mape", "smape"),
    ("tp", "fp", "fn", "tn"),
)


def look_alike(case: Case, groups: Iterable[Sequence[str]]) -> Tries:
    """An average is confused with the same average of another metric."""
    how = case.average_prefix
    for name in (how + name for group in groups if case.base.family in group for name in group):
        if other := case.result.definitions.get(name):
            yield case.value_in(case.result.measured, name), {"other": other.words("title")}


def complement(case: Case) -> Tries:
    if case.right and case.metric in _WITH_OPPOSITES:
        yield work_out(1 - case.right), {}
