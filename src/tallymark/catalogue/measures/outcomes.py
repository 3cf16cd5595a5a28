"""What the metrics of TP, FP, FN and TN share, whether each row has one class or a set of labels."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tallymark.catalogue.kinds import FN, FP, OUTCOMES, TP, Average, Definition, TruthAverage
from tallymark.catalogue.measures.class_intervals import FEWEST_TELLING_CASES
from tallymark.catalogue.measures.counts import measure_matrices
from tallymark.catalogue.measures.kind import Kind, MetricRef, Observations
from tallymark.catalogue.over_classes import OverClasses
from tallymark.core.arrays import Floats
from tallymark.core.kernels import Confusion
from tallymark.core.kernels.confusion import LabelCounts
from tallymark.core.labels.classes import Classes
from tallymark.stats.caution import Caution
from tallymark.stats.sample import Spread
from tallymark.stats.slopes import STEP

# A class's value from n cases is biased by about 1/n, and a mean over classes keeps that bias while its spread shrinks.
# Past this sum of 1/n over the classes, the bias is too large for the interval.
_MOST_BIAS = 5


class OutcomeMetrics(Kind):
    def __init__(
        self,
        metrics: Sequence[Definition],
        data: Observations,
        classes: Classes,
        counts: Sequence[Confusion | LabelCounts],
        skip_undefined: bool,
    ) -> None:
        """`counts` are those of each group."""
        super().__init__(metrics, data)
        self._classes, self._counts, self._skip_undefined = classes, counts, skip_undefined
        self.values = measure_matrices(counts, classes.names, classes.positive, self.metrics, skip_undefined)
        self._totals = np.array([each.total for each in counts])
        self._known_slopes: dict[tuple[str, int | None], Floats] = {}
        # Each of these is worked out for all the groups at once, when the first group needs it.
        self._known_floors: dict[tuple[str, int | None], list[float]] = {}
        self._known_units: dict[str, list[list[float]]] = {}

    def least_error(self, group: int, metric: Definition, index: int | None) -> float:
        if (key := (metric.name, index)) not in self._known_floors:
            self._known_floors[key] = self._floors(MetricRef(metric, index))
        return self._known_floors[key][group]

    def caution(self, group: int, metric: Definition, index: int | None, spread: Spread) -> Caution:
        if metric.name not in self._known_units:
            values = np.array([each.overall[metric.name].number for each in self.values], np.float64)
            slopes, (low, high) = self._slopes(MetricRef(metric)), metric.bounds
            with np.errstate(all="ignore"):
                sides = (values - low) / self._furthest_move(-slopes), (high - values) / self._furthest_move(slopes)
            self._known_units[metric.name] = np.transpose(sides).tolist()
        down, up = self._known_units[metric.name][group]
        return Caution(self._value(group, metric), spread, metric.bounds, (down, up))

    def most_bias(self, group: int, metric: Definition) -> float:
        if not (isinstance(metric, TruthAverage) or (isinstance(metric, Average) and metric.how != "micro")):
            return 0
        # A class with no value has no slope either, so nothing tells how far one more case would move it.
        gaps = self.values[group].gaps_in_averages.get(metric.base.name, ()) if isinstance(metric, Average) else ()
        if not gaps and self._biases[group] <= _MOST_BIAS:
            return 0
        classes = np.count_nonzero(self.data.sizes[group].class_cases)
        return (self._biases[group] + len(gaps)) / int(classes) * (metric.bounds[1] - metric.bounds[0])

    @abstractmethod
    def _furthest_move(self, slopes: Floats) -> Floats:
        """For each group, how far one more unit can raise a metric that has these slopes."""

    @cached_property
    def _shares(self) -> Floats:
        """By outcome, group and class."""
        return np.asarray(
            np.array([each.outcomes for each in self._counts]).swapaxes(0, 1) / self._totals[:, np.newaxis]
        )

    @cached_property
    def _class_units(self) -> Floats:
        """By group and class, Kish's number. It is infinite for a class that the truth lacks."""
        units = np.array([size.class_effective for size in self.data.sizes])
        return np.where(units > 0, units, np.inf)

    @cached_property
    def _biases(self) -> list[float]:
        return list((1 / self._class_units).sum(axis=1).tolist())

    def _over_classes(self, ref: MetricRef) -> OverClasses:
        return OverClasses(ref.metric, self._skip_undefined, ref.index_of_class, self._classes.invalid)

    @np.errstate(all="ignore")
    def _slopes(self, ref: MetricRef) -> Floats:
        """The metric's derivatives by group, outcome and class. They are complex-step derivatives."""
        key = ref.metric.name, ref.index_of_class
        if key not in self._known_slopes:
            metric = self._over_classes(ref)
            steps = np.eye(len(OUTCOMES))[:, :, np.newaxis, np.newaxis] * (STEP * 1j)
            terms = np.array(metric.terms({name: self._shares[at] + steps[at] for at, name in enumerate(OUTCOMES)}))
            # The metric is a function of a few sums over the classes, so the chain rule goes through those.
            sums = terms[:, 0].real.sum(axis=-1)
            stepped = sums[:, np.newaxis] + np.eye(len(sums))[:, :, np.newaxis] * (STEP * 1j)
            by_sums = np.imag(metric.from_sums(list(stepped))) / STEP
            self._known_slopes[key] = np.einsum("sg,sogk->gok", by_sums, terms.imag / STEP)
        return self._known_slopes[key]

    @np.errstate(all="ignore")
    def _floors(self, ref: MetricRef) -> list[float]:
        """For each group, the least standard error that is believable."""
        metric, shares = self._over_classes(ref), dict(zip(OUTCOMES, self._shares, strict=True))
        # No case has an invalid answer for its truth.
        is_seen = (shares[TP] + shares[FP] + shares[FN] > 0) & (np.arange(len(self._classes.names)) != metric.invalid)
        one_case = is_seen / np.array([[size.cases] for size in self.data.sizes])
        terms = metric.terms(shares)
        sums = [term.sum(axis=-1, keepdims=True) for term in terms]
        moves = []
        for outcome in (TP, FP, FN):
            changed = metric.terms(shares | {outcome: shares[outcome] + one_case})
            # For all classes at once, this is the value where that class alone has one more case.
            moved = metric.from_sums(
                [total + (new - old) for total, old, new in zip(sums, terms, changed, strict=True)]
            )
            moves.append(np.abs(moved - metric.from_sums(sums)))
        return list((np.nan_to_num(moves).max(axis=(0, 2)) * FEWEST_TELLING_CASES**0.5).tolist())
