"""Measure predicted sets of labels, and the guess of giving every row the same labels."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from tallymark.catalogue.definitions import EXACT_MATCH, HAMMING_LOSS, MEAN_AVERAGE_PRECISION, SET_METRICS
from tallymark.catalogue.kinds import Average, Definition
from tallymark.catalogue.measures.counts import measure_counts
from tallymark.catalogue.measures.kind import Kind, Observations
from tallymark.catalogue.measures.rows import Coding
from tallymark.catalogue.measures.set_counts import (
    SetCounts,
    best_answer,
    cluster_products,
    count_sets,
    mixes_of_answer,
    weights_of_commonest_set,
)
from tallymark.catalogue.measures.set_labels import SetLabelMetrics, is_of_each_label
from tallymark.catalogue.measures.set_ranks import SetRanks
from tallymark.catalogue.measures.set_rows import RowAverages, measure_mixes
from tallymark.catalogue.results import Measured, Value
from tallymark.core.arrays import Floats, Integers
from tallymark.core.batch import Batch
from tallymark.core.errors import ColumnError, DataError
from tallymark.core.kernels.confusion import LabelCounts, Outcomes
from tallymark.core.kernels.counts import sums_by
from tallymark.core.kernels.sets import LabelSets, Overlap
from tallymark.core.labels.classes import Classes, settle_labels
from tallymark.core.options import MOST_ROWS_IN_WORKBOOK, Options
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Notice
from tallymark.data.parts.survey import Input
from tallymark.stats.sample import SampleSize, SetSize
from tallymark.tasks.multilabel.warnings import warnings_for
from tallymark.tasks.results import Evaluation, Guess, Multilabel
from tallymark.tasks.task import Model, Task


class MultilabelTask(Task):
    def __init__(self, given: Input, options: Options, cleanup: ExitStack, by_period: bool = False) -> None:
        super().__init__(given, options, cleanup, by_period)
        truth, model = given.summary.labels
        if not (truth or model):
            raise DataError("no_labels_at_all", source=self.reading.source)
        self.classes = settle_labels(truth, model, options.label_rules)
        self.refuse_too_many_groups(self.classes.count)
        self.metrics |= {each.name: each for each in (*SET_METRICS, MEAN_AVERAGE_PRECISION)}

    def measure(self, is_compared: bool = False) -> Model:
        metrics, labels, skip = list(self.metrics.values()), self.classes.count, self.options.undefined == "skip"
        data, counts, products = self._counted()
        assert data.rows
        of_labels = SetLabelMetrics(metrics, data, counts, products, skip)
        kinds: list[Kind] = [of_labels, RowAverages(metrics, data, [own.mixes for own in counts], skip)]
        if self.given.shape.column_labels:
            kinds.append(SetRanks(metrics, data, self._score_columns(counts[WHOLE])))
        whole = of_labels.counts[WHOLE].outcomes
        answer = best_answer(whole.tp + whole.fn, data.sizes[WHOLE].weight)
        commonest = weights_of_commonest_set(data.rows, labels)
        results = []
        for group, mixes in enumerate(mixes_of_answer(data.rows, answer, labels)):
            own, size = of_labels.counts[group], data.sizes[group]
            measured = reduce(operator.or_, (kind.values[group] for kind in kinds))
            support = own.outcomes.tp + own.outcomes.fn
            plain = _NoModel(support, size.weight, answer, mixes, commonest[group])
            results.append(
                Multilabel(
                    reading=self.reading,
                    metrics=self.metrics,
                    asked=self.asked,
                    title=self.options.title,
                    measured=measured,
                    guess=Guess(partial(_guess, self.metrics, measured, self.classes, plain, skip)),
                    size=size,
                    total=size.weight,
                    classes=self.classes,
                    support=support,
                    threshold=self.reading.set_threshold,
                    beta=self.options.beta,
                    skip_undefined=skip,
                    label_counts=own,
                    mixes=counts[group].mixes,
                    best_answer=tuple(self.classes.names[index] for index in answer.tolist()),
                    sets=self._few_sets(data) if group == WHOLE else None,
                )
            )
        return Model(self, data, kinds, results)

    def warnings(self, result: Evaluation) -> Iterator[Notice]:
        assert isinstance(result, Multilabel)
        return warnings_for(result, self.options)

    def kept_rows(self, model: Model, lasting: bool) -> None:
        """Its steps go by the counts alone."""

    def _counted(self) -> tuple[Observations, list[SetCounts], Floats | None]:
        """With clusters, their products come last."""
        coding = Coding(self.segments.groups, labels=self.classes)
        segments, weights = coding.segments_in(self.counts), self.counts.amount("mass") * self.weight_unit
        totals = np.zeros(1) if segments is None else sums_by(segments, weights, self.groups)
        totals[WHOLE] = weights.sum()
        data, clusters = self.observe(coding, totals, has_predictions=False)
        assert data.rows
        counts = count_sets(data.rows, totals)
        products = cluster_products(data.rows, totals, self.classes.count, self.parts) if clusters else None
        # For each label, the sum over the independent units of their squared shares among the rows that have it.
        if products is None:
            squares = [own.squares[0] + own.squares[2] for own in counts]
        else:
            squares = list(products[np.ix_([0, 2], [0, 2])].sum(axis=(0, 1)))
        return replace(data, sizes=list(map(_with_labels, data.sizes, counts, squares))), counts, products

    def _score_columns(self, counts: SetCounts) -> dict[int, int]:
        labels = self.given.shape.column_labels
        columns = {
            index: column for column, label in enumerate(labels) if (index := self.classes.find(label)) is not None
        }
        in_truth = np.flatnonzero(counts.cases[0] + counts.cases[2]).tolist()
        if lacking := [self.classes.names[index] for index in in_truth if index not in columns]:
            raise ColumnError("class_without_column", labels=lacking, have=labels)
        return columns

    @staticmethod
    def _few_sets(data: Observations) -> tuple[Overlap, Floats | None] | None:
        """They are copied, as the caller may yet change their arrays."""
        rows = data.rows.sole_part if data.rows else None
        if rows is None or len(rows) > MOST_ROWS_IN_WORKBOOK:
            return None
        copies = (LabelSets(each.labels, each.starts.copy(), each.members.copy()) for each in rows.overlap)
        return Overlap(*copies), None if rows.weights is None else rows.weights.copy()


def _with_labels(size: SampleSize, counts: SetCounts, squares: Floats) -> SampleSize:
    cases, shares = counts.cases[0] + counts.cases[2], (counts.outcomes[0] + counts.outcomes[2]) / size.weight
    with np.errstate(all="ignore"):
        effective = cases if size.is_plain else np.nan_to_num(shares * shares / squares)
    return SetSize(**vars(replace(size, class_cases=cases, class_effective=effective)))


class _NoModel(NamedTuple):
    """What is known of one group's truth, to tell how well one answer for all its rows would do."""

    support: Floats
    total: float
    # The labels that get the highest micro F1, and the mixes of giving them.
    answer: Integers
    mixes: Batch
    weight_of_commonest_set: float


