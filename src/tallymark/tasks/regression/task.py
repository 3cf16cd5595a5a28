"""Measure a regression, and the guess of always answering the mean."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from tallymark.catalogue.definitions import BIAS, MAE, MEAN_SIZE, MEAN_TRUTH, MSE, SMALLEST_SIZE, VARIANCE, of_kind
from tallymark.catalogue.forecasts import forecasts_of
from tallymark.catalogue.kinds import Y_HAT, Definition, RegressionMetric, Y
from tallymark.catalogue.measures.kind import Observations
from tallymark.catalogue.measures.quantities import (
    REGRESSION_AGGREGATES,
    Aggregates,
    Known,
    QuantityMetrics,
    measure_regression,
    needed_by,
    variables_in,
)
from tallymark.catalogue.measures.rows import Coding, Rows
from tallymark.catalogue.results import Measured, Value
from tallymark.core.arrays import Floats
from tallymark.core.batch import WEIGHT, Batch
from tallymark.core.dataset import Dataset, InMemory, merge_by_key
from tallymark.core.errors import DataError
from tallymark.core.formula import Aggregate, Expr, aggregates, compute
from tallymark.core.further import role_of
from tallymark.core.kernels import Moments
from tallymark.core.kernels.parallel import in_blocks
from tallymark.core.options import Options
from tallymark.core.quantiles import plain_quantiles, quantiles_in
from tallymark.core.ranges import WHOLE, Column, Sides, Values, in_ranges
from tallymark.core.text import Notice
from tallymark.data.parts.sums import LARGEST_TRUTH, SUMMED, ValueSums
from tallymark.data.parts.survey import Input
from tallymark.stats.means import MeanSums
from tallymark.tasks.kept_rows import IN_ORDER_OF_USE, KeptRows, keep
from tallymark.tasks.regression.forecasting import Forecasting
from tallymark.tasks.regression.warnings import rows_crossed, warnings_for
from tallymark.tasks.results import Evaluation, Guess, MedianGuess, Regression
from tallymark.tasks.task import Model, Task

MOST_DOTS = 2000
# Below this, squared errors would silently round to 0.
_SMALLEST_QUANTITIES = 1e-120
# The median is a harder rival than the mean if its absolute error is under this share of the mean's.
_HARDER_RIVAL = 0.95
_MEDIANS = [part for part in REGRESSION_AGGREGATES if part.how == "median"]
_SMALLEST_TRUTH = Aggregate("min", Y)


class RegressionTask(Task):
    def __init__(self, given: Input, options: Options, cleanup: ExitStack, by_period: bool = False) -> None:
        super().__init__(given, options, cleanup, by_period)
        self._forecasting = Forecasting(self.reading, self.whole_batch)
        self._of_forecasts = self._forecasting.fitted(self.metrics)
        self.metrics |= self._of_forecasts

    def measure(self, is_compared: bool = False) -> Model:
        sums, extras = self._sums_by_group(), self._forecasting.extras
        metrics = [each for each in of_kind(RegressionMetric, self.metrics.values()) if each.further is None]
        further = [*self._of_forecasts.values(), *of_kind(RegressionMetric, extras.values())]
        data, _ = self.observe(Coding(self.segments.groups), np.array([each.moments.weight for each in sums]), False)
        groups = [
            Aggregates(each.moments.values(), {}, {part: MeanSums.of_powers(own) for part, own in each.powers.items()})
            for each in sums
        ]
        for each in groups:
            if 0 < (size := each.values[MEAN_SIZE]) < _SMALLEST_QUANTITIES:
                raise DataError("values_too_small", size=size)
        self._add_medians(data, groups)
        _add_aggregates(
            data,
            groups,
            [*(part for metric in further for part in needed_by(metric)), *self._forecasting.telling_shares],
        )
        kind, results = QuantityMetrics([*metrics, *further], data, groups, self._forecasting.intervals), []
        of_rival = self._values_of_rival(data, kind.metrics)
        for group, (each, size) in enumerate(zip(groups, data.sizes, strict=True)):
            rows = None if group == WHOLE else self._rows_of_segment(data, group)
            guess = partial(of_rival, group) if of_rival else partial(_guess_from_rows, kind.metrics, each.values, rows)
            results.append(
                Regression(
                    reading=self.reading,
                    metrics=self.metrics,
                    extras=extras,
                    asked=self.asked,
                    title=self.options.title,
                    unit=self.options.unit,
                    measured=kind.values[group],
                    guess=Guess(guess),
                    guess_is=self._forecasting.rivals[0] if of_rival else None,
                    size=size,
                    total=size.weight,
                    rows=rows,
                    mean_truth=_mean_truth(each.values),
                    mean_size=each.values[MEAN_SIZE],
                    smallest_size=each.values[SMALLEST_SIZE],
                    aggregates=each.values,
                    scatter=self._scatter() if group == WHOLE else np.empty((2, 0)),
                )
            )
        known, confidence = groups[WHOLE].values, self.options.confidence if self.options.intervals else None
        results[WHOLE] = replace(
            results[WHOLE], rivalry=self._forecasting.rivalry(known, data.sizes[WHOLE].rows, confidence)
        )
        # The guess for all the rows is measured now, while they can still be read.
        if not (is_compared or of_rival):
            whole, of_quantiles = (
                _guess(known, data.rows, self._sample, self.parts),
                self._guess_at_quantiles(data.rows),
            )
            results[WHOLE] = replace(
                results[WHOLE],
                guess=Guess(partial(_measure_guess, whole, kind.metrics, of_quantiles)),
                median_guess=None if self._forecasting.rivals else self._median_guess(data.rows, known, whole),
            )
        return Model(self, data, [kind], results)

    def warnings(self, result: Evaluation) -> Iterator[Notice]:
        assert isinstance(result, Regression)
        levels = self.reading.quantile_levels
        crossed = self.batches.fold(partial(rows_crossed, levels), operator.add) if self.batches and levels else 0
        return warnings_for(result, crossed)

    def _values_of_rival(self, data: Observations, metrics: Sequence[Definition]) -> Callable[[int], Measured] | None:
        """For each group. A rival is measured as the model is, but has no quantiles."""
        if (column := self._forecasting.guess) is None:
            return None
        assert data.rows
        data = replace(data, rows=data.rows.map(partial(_predicting, role_of(column))))
        own = [metric for metric in of_kind(RegressionMetric, metrics) if metric.parameter is None]
        groups = [Aggregates({}, {}, {}) for _ in data.groups]
        _add_aggregates(data, groups, [part for metric in own for part in needed_by(metric) if part not in _MEDIANS])
        self._add_medians(data, groups)
        lacking = Measured({metric.name: Value.undefined("needs_rows") for metric in metrics})
        return [lacking | measure_regression(each.values, own) for each in groups].__getitem__

    def _guess_at_quantiles(self, rows: Dataset[Rows] | None) -> Measured:
        """With no model, the forecast of a quantile is that quantile of the truth, in every row."""
        wanted = {
            metric: forecasts
            for metric in self._of_forecasts.values()
            if metric.parameter and (forecasts := forecasts_of(metric, self.reading.quantile_levels))
        }
        if rows is None or not wanted:
            return Measured()
        levels = sorted({level for forecasts in wanted.values() for level in forecasts.values()})
        (found,) = _quantiles(rows, Y, 0, np.array([levels]), self._sample, self.parts)
        answers, guess = dict(zip(levels, found[:, 0].tolist(), strict=True)), Measured()
        for metric, forecasts in wanted.items():
            constants: Known = {variable: answers[level] for variable, level in forecasts.items()}
            guess |= measure_regression(_of_constants(rows, needed_by(metric), constants), [metric])
        return guess

    def kept_rows(self, model: Model, lasting: bool) -> KeptRows | None:
        if batch := self.whole_batch:
            return keep(model.data.coding.rows(batch), bool(self.reading.files), lasting)
        if head := self.given.summary.head:
            return replace(keep(model.data.coding.rows(head), False, lasting), count=model.data.sizes[WHOLE].rows)
        return None

    @property
    def _sample(self) -> Floats | None:
        sampled = self.given.summary.sampled
        return None if sampled is None else sampled.numbers

    def _sums_by_group(self) -> list[ValueSums]:
        parts: list[list[ValueSums]] = [[] for _ in range(self.groups)]
        for values, sums in sorted((self.given.summary.sums or {}).items()):
            assert isinstance(sums, ValueSums)
            for group in {WHOLE, self.segments.groups.get(values, WHOLE)}:
                parts[group].append(sums)
        return [reduce(operator.add, own) for own in parts]

    def _add_medians(self, data: Observations, groups: Sequence[Aggregates]) -> None:
        if data.rows is None:
            return
        # The density of the terms is measured this far to each side of their middle.
        reaches = np.array([min(size.effective_units**-0.5, 0.5) for size in data.sizes])
        shares = 0.5 + np.outer(reaches, [0, -1, 1])
        for part in _MEDIANS:
            found = _quantiles(data.rows, part.term, None, shares, self._sample, self.parts)
            for each, reach, (middle, low, high) in zip(groups, reaches.tolist(), found.tolist(), strict=True):
                each.values[part] = middle[0] / 2 + middle[1] / 2
                each.median_slopes[part] = (high[1] - low[1]) / (4 * reach)

    def _median_guess(self, rows: Dataset[Rows] | None, model: Known, by_mean: Known) -> MedianGuess | None:
        """On skewed amounts, a useless model can have a smaller absolute error than the mean of the truth."""
        if rows is None:
            return None
        error, error_of_mean = model[MAE.expression], by_mean[MAE.expression]
        # The median's error is at least half of the mean's, so a good model needs no further pass over the rows.
        if not error_of_mean / 2 <= error < error_of_mean:
            return None
        median = _median(rows, Y, 0, self._sample, self.parts)
        guess = MedianGuess(median, _of_constants(rows, aggregates(MAE.expression), {Y_HAT: median})[MAE.expression])
        is_harder = guess.error < _HARDER_RIVAL * error_of_mean or not guess.is_beaten_by(error)
        return guess if is_harder else None

    def _rows_of_segment(self, data: Observations, group: int) -> KeptRows | None:
        """They are not named, as a file would be read again for every segment to find its rows' lines."""
        if data.rows is None or data.rows.sole_part is None:
            return None
        return replace(keep(data.rows.sole_part.of_group(group), False, lasting=True), name=IN_ORDER_OF_USE)

    def _scatter(self) -> Floats:
        if not (batch := self.whole_batch):
            return np.empty((2, 0)) if self._sample is None else self._sample[:, :MOST_DOTS]
        size = len(batch)
        drawn = (
            np.arange(size) if size <= MOST_DOTS else np.random.default_rng(0).choice(size, MOST_DOTS, replace=False)
        )
        return np.array([batch.numbers(role)[drawn] for role in ("truth", "predicted")], np.float64)


