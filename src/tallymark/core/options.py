"""The input options, checked once. The command passes text and Python passes values; both end here."""

import codecs
import csv
import difflib
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from tallymark.core.bands import Cuts, read_bands
from tallymark.core.errors import OptionError
from tallymark.core.labels import LabelRules, number_in, spelling_of
from tallymark.core.periods import UNITS
from tallymark.core.prices import Prices, read_prices
from tallymark.core.text import LANGUAGES, choose_language

CHOICES = {
    "task": ("classification", "regression", "multilabel"),
    "rows": ("truth", "predicted"),
    "label_case": ("fold", "keep"),
    "undefined": ("zero", "skip"),
    "decimal": ("point", "comma"),
    "invalid": ("wrong",),
    "auc_interval": ("delong",),
    "every": UNITS,
    "date_order": ("dmy", "mdy"),
    "lang": LANGUAGES,
}
# Past this, β² leaves the range of floats; long before it, F-beta is simply recall.
LARGEST_BETA = 1e100
MOST_ROWS_IN_WORKBOOK = 10_000
_LEAST_MEMORY, _MOST_BINS = 10**6, 10**6
_LONGEST_TITLE, _LONGEST_UNIT = 200, 30
DELIMITER_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space", "|": "bar"}


_MARKS_BY_NAME = {name: mark for mark, name in DELIMITER_NAMES.items()} | {"\\t": "\t", "pipe": "|"}
# The value of --score-of that says that a score is the confidence in the predicted label.
CONFIDENCE = "predicted"
OF_SERIES = ("series", "season", "origin", "horizon")
OF_FORECASTS = ("baseline", "quantile", *OF_SERIES)
# Options that only a classification has.
CLASS_OPTIONS = (
    *("score", "probability", "probabilities", "positive", "threshold", "labels", "label_case", "cost"),
    *("map", "score_of", "invalid", "separator"),
)
NOT_FOR_SETS = ("positive", "cost", "score_of", "invalid", "matrix", "bins", "spare_rows", "auc_interval")
_MOST_QUANTILES = 99
# The ways to read NAME=VALUE. There are several if either part holds an equals sign itself, as <=50K does.
Splits = tuple[tuple[str, str], ...]


class Percent(float):
    """A number that was typed with its sign, such as 50%. It is the fraction, 0.5."""

    @property
    def points(self) -> float:
        """The number before the sign. By way of text, as 0.07 · 100 is not 7 in floats."""
        return float(Decimal(repr(self)).scaleb(2))


class Carry(NamedTuple):
    """The columns that go along with the rows, so that mistakes can be listed and searched."""

    shown: tuple[str, ...] = ()
    # None stands for every column that is not used.
    searched: tuple[str, ...] | None = ()


