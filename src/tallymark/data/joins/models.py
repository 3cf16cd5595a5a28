"""Several models on the same rows: in columns side by side, in a file each, or stacked in one table.

The tables may be whole, or parts of them in which all the models' rows for a case are sure to meet.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from tallymark.core.arrays import Integers, Mask
from tallymark.core.errors import ColumnError, DataError, TallymarkError
from tallymark.core.kernels import Coded
from tallymark.core.kernels.sets import LabelSets
from tallymark.core.labels import label_key, polarity
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data.joins.examples import Examples
from tallymark.data.joins.truth import Side, check_ids, examples_of_ids
from tallymark.data.reading import Reading
from tallymark.data.roles.lookup import columns_named, find_column
from tallymark.data.roles.names import folded
from tallymark.data.roles.stacking import names_fold
from tallymark.data.rows.checked import Rows, ValueRows
from tallymark.data.rows.gaps import count_gaps
from tallymark.data.rows.rows import rows_if_any
from tallymark.data.tables.ids import NO_ID, IdStore
from tallymark.data.tables.opening import Tables
from tallymark.data.tables.table import Table
from tallymark.data.tables.workspace import Workspace
from tallymark.data.whole import Whole


@dataclass(frozen=True, eq=False)
class Lineup:
    """The models, and how their rows are laid out."""

    layout: Literal["side by side", "apart", "stacked"]
    names: Sequence[str]
    options: Sequence[Options]
    # The column that names each row's model, where they are stacked.
    column: str | None = None
    # The first model's file, which may hold the truth for all.
    first_file: str | None = None

    def options_for_reading(self) -> list[Options]:
        if self.column is None:
            return list(self.options)
        return [of_stacked_model(own, self.column, name) for name, own in zip(self.names, self.options, strict=True)]


@dataclass(eq=False)
class ModelRows:
    table: Table
    # Or else why there is none, which in a part is no fault.
    rows: Rows | TallymarkError
    reading: Reading

    @property
    def positions(self) -> Integers:
        """Where its rows stand in its table."""
        if isinstance(self.rows, TallymarkError):
            return np.arange(0)
        positions = self.rows.grouping.positions
        return np.arange(len(self.rows.truth)) if positions is None else positions


def of_stacked_model(options: Options, column: str, name: str) -> Options:
    others = [splits for splits in options.where or () if folded(column) not in (folded(own) for own, _ in splits)]
    return replace(options, where=(((column, name),), *others))


def owners_in(table: Table, column: str) -> Coded:
    """The model of each row."""
    return table.read([(find_column(table, column, "model"), "names")])[0].coded


def rows_by_owner(owners: Coded) -> dict[str, int]:
    """In the order in which the models first come."""
    first_rows = np.zeros(len(owners.spellings), np.int64)
    first_rows[owners.codes[::-1]] = np.arange(len(owners))[::-1]
    counts = owners.rows_by_code
    return {owners.spellings[code]: int(counts[code]) for code in np.argsort(first_rows) if counts[code]}


def stacked_names(rows: Mapping[str, int], column: str, options: Options) -> list[str]:
    """`rows` is how many each value of the column has. A condition on the same column chooses among the models."""
    chosen = [value for splits in options.where or () for name, value in splits if folded(name) == folded(column)]
    names = chosen or [name for name in rows if name and folded(name) != folded(column)]
    if not 1 < len(names) <= sum(rows.values()) / 2:
        raise DataError("needs_two_models", None, "not_a_column_of_models", column=column, values=names)
    return names


def id_names_of(tables: Sequence[Table], options: Options) -> Sequence[str]:
    """Empty where the models are paired by position."""
    return options.id or (("id",) if all(map(_has_id, tables)) else ())


def _has_id(table: Table) -> bool:
    """tidymodels has the name of the fold under "id"."""
    return any(not all(map(names_fold, table.first_cells(index))) for index in columns_named(table, "id"))


def read_together(tables: Sequence[Tables], lineup: Lineup, workspace: Workspace, whole: Whole) -> list[ModelRows]:
    """`tables` are each model's. All the models get the same rows, in the first one's order and with its grouping."""
    models = _read_each(tables, lineup, workspace, whole)
    whole.next_stage()
    if lineup.layout != "side by side":
        _pair(models, _own_rows(models, lineup), lineup, workspace, whole)
    elif any(isinstance(each.rows, TallymarkError) or each.rows.grouping.positions is not None for each in models):
        _keep_shared_rows(models, [model.positions for model in models], whole)
    else:
        _refuse_other_tasks(models, whole)
    return models


def _read_each(tables: Sequence[Tables], lineup: Lineup, workspace: Workspace, whole: Whole) -> list[ModelRows]:
    models: list[ModelRows] = []
    for index, (own, options) in enumerate(zip(tables, lineup.options_for_reading(), strict=True)):
        whole.next_stage()
        try:
            rows, reading = rows_if_any(own, options, workspace, whole.about(f"model {index}"))
        except ColumnError as error:
            advise_truth_file(error, lineup, index)
            raise
        if isinstance(rows, TallymarkError) and not whole.is_part:
            raise rows
        models.append(ModelRows(own[0], rows, reading))
    return models


def advise_truth_file(error: ColumnError, lineup: Lineup, index: int) -> None:
    if index and error.code == "no_truth_column" and lineup.first_file is not None:
        error.retry = {"truth_file": lineup.first_file}


def _own_rows(models: Sequence[ModelRows], lineup: Lineup) -> list[Integers]:
    """Each model's rows in its table, before any was left out."""
    if lineup.column is None:
        return [np.arange(model.table.row_count) for model in models]
    owners = owners_in(models[0].table, lineup.column)
    own_rows: list[Integers] = []
    for name, model in zip(lineup.names, models, strict=True):
        own_rows.append(np.flatnonzero(np.array([text == name for text in owners.spellings], bool)[owners.codes]))
        _discount_other_models(model.reading, len(owners) - len(own_rows[-1]), lineup.column)
    return own_rows


