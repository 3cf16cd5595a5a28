"""Which metrics and rivals a forecast has, and how it fares against the main one in each series and at each horizon."""

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tallymark.catalogue.definitions import MASE, RELATIVE_MAE
from tallymark.catalogue.forecasts import (
    SHARE_OF_ZEROS,
    errors_beside,
    forecasts_of,
    mase_of,
    of_quantiles,
    on_columns,
    relative_to,
    share_of_ties,
)
from tallymark.catalogue.kinds import Y_HAT, Definition, RegressionMetric
from tallymark.catalogue.measures.kind import Observations
from tallymark.catalogue.measures.quantities import Known
from tallymark.catalogue.measures.rows import Rows
from tallymark.core.arrays import Floats, Integers
from tallymark.core.batch import CLUSTER, Batch
from tallymark.core.dataset import merge_by_key
from tallymark.core.formula import Var
from tallymark.core.formula.tree import Aggregate
from tallymark.core.further import BASELINE, HAS_NAIVE, NAIVE, SCALE, SEASONAL, role_of
from tallymark.core.kernels.coded import rows_of_each
from tallymark.core.kernels.counts import sums_by
from tallymark.core.labels.spelling import natural_order
from tallymark.data.reading import Reading
from tallymark.data.rows.grouping import HORIZON, SERIES
from tallymark.stats.jackknife import ratio_interval
from tallymark.stats.results import Interval
from tallymark.stats.wilson import wilson_bounds
from tallymark.tasks.regression.rivalry import Contest, Rival, Rivalry

_RIVALS = {"baseline": BASELINE, "naive": NAIVE, "seasonal_naive": SEASONAL}
# Past so many units the general interval is as good as the jackknife, and needs less memory.
_MOST_UNITS_LEFT_OUT = 100_000


class Forecasting:
    def __init__(self, reading: Reading, batch: Batch | None) -> None:
        """`batch` has every row, wherever there are series."""
        self._reading, self._batch = reading, batch
        self.rivals = ["baseline"] if role_of(BASELINE) in reading.further_columns else []
        # The rows that have a naive forecast, if some lack one.
        self._with_naive: Integers | None = None
        if reading.lookback and batch and (has_naive := batch.numbers(role_of(HAS_NAIVE))).any():
            self._with_naive = None if has_naive.all() else np.flatnonzero(has_naive)
            naive = [name for name in ("naive", "seasonal_naive") if role_of(_RIVALS[name]) in batch.keys]
            self.rivals += sorted(naive, key=lambda name: _errors(batch, _RIVALS[name])[has_naive > 0].sum())
        # The relative MAE against each rival but the main one, which has the metric's own name.
        self.extras: dict[str, Definition] = {
            f"against_{name}": replace(self._relative(name), name=f"against_{name}") for name in self.rivals[1:]
        }

    @property
    def guess(self) -> Var | None:
        """The column that takes the place of having no model. It must have a forecast for every row."""
        return _RIVALS[self.rivals[0]] if self.rivals and not self._is_partial(self.rivals[0]) else None

    def fitted(self, asked: Mapping[str, Definition]) -> dict[str, RegressionMetric]:
        """The metrics of forecasts that these columns allow: the usual ones, and any others that are asked for."""
        found, levels = {}, self._reading.quantile_levels
        if self.rivals:
            found[RELATIVE_MAE.name] = self._relative(self.rivals[0])
        if self._reading.lookback and self._batch:
            found[MASE.name] = mase_of(not self._batch.numbers(role_of(SCALE)).all())
        others = [each for each in asked.values() if isinstance(each, RegressionMetric) and each.parameter]
        for metric in (*of_quantiles(levels), *others):
            if forecasts := forecasts_of(metric, levels):
                found.setdefault(metric.name, on_columns(metric, forecasts))
        return found

    @property
    def telling_shares(self) -> list[Aggregate]:
        """What the warnings need to know: how often the truth is 0, and how often it is a quantile itself."""
        levels = self._reading.quantile_levels
        return [
            *([SHARE_OF_ZEROS] if self.rivals else []),
            *(share_of_ties(each, levels) for each in of_quantiles(levels)),
        ]

    def rivalry(self, known: Known, rows: int, confidence: float | None) -> Rivalry | None:
        """`known` are the aggregates of all the rows. With no `confidence` there are no intervals."""
        if not self.rivals:
            return None
        batch, rivals = self._batch, []
        for name in self.rivals:
            own, other = (known[part] for part in errors_beside(_RIVALS[name], self._is_partial(name)))
            metric, share, count = self.extras.get(f"against_{name}") or self._relative(name), 1.0, rows
            assert isinstance(metric, RegressionMetric)
            if batch and self._with_naive is not None and self._is_partial(name):
                share = float(batch.amount("mass")[self._with_naive].sum() / batch.amount("mass").sum())
                count = len(self._with_naive)
            rivals.append(Rival(name, metric, count, own / share, other / share))
        if batch is None:
            return Rivalry(rivals, [], [], None)
        scaled = _mase_by_series(batch)
        if self._with_naive is not None and self._is_partial(self.rivals[0]):
            batch = batch.take(self._with_naive)
        series = [
            each._replace(mase=scaled.get(each.name)) for each in _contests(batch, SERIES, _RIVALS[self.rivals[0]])
        ]
        series.sort(key=lambda each: (-_ratio_for_order(each), each.error - each.model_error, each.name))
        horizons = {each.name: each for each in _contests(batch, HORIZON, _RIVALS[self.rivals[0]], confidence)}
        of_share = _share_won(series, confidence) if series and confidence else None
        return Rivalry(rivals, series, [horizons[name] for name in natural_order(horizons)], of_share)

    def intervals(self, data: Observations) -> Iterator[tuple[int, str, Interval]]:
        """Those of the relative MAEs in each group. Series differ so much in size that the usual ones fall short."""
        groups = {group for group in data.groups if data.sizes[group].units <= _MOST_UNITS_LEFT_OUT}
        if data.rows is None or not groups:
            return
        for name, rival in zip((RELATIVE_MAE.name, *self.extras), self.rivals, strict=False):
            collect = partial(_by_group_and_unit, groups, _RIVALS[rival], self._is_partial(rival))
            for group, pieces in data.rows.fold(collect, partial(merge_by_key, operator.add)).items():
                interval = _of_ratio(pieces, data.settings.confidence)
                if interval and interval.bounds:
                    yield group, name, interval

    def _is_partial(self, rival: str) -> bool:
        return rival != "baseline" and self._with_naive is not None

    def _relative(self, rival: str) -> RegressionMetric:
        return relative_to(_RIVALS[rival], self._is_partial(rival))


