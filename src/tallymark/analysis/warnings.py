"""Where a right number would mislead. Each warning has a code, and says what to do."""

import math
from collections.abc import Iterator

import numpy as np

from tallymark.analysis.results import Classification, Evaluation, Regression
from tallymark.catalogue.definitions import ACCURACY, MAPE, R2, ROC_AUC, WAPE
from tallymark.catalogue.from_scores import ClassScores
from tallymark.inference.results import Intervals
from tallymark.options import Options
from tallymark.sources.profile import FEW_VALUES
from tallymark.tallies import Confusion
from tallymark.text import Message, Notice

# Two values this close differ only by the order in which floats were added.
_ROUNDING = 1e-12


def warnings_for(result: Evaluation, options: Options) -> Iterator[Notice]:
    yield from result.reading.notices
    yield from _about_regression(result) if isinstance(result, Regression) else _about_classes(result, options)
    if worse := [segment.name or Message("segments.blank") for segment in result.segments if segment.shortfalls]:
        yield Notice.of("segment_is_worse", segments=worse)
    if result.intervals:
        yield from _about_intervals(result, result.intervals)


def _about_intervals(result: Evaluation, intervals: Intervals) -> Iterator[Notice]:
    defined = [name for name, value in result.measured.overall.items() if value.finite is not None]
    if any(intervals.of(name, None).falls_short for name in defined):
        yield Notice.of("small_sample")


def _about_classes(result: Classification, options: Options) -> Iterator[Notice]:
    yield from result.classes.notices
    if np.count_nonzero(result.support) == 1:
        yield Notice.of("one_class", label=result.commonest_label)
    if result.scores:
        yield from _about_scores(result, result.scores, options)
    yield from _about_areas(result)
    if binning := result.binning:
        yield Notice.of(
            "scores_in_bins",
            bins=binning.bins,
            low=math.floor(binning.low * 1e6) / 1e6,
            high=math.ceil(binning.high * 1e6) / 1e6,
        )
    if result.calibration and result.calibration.is_poor:
        yield Notice.of("poorly_calibrated", error=result.calibration.error)
    if result.confusion:
        yield from _about_matrix(result, result.confusion)
        yield from _about_averages(result)


def _about_matrix(result: Classification, confusion: Confusion) -> Iterator[Notice]:
    accuracy, guess = (side.overall[ACCURACY.name].number or 0 for side in (result.measured, result.baseline))
    if accuracy <= guess + _ROUNDING:
        yield Notice.of("below_baseline.classes", accuracy=accuracy, guess=guess, label=result.commonest_label)
    tp, fp, fn, _ = confusion.outcomes
    if never := [result.classes.names[place] for place in np.flatnonzero((tp + fp == 0) & (fn > 0))]:
        yield Notice.of(f"class_never_predicted.{'labels' if result.threshold is None else 'threshold'}", labels=never)
    in_truth, rows = np.count_nonzero(result.support), result.reading.rows_used or 0
    is_row_by_row = "truth" in result.reading.columns and "count" not in result.reading.columns
    if is_row_by_row and in_truth > max(FEW_VALUES, rows / 2):
        yield Notice.of("many_classes", classes=in_truth, rows=rows)
    # Between two classes a tie goes to the positive one by rule, as at a threshold.
    if result.tied_rows and (result.classes.positive is None or result.task == "multiclass"):
        yield Notice.of("tied_probabilities", rows=result.tied_rows)


def _about_averages(result: Classification) -> Iterator[Notice]:
    gaps = [
        Message("warnings.gap", metric=name, labels=[result.classes.names[at] for at in places])
        for name, places in result.measured.gaps_in_averages.items()
    ]
    if gaps:
        yield Notice.of(f"undefined_in_average.{'skip' if result.skip_undefined else 'zero'}", gaps=gaps)


def _about_scores(result: Classification, scores: ClassScores, options: Options) -> Iterator[Notice]:
    lowest, highest = scores.bounds
    if result.confusion is None:
        yield Notice.of("no_threshold", lowest=lowest, highest=highest)
    elif options.threshold is not None and result.threshold is None:
        yield Notice.of("threshold_not_used")
    if _only_hard_labels(scores, lowest, highest):
        yield Notice.of("hard_labels_as_scores")
    elif result.threshold is None and result.confusion and not scores.has_probabilities:
        tp, fp, _, _ = result.confusion.outcomes
        if lowest >= 0.5 and highest <= 1 and np.count_nonzero(tp + fp) > 1:
            yield Notice.of("score_may_be_confidence", label=result.positive_label)


def _only_hard_labels(scores: ClassScores, lowest: float, highest: float) -> bool:
    if not {lowest, highest} <= {-1, 0, 1}:
        return False
    lines = (line for part in scores.by_class for line in part.values)
    return not any(line.searchsorted(lowest, "right") < line.searchsorted(highest, "left") for line in lines)


def _about_areas(result: Classification) -> Iterator[Notice]:
    overall, by_class = result.measured.overall.get(ROC_AUC.name), result.measured.by_class.get(ROC_AUC.name)
    if overall and overall.number is not None and overall.number < 0.5 - _ROUNDING:
        yield Notice.of("auc_below_half.score", area=overall.number, label=result.positive_label)
    elif by_class and len(places := np.flatnonzero(by_class.numbers < 0.5 - _ROUNDING)):
        yield Notice.of("auc_below_half.classes", labels=[result.classes.names[place] for place in places])


def _about_regression(result: Regression) -> Iterator[Notice]:
    r2, mape, wape = (result.measured.overall[metric.name].number for metric in (R2, MAPE, WAPE))
    if r2 is not None and r2 <= _ROUNDING:
        yield Notice.of("below_baseline.values", mean=result.mean_truth)
    # WAPE is MAPE with each row weighted by its truth, so a wide gap between them comes from the small truths.
    if mape and wape and mape > max(2 * wape, 0.01) and result.smallest_size < result.mean_size / 10:
        yield Notice.of("mape_near_zero", mape=mape, wape=wape, smallest=result.smallest_size)
