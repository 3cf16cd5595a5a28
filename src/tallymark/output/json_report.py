"""An evaluation as strict JSON: no NaN or Infinity, and the same keys in every language."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tallymark.analysis import Classification, Evaluation, Labelled, Multilabel, Regression
from tallymark.analysis.reference import ShiftAlone
from tallymark.catalogue.calibration import Calibration
from tallymark.catalogue.cost import COST
from tallymark.catalogue.results import Value
from tallymark.core.arrays import Floats
from tallymark.core.collector import collector_paused
from tallymark.core.further import BASELINE, quantile_of, role_of
from tallymark.core.prices import OUTCOME_NAMES, price_role
from tallymark.core.text import Notice
from tallymark.data.reading import Reading
from tallymark.present.forecasts import rival_contests
from tallymark.stats.results import Interval
from tallymark.tasks.findings import Against, Decline, Disparity, Drift
from tallymark.tasks.regression.rivalry import Contest
from tallymark.tasks.results import Segment

FORMAT_VERSION = 1
MOST_CLASSES_IN_MATRIX = 2000
_FILE_KEYS = ("name", "option", "format", "encoding", "delimiter", "sheet", "header_row", "rows")


def to_json(document: dict[str, Any]) -> str:
    return json.dumps(document, ensure_ascii=False, allow_nan=False, indent=2) + "\n"


@collector_paused()
def evaluation_dict(result: Evaluation, lang: str) -> dict[str, Any]:
    names = [name for name in result.metrics if name in result.measured.overall]
    document: dict[str, Any] = {
        **input_dict(result),
        **dict.fromkeys(("matrix", "cells")),
        "metrics": _entries(result, None, lang),
        "classes": _of_each_class(result, lang),
        "segments": {
            segment.name: _segment(segment, lang) | {"changes": _changes(result.against, segment.name)}
            for segment in result.segments
        },
        "fairness": {each.metric.name: _disparity(each) for each in result.disparities},
        **_about_time(result, lang),
        **reference_dict(result.against, lang),
        "confidence": result.intervals.confidence if result.intervals else None,
        **dict.fromkeys(("cost", "cost_interval", "saving_interval", "calibration", "bins")),
        "baseline": {
            "answer": _plain_answer(result),
            "metrics": {name: result.baseline.overall[name].finite for name in names},
            "cost": result.baseline.overall.get(COST.name, Value(None)).finite,
        },
        "label_outcomes": _label_outcomes(result) if isinstance(result, Multilabel) else None,
        "forecast": _forecast(result) if isinstance(result, Regression) else None,
        "warnings": warnings_list(result.notices, lang),
    }
    return document | _about_classes(result, lang) if isinstance(result, Classification) else document


def _plain_answer(result: Evaluation) -> object:
    if isinstance(result, Regression):
        return None if result.guess_is else Value(result.mean_truth).finite
    return list(result.best_answer) if isinstance(result, Multilabel) else result.commonest_label


def _forecast(result: Regression) -> dict[str, Any] | None:
    if (rivalry := result.rivalry) is None:
        return None

    def contest(each: Contest, **more: object) -> dict[str, Any]:
        errors = {"mae": each.model_error, "rival_mae": each.error, "relative_mae": each.ratio}
        return {"rows": each.rows, **{name: Value(error).finite for name, error in errors.items()}, **more}

    def with_intervals(contests: Sequence[Contest]) -> dict[str, Any]:
        return {each.name: contest(each, interval=_bounds(each.interval)) for each in contests}

    lookback, series = result.reading.lookback, rivalry.series
    return {
        "rival": rivalry.main.name,
        "rivals": with_intervals(rival_contests(result, rivalry)),
        "season": lookback and lookback.season,
        "mase_scale": lookback
        and {"rows": "history" if lookback.is_scaled_by_history else "judged", "lag": lookback.lag},
        "series_won": {"value": rivalry.count("won") / len(series), "interval": _bounds(rivalry.of_share_won)}
        if series
        else None,
        "series": {each.name: contest(each, mase=Value(each.mase).finite) for each in series},
        "horizons": with_intervals(rivalry.horizons),
    }


def input_dict(result: Evaluation | ShiftAlone) -> dict[str, Any]:
    """How the input was read. Every command's JSON starts with this."""
    reading = result.reading
    about: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "task": None if isinstance(result, ShiftAlone) else result.task,
        "rows": {"read": reading.rows_read, "used": reading.rows_used},
        "left_out": dict(reading.left_out),
        "files": [{key: getattr(file, key) for key in _FILE_KEYS} for file in reading.files],
        "columns": reading.columns
        | {"probabilities": dict(reading.probability_columns) or None}
        | _further_columns(reading)
        | ({"id": list(reading.id_columns)} if reading.id_columns else {})
        | ({"by": list(reading.segment_columns)} if reading.segment_columns else {})
        | ({"time": reading.time_column} if reading.time_column is not None else {}),
        "inferred": sorted(reading.inferred),
        **dict.fromkeys(("labels", "positive", "threshold", "beta")),
        "low_scores_are_positive": isinstance(result, Classification) and result.classes.is_reversed,
    }
    if isinstance(result, Labelled):
        about |= {"labels": list(result.classes.names), "positive": result.positive_label}
        about |= {"threshold": result.threshold, "beta": result.beta}
    return about


