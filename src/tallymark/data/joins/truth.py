"""Pair each prediction with its truth in a second table, by id or by position. No row is doubled or lost unsaid.

The two tables may be whole, or a bucket of each in which partners are sure to meet.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tallymark.core.arrays import Integers, Mask
from tallymark.core.errors import DataError
from tallymark.core.text import Message
from tallymark.data.joins.examples import MOST_EXAMPLES, Examples
from tallymark.data.tables.ids import NO_ID, IdStore
from tallymark.data.tables.table import Table
from tallymark.data.tables.workspace import Workspace
from tallymark.data.whole import Whole


@dataclass(frozen=True, eq=False)
class Side:
    table: Table
    id_places: Sequence[int]
    # The positions of the rows that are data: those that --where asks for, and the others.
    rows: Integers
    passed_over: Integers


@dataclass(frozen=True, eq=False)
class Pairs:
    predictions: Integers
    truths: Integers
    left_out: dict[str, int]
    # Rows of the truth that met no prediction, which add to the rows read.
    lone_truths: int
    # The positions of those among them that have an id and were asked for.
    unanswered: Integers


def pair_rows(model: Side, truth: Side, drop_missing: bool, workspace: Workspace, whole: Whole) -> Pairs:
    if not model.id_places:
        return _by_position(model, truth, whole)
    store = model.table.id_store(workspace)
    model.table.store_ids(model.id_places, store)
    truth_start = store.size
    truth.table.store_ids(truth.id_places, store)
    codes = store.codes()
    ours, theirs = codes[model.rows], codes[truth_start + truth.rows]
    check_ids(model, ours, store, drop_missing, whole.about("predictions"))
    check_ids(truth, theirs, store, drop_missing, whole.about("truth file"))
    # A row whose partner was not asked for is not missed.
    our_rows = ~_partner_is_passed_over(ours, theirs, codes[truth_start + truth.passed_over])
    their_rows = ~_partner_is_passed_over(theirs, ours, codes[model.passed_over])
    passed_over = len(model.passed_over) + int((~our_rows).sum())
    model, ours = replace(model, rows=model.rows[our_rows]), ours[our_rows]
    truth, theirs = replace(truth, rows=truth.rows[their_rows]), theirs[their_rows]

    # The spare last place answers for NO_ID.
    truth_row, is_predicted = np.full(store.size + 1, -1), np.zeros(store.size + 1, bool)
    truth_row[theirs], is_predicted[ours] = truth.rows, True
    truth_row[NO_ID], is_predicted[NO_ID] = -1, False
    paired = truth_row[ours] >= 0
    lacks_truth, is_unanswered = ~paired & (ours != NO_ID), ~is_predicted[theirs] & (theirs != NO_ID)
    matches = _Matches(
        int(paired.sum()),
        examples_of_ids(model.table, model.rows[lacks_truth], ours[lacks_truth], store),
        examples_of_ids(truth.table, truth.rows[is_unanswered], theirs[is_unanswered], store),
    )
    whole.check("matches", matches, partial(_refuse_unmatched, model.table.title, truth.table.title, drop_missing))
    whole.next_step()
    left_out = {
        "no_truth": matches.no_truth.count,
        "no_prediction": matches.no_prediction.count,
        "missing": int((ours == NO_ID).sum() + (theirs == NO_ID).sum()),
        "where": passed_over,
    }
    return Pairs(
        model.rows[paired],
        truth_row[ours[paired]],
        {reason: rows for reason, rows in left_out.items() if rows},
        len(theirs) - matches.paired,
        truth.rows[is_unanswered],
    )


@dataclass(frozen=True, eq=False)
class _Matches:
    paired: int
    no_truth: Examples
    no_prediction: Examples

    def __add__(self, other: _Matches) -> _Matches:
        return _Matches(
            self.paired + other.paired, self.no_truth + other.no_truth, self.no_prediction + other.no_prediction
        )


def examples_of_ids(table: Table, positions: Integers, ids: Integers, store: IdStore) -> Examples:
    return Examples.of(table, positions, store.spellings(ids[:MOST_EXAMPLES]) if len(ids) else [])


def _refuse_unmatched(model: Message, truth: Message, drop_missing: bool, matches: _Matches) -> None:
    def lack(key: str, source: Message, rows: Examples) -> Message | str:
        return Message(f"errors.{key}", source=source, rows=rows.count, ids=rows.shown) if rows.count else ""

    if not matches.paired or (not drop_missing and matches.no_truth.count + matches.no_prediction.count):
        raise DataError(
            "unmatched_ids" if matches.paired else "no_common_ids",
            no_truth=lack("ids_lack_truth", model, matches.no_truth),
            no_prediction=lack("ids_lack_prediction", truth, matches.no_prediction),
        ).offering(*([{"drop_missing": True}] if matches.paired else []))


def _partner_is_passed_over(ids: Integers, chosen: Integers, passed_over: Integers) -> Mask:
    if not len(passed_over):
        return np.zeros(len(ids), bool)
    return np.asarray(np.isin(ids, passed_over) & ~np.isin(ids, chosen) & (ids != NO_ID))


@dataclass(frozen=True)
class Lengths:
    """How many rows are data in each table, and how many of those --where asks for."""

    model: int
    truth: int
    chosen_in_model: int
    chosen_in_truth: int

    def __add__(self, other: Lengths) -> Lengths:
        return Lengths(*(own + more for own, more in zip(vars(self).values(), vars(other).values(), strict=True)))


def pairs_only_chosen(model: Message, truth: Message, lengths: Lengths) -> bool:
    """Predictions may have been made for the chosen rows alone."""
    if lengths.model == lengths.truth:
        return False
    if lengths.chosen_in_model == lengths.chosen_in_truth:
        return True
    sizes = {"first": model, "rows": lengths.chosen_in_model, "other": truth, "found": lengths.chosen_in_truth}
    raise DataError("no_id_column", None, "unequal_files", **sizes)


def _by_position(model: Side, truth: Side, whole: Whole) -> Pairs:
    ours, theirs = (np.union1d(side.rows, side.passed_over) for side in (model, truth))
    lengths = Lengths(len(ours), len(theirs), len(model.rows), len(truth.rows))
    if whole.ask("lengths", lengths, partial(pairs_only_chosen, model.table.title, truth.table.title)):
        ours, theirs = model.rows, truth.rows
    whole.next_step()
    if len(ours) != len(theirs):
        raise DataError("pairing_needs_ids")
    chosen = np.isin(ours, model.rows) & np.isin(theirs, truth.rows)
    passed_over = len(model.rows) + len(model.passed_over) - int(chosen.sum())
    return Pairs(ours[chosen], theirs[chosen], {"where": passed_over}, 0, theirs[:0])


class _Repeat(NamedTuple):
    id: str
    # Two of the rows that have it, where they are named.
    rows: Sequence[Message]


def check_ids(side: Side, ids: Integers, store: IdStore, drop_missing: bool, whole: Whole) -> None:
    if not whole.wants_remarks:
        return
    table = side.table
    column = " / ".join(table.names[index] for index in side.id_places)
    whole.check("rows with ids", len(ids), partial(_refuse_empty, table.title))
    gaps = side.rows[:0] if drop_missing else side.rows[ids == NO_ID]
    cells = [whole.later(partial(table.cell_place, int(row), column)) for row in gaps[:1]]
    whole.check("empty ids", Examples.of(table, gaps, cells), _refuse_gaps)
    repeated = np.flatnonzero(np.bincount(ids[ids != NO_ID]) > 1)
    first: list[tuple[int, _Repeat]] = []
    for code, text in zip(repeated, store.spellings(repeated[:MOST_EXAMPLES]) if len(repeated) else [], strict=False):
        rows = side.rows[ids == code][:2]
        # Naming a row may take a pass over its file, and only the first example's rows are shown.
        named = [] if first else [whole.later(partial(table.row, int(row))) for row in rows]
        first.append((int(table.order_of(rows)[0]), _Repeat(text, named)))
    whole.check("repeated ids", Examples(len(repeated), first), partial(_refuse_repeats, table.title, column))
    whole.next_step()


def _refuse_empty(source: Message, rows: int) -> None:
    if not rows:
        raise DataError("empty_table", source=source)


def _refuse_gaps(gaps: Examples) -> None:
    if gaps.count:
        such = Message("places.such_rows", rows=gaps.count) if gaps.count > 1 else ""
        raise DataError("empty_cell", cell=gaps.shown[0], such=such, advice=Message("errors.advice.drop"))


def _refuse_repeats(source: Message, column: str, repeats: Examples) -> None:
    if repeats.count:
        example, (first, second) = next(repeat for repeat in repeats.shown if repeat.rows)
        where = {"source": source, "column": column, "example": example, "first": first, "second": second}
        ids = [repeat.id for repeat in repeats.shown]
        raise DataError("repeated_ids", None, None, count=repeats.count, ids=ids, **where)
