"""Families of metrics as functions of the rows' shares: each row's influence, and the value in a resample."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tallymark.catalogue.definitions import CATALOGUE, MEAN_TRUTH
from tallymark.catalogue.kinds import OUTCOMES, Y_HAT, RegressionMetric, Y
from tallymark.catalogue.over_classes import OverClasses
from tallymark.core.arrays import Floats, Integers
from tallymark.core.formula import Aggregate, Expr, aggregates, compute
from tallymark.core.kernels import Confusion
from tallymark.core.kernels.parallel import in_blocks
from tallymark.stats.sample import Sample, Spread

# A derivative is the imaginary part of the value a tiny imaginary step away: exact, as nothing is subtracted.
_STEP = 1e-30
_MOST_NUMBERS_AT_ONCE = 1 << 18


class Statistic(ABC):
    def __init__(self, sample: Sample) -> None:
        self.sample = sample

    @abstractmethod
    def influences(self, names: Sequence[str], rows: slice) -> Iterator[Floats]:
        """For each metric in turn, per share of the whole."""

    @abstractmethod
    def resampled(self, names: Sequence[str], shares: Floats) -> Iterator[Floats]:
        """For each metric in turn, its value under each line of shares."""

    def spreads(self, names: Sequence[str]) -> list[Spread]:
        def of_block(rows: slice) -> list[Spread]:
            with np.errstate(all="ignore"):
                return [self.sample.spread(influence, rows) for influence in self.influences(names, rows)]

        if self.sample.clusters is not None:
            return of_block(slice(None))
        return [Spread.total(parts) for parts in zip(*in_blocks(of_block, self.sample.size), strict=True)]


class LabelStatistic(Statistic):
    def __init__(
        self, sample: Sample, truth: Integers, predicted: Integers, classes: int, metrics: Mapping[str, OverClasses]
    ) -> None:
        super().__init__(sample)
        self._truth, self._predicted, self._classes, self._metrics = truth, predicted, classes, metrics
        outcomes = Confusion(classes, truth, predicted, sample.mass).outcomes
        self._counts = dict(zip(OUTCOMES, outcomes, strict=True))
        self._slopes = {name: self._slopes_of(metric) for name, metric in metrics.items()}

    def influences(self, names: Sequence[str], rows: slice) -> Iterator[Floats]:
        truth, predicted = self._truth[rows], self._predicted[rows]
        # One index for a right answer's class, and past those one for a miss's.
        own = truth + self._classes * (truth != predicted)
        other = np.where(truth == predicted, self._classes, predicted)
        for name in names:
            tp, fp, fn, tn = self._slopes[name]
            yield (np.concatenate([tp - tn, fn - tn]) + tn.sum())[own] + np.append(fp - tn, 0)[other]

    def resampled(self, names: Sequence[str], shares: Floats) -> Iterator[Floats]:
        step = max(_MOST_NUMBERS_AT_ONCE // self._classes, 1)
        parts = []
        for start in range(0, len(shares), step):
            counts = self._counts_under(shares[start : start + step])
            parts.append([self._metrics[name].value(counts) for name in names])
        return (np.concatenate(values) for values in zip(*parts, strict=True))

    def _counts_under(self, shares: Floats) -> dict[Expr, Any]:
        lines = self._classes * np.arange(len(shares))[:, np.newaxis]
        right = self._truth == self._predicted
        tp, fp, fn = (
            np.bincount((lines + side[cells]).ravel(), shares[:, cells].ravel(), lines.size * self._classes)
            .reshape(-1, self._classes)
            .astype(np.float64)
            for side, cells in ((self._truth, right), (self._predicted, ~right), (self._truth, ~right))
        )
        tn = 1 - (tp + fp + fn)
        return dict(zip(OUTCOMES, (tp, fp, fn, tn * (tn > 1e-13)), strict=True))

    def _slopes_of(self, metric: OverClasses) -> Floats:
        """By each class's TP, FP, FN and TN."""
        with np.errstate(all="ignore"):
            nudges = np.eye(len(OUTCOMES))[:, :, np.newaxis] * (_STEP * 1j)
            terms = np.array(metric.terms({name: self._counts[name] + nudges[at] for at, name in enumerate(OUTCOMES)}))
            sums = terms[:, 0].real.sum(axis=-1)
            outer = np.imag(metric.from_sums(list(sums[:, np.newaxis] + np.eye(len(sums)) * (_STEP * 1j)))) / _STEP
            return np.asarray(np.einsum("s,sok->ok", outer, terms.imag / _STEP))


