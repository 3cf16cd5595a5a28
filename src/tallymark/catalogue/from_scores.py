"""Measure the metrics of scores and class probabilities from sorted scores."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallymark.catalogue.definitions import OVO_ROC_AUC, ROC_AUC, TOP_2_ACCURACY, of_kind
from tallymark.catalogue.kinds import OUTCOMES, Average, Definition, LossMetric, P, RankingMetric, TopMetric, Y
from tallymark.catalogue.ranking import RankSums, at_every_score, pairwise_areas, rank_sums
from tallymark.catalogue.results import ClassValues, Cut, Measured, Value
from tallymark.core.arrays import Floats
from tallymark.core.formula import Aggregate, compute
from tallymark.core.kernels import Confusion, Moments, SortedScores
from tallymark.core.text import Message

# Given a true class, a score column and a value, names the first such row with its order; None if it cannot.
Locate = Callable[[int, int, float], tuple[int, Message] | None]


@dataclass(frozen=True, eq=False)
class ClassScores:
    """Sorted scores for each settled class, empty where the truth lacks it."""

    names: Sequence[str]
    by_class: Sequence[SortedScores]
    # The score column of each class that has one: the positive class alone, or all with class probabilities.
    columns: dict[int, int]
    # Whether the one score is the other class's, so that low scores point to the positive one.
    is_reversed: bool = False

    def oriented(self, scores: Any) -> Any:
        """From the file's own units to numbers that grow with the positive class, or back. Both ways are exact."""
        return 0 - scores if self.is_reversed else scores

    @property
    def has_probabilities(self) -> bool:
        return len(self.columns) > 1

    @property
    def bounds(self) -> tuple[float, float]:
        filled = [scores.values for scores in self.by_class if len(scores)]
        return min(float(part[:, 0].min()) for part in filled), max(float(part[:, -1].max()) for part in filled)

    @property
    def in_unit_range(self) -> bool:
        lowest, highest = self.bounds
        return lowest >= 0 and highest <= 1

    def against_rest(self, place: int) -> tuple[SortedScores, SortedScores]:
        """The class's own column, `oriented`, for its rows and for all others."""
        lines = self.oriented_lines(place)
        nothing = SortedScores(lines[place].values[:, :0])
        return lines[place], SortedScores.merging([nothing, *lines[:place], *lines[place + 1 :]])

    def at_threshold(self, positive: int, threshold: float) -> Confusion:
        """For two classes."""
        matrix = np.array([line.split(self.oriented(threshold)) for line in self.oriented_lines(positive)])
        return Confusion.of_matrix(matrix if positive == 1 else matrix[:, ::-1])

    def oriented_lines(self, place: int) -> list[SortedScores]:
        lines = [scores.column(self.columns[place]) for scores in self.by_class]
        return [line.negated() for line in lines] if self.is_reversed else lines


def measure_scores(
    scores: ClassScores, positive: int | None, metrics: Iterable[Definition], locate: Locate | None = None
) -> Measured:
    measured = Measured()
    if positive is not None and positive in scores.columns:
        measured.overall.update(_ranking(scores, positive))
        for metric in of_kind(TopMetric, metrics):
            sizes = [side.total for side in scores.against_rest(positive)]
            value = Value.undefined("top_exceeds_rows", top=metric.top.amount, total=sum(sizes))
            if cut := cut_of(scores, positive, metric):
                number = compute(metric.expression, dict(zip(OUTCOMES, cut.outcomes(*sizes), strict=True)))
                value = Value.undefined("never_true", label=scores.names[positive])
                value = Value.of(number, metric.bounds) if math.isfinite(number) else value
            measured.overall[metric.name] = value
    for loss in of_kind(LossMetric):
        measured.overall[loss.name] = _loss(loss, scores, positive, locate)
    return measured | _class_areas(scores) if scores.has_probabilities else measured


def cut_of(scores: ClassScores, positive: int, metric: TopMetric) -> Cut | None:
    ranked, tp, fp = at_every_score(*scores.against_rest(positive))
    tp, fp = np.append(0, tp), np.append(0, fp)
    if (flagged := metric.top.of(tp[-1] + fp[-1])) > (tp[-1] + fp[-1]) * (1 + 1e-12):
        return None
    at = int((tp + fp).searchsorted(flagged * (1 - 1e-12))) - 1
    tied = tp[at + 1] - tp[at], fp[at + 1] - fp[at]
    score = scores.oriented(float(str(ranked[at])))
    return Cut(score, tp[at], fp[at], *tied, min((flagged - tp[at] - fp[at]) / sum(tied), 1))


def measure_top_two(hits: float, total: float) -> Measured:
    return Measured({TOP_2_ACCURACY.name: Value.of(hits / total, TOP_2_ACCURACY.bounds)})


