"""Whether a claim is right."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from tallymark.analysis import Evaluation, Labelled, Regression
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
    RowAverage,
    TopMetric,
    TopTwo,
    TruthAverage,
)
from tallymark.core.errors import OptionError
from tallymark.core.formula import Number
from tallymark.present.claims.chains import Chain, follow
from tallymark.present.claims.counts import Count, with_counts, work_count
from tallymark.present.claims.fits import Fit, find_fits, with_shared_slip_first
from tallymark.present.claims.slips.case import Case
from tallymark.present.claims.stated import PERCENT_PLACES, Stated
from tallymark.present.claims.typed import TypedClaim, Unchecked, require_some
from tallymark.present.lessons.plan import Item, can_work_out
from tallymark.present.lessons.sections import work
from tallymark.present.lessons.sheet import Sheet, WorkedStep

# Floats are forgiven this many of their smallest steps, and never more than this share of the value.
_FLOAT_STEPS, _MOST_NOISE = 4, 1e-5


@dataclass(frozen=True)
class Verdict:
    claim: TypedClaim
    item: Item
    step: WorkedStep
    stated: Stated | None
    right: Number | None
    is_right: bool
    chain: Chain
    fits: Sequence[Fit] = ()


def judge_all(result: Evaluation, claims: Sequence[TypedClaim | Unchecked]) -> list[Verdict | Unchecked]:
    result = with_counts(result)
    verdicts: list[Verdict | Unchecked] = []
    for claim in claims:
        try:
            verdicts.append(claim if isinstance(claim, Unchecked) else _judge(result, claim))
        except OptionError as error:
            verdicts.append(Unchecked(claim.text, error))
    # A fault in how a claim is written comes before one that depends on the input.
    require_some([*(claim for claim in claims if isinstance(claim, Unchecked)), *verdicts])
    wrong = {place: each for place, each in enumerate(verdicts) if isinstance(each, Verdict) and not each.is_right}
    for place, fits in zip(wrong, with_shared_slip_first([each.fits for each in wrong.values()]), strict=True):
        verdicts[place] = replace(wrong[place], fits=fits)
    return verdicts


def show_work(sheet: Sheet, metric: Definition, index: int | None) -> None:
    if isinstance(metric, Count):
        assert index is not None
        work_count(sheet, metric, index)
    else:
        work(sheet, metric, index)


def _judge(result: Evaluation, claim: TypedClaim) -> Verdict:
    classes = result.classes if isinstance(result, Labelled) else None
    label = claim.label if classes and classes.find(claim.label or "") is not None else claim.bare_label
    metric, index, measured = find_value(result, claim.metric, label, "[…]")
    index = class_of(result, metric, index)
    if not can_work_out(result, metric):
        raise OptionError("steps_need_rows", name=metric.name)
    show_work(sheet := Sheet(result), metric, index)
    item, step, readings = Item(metric, index), sheet.steps[-1], claim.readings_from_nearest(measured.number)
    right = None if measured.finite is None else step.number or Number.typed(measured.finite, exact=False)
    chain = follow(result, metric, index, claim.sides)
    if not readings:
        is_right = measured.number == (math.inf if claim.answer.is_infinite else None)
        return Verdict(claim, item, step, None, right, is_right, chain)

    def agrees(stated: Stated) -> bool:
        compare = _is_rounded if isinstance(metric, Count) else JUDGES[type(metric)]
        return right is not None and compare(result, metric, stated, right)

    nearest = readings[0]
    if agrees(nearest.as_meant(metric).to_at_least(claim.digits)):
        return Verdict(claim, item, step, nearest, right, True, chain)
    if right and agrees(nearest.as_meant(metric)):
        too_few = Fit("too_few_digits", right, {"digits": claim.digits})
        return Verdict(claim, item, step, nearest, right, False, chain, [too_few])
    before = [link.left_value for link in chain.false_links if link.left_value and link.left.readings]
    shown = [*chain.values_behind_answer, *claim.answer.unrounded]
    tried = [
        (stated, find_fits(Case(result, step, stated.as_meant(metric), right, before), shown)) for stated in readings
    ]
    stated, fits = next((pair for pair in tried if pair[1]), tried[0])
    if right and agrees(stated):
        wording = "rounded_to_nearly_whole" if stated.is_approximate else "rounded_to_whole"
        too_few = Fit("too_few_digits", right, {"wording": wording, "yours": claim.answer.text})
        fits = [too_few, *fits] if agrees(stated.to_at_least(PERCENT_PLACES)) else [*fits, too_few]
    return Verdict(claim, item, step, stated, right, False, chain, fits)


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
    RowAverage: _is_rounded,
}
