"""The pass over each score column in the order of its scores, in which every kind of metric does its own work."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from tallymark.catalogue.calibration import BANDS, likeliest_by_band, sorted_by_band, sorted_by_equal_band
from tallymark.catalogue.definitions import ROC_AUC, of_kind
from tallymark.catalogue.kinds import Definition, TopMetric
from tallymark.catalogue.measures.calibration_error import CalibrationErrors
from tallymark.catalogue.measures.cells import Cells
from tallymark.catalogue.measures.class_ranking import ClassRanking
from tallymark.catalogue.measures.kind import Kind, Observations
from tallymark.catalogue.measures.means import MeanMetrics, MeanTerms, Sums, added
from tallymark.catalogue.measures.ranks import Rankings, RankMetrics
from tallymark.catalogue.measures.rows import Rows, in_precision_of
from tallymark.catalogue.measures.tops import TopMetrics, cuts_in
from tallymark.catalogue.ranking import Block, Side, walk
from tallymark.core.arrays import Floats
from tallymark.core.dataset import merge_by_key
from tallymark.core.options import Options
from tallymark.core.ranges import WHOLE, Range, Ranges, Values
from tallymark.data.parts.survey import Input
from tallymark.stats.caution import Bounds
from tallymark.tasks.classification import binned
from tallymark.tasks.classification.certain_misses import CertainMisses
from tallymark.tasks.classification.score_ranges import ScoreRanges
from tallymark.tasks.classification.views import amounts_in_bands, bands_view, scores_view

# A row's influence is looked up among the steps of the ROC curves. Up to this many rows in memory, all are kept.
MOST_ROWS_WITH_EVERY_STEP = 2_000_000
# Otherwise about this many are kept in all. Between two of them a row gets the middle, which moves an interval by far
# less than a thousandth of its width.
_STEPS_KEPT, _FEWEST_STEPS_KEPT = 100_000, 1000
# Its own bands let a segment follow the page's slider. A set takes 48 KB, and each group has one in every part.
_MOST_GROUPS_IN_BANDS, _MOST_SETS_OF_BANDS = 100, 2000
Works = dict[str, Callable[[Range], Any]]
# For each work and each group, its result in each range.
Found = dict[str, list[list[Any]]]


class ScorePass:
    def __init__(
        self,
        ranges: ScoreRanges,
        data: Observations,
        metrics: Sequence[Definition],
        given: Input,
        options: Options,
        is_compared: bool,
    ) -> None:
        assert data.coding.classes
        self._ranges, self._data, self._given, self._options = ranges, data, given, options
        self._columns, self._positive = ranges.columns, data.coding.classes.positive
        self._terms = MeanTerms.of(metrics, self._columns, self._positive, options.intervals)
        self._tops = list(dict.fromkeys(metric.top for metric in of_kind(TopMetric, metrics)))
        # Segments have their own calibration only where its error is asked for.
        self._calibrated = data.groups if options.wants_calibration_error else range(WHOLE + 1)
        has_room = len(data.groups) <= min(_MOST_GROUPS_IN_BANDS, _MOST_SETS_OF_BANDS / data.parts)
        self._banded = data.groups if has_room else range(WHOLE + 1)
        # What was found in the positive class's column.
        self._found: Found = {}
        rankings = self._walk_columns(is_compared)
        ranks, means = RankMetrics(metrics, data, rankings), self._means()
        self.kinds: list[Kind] = [ranks, means]
        self._top_metrics = None
        if "cuts" in self._found:
            cuts = [reduce(operator.or_, own) for own in self._found["cuts"]]
            self._top_metrics = TopMetrics(metrics, data, cuts, ranges.support)
            self.kinds.append(self._top_metrics)
        if options.wants_calibration_error:
            self.kinds.append(CalibrationErrors(data, self.calibration))
        self._ranks = ranks

    @cached_property
    def cells(self) -> Cells | None:
        """The matrix at the threshold, if there is one."""
        if "cells" not in self._found:
            return None
        # By group, true class and predicted class. The positive class is the first on both axes so far.
        weights, squares = np.array([sum(own) for own in self._found["cells"]]).transpose(3, 0, 1, 2)
        if self._positive == 1:
            weights, squares = weights[:, ::-1, ::-1], squares[:, ::-1, ::-1]
        filled = np.nonzero(weights)
        shares = weights[filled] / weights.sum(axis=(1, 2))[filled[0]]
        with np.errstate(all="ignore"):
            cases = np.fmax(shares * shares / squares[filled], 1) if self._given.shape.weighted else weights[filled]
        return Cells(filled[0], filled[1], filled[2], weights[filled], cases)

    @cached_property
    def calibration(self) -> list[Floats] | None:
        """The sums by band, for each group that needs them. None where the scores are no probabilities."""
        groups = self._calibrated
        if not self._columns.in_unit_range:
            return None
        if self._options.bins:
            found = binned.calibration_sums(self._given.summary, self._data.coding, len(self._data.sizes))
            return list(found[: len(groups), ::-1] if self._columns.is_reversed else found[: len(groups)])
        if "calibration" in self._found:
            return [np.sum(self._found["calibration"][group], axis=0) for group in groups]
        return list(self._ranges.rows.fold(partial(_likeliest_in_groups, groups), operator.add))

    @property
    def equal_bands(self) -> list[tuple[Floats, Floats]]:
        """What each range has of the bands of equal amounts, if those are known."""
        return self._found["equal_bands"][WHOLE] if "equal_bands" in self._found else []

    def views(self, group: int) -> dict[str, Any]:
        """What a result holds beside its values, for curves, charts and worked steps."""
        views: dict[str, Any] = {"cuts": self._top_metrics.cuts(group)} if self._top_metrics else {}
        support = self._ranges.support[group]
        if (rows := self._ranges.rows.sole_part) is not None:
            sides = self._found["sides"][group][0] if "sides" in self._found else None
            scores = scores_view(self._columns, support, sides, partial(rows.of_group, group))
            if not self._options.bins:
                return views | {"scores": scores}
            area = self._ranks.values[group].overall[ROC_AUC.name].number
            return views | {"bands": scores, "binning": binned.binning_of(scores, area, self._options.bins)}
        if "bands" in self._found and group in self._banded:
            views["bands"] = bands_view(
                self._columns, support, np.sum(self._found["bands"][group], axis=0), self._options
            )
        return views

    def _walk_columns(self, is_compared: bool) -> list[Rankings]:
        ranges, rankings = self._ranges, [Rankings({}, {}, support) for support in self._ranges.support]
        works: Works = {"against_rest": partial(_walk_side, 1, self._options.intervals, self._details(is_compared))}
        if ranges.has_third_side:
            works["evened"] = partial(_walk_side, 2, False, self._details(is_compared))
        indices = [index for index in self._columns.columns if index == self._positive or ranges.support[WHOLE, index]]
        with ranges.of_classes(indices) as ranges_of:
            for index in indices:
                self._walk_column(index, ranges_of(index), works, rankings)
        return rankings

    def _walk_column(self, index: int, column: Ranges, works: Works, rankings: Sequence[Rankings]) -> None:
        """Adds this class to the `rankings` of each group that has it."""
        own = works | self._works_of_positive() if index == self._positive else works
        states, totals = column.fold(partial(_do_all, own)), column.totals.tolist()
        found = {name: [[state[name] for state in by_range] for by_range in states] for name in own}
        for group in np.flatnonzero(self._ranges.support[:, index]).tolist():
            each, (positives, *others) = rankings[group], totals[group]
            both = [
                ClassRanking([block for blocks in found[name][group] for block in blocks], positives, negatives)
                for name, negatives in zip(works, others, strict=True)
            ]
            each.against_rest[index], each.evened[index] = both[0], both[-1]
        if index == self._positive:
            self._found = {name: found[name] for name in own.keys() - works.keys()}

    def _details(self, is_compared: bool) -> list[float]:
        """For each group, how many steps to keep for looking up the rows' influences; 0 where none will be."""
        data, has_intervals = self._data, self._options.intervals
        detail = max(_STEPS_KEPT / len(self._columns.columns) / min(len(data.sizes), 2), _FEWEST_STEPS_KEPT)
        needs_rows = self._columns.has_probabilities or data.sizes[WHOLE].has_clusters
        details = []
        for group, size in enumerate(data.sizes):
            if not (is_compared or (has_intervals and (needs_rows or group in data.groups_to_resample))):
                details.append(0.0)
            elif self._ranges.rows.is_in_memory and size.rows <= MOST_ROWS_WITH_EVERY_STEP:
                details.append(math.inf)
            else:
                details.append(max(detail * size.cases / data.sizes[WHOLE].cases, _FEWEST_STEPS_KEPT))
        return details

    def _works_of_positive(self) -> Works:
        columns, threshold, works = self._columns, self._data.coding.threshold, Works()
        if threshold is not None:
            works["cells"] = partial(_cells_in, columns.oriented(threshold))
        if self._tops:
            works["cuts"] = partial(cuts_in, self._tops, self._data.sizes)
        if columns.in_unit_range:
            works["calibration"] = partial(_in_groups, self._calibrated, sorted_by_band, columns.is_reversed)
            if not self._options.bins:
                works["equal_bands"] = partial(_in_groups, [WHOLE], sorted_by_equal_band, columns.is_reversed)
        if columns.has_probabilities:
            return works
        if self._ranges.rows.is_in_memory:
            works["sides"] = operator.attrgetter("sides")
        else:
            works["bands"] = partial(_of_sides, self._banded, partial(amounts_in_bands, columns, self._options))
        if not self._options.bins:
            works["means"] = partial(_means_in, self._terms)
        return works

    def _means(self) -> MeanMetrics:
        data, terms = self._data, self._terms
        sums: Sequence[Sums]
        bounds: Sequence[Bounds]
        if self._options.bins:
            sums, bounds = binned.loss_sums(self._given.summary, data.coding, terms, len(data.sizes))
        elif "means" in self._found:
            sums = [reduce(added, (each for each, _ in own)) for own in self._found["means"]]
            ends = [[end for _, pair in own for end in pair] for own in self._found["means"]]
            bounds = [(min(own), max(own)) for own in ends]
        else:
            totals = [size.weight for size in data.sizes]
            found = self._ranges.rows.fold(partial(_means_of_rows, terms, totals), partial(merge_by_key, added))
            sums, bounds = [found[group] for group in data.groups], [self._columns.bounds] * len(data.sizes)
        is_binned = self._options.bins is not None
        misses = CertainMisses(self._given, data.coding, terms, is_binned)
        return MeanMetrics(terms, data, sums, bounds, misses.reason, has_exact_rows=not is_binned)


