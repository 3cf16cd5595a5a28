"""The names that people give their columns, and what each says about the column's part."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

from tallymark.core.options import Options

ROLES = ("truth", "predicted", "score", "count", "weight")
MAIN_ROLES = ROLES[:3]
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
_USUAL = {role: frozenset(names.replace("_", "").split()) for role, names in USUAL_NAMES.items()}
# Tools call the model's answer by these names as often as the truth.
_WEAK_NAMES = {"label", "labels", "class", "метка", "класс"}

# A longer name tells its part by one of these words, as "Прогноз модели, шт." and "Actual sales" do.
_KEY_WORDS = {
    "truth": re.compile("actuals?|true|truth|observed|gold|факт|(?:фактическ|истинн)[а-я]{2,3}"),
    "predicted": re.compile(
        "preds?|predict(?:ed|ions?)?|forecast(?:s|ed)?|yhat|прогноз|предсказание|(?:прогнозн|предсказанн)[а-я]{2}"
    ),
    "score": re.compile("prob|proba|probs|probability|probabilities|вероятность"),
}
# These make it the name of something else: the forecast's date, its error, or the bound of its interval.
_OTHER_WORDS = re.compile(
    "errors?|err|residuals?|diff|delta|date|time|id|lower|upper|lo|hi|low|high|min|max|std|confidence|accuracy|"
    "horizon|count|version|lag|previous|prev|last|correct|is|vs|positives?|negatives?|"
    "ошибка|отклонение|разница|дата|верен|выполнение|(?:нижн|верхн|прошл|предыдущ)[а-я]{2,3}"
)
_OF_NEGATIVE_CLASS = {"0", "no", "not", "false", "neg", "нет", "не"}
_MOST_WORDS = 7

# Captions of a matrix, though too loose to pick a column by.
_NOUN = "(?:class(?:es)?|labels?|values?|condition|класс[ы]?|значени[ея]|метк[аи]|исход|модели)?"
_MODEL_SIDE = re.compile(
    f"(?:model(?:predictions?)?|output|classifiedas|response|predicted|модель|(?:прогноз|предсказ)[а-я]{{0,8}}){_NOUN}"
)
_TRUE_SIDE = re.compile(f"(?:actual|true|real|target|observed|(?:фактич|реальн|истинн)[а-я]{{0,6}}|насамомделе){_NOUN}")

_ROW_NAMES = {"", "id", "index", "unnamed:0", "№", "№п/п", "row", "rowid", "rowindex", "inst#"}
_ID_WORDS = {"id", "key", "uid", "uuid", "код", "номер", "артикул"}
# These name whom or what a row is about, with or without a word for an id.
_SUBJECT_NAMES = re.compile(
    "(?:user|customer|client|patient|subject|account|session|student|person|household)(?:id)?|"
    "пользователь|клиент|пациент|абонент|ученик|студент"
)
# A number up to this is a column's index sooner than its name, where the header has yet to be found.
_LAST_PLACE = 200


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

    def is_within(self, cell: str) -> bool:
        """Whether the cell is this name with a unit, a period or other words."""
        if self.given is None:
            return role_in_words(cell) == self.role
        return f" {' '.join(words_in(self.given))} " in f" {' '.join(words_in(cell))} "


def sought_names(options: Options, option: str) -> list[SoughtName]:
    """For the file that this option names: "data" or "truth_file"."""
    roles = ["truth"] if option == "truth_file" else [*ROLES[options.truth_file is not None :]]
    given = {role: getattr(options, role) for role in roles}
    # A column's index says nothing of the header, and would match the cells of the data.
    given = {role: None if _is_place(name) else name for role, name in given.items()}
    sought = [SoughtName(role, name) for role, name in given.items() if isinstance(name, str)]
    sought += [SoughtName(role) for role, name in given.items() if name is None and role in MAIN_ROLES]
    if options.truth_file is not None:
        sought += [SoughtName("id", name) for name in options.id or ("id",) if not _is_place(name)]
    if option == "truth_file":
        return sought
    if isinstance(options.probabilities, str) and options.probabilities:
        sought.append(SoughtName("probabilities", options.probabilities))
    pairs = options.probability.values() if isinstance(options.probability, Mapping) else options.probability
    names = [pair for pair in pairs if isinstance(pair, str)] if isinstance(pairs, Collection) else []
    columns = [name.rpartition("=")[2] for name in names[:2]]
    return sought + [SoughtName("probability", name) for name in columns if not _is_place(name)]


def folded(name: str) -> str:
    """Without its letter case, stray spaces and the line breaks of a wrapped header."""
    return " ".join(name.lower().split())


@lru_cache(maxsize=1 << 12)
def plain(name: str) -> str:
    """As usual names are compared."""
    return re.sub(r"[\s._-]", "", name.lower()).replace("ё", "е")


def words_in(name: str) -> list[str]:
    """In lower case. A word also ends where camelCase has a capital, and where letters meet digits."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def has_usual_name(name: object, role: str) -> bool:
    return plain(str(name)) in _USUAL[role]


