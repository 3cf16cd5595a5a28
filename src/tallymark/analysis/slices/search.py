"""Pick the weakest slice, expect as much loss there from then on, and pick again. So a near copy has nothing to add."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tallymark.analysis.slices.conditions import Bands, Condition, Runs, Searched
from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.stats.distributions import normal_share
from tallymark.stats.excess import Losses, deviance, dispersions, squared_score

_MOST_PICKS, _ROUNDS_OF_FITTING, _MOST_TIMES = 8, 10, 1e4
# With more columns than this, pairs are tried only among those that have the weakest slices on their own.
_MOST_COLUMNS_PAIRED = 40
Conditions = tuple[Condition, ...]


class Pick(NamedTuple):
    conditions: Conditions
    # Its share of the allowance for chance. The shares of all the slices that could have been picked add up to 1.
    share: float
    # For each earlier pick, how many times the usual loss is expected in its rows.
    earlier: tuple[float, ...]

    def p_value(self, squared: float) -> float:
        """It allows for the search, by Bonferroni's weighted inequality."""
        return min(normal_share(-math.sqrt(squared)) / self.share, 1.0)


class Search:
    def __init__(self, levels: Mapping[Searched, Integers], losses: Losses) -> None:
        """`levels` are those of the rows in each column."""
        self._levels, self._plain, self._losses = levels, losses, losses
        # For each row, a bit for each pick that it is in.
        self._picked = np.zeros(len(losses.loss), np.int32)
        self._factors: tuple[float, ...] = ()
        weights = np.array([column.all_weights for column in levels])
        # Half of the allowance goes to the single conditions, and half to the pairs.
        self._all_weights = {1: 2 * weights.sum(), 2: weights.sum() ** 2 - (weights**2).sum()}
        # The cells of a table lie between the bounds of the main runs.
        self._cells = {
            column: (column.bounds.searchsorted(np.arange(256), "right") - 1).astype(np.uint8)[own]
            for column, own in levels.items()
        }
        self._tables: dict[tuple[Searched, ...], Floats] = {}
        self._whole = losses.sums()

    def picks(self) -> Iterator[Pick]:
        self._add_tables([(column,) for column in self._levels])
        alone = sorted(self._candidates(), key=lambda found: -found[0])
        paired = {conditions[0].column for _, conditions in alone[:_MOST_COLUMNS_PAIRED]}
        self._add_tables(list(combinations([column for column in self._levels if column in paired], 2)))
        for _ in range(_MOST_PICKS):
            if (conditions := self._best()) is None:
                return
            yield Pick(conditions, self._share(conditions), self._factors)
            self._expect(self._rows(conditions))

    def _best(self) -> Conditions | None:
        # A sample tells less than all the rows will, so any merit at all is enough to be picked.
        best, highest = None, 0.0
        # A table gives the most that a slice's merit can be, so most slices need no closer look.
        for at_most, conditions in sorted(self._candidates(), key=lambda found: -found[0]):
            if at_most <= highest:
                break
            if (merit := self._merit(conditions)) > highest:
                best, highest = conditions, merit
        return best and max(best, self._refined(best), key=self._merit)

    def _merit(self, conditions: Conditions) -> float:
        """About −2 times the logarithm of its p-value."""
        squared = squared_score(self._losses.sums(self._rows(conditions)), self._whole)
        return squared + 2 * math.log(self._share(conditions))

    def _share(self, conditions: Conditions) -> float:
        return float(math.prod(each.weight for each in conditions) / self._all_weights[len(conditions)])

    def _rows(self, conditions: Sequence[Condition]) -> Mask:
        rows = np.ones(len(self._losses.loss), bool)
        for column, start, stop, _ in conditions:
            rows &= (self._levels[column] >= start) & (self._levels[column] < stop)
        return rows

    def _candidates(self) -> Iterator[tuple[float, Conditions]]:
        """The best of each table, with the most that its merit can be."""
        for columns, table in self._tables.items():
            weights = np.ones(())
            for axis, column in enumerate(columns, 1):
                runs = column.main_runs
                table = _in_runs(
                    table, axis, column.bounds.searchsorted(runs.starts), column.bounds.searchsorted(runs.stops)
                )
                weights = np.multiply.outer(weights, runs.weights)
            merits = self._rough_merits(table, weights / self._all_weights[len(columns)])
            places = np.unravel_index(merits.argmax(), merits.shape)
            found = (_condition(column, column.main_runs, at) for column, at in zip(columns, places, strict=True))
            yield float(merits.max()), tuple(found)

    def _rough_merits(self, sums: Floats, shares: Floats) -> Floats:
        """As if every slice's rows varied as all the rows do."""
        dispersion = dispersions(self._whole, self._whole)[0]
        squared = deviance(sums[0], sums[1], self._whole) / (dispersion if dispersion > 0 else math.inf)
        return np.asarray(squared + 2 * np.log(shares))

    def _refined(self, conditions: Conditions) -> Conditions:
        """With each band's ends moved to the fine edges, where that is worth the smaller share."""
        found = list(conditions)
        for index in [*range(len(found))] * len(found):
            if not isinstance(column := found[index].column, Bands):
                continue
            rows, runs = self._rows([*found[:index], *found[index + 1 :]]), column.every_run
            terms = self._losses.loss, self._losses.exposure
            by_level: Floats = np.array(
                [np.bincount(self._levels[column][rows], each[rows], column.blank + 1) for each in terms]
            )
            merits = self._rough_merits(_in_runs(by_level, 1, runs.starts, runs.stops), runs.weights)
            found[index] = _condition(column, runs, int(merits.argmax()))
        return tuple(found)

    def _add_tables(self, of_columns: Sequence[tuple[Searched, ...]]) -> None:
        """Each has the loss and the exposure in every cell."""
        losses, wrong = self._losses, np.flatnonzero(self._losses.loss)
        of_loss = self._sums_by_cell(of_columns, wrong, losses.loss[wrong])
        of_exposure = self._sums_by_cell(of_columns, slice(None), losses.exposure)
        self._tables |= zip(of_columns, map(np.array, zip(of_loss, of_exposure, strict=True)), strict=True)

    def _expect(self, rows: Mask) -> None:
        """From now on, these rows too are expected to have as much loss as they do."""
        plain = self._plain
        self._picked |= rows.astype(np.int32) << len(self._factors)
        self._factors = _fitted(len(self._factors) + 1, self._picked, plain)
        losses, own = plain.expecting(expected_times(self._factors, self._picked)), np.flatnonzero(self._picked)
        more = self._sums_by_cell(list(self._tables), own, losses.exposure[own] - self._losses.exposure[own])
        for table, exposure in zip(self._tables.values(), more, strict=True):
            table[1] += exposure
        self._losses, self._whole = losses, losses.sums()

    def _sums_by_cell(
        self, of_columns: Sequence[tuple[Searched, ...]], rows: Integers | slice, terms: Floats
    ) -> Iterator[Floats]:
        cells = {column: own[rows].astype(np.uint16) for column, own in self._cells.items()}
        for columns in of_columns:
            shape = [len(column.bounds) for column in columns]
            own = cells[columns[0]] if len(columns) == 1 else cells[columns[0]] * shape[1] + cells[columns[1]]
            yield np.bincount(own, terms, math.prod(shape)).astype(np.float64).reshape(shape)


