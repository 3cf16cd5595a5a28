"""What was read and what was inferred, in words."""

from collections.abc import Iterator, Sequence

from tallymark.analysis import Classification, Evaluation, Regression
from tallymark.core.text import Message, Notice
from tallymark.data.reading import FileAccount, Reading
from tallymark.present.document import Block, Heading, Paragraph, Text


def opening(result: Evaluation) -> Iterator[Block]:
    yield Heading(title(result))
    if sentences := list(provenance(result)):
        yield Paragraph(sentences, attached=True)


def warning_blocks(notices: Sequence[Notice]) -> Iterator[Block]:
    for index, notice in enumerate(notices):
        yield Paragraph([notice.message, f"[{notice.code}]"], "warning", attached=index > 0)


def title(result: Evaluation) -> Text:
    reading = result.reading
    if result.title:
        return result.title
    task = (
        Message("report.regression")
        if isinstance(result, Regression)
        else Message("report.classes", classes=result.classes.count)
    )
    if reading.rows_used is None:
        return Message("report.title_without_rows", source=reading.source, task=task)
    return Message("report.title", source=reading.source, rows=reading.rows_used, task=task)


def provenance(result: Evaluation) -> Iterator[Message]:
    reading = result.reading
    yield from _about_columns(reading)
    if reading.probability_columns:
        source = "predicted" in reading.columns or (isinstance(result, Classification) and result.threshold is not None)
        key = "probabilities" if source else "probabilities_alone"
        yield Message(f"report.{key}", labels=list(reading.probability_columns))
    yield from reading.notes
    if isinstance(result, Classification):
        yield from _about_classes(result)
    elif "task" in reading.inferred and not _has_other_grounds(reading):
        yield Message("report.regression_inferred")

    if reading.weighted:
        yield Message("report.weighted")
    elif "count" in reading.columns:
        yield Message("report.counted", total=result.total if isinstance(result, Regression) else result.support.sum())
    yield from _about_rows(reading)


def about_reading(reading: Reading) -> Iterator[Message]:
    """Where there is no result yet."""
    yield from (*_about_columns(reading), *reading.notes, *_about_rows(reading))


def _about_columns(reading: Reading) -> Iterator[Message]:
    yield from _about_files(reading)
    named = {role: name for role, name in reading.columns.items() if name is not None}
    for key, found in (("columns", False), ("columns_found", True)):
        parts = [
            Message(f"report.role.{role}", column=name)
            for role, name in named.items()
            if (role in reading.inferred) == found
        ]
        if parts:
            yield Message(f"report.{key}", parts=parts)


def _about_rows(reading: Reading) -> Iterator[Message]:
    if reading.left_out:
        reasons = [Message(f"report.left_out.{reason}", rows=rows) for reason, rows in reading.left_out.items()]
        yield Message("report.left_out.all", read=reading.rows_read, used=reading.rows_used, reasons=reasons)
    elif any(file.rows for file in reading.files):
        yield Message("report.left_out.none")


def _about_files(reading: Reading) -> Iterator[Message]:
    """Files that were read alike share a sentence."""
    alike: dict[tuple[object, ...], list[FileAccount]] = {}
    for file in reading.files:
        alike.setdefault((file.format, file.encoding, file.delimiter, file.sheet, file.header_row), []).append(file)
    for files in alike.values():
        key = "one" if len(alike) == 1 else "several"
        yield Message(f"report.file.{key}", files=[file.title for file in files], how=files[0].description())


def _about_classes(result: Classification) -> Iterator[Message]:
    inferred, label = result.reading.inferred, result.positive_label
    if label is not None:
        yield Message("report.positive_inferred" if "positive" in inferred else "report.positive", label=label)
    elif result.classes.count == 2:
        yield Message("report.no_positive")
    if result.classes.is_reversed and result.threshold is None:
        yield Message("report.low_scores")
    if result.threshold is not None:
        key = "threshold_default" if "threshold" in inferred else "threshold"
        yield Message(result.worded(f"report.{key}"), threshold=result.threshold, label=label)
    if result.classes.invalid is not None:
        yield Message("report.invalid", sign=result.classes.names[-1])


def _has_other_grounds(reading: Reading) -> bool:
    """Than fractions, for a regression. A saved tally does not keep its grounds."""
    is_saved = any(file.format == "tally" for file in reading.files)
    return is_saved or any("whole_quantities" in note.key for note in reading.notes)
