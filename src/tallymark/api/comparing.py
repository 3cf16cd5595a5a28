"""The answer of `compare`, as Python programs see it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any, Literal

from tallymark.analysis import Classification, Evaluation, Regression
from tallymark.analysis.changed_rows import ChangedRows
from tallymark.analysis.comparison import Finding, Standings
from tallymark.api.readable import Readable
from tallymark.api.row_files import row_contents
from tallymark.api.verdicts import bears_on, record_as_json, with_sample_warning
from tallymark.catalogue.cost import COST
from tallymark.catalogue.results import Value
from tallymark.core.text import Message
from tallymark.data.files import Identity
from tallymark.output.files import Contents
from tallymark.output.page.verdicts import comparison_page
from tallymark.output.tidy import Json, Record, Tables, flat, listed, with_shown
from tallymark.present.comparison import comparison_blocks
from tallymark.present.frame import framed
from tallymark.present.ranges import comparison_ranges
from tallymark.present.wrong_rows import LISTED, about_numbering, changed_blocks, changed_records
from tallymark.stats.caution import Bounds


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
        changed: Sequence[ChangedRows] = (),
    ) -> None:
        """`changed` has the rows of each later model, if they were asked for."""
        self._changed, self._result = changed, result
        self._standings, self._confidence, self._names = standings, confidence, standings.names
        self._no_model_cost = result.baseline.overall.get(COST.name, Value(None)).finite
        self._found = list(chain.from_iterable(standings.findings))
        self._ranges = list(comparison_ranges(result, standings))
        of_segments = [finding for own in standings.segments.values() for finding in own[standings.deciding]]
        result = with_sample_warning(result, [each.difference.interval for each in (*self._found, *of_segments)])
        blocks = list(comparison_blocks(result, standings, confidence, everything))
        blocks += changed_blocks(result, self._names, changed) if changed else ()
        judged = [finding.difference.metric for finding in self._found]
        shown = [notice for notice in result.notices if bears_on(notice, judged)]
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
            return [record_as_json(each, "value_a", "value_b") for each in found]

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
            "changed": {
                name: {
                    kind: {"rows": rows.count, "worst": list(changed_records(rows.first(LISTED), self._result))}
                    for kind, rows in own._asdict().items()
                }
                for name, own in zip(self._names[1:], self._changed, strict=False)
            },
        }

    def _tables(self, document: Json) -> Tables:
        def in_segments() -> Iterator[Record]:
            segments = document["segments"].items()
            return ({"segment": name} | flat(each) for name, own in segments for each in own["comparisons"])

        tables = {"comparisons": listed(document, "comparisons"), "models": listed(document, "models")}
        return {**tables, "segments": in_segments, **({"changed": self._changed_rows} if self._changed else {})}

    def _scalars(self, document: Json, everything: bool) -> Json:
        records = [*map(flat, document["comparisons"]), *(self._tables(document)["segments"]() if everything else ())]
        found: dict[str, float | None] = {}
        for each in records:
            start = f"segment/{each['segment']}/" if "segment" in each else ""
            metric = each["metric"] + ("" if each["label"] is None else f"/{each['label']}")
            found |= {f"{start}{each[side]}/{metric}": each[f"value_{side}"] for side in "ab"}
            found |= {f"{start}{key}/{each['b']}/{metric}": each[key] for key in ("difference", "p_value")}
        return found

    def _changed_rows(self) -> Iterator[Record]:
        empty = [] if isinstance(self._result, Classification) else ["score"]
        empty += [] if isinstance(self._result, Regression) else ["error"]
        empty += [] if self._changed[0].broken.has_sources else ["file"]
        for name, own in zip(self._names[1:], self._changed, strict=True):
            for kind, rows in own._asdict().items():
                records = changed_records(rows.first(), self._result)
                yield from with_shown(({"model": name, "change": kind} | each for each in records), empty)

    def _contents(self, lang: str) -> Contents:
        if not self._changed:
            return super()._contents(lang)
        count = sum(rows.kept for own in self._changed for rows in own)
        notes = [Message("mistakes.changed.legend", a=self._names[0]), about_numbering(self._result)]
        notes += [notice.message for notice in self._notices]
        return {**super()._contents(lang), **row_contents(self._changed_rows, count, notes, lang)}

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
