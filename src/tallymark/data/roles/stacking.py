"""Whether a table holds several models, folds or splits one under another, which a report would pool."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.core.arrays import Integers
from tallymark.core.kernels import Coded
from tallymark.core.labels import natural_order
from tallymark.core.text import Notice
from tallymark.data.roles.lookup import name_for
from tallymark.data.roles.names import plain
from tallymark.data.tables.column import Column
from tallymark.data.tables.table import HEAD_ROWS, Table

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


def stacking_notices(table: Table, taken: Collection[int], truth: Column, rows: Integers | None) -> Iterator[Notice]:
    """`rows` are those that are used, if not all. A column is read only if something tells that it may matter."""

    def values_in(place: int) -> Coded:
        column = table.read([(place, "names")])[0].coded
        return column if rows is None else column.take(rows)

    is_file, true = bool(table.accounts()), truth.data.codes if isinstance(truth.data, Coded) else truth.data
    copies = _copies_of(true)
    for place, name in enumerate(table.names):
        if place in taken:
            continue
        first = next(iter(table.first_cells(place)), "") if is_file else ""
        counts, kind = dict[str, int](), None
        if may_part_samples(name) or _SPLIT_WORDS.fullmatch(first) or names_fold(first):
            counts = table.rows_by_value(place)
            if rows is not None and len(counts) > 1:
                counts = values_in(place).present()
            counts = {value: count for value, count in counts.items() if value.strip() not in ("", name.strip())}
            kind = _kind(name, counts)
            if kind == "models" and _have_other_truths(values_in(place), true):
                kind = None
        elif copies is not None and len({*table.first_cells(place)}) <= len(copies):
            values = values_in(place)
            if _tells_copies_apart(values, copies):
                counts, kind, copies = values.present(), "models", None
        if kind:
            spellings = natural_order(counts)
            example = next((value for value in spellings if re.match("(?i)test|тест", value)), spellings[-1])
            details = {"column": name_for(table, place), "values": spellings, "example": example}
            yield Notice.of(f"rows_may_be_stacked.{kind}", **details)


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


def _have_other_truths(column: Coded, truth: NDArray[Any]) -> bool:
    """Models are run on the same cases. The models of cars are not."""
    if len(column) != len(truth) or column.codes.min() == column.codes.max():
        return False
    first = column.codes == column.codes[0]
    return bool(np.isin(truth[first][:HEAD_ROWS], truth[~first]).mean() < 0.5)


def _kind(name: str, counts: Mapping[str, int]) -> str | None:
    if not 1 < len(counts) <= min(_MOST_SAMPLES, sum(counts.values()) / _FEWEST_ROWS_IN_EACH):
        return None
    if sum(bool(_SPLIT_WORDS.fullmatch(value)) for value in counts) > 1 or plain(name) in ("istrain", "istest"):
        return "splits"
    if all(map(_FOLD_WORDS.fullmatch, counts)):
        return "folds"
    is_even = 2 * min(counts.values()) >= max(counts.values())
    return next((kind for kind, pattern in _NAMES.items() if is_even and pattern.fullmatch(plain(name))), None)
