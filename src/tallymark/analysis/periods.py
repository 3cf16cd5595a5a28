"""The metrics of each period, and whether the model has got worse."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tallymark.analysis.standings import basis_of, leading_metrics, variance_of
from tallymark.analysis.whole_periods import doubts_about
from tallymark.catalogue.kinds import Definition
from tallymark.core.periods import period_named
from tallymark.core.ranges import WHOLE
from tallymark.core.text import Notice
from tallymark.stats.change_point import Series
from tallymark.tasks.findings import Decline, Timeline
from tallymark.tasks.results import Classification, Evaluation, Segment, Shortfall
from tallymark.tasks.task import Model

# Positives may still be on their way if a late period has under this share of the usual, by so many standard errors.
_FEW_POSITIVES, _ERRORS_OF_FEW = 0.6, 3


def timeline_of(model: Model, results: Sequence[Evaluation]) -> Timeline | None:
    """The model's groups are its periods, and `results` are theirs. None if no row has a date."""
    named = zip(model.task.segments.names, results[1:], strict=True)
    periods = [Segment(name, (name,), result.size.rows, result) for name, result in named if name]
    if not periods:
        return None
    whole, unit = results[WHOLE], period_named(periods[0].name).unit
    doubts = doubts_about(periods, whole.reading.rows_by_date, unit)
    judged = [period for period in periods if period.name not in doubts]
    tests = [(metric, *found) for metric in leading_metrics(whole) if (found := _series(metric, judged, whole))]
    level = 1 - model.data.settings.confidence
    declines = [decline for test in tests if (decline := _decline(*test, level, len(tests)))]
    # What has lasted matters more than what has passed.
    declines.sort(key=lambda decline: (decline.after is not None, decline.p_value))

    def with_verdict(period: Segment) -> Segment:
        own = [each for each in declines if period.name in each.periods]
        shortfalls = tuple(Shortfall(each.metric.name, each.before, each.p_value) for each in own)
        return replace(period, shortfalls=shortfalls, is_tested=bool(tests) and period.name not in doubts)

    return Timeline(unit, tuple(map(with_verdict, periods)), doubts, [metric for metric, *_ in tests], declines)


def _series(metric: Definition, periods: Sequence[Segment], whole: Evaluation) -> tuple[list[str], Series] | None:
    """The periods in which the metric has a value, and those values. None if they are too few to test."""
    found = {
        period.name: (period.result, variance, basis)
        for period in periods
        if (variance := variance_of(period.result, metric)) is not None
        and (basis := basis_of(period.result, metric)).units
    }
    if len(found) < 2:
        return None
    results, variances, bases = zip(*found.values(), strict=True)
    values = np.array([result.measured.overall[metric.name].number for result in results]) * _sign(metric)
    units, amounts = np.array(bases).T
    # The rarer class decides how much a period's ranking tells. A share or a ratio adds up by its denominator.
    series = Series(values, units if metric.needs_scores else amounts, np.array(variances), units)
    if whole.size.has_clusters:
        series = replace(series, inflation=_inflation(series, results, variance_of(whole, metric) or 0, whole))
    return (list(found), series) if series.can_be_tested else None


def _inflation(series: Series, results: Sequence[Evaluation], variance: float, whole: Evaluation) -> float:
    """Clusters that last for several periods make those alike. Those that last throughout cancel out of a change."""
    shares = series.weights / series.weights.sum()
    if_apart = float(shares**2 @ series.variances)
    lasting = sum(result.size.units for result in results) / whole.size.units / len(results)
    return 1 + max(variance / if_apart - 1, 0) * max(1 - lasting, 0) if if_apart else 1


def _sign(metric: Definition) -> int:
    return 1 if metric.better == "higher" else -1


def _decline(metric: Definition, names: list[str], series: Series, level: float, tests: int) -> Decline | None:
    if (drop := series.drop(level / tests)) is None:
        return None

    def mean(start: int, stop: int) -> float:
        return _sign(metric) * series.mean(start, stop) + 0.0

    return Decline(
        metric,
        tuple(names[drop.start : drop.stop]),
        mean(0, drop.start),
        mean(drop.start, drop.stop),
        mean(drop.stop, len(names)) if drop.stop < len(names) else None,
        drop.p_value * tests,
        (names[drop.may_start[0]], names[drop.may_start[1]]),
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
    if isinstance(result, Classification) and result.classes.positive is not None:
        yield from _about_late_positives(result.classes.positive, result, timeline.judged)


def _about_late_positives(positive: int, result: Classification, periods: Sequence[Segment]) -> Iterator[Notice]:
    """A chargeback or a default takes time to come, and until then its row is on record as a negative."""
    sizes = [period.result.size for period in periods]
    found, cases = np.array([(size.class_cases[positive], size.cases) for size in sizes]).reshape(-1, 2).T
    for start in range(math.ceil(len(periods) / 2), len(periods)):
        usual, late = found[:start].sum() / cases[:start].sum(), slice(start, None)
        expected = usual * cases[late]
        are_all_few = (found[late] < _FEW_POSITIVES * expected).all()
        if are_all_few and expected.sum() - found[late].sum() > _ERRORS_OF_FEW * math.sqrt(expected.sum()):
            share = found[late].sum() / cases[late].sum()
            yield Notice.of(
                "positives_may_be_late",
                period=periods[start].name,
                label=result.positive_label,
                share=share,
                usual=usual,
            )
            return
