"""Which column plays which part: as the options say, or by its usual name."""

import difflib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from tallymark.errors import ColumnError
from tallymark.options import Options, flag
from tallymark.sources.column import Column
from tallymark.sources.memory import column_of
from tallymark.sources.table import Table

# A place in the table, or values that were passed directly.
Pick = int | Column

ROLES = ("truth", "predicted", "score", "count", "weight")
# Compared in lower case, without spaces, dots, hyphens and underscores.
USUAL_NAMES = {
    "truth": """y y_true y_test true true_label true_class true_value truth ground_truth gt gold actual actuals
        actual_label actual_class actual_value target targets observed obs outcome reference label labels class
        факт фактическое_значение фактический_класс истина истинное_значение истинный_класс истинная_метка
        эталон цель таргет метка класс""",
    "predicted": """y_pred y_hat y_predicted pred preds predict predicted prediction predictions predicted_label
        predicted_class predicted_value pred_label pred_class forecast fitted estimate
        прогноз прогнозное_значение предсказание предсказано предсказанный_класс предсказанное_значение
        предсказанная_метка ответ_модели""",
    "score": """y_score y_prob y_proba y_pred_proba score scores prob proba probability pred_prob pred_proba
        predict_proba predicted_probability logit вероятность скор скоринг""",
    # These two change every number, and "weight" may be kilograms: they draw a warning, and are never taken unasked.
    "count": "count counts n freq frequency количество частота",
    "weight": "weight weights sample_weight sample_weights вес веса",
}
# Beside another name for the truth, one of these is as likely to be the prediction.
_EITHER_SIDE = {"label", "labels", "class", "метка", "класс"}
# Captions of a matrix, though too loose to pick a column by.
_NOUN = "(?:class(?:es)?|labels?|values?|condition|класс[ы]?|значени[ея]|метк[аи]|исход|модели)?"
_MODEL_SIDE = re.compile(
    f"(?:model(?:predictions?)?|output|classifiedas|response|predicted|модель|(?:прогноз|предсказ)[а-я]{{0,8}}){_NOUN}"
)
_TRUE_SIDE = re.compile(f"(?:actual|true|real|target|observed|(?:фактич|реальн|истинн)[а-я]{{0,6}}|насамомделе){_NOUN}")
# Never worth suggesting.
_ROW_NAMES = {"", "id", "index", "unnamed:0", "№"}
_USUAL = {role: frozenset(names.replace("_", "").split()) for role, names in USUAL_NAMES.items()}
# A longer list holds values, and not the names of columns.
_MOST_NAMES = 100


@dataclass(frozen=True)
class SoughtName:
    """A column that the header must have: by the name that was given, or else by a usual name for its part."""

    role: str
    given: str | None = None

    def fits(self, cell: str) -> bool:
        if self.given is None:
            return has_usual_name(cell, self.role)
        name, given = folded(cell), folded(self.given)
        return name.startswith(given) if self.role == "probabilities" else name == given


def sought_names(options: Options, option: str) -> list[SoughtName]:
    """For the file that this option names: "data" or "truth_file"."""
    roles = ["truth"] if option == "truth_file" else [*ROLES[options.truth_file is not None :]]
    given = {role: getattr(options, role) for role in roles}
    sought = [SoughtName(role, name) for role, name in given.items() if isinstance(name, str)]
    sought += [SoughtName(role) for role, name in given.items() if name is None and role in ROLES[:3]]
    if options.truth_file is not None:
        sought += [SoughtName("id", name) for name in options.id or ("id",)]
    if option == "truth_file":
        return sought
    if isinstance(options.probabilities, str) and options.probabilities:
        sought.append(SoughtName("probabilities", options.probabilities))
    pairs = options.probability.values() if isinstance(options.probability, Mapping) else options.probability
    names = [pair for pair in pairs if isinstance(pair, str)] if isinstance(pairs, Collection) else []
    return sought + [SoughtName("probability", name.rpartition("=")[2]) for name in names[:2]]


