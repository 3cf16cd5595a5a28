"""Settle a classification tally's labels, then measure the model and the model-free guess."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from tallymark.analysis.results import Classification
from tallymark.catalogue.definitions import metrics_for, of_kind
from tallymark.catalogue.from_counts import measure_counts
from tallymark.catalogue.from_scores import ClassScores, Locate, cut_of, measure_scores, measure_top_two
from tallymark.catalogue.kinds import Definition, TopMetric
from tallymark.catalogue.names import find_metrics
from tallymark.catalogue.results import Measured
from tallymark.core.arrays import Floats
from tallymark.core.errors import ColumnError, DataError, OptionError
from tallymark.core.kernels import ClassificationTally, Confusion, ScoreTally, SortedScores
from tallymark.core.labels import Classes, settle
from tallymark.core.options import Options, Percent
from tallymark.core.text import Message
from tallymark.data import LabelRows, Reading
from tallymark.data.numbers.numerals import is_numeral
from tallymark.data.tables.profile import FEW_VALUES

DEFAULT_THRESHOLD = 0.5
_PERCENT_IN_NAME = re.compile(r"(?i)%|percent|pct|процент")


def evaluate_label_rows(
    rows: LabelRows, reading: Reading, options: Options, whole: Classification | None = None
) -> Classification:
    """A part of some `whole` keeps its classes and its threshold."""
    tally = ClassificationTally.of(rows.truth, rows.predicted, rows.scores, rows.weights, rows.column_labels)
    classes = whole.classes if whole else settle(tally.truth_amounts(), tally.model_amounts(), options.label_rules)
    return evaluate_classes(tally, classes, reading, options, partial(_first_row, rows, classes), whole)


def evaluate_classes(
    tally: ClassificationTally,
    classes: Classes,
    reading: Reading,
    options: Options,
    locate: Locate | None = None,
    whole: Classification | None = None,
) -> Classification:
    size, positive = len(classes.names), classes.positive
    support = np.zeros(size)
    for spelling, amount in tally.truth_amounts().items():
        support[classes.place(spelling)] += amount
    scores = settle_scores(tally.scores, tally.column_labels, classes, support, reading) if tally.scores else None

    threshold = whole.threshold if whole else threshold_of(scores, classes, reading, options)
    confusion = None
    if scores and positive is not None and threshold is not None:
        if size < 2:
            raise DataError("other_class_is_unknown", label=classes.names[0])
        confusion = scores.at_threshold(positive, threshold)
    elif tally.counts:
        confusion = Confusion.of(tally.counts, classes.place, size, classes.invalid)
    if positive is not None and options.positive is None:
        reading.inferred.add("positive")

    skip = options.undefined == "skip"
    measured, baseline = Measured(), Measured()
    metrics = metrics_for(options.beta, find_metrics(options.metric))
    if confusion:
        measured |= measure_counts(confusion, classes.names, positive, metrics.values(), skip)
        guess = replace(_always_commonest(support), invalid=classes.invalid)
        baseline |= measure_counts(guess, classes.names, positive, metrics.values(), skip)
    if scores:
        measured |= measure_scores(scores, positive, metrics.values(), locate)
        baseline |= guess_at_scores(scores, support, positive, tally.top_two is not None, metrics.values())
    if tally.top_two:
        hits = Confusion.of(tally.top_two, classes.place, size).outcomes.tp.sum()
        measured |= measure_top_two(hits, support.sum())
    cuts = {
        metric.name: cut
        for metric in of_kind(TopMetric, metrics.values())
        if scores and positive is not None and positive in scores.columns and (cut := cut_of(scores, positive, metric))
    }
    tied_rows = tally.tied_rows if threshold is None else 0
    return Classification(
        reading,
        measured,
        baseline,
        classes,
        support,
        confusion,
        scores,
        threshold,
        options.beta,
        skip,
        tied_rows,
        metrics=metrics,
        cuts=cuts,
    )


def settle_scores(
    tally: ScoreTally, column_labels: tuple[str, ...], classes: Classes, support: Floats, reading: Reading
) -> ClassScores:
    parts: list[list[SortedScores]] = [[] for _ in classes.names]
    for spelling, part in tally.by_truth.items():
        parts[classes.place(spelling)].append(part)
    nothing = SortedScores(next(iter(tally.by_truth.values())).values[:, :0])
    by_class = [SortedScores.merging(found) if found else nothing for found in parts]
    in_truth = [classes.names[place] for place in np.flatnonzero(support)]

    if not column_labels:
        # Beside predicted labels a third class may stand, so long as the truth lacks it.
        if len(in_truth if "predicted" in reading.columns and classes.positive is not None else classes.names) > 2:
            raise DataError("score_needs_two_classes", _as_forecast(classes, reading), labels=classes.names)
        if classes.positive is None:
            # The score is likelier to be the class's that gets the higher ones.
            highest = np.argmax([float(part.values[0, len(part) // 2]) if len(part) else -np.inf for part in by_class])
            raise _which_is_positive(classes, int(highest))
        return ClassScores(classes.names, by_class, {classes.positive: 0}, classes.is_reversed)

    places = [classes.place(label) for label in column_labels]
    columns = {place: column for column, place in enumerate(places)}
    if len(columns) < len(places):
        raise ColumnError("two_columns_for_class", label=classes.names[max(places, key=places.count)])
    if lacking := [name for name in in_truth if classes.place(name) not in columns]:
        raise ColumnError("class_without_column", labels=lacking, have=column_labels)
    return ClassScores(classes.names, by_class, columns)


def threshold_of(scores: ClassScores | None, classes: Classes, reading: Reading, options: Options) -> float | None:
    """The threshold from which the matrix comes; None where it has another source, or none."""
    if scores is None:
        if options.threshold is not None:
            raise OptionError("threshold_without_score")
        return None
    if "predicted" in reading.columns:
        return None
    if options.threshold is not None:
        if len(classes.names) > 2:
            raise OptionError("threshold_needs_two_classes", labels=classes.names)
        if classes.positive is None:
            raise _which_is_positive(classes, int(np.argmin([part.total for part in scores.by_class])))
        return in_scores_units(options.threshold, scores, reading)
    if scores.has_probabilities:
        return None
    # The bands of --bins need not start at 50.
    is_named_percent = _is_named_percent(reading) and are_percents(scores, reading) and options.bins is None
    if not (scores.in_unit_range or is_named_percent):
        return None
    reading.inferred.add("threshold")
    return in_scores_units(Percent(DEFAULT_THRESHOLD), scores, reading)


def are_percents(scores: ClassScores, reading: Reading) -> bool:
    """Whether they lie from 0 to 100, and are more than probabilities that overshoot 1 a little."""
    lowest, highest = scores.bounds
    return lowest >= 0 and (1 if _is_named_percent(reading) else 2) < highest <= 100


def in_scores_units(threshold: float, scores: ClassScores, reading: Reading) -> float:
    """50% is 0.5 among probabilities, and 50 among percents."""
    return threshold.points if isinstance(threshold, Percent) and are_percents(scores, reading) else float(threshold)


def _is_named_percent(reading: Reading) -> bool:
    return _PERCENT_IN_NAME.search(reading.columns.get("score") or "") is not None


def _which_is_positive(classes: Classes, likeliest: int) -> OptionError:
    labels = classes.names[: classes.count]
    return OptionError("positive_is_unknown", {"positive": classes.names[likeliest]}, labels=labels)


def _always_commonest(support: Floats) -> Confusion:
    rows = np.flatnonzero(support)
    return Confusion(len(support), rows, np.full_like(rows, support.argmax()), support[rows])


def guess_at_scores(
    scores: ClassScores, support: Floats, positive: int | None, with_top_two: bool, metrics: Iterable[Definition] = ()
) -> Measured:
    guess = measure_scores(_always_the_shares(scores, support), positive, metrics)
    return guess | measure_top_two(np.sort(support)[-2:].sum(), support.sum()) if with_top_two else guess


def _always_the_shares(scores: ClassScores, support: Floats) -> ClassScores:
    shares = support[sorted(scores.columns, key=scores.columns.__getitem__), np.newaxis] / support.sum()
    by_class = [
        SortedScores(shares, np.full(shares.shape, amount)) if amount else SortedScores(shares[:, :0])
        for amount in support
    ]
    return ClassScores(scores.names, by_class, scores.columns)


def _first_row(rows: LabelRows, classes: Classes, place: int, column: int, value: float) -> tuple[int, Message] | None:
    if rows.scores is None:
        return None
    in_class = np.array([classes.find(spelling) == place for spelling in rows.truth.spellings])
    return rows.place(int((in_class[rows.truth.codes] & (rows.scores[column] == value)).argmax()))


def _as_forecast(classes: Classes, reading: Reading) -> dict[str, str | None] | None:
    """Some tools call a forecast its score."""
    score = reading.columns.get("score")
    are_quantities = len(classes.names) > FEW_VALUES and all(map(is_numeral, classes.names))
    if score is None or "predicted" in reading.columns or not are_quantities:
        return None
    return {"score": None, "predicted": score, "task": "regression"}
