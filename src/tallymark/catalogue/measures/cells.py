"""The filled cells of every group's confusion matrix, and what they tell of the size of the sample."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Integers
from tallymark.core.batch import CLUSTER, Batch, distinct
from tallymark.core.dataset import Dataset
from tallymark.core.kernels import Confusion
from tallymark.core.kernels.coded import rows_of_each
from tallymark.core.kernels.counts import sums_by
from tallymark.core.ranges import WHOLE
from tallymark.stats.sample import FEWEST_UNITS, SampleSize


@dataclass(frozen=True, eq=False)
class Cells:
    """In the order of group, truth and prediction. Where the rows are in clusters, each cluster has its own cells."""

    groups: Integers
    truth: Integers
    predicted: Integers
    weights: Floats
    # Without clusters: how many cases of equal weight would vary as much as the cell does.
    cases: Floats | None = None
    # With clusters: a number from 0 for each cluster of each group.
    clusters: Integers | None = None

    @classmethod
    def of_counts(cls, counts: Rows, unit: float) -> Cells:
        """From the counts of the first pass, whose weights are in this unit."""
        cells = _in_every_group(counts, True, dict(counts.batch.amounts))
        weights = cells.amount("mass") * unit
        return cls(cells.codes("group"), cells.codes("truth"), cells.codes("predicted"), weights, cells.equal_cases)

    @classmethod
    def of_clusters(cls, cells: Batch) -> Cells:
        clusters = distinct([cells.keys["group"], cells.keys[CLUSTER]], len(cells))[1]
        return cls(
            cells.codes("group"), cells.codes("truth"), cells.codes("predicted"), cells.amount("mass"), None, clusters
        )

    def confusions(self, amounts: Floats, classes: int, invalid: int | None) -> list[Confusion]:
        """For each group, the matrix that has these amounts in its cells."""
        starts = self.groups.searchsorted(np.arange(int(self.groups[-1]) + 2)).tolist()
        return [
            Confusion(classes, self.truth[start:stop], self.predicted[start:stop], amounts[start:stop], invalid)
            for start, stop in pairwise(starts)
        ]

    def spreads(self, influence: Floats, totals: Floats) -> Floats:
        """Each group's variance, and then each group's sum of cubes. `totals` are the groups' weights."""
        moved: Floats = influence * (self.weights / totals[self.groups])
        groups = self.groups
        if self.clusters is None:
            each = moved if self.cases is None else moved / self.cases
        else:
            each = moved = sums_by(self.clusters, moved)
            groups = self.groups_of_clusters()
        return np.array([sums_by(groups, terms, len(totals)) for terms in (moved * each, moved * each * each)])

    def groups_of_clusters(self) -> Integers:
        assert self.clusters is not None
        groups = np.zeros(int(self.clusters.max()) + 1, np.int64)
        groups[self.clusters] = self.groups
        return groups


def outcome_indices(truth: Integers, predicted: Integers, positive: int | None) -> Integers:
    """0 for a TP, 1 for an FP, 2 for an FN and 3 for a TN."""
    return np.asarray(2 * (predicted != positive) + (truth != positive))


def _in_every_group(
    rows: Rows, has_predictions: bool, amounts: dict[str, Floats], clusters: Integers | None = None
) -> Batch:
    """The amounts added up by cell. Each row counts in the whole and in its segment. A regression has one cell."""
    truth = rows.truth.astype(np.int64) if rows.coding.classes else np.zeros(len(rows), np.int64)
    keys: dict[str, Integers] = {
        "truth": truth,
        "predicted": rows.predicted.astype(np.int64) if has_predictions else truth,
    }
    if clusters is not None:
        keys[CLUSTER] = clusters
    groups = [np.full(len(rows), WHOLE)] + ([] if rows.segments is None else [rows.segments.astype(np.int64)])
    return Batch.joining([Batch({"group": each, **keys}, amounts).pooled() for each in groups])


def cells_by_cluster(data: Dataset[Rows], has_predictions: bool, parts: int, cleanup: ExitStack) -> Dataset[Cells]:
    """Each part has whole clusters."""
    across_parts = not data.is_in_memory

    def cells_in(rows: Rows) -> Batch:
        weights = {"mass": rows.batch.amount("mass")}
        return _in_every_group(rows, has_predictions, weights, rows.cluster_keys(across_parts))

    clusters = in_whole_clusters(data.map(cells_in), parts)
    cleanup.callback(clusters.release)
    return clusters.map(Cells.of_clusters)


