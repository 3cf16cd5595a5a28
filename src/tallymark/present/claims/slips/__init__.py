"""The slips that people and other tools make. Each is tried by working the value out in that mistaken way."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from tallymark.analysis import Classification, Evaluation, Regression
from tallymark.catalogue.curves import precision_recall_curve
from tallymark.catalogue.definitions import (
    ACCURACY,
    AVERAGE_PRECISION,
    BALANCED_ACCURACY,
    BIAS,
    BRIER,
    FNR,
    FPR,
    GINI,
    KS,
    LOG_LOSS,
    MAE,
    MSE,
    PRECISION,
    R2,
    RECALL,
    RMSE,
    RMSLE,
    ROC_AUC,
    SMAPE,
    SPECIFICITY,
)
from tallymark.catalogue.kinds import Y_HAT, Average, CountMetric, Definition, LossMetric, RankingMetric, Y
from tallymark.catalogue.measures.counts import measure_counts
from tallymark.catalogue.measures.quantities import REGRESSION_AGGREGATES, measure_regression
from tallymark.catalogue.ranking import rank_sums
from tallymark.catalogue.results import ClassValues, Measured
from tallymark.catalogue.scores import row_losses
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr, Number, walk
from tallymark.core.formula.equation import Equation
from tallymark.core.formula.exact import as_decimal, work_out
from tallymark.core.formula.tree import Brackets, Numeral, rewritten
from tallymark.core.kernels import Confusion, Moments, SortedScores
from tallymark.core.text import numbers
from tallymark.present.claims.stated import Stated
from tallymark.present.lessons.descent import Descent
from tallymark.present.lessons.one_class import FROM_RATES, P, R
from tallymark.present.lessons.sheet import WorkedStep

# Among more classes than this, one of them would fit any number by chance.
_MOST_CLASSES_TRIED = 10
_WITH_OPPOSITES = (ACCURACY, RECALL, FNR, SPECIFICITY, FPR)
# What other tools put for a probability of 0: the step of a 64-bit float, and the usual round numbers.
_FLOORS = (2.0**-52, 1e-15, 1e-7)
_MEANS_OF_ROWS = (MAE, MSE, BIAS, LOG_LOSS, BRIER)


@dataclass(frozen=True)
class Case:
    result: Evaluation
    step: WorkedStep
    stated: Stated
    # The right value; None where there is no finite one.
    right: Number | None

    @property
    def metric(self) -> Definition:
        return self.step.metric

    @property
    def classes(self) -> Classification | None:
        return self.result if isinstance(self.result, Classification) else None

    def value_in(self, measured: Measured, name: str | None = None, place: int | None = None) -> float | None:
        name, place = name or self.metric.name, self.step.class_index if place is None else place
        if place is not None and name in measured.by_class:
            return measured.by_class[name][place].finite
        return measured.overall[name].finite if name in measured.overall else None

    def recounted(self, confusion: Confusion, skip: bool | None = None) -> float | None:
        """The value from another matrix."""
        assert self.classes
        names, positive = self.classes.classes.names, self.classes.classes.positive
        skip = self.classes.skip_undefined if skip is None else skip
        return self.value_in(measure_counts(confusion, names, positive, [self.metric], skip))

    def sides(self) -> tuple[SortedScores, SortedScores] | None:
        """The positives' scores and the negatives', for a ranking metric that has a value."""
        scores = self.classes and self.classes.scores
        if not (scores and self.right and isinstance(self.metric, RankingMetric)) or self.step.class_index is None:
            return None
        return scores.against_rest(self.step.class_index)


# What the slip gives, and the details for its message in `text/messages/claims.toml`.
Tries = Iterator[tuple[Number | float | None, dict[str, object]]]


class Slip(NamedTuple):
    code: str
    tries: Callable[[Case], Tries]
    # Whether it spoils the right value only in its last digit, and so cannot be followed by cutting one off.
    is_rounding: bool = False


def _truncated(case: Case) -> Tries:
    if case.right and case.stated.is_cut_off(case.right):
        yield Number(case.stated.value), {}


def _half_to_even(case: Case) -> Tries:
    if case.right and case.stated.places is not None:
        yield Number(Fraction(case.stated.at_places(case.right, ROUND_HALF_EVEN))), {}


def _rounded_early(case: Case, places_tried: Iterable[int]) -> Tries:
    for places in places_tried:
        for route in (
            inner for outer in case.step.routes for inner in dict.fromkeys([outer, _in_two_stages(outer, places)])
        ):
            long = [part for part in walk(route) if isinstance(part, Number) and (part.value * 10**places) % 1]
            if not long:
                continue
            # Of two rates, a person may round only one.
            singly = [[part] for part in set(long)] if len(set(long)) == 2 else []
            for rounded in (long, *singly):
                work = Equation([_with_rounded(route, set(rounded), places)], "amount")
                if not isinstance(work.sides[0], Numeral):
                    yield work.value, {"places": places, "work": work}


def _in_two_stages(route: Expr, places: int) -> Expr:
    """What stands in brackets is worked out from rounded numbers first, to be rounded in its turn."""

    def change(part: Expr) -> Expr | None:
        if not isinstance(part, Brackets):
            return None
        leaves = {leaf for leaf in walk(part) if isinstance(leaf, Number)}
        return Equation([_with_rounded(part, leaves, places)]).value

    return rewritten(route, change)


def _with_rounded(route: Expr, parts: set[Number], places: int) -> Expr:
    def change(part: Expr) -> Expr | None:
        is_chosen = isinstance(part, Number) and part in parts
        return Numeral(numbers.to_places(as_decimal(work_out(part).value), places)) if is_chosen else None

    return rewritten(route, change)


def _rounded_twice(case: Case) -> Tries:
    if case.right and case.stated.places is not None:
        yield Number(Fraction(numbers.to_places(as_decimal(case.right.value), case.stated.places + 1))), {}


def _percent_sign(case: Case) -> Tries:
    if case.right and case.metric.shown_as != "amount" and case.stated.value:
        scaled = case.right / 100 if case.stated.percent else case.right * 100
        yield work_out(scaled), {"wording": "stray_percent" if case.stated.percent else "no_percent"}


def _transposed(case: Case) -> Tries:
    if case.classes and (matrix := case.classes.confusion):
        yield case.recounted(Confusion(matrix.size, matrix.columns, matrix.rows, matrix.amounts)), {}


def _other_class(case: Case) -> Tries:
    if not case.classes or case.step.class_index is None or len(case.classes.classes.names) > _MOST_CLASSES_TRIED:
        return
    for place, label in enumerate(case.classes.classes.names):
        if case.metric.name in case.result.measured.by_class:
            yield case.value_in(case.result.measured, place=place), {"label": label}
        elif case.metric is AVERAGE_PRECISION and case.classes.task == "binary" and (sides := case.sides()):
            positives, negatives = sides
            for pair in ((negatives, positives), (_negated(negatives), _negated(positives))):
                if place != case.step.class_index and len(negatives):
                    yield rank_sums(*pair).mean_precision(), {"label": label}


def _negated(scores: SortedScores) -> SortedScores:
    return SortedScores(-scores.values[:, ::-1], None if scores.weights is None else scores.weights[:, ::-1])


def _other_average(case: Case) -> Tries:
    base = case.metric.base.name if isinstance(case.metric, Average) else case.metric.name
    family = [f"{how}_{base}" for how in ("macro", "weighted", "micro")]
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


def _f_of_averages(case: Case) -> Tries:
    metric, overall = case.metric, case.result.measured.overall
    if (
        case.classes
        and isinstance(metric, Average)
        and isinstance(metric.base, CountMetric)
        and metric.base.family in FROM_RATES
    ):
        precision, recall = (overall[f"{metric.how}_{rate.name}"].number for rate in (PRECISION, RECALL))
        if precision and recall:
            rates = metric.parameters | {P: precision, R: recall}
            yield (
                work_out(
                    FROM_RATES[metric.base.family], {name: Number.typed(rate, False) for name, rate in rates.items()}
                ),
                {},
            )


def _flipped(case: Case) -> Tries:
    if case.right and (case.metric is GINI or case.metric.is_roc_area):
        yield work_out(-case.right if case.metric is GINI else 1 - case.right), {}


def _hard_labels(case: Case) -> Tries:
    if not (case.classes and case.classes.confusion and case.classes.scores):
        return
    result = case.classes
    for confusion in filter(None, (result.confusion, _above_threshold(result))):
        measured = measure_counts(
            confusion, result.classes.names, None, (RECALL, PRECISION, SPECIFICITY), result.skip_undefined
        )
        yield from _from_one_point(case, measured.by_class, result.support)


def _from_one_point(case: Case, by_class: dict[str, ClassValues], support: Floats) -> Tries:
    recall, precision = by_class[RECALL.name].numbers, by_class[PRECISION.name].numbers
    areas = (recall + by_class[SPECIFICITY.name].numbers) / 2
    if (place := case.step.class_index) is not None and isinstance(case.metric, RankingMetric):
        share = support[place] / support.sum()
        steps = np.nan_to_num(precision[place]) * recall[place] + share * (1 - recall[place])
        found = {
            ROC_AUC: areas[place],
            GINI: 2 * areas[place] - 1,
            KS: abs(2 * areas[place] - 1),
            AVERAGE_PRECISION: steps,
        }
        yield found[case.metric], {}
    elif isinstance(case.metric, Average) and case.metric.base is ROC_AUC:
        shares = support if case.metric.how == "weighted" else (support > 0) * 1.0
        yield float(np.average(areas[support > 0], weights=shares[support > 0])), {}


def _strict_threshold(case: Case) -> Tries:
    if case.classes and (confusion := _above_threshold(case.classes)):
        wording = case.classes.worded("strict_threshold")
        yield case.recounted(confusion), {"threshold": case.classes.threshold, "wording": wording}


def _above_threshold(result: Classification) -> Confusion | None:
    if not result.scores or result.threshold is None or result.classes.positive is None:
        return None
    kind = result.scores.by_class[0].values.dtype.type
    with np.errstate(over="ignore"):
        above = float(np.nextafter(kind(result.threshold), kind(result.scores.oriented(np.inf))))
    return result.scores.at_threshold(result.classes.positive, above)


def _ties(case: Case) -> Tries:
    if case.metric in (ROC_AUC, GINI) and case.right and (sides := case.sides()):
        descent = Descent(*sides)
        moved = descent.tied_cells / descent.all_cells / (1 if case.metric is GINI else 2)
        yield work_out(case.right + moved), {"wording": "ties_won"}
        yield work_out(case.right - moved), {"wording": "ties_lost"}


def _trapezoid(case: Case) -> Tries:
    if case.metric is AVERAGE_PRECISION and (sides := case.sides()):
        precision, recall, _ = precision_recall_curve(*sides)
        # Tools differ on where the curve starts: at precision 1, level with its first point, or at that point.
        for start in (1, precision[0], -precision[0]):
            heights = np.append(start, precision)
            yield float((np.diff(recall, prepend=0) * (heights[1:] + heights[:-1])).sum() / 2), {}


def _undefined_skipped(case: Case) -> Tries:
    if case.classes and case.classes.confusion and isinstance(case.metric, Average):
        yield case.recounted(case.classes.confusion, skip=True), {}


def _undefined_as_zero(case: Case) -> Tries:
    if case.step.measured.number is None:
        yield 0.0, {}


def _undefined_as_worst(case: Case) -> Tries:
    if case.classes and case.classes.confusion and isinstance(case.metric, Average):
        yield case.recounted(case.classes.confusion, skip=False), {"wording": "undefined_as_worst"}


def _smape_scale(case: Case) -> Tries:
    if case.right and case.metric is SMAPE:
        yield work_out(case.right / 2), {}
        if not case.stated.percent:
            yield work_out(case.right * 50), {}


def _look_alike(case: Case, pairs: dict[Definition, Definition]) -> Tries:
    if other := pairs.get(case.metric):
        yield case.value_in(case.result.measured, other.name), {"other": other.words("title")}


def _complement(case: Case) -> Tries:
    if case.right and case.metric in _WITH_OPPOSITES:
        yield work_out(1 - case.right), {}


def _clipped(case: Case) -> Tries:
    result = case.classes
    if not (result and result.scores and (rows := result.rows) and rows.is_whole):
        return
    if isinstance(case.metric, LossMetric) and case.step.measured.number == math.inf:
        for floor in _FLOORS:
            clipped = rows.model.astype(float).clip(floor, 1 - floor)
            losses = row_losses(case.metric, result.scores, result.classes.positive, rows.truth, clipped)
            yield float(np.average(losses, weights=rows.weights)), {"floor": floor}


def _swapped(case: Case) -> Tries:
    if isinstance(case.result, Regression) and (rows := case.result.rows) and rows.is_whole:
        swapped = Moments.of(REGRESSION_AGGREGATES, {Y: rows.model[0], Y_HAT: rows.truth}, rows.weights)
        yield case.value_in(measure_regression(swapped.values(), [case.metric])), {}


def _squared_correlation(case: Case) -> Tries:
    if case.metric is R2 and isinstance(case.result, Regression) and (rows := case.result.rows) and rows.is_whole:
        with np.errstate(all="ignore"):
            spread = np.cov(rows.truth, rows.model[0], aweights=rows.weights, ddof=0)
            yield spread[0, 1] ** 2 / (spread[0, 0] * spread[1, 1]), {}


def _log_base(case: Case) -> Tries:
    if case.right and case.metric in (LOG_LOSS, RMSLE):
        for base in (2, 10):
            yield float(case.right.value) / math.log(base), {"base": base}


def _sum_for_mean(case: Case) -> Tries:
    if case.right and case.metric in _MEANS_OF_ROWS:
        count = case.result.total if isinstance(case.result, Regression) else case.result.support.sum()
        yield work_out(case.right * Number.typed(count)), {}


# The simplest first.
SLIPS = (
    Slip("truncated", _truncated, is_rounding=True),
    Slip("rounded_early", partial(_rounded_early, places_tried=(2, 3, 4)), is_rounding=True),
    Slip("undefined_as_zero", _undefined_as_zero),
    Slip("percent_sign", _percent_sign),
    Slip("transposed", _transposed),
    Slip("other_class", _other_class),
    Slip("f1_of_averages", _f_of_averages),
    Slip("flipped", _flipped),
    Slip("hard_labels", _hard_labels),
    Slip("strict_threshold", _strict_threshold),
    Slip("ties", _ties),
    Slip("other_average", _other_average),
    Slip("trapezoid", _trapezoid),
    Slip("undefined_skipped", _undefined_skipped),
    Slip("undefined_as_zero", _undefined_as_worst),
    Slip("smape_scale", _smape_scale),
    Slip("mse_for_rmse", partial(_look_alike, pairs={RMSE: MSE, MSE: RMSE})),
    Slip("swapped", _swapped),
    Slip("complement", _complement),
    Slip("auc_for_gini", partial(_look_alike, pairs={GINI: ROC_AUC, ROC_AUC: GINI})),
    Slip("clipped", _clipped),
    Slip("squared_correlation", _squared_correlation),
    Slip("log_base", _log_base),
    Slip("sum_for_mean", _sum_for_mean),
    Slip("half_to_even", _half_to_even, is_rounding=True),
    Slip("rounded_twice", _rounded_twice, is_rounding=True),
    # To one place, rounding moves a value so far that it is the last thing to suspect.
    Slip("rounded_early", partial(_rounded_early, places_tried=(1,)), is_rounding=True),
)
