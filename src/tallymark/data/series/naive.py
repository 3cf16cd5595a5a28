"""The naive forecasts and the scale of MASE, from what each series is known to have been."""

from dataclasses import dataclass

import numpy as np

from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.kernels.counts import sums_by


@dataclass(frozen=True, eq=False)
class Past:
    """The true value of each series at each of its moments, in the order of series and time."""

    series: Integers
    moments: Integers
    values: Floats

    def latest(self, times: Integers, series: Integers, limits: Integers) -> Integers:
        """For each row, the index of its series' last entry whose time is at most its limit; −1 if there is none.

        `times` are those of the entries, in any count that rises with the moments.
        """
        distinct = np.unique(times)
        width = len(distinct) + 1
        keys = self.series * width + distinct.searchsorted(times, "right")
        found = keys.searchsorted(series * width + distinct.searchsorted(limits, "right"), "right") - 1
        return np.where((found >= 0) & (self.series[found] == series), found, -1)

    def at(self, times: Integers, series: Integers, wanted: Integers) -> Integers:
        """The same for an entry at just that time."""
        found = self.latest(times, series, wanted)
        return np.where(times[found] == wanted, found, -1)

    def scales(self, earlier: Integers, is_used: Mask, count: int) -> Floats:
        """For each series, the mean size of the change from each used entry's `earlier` one; 0 if there is none."""
        entries = np.flatnonzero(is_used & (earlier >= 0))
        changes = np.abs(self.values[entries] - self.values[earlier[entries]])
        sums, pairs = (sums_by(self.series[entries], terms, count) for terms in (changes, None))
        return np.asarray(sums / np.maximum(pairs, 1))
