"""Dask and Spark. Neither is imported until its data frame, or a scheduler's address, is given."""

from __future__ import annotations

import operator
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from tallymark.core.dataset import Dataset, Join, Split
from tallymark.core.errors import OptionError, TallymarkError
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data import Workspace
from tallymark.data.numbers.styling import NumberRules
from tallymark.data.parts.chunks import Chunk, read_chunk
from tallymark.data.roles.needed import likely_columns
from tallymark.data.rows.rows import PartWords
from tallymark.data.tables.memory import MemoryTable, as_table, packages_of

_ROWS_AT_ONCE = 500_000
_BRANCHES = 4
_SECONDS_TO_CONNECT = 10


def engine_of(data: object) -> str | None:
    packages = packages_of(data)
    name = "Dask" if packages & {"dask", "dask_expr"} else "Spark" if "pyspark" in packages else None
    return name if hasattr(type(data), "columns") else None


def frame_parts(frame: Any, options: Options, words: PartWords) -> Dataset[Any]:
    """Only the columns that may be used leave the engine's own memory."""
    names = list(frame.columns)
    wanted = [names[place] for place in likely_columns(MemoryTable({}, names), options)]
    if engine_of(frame) == "Dask":
        partitions = frame[wanted].to_delayed()
        return DaskDataset.of(
            [(_read_partition, part, number, 0, options, words) for number, part in enumerate(partitions)]
        )
    frame = frame.to_spark() if type(frame).__module__.startswith("pyspark.pandas") else frame
    used = frame.select(*("`{}`".format(name.replace("`", "``")) for name in wanted))
    chunks = used.mapInArrow(partial(_read_batches, options, words), "chunk binary").rdd
    return SparkDataset(chunks.map(lambda row: pickle.loads(row.chunk)))


def _read_partition(frame: Any, number: int, first_row: int, options: Options, words: PartWords) -> list[Chunk]:
    table = as_table(frame)
    assert table
    table.title, table.rules, table.first_position = (
        Message("places.partition", number=number),
        NumberRules.of(options),
        first_row,
    )
    with Workspace() as workspace:
        return [read_chunk((number, first_row), (table, None), options, words, workspace)]


@dataclass(frozen=True, eq=False)
class _Sealed:
    """Dask sends a bare dict by its own means, which turn named tuples into plain ones."""

    value: Any


class DaskDataset(Dataset[Any]):
    def __init__(self, bag: Any) -> None:
        self._bag = bag

    @classmethod
    def of(cls, calls: Iterable[tuple[Any, ...]]) -> DaskDataset:
        """Each call is a function that gives a list of parts, and its arguments."""
        import dask.bag

        def task(function: Any, first: Any, *rest: Any) -> Any:
            # Bound beforehand, lest Dask take the options apart in search of its own collections.
            return dask.delayed(lambda part: function(part, *rest), pure=False)(first)

        return cls(dask.bag.from_delayed([task(*call) for call in calls]))

    def fold(self, start: Callable[[Any], Any], merge: Callable[[Any, Any], Any]) -> Any:
        sealed = self._bag.map(lambda part: _Sealed(start(part)))
        return (
            sealed.fold(lambda one, other: _Sealed(merge(one.value, other.value)), split_every=_BRANCHES)
            .compute(scheduler=_scheduler())
            .value
        )

    def regroup(self, split: Split, join: Join, count: int) -> Dataset[Any]:
        pieces = self._bag.map(lambda part: list(split(part))).flatten()
        grouped = pieces.groupby(operator.itemgetter(0), shuffle="tasks")
        return DaskDataset(
            grouped.map(lambda pair: join(pair[0], [piece for _, piece in pair[1]])).persist(scheduler=_scheduler())
        )

    def release(self) -> None:
        self._bag = None


def _scheduler() -> Any:
    """The user's own; or else threads, as for a data frame. A bag would start processes, which rerun a plain script."""
    import dask

    return dask.config.get("scheduler", None) or "threads"


@contextmanager
def dask_cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise OptionError("dask_not_installed") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise OptionError("no_scheduler", address=address, cause=str(error)) from None
    with client:
        yield


def _read_batches(options: Options, words: PartWords, batches: Iterator[Any]) -> Iterator[Any]:
    import pyarrow
    from pyspark import TaskContext

    def gathered() -> Iterator[list[Any]]:
        waiting: list[Any] = []
        for batch in batches:
            waiting.append(batch)
            if sum(map(len, waiting)) >= _ROWS_AT_ONCE:
                yield waiting
                waiting = []
        yield from [waiting] if waiting else []

    context, first_row = TaskContext.get(), 0
    assert context
    for table in map(pyarrow.Table.from_batches, gathered()):
        chunk = _outcome(
            lambda rows, start: _read_partition(rows, context.partitionId(), start, options, words)[0], table, first_row
        )
        yield pyarrow.record_batch({"chunk": [pickle.dumps(chunk)]})
        first_row += len(table)


def _outcome(function: Callable[..., Any], *arguments: Any) -> Any:
    """Our errors travel as values. Spark would retry a task that raised one, and then bury it in a Java trace."""
    try:
        return next((each for each in arguments if isinstance(each, TallymarkError)), None) or function(*arguments)
    except TallymarkError as error:
        return error


class SparkDataset(Dataset[Any]):
    def __init__(self, rdd: Any) -> None:
        self._rdd = rdd

    def fold(self, start: Callable[[Any], Any], merge: Callable[[Any, Any], Any]) -> Any:
        def either(first: Any, second: Any) -> Any:
            return second if first is None else first if second is None else _outcome(merge, first, second)

        total = self._rdd.map(partial(_outcome, start)).treeAggregate(None, either, either, depth=3)
        if isinstance(total, TallymarkError):
            raise total
        return total

    def regroup(self, split: Split, join: Join, count: int) -> Dataset[Any]:
        from pyspark import StorageLevel

        grouped = self._rdd.flatMap(split).groupByKey(count, partitionFunc=int)
        return SparkDataset(
            grouped.map(lambda pair: join(pair[0], list(pair[1]))).persist(StorageLevel.MEMORY_AND_DISK)
        )

    def release(self) -> None:
        self._rdd.unpersist()
