"""The charts of scores and of class probabilities."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from tallymark.analysis import Classification
from tallymark.analysis.cutoff import cost_measure
from tallymark.analysis.thresholds import Measure, Sweep, reaching
from tallymark.catalogue.calibration import Calibration
from tallymark.catalogue.cost import priced
from tallymark.catalogue.curves import thinned
from tallymark.catalogue.definitions import F1, FPR, PRECISION, RECALL, ROC_AUC
from tallymark.catalogue.kinds import ALL_CASES, FP, OUTCOMES, TP
from tallymark.core.arrays import Floats, Integers
from tallymark.core.formula import Expr, compute
from tallymark.core.text import Message
from tallymark.output.charts.axes import BULK, Axis, tidy
from tallymark.output.charts.shapes import THRESHOLD, Chart, Charts, Mark, Series, words
from tallymark.present.document import Text
from tallymark.present.units import with_unit

_FLAGGED = (TP + FP) / ALL_CASES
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
        self.ranked, self.sweep = Sweep.of_class(result, index)
        self.scores: Floats = scores.oriented(self.ranked)
        self.in_unit_range = scores.in_unit_range

    @cached_property
    def axis(self) -> Axis:
        ends = np.concatenate([self.scores[:2], self.scores[-2:], [0] * self.in_unit_range])
        whole = Axis.spanning(words(f"axis.{self.result.score_kind}"), ends)
        return whole.trimmed(self.scores, self.scores[self.quantiles(np.array(BULK))])

    @property
    def known(self) -> dict[Expr, float] | None:
        threshold, confusion = self.result.threshold, self.result.confusion
        if confusion is None or threshold is None or self.class_index != self.result.classes.positive:
            return None
        amounts = (float(outcome[self.class_index]) for outcome in confusion.outcomes)
        return {THRESHOLD: threshold, **dict(zip(OUTCOMES, amounts, strict=True)), **self.result.priced_sums}

    def flagged_at(self, thresholds: Floats) -> Integers:
        """The indices in the sweep of thresholds in the file's own units."""
        return np.asarray(reaching(self.ranked, self.oriented(thresholds)))

    def quantiles(self, shares: Floats) -> Integers:
        """The indices of the scores at these shares of the way down. Both sides count alike, however rare one is."""
        return np.minimum(self._passed.searchsorted(shares), len(self.scores) - 1)

    def beyond(self, axis: Axis) -> list[Message]:
        """What a caption must say of the scores that this axis leaves out."""
        if not axis.is_trimmed:
            return []
        outside = np.diff(self.sweep.tp + self.sweep.fp)[~axis.holds(self.scores)].sum()
        return [words(f"beyond.{self.result.score_kind}", share=outside / self.sweep.total)]

    @cached_property
    def _passed(self) -> Floats:
        return (self.sweep.tp[1:] / self.sweep.positives + self.sweep.fp[1:] / self.sweep.negatives) / 2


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
        note = words("each_class" if len(worst) == len(usable) else "worst_classes", shown=len(worst))
        for at, name in enumerate(_CURVES):
            charts[name] = partial(lambda at: overlaid([each[at] for each in curves()], [note]), at)
    if result.calibration and index == result.classes.positive:
        charts["calibration"] = partial(_calibration, result.calibration)
    return charts


def curve(name: str, label: str, sweep: Sweep) -> Chart:
    drawn = thinned(sweep.tp, sweep.fp)
    x, y = (compute(part, dict(zip(OUTCOMES, sweep.outcomes(drawn), strict=False))) for part in _CURVES[name])
    chance = (0.0, 1.0)
    if name == "precision_recall":
        # Each case is found at the precision that follows it, which is how average precision adds up.
        x, y, chance = np.repeat(x, 2)[1:-1], np.repeat(y[1:], 2), (y[-1], y[-1])
    series = [Series(label, x, y), Series.guide(words("chance"), (0, chance[0]), (1, chance[1]))]
    axes = Axis(words(f"{name}.x")), Axis(words(f"{name}.y"))
    return Chart(words(f"{name}.title"), [words(f"{name}.caption")], *axes, series)


