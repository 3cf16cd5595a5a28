"""What is added up for each segment, and within it for each spelling of the truth. Saved tallies hold these sums."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from tallymark.catalogue.calibration import BANDS, band_of
from tallymark.catalogue.definitions import of_kind
from tallymark.catalogue.kinds import Y_HAT, LossMetric, P, Y
from tallymark.catalogue.measures.quantities import REGRESSION_AGGREGATES
from tallymark.core.arrays import Floats
from tallymark.core.batch import SCORE, WEIGHT, Batch, distinct
from tallymark.core.formula import Aggregate, Expr, compute
from tallymark.core.kernels import Coded, Moments
from tallymark.core.kernels.coded import rows_of_each
from tallymark.core.kernels.parallel import in_blocks

# The values of the segment's columns and, in a classification, the truth's spelling.
Group = tuple[str, ...]
LARGEST_TRUTH = Aggregate("max", Y)
# All but the medians, which need the rows.
SUMMED = [*(part for part in REGRESSION_AGGREGATES if part.how != "median"), LARGEST_TRUTH]


def sums_of(batch: Batch, with_powers: bool) -> dict[Group, Sums]:
    """The powers give the means' spreads where the rows cannot be read again."""

    def of_group(rows: Batch) -> Sums:
        if not with_powers:
            return ValueSums(
                Moments.of(SUMMED, {Y: rows.numbers("truth"), Y_HAT: rows.numbers("predicted")}, rows.mass), {}
            )
        kind = ScoreSums if SCORE in rows.keys else ValueSums
        with np.errstate(all="ignore"):
            return reduce(operator.add, in_blocks(lambda block: kind.of(rows.take(block)), len(rows)))

    return {group: of_group(rows) for group, rows in _by_group(batch)}


def _by_group(batch: Batch) -> Iterator[tuple[Group, Batch]]:
    columns = [key for role in (*batch.roles("by"), "truth") if isinstance(key := batch.keys[role], Coded)]
    if not columns:
        yield (), batch
        return
    for rows in rows_of_each(distinct(columns, len(batch))[1]):
        yield tuple(column.spellings[column.codes[rows[0]]] for column in columns), batch.take(rows)


@np.errstate(all="ignore")
def _powers(terms: Floats, batch: Batch) -> Floats:
    """[…, i, j] is the sum over the cases of weightⁱ⁺¹ · termʲ."""
    squared = terms * terms
    raised = [np.ones_like(terms), terms, squared, squared * terms]
    if WEIGHT in batch.keys:
        factors = batch.amount("cases") * batch.numbers(WEIGHT) ** np.arange(1, 4)[:, np.newaxis]
        return np.stack([(each[..., np.newaxis, :] * factors).sum(axis=-1) for each in raised], axis=-1)
    cases = batch.amounts.get("cases")
    sums = np.stack([(each if cases is None else each * cases).sum(axis=-1) for each in raised], axis=-1)
    return np.stack([sums] * 3, axis=-2)


@dataclass(frozen=True, eq=False)
class ScoreSums:
    """Of one score that was cut into bands. As the format of a tally has it, each array's first axis has length 1."""

    # For each loss: the `_powers` of its term where the outcome is 0, and where it is 1.
    losses: Mapping[str, Floats]
    # The amount in each band of calibration, and the sum of its scores.
    bands: Floats
    lowest: float
    highest: float

    @classmethod
    def of(cls, batch: Batch) -> ScoreSums:
        scores, weights = batch.numbers(SCORE), batch.amount("mass")
        wide, bands = scores.astype(np.float64)[np.newaxis], band_of(scores)
        losses = {
            loss.name: np.stack(
                [_powers(compute(loss.term, {P: wide, Y: outcome}), batch) for outcome in (0.0, 1.0)], 1
            )
            for loss in of_kind(LossMetric)
        }
        by_band = np.array([[np.bincount(bands, terms, BANDS) for terms in (weights, weights * wide[0])]], np.float64)
        return cls(losses, by_band, float(scores.min()), float(scores.max()))

    def __add__(self, other: Any) -> ScoreSums:
        losses = {name: powers + other.losses[name] for name, powers in self.losses.items() if name in other.losses}
        return ScoreSums(
            losses, self.bands + other.bands, min(self.lowest, other.lowest), max(self.highest, other.highest)
        )


@dataclass(frozen=True, eq=False)
class ValueSums:
    moments: Moments
    # Of the term of each mean.
    powers: Mapping[Aggregate, Floats]

    @classmethod
    def of(cls, batch: Batch) -> ValueSums:
        known: dict[Expr, Any] = {
            Y: batch.numbers("truth").astype(np.float64),
            Y_HAT: batch.numbers("predicted").astype(np.float64),
        }
        moments = Moments.of(SUMMED, known, batch.mass)
        return cls(moments, {part: _powers(compute(part.term, known), batch) for part in SUMMED if part.how == "mean"})

    def __add__(self, other: Any) -> ValueSums:
        # A tally that was saved before some metric existed lacks its sums.
        shared = {part: state for part, state in self.moments.states.items() if part in other.moments.states}
        powers = {part: each + other.powers[part] for part, each in self.powers.items() if part in other.powers}
        with np.errstate(all="ignore"):
            return ValueSums(Moments(self.moments.weight, shared) + other.moments, powers)


Sums = ScoreSums | ValueSums
