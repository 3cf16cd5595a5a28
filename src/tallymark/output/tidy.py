"""An answer's JSON as tidy tables, with one observation to a row, and as flat numbers for an experiment tracker."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

Json = Mapping[str, Any]
Record = dict[str, Any]
# By name. The first is the main one.
Tables = dict[str, Callable[[], Iterable[Record]]]
_OF_A_METRIC = ("metric", "value", "low", "high", "reason", "method", "falls_short")
_OF_A_CONTEST = ("rows", "mae", "rival_mae", "relative_mae")
# So that a table which may have no rows still has its columns.
COLUMNS = {
    "metrics": _OF_A_METRIC,
    "classes": ("label", *_OF_A_METRIC),
    "matrix": ("truth", "predicted", "cases"),
    "segments": ("segment", "rows", "cases", "flagged", *_OF_A_METRIC),
    "fairness": ("metric", "gap_value", "gap_low", "gap_high", "ratio_value", "ratio_low", "ratio_high"),
    "drift": ("name", "reference", "share", "term"),
    "periods": ("period", "rows", "cases", "flagged", "not_judged", *_OF_A_METRIC),
    "changes": ("metric", "reference", "difference", "low", "high", "p_value", "falls_short"),
    "rivals": ("rival", *_OF_A_CONTEST, "low", "high"),
    "series": ("series", *_OF_A_CONTEST, "mase"),
    "horizons": ("horizon", *_OF_A_CONTEST, "low", "high"),
    "slices": ("text", "rows", "metric", "label", "value", "others", "p_value", "is_of_class_mix"),
    "mistakes": ("row", "truth", "predicted"),
    "warnings": ("code", "message"),
}
_SIGNS = {"@": "_at_", "%": "pct", ">=": "_ge_", "≥": "_ge_", "<=": "_le_", "≤": "_le_", "<": "_lt_", ">": "_gt_"}


def flat(record: Json, prefix: str = "") -> Record:
    """An interval becomes its two ends, the fields of an object get its name before theirs, and a list becomes text."""
    found: Record = {}
    for key, value in record.items():
        if key == "interval":
            found[f"{prefix}low"], found[f"{prefix}high"] = value or (None, None)
        elif isinstance(value, Mapping):
            found |= flat(value, prefix if key == "metrics" else f"{prefix}{key}_")
        elif not isinstance(value, list):
            found[f"{prefix}{key}"] = value
        elif not any(isinstance(item, Mapping | list) for item in value):
            found[f"{prefix}{key}"] = ", ".join(map(str, value))
    return found


def listed(document: Json, key: str) -> Callable[[], Iterable[Record]]:
    return lambda: map(flat, document[key])


def named(entries: Json, column: str) -> Iterator[Record]:
    return ({column: name, **flat(entry)} for name, entry in entries.items())


def report_tables(document: Json) -> Tables:
    def of_groups(key: str, column: str, *fields: str) -> Iterator[Record]:
        for name, group in document[key].items():
            about = {column: name, "rows": group["rows"]["used"], **{field: group[field] for field in fields}}
            yield from (about | record for record in named(group["metrics"], "metric"))

    def of_classes() -> Iterator[Record]:
        return ({"label": label} | each for label, own in document["classes"].items() for each in named(own, "metric"))

    return {
        "metrics": lambda: named(document["metrics"], "metric"),
        "classes": of_classes,
        "matrix": lambda: _cells(document),
        "segments": lambda: of_groups("segments", "segment", "cases", "flagged"),
        "fairness": lambda: named(document["fairness"], "metric"),
        "periods": lambda: of_groups("periods", "period", "cases", "flagged", "not_judged"),
    }


def forecast_tables(document: Json) -> Tables:
    def table(key: str, column: str) -> Iterator[Record]:
        return named((document["forecast"] or {}).get(key, {}), column)

    columns = {"rivals": "rival", "series": "series", "horizons": "horizon"}
    return {key: partial(table, key, column) for key, column in columns.items()}


def reference_tables(document: Json) -> Tables:
    return {
        "drift": lambda: (document["drift"] or {"bands": []})["bands"],
        "changes": lambda: named(document["changes"], "metric"),
    }


def _cells(document: Json) -> Iterator[Record]:
    labels, matrix = document["labels"], document["matrix"]
    cells = document.get("cells") or (
        (truth, predicted, amount)
        for truth, row in zip(labels or (), matrix or (), strict=False)
        for predicted, amount in zip(labels, row, strict=True)
    )
    return ({"truth": truth, "predicted": predicted, "cases": amount} for truth, predicted, amount in cells)


def whole_report(document: Json, with_classes: bool) -> Iterator[Record]:
    """For one file: the metrics of all the rows, with their changes, and then those of each segment and period."""
    tables = report_tables(document)
    keys = {"classes": "label", "segments": "segment", "periods": "period"}
    keys = {name: key for name, key in keys.items() if document[name] and (with_classes or name != "classes")}
    blank = dict.fromkeys(keys.values())
    for record in tables["metrics"]():
        change = document["changes"].get(record["metric"])
        yield blank | record | ({} if change is None else flat(change, "change_"))
    if drift := document["drift"]:
        yield blank | {"metric": "psi", "value": drift["psi"], "reason": drift["reason"]}
    for name in keys:
        yield from (blank | record for record in tables[name]())


def report_scalars(document: Json, everything: bool) -> dict[str, Any]:
    found = {name: entry["value"] for name, entry in document["metrics"].items()} | {"cost": document["cost"]}
    found |= {
        f"{kind}/{name}": own[kind]["value"] for name, own in document["fairness"].items() for kind in ("gap", "ratio")
    }
    found |= {f"change/{name}": change["difference"] for name, change in document.get("changes", {}).items()}
    found["psi"] = (document.get("drift") or {}).get("psi")
    if everything:
        tables = report_tables(document)
        for table, key in (("classes", "label"), ("segments", "segment"), ("periods", "period")):
            found |= {f"{key}/{each[key]}/{each['metric']}": each["value"] for each in tables[table]()}
    return found


def for_tracker(numbers: Json) -> dict[str, float]:
    """Without what has no value. MLflow takes only a few signs in a name, so the others are spelled out."""
    found: dict[str, float] = {}
    for name, value in numbers.items():
        if isinstance(value, int | float):
            for sign, word in _SIGNS.items():
                name = name.replace(sign, word)
            steps = (re.sub(r"[^\w. -]+", "_", step).strip("_. ") or "_" for step in name.split("/"))
            found[unused("/".join(steps), found)] = float(value)
    return found


def unused(name: str, taken: Mapping[str, object]) -> str:
    """The name itself, or else the name with a number after it."""
    numbered = (name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2))
    return next(each for each in numbered if each not in taken)


def with_shown(records: Iterable[Record], empty: Iterable[str]) -> Iterator[Record]:
    """Listed rows, with each shown column under its own name. The keys that are `empty` throughout are left out."""
    empty = ("shown", *empty)
    for record in records:
        found = flat({key: value for key, value in record.items() if key not in empty})
        for name, text in record["shown"].items():
            found[unused(name, found | record)] = text
        yield found
