"""The metrics of a regression, from its sums and, where the rows can be read again, from further passes."""

import math
import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from tallymark.analysis.intervals import EXTREMES, is_small, short_if
from tallymark.analysis.model import Model
from tallymark.analysis.regression import MOST_DOTS, regression_of
from tallymark.analysis.results import Evaluation
from tallymark.catalogue.definitions import MEAN_TRUTH, VARIANCE, of_kind
from tallymark.catalogue.from_moments import REGRESSION_AGGREGATES
from tallymark.catalogue.kinds import Y_HAT, RegressionMetric, Y
from tallymark.core.arrays import Floats
from tallymark.core.batch import WEIGHT, Batch
from tallymark.core.formula import Aggregate, Expr, aggregates, compute
from tallymark.core.kernels import Moments
from tallymark.core.options import Options
from tallymark.data.parts.chunks import Chunk
from tallymark.data.parts.passes import Passes
from tallymark.data.parts.ranges import Layout, Piece
from tallymark.data.parts.sums import LARGEST_TRUTH, SUMMED, Group, ValueSums, by_group, spread_of
from tallymark.stats.resampling import by_formula
from tallymark.stats.results import Interval
from tallymark.stats.sample import Sample, Spread
from tallymark.stats.statistics import RegressionStatistic, slopes_of

_MEDIANS = [part for part in REGRESSION_AGGREGATES if part.how == "median"]
_SMALLEST_TRUTH = Aggregate("min", Y)
Known = dict[Expr, Any]


class ValueMetrics:
    def __init__(self, sums: Mapping[Group, ValueSums], passes: Passes | None, options: Options) -> None:
        self._options, self._passes = options, passes
        self._layout = layout = Layout.of(list(sums), len(next(iter(sums))), 1, int)
        self._sums = [*(sums[values] for values in layout.segments), reduce(operator.add, sums.values())]
        self._known = [each.moments.values() for each in self._sums]
        self._median_slopes: list[dict[Aggregate, float]] = [{} for _ in self._sums]
        self._guess: Known = {}
        self._spreads: dict[tuple[int, str], Spread] = {}
        if passes:
            self._read_again(passes)

    def amend(self, model: Model, result: Evaluation, segment: tuple[str, ...] | None) -> Evaluation:
        line = len(self._layout.segments) if segment is None else self._layout.segments.index(segment)
        known, mean = self._known[line], _mean(self._known[line])
        # The guess's largest error is at one end of the truth.
        ends = np.array([known[_SMALLEST_TRUTH], known[LARGEST_TRUTH]])
        guess = Moments.of([part for part in SUMMED if part.how == "max"], {Y: ends, Y_HAT: mean}, None).values()
        guess |= {part: value for part, value in known.items() if part in (VARIANCE, MEAN_TRUTH)}
        is_whole = self._passes is not None and segment is None
        scatter = self._passes.sample[:, :MOST_DOTS] if self._passes and is_whole else np.empty((2, 0))
        exact = regression_of(
            result.reading, known, self._guess if is_whole else guess, mean, self._sums[line].moments.weight, scatter
        )
        exact = replace(exact, cases=result.cases)
        if result.intervals is None:
            return exact
        values = {name: value.finite for name, value in exact.measured.overall.items() if value.finite is not None}
        found = {
            metric.name: self._interval(metric, values[metric.name], line, model.sample)
            for metric in of_kind(RegressionMetric)
            if metric.name in values
        }
        return replace(exact, intervals=replace(result.intervals, overall=found))

    def _interval(self, metric: RegressionMetric, value: float, line: int, sample: Sample) -> Interval:
        if metric.name in EXTREMES or sample.units < 2:
            return Interval.withheld("extreme" if metric.name in EXTREMES else "one_unit")
        spread, parts = self._spreads.get((line, metric.name)), aggregates(metric.expression)
        if spread is None and len(parts) == 1:
            slope, own = (
                slopes_of(metric.expression, self._known[line])[parts[0]],
                spread_of(self._sums[line].powers[parts[0]]),
            )
            spread = Spread(own.variance * slope * slope, own.cubes * slope * slope * slope)
        if spread is None:
            return Interval.withheld("needs_rows")
        return short_if(
            is_small(sample), by_formula(value, spread, sample.units, metric.bounds, self._options.confidence)
        )

    def _read_again(self, passes: Passes) -> None:
        mean, whole = _mean(self._known[-1]), Layout([], 1, dict.fromkeys(self._layout.cells, 0))
        powers = [next(iter(each.powers.values())) for each in self._sums]
        # One over the root of Kish's number: how far to each side of the middle the errors' density is measured.
        reaches = np.array([min(math.sqrt(each[1, 0]) / each[0, 0], 0.5) for each in powers])
        for part in _MEDIANS:
            found = _quantiles(passes, self._layout, part.term, None, 0.5 + np.outer(reaches, [0, -1, 1]))
            for known, slopes, reach, (middle, low, high) in zip(
                self._known, self._median_slopes, reaches, found, strict=True
            ):
                known[part], slopes[part] = float(middle.sum() / 2), float((high[1] - low[1]) / (4 * reach))
            self._guess[part] = float(_quantiles(passes, whole, part.term, mean, np.array([[0.5]])).sum() / 2)
        lines = list(zip(self._known, self._median_slopes, (each.moments.weight for each in self._sums), strict=True))
        tally = partial(_guess_and_spreads, mean, self._layout, lines if self._options.intervals else [])
        guess, self._spreads = passes.parts.fold(tally, _add_both)
        self._guess |= guess.values()