def _add_aggregates(data: Observations, groups: Sequence[Aggregates], wanted: Sequence[Aggregate]) -> None:
    """Those that the first pass did not take. A saved tally has no rows to take them from."""
    lacking = [part for part in dict.fromkeys(wanted) if part not in groups[WHOLE].values]
    if lacking and data.rows:
        with np.errstate(all="ignore"):
            found = data.rows.fold(partial(_moments_by_group, lacking), partial(merge_by_key, operator.add))
        for group, moments in found.items():
            groups[group].values.update(moments.values())


def _moments_by_group(wanted: Sequence[Aggregate], rows: Rows) -> dict[int, Moments]:
    parts = ((group, rows.take(indices)) for group, indices in rows.groups(lambda _: True))
    variables = variables_in(wanted)
    return {
        group: Moments.of(wanted, {each: own.quantities(each) for each in variables}, own.weights)
        for group, own in parts
    }


def _predicting(role: str, rows: Rows) -> Rows:
    return replace(rows, batch=replace(rows.batch, keys={**rows.batch.keys, "predicted": rows.batch.keys[role]}))


def _measure_guess(known: Known, metrics: Sequence[Definition], of_quantiles: Measured) -> Measured:
    return measure_regression(known, metrics) | of_quantiles


def _mean_truth(known: Known) -> float:
    """That of a constant is known exactly. Summed, it would show the noise of floats."""
    return float(known[MEAN_TRUTH] if known[VARIANCE] else known[LARGEST_TRUTH])


