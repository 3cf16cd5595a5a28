"""The result of an evaluation, as Python programs see it."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from tallymark.analysis import Classification, Evaluation, Labelled
from tallymark.analysis.lookup import find_class, find_period, find_segment, find_value
from tallymark.api.explanation import Explanation
from tallymark.api.readable import Tabular
from tallymark.catalogue import curves
from tallymark.catalogue.curves import PrecisionRecallCurve, RocCurve
from tallymark.catalogue.names import find_metric
from tallymark.core.errors import DataError, OptionError, errors_in
from tallymark.core.kernels import SortedScores
from tallymark.core.options import checked_language
from tallymark.data.files import Identity
from tallymark.output.charts.plot import plot
from tallymark.output.files import Contents, write_outputs
from tallymark.output.frames import to_csv
from tallymark.output.json_report import evaluation_dict, matrix_of, to_json
from tallymark.output.markdown import to_markdown
from tallymark.output.page.sections import report_fragment, report_page
from tallymark.output.terminal import WIDTH, to_terminal
from tallymark.output.tidy import (
    Json,
    Tables,
    forecast_tables,
    reference_tables,
    report_scalars,
    report_tables,
    whole_report,
)
from tallymark.present.lessons.plan import plan_for
from tallymark.present.summary import summary
from tallymark.tasks.results import Segment

Curve = TypeVar("Curve", RocCurve, PrecisionRecallCurve)


class _FromReport:
    """Keeps the link to the report out of a dataclass's fields, and so out of `asdict`, `vars` and pickles."""

    __slots__ = ("_report",)
    _report: "Report"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


@dataclass(frozen=True, kw_only=True)
class Metric(_FromReport):
    """One result. `value` is None where it is undefined, and may be infinite.

    `reason` then says why, as it does where an `interval` is withheld. `method` names the interval's.
    """

    name: str
    label: str | None
    value: float | None
    interval: tuple[float, float] | None
    reason: str | None
    method: str | None = None

    def __float__(self) -> float:
        """NaN where it is undefined."""
        return math.nan if self.value is None else float(self.value)

    def explain(self, lang: str | None = None, *, steps: bool = False, all: bool = False) -> Explanation:
        """How this value is worked out. `steps` draws the ROC staircase after each move."""
        with errors_in(lang):
            if not hasattr(self, "_report"):
                raise OptionError("metric_without_report")
        report = self._report
        items = plan_for(report._result, [report._result.metrics[self.name]], self.label, "label=…")
        return Explanation(report._result, items, report._language(lang), report._inputs, all, steps)


@dataclass(frozen=True, kw_only=True)
class ReportWarning:
    """Something to watch. `code` does not depend on the language."""

    code: str
    message: str


