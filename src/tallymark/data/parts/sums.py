"""What is added up for each group of rows: a segment, and within it one spelling of the truth."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallymark.analysis.calibration import BANDS, band_of
from tallymark.catalogue.definitions import of_kind
from tallymark.catalogue.from_moments import REGRESSION_AGGREGATES
from tallymark.catalogue.kinds import Y_HAT, LossMetric, P, Y
from tallymark.core.arrays import Floats, Integers
from tallymark.core.batch import SCORE, WEIGHT, Batch, distinct
from tallymark.core.formula import Aggregate, Expr, compute
from tallymark.core.kernels import Coded, Moments
from tallymark.core.kernels.classification import rank_columns
from tallymark.core.kernels.coded import rows_of_each
from tallymark.core.kernels.parallel import BLOCK, blocks, on_all_cores
from tallymark.stats.sample import Spread

# The values of the segment's columns and, in a classification, the truth's spelling.
Group = tuple[str, ...]
LARGEST_TRUTH = Aggregate("max", Y)
# All but the medians, which need the rows.
SUMMED = [*(part for part in REGRESSION_AGGREGATES if part.how != "median"), LARGEST_TRUTH]


def groups_of(batch: Batch) -> tuple[list[Group], Integers]:
    """The groups, and each row's place among them."""
    columns = [key for role in (*batch.roles("by"), "truth") if isinstance(key := batch.keys[role], Coded)]
    firsts, places = distinct(columns, len(batch))
    return [tuple(column.spellings[column.codes[row]] for column in columns) for row in firsts], places


def by_group(batch: Batch) -> Iterator[tuple[Group, Batch]]:
    groups, places = groups_of(batch)
    if len(groups) == 1:
        return iter([(groups[0], batch)])
    return zip(groups, map(batch.take, rows_of_each(places)), strict=True)


def sums_of(batch: Batch) -> dict[Group, Sums]:
    def of_group(rows: Batch) -> Sums:
        kind = ScoreSums if SCORE in rows.keys else ValueSums
        spans = blocks(len(rows), max(BLOCK // max(len(rows.roles("score")), 1), 1))
        with np.errstate(all="ignore"):
            first, *rest = on_all_cores(
                lambda span: kind.of(rows.take(np.arange(span.start, span.stop))), spans, len(rows)
            )
            return sum(rest, first)

    return {group: of_group(rows) for group, rows in by_group(batch)}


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


def spread_of(powers: Floats) -> Spread:
    """Of the weighted mean of the terms."""
    with np.errstate(all="ignore"):
        (total, summed, *_), second, third = powers
        mean = summed / total
        variance = second[2] - 2 * mean * second[1] + mean**2 * second[0]
        cubes = third[3] - 3 * mean * third[2] + 3 * mean**2 * third[1] - mean**3 * third[0]
        # What is left of equal terms is the noise of floats.
        variance = 0.0 if variance <= 1e-13 * second[2] < math.inf else variance
        return Spread(float(variance / total**2), float(cubes / total**3))


@dataclass(frozen=True, eq=False)
class ScoreSums:
    """The first axis of each array runs over the score columns."""

    # For each loss: the `_powers` of its term where the outcome is 0, and where it is 1.
    losses: Mapping[str, Floats]
    # The amount in each band of calibration, and the sum of its scores: of all rows, and of those it is likeliest in.
    bands: Floats
    likeliest: Floats
    top_two: Floats
    tied_rows: float
    lowest: float
    highest: float

    @classmethod
    def of(cls, batch: Batch) -> ScoreSums:
        scores, mass = np.stack([batch.numbers(role) for role in batch.roles("score")]), batch.amount("mass")
        wide, columns = scores.astype(np.float64), np.arange(len(scores))[:, np.newaxis]
        losses = {
            loss.name: np.stack(
                [_powers(compute(loss.term, {P: wide, Y: outcome}), batch) for outcome in (0.0, 1.0)], 1
            )
            for loss in of_kind(LossMetric)
        }
        cells = (columns * BANDS + band_of(scores)).ravel()

        def in_bands(amounts: Any) -> Floats:
            sums = [
                np.bincount(cells, (amounts * part).ravel(), len(scores) * BANDS) for part in (np.ones_like(wide), wide)
            ]
            return np.array(sums, np.float64).reshape(2, -1, BANDS).swapaxes(0, 1)

        bands, bounds = in_bands(mass), (float(scores.min()), float(scores.max()))
        if len(scores) == 1:
            return cls(losses, bands, bands, np.zeros(1), 0, *bounds)
        best, _, credit = rank_columns(Coded(np.zeros(len(batch), np.uint8), ("",)), scores, mass)
        return cls(losses, bands, in_bands(mass * (columns == best)), credit[0], tied_rows(batch, scores), *bounds)

    def __add__(self, other: Any) -> ScoreSums:
        return ScoreSums(
            {name: powers + other.losses[name] for name, powers in self.losses.items() if name in other.losses},
            self.bands + other.bands,
            self.likeliest + other.likeliest,
            self.top_two + other.top_two,
            self.tied_rows + other.tied_rows,
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
        )


def tied_rows(batch: Batch, scores: Floats) -> float:
    return float(batch.amount("rows")[np.count_nonzero(scores == scores.max(axis=0), axis=0) > 1].sum())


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
        powers = {part: each + other.powers[part] for part, each in self.powers.items() if part in shared}
        return ValueSums(Moments(self.moments.weight, shared) + other.moments, powers)


Sums = ScoreSums | ValueSums
