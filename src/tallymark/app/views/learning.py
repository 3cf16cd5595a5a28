"""The lesson on the user's data, and the check of their own answers."""

from typing import Any

from tallymark.analysis.routes import of_periods
from tallymark.app.calls import Call
from tallymark.app.controls import Change, words
from tallymark.app.setting_controls import class_names
from tallymark.app.views.view import View
from tallymark.catalogue.kinds import Definition
from tallymark.output.html.markup import Content, tag
from tallymark.present.claims.counts import COUNTS
from tallymark.present.document import Text
from tallymark.present.summary import chosen_metrics

# Prices would be worked out before every metric, and the prices' own view has them.
_NOT_IN_LESSONS = ("by", "bands", "cost")


class _OfAClass(View):
    """Where no class is positive, the user picks the one whose metrics are meant."""

    @property
    def left_out(self) -> dict[str, None]:
        return dict.fromkeys((*_NOT_IN_LESSONS, *of_periods("series" in self.settings)))

    @property
    def classes(self) -> list[str]:
        result = self.situation.classification
        return list(class_names(self.situation)) if result and result.positive_label is None else []

    @property
    def label(self) -> str | None:
        return label if (label := self.settings.get("class")) in self.classes else None

    def class_list(self) -> Content:
        if not self.classes:
            return ""
        items: list[tuple[Text, Change]] = [(words("lesson.no_label"), {"class": None})]
        items += [(name, {"class": name}) for name in self.classes]
        chosen = 0 if self.label is None else 1 + self.classes.index(self.label)
        return self.controls.select("class", words("lesson.label"), items, chosen)


class Lesson(_OfAClass):
    @property
    def _metrics(self) -> dict[str, Definition]:
        measured = self.result.measured
        names = {*measured.overall, *measured.by_class}
        return {name: metric for name, metric in self.result.metrics.items() if name in names}

    @property
    def _chosen(self) -> str | None:
        return name if (name := self.settings.get("lesson_metric")) in self._metrics else None

    def call(self) -> Call:
        is_of_class = self._chosen is None or self._chosen in self.result.measured.by_class
        label = self.label if is_of_class else None
        return self.situation.call.changed("explain", **self.left_out, metric=self._chosen, label=label)

    def tools(self, answer: Any) -> Content:
        items: list[tuple[Text, Change]] = [(words("lesson.short"), {"lesson_metric": None})]
        items += [(metric.words("title"), {"lesson_metric": name}) for name, metric in self._metrics.items()]
        chosen = [None, *self._metrics].index(self._chosen)
        metrics = self.controls.select("lesson-metric", words("lesson.metric"), items, chosen)
        return tag("div", metrics, self.class_list(), class_="row")


class Check(_OfAClass):
    @property
    def _subjects(self) -> dict[str, Definition]:
        """What the user may have worked out, by its name in a claim."""
        result, measured = self.situation.classification, self.result.measured
        has_counts = bool(result and result.confusion)
        if self.label is None:
            counts = COUNTS if has_counts and not self.classes else ()
            return {metric.name: metric for metric in (*counts, *chosen_metrics(self.result, measured.overall))}
        of_class = [metric for name, metric in self.result.metrics.items() if name in measured.by_class]
        metrics = [*(COUNTS if has_counts else ()), *(metric for metric in of_class if metric.headline)]
        return {f"{metric.name}[{self.label}]": metric for metric in metrics}

    def call(self) -> Call | None:
        typed = {subject: self.settings.get(f"claim:{subject}") for subject in self._subjects}
        claims = [f"{subject}={answer}" for subject, answer in typed.items() if answer]
        return self.situation.call.changed("check", **self.left_out, claim=claims) if claims else None

    def tools(self, answer: Any) -> Content:
        controls = self.controls
        fields = [
            controls.field(f"claim:{subject}", metric.words("title"), self.settings.get(f"claim:{subject}"), "check")
            for subject, metric in self._subjects.items()
        ]
        form = controls.form("check", fields, words("check.submit"), "primary")
        return [controls.note(words("check.how")), tag("div", self.class_list(), class_="row"), form]
