"""The results of an evaluation, in no language yet. Every kind of output is made from these."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from tallymark.catalogue.calibration import Calibration
from tallymark.catalogue.cost import COST, SUMS, plain_costs
from tallymark.catalogue.definitions import LOG_LOSS, R2
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.measures.counts import measure_counts
from tallymark.catalogue.measures.row_costs import PriceSums
from tallymark.catalogue.results import Cut, Intervals, Measured, Value
from tallymark.catalogue.scores import ClassScores
from tallymark.core.arrays import Floats
from tallymark.core.batch import Batch
from tallymark.core.formula import Expr
from tallymark.core.kernels import Confusion
from tallymark.core.kernels.confusion import LabelCounts
from tallymark.core.kernels.sets import Overlap
from tallymark.core.labels import Classes
from tallymark.core.prices import Prices
from tallymark.core.text import Notice
from tallymark.data import Reading
from tallymark.stats.results import Interval
from tallymark.stats.sample import SampleSize
from tallymark.stats.unpaired import Estimate
from tallymark.tasks.findings import Against, Disparity, Timeline
from tallymark.tasks.kept_rows import KeptRows
from tallymark.tasks.regression.rivalry import Rivalry

# A class is rare under this share of the data.
_RARE_SHARE = 0.2
# Two values this close differ only by the order in which floats were added.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Shortfall:
    """A segment is worse than the others by this metric, beyond noise."""

    metric: str
    others: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Segment:
    name: str
    # In each of the columns that part the segments.
    values: tuple[str, ...]
    rows: int
    result: "Evaluation"
    shortfalls: tuple[Shortfall, ...] = ()
    # Whether it has too few cases for its place in the order to mean much.
    is_small: bool = False
    # Whether it has enough cases to be flagged by some metric, if it did badly enough.
    is_tested: bool = False

    @property
    def measured(self) -> Measured:
        return self.result.measured

    @property
    def intervals(self) -> Intervals | None:
        return self.result.intervals

    @property
    def cost(self) -> float | None:
        return self.result.cost if isinstance(self.result, Classification) else None


@dataclass(frozen=True)
class MedianGuess:
    """Always answering the median of the truth. No other constant has a smaller mean absolute error."""

    median: float
    error: float

    def is_beaten_by(self, error: float) -> bool:
        return error < self.error * (1 - _ROUNDING)


@dataclass(frozen=True)
class Binning:
    """The scores were cut into bands, and the exact ROC-AUC lies from `low` to `high`."""

    bins: int
    low: float
    high: float


class Guess:
    """The metrics of answering with no model. They are worked out when first wanted, which for a segment is seldom."""

    def __init__(self, measure: Callable[[], Measured]) -> None:
        self._measure = measure

    @cached_property
    def measured(self) -> Measured:
        return self._measure()


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """What every task gives, for all the rows or for one segment."""

    reading: Reading
    # Every metric of this report by its name, and the names of those that were asked for.
    metrics: dict[str, Definition]
    asked: tuple[str, ...]
    # The cost and the calibration error, where they are measured. A report has places of their own for them.
    extras: dict[str, Definition] = field(default_factory=dict)
    measured: Measured
    guess: Guess
    size: SampleSize
    # The sum of the weights of the cases.
    total: float
    intervals: Intervals | None = None
    # The flagged ones first, and the small ones last.
    segments: tuple[Segment, ...] = ()
    disparities: tuple[Disparity, ...] = ()
    timeline: Timeline | None = None
    against: Against | None = None
    notices: tuple[Notice, ...] = ()
    rows: KeptRows | None = None
    # The user's own heading, and the unit of the quantities or of the prices.
    title: str | None = None
    unit: str | None = None

    @property
    def baseline(self) -> Measured:
        return self.guess.measured

    def no_model(self, metric: Definition) -> Value | None:
        return self.baseline.overall.get(metric.name)

    @property
    def cases(self) -> float:
        """How many rows were used, each as often as its count says."""
        return self.size.cases

    @property
    def definitions(self) -> Mapping[str, Definition]:
        """Of all that was measured, by name."""
        return ChainMap(self.metrics, self.extras)

    def value(self, metric: Definition, index: int | None = None) -> Value:
        """An overall value, or that of one class."""
        return self.measured.overall[metric.name] if index is None else self.measured.by_class[metric.name][index]

    def estimate(self, metric: Definition, index: int | None = None) -> Estimate | None:
        """None where there is no finite value, or no intervals."""
        value, interval = self.value(metric, index).finite, self.interval(metric, index)
        if value is None or interval is None or self.intervals is None:
            return None
        return Estimate(value, interval, self.intervals.confidence)

    def interval(self, metric: Definition, index: int | None = None) -> Interval | None:
        """Of an overall value, or of that of one class. None where there is no finite value, or no intervals."""
        value = self.measured.overall.get(metric.name) if index is None else self.measured.by_class[metric.name][index]
        return self.intervals.beside(metric.name, index, value) if self.intervals and value else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Labelled(Result, ABC):
    """What has a value for each class against the rest, whether a row has one class or a set of them."""

    classes: Classes
    # How much of the truth each class has.
    support: Floats
    threshold: float | None
    beta: float
    skip_undefined: bool

    @property
    @abstractmethod
    def counts(self) -> Confusion | LabelCounts | None:
        """Each class's outcomes, unless there are only scores."""

    @property
    def positive_label(self) -> str | None:
        return None if self.classes.positive is None else self.classes.names[self.classes.positive]


