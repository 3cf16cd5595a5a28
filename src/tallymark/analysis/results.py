"""The results of an evaluation, in no language yet. Every kind of output is made from these."""

from dataclasses import dataclass, field

import numpy as np

from tallymark.analysis.kept_rows import KeptRows
from tallymark.catalogue.cost import cost_of
from tallymark.catalogue.definitions import CATALOGUE
from tallymark.catalogue.from_scores import ClassScores
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.results import Cut, Measured
from tallymark.core.arrays import Floats
from tallymark.core.formula import Expr
from tallymark.core.kernels import Confusion
from tallymark.core.labels import Classes
from tallymark.core.text import Notice
from tallymark.data import Reading
from tallymark.stats.results import Intervals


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
class Band:
    """The rows whose scores lie from `low` up to `high`."""

    low: float
    high: float
    amount: float
    mean_score: float
    share: float


@dataclass(frozen=True)
class Calibration:
    # The class whose probability is judged; None for each row's likeliest.
    label: str | None
    bands: list[Band]
    error: float
    # Whether that error is both large and beyond noise.
    is_poor: bool


@dataclass(frozen=True)
class Binning:
    """The scores were cut into bands, and the exact ROC-AUC lies from `low` to `high`."""

    bins: int
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Classification:
    reading: Reading
    measured: Measured
    # The same metrics for always answering the commonest class, with the classes' shares as its scores.
    baseline: Measured
    classes: Classes
    # How much of the truth each class has.
    support: Floats
    confusion: Confusion | None
    scores: ClassScores | None
    threshold: float | None
    beta: float
    skip_undefined: bool
    tied_rows: int
    notices: tuple[Notice, ...] = ()
    rows: KeptRows | None = None
    intervals: Intervals | None = None
    # The worst first.
    segments: tuple[Segment, ...] = ()
    calibration: Calibration | None = None
    # What one of each outcome costs.
    prices: dict[str, float] | None = None
    # Where the data came in parts and `scores` were too many to keep: each as the start of its band, for drawing.
    bands: ClassScores | None = None
    binning: Binning | None = None
    cuts: dict[str, Cut] = field(default_factory=dict)
    # How many rows were used, each as often as its count says.
    cases: float = 0
    metrics: dict[str, Definition] = field(default_factory=CATALOGUE.copy)
    asked: tuple[str, ...] = ()

    @property
    def cost(self) -> float | None:
        if self.prices is None or self.confusion is None or self.classes.positive is None:
            return None
        return float(cost_of(self.prices, *(amounts[self.classes.positive] for amounts in self.confusion.outcomes)))

    @property
    def task(self) -> str:
        return "binary" if self.classes.count <= 2 else "multiclass"

    def worded(self, key: str) -> str:
        """The key of a message that tells which way the scores point. Each has a twin for reversed scores."""
        return f"{key}_reversed" if self.classes.is_reversed else key

    @property
    def positive_label(self) -> str | None:
        return None if self.classes.positive is None else self.classes.names[self.classes.positive]

    @property
    def commonest_label(self) -> str:
        return self.classes.names[int(np.argmax(self.support))]


@dataclass(frozen=True, eq=False)
class Regression:
    reading: Reading
    measured: Measured
    # The same metrics for always answering the mean.
    baseline: Measured
    mean_truth: float
    # Of the truth, sign aside.
    mean_size: float
    smallest_size: float
    total: float
    # The value of each aggregate in the formulas.
    aggregates: dict[Expr, float]
    # A line of true values and one of predictions: every row, or enough of them to draw.
    scatter: Floats
    rows: KeptRows | None = None
    notices: tuple[Notice, ...] = ()
    intervals: Intervals | None = None
    segments: tuple[Segment, ...] = ()
    cases: float = 0
    metrics: dict[str, Definition] = field(default_factory=CATALOGUE.copy)
    asked: tuple[str, ...] = ()

    task = "regression"


Evaluation = Classification | Regression
