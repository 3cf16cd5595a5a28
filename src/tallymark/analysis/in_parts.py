"""The report on data in parts. Its labels and segments go the usual way, as pooled rows; the rest is put in."""

from dataclasses import replace
from typing import Any

import numpy as np

from tallymark.analysis.evaluation import in_full
from tallymark.analysis.kept_rows import KeptRows, Numbering
from tallymark.analysis.model import measure_model, with_rows
from tallymark.analysis.of_scores import ScoreMetrics
from tallymark.analysis.of_values import ValueMetrics
from tallymark.analysis.results import Classification, Evaluation
from tallymark.core.batch import SCORE, Batch
from tallymark.core.options import Options
from tallymark.data import LabelRows, Reading, Rows
from tallymark.data.parts.chunks import Shape
from tallymark.data.parts.passes import Passes
from tallymark.data.parts.sums import tied_rows
from tallymark.data.parts.survey import Surveyed
from tallymark.data.rows.rows import note_lost_segments

_IN_ORDER_OF_USE = Numbering("places.used_row", "row", 1)


def pooled_rows(batch: Batch, shape: Shape, reading: Reading, options: Options) -> tuple[Rows, Reading]:
    rows = batch.as_rows(reading.segment_columns, shape.column_labels)
    reading = replace(reading, inferred=set(reading.inferred), notices=list(reading.notices))
    note_lost_segments(rows, reading)
    return rows, reading


def evaluate_pool(batch: Batch, shape: Shape, reading: Reading, options: Options) -> Evaluation:
    """The batch has every distinct row."""
    model = measure_model(*pooled_rows(batch, shape, reading, options), options)
    result, rows = model.result, model.rows
    if (
        isinstance(result, Classification)
        and result.tied_rows
        and isinstance(rows, LabelRows)
        and rows.scores is not None
    ):
        model = replace(model, result=replace(result, tied_rows=int(tied_rows(Batch.of(rows), rows.scores))))
    result = with_rows(model, in_full(model, options), lasting=True)
    return replace(result, rows=result.rows and replace(result.rows, name=_IN_ORDER_OF_USE))


def evaluate_surveyed(found: Surveyed, options: Options) -> Evaluation:
    shape, summary, parts = found
    batch, sums = summary.coarse, dict[Any, Any](summary.sums or {})
    assert batch
    if summary.exact or not sums:
        return evaluate_pool(summary.exact or batch, shape, summary.reading, options)
    size, mass = int(batch.amount("rows").sum()), float(batch.amount("mass").sum())
    passes = Passes(parts, summary.sampled.lines, size, mass, options) if summary.sampled else None
    if shape.is_regression:
        model = measure_model(*pooled_rows(batch, shape, summary.reading, options), options)
        result = in_full(model, options, ValueMetrics(sums, passes, options).amend)
        if not (passes and (head := summary.head)):
            return result
        return replace(
            result,
            rows=KeptRows(
                head.numbers("truth"), head.numbers("predicted")[np.newaxis], head.mass, size, _IN_ORDER_OF_USE
            ),
        )

    bounds = min(each.lowest for each in sums.values()), max(each.highest for each in sums.values())
    rows, reading = pooled_rows(
        _with_true_ends(batch, *bounds, options) if shape.has_score else batch, shape, summary.reading, options
    )
    model = measure_model(rows, reading, options if shape.has_score else replace(options, threshold=None))
    assert isinstance(model.result, Classification)
    result = in_full(model, options, ScoreMetrics(model.result, shape, sums, passes, options).amend)
    assert isinstance(result, Classification)
    bands = (
        measure_model(*pooled_rows(batch, shape, reading, options), options, result).result if shape.has_score else None
    )
    segments = tuple(
        replace(each, result=replace(each.result, scores=None))
        for each in result.segments
        if isinstance(each.result, Classification)
    )
    return replace(
        result, scores=None, bands=bands.scores if isinstance(bands, Classification) else None, segments=segments
    )


def _with_true_ends(batch: Batch, lowest: float, highest: float, options: Options) -> Batch:
    """Each stays within its band, and the warnings then speak of real scores."""
    scores = batch.numbers(SCORE)
    inside = np.minimum if options.label_rules.reverses_scores else np.maximum
    ends = np.where(
        scores == scores.min(),
        inside(lowest, scores),
        np.where(scores == scores.max(), inside(highest, scores), scores),
    )
    return replace(batch, keys={**batch.keys, SCORE: ends})
