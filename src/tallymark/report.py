"""The result of an evaluation, as Python programs see it."""

import os
from dataclasses import dataclass
from typing import Any

from tallymark.analysis import Classification, Evaluation
from tallymark.catalogue import ranking
from tallymark.catalogue.definitions import CATALOGUE, find_metric
from tallymark.catalogue.ranking import PrecisionRecallCurve, RocCurve
from tallymark.catalogue.results import Value
from tallymark.errors import DataError, OptionError, errors_in
from tallymark.labels import spelling_of
from tallymark.options import checked_language
from tallymark.render.files import write_outputs
from tallymark.render.json_report import evaluation_dict, matrix_of, to_json
from tallymark.render.markdown import to_markdown
from tallymark.render.summary import summary
from tallymark.render.terminal import WIDTH, to_terminal
from tallymark.sources.files import Identity
from tallymark.tallies import SortedScores


@dataclass(frozen=True, kw_only=True)
class Metric:
    """One result. `value` is None where it is undefined, and may be infinite; `reason` then says why."""

    name: str
    label: str | None
    value: float | None
    interval: tuple[float, float] | None
    reason: str | None


@dataclass(frozen=True, kw_only=True)
class ReportWarning:
    """Something to watch. `code` does not depend on the language."""

    code: str
    message: str


class Report:
    """Made by `evaluate` and `from_matrix`. Print it to read it."""

    def __init__(self, result: Evaluation, lang: str, everything: bool, inputs: set[Identity]) -> None:
        self._result = result
        self._classification = result if isinstance(result, Classification) else None
        self._lang = lang
        self._everything = everything
        self._inputs = inputs

    @property
    def task(self) -> str:
        """One of binary, multiclass and regression."""
        return self._result.task

    @property
    def labels(self) -> list[str] | None:
        return list(self._classification.classes.names) if self._classification else None

    @property
    def positive(self) -> str | None:
        return self._classification.positive_label if self._classification else None

    @property
    def threshold(self) -> float | None:
        """The threshold that gave the matrix, if one did."""
        return self._classification.threshold if self._classification else None

    @property
    def matrix(self) -> list[list[float]] | None:
        """Rows are the truth, in the order of `labels`. None past 2,000 classes: see "cells" in `to_dict`."""
        return matrix_of(self._classification) if self._classification else None

    @property
    def metrics(self) -> dict[str, Metric]:
        """Every overall result, with those of the positive class."""
        overall = self._result.measured.overall
        return {name: self._metric(name, None, overall[name]) for name in CATALOGUE if name in overall}

    @property
    def warnings(self) -> list[ReportWarning]:
        return [
            ReportWarning(code=found.code, message=found.message.text(self._lang)) for found in self._result.notices
        ]

    def metric(self, name: str, label: object = None) -> Metric:
        """An overall result, or that of the class `label` against the rest."""
        with errors_in(self._lang):
            name, measured = find_metric(name).name, self._result.measured
            if label is not None:
                result, place = self._find_class(label)
                if name in measured.by_class:
                    return self._metric(name, result.classes.names[place], measured.by_class[name][place])
                if not (place == result.classes.positive and CATALOGUE[name].group == "scores"):
                    raise OptionError("metric_has_no_class", name=name, label=result.classes.names[place])
            if name in measured.overall:
                return self._metric(name, None, measured.overall[name])
            if name in measured.by_class:
                raise OptionError("metric_needs_label", name=name, labels=self.labels)
            raise OptionError("metric_not_measured", name=name, available=list(self.metrics))

    def roc_curve(self, label: object = None) -> RocCurve:
        """`fpr`, `tpr` and `thresholds` as arrays, for the positive class or for `label` against the rest."""
        with errors_in(self._lang):
            return ranking.roc_curve(*self._against_rest(label, needs_negatives=True))

    def precision_recall_curve(self, label: object = None) -> PrecisionRecallCurve:
        """`precision`, `recall` and `thresholds` as arrays, for the positive class or for `label` against the rest."""
        with errors_in(self._lang):
            return ranking.precision_recall_curve(*self._against_rest(label, needs_negatives=False))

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
        """Write .json and .md files, by their extensions: each whole or not at all, and never over the input."""
        texts = {
            ".json": lambda: to_json(self.to_dict(lang=lang)),
            ".md": lambda: self.to_markdown(lang=lang, all=all),
        }
        with errors_in(lang or self._lang):
            write_outputs([os.fspath(path) for path in paths], texts, self._inputs)

    def __repr__(self) -> str:
        return self.to_text()

    def _language(self, lang: str | None) -> str:
        return checked_language(lang or self._lang)

    def _metric(self, name: str, label: str | None, value: Value) -> Metric:
        reason = value.reason.text(self._lang) if value.reason else None
        return Metric(name=name, label=label, value=value.number, interval=None, reason=reason)

    def _find_class(self, label: object) -> tuple[Classification, int]:
        if self._classification is None:
            raise OptionError("regression_has_no_classes")
        if (place := self._classification.classes.find(spelling_of(label))) is None:
            raise OptionError("unknown_label", label=spelling_of(label), labels=self.labels)
        return self._classification, place

    def _against_rest(self, label: object, needs_negatives: bool) -> tuple[SortedScores, SortedScores]:
        scores = self._classification.scores if self._classification else None
        if scores is None:
            raise OptionError("curve_needs_scores")
        if label is None and self.positive is None:
            raise OptionError("curve_needs_label", labels=self.labels)
        _, place = self._find_class(self.positive if label is None else label)
        if place not in scores.columns:
            raise OptionError("curve_needs_column", label=scores.names[place])
        positives, negatives = scores.against_rest(place)
        if not len(positives) or (needs_negatives and not len(negatives)):
            raise DataError("curve_needs_both_classes", label=scores.names[place])
        return positives, negatives