def _further_columns(reading: Reading) -> dict[str, Any]:
    prices = {name: reading.further_columns.get(price_role(name)) for name in OUTCOME_NAMES}
    quantiles = {repr(level): reading.further_columns[role_of(quantile_of(level))] for level in reading.quantile_levels}
    found = {"prices": prices if any(prices.values()) else None, "quantiles": quantiles, **reading.series_columns}
    found["baseline"] = reading.further_columns.get(role_of(BASELINE))
    return {name: each for name, each in found.items() if each}


def warnings_list(notices: Sequence[Notice], lang: str) -> list[dict[str, str]]:
    return [{"code": notice.code, "message": notice.message.text(lang)} for notice in notices]


def matrix_of(result: Classification) -> list[list[float]] | None:
    if result.confusion is None or result.confusion.size > MOST_CLASSES_IN_MATRIX:
        return None
    return _amounts(result.confusion.dense(), result)


def _about_classes(result: Classification, lang: str) -> dict[str, Any]:
    names, confusion, matrix = result.classes.names, result.confusion, matrix_of(result)
    cells = None
    if confusion and matrix is None:
        filled = zip(confusion.rows, confusion.columns, _amounts(confusion.amounts, result), strict=True)
        cells = [[names[row], names[column], amount] for row, column, amount in filled]
    return {
        "matrix": matrix,
        "cells": cells,
        "cost": result.cost,
        "cost_interval": _bounds(result.interval(COST)),
        "saving_interval": list(result.intervals.saving) if result.intervals and result.intervals.saving else None,
        "bins": result.binning and {"count": result.binning.bins, "roc_auc": [result.binning.low, result.binning.high]},
        "calibration": _calibration(result.calibration),
    }


def _amounts(amounts: Floats, result: Evaluation) -> list[Any]:
    return list((amounts if result.reading.weighted else amounts.astype("int64")).tolist())


def entry(value: Value, interval: Interval | None, lang: str) -> dict[str, Any]:
    reason = value.reason or (interval.reason if interval else None)
    return {
        "value": value.finite,
        "interval": _bounds(interval),
        "reason": reason.text(lang) if reason else None,
        "method": interval.method if interval else None,
        "falls_short": bool(interval and interval.falls_short),
    }


def _entries(part: Evaluation, index: int | None, lang: str) -> dict[str, Any]:
    """The overall metrics, or those of one class."""
    measured, intervals = part.measured, part.intervals
    if index is None:
        values = {name: measured.overall[name] for name in part.metrics if name in measured.overall}
    else:
        values = {name: each[index] for name, each in measured.by_class.items()}
    return {
        name: entry(value, intervals.beside(name, index, value) if intervals else None, lang)
        for name, value in values.items()
    }