def _mean(known: Known) -> float:
    # That of a constant is known exactly.
    return float(known[MEAN_TRUTH] if known[VARIANCE] else known[LARGEST_TRUTH])


def _terms(term: Expr, truth: Floats, predicted: Floats | float) -> Floats:
    return np.asarray(compute(term, {Y: truth.astype(np.float64), Y_HAT: np.asarray(predicted, np.float64)}))


def _quantiles(passes: Passes, layout: Layout, term: Expr, answer: float | None, shares: Floats) -> Floats:
    """[line, share] is the first value at which that share of the weight is reached, and the first past it."""

    def column(batch: Batch) -> Floats:
        return _terms(term, batch.numbers("truth"), batch.numbers("predicted") if answer is None else answer)

    sample = _terms(term, passes.sample[0], passes.sample[1] if answer is None else answer)
    with passes.ranges(column, sample, layout) as ranges:
        amounts = ranges.totals[:, :, 0]
        below, totals = np.cumsum(amounts, axis=0) - amounts, amounts.sum(axis=0)[:, np.newaxis, np.newaxis]
        # Weights such as 0.1 + 0.2 against 0.3 divide evenly, though not in floats.
        targets = np.minimum(shares[:, :, np.newaxis] + [-1e-12, 1e-12], 1 - 1e-12) * totals
        return np.asarray(np.min(ranges.fold(partial(_reached, layout, below, amounts, targets)), axis=0))


def _reached(layout: Layout, below: Floats, amounts: Floats, targets: Floats, number: int, piece: Piece) -> Floats:
    found, start = np.full(targets.shape, np.inf), below[number, :, np.newaxis, np.newaxis]
    is_here = (targets < start + amounts[number, :, np.newaxis, np.newaxis]) & ((targets >= start) | (start == 0))
    for line, own in layout.ascending(piece) if is_here.any() else ():
        places = (start[line].item() + np.cumsum(own.filled()[0])).searchsorted(targets[line], "right")
        found[line] = np.where(is_here[line], own.values.take(places, mode="clip"), np.inf)
    return found


Both = tuple[Moments | None, dict[tuple[int, str], Spread]]


def _guess_and_spreads(
    mean: float, layout: Layout, lines: list[tuple[Known, dict[Aggregate, float], float]], chunk: Chunk
) -> Both:
    if (batch := chunk.batch) is None:
        return None, {}
    guess, spreads = Moments.of(SUMMED, {Y: batch.numbers("truth"), Y_HAT: mean}, batch.mass), {}
    segments = ((layout.cells[group], rows) for group, rows in by_group(batch)) if layout.segments else ()
    names = [metric.name for metric in of_kind(RegressionMetric) if metric.name not in EXTREMES]
    for line, rows in (*segments, (len(layout.segments), batch)) if lines else ():
        known, median_slopes, total = lines[line]
        sample = Sample.of(
            len(rows), rows.amounts.get("cases"), rows.numbers(WEIGHT) if WEIGHT in rows.keys else None, None
        )
        statistic = RegressionStatistic(sample, rows.numbers("truth"), rows.numbers("predicted"), known, median_slopes)
        share = float(rows.amount("mass").sum() / total)
        for name, spread in zip(names, statistic.spreads(names), strict=True):
            spreads[line, name] = Spread(spread.variance * share**2, spread.cubes * share**3)
    return guess, spreads


def _add_both(first: Both, second: Both) -> Both:
    guess = first[0] + second[0] if first[0] and second[0] else first[0] or second[0]
    return guess, first[1] | {
        key: Spread.total([first[1].get(key, Spread(0, 0)), each]) for key, each in second[1].items()
    }