def _errors(batch: Batch, side: Var) -> Floats:
    """Each row's absolute error, times its weight."""
    said = batch.numbers("predicted" if side == Y_HAT else role_of(side))
    return np.asarray(np.abs(np.subtract(said, batch.numbers("truth"), dtype=np.float64)) * batch.amount("mass"))


def _ratio_for_order(contest: Contest) -> float:
    """Against a flawless rival, any error at all is the worst."""
    return contest.ratio if contest.ratio is not None else math.inf if contest.model_error else 1.0


def _mase_by_series(batch: Batch) -> dict[str, float]:
    if not {SERIES, role_of(SCALE)} <= batch.keys.keys():
        return {}
    series = batch.coded(SERIES)
    errors, scales = _errors(batch, Y_HAT), batch.numbers(role_of(SCALE)) * batch.amount("mass")
    sums = (sums_by(series.codes, terms, len(series.spellings)).tolist() for terms in (errors, scales))
    return {name: error / scale for name, error, scale in zip(series.spellings, *sums, strict=True) if scale}


def _contests(batch: Batch, role: str, rival: Var, confidence: float | None = None) -> list[Contest]:
    """For each value of this column, if it has several."""
    if role not in batch.keys or len(batch.coded(role).present()) < 2:
        return []
    column, own, other = batch.coded(role), _errors(batch, Y_HAT), _errors(batch, rival)
    terms = None, batch.amount("mass"), own, other
    sums = zip(column.spellings, *(sums_by(column.codes, each).tolist() for each in terms), strict=False)
    found = [
        Contest(name, int(rows), ours / (weight or 1), theirs / (weight or 1))
        for name, rows, weight, ours, theirs in sums
    ]
    if confidence:
        # With no clusters each row stands as one, however many cases it counts.
        units = batch.coded(CLUSTER).codes if CLUSTER in batch.keys else np.arange(len(batch))
        found = [
            each._replace(interval=_of_ratio([_Units(np.array([own[rows], other[rows]]), units[rows])], confidence))
            for each, rows in zip(found, rows_of_each(column.codes), strict=True)
        ]
    return [each for each in found if each.rows]


class _Units(NamedTuple):
    """The errors of the model and of a rival, for each case or else for each of these clusters."""

    errors: Floats
    clusters: Integers | None

    @classmethod
    def of(cls, batch: Batch, rival: Var, clusters: Integers | None) -> "_Units":
        errors = np.array([_errors(batch, Y_HAT), _errors(batch, rival)])
        if clusters is not None:
            return cls(errors, clusters).pooled()
        cases = batch.amount("cases")
        return cls(np.repeat(errors / cases, cases.astype(np.intp), axis=1), None)

    def pooled(self) -> "_Units":
        if self.clusters is None:
            return self
        clusters, indices = np.unique(self.clusters, return_inverse=True)
        return _Units(np.array([sums_by(indices, side, len(clusters)) for side in self.errors]), clusters)


def _by_group_and_unit(groups: set[int], rival: Var, is_partial: bool, rows: Rows) -> dict[int, list[_Units]]:
    if is_partial:
        rows = rows.take(np.flatnonzero(rows.batch.numbers(role_of(HAS_NAIVE))))
    clusters = rows.cluster_keys(across_parts=True) if CLUSTER in rows.batch.keys else None
    return {
        group: [_Units.of(rows.batch.take(indices), rival, None if clusters is None else clusters[indices])]
        for group, indices in rows.groups(groups.__contains__)
    }


def _of_ratio(pieces: Sequence[_Units], confidence: float) -> Interval | None:
    """That of the relative MAE. A cluster may be in several pieces."""
    clusters = [each.clusters for each in pieces if each.clusters is not None]
    errors = np.concatenate([each.errors for each in pieces], axis=1)
    own, other = _Units(errors, np.concatenate(clusters) if clusters else None).pooled().errors
    return ratio_interval(own, other, confidence)


def _share_won(series: list[Contest], confidence: float) -> Interval:
    share = sum(each.outcome == "won" for each in series) / len(series)
    low, high = wilson_bounds(share, len(series), confidence)
    return Interval((float(low), float(high)), "wilson")
