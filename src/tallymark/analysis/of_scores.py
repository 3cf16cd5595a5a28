"""The metrics of scores and probabilities, put in the place of those that the coarse rows gave."""

import math
import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from tallymark.analysis.calibration import calibration_from, scored_classes
from tallymark.analysis.classification import guess_at_scores, settle_scores, threshold_of
from tallymark.analysis.intervals import ClassSizes, area_interval, gini_interval, short_if
from tallymark.analysis.model import Model, settings_of
from tallymark.analysis.observed import Observed
from tallymark.analysis.of_ranges import Ranked, rank
from tallymark.analysis.results import Binning, Calibration, Classification, Evaluation
from tallymark.catalogue.definitions import AVERAGE_PRECISION, CATALOGUE, GINI, KS, ROC_AUC, of_kind
from tallymark.catalogue.from_scores import ClassScores, class_areas, loss_terms, measure_top_two, ranking_values
from tallymark.catalogue.kinds import LossMetric
from tallymark.catalogue.names import find_metric
from tallymark.catalogue.over_classes import is_of_labels
from tallymark.catalogue.ranking import at_every_score
from tallymark.catalogue.results import Measured, Value
from tallymark.core.arrays import Floats
from tallymark.core.batch import Batch
from tallymark.core.kernels import ScoreTally, SortedScores
from tallymark.core.options import Options
from tallymark.core.text import Message
from tallymark.data.parts.chunks import Shape
from tallymark.data.parts.passes import Passes
from tallymark.data.parts.ranges import Layout
from tallymark.data.parts.sums import Group, ScoreSums, spread_of
from tallymark.stats.ranking import unbiased
from tallymark.stats.resampling import by_formula
from tallymark.stats.results import Interval, Intervals
from tallymark.stats.sample import Spread


