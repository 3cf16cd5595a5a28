"""The kinds of metric, and the variables from which their expressions are built."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import ClassVar, Literal, NamedTuple, Self

from tallymark.catalogue.ranking import RankSums
from tallymark.core.formula import Expr, Operation, Var, compute, walk
from tallymark.core.text import Message
from tallymark.core.text.titles import InSentence

TP, FP, FN, TN, BETA = Var("TP"), Var("FP"), Var("FN"), Var("TN"), Var("β")
OUTCOMES: tuple[Expr, ...] = (TP, FP, FN, TN)
ALL_CASES = TP + FP + FN + TN
# The truth (1 or 0 beside a probability), the predicted value, and the probability.
Y, Y_HAT, P = Var("y"), Var("ŷ"), Var("p")


# What the input must have: predicted labels, a score for the positive class, each class's probability, quantities,
# or sets of labels.
Needs = Literal["labels", "scores", "probabilities", "regression", "sets"]
# A metric that only describes the answers, and does not judge them, is better in neither direction.
Better = Literal["higher", "lower", "zero", "neither"]
Averaging = Literal["macro", "weighted", "micro"]


@dataclass(frozen=True)
class Parameter:
    """A number in a metric's expression that the user may choose, as β in fbeta(2)."""

    # What the metric's words call it.
    name: str
    symbol: Var
    value: float
    # The value must be above 0 and at most this.
    largest: float
    # Whether a name must give it, as there is no usual value.
    is_required: bool = False


@dataclass(frozen=True)
class Definition:
    """What every metric has. Its words are under its family in `text/messages/metrics.toml`.

    Each subclass is a kind of metric. A metric with a parameter, such as fbeta(2), is one more instance of its kind.
    """

    # The section of the glossary that lists the kind.
    group: ClassVar[str]
    # Whether a value belongs to one class against the rest. The overall value is then the positive class's.
    is_of_one_class: ClassVar[bool] = False

    # Its key in JSON and in the results.
    name: str
    _: KW_ONLY
    # The name without a parameter: "fbeta" for fbeta(2). Unless given, it is the name itself.
    family: str = ""
    parameter: Parameter | None = None
    needs: Needs = "labels"
    better: Better = "higher"
    bounds: tuple[float, float] = (0, 1)
    shown_as: Literal["percent", "decimal", "amount"] = "decimal"
    aliases: tuple[str, ...] = ()
    # Whether the short report shows it without being asked.
    headline: bool = False
    # Whether it is the largest of many values. No resample can pass that, so it has no interval.
    is_extreme: bool = False
    # Whether it is an area under a ROC curve, or a mean of such areas.
    is_roc_area: bool = False
    # Whether it is in the data's own unit, or in that of the prices.
    has_unit: bool = False

    def __post_init__(self) -> None:
        if not self.family:
            object.__setattr__(self, "family", self.name)

    @property
    def task(self) -> str:
        return {"regression": "regression", "sets": "multilabel"}.get(self.needs, "classification")

    @property
    def needs_scores(self) -> bool:
        return self.needs in ("scores", "probabilities")

    @property
    def steps_need_rows(self) -> bool:
        """Whether its worked steps go through the rows, which data that came in parts does not keep."""
        return self.needs not in ("labels", "sets")

    @property
    def worst(self) -> float:
        return self.bounds[0] if self.better == "higher" else self.bounds[1]

    @property
    def parameters(self) -> dict[Expr, float]:
        """The numbers that every computation of its expression is given, beside the data."""
        return {self.parameter.symbol: self.parameter.value} if self.parameter else {}

    @property
    def has_parameter_in_name(self) -> bool:
        """This is true of fbeta(2), and false of fbeta, which takes its β from --beta."""
        return self.name != self.family

    @property
    def title_in_sentence(self) -> InSentence:
        return InSentence(self.words("title"))

    @property
    def quoted_title(self) -> Message:
        """For a list or a phrase, where the sentence cannot put the Russian title in quotation marks itself."""
        return Message("report.quoted_title", metric=self.title_in_sentence)

    def with_parameter(self, value: float) -> Self:
        """The member of its family that has this value in its name, as fbeta(2) has 2."""
        assert self.parameter
        name = f"{self.family}({_spelt(value)})"
        return replace(self, name=name, parameter=replace(self.parameter, value=value), aliases=(), headline=False)

    def words(self, part: str, /, **details: object) -> Message:
        if self.parameter is None:
            return Message(f"metrics.{self.family}.{part}", **details)
        symbol, value = self.parameter.symbol.symbol, self.parameter.value
        message = Message(f"metrics.{self.family}.{part}", **{self.parameter.name: value}, **details)
        if self.has_parameter_in_name and part in ("title", "short"):
            return Message(f"metrics.with_parameter.{part}", name=message, symbol=symbol, value=value)
        return message


@dataclass(frozen=True)
class CountMetric(Definition):
    """One class against the rest, from TP, FP, FN and TN."""

    group = "classes"
    is_of_one_class = True
    expression: Expr

    @property
    def is_share(self) -> bool:
        """Whether it is a sum of outcomes over a larger such sum. Wilson's interval applies only then."""
        return _is_share(self.expression, self.parameters)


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
    is_of_one_class = True
    procedure: Callable[[RankSums], float]
    needs_negatives: bool = True
    _: KW_ONLY
    needs: Needs = "scores"


