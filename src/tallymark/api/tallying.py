"""A tally, as Python programs see it: counted now, added to others, and reported on later."""

from __future__ import annotations

import copy
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from tallymark.analysis.lookup import check_asked
from tallymark.analysis.reference import ShiftAlone, evaluate_against
from tallymark.api.report import Report
from tallymark.api.storing import store_chunk, together
from tallymark.core.errors import DataError, OptionError, errors_in
from tallymark.core.keywords import ReportKeywords
from tallymark.core.locks import ForkSafeLock
from tallymark.core.options import Options, checked_language, flag
from tallymark.core.text import Message, Notice
from tallymark.data import Reading, Workspace
from tallymark.data.files import Identity
from tallymark.data.numbers.styling import NumberRules
from tallymark.data.parts.chunks import MAY_BE_SCORE, Chunk, added, read_chunk
from tallymark.data.rows.set_columns import are_sets
from tallymark.data.tables.memory import MemoryTable, as_table
from tallymark.data.tables.vectors import Vectors
from tallymark.data.tallies.stored import SETTINGS, Stored, settings_in
from tallymark.data.tallies.tally_file import write_tally
from tallymark.data.whole import Whole
from tallymark.output.files import Streamed, write_outputs
from tallymark.output.json_report import FORMAT_VERSION, warnings_list
from tallymark.output.terminal import WIDTH, to_terminal
from tallymark.present.document import Document, Heading, Paragraph
from tallymark.present.frame import warning_blocks
from tallymark.present.provenance import about_reading

# The options that shape only the report.
OF_REPORT = (
    "metric",
    "beta",
    "undefined",
    "cost",
    "confidence",
    "auc_interval",
    "seed",
    "intervals",
    "title",
    "unit",
    "all",
)


# Batches are read side by side, and then added one at a time. The lock is not a part of any tally, so a tally can be
# pickled and copied.
_adding = ForkSafeLock()


@dataclass(frozen=True)
class _Counted:
    """All that a tally has counted. An update replaces it in one step, so whoever reads it needs no lock."""

    content: Stored | None = None
    # The account of batches in which no row could be used.
    unused: Reading = field(default_factory=lambda: Reading(Message("places.batches"), 0))
    batches: int = 0

    def with_batch(self, more: Stored | Reading) -> _Counted:
        """`more` is the batch's content, or only its account if it had no row to use."""
        if isinstance(more, Reading):
            return _Counted(self.content, added(self.unused, more), self.batches + 1)
        content = together([self.content, more], Options()) if self.content else more
        return _Counted(content, self.unused, self.batches + 1)