def expected_times(factors: Sequence[float], picked: Integers) -> Floats:
    """For each row, the product of the factors of the picks that it is in."""
    by_bits = np.ones(1)
    for factor in factors:
        by_bits = np.append(by_bits, by_bits * factor)
    return np.asarray(by_bits[picked & (len(by_bits) - 1)])


def _fitted(count: int, picked: Integers, losses: Losses) -> tuple[float, ...]:
    """The factors under which each pick has just the loss that is expected, by iterative proportional fitting."""
    loss, exposure = (np.bincount(picked, terms, 1 << count) for terms in (losses.loss, losses.exposure))
    factors, bits = [1.0] * count, np.arange(1 << count)
    for index in [*range(count)] * _ROUNDS_OF_FITTING:
        expected, inside = exposure * expected_times(factors, bits), bits >> index & 1 == 1
        rate, of_others = (loss[side].sum() / expected[side].sum() for side in (inside, ~inside))
        # A pick may hold all the loss there is.
        factors[index] = min(float(factors[index] * rate / max(of_others, rate / _MOST_TIMES)), _MOST_TIMES)
    return tuple(factors)


def _in_runs(table: Floats, axis: int, starts: Integers, stops: Integers) -> Floats:
    """The sums along one axis, from each start up to its stop."""
    before = np.cumsum(table, axis) - table
    before = np.concatenate([before, table.sum(axis, keepdims=True)], axis)
    return before.take(stops, axis) - before.take(starts, axis)


def _condition(column: Searched, runs: Runs, index: int | np.intp) -> Condition:
    return Condition(column, int(runs.starts[index]), int(runs.stops[index]), float(runs.weights[index]))
