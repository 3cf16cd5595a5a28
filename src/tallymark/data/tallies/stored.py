"""What a tally holds, whether it is in a file or growing in a loop, and whether several may be added."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tallymark.core.batch import Batch
from tallymark.core.errors import DataError, OptionError
from tallymark.core.labels import label_key, polarity
from tallymark.core.options import NOT_FOR_SETS, OF_FORECASTS, Options, Percent, flag
from tallymark.core.text import Message
from tallymark.data import Reading
from tallymark.data.parts.bins import edges_of
from tallymark.data.parts.chunks import Chunk, Shape
from tallymark.data.parts.limits import Size
from tallymark.data.parts.summary import Summary
from tallymark.data.parts.sums import ScoreSums
from tallymark.data.reading import Gaps
from tallymark.data.roles.names import ROLES, folded

# The options that a tally remembers.
SETTINGS = ("positive", "threshold", "labels", "label_case", "missing", "drop_missing", "bins", "score_of", "invalid")
_OF_READING = (
    "probability",
    "probabilities",
    "truth_file",
    "sheet",
    "encoding",
    "delimiter",
    "decimal",
    "cluster",
    "scheduler",
    "rows",
    "where",
    "map",
    "no_header",
    "date_order",
    *OF_FORECASTS,
)


@dataclass(frozen=True, eq=False)
class Block:
    size: int
    load: Callable[[], Batch]

    @classmethod
    def of(cls, batch: Batch) -> Block:
        return cls(len(batch), _Held(batch))

    @cached_property
    def totals(self) -> Size:
        return Size.of(self.load())


@dataclass(frozen=True, eq=False)
class _Held:
    batch: Batch

    def __call__(self) -> Batch:
        return self.batch


@dataclass(frozen=True, eq=False)
class Stored:
    """The distinct rows of a classification, in blocks; or else, for a regression and for bins, a summary."""

    shape: Shape
    reading: Reading
    settings: dict[str, Any]
    blocks: Sequence[Block] = ()
    summary: Summary | None = None
    # As given or as inferred.
    positive: str | None = None


def settings_in(options: Options) -> dict[str, Any]:
    return {name: value for name in SETTINGS if (value := getattr(options, name)) != getattr(Options, name)}


def agreed(tallies: Sequence[Stored], options: Options) -> Options:
    """The options with what the tallies remember. Tallies that do not go together, or with the options, are refused."""
    first = tallies[0]
    for other in tallies[1:]:
        if differing := next(
            (name for name in Shape._fields if getattr(first.shape, name) != getattr(other.shape, name)), None
        ):
            raise _mismatch(first, other, Message(f"large.differs.{differing}"))
        if first.reading.band_edges != other.reading.band_edges:
            raise _mismatch(first, other, Message("large.differs.bands"))
        if _is_reversed(first) != _is_reversed(other):
            raise _mismatch(first, other, Message("large.differs.option", option="--score-of"))
    named = [each for each in tallies if each.positive is not None]
    for other in named[1:]:
        if _side(other.positive) != _side(named[0].positive):
            raise _mismatch(
                named[0], other, Message("large.differs.positive", first=named[0].positive, second=other.positive)
            )
    _refuse_other_reading(first, options)
    if named and first.shape.has_score and options.positive and _side(options.positive) != _side(named[0].positive):
        raise OptionError("tally_cannot_change", option="--positive", source=named[0].reading.source)
    return _with_bands(tallies, replace(options, **{name: _setting(name, tallies, options) for name in SETTINGS}))


def _setting(name: str, tallies: Sequence[Stored], options: Options) -> Any:
    given, default = getattr(options, name), getattr(Options, name)
    holders = [each for each in tallies if each.settings.get(name, default) != default]
    if not holders or (given != default and name != "bins"):
        return given
    for other in holders[1:]:
        if name != "positive" and other.settings[name] != holders[0].settings[name]:
            raise _mismatch(holders[0], other, Message("large.differs.option", option=flag(name)))
    if given not in (default, holders[0].settings[name]):
        raise OptionError("tally_cannot_change", option=flag(name), source=holders[0].reading.source)
    return holders[0].settings[name]


def _with_bands(tallies: Sequence[Stored], options: Options) -> Options:
    """Within a band, it is unknown which scores reach a threshold."""
    for each in tallies:
        bins = each.settings.get("bins")
        if not bins or (threshold := options.threshold) is None:
            continue
        sums = each.summary.sums.values() if each.summary and each.summary.sums else ()
        if isinstance(threshold, Percent) and any(isinstance(own, ScoreSums) and own.highest > 2 for own in sums):
            threshold = threshold.points
        if threshold not in edges_of(bins, each.settings.get("threshold")):
            raise OptionError("threshold_within_bin", threshold=threshold, source=each.reading.source)
    return options


def _is_reversed(tally: Stored) -> bool:
    return Options(**tally.settings).label_rules.reverses_scores


def _refuse_other_reading(first: Stored, options: Options) -> None:
    """The same options may be repeated, but no others can take effect."""
    by = [options.by] if isinstance(options.by, str) else options.by
    task = first.shape.task
    other = [name for name in _OF_READING if getattr(options, name) is not None]
    other += [
        role
        for role in ROLES
        if (name := getattr(options, role)) is not None
        and folded(str(name)) != folded(first.reading.columns.get(role) or "")
    ]
    if by is not None and tuple(folded(str(name)) for name in by) != first.shape.segment_columns:
        other.append("by")
    if options.time is not None and folded(str(options.time)) != folded(first.reading.time_column or ""):
        other.append("time")
    if options.bands is not None and {*options.bands.values()} != {*first.reading.band_edges.values()}:
        other.append("bands")
    if options.missing not in (None, first.settings.get("missing")):
        other.append("missing")
    if options.task not in (None, task):
        other.append("task")
    if options.score_of not in (None, first.settings.get("score_of")):
        other.append("score_of")
    other += _not_for_task(first, options)
    if options.cost and options.cost.columns:
        raise OptionError("prices_need_rows", source=first.reading.source)
    if other:
        raise OptionError("tally_cannot_change", option=flag(other[0]), source=first.reading.source)


def _not_for_task(first: Stored, options: Options) -> list[str]:
    names: Sequence[str] = ["separator"]
    if first.shape.is_regression:
        names = [*names, "positive", "threshold", "labels", "label_case", "cost", "bins", "invalid"]
    elif first.shape.has_sets:
        # Its scores were cut when it was counted.
        names = [*NOT_FOR_SETS, *([] if options.threshold == first.settings.get("threshold") else ["threshold"])]
    return [name for name in names if getattr(options, name) is not None]


def _side(label: str | None) -> object:
    key = label_key(label or "")
    return key.lower() if polarity(key) is None else polarity(key)


def _mismatch(first: Stored, second: Stored, how: Message) -> DataError:
    return DataError("tallies_differ", first=first.reading.source, second=second.reading.source, how=how)


def title_of(tallies: Sequence[Stored]) -> Message:
    first = tallies[0].reading.source
    return (
        Message("places.files", first=first, more=len(tallies) - 1)
        if len(tallies) > 1 and tallies[0].reading.files
        else first
    )


def chunks_of(tallies: Sequence[Stored]) -> Iterator[Chunk]:
    """The blocks as they are stored. A tally's first block carries its account."""
    for index, tally in enumerate(tallies):
        rest = replace(tally.reading, rows_read=0, left_out={}, gaps=Gaps(), files=[])
        for number, block in enumerate(tally.blocks):
            batch = replace(block.load(), number=(index, number))
            yield Chunk(batch.number, rest if number else tally.reading, tally.shape, batch)
