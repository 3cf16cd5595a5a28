"""From a measured model to its weak slices, each tested and measured on all the rows."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tallymark.analysis.grading import Yardstick, errors_in, yardsticks_for
from tallymark.analysis.slices.conditions import Bands, Condition, Searched, Values, rows_meeting
from tallymark.analysis.slices.leaks import Leaks
from tallymark.analysis.slices.sample import SearchSample, sample_for_search, totals_of
from tallymark.analysis.slices.search import Pick, Search, expected_times
from tallymark.catalogue.measures.cells import in_whole_clusters
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.batch import CLUSTER, Batch
from tallymark.stats.excess import LEAST_RATIO, Losses, squared_score
from tallymark.tasks.task import Model

# Two slices are near copies if they share this much of the rows that either has.
_NEAR_COPY = 0.5
_SQUARES = ("loss²", "loss · exposure", "exposure²")


@dataclass(frozen=True, eq=False)
class WeakSlice:
    conditions: Sequence[Condition]
    yardstick: Yardstick
    rows: int
    value: float
    others: float
    p_value: float
    # Whether most of its excess comes from having more cases of the classes that are hard everywhere.
    is_of_mix: bool


@dataclass(frozen=True, eq=False)
class SliceSearch:
    slices: Sequence[WeakSlice]
    yardsticks: Sequence[Yardstick]
    searched: Sequence[str]
    # Each column's name, and the reason.
    passed_over: Sequence[tuple[str, str]]


def find_slices(model: Model, is_chosen: bool) -> SliceSearch:
    """Columns that the user has chosen are searched even if they leak."""
    carried, yardsticks = model.result.reading.carried, yardsticks_for(model)
    totals = totals_of(model, yardsticks)
    usable = [bool((np.isfinite(own) & (own > 0)).all()) for own in totals]
    yardsticks, totals = [each for each, is_usable in zip(yardsticks, usable, strict=True) if is_usable], totals[usable]
    if not (yardsticks and carried.searched):
        return SliceSearch([], yardsticks, [], carried.passed_over)
    sample = sample_for_search(model, yardsticks, totals)
    batch, cases, errors, leaks = sample.rows.batch, sample.cases, errors_in(sample.rows), Leaks(sample)
    levels: dict[Searched, Integers] = {}
    passed_over = list(carried.passed_over)
    for name, role in zip(carried.searched, carried.roles, strict=True):
        is_text = role.startswith("names")
        column = Values.of(name, role, batch, cases, errors) if is_text else Bands.of(name, role, batch, cases)
        own = column.levels(batch)
        if role.startswith("dates") and np.isnan(batch.numbers(role)).all():
            passed_over.append((name, "date_order"))
        elif (reason := leaks.reason(column, own)) and not (is_chosen and len(column.every_run.starts)):
            passed_over.append((name, reason))
        else:
            levels[column] = own

    found: list[WeakSlice] = []
    for yardstick, total in zip(yardsticks, totals, strict=True):
        # Powers of two, so that dividing by them changes no digit.
        units = np.exp2(np.frexp(total / model.result.size.rows)[1].astype(np.float64))
        picks = list(Search(levels, sample.losses(yardstick, units)).picks()) if levels else []
        found += _confirmed(model, sample, yardstick, units, picks, len(yardsticks))
    slices = sorted(_without_copies(found, sample), key=lambda each: each.is_of_mix)
    return SliceSearch(slices, yardsticks, [column.name for column in levels], passed_over)


def _confirmed(
    model: Model, sample: SearchSample, yardstick: Yardstick, units: Floats, picks: Sequence[Pick], searches: int
) -> Iterator[WeakSlice]:
    if not picks:
        return
    sums = _sums_of_picks(model, yardstick, units, picks)
    for pick, (tested, whole, (loss, exposure, all_loss, all_exposure, rows, *_)) in zip(picks, sums, strict=True):
        p_value = min(pick.p_value(squared_score(tested, whole)) * searches, 1.0)
        # The later picks rest on this one, so the allowance for chance holds only if they go with it.
        if p_value >= 1 - model.data.settings.confidence:
            return
        rates = np.array([loss / exposure, max(all_loss - loss, 0) / (all_exposure - exposure)])
        value, others = (rates * (units[0] / units[1])).tolist()
        if value >= LEAST_RATIO * others:
            is_of_mix = yardstick.name == "error_rate" and _is_of_mix(sample, pick.conditions)
            yield WeakSlice(pick.conditions, yardstick, round(rows), value, others, p_value, is_of_mix)


def _sums_of_picks(model: Model, yardstick: Yardstick, units: Floats, picks: Sequence[Pick]) -> Floats:
    data = model.data
    assert data.rows
    pools = data.rows.map(partial(_pooled, yardstick, units, picks, not data.rows.is_in_memory))
    if not model.result.size.has_clusters:
        return pools.fold(partial(_sums, picks), operator.add)
    clusters = in_whole_clusters(pools, data.parts)
    try:
        return clusters.fold(partial(_sums, picks), operator.add)
    finally:
        clusters.release()


def _pooled(yardstick: Yardstick, units: Floats, picks: Sequence[Pick], across_parts: bool, rows: Rows) -> Batch:
    """The rows that are in the same picks, and in one cluster, are taken together."""
    keys = {"picks": membership([pick.conditions for pick in picks], rows.batch)}
    if CLUSTER in rows.batch.keys:
        keys[CLUSTER] = rows.cluster_keys(across_parts)
    loss, exposure = yardstick.terms(rows)
    losses = Losses.of_rows(loss / units[0], exposure / units[1], rows.batch.equal_cases, None)
    amounts = {"loss": losses.loss, "exposure": losses.exposure, **dict(zip(_SQUARES, losses.squares, strict=True))}
    return Batch(keys, amounts).pooled()


def membership(slices: Sequence[Sequence[Condition]], batch: Batch) -> Integers:
    """For each row, a number that has a bit set for each slice that it is in."""
    bits = np.zeros(len(batch), np.int32)
    for index, conditions in enumerate(slices):
        bits |= rows_meeting(conditions, batch).astype(np.int32) << index
    return bits


def _sums(picks: Sequence[Pick], pools: Batch) -> Floats:
    """For each pick, three rows: the `sums` of its rows and of all, as expected before it, and its plain totals."""
    clusters = np.unique(pools.codes(CLUSTER), return_inverse=True)[1] if CLUSTER in pools.keys else None
    squares = np.array([pools.amount(name) for name in _SQUARES])
    plain = Losses(pools.amount("loss"), pools.amount("exposure"), squares, clusters)
    found = np.zeros((len(picks), 3, len(plain.sums())))
    for index, pick in enumerate(picks):
        rows = pools.codes("picks") >> index & 1 == 1
        losses = plain.expecting(expected_times(pick.earlier, pools.codes("picks")))
        found[index, :2] = losses.sums(rows), losses.sums()
        found[index, 2, :5] = *plain.sums(rows)[:2], *plain.sums()[:2], pools.amount("rows")[rows].sum()
    return found


@np.errstate(all="ignore")
def _is_of_mix(sample: SearchSample, conditions: Sequence[Condition]) -> bool:
    rows, weights = sample.rows, sample.times * sample.rows.batch.amount("mass")
    cells, size = 2 * rows.truth.astype(np.intp) + rows_meeting(conditions, rows.batch), 2 * (int(rows.truth.max()) + 1)
    (cases_elsewhere, cases), (wrong_elsewhere, wrong) = (
        np.bincount(cells, terms, size).reshape(-1, 2).T for terms in (weights, weights * errors_in(rows))
    )
    usual = wrong_elsewhere.sum() / cases_elsewhere.sum()
    at_own_mix = cases @ np.where(cases_elsewhere > 0, wrong_elsewhere / cases_elsewhere, usual)
    is_mostly_mix = 2 * (wrong.sum() - at_own_mix) < wrong.sum() - usual * cases.sum()
    return bool(is_mostly_mix and wrong.sum() < LEAST_RATIO * at_own_mix)


def _without_copies(slices: Sequence[WeakSlice], sample: SearchSample) -> Iterator[WeakSlice]:
    shown: list[Mask] = []
    for each in slices:
        rows, cases = rows_meeting(each.conditions, sample.rows.batch), sample.cases
        if all(cases[rows & other].sum() < _NEAR_COPY * cases[rows | other].sum() for other in shown):
            shown.append(rows)
            yield each
