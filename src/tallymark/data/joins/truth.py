"""Pair each prediction with its truth in a second table, by id or by position. No row is doubled or lost unsaid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallymark.core.arrays import Integers, Mask
from tallymark.core.errors import DataError
from tallymark.core.text import Message
from tallymark.data.tables.ids import NO_ID, IdStore
from tallymark.data.tables.table import Table
from tallymark.data.tables.workspace import Workspace

_EXAMPLES = 5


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


def pair_rows(model: Side, truth: Side, drop_missing: bool, workspace: Workspace) -> Pairs:
    if not model.id_places:
        return _by_position(model, truth)
    store = IdStore(workspace)
    model.table.store_ids(model.id_places, store)
    truth_start = store.size
    truth.table.store_ids(truth.id_places, store)
    codes = store.codes()
    ours, theirs = codes[model.rows], codes[truth_start + truth.rows]
    for side, ids in ((model, ours), (truth, theirs)):
        check_ids(side, ids, store, drop_missing)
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
    is_unanswered = ~is_predicted[theirs] & (theirs != NO_ID)
    no_truth, no_prediction = ours[~paired & (ours != NO_ID)], theirs[is_unanswered]

    if not paired.any() or (not drop_missing and len(no_truth) + len(no_prediction)):
        lacks = [
            Message(f"errors.{key}", source=side.table.title, rows=len(ids), ids=store.spellings(ids[:_EXAMPLES]))
            if len(ids)
            else ""
            for key, side, ids in (("ids_lack_truth", model, no_truth), ("ids_lack_prediction", truth, no_prediction))
        ]
        raise DataError("unmatched_ids" if paired.any() else "no_common_ids", no_truth=lacks[0], no_prediction=lacks[1])
    without_id = int((ours == NO_ID).sum() + (theirs == NO_ID).sum())
    left_out = {
        "no_truth": len(no_truth),
        "no_prediction": len(no_prediction),
        "missing": without_id,
        "where": passed_over,
    }
    return Pairs(
        model.rows[paired],
        truth_row[ours[paired]],
        {reason: rows for reason, rows in left_out.items() if rows},
        len(theirs) - int(paired.sum()),
        truth.rows[is_unanswered],
    )


def _partner_is_passed_over(ids: Integers, chosen: Integers, passed_over: Integers) -> Mask:
    if not len(passed_over):
        return np.zeros(len(ids), bool)
    return np.asarray(np.isin(ids, passed_over) & ~np.isin(ids, chosen) & (ids != NO_ID))


def _by_position(model: Side, truth: Side) -> Pairs:
    ours, theirs = (np.union1d(side.rows, side.passed_over) for side in (model, truth))
    if len(ours) != len(theirs):
        # Predictions may have been made for the chosen rows alone.
        ours, theirs = model.rows, truth.rows
    if len(ours) != len(theirs):
        sizes = {"first": model.table.title, "rows": len(ours), "other": truth.table.title, "found": len(theirs)}
        raise DataError("no_id_column", None, "unequal_files", **sizes)
    chosen = np.isin(ours, model.rows) & np.isin(theirs, truth.rows)
    passed_over = len(model.rows) + len(model.passed_over) - int(chosen.sum())
    return Pairs(ours[chosen], theirs[chosen], {"where": passed_over}, 0, theirs[:0])


def check_ids(side: Side, ids: Integers, store: IdStore, drop_missing: bool) -> None:
    table = side.table
    column = " / ".join(table.names[place] for place in side.id_places)
    if not len(ids):
        raise DataError("empty_table", source=table.title)
    if (gaps := np.flatnonzero(ids == NO_ID)).size and not drop_missing:
        such = Message("places.such_rows", rows=len(gaps)) if len(gaps) > 1 else ""
        cell = table.cell_place(int(side.rows[gaps[0]]), column)
        raise DataError("empty_cell", cell=cell, such=such, advice=Message("errors.advice.drop"))
    if (repeated := np.flatnonzero(np.bincount(ids[ids != NO_ID]) > 1)).size:
        first, second = (table.row(int(row)) for row in side.rows[ids == repeated[0]][:2])
        examples = store.spellings(repeated[:_EXAMPLES])
        where = {"source": table.title, "column": column, "example": examples[0], "first": first, "second": second}
        raise DataError("repeated_ids", None, None, count=len(repeated), ids=examples, **where)
