"""Models on the same rows: how much they differ, and whether that is more than noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tallymark.analysis.intervals import (
    EXTREMES,
    ClassSizes,
    area_freedom,
    is_lopsided,
    is_small,
    label_floor,
    same_as_accuracy,
)
from tallymark.analysis.lookup import Found, find_value
from tallymark.analysis.model import Model
from tallymark.analysis.observed import Family, Observed, is_area, label_family, value_family
from tallymark.analysis.results import Classification, Evaluation, Regression
from tallymark.catalogue.definitions import AVERAGE_PRECISION, CATALOGUE
from tallymark.catalogue.kinds import CountMetric, Definition, RankingMetric
from tallymark.catalogue.over_classes import is_of_labels
from tallymark.catalogue.results import Value
from tallymark.data import ValueRows
from tallymark.stats.distributions import critical, holm, normal_quantile
from tallymark.stats.paired import Paired, by_error, by_mcnemar, by_resampling
from tallymark.stats.ranking import delong_variance, unbiased
from tallymark.stats.resampling import Settings
from tallymark.stats.results import Interval

# The rows needed are those that would show the difference four times in five.
_POWER = 0.8
Subject = tuple[Definition, str | None]


@dataclass(frozen=True)
class Difference:
    """The second model's value less the first's."""

    metric: Definition
    label: str | None
    first: Value
    second: Value
    value: float | None
    interval: Interval
    p_value: float | None


@dataclass(frozen=True)
class Finding:
    # The place of the model that is set against the baseline.
    model: int
    difference: Difference
    # Holm's, across the models.
    p_value: float | None
    verdict: Literal["better", "worse", "differs", "cannot_tell"]
    rows_needed: int | None


def usual_subjects(results: Sequence[Evaluation]) -> list[Subject]:
    shared = set.intersection(*({*result.measured.overall} for result in results))
    wanted = ["roc_auc" if "roc_auc" in shared else "macro_roc_auc", "accuracy", "f1" if "f1" in shared else "macro_f1"]
    if all((loss := result.measured.overall.get("log_loss")) and loss.number is not None for result in results):
        wanted.append("log_loss")
    return [(CATALOGUE[name], None) for name in (*wanted, "mae", "rmse") if name in shared]


def compare_models(models: Sequence[Model], subjects: Sequence[Subject], settings: Settings) -> list[Finding]:
    findings = []
    for metric, label in subjects:
        differences = [difference_of(models[0], model, metric, label, settings) for model in models[1:]]
        adjusted = holm([difference.p_value for difference in differences])
        for place, (difference, p_value) in enumerate(zip(differences, adjusted, strict=True), 1):
            is_real = p_value is not None and p_value < 1 - settings.confidence
            level = 1 - (1 - settings.confidence) / len(differences)
            needed = None if is_real else _rows_needed(difference, models[0].sample.cases, level)
            findings.append(
                Finding(place, difference, p_value, _verdict(difference) if is_real else "cannot_tell", needed)
            )
    return findings


def difference_of(first: Model, second: Model, metric: Definition, label: str | None, settings: Settings) -> Difference:
    before, after = (find_value(model.result, metric, label, f"{metric.name}[…]") for model in (first, second))
    if isinstance(first.result, Classification) and before.place is not None:
        label = first.result.classes.names[before.place]
    if before.value.finite is None or after.value.finite is None:
        reason = before.value.reason or after.value.reason
        return Difference(metric, label, before.value, after.value, None, Interval(None, reason=reason), None)
    value = after.value.finite - before.value.finite
    if metric.name in EXTREMES or "@" in metric.name:
        paired = Paired(Interval.withheld("extreme"), None)
    elif first.sample.units < 2:
        paired = Paired(Interval.withheld("one_unit"), None)
    else:
        paired = _test((first, second), (before, after), value, settings)
    return Difference(metric, label, before.value, after.value, value, *paired)


def _test(models: Sequence[Model], found: Sequence[Found], value: float, settings: Settings) -> Paired:
    metric, sample = found[0].metric, models[0].sample
    limits = metric.bounds[0] - metric.bounds[1], metric.bounds[1] - metric.bounds[0]
    places = [_place(model.result, each) for model, each in zip(models, found, strict=True)]
    observed = [model.observed for model in models if isinstance(model.observed, Observed)]
    if metric.name in same_as_accuracy(models[0].result) and sample.is_plain:
        was_right, is_right = (each.truth == each.predicted for each in observed)
        lost, won = (sample.units_among(rows) for rows in (was_right & ~is_right, is_right & ~was_right))
        return by_mcnemar(lost, won, sample.cases, settings.confidence)
    if is_area(metric):
        before, after = (each.area_influence(metric, place) for each, place in zip(observed, places, strict=True))
        variance: float | None = unbiased(sample.spread(after - before).variance, sample.units)
        if places[0] is not None:
            variance = delong_variance(sample, after - before, observed[0].truth == places[0])
        paired = Paired(Interval.withheld("one_of_a_class"), None)
        if variance is not None:
            paired = by_error(value, math.sqrt(variance), area_freedom(sample), limits, "delong", settings.confidence)
    else:
        families = [_family(model, metric, place) for model, place in zip(models, places, strict=True)]
        columns = [*families[0].columns, *families[1].columns]
        merged, columns = sample.merged(columns) if settings.resamples_for(sample) else (sample, columns)
        half = len(columns) // 2
        statistics = families[0].statistic(merged, columns[:half]), families[1].statistic(merged, columns[half:])
        of_labels = zip(observed, places, strict=True) if is_of_labels(metric) else ()
        floor = max((label_floor(each.result, metric, place, sample) for each, place in of_labels), default=0)
        paired = by_resampling(statistics, metric.name, value, limits, settings, floor)
    small = ClassSizes(observed[0].result, observed[0]).is_small(places[0]) if observed else is_small(sample)
    return (
        paired._replace(interval=replace(paired.interval, falls_short=True))
        if (small or is_lopsided(sample)) and paired.interval.bounds
        else paired
    )


def _place(result: Evaluation, found: Found) -> int | None:
    is_of_positive = found.place is None and isinstance(found.metric, CountMetric | RankingMetric)
    return result.classes.positive if is_of_positive and isinstance(result, Classification) else found.place


def _family(model: Model, metric: Definition, place: int | None) -> Family:
    observed = model.observed
    if isinstance(observed, ValueRows):
        assert isinstance(model.result, Regression)
        return value_family(model.result, observed)
    if is_of_labels(metric):
        return label_family(observed.result, [observed.truth, observed.predicted], [metric.name], place)
    if metric is AVERAGE_PRECISION and place is not None:
        return observed.precision_family(place)
    return observed.means_family([metric.name])


def _verdict(difference: Difference) -> Literal["better", "worse", "differs", "cannot_tell"]:
    before, after = difference.first.number or 0, difference.second.number or 0
    if difference.metric.better == "neither":
        return "differs"
    if difference.metric.better == "zero":
        # Biases of opposite signs differ, but that does not tell which is the smaller.
        return "cannot_tell" if before * after < 0 else "better" if abs(after) < abs(before) else "worse"
    return "better" if (after > before) == (difference.metric.better == "higher") else "worse"


def _rows_needed(difference: Difference, cases: float, confidence: float) -> int | None:
    """If the true difference is the one seen. To two digits, which is already more than it knows."""
    if not difference.value or not difference.interval.error:
        return None
    reach = (critical(confidence) + normal_quantile(_POWER)) * difference.interval.error / abs(difference.value)
    if reach > 1e6:
        return None
    rows = cases * max(reach * reach, 1.5)
    unit = 10 ** max(math.floor(math.log10(rows)) - 1, 0)
    return int(math.ceil(rows / unit) * unit)
