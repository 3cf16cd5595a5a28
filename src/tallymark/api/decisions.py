"""The answers of `cutoff` and `gate`, as Python programs see them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from tallymark.analysis import Evaluation
from tallymark.analysis.cutoff import CutoffResult
from tallymark.analysis.gate import Ruling, worst_of
from tallymark.api.readable import Readable
from tallymark.api.verdicts import bears_on, record_as_json, with_sample_warning
from tallymark.catalogue.results import Value
from tallymark.data.files import Identity
from tallymark.output.files import Contents
from tallymark.output.json_report import evaluation_dict
from tallymark.output.page.sections import report_page
from tallymark.output.page.verdicts import gate_page
from tallymark.output.tidy import Json, Record, Tables, flat, listed, named, report_scalars, report_tables
from tallymark.present.cutoff import choice_blocks, cutoff_blocks, cutoff_dict, decile_blocks
from tallymark.present.frame import framed
from tallymark.present.gate import gate_blocks, to_junit
from tallymark.present.ranges import gate_ranges
from tallymark.stats.caution import Bounds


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

    def _tables(self, document: Json) -> Tables:
        def choices() -> Iterator[Record]:
            tried = {"out_of_sample": document["out_of_sample"]} if document["out_of_sample"] else {}
            if forward := document["forward"]:
                tried = {"out_of_sample": forward["from_earlier"], "best_lately": forward["best_lately"]}
            tried |= {"by_expected_loss": document["by_expected_loss"]} if document["by_expected_loss"] else {}
            return named(document["choices"] | tried, "choice")

        return {"choices": choices, "deciles": listed(document, "deciles"), **report_tables(document)}

    def _scalars(self, document: Json, everything: bool) -> Json:
        held_out = flat(document["out_of_sample"] or {}, "out_of_sample/")
        return {"threshold": document["threshold"], **report_scalars(document, everything), **held_out}

    def _page(self, lang: str) -> str:
        found = self._found
        result = replace(found.result, threshold=Value(found.short_threshold).finite)
        return report_page(result, lang, list(choice_blocks(found)), list(decile_blocks(found)))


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
        result = with_sample_warning(result, [ruling.interval for ruling in rulings])
        judged = [ruling.requirement.metric for ruling in rulings]
        shown = [notice for notice in result.notices if bears_on(notice, judged)]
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
        found = [record_as_json(_requirement(ruling, lang), "value") for ruling in self._rulings]
        return {"confidence": self._confidence, "verdict": self.verdict, "requirements": found}

    def _tables(self, document: Json) -> Tables:
        return {"requirements": listed(document, "requirements")}

    def _scalars(self, document: Json, everything: bool) -> Json:
        found = {"passed": bool(self)}
        for each in document["requirements"]:
            if each["segment"] is None or everything:
                start = "" if each["segment"] is None else f"segment/{each['segment']}/"
                found[start + each["requirement"]] = each["value"]
        return found

    def _contents(self, lang: str) -> Contents:
        return {**super()._contents(lang), ".xml": lambda: to_junit(self._rulings, self._notices, lang)}

    def _page(self, lang: str) -> str:
        return gate_page(self._document, self._ranges, lang)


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
