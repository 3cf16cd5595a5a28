"""Several models on the same rows: in columns side by side, in a file each, or stacked in one table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from tallymark.core.arrays import Integers, Mask
from tallymark.core.errors import ColumnError, DataError
from tallymark.core.kernels import Coded
from tallymark.core.labels import label_key, polarity
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data.joins.truth import Side, check_ids
from tallymark.data.reading import Reading
from tallymark.data.roles.lookup import columns_named, find_column
from tallymark.data.roles.names import folded
from tallymark.data.roles.stacking import names_fold
from tallymark.data.rows.checked import Rows, ValueRows
from tallymark.data.rows.gaps import count_gaps
from tallymark.data.rows.rows import note_lost_segments, rows_of
from tallymark.data.tables.ids import NO_ID, IdStore
from tallymark.data.tables.opening import Tables, open_tables
from tallymark.data.tables.table import Table
from tallymark.data.tables.workspace import Workspace
from tallymark.data.whole import Whole

Read = list[tuple[Rows, Reading]]
_EXAMPLES = 5


def read_side_by_side(data: Any, models: Sequence[Options], workspace: Workspace) -> Read:
    tables = open_tables(data, models[0], workspace)
    read = [rows_of(tables, options, workspace, Whole()) for options in models]
    return _on_shared_rows(read, [_positions(rows) for rows, _ in read])


def read_files(inputs: Sequence[Any], names: Sequence[str], models: Sequence[Options], workspace: Workspace) -> Read:
    tables = [open_tables(data, options, workspace) for data, options in zip(inputs, models, strict=True)]
    read = []
    for each, options in zip(tables, models, strict=True):
        try:
            read.append(rows_of(each, options, workspace, Whole()))
        except ColumnError as error:
            if read and error.code == "no_truth_column" and isinstance(inputs[0], str):
                error.retry = {"truth_file": inputs[0]}
            raise
    every_row = [np.arange(table.row_count) for table, _ in tables]
    return _paired(read, tables, every_row, names, models[0], workspace)


def read_stacked(data: Any, column: str, options: Options, workspace: Workspace) -> tuple[list[str], Read]:
    """The models are the values of this column, in the order in which they first come."""

    def of_model(name: str) -> Options:
        return replace(options, where=(((column, name),), *others))

    # A condition on the same column chooses among the models.
    chosen = [value for splits in options.where or () for name, value in splits if folded(name) == folded(column)]
    others = [splits for splits in options.where or () if folded(column) not in (folded(name) for name, _ in splits)]
    tables = open_tables(data, of_model(""), workspace)
    owners = tables[0].read([(find_column(tables[0], column, "model"), "names")])[0].coded
    in_order = [owners.spellings[code] for code in dict.fromkeys(owners.codes.tolist())]
    names = chosen or [name for name in in_order if name and folded(name) != folded(column)]
    if not 1 < len(names) <= len(owners) / 2:
        raise DataError("needs_two_models", None, "not_a_column_of_models", column=column, values=names)
    read = [rows_of(tables, of_model(name), workspace, Whole()) for name in names]
    own_rows = [np.flatnonzero(np.array([text == name for text in owners.spellings])[owners.codes]) for name in names]
    for (_, reading), rows in zip(read, own_rows, strict=True):
        elsewhere = min(reading.left_out.get("where", 0), len(owners) - len(rows))
        reading.leave_out("where", -elsewhere)
        reading.left_out = {reason: count for reason, count in reading.left_out.items() if count}
        reading.rows_read = (reading.rows_read or 0) - elsewhere
        first = next(note for note in reading.notes if note.key == "report.note.where")
        reading.notes[reading.notes.index(first)] = Message("report.note.stacked_models", column=column)
    return names, _paired(read, [tables] * len(names), own_rows, names, options, workspace)


def _positions(rows: Rows) -> Integers:
    return np.arange(len(rows.truth)) if rows.grouping.positions is None else rows.grouping.positions


def _paired(
    read: Read,
    tables: Sequence[Tables],
    own_rows: Sequence[Integers],
    names: Sequence[str],
    options: Options,
    workspace: Workspace,
) -> Read:
    """`own_rows` are each model's rows in its table, before any was left out."""
    id_names = options.id or (("id",) if all(_has_id(table) for table, _ in tables) else ())
    if id_names:
        store = IdStore(workspace)
        keys = _ids(read, [table for table, _ in tables], id_names, options, store)
    else:
        keys = [
            np.searchsorted(rows, np.arange(table.row_count)) for rows, (table, _) in zip(own_rows, tables, strict=True)
        ]
        if len({len(rows) for rows in own_rows}) > 1:
            raise DataError("no_id_column", None, "unequal_models", models=list(names), rows=list(map(len, own_rows)))
    kept = [own[_positions(rows)] for own, (rows, _) in zip(keys, read, strict=True)]
    for name, own, rows, (_, reading) in zip(names, keys, own_rows, read, strict=True):
        known = np.append(own[rows], NO_ID)
        for other_ids, (other, _) in zip(kept, read, strict=True):
            if len(absent := np.flatnonzero(~np.isin(other_ids, known))):
                if not options.drop_missing:
                    examples = store.spellings(other_ids[absent[:_EXAMPLES]])
                    raise DataError(
                        "unmatched_ids", None, "model_lacks_ids", model=name, rows=len(absent), ids=examples
                    )
                _count_as_dropped(other, absent, reading, "answer", "no_prediction")
                reading.rows_read = (reading.rows_read or 0) + len(absent)
                known = np.append(known, other_ids[absent])
        reading.id_columns = list(id_names)
        reading.notes.append(Message(f"report.note.models_paired{'' if id_names else '_by_position'}", ids=id_names))
    read = _on_shared_rows(read, kept)
    for name, (later, _) in zip(names[1:], read[1:], strict=True):
        _refuse_other_truths(read[0][0], later, (names[0], name))
    # The clusters and segments are the first model's, so that all are resampled and parted alike.
    return [(replace(rows, grouping=read[0][0].grouping), reading) for rows, reading in read]