class ScoreMetrics:
    """Without `passes`, the order of the scores is known only band by band."""

    def __init__(
        self,
        whole: Classification,
        shape: Shape,
        sums: Mapping[Group, ScoreSums],
        passes: Passes | None,
        options: Options,
    ) -> None:
        self._options, self._shape, classes = options, shape, whole.classes
        nothing = SortedScores(np.zeros((len(shape.column_labels) or 1, 1)))
        # For the checks on the columns, and to tell which is whose.
        self._columns = settle_scores(
            ScoreTally({group[-1]: nothing for group in sums}),
            shape.column_labels,
            classes,
            whole.support,
            whole.reading,
        )
        self._threshold = (
            threshold_of(self._columns, classes, whole.reading, options) if shape.column_labels else whole.threshold
        )
        self._layout = layout = Layout.of(list(sums), len(shape.segment_columns), len(classes.names), classes.place)
        self._by_class: list[dict[int, ScoreSums]] = [{} for _ in range(len(layout.segments) + 1)]
        for group, each in sums.items():
            segment, place = divmod(layout.cells[group], layout.classes)
            for own in (self._by_class[line] for line in {segment, len(layout.segments)}):
                own[place] = own[place] + each if place in own else each
        self._ranked: dict[int, list[Ranked | None]] | None = None
        if passes:
            self._ranked = {}
            for place, column in self._columns.columns.items():
                if whole.support[place]:
                    scores = partial(_oriented_scores, self._columns, column)
                    with passes.ranges(scores, self._columns.oriented(passes.sample[column]), layout) as ranges:
                        self._ranked[place] = rank(ranges, layout, place)

    def amend(self, model: Model, result: Evaluation, segment: tuple[str, ...] | None) -> Evaluation:
        assert isinstance(result, Classification)
        assert isinstance(model.observed, Observed)
        line = -1 if segment is None else self._layout.segments.index(segment)
        sums, positive = self._by_class[line], result.classes.positive
        measured, spreads = self._losses(result, sums)
        ranked = {place: found for place, each in (self._ranked or {}).items() if (found := each[line])}
        if self._ranked is not None:
            measured |= self._rankings(result, ranked)
        total = reduce(operator.add, sums.values())
        if self._shape.column_labels:
            hits = sum(each.top_two[self._columns.columns[place]] for place, each in sums.items())
            measured |= measure_top_two(hits, result.support.sum())
            guess = guess_at_scores(self._columns, result.support, positive, True)
            ties = 0 if self._shape.has_predicted or self._threshold is not None else int(total.tied_rows)
            result = replace(result, baseline=result.baseline | guess, threshold=self._threshold, tied_rows=ties)
        result = replace(result, measured=result.measured | measured)
        if self._ranked is None:
            result = replace(result, binning=_binning(result, self._options.bins or 0))
        if result.intervals:
            result = replace(
                result, intervals=self._intervals(result, result.intervals, model.observed, spreads, ranked)
            )
        is_unit = total.lowest >= 0 and total.highest <= 1
        return replace(result, calibration=self._calibration(result, sums, model.observed) if is_unit else None)

    def _losses(self, result: Classification, sums: Mapping[int, ScoreSums]) -> tuple[Measured, dict[str, Spread]]:
        measured, spreads, total = Measured(), {}, reduce(operator.add, sums.values())
        for loss in of_kind(LossMetric):
            if total.lowest < 0 or total.highest > 1:
                measured.overall[loss.name] = Value.undefined(
                    "not_probabilities", lowest=total.lowest, highest=total.highest
                )
                continue
            if loss.name not in total.losses:
                measured.overall[loss.name] = Value.undefined("needs_rows")
                continue
            terms = [
                (place, share, powers)
                for place, each in sorted(sums.items())
                for columns, outcome, share in loss_terms(loss, self._columns, place, result.classes.positive)
                for powers in each.losses[loss.name][columns, int(outcome)]
            ]
            certain = [result.classes.names[place] for place, _, powers in terms if math.isinf(powers[0, 1])]
            mean = sum(share * powers[0, 1] for _, share, powers in terms) / result.support.sum()
            infinite = Value(math.inf, Message("reasons.certain_and_wrong", label=certain[0])) if certain else None
            measured.overall[loss.name] = infinite or Value.of(mean, loss.bounds)
            # Where a row has several terms, their sum's spread is not among the sums.
            if len(terms) == len(sums) and not certain:
                spreads[loss.name] = spread_of(np.sum([powers for *_, powers in terms], axis=0))
        return measured, spreads

    def _rankings(self, result: Classification, ranked: Mapping[int, Ranked]) -> Measured:
        measured, positive, names = Measured(), result.classes.positive, result.classes.names
        if positive in self._columns.columns:
            has_negatives = bool(np.delete(result.support, positive).any())
            measured.overall.update(
                ranking_values(ranked[positive].sums if positive in ranked else None, has_negatives, names[positive])
            )
        if not self._shape.column_labels:
            return measured
        return measured | class_areas(
            names, result.support, lambda present: np.array([ranked[at].against[present] for at in present])
        )

    def _intervals(
        self,
        result: Classification,
        known: Intervals,
        observed: Observed,
        spreads: dict[str, Spread],
        ranked: Mapping[int, Ranked],
    ) -> Intervals:
        sample, sizes, settings, positive = (
            observed.sample,
            ClassSizes(result, observed),
            settings_of(self._options),
            result.classes.positive,
        )
        values = {name: value.finite for name, value in result.measured.overall.items() if value.finite is not None}
        found = {name: Interval.withheld("needs_rows") for name in values if not is_of_labels(find_metric(name))}
        found[KS.name] = Interval.withheld("extreme")
        areas = {}
        for place, each in ranked.items():
            units = [sizes.cases[place], sizes.cases.sum() - sizes.cases[place]]
            variance = sum(map(unbiased, each.area_variances, units)) if min(units) > 1 else None
            areas[place] = area_interval(each.sums.area(), variance, sample, sizes, place, settings)
        if positive is not None and positive in ranked:
            spreads[AVERAGE_PRECISION.name] = Spread(ranked[positive].precision_variance, 0)
            found[ROC_AUC.name] = areas[positive]
        for name, spread in spreads.items():
            found[name] = Interval.withheld("one_unit")
            if sample.units > 1:
                interval = by_formula(values[name], spread, sample.units, CATALOGUE[name].bounds, settings.confidence)
                found[name] = short_if(sizes.is_small(), interval)
        if result.binning:
            found[AVERAGE_PRECISION.name] = Interval.withheld("binned")
            found[ROC_AUC.name] = _widened(known.overall[ROC_AUC.name], result.binning)
        if ROC_AUC.name in found:
            found[GINI.name] = gini_interval(found[ROC_AUC.name])
        return replace(
            known,
            overall=known.overall | found,
            by_class=known.by_class | ({ROC_AUC.name: areas} if self._shape.column_labels else {}),
        )

    def _calibration(self, result: Classification, sums: Mapping[int, ScoreSums], observed: Observed) -> Calibration:
        positive, columns, units = result.classes.positive, self._columns.columns, observed.sample.effective_units
        total = reduce(operator.add, sums.values())
        if positive in columns:
            amounts, promised = total.bands[columns[positive]]
            owners, label = scored_classes(result)
            came_true = sum((sums[place].bands[columns[positive], 0] for place in owners if place in sums), amounts * 0)
            return calibration_from(amounts, promised, came_true, label, units)
        amounts, promised = total.likeliest.sum(axis=0)
        came_true = np.sum([each.likeliest[columns[place], 0] for place, each in sums.items()], axis=0)
        return calibration_from(amounts, promised, came_true, None, units)


def _oriented_scores(scores: ClassScores, column: int, batch: Batch) -> Floats:
    return np.asarray(scores.oriented(batch.numbers(f"score:{column}")))


def _binning(result: Classification, bins: int) -> Binning | None:
    """The pairs within one band count as tied, and may really be all right or all wrong."""
    scores, area = result.scores, result.measured.overall[ROC_AUC.name].number
    if not isinstance(scores, ClassScores) or result.classes.positive is None or area is None:
        return None
    _, tp, fp = at_every_score(*scores.against_rest(result.classes.positive))
    doubt = float((np.diff(tp, prepend=0) / tp[-1] * np.diff(fp, prepend=0) / fp[-1]).sum() / 2)
    return Binning(bins, max(area - doubt, 0), min(area + doubt, 1))


def _widened(interval: Interval, binning: Binning) -> Interval:
    doubt = (binning.high - binning.low) / 2
    bounds, safe = (
        each and (max(each[0] - doubt, 0), min(each[1] + doubt, 1)) for each in (interval.bounds, interval.safe)
    )
    return replace(interval, bounds=bounds, safe=safe, error=interval.error + doubt)