@dataclass(frozen=True, eq=False)
class Options:
    truth: Any = None
    predicted: Any = None
    score: Any = None
    probability: Any = None
    probabilities: Any = None
    count: Any = None
    weight: Any = None
    positive: str | None = None
    threshold: float | None = None
    task: str | None = None
    matrix: Any = None
    rows: str | None = None
    labels: tuple[str, ...] | None = None
    drop_missing: bool = False
    missing: tuple[str, ...] | None = None
    label_case: str | None = None
    where: tuple[Splits, ...] | None = None
    map: tuple[Splits, ...] | None = None
    score_of: str | None = None
    invalid: str | None = None
    separator: str | None = None
    no_header: bool | None = None
    truth_file: Any = None
    id: tuple[str, ...] | None = None
    sheet: str | None = None
    truth_sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    beta: float = 1.0
    # The names of the metrics to add to the report, as they were typed.
    metric: tuple[str, ...] = ()
    undefined: str = "zero"
    by: Any = None
    bands: Mapping[str, Cuts] | None = None
    time: Any = None
    every: str | None = None
    date_order: str | None = None
    reference: Any = None
    cluster: Any = None
    baseline: Any = None
    # The column of each level, from the lowest.
    quantile: Mapping[float, Any] | None = None
    series: Any = None
    season: int | None = None
    origin: Any = None
    horizon: Any = None
    cost: Prices | None = None
    confidence: float = 0.95
    auc_interval: str | None = None
    seed: int = 0
    intervals: bool = True
    # In bytes.
    memory: int | None = None
    bins: int | None = None
    scheduler: str | None = None
    title: str | None = None
    unit: str | None = None
    spare_rows: int | None = None
    lang: str | None = None
    all: bool = False
    # Not an option: the task of the metrics that were asked for. It settles what whole numbers are.
    task_of_metrics: str | None = None
    # Not an option: whether the calibration error is needed with an interval, and for each segment.
    wants_calibration_error: bool = False
    # Not an option: one for each model, where `threshold` was given as several. It is then the first of them.
    thresholds: Mapping[str, float] | tuple[float, ...] | None = None
    # Not an option: what goes along with the rows, where mistakes are listed.
    carry: Carry | None = None
    # Not an option: whether only the predictions are read, to see how they have shifted.
    lacks_truth: bool = False
    # Not an option: the column of --time, where it puts the rows of series in order.
    moment: Any = None
    # Not an option: whether the rows go into a tally, which keeps neither series nor the scores of sets.
    for_tally: bool = False

    @classmethod
    def names(cls) -> list[str]:
        """Those that a user can give."""
        internal: tuple[str, ...] = ("task_of_metrics", "wants_calibration_error", "thresholds", "carry", "lacks_truth")
        internal += ("moment", "for_tally")
        return [field.name for field in fields(cls) if field.name not in internal]

    @classmethod
    def parse(cls, given: Mapping[str, Any], pairs_models: bool = False) -> "Options":
        """With `pairs_models`, --id may pair the rows of several models."""
        known = cls.names()
        if unknown := next((name for name in given if name not in known), None):
            nearest = difflib.get_close_matches(unknown, known, n=1, cutoff=0)[0]
            raise OptionError("unknown_keyword", name=unknown, nearest=nearest)
        if pairs_models and isinstance(several := given.get("threshold"), Mapping | list | tuple) and several:
            return cls._with_thresholds(given, several)
        options = cls(**{name: _parse(name, value) for name, value in given.items() if value is not None})
        options._refuse_conflicts(pairs_models)
        return options._for_forecasts()

    def _for_forecasts(self) -> "Options":
        """Their options settle the task. The dates of series put the rows in order, and make periods only if asked."""
        if not (given := [name for name in OF_FORECASTS if getattr(self, name) is not None]):
            return self
        if self.task not in (None, "regression") or any(getattr(self, name) is not None for name in CLASS_OPTIONS):
            raise OptionError("option_is_for_quantities", option=flag(given[0]))
        if not self.has_series:
            return replace(self, task="regression")
        return replace(self, task="regression", moment=self.time, time=None if self.every is None else self.time)

    def _refuse_conflicts(self, pairs_models: bool) -> None:
        of_rows = ("time", "every", "date_order", "bands", *OF_FORECASTS)
        conflicts = [
            (self.probability is not None, "--probability", ["probabilities"]),
            (self.has_probabilities, "--probability / --probabilities", ["score", "score_of"]),
            (self.score_of == CONFIDENCE, "--score-of predicted", ["invalid"]),
            (self.spare_rows is not None, "--spare-rows", ["matrix", "bins", *OF_FORECASTS]),
            (self.matrix is not None, "--matrix", of_rows),
            (bool(self.cost and self.cost.columns), "--cost fn=amount", ["matrix", "bins"]),
            (self.separator is not None, "--separator", NOT_FOR_SETS),
            (self.task == "multilabel", "--task multilabel", NOT_FOR_SETS),
            (self.task == "classification", "--task classification", ["separator"]),
            (self.origin is not None, "--origin", ["horizon"]),
        ]
        for is_given, option, others in conflicts:
            if is_given:
                self.refuse(*others, beside=option)
        if self.bands is not None and self.by is None:
            raise OptionError("option_needs_another", option="--bands", other="--by")
        if self.truth_file is None:
            for name in ["truth_sheet"] if pairs_models else ["id", "truth_sheet"]:
                if getattr(self, name) is not None:
                    raise OptionError("option_needs_truth_file", option=flag(name))

    @classmethod
    def _with_thresholds(cls, given: Mapping[str, Any], several: Any) -> "Options":
        values = tuple(
            _parse("threshold", each) for each in (several.values() if isinstance(several, Mapping) else several)
        )
        options = cls.parse({**given, "threshold": values[0]}, pairs_models=True)
        if isinstance(several, Mapping):
            return replace(options, thresholds=dict(zip(map(str, several), values, strict=True)))
        return replace(options, thresholds=values) if len(set(values)) > 1 else options

    @property
    def has_probabilities(self) -> bool:
        return self.probability is not None or self.probabilities is not None

    @property
    def has_series(self) -> bool:
        """Whether the rows are those of one or more series, which must then be read together."""
        return any(getattr(self, name) is not None for name in OF_SERIES)

    @property
    def label_rules(self) -> LabelRules:
        owner = None if self.score_of == CONFIDENCE else self.score_of
        return LabelRules(self.labels, self.positive, self.label_case, owner, self.invalid is not None)

    def check_dates(self) -> None:
        """For rows, which unlike tallies have no dates unless their column is named. A search finds its own."""
        for name in ("every",) if self.carry else ("every", "date_order"):
            if self.time is None and self.moment is None and getattr(self, name) is not None:
                raise OptionError("option_needs_another", option=flag(name), other="--time")

    def check_series(self) -> None:
        """It comes after a forecasting tool's table has had the chance to name its own dates."""
        for name in ("season", "origin"):
            if self.moment is None and getattr(self, name) is not None:
                raise OptionError("option_needs_another", option=flag(name), other="--time")
        if self.horizon is not None and self.moment is None and self.baseline is None:
            raise OptionError("option_needs_another", option="--horizon", other="--time / --baseline")

    def refuse(self, *names: str, beside: str) -> None:
        """An option that would be ignored is refused, lest the user believe that it took effect."""
        for name in names:
            if getattr(self, name) is not None:
                raise OptionError("options_conflict", option=flag(name), other=beside)


