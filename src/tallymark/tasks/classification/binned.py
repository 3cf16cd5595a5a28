"""A score that --bins has cut into bands. Its losses and calibration come from exact sums that were made before."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tallymark.catalogue.calibration import BANDS
from tallymark.catalogue.curves import at_every_score
from tallymark.catalogue.definitions import GINI, ROC_AUC
from tallymark.catalogue.kinds import Definition, LossMetric
from tallymark.catalogue.measures.means import MeanTerms, Sums, added
from tallymark.catalogue.measures.rows import Coding
from tallymark.catalogue.results import Intervals
from tallymark.catalogue.scores import ClassScores, loss_terms
from tallymark.core.arrays import Floats
from tallymark.core.ranges import WHOLE
from tallymark.data.parts.summary import Summary
from tallymark.data.parts.sums import ScoreSums
from tallymark.stats.caution import Bounds
from tallymark.stats.means import MeanSums
from tallymark.stats.results import Interval
from tallymark.tasks.results import Binning, Classification, Evaluation


def _saved_sums(summary: Summary, coding: Coding) -> Iterator[tuple[int, int, ScoreSums]]:
    """Each with its group and its true class. Those of a segment come for the whole too."""
    assert coding.classes
    for (*values, spelling), sums in sorted((summary.sums or {}).items()):
        assert isinstance(sums, ScoreSums)
        for group in {WHOLE, coding.segments.get(tuple(values), WHOLE)}:
            yield group, coding.classes.index_of(spelling), sums


def _losses(terms: MeanTerms, truth: int, sums: ScoreSums) -> Sums:
    found = {}
    for loss in terms.metrics:
        if isinstance(loss, LossMetric) and loss.name in sums.losses:
            ((_, outcome, _),) = loss_terms(loss, terms.columns, truth, terms.positive)
            found[loss.name] = MeanSums.of_powers(sums.losses[loss.name][0, int(outcome)])
    return found


def loss_sums(summary: Summary, coding: Coding, terms: MeanTerms, groups: int) -> tuple[list[Sums], list[Bounds]]:
    """For each group, with its lowest and its highest score."""
    found: dict[int, Sums] = {}
    bounds = [(np.inf, -np.inf)] * groups
    for group, truth, sums in _saved_sums(summary, coding):
        own = _losses(terms, truth, sums)
        found[group] = added(found[group], own) if group in found else own
        bounds[group] = min(bounds[group][0], float(sums.lowest)), max(bounds[group][1], float(sums.highest))
    return [found[group] for group in range(groups)], bounds


def certain_misses(
    summary: Summary, coding: Coding, terms: MeanTerms, loss: Definition
) -> dict[int, tuple[tuple[int, ...], int, None]]:
    """For each group whose loss is infinite, a true class that makes it so."""
    found = _saved_sums(summary, coding)
    return {
        group: ((), truth, None)
        for group, truth, sums in found
        if np.isinf(_losses(terms, truth, sums)[loss.name].total)
    }


def calibration_sums(summary: Summary, coding: Coding, groups: int) -> Floats:
    """For each group: those of the positives, and those of the rest."""
    assert coding.classes
    sides = np.zeros((groups, 2, 2, BANDS))
    for group, truth, sums in _saved_sums(summary, coding):
        sides[group, int(truth != coding.classes.positive)] += sums.bands[0]
    return sides


def binning_of(bands: ClassScores, area: float | None, bins: int) -> Binning | None:
    """The pairs within one band count as tied, and may really be all right or all wrong."""
    if area is None:
        return None
    _, tp, fp = at_every_score(*bands.against_rest(*bands.columns))
    doubt = float((np.diff(tp, prepend=0) / tp[-1] * np.diff(fp, prepend=0) / fp[-1]).sum() / 2)
    return Binning(bins, max(area - doubt, 0), min(area + doubt, 1))


def is_approximate(metric: Definition) -> bool:
    """Whether bands change its value, as they do for all that depends on the order of the scores."""
    return metric.needs_scores and metric.is_of_one_class


def allowing_for_bands(intervals: Intervals, result: Evaluation) -> Intervals:
    """An area's interval is widened by what the bands hide. Of the other approximate values no bounds are known."""
    assert isinstance(result, Classification)
    overall = dict(intervals.overall)
    for name, interval in intervals.overall.items():
        metric = result.definitions[name]
        if result.binning and metric in (ROC_AUC, GINI):
            low, high = metric.bounds
            doubt = (result.binning.high - result.binning.low) / 2 * (high - low)
            overall[name] = interval.with_ends(partial(_widened, doubt, low), interval.error + doubt)
        elif is_approximate(metric) and not metric.is_extreme:
            overall[name] = Interval.withheld("binned")
    return replace(intervals, overall=overall)


def _widened(doubt: float, lowest: float, ends: Bounds) -> Bounds:
    return max(ends[0] - doubt, lowest), min(ends[1] + doubt, 1)
