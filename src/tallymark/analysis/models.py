"""Several models: the options of each, and their rows."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tallymark.catalogue.kinds import Top
from tallymark.core.batch import Batch
from tallymark.core.dataset import Dataset, InMemory
from tallymark.core.errors import OptionError
from tallymark.core.options import Options, flag
from tallymark.core.text import Message, Notice
from tallymark.data import Reading, Workspace
from tallymark.data.files import expanded
from tallymark.data.joins.in_parts import models_in_parts, must_go_in_parts, stacked_names_in_parts
from tallymark.data.joins.models import Lineup, owners_in, read_together, rows_by_owner, stacked_names
from tallymark.data.parts.chunks import Shape, chunk_of
from tallymark.data.parts.engines import engine_of
from tallymark.data.parts.inputs import may_go_in_parts, needs_whole_series, open_inputs
from tallymark.data.parts.settling import Chunks, batches_of, settle
from tallymark.data.roles.forecast_tables import tool_models
from tallymark.data.roles.lookup import columns_meant
from tallymark.data.tables.opening import Tables, open_table, refuse_repeats
from tallymark.data.whole import Whole
from tallymark.tasks.results import Classification, Evaluation

MODEL_OPTIONS = ("predicted", "score", "probabilities")


def each_model(options: Options, may_be_one: bool = False) -> list[tuple[str, Options]]:
    """Each model's name and options. With `may_be_one`, what is not plainly a list of models is a single one."""
    given = {name: _listed(name, getattr(options, name), may_be_one) for name in MODEL_OPTIONS}
    listed = {name: models for name, models in given.items() if models}
    counts = {len(models) for models in listed.values()}
    if may_be_one and counts <= {1}:
        return [("", replace(options, **{name: models[0][1] for name, models in listed.items()}))]
    if len(counts) > 1:
        raise OptionError("models_uneven", options=list(map(flag, listed)))
    if counts <= {1} or options.matrix is not None or options.probability is not None:
        raise OptionError("needs_two_models")
    return [
        (parts[0][0], replace(options, **{name: value for name, (_, value) in zip(listed, parts, strict=True)}))
        for parts in zip(*listed.values(), strict=True)
    ]


def are_several(options: Options, column: str | None, are_needed: bool) -> bool:
    """For a command that takes one model too. Several files are otherwise one data set."""
    is_paired = options.id is not None and options.truth_file is None
    return are_needed or column is not None or is_paired or len(each_model(options, may_be_one=True)) > 1


class ModelsRead(NamedTuple):
    """Each sequence has an item for each model."""

    names: Sequence[str]
    options: Sequence[Options]
    shapes: Sequence[Shape]
    # These lack only the warning about segments that lost every row.
    readings: Sequence[Reading]
    # Each part has a batch for each model, with the same rows in the same order and the first model's grouping.
    parts: Dataset[tuple[Batch, ...]]


