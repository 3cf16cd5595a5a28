"""The outcomes at every threshold, and the best of them for a goal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np

from tallymark.analysis.requirements import Requirement
from tallymark.catalogue.cost import PRICED_OUTCOMES, Cost
from tallymark.catalogue.curves import at_every_score
from tallymark.catalogue.kinds import OUTCOMES, CountMetric, Definition
from tallymark.catalogue.over_classes import OverClasses
from tallymark.core.arrays import Floats, Integers, Mask
from tallymark.core.formula import compute
from tallymark.core.kernels import SortedScores
from tallymark.core.kernels.parallel import in_blocks
from tallymark.tasks.results import Classification

# Thresholds whose values differ by less than this share are equally good.
_NOISE = 1e-12


def as_typed(score: Any) -> float:
    """By way of text, so that a 32-bit 0.7 is given as 0.7."""
    return float(str(score))


def reaching(scores: Floats, thresholds: Any) -> Any:
    """How many of these falling scores are at or above each threshold, compared in the scores' own precision."""
    with np.errstate(over="ignore"):
        return len(scores) - scores[::-1].searchsorted(np.asarray(thresholds, scores.dtype))


def short_threshold(scores: Floats, index: int, fewest_digits: int = 1) -> float:
    """One of these falling scores, less the digits that are not needed to part it from the next."""
    score, following = Decimal(str(scores[index])), scores[index + 1 : index + 2]
    if not score.is_finite():
        return float(score)
    for digits in range(fewest_digits, 18):
        short = float(Context(prec=digits, rounding=ROUND_FLOOR).plus(score))
        if (following < short).all():
            return short
    return float(score)


@dataclass(frozen=True)
class Measure:
    """A metric of the two classes, from the positive one's TP, FP, FN and TN."""

    metric: Definition
    # Whether it is asked of the negative class.
    of_negative: bool
    skip_undefined: bool

    def of(self, *outcomes: Any) -> Any:
        """From `PRICED_OUTCOMES`. NaN where it is undefined."""
        outcomes, sums = outcomes[:4], outcomes[4:]
        if isinstance(self.metric, CountMetric):
            own = dict(zip(PRICED_OUTCOMES, (outcomes[::-1] if self.of_negative else outcomes) + sums, strict=False))
            return compute(self.metric.expression, {**self.metric.parameters, **own})
        total = sum(outcomes)
        both = (
            np.stack(pair, axis=-1) / np.expand_dims(total, -1) for pair in zip(outcomes, outcomes[::-1], strict=True)
        )
        return OverClasses(self.metric, self.skip_undefined).value(dict(zip(OUTCOMES, both, strict=True)))


@dataclass(frozen=True, eq=False)
class Sweep:
    """How many positives and negatives are flagged: by nobody first, then from each distinct score, highest first."""

    tp: Floats
    fp: Floats
    # Those of all the positives and negatives, if this is only a stretch of the whole sweep.
    totals: tuple[float, float] | None = None
    # Where some price is a column: the sweep of each later line of `layers_of`.
    layers: Sequence["Sweep"] = ()

    @classmethod
    def of_cells(cls, layers: Floats) -> "Sweep":
        """From sums by layer and cell."""
        first, *later = (cls(tp, fp) for fp, tp in np.cumsum(layers.reshape(len(layers), 2, -1), axis=2))
        return replace(first, layers=later)

    @classmethod
    def of_class(cls, result: Classification, index: int) -> tuple[Floats, "Sweep"]:
        """With its scores, which the result must have, whole or in bands."""
        scores = result.scores or result.bands
        assert scores
        ranked, sweep = cls.of(*scores.against_rest(index))
        if result.price_layers is None or index != result.classes.positive:
            return ranked, sweep
        return ranked, replace(sweep, layers=cls.of_cells(result.price_layers).layers)

    @classmethod
    def of(cls, positives: SortedScores, negatives: SortedScores) -> tuple[Floats, "Sweep"]:
        """With its scores."""
        scores, tp, fp = at_every_score(positives, negatives)
        return scores, cls(np.append(0, tp), np.append(0, fp))

    @property
    def positives(self) -> float:
        return self.totals[0] if self.totals else float(self.tp[-1])

    @property
    def negatives(self) -> float:
        return self.totals[1] if self.totals else float(self.fp[-1])

    @property
    def total(self) -> float:
        return self.positives + self.negatives

    def outcomes(self, indices: Any) -> tuple[Any, ...]:
        """TP, FP, FN and TN and, where it has layers, the rest of `PRICED_OUTCOMES`."""
        tp, fp = self.tp[indices], self.fp[indices]
        sums = (*self.layers[0].outcomes(indices)[:2], *self.layers[1].outcomes(indices)[2:]) if self.layers else ()
        return tp, fp, self.positives - tp, self.negatives - fp, *sums

    def squares_between(self, first: Any, second: Any) -> Any:
        """For layers: the variance of the difference in cost between two thresholds."""
        squares = self.layers[2].tp + self.layers[2].fp
        return np.abs(squares[first] - squares[second])

    def values(self, measure: Measure) -> Floats:
        return np.concatenate(in_blocks(lambda indices: measure.of(*self.outcomes(indices)), len(self.tp)))


@dataclass(frozen=True)
class Goal:
    # None to flag as many as the budget allows.
    measure: Measure | None
    constraints: Sequence[tuple[Requirement, Measure]]
    # The share of the data that may be flagged.
    budget: float | None

    @property
    def is_free(self) -> bool:
        """Whether any threshold is allowed."""
        return self.budget is None and not self.constraints

    @property
    def is_of_cost(self) -> bool:
        return self.measure is not None and isinstance(self.measure.metric, Cost)

    def merits(self, sweep: Sweep) -> Floats:
        """Higher is better."""
        if self.measure is None:
            return sweep.tp + sweep.fp
        return sweep.values(self.measure) * (1 if self.measure.metric.better == "higher" else -1)

    def allowed(self, sweep: Sweep, constraints: int | None = None) -> Mask:
        """Within the budget, and meeting all the constraints or the first so many."""
        allowed = sweep.tp + sweep.fp <= sweep.total * (1 if self.budget is None else self.budget) * (1 + _NOISE)
        for requirement, measure in self.constraints[:constraints]:
            allowed &= requirement.is_met(sweep.values(measure))
        return allowed

    def best(self, sweep: Sweep) -> int | None:
        """The highest of the best thresholds; None if none will do."""
        merits = self.merits(sweep)
        usable = self.allowed(sweep) & np.isfinite(merits)
        if not usable.any():
            return None
        noise = _NOISE * np.abs(merits[usable]).max()
        return int((usable & (merits >= merits[usable].max() - noise)).argmax())

    def nearest(self, sweep: Sweep, constraint: int) -> int | None:
        """Of the thresholds that meet the constraints before this one, that which comes nearest to meeting it too."""
        requirement, measure = self.constraints[constraint]
        values = np.where(self.allowed(sweep, constraint), sweep.values(measure), np.nan)
        return None if np.isnan(values).all() else int(np.nanargmax(requirement.margin(values)))

    def contenders(self, sweep: Sweep) -> Integers:
        """The thresholds of one stretch that may be the best of all or, if none will do, the nearest."""
        best = self.best(sweep)
        found = [self.nearest(sweep, index) for index in range(len(self.constraints))] if best is None else [best]
        return np.array([index for index in found if index is not None], np.int64)
