"""Means of a term over the rows, from the same moments that the reports use."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tallymark.catalogue.definitions import mean
from tallymark.catalogue.kinds import Y
from tallymark.compat.inputs import require_total
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr
from tallymark.core.kernels import Moments


def over_rows(term: Expr, columns: Mapping[Expr, Any], weights: Floats | None, normalize: bool = True) -> float:
    """The weighted mean of the term, or without `normalize` its sum. Across matrices, a row's terms are added up."""
    width = max(column.shape[1] if np.ndim(column) == 2 else 1 for column in columns.values())
    flattened = {name: column.ravel() if np.ndim(column) == 2 else column for name, column in columns.items()}
    moments = Moments.of([mean(term)], flattened, weights if weights is None or width == 1 else weights.repeat(width))
    total = moments.sum_of(mean(term))
    if not normalize:
        return total
    return total / require_total(moments.weight / width if weights is None else float(weights.sum()))


def share_of(hits: NDArray[Any], weights: Floats | None, normalize: bool = True) -> float:
    return over_rows(Y, {Y: hits}, weights, normalize)


def weighted_mean(values: Floats, weights: NDArray[Any] | None) -> float:
    """Of a few results, such as one for each class or output."""
    with np.errstate(all="ignore"):
        if weights is None:
            return float(values.sum()) / len(values)
        return float((values * weights).sum()) / require_total(float(weights.sum()))
