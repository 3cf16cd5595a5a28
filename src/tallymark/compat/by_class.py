"""Metrics of one class against the rest, and their averages."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.definitions import F1, FBETA, JACCARD, PRECISION, RECALL, SPECIFICITY
from tallymark.catalogue.kinds import BETA, OUTCOMES, CountMetric
from tallymark.compat.definitions import named
from tallymark.compat.inputs import as_counts, require_total
from tallymark.compat.pairs import ManyLabels, Pair, read_pair
from tallymark.compat.parameters import MULTILABEL, Data, Label, Rule, ZeroDivision, checked, one_of
from tallymark.compat.problems import invalid, warn
from tallymark.compat.targets import listed, require_positive
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr, compute
from tallymark.core.kernels import Outcomes

Average = Literal["binary", "micro", "macro", "weighted", "samples"] | None
# A float, or with `average=None` an array. A union would make typed callers narrow every result.
Score = Any

_NPV = named(CountMetric, "npv")
_WHY_UNDEFINED = {
    "precision": "nothing is predicted positive",
    "recall": "nothing is truly positive",
    "specificity": "nothing is truly negative",
    "npv": "nothing is predicted negative",
}


@dataclass(frozen=True, eq=False)
class Scoring:
    """The outcomes that an average runs over: of each class, of each row, or of everything pooled."""

    pair: Pair
    labels: Data
    outcomes: Outcomes
    average: Average
    zero_division: ZeroDivision

    @classmethod
    def of(
        cls, pair: Pair, labels: Data, pos_label: Label | None, average: Average, zero_division: ZeroDivision
    ) -> Scoring:
        if average == "binary":
            if isinstance(pair, ManyLabels) or len(pair.classes) > 2:
                raise ValueError(
                    f"average='binary' needs two classes, and the data has {len(pair.classes)} labels. "
                    "Pass average='macro', 'weighted', 'micro' or None."
                )
            if pos_label is None:
                raise invalid("average='binary' needs a pos_label.")
            require_positive(pos_label, pair.classes)
            labels = [pos_label]
        elif pos_label not in (None, 1):
            warn(f"pos_label has no effect with average={average!r}. For one class, pass labels=[...].", UserWarning)
        outcomes = pair.outcomes_by_row(labels) if average == "samples" else pair.outcomes(labels)
        if average == "micro":
            outcomes = Outcomes(*np.sum(outcomes, axis=1, keepdims=True))
        return cls(pair, labels, outcomes, average, zero_division)

    @property
    def support(self) -> NDArray[Any]:
        return (self.outcomes.tp + self.outcomes.fn).astype(np.int64 if self.pair.has_whole_counts else np.float64)

    def score(self, metric: CountMetric, *, warns: bool = True, beta: float = 1) -> Score:
        known: dict[Expr, Any] = dict(zip(OUTCOMES, self.outcomes, strict=True))
        known[BETA] = beta
        values: Floats = compute(metric.expression, known)
        if not (defined := np.isfinite(values)).all():
            values[~defined] = 0 if self.zero_division == "warn" else self.zero_division
            if warns and self.zero_division == "warn":
                why = _WHY_UNDEFINED.get(metric.name, "nothing is positive, in truth or in prediction")
                warn(
                    f"{metric.name} is undefined{self._where(np.flatnonzero(~defined).tolist())}: {why}. "
                    "It counts as 0; pass zero_division to choose the value and end this warning."
                )
        if self.average is None:
            return values
        return float(values[0]) if self.average in ("binary", "micro") else self._mean(values, metric)

    def f_score(self, beta: float, *, warns: bool = True) -> Score:
        beta = float(beta)
        if beta == 0 or math.isinf(beta * beta):
            return self.score(RECALL if beta else PRECISION, warns=False)
        return self.score(F1 if beta == 1 else FBETA, warns=warns, beta=beta)

    def _mean(self, values: Floats, metric: CountMetric) -> float:
        """NaN is left out, and where the rest weighs nothing it counts equally."""
        kept = ~np.isnan(values)
        if not kept.any():
            return math.nan
        if (
            self.average != "macro"
            and (shares := self.support if self.average == "weighted" else self.pair.weights) is not None
        ):
            total = float(shares[kept].sum())
            # scikit-learn's Jaccard alone refuses weights that cancel out.
            if total or (metric is JACCARD and shares.any()):
                return float((values * shares)[kept].sum()) / require_total(total)
        return float(values[kept].mean())

    def _where(self, indices: list[int]) -> str:
        if self.average in ("micro", "samples"):
            return "" if self.average == "micro" else f" for the rows {reprlib.repr(indices)}"
        classes = self.pair.classes if self.labels is None else listed(self.labels)
        return f" for the labels {reprlib.repr([classes[index] for index in indices])}"


def _count_metric(name: str, metric: CountMetric, summary: str, **rules: Rule) -> _CountFunction:
    def function(
        y_true: Data,
        y_pred: Data,
        *,
        labels: Data = None,
        pos_label: Label | None = 1,
        average: Average = "binary",
        sample_weight: Data = None,
        zero_division: ZeroDivision = "warn",
    ) -> Score:
        pair = read_pair(y_true, y_pred, sample_weight)
        return Scoring.of(pair, labels, pos_label, average, zero_division).score(metric)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"""{summary}

    By default it is of the class `pos_label`. With `average=None` there is a value for each of `labels`; "macro",
    "weighted" (by support), "micro" and "samples" average them. `zero_division` stands in for 0/0.
    """
    return checked(**MULTILABEL, **rules)(function)


class _CountFunction(Protocol):
    __name__: str

    def __call__(
        self,
        y_true: Data,
        y_pred: Data,
        *,
        labels: Data = None,
        pos_label: Label | None = 1,
        average: Average = "binary",
        sample_weight: Data = None,
        zero_division: ZeroDivision = "warn",
    ) -> Score: ...


precision_score = _count_metric("precision_score", PRECISION, "TP / (TP + FP): the share of alarms that are right.")
recall_score = _count_metric("recall_score", RECALL, "TP / (TP + FN): the share of positives that are found.")
specificity_score = _count_metric("specificity_score", SPECIFICITY, "TN / (TN + FP): the share of negatives cleared.")
npv_score = _count_metric("npv_score", _NPV, "TN / (TN + FN): the share of all-clears that are right.")
f1_score = _count_metric("f1_score", F1, "2TP / (2TP + FP + FN): the harmonic mean of precision and recall.")
jaccard_score = _count_metric(
    "jaccard_score", JACCARD, "TP / (TP + FP + FN): intersection over union.", zero_division=one_of("warn", 0, 1)
)


@checked(**MULTILABEL)
def fbeta_score(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float,
    labels: Data = None,
    pos_label: Label | None = 1,
    average: Average = "binary",
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> Score:
    """The F-score in which recall matters `beta` times as much as precision. The rest is as in `f1_score`."""
    return Scoring.of(read_pair(y_true, y_pred, sample_weight), labels, pos_label, average, zero_division).f_score(beta)


@checked(**MULTILABEL, warn_for=Rule("a list, a tuple or a set", lambda value: isinstance(value, list | tuple | set)))
def precision_recall_fscore_support(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float = 1.0,
    labels: Data = None,
    pos_label: Label | None = 1,
    average: Average = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Data = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[Score, Score, Score, Any]:
    """Precision, recall, the F-score and the true amount of each class; with an `average`, the last is None."""
    scoring = Scoring.of(read_pair(y_true, y_pred, sample_weight), labels, pos_label, average, zero_division)
    return (
        scoring.score(PRECISION, warns="precision" in warn_for),
        scoring.score(RECALL, warns="recall" in warn_for),
        scoring.f_score(beta, warns="f-score" in warn_for),
        scoring.support if average is None else None,
    )


@checked(**MULTILABEL)
def multilabel_confusion_matrix(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, labels: Data = None, samplewise: bool = False
) -> NDArray[Any]:
    """[[TN, FP], [FN, TP]] for each class, or with `samplewise` for each row of indicator matrices."""
    pair = read_pair(y_true, y_pred, sample_weight)
    tp, fp, fn, tn = pair.outcomes_by_row(labels) if samplewise else pair.outcomes(labels)
    matrices = np.stack([tn, fp, fn, tp], axis=1).reshape(-1, 2, 2)
    return as_counts(matrices, sample_weight) if samplewise or pair.has_whole_counts else matrices
