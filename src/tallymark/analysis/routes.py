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
from tallymark.core.dataset import Dataset
from tallymark.core.errors import OptionError
from tallymark.core.options import Options, flag
from tallymark.core.text import Message
from tallymark.data import Reading, Rows, Workspace, read_rows
from tallymark.data.files import STANDARD_INPUT
from tallymark.data.parts.chunks import doubtful_words, read_chunk
from tallymark.data.parts.engines import dask_cluster, engine_of, frame_parts
from tallymark.data.parts.limits import Size, refuse_too_large
from tallymark.data.parts.local import LocalDataset
from tallymark.data.parts.of_files import Files
from tallymark.data.parts.passes import DEFAULT_MEMORY
from tallymark.data.parts.progress import Progress
from tallymark.data.parts.source import Source, refuse_unclear_task, survey
from tallymark.data.parts.summary import Summary
from tallymark.data.roles.needed import are_all_named
from tallymark.data.rows.rows import PartWords, rows_in
from tallymark.data.tables.opening import open_tables, paths_in, refuse_repeats
from tallymark.data.tallies.stored import Stored, agreed, source_of, whole_of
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
    elif options.matrix is not None or not (lasting or engine_of(data)):
        with evaluating(data, options, lasting) as result:
            yield result
    else:
        with Workspace() as workspace, dask_cluster(options.scheduler):
            source = source_for(data, options, workspace, may_be_whole=True)
            if isinstance(source, Source):
                yield evaluate_surveyed(survey(source, options), options)
            else:
                yield evaluation_of(*rows_in(source, options, workspace), options, lasting)


def source_for(data: Any, options: Options, workspace: Workspace, may_be_whole: bool) -> Any:
    """A `Source`; or else the open tables, where they are to be read whole."""
    engine, paths = engine_of(data), paths_in(data)
    asked = [name for name in OF_PARTS if getattr(options, name) is not None]
    if options.scheduler is not None and (STANDARD_INPUT in paths or not (paths or engine == "Dask")):
        raise OptionError("scheduler_needs_files")
    # These need every row at once.
    whole = [name for name in ("cluster", "truth_file") if getattr(options, name) is not None]
    if engine:
        options.refuse(*whole, "sheet", "encoding", "delimiter", "no_header", "rows", beside=engine)
        if not are_all_named(options):
            raise OptionError("values_beside_parts")
        return Source(Message("places.frame", engine=engine), partial(frame_parts, data))
    if options.cluster is not None and (asked or not may_be_whole):
        raise OptionError("options_conflict", option="--cluster", other=flag(asked[0]) if asked else "tally")
    is_chunked = bool(paths) and not whole and are_all_named(options)
    if not is_chunked and (refused := [name for name in asked if name != "bins"]):
        raise (
            OptionError("options_conflict", option=flag(refused[0]), other=flag(whole[0]))
            if whole
            else OptionError("option_needs_files", option=flag(refused[0]))
        )
    tables = open_tables(data, options, workspace)
    may_be_whole = may_be_whole and options.bins is None and options.scheduler is None
    if is_chunked:
        files = Files(tables[0], options, workspace)
        return tables if may_be_whole and files.fit_in_memory() else files.source()
    if may_be_whole:
        return tables

    def as_one_chunk(options: Options, words: PartWords) -> Dataset[Any]:
        return LocalDataset(
            lambda: iter([(read_chunk((), tables, options, words, workspace), 0.0)]), Progress(0, "en"), workspace
        )

    return Source(tables[0].title, as_one_chunk)


def _of_tallies(tallies: Sequence[Stored], options: Options) -> Evaluation:
    size = sum(block.size for each in tallies for block in each.blocks) * max(len(tallies[0].shape.column_labels), 1)
    if not (
        options.bins
        or tallies[0].shape.is_regression
        or size * _BYTES_A_POOLED_ROW > (options.memory or DEFAULT_MEMORY)
    ):
        batch, reading = _judged_whole(tallies, options)
        return evaluate_pool(batch, tallies[0].shape, reading, options)
    with Workspace() as workspace:
        return evaluate_surveyed(survey(source_of(tallies, options, workspace), options), options)


def read_any(data: Any, options: Options, workspace: Workspace) -> tuple[Rows, Reading]:
    """Every row at once, from tallies too."""
    if not (tallies := stored_in(data)):
        return read_rows(data, options, workspace)
    if any(each.summary for each in tallies):
        raise OptionError("tally_lacks_scores", source=next(each for each in tallies if each.summary).reading.source)
    batch, reading = _judged_whole(tallies, options)
    return pooled_rows(batch, tallies[0].shape, reading, options)


def _judged_whole(tallies: Sequence[Stored], options: Options) -> tuple[Batch, Reading]:
    shape, (batch, reading) = tallies[0].shape, whole_of(tallies, options, True)
    if gaps := {word.lower() for word in doubtful_words(batch, shape, options)[1]}:
        spellings = (
            text.strip().lower()
            for role in ("truth", "predicted")
            if role in batch.keys
            for text in batch.coded(role).spellings
        )
        batch, reading = whole_of(tallies, options, frozenset(spellings) - gaps)
    refuse_too_large([Size.of(batch)], reading)
    refuse_unclear_task(shape, Summary((), reading, batch), options)
    return batch, reading
