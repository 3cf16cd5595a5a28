"""The one pass over rows of sets: each label's outcomes, and how many rows have each mix of right and wrong labels."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tallymark.catalogue.measures.cells import in_whole_clusters
from tallymark.catalogue.measures.class_intervals import products_of_pairs
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Integers
from tallymark.core.batch import CLUSTER, Batch, distinct
from tallymark.core.dataset import Dataset, merge_by_key
from tallymark.core.kernels.counts import sums_by
from tallymark.core.kernels.sets import LabelSets, sets_of_rows

# The keys of a batch of mixes.
MIX = ("tp", "fp", "fn")


def mixes_of(counts: tuple[Integers, ...], rows: Rows) -> Batch:
    """The rows pooled by their own TP, FP and FN."""
    amounts = {} if rows.weights is None else {"mass": rows.weights, "cases": rows.batch.amount("cases")}
    return Batch(dict(zip(MIX, counts, strict=True)), amounts).pooled()


@dataclass(frozen=True, eq=False)
class SetCounts:
    """Those of one group."""

    # By outcome and label: the weights; the cases; and the cases' shares of the group, squared and cubed.
    outcomes: Floats
    cases: Floats
    squares: Floats
    cubes: Floats
    mixes: Batch

    @classmethod
    def of(cls, rows: Rows, total: float) -> SetCounts:
        overlap, weights = rows.overlap, rows.weights
        mixes, outcomes = mixes_of(overlap.by_row(), rows), np.array(overlap.by_label(weights))
        if weights is None:
            return cls(outcomes, outcomes, outcomes / total**2, outcomes / total**3, mixes)
        shares, equal = weights / total, rows.batch.equal_cases
        each = shares if equal is None else shares / equal
        others = (rows.batch.amount("cases"), shares * each, shares * each * each)
        cases, squares, cubes = (np.array(overlap.by_label(terms)) for terms in others)
        return cls(outcomes, cases, squares, cubes, mixes)

    def __add__(self, other: SetCounts) -> SetCounts:
        return SetCounts(*map(operator.add, vars(self).values(), vars(other).values()))


def count_sets(data: Dataset[Rows], totals: Floats) -> list[SetCounts]:
    """For each group. `totals` are their weights."""
    return _by_group(data, lambda group, rows: SetCounts.of(rows, float(totals[group])))


def _by_group(data: Dataset[Rows], count: Callable[[int, Rows], Any]) -> list[Any]:
    def start(rows: Rows) -> dict[int, Any]:
        return {group: count(group, rows.take(own)) for group, own in rows.groups(lambda _: True)}

    found = data.fold(start, partial(merge_by_key, operator.add))
    return [found[group] for group in range(len(found))]


def best_answer(support: Floats, total: float) -> Integers:
    """The labels that get the highest micro F1 when they are given to every row. They are the k commonest."""
    order = np.argsort(-support, kind="stable")
    found = np.cumsum(support[order])
    f1 = 2 * found / (np.arange(1, len(order) + 1) * total + found[-1])
    return np.sort(order[: int(f1.argmax()) + 1 if found[-1] else 0])


def weights_of_commonest_set(data: Dataset[Rows], labels: int) -> list[float]:
    """For each group, the weight of the rows that have its commonest true set."""
    # Sets are told apart by their sums of random numbers of 64 bits.
    marks = np.random.default_rng(0).integers(0, 2**64, labels, np.uint64)

    def count(_group: int, rows: Rows) -> Batch:
        sets = _truth_of(rows).by_row(marks)
        if rows.weights is not None:
            return Batch({"set": sets}, {"mass": rows.weights}).pooled()
        sets, cases = np.unique(sets, return_counts=True)
        return Batch({"set": sets}, {"mass": cases.astype(np.float64)})

    return [float(each.amounts["mass"].max()) for each in _by_group(data, count)]


def _truth_of(rows: Rows) -> LabelSets:
    return sets_of_rows(rows.batch.coded("truth"))


def mixes_of_answer(data: Dataset[Rows], answer: Integers, labels: int) -> list[Batch]:
    """For each group, the mixes of giving every row the same labels."""
    is_given = np.isin(np.arange(labels), answer).astype(np.int32)

    def count(_group: int, rows: Rows) -> Batch:
        truth = _truth_of(rows)
        found = truth.by_row(is_given) if len(answer) else np.zeros(len(truth), np.int32)
        return mixes_of((found, len(answer) - found, truth.sizes - found), rows)

    return _by_group(data, count)


def cluster_products(data: Dataset[Rows], totals: Floats, labels: int, parts: int) -> Floats:
    """The `products` of `ClassTotals`, where the units are clusters."""
    clusters = in_whole_clusters(data.map(partial(_by_cluster_and_label, totals, not data.is_in_memory)), parts)
    try:
        return clusters.fold(partial(_products, (len(totals), labels)), operator.add)
    finally:
        clusters.release()


def _by_cluster_and_label(totals: Floats, across_parts: bool, rows: Rows) -> Batch:
    """A cluster's share of its group is under the label 0, and the others are numbered from 1."""
    keys, found = rows.cluster_keys(across_parts), []
    for group, indices in rows.groups(lambda _: True):
        own = rows.take(indices)
        shares, overlap = own.batch.amount("mass") / totals[group], own.overlap
        owners = [np.arange(len(own)), *(np.repeat(np.arange(len(own)), sets.sizes) for sets in overlap)]
        labels = [np.zeros(len(own), np.int64), *(sets.members + 1 for sets in overlap)]
        kinds = np.repeat(np.arange(len(owners)), list(map(len, owners)))
        every = np.concatenate(owners)
        amounts = {name: shares[every] * (kinds == kind) for kind, name in enumerate(("whole", *overlap._fields))}
        columns = {"group": np.full(len(every), group), CLUSTER: keys[indices][every], "label": np.concatenate(labels)}
        found.append(Batch(columns, amounts).pooled())
    return Batch.joining(found)


def _products(shape: tuple[int, int], sums: Batch) -> Floats:
    firsts, clusters = distinct([sums.keys["group"], sums.keys[CLUSTER]], len(sums))
    labels = sums.codes("label")
    pairs = np.flatnonzero(labels)
    true, called, tp = (sums.amounts[name][pairs] for name in ("truth", "predicted", "shared"))
    amounts = np.array([tp, called - tp, true - tp, np.zeros(len(pairs))])
    wholes, groups = sums_by(clusters, sums.amounts["whole"]), sums.codes("group")[firsts]
    return products_of_pairs(
        clusters[pairs].astype(np.int64) * shape[1] + labels[pairs] - 1, amounts, wholes, groups, shape
    )
