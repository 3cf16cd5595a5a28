"""From what a person calls a metric, in either language, to its definition."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from tallymark.catalogue.definitions import CATALOGUE
from tallymark.catalogue.kinds import Average, Definition
from tallymark.core.errors import OptionError
from tallymark.core.text import LANGUAGES, Message

# What can be explained, though it is no metric.
TOPICS = ("matrix", "cutoff", "cost")
_AVERAGES = {
    "macro": r"macro(?:_?averaged?|_avg)?|макро(?:_?средн[а-я]+|_?усредн[а-я]+)?",
    "weighted": r"weighted(?:_?average|_avg)?|(?:средне)?взвешенн[а-я]+",
    "micro": r"micro(?:_?averaged?|_avg)?|микро(?:_?средн[а-я]+|_?усредн[а-я]+)?",
}
# In Russian this is both accuracy and precision.
_TWO_WAYS = "точность"


def find_metric(name: str) -> Definition:
    """By name, alias, title or synonym, in any letter case, with spaces or hyphens for underscores."""
    if metric := CATALOGUE.get(str(name)):
        return metric
    key, known = _key(name), _known()
    # Libraries end their functions' names so.
    if metric := known.get(key) or known.get(key.removesuffix("_score")):
        return metric
    bases = [
        (how, found[1] or found[2])
        for how, word in _AVERAGES.items()
        if (found := re.fullmatch(rf"(?:{word})_?(.+)|(.+?)_(?:{word})", key))
    ]
    for how, base in bases:
        # There is no macro or micro accuracy, though "weighted accuracy" is a name for the balanced one.
        base = "precision" if base == _TWO_WAYS and how != "weighted" else base
        if base in known and (average := CATALOGUE.get(f"{how}_{known[base].name}")):
            return average
    if key in (_TWO_WAYS, f"средняя_{_TWO_WAYS}") or any(base == _TWO_WAYS for _, base in bases):
        raise OptionError("ambiguous_metric", wording=None if key == _TWO_WAYS else "ambiguous_average", name=str(name))
    if f"{key}_accuracy" in known and key.endswith(_TWO_WAYS):
        return known[f"{key}_accuracy"]
    if found := re.fullmatch(r"[fф]_?(\d+(?:_\d+)?)(?:_score|_мера)?", key):
        raise OptionError("unknown_metric", wording="f_needs_beta", name=str(name), beta=found[1].replace("_", "."))
    if topic := find_topic(name):
        wording = "cost_is_no_metric" if topic == "cost" else "topic_is_no_metric"
        raise OptionError("unknown_metric", wording=wording, name=str(name))
    nearest = [known[match].name for match in difflib.get_close_matches(key, known, n=1)]
    raise OptionError("unknown_metric_near" if nearest else "unknown_metric", name=str(name), nearest=nearest)


def find_metrics(names: Iterable[str]) -> list[Definition]:
    """Each metric comes once, however many of its names are given."""
    return list(dict.fromkeys(map(find_metric, names)))


def find_topic(name: str) -> str | None:
    for topic in TOPICS:
        if any(_key(name) in map(_key, _listed(Message(f"metrics.{topic}.synonyms"), lang)) for lang in LANGUAGES):
            return topic
    return None


def synonyms(metric: Definition, lang: str) -> list[str]:
    return [] if isinstance(metric, Average) else _listed(metric.words("synonyms"), lang)


def _listed(words: Message, lang: str) -> list[str]:
    return [word for word in words.text(lang).split(", ") if word]


def _key(name: object) -> str:
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", str(name)).lower().replace("ё", "е")))


@cache
def _known() -> dict[str, Definition]:
    return {
        _key(name): metric
        for metric in CATALOGUE.values()
        for lang in LANGUAGES
        for name in (metric.name, *metric.aliases, metric.words("title").text(lang), *synonyms(metric, lang))
    }