def _guess_from_rows(metrics: Sequence[Definition], known: Known, kept: KeptRows | None) -> Measured:
    rows = None
    if kept and kept.is_whole:
        weights = {} if kept.weights is None else {WEIGHT: kept.weights}
        rows = InMemory([Coding({}).rows(Batch({"truth": kept.truth, **weights}))])
    return measure_regression(_guess(known, rows, None, 1), metrics)


def _guess(known: Known, rows: Dataset[Rows] | None, sample: Floats | None, parts: int) -> Known:
    """The aggregates of always answering the mean. `known` are the model's. Without the rows, some stay unknown."""
    mean = _mean_truth(known)
    guess = {part: value for part, value in known.items() if variables_in([part]) == [Y]}
    guess |= {BIAS.expression: 0.0, MSE.expression: known[VARIANCE]}
    # The extremes of its errors lie at the two ends of the truth.
    ends = np.array([known[_SMALLEST_TRUTH], known[LARGEST_TRUTH]])
    extremes = [part for part in SUMMED if part not in guess and (part.how == "max" or part.term == Y_HAT)]
    guess |= Moments.of(extremes, {Y: ends, Y_HAT: mean}, None).values()
    if rows is None:
        return guess
    guess |= _of_constants(rows, [part for part in SUMMED if part not in guess], {Y_HAT: mean})
    return guess | {part: _median(rows, part.term, mean, sample, parts) for part in _MEDIANS}


