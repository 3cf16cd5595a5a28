"""The engine that works through the parts on this machine."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from tallymark.core.dataset import Dataset, Join, Split
from tallymark.data import Workspace
from tallymark.data.parts.progress import Progress


class LocalDataset(Dataset[Any]):
    """One part is in memory at a time. Pieces wait in temporary files."""

    def __init__(
        self, each: Callable[[], Iterator[tuple[Any, float]]], progress: Progress, workspace: Workspace
    ) -> None:
        """`each` gives the parts, each with the share of the work that is done after it."""
        self._each, self._progress, self._workspace = each, progress, workspace

    @classmethod
    def chained(cls, datasets: Sequence[LocalDataset], progress: Progress) -> LocalDataset:
        """The parts of them all, each with its data set's index."""

        def each() -> Iterator[tuple[Any, float]]:
            for index, dataset in enumerate(datasets):
                for part, done in dataset._each():
                    yield (index, part), (index + done) / len(datasets)

        return cls(each, progress, datasets[0]._workspace)

    def __iter__(self) -> Iterator[Any]:
        return self._progress.over(self._each())

    def fold(self, start: Callable[[Any], Any], merge: Callable[[Any, Any], Any]) -> Any:
        return reduce(merge, map(start, self))

    def regroup(self, split: Split, join: Join, count: int) -> Dataset[Any]:
        files: dict[int, Path] = {}
        for part in self:
            for number, piece in split(part):
                if number not in files:
                    files[number] = self._workspace.new_path()
                with files[number].open("ab") as file:
                    pickle.dump(piece, file, pickle.HIGHEST_PROTOCOL)
        return _Regrouped(files, join, self._progress, self._workspace)


class _Regrouped(LocalDataset):
    """Each part is a file of pieces, which are joined whenever it is read."""

    def __init__(self, files: dict[int, Path], join: Join, progress: Progress, workspace: Workspace) -> None:
        super().__init__(self._joined, progress, workspace)
        self._files, self._join = files, join

    def _joined(self) -> Iterator[tuple[Any, float]]:
        for done, (number, path) in enumerate(self._files.items(), 1):
            yield self._join(number, list(_pieces(path))), done / len(self._files)

    def only(self, numbers: range) -> Dataset[Any]:
        files = {number: self._files[number] for number in numbers if number in self._files}
        return _Regrouped(files, self._join, self._progress, self._workspace)

    def release(self) -> None:
        for path in self._files.values():
            path.unlink(missing_ok=True)


def _pieces(path: Path) -> Iterator[Any]:
    # Only this process wrote it, in a folder that no other user can enter.
    with path.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)
