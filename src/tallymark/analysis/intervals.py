"""An interval for each metric of a result, by the method that suits it, and whether that method can be trusted here."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tallymark.analysis.observed import Family, Observed, is_area, label_family, over_classes, sample_of, value_family
from tallymark.analysis.results import Classification, Evaluation, Regression
from tallymark.catalogue.definitions import ACCURACY, ANSWERED, AVERAGE_PRECISION, CATALOGUE, GINI, KS, ROC_AUC, of_kind
from tallymark.catalogue.from_scores import ClassScores, loss_terms
from tallymark.catalogue.kinds import CountMetric, Definition, LossMetric, P, Y
from tallymark.catalogue.over_classes import is_of_labels
from tallymark.core.arrays import Floats, Integers
from tallymark.core.formula import compute
from tallymark.core.kernels.counts import count_cells
from tallymark.core.kernels.parallel import in_blocks
from tallymark.data import ValueRows
from tallymark.stats.distributions import critical
from tallymark.stats.leaps import least_error
from tallymark.stats.ranking import Steps, delong_variance, unbiased
from tallymark.stats.resampling import Settings, by_formula, intervals_of
from tallymark.stats.results import Interval, Intervals
from tallymark.stats.sample import Sample, Spread
from tallymark.stats.wilson import FEWEST_UNITS, ClassTotals, share_interval, wilson_bounds

# Below this many cases of the rarer class, or of a regression, every method but Wilson's falls short.
FEWEST_CASES = 100
# DeLong's needs those cases to lose this many rows' worth of pairs: 100 of them up to an area of 0.9, 200 up to 0.95.
_FEWEST_LOSSES = 10
# The most extreme row or threshold is never passed in a resample, so resamples say nothing of the next data.
EXTREMES = (KS.name, "max_error")


def same_as_accuracy(result: Evaluation) -> list[str]:
    """Invalid answers are misses of some class, but false alarms of none."""
    names = [ACCURACY.name, "micro_recall", "weighted_recall"]
    has_invalid = isinstance(result, Classification) and result.classes.invalid is not None
    return names if has_invalid else [*names, "micro_precision", "micro_f1", "micro_fbeta"]


def intervals_for(result: Evaluation, rows: Observed | ValueRows | None, settings: Settings) -> Intervals:
    found = Intervals(settings.confidence)
    values = {name: value.finite for name, value in result.measured.overall.items() if value.finite is not None}
    found.overall.update(
        {name: Interval.withheld("extreme") for name in EXTREMES if values.pop(name, None) is not None}
    )
    found.overall.update({name: Interval.withheld("extreme") for name in values if "@" in name})
    if isinstance(result, Regression):
        assert isinstance(rows, ValueRows)
        sample = sample_of(rows)
        found.overall.update(_of_family(value_family(result, rows), sample, values, settings, is_small(sample)))
        return found
    observed = rows if isinstance(rows, Observed) else None
    if observed is None and result.reading.weighted:
        return replace(found, withheld=Interval.withheld("no_size"))
    if observed and observed.sample.clusters is not None and observed.sample.units < 2:
        return replace(found, withheld=Interval.withheld("one_unit"))
    sizes = ClassSizes(result, observed)
    if observed and is_lopsided(observed.sample):
        found = replace(found, all_fall_short=True)
    if result.confusion:
        _add_labels(found, result, observed, values, settings, sizes)
    if observed and result.scores:
        _add_scores(found, observed, result.scores, values, settings, sizes)
    return found


def is_small(sample: Sample) -> bool:
    return sample.cases < FEWEST_CASES or sample.effective_units < FEWEST_UNITS or is_lopsided(sample)


def is_lopsided(sample: Sample) -> bool:
    """A few heavy rows decide the variance, which is then a poor estimate."""
    return sample.weights is not None and sample.units_in_variance < FEWEST_UNITS


class ClassSizes:
    """How many cases each true class has, and how many equal and independent ones they are worth."""

    def __init__(self, result: Classification, observed: Observed | None) -> None:
        self.cases = self.effective = result.support
        if observed and (result.reading.weighted or not observed.sample.is_plain):
            sample, cells, size = observed.sample, observed.cells, len(result.support)
            self.cases, mass, squares = (np.bincount(cells.truth, part, size).astype(np.float64) for part in cells[2:])
            if sample.clusters is not None:
                owners, _, totals = count_cells(observed.truth, sample.clusters, sample.mass, (size, int(sample.units)))
                squares = np.bincount(owners, totals**2, size).astype(np.float64)
            self.effective = np.divide(mass**2, squares, out=np.zeros(size), where=squares > 0)

    def rarer(self, place: int | None = None) -> tuple[float, float]:
        """The cases and their worth: of the rarest class, or of the rarer of one class and the rest."""
        if place is None:
            return float(self.cases[self.cases > 0].min()), float(self.effective[self.cases > 0].min())
        cases, effective = (min(part[place], part.sum() - part[place]) for part in (self.cases, self.effective))
        return float(cases), float(effective)

    def is_small(self, place: int | None = None) -> bool:
        cases, effective = self.rarer(place)
        return cases < FEWEST_CASES or effective < FEWEST_UNITS


def _of_family(
    family: Family, sample: Sample, values: Mapping[str, float], settings: Settings, small: bool
) -> dict[str, Interval]:
    if not values:
        return {}
    sample, columns = sample.merged(family.columns) if settings.resamples_for(sample) else (sample, family.columns)
    found = intervals_of(family.statistic(sample, columns), values, settings)
    return {name: short_if(small, interval) for name, interval in found.items()}


def short_if(is_short: bool, interval: Interval) -> Interval:
    return replace(interval, falls_short=True) if is_short and interval.bounds else interval


def _add_labels(
    found: Intervals,
    result: Classification,
    observed: Observed | None,
    values: Mapping[str, float],
    settings: Settings,
    sizes: ClassSizes,
) -> None:
    sample, truth, predicted = label_cells(result, observed, settings)
    totals = ClassTotals(sample, truth, predicted, len(result.support))
    for metric in of_kind(CountMetric, result.metrics.values()):
        if not metric.is_share:
            found.by_class[metric.name] = dict.fromkeys(range(len(result.support)), Interval.withheld("extreme"))
            continue
        each = found.by_class[metric.name] = totals.intervals(metric, settings.confidence)
        if result.classes.positive is not None:
            found.overall[metric.name] = each[result.classes.positive]
    found.overall.update(
        dict.fromkeys(same_as_accuracy(result), share_interval(sample, truth == predicted, settings.confidence))
    )
    if (invalid := result.classes.invalid) is not None:
        found.overall[ANSWERED.name] = share_interval(sample, predicted != invalid, settings.confidence)
    rest = {
        name: value
        for name, value in values.items()
        if is_of_labels(result.metrics[name]) and name not in found.overall
    }
    family = label_family(result, [truth, predicted], list(rest), result.classes.positive)
    for name, interval in _of_family(family, sample, rest, settings, sizes.is_small()).items():
        is_short = not interval.falls_short and interval.error < label_floor(
            result, result.metrics[name], result.classes.positive, sample
        )
        found.overall[name] = short_if(is_short, interval)


def label_floor(result: Classification, metric: Definition, place: int | None, sample: Sample) -> float:
    """The least standard error that is believable for a metric of labels."""
    assert result.confusion
    return least_error(over_classes(result, metric, place), result.confusion, sample.cases)


def label_cells(
    result: Classification, observed: Observed | None, settings: Settings
) -> tuple[Sample, Integers, Integers]:
    """The cells of the matrix, where the rows within one do not differ; otherwise the rows."""
    matrix = result.confusion
    assert matrix
    if observed is None or (observed.sample.is_plain and not result.reading.weighted):
        return Sample(len(matrix.amounts), matrix.amounts), matrix.rows, matrix.columns
    sample = observed.sample
    if sample.clusters is not None or settings.resamples_for(sample):
        return sample, observed.truth, observed.predicted
    # A cell of uneven weights varies as much as fewer cases would, all of one weight.
    truth, predicted, _, mass, squares = observed.cells
    return Sample(len(mass), mass**2 / squares, squares / mass, stands_for=sample), truth, predicted


def _add_scores(
    found: Intervals,
    observed: Observed,
    scores: ClassScores,
    values: Mapping[str, float],
    settings: Settings,
    sizes: ClassSizes,
) -> None:
    sample, positive, grouping = observed.sample, observed.result.classes.positive, observed.rows.grouping
    means = {
        name: value
        for name, value in values.items()
        if isinstance(observed.result.metrics[name], LossMetric) or name == "top_2_accuracy"
    }
    precision = {name: value for name, value in values.items() if name == AVERAGE_PRECISION.name}
    needs_rows = sample.clusters is not None or (grouping.counts is not None and grouping.weights is not None)
    if not (needs_rows or scores.has_probabilities or settings.resamples_for(sample) or sample.cases < 2):
        _add_from_sorted(found, observed, scores, values, settings, sizes)
    else:
        found.overall.update(_of_family(observed.means_family(list(means)), sample, means, settings, sizes.is_small()))
        if precision and positive is not None:
            family = observed.precision_family(positive)
            found.overall.update(_of_family(family, sample, precision, settings, sizes.is_small(positive)))
        _add_areas(found, observed, scores, values, settings, sizes)
    if GINI.name in values:
        found.overall[GINI.name] = gini_interval(found.overall[ROC_AUC.name])


def gini_interval(area: Interval) -> Interval:
    bounds, safe = (side and (2 * side[0] - 1, 2 * side[1] - 1) for side in (area.bounds, area.safe))
    return replace(area, bounds=bounds, safe=safe, error=2 * area.error)


def _add_areas(
    found: Intervals,
    observed: Observed,
    scores: ClassScores,
    values: Mapping[str, float],
    settings: Settings,
    sizes: ClassSizes,
) -> None:
    sample, result = observed.sample, observed.result
    positive, by_class = result.classes.positive, dict[int, Interval]()
    if np.count_nonzero(result.support) < 2:
        return

    def of_class(place: int, area: float, influence: Floats) -> Interval:
        variance = delong_variance(sample, influence, observed.truth == place)
        return area_interval(area, variance, sample, sizes, place, settings)

    if scores.has_probabilities:
        areas = result.measured.by_class[ROC_AUC.name].numbers
        by_class = {place: of_class(place, areas[place], influence) for place, influence in observed.class_influences()}
        found.by_class[ROC_AUC.name] = by_class
    for name, area in values.items():
        if name == ROC_AUC.name and positive is not None:
            found.overall[name] = by_class.get(positive) or of_class(
                positive, area, observed.area_influence(ROC_AUC, positive)
            )
        elif is_area(result.metrics[name]) and name != GINI.name:
            variance = unbiased(sample.spread(observed.area_influence(CATALOGUE[name], None)).variance, sample.units)
            found.overall[name] = area_interval(
                area, variance if sizes.rarer()[0] > 1 else None, sample, sizes, None, settings
            )


def area_interval(
    area: float, variance: float | None, sample: Sample, sizes: ClassSizes, place: int | None, settings: Settings
) -> Interval:
    if variance is None:
        return Interval.withheld("one_of_a_class")
    error = math.sqrt(variance)
    reach = error * critical(settings.confidence, area_freedom(sample))
    low, high = area - reach, area + reach
    if not sample.is_plain and 0 < area < 1:
        # Weights and clusters leave fewer units, whose area has a longer tail towards a half. The log-odds follow it.
        stretch = math.exp(min(reach / (area * (1 - area)), 50))
        low, high = min(low, area / (area + (1 - area) * stretch)), max(high, area / (area + (1 - area) / stretch))
    interval = Interval.of(low, high, ROC_AUC.bounds, "delong", error)
    cases, effective = sizes.rarer(place)
    if interval.bounds is None or sizes.is_small(place):
        return short_if(True, interval)
    if cases * min(area, 1 - area) >= _FEWEST_LOSSES * (1 - 1e-9):
        return interval
    # An area never varies more than a share of the rarer class does.
    lowest, highest = map(float, wilson_bounds(area, effective, settings.confidence))
    return replace(interval, falls_short=True, safe=(min(lowest, low), max(highest, high)))


def area_freedom(sample: Sample) -> float:
    """DeLong's interval is normal, but clusters are often few."""
    return math.inf if sample.clusters is None else sample.units - 1


