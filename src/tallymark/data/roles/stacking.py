"""Whether a table holds several models, folds or splits one under another, which a report would pool."""

from __future__ import annotations

import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Floats, Integers
from tallymark.core.kernels import Coded
from tallymark.core.labels import natural_order, number_in
from tallymark.core.text import Notice
from tallymark.data.roles.lookup import name_for
from tallymark.data.roles.names import plain
from tallymark.data.tables.column import Column
from tallymark.data.tables.table import HEAD_ROWS, Table
from tallymark.data.whole import Whole

# Each of these has about as many rows as the next.
_NAMES = {
    "models": re.compile(
        r"(?:model|algorithm|algo|method|classifier|estimator|learner|variant|version|config|wflow|experiment|run|"
        r"checkpoint|модель|алгоритм|метод|вариант|версия)(?:name|id|type|version)?|(?:название|имя|версия)модели"
    ),
    "folds": re.compile(r"(?:cv|k)?(?:fold|resample|repeat|repetition|seed|epoch|split|фолд)(?:id|idx|no|num|number)?"),
}
_SPLIT_NAMES = re.compile(r"(?:data)?(?:split|set|subset|partition|sample|stage|phase)|выборка|istrain|istest")
_SPLIT_WORDS = re.compile(
    r"(?i)\s*(?:train(?:ing)?|val|valid|validation|dev|test(?:ing)?|holdout|oot|(?:обуч|тест|валид)\w*)\s*"
)
_FOLD_WORDS = re.compile(r"(?i)(?:fold|bootstrap|resample|repeat) ?\d+")
_MOST_SAMPLES, _FEWEST_ROWS_IN_EACH, _FEWEST_ROWS_ALIKE = 100, 3, 20


def may_part_samples(name: str) -> bool:
    return any(pattern.fullmatch(plain(name)) for pattern in (*_NAMES.values(), _SPLIT_NAMES))


def names_fold(text: str) -> bool:
    return _FOLD_WORDS.fullmatch(text) is not None


def suspect_columns(table: Table, taken: Collection[int]) -> list[int]:
    """Those whose name, or whose first cell in a file, speaks of models, folds or splits."""
    is_file, indices = bool(table.accounts()), []
    for index, name in enumerate(table.names):
        if index not in taken:
            first = next(iter(table.first_cells(index)), "") if is_file else ""
            if may_part_samples(name) or _SPLIT_WORDS.fullmatch(first) or names_fold(first):
                indices.append(index)
    return indices


def stacking_notices(
    table: Table, taken: Collection[int], truth: Column, rows: Integers | None, whole: Whole
) -> Iterator[Notice]:
    """`rows` are those that are used, if not all. A column is read only if something tells that it may matter."""

    def values_in(index: int) -> Coded:
        column = table.read([(index, "names")])[0].coded
        return column if rows is None else column.take(rows)

    if not (whole.wants_remarks and len(truth)):
        return
    # Copies of the truth show only in all the rows together.
    copies = None if whole.is_part else _copies_of(truth.data.codes if isinstance(truth.data, Coded) else truth.data)
    suspects = suspect_columns(table, taken)
    for index, name in enumerate(table.names):
        if index in suspects:
            counts = table.rows_by_value(index)
            if rows is not None and len(counts) > (0 if whole.is_part else 1):
                counts = values_in(index).present()
            counts = {value: count for value, count in counts.items() if value.strip() not in ("", name.strip())}
            samples = _Samples(Counter(counts) if len(counts) <= _MOST_SAMPLES else None, {})
            may_be_models = (
                _NAMES["models"].fullmatch(plain(name)) if whole.is_part else _kind(name, counts) == "models"
            )
            if samples.rows and may_be_models:
                samples = _Samples(samples.rows, _lowest_truths(values_in(index), truth, counts))
            yield from whole.notices(f"samples in {index}", samples, partial(_notices, name, name_for(table, index)))
        elif index not in taken and copies is not None and len({*table.first_cells(index)}) <= len(copies):
            values = values_in(index)
            if _tells_copies_apart(values, copies):
                copies = None
                yield _notice("models", name_for(table, index), values.present())