def is_weak_name(name: str) -> bool:
    return plain(name) in _WEAK_NAMES


@lru_cache(maxsize=1 << 12)
def role_in_words(name: str) -> str | None:
    """The part that a longer name tells: a usual name with a unit after it, or a few words with a key one."""
    words = words_in(name)
    if not 0 < len(words) <= _MOST_WORDS or any(map(_OTHER_WORDS.fullmatch, words)):
        return None
    roles = {role for role, pattern in _KEY_WORDS.items() if any(map(pattern.fullmatch, words))}
    # Only in front: a credit score is a feature.
    if "score" in roles or words[0] == "score" or ("score" in words and roles == {"predicted"}):
        return None if "truth" in roles or _OF_NEGATIVE_CLASS & {*words} else "score"
    if not roles and not is_weak_name(bare := re.split(r"[,(\[]", name)[0]):
        roles = {role for role in MAIN_ROLES if has_usual_name(bare, role)}
    return roles.pop() if len(roles) == 1 else None


def subject_of(name: str) -> list[str]:
    """The words for what a prediction's name says is predicted: "tip" in "predicted_tip"."""
    words = words_in(name)
    subject = [word for word in words if not _KEY_WORDS["predicted"].fullmatch(word)]
    return subject if subject != words else []


def side_named(name: str) -> str | None:
    """The side of a matrix that a name stands for: "truth", "predicted", or None if it could be either."""
    if has_usual_name(name, "predicted") or _MODEL_SIDE.fullmatch(plain(name)):
        return "predicted"
    is_usual = has_usual_name(name, "truth") and not is_weak_name(name)
    return "truth" if is_usual or _TRUE_SIDE.fullmatch(plain(name)) else None


def names_rows(name: str) -> bool:
    """Whether the column only numbers the rows."""
    return plain(name) in _ROW_NAMES


def names_classes(name: str) -> bool:
    return bool({"class", "category", "code", "класс", "категория", "код"} & {*words_in(name)})


def is_id_name(name: str) -> bool:
    return bool(_ID_WORDS & {*words_in(name)})


def names_subjects(name: str) -> bool:
    """Whether rows that share a value of the column are likely to be about the same person or thing."""
    words = {*words_in(name)}
    is_of_class = names_classes(name.lower().replace("код", "")) or bool(words & {"label", "model", "fold", "run"})
    return bool(_SUBJECT_NAMES.fullmatch(plain(name))) or (is_id_name(name) and not is_of_class)


def place_named(name: str) -> int | None:
    """The place, from 0, of a column that is named by its number or by its letters in Excel."""
    if re.fullmatch("[1-9][0-9]{0,4}", name):
        return int(name) - 1
    if not re.fullmatch("[A-Z]{1,3}", name):
        return None
    return sum((ord(letter) - ord("A") + 1) * int(26**power) for power, letter in enumerate(reversed(name))) - 1


def _is_place(name: object) -> bool:
    return isinstance(name, str | int) and str(name).isascii() and str(name).isdigit() and int(name) <= _LAST_PLACE


def names_confidence(name: str) -> bool:
    return plain(name) in ("confidence", "conf", "уверенность")
