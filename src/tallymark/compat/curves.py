"""The ROC, precision-recall and DET curves of one class against the rest."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.curves import at_every_score
from tallymark.compat.inputs import flat, read_finite, read_numbers, read_weights, require_rows
from tallymark.compat.parameters import Data, Label, checked
from tallymark.compat.problems import warn, warn_unless_finite
from tallymark.compat.targets import Labels, read_labels
from tallymark.core.arrays import Floats, Mask
from tallymark.core.kernels import SortedScores
from tallymark.core.kernels.scores import sorted_by_side

Curve = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


class _Steps(NamedTuple):
    """The distinct scores, highest first, and how much of each side has that score or more."""

    thresholds: NDArray[Any]
    tp: Floats
    fp: Floats

    def ends_and(self, inner: Mask) -> _Steps:
        """The first and last steps, and those between them that `inner` marks."""
        if len(self.tp) <= 2:
            return self
        kept = np.flatnonzero(np.concatenate([[True], inner, [True]]))
        return _Steps(*(line[kept] for line in self))

    def where_pace_changes(self) -> _Steps:
        return self.ends_and((np.diff(self.tp, 2) != 0) | (np.diff(self.fp, 2) != 0))

    def beside_positives(self) -> _Steps:
        rises = self.tp[1:] != self.tp[:-1]
        return self.ends_and(rises[1:] | rises[:-1])

    def from_nobody(self) -> _Steps:
        return _Steps(np.append(np.inf, self.thresholds), np.append(0, self.tp), np.append(0, self.fp))


@dataclass(frozen=True, eq=False)
class Ranking:
    """The sorted scores of the positives and of the negatives, without the rows that weigh nothing."""

    positives: SortedScores
    negatives: SortedScores
    has_negative_weights: bool

    @classmethod
    def of(cls, is_positive: Mask, scores: NDArray[Any], weights: Floats | None) -> Ranking:
        lightest = 1 if weights is None else float(weights.min())
        if weights is not None and lightest <= 0:
            kept = np.flatnonzero(weights)
            is_positive, scores, weights = is_positive[kept], scores[kept], weights[kept]
        return cls(*sorted_by_side(is_positive, scores, weights), lightest < 0)

    def steps(self) -> _Steps:
        return _Steps(*at_every_score(self.positives, self.negatives))

    def roc_curve(self, drop_intermediate: bool) -> Curve:
        thresholds, tp, fp = (self.steps().where_pace_changes() if drop_intermediate else self.steps()).from_nobody()
        return _rate(fp, "false", "negative"), _rate(tp, "true", "positive"), thresholds

    def precision_recall_curve(self, drop_intermediate: bool) -> Curve:
        thresholds, tp, fp = self.steps().beside_positives() if drop_intermediate else self.steps()
        flagged = tp + fp
        precision = np.divide(tp, flagged, out=np.zeros(len(tp)), where=flagged != 0)
        if tp[-1] == 0:
            warn("Nothing is truly positive, so recall counts as 1 at every threshold.", UserWarning)
        recall = tp / tp[-1] if tp[-1] else np.ones(len(tp))
        return np.append(precision[::-1], 1), np.append(recall[::-1], 0), thresholds[::-1]


def _rate(counts: Floats, kind: str, side: str) -> Floats:
    if counts[-1] > 0:
        return counts / float(counts[-1])
    warn(f"Nothing is truly {side}, so the {kind} positive rate is undefined, and is given as NaN.")
    return np.full(len(counts), np.nan)


def read_scores(y_score: Data, rows: int) -> NDArray[Any]:
    scores = read_finite(y_score, "y_score", from_text=False)
    require_rows(rows, scores, "y_score")
    return scores


def _read(truth: Labels, y_score: Data, pos_label: Label | None, sample_weight: Data) -> Ranking:
    if pos_label is None and not truth.has_usual_positive:
        raise ValueError("The labels in y_true are not 0/1 or −1/1, so pass pos_label to say which is positive.")
    scores = flat(read_scores(y_score, len(truth)), "y_score")
    weights = read_weights(sample_weight, len(truth), or_column=True)
    return Ranking.of(truth.rows_of(1 if pos_label is None else pos_label), scores, weights)


@checked()
def roc_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label | None = None,
    sample_weight: Data = None,
    drop_intermediate: bool = True,
) -> Curve:
    """False and true positive rates, and their thresholds from infinity down.

    `drop_intermediate` leaves out the points that lie midway between their neighbours.
    """
    return _read(read_labels(y_true, "y_true"), y_score, pos_label, sample_weight).roc_curve(drop_intermediate)


@checked()
def precision_recall_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label | None = None,
    sample_weight: Data = None,
    drop_intermediate: bool = False,
) -> Curve:
    """Precision, recall and their rising thresholds. A last point, of precision 1 and recall 0, has no threshold.

    `drop_intermediate` leaves out the points whose neighbours both have the same recall.
    """
    ranking = _read(read_labels(y_true, "y_true"), y_score, pos_label, sample_weight)
    return ranking.precision_recall_curve(drop_intermediate)


@checked()
def det_curve(
    y_true: Data,
    y_score: Data,
    pos_label: Label | None = None,
    sample_weight: Data = None,
    drop_intermediate: bool = False,
) -> Curve:
    """False positive and false negative rates, and their thresholds, rising from no misses to no false alarms."""
    truth = read_labels(y_true, "y_true")
    if len(truth.classes) != 2:
        raise ValueError(f"A DET curve needs two classes in y_true, which has {len(truth.classes)}.")
    steps = _read(truth, y_score, pos_label, sample_weight).steps().from_nobody()
    thresholds, tp, fp = steps.beside_positives() if drop_intermediate else steps
    shown = slice(max(int(fp.searchsorted(0, side="right")) - 1, 0), int(tp.searchsorted(tp[-1])) + 1)
    with np.errstate(all="ignore"):
        fpr, fnr = fp[shown] / fp[-1], (tp[-1] - tp[shown]) / tp[-1]
    warn_unless_finite([fpr[:1], fnr[:1]], "the positives or the negatives weigh nothing")
    return fpr[::-1], fnr[::-1], thresholds[shown][::-1]


@checked()
def auc(x: Data, y: Data) -> float:
    """The area under the straight lines through the points. `x` must only rise or only fall."""
    across, heights = (
        flat(read_numbers(*side), side[1]).astype(np.float64, copy=False) for side in ((x, "x"), (y, "y"))
    )
    if len(across) != len(heights) or len(across) < 2:
        raise ValueError(f"An area needs two or more points; x has {len(across)} values and y has {len(heights)}.")
    widths = np.diff(across)
    falls = bool((widths < 0).any())
    if falls and not (widths <= 0).all():
        raise ValueError("x both rises and falls, so the points do not make a curve with an area under it.")
    area = float((widths * (heights[1:] + heights[:-1])).sum()) / 2
    return -area if falls else area