def flag(name: str) -> str:
    return "--no-intervals" if name == "intervals" else "--" + name.replace("_", "-")


def checked_language(lang: str | None) -> str:
    return choose_language(lang and _choice("lang", lang))


def _choice(name: str, value: object) -> str:
    choice = str(value).strip().lower()
    if choice not in CHOICES[name]:
        raise OptionError("bad_choice", option=flag(name), value=str(value), choices=CHOICES[name])
    return choice


def _parse(name: str, value: Any) -> Any:
    if name in _PARSERS:
        return _PARSERS[name](value)
    if name in CHOICES:
        return _choice(name, value)
    match name:
        case "threshold":
            number = typed_number(name, value)
            return Percent(number) if "%" in str(value) or isinstance(value, Percent) else number
        case "beta":
            if not 0 < (beta := typed_number(name, value)) <= LARGEST_BETA:
                raise OptionError("bad_beta", value=str(value))
            return beta
        case "positive" | "score_of":
            return _labels(name, [value])[0]
        case "labels":
            return _labels(name, _words(value))
        case "missing":
            return tuple(word.strip() for word in _words(value))
        case "probability" if isinstance(value, str):
            return (value,)
    return value


def typed_number(name: str, value: object) -> float:
    text = str(value).strip().replace("\N{MINUS SIGN}", "-")
    # A decimal comma is welcome, but 1,234 could also be a thousand and more.
    if not re.fullmatch(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}", text):
        text = text.replace(",", ".")
    if text.endswith("%"):
        text = text[:-1].strip() + "e-2"
    number = number_in(text)
    if number is None or math.isinf(number):
        raise OptionError("bad_number", option=flag(name), value=str(value))
    return number


def splits_of(text: str) -> Splits:
    return tuple((text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == "=")


def _pairs(name: str, given: Any) -> tuple[Splits, ...] | None:
    """From texts such as split=test, or from a mapping. A value of `where` may be a list of values."""
    if isinstance(given, Mapping):
        return tuple(
            ((spelling_of(key), spelling_of(value)),)
            for key, values in given.items()
            for value in (values if name == "where" and isinstance(values, list | tuple | set) else [values])
        )
    texts = [str(text) for text in given] if isinstance(given, list | tuple) else [str(given)]
    for text in texts:
        # With nothing before its sign, --map respells the empty cells.
        if "=" not in (text[:-1] if name == "map" and text.startswith("=") else text[1:]):
            raise OptionError(f"bad_{name}", value=text)
    return tuple(map(splits_of, texts)) or None


def _words(value: Any) -> list[str]:
    if isinstance(value, str):
        return next(csv.reader([" ".join(value.splitlines())], skipinitialspace=True), [])
    return list(map(spelling_of, value if isinstance(value, Iterable) else [value]))


def _names(value: Any) -> tuple[str, ...]:
    """Text is one name, and is not split at commas, as fbeta(0,5) has one."""
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(str, value if is_several else [value]))


def _labels(name: str, values: Iterable[object]) -> tuple[str, ...]:
    labels = tuple(spelling_of(value).strip() for value in values)
    if not labels or "" in labels:
        raise OptionError("empty_label", option=flag(name))
    return labels


def _encoding(value: object) -> str:
    try:
        # Unlike a lookup, this also refuses codecs that are not for text, such as base64.
        "a".encode(name := str(value).strip())
    except (LookupError, ValueError):
        raise OptionError("bad_encoding", value=str(value)) from None
    return codecs.lookup(name).name