def _discount_other_models(reading: Reading, rows: int, column: str) -> None:
    """A stacked model is read as if by --where, but the other models' rows were never its own to leave out."""
    elsewhere = min(reading.left_out.get("where", 0), rows)
    reading.leave_out("where", -elsewhere)
    reading.left_out = {reason: count for reason, count in reading.left_out.items() if count}
    reading.rows_read = (reading.rows_read or 0) - elsewhere
    first = next(note for note in reading.notes if note.key == "report.note.where")
    reading.notes[reading.notes.index(first)] = Message("report.note.stacked_models", column=column)


def _pair(
    models: Sequence[ModelRows], own_rows: Sequence[Integers], lineup: Lineup, workspace: Workspace, whole: Whole
) -> None:
    options = lineup.options[0]
    id_names = id_names_of([model.table for model in models], options)
    store = models[0].table.id_store(workspace)
    # For each model, a key for each row of its table. Rows that belong together have the same key.
    if id_names:
        keys = _ids(models, id_names, options.drop_missing, store, whole)
    else:
        lengths = Counter(dict(enumerate(map(len, own_rows))))
        whole.ask("lengths", lengths, partial(refuse_unequal_models, lineup.names))
        whole.next_step()
        if len(set(lengths.values())) > 1:
            raise DataError("pairing_needs_ids")
        keys = [
            np.searchsorted(rows, np.arange(model.table.row_count))
            for rows, model in zip(own_rows, models, strict=True)
        ]
    kept = [own[model.positions] for own, model in zip(keys, models, strict=True)]
    for index, (name, model) in enumerate(zip(lineup.names, models, strict=True)):
        known = np.append(keys[index][own_rows[index]], NO_ID)
        for other_index, (other, other_ids) in enumerate(zip(models, kept, strict=True)):
            absent = np.flatnonzero(~np.isin(other_ids, known))
            if not options.drop_missing:
                examples = examples_of_ids(other.table, other.positions[absent], other_ids[absent], store)
                whole.check(f"ids of {other_index} that {index} lacks", examples, partial(_refuse_absent, name))
                whole.next_step()
            _count_as_dropped(other.rows, absent, model.reading, "answer", "no_prediction")
            model.reading.rows_read = (model.reading.rows_read or 0) + len(absent)
            known = np.append(known, other_ids[absent])
        model.reading.id_columns = list(id_names)
        note = "models_paired" if id_names else "models_paired_by_position"
        model.reading.notes.append(Message(f"report.note.{note}", ids=id_names))
    _keep_shared_rows(models, kept, whole)
    first = models[0]
    for index, later in enumerate(models[1:], 1):
        if isinstance(first.rows, TallymarkError) or isinstance(later.rows, TallymarkError):
            return
        differing = np.flatnonzero(_have_other_truths(first.rows, later.rows))
        pair = [first.rows, later.rows]
        named = [[whole.later(partial(_row_name, rows, int(row))) for rows in pair] for row in differing[:1]]
        examples = Examples.of(first.table, first.positions[differing], named)
        whole.check(f"truths of {index}", examples, partial(_refuse_other_truths, lineup.names[0], lineup.names[index]))
        whole.next_step()
        # The clusters and segments are the first model's, so that all are resampled and parted alike.
        later.rows = replace(later.rows, grouping=first.rows.grouping)


def refuse_unequal_models(names: Sequence[str], lengths: Counter[int]) -> None:
    rows = [lengths[index] for index in range(len(names))]
    if len(set(rows)) > 1:
        raise DataError("no_id_column", None, "unequal_models", models=list(names), rows=rows)


