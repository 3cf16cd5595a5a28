"""Which way an input goes: whole into memory, or in parts."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from tallymark.analysis.evaluation import evaluating, evaluation_of
from tallymark.analysis.in_parts import evaluate_pool, evaluate_surveyed, pooled_rows
from tallymark.analysis.results import Evaluation
from tallymark.core.batch import Batch
from tallymark.core.errors import OptionError
from tallymark.core.options import Options
from tallymark.data import Reading, Rows, Workspace, read_rows
from tallymark.data.joins.in_parts import must_go_in_parts, with_truth_file
from tallymark.data.joins.models import Lineup
from tallymark.data.parts.chunks import Shape
from tallymark.data.parts.engines import dask_cluster, engine_of
from tallymark.data.parts.frames import Frame
from tallymark.data.parts.inputs import may_go_in_parts, open_inputs
from tallymark.data.parts.limits import Size, refuse_too_large
from tallymark.data.parts.of_files import Files
from tallymark.data.parts.passes import DEFAULT_MEMORY
from tallymark.data.parts.source import InOnePart, InParts, Source, first_pass
from tallymark.data.parts.survey import survey
from tallymark.data.rows.rows import rows_in
from tallymark.data.tables.opening import paths_in, refuse_repeats
from tallymark.data.tallies.blocks import source_of_tallies
from tallymark.data.tallies.stored import Stored, agreed
from tallymark.data.tallies.tally_file import is_tally, read_tally

OF_PARTS = ("memory", "bins", "scheduler")
_BYTES_A_POOLED_ROW = 200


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
    if options.matrix is not None:
        options.refuse(*OF_PARTS, beside="--matrix")
    if tallies := stored_in(data):
        yield _of_tallies(tallies, agreed(tallies, options))
    elif options.matrix is not None or not (lasting or engine_of(data) or engine_of(options.truth_file)):
        with evaluating(data, options, lasting) as result:
            yield result
    else:
        with Workspace() as workspace, dask_cluster(options.scheduler):
            source = source_for(
                data,
                options,
                workspace,
            )
            if isinstance(source, InParts) or options.bins:
                yield evaluate_surveyed(survey(source, options), options)
            else:
                yield evaluation_of(*rows_in(source.tables, options, workspace), options, lasting)


def source_for(data: Any, options: Options, workspace: Workspace, for_tally: bool = False) -> Source:
    """Rows are read whole if they fit in memory, and otherwise in parts. Tallies have `source_of_tallies`."""
    if options.cluster is not None and (for_tally or options.bins):
        raise OptionError("options_conflict", option="--cluster", other="tally" if for_tally else "--bins")
    own, truth = open_inputs(data, options, workspace)
    if may_go_in_parts([own, *filter(None, [truth])], [options]):
        if truth is not None:
            if must_go_in_parts([own], truth, Lineup("side by side", [""], [options])):
                return with_truth_file(own, truth, options, workspace)
        elif isinstance(own, Frame) or (
            isinstance(own, Files) and (for_tally or options.bins or options.scheduler or not own.fit_in_memory())
        ):
            return own.source()
    return InOnePart((own.table, None if truth is None else truth.table), workspace)


def _of_tallies(tallies: Sequence[Stored], options: Options) -> Evaluation:
    size = sum(block.size for each in tallies for block in each.blocks) * max(len(tallies[0].shape.column_labels), 1)
    if not (
        options.bins
        or tallies[0].shape.is_regression
        or size * _BYTES_A_POOLED_ROW > (options.memory or DEFAULT_MEMORY)
    ):
        return evaluate_pool(*_judged_whole(tallies, options), options)
    with Workspace() as workspace:
        return evaluate_surveyed(survey(source_of_tallies(tallies, options, workspace), options), options)


def read_any(data: Any, options: Options, workspace: Workspace) -> tuple[Rows, Reading]:
    """Every row at once, from tallies too."""
    if not (tallies := stored_in(data)):
        return read_rows(data, options, workspace)
    if any(each.summary for each in tallies):
        raise OptionError("tally_lacks_scores", source=next(each for each in tallies if each.summary).reading.source)
    return pooled_rows(*_judged_whole(tallies, options), options)


def _judged_whole(tallies: Sequence[Stored], options: Options) -> tuple[Batch, Shape, Reading]:
    with Workspace() as workspace:
        found = first_pass(source_of_tallies(tallies, options, workspace), options, _listed)
    batch = Batch.joining(sorted(found.state, key=lambda batch: batch.number))
    refuse_too_large([Size.of(batch)], found.reading)
    return batch, found.shape, found.reading


def _listed(batch: Batch, _shape: Shape, _reading: Reading) -> list[Batch]:
    return [batch]
