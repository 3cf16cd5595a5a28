"""JSON Lines, or a JSON list of records. Nested fields become columns such as result.score."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from tallymark.core.arrays import Integers
from tallymark.core.errors import DataError, FileError, TallymarkError
from tallymark.core.text import Message
from tallymark.data.files.conversion import FileTable
from tallymark.data.files.line_numbers import LineNumbers
from tallymark.data.files.request import Saved
from tallymark.data.files.text import SavedText

# DuckDB's own limit, in bytes.
LARGEST_RECORD = 16_777_216
_DEEPEST = 8


class Fields(list[tuple[str, object]]):
    """An object's fields as they stand: a dict would keep only the last of two with one name."""


class JsonFile(FileTable):
    def __init__(self, saved: Saved, text: SavedText) -> None:
        super().__init__(saved)
        self._text_file = text
        self._is_list = text.start.lstrip().startswith("[")
        with saved.path.open("rb") as file:
            if not text.is_plain or file.read(1) == b"\xef":
                self._path = text.copy(lines=False)
        self.account = replace(saved.account("json" if self._is_list else "jsonl"), encoding=text.encoding)
        if self._is_list:
            self._check_end()
        self._fields = self._paths()
        self.names = [".".join(path) for path in self._fields]

    @abstractmethod
    def _first_records(self) -> list[str]:
        """The text of each, up to `HEAD_ROWS`."""

    def row(self, position: int) -> Message:
        if self._is_list:
            return Message("places.record", record=position + 1)
        return Message("places.row", row=next(islice(self._lines(), position, None))[0])

    def row_numbers(self, positions: Integers) -> Integers:
        return self._line_numbers.at(positions)

    @cached_property
    def _line_numbers(self) -> LineNumbers:
        return LineNumbers.of([1] if self._is_list else (row for row, _ in self._lines()))

    def _failure(self, error: Exception) -> TallymarkError:
        if self._is_list:
            return FileError("broken_json", file=self.title)
        # A parser's own line numbers count from the start of a block.
        for row, line in self._lines():
            try:
                json.loads(line)
            except (ValueError, RecursionError):
                if line.strip() == "{":
                    return FileError("json_not_records", file=self.title)
                return FileError("broken_json", wording="broken_json_line", file=self.title, row=row)
        return FileError("broken_json", file=self.title)

    def _too_large(self) -> FileError:
        return FileError("record_too_large", file=self.title, limit=LARGEST_RECORD // 2**20)

    def _check_end(self) -> None:
        """DuckDB reads a list that was cut off after a comma without a word."""
        with self._path.open("rb") as file:
            file.seek(max(self._path.stat().st_size - 4096, 0))
            if not re.search(rb"\]\s*$", file.read()):
                raise FileError("broken_json", file=self.title)

    def _paths(self) -> list[tuple[str, ...]]:
        """The fields that the first records have."""
        texts = self._first_records()
        try:
            records = [json.loads(text, object_pairs_hook=Fields, parse_int=str) for text in texts]
        except (ValueError, RecursionError) as error:
            raise self._failure(error) from None
        if not records:
            raise DataError("empty_table", source=self.title)
        if not isinstance(first := records[0], Fields) or (
            len(records) == 1 and not self._is_list and any(isinstance(value, list) for _, value in first)
        ):
            raise FileError("json_not_records", file=self.title)
        paths: dict[tuple[tuple[str, ...], bool], None] = {}
        for record in records:
            if not isinstance(record, Fields):
                continue
            seen = set()
            for path in _leaves(record, ()):
                paths[path, path in seen] = None
                seen.add(path)
        if not paths:
            raise DataError("empty_table", source=self.title)
        return [path for path, _ in paths]

    def _lines(self) -> Iterator[tuple[int, str]]:
        with self._text_file.open() as file:
            lines = enumerate(self._text_file.lines(file, LARGEST_RECORD), 1)
            yield from ((row, line) for row, line in lines if line.strip())


def _leaves(fields: Fields, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for key, value in fields:
        if isinstance(value, Fields) and len(path) < _DEEPEST and not _is_spark_vector(value):
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key)


def _is_spark_vector(fields: Fields) -> bool:
    return {"type", "values"} <= {key for key, _ in fields} <= {"type", "values", "size", "indices"}
