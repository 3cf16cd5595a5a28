"""Where a right number of a classification would mislead. Each warning has a code, and says what to do."""

import math
import re
from collections.abc import Iterator

import numpy as np

from tallymark.catalogue.definitions import ACCURACY, ROC_AUC, of_kind
from tallymark.catalogue.kinds import TopMetric
from tallymark.catalogue.scores import ScoreColumns
from tallymark.core.kernels import Confusion
from tallymark.core.labels import number_in
from tallymark.core.options import Options, Percent
from tallymark.core.text import Message, Notice
from tallymark.data.parts.summary import ScoreFacts
from tallymark.data.rows.task import are_near_misses
from tallymark.data.tables.profile import FEW_VALUES
from tallymark.tasks.classification.settling import are_percents
from tallymark.tasks.results import Classification

# Two values this close differ only by the order in which floats were added.
_ROUNDING = 1e-12
# Fewer scores may all be over a half by chance.
_FEWEST_HIGH_SCORES = 10
# Scores that stay under this may be logits or ratings, for which a threshold under 1 is ordinary.
_SURELY_PERCENTS = 20


def warnings_for(
    result: Classification, scores: ScoreColumns | None, facts: ScoreFacts | None, options: Options
) -> Iterator[Notice]:
    yield from result.classes.notices
    if np.count_nonzero(result.support) == 1:
        yield Notice.of("one_class", label=result.commonest_label)
    if scores and facts:
        yield from _about_scores(result, scores, facts, options)
    yield from _about_areas(result)
    yield from _about_tops(result)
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
        yield from _about_answers(result, result.confusion, options)
        yield from _about_matrix(result, result.confusion, round(facts.tied_rows) if facts else 0)
        yield from _about_averages(result)


def _about_tops(result: Classification) -> Iterator[Notice]:
    """The top 100 of rows that weigh a hundred each is a single row."""
    mean_weight = result.total / result.cases
    if not result.reading.weighted or math.isclose(mean_weight, 1, rel_tol=0.1):
        return
    for metric in of_kind(TopMetric, result.metrics.values()):
        if not metric.top.is_share:
            yield Notice.of("top_is_weight", name=metric.name, top=metric.top.amount, mean=mean_weight)


def _about_answers(result: Classification, confusion: Confusion, options: Options) -> Iterator[Notice]:
    """Predicted labels may not be the classes that they were taken for."""
    names, reading = result.classes.names, result.reading
    if "predicted" not in reading.columns:
        return
    numbers = [number_in(name) for name in names]
    if "task" in reading.inferred and options.task_of_metrics is None and None not in numbers and len(names) > 2:
        values = np.array(numbers)
        is_near = len(names) > 3 and are_near_misses(
            values[confusion.rows], values[confusion.columns], confusion.amounts
        )
        # Class codes run from 0 or 1 with few gaps.
        is_sparse = np.ptp(values) > 2 * len(names) and not result.support.all()
        # The Russian for a forecast is also the usual word for any prediction, so it says less.
        name = (reading.columns["predicted"] or "").lower()
        if is_near or is_sparse or "forecast" in name or ("прогноз" in name and len(names) > 3):
            yield Notice.of("may_be_quantities", classes=len(names))
            return
    called = confusion.outcomes.fp[: result.classes.count] * (result.support[: result.classes.count] == 0)
    is_expected = options.labels is not None or np.count_nonzero(result.support) == 1 == len(names) - 1
    if called.any() and not is_expected and not reading.probability_columns:
        strays = [names[index] for index in np.argsort(-called, kind="stable")[: np.count_nonzero(called)]]
        details = {"count": len(strays), "labels": strays, "share": called.sum() / confusion.total}
        bare = {_bare(name): name for name, amount in zip(names, result.support, strict=True) if amount}
        twins = [f"{stray}={bare[_bare(stray)]}" for stray in strays if _bare(stray) in bare]
        example = Message("warnings.label_not_in_truth.such_as", pair=twins[0]) if twins else ""
        yield Notice.of("label_not_in_truth.found", example=example, **details)


def _bare(label: str) -> str:
    return re.sub(r"[\W_]", "", label.lower())


