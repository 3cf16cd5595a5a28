"""What surrounds the answer of every command: its heading, the premises, the warnings and the footer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PureWindowsPath
from typing import Literal

from tallymark.analysis import Classification, Evaluation, Multilabel, Regression
from tallymark.core.labels.spelling import PAIRS
from tallymark.core.text import Message, Notice
from tallymark.data.roles.names import has_usual_name, place_named
from tallymark.present.document import Block, Heading, Paragraph, Text
from tallymark.present.provenance import premises, provenance

Command = Literal["evaluate", "explain", "check", "cutoff", "compare", "gate", "mistakes"]
# A class of such a name does not tell what was predicted.
_PLAIN_ANSWERS = {word for pair in PAIRS for word in pair} | {"positive", "pos", "y", "t"}


def framed(
    result: Evaluation, command: Command, blocks: Iterable[Block], notices: Sequence[Notice], everything: bool = False
) -> list[Block]:
    """The premises and the warnings come before all the numbers but those of a conclusion."""
    body = list(blocks)
    lead = [body.pop(0)] if isinstance(body[0], Paragraph) and body[0].style == "lead" else []
    before = [Paragraph(sentences)] if (sentences := list(premises(result))) else []
    footer = [Paragraph(account, "footer")] if (account := list(provenance(result))) else []
    return [*heading(result, command), *lead, *before, *warning_blocks(notices, everything), *body, *footer]


def heading(result: Evaluation, command: Command = "evaluate") -> list[Block]:
    return [Heading(title(result, command)), Paragraph([subtitle(result)], "note", attached=True)]


def warning_blocks(notices: Sequence[Notice], with_codes: bool = False) -> Iterator[Block]:
    for index, notice in enumerate(notices):
        code = [f"[{notice.code}]"] if with_codes else []
        yield Paragraph([notice.message, *code], "warning", attached=index > 0, on_page=[notice.in_brief])


def title(result: Evaluation, command: Command = "evaluate") -> Text:
    if result.title:
        return result.title
    subject = _subject(result)
    return Message(f"report.heading.{command}" + ("" if subject is None else "_of"), subject=subject)


def subtitle(result: Evaluation) -> Message:
    reading = result.reading
    task = (
        Message("report.regression")
        if isinstance(result, Regression)
        else Message(
            "sets.labels" if isinstance(result, Multilabel) else "report.classes", classes=result.classes.count
        )
    )
    source = without_folders(reading.source)
    if reading.rows_used is None:
        return Message("report.source.without_size", source=source, task=task)
    # The rows of a matrix are its classes, so what it counts are called cases.
    key = "rows" if "truth" in reading.columns else "cases"
    return Message(f"report.source.{key}", source=source, size=reading.rows_used, task=task)


def _subject(result: Evaluation) -> str | None:
    """What was predicted, if the name of the truth's column or of the positive class tells."""
    column = result.reading.columns.get("truth")
    if column and not _is_generic(column):
        return column
    label = result.positive_label if isinstance(result, Classification) else None
    return label if label and any(map(str.isalpha, label)) and label.lower() not in _PLAIN_ANSWERS else None


def _is_generic(column: str) -> bool:
    """A usual name for the truth, with or without a unit after it, or the mere place of a column."""
    is_place = len(column) <= 2 and place_named(column) is not None
    return is_place or has_usual_name(re.split(r"[,(\[]", column)[0], "truth")


def without_folders(source: Message) -> Message:
    """A report is sent to others, to whom the folders on its author's computer mean nothing."""
    if source.key == "places.file":
        # This kind of path is split at both kinds of slash.
        return Message(source.key, name=PureWindowsPath(str(source.details["name"])).name)
    details = {
        name: without_folders(detail) if isinstance(detail, Message) else detail
        for name, detail in source.details.items()
    }
    return Message(source.key, **details)
