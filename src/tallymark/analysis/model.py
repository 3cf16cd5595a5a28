"""One model: its rows, and the metrics measured on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from tallymark.analysis.classification import evaluate_label_rows
from tallymark.analysis.kept_rows import keep_classes, keep_values
from tallymark.analysis.observed import Observed, sample_of
from tallymark.analysis.regression import evaluate_value_rows
from tallymark.analysis.results import Classification, Evaluation
from tallymark.core.errors import OptionError
from tallymark.core.options import Options
from tallymark.data import Reading, Rows, ValueRows
from tallymark.stats.resampling import Settings
from tallymark.stats.sample import Sample

Result = TypeVar("Result", bound=Evaluation)


@dataclass(frozen=True, eq=False)
class Model:
    rows: Rows
    result: Evaluation
    observed: Observed | ValueRows

    @property
    def sample(self) -> Sample:
        return self.observed.sample if isinstance(self.observed, Observed) else sample_of(self.observed)


# Puts exact metrics into the result of rows that only stand in for the data: of all of it, or of a segment's values.
Amend = Callable[[Model, Evaluation, tuple[str, ...] | None], Evaluation]


def measure_model(rows: Rows, reading: Reading, options: Options, whole: Evaluation | None = None) -> Model:
    """A part of some `whole` keeps its classes and its threshold."""
    cases = len(rows.truth) if rows.grouping.counts is None else float(rows.grouping.counts.sum(dtype=float))
    if isinstance(rows, ValueRows):
        return Model(rows, replace(evaluate_value_rows(rows, reading), cases=cases), rows)
    result = evaluate_label_rows(rows, reading, options, whole if isinstance(whole, Classification) else None)
    result = with_prices(replace(result, cases=cases), options)
    return Model(rows, result, Observed(result, rows))


def with_prices(result: Classification, options: Options) -> Classification:
    if options.cost is not None and result.classes.positive is None:
        raise OptionError("cost_needs_positive", labels=result.classes.names)
    if options.cost is not None and result.confusion is None:
        raise OptionError("cost_needs_threshold")
    return replace(result, prices=options.cost)


def settings_of(options: Options) -> Settings:
    return Settings(options.confidence, options.seed)


def with_rows(model: Model, result: Result, lasting: bool) -> Result:
    """Those that the worked steps show."""
    if isinstance(model.rows, ValueRows):
        return replace(result, rows=keep_values(model.rows, result.reading, lasting))
    assert isinstance(result, Classification)
    return replace(result, rows=keep_classes(model.rows, result.classes, result.reading, lasting))
