"""Dask and Spark. Neither is imported until its data frame, or a scheduler's address, is given."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from tallymark.core.dataset import Dataset, Join, Split, merge_any
from tallymark.core.errors import OptionError, TallymarkError
from tallymark.data.tables.memory import packages_of

_BRANCHES = 4
_SECONDS_TO_CONNECT = 10


def engine_of(data: object) -> str | None:
    packages = packages_of(data)
    name = "Dask" if packages & {"dask", "dask_expr"} else "Spark" if "pyspark" in packages else None
    return name if hasattr(type(data), "columns") else None


@dataclass(frozen=True, eq=False)
class _Sealed:
    """Dask sends a bare dict by its own means, which turn named tuples into plain ones."""

    value: Any


class DaskDataset(Dataset[Any]):
    def __init__(self, bag: Any) -> None:
        self._bag = bag

    @classmethod
    def of(cls, calls: Iterable[tuple[Any, ...]]) -> DaskDataset:
        """Each call is a function that gives a list of items, and its arguments."""
        import dask.bag

        def task(function: Any, first: Any, *rest: Any) -> Any:
            # Bound beforehand, lest Dask take the options apart in search of its own collections.
            return dask.delayed(lambda part: function(part, *rest), pure=False)(first)

        return cls(dask.bag.from_delayed([task(*call) for call in calls]))

    @classmethod
    def holding(cls, items: Iterable[Any]) -> DaskDataset:
        """Each item is a task of its own."""
        return cls.of((lambda _, item: [item], None, item) for item in items)

    @classmethod
    def chained(cls, datasets: Sequence[DaskDataset]) -> DaskDataset:
        """The parts of them all, each with its data set's index."""
        import dask.bag

        return cls(dask.bag.concat([each._bag.map(partial(_indexed, index)) for index, each in enumerate(datasets)]))

    def fold(self, start: Callable[[Any], Any], merge: Callable[[Any, Any], Any]) -> Any:
        sealed = self._bag.map(lambda part: _Sealed(start(part)))
        return (
            sealed.fold(lambda one, other: _Sealed(merge(one.value, other.value)), split_every=_BRANCHES)
            .compute(scheduler=dask_scheduler())
            .value
        )

    def regroup(self, split: Split, join: Join, count: int) -> Dataset[Any]:
        pieces = self._bag.map(lambda part: list(split(part))).flatten()
        grouped = pieces.groupby(operator.itemgetter(0), shuffle="tasks")
        return DaskDataset(
            grouped.map(lambda pair: join(pair[0], [piece for _, piece in pair[1]])).persist(scheduler=dask_scheduler())
        )

    def release(self) -> None:
        self._bag = None


def _indexed(index: int, part: Any) -> tuple[int, Any]:
    return index, part


def dask_scheduler() -> Any:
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


def _outcome(function: Callable[..., Any], *arguments: Any) -> Any:
    """Our errors travel as values. Spark would retry a task that raised one, and then bury it in a Java trace."""
    try:
        return next((each for each in arguments if isinstance(each, TallymarkError)), None) or function(*arguments)
    except TallymarkError as error:
        return error


class SparkDataset(Dataset[Any]):
    def __init__(self, rdd: Any) -> None:
        self._rdd = rdd

    @classmethod
    def chained(cls, datasets: Sequence[SparkDataset]) -> SparkDataset:
        """The parts of them all, each with its data set's index."""
        rdds = [each._rdd.map(partial(_indexed, index)) for index, each in enumerate(datasets)]
        return cls(rdds[0].context.union(rdds))

    def fold(self, start: Callable[[Any], Any], merge: Callable[[Any, Any], Any]) -> Any:
        either = partial(merge_any, partial(_outcome, merge))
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
