"""The answer of `mistakes`, as Python programs see it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tallymark.analysis import Regression
from tallymark.analysis.mistakes import SLICES, MistakesFound
from tallymark.api.readable import Readable
from tallymark.api.row_files import row_contents
from tallymark.core.text import Message
from tallymark.data.files import Identity
from tallymark.output.files import Contents
from tallymark.output.tidy import Json, Record, Tables, flat, with_shown
from tallymark.present.frame import framed
from tallymark.present.mistakes import mistake_blocks, mistake_records, numbered_slice, search_notes, slice_records
from tallymark.present.wrong_rows import about_numbering


@dataclass(frozen=True, kw_only=True)
class Mistake:
    """One wrong row. `row` is its number as an editor shows it or, in a table in memory, its position from 0."""

    row: int
    # Where the input is several files or partitions, the one that has the row.
    file: str | None
    truth: str | float
    predicted: str | float
    score: float | None
    # For a regression, the prediction less the truth.
    error: float | None
    shown: dict[str, str]
    # The weak slices that it is in, numbered from 1.
    slices: list[int]


@dataclass(frozen=True, kw_only=True)
class Slice:
    """Rows on which the model is worse than on the others. `where` has a value, or the lowest and the highest."""

    where: dict[str, Any]
    text: str
    rows: int
    metric: str
    label: str | None
    value: float
    others: float
    p_value: float
    is_of_class_mix: bool


class Mistakes(Readable):
    """Made by `mistakes`. Print it to read it."""

    def __init__(
        self, found: MistakesFound, top: int, confidence: float, lang: str, inputs: set[Identity], everything: bool
    ) -> None:
        result, blocks = found.result, mistake_blocks(found, top, confidence)
        super().__init__(result, framed(result, "mistakes", blocks, result.notices, everything), lang, inputs)
        self._found, self._top, self._confidence = found, top, confidence

    @property
    def worst(self) -> list[Mistake]:
        """As many as `top` asked for. `to_frame` has them all."""
        return [Mistake(**record) for record in mistake_records(self._found, self._top)]

    @property
    def slices(self) -> list[Slice]:
        return [Slice(**record) for record in slice_records(self._found, self._lang)]

    def _findings(self, lang: str) -> dict[str, Any]:
        found = self._found
        return {
            "confidence": self._confidence,
            "mistakes": found.worst.count,
            "worst": list(mistake_records(found, self._top)),
            "slices": list(slice_records(found, lang)),
            "searched": list(found.search.searched),
            "passed_over": dict(found.search.passed_over),
        }

    def _tables(self, document: Json) -> Tables:
        def slices() -> Iterator[Record]:
            return (flat({key: each[key] for key in each if key != "where"}) for each in document["slices"])

        return {"mistakes": self._rows, "slices": slices, "worst": lambda: self._rows(self._top)}

    def _scalars(self, document: Json, everything: bool) -> Json:
        return {"mistakes": document["mistakes"], "slices": len(document["slices"])}

    def _rows(self, count: int | None = None) -> Iterator[Record]:
        found = self._found
        empty = [] if found.worst.has_sources else ["file"]
        empty += ["score"] if found.sureness.by in ("error", "labels", "none") else []
        empty += [] if isinstance(found.result, Regression) else ["error"]
        return with_shown(mistake_records(found, count), [*empty, *([] if found.search.slices else [SLICES])])

    def _contents(self, lang: str) -> Contents:
        found = self._found
        notes = [Message(f"mistakes.order.{found.sureness.by}"), about_numbering(found.result)]
        notes += (numbered_slice(found, index) for index in range(len(found.search.slices)))
        notes += [*search_notes(found, self._confidence), *(notice.message for notice in self._notices)]
        return {**super()._contents(lang), **row_contents(self._rows, found.worst.kept, notes, lang)}
