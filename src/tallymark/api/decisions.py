"""The answers of `cutoff`, `compare` and `gate`, as Python programs see them."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any, Literal

from tallymark.analysis import Evaluation
from tallymark.analysis.comparison import Finding, Standings
from tallymark.analysis.cutoff import CutoffResult
from tallymark.analysis.gate import Ruling, worst_of
from tallymark.api.readable import Readable
from tallymark.catalogue.cost import COST
from tallymark.catalogue.definitions import ACCURACY
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.results import Value
from tallymark.core.text import Message, Notice
from tallymark.data.files import Identity
from tallymark.output.files import Contents
from tallymark.output.json_report import evaluation_dict
from tallymark.output.page.sections import report_page
from tallymark.output.page.verdicts import comparison_page, gate_page
from tallymark.present.comparison import comparison_blocks
from tallymark.present.cutoff import choice_blocks, cutoff_blocks, cutoff_dict, decile_blocks
from tallymark.present.frame import framed
from tallymark.present.gate import gate_blocks, to_junit
from tallymark.present.ranges import comparison_ranges, gate_ranges
from tallymark.stats.results import Interval

Bounds = tuple[float, float]


class Cutoff(Readable):
    """Made by `cutoff`. Print it to read it."""

    def __init__(self, found: CutoffResult, lang: str, inputs: set[Identity], everything: bool) -> None:
        result = found.result
        shown = [notice for notice in result.notices if notice.code != "small_sample" or result.segments]
        super().__init__(
            result, framed(result, "cutoff", cutoff_blocks(found, everything), shown, everything), lang, inputs
        )
        self._found = found

    @property
    def threshold(self) -> float | None:
        """One of the scores; None where flagging nobody is best."""
        return self._found.threshold

    @property
    def cost(self) -> float | None:
        return self._found.result.cost

    def _findings(self, lang: str) -> dict[str, Any]:
        return cutoff_dict(self._found, evaluation_dict(self._found.result, lang))

    def _page(self, lang: str) -> str:
        found = self._found
        result = replace(found.result, threshold=Value(found.short_threshold).finite)
        return report_page(result, lang, list(choice_blocks(found)), list(decile_blocks(found)))


@dataclass(frozen=True, kw_only=True)
class Difference:
    """Model `b` against the baseline `a`, by one metric. `difference` is b − a."""

    a: str
    b: str
    metric: str
    label: str | None
    value_a: float | None
    value_b: float | None
    difference: float | None
    interval: Bounds | None
    method: str | None
    falls_short: bool
    reason: str | None
    p_value: float | None
    p_unadjusted: float | None
    verdict: Literal["better", "worse", "differs", "cannot_tell"]
    rows_needed: int | None


@dataclass(frozen=True, kw_only=True)
class Best:
    """The model that comes first by the metric that decides. `difference` is its value less that of the next best."""

    model: str
    metric: str
    label: str | None
    next_best: str
    difference: float | None
    p_value: float | None
    is_sure: bool
    rows_needed: int | None


class Comparison(Readable):
    """Made by `compare`. Print it to read it."""

    def __init__(
        self,
        result: Evaluation,
        standings: Standings,
        confidence: float,
        lang: str,
        inputs: set[Identity],
        everything: bool,
    ) -> None:
        self._standings, self._confidence, self._names = standings, confidence, standings.names
        self._no_model_cost = result.baseline.overall.get(COST.name, Value(None)).finite
        self._found = list(chain.from_iterable(standings.findings))
        self._ranges = list(comparison_ranges(result, standings))
        of_segments = [finding for own in standings.segments.values() for finding in own[standings.deciding]]
        result = _with_sample_warning(result, [each.difference.interval for each in (*self._found, *of_segments)])
        blocks = comparison_blocks(result, standings, confidence, everything)
        judged = [finding.difference.metric for finding in self._found]
        shown = [notice for notice in result.notices if _bears_on(notice, judged)]
        super().__init__(result, framed(result, "compare", blocks, shown, everything), lang, inputs)

    @property
    def comparisons(self) -> list[Difference]:
        return [self._difference(finding, self._lang) for finding in self._found]

    @property
    def segments(self) -> dict[str, list[Difference]]:
        """The same comparisons in each segment."""
        return self._in_segments(self._lang)

    @property
    def best(self) -> Best | None:
        """None where the metric has no better direction, or no model has a finite value."""
        if (lead := self._standings.lead) is None:
            return None
        return Best(
            model=self._names[lead.best],
            metric=lead.difference.metric.name,
            label=lead.difference.label,
            next_best=self._names[lead.next_best],
            difference=lead.difference.value,
            p_value=lead.p_value,
            is_sure=not lead.rivals,
            rows_needed=lead.rows_needed,
        )

    def _findings(self, lang: str) -> dict[str, Any]:
        def as_json(found: Iterable[Difference]) -> list[dict[str, Any]]:
            return [_as_json(each, "value_a", "value_b") for each in found]

        models = zip(self._names, self._standings.thresholds, self._standings.selection_rates, strict=True)
        return {
            "confidence": self._confidence,
            "models": [
                {"name": name, "threshold": Value(threshold).finite, "selection_rate": rate}
                for name, threshold, rate in models
            ],
            "no_model_cost": self._no_model_cost,
            "best": self.best and asdict(self.best),
            "comparisons": as_json(self._difference(finding, lang) for finding in self._found),
            "segments": {name: {"comparisons": as_json(own)} for name, own in self._in_segments(lang).items()},
        }

    def _in_segments(self, lang: str) -> dict[str, list[Difference]]:
        return {
            name: [self._difference(finding, lang) for finding in chain.from_iterable(own)]
            for name, own in self._standings.segments.items()
        }

    def _page(self, lang: str) -> str:
        return comparison_page(self._document, self._ranges, self._standings, lang)

    def _difference(self, finding: Finding, lang: str) -> Difference:
        found, interval = finding.difference, finding.difference.interval
        return Difference(
            a=self._names[0],
            b=self._names[finding.model],
            metric=found.metric.name,
            label=found.label,
            value_a=found.first.number,
            value_b=found.second.number,
            difference=found.value,
            interval=interval.bounds,
            method=interval.method,
            falls_short=interval.falls_short,
            reason=interval.reason.text(lang) if interval.reason else None,
            p_value=finding.p_value,
            p_unadjusted=found.p_value,
            verdict=finding.verdict,
            rows_needed=finding.rows_needed,
        )


@dataclass(frozen=True, kw_only=True)
class Requirement:
    """A requirement as typed, and the verdict on it for all rows or for one segment."""

    requirement: str
    segment: str | None
    verdict: Literal["pass", "fail", "inconclusive"]
    value: float | None
    interval: Bounds | None
    method: str | None
    reason: str | None
    # For an inconclusive one, about how many rows would settle it.
    rows_needed: int | None = None


class Gate(Readable):
    """Made by `gate`. Print it to read it. It is true only if it passed."""

    def __init__(
        self,
        result: Evaluation,
        names: Sequence[str],
        rulings: Sequence[Ruling],
        confidence: float | None,
        lang: str,
        inputs: set[Identity],
    ) -> None:
        result = _with_sample_warning(result, [ruling.interval for ruling in rulings])
        judged = [ruling.requirement.metric for ruling in rulings]
        shown = [notice for notice in result.notices if _bears_on(notice, judged)]
        super().__init__(result, framed(result, "gate", gate_blocks(rulings, confidence, names), shown), lang, inputs)
        self._rulings, self._confidence = rulings, confidence
        self._ranges = list(gate_ranges(result, rulings))

    @property
    def verdict(self) -> Literal["pass", "fail", "inconclusive"]:
        return worst_of(self._rulings)

    @property
    def requirements(self) -> list[Requirement]:
        return [_requirement(ruling, self._lang) for ruling in self._rulings]

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def _findings(self, lang: str) -> dict[str, Any]:
        found = [_as_json(_requirement(ruling, lang), "value") for ruling in self._rulings]
        return {"confidence": self._confidence, "verdict": self.verdict, "requirements": found}

    def _contents(self, lang: str) -> Contents:
        return {**super()._contents(lang), ".xml": lambda: to_junit(self._rulings, self._notices, lang)}

    def _page(self, lang: str) -> str:
        return gate_page(self._document, self._ranges, lang)


def _bears_on(notice: Notice, metrics: Sequence[Definition]) -> bool:
    """A warning about a metric would only puzzle a reader who is not shown that metric."""
    if notice.code == "undefined_in_average":
        return any(metric.group == "averages" for metric in metrics)
    # A comparison wraps a model's warning in its name.
    message = notice.message.details.get("warning", notice.message)
    is_about_accuracy = isinstance(message, Message) and message.key.startswith("warnings.below_baseline.but_")
    return ACCURACY in metrics or not is_about_accuracy


def _requirement(ruling: Ruling, lang: str) -> Requirement:
    interval = ruling.interval
    return Requirement(
        requirement=ruling.requirement.text,
        segment=ruling.segment,
        verdict=ruling.verdict,
        value=ruling.value.number,
        interval=interval.bounds if interval else None,
        method=interval.method if interval else None,
        reason=ruling.reason.text(lang) if ruling.reason else None,
        rows_needed=ruling.rows_needed,
    )


def _as_json(record: Difference | Requirement, *may_be_infinite: str) -> dict[str, Any]:
    fields = asdict(record)
    finite = {name: Value(fields[name]).finite for name in may_be_infinite}
    return fields | finite | {"interval": record.interval and list(record.interval)}


def _with_sample_warning(result: Evaluation, intervals: Sequence[Interval | None]) -> Evaluation:
    """It is about the intervals that are shown, and not about those of a report."""
    others = [notice for notice in result.notices if notice.code != "small_sample"]
    is_small = any(interval and interval.falls_short for interval in intervals)
    return replace(result, notices=(*others, *([Notice.of("small_sample")] if is_small else [])))
