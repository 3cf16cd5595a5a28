"""From what a person calls a metric, in either language, to its definition."""

import difflib
import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from tallymark.catalogue.calibration import ECE
from tallymark.catalogue.cost import COST
from tallymark.catalogue.definitions import FBETA, NAMED, TOP_METRICS
from tallymark.catalogue.kinds import Average, Definition, Top, TopMetric
from tallymark.core.errors import OptionError
from tallymark.core.options import typed_number
from tallymark.core.text import LANGUAGES, Message

# What can be explained, though it is no metric.
TOPICS = ("matrix", "cutoff", "cost")
_MEAN = r"averaged?|avg|mean|средн[а-я]+|усредн[а-я]+"
_AVERAGES = {
    how: rf"(?:(?:{_MEAN})_)?(?:{word})(?:_?(?:{_MEAN}))?"
    for how, word in {
        "macro": "macro|макро",
        "weighted": "weighted|(?:средне)?взвешенн[а-я]+",
        "micro": "micro|микро",
    }.items()
}
# Words that add nothing to a name: f1_score, «F1-скор», «метрика F1».
_FILLER = re.compile(r"^(?:метрика|metric)_|_?(?:score|measure|metric|скор|мера|метрика)$")
# English names in Russian letters.
_TRANSCRIBED = {
    "accuracy": ("аккураси", "акураси", "эккьюраси"),
    "precision": ("пресижн", "пресижен", "пресижион"),
    "recall": ("реколл", "рекол", "риколл"),
    "f1": ("f скор", "ф скор"),
    "roc_auc": ("рок аук", "аук"),
}
# In Russian this is both accuracy and precision.
_TWO_WAYS = "точность"
# The part before the sign, and the K after it: precision@10%, "recall at 25", "полнота в топ-25".
_AT_TOP = re.compile(r"(.+?)(?:@\s*|[\s_]+(?:at|(?:in (?:the )?)?top|(?:в )?топ)(?:[\s_-]+|(?=\d)))(.*)", re.DOTALL)
# What stands before the brackets, the value in them, and what follows: "macro fbeta(2)", "F-beta (β = 2), macro".
_IN_BRACKETS = re.compile(r"([^()]+)\((?:\s*\w+\s*=)?([^()]+)\)([^()]*)")
# F2 and F0.5 are the usual short names of fbeta(2) and fbeta(0.5). F05 might be either 5 or 0.5, and so is not one.
_F_SCORE = re.compile(r"(?<![^\W_])[fф][-_ ]?((?:0|[1-9][0-9]*)(?:[.,_][0-9]+)?)(?![0-9])")


def find_metric(name: str) -> Definition:
    """By name, alias, title or synonym, in any letter case, with spaces or hyphens for underscores.

    The name may carry a parameter, as fbeta(2) and precision@10% do.
    """
    name = str(name)
    if metric := NAMED.get(name) or _with_top(name) or _plain(name) or _with_parameter(name):
        if _lacks_parameter(metric):
            raise OptionError("bad_metric_parameter", None, "metric_needs_level", name=name, family=metric.name)
        return metric
    raise _not_found(name)


def _lacks_parameter(metric: Definition) -> bool:
    return bool(metric.parameter and metric.parameter.is_required and not metric.has_parameter_in_name)


def find_judged(name: str) -> Definition:
    """What a model may be judged by: a metric, its cost, or its calibration error."""
    for extra in (COST, ECE):
        if any(_key(name) in map(_key, synonyms(extra, lang)) for lang in LANGUAGES):
            return extra
    return find_metric(name)


def is_named(subject: Definition, name: str) -> bool:
    """For what the catalogue does not list."""
    return _key(name) in map(_key, _names_of(subject))


def find_entry(name: str) -> Definition:
    """An entry of the glossary, which may also be a family with no K given, such as precision@K."""
    family, top = _split_at_top(str(name))
    return family if family and top in ("", "k", "к") else _plain(str(name)) or find_metric(name)


def _plain(name: str) -> Definition | None:
    key, known = _key(name), _known()
    if metric := known.get(key) or known.get(_FILLER.sub("", key)):
        return metric
    for how, base in _averaged(key):
        base = base if base in known else _FILLER.sub("", base)
        # There is no macro or micro accuracy, though "weighted accuracy" is a name for the balanced one.
        base = "precision" if base == _TWO_WAYS and how != "weighted" else base
        if base in known and (average := NAMED.get(f"{how}_{known[base].name}")):
            return average
    return known.get(f"{key}_accuracy") if key.endswith(_TWO_WAYS) and not _is_ambiguous(key) else None


def _averaged(key: str) -> list[tuple[str, str]]:
    """The ways to read it as an average: how that is taken, and of what."""
    return [
        (how, found[1] or found[2])
        for how, word in _AVERAGES.items()
        if (found := re.fullmatch(rf"(?:{word})_?(.+)|(.+?)_(?:{word})", key))
    ]


