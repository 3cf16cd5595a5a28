"""An evaluation as strict JSON: no NaN or Infinity, and the same keys in every language."""

import json
from collections.abc import Sequence
from typing import Any

from tallymark.analysis import Classification, Evaluation, Regression
from tallymark.arrays import Floats
from tallymark.catalogue.definitions import CATALOGUE
from tallymark.catalogue.results import Value
from tallymark.text import Notice

FORMAT_VERSION = 1
MOST_CLASSES_IN_MATRIX = 2000
_FILE_KEYS = ("name", "option", "format", "encoding", "delimiter", "sheet", "header_row", "rows")


def to_json(document: dict[str, Any]) -> str:
    return json.dumps(document, ensure_ascii=False, allow_nan=False, indent=2) + "\n"


def evaluation_dict(result: Evaluation, lang: str) -> dict[str, Any]:
    names = [name for name in CATALOGUE if name in result.measured.overall]
    document: dict[str, Any] = {
        **input_dict(result),
        **dict.fromkeys(("matrix", "cells")),
        "metrics": {name: _value(result.measured.overall[name], lang) for name in names},
        "classes": {},
        "segments": {},
        "baseline": {
            "answer": Value(result.mean_truth).finite if isinstance(result, Regression) else result.commonest_label,
            "metrics": {name: result.baseline.overall[name].finite for name in names},
        },
        "warnings": warnings_list(result.notices, lang),
    }
    return document | _about_classes(result, lang) if isinstance(result, Classification) else document


def input_dict(result: Evaluation) -> dict[str, Any]:
    """How the input was read. Every command's JSON starts with this."""
    reading = result.reading
    about: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "task": result.task,
        "rows": {"read": reading.rows_read, "used": reading.rows_used},
        "left_out": dict(reading.left_out),
        "files": [{key: getattr(file, key) for key in _FILE_KEYS} for file in reading.files],
        "columns": reading.columns
        | {"probabilities": dict(reading.probability_columns) or None}
        | ({"id": list(reading.id_columns)} if reading.id_columns else {}),
        "inferred": sorted(reading.inferred),
        **dict.fromkeys(("labels", "positive", "threshold", "beta")),
    }
    if isinstance(result, Classification):
        about |= {"labels": list(result.classes.names), "positive": result.positive_label}
        about |= {"threshold": result.threshold, "beta": result.beta}
    return about


def warnings_list(notices: Sequence[Notice], lang: str) -> list[dict[str, str]]:
    return [{"code": notice.code, "message": notice.message.text(lang)} for notice in notices]


def matrix_of(result: Classification) -> list[list[float]] | None:
    if result.confusion is None or result.confusion.size > MOST_CLASSES_IN_MATRIX:
        return None
    return _amounts(result.confusion.dense(), result)


def _about_classes(result: Classification, lang: str) -> dict[str, Any]:
    names, confusion, matrix = result.classes.names, result.confusion, matrix_of(result)
    cells = None
    if confusion and matrix is None:
        filled = zip(confusion.rows, confusion.columns, _amounts(confusion.amounts, result), strict=True)
        cells = [[names[row], names[column], amount] for row, column, amount in filled]
    return {
        "matrix": matrix,
        "cells": cells,
        "classes": {
            label: {name: _value(values[place], lang) for name, values in result.measured.by_class.items()}
            for place, label in enumerate(names)
        },
    }


def _amounts(amounts: Floats, result: Classification) -> list[Any]:
    return list((amounts if result.reading.weighted else amounts.astype("int64")).tolist())


def _value(value: Value, lang: str) -> dict[str, Any]:
    return {"value": value.finite, "interval": None, "reason": value.reason and value.reason.text(lang)}
