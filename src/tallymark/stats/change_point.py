"""Whether a series of estimates has dropped, and where. Every place is tried, and the p-value allows for that."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.stats.distributions import normal_share

FEWEST_UNITS = 10
# The share of the false alarms that is allowed to a drop that lasts. A passing dip has the rest.
_SHARE_OF_LASTING = 0.8
# The usual wobble is judged from the steps between neighbouring periods, if there are this many periods.
FEWEST_FOR_WOBBLE = 8
# An outage is no wobble, so a step is left out if it is over this many times the usual one.
_LARGEST_STEP = 6
# The median size of a standard normal number.
_MEDIAN_SIZE = 0.6745
# A dip must lie this many standard errors under what came before it, and under what came after.
_ERRORS_OF_A_DIP = 2
_MOST_DIPS = 5
# A decline is gradual if a line fits it better than a step does, by this much in the sum of squared errors.
_FITS_BETTER = 6
# A start whose squared statistic is within this of the best is in the 95% range of starts (Siegmund, 1988).
_NEARLY_AS_LIKELY = 7.35


class Drop(NamedTuple):
    """The periods from `start` up to `stop` are worse. Where `stop` is the series' end, it has lasted."""

    start: int
    stop: int
    p_value: float
    # The first and the last period in which it may well have begun.
    may_start: tuple[int, int]

    def among(self, periods: Integers) -> Drop:
        """It was found in a series of only these periods."""
        start, last, *may_start = periods[[self.start, self.stop - 1, *self.may_start]].tolist()
        return Drop(start, last + 1, self.p_value, (may_start[0], may_start[1]))


class _Side(NamedTuple):
    """Some periods taken together. Each field has a number for every way of choosing them."""

    mean: Floats
    variance: Floats
    units: Floats
    # The squares of the steps from one period to the next, in units of chance, and their degrees of freedom.
    squared_steps: Floats
    steps: Floats


