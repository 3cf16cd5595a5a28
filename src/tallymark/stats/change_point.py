"""Whether a series of estimates has dropped, and where. Every place is tried, and the p-value allows for that."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tallymark.core.arrays import Floats, Integers
from tallymark.stats.distributions import normal_share

FEWEST_UNITS = 10
# The share of the false alarms that is allowed to a drop that lasts. A passing dip has the rest.
_SHARE_OF_LASTING = 0.8
# The usual wobble is judged from the steps between neighbouring periods, if they have this many degrees of freedom.
_FEWEST_STEPS = 4
# That takes so many periods, as each of the two sides loses one to its steps and one to their mean.
FEWEST_FOR_WOBBLE = _FEWEST_STEPS + 4
# A dip must lie this many standard errors under what came before it, and under what came after.
_ERRORS_OF_A_DIP = 2
# A start whose squared statistic is within this of the best is in the 95% range of starts (Siegmund, 1988).
_NEARLY_AS_LIKELY = 7.35


class Drop(NamedTuple):
    """The periods from `start` up to `stop` are worse. Where `stop` is the series' end, it has lasted."""

    start: int
    stop: int
    p_value: float
    # The first and the last period in which it may well have begun.
    may_start: tuple[int, int]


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

    def mean(self, start: int, stop: int) -> float:
        return float(np.average(self.values[start:stop], weights=self.weights[start:stop]))

    @property
    def can_be_tested(self) -> bool:
        passed = np.cumsum(self.units)
        return bool((np.minimum(passed, passed[-1] - passed) >= FEWEST_UNITS).any())

    @np.errstate(all="ignore")
    def drop(self, level: float) -> Drop | None:
        """None unless one is beyond chance at this level."""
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
        for side in (self._side((0, starts)), self._side((stops, size))):
            fit[~(_contrast(side, during)[0] > _ERRORS_OF_A_DIP)] = -np.inf
        if not np.isfinite(fit).any():
            return None, 0
        best = int(fit.argmax())
        chance = normal_share(-float(z[best])) * len(starts) / (1 - _SHARE_OF_LASTING)
        start = int(starts[best])
        return Drop(start, int(stops[best]), min(chance, 1), (start, start)), float(fit[best])

    @cached_property
    def _own_variances(self) -> Floats:
        """A period of a few units tells little of its own variance, so its distance from the mean stands in."""
        distances = self.values - self.mean(0, len(self.values))
        return np.where(self.units < FEWEST_UNITS, distances**2, self.variances) * self.inflation

    @cached_property
    def _usual_variances(self) -> Floats:
        """What each period would have if its units varied as those of all the periods do."""
        return np.asarray(np.average(self._own_variances * self.units, weights=self.units) / self.units)

    def _side(self, *stretches: tuple[Integers | int, Integers | int]) -> _Side:
        def total(terms: Floats, shorter_by: int = 0) -> Any:
            passed = np.append(0, np.cumsum(terms))
            return sum(passed[np.subtract(stop, shorter_by)] - passed[start] for start, stop in stretches)

        shares = self.weights / self.weights.sum()
        weight, usual = total(shares), self._usual_variances
        # Its own variance may be small by luck, so it gets at least the usual one.
        variance = np.maximum(total(shares**2 * self._own_variances), total(shares**2 * usual)) / weight**2
        moves = np.nan_to_num(np.diff(self.values) / np.sqrt(usual[1:] + usual[:-1]))
        steps = total(np.ones(len(moves)), 1)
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
    wobble = np.where(steps >= _FEWEST_STEPS, np.fmax((usual.squared_steps + suspect.squared_steps) / steps, 1), 1)
    # Satterthwaite's degrees of freedom. Neighbouring steps share a period, so each tells about two thirds of one.
    freedom = np.fmin(units - 1, steps.clip(1) * 2 / 3 * (wobble / (wobble - 1)) ** 2)
    # This is Wallace's approximation, as in `two_sided`.
    z = (8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log1p(fit * fit / wobble / freedom))
    return fit, np.where(fit > 0, z, 0)
