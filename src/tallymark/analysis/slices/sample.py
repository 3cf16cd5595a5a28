"""The rows on which slices are searched for: all of them, or a sample that favours the mistakes."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tallymark.analysis.grading import Yardstick
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Integers
from tallymark.core.batch import CLUSTER, Batch
from tallymark.data.rows.carrying import ORDER
from tallymark.stats.excess import Losses
from tallymark.tasks.task import Model

_ROWS_SEARCHED = 100_000
_TIMES = "times"
# The constants of the generator SplitMix64, which turns a row's number into a number that looks random.
_MIXERS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)


@dataclass(frozen=True, eq=False)
class SearchSample:
    rows: Rows
    # How many rows each stands for.
    times: Floats

    @property
    def cases(self) -> Floats:
        """How many cases each row stands for."""
        return np.asarray(self.times * self.rows.batch.amount("cases"))

    def losses(self, yardstick: Yardstick, units: Floats) -> Losses:
        """`units` are the usual sizes of a loss and of an exposure, which keep their squares within range."""
        batch, (loss, exposure) = self.rows.batch, yardstick.terms(self.rows)
        clusters = batch.coded(CLUSTER).codes if CLUSTER in batch.keys else None
        return Losses.of_rows(
            loss / units[0] * self.times, exposure / units[1] * self.times, batch.equal_cases, clusters
        )


def totals_of(model: Model, yardsticks: Sequence[Yardstick]) -> Floats:
    """The loss and the exposure of all the rows, by each yardstick."""
    assert model.data.rows
    return model.data.rows.fold(partial(_totals, yardsticks), operator.add)


def _totals(yardsticks: Sequence[Yardstick], rows: Rows) -> Floats:
    return np.array([[terms.sum() for terms in each.terms(rows)] for each in yardsticks])


def sample_for_search(model: Model, yardsticks: Sequence[Yardstick], totals: Floats) -> SearchSample:
    data = model.data
    assert data.rows
    size = _ROWS_SEARCHED if model.result.size.rows > _ROWS_SEARCHED else None
    batches = data.rows.fold(partial(_drawn, yardsticks, totals, size, data.settings.seed), list.__add__)
    batch = Batch.joining(batches) if len(batches) > 1 else batches[0]
    amounts = {name: each for name, each in batch.amounts.items() if name != _TIMES}
    return SearchSample(data.coding.rows(replace(batch, amounts=amounts)), batch.amount(_TIMES))


def _drawn(yardsticks: Sequence[Yardstick], totals: Floats, size: int | None, seed: int, rows: Rows) -> list[Batch]:
    """A row's chance follows its share of the losses and the exposures, so rare mistakes are all drawn."""
    batch = replace(rows.batch, keys={role: key for role, key in rows.batch.keys.items() if "shown:" not in role})
    if size is None:
        return [batch]
    chances = np.zeros(len(rows))
    for yardstick, own in zip(yardsticks, totals, strict=True):
        for terms, total in zip(yardstick.terms(rows), own, strict=True):
            chances += terms * (size / totals.size / total)
    drawn = np.flatnonzero(_uniform(batch.codes(ORDER), seed) < chances)
    batch = batch.take(drawn)
    return [replace(batch, amounts={**batch.amounts, _TIMES: 1 / chances[drawn].clip(max=1)})]


def _uniform(numbers: Integers, seed: int) -> Floats:
    """They depend on the rows' places alone, and not on how the data was cut into parts."""
    bits = numbers.astype(np.uint64) + np.uint64((seed * 2**41 + 1) % 2**64)
    for mixer in _MIXERS:
        bits *= np.uint64(mixer)
        bits ^= bits >> np.uint64(31)
    return np.asarray((bits >> np.uint64(11)).view(np.int64) / 2**53)
