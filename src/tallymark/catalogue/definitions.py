"""Every metric. Reports, JSON, the glossary and the laws in the tests all follow this list and its order."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf
from typing import TypeVar

from tallymark.catalogue.kinds import (
    ALL_CASES,
    BETA,
    FN,
    FP,
    TN,
    TP,
    Y_HAT,
    Average,
    CountMetric,
    Definition,
    Guard,
    LossMetric,
    MatrixMetric,
    P,
    PairwiseArea,
    Parameter,
    RankingMetric,
    RegressionMetric,
    RowAverage,
    TopMetric,
    TopTwo,
    TruthAverage,
    Y,
)
from tallymark.catalogue.ranking import RankSums
from tallymark.core.formula import Aggregate, Call, Expr, IfZero, Var
from tallymark.core.formula.tree import Const
from tallymark.core.further import BASELINE, SCALE
from tallymark.core.options import LARGEST_BETA


def total(term: Expr) -> Aggregate:
    return Aggregate("sum", term)


def mean(term: Expr) -> Aggregate:
    return Aggregate("mean", term)


def square(term: Expr) -> Expr:
    return Call("square", term)


def sqrt(term: Expr) -> Expr:
    return Call("sqrt", term)


def positive_part(term: Expr) -> Expr:
    return Call("positive_part", term)


def ln(term: Expr) -> Expr:
    return Call("ln", term)


RECALL = CountMetric("recall", TP / (TP + FN), shown_as="percent", aliases=("sensitivity", "tpr"), headline=True)
PRECISION = CountMetric("precision", TP / (TP + FP), shown_as="percent", aliases=("ppv",), headline=True)
F1 = CountMetric("f1", 2 * TP / (2 * TP + FP + FN), aliases=("dice",), headline=True)
FBETA = CountMetric(
    "fbeta",
    (1 + square(BETA)) * TP / ((1 + square(BETA)) * TP + square(BETA) * FN + FP),
    parameter=Parameter("beta", BETA, 1.0, LARGEST_BETA),
)
SPECIFICITY = CountMetric("specificity", TN / (TN + FP), shown_as="percent", aliases=("tnr",), headline=True)
JACCARD = CountMetric("jaccard", TP / (TP + FP + FN), aliases=("iou",))
FPR = CountMetric("fpr", FP / (FP + TN), better="lower", shown_as="percent")
FNR = CountMetric("fnr", FN / (FN + TP), better="lower", shown_as="percent")

_AVERAGED = (
    RECALL,
    PRECISION,
    SPECIFICITY,
    CountMetric("npv", TN / (TN + FN), shown_as="percent"),
    F1,
    FBETA,
    JACCARD,
    FPR,
    FNR,
)
COUNT_METRICS = (
    *_AVERAGED,
    CountMetric("youden", RECALL.expression + SPECIFICITY.expression - 1, bounds=(-1, 1), aliases=("informedness",)),
    CountMetric("selection_rate", (TP + FP) / ALL_CASES, better="neither", shown_as="percent"),
)

# Textbooks write MCC and kappa with N² − Σ…, which loses every digit when one class dwarfs the rest. These are equal.
_AGREEMENT = total(TP * TN - FP * FN)
ACCURACY = MatrixMetric("accuracy", total(TP) / total(TP + FN), shown_as="percent", headline=True)
BALANCED_ACCURACY = TruthAverage("balanced_accuracy", RECALL, shown_as="percent", headline=True)
MCC = MatrixMetric(
    "mcc",
    _AGREEMENT / sqrt(total((TP + FP) * (TN + FN)) * total((TP + FN) * (TN + FP))),
    bounds=(-1, 1),
    aliases=("matthews",),
)
KAPPA = MatrixMetric("kappa", _AGREEMENT / total((TP + FP) * (FP + TN)), bounds=(-1, 1), aliases=("cohen_kappa",))

ANSWERED = MatrixMetric("answered", total(TP + FP) / total(TP + FN), of_invalid=True, shown_as="percent", headline=True)
LABEL_METRICS = (ACCURACY, ANSWERED, BALANCED_ACCURACY, MCC, KAPPA)

ROC_AUC = RankingMetric("roc_auc", RankSums.area, aliases=("auc", "auroc"), headline=True, is_roc_area=True)
GINI = RankingMetric("gini", RankSums.gini, bounds=(-1, 1))
KS = RankingMetric("ks", RankSums.widest_gap, is_extreme=True)
AVERAGE_PRECISION = RankingMetric(
    "average_precision", RankSums.mean_precision, needs_negatives=False, aliases=("ap",), headline=True
)
LOG_LOSS = LossMetric(
    "log_loss",
    IfZero(Y, -ln(1 - P), -ln(P)),
    better="lower",
    bounds=(0, inf),
    aliases=("cross_entropy",),
    headline=True,
)
BRIER = LossMetric("brier", square(P - Y), every_column=True, better="lower", bounds=(0, 2))

SCORE_METRICS = (ROC_AUC, GINI, KS, AVERAGE_PRECISION, LOG_LOSS, BRIER)

TOP_METRICS: tuple[TopMetric, ...] = (
    TopMetric("precision@K", PRECISION.expression, shown_as="percent"),
    TopMetric("recall@K", RECALL.expression, shown_as="percent"),
    TopMetric("lift@K", PRECISION.expression / ((TP + FN) / ALL_CASES), bounds=(0, inf)),
)

OVO_ROC_AUC = PairwiseArea("ovo_roc_auc", aliases=("hand_till",))
TOP_2_ACCURACY = TopTwo("top_2_accuracy", shown_as="percent", headline=True)

_ERROR = Y_HAT - Y
_SIZE = abs(Y) + abs(Y_HAT)
MEAN_TRUTH = mean(Y)
MEAN_SIZE = mean(abs(Y))
SMALLEST_SIZE = Aggregate("min", abs(Y))
VARIANCE = Aggregate("variance", Y)
MSE = RegressionMetric("mse", mean(square(_ERROR)))

MAE = RegressionMetric("mae", mean(abs(_ERROR)), headline=True, has_unit=True)
R2 = RegressionMetric(
    "r2",
    1 - MSE.expression / VARIANCE,
    (Guard(VARIANCE, "zero", "constant_truth"),),
    better="higher",
    bounds=(-inf, 1),
    shown_as="decimal",
    headline=True,
)
MAPE = RegressionMetric(
    "mape", mean(abs(_ERROR) / abs(Y)), (Guard(SMALLEST_SIZE, "zero", "zero_truth"),), shown_as="percent", headline=True
)
WAPE = RegressionMetric(
    "wape", MAE.expression / MEAN_SIZE, (Guard(MEAN_SIZE, "zero", "all_zero_truth"),), shown_as="percent", headline=True
)
BIAS = RegressionMetric("bias", mean(_ERROR), better="zero", bounds=(-inf, inf), headline=True, has_unit=True)
RMSE = RegressionMetric("rmse", sqrt(MSE.expression), headline=True, has_unit=True)
SMAPE = RegressionMetric(
    "smape", mean(IfZero(_SIZE, Const(0), 2 * abs(_ERROR) / _SIZE)), bounds=(0, 2), shown_as="percent"
)
MAX_ERROR = RegressionMetric("max_error", Aggregate("max", abs(_ERROR)), headline=True, is_extreme=True, has_unit=True)
RMSLE = RegressionMetric(
    "rmsle",
    sqrt(mean(square(ln(1 + Y_HAT) - ln(1 + Y)))),
    tuple(Guard(Aggregate("min", side), "negative", "negative_values") for side in (Y, Y_HAT)),
)

REGRESSION_METRICS = (
    MAE,
    RMSE,
    MSE,
    R2,
    MAPE,
    WAPE,
    SMAPE,
    BIAS,
    RegressionMetric("median_ae", Aggregate("median", abs(_ERROR)), has_unit=True),
    MAX_ERROR,
    RMSLE,
)

# A quantile's level, and the forecasts of one quantile and of a pair.
ALPHA, Q, Q_LOW, Q_HIGH = Var("α"), Var("q"), Var("q₁"), Var("q₂")
_LEVEL = Parameter("level", ALPHA, 0.5, 1.0, is_required=True)
_OF_RIVAL = mean(abs(BASELINE - Y))
RELATIVE_MAE = RegressionMetric(
    "relative_mae",
    MAE.expression / _OF_RIVAL,
    (Guard(_OF_RIVAL, "zero", "flawless_rival"),),
    shown_as="decimal",
    aliases=("rmae", "relmae"),
    headline=True,
    further="rival",
)
MASE = RegressionMetric("mase", mean(abs(_ERROR) / SCALE), shown_as="decimal", headline=True, further="scale")
PINBALL = RegressionMetric(
    "pinball",
    mean(ALPHA * positive_part(Y - Q) + (1 - ALPHA) * positive_part(Q - Y)),
    parameter=_LEVEL,
    aliases=("pinball_loss", "quantile_loss"),
    has_unit=True,
    further="quantile",
)
COVERAGE = RegressionMetric(
    "coverage",
    mean(IfZero(positive_part(Y - Q), Const(1), Const(0))),
    parameter=_LEVEL,
    better="neither",
    bounds=(0, 1),
    shown_as="percent",
    further="quantile",
)
INTERVAL_COVERAGE = replace(
    COVERAGE,
    name="interval_coverage",
    family="",
    expression=mean(IfZero(positive_part(Q_LOW - Y) + positive_part(Y - Q_HIGH), Const(1), Const(0))),
    further="pair",
)
FORECAST_METRICS = (RELATIVE_MAE, MASE, PINBALL, COVERAGE, INTERVAL_COVERAGE)

AVERAGES = (
    *(
        Average.of(base, how, headline=base is F1 and how == "macro")
        for base in _AVERAGED
        for how in ("macro", "weighted", "micro")
    ),
    Average.of(ROC_AUC, "macro", headline=True),
    Average.of(ROC_AUC, "weighted"),
)

EXACT_MATCH = RowAverage(
    "exact_match", IfZero(FP + FN, Const(1), Const(0)), shown_as="percent", aliases=("subset_accuracy",)
)
HAMMING_LOSS = RowAverage(
    "hamming_loss", (FP + FN) / ALL_CASES, better="lower", shown_as="percent", aliases=("hamming",)
)
SET_METRICS: tuple[Definition, ...] = (
    EXACT_MATCH,
    HAMMING_LOSS,
    *(
        RowAverage(f"samples_{base.name}", base.expression, shown_as=base.shown_as)
        for base in (F1, PRECISION, RECALL, JACCARD)
    ),
)
# It cannot go by its usual name as an average, since "macro average precision" is the macro average of precision.
MEAN_AVERAGE_PRECISION = replace(
    Average.of(AVERAGE_PRECISION, "macro"), name="mean_average_precision", needs="sets", aliases=("map",)
)

GLOSSARY: tuple[Definition, ...] = (
    *LABEL_METRICS,
    *COUNT_METRICS,
    *AVERAGES,
    MEAN_AVERAGE_PRECISION,
    *SCORE_METRICS,
    *TOP_METRICS,
    OVO_ROC_AUC,
    TOP_2_ACCURACY,
    *REGRESSION_METRICS,
    *FORECAST_METRICS,
    *SET_METRICS,
)
# A metric of the top has no value until its K is given.
NAMED: dict[str, Definition] = {each.name: each for each in GLOSSARY if not isinstance(each, TopMetric)}
# What every report knows without being asked. Forecasts and sets add their own.
CATALOGUE = {name: each for name, each in NAMED.items() if each not in FORECAST_METRICS and each.needs != "sets"}
MACRO_F1, WEIGHTED_F1, MICRO_F1 = (CATALOGUE[f"{how}_f1"] for how in ("macro", "weighted", "micro"))
MACRO_ROC_AUC, SELECTION_RATE = CATALOGUE["macro_roc_auc"], CATALOGUE["selection_rate"]

Kind = TypeVar("Kind", bound=Definition)


def of_kind(kind: type[Kind], among: Iterable[Definition] = CATALOGUE.values()) -> list[Kind]:
    return [metric for metric in among if isinstance(metric, kind)]


def has_averages(metric: Definition) -> bool:
    return any(average.base.family == metric.family for average in AVERAGES)


def metrics_for(beta: float, asked: Sequence[Definition]) -> dict[str, Definition]:
    """The metrics of one report, in order: the catalogue with this β, and then those asked for that it lacks."""
    assert FBETA.parameter
    fbeta = replace(FBETA, parameter=replace(FBETA.parameter, value=beta))
    averages = [Average.of(fbeta, average.how) for average in AVERAGES if average.base is FBETA]
    metrics = CATALOGUE | {metric.name: metric for metric in (fbeta, *averages)}
    for metric in asked:
        # The steps and the workbook reach an average through each class's own value.
        if isinstance(metric, Average):
            metrics.setdefault(metric.base.name, metric.base)
        metrics.setdefault(metric.name, metric)
    return metrics