def _add_from_sorted(
    found: Intervals,
    observed: Observed,
    scores: ClassScores,
    values: Mapping[str, float],
    settings: Settings,
    sizes: ClassSizes,
) -> None:
    """Large data with one score. The sorted scores hold all that is needed, and spare a search for every row."""
    sample, positive = observed.sample, observed.result.classes.positive
    are_counts = not observed.result.reading.weighted
    assert positive is not None
    spreads = {
        loss.name: _loss_spread(loss, scores, positive, values[loss.name], are_counts)
        for loss in of_kind(LossMetric)
        if loss.name in values
    }
    if (mean := values.get(AVERAGE_PRECISION.name)) is not None:
        area = values.get(ROC_AUC.name)
        *sides, spreads[AVERAGE_PRECISION.name] = Steps(*scores.against_rest(positive)).spreads(area, mean, are_counts)
        units = [sizes.cases[positive], sizes.cases.sum() - sizes.cases[positive]]
        if area is not None:
            variance = sum(map(unbiased, sides, units)) if min(units) > 1 else None
            found.overall[ROC_AUC.name] = area_interval(area, variance, sample, sizes, positive, settings)
    for name, spread in spreads.items():
        interval = by_formula(values[name], spread, sample.units, CATALOGUE[name].bounds, settings.confidence)
        found.overall[name] = short_if(sizes.is_small(), interval)


def _loss_spread(loss: LossMetric, scores: ClassScores, positive: int, mean: float, are_counts: bool) -> Spread:
    total = sum(part.total for part in scores.by_class)

    def of_class(place: int) -> list[Spread]:
        part = scores.by_class[place]
        ((_, outcome, _),) = loss_terms(loss, scores, place, positive)

        def of_block(rows: slice) -> Spread:
            each = compute(loss.term, {P: part.values[0, rows].astype(np.float64, copy=False), Y: outcome}) - mean
            weights = None if part.weights is None else part.weights[0, rows]
            if weights is not None and not are_counts:
                each *= weights / total
            squared = each * each * weights if weights is not None and are_counts else each * each
            scale = total if are_counts else 1
            return Spread(float(squared.sum()) / scale**2, float(np.einsum("i,i", squared, each)) / scale**3)

        return in_blocks(of_block, len(part))

    return Spread.total([spread for place in range(len(scores.by_class)) for spread in of_class(place)])
