"""The tables of one reading, each of them files, an engine's table or a table in memory, and where they are read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tallymark.core.dataset import Dataset
from tallymark.core.errors import OptionError
from tallymark.core.options import Options, checked_language, flag
from tallymark.core.text import Message
from tallymark.data import Workspace
from tallymark.data.files import STANDARD_INPUT
from tallymark.data.parts.engines import DaskDataset, SparkDataset, engine_of
from tallymark.data.parts.frames import Frame
from tallymark.data.parts.local import LocalDataset
from tallymark.data.parts.of_files import Files
from tallymark.data.parts.progress import Progress
from tallymark.data.roles.forecast_tables import forecasting_tool
from tallymark.data.roles.needed import are_all_named
from tallymark.data.tables.memory import MemoryTable
from tallymark.data.tables.opening import open_table, paths_in, refuse_unused
from tallymark.data.tables.piece import Head, Piece
from tallymark.data.tables.table import Table


@dataclass(frozen=True, eq=False)
class Loaded:
    """A table that is in memory already. Beside larger ones it is one piece."""

    table: Table

    @property
    def rows(self) -> int:
        return len(self.table.read([(0, "either")])[0])


Input = Files | Frame | Loaded


def open_inputs(data: Any, options: Options, workspace: Workspace) -> tuple[Input, Input | None]:
    """The predictions, and the truth if it is apart."""
    engine, paths = engine_of(data), paths_in(data)
    if options.scheduler is not None and (STANDARD_INPUT in paths or not (paths or engine == "Dask")):
        raise OptionError("scheduler_needs_files")
    if engine:
        of_files = ("encoding", "delimiter", "no_header") if options.truth_file is None else ()
        options.refuse("sheet", *of_files, "rows", beside=engine)
    own = _open(data, "data", options, workspace)
    truth = None if options.truth_file is None else _open(options.truth_file, "truth_file", options, workspace)
    files = [each for each in (own, truth) if isinstance(each, Files)]
    refuse_unused(options, [account for each in files for account in each.table.accounts()])
    return own, truth


def _open(data: Any, option: str, options: Options, workspace: Workspace) -> Input:
    if engine_of(data):
        return Frame(data, options)
    table = open_table(data, option, options, workspace)
    return Files(table, options, workspace) if table.accounts() else Loaded(table)


def may_go_in_parts(inputs: Sequence[Input], models: Sequence[Options]) -> bool:
    """Refuses an option or an engine that asks for parts, where there can be none."""
    are_named = all(map(are_all_named, models))
    if any(isinstance(each, Frame) for each in inputs):
        if not are_named:
            raise OptionError("values_beside_parts")
        return True
    if are_named and any(isinstance(each, Files) for each in inputs):
        return True
    for name in ("memory", "scheduler"):
        if getattr(models[0], name) is not None:
            raise OptionError("option_needs_files", option=flag(name))
    return False


def needs_whole_series(inputs: Sequence[Input], options: Options) -> bool:
    """A naive forecast looks back along its series, so the rows are held in memory unless that is ruled out."""
    in_parts = [flag(name) for name in ("memory", "scheduler") if getattr(options, name) is not None]
    in_parts += [str(each.engine) for each in inputs if isinstance(each, Frame)]
    if options.has_series and in_parts:
        raise OptionError("series_need_memory", other=in_parts[0])
    return options.has_series or (not in_parts and forecasting_tool(inputs[0].table, options) is not None)


class Site:
    """Where several inputs are read together: on the engine that holds any of them, or else on this machine."""

    def __init__(self, inputs: Sequence[Input], options: Options, workspace: Workspace) -> None:
        self.inputs, self._options, self._workspace = inputs, options, workspace
        self._frames = [each for each in inputs if isinstance(each, Frame)]
        engines = {frame.engine for frame in self._frames} | ({"Dask"} if options.scheduler else set())
        if len(engines) > 1:
            raise OptionError("options_conflict", option="Dask", other="Spark")
        self.engine = engines.pop() if engines else None

    def head(self, index: int) -> Table:
        """A table with the input's names and first rows, which can be had wherever its pieces are read."""
        table = self.inputs[index].table
        return Head(table, range(len(table.names))) if self.engine and not isinstance(table, Head) else table

    def origin(self, index: int) -> Callable[[int], Table]:
        each = self.inputs[index]
        if isinstance(each, Loaded):
            return partial(_named_table, each.table.title)
        return each.origins(on_workers=bool(self.engine)).__getitem__ if isinstance(each, Files) else Frame.partition

    def pieces(self, indices: Sequence[Sequence[int]]) -> Dataset[tuple[int, Iterable[Piece]]]:
        """Those of all the inputs, each with its input's index. `indices` are the columns that each must give."""
        each: list[Any] = [self._pieces_of(index, own) for index, own in enumerate(indices)]
        if self.engine:
            return DaskDataset.chained(each) if self.engine == "Dask" else SparkDataset.chained(each)
        return LocalDataset.chained(each, self._progress(sum(own.rows for own in self.inputs)))

    def _pieces_of(self, index: int, indices: Sequence[int]) -> Dataset[Iterable[Piece]]:
        each = self.inputs[index]
        if isinstance(each, Frame):
            return each.pieces(each.table, indices)
        if isinstance(each, Files) and not self.engine:
            return each.pieces(on_workers=False)
        items: Sequence[Iterable[Piece]]
        items = each.spans() if isinstance(each, Files) else [[Piece(each.table, self.head(index), (0, 0))]]
        if self.engine is None:
            return LocalDataset(lambda: ((item, 1) for item in items), self._progress(0), self._workspace)
        if self.engine == "Dask":
            return DaskDataset.holding(items)
        return SparkDataset(self._frames[0].spark_context.parallelize(items, len(items)))

    def _progress(self, rows: int) -> Progress:
        return Progress(rows, checked_language(self._options.lang))


def _named_table(title: Message, _index: int) -> Table:
    table = MemoryTable({}, [])
    table.title = title
    return table