def _do_all(works: Works, part: Range) -> dict[str, Any]:
    return {name: work(part) for name, work in works.items()}


def _of_sides(groups: range, work: Callable[[Values], Floats], part: Range) -> Floats | None:
    return np.array([work(side) for side in part.sides[:2]]) if part.group in groups else None


def _in_groups(groups: Sequence[int], work: Callable[[Range, bool], Any], is_reversed: bool, part: Range) -> Any:
    return work(part, is_reversed) if part.group in groups else None


def _likeliest_in_groups(groups: range, rows: Rows) -> Floats:
    sums = np.zeros((len(groups), 2, 2, BANDS))
    for group, own in rows.groups(groups.__contains__):
        sums[group] = likeliest_by_band(rows.take(own))
    return sums


def _walk_side(side: int, with_spread: bool, details: Sequence[float], part: Range) -> list[Block]:
    if not part.totals[0]:
        return []
    positives, negatives = (Side(part.sides[at], part.below[at], part.above[at], part.totals[at]) for at in (0, side))
    return walk(positives, negatives, with_spread, details[part.group])


def _cells_in(threshold: float, part: Range) -> Floats:
    """By side, and by whether the rows are flagged: their weight, and the sum of their cases' squared shares."""
    total, cells = sum(part.totals[:2]), []
    for side in part.sides[:2]:
        cut = int(side.numbers.searchsorted(in_precision_of(side.numbers, threshold)))
        for rows in (side.take(slice(cut, None)), side.take(slice(cut))):
            squares = rows.squares(total)
            cells.append([rows.total, len(rows) / total**2 if squares is None else squares.sum()])
    return np.reshape(cells, (2, 2, 2))


def _means_in(terms: MeanTerms, part: Range) -> tuple[Sums, list[float]]:
    """With the lowest and the highest score of each side. Scores that are no probabilities have no losses."""
    ends = [float(terms.columns.oriented(side.numbers[end])) for side in part.sides if len(side) for end in (0, -1)]
    return terms.sums_in_range(part) if min(ends) >= 0 and max(ends) <= 1 else {}, ends


def _means_of_rows(terms: MeanTerms, totals: Sequence[float], rows: Rows) -> dict[int, Sums]:
    return {group: terms.sums_in_rows(rows.take(own), totals[group]) for group, own in rows.groups(lambda _: True)}
