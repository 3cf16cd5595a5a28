"""From whatever the user passed to its first pass. After that, all inputs go the same way."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from tallymark.analysis.evaluation import in_full, task_for, with_rows
from tallymark.core.batch import Batch
from tallymark.core.collector import collector_paused
from tallymark.core.errors import OptionError
from tallymark.core.options import MOST_ROWS_IN_WORKBOOK, Options
from tallymark.data import Reading, Workspace, read_matrix
from tallymark.data.joins.in_parts import must_go_in_parts, with_truth_file
from tallymark.data.joins.models import Lineup
from tallymark.data.parts.chunks import Shape
from tallymark.data.parts.engines import dask_cluster, engine_of
from tallymark.data.parts.frames import Frame
from tallymark.data.parts.inputs import may_go_in_parts, needs_whole_series, open_inputs
from tallymark.data.parts.of_files import Files
from tallymark.data.parts.passes import DEFAULT_MEMORY
from tallymark.data.parts.source import InOnePart, Source, first_pass
from tallymark.data.parts.survey import Input, survey
from tallymark.data.tables.opening import open_tables, paths_in, refuse_repeats
from tallymark.data.tallies.blocks import source_of_tallies
from tallymark.data.tallies.stored import Stored, agreed
from tallymark.data.tallies.tally_file import is_tally, read_tally
from tallymark.tasks.results import Evaluation
from tallymark.tasks.task import Model

OF_PARTS = ("memory", "bins", "scheduler")
_BYTES_A_POOLED_ROW = 200


def of_periods(has_series: bool) -> tuple[str, ...]:
    """The options that a command without periods refuses. The dates of series put their rows in order, and so stay."""
    return ("every",) if has_series else ("time", "every", "date_order")


def stored_in(data: Any) -> list[Stored]:
    """Empty unless the data is tallies: files of them, or objects that hold one."""
    items = data if isinstance(data, list | tuple) else [data]
    if items and all(hasattr(type(item), "_stored") for item in items):
        return [item._stored for item in items]
    names = paths_in(data)
    if not (found := [name for name in names if is_tally(name)]):
        return []
    if others := [name for name in names if name not in found]:
        raise OptionError("tally_beside_rows", tally=found[0], file=others[0])
    refuse_repeats(names)
    return list(map(read_tally, names))


def reading_whole(data: Any, options: Options) -> Callable[[], Evaluation] | None:
    """For files that may go in chunks though nobody asked: a way to read them again, into memory."""
    names = paths_in(data)
    if not names or any(map(is_tally, names)) or any(getattr(options, name) for name in OF_PARTS):
        return None
    return partial(evaluate_any, data, replace(options, memory=sys.maxsize))


def evaluate_any(data: Any, options: Options) -> Evaluation:
    with evaluating_any(data, options, lasting=True) as result:
        return result


@contextmanager
def evaluating_any(data: Any, options: Options, lasting: bool) -> Iterator[Evaluation]:
    """A result that need not last is wanted for its rows, and so its files are never read in chunks."""
    with ExitStack() as cleanup:
        model, result = measure_any(data, options, cleanup, wants_rows=not lasting, for_report=lasting)
        yield with_rows(model, result, lasting)


def measure_any(
    data: Any, options: Options, cleanup: ExitStack, wants_rows: bool = False, for_report: bool = False
) -> tuple[Model, Evaluation]:
    """The input stays open until `cleanup`."""
    given, options = read_input(data, options, cleanup, wants_rows)
    if options.spare_rows is not None:
        _check_room(data, given.reading.rows_used or 0, options.spare_rows)
    # A pass over data in parts may be long, and whatever its reader leaves behind must be collected meanwhile.
    with collector_paused() if given.parts and given.parts.is_in_memory else nullcontext():
        model = task_for(given, options, cleanup).measure()
        return model, in_full(model, for_report)


def read_input(data: Any, options: Options, cleanup: ExitStack, wants_rows: bool = False) -> tuple[Input, Options]:
    """The input stays open until `cleanup`. The options that come back have what a matrix or a tally adds to them."""
    if options.matrix is not None:
        options.refuse(*OF_PARTS, beside="--matrix")
        return _of_matrix(data, options)
    workspace = cleanup.enter_context(Workspace())
    if tallies := stored_in(data):
        options = agreed(tallies, options)
        if options.every is not None and not tallies[0].shape.has_time:
            raise OptionError("tally_cannot_change", option="--every", source=tallies[0].reading.source)
        return _of_tallies(tallies, options, workspace), options
    options.check_dates()
    cleanup.enter_context(dask_cluster(options.scheduler))
    if wants_rows and not (engine_of(data) or engine_of(options.truth_file)):
        return survey(InOnePart(open_tables(data, options, workspace), workspace), options), options
    return survey(source_for(data, options, workspace), options), options


def source_for(data: Any, options: Options, workspace: Workspace, for_tally: bool = False) -> Source:
    """Rows are read whole if they fit in memory, and otherwise in parts. Tallies have `source_of_tallies`."""
    if options.cluster is not None and (for_tally or options.bins):
        raise OptionError("options_conflict", option="--cluster", other="tally" if for_tally else "--bins")
    own, truth = open_inputs(data, options, workspace)
    inputs = [own, *filter(None, [truth])]
    if may_go_in_parts(inputs, [options]) and not needs_whole_series(inputs, options):
        if truth is not None:
            if must_go_in_parts([own], truth, Lineup("side by side", [""], [options])):
                return with_truth_file(own, truth, options, workspace)
        elif isinstance(own, Frame) or (
            isinstance(own, Files) and (for_tally or options.bins or options.scheduler or not own.fit_in_memory())
        ):
            return own.source()
    return InOnePart((own.table, None if truth is None else truth.table), workspace)


def _check_room(data: Any, rows: int, spare_rows: int) -> None:
    """Before anything is measured, so that the refusal comes quickly."""
    if stored_in(data):
        raise OptionError("spare_rows_need_rows")
    if rows + spare_rows > MOST_ROWS_IN_WORKBOOK:
        code = "no_room_for_spare_rows" if rows > MOST_ROWS_IN_WORKBOOK else "too_many_spare_rows"
        raise OptionError(code, rows=rows, limit=MOST_ROWS_IN_WORKBOOK, most=MOST_ROWS_IN_WORKBOOK - rows)


def _of_matrix(data: Any, options: Options) -> tuple[Input, Options]:
    if data is not None:
        raise OptionError("matrix_beside_data")
    cells, labels, reading = read_matrix(options)
    options = replace(options, labels=labels)
    return Input.in_memory(cells, Shape(False, True, False, (), (), reading.weighted), reading, options), options


def _of_tallies(tallies: Sequence[Stored], options: Options, workspace: Workspace) -> Input:
    source, shape = source_of_tallies(tallies, options, workspace), tallies[0].shape
    size = sum(block.size for each in tallies for block in each.blocks) * max(len(shape.column_labels), 1)
    if options.bins or shape.is_regression or size * _BYTES_A_POOLED_ROW > (options.memory or DEFAULT_MEMORY):
        return survey(source, options)
    found = first_pass(source, options, _listed)
    whole = Batch.joining(sorted(found.state, key=lambda batch: batch.number))
    return Input.in_memory(whole, found.shape, found.reading, options)


def _listed(batch: Batch, _shape: Shape, _reading: Reading) -> list[Batch]:
    return [batch]