def _refuse_absent(model: str, absent: Examples) -> None:
    if absent.count:
        error = DataError("unmatched_ids", None, "model_lacks_ids", model=model, rows=absent.count, ids=absent.shown)
        raise error.offering({"drop_missing": True})


def _ids(
    models: Sequence[ModelRows], names: Sequence[str], drop_missing: bool, store: IdStore, whole: Whole
) -> list[Integers]:
    """For each model's table, a code for the id of each of its rows."""
    indices = {model.table: [find_column(model.table, name, "id") for name in names] for model in models}
    spans = {}
    for table, own in indices.items():
        start = store.size
        table.store_ids(own, store)
        spans[table] = slice(start, store.size)
    codes = store.codes()
    for index, model in enumerate(models):
        table, used = model.table, model.positions
        side = Side(table, indices[table], used, used[:0])
        check_ids(side, codes[spans[table]][used], store, drop_missing, whole.about(f"ids of {index}"))
    return [codes[spans[model.table]] for model in models]


def _refuse_other_tasks(models: Sequence[ModelRows], whole: Whole) -> None:
    whole.next_step()
    found = [model.rows.truth for model in models if not isinstance(model.rows, TallymarkError)]
    if len({(isinstance(each, Coded), isinstance(getattr(each, "spellings", None), LabelSets)) for each in found}) > 1:
        raise DataError("models_differ_in_task")


def _keep_shared_rows(models: Sequence[ModelRows], keys: Sequence[Integers], whole: Whole) -> None:
    """A row that is left out for one model is left out for all. The rows come in the first model's order."""
    _refuse_other_tasks(models, whole)
    if len(keys[0]) and NO_ID not in keys[0] and all(np.array_equal(own, keys[0]) for own in keys[1:]):
        return
    # Each model's row for each key. Keys are small numbers, and the spare last place answers for NO_ID.
    rows_by_key = np.full((len(keys), max(own.max(initial=0) for own in keys) + 2), -1)
    for rows, own in zip(rows_by_key, keys, strict=True):
        rows[own] = np.arange(len(own))
    is_shared = rows_by_key.min(axis=0) >= 0
    is_shared[NO_ID] = False
    shared = keys[0][is_shared[keys[0]]]
    errors = [model.rows for model in models if isinstance(model.rows, TallymarkError)]
    why_none = errors[0] if errors else DataError("models_share_no_rows")
    for model, own, rows in zip(models, keys, rows_by_key, strict=True):
        _count_as_dropped(model.rows, np.flatnonzero(~is_shared[own]), model.reading, "another", "missing")
        if len(shared) and not isinstance(model.rows, TallymarkError):
            model.rows = model.rows.take(rows[shared])
        else:
            model.rows = why_none


def _count_as_dropped(
    rows: Rows | TallymarkError, dropped: Integers, reading: Reading, lacks: str, reason: str
) -> None:
    if isinstance(rows, TallymarkError) or not len(dropped):
        return
    lost = rows.take(dropped)
    counts = np.ones(len(dropped)) if lost.grouping.counts is None else lost.grouping.counts
    by, truth = [coded for _, coded in lost.grouping.by], lost.truth if isinstance(lost.truth, Coded) else None
    reading.gaps += count_gaps(by, truth, counts, counts if lost.weights is None else lost.weights, lacks)
    reading.leave_out(reason, len(dropped))


def _row_name(rows: Rows, row: int) -> Message:
    return rows.place(row)[1]


def _have_other_truths(first: Rows, second: Rows) -> Mask:
    if isinstance(first.truth, Coded) and isinstance(second.truth, Coded):
        differs = _differ(first.truth, second.truth)
    else:
        assert isinstance(first, ValueRows)
        assert isinstance(second, ValueRows)
        # One file may keep its numbers in narrower floats.
        differs = ~np.isclose(first.truth, second.truth, rtol=1e-6, atol=0)
    if first.weights is not None and second.weights is not None:
        differs |= ~np.isclose(first.weights, second.weights, rtol=1e-6, atol=0)
    return differs


def _refuse_other_truths(first: str, second: str, differing: Examples) -> None:
    if differing.count:
        here, there = differing.shown[0]
        details = {"first": first, "second": second, "here": here, "there": there, "rows": differing.count}
        raise DataError("models_differ_in_truth", None, None, **details)


def _differ(first: Coded, second: Coded) -> Mask:
    codes: dict[object, int] = {}

    def coded(labels: Coded) -> Integers:
        keys = (label_key(text).lower() if (side := polarity(text)) is None else side for text in labels.spellings)
        return np.array([codes.setdefault(key, len(codes)) for key in keys])[labels.codes]

    return np.asarray(coded(first) != coded(second))
