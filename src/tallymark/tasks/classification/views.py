"""The scores as curves, charts and worked steps take them: every one, or where they are too many, by bands."""

from collections.abc import Callable

import numpy as np

from tallymark.catalogue.measures.rows import Rows
from tallymark.catalogue.scores import ClassScores, ScoreColumns
from tallymark.core.arrays import Floats
from tallymark.core.kernels import Coded, SortedScores
from tallymark.core.kernels.scores import sorted_by_code
from tallymark.core.options import Options
from tallymark.core.ranges import Sides, Values
from tallymark.data.parts.bins import edges_in_precision_of, edges_of

# The bands that the page's slider and charts get, where --bins was not given.
_BANDS_DRAWN = 1000


def scores_view(columns: ScoreColumns, support: Floats, sides: Sides | None, rows: Callable[[], Rows]) -> ClassScores:
    """The `sides` of one score are sorted already, and serve where the negatives are all of one class."""
    if sides is not None and np.count_nonzero(np.delete(support, columns.classes_by_column)) <= 1:
        return _of_sides(columns, support, sides)
    own = rows()
    return ClassScores.of(
        columns, sorted_by_code(Coded(own.truth, tuple(columns.names)), own.batch.scores, own.weights)
    )


def amounts_in_bands(columns: ScoreColumns, options: Options, side: Values) -> Floats:
    starts = edges_in_precision_of(side.numbers, _edges(columns, options), columns.is_reversed)
    cuts = np.append(side.numbers.searchsorted(np.sort(columns.oriented(starts))), len(side))
    passed = cuts if side.weights is None else np.append(0, np.cumsum(side.weights))[cuts]
    return np.diff(passed).astype(np.float64)


def bands_view(columns: ScoreColumns, support: Floats, amounts: Floats, options: Options) -> ClassScores:
    """`amounts` are by side and band."""
    starts = np.sort(columns.oriented(_edges(columns, options)))
    return _of_sides(columns, support, tuple(Values(starts[own > 0], own[own > 0]) for own in amounts))


def _edges(columns: ScoreColumns, options: Options) -> Floats:
    return edges_of(_BANDS_DRAWN, options.threshold, columns.is_reversed)


def _of_sides(columns: ScoreColumns, support: Floats, sides: Sides) -> ClassScores:
    (positive,) = columns.columns
    negative = int(np.where(np.arange(len(support)) == positive, -1, support).argmax())
    by_class = [SortedScores(sides[0].numbers[np.newaxis, :0])] * len(support)
    for index, side in zip((negative, positive), sides[::-1], strict=True):
        scores = side.as_sorted_scores()
        by_class[index] = scores.negated() if columns.is_reversed else scores
    return ClassScores.of(columns, by_class)
