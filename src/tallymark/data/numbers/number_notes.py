"""Tell how typed numbers were read, and ask where they could be read in two ways."""

from collections.abc import Sequence

from tallymark.core.errors import DataError
from tallymark.core.text import Message, Notice
from tallymark.data.numbers.numerals import NumberStyle
from tallymark.data.reading import Reading
from tallymark.data.tables.column import Column


def doubt_about(name: str, style: NumberStyle, classes_possible: bool = False) -> DataError:
    cell = style.doubtful_cell
    fraction, whole = (NumberStyle(mark, example=cell) for mark in (",." if "," in cell else ".,"))
    as_fraction, as_whole = ("comma", "point") if fraction.mark == "," else ("point", "comma")
    error = DataError(
        "formatted_numbers",
        column=name,
        value=cell,
        fraction=fraction.digits(cell).replace(".", fraction.mark),
        whole=whole.digits(cell),
        as_fraction=as_fraction,
        as_whole=as_whole,
        classes=Message("errors.hint_classes") if classes_possible else "",
    )
    as_classes = [{"task": "classification"}] if classes_possible else []
    return error.offering({"decimal": as_fraction}, {"decimal": as_whole}, *as_classes)


def refuse_doubt(column: Column, classes_possible: bool = False) -> None:
    if column.style.must_ask:
        raise doubt_about(column.name, column.style, classes_possible)


def account_for_styles(columns: Sequence[Column], reading: Reading) -> None:
    """`columns` are those that are used as numbers."""
    sure_marks = {column.style.mark for column in columns if column.style.evidence == "sure"}
    shown = set()
    for column in columns:
        style = column.style
        refuse_doubt(column)
        if style.evidence == "doubtful" and "," in sure_marks:
            raise doubt_about(column.name, style)
        if (
            style.evidence == "doubtful"
            and not sure_marks
            and any(file.delimiter not in (None, ",") for file in reading.files)
        ):
            notice = Notice.of("point_may_part_thousands", column=column.name, value=style.doubtful_cell)
            reading.notices.append(notice.offering({"decimal": "comma"}))
        if (
            style.example
            and (style.mark, style.unit) not in shown
            and (value := style.value(style.example)) is not None
        ):
            shown.add((style.mark, style.unit))
            reading.notes.append(
                Message("report.note.typed_number", column=column.name, cell=style.example, value=value)
            )
