"""Settle a classification's labels, scores and threshold, and measure it."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from tallymark.catalogue.calibration import ECE, calibration_from
from tallymark.catalogue.cost import COST, cost_metric, plain_costs
from tallymark.catalogue.curves import at_every_score
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.measures.cells import Cells, sample_sizes
from tallymark.catalogue.measures.costs import Costs
from tallymark.catalogue.measures.counts import measure_counts
from tallymark.catalogue.measures.kind import Kind, Observations
from tallymark.catalogue.measures.labels import LabelMetrics
from tallymark.catalogue.measures.means import MeanTerms
from tallymark.catalogue.measures.ranks import guess_at_ranks
from tallymark.catalogue.measures.row_costs import PriceSums, RowCosts, layers_by_cell
from tallymark.catalogue.measures.rows import Coding
from tallymark.catalogue.measures.tops import guess_at_tops
from tallymark.catalogue.results import Intervals, Measured, Value
from tallymark.catalogue.scores import ClassScores, ScoreColumns
from tallymark.core.arrays import Floats
from tallymark.core.batch import Batch
from tallymark.core.errors import DataError, OptionError
from tallymark.core.kernels import Confusion
from tallymark.core.labels import Classes, settle
from tallymark.core.options import MOST_ROWS_IN_WORKBOOK, Options
from tallymark.core.prices import Prices, price_role
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Notice
from tallymark.data.parts.survey import Input
from tallymark.stats.sample import SampleSize
from tallymark.tasks.classification.binned import allowing_for_bands
from tallymark.tasks.classification.score_pass import ScorePass
from tallymark.tasks.classification.score_ranges import ScoreRanges
from tallymark.tasks.classification.settling import columns_of_classes, threshold_of
from tallymark.tasks.classification.warnings import warnings_for
from tallymark.tasks.kept_rows import KeptRows, keep
from tallymark.tasks.results import Classification, Evaluation, Guess
from tallymark.tasks.task import Model, Task


class ClassificationTask(Task):
    def __init__(self, given: Input, options: Options, cleanup: ExitStack, by_period: bool = False) -> None:
        super().__init__(given, options, cleanup, by_period)
        assert self.batches
        labels = given.shape.column_labels
        model = dict.fromkeys(labels, 0.0) | _amounts(self.counts, "predicted")
        self.classes = classes = settle(_amounts(self.counts, "truth"), model, options.label_rules)
        self.refuse_too_many_groups(len(classes.names))
        self.coding = Coding(self.segments.groups, classes)
        # By group and class.
        self.support = self._support()
        self.columns = self.ranges = None
        if facts := given.summary.score_facts:
            columns = columns_of_classes(labels, classes, self.support[WHOLE], self.reading, self.batches)
            self.columns = ScoreColumns(
                classes.names, columns, classes.is_reversed and not labels, (facts.lowest, facts.highest)
            )
            self.coding = replace(self.coding, scores=self.columns)
            self.ranges = ScoreRanges(
                self.batches.map(self.coding.rows), self.columns, self.support, given.summary, self.parts
            )
        self.threshold = threshold_of(self.columns, classes, self.support[WHOLE], self.reading, options)
        if self.threshold is not None and len(classes.names) < 2:
            raise DataError("other_class_is_unknown", label=classes.names[0])
        if classes.positive is not None and options.positive is None:
            self.reading.inferred.add("positive")
        self.extras: dict[str, Definition] = {ECE.name: ECE} if options.wants_calibration_error else {}
        self.prices = None
        if options.cost is not None:
            names = {outcome: self.reading.further_columns[price_role(outcome)] for outcome in options.cost.columns}
            self.prices = Prices(options.cost, names)
            self.extras[COST.name] = cost_metric(self.prices)

    def measure(self, is_compared: bool = False) -> Model:
        has_matrix, metrics = self._has_matrix, list(self.metrics.values())
        self._check_prices(has_matrix)
        data, clusters = self.observe(
            replace(self.coding, threshold=self.threshold), self.support.sum(axis=1), has_matrix
        )
        scores = None
        if self.ranges:
            scores = ScorePass(self.ranges, data, metrics, self.given, self.options, is_compared)
        kinds: list[Kind] = []
        confusions: Sequence[Confusion | None] = [None] * self.groups
        price_sums: Sequence[PriceSums | None] = [None] * self.groups
        if has_matrix:
            cells = (
                scores.cells
                if scores and scores.cells
                else Cells.of_counts(self.coding.rows(self.counts), self.weight_unit)
            )
            kinds.append(labels := LabelMetrics(metrics, data, cells, clusters, self._skips_undefined))
            confusions = labels.confusions
            # A cost is a function of the counts too, so its own kind must be the first to be asked.
            if self.prices and self.prices.columns:
                kinds.insert(0, costs := RowCosts(self.prices, data))
                price_sums = costs.sums
            elif self.prices and self.classes.positive is not None:
                kinds.insert(0, Costs(cost_metric(self.prices), labels, self.classes.positive))
        kinds += scores.kinds if scores else []

        results = []
        for group, size in enumerate(data.sizes):
            measured = reduce(operator.or_, (kind.values[group] for kind in kinds))
            views = scores.views(group) if scores else {}
            if sums := price_sums[group]:
                views |= {
                    "price_sums": sums,
                    "price_layers": self._price_layers(data, views) if group == WHOLE else None,
                }
            results.append(self._result(group, measured, self._guess(group, sums), size, confusions[group], **views))
        if scores and scores.calibration is not None:
            whole = results[WHOLE]
            label = whole.scored_classes[1] if self.columns and self.classes.positive in self.columns.columns else None
            calibration = calibration_from(
                scores.calibration[WHOLE], scores.equal_bands, label, data.sizes[WHOLE].effective_units
            )
            results[WHOLE] = replace(whole, calibration=calibration)
        return Model(self, data, kinds, results)

    def by_period(self) -> Task:
        task = super().by_period()
        assert isinstance(task, ClassificationTask)
        # The threshold may have been chosen since this task was settled.
        task.threshold = self.threshold
        return task

    def without_rows(self) -> Classification:
        """A result that has the guess for its values. It tells which metrics and classes there are, with no pass."""
        guess = self._guess(WHOLE)
        size = sample_sizes(self.coding.rows(self.counts), self.support.sum(axis=1), None)[WHOLE]
        return self._result(WHOLE, guess.measured, guess, size, None)

    def intervals(self, model: Model) -> list[Intervals]:
        found = super().intervals(model)
        return list(map(allowing_for_bands, found, model.results)) if self.options.bins else found

    def warnings(self, result: Evaluation) -> Iterator[Notice]:
        assert isinstance(result, Classification)
        return warnings_for(result, self.columns, self.given.summary.score_facts, self.options)

    def kept_rows(self, model: Model, lasting: bool) -> KeptRows | None:
        batch = self.whole_batch
        if batch is None or self.options.bins or "truth" not in self.reading.columns:
            return None
        # Only the workbook needs predicted labels row by row.
        if self.columns is None and len(batch) > MOST_ROWS_IN_WORKBOOK:
            return None
        return keep(self.coding.rows(batch), bool(self.reading.files), lasting)

    @property
    def _has_matrix(self) -> bool:
        return self.threshold is not None or "predicted" in self.counts.keys

    @property
    def _skips_undefined(self) -> bool:
        return self.options.undefined == "skip"

    def _guess(self, group: int, sums: PriceSums | None = None) -> Guess:
        settled = self.metrics, self.classes, self.columns, self.support[group]
        return Guess(partial(_guess, *settled, self._has_matrix, self._skips_undefined, self.prices, sums))

    def _price_layers(self, data: Observations, views: Mapping[str, Any]) -> Floats | None:
        scores: ClassScores | None = views.get("scores") or views.get("bands")
        positive = self.classes.positive
        if scores is None or positive is None or positive not in scores.columns:
            return None
        assert data.rows
        ranked, _, _ = at_every_score(*scores.against_rest(positive))
        return np.asarray(data.rows.fold(partial(layers_by_cell, self.prices, ranked), operator.add)[0])

    def _result(
        self, group: int, measured: Measured, guess: Guess, size: SampleSize, confusion: Confusion | None, **views: Any
    ) -> Classification:
        return Classification(
            reading=self.reading,
            metrics=self.metrics,
            extras=self.extras,
            asked=self.asked,
            title=self.options.title,
            unit=self.options.unit,
            measured=measured,
            guess=guess,
            size=size,
            total=float(self.support[group].sum()),
            classes=self.classes,
            support=self.support[group],
            confusion=confusion,
            threshold=self.threshold,
            beta=self.options.beta,
            skip_undefined=self._skips_undefined,
            prices=self.prices,
            **views,
        )

    def _support(self) -> Floats:
        counts, size = self.coding.rows(self.counts), len(self.classes.names)
        groups = np.zeros(len(counts), np.int64) if counts.segments is None else counts.segments.astype(np.int64)
        weights = self.counts.amount("mass") * self.weight_unit
        support = np.bincount(groups * size + counts.truth, weights, self.groups * size).reshape(-1, size)
        support[WHOLE] = np.bincount(counts.truth, weights, size)
        return np.asarray(support, np.float64)

    def _check_prices(self, has_matrix: bool) -> None:
        if self.options.cost is not None and self.classes.positive is None:
            error = OptionError("cost_needs_positive", labels=self.classes.names)
            raise error.offering(*({"positive": name} for name in self.classes.names[: self.classes.count]))
        if self.options.cost is not None and not has_matrix:
            raise OptionError("cost_needs_threshold")


def _amounts(counts: Batch, role: str) -> dict[str, float]:
    """How much of the data has each spelling in this column."""
    if role not in counts.keys:
        return {}
    column = counts.coded(role)
    totals = np.bincount(column.codes, counts.amount("mass"), len(column.spellings)).tolist()
    return {spelling: total for spelling, total in zip(column.spellings, totals, strict=True) if total}


def _guess(
    by_name: Mapping[str, Definition],
    classes: Classes,
    columns: ScoreColumns | None,
    support: Floats,
    has_matrix: bool,
    skip: bool,
    prices: Prices | None,
    sums: PriceSums | None,
) -> Measured:
    """Always answer the commonest class, with the classes' shares as the scores. A cost is the cheaper answer's."""
    measured, metrics, positive = Measured(), list(by_name.values()), classes.positive
    sides = None if positive is None else (float(support[positive]), float(np.delete(support, positive).sum()))
    if prices is not None and sides:
        measured.overall[COST.name] = Value(min(plain_costs(prices, *sides, sums.by_class if sums else ())))
    if has_matrix:
        present = np.flatnonzero(support)
        matrix = Confusion(
            len(support), present, np.full_like(present, support.argmax()), support[present], classes.invalid
        )
        measured |= measure_counts(matrix, classes.names, positive, metrics, skip)
    if columns:
        columns = replace(columns, is_reversed=False)
        measured |= guess_at_ranks(metrics, columns, positive, support)
        measured |= MeanTerms.of(metrics, columns, positive, with_spread=False).guess(support)
        if sides and positive is not None and positive in columns.columns:
            measured |= guess_at_tops(metrics, classes.names[positive], *sides)
    return measured
