"""The role of each column, and the change that gives a column another."""

from collections.abc import Mapping
from typing import Any

from tallymark.analysis import Regression
from tallymark.app.preview import ColumnPreview, Preview
from tallymark.app.settings import MODEL_ROLES
from tallymark.app.situation import Situation
from tallymark.data.roles.names import MAIN_ROLES

UNUSED, PROBABILITIES = "unused", "probability"
_OF_MANY_COLUMNS = ("by", "id")
_SIDE_ROLES = ("by", "time", "id", "count", "weight", "cluster")
_OF_FORECASTS = ("baseline", "series")


def as_list(value: Any) -> list[str]:
    return [] if value is None else list(value) if isinstance(value, list) else [value]


def role_of(situation: Situation, preview: Preview, column: ColumnPreview) -> str:
    columns = situation.columns
    for role in _roles_in(situation, preview):
        if column.name in as_list(columns.get(role)):
            return role
    is_probability = any(pair.endswith(f"={column.name}") for pair in columns.get("probability", ()))
    return PROBABILITIES if is_probability and preview.option == "data" else UNUSED


def role_changes(situation: Situation, preview: Preview, column: ColumnPreview) -> dict[str, dict[str, Any]]:
    """The roles that a column may be given, each with its change."""
    old = role_of(situation, preview, column)
    roles = [UNUSED, *_roles_in(situation, preview)]
    pairs = _as_probabilities(situation, preview, column)
    if preview.option == "data" and (pairs or old == PROBABILITIES):
        roles.insert(roles.index("score") + 1, PROBABILITIES)
    if _is_needed(old, situation.columns):
        # If it lost its role, the same column would only be found again. Another must be given the role instead.
        roles = [role for role in roles if role in MAIN_ROLES or role == old]
    return {
        role: {} if role == old else situation.change(_assigned(situation.columns, column.name, old, role, pairs))
        for role in roles
    }


def _roles_in(situation: Situation, preview: Preview) -> list[str]:
    settings = situation.settings
    is_apart = "truth_file" in settings
    main = ["truth"] if preview.option == "truth_file" else [*MAIN_ROLES[is_apart:]]
    side = [role for role in _SIDE_ROLES if role != "id" or is_apart or "rival_file" in settings]
    # The rows of history, which have no forecast, raise a question until the series are named.
    truth = situation.column("truth")
    may_be_forecast = isinstance(situation.result, Regression) or (situation.error and truth and truth.is_numeric)
    # They come before the cluster, which a series is too.
    return [*main, *(_OF_FORECASTS if may_be_forecast or settings.keys() & {*_OF_FORECASTS} else ()), *side]


def _is_needed(role: str, columns: Mapping[str, Any]) -> bool:
    if role == "predicted":
        return not columns.keys() & {*MODEL_ROLES[1:]}
    return role == "truth" or (role in ("score", PROBABILITIES) and "predicted" not in columns)


def _as_probabilities(situation: Situation, preview: Preview, column: ColumnPreview) -> list[str] | None:
    """LABEL=COLUMN for it and its siblings, if its name holds a class and every class has a column named alike."""
    if not column.is_numeric:
        return None
    by_title = {other.title.lower(): other.name for other in preview.columns}
    truth = situation.column("truth")
    labels = truth.values if truth and len(truth.values) > 1 else ()
    for label in (label for label in labels if label.lower() in column.title.lower()):
        before, _, after = column.title.lower().rpartition(label.lower())
        siblings = {each: by_title.get(f"{before}{each.lower()}{after}") for each in labels}
        if all(siblings.values()):
            return [f"{each}={name}" for each, name in siblings.items()]
    return None


def _assigned(columns: Mapping[str, Any], name: str, old: str, new: str, pairs: list[str] | None) -> dict[str, Any]:
    choice: dict[str, Any] = {}
    if {old, new} & {*MAIN_ROLES, PROBABILITIES}:
        # Whatever the table shows is what will be used, so the other columns are named and not inferred again.
        choice = {role: columns[role] for role in ("truth", *MODEL_ROLES) if role in columns}
    if old == PROBABILITIES or new in ("score", PROBABILITIES):
        choice |= dict.fromkeys(MODEL_ROLES[1:])
    if old in _OF_MANY_COLUMNS:
        choice[old] = [other for other in as_list(columns[old]) if other != name] or None
    elif old != UNUSED:
        choice[old] = None
    if old in MAIN_ROLES and new == "truth":
        choice[old] = columns.get("truth")
    elif old == "truth" and new in MAIN_ROLES:
        # The truth and the model's column change places.
        former = next((role for role in (new, "predicted", "score") if role in columns), new)
        choice |= {former: None, "truth": columns.get(former)}
    if new in _OF_MANY_COLUMNS:
        choice[new] = [*as_list(columns.get(new)), name]
    elif new != UNUSED:
        choice[new] = pairs if new == PROBABILITIES else name
    return choice
