"""Columns of labels into codes, and multilabel indicators into matrices.

Labels are compared as Python compares them: 1, 1.0 and True are one, and "1" is another.
"""

import reprlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.compat.inputs import read_array, require_finite
from tallymark.compat.parameters import Data
from tallymark.compat.problems import invalid
from tallymark.core.arrays import Integers, Mask
from tallymark.core.kernels.parallel import in_blocks

# The first rows usually show every class, which saves a pass to look for them.
_FIRST_ROWS = 1 << 14


@dataclass(frozen=True, eq=False)
class Labels:
    """Each row holds the index of its class. The classes are sorted, and each has a row."""

    codes: Integers
    classes: list[Any]

    def __len__(self) -> int:
        return len(self.codes)

    def rows_of(self, label: Any) -> Mask:
        if label not in self.classes:
            return np.zeros(len(self), bool)
        return np.equal(self.codes, self.classes.index(label))

    def indices_in(self, classes: Sequence[Any]) -> Integers:
        """Each row's index among `classes`."""
        return self.codes if classes == self.classes else self.class_places(classes)[self.codes]

    def class_places(self, classes: Sequence[Any]) -> Integers:
        """The indices of this column's classes among `classes`, which must name them all."""
        indices = indices_of(self.classes, classes)
        if unnamed := [label for label, place in zip(self.classes, indices, strict=True) if place < 0]:
            raise ValueError(f"y_true holds {reprlib.repr(unnamed)}, which labels does not name.")
        return indices

    def indicators(self, classes: Sequence[Any]) -> Mask:
        matrix = np.zeros((len(self), len(classes)), bool)
        matrix[np.arange(len(self)), self.indices_in(classes)] = True
        return matrix

    @property
    def has_usual_positive(self) -> bool:
        return set(self.classes) <= {0, 1} or set(self.classes) <= {-1, 1}


def indices_of(wanted: Sequence[Any], classes: Sequence[Any]) -> Integers:
    """−1 for one that is absent, and the last place of one that is repeated."""
    indices = {label: place for place, label in enumerate(classes)}
    return np.array([indices.get(label, -1) for label in wanted], np.intp)


def is_text(classes: Sequence[Any]) -> bool:
    return bool(classes) and isinstance(classes[0], str)


def listed(labels: Data) -> list[Any]:
    array = np.asarray(labels).ravel()
    # As Python objects, NumPy's dates would turn into integers or dates according to their unit.
    return list(array) if array.dtype.kind in "Mm" else array.tolist()


def require_positive(pos_label: Any, classes: Sequence[Any]) -> None:
    """Data with one class may lack the positive one; data with two may not."""
    if len(classes) > 1 and pos_label not in classes:
        raise ValueError(f"pos_label is {pos_label!r}, and the labels are {classes}. Pass one of them as pos_label.")


def column_classes(truth: Labels, labels: Data, columns: int) -> list[Any]:
    """The class of each column of scores."""
    classes = truth.classes if labels is None else listed(labels)
    if classes != sorted(set(classes)):
        raise ValueError("labels must be sorted and distinct, as the columns of y_score are.")
    if len(classes) != columns:
        raise invalid(f"y_score is for {columns} classes, and there are {len(classes)}. Name every class in labels.")
    return classes


def read_labels(values: Data, name: str) -> Labels:
    target = read_target(values, name)
    if not isinstance(target, Labels):
        raise ValueError(f"{name} must be one column of labels here; its shape is {target.shape}.")
    return target


def read_target(values: Data, name: str) -> Labels | NDArray[Any]:
    """A column of labels, or an indicator matrix with a column for each label."""
    if type(values) is not np.ndarray and (coded := _coded_by_library(values, name)) is not None:
        return coded
    array = read_array(values, name)
    if array.ndim == 2 and array.shape[1] > 1:
        return _indicators(array, name)
    return _coded(array.reshape(-1), name)


def _indicators(array: NDArray[Any], name: str) -> NDArray[Any]:
    if array.dtype.kind in "biuf":
        lowest, highest = float(require_finite(array, name).min()), float(array.max())
        is_plain = array.dtype.kind != "f" and highest - lowest <= 1
        if is_plain or (
            lowest.is_integer() and highest.is_integer() and ((array == lowest) | (array == highest)).all()
        ):
            return array
    raise ValueError(f"{name} has {array.shape[1]} columns, so it must be a multilabel indicator matrix of 0 and 1.")


