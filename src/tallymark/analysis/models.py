"""Several models in one input: the options of each, and their rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tallymark.analysis.model import Model, measure_model
from tallymark.analysis.results import Classification, Evaluation
from tallymark.errors import DataError, OptionError
from tallymark.options import Options, flag
from tallymark.sources import Workspace, read_models
from tallymark.text import Message, Notice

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


def measure_models(data: Any, each: list[Options], workspace: Workspace) -> list[Model]:
    read = read_models(data, each, workspace)
    models = [measure_model(rows, reading, options) for (rows, reading), options in zip(read, each, strict=True)]
    results = [model.result for model in models if isinstance(model.result, Classification)]
    if len({result.positive_label for result in results}) > 1:
        raise DataError("models_differ_in_positive")
    return models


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
    reading = replace(last.reading, columns=columns, probability_columns={})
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
