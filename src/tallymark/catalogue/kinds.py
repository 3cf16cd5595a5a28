"""The kinds of metric, and the variables from which their expressions are built."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, NamedTuple

from tallymark.catalogue.ranking import RankSums
from tallymark.core.formula import Expr, Var
from tallymark.core.text import Message

TP, FP, FN, TN, BETA = Var("TP"), Var("FP"), Var("FN"), Var("TN"), Var("β")
OUTCOMES: tuple[Expr, ...] = (TP, FP, FN, TN)
# The truth (1 or 0 beside a probability), the predicted value, and the probability.
Y, Y_HAT, P = Var("y"), Var("ŷ"), Var("p")


@dataclass(frozen=True)
class Definition:
    """What every metric has. Its words are under its name in `text/messages/metrics.toml`."""

    group: ClassVar[str]

    name: str
    _: KW_ONLY
    better: Literal["higher", "lower", "zero"] = "higher"
    bounds: tuple[float, float] = (0, 1)
    shown_as: Literal["percent", "decimal", "amount"] = "decimal"
    aliases: tuple[str, ...] = ()
    # Whether the short report shows it.
    headline: bool = False

    @property
    def worst(self) -> float:
        return self.bounds[0] if self.better == "higher" else self.bounds[1]

    def words(self, part: str, /, **details: object) -> Message:
        return Message(f"metrics.{self.name}.{part}", **details)


@dataclass(frozen=True)
class CountMetric(Definition):
    """One class against the rest, from TP, FP, FN and TN."""

    group = "classes"
    expression: Expr


@dataclass(frozen=True)
class MatrixMetric(Definition):
    """One value for the whole matrix, from sums of such terms over the classes."""

    group = "labels"
    expression: Expr
    # Whether it is about invalid answers. It is then measured only where they are set apart, and its sums skip them.
    of_invalid: bool = False


@dataclass(frozen=True)
class RankingMetric(Definition):
    """A function of the order of the scores."""

    group = "scores"
    procedure: Callable[[RankSums], float]
    needs_negatives: bool = True


@dataclass(frozen=True)
class LossMetric(Definition):
    """The mean of a term over one probability and its outcome."""

    group = "scores"
    term: Expr
    # With class probabilities: whether the term is summed over every class's column, or taken for the true one.
    every_column: bool = False


@dataclass(frozen=True)
class ProbabilityMetric(Definition):
    """A procedure that needs a probability for every class."""

    group = "probabilities"


class Guard(NamedTuple):
    """The metric is undefined where `quantity` is as `when` says."""

    quantity: Expr
    when: Literal["zero", "negative"]
    reason: str


@dataclass(frozen=True)
class RegressionMetric(Definition):
    """An expression over aggregates of the rows."""

    group = "regression"
    expression: Expr
    guards: tuple[Guard, ...] = ()
    _: KW_ONLY
    better: Literal["higher", "lower", "zero"] = "lower"
    bounds: tuple[float, float] = (0, math.inf)
    shown_as: Literal["percent", "decimal", "amount"] = "amount"


@dataclass(frozen=True)
class Average(Definition):
    """A metric of one class, averaged over the classes."""

    group = "averages"
    base: CountMetric | RankingMetric
    how: Literal["macro", "weighted", "micro"]

    @classmethod
    def of(
        cls, base: CountMetric | RankingMetric, how: Literal["macro", "weighted", "micro"], headline: bool = False
    ) -> Average:
        name = f"{how}_{base.name}"
        return cls(name, base, how, better=base.better, bounds=base.bounds, shown_as=base.shown_as, headline=headline)

    def words(self, part: str, /, **details: object) -> Message:
        return Message(f"metrics.{self.how}.{part}", base=self.base.words("short"), **details)


@dataclass(frozen=True)
class TruthAverage(Definition):
    """A plain mean over the classes that the truth has."""

    group = "labels"
    base: CountMetric