def _coded_by_library(values: Data, name: str) -> Labels | None:
    """Text in a series is coded by the series' own methods, with no Python object for each row."""
    kind = getattr(values, "dtype", None)
    if hasattr(values, "factorize") and getattr(kind, "kind", "") in ("O", "U") and len(values):
        try:
            codes, distinct = values.factorize()
        except TypeError:
            raise _not_labels(name) from None
        if codes.min() < 0:
            raise _not_labels(name)
        return _in_order(codes, read_array(distinct, name), name)
    polars = sys.modules.get("polars")
    if polars and isinstance(values, polars.Series) and kind in (polars.String, polars.Categorical, polars.Enum):
        if values.null_count() or not len(values):
            raise _not_labels(name)
        text = values.cast(polars.String)
        for rows in (text.head(_FIRST_ROWS), text):
            classes = sorted(rows.unique())
            if not (coded := text.cast(polars.Enum(classes), strict=False)).null_count():
                return Labels(coded.to_physical().to_numpy(), classes)
    if isinstance(values, list) and values and isinstance(values[0], str) and set(map(type, values)) == {str}:
        return _coded_text(values, name)
    return None


def _in_order(codes: Integers, distinct: NDArray[Any], name: str) -> Labels:
    ordered = _coded(distinct, name)
    return Labels(ordered.codes.take(codes), ordered.classes)


def _coded(array: NDArray[Any], name: str) -> Labels:
    match array.dtype.kind:
        case "O" | "T":
            return _coded_text(array.tolist(), name)
        case "S" | "V":
            raise _not_labels(name)
        case "M" | "m" if np.isnat(array).any():
            raise _not_labels(name)
        case "b" | "i" | "u":
            return _coded_integers(array, array.dtype)
        case "f":
            with np.errstate(invalid="ignore"):
                whole = array.astype(np.int64)
            if not (whole == array).all():
                require_finite(array, name)
                raise ValueError(f"{name} holds continuous values, and this metric needs class labels.")
            return _coded_integers(whole, array.dtype)
    return Labels(*_searched(array, array.dtype))


def _coded_integers(array: NDArray[Any], kind: np.dtype[Any]) -> Labels:
    codes: Integers = np.empty(len(array), np.uint8)

    def narrow_block(rows: slice) -> tuple[int, int]:
        codes[rows] = block = array[rows]
        return int(block.min()), int(block.max())

    least, most = zip(*in_blocks(narrow_block, len(array)), strict=True)
    lowest, size = min(least), max(most) - min(least) + 1
    if size > 1 << 16:
        return Labels(*_searched(array, kind))
    if size > 1 << 8:
        codes = array.astype(np.uint16)
    # Narrowing and subtracting wrap around alike, so the narrow type holds the true differences.
    if lowest:
        codes -= lowest % 256**codes.itemsize
    steps: Sequence[int] = range(size)
    if size > 2 and not np.bincount(codes[:_FIRST_ROWS], minlength=size).all():
        present = np.zeros(size, bool)
        present[codes] = True
        if not present.all():
            steps, codes = np.flatnonzero(present).tolist(), (present.cumsum() - 1).astype(codes.dtype)[codes]
    as_given = {"b": bool, "f": float}.get(kind.kind, int)
    return Labels(codes, [as_given(lowest + step) for step in steps])


def _searched(array: NDArray[Any], kind: np.dtype[Any]) -> tuple[Integers, list[Any]]:
    classes = np.unique(array[:_FIRST_ROWS])
    codes = classes.searchsorted(array)
    if (unseen := classes.take(codes, mode="clip") != array).any():
        classes = np.union1d(classes, array[unseen])
        codes = classes.searchsorted(array)
    return codes, listed(classes.astype(kind))


def _coded_text(values: list[Any], name: str) -> Labels:
    try:
        distinct = set(values)
    except TypeError:
        raise _not_labels(name) from None
    if not all(isinstance(label, str) for label in distinct):
        raise _not_labels(name)
    indices = {label: place for place, label in enumerate(sorted(distinct))}
    codes = np.fromiter(map(indices.__getitem__, values), np.min_scalar_type(len(indices)), len(values))
    return Labels(codes, list(indices))


def _not_labels(name: str) -> Exception:
    return invalid(
        f"{name} must hold strings, or numbers in a numeric dtype, with none missing. "
        "Drop the missing rows, and convert bytes or objects with astype."
    )
