"""What a slip is, and what it is tried on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tallymark.analysis import Classification, Evaluation, Labelled
from tallymark.catalogue.kinds import Average, Definition, RankingMetric
from tallymark.catalogue.measures.counts import measure_counts
from tallymark.catalogue.results import Measured
from tallymark.core.formula import Expr, Number
from tallymark.core.kernels import Confusion, SortedScores
from tallymark.present.claims.counts import Count, measure_outcomes
from tallymark.present.claims.stated import Stated
from tallymark.present.lessons.amounts import Counts
from tallymark.present.lessons.sheet import WorkedStep


@dataclass(frozen=True)
class Case:
    result: Evaluation
    step: WorkedStep
    stated: Stated
    # The right value; None where there is no finite one.
    right: Number | None
    # In a chain, the value of the numbers before each false link.
    before_false_links: Sequence[Number] = ()

    @property
    def metric(self) -> Definition:
        return self.step.metric

    @property
    def classes(self) -> Classification | None:
        return self.result if isinstance(self.result, Classification) else None

    @property
    def base(self) -> Definition:
        """The metric that an average is taken of, or else the metric itself."""
        return self.metric.base if isinstance(self.metric, Average) else self.metric

    @property
    def average_prefix(self) -> str:
        """What makes another metric's name that of the same average: "macro_", or nothing if this is no average."""
        return f"{self.metric.how}_" if isinstance(self.metric, Average) else ""

    def value_in(self, measured: Measured, name: str | None = None, place: int | None = None) -> float | None:
        name, place = name or self.metric.name, self.step.class_index if place is None else place
        if place is not None and name in measured.by_class:
            return measured.by_class[name][place].finite
        return measured.overall[name].finite if name in measured.overall else None

    def recounted(self, confusion: Confusion, skip: bool | None = None) -> float | None:
        """The value from another matrix."""
        assert self.classes
        names, positive = self.classes.classes.names, self.classes.classes.positive
        skip = self.classes.skip_undefined if skip is None else skip
        if isinstance(self.metric, Count):
            return self.value_in(measure_outcomes(confusion, positive))
        return self.value_in(measure_counts(confusion, names, positive, [self.metric], skip))

    def outcomes(self, place: int | None = None) -> dict[Expr, Number] | None:
        """TP, FP, FN and TN of that class, or else of the claim's."""
        place = self.step.class_index if place is None else place
        counts = self.result.counts if isinstance(self.result, Labelled) else None
        return None if counts is None or place is None else Counts(counts).of(place)

    def sides(self) -> tuple[SortedScores, SortedScores] | None:
        """The positives' scores and the negatives', for a ranking metric that has a value."""
        scores = self.classes and self.classes.scores
        if not (scores and self.right and isinstance(self.metric, RankingMetric)) or self.step.class_index is None:
            return None
        return scores.against_rest(self.step.class_index)


# What the slip gives, and the details for its message in `text/messages/claims.toml`.
Tries = Iterator[tuple[Number | float | None, dict[str, object]]]


class Slip(NamedTuple):
    code: str
    tries: Callable[[Case], Tries]
    # Whether it spoils the right value only in its last digit, and so cannot be followed by cutting one off.
    is_rounding: bool = False