class Tally:
    """Counts batches as they come, and gives the report of them all.

        tally = Tally(positive="spam")
        for truth, score in batches:
            tally.update(truth, score)
        print(tally.report())

    The keywords are those of `evaluate`, but for the columns. Two tallies add with `+`. Several threads may
    use one tally at once.
    """

    def __init__(self, **options: Unpack[ReportKeywords]) -> None:
        with errors_in(options.get("lang")):
            self._options = Options.parse(options)
            for name, value in options.items():
                if value is not None and name not in (
                    *SETTINGS,
                    *OF_REPORT,
                    "task",
                    "separator",
                    "map",
                    "lang",
                    "every",
                    "date_order",
                ):
                    raise OptionError("option_not_for_command", option=flag(name), command="Tally")
        self._for_report = {name: value for name, value in options.items() if name in (*OF_REPORT, "lang")}
        self._counted = _Counted()
        self._inputs: set[Identity] = set()

    def update(
        self,
        truth: Any,
        score: Any = None,
        *,
        predicted: Any = None,
        probabilities: Any = None,
        count: Any = None,
        weight: Any = None,
        by: Any = None,
        time: Any = None,
    ) -> None:
        """Add a batch, whole or not at all. A `score` with a column for each class stands for `probabilities`."""
        with errors_in(self._options.lang), Workspace() as workspace:
            has_sets = self._has_sets(truth, predicted)
            if probabilities is None and _width(score) > 1:
                score, probabilities = None, score
            if (
                self._options.labels is None
                and _width(probabilities)
                and as_table(probabilities) is None
                and not has_sets
            ):
                probabilities = dict(enumerate(np.asarray(probabilities).T))
            columns = {
                "truth": truth,
                "score": score,
                "predicted": predicted,
                "probabilities": probabilities,
                "count": count,
                "weight": weight,
            }
            columns = {role: [each] if np.isscalar(each) else each for role, each in columns.items()}
            task = "multilabel" if has_sets else self._options.task or self._task(truth, predicted)
            options = replace(self._options, **columns, by=by, time=time, task=task, for_tally=True)
            table = MemoryTable({}, [])
            number = self._counted.batches
            table.title, table.rules = Message("places.batch", number=number + 1), NumberRules.of(options)
            chunk = read_chunk((number,), (table, None), options, Whole(keeps_words="always"), workspace)
            if chunk.batch is not None and self._options.task is None and predicted is not None and not has_sets:
                _account_for_task(chunk, options)
            more = chunk.reading if chunk.batch is None else store_chunk(chunk, options)
            with _adding:
                self._counted = self._counted.with_batch(more)

    def report(self, *, reference: Any = None, **options: Unpack[ReportKeywords]) -> Report:
        """That of all the rows so far. The keywords are those of `evaluate` that do not concern reading."""
        given = {**self._for_report, **options, "reference": reference}
        with errors_in(given.get("lang")):
            parsed = Options.parse(given)
            result = evaluate_against(copy.copy(self), parsed)
            # A tally always has its truth.
            assert not isinstance(result, ShiftAlone)
            check_asked(result)
            return Report(result, checked_language(parsed.lang), parsed.all, self._inputs)

    def save(self, *paths: str | os.PathLike[str]) -> None:
        """Write .tally files, which `evaluate` and `tally` take in place of rows."""
        with errors_in(self._options.lang):
            now = copy.copy(self)
            content = {".tally": lambda: Streamed(partial(write_tally, now._stored))}
            write_outputs([os.fspath(path) for path in paths], content, self._inputs)

    def to_dict(self) -> dict[str, Any]:
        """What `tallymark tally --json` prints."""
        with errors_in(self._options.lang):
            stored = self._stored
        reading = stored.reading
        return {
            "format_version": FORMAT_VERSION,
            "task": stored.shape.task,
            "rows": {"read": reading.rows_read, "used": reading.rows_used},
            "left_out": reading.left_out,
            "warnings": warnings_list(reading.notices, checked_language(self._options.lang)),
        }

    def to_text(self, *, width: int = WIDTH, colour: bool = False) -> str:
        """What was counted."""
        reading = self._stored.reading if self._counted.content else self._counted.unused
        title = Message("large.tallied", source=reading.source, rows=reading.rows_used)
        document: Document = [
            Heading(title),
            Paragraph(list(about_reading(reading)), attached=True),
            *warning_blocks(reading.notices),
        ]
        return to_terminal(document, checked_language(self._options.lang), width, colour)

    def __repr__(self) -> str:
        return self.to_text()

    def __add__(self, other: Tally) -> Tally:
        if not isinstance(other, Tally):
            return NotImplemented
        left, right = self._counted, other._counted
        total = copy.copy(self if left.content or self._settings else other)
        with errors_in(self._options.lang):
            sides = [(left.content, Message("places.left_tally")), (right.content, Message("places.right_tally"))]
            named = [
                replace(each, reading=replace(each.reading, source=name)) if not each.reading.files else each
                for each, name in sides
                if each
            ]
            # One that is still empty has nothing but its options to bring.
            waiting: dict[str, Any] = {}
            for tally, counted in ((other, right), (self, left)):
                if counted.content is None:
                    waiting |= tally._settings
            content = together(named, Options(**waiting)) if named else None
        total._counted = _Counted(content, added(left.unused, right.unused), left.batches + right.batches)
        total._inputs = self._inputs | other._inputs
        return total

    def __radd__(self, other: int) -> Tally:
        """For `sum`, which starts from 0."""
        return self + Tally() if other == 0 else NotImplemented

    @property
    def _stored(self) -> Stored:
        counted = self._counted
        if counted.content is None:
            raise DataError("empty_table", source=counted.unused.source)
        reading = added(counted.content.reading, counted.unused)
        if counted.batches:
            reading = replace(reading, source=counted.unused.source)
        return replace(counted.content, reading=reading)

    @property
    def _settings(self) -> dict[str, Any]:
        return settings_in(self._options)

    def _has_sets(self, truth: Any, predicted: Any) -> bool:
        """A later batch may happen to have one label in every row."""
        if content := self._counted.content:
            return content.shape.has_sets
        sides = (Vectors.of("", side) or _first_cells(side) for side in (truth, predicted) if side is not None)
        return are_sets(sides, self._options)

    def _task(self, truth: Any, predicted: Any) -> str | None:
        """A batch is too small to tell a score from a quantity, so here predictions with fractions are quantities."""
        if predicted is None:
            return None
        if (content := self._counted.content) and content.shape.is_regression:
            return "regression"
        sides = [np.asarray(side) for side in (truth, predicted)]
        return (
            "regression"
            if any(side.dtype.kind == "f" and (np.floor(side) < side).any() for side in sides)
            else "classification"
        )


def _account_for_task(chunk: Chunk, options: Options) -> None:
    """The user gave no task, so the report says what was assumed."""
    assert chunk.batch
    if options.task == "classification":
        chunk.reading.inferred.add("task")
        return
    truth = chunk.batch.numbers("truth")
    if ((truth == 0) | (truth == 1)).all():
        # `evaluate` would take these predictions for scores. Adding a batch with another true value drops the warning.
        chunk.reading.notices.append(Notice.of(MAY_BE_SCORE))


def _first_cells(values: Any) -> Sequence[str]:
    """Only of what can be read twice, and may hold lists."""
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if kind in "biuf" or isinstance(values, str) or not hasattr(values, "__getitem__") or np.isscalar(values):
        return ()
    return MemoryTable({"": values}, [""]).first_cells(0)


def _width(values: Any) -> int:
    """The number of columns; 0 for what is no matrix, which the reader will then judge."""
    try:
        return np.shape(values)[1] if np.ndim(values) == 2 else 0
    except ValueError:
        return 0


def holding(stored: Stored, options: Options, inputs: set[Identity]) -> Tally:
    tally = Tally(lang=options.lang, **stored.settings)
    tally._counted, tally._inputs = _Counted(stored), inputs
    return tally