def _ranking(scores: ClassScores, positive: int) -> dict[str, Value]:
    positives, negatives = scores.against_rest(positive)
    sums = rank_sums(positives, negatives) if len(positives) else None
    return ranking_values(sums, len(negatives) > 0, scores.names[positive])


def ranking_values(sums: RankSums | None, has_negatives: bool, label: str) -> dict[str, Value]:
    if sums is None:
        return {metric.name: Value.undefined("never_true", label=label) for metric in of_kind(RankingMetric)}
    return {
        metric.name: Value.undefined("always_true", label=label)
        if metric.needs_negatives and not has_negatives
        else Value.of(metric.procedure(sums), metric.bounds)
        for metric in of_kind(RankingMetric)
    }


def _loss(loss: LossMetric, scores: ClassScores, positive: int | None, locate: Locate | None) -> Value:
    if not scores.in_unit_range:
        lowest, highest = scores.bounds
        return Value.undefined("not_probabilities", lowest=lowest, highest=highest)
    total = sum(part.total for part in scores.by_class)
    mean = Aggregate("mean", loss.term)
    result, certain_misses = 0.0, []
    for place, part in enumerate(scores.by_class):
        for columns, outcome, share in loss_terms(loss, scores, place, positive) if len(part) else ():
            weights = None if part.weights is None else part.weights[columns].ravel()
            moments = Moments.of([mean], {P: part.values[columns].ravel(), Y: outcome}, weights)
            term = moments.value(mean) * (moments.weight / total) * share
            result += term
            if math.isinf(term):
                certain_misses.append((place, columns.start, 1 - outcome))
    if not certain_misses:
        return Value.of(result, loss.bounds)
    rows = [(found, miss[0]) for miss in certain_misses if locate and (found := locate(*miss))]
    if not rows:
        return Value(math.inf, Message("reasons.certain_and_wrong", label=scores.names[certain_misses[0][0]]))
    (_, row), place = min(rows, key=lambda pair: pair[0][0])
    return Value(math.inf, Message("reasons.certain_and_wrong_in_row", row=row, label=scores.names[place]))


def loss_terms(
    loss: LossMetric, scores: ClassScores, place: int, positive: int | None
) -> Iterable[tuple[slice, float, float]]:
    """For the rows of one true class: which columns enter the loss, with what outcome, and in what share."""
    two_classes = len(scores.columns) <= 2
    if positive in scores.columns and (not scores.has_probabilities or (loss.every_column and two_classes)):
        column = scores.columns[positive]
        yield slice(column, column + 1), float((place == positive) != scores.is_reversed), 1
        return
    # Two columns tell one error twice, so their sum is halved to the binary form.
    share = 0.5 if loss.every_column and two_classes else 1
    own = scores.columns[place]
    yield slice(own, own + 1), 1.0, share
    if loss.every_column:
        others = slice(0, own), slice(own + 1, len(scores.columns))
        yield from ((columns, 0.0, share) for columns in others if columns.start < columns.stop)


def _class_areas(scores: ClassScores) -> Measured:
    def of_pairs(present: list[int]) -> Floats:
        return pairwise_areas(
            [scores.by_class[place] for place in present], [scores.columns[place] for place in present]
        )

    return class_areas(scores.names, np.array([part.total for part in scores.by_class]), of_pairs)


def class_areas(names: Sequence[str], support: Floats, of_pairs: Callable[[list[int]], Floats]) -> Measured:
    """ROC-AUC of each class against the rest, its averages, and Hand and Till's mean over pairs of classes."""
    present: list[int] = np.flatnonzero(support).tolist()
    averages = [average for average in of_kind(Average) if average.base is ROC_AUC]
    numbers = np.full(len(names), np.nan)
    reasons = {
        place: Message("reasons.never_true", label=name) for place, name in enumerate(names) if not support[place]
    }
    if len(present) == 1:
        reasons[present[0]] = reason = Message("reasons.always_true", label=names[present[0]])
        overall = {metric.name: Value(None, reason) for metric in (*averages, OVO_ROC_AUC)}
        return Measured(overall, {ROC_AUC.name: ClassValues(numbers, reasons)})

    areas, sizes = of_pairs(present), support[present]
    others = ~np.eye(len(present), dtype=bool)
    numbers[present] = np.average(areas, axis=1, weights=others * sizes).clip(0, 1)
    overall = {
        average.name: Value.of(
            np.average(numbers[present], weights=sizes if average.how == "weighted" else None), (0, 1)
        )
        for average in averages
    }
    overall[OVO_ROC_AUC.name] = Value.of(areas[others].mean(), OVO_ROC_AUC.bounds)
    return Measured(overall, {ROC_AUC.name: ClassValues(numbers, reasons)})
