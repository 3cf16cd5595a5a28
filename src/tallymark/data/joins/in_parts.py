"""A truth file, or several models, for data that is too large to pair in memory or that lives on an engine."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tallymark.core.dataset import Dataset
from tallymark.core.errors import ColumnError, DataError
from tallymark.core.options import Options
from tallymark.data import Workspace
from tallymark.data.joins.dealing import Buckets, Dealt, deal
from tallymark.data.joins.models import (
    Lineup,
    advise_truth_file,
    id_names_of,
    owners_in,
    read_together,
    rows_by_owner,
    stacked_names,
)
from tallymark.data.joins.positions import ByPosition, Census, Counted, take_census
from tallymark.data.joins.truth import Lengths, pairs_only_chosen
from tallymark.data.parts.chunks import Chunk, chunk_of, read_chunk
from tallymark.data.parts.frames import Frame
from tallymark.data.parts.inputs import Input, Site
from tallymark.data.parts.nested import Flattened
from tallymark.data.parts.of_files import Files, fits_in_memory
from tallymark.data.parts.passes import rows_at_once
from tallymark.data.parts.settling import Chunks, Reader
from tallymark.data.parts.source import InParts, portable
from tallymark.data.roles.lookup import find_column
from tallymark.data.rows.needs import Needs, needs_of
from tallymark.data.tables.piece import Piece
from tallymark.data.whole import Whole

# An id takes about as much memory as this many numbers.
_CELLS_IN_AN_ID = 2
# A column with more values than this does not name models, and they are not all gathered to say so.
_MOST_OWNERS = 10_000


def must_go_in_parts(inputs: Sequence[Input], truth: Input | None, lineup: Lineup) -> bool:
    every, options = [*inputs, *filter(None, [truth])], lineup.options[0]
    if options.scheduler is not None or any(isinstance(each, Frame) for each in every):
        return True

    def fit(columns: Iterable[int]) -> bool:
        sizes = zip(every, columns, strict=True)
        cells = sum(each.rows * (count + _CELLS_IN_AN_ID) for each, count in sizes if isinstance(each, Files))
        return fits_in_memory(cells, options)

    # Most inputs would fit with all their columns, and so need no closer look.
    if fit(len(each.table.names) for each in every):
        return False
    needs = _needs(inputs, truth, lineup)
    if options.memory is None and _is_paired_both_ways(inputs, needs, lineup):
        return False
    return not fit(len(own.columns) for own in needs)


def with_truth_file(data: Input, truth: Input, options: Options, workspace: Workspace) -> InParts:
    lineup = Lineup("side by side", [""], [options])
    return InParts(data.table.title, _buckets([data], truth, lineup, workspace), _read_joined)


def _read_joined(buckets: Buckets, options: Options, whole: Whole) -> Chunk:
    table, truth = buckets.tables()
    with Workspace() as workspace:
        return read_chunk(buckets.number, (table, truth), options, whole, workspace)


def models_in_parts(
    inputs: Sequence[Input], truth: Input | None, lineup: Lineup, workspace: Workspace
) -> tuple[Dataset[Iterable[Any]], Reader]:
    """`inputs` has one for each model if they are apart, and otherwise the one that holds them all."""
    lineup = replace(lineup, options=list(map(portable, lineup.options)))
    if lineup.layout != "side by side" or truth is not None:
        return _buckets(inputs, truth, lineup, workspace), Reader(partial(_read_buckets, lineup, truth is not None))
    # Each row holds all the models, so nothing needs dealing.
    (data,) = inputs
    indices = _needs(inputs, None, lineup)[0].indices
    if isinstance(data, Frame):
        return data.pieces(data.table, indices), Reader(partial(_read_piece, lineup), may_change=True)
    assert isinstance(data, Files)
    data.columns = len(indices)
    return data.source().parts, Reader(partial(_read_piece, lineup))


def _read_piece(lineup: Lineup, piece: Piece, whole: Whole) -> Chunks:
    with Workspace() as workspace:
        try:
            models = read_together([(piece, None)] * len(lineup.names), lineup, workspace, whole)
        finally:
            piece.forget()
    return tuple(chunk_of(piece.number, model.rows, model.reading) for model in models)


def _read_buckets(lineup: Lineup, has_truth_file: bool, buckets: Buckets, whole: Whole) -> Chunks:
    tables = buckets.tables()
    truth = tables.pop() if has_truth_file else None
    if lineup.layout != "apart":
        tables *= len(lineup.names)
    with Workspace() as workspace:
        models = read_together([(table, truth) for table in tables], lineup, workspace, whole)
    return tuple(chunk_of(buckets.number, model.rows, model.reading) for model in models)


def stacked_names_in_parts(data: Input, column: str, options: Options, workspace: Workspace) -> list[str]:
    pieces = Site([data], options, workspace).pieces([[find_column(data.table, column, "model")]])
    found = Flattened(pieces, _pieces_in).fold(partial(_owners_of_piece, column), _owners_of_both) or {}
    return stacked_names({name: found[name][1] for name in sorted(found, key=found.__getitem__)}, column, options)


# For each model, where it first comes and how many rows it has.
_Owners = dict[str, tuple[tuple[int, ...], int]]


def _pieces_in(item: tuple[int, Iterable[Piece]]) -> Iterable[Piece]:
    return item[1]


def _owners_of_piece(column: str, piece: Piece) -> _Owners:
    rows = rows_by_owner(owners_in(piece, column))
    piece.forget()
    if len(rows) > _MOST_OWNERS:
        raise DataError("needs_two_models", None, "not_a_column_of_models", column=column, values=list(rows))
    return {name: ((*piece.number, turn), count) for turn, (name, count) in enumerate(rows.items())}


def _owners_of_both(first: _Owners, second: _Owners) -> _Owners:
    both = first | second
    for name in first.keys() & second.keys():
        both[name] = min(first[name][0], second[name][0]), first[name][1] + second[name][1]
    return both


def _needs(inputs: Sequence[Input], truth: Input | None, lineup: Lineup) -> list[Needs]:
    """Those of each input, and last those of the truth if it is apart."""
    needs, of_truth = [Needs() for _ in inputs], Needs()
    for index, options in enumerate(lineup.options_for_reading()):
        own = index if lineup.layout == "apart" else 0
        try:
            ours, theirs = needs_of(inputs[own].table, None if truth is None else truth.table, options)
        except ColumnError as error:
            advise_truth_file(error, lineup, index)
            raise
        needs[own].add(ours)
        of_truth.add(theirs)
    if lineup.column is not None:
        needs[0].owner = find_column(inputs[0].table, lineup.column, "model")
    return needs if truth is None else [*needs, of_truth]


def _buckets(
    inputs: Sequence[Input], truth: Input | None, lineup: Lineup, workspace: Workspace
) -> Dataset[Iterable[Buckets]]:
    options, needs = lineup.options[0], _needs(inputs, truth, lineup)
    site = Site([*inputs, *filter(None, [truth])], options, workspace)
    if _is_paired_both_ways(inputs, needs, lineup):
        raise DataError("pairing_needs_ids")
    if lineup.layout != "side by side":
        names = id_names_of([each.table for each in inputs], options)
        for each, own in zip(inputs, needs, strict=False):
            own.ids = [find_column(each.table, name, "id") for name in names]
    for each, own in zip(site.inputs, needs, strict=True):
        if isinstance(each, Files):
            each.columns = len(own.columns) + _CELLS_IN_AN_ID
    pieces = site.pieces([own.indices for own in needs])
    # A bucket has rows of every table.
    size = rows_at_once(options, max(len(own.columns) for own in needs) + _CELLS_IN_AN_ID)
    if all(own.ids for own in needs):
        by_position, count = None, max(each.rows for each in site.inputs) // size + 1
    else:
        census = take_census(pieces, needs)
        kind = "all" if truth is None else _counted_beside_truth(census, inputs[0], truth, len(inputs), lineup)
        by_position = ByPosition(census, needs, kind, max(size // len(lineup.names), 1) if lineup.column else size)
        count = by_position.count
    dealt = [Dealt(site.head(index), own, site.origin(index)) for index, own in enumerate(needs)]
    buckets = deal(pieces, dealt, count, by_position)
    workspace.on_exit(buckets.release)
    return buckets


def _is_paired_both_ways(inputs: Sequence[Input], needs: Sequence[Needs], lineup: Lineup) -> bool:
    """Whether the models meet by id and the truth by position, or the reverse. Rows can be dealt in only one way."""
    if lineup.layout == "side by side" or len(needs) == len(inputs):
        return False
    have_ids = bool(id_names_of([each.table for each in inputs], lineup.options[0]))
    return any(bool(own.ids) != have_ids for own in needs[: len(inputs)])


def _counted_beside_truth(census: Census, data: Input, truth: Input, truth_index: int, lineup: Lineup) -> Counted:
    first = lineup.names[0] if lineup.column is not None else ""
    lengths = Lengths(
        census.total(0, "data").total(),
        census.total(truth_index, "data").total(),
        census.total(0, "chosen")[first],
        census.total(truth_index, "chosen").total(),
    )
    return "chosen" if pairs_only_chosen(data.table.title, truth.table.title, lengths) else "data"
