"""Users' containers into arrays of numbers, and weights. Nothing here writes to its input."""

from collections.abc import Iterable, Mapping, Set, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.compat.parameters import Data, is_sparse
from tallymark.compat.problems import invalid
from tallymark.core.arrays import Floats


def read_array(values: Data, name: str) -> NDArray[Any]:
    """One or two dimensions, and not empty."""
    array = values if type(values) is np.ndarray else _converted(values, name)
    if array.ndim not in (1, 2):
        raise invalid(f"{name} must have one or two dimensions; it has {array.ndim}.")
    if not array.size:
        raise ValueError(f"{name} is empty.")
    if array.dtype.kind == "c":
        raise invalid(f"{name} holds complex numbers.")
    return array


def _converted(values: Data, name: str) -> NDArray[Any]:
    if isinstance(values, Set | Mapping):
        raise invalid(f"{name} is a {type(values).__name__}, which has no rows. Pass a list or an array.")
    if is_sparse(values):
        if values.shape[-1] == 1:
            raise invalid(f"{name} is a sparse column. Only multilabel indicators may be sparse.")
        return np.asarray(values.toarray())
    array = np.asarray(values)
    if not hasattr(values, "isna"):
        return array
    kinds = list(values.dtypes) if array.ndim == 2 else [values.dtype]
    if array.dtype.kind == "O" and all(kind.kind in "biuf" for kind in kinds):
        # pandas gives objects for nullable numbers, and for a frame whose columns are numbers of different kinds.
        return np.asarray(values.to_numpy(np.float64, na_value=np.nan))
    # scikit-learn reads nullable integers as floats, and so names their classes "1.0".
    # So it does with booleans in any of pandas' own types.
    mark = "construct_array_type" if array.dtype.kind == "b" else "numpy_dtype"
    is_nullable = array.dtype.kind in "biu" and any(hasattr(kind, mark) for kind in kinds)
    return array.astype(np.float64) if is_nullable and _fits_floats(array) else array


def _fits_floats(array: NDArray[Any]) -> bool:
    return bool(array.min(initial=0) > -(2.0**53) and array.max(initial=0) < 2.0**53)


def read_numbers(values: Data, name: str, *, from_text: bool = True) -> NDArray[Any]:
    """Integers stay as they are, since floats would tie long ones. The numbers may yet be NaN or infinite."""
    array = read_array(values, name)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind in "SU" and not from_text:
        raise invalid(f"{name} holds text, and must hold numbers.")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise invalid(f"{name} holds a value that is not a number: {error}") from None


def float_type(kinds: Iterable[object]) -> np.dtype[Any]:
    """The widest of NumPy's float types among these, or else float64."""
    floats = [kind for kind in kinds if isinstance(kind, np.dtype) and kind.kind == "f"]
    return np.result_type(*floats) if floats else np.dtype(np.float64)


def read_finite(values: Data, name: str, *, from_text: bool = True) -> NDArray[Any]:
    return require_finite(read_numbers(values, name, from_text=from_text), name)


def require_finite(array: NDArray[Any], name: str) -> NDArray[Any]:
    if array.dtype.kind == "f" and not (finite := np.isfinite(array)).all():
        row = int(np.nonzero(~finite)[0][0])
        raise ValueError(f"{name} holds NaN or infinity, first at position {row}.")
    return array


def flat(array: NDArray[Any], name: str) -> NDArray[Any]:
    if array.ndim == 2 and array.shape[1] != 1:
        raise ValueError(f"{name} must be one column; its shape is {array.shape}.")
    return array.reshape(-1)


def row_sum_range(matrix: NDArray[Any]) -> tuple[float, float]:
    sums = np.einsum("rc->r", matrix, dtype=np.float64, casting="same_kind")
    return float(sums.min()), float(sums.max())


def require_rows(rows: int, values: Sized, name: str) -> None:
    if len(values) != rows:
        raise ValueError(f"{name} has {len(values)} rows, and the truth has {rows}.")


def read_weights(sample_weight: Data, rows: int, *, or_column: bool = False) -> Floats | None:
    """Zero and negative weights pass, as they do in scikit-learn."""
    if sample_weight is None:
        return None
    weights = read_finite(sample_weight, "sample_weight")
    if weights.ndim != 1 and not or_column:
        raise ValueError(f"sample_weight must have one dimension; its shape is {weights.shape}.")
    require_rows(rows, flat(weights, "sample_weight"), "sample_weight")
    if not (weights.item(0) or weights.any()):
        raise ValueError("sample_weight is 0 in every row.")
    return weights.reshape(-1).astype(np.float64, copy=False)


def as_counts(amounts: Floats, sample_weight: Data) -> NDArray[Any]:
    """Integers where the weights are, unless the sums are too large to be exact."""
    is_whole = sample_weight is None or (np.asarray(sample_weight).dtype.kind in "biu" and _fits_floats(amounts))
    return amounts.astype(np.int64) if is_whole else amounts


def require_total(total: float) -> float:
    if total == 0:
        raise ZeroDivisionError("The weights add up to 0, so there is no mean.")
    return total
