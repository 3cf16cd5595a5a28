"""Several models: the options of each, and their rows."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tallymark.analysis.model import Model, measure_model
from tallymark.analysis.results import Classification, Evaluation
from tallymark.core.errors import DataError, OptionError
from tallymark.core.options import Options, flag
from tallymark.core.text import Message, Notice
from tallymark.data import Workspace
from tallymark.data.joins.models import read_files, read_side_by_side, read_stacked
from tallymark.data.tables.opening import refuse_repeats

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


def measure_models(
    data: Any, options: Options, column: str | None, workspace: Workspace
) -> tuple[Sequence[str], list[Model]]:
    """Their names and results. `column` tells which model each row is from, where they are stacked."""
    inputs = list(data) if isinstance(data, list | tuple) and len(data) > 1 else []
    is_paired = options.id is not None and options.truth_file is None
    names: Sequence[str]
    # In Python a list of texts is as likely to be one model's labels, but not beside a table for each.
    listed = each_model(options, may_be_one=not _lists_columns(options))
    if column is not None:
        if len(listed) > 1:
            raise OptionError("options_conflict", option="--model", other="--predicted / --score × 2")
        names, read = read_stacked(data, column, listed[0][1], workspace)
        each = [listed[0][1]] * len(names)
    elif inputs and (len(listed) == 1 or is_paired or not all(map(_is_path, inputs))):
        if len(listed) not in (1, len(inputs)):
            raise OptionError("models_uneven", None, "files_uneven", files=len(inputs), models=len(listed))
        names = [os.fspath(each) if _is_path(each) else str(number) for number, each in enumerate(inputs, 1)]
        each = [own for _, own in listed] * (len(inputs) // len(listed))
        if all(map(_is_path, inputs)):
            refuse_repeats(names)
        read = read_files(inputs, names, each, workspace)
    else:
        if is_paired:
            raise OptionError("option_needs_truth_file", option="--id")
        names, each = map(list, zip(*each_model(options), strict=True))
        read = read_side_by_side(data, each, workspace)
    models = [measure_model(rows, reading, options) for (rows, reading), options in zip(read, each, strict=True)]
    results = [model.result for model in models if isinstance(model.result, Classification)]
    if len({result.positive_label for result in results}) > 1:
        raise DataError("models_differ_in_positive")
    return names, models


def _lists_columns(options: Options) -> bool:
    given = (getattr(options, name) for name in MODEL_OPTIONS)
    return any(isinstance(each, list | tuple) and len(each) > 1 and isinstance(each[0], str) for each in given)


def _is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def together(names: Sequence[str], results: Sequence[Evaluation]) -> Evaluation:
    """The last result, with what was read for all the models and the warnings about each."""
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
    if len({result.reading.source.text("en") for result in results}) > 1:
        reading.source = Message("places.files", first=results[0].reading.source, more=len(results) - 1)
    return replace(last, reading=reading, notices=tuple(notices))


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
