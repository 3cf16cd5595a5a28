"""The user's settings, and how a change to one of them carries over to the others."""

import re
from collections.abc import Mapping
from typing import Any

from tallymark.core.options import CLASS_OPTIONS, OF_FORECASTS, Options
from tallymark.core.text import Choice

Settings = Mapping[str, Any]
MODEL_ROLES = ("predicted", "score", "probability")
PRICES = {"fp": "price_fp", "fn": "price_fn"}

_BETWEEN_DIGITS = re.compile(r"(?<=[0-9])\s+(?=[0-9]{3})")
_OF_VIEWS = ("lesson_metric", "class", "rival_column", "rival_threshold")
_OF_MODEL = ("task", "threshold", "score_of", "map", "invalid", "labels", "separator", *_OF_VIEWS)
_OF_TRUTH = (*_OF_MODEL, "positive", "label_case", *PRICES.values())
_OF_COLUMNS = ("truth", *MODEL_ROLES, "by", "bands", "time", "every", "date_order", "id", "count", "weight", "cluster")
_OF_TABLE = (*_OF_TRUTH, *_OF_COLUMNS, *OF_FORECASTS, "shown", "where", "drop_missing")
# For each setting, those that were answers about its old value. They would be silently wrong about a new one.
_DEPENDENTS = {
    **dict.fromkeys(("sheet", "no_header", "delimiter", "encoding"), _OF_TABLE),
    **dict.fromkeys(MODEL_ROLES, _OF_MODEL),
    "matrix": (*_OF_TABLE, "no_header", "missing"),
    "truth": _OF_TRUTH,
    "truth_file": (*_OF_TRUTH, "truth", "id", "truth_sheet"),
    "truth_sheet": (*_OF_TRUTH, "truth", "id"),
    "task": (*_OF_VIEWS, "separator", *OF_FORECASTS),
    "separator": (*_OF_VIEWS, "task", "map", "positive", "invalid", "drop_missing", *PRICES.values()),
    "series": ("season",),
    "by": ("bands",),
    "time": ("every", "date_order"),
    "positive": ("score_of", *PRICES.values()),
    "rival_file": ("rival_column", "rival_threshold"),
    "rival_column": ("rival_threshold",),
}


def keywords_of(settings: Settings) -> dict[str, Any]:
    """Those that `evaluate` takes, apart from the data."""
    keywords = {name: value for name, value in settings.items() if name in Options.names()}
    if "truth_file" not in keywords:
        # It then pairs the files of two models, which is for `compare` alone.
        keywords.pop("id", None)
    if all(name in settings for name in PRICES.values()):
        # People type thousands apart, as in 1 500. The spaces in the name of a column stay.
        prices = (f"{outcome}={_BETWEEN_DIGITS.sub('', settings[name].strip())}" for outcome, name in PRICES.items())
        keywords["cost"] = ",".join(prices)
    return keywords


def dependents_of(name: str) -> dict[str, Any]:
    return dict.fromkeys(_DEPENDENTS.get(name, ()))


def in_full(choice: Choice, current: Settings) -> dict[str, Any]:
    """The whole change that an answer makes. `current` has the settings, and what was inferred."""
    change: dict[str, Any] = {}
    for name, value in choice.items():
        # Taking one of the model's two columns away leaves the answers about the other as they are.
        is_taken_away = value is None and name in MODEL_ROLES
        # Prices that were typed before there was a positive class are meant for the first one chosen.
        is_first_positive = name == "positive" and name not in current
        if value != current.get(name) and not is_taken_away and not is_first_positive:
            change |= dependents_of(name)
    if choice.get("task") == "regression":
        change |= dict.fromkeys([*CLASS_OPTIONS, *PRICES.values()])
        change["predicted"] = current.get("predicted", current.get("score"))
    elif choice.keys() & {*MODEL_ROLES}:
        # Naming one of the model's columns ends the search for its others, so those that stay are named too.
        change |= {name: current[name] for name in MODEL_ROLES if name in current and choice.get(name, "") is not None}
    change = {name: value for name, value in change.items() if name in current or value is not None} | dict(choice)
    for name in ("where", "map"):
        if choice.get(name):
            change[name] = _with_pairs(current.get(name, []), change[name])
    return change


def _with_pairs(old: list[str], new: list[str]) -> list[str]:
    """Each NAME=VALUE takes the place of the old ones for that name alone."""
    names = {pair.rpartition("=")[0] for pair in new}
    return [*(pair for pair in old if pair.rpartition("=")[0] not in names), *new]