def _guess(
    metrics: Mapping[str, Definition], model: Measured, classes: Classes, plain: _NoModel, skip: bool
) -> Measured:
    """No one answer suits every metric: giving no label does well by Hamming loss, and has an F1 of 0.

    So that the model is not set against a straw man, exact match and Hamming loss each have their own best answer.
    """
    support, total, answer, mixes, of_commonest = plain
    is_given, rest = np.isin(np.arange(classes.count), answer), np.maximum(total - support, 0)
    counts = LabelCounts(Outcomes(support * is_given, rest * is_given, support * ~is_given, rest * ~is_given), total)
    own: Sequence[Definition] = list(metrics.values())
    guess = measure_counts(counts, classes.names, None, filter(is_of_each_label, own), skip)
    guess |= measure_mixes(mixes, own, classes.count, skip)
    guess.overall[EXACT_MATCH.name] = Value(of_commonest / total)
    guess.overall[HAMMING_LOSS.name] = Value(float(np.minimum(support, rest).mean() / total))
    for metric in own:
        if isinstance(metric, Average) and metric.name in model.overall and metric.name not in guess.overall:
            # With no model every pair of scores is tied, and precision is the label's share at any recall.
            shares = support[~np.isnan(model.by_class[metric.base.name].numbers)] / total
            value = 0.5 if metric.is_roc_area else float(shares.mean()) if len(shares) else None
            guess.overall[metric.name] = Value(value)
    return guess