def _has_id(table: Table) -> bool:
    """tidymodels has the name of the fold under "id"."""
    return any(not all(map(names_fold, table.first_cells(place))) for place in columns_named(table, "id"))


def _ids(read: Read, tables: Sequence[Table], names: Sequence[str], options: Options, store: IdStore) -> list[Integers]:
    """For each table, a code for the id of each of its rows."""
    places = {table: [find_column(table, name, "id") for name in names] for table in tables}
    spans = {}
    for table, own in places.items():
        start = store.size
        table.store_ids(own, store)
        spans[table] = slice(start, store.size)
    codes = store.codes()
    for table, (rows, _) in zip(tables, read, strict=True):
        used = _positions(rows)
        check_ids(Side(table, places[table], used, used[:0]), codes[spans[table]][used], store, options.drop_missing)
    return [codes[spans[table]] for table in tables]


def _on_shared_rows(read: Read, keys: Sequence[Integers]) -> Read:
    """A row that is left out for one model is left out for all. The rows come in the first model's order."""
    if len({type(rows) for rows, _ in read}) > 1:
        raise DataError("models_differ_in_task")
    if any(not np.array_equal(own, keys[0]) for own in keys) or NO_ID in keys[0]:
        shared = keys[0][np.isin(keys[0], reduce(np.intersect1d, keys)) & (keys[0] != NO_ID)]
        if not len(shared):
            raise DataError("models_share_no_rows")
        for place, (own, (rows, reading)) in enumerate(zip(keys, read, strict=True)):
            _count_as_dropped(rows, np.flatnonzero(~np.isin(own, shared)), reading, "another", "missing")
            order = np.argsort(own, kind="stable")
            read[place] = rows.take(order[own[order].searchsorted(shared)]), reading
    for rows, reading in read:
        note_lost_segments(rows, reading)
    return read


def _count_as_dropped(rows: Rows, dropped: Integers, reading: Reading, lacks: str, reason: str) -> None:
    lost = rows.take(dropped)
    counts = np.ones(len(dropped)) if lost.grouping.counts is None else lost.grouping.counts
    by, truth = [coded for _, coded in lost.grouping.by], lost.truth if isinstance(lost.truth, Coded) else None
    reading.gaps += count_gaps(by, truth, counts, counts if lost.weights is None else lost.weights, lacks)
    reading.leave_out(reason, len(dropped))


def _refuse_other_truths(first: Rows, second: Rows, names: Sequence[str]) -> None:
    if isinstance(first.truth, Coded) and isinstance(second.truth, Coded):
        differs = _differ(first.truth, second.truth)
    else:
        assert isinstance(first, ValueRows)
        assert isinstance(second, ValueRows)
        # One file may keep its numbers in narrower floats.
        differs = ~np.isclose(first.truth, second.truth, rtol=1e-6, atol=0)
    if first.weights is not None and second.weights is not None:
        differs |= ~np.isclose(first.weights, second.weights, rtol=1e-6, atol=0)
    if differs.any():
        here, there = (rows.place(int(differs.argmax()))[1] for rows in (first, second))
        details = {"first": names[0], "second": names[1], "here": here, "there": there, "rows": int(differs.sum())}
        raise DataError("models_differ_in_truth", None, None, **details)


def _differ(first: Coded, second: Coded) -> Mask:
    codes: dict[object, int] = {}

    def coded(labels: Coded) -> Integers:
        keys = (label_key(text).lower() if (side := polarity(text)) is None else side for text in labels.spellings)
        return np.array([codes.setdefault(key, len(codes)) for key in keys])[labels.codes]

    return np.asarray(coded(first) != coded(second))
