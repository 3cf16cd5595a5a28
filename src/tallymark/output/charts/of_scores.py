"""The charts of scores and of class probabilities."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from tallymark.analysis import Classification
from tallymark.analysis.cutoff import cost_measure
from tallymark.analysis.thresholds import Measure, Sweep, reaching
from tallymark.catalogue.calibration import Calibration
from tallymark.catalogue.cost import priced
from tallymark.catalogue.curves import thinned
from tallymark.catalogue.definitions import F1, FPR, PRECISION, RECALL, ROC_AUC
from tallymark.catalogue.kinds import FN, FP, OUTCOMES, TN, TP
from tallymark.core.arrays import Floats, Integers
from tallymark.core.formula import Expr, compute
from tallymark.core.text import Message
from tallymark.output.charts.shapes import THRESHOLD, Axis, Chart, Charts, Mark, Series, tidy, words
from tallymark.present.document import Text

_FLAGGED = (TP + FP) / (TP + FP + FN + TN)
_CURVES: dict[str, tuple[Expr, Expr]] = {
    "roc": (FPR.expression, RECALL.expression),
    "precision_recall": (RECALL.expression, PRECISION.expression),
    "gain": (_FLAGGED, RECALL.expression),
}
_MOST_CURVES, _BINS, _THRESHOLDS_DRAWN = 5, 25, 200


class Scored:
    """One class against the rest, at every distinct score."""

    def __init__(self, result: Classification, index: int) -> None:
        scores = result.scores or result.bands
        assert scores
        self.result, self.class_index, self.label = result, index, result.classes.names[index]
        self.oriented = scores.oriented
        # From the likeliest of this class to the least: as they rank, and in the file's own units.
        self.ranked, self.sweep = Sweep.of(*scores.against_rest(index))
        self.scores: Floats = scores.oriented(self.ranked)
        self.axis = Axis.spanning(words("axis.score"), self._span(scores.in_unit_range))

    @property
    def known(self) -> dict[Expr, float] | None:
        threshold, confusion = self.result.threshold, self.result.confusion
        if confusion is None or threshold is None or self.class_index != self.result.classes.positive:
            return None
        amounts = (float(outcome[self.class_index]) for outcome in confusion.outcomes)
        return {THRESHOLD: threshold, **dict(zip(OUTCOMES, amounts, strict=True))}

    def flagged_at(self, thresholds: Floats) -> Integers:
        """The indices in the sweep of thresholds in the file's own units."""
        return np.asarray(reaching(self.ranked, self.oriented(thresholds)))

    def _span(self, in_unit_range: bool) -> Floats:
        ends = np.concatenate([self.scores[:2], self.scores[-2:]])
        return np.append(ends, 0) if in_unit_range else ends


def score_charts(result: Classification, index: int | None, scored: Scored | None = None) -> Charts:
    scores, index = result.scores or result.bands, result.classes.positive if index is None else index
    usable = [each for each in (scores.columns if scores else ()) if 0 < result.support[each] < result.support.sum()]
    charts: Charts = {}
    if index in usable:
        one = cache(lambda: scored or Scored(result, index))
        charts |= {name: partial(lambda name: _curve(name, one()), name) for name in _CURVES}
        charts |= {"scores": lambda: _by_class(one()), "threshold": lambda: _by_threshold(one())}
        if result.prices and index == result.classes.positive:
            charts["cost"] = lambda: _cost(one())
    elif index is None and usable:
        worst = sorted(usable, key=result.measured.by_class[ROC_AUC.name].numbers.__getitem__)[:_MOST_CURVES]
        curves = cache(
            lambda: [[_curve(name, each) for name in _CURVES] for each in map(partial(Scored, result), worst)]
        )
        for at, name in enumerate(_CURVES):
            charts[name] = partial(lambda at: _overlaid([each[at] for each in curves()], len(usable)), at)
    if result.calibration and index == result.classes.positive:
        charts["calibration"] = partial(_calibration, result.calibration)
    return charts


def _curve(name: str, scored: Scored) -> Chart:
    sweep, mark = scored.sweep, Mark(*_CURVES[name])
    drawn = thinned(sweep.tp, sweep.fp)
    x, y = (compute(part, dict(zip(OUTCOMES, sweep.outcomes(drawn), strict=True))) for part in _CURVES[name])
    chance = (0.0, 1.0)
    if name == "precision_recall":
        # Each find is made at the precision that follows it, which is how average precision adds up.
        x, y, chance = np.repeat(x, 2)[1:-1], np.repeat(y[1:], 2), (y[-1], y[-1])
    series = [Series(scored.label, x, y), Series.guide(words("chance"), (0, chance[0]), (1, chance[1]))]
    axes = Axis(words(scored.result.worded("gain.x") if name == "gain" else f"{name}.x")), Axis(words(f"{name}.y"))
    return Chart(words(f"{name}.title"), words(f"{name}.caption"), *axes, series, [mark], scored.known)