def _of_constants(rows: Dataset[Rows], wanted: Sequence[Aggregate], answers: Known) -> Known:
    """The aggregates of giving the same answers to every row."""
    with np.errstate(all="ignore"):
        moments = rows.fold(lambda own: Moments.of(wanted, {Y: own.truth, **answers}, own.weights), operator.add)
        known: Known = moments.values()
    return known


def _median(rows: Dataset[Rows], term: Expr, answer: float, sample: Floats | None, parts: int) -> float:
    (((low, high),),) = _quantiles(rows, term, answer, np.array([[0.5]]), sample, parts).tolist()
    return float(low / 2 + high / 2)


def _quantiles(
    rows: Dataset[Rows], term: Expr, answer: float | None, shares: Floats, sample: Floats | None, parts: int
) -> Floats:
    """Those of `quantiles_in` for a term of the rows, by group and share. An `answer` replaces every prediction."""

    def terms_in(truth: Floats, predicted: Floats, block: slice) -> Floats:
        said = predicted[block].astype(np.float64, copy=False) if answer is None else answer
        terms: Floats = compute(term, {Y: truth[block].astype(np.float64, copy=False), Y_HAT: said})
        return terms

    def terms_of(own: Rows) -> Callable[[slice], Floats]:
        return partial(terms_in, own.truth, own.predicted if answer is None else own.truth)

    def values_in(own: Rows) -> Sides:
        terms = np.concatenate(in_blocks(terms_of(own), len(own)))
        return (Values(terms, own.weights, segments=own.segments if len(shares) > 1 else None),)

    if (whole := rows.sole_part) is not None and len(shares) == 1 and whole.weights is None:
        return plain_quantiles(shares[0], terms_of(whole), len(whole))[np.newaxis]
    sampled = None if sample is None else terms_in(sample[0], sample[1], slice(None))
    with in_ranges(rows, [Column(values_in, sampled)], parts, len(shares), sort=False) as ranges_of:
        return np.array([np.min(found, axis=0) for found in ranges_of(0).fold(partial(quantiles_in, shares))])
