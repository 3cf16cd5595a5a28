"""A metric of labels as a function of a few sums over the classes.

The last axis of each count runs over the classes. Any axes before it are resamples or thresholds, and the counts may be
complex, which is how their complex-step derivatives are taken.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallymark.catalogue.kinds import (
    BETA,
    FN,
    FP,
    OUTCOMES,
    TP,
    Average,
    CountMetric,
    Definition,
    MatrixMetric,
    TruthAverage,
)
from tallymark.core.formula import Expr, aggregates, compute


@dataclass(frozen=True)
class OverClasses:
    metric: Definition
    skip_undefined: bool
    # The class, for a metric of one.
    class_index: int | None = None
    # The index of invalid answers.
    invalid: int | None = None

    def value(self, counts: Mapping[Expr, Any]) -> Any:
        """NaN where it is undefined."""
        return self.from_sums([term.sum(axis=-1) for term in self.terms(counts)])

    def terms(self, counts: Mapping[Expr, Any]) -> list[Any]:
        metric, known = self.metric, {**self.metric.parameters, **counts}
        seen = (counts[TP] + counts[FP] + counts[FN]).real > 0
        if self.invalid is not None and not counts_invalid(metric):
            seen = seen & (np.arange(seen.shape[-1]) != self.invalid)
        if isinstance(metric, CountMetric):
            return [counts[name] * (np.arange(seen.shape[-1]) == self.class_index) for name in OUTCOMES]
        if isinstance(metric, MatrixMetric):
            return [compute(part.term, known) * seen for part in aggregates(metric.expression)]
        if isinstance(metric, Average) and metric.how == "micro":
            return [counts[name] * seen for name in OUTCOMES]
        base, size = self._base, counts[TP] + counts[FN]
        values = compute(base.expression, known)
        real = (
            compute(base.expression, {name: np.real(part) for name, part in known.items() if name in (BETA, *OUTCOMES)})
            if np.iscomplexobj(values)
            else values
        )
        undefined = ~np.isfinite(real)
        shares = size.real > 0 if isinstance(metric, TruthAverage) else size if self._how == "weighted" else seen
        shares = shares * ~(undefined & self.skip_undefined)
        return [shares * np.where(undefined, base.worst, values), shares * 1.0]

    def from_sums(self, sums: Sequence[Any]) -> Any:
        metric = self.metric
        if isinstance(metric, MatrixMetric):
            return compute(metric.expression, dict(zip(aggregates(metric.expression), sums, strict=True)))
        if isinstance(metric, CountMetric) or self._how == "micro":
            return compute(self._base.expression, {**metric.parameters, **dict(zip(OUTCOMES, sums, strict=True))})
        with np.errstate(all="ignore"):
            return sums[0] / sums[1]

    @property
    def _how(self) -> str:
        return self.metric.how if isinstance(self.metric, Average) else "macro"

    @property
    def _base(self) -> CountMetric:
        base = self.metric.base if isinstance(self.metric, Average | TruthAverage) else self.metric
        assert isinstance(base, CountMetric)
        return base


def is_of_labels(metric: Definition) -> bool:
    base = metric.base if isinstance(metric, Average | TruthAverage) else metric
    return isinstance(base, CountMetric | MatrixMetric)


def counts_invalid(metric: Definition) -> bool:
    """Whether its sums take invalid answers for one more class. Those of the whole matrix need every column."""
    return isinstance(metric, MatrixMetric) and not metric.of_invalid