def _overlaid(charts: Sequence[Chart], classes: int) -> Chart:
    first = charts[0]
    series = [replace(chart.series[0], colour=index) for index, chart in enumerate(charts)]
    guide = first.series[1:] if len({tuple(chart.series[1].y) for chart in charts}) == 1 else []
    key = "each_class" if len(charts) == classes else "worst_classes"
    return replace(
        first, series=[*series, *guide], marks=(), caption=words(key, caption=first.caption, shown=len(charts))
    )


def _by_class(scored: Scored) -> Chart:
    axis, sweep = scored.axis, scored.sweep
    steps = round((axis.high - axis.low) / axis.step)
    edges = np.linspace(axis.low, axis.high, steps * math.ceil(_BINS / steps) + 1)
    # The outer bands take in infinite scores.
    first, last = (0, len(scored.scores)) if scored.result.classes.is_reversed else (len(scored.scores), 0)
    indices = np.concatenate([[first], scored.flagged_at(np.array([tidy(edge) for edge in edges[1:-1]])), [last]])
    others = [name for name in scored.result.classes.names if name != scored.label]
    names: list[Text] = [scored.label, others[0] if len(others) == 1 else words("rest")]
    series = [
        Series(
            name, np.repeat(edges, 2), np.pad(np.repeat(abs(np.diff(side[indices])) / side[-1], 2), 1), "area", colour
        )
        for colour, (name, side) in enumerate(zip(names, (sweep.tp, sweep.fp), strict=True))
    ]
    y = Axis.spanning(words("scores.y"), [each.y for each in series], in_percent=True)
    return Chart(words("scores.title"), words("scores.caption"), axis, y, series, [Mark(THRESHOLD)], scored.known)


def _against_threshold(scored: Scored, name: Message | None, measure: Measure, colour: int) -> Series:
    thresholds = np.linspace(scored.axis.low, scored.axis.high, _THRESHOLDS_DRAWN + 1)
    if len(scored.scores) <= _THRESHOLDS_DRAWN:
        finite = scored.scores[np.isfinite(scored.scores)]
        thresholds = np.sort(
            np.concatenate([thresholds[[0, -1]], finite, np.nextafter(finite, scored.oriented(np.inf))])
        )
    values = measure.of(*scored.sweep.outcomes(scored.flagged_at(thresholds)))
    is_drawn = np.isfinite(values) & np.isfinite(thresholds)
    return Series(name, thresholds[is_drawn], values[is_drawn], colour=colour)


def _by_threshold(scored: Scored) -> Chart:
    metrics = RECALL, PRECISION, F1
    series = [
        _against_threshold(scored, metric.words("short"), Measure(metric, False, False), colour)
        for colour, metric in enumerate(metrics)
    ]
    marks = [Mark(THRESHOLD), *(Mark(THRESHOLD, metric.expression) for metric in metrics)]
    axes = replace(scored.axis, title=words("axis.threshold")), Axis(words("threshold.y"))
    return Chart(
        words("threshold.title"), words(scored.result.worded("threshold.caption")), *axes, series, marks, scored.known
    )


def _cost(scored: Scored) -> Chart:
    assert scored.result.prices
    series = _against_threshold(scored, None, cost_measure(scored.result.prices), 0)
    x, y = replace(scored.axis, title=words("axis.threshold")), Axis.spanning(words("cost.y"), np.append(series.y, 0))
    marks = [Mark(THRESHOLD), Mark(THRESHOLD, priced(scored.result.prices))]
    return Chart(words("cost.title"), words("cost.caption"), x, y, [series], marks, scored.known)


def _calibration(calibration: Calibration) -> Chart:
    x, y = np.array([(band.mean_score, band.share) for band in calibration.telling_bands]).T
    axis = Axis(Message("calibration.column.promised"))
    if calibration.telling_bands is not calibration.bands and (highest := max(x.max(), y.max())) > 0:
        # The probabilities of a rare event would all be drawn in one corner.
        axis = Axis.spanning(axis.title, np.array([0, highest]), in_percent=True)
    series = [
        Series(calibration.label, x, y),
        Series(None, x, y, "dots"),
        Series.guide(words("perfect"), (0, 0), (axis.high, axis.high)),
    ]
    axes = axis, replace(axis, title=Message("calibration.column.came_true"))
    return Chart(words("calibration.title"), words("calibration.caption", error=calibration.error), *axes, series)