def pick_columns(
    table: Table, options: Options, apart: Mapping[str, str] | None = None, ids: Collection[int] = ()
) -> tuple[dict[str, Pick], set[str]]:
    """The column for each part, and the parts that were found by name. `apart` names those of a truth file."""
    given = {role: getattr(options, role) for role in ROLES if role not in (apart or ())}
    picks = {role: pick(table, role, value) for role, value in given.items() if value is not None}
    wanted = [] if "truth" in picks or apart else ["truth"]
    if not (picks.keys() & {"predicted", "score"} or options.has_probabilities):
        wanted += ["predicted"] if options.task == "regression" else ["predicted", "score"]

    taken = [place for place in picks.values() if isinstance(place, int)] + list(ids)
    candidates = {role: usual_columns(table, role, taken) for role in wanted}
    if apart and "predicted" in candidates and not any(candidates.values()):
        # A competition's submission names its column as the truth's, or has no other.
        alone = other_columns(table, taken)
        candidates["predicted"] = columns_named(table, apart["truth"]) or (alone if len(alone) == 1 else [])
    suggest = partial(_suggest, table, candidates, taken)
    for role, places in candidates.items():
        if len(places) > 1:
            names = [table.names[place] for place in places]
            if len({name.strip() for name in names}) == 1:
                details = {"source": table.title, "name": names[0], "times": len(names)}
                raise ColumnError(f"two_could_be_{role}", None, "repeated_column", **details)
            raise ColumnError(f"two_could_be_{role}", suggest(), source=table.title, columns=names)
    found = {role: places[0] for role, places in candidates.items() if places}
    if "truth" in wanted and "truth" not in found:
        raise _not_found("truth", table, suggest())
    if "predicted" in wanted and not found.keys() - {"truth"}:
        raise _not_found("predictions", table, suggest())
    return {role: (picks | found)[role] for role in ROLES if role in picks | found}, set(found)


def pick(table: Table, role: str, given: Any, name: str | None = None) -> Pick:
    # A pandas table may have numbers or tuples for names.
    if isinstance(given, str | int | np.integer) or (isinstance(given, tuple) and str(given) in table.names):
        return find_column(table, str(given), role)
    return column_of(name or role, given)


def find_column(table: Table, name: str, role: str) -> int:
    """By its exact name, or else ignoring letter case and stray spaces."""
    if not table.names:
        raise ColumnError("name_without_table", option=role, name=name)
    places = columns_named(table, name)
    if len(places) > 1:
        raise ColumnError("repeated_column", source=table.title, name=name, times=len(places))
    if places:
        return places[0]
    plain = {_plain(other): other for other in table.names}
    nearest = [plain[match] for match in difflib.get_close_matches(_plain(name), plain, n=1)]
    code = "no_such_column_near" if nearest else "no_such_column"
    raise ColumnError(code, source=table.title, name=name, option=flag(role), nearest=nearest, columns=_named(table))


def folded(name: str) -> str:
    """Without its letter case, stray spaces and the line breaks of a wrapped header."""
    return " ".join(name.lower().split())


def columns_named(table: Table, name: str) -> list[int]:
    exact = [place for place, other in enumerate(table.names) if other.strip() == name.strip()]
    return exact or [place for place, other in enumerate(table.names) if folded(other) == folded(name)]


def usual_columns(table: Table, role: str, taken: Collection[int]) -> list[int]:
    return [place for place, name in enumerate(table.names) if has_usual_name(name, role) and place not in taken]


def has_usual_name(name: object, role: str) -> bool:
    return _plain(str(name)) in _USUAL[role]


def side_named(name: str) -> str | None:
    """The side of a matrix that a name stands for: "truth", "predicted", or None if it could be either."""
    if has_usual_name(name, "predicted") or _MODEL_SIDE.fullmatch(_plain(name)):
        return "predicted"
    is_usual = has_usual_name(name, "truth") and _plain(name) not in _EITHER_SIDE
    return "truth" if is_usual or _TRUE_SIDE.fullmatch(_plain(name)) else None


def other_columns(table: Table, taken: Collection[int]) -> list[int]:
    return [place for place, name in enumerate(table.names) if _plain(name) not in _ROW_NAMES and place not in taken]