def read_models(data: Any, options: Options, column: str | None, workspace: Workspace) -> ModelsRead:
    """`column` tells which model each row is from, where they are stacked. The parts last as the workspace does."""
    given, lineup = _lineup(data, options, column, workspace)
    opened = [open_inputs(each, own, workspace) for each, own in zip(given, lineup.options_for_reading(), strict=False)]
    inputs, truth = [own for own, _ in opened], opened[0][1]
    is_in_parts = may_go_in_parts([*inputs, *filter(None, [truth])], lineup.options) and must_go_in_parts(
        inputs, truth, lineup
    )
    is_in_parts = is_in_parts and not needs_whole_series([*inputs, *filter(None, [truth])], lineup.options[0])
    if column is not None:
        (own,) = lineup.options
        if is_in_parts:
            names = stacked_names_in_parts(inputs[0], column, own, workspace)
        else:
            names = stacked_names(rows_by_owner(owners_in(inputs[0].table, column)), column, own)
        lineup = replace(lineup, names=names, options=[own] * len(names))
    if is_in_parts:
        parts, reader = models_in_parts(inputs, truth, lineup, workspace)
        settled = settle(parts, reader, None, inputs[0].table.title)
        chunks, batches = settled.chunks, batches_of(parts, reader, settled, tuple)
    else:
        tables = [(own.table, None if apart is None else apart.table) for own, apart in opened]
        chunks = _read_whole(tables * (len(lineup.names) // len(tables)), lineup, workspace)
        batches = InMemory([tuple(chunk.batch for chunk in chunks)])
    shapes = [chunk.shape for chunk in chunks if chunk.shape]
    return ModelsRead(lineup.names, lineup.options, shapes, [chunk.reading for chunk in chunks], batches)


def _read_whole(tables: Sequence[Tables], lineup: Lineup, workspace: Workspace) -> Chunks:
    chunks = tuple(
        chunk_of((), model.rows, model.reading) for model in read_together(tables, lineup, workspace, Whole())
    )
    if chunks[0].why_empty:
        raise chunks[0].why_empty
    return chunks


def _lineup(data: Any, options: Options, column: str | None, workspace: Workspace) -> tuple[list[Any], Lineup]:
    """The inputs to open, and the models. Stacked ones are a single nameless model until their column is read."""
    inputs = list(data) if isinstance(data, list | tuple) and len(data) > 1 else []
    is_paired = options.id is not None and options.truth_file is None
    # In Python a list of texts is as likely to be one model's labels, but not beside a table for each.
    listed = each_model(options, may_be_one=not _lists_columns(options))
    if column is not None:
        if len(listed) > 1:
            raise OptionError("options_conflict", option="--model", other="--predicted / --score × 2")
        return [data], Lineup("stacked", [""], [listed[0][1]], column)
    is_apart = len(listed) == 1 or is_paired or not all(map(_is_path, inputs))
    if inputs and (is_apart or _have_own_columns(inputs, [own for _, own in listed], workspace)):
        if len(listed) not in (1, len(inputs)):
            raise OptionError("models_uneven", None, "files_uneven", files=len(inputs), models=len(listed))
        names = [os.fspath(each) if _is_path(each) else str(number) for number, each in enumerate(inputs, 1)]
        if all(map(_is_path, inputs)):
            refuse_repeats(names)
        each = [own for _, own in listed] * (len(inputs) // len(listed))
        # What goes along with the rows is taken from the first model's file, and the others need not have it.
        each[1:] = [replace(own, carry=None) for own in each[1:]]
        first_file = str(inputs[0]) if isinstance(inputs[0], str) else None
        return inputs, Lineup("apart", list(map(str, names)), each, first_file=first_file)
    if is_paired:
        raise OptionError("option_needs_truth_file", option="--id")
    listed = each_model(_with_tool_models(data, options, workspace))
    return [data], Lineup("side by side", [name for name, _ in listed], [own for _, own in listed])


def _with_tool_models(data: Any, options: Options, workspace: Workspace) -> Options:
    """A forecasting tool's table has a column for each model, so they need not be named."""
    is_named = any(getattr(options, name) is not None for name in (*MODEL_OPTIONS, "matrix", "probability"))
    # A pipe could not be read again after this look at its header.
    if is_named or data is None or engine_of(data) or (_is_path(data) and not expanded(data).is_file()):
        return options
    models = tool_models(open_table(data, "data", options, workspace), options)
    return replace(options, predicted=models) if len(models) > 1 else options


def _have_own_columns(paths: Sequence[Any], models: Sequence[Options], workspace: Workspace) -> bool:
    """Whether each file has its own model's column, and they are not parts of one table that has every model's."""
    # A pipe could not be read again after this look at its header.
    if len(paths) != len(models) or not all(expanded(path).is_file() for path in paths):
        return False
    names = [own.predicted or own.score for own in models]
    if not all(isinstance(name, str) for name in names):
        return False
    tables = [open_table(path, "data", own, workspace) for path, own in zip(paths, models, strict=True)]
    has = [[bool(columns_meant(table, name)) for name in names] for table in tables]
    return all(row[index] for index, row in enumerate(has)) and not all(map(all, has))


def _lists_columns(options: Options) -> bool:
    given = (getattr(options, name) for name in MODEL_OPTIONS)
    return any(isinstance(each, list | tuple) and len(each) > 1 and isinstance(each[0], str) for each in given)


def _is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def together(names: Sequence[str], results: Sequence[Evaluation], top: Top | None) -> Evaluation:
    """The last result, with what was read for all the models and the warnings about each.

    `top` is how many each model flags, if that was set.
    """
    last = results[-1]
    if len(results) == 1:
        return last
    owners: dict[str, tuple[Notice, list[str]]] = {}
    for name, result in zip(names, results, strict=True):
        for notice in result.notices:
            owners.setdefault(notice.message.text("en"), (notice, []))[1].append(name)
    notices = [
        notice
        if len(models) == len(names)
        else Notice(notice.code, Message("compare.of_models", models=models, warning=notice.message))
        for notice, models in owners.values()
        if notice.code != "undefined_in_average"
    ]
    columns = {role: name for role, name in last.reading.columns.items() if role not in MODEL_OPTIONS}
    files = {file.name: file for result in results for file in result.reading.files}
    reading = replace(last.reading, columns=columns, probability_columns={}, files=list(files.values()))
    reading.carried = results[0].reading.carried
    if len({result.reading.source.text("en") for result in results}) > 1:
        reading.source = Message("places.files", first=results[0].reading.source, more=len(results) - 1)
    if isinstance(last, Classification) and (note := _about_thresholds(names, results, top)):
        reading.notes, last = [*reading.notes, note], replace(last, threshold=None)
    return replace(last, reading=reading, notices=tuple(notices))


def _about_thresholds(names: Sequence[str], results: Sequence[Evaluation], top: Top | None) -> Message | None:
    """Unless one threshold serves all the models."""
    if top:
        return Message("compare.at_capacity", top=top)
    thresholds = [
        (name, result.threshold)
        for name, result in zip(names, results, strict=True)
        if isinstance(result, Classification) and result.threshold is not None
    ]
    own = [Message("compare.threshold_of", model=name, threshold=threshold) for name, threshold in thresholds]
    return Message("compare.thresholds", thresholds=own) if len({each for _, each in thresholds}) > 1 else None


def _listed(option: str, given: Any, may_be_one: bool) -> list[tuple[str, Any]]:
    if given is None:
        return []
    if isinstance(given, Mapping) and not (may_be_one and option == "probabilities"):
        return [(str(name), value) for name, value in given.items()]
    # One model's values are a list too: of numbers or labels, or for probabilities of such lists.
    depth = 2 if option == "probabilities" else 1
    if (
        isinstance(given, list | tuple)
        and given
        and (isinstance(given, Names) or np.ndim(given[0]) == depth or (not may_be_one and isinstance(given[0], str)))
    ):
        return [(_name(value, number), value) for number, value in enumerate(given, 1)]
    return [(_name(given, 1), given)]


def _name(value: Any, number: int) -> str:
    name = value if isinstance(value, str) else getattr(value, "name", None)
    return name if isinstance(name, str) and name else str(number)


class Names(tuple[str, ...]):
    """Texts that surely name columns, and are not a column of labels."""
