"""Whether a claim is right, and which slips would give it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from tallymark.analysis import Classification, Evaluation, Regression
from tallymark.analysis.lookup import class_of, find_value
from tallymark.catalogue.definitions import BIAS, MAE
from tallymark.catalogue.kinds import (
    Average,
    CountMetric,
    Definition,
    LossMetric,
    MatrixMetric,
    PairwiseArea,
    RankingMetric,
    RegressionMetric,
    TopMetric,
    TopTwo,
    TruthAverage,
)
from tallymark.core.errors import OptionError
from tallymark.core.formula import Number
from tallymark.present.claims.slips import SLIPS, Case, Slip
from tallymark.present.claims.stated import Stated, TypedClaim
from tallymark.present.lessons.plan import Item, can_work_out
from tallymark.present.lessons.sections import work
from tallymark.present.lessons.sheet import Sheet, WorkedStep

# With fewer digits, two slips in a row would fit too many numbers.
_DIGITS_FOR_TWO_SLIPS = 3
# Floats are forgiven this many of their smallest steps, and never more than this share of the value.
_FLOAT_STEPS, _MOST_NOISE = 4, 1e-5


@dataclass(frozen=True)
class Fit:
    code: str
    value: Number
    details: dict[str, object]
    # Whether it gives the claim only if the last digit was also cut off.
    then_cut_off: bool


@dataclass(frozen=True)
class Verdict:
    claim: TypedClaim
    item: Item
    step: WorkedStep
    stated: Stated | None
    right: Number | None
    is_right: bool
    fits: list[Fit]


def judge(result: Evaluation, claim: TypedClaim) -> Verdict:
    classes = result.classes if isinstance(result, Classification) else None
    label = claim.label if classes and classes.find(claim.label or "") is not None else claim.unquoted_label
    metric, index, measured = find_value(result, claim.metric, label, "[…]")
    index = class_of(result, metric, index)
    if not can_work_out(result, metric):
        raise OptionError("steps_need_rows", name=metric.name)
    work(sheet := Sheet(result), metric, index)
    item, step, readings = Item(metric, index), sheet.steps[-1], claim.readings_from_nearest(measured.number)
    right = None if measured.finite is None else step.number or Number.typed(measured.finite, exact=False)
    if not readings:
        return Verdict(claim, item, step, None, right, measured.number == (math.inf if claim.is_infinite else None), [])
    if right is not None and JUDGES[type(metric)](result, metric, readings[0], right):
        return Verdict(claim, item, step, readings[0], right, True, [])
    tried = [(stated, _fits(Case(result, step, stated, right))) for stated in readings]
    stated, fits = next((pair for pair in tried if pair[1]), tried[0])
    return Verdict(claim, item, step, stated, right, False, fits)


def _is_rounded(_result: Evaluation, _metric: Definition, stated: Stated, right: Number) -> bool:
    """A value that comes from counts is exact, so a claim must be that value, rounded."""
    return stated.is_rounded(right)


def _is_within_float_noise(result: Evaluation, metric: Definition, stated: Stated, right: Number) -> bool:
    """A sum over rows in floats, ours or the claim's, is off by as much as the data's own floats are."""
    rows = result.rows
    if rows is None:
        return stated.is_rounded(right)
    kinds = [side.dtype for side in (rows.truth, rows.model) if side.dtype.kind == "f"]
    step, size = max(float(np.finfo(kind).eps) for kind in kinds), abs(float(right.value))
    if isinstance(result, Regression) and (error := result.measured.overall[MAE.name].number):
        # An error is a difference, so it loses the digits that the truth and the prediction share.
        size = max(size, error if metric is BIAS else 0) * max(result.mean_size / error, 1)
    is_narrow = step > np.finfo(np.float64).eps and stated.places is not None
    noise = min(_FLOAT_STEPS * step * size, max(abs(float(right.value)) * _MOST_NOISE, step * size * (not right.value)))
    return stated.is_rounded(replace(right, exact=False) if is_narrow else right, Fraction(noise))


# How a claim about each kind of metric is set against the right value.
JUDGES: dict[type[Definition], Callable[[Evaluation, Definition, Stated, Number], bool]] = {
    CountMetric: _is_rounded,
    MatrixMetric: _is_rounded,
    Average: _is_rounded,
    TruthAverage: _is_rounded,
    RankingMetric: _is_rounded,
    TopMetric: _is_rounded,
    LossMetric: _is_within_float_noise,
    PairwiseArea: _is_rounded,
    TopTwo: _is_rounded,
    RegressionMetric: _is_within_float_noise,
}


def _fits(case: Case) -> list[Fit]:
    """One for each slip that gives the claim. Only if none does are they tried with a digit cut off as well."""
    stated = case.stated
    # Half of all shares round to 1, so a bare 0 or 1 tells nothing unless a slip gives just that.
    if stated.places == 0 and case.metric.shown_as != "amount" and abs(stated.value) <= 1:
        stated = replace(stated, places=None)
    tried = [(slip, value, details) for slip in SLIPS for value, details in _values(slip, case)]
    fits = [Fit(slip.code, value, details, False) for slip, value, details in tried if stated.is_rounded(value)]
    if not fits and case.stated.digits >= _DIGITS_FOR_TWO_SLIPS:
        fits = [
            Fit(slip.code, value, details, True)
            for slip, value, details in tried
            if not slip.is_rounding and case.stated.is_cut_off(value)
        ]
    first: dict[str, Fit] = {}
    for fit in fits:
        first.setdefault(fit.code, fit)
    return list(first.values())


def _values(slip: Slip, case: Case) -> Iterator[tuple[Number, dict[str, object]]]:
    for value, details in slip.tries(case):
        if isinstance(value, Number):
            yield value, details
        # A slip that changes nothing here explains nothing.
        elif value is not None and math.isfinite(value) and value != case.step.measured.number:
            yield Number.typed(value, exact=False), details
