"""The expected calibration error of each group, with its interval."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tallymark.catalogue.calibration import ECE, Band, bands_of, gap_from_noise, gap_variances, mean_gap
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.measures.kind import Kind, MetricRef, Observations, Statistic
from tallymark.catalogue.results import Intervals, Measured, Value
from tallymark.core.arrays import Floats
from tallymark.stats.distributions import critical
from tallymark.stats.results import Interval


class CalibrationErrors(Kind):
    has_paired_test = False

    def __init__(self, data: Observations, sums: Sequence[Floats] | None) -> None:
        """`sums` are each group's by band, or None where the scores are no probabilities."""
        super().__init__([ECE], data)
        assert data.coding.scores
        self._bands = list(map(bands_of, sums or ()))
        lowest, highest = data.coding.scores.bounds
        values = [Value(mean_gap(bands)) for bands in self._bands]
        values = values or [Value.undefined("not_probabilities", lowest=lowest, highest=highest)] * len(data.sizes)
        self.values = [Measured({ECE.name: value}) for value in values]

    @staticmethod
    def takes(metric: Definition) -> bool:
        return metric is ECE

    def intervals(self) -> list[Intervals]:
        confidence = self.data.settings.confidence
        found = [
            {ECE.name: _interval(bands, size.effective_units, confidence)}
            for bands, size in zip(self._bands, self.data.sizes, strict=False)
        ]
        return [Intervals(confidence, own) for own in found or [{}] * len(self.data.sizes)]

    def statistic(self, group: int, refs: Sequence[MetricRef]) -> Statistic:
        raise NotImplementedError("the calibration error has no influences")


def _interval(bands: Sequence[Band], units: float, confidence: float) -> Interval:
    """Noise can only add to the gaps on average, so the low end allows for that too and the high end need not."""
    # A band varies at least as its promise says, though none of its rows came true.
    rates = [min(band.mean_score, band.share, key=lambda rate: abs(rate - 0.5)) for band in bands]
    variances, value = gap_variances(bands, rates, units), mean_gap(bands)
    error, z = math.sqrt(sum(variances)), critical(confidence)
    # The last term is Wilson's, and keeps the interval open where no band shows any spread.
    high = value + z * error + z * z / (units + z * z)
    return Interval.of(value - gap_from_noise(variances) - z * error, high, ECE.bounds, "calibration", error)
