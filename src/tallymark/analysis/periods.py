"""The metrics of each period, and whether the model has got worse."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallymark.analysis.standings import basis_of, leading_metrics, scale_of, variance_of, watched_metrics
from tallymark.analysis.whole_periods import doubts_about, unusual_pause
from tallymark.catalogue.kinds import Definition
from tallymark.core.arrays import Integers
from tallymark.core.periods import period_named
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Notice
from tallymark.stats.change_point import Series
from tallymark.tasks.findings import Decline, Stretch, Timeline
from tallymark.tasks.results import Classification, Evaluation, Segment, Shortfall
from tallymark.tasks.task import Model

# Positives may still be on their way if a late period has under this share of the usual, by so many standard errors.
_FEW_POSITIVES, _ERRORS_OF_FEW = 0.6, 3
# Periods that are not whole are said to look poor only at this share of the usual level.
_LEVEL_OF_PROVISIONAL = 0.1
# A gradual decline is told by the first and the last of so many parts of the series.
_PARTS_OF_GRADUAL = 4
_SIGNS = {"higher": (1,), "lower": (-1,), "zero": (1, -1)}


class _Test(NamedTuple):
    metric: Definition
    names: list[str]
    # The metric's own values, and those that are tested, in which a higher one is better.
    shown: Series
    tested: Series


def timeline_of(model: Model, results: Sequence[Evaluation]) -> Timeline | None:
    """The model's groups are its periods, and `results` are theirs. None if no row has a date."""
    named = zip(model.task.segments.names, results[1:], strict=True)
    periods = [Segment(name, (name,), result.size.rows, result) for name, result in named if name]
    if not periods:
        return None
    whole, unit = results[WHOLE], period_named(periods[0].name).unit
    doubts = doubts_about(periods, whole.reading.rows_by_date, unit)
    judged, level = [period for period in periods if period.name not in doubts], 1 - model.data.settings.confidence
    tested, declines = _declines_in(judged, whole, level)
    so_far = None
    if doubts and all(decline.after is not None for decline in declines):
        _, found = _declines_in(periods, whole, level * _LEVEL_OF_PROVISIONAL)
        so_far = next((each for each in found if each.after is None and each.periods[-1] in doubts), None)

    def with_verdict(period: Segment) -> Segment:
        own = [each for each in declines if period.name in each.periods]
        shortfalls = tuple(Shortfall(each.metric.name, each.before, each.p_value) for each in own)
        return replace(period, shortfalls=shortfalls, is_tested=bool(tested) and period.name not in doubts)

    late = _late_positives(whole, judged)
    return Timeline(unit, tuple(map(with_verdict, periods)), doubts, tested, declines, so_far, late)


def _declines_in(periods: Sequence[Segment], whole: Evaluation, level: float) -> tuple[list[Definition], list[Decline]]:
    """The metrics that could be tested, and their declines."""
    tests = [test for metric in watched_metrics(whole) for test in _tests_of(metric, periods, whole)]
    declines = [decline for test in tests for decline in _declines_by(test, level, len(tests))]
    # What has lasted matters more than what has passed.
    declines.sort(key=lambda decline: (decline.after is not None, decline.p_value))
    return list(dict.fromkeys(test.metric for test in tests)), declines


def _tests_of(metric: Definition, periods: Sequence[Segment], whole: Evaluation) -> Iterator[_Test]:
    """On the periods in which the metric has a value. One whose best value is 0 can get worse in two ways."""
    found = {
        period.name: (period.result, value, variance, *basis, scale)
        for period in periods
        if (value := period.result.value(metric).finite) is not None
        and (variance := variance_of(period.result, metric)) is not None
        and (basis := basis_of(period.result, metric)).units
        and (scale := scale_of(period.result, metric))
    }
    if len(found) < 2:
        return
    results, *columns = zip(*found.values(), strict=True)
    values, variances, units, amounts, scales = np.array(columns)
    # The rarer class decides how much a period's ranking tells. A share or a ratio adds up by its denominator.
    shown = Series(values, units if metric.needs_scores else amounts, variances, units)
    if whole.size.has_clusters:
        shown = replace(shown, inflation=_inflation(shown, results, variance_of(whole, metric) or 0, whole))
    # Values with no variance at all are those that have no interval, such as a maximum.
    if shown.can_be_tested and (variances.any() or metric in leading_metrics(whole)):
        tested = replace(shown, weights=shown.weights * scales, variances=variances / scales**2)
        for sign in _SIGNS[metric.better]:
            yield _Test(metric, list(found), shown, replace(tested, values=sign * values / scales))


