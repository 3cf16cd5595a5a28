"""An engine computes its table anew for each pass, and may give other rows. A checksum of the rows shows that."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from operator import add
from typing import Any, NamedTuple

import numpy as np

from tallymark.core.batch import Batch
from tallymark.core.dataset import Dataset, Join, Split
from tallymark.core.errors import DataError
from tallymark.core.kernels import Coded
from tallymark.data.parts.nested import Flattened

# An odd number with well-mixed bits: 2⁶⁴ over the golden ratio.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MODULUS = 2**64


def checksum_of(part: Batch | tuple[Batch, ...]) -> int:
    """The sum of a hash of each row. It depends neither on the rows' order nor on how they are cut into parts."""
    batches = part if isinstance(part, tuple) else (part,)
    hashes = np.ones(len(batches[0]), np.uint64)
    for column in (column for batch in batches for column in (*batch.keys.values(), *batch.amounts.values())):
        if isinstance(column, Coded):
            texts = (text.encode(errors="replace") for text in column.spellings)
            hashes += np.fromiter(map(zlib.crc32, texts), np.uint64)[column.codes]
        else:
            hashes += column.view(f"u{column.itemsize}")
        hashes *= _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    return int(hashes.sum())


class _Summed(NamedTuple):
    value: Any
    checksum: int


class Verified(Dataset[Any]):
    """Batches that must have this checksum whenever they are read."""

    def __init__(self, batches: Dataset[Any], checksum: int) -> None:
        self._batches, self._checksum = batches, checksum

    def fold(self, start: Callable[[Any], Any], merge: Callable[[Any, Any], Any]) -> Any:
        found = self._batches.fold(partial(_start, start), partial(_merge, merge))
        self._verify(found and found.checksum)
        return found.value

    def regroup(self, split: Split, join: Join, count: int) -> Dataset[Any]:
        regrouped = self._batches.regroup(partial(_split, split), partial(_join, join), count)
        try:
            self._verify(regrouped.fold(_checksum_in, add))
        except DataError:
            regrouped.release()
            raise
        return Flattened(regrouped, _values_in)

    def _verify(self, checksum: int | None) -> None:
        if checksum is None or (checksum - self._checksum) % _MODULUS:
            raise DataError("input_changed")


def _start(start: Callable[[Any], Any], part: Any) -> _Summed:
    return _Summed(start(part), checksum_of(part))


def _merge(merge: Callable[[Any, Any], Any], first: _Summed, second: _Summed) -> _Summed:
    return _Summed(merge(first.value, second.value), first.checksum + second.checksum)


def _split(split: Split, part: Any) -> Iterator[tuple[int, _Summed]]:
    """The checksum travels as one more piece, of the first new part."""
    yield 0, _Summed([], checksum_of(part))
    for number, piece in split(part):
        yield number, _Summed([piece], 0)


def _join(join: Join, number: int, summed: list[_Summed]) -> _Summed:
    pieces = [piece for each in summed for piece in each.value]
    return _Summed([join(number, pieces)] if pieces else [], sum(each.checksum for each in summed))


def _checksum_in(summed: _Summed) -> int:
    return summed.checksum


def _values_in(summed: _Summed) -> list[Any]:
    return list(summed.value)