class Report(Tabular):
    """Made by `evaluate` and `from_matrix`. Print it to read it."""

    def __init__(
        self,
        result: Evaluation,
        lang: str,
        everything: bool,
        inputs: set[Identity],
        in_memory: Callable[[], Evaluation] | None = None,
        spare_rows: int | None = None,
    ) -> None:
        """`in_memory` reads files that were taken in chunks again, whole."""
        self._result = result
        self._in_memory = in_memory
        self._spare_rows = spare_rows
        self._classification = result if isinstance(result, Classification) else None
        self._labelled = result if isinstance(result, Labelled) else None
        self._lang = lang
        self._everything = everything
        self._inputs = inputs

    @property
    def task(self) -> str:
        """One of binary, multiclass, multilabel and regression."""
        return self._result.task

    @property
    def labels(self) -> list[str] | None:
        return list(self._labelled.classes.names) if self._labelled else None

    @property
    def positive(self) -> str | None:
        return self._classification.positive_label if self._classification else None

    @property
    def threshold(self) -> float | None:
        """The threshold that gave the matrix, if one did."""
        return self._labelled.threshold if self._labelled else None

    @property
    def matrix(self) -> list[list[float]] | None:
        """Rows are the truth, in the order of `labels`. None past 2,000 classes: see "cells" in `to_dict`."""
        return matrix_of(self._classification) if self._classification else None

    @property
    def metrics(self) -> dict[str, Metric]:
        """Every overall result, with those of the positive class."""
        overall = self._result.measured.overall
        return {name: self._metric(name, None, None) for name in self._result.metrics if name in overall}

    @property
    def warnings(self) -> list[ReportWarning]:
        return [
            ReportWarning(code=found.code, message=found.message.text(self._lang)) for found in self._result.notices
        ]

    @property
    def segments(self) -> list[str]:
        """Their names: the flagged ones, the rest, and then the small ones, each from the worst."""
        return [segment.name for segment in self._result.segments]

    @property
    def periods(self) -> list[str]:
        """Their names, in order of time."""
        return [period.name for period in self._result.timeline.periods] if self._result.timeline else []

    @property
    def cost(self) -> float | None:
        return self._classification.cost if self._classification else None

    def metric(self, name: str, label: object = None, *, segment: object = None, period: object = None) -> Metric:
        """An overall result, or that of the class `label` against the rest; of all rows, a `segment` or a `period`."""
        with errors_in(self._lang):
            metric, index, _ = find_value(self._result, find_metric(name), label)
            if period is None:
                return self._metric(
                    metric.name, index, None if segment is None else find_segment(self._result, segment)
                )
            if segment is not None:
                raise OptionError("options_conflict", option="segment=…", other="period=…")
            return self._metric(metric.name, index, find_period(self._result, period))

    def roc_curve(self, label: object = None) -> RocCurve:
        """`fpr`, `tpr` and `thresholds` as arrays, for the positive class or for `label` against the rest."""
        with errors_in(self._lang):
            return self._in_own_units(curves.roc_curve(*self._against_rest(label, needs_negatives=True)))

    def precision_recall_curve(self, label: object = None) -> PrecisionRecallCurve:
        """`precision`, `recall` and `thresholds` as arrays, for the positive class or for `label` against the rest."""
        with errors_in(self._lang):
            return self._in_own_units(curves.precision_recall_curve(*self._against_rest(label, needs_negatives=False)))

    def plot(self, chart: str, *, ax: Any = None, label: object = None, lang: str | None = None) -> Any:
        """Draw a chart on Matplotlib's axes, new ones unless `ax` is given, and return them.

        The charts are matrix, roc, precision_recall, gain, scores, threshold, cost and calibration; for a regression,
        predicted and residuals; with dates, periods.
        `label` sets that class against the rest. Several reports can share one `ax`: the
        legend then names each by its title, or else by its column or its file.
        """
        with errors_in(lang or self._lang):
            index = None if label is None else find_class(self._result, label)[1]
            return plot(self._result, chart, index, ax, self._language(lang))

    def to_dict(self, *, lang: str | None = None) -> dict[str, Any]:
        """What `--json` prints."""
        return evaluation_dict(self._result, self._language(lang))

    def to_text(
        self, *, lang: str | None = None, all: bool | None = None, width: int = WIDTH, colour: bool = False
    ) -> str:
        """What the command prints."""
        document = summary(self._result, self._everything if all is None else all)
        return to_terminal(document, self._language(lang), width, colour)

    def to_markdown(self, *, lang: str | None = None, all: bool | None = None) -> str:
        return to_markdown(summary(self._result, self._everything if all is None else all), self._language(lang))

    def save(self, *paths: str | os.PathLike[str], lang: str | None = None, all: bool | None = None) -> None:
        """Write .html, .xlsx, .md, .json or .csv files: each whole or not at all, and never over the input."""
        contents: Contents = {
            ".json": lambda: to_json(self.to_dict(lang=lang)),
            ".md": lambda: self.to_markdown(lang=lang, all=all),
            ".html": lambda: report_page(self._result, self._language(lang)),
            ".csv": lambda: to_csv(
                list(whole_report(self.to_dict(lang=lang), self._everything if all is None else all))
            ),
            ".xlsx": lambda: self._workbook(self._language(lang)),
        }
        with errors_in(lang or self._lang):
            write_outputs([os.fspath(path) for path in paths], contents, self._inputs)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return report_fragment(self._result, self._lang)

    def _tables(self, document: Json) -> Tables:
        return report_tables(document) | reference_tables(document) | forecast_tables(document)

    def _scalars(self, document: Json, everything: bool) -> Json:
        return report_scalars(document, everything)

    def _language(self, lang: str | None) -> str:
        return checked_language(lang or self._lang)

    def _workbook(self, lang: str) -> bytes:
        # XlsxWriter loads only for those who want a workbook.
        from tallymark.output.workbook import to_workbook

        return to_workbook(self._result, lang, self._spare_rows)

    def _metric(self, name: str, index: int | None, segment: Segment | None) -> Metric:
        part = segment or self._result
        value = part.measured.overall[name] if index is None else part.measured.by_class[name][index]
        interval = part.intervals.beside(name, index, value) if part.intervals else None
        reason = value.reason or (interval.reason if interval else None)
        metric = Metric(
            name=name,
            label=self._labelled.classes.names[index] if self._labelled and index is not None else None,
            value=value.number,
            interval=interval.bounds if interval else None,
            reason=reason.text(self._lang) if reason else None,
            method=interval.method if interval else None,
        )
        if segment is None:
            object.__setattr__(metric, "_report", self)
        return metric

    def _in_own_units(self, curve: Curve) -> Curve:
        is_reversed = self._classification and self._classification.classes.is_reversed
        return curve._replace(thresholds=0 - curve.thresholds) if is_reversed else curve

    def _against_rest(self, label: object, needs_negatives: bool) -> tuple[SortedScores, SortedScores]:
        scores = self._classification.scores if self._classification else None
        if scores is None and "log_loss" in self._result.measured.overall:
            if self._in_memory is None:
                raise OptionError("curve_needs_every_score")
            whole = self._in_memory()
            scores = whole.scores if isinstance(whole, Classification) else None
        if scores is None:
            wording = "no_curves_for_sets" if self.task == "multilabel" else None
            raise OptionError("curve_needs_scores", None, wording)
        if label is None and self.positive is None:
            raise OptionError("curve_needs_label", labels=self.labels)
        _, index = find_class(self._result, self.positive if label is None else label)
        if index not in scores.columns:
            raise OptionError("curve_needs_column", label=scores.names[index])
        positives, negatives = scores.against_rest(index)
        if not len(positives) or (needs_negatives and not len(negatives)):
            raise DataError("curve_needs_both_classes", label=scores.names[index])
        return positives, negatives
