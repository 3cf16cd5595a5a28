"""The results of an evaluation, in no language yet. Every kind of output is made from these."""

from dataclasses import dataclass

import numpy as np

from tallymark.analysis.kept_rows import KeptRows
from tallymark.arrays import Floats
from tallymark.catalogue.from_scores import ClassScores
from tallymark.catalogue.results import Measured
from tallymark.formula import Expr
from tallymark.labels import Classes
from tallymark.sources import Reading
from tallymark.tallies import Confusion
from tallymark.text import Notice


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

    @property
    def task(self) -> str:
        return "binary" if len(self.classes.names) <= 2 else "multiclass"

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
    rows: KeptRows
    notices: tuple[Notice, ...] = ()

    task = "regression"


Evaluation = Classification | Regression