def _is_ambiguous(key: str) -> bool:
    return key in (_TWO_WAYS, f"средняя_{_TWO_WAYS}") or any(base == _TWO_WAYS for _, base in _averaged(key))


def _with_parameter(name: str) -> Definition | None:
    in_full = _F_SCORE.sub(lambda short: f"{FBETA.name}({short[1].replace('_', '.')})", _folded(name))
    found = _IN_BRACKETS.fullmatch(in_full)
    family = _plain(f"{found[1]} {found[3]}") if found else None
    if not (found and family and family.parameter):
        return None
    try:
        value = typed_number("metric", found[2])
    except OptionError:
        value = math.nan
    if not 0 < value <= family.parameter.largest:
        symbol, largest = family.parameter.symbol.symbol, f"{family.parameter.largest:g}"
        raise OptionError("bad_metric_parameter", name=name, family=family.name, symbol=symbol, largest=largest)
    return family.with_parameter(value)


def _with_top(name: str) -> TopMetric | None:
    family, text = _split_at_top(name)
    if family is None:
        return None
    if (top := _read_top(text)) is None:
        raise OptionError("bad_metric_top", name=name, stem=family.stem)
    return family.at(top)


def _split_at_top(name: str) -> tuple[TopMetric | None, str]:
    """The family that the name starts with, if any, and the text of its K."""
    if not (found := _AT_TOP.fullmatch(_folded(name).strip())):
        # Without a K, precision is a metric of its own, and a lone letter may be anything. Lift needs one.
        is_something_else = _plain(name) or _is_ambiguous(_key(name)) or len(_key(name)) == 1
        return None if is_something_else else _top_families().get(_key(name)), ""
    # There is no accuracy of the top, so here the Russian word has one meaning.
    stem = "precision" if _key(found[1]) == _TWO_WAYS else _key(found[1])
    if metric := _known().get(stem):
        stem = metric.name
    return _top_families().get(stem), found[2]


def _read_top(text: str) -> Top | None:
    if found := re.fullmatch(r"([0-9]{1,3}(?:[.,][0-9]{1,9})?)\s*%", text):
        share = typed_number("metric", found[1].replace(",", ".") + "%")
        return Top(share, is_share=True) if 0 < share <= 1 else None
    if re.fullmatch(r"[0-9]{1,15}|[1-9][0-9]{0,2}(?:[,\s][0-9]{3}){1,4}", text):
        count = float(re.sub(r"[,\s]", "", text))
        return Top(count, is_share=False) if count else None
    return None


def _not_found(name: str) -> OptionError:
    key, known = _key(name), _known()
    if _is_ambiguous(key):
        return OptionError("ambiguous_metric", wording=None if key == _TWO_WAYS else "ambiguous_average", name=name)
    if "@" in name:
        families = [family.name for family in TOP_METRICS]
        return OptionError("unknown_metric", wording="metric_has_no_top", name=name, families=families)
    if topic := find_topic(name):
        wording = "cost_is_no_metric" if topic == "cost" else "topic_is_no_metric"
        return OptionError("unknown_metric", wording=wording, name=name)
    nearest = [known[match].name for match in difflib.get_close_matches(key, known, n=1)]
    return OptionError("unknown_metric_near" if nearest else "unknown_metric", name=name, nearest=nearest)


def find_metrics(names: Sequence[str]) -> list[Definition]:
    """Each metric comes once, however many of its names are given."""
    if with_class := [name for name in names if name.endswith("]")]:
        raise OptionError("unknown_metric", None, "metric_with_class", name=with_class[0])
    return list(dict.fromkeys(map(find_metric, names)))


def find_topic(name: str) -> str | None:
    for topic in TOPICS:
        if any(_key(name) in map(_key, _listed(Message(f"metrics.{topic}.synonyms"), lang)) for lang in LANGUAGES):
            return topic
    return None


def synonyms(metric: Definition, lang: str) -> list[str]:
    if isinstance(metric, Average) or metric.has_parameter_in_name:
        return []
    return _listed(metric.words("synonyms"), lang)


def _listed(words: Message, lang: str) -> list[str]:
    return [word for word in words.text(lang).split(", ") if word]


def _folded(name: object) -> str:
    return unicodedata.normalize("NFKC", str(name)).lower().replace("ё", "е")


def _key(name: object) -> str:
    return "_".join(re.findall(r"[^\W_]+", _folded(name)))


@cache
def _known() -> dict[str, Definition]:
    return {_key(name): metric for metric in NAMED.values() for name in _names_of(metric)}


def _names_of(metric: Definition) -> list[str]:
    worded = (name for lang in LANGUAGES for name in (metric.words("title").text(lang), *synonyms(metric, lang)))
    return [metric.name, *metric.aliases, *worded, *_TRANSCRIBED.get(metric.name, ())]


@cache
def _top_families() -> dict[str, TopMetric]:
    """Each family is under every name that may stand before its @."""
    return {
        _key(name.partition("@")[0]): family
        for family in TOP_METRICS
        for lang in LANGUAGES
        for name in (family.name, *synonyms(family, lang))
    }