@dataclass(frozen=True, eq=False)
class _Samples:
    """The values of a column that may part the rows into samples."""

    # How many rows have each value; None if the values are too many.
    rows: Counter[str] | None
    # The lowest distinct true values that go with each, where they may be models.
    truths: Mapping[str, Floats]

    def __add__(self, other: _Samples) -> _Samples:
        if self.rows is None or other.rows is None or len(rows := self.rows + other.rows) > _MOST_SAMPLES:
            return _Samples(None, {})
        truths = dict(self.truths)
        for value, lowest in other.truths.items():
            truths[value] = np.union1d(truths.get(value, lowest), lowest)[:HEAD_ROWS]
        return _Samples(rows, truths)


def _notices(name: str, typed_name: str, samples: _Samples) -> list[Notice]:
    kind = _kind(name, samples.rows or {})
    if kind is None or (kind == "models" and _have_other_truths(samples.truths)):
        return []
    return [_notice(kind, typed_name, samples.rows or {})]


def _notice(kind: str, column: str, values: Collection[str]) -> Notice:
    spellings = natural_order(values)
    example = next((value for value in spellings if re.match("(?i)test|тест", value)), spellings[-1])
    notice = Notice.of(f"rows_may_be_stacked.{kind}", column=column, values=spellings, example=example)
    each_alone = ({"where": [f"{column}={value}"]} for value in dict.fromkeys([example, *spellings]))
    return notice.offering({"by": column}, *each_alone)


def _lowest_truths(column: Coded, truth: Column, values: Collection[str]) -> dict[str, Floats]:
    if len(column) != len(truth):
        return {}
    if isinstance(truth.data, Coded):
        # Any number will do for a label, if it is the same in every part.
        keys = [
            zlib.crc32(ascii(text).encode()) if (own := number_in(text)) is None else own
            for text in truth.data.spellings
        ]
        numbers: Floats = np.array(keys, np.float64)[truth.data.codes]
    else:
        numbers = truth.numbers
    codes = {value: code for code, value in enumerate(column.spellings) if value in values}
    return {value: np.unique(numbers[column.codes == code])[:HEAD_ROWS] for value, code in codes.items()}


def _copies_of(truth: NDArray[Any]) -> Integers | None:
    """If the true values come several times over, in blocks or in turns: a line of positions for each time."""
    for times in range(min(_MOST_SAMPLES, len(truth) // _FEWEST_ROWS_ALIKE), 1, -1):
        if len(truth) % times:
            continue
        for in_turns in (False, True):
            lines = truth.reshape(-1, times).T if in_turns else truth.reshape(times, -1)
            start = lines[:, :HEAD_ROWS]
            if (start == start[0]).all() and _has_no_pattern(start[0]) and (lines == lines[0]).all():
                positions = np.arange(len(truth))
                return positions.reshape(-1, times).T if in_turns else positions.reshape(times, -1)
    return None


def _has_no_pattern(values: NDArray[Any]) -> bool:
    """Labels that are sorted, or that take turns, repeat in any table."""
    is_sorted = np.count_nonzero(values[1:] != values[:-1]) < min(len(np.unique(values)) + 2, len(values) // 2)
    return not is_sorted and not any((values[step:] == values[:-step]).all() for step in range(1, len(values) // 2 + 1))


def _tells_copies_apart(column: Coded, copies: Integers) -> bool:
    if len(column) != copies.size:
        return False
    lines = column.codes[copies]
    return bool((lines == lines[:, :1]).all()) and len(np.unique(lines[:, 0])) > 1


def _have_other_truths(truths: Mapping[str, Floats]) -> bool:
    """Models are run on the same cases. The models of cars are not."""
    if len(truths) < 2:
        return False
    first, *others = (truths[value] for value in sorted(truths))
    return bool(np.isin(first, np.concatenate(others)).mean() < 0.5)


def _kind(name: str, counts: Mapping[str, int]) -> str | None:
    if not 1 < len(counts) <= min(_MOST_SAMPLES, sum(counts.values()) / _FEWEST_ROWS_IN_EACH):
        return None
    if sum(bool(_SPLIT_WORDS.fullmatch(value)) for value in counts) > 1 or plain(name) in ("istrain", "istest"):
        return "splits"
    if all(map(_FOLD_WORDS.fullmatch, counts)):
        return "folds"
    is_even = 2 * min(counts.values()) >= max(counts.values())
    return next((kind for kind, pattern in _NAMES.items() if is_even and pattern.fullmatch(plain(name))), None)
