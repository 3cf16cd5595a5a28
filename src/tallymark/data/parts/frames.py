"""A Dask or Spark table as pieces. Only the columns that may be used leave the engine's own memory."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from tallymark.core.dataset import Dataset
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data.numbers.styling import NumberRules
from tallymark.data.parts.engines import DaskDataset, SparkDataset, dask_scheduler, engine_of
from tallymark.data.parts.source import InParts
from tallymark.data.roles.lookup import usual_columns
from tallymark.data.roles.names import is_weak_name, names_subjects
from tallymark.data.roles.needed import likely_columns
from tallymark.data.roles.stacking import may_part_samples
from tallymark.data.roles.weak_truth import may_be_rival
from tallymark.data.tables.memory import MemoryTable, as_table
from tallymark.data.tables.piece import Head, Piece
from tallymark.data.tables.table import HEAD_ROWS, Table

_ROWS_AT_ONCE = 500_000


class Frame:
    def __init__(self, frame: Any, options: Options) -> None:
        self.engine = engine_of(frame)
        self._frame = frame.to_spark() if type(frame).__module__.startswith("pyspark.pandas") else frame
        self._keys = list(self._frame.columns)
        self._options = options
        self.title = Message("places.frame", engine=self.engine)
        self.columns = MemoryTable({}, self._keys)

    @cached_property
    def table(self) -> Head:
        """The names and first rows of all its columns."""
        return self.head(self.first_cells(range(len(self._keys))))

    @cached_property
    def rows(self) -> int:
        return len(self._frame) if self.engine == "Dask" else int(self._frame.count())

    @property
    def spark_context(self) -> Any:
        return self._frame.sparkSession.sparkContext

    @staticmethod
    def partition(number: int) -> Table:
        """A table without rows, which can name those of a partition."""
        table = MemoryTable({}, [])
        table.title = Message("places.partition", number=number)
        return table

    def source(self) -> InParts:
        columns, options = self.columns, self._options
        wanted = {*likely_columns(columns, options)}
        wanted |= {index for index, name in enumerate(columns.names) if may_part_samples(name)}
        others = set()
        if options.truth is None and any(is_weak_name(columns.names[at]) for at in usual_columns(columns, "truth", ())):
            others = self.plain_columns() - wanted
        ids = {index for index, name in enumerate(columns.names) if names_subjects(name)}
        cells = self.first_cells(sorted(wanted | others | ids))
        # An id is needed only to warn that it repeats.
        wanted |= {index for index in ids if len(set(cells[index])) < len(cells[index])}
        wanted |= {index for index in others if may_be_rival(cells[index])}
        head = self.head({index: cells[index] for index in sorted(wanted)})
        return InParts(self.title, self.pieces(head, sorted(wanted)), may_change=True)

    def plain_columns(self) -> set[int]:
        """Those that hold no vectors, lists or records, which may be large."""
        kinds = [kind for _, kind in self._frame.dtypes] if self.engine == "Spark" else map(str, self._frame.dtypes)
        return {index for index, kind in enumerate(kinds) if "<" not in kind and kind != "vector"}

    def first_cells(self, indexes: Sequence[int]) -> dict[int, list[str]]:
        cells: dict[int, list[str]] = {index: [] for index in indexes}
        for rows in self._first_rows(self._selected(indexes)):
            table = as_table(rows)
            assert table
            for own, index in enumerate(indexes):
                cells[index] += table.first_cells(own)[: HEAD_ROWS - len(cells[index])]
        return cells

    def head(self, cells: dict[int, list[str]]) -> Head:
        """A table of just these columns."""
        table = MemoryTable(cells, cells)
        table.names = [self.columns.names[index] for index in cells]
        table.title, table.rules, table.has_parts = self.title, NumberRules.of(self._options), True
        return Head(table, range(len(cells)))

    def pieces(self, head: Table, indexes: Sequence[int]) -> Dataset[Iterable[Piece]]:
        used = self._selected(indexes)
        if self.engine == "Dask":
            return DaskDataset.of((_pieces_of, rows, number, head) for number, rows in enumerate(used.to_delayed()))
        return SparkDataset(used.mapInArrow(_pickled, "rows binary").rdd.map(partial(_unpickled, head)))

    def _selected(self, indexes: Sequence[int]) -> Any:
        keys = [self._keys[index] for index in indexes]
        if self.engine == "Dask":
            return self._frame[keys]
        return self._frame.select(*("`{}`".format(name.replace("`", "``")) for name in keys))

    def _first_rows(self, used: Any) -> list[Any]:
        """Tables in memory that together begin with the first rows."""
        if self.engine == "Spark":
            found = used.limit(HEAD_ROWS).mapInArrow(_pickled, "rows binary").collect()
            return [pickle.loads(row.rows)[-1] for row in found]
        import dask

        partitions, starts = used.to_delayed(), list[Any]()
        while len(starts) < len(partitions) and sum(map(len, starts)) < HEAD_ROWS:
            # Ever more are tried at once, lest many empty partitions take a round each.
            more = partitions[len(starts) : 4 * len(starts) + 1]
            starts += dask.compute(*(rows.head(HEAD_ROWS) for rows in more), scheduler=dask_scheduler())  # type: ignore[attr-defined,no-untyped-call,unused-ignore]
        return starts


def _piece(rows: Any, number: int, first_row: int, head: Table) -> Piece:
    table = as_table(rows)
    assert table
    table.title, table.rules, table.first_position = Frame.partition(number).title, head.rules, first_row
    return Piece(table, head, (number, first_row))


def _pieces_of(rows: Any, number: int, head: Table) -> list[list[Piece]]:
    """One item, which gives one piece."""
    return [[_piece(rows, number, 0, head)]]


def _pickled(batches: Iterator[Any]) -> Iterator[Any]:
    """Runs on Spark's workers, and gathers Arrow's small batches into larger tables."""
    import pyarrow
    from pyspark import TaskContext

    def gathered() -> Iterator[list[Any]]:
        waiting: list[Any] = []
        for batch in batches:
            waiting.append(batch)
            if sum(map(len, waiting)) >= _ROWS_AT_ONCE:
                yield waiting
                waiting = []
        if waiting:
            yield waiting

    context, first_row = TaskContext.get(), 0
    assert context
    for table in map(pyarrow.Table.from_batches, gathered()):
        yield pyarrow.record_batch({"rows": [pickle.dumps((context.partitionId(), first_row, table))]})
        first_row += len(table)


def _unpickled(head: Table, row: Any) -> list[Piece]:
    number, first_row, rows = pickle.loads(row.rows)
    return [_piece(rows, number, first_row, head)]
