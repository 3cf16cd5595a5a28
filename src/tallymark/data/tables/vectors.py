"""Cells that hold a list: a network's one output, a one-hot class, or every class's probability.

Position i stands for the class i, as in Spark and Keras, unless `--labels` names the positions.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tallymark.core.errors import DataError
from tallymark.core.kernels import Coded
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data.tables.column import Column
from tallymark.data.tables.memory import as_table, library_of

_LIST = re.compile(
    r"""(?s)\s*(?:\[.*\]|\{.*\}|\(\d+,\s*\[.*\]\)|\(['"].*\)|\(\)|(?:array|tensor|set|frozenset|\w+Vector)\(.*\))\s*"""
)
# What NumPy, PyTorch and Spark write around the numbers.
_WRAPPING = re.compile(r"np\.\w+|,\s*dtype=[\w.]+|^\s*(?:array|tensor|DenseVector)|[\[\](),]")
_SPARSE = re.compile(r"\s*\((\d+),\s*(\[[^\]]*\]),\s*(\[[^\]]*\])\)\s*")
# Spark's vector as Parquet and JSON keep it.
_FIELD = re.compile(r"""['"](size|indices|values)['"]:\s*(\[[^\]]*\]|\d+)""")
_LONGEST_VECTOR = 50_000


@dataclass(frozen=True, eq=False)
class Vectors:
    name: str
    # A row for each of the table's, with NaN where it has no such list. Indicators may be in a sparse matrix.
    cells: Any
    # Those of the columns, if it was a data frame.
    names: Sequence[str] = ()

    @classmethod
    def of(cls, name: str, values: Any) -> "Vectors | None":
        """None unless the values are a matrix of numbers with several columns."""
        table = as_table(values) if getattr(values, "ndim", 2) == 2 and library_of(values) else None
        if table and len(table.names) > 1:
            columns = [
                column.data for column in table.read_as_spelled([(at, "numbers") for at in range(len(table.names))])
            ]
            are_numbers = not any(isinstance(column, Coded) for column in columns)
            return cls(name, np.column_stack(columns), table.names) if are_numbers else None  # type: ignore[arg-type]
        is_matrix = (isinstance(values, np.ndarray) or hasattr(values, "tocsr")) and values.ndim == 2
        if not (is_matrix and values.shape[1] > 1 and values.dtype.kind in "biuf"):
            return None
        return cls(name, values.tocsr() if hasattr(values, "tocsr") else np.asarray(values))

    @property
    def is_sparse(self) -> bool:
        return hasattr(self.cells, "tocsr")

    @property
    def has_gaps(self) -> bool:
        return bool(self._stored.dtype.kind == "f" and np.isnan(self._stored).any())

    @cached_property
    def are_indicators(self) -> bool:
        stored = self._stored
        if stored.dtype.kind != "f":
            return bool(stored.min(initial=0) >= 0 and stored.max(initial=0) <= 1)
        return bool(((stored == 0) | (stored == 1) | np.isnan(stored)).all())

    @property
    def _stored(self) -> Any:
        return self.cells.data if self.is_sparse else self.cells

    @property
    def are_one_hot(self) -> bool:
        sums = self.cells.sum(axis=1)
        return self.are_indicators and bool(((sums == 1) | np.isnan(sums)).all())

    @property
    def have_fractions(self) -> bool:
        return bool((np.floor(self.cells) < self.cells).any())

    def labels(self, options: Options) -> list[str]:
        width = self.cells.shape[1]
        if options.labels and len(options.labels) == width:
            return list(options.labels)
        return list(self.names or map(str, range(width)))

    def as_classes(self, options: Options) -> Column:
        is_gap, labels = np.isnan(self.cells).any(axis=1), self.labels(options)
        codes = np.where(is_gap, len(labels), np.nan_to_num(self.cells).argmax(axis=1))
        return Column(self.name, Coded(codes, (*labels, "")))

    def as_numbers(self, position: int) -> Column:
        return Column(self.name, np.ascontiguousarray(self.cells[:, position]))


def looks_like_list(text: str) -> bool:
    return _LIST.fullmatch(text) is not None


def are_lists(cells: Iterable[str], named: Iterable[str]) -> bool:
    """Whether most of these cells are. Labels that the user `named` are labels, however they look."""
    texts = [text for text in cells if text.strip()]
    # Every piece of a file asks this, and one look for a bracket settles most columns.
    together = "".join(texts)
    if not any(bracket in together for bracket in "[{("):
        return False
    return 2 * sum(map(looks_like_list, texts)) > len(texts) and not any(map(looks_like_list, named))


def vectors_in(column: Column) -> Vectors | None:
    """None unless the column's lists hold numbers, and as many in every row."""
    coded = column.coded
    parsed = [_numbers_in(text) if looks_like_list(text) else [] for text in coded.spellings]
    lists = [numbers for text, numbers in zip(coded.spellings, parsed, strict=True) if looks_like_list(text)]
    if None in lists or len(widths := {len(numbers or ()) for numbers in lists}) != 1 or widths == {0}:
        return None
    gap = [np.nan] * widths.pop()
    return Vectors(column.name, np.array([numbers or gap for numbers in parsed], np.float64)[coded.codes])


def refuse_lists(column: Column, source: Message, options: Options) -> None:
    """A label in brackets is still one label. So is any text, once the user has said that it holds classes."""
    several = (text for text in column.coded.present() if looks_like_list(text) and _has_not_one_item(text))
    if (example := next(several, None)) is not None and options.task != "classification":
        wording = "records_in_cells" if "{" in example[:2] else "lists_of_labels"
        error = DataError("not_one_dimensional", None, wording, source=source, column=column.name, value=example)
        raise error.offering(*([{"task": "multilabel"}] if wording == "lists_of_labels" else []))


def _has_not_one_item(text: str) -> bool:
    inside = re.sub(r"""'[^']*'|"[^"]*\"""", "x", text.strip()[1:-1]).strip(" ,")
    return not inside or "," in inside or bool(re.fullmatch(r"(?:(?:x|[-+\d.e]+)\s+)+(?:x|[-+\d.e]+)", inside))


def _numbers_in(text: str) -> Sequence[float] | None:
    try:
        if sparse := _SPARSE.fullmatch(text):
            return _dense(*sparse.groups())
        if not text.lstrip().startswith("{"):
            return _listed(text)
        fields = dict(_FIELD.findall(text))
        return (
            _dense(fields["size"], fields["indices"], fields["values"])
            if "size" in fields
            else _listed(fields["values"])
        )
    except (ValueError, LookupError):
        return None


def _listed(text: str) -> list[float]:
    return list(map(float, _WRAPPING.sub(" ", text).split()))


def _dense(size: str, indices: str, values: str) -> list[float] | None:
    if int(size) > _LONGEST_VECTOR:
        return None
    numbers = [0.0] * int(size)
    for index, value in zip(_listed(indices), _listed(values), strict=True):
        numbers[int(index)] = value
    return numbers
