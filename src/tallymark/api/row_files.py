"""The files that hold every listed row, for `mistakes` and for `compare`."""

from collections.abc import Callable, Iterable, Sequence

from tallymark.output.files import Contents
from tallymark.output.frames import to_csv
from tallymark.output.tidy import COLUMNS, Record
from tallymark.present.document import Text
from tallymark.present.wrong_rows import KEYS, column_title


def row_contents(records: Callable[[], Iterable[Record]], count: int, notes: Sequence[Text], lang: str) -> Contents:
    def workbook() -> bytes:
        # XlsxWriter loads only for those who want a workbook.
        from tallymark.output.workbook.row_list import row_workbook

        return row_workbook(records(), count, {key: column_title(key) for key in KEYS}, notes, lang)

    return {".csv": lambda: to_csv(records(), COLUMNS["mistakes"]), ".xlsx": workbook}