@dataclass(frozen=True, eq=False)
class Series:
    """A higher value is better. Periods are taken together by their weights."""

    values: Floats
    weights: Floats
    variances: Floats
    units: Floats
    # The variance of several periods together is this many times what it would be if they shared no clusters.
    inflation: float = 1

    def take(self, periods: Integers) -> Series:
        arrays = {name: getattr(self, name)[periods] for name in ("values", "weights", "variances", "units")}
        return replace(self, **arrays)

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    @property
    def can_be_tested(self) -> bool:
        passed = np.cumsum(self.units)
        return bool((np.minimum(passed, passed[-1] - passed) >= FEWEST_UNITS).any())

    def drops(self, level: float) -> list[Drop]:
        """A dip is set aside once it is found, as it would hide another. The search goes on only after an alarm."""
        found: list[Drop] = []
        rest = np.arange(len(self.values))
        while len(found) < _MOST_DIPS and (drop := self.take(rest)._drop(level)):
            if drop.stop == len(rest):
                earlier = self.take(rest[: drop.start])._drop(level)
                if earlier is None or earlier.stop == drop.start:
                    return [*found, drop.among(rest)]
                drop = earlier
            found.append(drop.among(rest))
            rest = np.delete(rest, slice(drop.start, drop.stop))
        return found

    @np.errstate(all="ignore")
    def is_gradual(self, start: int) -> bool:
        """Whether a straight line fits better than a step at `start`."""
        weights, places = 1 / self._usual_variances, np.arange(len(self.values))

        def explained(shape: Any) -> float:
            centred = shape - np.average(shape, weights=weights)
            return float((weights @ (centred * self.values)) ** 2 / (weights @ centred**2))

        return explained(places) - explained(places >= start) > _FITS_BETTER

    @np.errstate(all="ignore")
    def _drop(self, level: float) -> Drop | None:
        """None unless one is beyond chance at this level."""
        if not self.can_be_tested:
            return None
        lasting, fit = self._lasting()
        dip, fit_of_dip = self._dip()
        if dip and fit_of_dip > fit and min(dip.p_value, lasting.p_value) < level:
            return dip._replace(p_value=min(dip.p_value, lasting.p_value))
        return lasting if lasting.p_value < level else None

    def _lasting(self) -> tuple[Drop, float]:
        """With how well it fits."""
        size = len(self.values)
        starts = np.arange(1, size)
        before, since = self._side((0, starts)), self._side((starts, size))
        fit, z = _contrast(before, since)
        # The statistics of neighbouring starts are much alike. Efron's bound (1997) counts only how far they turn.
        odds = before.units / since.units
        turned = float(np.arccos(np.sqrt(odds[:-1] / odds[1:]).clip(max=1))[np.isfinite(fit[1:] + fit[:-1])].sum())
        best = max(float(z.max()), 0)
        chance = normal_share(-best) + math.exp(-best * best / 2) * turned / (2 * math.pi)
        likely = starts[(fit * np.abs(fit) >= fit.max() ** 2 - _NEARLY_AS_LIKELY) | (fit == fit.max())]
        start, may_start = int(starts[fit.argmax()]), (int(likely[0]), int(likely[-1]))
        return Drop(start, size, min(chance / _SHARE_OF_LASTING, 1), may_start), float(fit.max())

    def _dip(self) -> tuple[Drop | None, float]:
        size = len(self.values)
        # Each length is about a fifth more than the one before.
        lengths = np.unique(np.geomspace(1, max(size // 2, 1), math.ceil(6 * math.log(size))).round().astype(int))
        starts = np.concatenate([np.arange(1, size - length) for length in lengths])
        stops = np.concatenate([np.arange(1 + length, size) for length in lengths])
        during = self._side((starts, stops))
        fit, z = _contrast(self._side((0, starts), (stops, size)), during)
        fit_before, z_before = _contrast(self._side((0, starts)), during)
        fit_after, _ = _contrast(self._side((stops, size)), during)
        fit[~(np.minimum(fit_before, fit_after) > _ERRORS_OF_A_DIP)] = -np.inf
        # Before an improvement every stretch lies under the rest, so it must also lie under what came before it.
        z = np.minimum(z, z_before)
        if not np.isfinite(fit).any():
            return None, 0
        best = int(fit.argmax())
        chance = normal_share(-float(z[best])) * len(starts) / (1 - _SHARE_OF_LASTING)
        start = int(starts[best])
        return Drop(start, int(stops[best]), min(chance, 1), (start, start)), float(fit[best])

    @cached_property
    def _own_variances(self) -> Floats:
        """A period of a few units tells little of its own variance, so its distance from the mean stands in."""
        distances = self.values - self.mean
        return np.where(self.units < FEWEST_UNITS, distances**2, self.variances) * self.inflation

    @cached_property
    def _usual_variances(self) -> Floats:
        """What each period would have if its units varied as those of all the periods do."""
        return np.asarray(np.average(self._own_variances * self.units, weights=self.units) / self.units)

    @cached_property
    def _moves(self) -> Floats:
        """The steps from one period to the next, in units of chance. NaN for one that tells nothing of the wobble."""
        if len(self.values) < FEWEST_FOR_WOBBLE:
            return np.full(len(self.values) - 1, np.nan)
        usual = self._usual_variances
        moves = np.nan_to_num(np.diff(self.values) / np.sqrt(usual[1:] + usual[:-1]))
        largest = _LARGEST_STEP * max(float(np.median(np.abs(moves))) / _MEDIAN_SIZE, 1)
        return np.where(np.abs(moves) > largest, np.nan, moves)

    def _side(self, *stretches: tuple[Integers | int, Integers | int]) -> _Side:
        def total(terms: Floats, shorter_by: int = 0) -> Any:
            passed = np.append(0, np.cumsum(terms))
            return sum(passed[np.subtract(stop, shorter_by)] - passed[start] for start, stop in stretches)

        shares = self.weights / self.weights.sum()
        weight, usual = total(shares), self._usual_variances
        # Its own variance may be small by luck, so it gets at least the usual one.
        variance = np.maximum(total(shares**2 * self._own_variances), total(shares**2 * usual)) / weight**2
        moves, steps = np.nan_to_num(self._moves), total(np.isfinite(self._moves).astype(np.float64), 1)
        # The mean step is taken out, as a steady decline is no wobble.
        squared_steps = total(moves**2, 1) - total(moves, 1) ** 2 / steps.clip(1)
        centred = self.values - self.values[0]
        return _Side(total(shares * centred) / weight, variance, total(self.units), squared_steps, (steps - 1).clip(0))


def _contrast(usual: _Side, suspect: _Side) -> tuple[Floats, Floats]:
    """How many standard errors lower the suspect side is: as it stands, and as a normal score allowing for wobble."""
    units = np.minimum(usual.units, suspect.units)
    fit = (usual.mean - suspect.mean) / np.sqrt(usual.variance + suspect.variance)
    fit = np.where((units >= FEWEST_UNITS) & np.isfinite(fit), fit, -np.inf)
    # The wobble is how many times as much as chance explains the periods vary on each side.
    steps = usual.steps + suspect.steps
    wobble = np.fmax((usual.squared_steps + suspect.squared_steps) / steps.clip(1), 1)
    # Satterthwaite's degrees of freedom. Neighbouring steps share a period, so each tells about two thirds of one.
    freedom = np.fmin(units - 1, steps.clip(1) * 2 / 3 * (wobble / (wobble - 1)) ** 2)
    # This is Wallace's approximation, as in `two_sided`.
    z = (8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log1p(fit * fit / wobble / freedom))
    return fit, np.where(fit > 0, z, 0)