def _inflation(series: Series, results: Sequence[Evaluation], variance: float, whole: Evaluation) -> float:
    """Clusters that last for several periods make those alike. Those that last throughout cancel out of a change."""
    shares = series.weights / series.weights.sum()
    if_apart = float(shares**2 @ series.variances)
    lasting = sum(result.size.units for result in results) / whole.size.units / len(results)
    return 1 + max(variance / if_apart - 1, 0) * max(1 - lasting, 0) if if_apart else 1


def _declines_by(test: _Test, level: float, tests: int) -> Iterator[Decline]:
    metric, names, shown, tested = test
    drops, places = tested.drops(level / tests), np.arange(len(names))
    dipped = [place for drop in drops if drop.stop < len(names) for place in range(drop.start, drop.stop)]
    others = np.delete(places, dipped)
    usual = others[others < min((drop.start for drop in drops if drop.stop == len(names)), default=len(names))]

    def stretch(own: Integers) -> Stretch:
        return Stretch([names[place] for place in own], shown.take(own).mean + 0.0)

    for start, stop, p_value, may_start in drops:
        is_lasting = stop == len(names)
        before, during = others[others < start], others[others >= start] if is_lasting else places[start:stop]
        # A bias that has moved towards 0 is no decline.
        if metric.better == "zero" and abs(tested.take(during).mean) <= abs(tested.take(before).mean):
            continue
        after = usual[usual >= stop] if usual[-1] >= stop else others[others >= stop]
        gradual = None
        if is_lasting and tested.take(others).is_gradual(len(before)):
            count = math.ceil(len(others) / _PARTS_OF_GRADUAL)
            gradual = stretch(others[:count]), stretch(others[-count:])
        yield Decline(
            metric,
            tuple(names[start:stop]),
            stretch(before).value,
            stretch(during).value,
            None if is_lasting else stretch(after).value,
            p_value * tests,
            (names[may_start[0]], names[may_start[1]]),
            gradual,
        )


def time_notices(result: Evaluation) -> Iterator[Notice]:
    reading, timeline = result.reading, result.timeline
    if undated := reading.rows_by_date[""]:
        yield Notice.of("rows_without_date", rows=undated, column=reading.time_column)
    if timeline is None:
        return
    for kind in ("starts_late", "ends_early"):
        for doubt in (each for each in timeline.doubts.values() if each.kind == kind):
            yield Notice("period_incomplete", doubt.message)
    if lacking := [doubt.message for doubt in timeline.doubts.values() if doubt.kind == "lacks_truth"]:
        yield Notice.of("truth_incomplete", periods=lacking)
    if pause := unusual_pause([*timeline.doubts, *(period.name for period in timeline.periods)]):
        yield Notice.of("periods_missing", first=pause[0], second=pause[1], column=reading.time_column)
    if timeline.late_positives:
        yield timeline.late_positives[1]


def _late_positives(result: Evaluation, periods: Sequence[Segment]) -> tuple[str, Notice] | None:
    """A chargeback or a default takes time to come, and until then its row is on record as a negative."""
    if not isinstance(result, Classification) or (positive := result.classes.positive) is None:
        return None
    sizes = [period.result.size for period in periods]
    found, cases = np.array([(size.class_cases[positive], size.cases) for size in sizes]).reshape(-1, 2).T
    for start in range(math.ceil(len(periods) / 2), len(periods)):
        usual, late = found[:start].sum() / cases[:start].sum(), slice(start, None)
        expected = usual * cases[late]
        are_all_few = (found[late] < _FEW_POSITIVES * expected).all()
        if are_all_few and expected.sum() - found[late].sum() > _ERRORS_OF_FEW * math.sqrt(expected.sum()):
            name, shares = periods[start].name, {"share": found[late].sum() / cases[late].sum(), "usual": usual}
            return name, Notice.of("positives_may_be_late", period=name, label=result.positive_label, **shares)
    return None
