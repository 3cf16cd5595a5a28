"""The thresholds that a page offers, with the exact counts at each, and the controls that choose one."""

import json
import math
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from tallymark.analysis import Classification
from tallymark.analysis.cutoff import Cheapest, cheapest_threshold
from tallymark.analysis.thresholds import Sweep, as_typed, short_threshold
from tallymark.core.arrays import Floats
from tallymark.core.text import Message
from tallymark.output.charts.axes import Axis, tidy
from tallymark.output.charts.of_scores import Scored
from tallymark.output.html.markup import Html, said, tag
from tallymark.present.segments import listed_segments
from tallymark.tasks.results import Segment

# Up to this many distinct scores the page holds them all, and so is exact at any threshold.
MOST_SCORES_HELD = 5000
_SLIDER_STEPS, _MOST_ROUND_THRESHOLDS, _QUANTILES = 200, 2000, 1000
_MOST_BYTES_FOR_SEGMENTS = 250_000
# For the positives and for the rest, how much more each threshold flags than the last.
Gains = list[list[float]]


class Slider:
    def __init__(self, result: Classification, positive: int) -> None:
        self.result, self.positive, self.scored = result, positive, Scored(result, positive)
        # A browser cannot round to 16-bit floats.
        self._holds_all = (
            result.scores is not None
            and len(self.scored.scores) <= MOST_SCORES_HELD
            and self.scored.scores.itemsize >= 4
        )

    @classmethod
    def of(cls, result: Classification) -> "Slider | None":
        positive, scores = result.classes.positive, result.scores or result.bands
        if scores is None or positive not in scores.columns or len(result.support) != 2:
            return None
        return cls(result, positive) if result.support.all() else None

    @cached_property
    def cheapest(self) -> Cheapest | None:
        return cheapest_threshold(self.result)

    @cached_property
    def segments(self) -> dict[Segment, Gains]:
        """The listed ones whose scores were kept, for as long as there is room."""
        held, room = {}, _MOST_BYTES_FOR_SEGMENTS
        for segment in listed_segments(self.result):
            part = segment.result
            if isinstance(part, Classification) and (part.scores or part.bands):
                gains = self._gains(Scored(part, self.positive))
                if (room := room - len(json.dumps(gains, separators=(",", ":")))) < 0:
                    break
                held[segment] = gains
        return held

    def data(self) -> dict[str, Any]:
        """Each threshold flags more than the last. The gains of all the rows come first, then those of the segments."""
        layers = self.scored.sweep.layers
        return {
            "thresholds": [
                each if math.isfinite(each) else "-" * (each < 0) + "Infinity"
                for each in map(as_typed, self._thresholds)
            ],
            "gains": [self._gains(self.scored), *self.segments.values()],
            **({"prices": [self._running_sums(layer) for layer in layers[:2]]} if layers else {}),
            "stops": self._stops,
            "holdsAll": self._holds_all,
            "direction": self.scored.oriented(1),
            "isFloat32": self.scored.scores.itemsize == 4,
            "start": self.result.threshold,
        }

    def controls(self, lang: str, with_cheapest: bool) -> Html:
        def words(key: str) -> Html:
            return said(Message(f"page.threshold.{key}"), lang)

        def button(key: str, threshold: object) -> Html:
            return tag("button", words(key), type="button", data_threshold=threshold)

        start, name = self.result.threshold, Message("page.threshold.label").text(lang)
        cheapest = self.cheapest.threshold if with_cheapest and self.cheapest else None
        return tag(
            "form",
            tag("label", name, for_="threshold"),
            tag("input", type="range", id="threshold-slider", aria_label=name, min=0, max=len(self._stops) - 1),
            # A box for numbers would write them in the browser's language and not the page's, and step them by 1.
            # A phone's keypad for decimals may have no minus.
            tag("input", type="text", id="threshold", inputmode="decimal" if self.scored.in_unit_range else None),
            button("cheapest", cheapest) if cheapest is not None and math.isfinite(cheapest) else "",
            button("reset", "" if start is None else start),
            tag("p", words("nearest"), " ", tag("b"), id="nearest", hidden="", role="status"),
            tag("p", words("unreadable"), id="unreadable", hidden="", role="status"),
            class_="threshold needs-script",
            autocomplete="off",
        )

    @cached_property
    def _stops(self) -> list[float]:
        """Where the slider and the arrow keys stop, in rising order."""
        named = [self.result.threshold, self.cheapest.threshold if self.cheapest else None]
        stops = [*self._quantiles(_SLIDER_STEPS), self._past_the_top(), *named]
        return sorted({float(stop) for stop in stops if stop is not None and math.isfinite(stop)})

    @cached_property
    def _thresholds(self) -> Floats:
        if self._holds_all:
            return self.scored.scores
        # Of bands, the counts are known only where one starts.
        rounds = self._round_thresholds() if self.result.scores else ()
        found = {*self._stops, *self._quantiles(_QUANTILES if self.result.scores else MOST_SCORES_HELD), *rounds}
        return np.array(sorted(filter(math.isfinite, found), key=self.scored.oriented, reverse=True))

    def _quantiles(self, count: int) -> list[float]:
        """Thresholds that share out both classes evenly, with no more digits than it takes to tell them apart."""
        scored = self.scored
        ranked = scored.ranked
        if len(ranked) > count:
            ranked = ranked[np.unique([0, *scored.quantiles(np.linspace(0, 1, count + 1)), len(ranked) - 1])]
        if self.result.scores is None:
            return list(scored.oriented(ranked).tolist())
        return [scored.oriented(short_threshold(ranked, index, fewest_digits=2)) for index in range(len(ranked))]

    def _past_the_top(self) -> float:
        """A round threshold that flags nobody, unless that would take it out of the range of probabilities."""
        scored = self.scored
        axis = Axis.spanning(scored.axis.title, np.concatenate([scored.ranked[:2], scored.ranked[-2:]]))
        threshold = scored.oriented(axis.high if axis.high > scored.ranked[0] else tidy(axis.high + axis.step))
        return float(np.clip(threshold, 0, 1) if scored.in_unit_range else threshold)

    def _round_thresholds(self) -> Iterable[float]:
        """Those that people type: along the axis of the charts and, for probabilities, from 0 to 1."""
        axis = self.scored.axis
        for low, high in [(axis.low, axis.high), *([(0, 1)] if self.scored.in_unit_range else [])]:
            places = math.floor(math.log10(_MOST_ROUND_THRESHOLDS) - math.log10(high - low) + 1e-9)
            first, last = (round(end / 10.0**-places) for end in (low, high))
            yield from (float(f"{count}e{-places}") for count in range(first, last + 2))

    def _gains(self, scored: Scored) -> Gains:
        """The last gain is what no threshold flags. A negative number stands for so many zeros."""
        return [_compact(np.diff(side[self._places(scored)])) for side in (scored.sweep.tp, scored.sweep.fp)]

    def _running_sums(self, layer: Sweep) -> list[list[float]]:
        """Of a column of prices, whose gains may be negative. A side that has no column has no sums."""
        return [side[self._places(self.scored)].tolist() if side.any() else [] for side in (layer.tp, layer.fp)]

    def _places(self, scored: Scored) -> list[int]:
        return [0, *scored.flagged_at(self._thresholds), len(scored.scores)]


def _compact(amounts: Floats) -> list[float]:
    packed: list[float] = []
    for is_zero, run in groupby(amounts.tolist(), lambda amount: amount <= 0):
        if is_zero:
            packed.append(-len(list(run)))
        else:
            packed += [int(amount) if amount.is_integer() and amount < 2**53 else amount for amount in run]
    return packed
