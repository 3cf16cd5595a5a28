"""The file of a saved tally: a ZIP archive of one JSON document and NumPy arrays. `docs/large.md` has the format."""

import json
import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from tallymark.core.batch import Batch, Key
from tallymark.core.errors import FileError, TallymarkError
from tallymark.core.formula import Aggregate, Expr
from tallymark.core.kernels import Coded, Moments
from tallymark.core.kernels.moments import Deviations
from tallymark.core.kernels.sets import LabelSets
from tallymark.core.locks import ForkSafeLock
from tallymark.core.options import Percent
from tallymark.core.periods import period_named
from tallymark.core.text import LANGUAGES, Message, Notice, printable
from tallymark.data import Reading
from tallymark.data.files import expanded, title_of
from tallymark.data.files.stamp import Stamp
from tallymark.data.parts.chunks import Shape
from tallymark.data.parts.summary import Summary
from tallymark.data.parts.sums import SUMMED, ScoreSums, Sums, ValueSums
from tallymark.data.reading import FileAccount, Gap, Gaps, WordsSeen
from tallymark.data.tallies.stored import Block, Stored

FORMAT_VERSION = 4
# Format 2 is format 1 with these settings. A release that does not know them must refuse the file, not pass them over.
_SETTINGS_OF_FORMAT_2 = {"score_of", "invalid"}
_MANIFEST = "tally.json"
_LARGEST_MANIFEST = 1 << 28
_OF_READING = ("rows_read", "left_out", "columns", "probability_columns", "segment_columns")
# zipfile takes a changed byte for an unknown compression (NotImplementedError) or for encryption (RuntimeError).
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    NotImplementedError,
    RuntimeError,
    OSError,
)
# NumPy parses an array's header with `ast`. In early releases of Python 3.11, that can raise a SystemError if another
# thread is doing the same.
_reading_array = ForkSafeLock()


def is_tally(name: str) -> bool:
    path = expanded(name)
    if not os.path.isfile(path):  # noqa: PTH113 - Path's own raises on a name that is too long
        return False
    if path.suffix.lower() == ".tally":
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return _MANIFEST in archive.namelist()
    except _DAMAGE:
        return False


def format_of(stored: Stored) -> int:
    """The oldest that can hold it."""
    if stored.shape.has_sets:
        return 4
    if stored.shape.has_time:
        return 3
    return 2 if stored.settings.keys() & _SETTINGS_OF_FORMAT_2 else 1


def write_tally(stored: Stored, file: IO[bytes]) -> None:
    reading, summary = stored.reading, stored.summary
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def put(name: str, array: Any) -> None:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)

        def put_pool(number: int, batch: Batch) -> dict[str, Any]:
            for index, key in enumerate(batch.keys.values()):
                put(
                    f"{number}/key{index}",
                    key.codes.astype(np.min_scalar_type(len(key.spellings))) if isinstance(key, Coded) else key,
                )
            for name, amounts in batch.amounts.items():
                put(f"{number}/{name}", amounts)
            keys = {role: list(key.spellings) if isinstance(key, Coded) else None for role, key in batch.keys.items()}
            return {"size": len(batch), "keys": keys, "amounts": list(batch.amounts)}

        batches = [summary.counts] if summary else (block.load() for block in stored.blocks)
        sums = {group: _arrays(each) for group, each in ((summary and summary.sums) or {}).items()}
        names = list(next(iter(sums.values()), {}))
        names = [name for name in names if all(name in each for each in sums.values())]
        for number, name in enumerate(names):
            put(f"sums/{number}", np.array([each[name] for each in sums.values()], np.float64))
        manifest = {
            "format_version": format_of(stored),
            # The earlier formats have no place for the fields that have a default.
            "shape": {
                name: value
                for name, value in stored.shape._asdict().items()
                if value or name not in Shape._field_defaults
            },
            "settings": stored.settings,
            "threshold_in_percent": isinstance(stored.settings.get("threshold"), Percent),
            "positive": stored.positive,
            "warnings": [[each.code, _in_words(each)] for each in reading.notices],
            "reading": {name: getattr(reading, name) for name in _OF_READING}
            | {
                "inferred": sorted(reading.inferred),
                "gaps": [[*gap, cases, reading.gaps.weights[gap]] for gap, cases in reading.gaps.cases.items()],
                "score_sizes": sorted(reading.score_sizes),
                "words_seen": [sorted(reading.words_seen.truth), sorted(reading.words_seen.model)],
                "segments_read": {name: sorted(each) for name, each in reading.segments_read.items()},
                "band_edges": reading.band_edges,
                "time_column": reading.time_column,
                "rows_by_date": reading.rows_by_date,
            },
            "blocks": [put_pool(number, batch) for number, batch in enumerate(batches)],
            "groups": list(sums),
            "sums": names,
        }
        archive.writestr(_MANIFEST, json.dumps(manifest, allow_nan=False))