@dataclass(frozen=True)
class Top:
    """How many of the highest scores are flagged: a number of cases, or a share of them all, as 0.1 for 10%."""

    amount: float
    is_share: bool

    def of(self, total: float) -> float:
        """The amount that is flagged out of this total weight."""
        # A fraction keeps 7% of 100 at 7, which floats would not.
        return float(Fraction(str(self.amount)) * Fraction(float(total))) if self.is_share else self.amount

    def text(self, lang: str) -> str:
        """It has no groups of digits in either language, as it is part of a name."""
        digits = f"{Decimal(str(self.amount)).scaleb(2 if self.is_share else 0).normalize():f}"
        return (digits.replace(".", ",") if lang == "ru" else digits) + ("%" if self.is_share else "")


@dataclass(frozen=True)
class TopMetric(Definition):
    """A metric of the positive class's TP, FP, FN and TN, when just the highest scores are flagged.

    Where the cut falls inside a tie or a row, that counts in proportion. A family's own entry, such as precision@K, is
    only listed in the glossary: `at` makes the metrics that are measured.
    """

    group = "scores"
    is_of_one_class = True
    expression: Expr
    top: Top = Top(1.0, is_share=True)
    _: KW_ONLY
    needs: Needs = "scores"

    @property
    def is_share(self) -> bool:
        """Whether it is a sum of outcomes over a larger such sum."""
        return _is_share(self.expression, self.parameters)

    @property
    def steps_need_rows(self) -> bool:
        """Its steps start from the cut, which every result has."""
        return False

    @property
    def stem(self) -> str:
        """The part of its name before the @."""
        return self.family.partition("@")[0]

    @property
    def shown_top(self) -> Top | str:
        return self.top if self.has_parameter_in_name else "K"

    def at(self, top: Top) -> TopMetric:
        return replace(self, name=f"{self.stem}@{top.text('en')}", top=top)

    def words(self, part: str, /, **details: object) -> Message:
        return super().words(part, top=self.shown_top, **details)


@dataclass(frozen=True)
class LossMetric(Definition):
    """The mean of a term over one probability and its outcome."""

    group = "scores"
    term: Expr
    # With class probabilities: whether the term is summed over every class's column, or taken for the true one.
    every_column: bool = False
    _: KW_ONLY
    needs: Needs = "scores"


@dataclass(frozen=True)
class PairwiseArea(Definition):
    """The mean of ROC-AUC over every ordered pair of classes, as Hand and Till define it."""

    group = "probabilities"
    _: KW_ONLY
    needs: Needs = "probabilities"
    is_roc_area: bool = True


@dataclass(frozen=True)
class TopTwo(Definition):
    """The share of rows whose true class is one of the two likeliest."""

    group = "probabilities"
    _: KW_ONLY
    needs: Needs = "probabilities"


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
    needs: Needs = "regression"
    better: Better = "lower"
    bounds: tuple[float, float] = (0, math.inf)
    shown_as: Literal["percent", "decimal", "amount"] = "amount"
    # What it needs beside the truth and the prediction. Its expression is then fitted to the columns that there are.
    further: Literal["rival", "scale", "quantile", "pair"] | None = None


@dataclass(frozen=True)
class Average(Definition):
    """A metric of one class, averaged over the classes."""

    group = "averages"
    base: CountMetric | RankingMetric
    how: Averaging

    @classmethod
    def of(cls, base: CountMetric | RankingMetric, how: Averaging, headline: bool = False) -> Average:
        return cls(
            f"{how}_{base.name}",
            base,
            how,
            family=f"{how}_{base.family}",
            parameter=base.parameter,
            # To rank every class against the rest, each needs a score of its own.
            needs="probabilities" if base.needs_scores else base.needs,
            better=base.better,
            bounds=base.bounds,
            shown_as=base.shown_as,
            headline=headline,
            is_roc_area=base.is_roc_area,
        )

    def with_parameter(self, value: float) -> Average:
        return Average.of(self.base.with_parameter(value), self.how)

    def words(self, part: str, /, **details: object) -> Message:
        if part in ("title", "short") and not self.name.startswith(self.how):
            return Message(f"metrics.{self.name}.{part}")
        best = self.bounds[1] if self.better == "higher" else self.bounds[0]
        return Message(f"metrics.{self.how}.{part}", base=self.base.words("short"), best=best, **details)


@dataclass(frozen=True)
class TruthAverage(Definition):
    """A plain mean over the classes that the truth has."""

    group = "labels"
    base: CountMetric


@dataclass(frozen=True)
class RowAverage(Definition):
    """For sets of labels: the mean over the rows of an expression in one row's own TP, FP, FN and TN."""

    group = "sets"
    expression: Expr
    _: KW_ONLY
    needs: Needs = "sets"


def _spelt(number: float) -> str:
    """The shortest text that gives this number, so that equal parameters make equal names."""
    return repr(float(number)).removesuffix(".0")


def _is_share(expression: Expr, parameters: dict[Expr, float]) -> bool:
    if not (isinstance(expression, Operation) and expression.operator == "/"):
        return False
    if not (_is_linear(expression.left) and _is_linear(expression.right)):
        return False
    # With one outcome at 1 and the others at 0, a linear sum gives that outcome's coefficient.
    for outcome in OUTCOMES:
        known = parameters | {other: float(other == outcome) for other in OUTCOMES}
        if not 0 <= compute(expression.left, known) <= compute(expression.right, known):
            return False
    return True


def _is_linear(expression: Expr) -> bool:
    """Whether it is a sum of outcomes, each perhaps multiplied by a constant."""
    match expression:
        case Operation("+" | "-", left, right):
            return _is_linear(left) and _is_linear(right)
        case Operation("*", left, right):
            return (_is_constant(left) and _is_linear(right)) or (_is_linear(left) and _is_constant(right))
    return expression in OUTCOMES


def _is_constant(expression: Expr) -> bool:
    return not any(part in OUTCOMES for part in walk(expression))
