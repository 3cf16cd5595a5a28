"""Data in parts, and the two things that can be done with it: fold the parts, and deal them out anew."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any, Generic, TypeVar

Part = TypeVar("Part")
Other = TypeVar("Other")
State = TypeVar("State")
Key = TypeVar("Key")
# Cuts a part into numbered pieces.
Split = Callable[[Any], Iterable[tuple[int, Any]]]
# Makes a new part from its number and all the pieces that have it.
Join = Callable[[int, list[Any]], Any]


class Dataset(ABC, Generic[Part]):
    """Rows in memory are one part. Chunks of files, a tally's blocks and an engine's partitions are many.

    The functions that are passed in may run in another process, so they must not change anything outside themselves.
    """

    # The data itself, where it is one part that is held in memory.
    sole_part: Part | None = None

    @property
    def is_in_memory(self) -> bool:
        """If so, nothing need be dealt out or read again."""
        return self.sole_part is not None

    @abstractmethod
    def fold(self, start: Callable[[Part], State], merge: Callable[[State, State], State]) -> State:
        """Make a state of each part, and merge the states in any order."""

    @abstractmethod
    def regroup(self, split: Split, join: Join, count: int) -> Dataset[Any]:
        """New parts, each joined from the pieces of one number under `count`. They are kept until `release`."""

    def release(self) -> None:
        """Give up what `regroup` has kept."""

    def kept(self) -> Dataset[Part]:
        """The same parts, read once and kept until `release`. An engine leaves that to its own cache."""
        return self.map(_itself)

    def only(self, numbers: range) -> Dataset[Part]:
        """Some of the parts that `regroup` made, for folding. Each part must be a pair that starts with its number."""
        return _Some(self, numbers)

    def map(self, change: Callable[[Part], Other]) -> Dataset[Other]:
        """The same data set, with each part changed whenever it is read."""
        return _Mapped(self, change)


class InMemory(Dataset[Part]):
    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = parts
        self.sole_part = parts[0] if len(parts) == 1 else None

    def __iter__(self) -> Iterator[Part]:
        return iter(self.parts)

    def fold(self, start: Callable[[Part], State], merge: Callable[[State, State], State]) -> State:
        return reduce(merge, map(start, self.parts))

    def regroup(self, split: Split, join: Join, count: int) -> Dataset[Any]:
        pieces = defaultdict(list)
        for part in self.parts:
            for number, piece in split(part):
                pieces[number].append(piece)
        return InMemory([join(number, own) for number, own in pieces.items()])

    def map(self, change: Callable[[Part], Other]) -> Dataset[Other]:
        return InMemory([change(part) for part in self.parts])


class _Mapped(Dataset[Any]):
    def __init__(self, source: Dataset[Any], change: Callable[[Any], Any]) -> None:
        self._source, self._change = source, change

    def fold(self, start: Callable[[Any], State], merge: Callable[[State, State], State]) -> State:
        return self._source.fold(partial(_after, self._change, start), merge)

    def regroup(self, split: Split, join: Join, count: int) -> Dataset[Any]:
        return self._source.regroup(partial(_after, self._change, split), join, count)


class _Some(Dataset[Any]):
    def __init__(self, source: Dataset[Any], numbers: range) -> None:
        self._source, self._numbers = source, numbers

    def fold(self, start: Callable[[Any], State], merge: Callable[[State, State], State]) -> Any:
        return self._source.fold(partial(_start_if_among, self._numbers, start), partial(merge_any, merge))

    def regroup(self, split: Split, join: Join, count: int) -> Dataset[Any]:
        raise TypeError("these parts have been regrouped already")


def _start_if_among(numbers: range, start: Callable[[Any], State], part: Any) -> State | None:
    return start(part) if part[0] in numbers else None


def merge_any(merge: Callable[[Any, Any], Any], first: Any, second: Any) -> Any:
    """None stands for the state of no part at all."""
    if first is None or second is None:
        return second if first is None else first
    return merge(first, second)


def merge_by_key(
    merge: Callable[[State, State], State], first: Mapping[Key, State], second: Mapping[Key, State]
) -> dict[Key, State]:
    """A state that only one of the two has is taken as it is."""
    return {**first, **{key: merge(first[key], state) if key in first else state for key, state in second.items()}}


def _itself(part: Part) -> Part:
    return part


def _after(first: Callable[[Any], Any], second: Callable[[Any], State], part: Any) -> State:
    return second(first(part))
