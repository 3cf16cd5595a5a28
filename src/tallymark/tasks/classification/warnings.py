"""Where a right number of a classification would mislead. Each warning has a code, and says what to do."""

import math
import re
from collections.abc import Iterator

import numpy as np

from tallymark.catalogue.calibration import Calibration
from tallymark.catalogue.definitions import ACCURACY, BALANCED_ACCURACY, MACRO_ROC_AUC, ROC_AUC, of_kind
from tallymark.catalogue.kinds import Definition, TopMetric
from tallymark.catalogue.scores import ScoreColumns
from tallymark.core.kernels import Confusion
from tallymark.core.labels import number_in
from tallymark.core.options import CONFIDENCE, Options, Percent
from tallymark.core.prices import OUTCOME_NAMES
from tallymark.core.text import Choice, Message, Notice
from tallymark.data.parts.summary import ScoreFacts
from tallymark.data.rows.task import are_near_misses
from tallymark.data.tables.joined_labels import about_joined_labels
from tallymark.data.tables.profile import FEW_VALUES
from tallymark.tasks.averages import about_averages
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
    yield from _about_prices(result)
    if options.task is None:
        yield from about_joined_labels(result.classes.names)
    if binning := result.binning:
        yield Notice.of(
            "scores_in_bins",
            bins=binning.bins,
            low=math.floor(binning.low * 1e6) / 1e6,
            high=math.ceil(binning.high * 1e6) / 1e6,
        )
    if result.calibration and result.calibration.is_poor:
        yield _about_calibration(result.calibration)
    if result.confusion:
        yield from _about_answers(result, result.confusion, options)
        yield from _about_matrix(result, result.confusion, round(facts.tied_rows) if facts else 0)
        yield from about_averages(result)


def weighs_unlike_rows(result: Classification) -> bool:
    """The top 100 of rows that weigh a hundred each is a single row."""
    return result.reading.weighted and not math.isclose(result.total, result.cases, rel_tol=0.1)


def _about_tops(result: Classification) -> Iterator[Notice]:
    for metric in of_kind(TopMetric, result.metrics.values()):
        if not metric.top.is_share and weighs_unlike_rows(result):
            mean = result.total / result.cases
            yield Notice.of("top_is_weight.metric", name=metric.words("title"), top=metric.top.amount, mean=mean)


def _about_prices(result: Classification) -> Iterator[Notice]:
    """A column may be on record for the other class alone, or may show payments with a minus."""
    if not (result.prices and result.price_sums):
        return
    for index, outcome in enumerate(OUTCOME_NAMES):
        column, total = result.prices.columns.get(outcome), result.price_sums.by_class[index]
        if column is not None and not total:
            yield Notice.of("price_column_is_zero", column=column, outcome=outcome.upper())
        elif column is not None and outcome in ("fp", "fn") and total * result.prices[outcome] < 0:
            yield Notice.of("mistakes_earn_money", column=column, outcome=outcome.upper(), name=outcome)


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
            yield Notice.of("may_be_quantities", classes=len(names)).offering({"task": "regression"})
            return
    called = confusion.outcomes.fp[: result.classes.count] * (result.support[: result.classes.count] == 0)
    is_expected = options.labels is not None or np.count_nonzero(result.support) == 1 == len(names) - 1
    if called.any() and not is_expected and not reading.probability_columns:
        strays = [names[index] for index in np.argsort(-called, kind="stable")[: np.count_nonzero(called)]]
        details = {"count": len(strays), "labels": strays, "share": called.sum() / confusion.total}
        bare = {_bare(name): name for name, amount in zip(names, result.support, strict=True) if amount}
        twins = [f"{stray}={bare[_bare(stray)]}" for stray in strays if _bare(stray) in bare]
        example = Message("warnings.label_not_in_truth.such_as", pair=twins[0]) if twins else ""
        choices: list[Choice] = [*([{"map": twins}] if twins else []), {"invalid": "wrong"}]
        yield Notice.of("label_not_in_truth.found", example=example, **details).offering(*choices)


def _bare(label: str) -> str:
    return re.sub(r"[\W_]", "", label.lower().replace("ё", "е"))


def _about_calibration(calibration: Calibration) -> Notice:
    if calibration.has_large_gap:
        return Notice.of("poorly_calibrated.gap", points=round(100 * calibration.error, 1))
    return Notice.of("poorly_calibrated.ratio", counts=counts_in_words(calibration))


