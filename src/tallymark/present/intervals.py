"""Intervals as table cells, and the note that names their methods."""

from collections.abc import Iterable
from dataclasses import dataclass

from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.present.document import Text, number, told_apart
from tallymark.stats.results import Interval


@dataclass(frozen=True)
class Span:
    """An interval's ends, which are always rounded and so carry no ≈."""

    interval: Interval
    shown_as: str

    def text(self, lang: str) -> str:
        if self.interval.bounds is None:
            return "—"
        ends = [number(end, self.shown_as) for end in self.interval.bounds]
        if len({end.text(lang).lstrip("≈") for end in ends}) == 1:
            ends = told_apart(self.shown_as, *self.interval.bounds)
        low, high = (end.text(lang).lstrip("≈") for end in ends)
        mark = "*" * self.interval.falls_short
        # A dash beside a minus would be misread.
        if "-" in low + high:
            return Message("intervals.from_to", low=low, high=high).text(lang) + mark
        return f"{low.removesuffix('%')}–{high}{mark}"


def shown_interval(metric: Definition, interval: Interval | None) -> Text:
    return "" if interval is None else Span(interval, metric.shown_as)


def interval_header(confidence: float) -> Message:
    return Message("intervals.header", level=confidence * 100)


def methods_note(named: Iterable[tuple[Text, Interval | None]]) -> list[Message]:
    """Which method gave each interval."""
    by_method: dict[str, list[Text]] = {}
    for name, interval in named:
        if interval and interval.bounds and interval.method:
            by_method.setdefault(interval.method, []).append(name)
    methods = [
        Message("intervals.method_for", method=Message(f"intervals.method.{method}"), metrics=_distinct(names))
        for method, names in by_method.items()
    ]
    return [Message("intervals.methods", methods=_Clauses(methods))] if methods else []


def withheld_note(named: Iterable[tuple[Text, Interval | None]]) -> list[Message]:
    """Why any interval is withheld."""
    by_reason: dict[str, list[Text]] = {}
    for name, interval in named:
        if interval and interval.reason and interval.reason.key.startswith("intervals."):
            by_reason.setdefault(interval.reason.key, []).append(name)
    return [
        Message("intervals.reason_for", metrics=_distinct(names), reason=Message(key))
        for key, names in by_reason.items()
    ]


def _distinct(names: list[Text]) -> list[Text]:
    return list({name if isinstance(name, str) else name.text("en"): name for name in names}.values())


@dataclass(frozen=True)
class _Clauses:
    parts: list[Message]

    def text(self, lang: str) -> str:
        return "; ".join(part.text(lang) for part in self.parts)