def _about_matrix(result: Classification, confusion: Confusion, tied_rows: int) -> Iterator[Notice]:
    accuracy, guess = (side.overall[ACCURACY.name].number or 0 for side in (result.measured, result.baseline))
    if accuracy <= guess + _ROUNDING:
        yield Notice.of("below_baseline.classes", accuracy=accuracy, guess=guess, label=result.commonest_label)
    tp, fp, fn, _ = confusion.outcomes
    if never := [result.classes.names[index] for index in np.flatnonzero((tp + fp == 0) & (fn > 0))]:
        yield Notice.of(f"class_never_predicted.{'labels' if result.threshold is None else 'threshold'}", labels=never)
    in_truth, rows = np.count_nonzero(result.support), result.reading.rows_used or 0
    is_row_by_row = "truth" in result.reading.columns and "count" not in result.reading.columns
    if is_row_by_row and in_truth > max(FEW_VALUES, rows / 2):
        yield Notice.of("many_classes", classes=in_truth, rows=rows)
    # Between two classes a tie goes to the positive one by rule, as at a threshold.
    if tied_rows and result.threshold is None and (result.classes.positive is None or result.task == "multiclass"):
        yield Notice.of("tied_probabilities", rows=tied_rows)


def _about_averages(result: Classification) -> Iterator[Notice]:
    gaps = [
        Message("warnings.gap", metric=name, labels=[result.classes.names[at] for at in indices])
        for name, indices in result.measured.gaps_in_averages.items()
    ]
    if gaps:
        yield Notice.of(f"undefined_in_average.{'skip' if result.skip_undefined else 'zero'}", gaps=gaps)


def _about_scores(
    result: Classification, scores: ScoreColumns, facts: ScoreFacts, options: Options
) -> Iterator[Notice]:
    lowest, highest = scores.bounds
    if result.confusion is None:
        yield Notice.of("no_threshold", lowest=lowest, highest=highest)
    elif options.threshold is not None and result.threshold is None:
        yield Notice.of("threshold_not_used")
    elif _may_be_share(options.threshold, scores, result):
        points = Percent(options.threshold or 0).points
        yield Notice.of("threshold_may_be_share", threshold=options.threshold, highest=highest, points=points)
    if facts.hard_values and len(facts.hard_values) <= 2:
        yield Notice.of("hard_labels_as_scores")
    elif _may_be_confidence(result, scores, options):
        yield Notice.of("score_may_be_confidence.high", label=result.positive_label, half=0.5 if highest <= 1 else 50)


def _may_be_share(threshold: float | None, scores: ScoreColumns, result: Classification) -> bool:
    """Whether a threshold such as 0.5 meets scores that are in percent."""
    if threshold is None or isinstance(threshold, Percent) or not 0 < threshold < 1:
        return False
    return are_percents(scores, result.reading) and scores.bounds[1] > _SURELY_PERCENTS


def _may_be_confidence(result: Classification, scores: ScoreColumns, options: Options) -> bool:
    """The confidence in the likelier of two classes is never under a half."""
    lowest, highest = scores.bounds
    if scores.has_probabilities or options.score_of is not None or "score_of" in result.reading.inferred:
        return False
    if not (0.5 <= lowest <= highest <= 1 or 50 <= lowest <= highest <= 100):
        return False
    if "predicted" in result.reading.columns and result.confusion:
        tp, fp, _, _ = result.confusion.outcomes
        return bool(np.count_nonzero(tp + fp) > 1)
    return bool(result.cases >= _FEWEST_HIGH_SCORES and np.count_nonzero(result.support) > 1)


def _about_areas(result: Classification) -> Iterator[Notice]:
    overall, by_class = result.measured.overall.get(ROC_AUC.name), result.measured.by_class.get(ROC_AUC.name)
    if overall and overall.number is not None and overall.number < 0.5 - _ROUNDING:
        yield Notice.of(result.worded("auc_below_half.score"), area=overall.number, label=result.positive_label)
    elif by_class and len(indices := np.flatnonzero(by_class.numbers < 0.5 - _ROUNDING)):
        yield Notice.of("auc_below_half.classes", labels=[result.classes.names[index] for index in indices])
