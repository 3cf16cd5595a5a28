"""Files as a source of parts: read here, chunk by chunk, or by the workers of a Dask cluster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from tallymark.core.arrays import Integers
from tallymark.core.dataset import Dataset
from tallymark.core.errors import TallymarkError
from tallymark.core.options import Options, checked_language
from tallymark.core.text import Message
from tallymark.data import Workspace
from tallymark.data.parts.engines import DaskDataset
from tallymark.data.parts.local import LocalDataset
from tallymark.data.parts.passes import DEFAULT_MEMORY, rows_at_once
from tallymark.data.parts.progress import Progress
from tallymark.data.parts.source import InParts, portable, read_piece
from tallymark.data.reading import FileAccount
from tallymark.data.roles.needed import likely_columns
from tallymark.data.tables.memory import MemoryTable
from tallymark.data.tables.opening import open_table
from tallymark.data.tables.piece import Head, Piece
from tallymark.data.tables.stack import Stack
from tallymark.data.tables.table import Table
from tallymark.data.whole import Whole

# What a whole evaluation in memory takes for each used cell.
_BYTES_A_CELL = 50
# Labels and quantities in Parquet lose nothing by being read in chunks, so past this they always are.
_MOST_PLAIN_ROWS = 4_000_000


def fits_in_memory(cells: int, options: Options) -> bool:
    return cells * _BYTES_A_CELL <= (options.memory or DEFAULT_MEMORY)


@dataclass(eq=False)
class Files:
    table: Table
    options: Options
    workspace: Workspace

    @cached_property
    def _tables(self) -> Sequence[Table]:
        return self.table.parts if isinstance(self.table, Stack) else [self.table]

    @cached_property
    def columns(self) -> int:
        """How many are read, which sets the size of a piece."""
        return len(likely_columns(self.table, self.options))

    @cached_property
    def _sizes(self) -> list[int]:
        return [table.estimated_rows() for table in self._tables]

    @property
    def rows(self) -> int:
        """Only an estimate, for text that has not been read yet."""
        return sum(self._sizes)

    def fit_in_memory(self) -> bool:
        if not fits_in_memory(self.rows * self.columns, self.options):
            return False
        if (
            self.rows <= _MOST_PLAIN_ROWS
            or self.options.cluster is not None
            or self.options.memory
            or any(each.format != "parquet" for each in self.table.accounts())
        ):
            return True
        start = Piece(self._tables[0].piece(0, rows_at_once(self.options) // 100), self.table, (0, 0))
        try:
            shape = read_piece(start, self.options, Whole()).shape
        except TallymarkError:
            # A few rows are no grounds for a refusal.
            return False
        return shape is None or shape.has_scores

    def source(self) -> InParts:
        return InParts(self.table.title, self.pieces(on_workers=self.options.scheduler is not None))

    def pieces(self, on_workers: bool) -> Dataset[Iterable[Piece]]:
        if on_workers:
            return DaskDataset.holding(self.spans())
        self.workspace.keep_within(self.options.memory or DEFAULT_MEMORY)
        progress = Progress(self.rows, checked_language(self.options.lang))
        return LocalDataset(lambda: self._pieces(progress), progress, self.workspace)

    def spans(self) -> list[FileSpan]:
        """A task for each chunk of a Parquet file, and for each file of another kind."""
        step, head = rows_at_once(self.options, self.columns), Head(self.table, range(len(self.table.names)))
        found = []
        for index, (table, size) in enumerate(zip(self._tables, self._sizes, strict=True)):
            file = RemoteFile(table.accounts()[0], self.options)
            for span in _spans(size, step) if table.accounts()[0].format == "parquet" else [None]:
                found.append(FileSpan(index, file, span, step, head))
        return found

    def origins(self, on_workers: bool) -> Sequence[Table]:
        """For each file, a table that can name its rows."""
        return [RemoteFile(table.accounts()[0], self.options) for table in self._tables] if on_workers else self._tables

    def _pieces(self, progress: Progress) -> Iterator[tuple[list[Piece], float]]:
        done = 0
        for index, table in enumerate(self._tables):
            self._sizes[index] = size = table.ready_for_pieces()
            progress.rows = self.rows
            for start, stop in _spans(size, rows_at_once(self.options, self.columns)):
                done += stop - start
                yield (
                    [Piece(table.piece(start, stop), self.table, (index, start), self.workspace)],
                    done / (progress.rows or 1),
                )


class RemoteFile(MemoryTable):
    """A file for a worker to open, at the same path as here. Until then it is a table without columns."""

    def __init__(self, account: FileAccount, options: Options) -> None:
        super().__init__({}, [])
        self.title, self.account = account.title, account
        assert account.stamp
        self._stamp, self._option = account.stamp, account.option
        self._options = portable(options)

    @contextmanager
    def opened(self) -> Iterator[tuple[Table, Workspace]]:
        with self._stamp.unchanged(), Workspace() as workspace:
            yield open_table(self._stamp.path, self._option, self._options, workspace), workspace

    def row(self, position: int) -> Message:
        with self.opened() as (table, _):
            return table.row(position)

    def row_numbers(self, positions: Integers) -> Integers:
        with self.opened() as (table, _):
            return table.row_numbers(positions)


@dataclass(frozen=True, eq=False)
class FileSpan:
    """Rows of a file, for a worker to open. The file stays open while its pieces are read."""

    index: int
    file: RemoteFile
    # None for all its rows.
    span: tuple[int, int] | None
    step: int
    head: Head

    def __iter__(self) -> Iterator[Piece]:
        with self.file.opened() as (table, workspace):
            rows = table.ready_for_pieces()
            for start, stop in _spans(rows, self.step) if self.span is None else [self.span]:
                yield Piece(table.piece(start, stop), self.head, (self.index, start), workspace)


def _spans(rows: int, step: int) -> list[tuple[int, int]]:
    return [(start, min(start + step, rows)) for start in range(0, rows or 1, step)]