def overlaid(charts: Sequence[Chart], notes: Sequence[Message]) -> Chart:
    """The curves of several classes or models."""
    first = charts[0]
    series = [replace(chart.series[0], colour=index) for index, chart in enumerate(charts)]
    guide = first.series[1:] if all(np.allclose(chart.series[1].y, first.series[1].y) for chart in charts) else []
    return replace(first, series=[*series, *guide], marks=(), caption=[*first.caption, *notes])


def _curve(name: str, scored: Scored) -> Chart:
    return replace(curve(name, scored.label, scored.sweep), marks=[Mark(*_CURVES[name])], known=scored.known)


def _by_class(scored: Scored) -> Chart:
    axis, sweep = scored.axis, scored.sweep
    steps = round((axis.high - axis.low) / axis.step)
    edges = np.linspace(axis.low, axis.high, steps * math.ceil(_BINS / steps) + 1)
    # The outer bands take in the scores beyond the axis.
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
    caption = [words("scores.caption"), *scored.beyond(axis), *([words("scores.outer")] if axis.is_trimmed else [])]
    title = words(f"scores.title.{scored.result.score_kind}")
    return Chart(title, caption, axis, y, series, [Mark(THRESHOLD)], scored.known)


def _against_threshold(scored: Scored, axis: Axis, name: Message | None, measure: Measure, colour: int) -> Series:
    thresholds = np.linspace(axis.low, axis.high, _THRESHOLDS_DRAWN + 1)
    if len(scored.scores) <= _THRESHOLDS_DRAWN:
        finite = scored.scores[np.isfinite(scored.scores)]
        thresholds = np.sort(
            np.concatenate([thresholds[[0, -1]], finite, np.nextafter(finite, scored.oriented(np.inf))])
        )
    values = measure.of(*scored.sweep.outcomes(scored.flagged_at(thresholds)))
    is_drawn = np.isfinite(values) & axis.holds(thresholds)
    return Series(name, thresholds[is_drawn], values[is_drawn], colour=colour)


def _by_threshold(scored: Scored) -> Chart:
    metrics = RECALL, PRECISION, F1
    series = [
        _against_threshold(scored, scored.axis, metric.words("short"), Measure(metric, False, False), colour)
        for colour, metric in enumerate(metrics)
    ]
    marks = [Mark(THRESHOLD), *(Mark(THRESHOLD, metric.expression) for metric in metrics)]
    axes = replace(scored.axis, title=words("axis.threshold")), Axis(words("threshold.y"))
    caption = [words(scored.result.worded("threshold.caption")), *scored.beyond(scored.axis)]
    return Chart(words("threshold.title"), caption, *axes, series, marks, scored.known)


def _cost(scored: Scored) -> Chart:
    assert scored.result.prices
    measure, x = cost_measure(scored.result.prices), replace(scored.axis, title=words("axis.threshold"))
    # The caption points to the cheapest threshold, so the axis must reach it.
    if x.is_trimmed and 0 < (cheapest := int(scored.sweep.values(measure).argmin())) < len(scored.scores):
        x = Axis.spanning(x.title, [x.low, x.high, scored.scores[cheapest - 1]])
        x = replace(x, is_trimmed=not x.holds(scored.scores).all())
    series = _against_threshold(scored, x, None, measure, 0)
    y = Axis.spanning(with_unit(scored.result, words("cost.y")), np.append(series.y, 0))
    marks = [Mark(THRESHOLD), Mark(THRESHOLD, priced(scored.result.prices))]
    return Chart(words("cost.title"), [words("cost.caption"), *scored.beyond(x)], x, y, [series], marks, scored.known)


def _calibration(calibration: Calibration) -> Chart:
    x, y = np.array([(band.mean_score, band.share) for band in calibration.telling_bands]).T
    axis = Axis(Message("calibration.column.promised"))
    if calibration.telling_bands is not calibration.bands and (highest := max(x.max(), y.max())) > 0:
        # The probabilities of a rare event would all be drawn in one corner.
        axis = Axis.spanning(axis.title, np.array([0, highest]), in_percent=True)
    series = [
        Series(calibration.label, x, y),
        Series(None, x, y, "dots"),
        Series.guide(words("calibration.perfect"), (0, 0), (axis.high, axis.high)),
    ]
    axes = axis, replace(axis, title=Message("calibration.column.came_true"))
    return Chart(words("calibration.title"), [words("calibration.caption", error=calibration.error)], *axes, series)
