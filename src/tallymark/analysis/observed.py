"""One model's rows in the form that inference takes: settled classes, and a family of metrics for each kind."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tallymark.analysis.results import Classification, Regression
from tallymark.catalogue.by_row import row_losses, top_two_places, true_class_ranks
from tallymark.catalogue.definitions import AVERAGE_PRECISION, CATALOGUE, GINI, OVO_ROC_AUC, ROC_AUC
from tallymark.catalogue.from_scores import ClassScores
from tallymark.catalogue.kinds import Average, Definition, LossMetric
from tallymark.catalogue.over_classes import OverClasses
from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels.parallel import BLOCK, in_blocks
from tallymark.data import LabelRows, Rows, ValueRows
from tallymark.stats.ranking import PrecisionStatistic, Steps, area_influence, pairwise_influence
from tallymark.stats.sample import Columns, Sample
from tallymark.stats.statistics import LabelStatistic, RegressionStatistic, RowMeans, Statistic


class Family(NamedTuple):
    """The columns on which some metrics depend, and their statistic on those columns, merged or not."""

    columns: Columns
    statistic: Callable[[Sample, Columns], Statistic]


class Cells(NamedTuple):
    """The filled cells of the matrix, with the sums of their rows."""

    truth: Integers
    predicted: Integers
    cases: Floats
    mass: Floats
    squares: Floats


def _pool(keys: Integers, amounts: list[Floats], classes: int) -> tuple[Integers, Floats]:
    distinct, places = (np.arange(classes**2), keys) if classes**2 <= BLOCK else np.unique(keys, return_inverse=True)
    sums: Floats = np.array([np.bincount(places, part, len(distinct)) for part in amounts], np.float64)
    return distinct[sums[0] > 0], sums[:, sums[0] > 0]


def sample_of(rows: Rows) -> Sample:
    grouping = rows.grouping
    return Sample.of(len(rows.truth), grouping.counts, grouping.weights, grouping.clusters)


def value_family(result: Regression, rows: ValueRows) -> Family:
    def statistic(sample: Sample, columns: Columns) -> Statistic:
        return RegressionStatistic(sample, columns[0], columns[1], result.aggregates)

    return Family([rows.truth, rows.predicted], statistic)


def over_classes(result: Classification, metric: Definition, place: int | None) -> OverClasses:
    return OverClasses(result.metrics[metric.name], result.skip_undefined, place, result.classes.invalid)


def label_family(result: Classification, columns: Columns, names: Sequence[str], place: int | None = None) -> Family:
    metrics = {name: over_classes(result, result.metrics[name], place) for name in names}
    size = len(result.classes.names)
    return Family(columns, lambda sample, merged: LabelStatistic(sample, merged[0], merged[1], size, metrics))


def is_area(metric: Definition) -> bool:
    return metric in (ROC_AUC, GINI, OVO_ROC_AUC) or (isinstance(metric, Average) and metric.base is ROC_AUC)


class Observed:
    """Nothing is worked out for each row until a method needs it."""

    def __init__(self, result: Classification, rows: LabelRows) -> None:
        self.result, self.rows = result, rows
        self.sample = sample_of(rows)
        self._known_places: dict[int, Integers] = {}
        self._means: dict[str, Floats] = {}

    @cached_property
    def truth(self) -> Integers:
        return self._places(self.rows.truth.spellings)[self.rows.truth.codes]

    @cached_property
    def predicted(self) -> Integers:
        return self._predicted_in(slice(None))

    @cached_property
    def cells(self) -> Cells:
        """Where there are no predicted classes, each row counts as right."""
        size, truth = len(self.result.support), self.rows.truth

        def pooled(rows: slice) -> tuple[Integers, Floats]:
            actual = self._places(truth.spellings)[truth.codes[rows]]
            keys = actual * size + (self._predicted_in(rows) if self.result.confusion else actual)
            return _pool(keys, self.sample.amounts(rows), size)

        keys, sums = zip(*in_blocks(pooled, self.sample.size), strict=True)
        filled, (cases, mass, squares) = _pool(np.concatenate(keys), list(np.concatenate(sums, axis=1)), size)
        return Cells(filled // size, filled % size, cases, mass, np.maximum(squares, np.finfo(float).tiny))

    def _predicted_in(self, part: slice) -> Integers:
        result, rows = self.result, self.rows
        if result.threshold is not None and result.classes.positive is not None:
            positive, scores = result.classes.positive, self.scores_of(result.classes.positive, part)
            with np.errstate(over="ignore"):
                threshold = scores.dtype.type(self._scores.oriented(result.threshold))
            return np.where(scores >= threshold, positive, 1 - positive)
        if rows.predicted is None:
            return self._places(rows.column_labels)[np.asarray(self._lines[:, part].argmax(axis=0), np.intp)]
        return self._places(rows.predicted.spellings)[rows.predicted.codes[part]]

    def scores_of(self, place: int, part: slice = slice(None)) -> Floats:
        """Oriented, so that they grow with this class."""
        return np.asarray(self._scores.oriented(self._lines[self._scores.columns[place], part]))

    def precision_family(self, place: int) -> Family:
        steps, mean = Steps(*self._scores.against_rest(place)), self.result.measured.overall[AVERAGE_PRECISION.name]
        return Family(
            [self.truth == place, self.scores_of(place)],
            lambda sample, columns: PrecisionStatistic(sample, columns[0], columns[1], steps, mean.number or 0),
        )

    def means_family(self, names: Sequence[str]) -> Family:
        """Losses, and top-2 accuracy."""
        terms = [self._row_terms(CATALOGUE[name]) for name in names]
        return Family(terms, lambda sample, columns: RowMeans(sample, dict(zip(names, columns, strict=True))))

    def area_influence(self, metric: Definition, place: int | None) -> Floats:
        if metric is OVO_ROC_AUC:
            return pairwise_influence(self._scores, self.truth, self._lines, self.sample)
        if place is not None:
            steps = Steps(*self._scores.against_rest(place))
            influence = area_influence(steps, self._area(place), self.truth == place, self.scores_of(place))
            return influence * 2 if metric is GINI else influence
        return self._mean_area_influences[metric.name]

    def class_influences(self) -> Iterator[tuple[int, Floats]]:
        """Each class's own, while those of the averages are added up on the way."""
        support = self.result.support
        present = np.flatnonzero(support).tolist()
        macro, weighted = np.zeros((2, self.sample.size))
        for place in present:
            influence = self.area_influence(ROC_AUC, place)
            macro += influence / len(present)
            weighted += influence * (support[place] / support.sum())
            yield place, influence
        # A row also adds to the weight of its own class.
        areas = np.nan_to_num(self.result.measured.by_class[ROC_AUC.name].numbers)
        weighted += areas[self.truth] - np.average(areas, weights=support)
        self._means = {"macro_roc_auc": macro, "weighted_roc_auc": weighted}

    @property
    def _mean_area_influences(self) -> dict[str, Floats]:
        if not self._means:
            deque(self.class_influences(), maxlen=0)
        return self._means

    def _area(self, place: int) -> float:
        measured = self.result.measured
        by_class = measured.by_class.get(ROC_AUC.name)
        return (by_class[place] if by_class else measured.overall[ROC_AUC.name]).number or 0

    def _row_terms(self, metric: Definition) -> NDArray[Any]:
        if isinstance(metric, LossMetric):
            return row_losses(metric, self._scores, self.result.classes.positive, self.truth, self._lines)
        _, ahead, level = true_class_ranks(self._scores, self.truth, self._lines)
        return top_two_places(ahead, level) / level

    def _places(self, spellings: tuple[str, ...]) -> Integers:
        if id(spellings) not in self._known_places:
            self._known_places[id(spellings)] = np.array(self.result.classes.places(spellings))
        return self._known_places[id(spellings)]

    @property
    def _scores(self) -> ClassScores:
        assert self.result.scores
        return self.result.scores

    @property
    def _lines(self) -> Floats:
        assert self.rows.scores is not None
        return self.rows.scores