def _delimiter(value: object) -> str:
    mark = _MARKS_BY_NAME.get(str(value).lower(), str(value))
    if len(mark) != 1 or mark.isalnum() or mark in '"\r\n\0':
        raise OptionError("bad_delimiter", value=str(value))
    return mark


def _confidence(value: object) -> float:
    level = typed_number("confidence", value)
    level = level / 100 if level >= 50 else level
    # A level such as 0.05 is the chance of an error, given by mistake.
    if not 0.5 <= level <= 1 - 1e-9:
        raise OptionError("bad_confidence", value=str(value))
    return level


def _seed(value: object) -> int:
    if not re.fullmatch("[0-9]{1,30}", str(value).strip()):
        raise OptionError("bad_seed", value=str(value))
    return int(str(value))


def _memory(value: object) -> int:
    found = re.fullmatch(
        r"([0-9]{1,15}(?:[.,][0-9]{1,2})?)\s*(?:([kmgtкмгт])(i?)[bб]?|[bб])?", str(value).strip().lower()
    )
    power = 1 + "kmgtкмгт".index(found[2]) % 4 if found and found[2] else 0
    size = float(found[1].replace(",", ".")) * (1024 if found[3] else 1000) ** power if found else 0
    if size < _LEAST_MEMORY:
        raise OptionError("bad_memory", value=str(value))
    return int(size)


def _bins(value: object) -> int:
    if not re.fullmatch("[0-9]{1,9}", text := str(value).strip()) or not 2 <= int(text) <= _MOST_BINS:
        raise OptionError("bad_bins", value=str(value), limit=_MOST_BINS)
    return int(text)


def _separator(value: object) -> str:
    mark = _MARKS_BY_NAME.get(str(value).lower(), str(value))
    # The spaces around a label are dropped anyway.
    mark = mark.strip() or mark[:1]
    if not mark or any(map(str.isalnum, mark)):
        raise OptionError("bad_separator", value=str(value))
    return mark


def _season(value: object) -> int:
    if not re.fullmatch("[1-9][0-9]{0,5}", text := str(value).strip()):
        raise OptionError("bad_season", value=str(value))
    return int(text)


def _quantiles(given: Any) -> dict[float, Any] | None:
    """From texts such as 0.9=upper, or from a mapping."""
    pairs = given.items() if isinstance(given, Mapping) else [text.partition("=")[::2] for text in _names(given)]
    found: dict[float, Any] = {}
    for text, column in pairs:
        try:
            level = typed_number("quantile", text)
        except OptionError:
            level = math.nan
        is_named = not isinstance(column, str) or column.strip()
        if not (0 < level < 1 and is_named) or level in found or len(found) == _MOST_QUANTILES:
            raise OptionError("bad_quantile", value=str(text), limit=_MOST_QUANTILES)
        found[level] = column
    return dict(sorted(found.items())) or None


def _spare_rows(value: object) -> int:
    if not re.fullmatch("[0-9]{1,9}", text := str(value).strip()) or int(text) >= MOST_ROWS_IN_WORKBOOK:
        raise OptionError("bad_spare_rows", value=str(value), limit=MOST_ROWS_IN_WORKBOOK - 1)
    return int(text)


def _one_line(name: str, longest: int, value: object) -> str | None:
    """An empty text is as good as none, since a script may pass one from an empty variable."""
    text = " ".join(str(value).split())
    if len(text) > longest:
        raise OptionError("text_too_long", option=flag(name), limit=longest)
    return text or None


_PARSERS: dict[str, Callable[[Any], object]] = {
    "where": partial(_pairs, "where"),
    "map": partial(_pairs, "map"),
    "no_header": lambda value: bool(value) or None,
    "cost": lambda value: read_prices(value, partial(typed_number, "cost")),
    "quantile": _quantiles,
    "season": _season,
    "separator": _separator,
    "bands": read_bands,
    "metric": _names,
    "confidence": _confidence,
    "seed": _seed,
    "memory": _memory,
    "bins": _bins,
    "spare_rows": _spare_rows,
    "scheduler": str,
    "title": partial(_one_line, "title", _LONGEST_TITLE),
    "unit": partial(_one_line, "unit", _LONGEST_UNIT),
    "encoding": _encoding,
    "delimiter": _delimiter,
    "decimal": lambda value: _choice("decimal", {".": "point", ",": "comma"}.get(str(value), value)),
    "sheet": str,
    "truth_sheet": str,
    "id": lambda value: tuple(map(str, value if isinstance(value, list | tuple) else [value])) or None,
}