@dataclass(frozen=True, eq=False, kw_only=True)
class Multilabel(Labelled):
    """Its guess gives every row the same labels."""

    label_counts: LabelCounts
    # The rows pooled by their own TP, FP and FN.
    mixes: Batch
    # The labels that get the highest micro F1 with no model.
    best_answer: tuple[str, ...]
    # Every row, where they are few enough for a workbook: its true and predicted sets, and its weight.
    sets: tuple[Overlap, Floats | None] | None = None

    task = "multilabel"

    @property
    def counts(self) -> LabelCounts:
        return self.label_counts


@dataclass(frozen=True, eq=False, kw_only=True)
class Classification(Labelled):
    """Its guess always answers the commonest class, with the classes' shares as its scores."""

    confusion: Confusion | None
    # What one of each outcome costs.
    prices: Prices | None
    # Where some price is a column: its sums and, for all the rows, their `layers_by_cell` at every distinct score.
    price_sums: PriceSums | None = None
    price_layers: Floats | None = None
    # The scores themselves, if they are few enough to keep. Otherwise `bands` has each as the start of its band.
    scores: ClassScores | None = None
    bands: ClassScores | None = None
    binning: Binning | None = None
    calibration: Calibration | None = None
    # For each metric of the highest scores, where those end.
    cuts: dict[str, Cut] = field(default_factory=dict)

    @property
    def cost(self) -> float | None:
        value = self.measured.overall.get(COST.name)
        return value.number if value else None

    @property
    def plain_costs(self) -> tuple[float, float]:
        """Of flagging nobody, and of flagging everybody."""
        assert self.prices
        assert self.classes.positive is not None
        rest = float(np.delete(self.support, self.classes.positive).sum())
        sums = self.price_sums.by_class if self.price_sums else ()
        return plain_costs(self.prices, float(self.support[self.classes.positive]), rest, sums)

    @property
    def priced_sums(self) -> dict[Expr, float]:
        """What the expression of the cost needs beside the outcomes."""
        return dict(zip(SUMS.values(), self.price_sums.by_outcome, strict=True)) if self.price_sums else {}

    def no_model(self, metric: Definition) -> Value | None:
        """That needs no threshold, so the page and the workbook can show it before one is chosen."""
        return super().no_model(metric) or self.commonest_answer.overall.get(metric.name)

    @property
    def commonest_answer(self) -> Measured:
        """The metrics of labels for always answering the commonest class, where a threshold would give labels."""
        if self.confusion or self.classes.positive is None or len(self.support) != 2:
            return self.baseline
        return self.at_extreme_thresholds[int(self.support.argmax() == self.classes.positive)]

    @cached_property
    def at_extreme_thresholds(self) -> list[Measured]:
        """With nobody flagged, and with everybody. A metric that is undefined anywhere is so at one of these."""
        positive, rows = self.classes.positive, np.flatnonzero(self.support)
        assert positive is not None
        return [
            measure_counts(
                Confusion(2, rows, np.full_like(rows, answer), self.support[rows]),
                self.classes.names,
                positive,
                self.metrics.values(),
                self.skip_undefined,
            )
            for answer in (1 - positive, positive)
        ]

    @property
    def rare_class(self) -> int | None:
        """The class by which the model is judged, where so few cases have it that accuracy says little."""
        index = self.classes.positive
        if self.classes.count == 2 and (index is None or self.support[index] > self.total / 2):
            index = int(self.support[:2].argmin())
        is_rare = index is not None and 0 < self.support[index] < _RARE_SHARE * self.total
        return index if is_rare and self.task == "binary" else None

    @property
    def has_dominant_class(self) -> bool:
        """Whether there are several classes, and all but one of them together are rare."""
        is_mixed = self.task == "multiclass" and np.count_nonzero(self.support) > 1
        return bool(is_mixed and self.total - self.support.max() < _RARE_SHARE * self.total)

    @property
    def task(self) -> str:
        return "binary" if self.classes.count <= 2 else "multiclass"

    @property
    def score_kind(self) -> Literal["probability", "score"]:
        """What messages call the positive class's scores."""
        loss = self.measured.overall.get(LOG_LOSS.name)
        return "probability" if loss and loss.number is not None and not self.classes.is_reversed else "score"

    def worded(self, key: str) -> str:
        """The key of a message that tells which way the scores point. Each has a twin for reversed scores."""
        return f"{key}_reversed" if self.classes.is_reversed else key

    def worded_by_score(self, key: str) -> str:
        """Like `worded`, for a message that also has a twin for probabilities."""
        return f"{key}_of_probability" if self.score_kind == "probability" else self.worded(key)

    @property
    def counts(self) -> Confusion | None:
        return self.confusion

    @property
    def scored_classes(self) -> tuple[list[int], str]:
        """The classes that the positive one's column is a probability of, and their name. Reversed, it is the rest."""
        classes = self.classes
        indices = [index for index in range(classes.count) if (index == classes.positive) != classes.is_reversed]
        return indices, classes.names[max(indices, key=self.support.__getitem__)]

    @property
    def commonest_label(self) -> str:
        return self.classes.names[int(np.argmax(self.support))]


@dataclass(frozen=True, eq=False, kw_only=True)
class Regression(Result):
    """Its guess always answers the mean, unless a rival forecast takes its place."""

    mean_truth: float
    # Of the truth, sign aside.
    mean_size: float
    smallest_size: float
    # The value of each aggregate in the formulas.
    aggregates: dict[Expr, float]
    # The true values and the predictions, as the two rows of a matrix: every one, or enough of them to draw.
    scatter: Floats
    # It is given only where beating the mean by absolute error would say too little.
    median_guess: MedianGuess | None = None
    # For all the rows, where a forecast has rivals.
    rivalry: Rivalry | None = None
    # The rival whose forecasts are the guess, if any is.
    guess_is: str | None = None

    task = "regression"

    @property
    def has_only_quantiles(self) -> bool:
        """Whether the prediction is a quantile other than the median, which is not meant to lie near the truth."""
        return self.reading.quantile_as_forecast not in (None, 0.5)

    @property
    def explains_nothing(self) -> bool:
        """Whether by squared error it is no better than always predicting the mean."""
        r2 = self.measured.overall[R2.name].number
        return r2 is not None and r2 <= _ROUNDING


Evaluation = Classification | Regression | Multilabel
