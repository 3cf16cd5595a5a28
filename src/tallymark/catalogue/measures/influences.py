"""From each row's influence on a metric to the metric's spread, in one fold for any number of groups and metrics."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from tallymark.catalogue.measures.cells import in_whole_clusters
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Integers
from tallymark.core.batch import CLUSTER, Batch, distinct
from tallymark.core.dataset import Dataset, merge_by_key
from tallymark.core.kernels.counts import sums_by
from tallymark.core.kernels.dot import dot
from tallymark.core.kernels.parallel import in_blocks
from tallymark.stats.sample import SampleSize, Spread

# The same rows as each model has them. The segments, clusters and weights are those of the first.
Models = tuple[Rows, ...]
# Given some rows of one group, yields their influences on one metric after another, per share of the group.
Influences = Callable[..., Iterable[Floats]]


def spreads_of(
    data: Dataset[Models], influences: Mapping[int, Influences], sizes: Sequence[SampleSize], parts: int
) -> dict[int, list[Spread]]:
    """For each of these groups, a spread for each influence. `parts` is how many it takes to hold the rows."""
    if not influences:
        return {}
    totals = [size.weight for size in sizes]
    if not sizes[0].has_clusters:
        sums = data.fold(partial(_sums_over_rows, influences, totals), _added)
    else:
        clusters = in_whole_clusters(data.map(partial(_by_cluster, influences, totals, not data.is_in_memory)), parts)
        try:
            sums = clusters.fold(_sums_over_clusters, _added)
        finally:
            clusters.release()
    return {group: [Spread(*pair) for pair in own.tolist()] for group, own in sums.items()}


def _added(first: dict[int, Floats], second: dict[int, Floats]) -> dict[int, Floats]:
    with np.errstate(all="ignore"):
        return merge_by_key(np.add, first, second)


def _sums_over_rows(influences: Mapping[int, Influences], totals: Sequence[float], models: Models) -> dict[int, Floats]:
    sums = {}
    for group, rows in models[0].groups(influences.__contains__):
        own = [model.take(rows) for model in models]
        blocks = in_blocks(partial(_sums_in_block, influences[group], totals[group], own), len(own[0]))
        with np.errstate(all="ignore"):
            sums[group] = np.sum(blocks, axis=0)
    return sums


@np.errstate(all="ignore")
def _sums_in_block(influences: Influences, total: float, models: Sequence[Rows], rows: slice) -> Floats:
    block = [model.take(rows) for model in models]
    weights, cases, sums = block[0].weights, block[0].batch.equal_cases, []
    if weights is None:
        for influence in influences(*block):
            squares = influence * influence
            sums.append([squares.sum() / total**2, dot(squares, influence) / total**3])
        return np.array(sums)
    case_shares = weights / total if cases is None else weights / total / cases
    for influence in influences(*block):
        each = influence * case_shares
        squared = each * each if cases is None else each * each * cases
        sums.append([squared.sum(), dot(squared, each)])
    return np.array(sums)


def _by_cluster(
    influences: Mapping[int, Influences], totals: Sequence[float], across_parts: bool, models: Models
) -> Batch:
    """What this part has of each cluster's influence on each metric of each group."""
    keys, found = models[0].cluster_keys(across_parts), []
    for group, rows in models[0].groups(influences.__contains__):
        own = [model.take(rows) for model in models]
        firsts, clusters = distinct([keys[rows]], len(own[0]))
        shares = own[0].batch.amount("mass") / totals[group]
        with np.errstate(all="ignore"):
            sums = [sums_by(clusters, shares * each) for each in influences[group](*own)]
        found.append((np.full(len(firsts), group), keys[rows][firsts], sums))
    if not found:
        return Batch({CLUSTER: keys[:0]})
    # Not every group has every metric, so each sum is a row with its own number.
    groups: Integers = np.concatenate([np.tile(groups, len(sums)) for groups, _, sums in found])
    numbers = np.concatenate([np.repeat(np.arange(len(sums)), len(groups)) for groups, _, sums in found])
    names = np.concatenate([np.tile(names, len(sums)) for _, names, sums in found])
    amounts = np.concatenate([each for *_, sums in found for each in sums])
    return Batch({"group": groups, "number": numbers, CLUSTER: names}, {"influence": amounts})


@np.errstate(all="ignore")
def _sums_over_clusters(clusters: Batch) -> dict[int, Floats]:
    if not len(clusters):
        return {}
    groups, numbers, moved = clusters.codes("group"), clusters.codes("number"), clusters.amount("influence")
    width = int(numbers.max()) + 1
    cells, squared = groups * width + numbers, moved * moved
    size = (int(groups.max()) + 1) * width
    counts, variances, cubes = (
        sums_by(cells, terms, size).reshape(-1, width) for terms in (None, squared, squared * moved)
    )
    return {
        group: np.stack([variances[group], cubes[group]], axis=1)[counts[group] > 0]
        for group in np.flatnonzero(counts[:, 0]).tolist()
    }
