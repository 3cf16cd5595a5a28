"""The prices of mistakes, and the threshold that is best under them."""

from typing import Any

from tallymark.api.decisions import Cutoff
from tallymark.app.calls import Call
from tallymark.app.controls import words
from tallymark.app.setting_controls import has_scores
from tallymark.app.settings import PRICES, keywords_of
from tallymark.app.views.view import View
from tallymark.output.html.markup import Content


class Prices(View):
    @property
    def applies(self) -> bool:
        result = self.situation.classification
        return result is not None and (result.classes.count == 2 or result.positive_label is not None)

    def call(self) -> Call | None:
        cost = keywords_of(self.settings).get("cost")
        if has_scores(self.situation):
            return self.situation.call.changed("cutoff", cost=cost, **self.by_score_alone())
        return self.situation.call if cost else None

    def tools(self, answer: Any) -> Content:
        controls, settings = self.controls, self.settings
        labels = {name: words(f"prices.{name}") for name in (*PRICES.values(), "unit")}
        if positive := self.situation.positive:
            labels[PRICES["fn"]] = words("prices.missed", label=positive)
        fields = [controls.field(name, label, settings.get(name), "prices") for name, label in labels.items()]
        given = sum(name in settings for name in PRICES.values())
        parts = [
            controls.note(words("prices.how")),
            controls.form("prices", fields, words("prices.submit"), None if given == len(PRICES) else "primary"),
        ]
        if given == 1:
            parts.append(controls.note(words("prices.needs_both")))
        if given < len(PRICES):
            parts.append(
                controls.note(words("prices.until_then" if has_scores(self.situation) else "prices.no_scores"))
            )
        if isinstance(answer, Cutoff) and (threshold := answer._found.short_threshold) is not None:
            change = {**self.by_score_alone(), "threshold": threshold, "view": "report"}
            kind = "primary" if given == len(PRICES) else None
            parts.append(controls.button(words("prices.use", threshold=threshold), change, kind, id="use-threshold"))
        return parts