@lru_cache(maxsize=1 << 12)
def _plain(name: str) -> str:
    return re.sub(r"[\s._-]", "", name.lower()).replace("ё", "е")


def _named(table: Table) -> list[str]:
    return [name for name in table.names if name.strip()]


def _not_found(part: str, table: Table, suggestion: dict[str, str]) -> ColumnError:
    if not table.names:
        return ColumnError(f"no_{part}_given")
    return ColumnError(f"no_{part}_column", suggestion, source=table.title, columns=_named(table))


def _suggest(table: Table, candidates: dict[str, list[int]], taken: list[int]) -> dict[str, str]:
    """A likely choice of the options that are lacking, to show in a message as an example."""
    free = other_columns(table, taken)
    ranked = {
        role: sorted(places, key=lambda place: _plain(table.names[place]) in _EITHER_SIDE)
        for role, places in candidates.items()
    }
    chosen = {role: places[0] for role, places in ranked.items() if places}
    spare = [place for place in free if place not in chosen.values()]
    needs_model = "predicted" in candidates and not chosen.keys() - {"truth"}
    # Among many columns a guess would mislead, so the example leaves the name open.
    open_roles = ["truth"] * ("truth" in candidates and "truth" not in chosen) + ["predicted"] * needs_model
    guesses = ranked["truth"][1:] if len(ranked.get("truth", ())) == 2 else spare
    names = [table.names[place] for place in guesses] if len(guesses) == len(open_roles) else ["COLUMN"] * 2
    suggestion = {role: table.names[place] for role, place in chosen.items()} | dict(
        zip(open_roles, names, strict=False)
    )
    if needs_model and (prefix := _probability_prefix([table.names[place] for place in spare])):
        del suggestion["predicted"]
        suggestion["probabilities"] = prefix
    return dict(sorted(suggestion.items(), key=lambda item: item[0] != "truth"))


def _probability_prefix(names: list[str]) -> str | None:
    prefixes = [match[0] for name in names if (match := re.match(r"(?i)\.?(p|pred\w*?|prob\w*?|score)[_.]", name))]
    return next((prefix for prefix in prefixes if prefixes.count(prefix) > 1), None)


def _given_columns(options: Options) -> list[Any]:
    pairs = options.probability.values() if isinstance(options.probability, Mapping) else options.probability
    by = options.by if isinstance(options.by, list | tuple) and len(options.by) <= _MOST_NAMES else [options.by]
    given = [*(getattr(options, role) for role in ROLES), options.probabilities, options.cluster, *by]
    return [each for each in (*given, *(pairs if isinstance(pairs, Collection) else [pairs])) if each is not None]


def given_names(options: Options) -> list[set[str]]:
    """For each column that was named, the names that may be meant: "a,b" may be two, and "cat=p" a class and one."""
    texts = [
        each for each in _given_columns(options) if isinstance(each, str | int) and each is not options.probabilities
    ]
    return [{text, *text.split(","), *text.split("=")} for text in map(str, texts)]


def are_all_named(options: Options) -> bool:
    """Whether no column was passed as values."""
    return all(isinstance(each, str | int) for each in _given_columns(options))


def likely_columns(table: Table, options: Options) -> list[int]:
    """By their names alone, those that may be used. All, if a wanted one is absent, for the message to list."""
    named = [[place for name in names for place in columns_named(table, name)] for names in given_names(options)]
    prefix = options.probabilities if isinstance(options.probabilities, str) else None
    usual = {role: usual_columns(table, role, ()) for role in ROLES if getattr(options, role) is None}
    prefixed = [
        place
        for place, name in enumerate(table.names)
        if prefix is not None and folded(name).startswith(folded(prefix))
    ]
    has_model = prefixed or options.probability or any(usual.get(role, True) for role in ("predicted", "score"))
    if not (all(named) and usual.get("truth", True) and has_model):
        return list(range(len(table.names)))
    return sorted({place for places in (*named, *usual.values(), prefixed) for place in places})
