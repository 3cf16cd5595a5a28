"""Rows as a table for people, and as records for programs: the mistakes of one model, or the changes between two."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tallymark.analysis import Classification, Evaluation, Regression
from tallymark.analysis.changed_rows import BEFORE, ChangedRows
from tallymark.analysis.worst_rows import WrongRow
from tallymark.catalogue.results import Value
from tallymark.core.text import Message
from tallymark.present.document import Block, Paragraph, Text, TextTable, number

LISTED = 10
# Those of the records that a list of rows may have.
KEYS = ("model", "change", "row", "file", "truth", BEFORE, "predicted", "score", "error", "slices")
_LONGEST_CELL = 80


def record_of(row: WrongRow, result: Evaluation) -> dict[str, Any]:
    """As JSON has it. The error is the prediction less the truth."""
    error = row.predicted - row.truth if isinstance(result, Regression) else None
    return {
        "row": row.row,
        "file": row.source,
        "truth": row.truth,
        "predicted": row.predicted,
        "score": Value(row.score).finite,
        "error": Value(error).finite,
        "shown": dict(zip(result.reading.carried.shown, row.shown, strict=True)),
    }


def row_table(records: Sequence[Mapping[str, Any]], result: Evaluation, keys: Sequence[str]) -> TextTable:
    """A column that is empty throughout is left out. The shown columns come last."""
    keys = [key for key in ("file", "row", *keys) if any(record[key] not in (None, []) for record in records)]

    def cell(key: str, value: Any) -> Text:
        if key == "row" or isinstance(value, list):
            return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        if isinstance(value, str):
            return value if len(value) <= _LONGEST_CELL else f"{value[: _LONGEST_CELL - 1]}…"
        return "" if value is None else number(value)

    rows = [
        [*(cell(key, record[key]) for key in keys), *(cell("", text) for text in record["shown"].values())]
        for record in records
    ]
    numeric = [at for at, key in enumerate(keys) if any(isinstance(record[key], int | float) for record in records)]
    return TextTable([*map(column_title, keys), *result.reading.carried.shown], rows, numeric, wraps_headers=True)


def column_title(key: str) -> Message:
    return Message(f"mistakes.column.{key}")


def about_numbering(result: Evaluation) -> Message:
    formats = {file.format for file in result.reading.files if file.option == "data"}
    kind = "positions" if not formats else "records" if formats <= {"parquet", "json"} else "lines"
    return Message(f"mistakes.numbering.{kind}")


def changed_records(rows: Iterator[WrongRow], result: Evaluation) -> Iterator[dict[str, Any]]:
    return (record_of(row, result) | {BEFORE: row.more[BEFORE]} for row in rows)


def changed_blocks(result: Evaluation, names: Sequence[str], changed: Sequence[ChangedRows]) -> Iterator[Block]:
    """`names` are those of the models, from the first."""
    task = "classes" if isinstance(result, Classification) else "values"
    for name, own in zip(names[1:], changed, strict=True):
        counts = {"broken": own.broken.count, "mended": own.mended.count}
        yield Paragraph([Message(f"mistakes.changed.{task}.counts", a=names[0], b=name, **counts)], "lead")
        for kind, rows in own._asdict().items():
            if records := list(changed_records(rows.first(LISTED), result)):
                yield Paragraph([Message(f"mistakes.changed.{task}.{kind}", b=name)])
                yield row_table(records, result, ("truth", BEFORE, "predicted", "score"))
    if changed:
        yield Paragraph(
            [about_numbering(result), Message("mistakes.all_in_a_file")], "note", on_page=[about_numbering(result)]
        )
