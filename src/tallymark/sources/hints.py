"""Why a file may seem to lack a column: it has no header, it is a matrix, or it was read the wrong way."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tallymark.errors import ColumnError, TallymarkError
from tallymark.labels import label_key
from tallymark.sources.numerals import is_numeral
from tallymark.sources.table import Table
from tallymark.text import Message

_ABSENT = ("no_such_column", "no_such_column_near", "no_truth_column", "no_predictions_column")


@contextmanager
def hints_on(table: Table) -> Iterator[None]:
    try:
        yield
    except ColumnError as error:
        if error.code in _ABSENT and (hint := _hint(table)):
            error.message = Message("errors.with_hint", message=error.message, hint=hint)
        raise


def _hint(table: Table) -> Message | None:
    account = table.account
    if account is None or account.header_row is None:
        return None
    names = [name for name in table.names if name.strip()]
    keys = {label_key(name) for name in names}
    # The rows may be broken too, but the missing column is the first thing to tell.
    with suppress(TallymarkError):
        first = table.head(next((place for place, name in enumerate(table.names) if name.strip()), 0))
        for column in (table.head(0), first):
            shared = keys & set(map(label_key, column.coded.present()))
            if len(shared) > 1 and len(column) <= len(names) + 2:
                return Message("errors.hint_matrix", name=account.name)
        if any(map(is_numeral, names)) or label_key(first.name) in map(label_key, first.coded.present()):
            return Message("errors.hint_no_header", row=account.header_row)
    if account.encoding not in (None, "utf-8") or len(names) == 1 or account.header_row > 1:
        key = "hint_reading" if account.encoding is None else "hint_text_reading"
        return Message(f"errors.{key}", how=account.description())
    return None