class RowMeans(Statistic):
    """Metrics that are the mean of one number a row."""

    def __init__(self, sample: Sample, terms: Mapping[str, Floats]) -> None:
        super().__init__(sample)
        self._terms = terms
        self._means = {name: float((sample.mass * values).sum()) for name, values in terms.items()}

    def influences(self, names: Sequence[str], rows: slice) -> Iterator[Floats]:
        return (self._terms[name][rows] - self._means[name] for name in names)

    def resampled(self, names: Sequence[str], shares: Floats) -> Iterator[Floats]:
        return (shares @ self._terms[name] for name in names)


class RegressionStatistic(Statistic):
    def __init__(
        self,
        sample: Sample,
        truth: Floats,
        predicted: Floats,
        values: Mapping[Expr, float],
        median_slopes: Mapping[Aggregate, float] | None = None,
    ) -> None:
        """`values` are those of the aggregates. Rows that are only a part of the data must be given `median_slopes`."""
        super().__init__(sample)
        self._truth, self._predicted, self._values = truth, predicted, values
        self._median_slopes = median_slopes
        self._slopes: dict[str, dict[Aggregate, float]] = {}

    def spreads(self, names: Sequence[str]) -> list[Spread]:
        # Found before the threads start, each of which would otherwise look for the median's.
        for name in names:
            self._slopes_of(name)
        return super().spreads(names)

    def influences(self, names: Sequence[str], rows: slice) -> Iterator[Floats]:
        known = self._known(rows)
        for name in names:
            first, *rest = (self._centred(part, known) * slope for part, slope in self._slopes_of(name).items())
            yield sum(rest, first)

    def resampled(self, names: Sequence[str], shares: Floats) -> Iterator[Floats]:
        known = self._known(slice(None))
        for name in names:
            expression = _expression(name)
            values: dict[Expr, Any] = {part: self._under(part, known, shares) for part in aggregates(expression)}
            yield compute(expression, values)

    def _known(self, rows: slice) -> dict[Expr, Any]:
        return {
            Y: self._truth[rows].astype(np.float64, copy=False),
            Y_HAT: self._predicted[rows].astype(np.float64, copy=False),
        }

    def _centred(self, part: Aggregate, known: dict[Expr, Any]) -> Any:
        terms = compute(part.term, known)
        if part.how == "variance":
            terms = np.square(terms - self._values[MEAN_TRUTH])
        return np.sign(terms - self._values[part]) if part.how == "median" else terms - self._values[part]

    def _under(self, part: Aggregate, known: dict[Expr, Any], shares: Floats) -> Any:
        terms = compute(part.term, known)
        if part.how == "median":
            order = np.argsort(terms, kind="stable")
            passed = np.cumsum(shares[:, order], axis=1)
            low, high = (terms[order[(passed < half).sum(axis=1)]] for half in (0.5 - 1e-12, 0.5 + 1e-12))
            return low / 2 + high / 2
        if part.how == "variance":
            apart = terms - self._values[MEAN_TRUTH]
            variance = shares @ np.square(apart) - np.square(shares @ apart)
            return variance * (variance > 1e-12 * self._values[part])
        return shares @ terms

    def _slopes_of(self, name: str) -> dict[Aggregate, float]:
        if name not in self._slopes:
            slopes = slopes_of(_expression(name), self._values).items()
            self._slopes[name] = {
                part: slope * (self._median_slope(part) if part.how == "median" else 1) for part, slope in slopes
            }
        return self._slopes[name]

    def _median_slope(self, part: Aggregate) -> float:
        """Half of how far the errors spread for each share of the rows, near their middle."""
        if self._median_slopes is not None:
            return self._median_slopes[part]
        errors = np.array(compute(part.term, self._known(slice(None))))
        reach = min(1 / np.sqrt(self.sample.effective_units), 0.5)
        if self.sample.counts is None and self.sample.weights is None:
            low, high = (min(int(share * len(errors)), len(errors) - 1) for share in (0.5 - reach, 0.5 + reach))
            errors.partition(high)
            top = errors[high]
            errors[: high + 1].partition(low)
            return float((top - errors[low]) / (4 * reach))
        order = np.argsort(errors)
        ends = np.cumsum(self.sample.mass[order]).searchsorted([0.5 - reach, 0.5 + reach])
        return float(np.ptp(errors[order[np.minimum(ends, len(order) - 1)]]) / (4 * reach))


def slopes_of(expression: Expr, values: Mapping[Expr, float]) -> dict[Aggregate, float]:
    slopes = {}
    for part in aggregates(expression):
        step = _STEP * (abs(values[part]) or 1)
        nudged: dict[Expr, Any] = {**values, part: np.complex128(values[part], step)}
        with np.errstate(all="ignore"):
            slopes[part] = float(np.imag(compute(expression, nudged)) / np.float64(step))
    return slopes


def _expression(name: str) -> Expr:
    metric = CATALOGUE[name]
    assert isinstance(metric, RegressionMetric)
    return metric.expression
