"""A data set whose every item gives any number of parts: a file gives its chunks, and an empty part gives none."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from tallymark.core.dataset import Dataset, Join, Split, merge_any
from tallymark.data.parts.local import LocalDataset

Part = TypeVar("Part")


class Flattened(Dataset[Part]):
    """With no part at all, a fold gives None."""

    def __init__(self, items: Dataset[Any], parts_of: Callable[[Any], Iterable[Part]] = iter) -> None:
        self.items, self._parts_of = items, parts_of

    def __iter__(self) -> Iterator[Part]:
        """Only for items that are read in this process."""
        assert isinstance(self.items, Iterable)
        return (part for item in self.items for part in self._parts_of(item))

    def fold(self, start: Callable[[Part], Any], merge: Callable[[Any, Any], Any]) -> Any:
        either = partial(merge_any, merge)
        return self.items.fold(partial(_fold_item, self._parts_of, start, either), either)

    def regroup(self, split: Split, join: Join, count: int) -> Dataset[Any]:
        return self.items.regroup(partial(_split_item, self._parts_of, split), join, count)

    def kept(self) -> Dataset[Part]:
        if not isinstance(self.items, LocalDataset):
            return super().kept()
        numbers = itertools.count()
        return self.regroup(lambda part: [(next(numbers), part)], lambda _, pieces: pieces[0], 0)

    def release(self) -> None:
        self.items.release()


def _fold_item(
    parts_of: Callable[[Any], Iterable[Any]], start: Callable[[Any], Any], merge: Callable[[Any, Any], Any], item: Any
) -> Any:
    state = None
    for part in parts_of(item):
        state = merge(state, start(part))
    return state


def _split_item(parts_of: Callable[[Any], Iterable[Any]], split: Split, item: Any) -> Iterator[tuple[int, Any]]:
    for part in parts_of(item):
        yield from split(part)
