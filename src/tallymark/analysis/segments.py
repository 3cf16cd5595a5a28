"""The metrics of each segment, and which segments are worse than the others by more than noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallymark.analysis.intervals import ClassSizes, intervals_for
from tallymark.analysis.kept_rows import keep_values
from tallymark.analysis.model import Amend, Model, measure_model, settings_of
from tallymark.analysis.observed import Observed
from tallymark.analysis.results import Classification, Evaluation, Segment, Shortfall
from tallymark.catalogue.definitions import ACCURACY, MAE, RECALL, ROC_AUC
from tallymark.catalogue.kinds import Definition
from tallymark.core.arrays import Integers
from tallymark.core.errors import DataError
from tallymark.core.kernels import Coded
from tallymark.core.kernels.coded import rows_of_each
from tallymark.core.labels import natural_order
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data import ValueRows
from tallymark.stats.distributions import holm, two_sided

MOST_SEGMENTS = 2000
_MOST_SEGMENTS_RESAMPLED = 30
# A segment with fewer independent units than this, or fewer in its rarer class for ROC-AUC, is never flagged.
_FEWEST_TESTED = 10
_JOINT = " / "


class _Standing(NamedTuple):
    value: float
    variance: float
    units: float
    amount: float


def leading_metrics(result: Evaluation) -> list[Definition]:
    """Those by which segments are tested. The first also orders them."""
    return [metric for metric in (ROC_AUC, ACCURACY, RECALL, MAE) if metric.name in result.measured.overall]


def segments_of(whole: Model, options: Options, amend: Amend | None = None) -> tuple[Segment, ...]:
    if not (by := whole.rows.grouping.by):
        return ()
    parts, metrics = segment_rows(by), leading_metrics(whole.result)
    settings = replace(settings_of(options), may_resample=len(parts) <= _MOST_SEGMENTS_RESAMPLED)
    segments, standings = [], []
    for name in natural_order(parts):
        values, rows = parts[name]
        reading = replace(whole.result.reading, inferred=set())
        model = measure_model(whole.rows.take(rows), reading, options, whole.result)
        result = model.result
        if isinstance(model.rows, ValueRows) and amend is None:
            result = replace(result, rows=keep_values(replace(model.rows, place=_in_order_of_use), reading, True))
        intervals = intervals_for(result, model.observed, settings) if options.intervals else None
        result, pooled = replace(result, intervals=intervals), model.rows.grouping.rows
        result = amend(model, result, values) if amend else result
        segments.append(Segment(name, values, len(rows) if pooled is None else int(pooled.sum()), result))
        standings.append([_standing(model, segments[-1], metric) for metric in metrics])
    tests = [
        (place, shortfall)
        for metric, column in zip(metrics, zip(*standings, strict=True), strict=True)
        for place, shortfall in _against_the_others(metric, column)
    ]
    for (place, shortfall), p_value in zip(tests, holm([found.p_value for _, found in tests]), strict=True):
        segment = segments[place]
        value = segment.measured.overall[shortfall.metric].number or 0
        is_worse = value > shortfall.others if shortfall.metric == MAE.name else value < shortfall.others
        if is_worse and p_value is not None and p_value < 1 - options.confidence:
            segments[place] = replace(segment, shortfalls=(*segment.shortfalls, replace(shortfall, p_value=p_value)))
    return tuple(sorted(segments, key=lambda segment: [_merit(segment, metric) for metric in metrics]))


def _in_order_of_use(row: int) -> tuple[int, Message]:
    """To find the rows' lines, a file would be read again for every segment."""
    return row, Message("places.used_row", row=row + 1)


def segment_rows(by: Sequence[tuple[str, Coded]]) -> dict[str, tuple[tuple[str, ...], Integers]]:
    """For each combination of values: its name, the values, and its rows."""
    codes = np.zeros(len(by[0][1]), np.int64)
    for _, column in by:
        if np.count_nonzero(column.rows_by_code) <= MOST_SEGMENTS:
            present = np.bincount(codes := codes * len(column.spellings) + column.codes) > 0
            codes = (np.cumsum(present) - 1)[codes]
        if np.count_nonzero(column.rows_by_code) > MOST_SEGMENTS or codes.max() >= MOST_SEGMENTS:
            raise DataError("too_many_segments", columns=[name for name, _ in by], limit=MOST_SEGMENTS)
    groups = rows_of_each(codes)
    combinations = [tuple(column.spellings[column.codes[rows[0]]] for _, column in by) for rows in groups]
    return {_name(values): (values, rows) for values, rows in zip(combinations, groups, strict=True)}


def _name(values: tuple[str, ...]) -> str:
    """Of several values, one that holds a slash or a quote is quoted, so that no two segments share a name."""
    quoted = ('"{}"'.format(value.replace('"', '""')) if {*value} & {*'/"'} else value for value in values)
    return _JOINT.join(values if len(values) == 1 else quoted)


def _merit(segment: Segment, metric: Definition) -> float:
    value = segment.measured.overall[metric.name].finite
    return math.inf if value is None else value if metric.better == "higher" else -value


def _standing(model: Model, segment: Segment, metric: Definition) -> _Standing | None:
    value, result = segment.measured.overall[metric.name].finite, segment.result
    if value is None or segment.intervals is None or segment.intervals.withheld:
        return None
    units = model.sample.effective_units
    if metric is ROC_AUC and isinstance(model.observed, Observed):
        units = ClassSizes(model.observed.result, model.observed).rarer(model.observed.result.classes.positive)[1]
    amount = float(result.support.sum()) if isinstance(result, Classification) else result.total
    if metric is RECALL and isinstance(result, Classification) and result.classes.positive is not None:
        units, amount = segment.intervals.of(metric.name, None).size or 0, result.support[result.classes.positive]
    return _Standing(value, segment.intervals.of(metric.name, None).error ** 2, units, amount) if units else None


def _against_the_others(metric: Definition, standings: Sequence[_Standing | None]) -> Iterator[tuple[int, Shortfall]]:
    places = [place for place, standing in enumerate(standings) if standing]
    if len(places) < 2:
        return
    values, variances, units, amounts = np.array([standing for standing in standings if standing]).T
    # A segment's own variance may be 0 by luck, so it is given at least that of the data at its size.
    variances = np.maximum(variances, np.average(variances * units, weights=units) / units)
    for at, place in enumerate(places):
        shares = np.where(np.arange(len(places)) == at, 0, amounts)
        shares /= shares.sum()
        others, error = float(shares @ values), math.sqrt(variances[at] + shares**2 @ variances)
        if min(units[at], units.sum() - units[at]) >= _FEWEST_TESTED and not math.isclose(values[at], others):
            p_value = two_sided((values[at] - others) / error, units[at] - 1) if error else 0.0
            yield place, Shortfall(metric.name, others, p_value)