def _of_each_class(part: Evaluation, lang: str) -> dict[str, Any]:
    labels = part.classes.names[: part.classes.count] if isinstance(part, Labelled) else ()
    return {label: _entries(part, index, lang) for index, label in enumerate(labels)}


def _label_outcomes(result: Multilabel) -> dict[str, Any]:
    columns = (_amounts(amounts, result) for amounts in result.counts.outcomes)
    rows = zip(result.classes.names, *columns, strict=True)
    return {label: dict(zip(OUTCOME_NAMES, own, strict=True)) for label, *own in rows}


def _segment(segment: Segment, lang: str) -> dict[str, Any]:
    return {
        "values": list(segment.values),
        "rows": {"read": segment.rows, "used": segment.rows},
        "cases": segment.result.cases,
        "metrics": _entries(segment.result, None, lang),
        "classes": _of_each_class(segment.result, lang),
        "cost": segment.cost,
        "flagged": bool(segment.shortfalls),
        "shortfalls": [asdict(shortfall) for shortfall in segment.shortfalls],
    }


def _bounds(interval: Interval | None) -> list[float] | None:
    return list(interval.bounds) if interval and interval.bounds else None


def _disparity(found: Disparity) -> dict[str, Any]:
    return {
        "lowest": found.lowest._asdict(),
        "highest": found.highest._asdict(),
        "gap": {"value": found.gap, "interval": _bounds(found.of_gap)},
        "ratio": {"value": found.ratio, "interval": _bounds(found.of_ratio)},
        "left_out": list(found.left_out),
    }


def _decline(found: Decline) -> dict[str, Any]:
    return {
        "metric": found.metric.name,
        "since": found.periods[0],
        "until": None if found.after is None else found.periods[-1],
        "may_start": list(found.may_start),
        "before": found.before,
        "during": found.during,
        "after": found.after,
        "p_value": found.p_value,
        "is_gradual": found.gradual is not None,
    }


def _about_time(result: Evaluation, lang: str) -> dict[str, Any]:
    if (timeline := result.timeline) is None:
        return {"periods": {}, "time": None}
    doubts = {name: doubt.kind for name, doubt in timeline.doubts.items()}
    return {
        "periods": {
            each.name: _segment(each, lang) | {"not_judged": doubts.get(each.name)} for each in timeline.periods
        },
        "time": {
            "every": timeline.unit,
            "tested": [metric.name for metric in timeline.tested],
            "declines": list(map(_decline, timeline.declines)),
            "so_far": timeline.so_far and _decline(timeline.so_far),
            "not_judged": doubts,
        },
    }


def reference_dict(against: Against | None, lang: str) -> dict[str, Any]:
    if against is None:
        return {"reference": None, "changes": {}, "drift": None}
    reading, drift = against.reading, against.drift
    about: dict[str, Any] = {"psi": None, "of": None, "p_value": None, "bands": [], "moved": None, "reason": None}
    if isinstance(drift, Drift):
        about |= {"psi": drift.psi, "of": drift.subject, "p_value": drift.p_value}
        about["bands"] = [band._asdict() for band in drift.bands]
        about["moved"] = drift.moved and drift.moved._asdict()
    else:
        about["reason"] = drift.text(lang)
    rows = {"read": reading.rows_read, "used": reading.rows_used}
    reference = {"files": [file.name for file in reading.files], "rows": rows}
    return {"reference": reference, "changes": _changes(against, None), "drift": about}


def _changes(against: Against | None, segment: str | None) -> dict[str, Any]:
    return {
        name: {"reference": each.reference, "difference": each.difference, "interval": _bounds(each.interval)}
        | {"p_value": each.p_value, "falls_short": bool(each.interval and each.interval.falls_short)}
        for name, each in (against.changes.get(segment, {}) if against else {}).items()
    }


def _calibration(calibration: Calibration | None) -> dict[str, Any] | None:
    if calibration is None:
        return None
    return {
        "label": calibration.label,
        "ece": calibration.error,
        "bands": [asdict(band) for band in calibration.bands],
        "equal_bands": calibration.equal_bands and [asdict(band) for band in calibration.equal_bands],
        "observed": calibration.observed,
        "expected": calibration.expected,
    }
