"""Why a file may seem to lack a column: it has no header, it is a matrix, or it was read the wrong way."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from tallymark.core.errors import ColumnError, TallymarkError
from tallymark.core.labels import label_key, polarity
from tallymark.core.text import Message, Notice
from tallymark.data.numbers.numerals import is_numeral
from tallymark.data.roles.names import MAIN_ROLES, has_usual_name
from tallymark.data.tables.period_names import YEAR
from tallymark.data.tables.table import Table

_ABSENT = ("no_such_column", "no_such_column_near", "no_truth_column", "no_predictions_column")
_MOST_ROWS_OF_TRANSPOSED = 10
# How NumPy, Weka, H2O and R open a matrix that they print, and how Weka ends its first row.
_PRINTED_MATRIX = re.compile(r"(?i)\s*(?:array\()?\[\[|.*(?:confusion matrix|classified as)|[\d\s.]+ a = ")


@contextmanager
def hints_on(table: Table) -> Iterator[None]:
    try:
        yield
    except ColumnError as error:
        if error.code in _ABSENT and (hint := _hint(table)):
            error.message = Message("errors.with_hint", message=error.message, hint=hint)
            if hint.key not in ("errors.hint_reading", "errors.hint_text_reading"):
                # The columns' names are not what they seem, so none of them is a good answer.
                error.retry = {"no_header": True} if hint.key == "errors.hint_no_header" else {}
                error.other_answers = ()
            if hint.key == "errors.hint_matrix":
                error.offering({"data": None, "matrix": hint.details["name"]})
        raise


def check_header(table: Table, picks: Mapping[str, int]) -> list[Notice]:
    """Refuses a header in which the used columns' names are a row of data, as that row would be lost."""
    indices = list(picks.values())
    row = next((account.header_row for account in table.accounts()), None)
    if row is None or not indices or not all(_is_like_its_cells(table, index, indices) for index in indices):
        return []
    numbers = [name.strip() for name in table.names if is_numeral(name)]
    is_counting = any(numbers == [str(start + step) for step in range(len(numbers))] for start in (0, 1))
    words = [index for index, name in enumerate(table.names) if name.strip() and not is_numeral(name)]
    numbered = {role: str(table.first_column + index + 1) for role, index in picks.items()}
    without_header = {"no_header": True, **numbered}
    # pandas numbers its columns from 0, people name theirs by months and years, and a word over numbers is a name.
    is_header = (is_counting and numbers != ["1"]) or all(map(YEAR.fullmatch, numbers))
    if (numbers and is_header and all(is_numeral(table.names[at]) for at in indices)) or any(
        _holds_numbers(table.first_cells(index)) for index in words
    ):
        recurs = all(table.names[index].strip() in map(str.strip, table.first_cells(index)) for index in indices)
        notice = Notice.of("header_may_be_data", file=table.title, row=row)
        return [notice.offering(without_header)] if recurs and not words else []
    raise ColumnError("header_is_data", without_header, source=table.title, row=row)


def _is_like_its_cells(table: Table, index: int, indices: Sequence[int]) -> bool:
    name = table.names[index].strip()
    if is_numeral(name):
        return _holds_numbers(table.first_cells(index))
    if not name or (any(has_usual_name(name, role) for role in MAIN_ROLES) and polarity(name) is None):
        return False
    # A header that comes again, where files were joined, is no sign.
    header = tuple(table.names[at].strip() for at in indices)
    rows = {tuple(map(str.strip, cells)) for cells in zip(*map(table.first_cells, indices), strict=True)}
    return any(cells[indices.index(index)] == name and (cells != header or len(set(header)) == 1) for cells in rows)


def _holds_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_numeral, cells)) > len(cells)


def _hint(table: Table) -> Message | None:
    account = next(iter(table.accounts()), None)
    if account is None or account.header_row is None:
        return None
    names = [name for name in table.names if name.strip()]
    keys = {label_key(name) for name in names}
    if _PRINTED_MATRIX.match(" ".join(names)):
        return Message("errors.hint_matrix", name=account.name)
    # The rows may be broken too, but the missing column is the first thing to tell.
    with suppress(TallymarkError):
        first = table.head(next((index for index, name in enumerate(table.names) if name.strip()), 0))
        for column in (table.head(0), first):
            shared = keys & set(map(label_key, column.coded.present()))
            is_printed = any(map(_PRINTED_MATRIX.match, column.coded.present()))
            if (len(shared) > 1 and len(column) <= len(names) + 2) or (is_printed and len(names) == 1):
                return Message("errors.hint_matrix", name=account.name)
        if _names_roles_in_rows([*names[:1], *first.coded.present()]):
            return Message("errors.hint_transposed")
        if _is_refused_as_header(table):
            return Message("errors.hint_no_header", row=account.header_row)
    if account.encoding not in (None, "utf-8") or len(names) == 1 or account.header_row > 1:
        key = "hint_reading" if account.encoding is None else "hint_text_reading"
        return Message(f"errors.{key}", how=account.description())
    return None


def _names_roles_in_rows(cells: Collection[str]) -> bool:
    roles = {role for role in MAIN_ROLES for cell in cells if has_usual_name(cell, role)}
    return "truth" in roles and len(roles) > 1 and len(cells) <= _MOST_ROWS_OF_TRANSPOSED


def _is_refused_as_header(table: Table) -> bool:
    """Whether it would be, if the user named the columns that look most like data."""
    every = list(range(len(table.names)))
    try:
        check_header(table, {str(at): at for at in every[:20] if _is_like_its_cells(table, at, every[:20])})
    except ColumnError:
        return True
    return False