def read_tally(name: str) -> Stored:
    """Its blocks are read when they are wanted. By then the file must not have changed."""
    title = title_of(name)
    with _failures(title):
        stamp = Stamp.of(expanded(name), title)
    with _opened(stamp) as archive, archive.open(_MANIFEST) as entry:
        manifest = json.loads(entry.read(_LARGEST_MANIFEST))
        if (version := manifest["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise FileError("newer_tally", file=title, version=str(int(version)), known=FORMAT_VERSION)
        shape, about = Shape(**_with_tuples(manifest["shape"])), manifest["reading"]
        reading = Reading(
            title,
            **{name: about[name] for name in _OF_READING},
            files=[FileAccount(str(name), title, "tally", rows=int(about["rows_read"]))],
            inferred=set(about["inferred"]),
            gaps=_gaps_in(about),
            segments_read={column: set(values) for column, values in about["segments_read"].items()},
            band_edges=_with_tuples(about.get("band_edges", {})),
            time_column=str(about["time_column"]) if shape.has_time else None,
            rows_by_date=Counter(
                {name and period_named(name).name: int(rows) for name, rows in about.get("rows_by_date", {}).items()}
            ),
            weighted=shape.weighted,
            score_sizes=frozenset(about["score_sizes"]),
            words_seen=WordsSeen(*(frozenset(map(str, side)) for side in about.get("words_seen", ()))),
            notices=[Notice(str(code), _as_saved(said)) for code, said in manifest["warnings"]],
        )
        settings, positive = _with_tuples(manifest["settings"]), manifest["positive"]
        if manifest.get("threshold_in_percent"):
            settings["threshold"] = Percent(settings["threshold"])
        reading.set_threshold = settings.get("threshold") if shape.has_sets else None
        blocks = [
            Block(int(each["size"]), _InFile(stamp, number, each, shape.has_sets))
            for number, each in enumerate(manifest["blocks"])
        ]
        if not manifest["groups"]:
            return Stored(shape, reading, settings, [blocks[0], *blocks[1:]], None, positive)
        arrays = {name: _array(archive, f"sums/{number}") for number, name in enumerate(manifest["sums"])}
        sums = {
            tuple(group): _sums({name: each[index] for name, each in arrays.items()}, shape)
            for index, group in enumerate(manifest["groups"])
        }
        return Stored(shape, reading, settings, (), Summary.of_saved(reading, blocks[0].load(), sums), positive)


def _gaps_in(about: Mapping[str, Any]) -> Gaps:
    """A tally without this account does not tell which value its dropped rows lacked, unless they were unpaired."""
    if "gaps" not in about:
        left_out = Counter(about["left_out"])
        unknown = Gaps.of_unknown_rows("other", left_out["missing"] + left_out["no_truth"])
        return unknown + Gaps.of_unknown_rows("answer", left_out["no_prediction"])
    gaps = Gaps()
    for segment, label, lacks, cases, weight in about["gaps"]:
        gap = Gap(tuple(segment), str(label), str(lacks))
        gaps.cases[gap], gaps.weights[gap] = cases, weight
    return gaps


def _in_words(notice: Notice) -> dict[str, Any]:
    whole, brief = ({lang: each.text(lang) for lang in LANGUAGES} for each in (notice.message, notice.in_brief))
    return whole if brief == whole else {**whole, "brief": brief}


def _as_saved(said: Mapping[str, Any]) -> Message:
    """A warning that has advice is saved with the words before it as well. Without them, it is always shown whole."""
    whole = _Said(str(said["en"]), str(said["ru"]))
    if "brief" not in said:
        return Message("large.as_said", words=whole)
    brief = _Said(str(said["brief"]["en"]), str(said["brief"]["ru"]))
    advice = _Said(whole.en.removeprefix(f"{brief.en} "), whole.ru.removeprefix(f"{brief.ru} "))
    return Message("large.as_said_with_advice", brief=brief, advice=advice)


@dataclass(frozen=True)
class _Said:
    """A warning from when the rows were read. It is kept as words, since messages change between releases."""

    en: str
    ru: str

    def text(self, lang: str) -> str:
        return printable(self.ru if lang == "ru" else self.en)


@dataclass(frozen=True, eq=False)
class _InFile:
    stamp: Stamp
    number: int
    about: Mapping[str, Any]
    has_sets: bool

    def __call__(self) -> Batch:
        with _opened(self.stamp) as archive:
            keys: dict[str, Key] = {}
            for index, (role, spellings) in enumerate(self.about["keys"].items()):
                values = _array(archive, f"{self.number}/key{index}")
                keys[role] = (
                    values if spellings is None else Coded(values.astype(np.int64, casting="safe"), tuple(spellings))
                )
                if np.isnan(values).any() or (
                    spellings is not None and not 0 <= values.min() <= values.max() < len(spellings)
                ):
                    raise ValueError(role)
                if self.has_sets and role in ("truth", "predicted"):
                    keys[role] = Coded(values.astype(np.int64), LabelSets.spelled(spellings))
            amounts = {name: _array(archive, f"{self.number}/{name}") for name in self.about["amounts"]}
            if {len(each) for each in (*keys.values(), *amounts.values())} != {self.about["size"]}:
                raise ValueError(self.number)
            return Batch(keys, amounts)


@contextmanager
def _opened(stamp: Stamp) -> Iterator[zipfile.ZipFile]:
    with stamp.unchanged(), _failures(stamp.title), zipfile.ZipFile(stamp.path) as archive:
        yield archive


@contextmanager
def _failures(title: Message) -> Iterator[None]:
    try:
        yield
    except TallymarkError:
        raise
    except PermissionError as error:
        raise FileError("unreadable_file", file=title, cause=str(error.strerror)) from None
    except _DAMAGE:
        raise FileError("damaged_tally", file=title) from None


def _array(archive: zipfile.ZipFile, name: str) -> Any:
    with _reading_array, archive.open(f"{name}.npy") as entry:
        array = np.lib.format.read_array(entry, allow_pickle=False)
        # The checksum is tested at the entry's end.
        entry.read()
    return array


def _with_tuples(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def _name(expression: Expr | object) -> str:
    """An expression in prefix form, such as mean(abs(-(ŷ,y))). It names a sum in every release."""
    if not isinstance(expression, Expr):
        return str(expression)
    head, *rest = vars(expression).values()
    parts = [head, *rest] if isinstance(head, Expr) else rest
    return f"{'if_zero' if isinstance(head, Expr) else head}({','.join(map(_name, parts))})" if parts else str(head)


def _arrays(sums: Sums) -> dict[str, Any]:
    if isinstance(sums, ScoreSums):
        # The format also has room for what several columns would need, and earlier releases look for it.
        of_columns = {"likeliest": sums.bands, "top_two": np.zeros(1), "tied_rows": 0}
        plain = {"bands": sums.bands, **of_columns, "lowest": sums.lowest, "highest": sums.highest}
        return plain | {f"powers:{name}": each for name, each in sums.losses.items()}
    states = {_name(part): state for part, state in sums.moments.states.items()}
    return {
        "weight": sums.moments.weight,
        **states,
        **{f"powers:{_name(part)}": each for part, each in sums.powers.items()},
    }


def _sums(arrays: Mapping[str, Any], shape: Shape) -> Sums:
    if not shape.is_regression:
        losses = {name.removeprefix("powers:"): each for name, each in arrays.items() if name.startswith("powers:")}
        return ScoreSums(losses, arrays["bands"], float(arrays["lowest"]), float(arrays["highest"]))
    parts: dict[Aggregate, str] = {part: _name(part) for part in SUMMED if _name(part) in arrays}
    states = {
        part: Deviations(*arrays[name].tolist()) if part.how == "variance" else float(arrays[name])
        for part, name in parts.items()
    }
    powers = {part: arrays[f"powers:{name}"] for part, name in parts.items() if part.how == "mean"}
    return ValueSums(Moments(float(arrays["weight"]), states), powers)
