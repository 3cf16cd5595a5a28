"""How far one more case would move a metric of labels. A resample never holds a kind of case that the data lacks."""

import numpy as np

from tallymark.catalogue.kinds import FN, FP, OUTCOMES, TP
from tallymark.catalogue.over_classes import OverClasses
from tallymark.core.kernels import Confusion

# A standard error that is under what this many such cases would give cannot be trusted.
FEWEST_LEAPS = 8


def least_error(metric: OverClasses, confusion: Confusion, cases: float) -> float:
    shares = {name: amounts / confusion.total for name, amounts in zip(OUTCOMES, confusion.outcomes, strict=True)}
    is_seen, terms = shares[TP] + shares[FP] + shares[FN] > 0, metric.terms(shares)
    # No case has an invalid answer for its truth.
    is_seen &= np.arange(len(is_seen)) != metric.invalid
    leaps = []
    for outcome in (TP, FP, FN):
        changed = metric.terms(shares | {outcome: shares[outcome] + is_seen / cases})
        # For all classes at once, the value where that class alone has the extra case.
        moved = metric.from_sums([old.sum() + (new - old) for old, new in zip(terms, changed, strict=True)])
        leaps.append(np.abs(moved - metric.from_sums([term.sum() for term in terms])))
    return float(np.nan_to_num(leaps).max() * FEWEST_LEAPS**0.5)
