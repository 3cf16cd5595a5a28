"""What the data sheet of a classification holds: the rows themselves or, past a limit, grouped counts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from tallymark.analysis import Classification
from tallymark.analysis.thresholds import Sweep, reaching
from tallymark.catalogue.scores import ClassScores
from tallymark.core.arrays import Floats, Integers
from tallymark.core.errors import DataError, OptionError
from tallymark.core.kernels import SortedScores
from tallymark.core.options import MOST_ROWS_IN_WORKBOOK
from tallymark.core.prices import OUTCOME_NAMES, price_role
from tallymark.core.text import Message
from tallymark.output.workbook.book import LARGEST, words
from tallymark.output.workbook.digits import held_scores

# Each probability brings two formulas, and each row's label is compared with every class.
MOST_PROBABILITIES, MOST_PROBABILITY_COLUMNS = 50_000, 1000
MOST_ROWS_TIMES_CLASSES = 5_000_000
MOST_CLASSES_IN_TYPED_MATRIX = 200
_QUANTILES = 1000
# A list of classes has room for a few more, and for a dozen in all unless each brings a column of probabilities.
_SPARE_CLASSES, _USUAL_ROOM = 3, 12


@dataclass(frozen=True, eq=False)
class Cases:
    form: Literal["rows", "groups", "bands"]
    # Places of classes.
    truth: Integers
    predicted: Integers | None
    amounts: Floats | None
    # A line for each of `scored`, the classes that have a column. They are oriented: each grows with its class.
    scores: Floats
    scored: tuple[int, ...] = ()
    # For each outcome that is priced by a column: its values, or for grouped lines their means.
    prices: Mapping[str, Floats] = field(default_factory=dict)


def cases_of(result: Classification) -> tuple[Cases | None, list[Message]]:
    """The data, if it has any place in the workbook, and what to say where that is not all of the rows."""
    if has_threshold(result) and result.classes.count < 2:
        raise DataError("other_class_is_unknown", label=result.classes.names[0])
    rows, scores, confusion = result.rows, result.scores, result.confusion
    limit, any_scores = _limit_passed(result), result.scores or result.bands
    threshold = any_scores.oriented(result.threshold) if any_scores and result.threshold is not None else None
    if rows and not limit:
        scored = tuple(sorted(scores.columns, key=scores.columns.__getitem__)) if scores else ()
        lines = scores.oriented(rows.model) if scores else rows.model
        cases = Cases("rows", rows.truth.astype(np.int64), rows.predicted, rows.weights, lines, scored)
        columns = result.prices.columns if result.prices else {}
        cases = replace(cases, prices={outcome: rows.further[price_role(outcome)] for outcome in columns})
    elif scores and result.classes.positive in scores.columns and np.count_nonzero(result.support) <= 2:
        cases = _grouped_scores(scores, result.classes.positive, threshold)
    elif result.bands and result.classes.positive is not None:
        cases = _of_bands(result.bands, result.classes.positive)
    elif (
        confusion
        and not result.price_sums
        and confusion.size > MOST_CLASSES_IN_TYPED_MATRIX
        and _fits(len(confusion.amounts), confusion.size)
    ):
        cells = confusion.rows, confusion.columns, confusion.amounts
        cases = Cases("groups", *cells, scores=np.empty((0, len(confusion.amounts))))
    else:
        return None, [limit, words("held.counts")] if limit else []
    if cases.form != "rows" and result.price_sums:
        cases = replace(cases, prices=_mean_prices(result, cases))
    held, notes = held_scores(cases.scores, threshold)
    grouping = [] if cases.form == "rows" else [*([limit] if limit else []), words(f"held.{cases.form}")]
    if cases.form == "bands" and has_threshold(result):
        grouping.append(words("held.band_threshold"))
    return replace(cases, scores=held), [*grouping, *notes]


def _mean_prices(result: Classification, cases: Cases) -> dict[str, Floats]:
    """Each line has the rows of one class, from its own score up to that of the line before."""
    positive = result.classes.positive
    assert result.prices
    assert positive is not None
    assert cases.amounts is not None
    ranked, sweep = Sweep.of_class(result, positive)
    layers = dict(zip(OUTCOME_NAMES, (side for each in sweep.layers[:2] for side in (each.tp, each.fp)), strict=True))
    found: dict[str, Floats] = {}
    for outcome in result.prices.columns:
        lines = np.flatnonzero((cases.truth == positive) == (outcome in ("tp", "fn")))
        sums = np.zeros(len(cases.truth))
        sums[lines] = np.diff(layers[outcome][reaching(ranked, cases.scores[0][lines])], prepend=0)
        found[outcome] = sums / cases.amounts
    return found


def room_for_classes(result: Classification, spare_rows: int) -> int:
    """How many classes a workbook with spare rows takes. It is refused if it cannot hold every row."""
    classes, rows = result.classes, (result.reading.rows_used or 0) + spare_rows
    has_columns = bool(result.scores and len(result.scores.columns) > 1)
    # A single score, like the summary of a positive class and one other, leaves no place for more classes.
    if classes.positive is not None and (classes.count == 2 or (result.scores and not has_columns)):
        most = classes.count
    else:
        most = max(classes.count + _SPARE_CLASSES, 0 if has_columns else _USUAL_ROOM)
    for room in range(most, classes.count - 1, -1):
        if not (limit := _limit_on(rows, room, room if has_columns else 0)):
            break
    else:
        raise OptionError("spare_rows_past_limit", limit=limit)
    return room


def has_threshold(result: Classification) -> bool:
    """Whether the matrix comes from one, or would if one were given."""
    return bool(result.scores or result.bands) and (result.threshold is not None or result.confusion is None)


def too_many_rows(rows: int) -> Message:
    return words("limit.rows", rows=rows, limit=MOST_ROWS_IN_WORKBOOK)


def _fits(rows: int, classes: int) -> bool:
    return rows <= MOST_ROWS_IN_WORKBOOK and rows * classes <= MOST_ROWS_TIMES_CLASSES


def _limit_passed(result: Classification) -> Message | None:
    if "truth" not in result.reading.columns:
        return None
    columns = len(result.scores.columns) if result.scores else 0
    return _limit_on(result.reading.rows_used or 0, len(result.classes.names), columns)


def _limit_on(rows: int, classes: int, columns: int) -> Message | None:
    if rows > MOST_ROWS_IN_WORKBOOK:
        return too_many_rows(rows)
    if rows * columns > MOST_PROBABILITIES or columns > MOST_PROBABILITY_COLUMNS:
        limits = {"limit": MOST_PROBABILITIES, "most_columns": MOST_PROBABILITY_COLUMNS}
        return words("limit.probabilities", numbers=rows * columns, columns=columns, **limits)
    return (
        None
        if _fits(rows, classes)
        else words("limit.classes", rows=rows, classes=classes, limit=MOST_ROWS_TIMES_CLASSES)
    )


def _grouped_scores(scores: ClassScores, positive: int, threshold: float | None) -> Cases:
    """A line for each class and score, highest first; or for each class and band, with its lowest and highest score."""
    sides = {index: line for index, line in enumerate(scores.oriented_lines(positive)) if len(line)}
    changes = {index: side.values[0, 1:] != side.values[0, :-1] for index, side in sides.items()}
    is_exact = sum(1 + np.count_nonzero(changed) for changed in changes.values()) <= MOST_ROWS_IN_WORKBOOK
    edges = None if is_exact else _edges(list(sides.values()), threshold)
    truth, amounts, ends = [], [], []
    for index, side in sides.items():
        values = side.values[0]
        cuts = np.flatnonzero(changes[index]) + 1 if edges is None else values.searchsorted(edges)
        bounds = np.unique(np.concatenate([[0], cuts, [len(values)]]))
        truth.append(np.full(len(bounds) - 1, index))
        amounts.append(np.diff(bounds) if side.weights is None else np.add.reduceat(side.weights[0], bounds[:-1]))
        ends.append(np.stack([values[bounds[:-1]], values[bounds[1:] - 1]]))
    lines = np.concatenate(ends, axis=1)
    if edges is not None:
        # A band's start stands for all its scores, in both classes alike.
        starts = np.append(lines[0].min(), edges).astype(lines.dtype)
        lines[0] = starts[edges.searchsorted(lines[0], side="right")]
    order = np.argsort(-lines[0], kind="stable")
    return Cases(
        "groups" if is_exact else "bands",
        np.concatenate(truth)[order],
        None,
        np.concatenate(amounts).astype(np.float64)[order],
        lines[: 1 if is_exact else 2, order],
        (positive,),
    )


def _of_bands(bands: ClassScores, positive: int) -> Cases:
    """Of data that came in parts. A band's highest score is unknown, so the next band's start stands for it."""
    cases = _grouped_scores(bands, positive, None)
    starts = np.unique(cases.scores[0])
    following = np.append(starts, np.inf)[starts.searchsorted(cases.scores[0], "right")]
    highest = following * (1 - np.sign(following) * 1e-12) - 1e-300
    return replace(cases, form="bands", scores=np.stack([cases.scores[0], highest]))


def _edges(sides: list[SortedScores], threshold: float | None) -> Floats:
    """Round numbers, such as people type for a threshold, and more of them where the scores crowd."""
    samples = np.concatenate([side.values[0, :: math.ceil(len(side) / _QUANTILES)] for side in sides])
    finite = np.sort(samples[np.abs(samples.astype(np.float64)) < LARGEST]).astype(np.float64)
    edges = [float(f"{score:.3g}") for score in finite.tolist()] + ([] if threshold is None else [threshold])
    low, high = finite[[len(finite) // 100, -1 - len(finite) // 100]].tolist() if len(finite) else (0, 0)
    low, high = (0, 1) if 0 <= low <= high <= 1 else (low, high)
    if high > low:
        power = math.floor(math.log10(high - low) - math.log10(150))
        step = 10.0 ** max(power, -300)
        edges += [float(f"{steps * step:.14g}") for steps in range(math.floor(low / step), math.ceil(high / step) + 1)]
    with np.errstate(over="ignore"):
        return np.unique(np.array(edges).astype(samples.dtype))
