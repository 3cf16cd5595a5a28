"""What every task is given, what it must do, and what comes of it."""

from __future__ import annotations

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from tallymark.catalogue.definitions import metrics_for
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.measures.cells import Cells, cells_by_cluster, sample_sizes
from tallymark.catalogue.measures.kind import Kind, Observations
from tallymark.catalogue.measures.rows import Coding
from tallymark.catalogue.names import find_metrics
from tallymark.catalogue.ranking import unit_scale
from tallymark.catalogue.results import Intervals
from tallymark.core.arrays import Floats
from tallymark.core.batch import POWERS, WEIGHT, Batch
from tallymark.core.dataset import Dataset, InMemory
from tallymark.core.errors import DataError
from tallymark.core.options import Options
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Notice
from tallymark.data.parts.chunks import Shape
from tallymark.data.parts.passes import rows_at_once
from tallymark.data.parts.summary import count_rows
from tallymark.data.parts.survey import Input
from tallymark.stats.resampling import Settings
from tallymark.stats.results import Interval
from tallymark.tasks.kept_rows import KeptRows
from tallymark.tasks.results import Evaluation
from tallymark.tasks.segments import settle_periods, settle_segments

# Within this factor of 1, the fourth power of a weight is still well inside the range of floats.
_ORDINARY_WEIGHT = 1e40
# A report has a dozen values for each class in each segment, and past this many pairs it would take gigabytes.
MOST_CLASSES_TIMES_SEGMENTS = 200_000


@dataclass(frozen=True, eq=False)
class Model:
    """One model, measured. Its intervals are yet to be asked of its kinds."""

    task: Task
    data: Observations
    kinds: Sequence[Kind]
    # For each group.
    results: Sequence[Evaluation]

    @property
    def result(self) -> Evaluation:
        return self.results[WHOLE]

    def kind_of(self, metric: Definition) -> Kind:
        for kind in self.kinds:
            if kind.takes(metric):
                return kind
        raise LookupError(f"no kind of metric measures {metric.name}")


class Task(ABC):
    def __init__(self, given: Input, options: Options, cleanup: ExitStack, by_period: bool = False) -> None:
        """Its groups are the segments, or else the periods. What must be given up after the work goes to `cleanup`."""
        self.given, self.options, self._cleanup = given, options, cleanup
        self._groups_are = "periods" if by_period else "segments"
        reading = replace(given.reading, inferred=set(given.reading.inferred))
        self.segments, self.reading = settle_segments(given.summary.counts, reading)
        if by_period:
            self.segments = settle_periods(given.summary.counts, reading, options.every)
        asked = find_metrics(options.metric)
        self.metrics, self.asked = metrics_for(options.beta, asked), tuple(metric.name for metric in asked)
        self.batches = self._quickest_batches()
        self.counts, self.weight_unit = self._counts_in_range()
        rows = given.summary.counts.amount("rows").sum()
        # How many parts it takes to work through the rows within the memory allowed.
        self.parts = math.ceil(rows / rows_at_once(options))

    @abstractmethod
    def measure(self, is_compared: bool = False) -> Model:
        """A model that `is_compared` keeps what a paired test will need."""

    @abstractmethod
    def warnings(self, result: Evaluation) -> Iterator[Notice]:
        """Where a right number of this task would mislead."""

    @abstractmethod
    def kept_rows(self, model: Model, lasting: bool) -> KeptRows | None:
        """The rows that the worked steps and the workbook show."""

    def intervals(self, model: Model) -> list[Intervals]:
        """For each group."""
        confidence = self.options.confidence
        if self.reading.rows_read is None:
            return [Intervals(confidence, withheld=Interval.withheld("no_size"))]
        extremes = {name: Interval.withheld("extreme") for name, metric in self.metrics.items() if metric.is_extreme}
        found = []
        for size, *of_kinds in zip(model.data.sizes, *(kind.intervals() for kind in model.kinds), strict=True):
            withheld = Interval.withheld("one_unit") if size.has_clusters and size.units < 2 else None
            found.append(reduce(operator.or_, of_kinds, Intervals(confidence, extremes, {}, withheld)))
        return found

    def by_period(self) -> Task:
        """The same model on the same rows, with the periods for its groups."""
        return type(self)(self.given, self.options, self._cleanup, by_period=True)

    def refuse_too_many_groups(self, classes: int) -> None:
        if classes * len(self.segments.names) > MOST_CLASSES_TIMES_SEGMENTS:
            sizes = {"classes": classes, "segments": len(self.segments.names), "limit": MOST_CLASSES_TIMES_SEGMENTS}
            raise DataError(f"too_many_{self._groups_are}", None, f"too_many_classes_in_{self._groups_are}", **sizes)

    @property
    def groups(self) -> int:
        return 1 + len(self.segments.names)

    @property
    def whole_batch(self) -> Batch | None:
        """Every row, or every distinct one, if they are in memory."""
        return None if self.batches is None else self.batches.sole_part

    def observe(
        self, coding: Coding, weights: Floats, has_predictions: bool
    ) -> tuple[Observations, Dataset[Cells] | None]:
        """The rows as the metrics take them and, with clusters, each cluster's cells. `weights` are the groups'."""
        rows, clusters = None if self.batches is None else self.batches.map(coding.rows), None
        if rows and "cluster" in self.reading.columns:
            clusters = cells_by_cluster(rows, has_predictions, self.parts, self._cleanup)
        sizes = sample_sizes(coding.rows(self.counts), weights, clusters)
        settings = Settings(self.options.confidence, self.options.seed, self.options.auc_interval == "delong")
        return Observations(rows, coding, sizes, settings, self.parts), clusters

    def _quickest_batches(self) -> Dataset[Batch] | None:
        """Where the first pass could keep all the distinct rows, the input need not be read again."""
        summary, parts = self.given.summary, self.given.parts
        if self.options.bins:
            return InMemory([summary.counts])
        if summary.exact and parts:
            return InMemory([summary.exact])
        # These take several more passes, and the names of clusters and wide tables are slow to read.
        if parts and not parts.is_in_memory and ("cluster" in self.reading.columns or self.given.shape.column_labels):
            parts = parts.kept()
            self._cleanup.callback(parts.release)
        return parts

    def _counts_in_range(self) -> tuple[Batch, float]:
        """The counts of the first pass and the unit of their weights, which is 1 unless the weights are extreme."""
        counts = self.given.summary.counts
        heaviest = float((counts.amount("mass") / counts.amount("cases")).max())
        if 1 / _ORDINARY_WEIGHT < heaviest < _ORDINARY_WEIGHT or self.batches is None or self.options.bins:
            return counts, 1.0
        scale = unit_scale(heaviest)
        return self.batches.fold(partial(_count_scaled, self.given.shape, self.options, scale), operator.add), 1 / scale


@np.errstate(all="ignore")
def _count_scaled(shape: Shape, options: Options, scale: float, batch: Batch) -> Batch:
    keys = {role: batch.numbers(role) * scale if role == WEIGHT else key for role, key in batch.keys.items()}
    amounts = {name: each * np.float64(scale) ** POWERS.get(name, 0) for name, each in batch.amounts.items()}
    return count_rows(Batch(keys, amounts), shape, options)[0]
