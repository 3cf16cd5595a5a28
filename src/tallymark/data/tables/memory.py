"""Lists, NumPy arrays, and pandas, Polars and Arrow series and tables.

None of those libraries is imported here: an object of theirs is handled through its own methods. Integers with gaps
go through their library's dictionary encoding, never through floats, which would merge long ones.
"""

import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.core.errors import DataError
from tallymark.core.kernels import Coded
from tallymark.core.labels import spelling_of
from tallymark.core.text import Message
from tallymark.data.tables.column import Column, code_text, coded_as, coded_days
from tallymark.data.tables.table import HEAD_ROWS, Form, Table

_LARGEST_EXACT_INTEGER = 2**53


class MemoryTable(Table):
    def __init__(self, frame: Any, keys: Iterable[Any]) -> None:
        super().__init__()
        self._frame = frame
        self._keys = list(keys)
        self._columns: dict[int, Column] = {}
        self.names = [spelling_of(key) for key in self._keys]
        self.title = Message("places.table" if self._keys else "places.arrays")

    def values(self, index: int) -> Any:
        frame, key = self._frame, self._keys[index]
        match library_of(frame):
            case "pandas":
                return frame.iloc[:, index]
            case "pyarrow":
                return frame.column(index)
        return frame[key]

    def first_cells(self, index: int) -> list[str]:
        values = self.values(index)
        if library_of(values) == "pandas":
            values = getattr(values, "iloc", values)[:HEAD_ROWS]
        elif library_of(values) or isinstance(values, list | tuple) or np.ndim(values):
            values = values[:HEAD_ROWS]
        else:
            # An iterator can be read only once, so it is read whole and kept.
            values = self.read_as_spelled([(index, "either")])[0]
        coded = (values if isinstance(values, Column) else column_of(self.names[index], values)).coded
        return [coded.spellings[code] for code in coded.codes[:HEAD_ROWS].tolist()]

    def read_as_spelled(self, wanted: Sequence[tuple[int, Form]]) -> list[Column]:
        for index, _ in wanted:
            if index not in self._columns:
                self._columns[index] = column_of(self.names[index], self.values(index))
        return [self._columns[index] for index, _ in wanted]

    def read_dates(self, index: int) -> Column:
        return days_in(self.names[index], self.values(index)) or super().read_dates(index)


def days_in(name: str, values: Any) -> Column | None:
    """For values that are stored as timestamps: the day of each, in its own time zone."""
    kind = getattr(values, "dtype", getattr(values, "type", None))
    if not str(kind).lower().startswith(("datetime", "timestamp[")) or getattr(values, "ndim", 1) != 1:
        return None
    match library_of(values):
        case "pandas":
            values = getattr(values, "dt", values).tz_localize(None)
        case "polars":
            values = values.dt.date().to_numpy()
        case "pyarrow":
            values = values.cast("date32").to_numpy(zero_copy_only=False)
    return Column(name, coded_days(np.asarray(values, "datetime64[D]")))


def as_table(data: Any) -> MemoryTable | None:
    """None if the object has no named columns."""
    match library_of(data):
        case "pandas" if data.ndim == 2:
            return MemoryTable(data, data.columns)
        case "polars" if hasattr(data, "collect_schema"):
            # All columns at once: a lazy query may give its rows in another order each time it runs.
            frame = data.collect() if hasattr(data, "collect") else data
            return MemoryTable(frame, frame.columns)
        case "pyarrow" if hasattr(data, "column_names"):
            return MemoryTable(data, data.column_names)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return MemoryTable(data, data.dtype.names)
    return MemoryTable(data, data) if isinstance(data, Mapping) else None


def packages_of(value: object) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(value).__mro__}


def library_of(value: object) -> str | None:
    packages = packages_of(value)
    return next((name for name in ("pandas", "polars", "pyarrow") if name in packages), None)


def column_of(name: str, values: Any) -> Column:
    if isinstance(values, str | bytes | Set | Mapping) or not (
        hasattr(values, "__iter__") or hasattr(values, "__array__")
    ):
        raise DataError("not_a_column", name=name, kind=type(values).__name__)
    if table := as_table(values):
        if len(table.names) != 1:
            raise DataError("not_one_dimensional", name=name, shape=str((len(values), len(table.names))))
        values = table.values(0)
    match library_of(values):
        case "pandas":
            return Column(name, _from_pandas(name, values), index=getattr(values, "index", None))
        case "polars":
            return Column(name, _from_polars(name, values))
        case "pyarrow":
            return Column(name, _from_arrow(name, values))
    if hasattr(values, "__array__"):
        return Column(name, _from_numpy(name, values))
    return Column(name, _from_list(name, list(values)))