def in_whole_clusters(sums: Dataset[Batch], parts: int) -> Dataset[Batch]:
    """Bring together and add up what each part has of a cluster. Only these sums move, however large the cluster."""
    if sums.is_in_memory:
        return sums
    return sums.regroup(partial(_by_hash, parts), lambda _, pieces: Batch.joining(pieces).pooled(), parts)


def _by_hash(parts: int, sums: Batch) -> Iterator[tuple[int, Batch]]:
    if len(sums):
        numbers = (sums.codes(CLUSTER) % np.uint64(parts)).astype(np.int64)
        yield from ((number, sums.take(rows)) for number, rows in enumerate(rows_of_each(numbers)) if len(rows))


def sample_sizes(counts: Rows, weights: Floats, clusters: Dataset[Cells] | None) -> list[SampleSize]:
    """`counts` are those of the first pass, with weights in any one unit. `weights` are the groups' true totals."""
    classes = len(counts.coding.classes.names) if counts.coding.classes else 1
    shape = len(weights), classes
    names = ("rows", "cases", "mass", "squares", "fourths")
    cells = _in_every_group(counts, False, {name: counts.batch.amount(name) for name in names})
    rows, cases, mass, squares, fourths = (_table(cells, cells.amounts[name], shape) for name in names)
    all_cases, all_mass, all_squares = cases.sum(axis=1), mass.sum(axis=1), squares.sum(axis=1)
    with np.errstate(all="ignore"):
        effective = np.fmin(all_mass / all_squares * all_mass, all_cases)
        is_uneven = effective < all_cases * (1 - 1e-12)
        effective = np.where(is_uneven, effective, all_cases)
        class_effective = np.where(is_uneven[:, np.newaxis], np.fmin(mass / squares * mass, cases), cases)
        # Kish's number for the squared weights tells how many rows decide the variance.
        is_lopsided = is_uneven & (all_squares / fourths.sum(axis=1) * all_squares < FEWEST_UNITS)
    units, units_with, units_without = all_cases, cases, all_cases[:, np.newaxis] - cases
    if clusters is not None:
        found = clusters.fold(partial(_count_clusters, weights, classes), lambda *both: [*map(operator.add, *both)])
        units, squared_shares, units_with, units_with_only, class_squared_shares = found
        effective, units_without = 1 / squared_shares, units[:, np.newaxis] - units_with_only
        with np.errstate(all="ignore"):
            class_effective = np.nan_to_num((mass / all_mass[:, np.newaxis]) ** 2 / class_squared_shares)
    return [
        SampleSize(
            rows=round(rows[group].sum()),
            cases=float(all_cases[group]),
            weight=float(weights[group]),
            units=float(units[group]),
            effective_units=float(effective[group]),
            has_clusters=clusters is not None,
            has_uneven_weights=bool(is_uneven[group]),
            is_lopsided=bool(is_lopsided[group]),
            class_cases=cases[group],
            class_effective=class_effective[group],
            units_with=units_with[group],
            units_without=units_without[group],
        )
        for group in range(len(weights))
    ]


def _table(cells: Batch, amounts: Floats | None, shape: tuple[int, int]) -> Floats:
    """By group and true class."""
    indices = np.ravel_multi_index((cells.codes("group"), cells.codes("truth")), shape)
    return sums_by(indices, amounts, shape[0] * shape[1]).reshape(shape)


def _count_clusters(totals: Floats, classes: int, cells: Cells) -> list[Floats]:
    """By group: the clusters, and their squared shares. By group and class: those with it, with it alone, and again."""
    assert cells.clusters is not None
    shares, groups, shape = cells.weights / totals[cells.groups], cells.groups_of_clusters(), (len(totals), classes)
    keys = {"group": cells.groups, "truth": cells.truth, CLUSTER: cells.clusters}
    pairs = Batch(keys, {"mass": shares}).pooled()
    owners = pairs.codes(CLUSTER)
    is_alone = (sums_by(owners, None) == 1)[owners]
    return [
        sums_by(groups, None, len(totals)),
        sums_by(groups, sums_by(cells.clusters, shares) ** 2, len(totals)),
        _table(pairs, None, shape),
        _table(pairs, is_alone.astype(np.float64), shape),
        _table(pairs, pairs.amounts["mass"] ** 2, shape),
    ]