def counts_in_words(calibration: Calibration) -> Message:
    """Observed against expected, for the rarer of the two outcomes."""
    observed, expected, key = calibration.observed, calibration.expected, "counts"
    if observed + expected > calibration.total:
        observed, expected, key = calibration.total - observed, calibration.total - expected, "counts_of_rest"
    key += "_likeliest" if calibration.label is None else ""
    return Message(f"calibration.{key}", observed=observed, expected=roughly(expected), label=calibration.label)


def roughly(expected: float) -> float:
    """An expected number of cases, without the digits that would only suggest that it is exact."""
    return round(expected) if expected >= 10 else float(f"{expected:.2g}")


def _against_no_model(result: Classification) -> Iterator[Notice]:
    """A model may be less accurate than the commonest answer and still be useful, and the words must say which."""
    if result.cost is not None and result.cost >= (guess := min(result.plain_costs)):
        yield Notice.of("below_baseline.cost", cost=result.cost, guess=guess)
        return
    accuracy, guess = (side.overall[ACCURACY.name].number or 0 for side in (result.measured, result.baseline))
    if accuracy > guess + _ROUNDING:
        return
    details = {"accuracy": accuracy, "guess": guess, "label": result.commonest_label}
    if result.cost is not None:
        yield Notice.of("below_baseline.but_cheaper", **details)
        return
    for key, metric in (("but_useful", BALANCED_ACCURACY), ("but_ranks", ROC_AUC), ("but_ranks", MACRO_ROC_AUC)):
        if _beats_guess(result, metric):
            value, chance = (side.overall[metric.name].number for side in (result.measured, result.baseline))
            yield Notice.of(f"below_baseline.{key}", value=value, chance=chance, **details)
            return
    yield Notice.of("below_baseline.classes", **details)


def _beats_guess(result: Classification, metric: Definition) -> bool:
    """By more than chance. With no intervals, the margin is the most that a share of the rarest class can vary."""
    if metric.name not in result.measured.overall:
        return False
    value, guess = (side.overall[metric.name].number for side in (result.measured, result.baseline))
    if value is None or guess is None:
        return False
    interval = result.interval(metric)
    return (
        interval.bounds[0] if interval and interval.bounds else value - 0.5 / math.sqrt(result.size.rarer()[1])
    ) > guess


def _about_matrix(result: Classification, confusion: Confusion, tied_rows: int) -> Iterator[Notice]:
    yield from _against_no_model(result)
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


def _about_scores(
    result: Classification, scores: ScoreColumns, facts: ScoreFacts, options: Options
) -> Iterator[Notice]:
    lowest, highest = scores.bounds
    if result.confusion is None:
        yield Notice.of("no_threshold", lowest=lowest, highest=highest)
    elif options.threshold is not None and result.threshold is None:
        yield Notice.of("threshold_not_used").offering({"predicted": None})
    elif _may_be_share(options.threshold, scores, result):
        points = Percent(options.threshold or 0).points
        yield Notice.of("threshold_may_be_share", threshold=options.threshold, highest=highest, points=points)
    if facts.hard_values and len(facts.hard_values) <= 2:
        yield Notice.of("hard_labels_as_scores")
    elif _may_be_confidence(result, scores, options):
        notice = Notice.of(
            "score_may_be_confidence.high", label=result.positive_label, half=0.5 if highest <= 1 else 50
        )
        yield notice.offering({"score_of": CONFIDENCE})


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
        interval = result.interval(ROC_AUC)
        may_be_luck = interval and interval.bounds and interval.bounds[1] >= 0.5
        luck = Message("warnings.auc_below_half.luck") if may_be_luck else ""
        details = {"area": overall.number, "label": result.positive_label, "luck": luck}
        others = [name for name in result.classes.names[: result.classes.count] if name != result.positive_label]
        notice = Notice.of(result.worded("auc_below_half.score"), **details)
        if "score" in result.reading.columns and not (result.classes.is_reversed or result.reading.score_is_confidence):
            notice = notice.offering(*({"positive": result.positive_label, "score_of": name} for name in others))
        yield notice
    elif by_class and len(indices := np.flatnonzero(by_class.numbers < 0.5 - _ROUNDING)):
        yield Notice.of("auc_below_half.classes", labels=[result.classes.names[index] for index in indices])
