"""Files as a source of parts: read here, chunk by chunk, or by the workers of a Dask cluster."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tallymark.core.dataset import Dataset
from tallymark.core.options import Options, checked_language
from tallymark.data import Workspace
from tallymark.data.files.stamp import Stamp
from tallymark.data.parts.chunks import Chunk, read_chunk
from tallymark.data.parts.engines import DaskDataset
from tallymark.data.parts.local import LocalDataset
from tallymark.data.parts.passes import DEFAULT_MEMORY, rows_at_once
from tallymark.data.parts.progress import Progress
from tallymark.data.parts.source import Source
from tallymark.data.roles.needed import likely_columns
from tallymark.data.rows.rows import PartWords
from tallymark.data.tables.opening import open_tables
from tallymark.data.tables.stack import Stack
from tallymark.data.tables.table import Table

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

    def fit_in_memory(self) -> bool:
        rows = sum(self._sizes)
        if rows * self._columns * _BYTES_A_CELL > (self.options.memory or DEFAULT_MEMORY):
            return False
        if (
            rows <= _MOST_PLAIN_ROWS
            or self.options.memory
            or any(each.format != "parquet" for each in self.table.accounts())
        ):
            return True
        shape = read_chunk(
            (), (self._tables[0].piece(0, rows_at_once(self.options) // 100), None), self.options, True, self.workspace
        ).shape
        return shape is None or shape.has_scores

    def source(self) -> Source:
        self.workspace.keep_within(self.options.memory or DEFAULT_MEMORY)
        progress = Progress(sum(self._sizes), checked_language(self.options.lang))

        def here(options: Options, words: PartWords) -> Dataset[Any]:
            return LocalDataset(lambda: self._chunks(options, words, progress), progress, self.workspace)

        return Source(self.table.title, here if self.options.scheduler is None else self._on_workers)

    def _chunks(self, options: Options, words: PartWords, progress: Progress) -> Iterator[tuple[Chunk, float]]:
        done = 0
        for place, table in enumerate(self._tables):
            self._sizes[place] = size = table.ready_for_pieces()
            progress.rows = sum(self._sizes)
            for start, stop in _spans(size, rows_at_once(options, self._columns)):
                done += stop - start
                yield (
                    read_chunk((place, start), (table.piece(start, stop), None), options, words, self.workspace),
                    done / (progress.rows or 1),
                )

    def _on_workers(self, options: Options, words: PartWords) -> Dataset[Any]:
        """A task for each chunk of a Parquet file, and for each file of another kind."""
        step = rows_at_once(options, self._columns)
        return DaskDataset.of(
            (_read_on_worker, place, table.accounts()[0].stamp, span, step, options, words)
            for place, (table, size) in enumerate(zip(self._tables, self._sizes, strict=True))
            for span in (_spans(size, step) if table.account and table.account.format == "parquet" else [None])
        )


def _spans(rows: int, step: int) -> list[tuple[int, int]]:
    return [(start, min(start + step, rows)) for start in range(0, rows or 1, step)]


def _read_on_worker(
    place: int, stamp: Stamp, span: tuple[int, int] | None, step: int, options: Options, words: PartWords
) -> list[Chunk]:
    with stamp.unchanged(), Workspace() as workspace:
        table, _ = open_tables(stamp.path, options, workspace)
        rows = table.ready_for_pieces()
        spans = _spans(rows, step) if span is None else [span]
        return [
            read_chunk((place, start), (table.piece(start, stop), None), options, words, workspace)
            for start, stop in spans
        ]
