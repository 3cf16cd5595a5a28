"""Files as a source of parts: read here, chunk by chunk, or by the workers of a Dask cluster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tallymark.core.dataset import Dataset
from tallymark.core.errors import TallymarkError
from tallymark.core.options import Options, checked_language
from tallymark.data import Workspace
from tallymark.data.files import expanded
from tallymark.data.parts.engines import DaskDataset
from tallymark.data.parts.local import LocalDataset
from tallymark.data.parts.passes import DEFAULT_MEMORY, rows_at_once
from tallymark.data.parts.progress import Progress
from tallymark.data.parts.source import InParts, read_piece
from tallymark.data.roles.needed import likely_columns
from tallymark.data.tables.opening import open_table
from tallymark.data.tables.piece import Head, Piece
from tallymark.data.tables.stack import Stack
from tallymark.data.tables.table import Table
from tallymark.data.whole import Whole

# What a whole evaluation in memory takes for each used cell.
_BYTES_A_CELL = 50
# Labels and quantities in Parquet lose nothing by being read in chunks, so past this they always are.
_MOST_PLAIN_ROWS = 4_000_000


@dataclass(eq=False)
class Files:
    table: Table
    options: Options
    workspace: Workspace

    @cached_property
    def _tables(self) -> Sequence[Table]:
        return self.table.parts if isinstance(self.table, Stack) else [self.table]

    @cached_property
    def _columns(self) -> int:
        return len(likely_columns(self.table, self.options))

    @cached_property
    def _sizes(self) -> list[int]:
        return [table.estimated_rows() for table in self._tables]

    @property
    def rows(self) -> int:
        """Only an estimate, for text that has not been read yet."""
        return sum(self._sizes)

    @property
    def bytes_in_memory(self) -> int:
        return self.rows * self._columns * _BYTES_A_CELL

    def fit_in_memory(self) -> bool:
        if self.bytes_in_memory > (self.options.memory or DEFAULT_MEMORY):
            return False
        if (
            self.rows <= _MOST_PLAIN_ROWS
            or self.options.cluster is not None
            or self.options.memory
            or any(each.format != "parquet" for each in self.table.accounts())
        ):
            return True
        start = Piece(self._tables[0].piece(0, rows_at_once(self.options) // 100), self.table, ())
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
        step, head = rows_at_once(self.options, self._columns), Head(self.table, range(len(self.table.names)))
        found = []
        for index, (table, size) in enumerate(zip(self._tables, self._sizes, strict=True)):
            account = table.accounts()[0]
            name = str(expanded(account.name).absolute())
            for span in _spans(size, step) if account.format == "parquet" else [None]:
                found.append(FileSpan(index, name, account.option, span, step, head, self.options))
        return found

    def _pieces(self, progress: Progress) -> Iterator[tuple[list[Piece], float]]:
        done = 0
        for index, table in enumerate(self._tables):
            self._sizes[index] = size = table.ready_for_pieces()
            progress.rows = self.rows
            for start, stop in _spans(size, rows_at_once(self.options, self._columns)):
                done += stop - start
                yield [Piece(table.piece(start, stop), self.table, (index, start))], done / (progress.rows or 1)


@dataclass(frozen=True, eq=False)
class FileSpan:
    """Rows of a file, for a worker to open. The file stays open while its pieces are read."""

    index: int
    name: str
    # The option that named the file.
    option: str
    # None for all its rows.
    span: tuple[int, int] | None
    step: int
    head: Head
    options: Options

    def __iter__(self) -> Iterator[Piece]:
        with Workspace() as workspace:
            table = open_table(self.name, self.option, self.options, workspace)
            rows = table.ready_for_pieces()
            for start, stop in _spans(rows, self.step) if self.span is None else [self.span]:
                yield Piece(table.piece(start, stop), self.head, (self.index, start))


def _spans(rows: int, step: int) -> list[tuple[int, int]]:
    return [(start, min(start + step, rows)) for start in range(0, rows or 1, step)]