def in_another_order(first: Column, second: Column) -> bool:
    """Whether two pandas series have the same index in different orders, so that pairing by position is suspect."""
    index, other = first.index, second.index
    if index is None or other is None or index.equals(other):
        return False
    return bool(index.is_unique and index.nlevels == other.nlevels and index.isin(other).all())


def has_default_names(frame: Any) -> bool:
    """Whether a table was made from a bare array, so that its library numbered the columns."""
    if library_of(frame) == "pandas":
        return is_numbered(frame.columns)
    table = as_table(frame)
    return table is not None and table.names == [f"column_{index}" for index in range(len(table.names))]


def is_numbered(axis: Any) -> bool:
    return type(axis).__name__ == "RangeIndex" and axis.name is None


def _from_numpy(name: str, values: Any) -> Coded | NDArray[Any]:
    array = np.array(values.tolist(), object) if np.ma.is_masked(values) else np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise DataError("not_one_dimensional", name=name, shape=str(array.shape))
    if array.dtype.kind in "biuf":
        return array
    return _from_list(name, array.tolist())


def _from_list(name: str, values: list[Any]) -> Coded | NDArray[Any]:
    kinds = set(map(type, values))
    if any(map(_is_container, kinds)):
        # Rows of one value each, such as a network's outputs, are unwrapped. Longer ones are spelled as in a file.
        cells = [
            np.asarray(value, object) if _is_container(type(value)) else np.array([value], object) for value in values
        ]
        if any(cell.size != 1 for cell in cells):
            pairs = zip(values, cells, strict=True)
            return code_text(
                [str(cell.tolist()) if _is_container(type(each)) else spelling_of(each) for each, cell in pairs]
            )
        return _from_list(name, [cell.item() for cell in cells])
    if kinds <= {str}:
        return code_text(values)
    if len(kinds) == 1 and issubclass(kind := next(iter(kinds)), bool | int | float | np.bool_ | np.number):
        with suppress(OverflowError):
            if (array := np.array(values, np.int64 if kind is int else kind)).dtype.kind in "biuf":
                return array
    if kinds <= {int, float, np.float64, type(None)}:
        with suppress(OverflowError):
            array = np.array(values, np.float64)
            if int not in kinds or not (np.abs(array) >= _LARGEST_EXACT_INTEGER).any():
                return array
    return code_text(list(map(spelling_of, values)))


def _is_container(kind: type) -> bool:
    return issubclass(kind, list | tuple) or (hasattr(kind, "__array__") and not issubclass(kind, np.generic))


def _from_pandas(name: str, series: Any) -> Coded | NDArray[Any]:
    if series.dtype.kind == "O" and not str(series.dtype).startswith(("str", "category")):
        return _from_list(name, series.tolist())
    if series.dtype.kind == "f":
        return np.asarray(series.to_numpy(getattr(series.dtype, "numpy_dtype", None), na_value=np.nan))
    if series.dtype.kind in "biu" and not series.isna().any():
        return np.asarray(series.to_numpy())
    codes, distinct = series.factorize()
    return coded_as(codes + 1, [None, *distinct])


def _from_polars(name: str, series: Any) -> Coded | NDArray[Any]:
    polars, kind = sys.modules["polars"], series.dtype
    is_plain = kind == polars.Boolean or (kind.is_integer() and "128" not in str(kind))
    if kind.is_float() or (is_plain and not series.null_count()):
        return np.asarray(series.to_numpy())
    if not (kind.is_integer() or kind in (polars.String, polars.Categorical, polars.Enum)):
        return _from_list(name, series.to_list())
    text = series.cast(polars.String).fill_null("")
    distinct = text.unique()
    return Coded(text.cast(polars.Enum(distinct)).to_physical().to_numpy(), tuple(distinct))


def _from_arrow(name: str, array: Any) -> Coded | NDArray[Any]:
    types = sys.modules["pyarrow"].types
    array = array.combine_chunks() if hasattr(array, "combine_chunks") else array
    is_plain = types.is_integer(array.type) or types.is_boolean(array.type)
    if types.is_floating(array.type) or (is_plain and not array.null_count):
        return np.asarray(array.to_numpy(zero_copy_only=False))
    if is_plain or types.is_string(array.type) or types.is_large_string(array.type):
        array = array.dictionary_encode()
    if not types.is_dictionary(array.type):
        return _from_list(name, array.to_pylist())
    distinct = array.dictionary.to_pylist()
    return coded_as(array.indices.cast("int64").fill_null(len(distinct)).to_numpy(), [*distinct, None])
