"""The thresholds that a page offers, with the exact counts at each, and the controls that choose one."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from tallymark.analysis import Classification
from tallymark.analysis.cutoff import Cheapest, cheapest_threshold
from tallymark.analysis.thresholds import as_typed
from tallymark.catalogue.measures.counts import measure_counts
from tallymark.catalogue.results import Measured
from tallymark.core.arrays import Floats
from tallymark.core.kernels import Confusion
from tallymark.core.text import Message
from tallymark.output.charts.of_scores import Scored
from tallymark.output.html.markup import Html, said, tag

# Up to this many distinct scores the page holds them all, and so is exact at any threshold.
MOST_SCORES_HELD = 5000
_SLIDER_STEPS, _MOST_ROUND_THRESHOLDS, _QUANTILES = 100, 2000, 1000


class Slider:
    def __init__(self, result: Classification, positive: int) -> None:
        self.result, self.positive, self.scored = result, positive, Scored(result, positive)
        axis = self.scored.axis
        self._places = -math.floor(math.log10((axis.high - axis.low) / _SLIDER_STEPS) + 1e-9)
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
    def extremes(self) -> list[Measured]:
        """With nobody flagged, and with everybody. Only there may a metric of the two classes be undefined."""
        result, rows = self.result, np.arange(2)
        return [
            measure_counts(
                Confusion(2, rows, np.full(2, answer), result.support),
                result.classes.names,
                self.positive,
                result.metrics.values(),
                result.skip_undefined,
            )
            for answer in (1 - self.positive, self.positive)
        ]

    def data(self) -> dict[str, Any]:
        """Each threshold flags more than the last, and the counts start one place earlier, where nobody is flagged."""
        scored = self.scored
        thresholds = scored.scores if self._holds_all else self._some_thresholds()
        indices = np.append(0, scored.flagged_at(thresholds))
        return {
            "thresholds": [
                each if math.isfinite(each) else "-" * (each < 0) + "Infinity" for each in map(as_typed, thresholds)
            ],
            "tp": _compact(scored.sweep.tp[indices]),
            "fp": _compact(scored.sweep.fp[indices]),
            "totals": [scored.sweep.tp[-1], scored.sweep.fp[-1]],
            "holdsAll": self._holds_all,
            "direction": scored.oriented(1),
            "isFloat32": scored.scores.itemsize == 4,
            "start": self.result.threshold,
        }

    def controls(self, lang: str, with_cheapest: bool) -> Html:
        def words(key: str, **details: object) -> Html:
            return said(Message(f"page.threshold.{key}", **details), lang)

        def button(key: str, threshold: object, **attributes: object) -> Html:
            return tag("button", words(key), type="button", data_threshold=threshold, **attributes)

        axis, start = self.scored.axis, self.result.threshold
        span = {"min": axis.low, "max": axis.high, "step": float(f"1e{-self._places}"), "value": start}
        cheapest = self.cheapest.threshold if with_cheapest and self.cheapest else None
        return tag(
            "form",
            tag("label", words("label"), for_="threshold"),
            tag(
                "input",
                type="range",
                id="threshold-slider",
                aria_label=Message("page.threshold.label").text(lang),
                **span,
            ),
            tag("input", type="number", id="threshold", step="any", value=start),
            button("cheapest", cheapest) if cheapest is not None and math.isfinite(cheapest) else "",
            button("reset", "" if start is None else start),
            tag("p", words("nearest"), " ", tag("b"), id="nearest", hidden="", role="status"),
            class_="threshold needs-script",
            autocomplete="off",
        )

    def _some_thresholds(self) -> Floats:
        """Round ones, those that follow the scores wherever they crowd, and those that the page names."""
        axis, scores = self.scored.axis, self.scored.scores
        if self.result.scores is None:
            # Counts are known only where a band starts.
            starts = scores[np.linspace(0, len(scores) - 1, _MOST_ROUND_THRESHOLDS).astype(int)].tolist()
            return self._in_order([*starts, self.result.threshold or starts[0]])
        finer = (axis.high - axis.low) * 10.0 ** (self._places + 1) <= _MOST_ROUND_THRESHOLDS
        places = self._places + finer
        first, last = (round(end * 10.0**places) for end in (axis.low, axis.high))
        crowded = scores[np.linspace(0, len(scores) - 1, _QUANTILES).astype(int)]
        named = [self.result.threshold, self.cheapest.threshold if self.cheapest else None]
        found = [
            *(float(f"{count}e{-places}") for count in range(first, last + 2)),
            *(float(f"{score:.4g}") for score in crowded.tolist()),
            *(threshold for threshold in named if threshold is not None),
        ]
        return self._in_order(found)

    def _in_order(self, thresholds: list[float]) -> Floats:
        return np.array(sorted(filter(math.isfinite, set(thresholds)), key=self.scored.oriented, reverse=True))


def _compact(amounts: Floats) -> list[float]:
    return [int(amount) if amount.is_integer() and amount < 2**53 else amount for amount in amounts.tolist()]
