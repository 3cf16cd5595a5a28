"""The records of a JSON file, parsed by the `json` module. Each value is spelled as DuckDB spells it."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from tallymark.data.files.json_file import LARGEST_RECORD, Fields, JsonFile
from tallymark.data.files.python_table import Block, PythonTable
from tallymark.data.tables.table import HEAD_ROWS

_DECODER = json.JSONDecoder(object_pairs_hook=Fields)
_BLANKS = " \t\r\n"
_OPENING, _CLOSING, _COMMA = (re.compile(f"[{_BLANKS}]*{mark}[{_BLANKS}]*") for mark in (r"\[", r"\]", ","))
# Between these sizes, a number is written without an exponent.
_LEAST_PLAIN, _MOST_PLAIN = 1e-6, 1e21


class PythonJson(JsonFile, PythonTable):
    def _first_records(self) -> list[str]:
        return [text for text, _ in islice(self._records(), HEAD_ROWS)]

    def _parsed(self) -> Iterator[Block]:
        records = self._records()
        while block := [record for _, record in islice(records, HEAD_ROWS)]:
            try:
                columns = _columns(block, self._fields)
                # An escape may stand for half of a character, which is no text.
                "".join(map("".join, columns)).encode()
            except (UnicodeError, RecursionError) as error:
                raise self._failure(error) from None
            yield Block(columns)

    def _records(self) -> Iterator[tuple[str, Any]]:
        """The text and the value of each."""
        try:
            with self._path.open(encoding="utf-8", newline="\n") as file:
                if self._is_list:
                    records = _items(file.read())
                else:
                    records = ((line, _DECODER.decode(line)) for line in file if not line.isspace())
                for record in records:
                    if len(record[0]) > LARGEST_RECORD:
                        raise self._too_large()
                    yield record
        except (ValueError, RecursionError) as error:
            raise self._failure(error) from None


def _items(text: str) -> Iterator[tuple[str, Any]]:
    """One by one, since all the records of a list at once would take many times the file's size."""
    end, before = 0, _OPENING.match(text)
    if before and _CLOSING.fullmatch(text, before.end()):
        return
    while before:
        value, end = _DECODER.raw_decode(text, before.end())
        yield text[before.end() : end], value
        before = _COMMA.match(text, end)
    if not _CLOSING.fullmatch(text, end):
        raise json.JSONDecodeError("The list does not end", text, end)


def _columns(records: list[Any], paths: Sequence[tuple[str, ...]]) -> list[list[str]]:
    """A record that lacks a field has an empty cell. Of two fields with one name, the first counts."""
    objects: dict[tuple[str, ...], list[dict[str, Any]]] = {}

    def values_at(path: tuple[str, ...]) -> list[Any]:
        if not path:
            return records
        parent, key = path[:-1], path[-1]
        if parent not in objects:
            objects[parent] = [dict(each[::-1]) if type(each) is Fields else {} for each in values_at(parent)]
        return [fields.get(key) for fields in objects[parent]]

    return [_cells(values_at(path)) for path in paths]


def _cells(values: list[Any]) -> list[str]:
    kinds = set(map(type, values))
    if kinds == {str}:
        return values
    # Python spells a number alike unless it has an exponent, or is "inf" or "nan".
    if kinds <= {int, float} and not re.search("[en]", "".join(texts := list(map(repr, values)))):
        return texts
    return [value if type(value) is str else "" if value is None else _spelled(value) for value in values]


def _spelled(value: Any) -> str:
    """As JSON with no spaces."""
    if type(value) is int:
        return str(value)
    if type(value) is float and math.isfinite(value):
        return _number(value)
    if type(value) is Fields:
        return "{" + ",".join(f"{_spelled(key)}:{_spelled(inner)}" for key, inner in value) + "}"
    if type(value) is list:
        return "[" + ",".join(map(_spelled, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def _number(value: float) -> str:
    digits, _, exponent = (text := repr(value)).partition("e")
    if not exponent:
        return text
    if not _LEAST_PLAIN <= abs(value) < _MOST_PLAIN:
        return f"{digits}e{int(exponent)}"
    return f"{Decimal(text):f}" + (".0" if abs(value) > 1 else "")
