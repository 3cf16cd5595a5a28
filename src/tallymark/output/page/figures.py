"""The page's numbers: each opens to its worked steps, and follows the threshold if it depends on one."""

from tallymark.analysis import Classification, Evaluation
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.results import Value
from tallymark.core.text import Message
from tallymark.output.html.blocks import Part, in_html
from tallymark.output.html.markup import Html, said, tag
from tallymark.output.page.following import Following
from tallymark.output.page.live import Either
from tallymark.output.page.panels import Panels
from tallymark.output.page.slider import Slider
from tallymark.present.classes import shown_value
from tallymark.present.document import Text, number
from tallymark.present.intervals import shown_interval
from tallymark.present.summary import meaning_of
from tallymark.tasks.results import Segment


class Figures:
    """For a notebook, which is not `interactive`, they are plain text."""

    def __init__(self, result: Evaluation, lang: str, interactive: bool) -> None:
        self.result, self.lang = result, lang
        self.slider = Slider.of(result) if interactive and isinstance(result, Classification) else None
        self.following = Following(self.slider, lang) if self.slider else None
        self.panels = Panels(result, lang, self.following) if interactive else None

    def value(self, metric: Definition, place: int | None = None, segment: Segment | None = None) -> Text:
        measured = _measured(segment.result if segment else self.result, metric, place)
        shown = shown_value(metric, measured)
        if self.panels is None:
            return shown
        handles: dict[str, object] = {}
        if place is None and segment is None:
            handles = {"data_metric": metric.name, "data_value": _unrounded(measured)}
        content = tag("span", said(shown, self.lang), **handles) if handles else said(shown, self.lang)
        if segment is None and self.following and self.following.covers(metric):
            live, value = self.following.live, self.following.value(metric, place)
            changing = Either(value, number(value, metric.shown_as), "—")
            content = live.text(shown, changing, **handles, data_node=live.node_index(value) if handles else None)
        return self.panels.opener(content, metric, place, segment)

    def interval(self, metric: Definition, index: int | None = None) -> Text:
        shown = shown_interval(metric, self.result.interval(metric, index))
        return self.following.live.text(shown, "·") if self.following and self.following.covers(metric) else shown

    def meaning(self, metric: Definition) -> Text:
        fixed: Text = meaning_of(self.result, metric) if _measured(self.result, metric, None) else ""
        if self.following and self.following.covers(metric):
            return self.following.live.text(fixed, self.following.sentence(metric, None, "meaning"))
        return fixed

    def aside(self, *parts: Part) -> Html:
        """What holds only at the report's own threshold, and says so at any other."""
        if self.slider is None:
            return in_html(parts, self.lang)
        start = self.slider.result.threshold
        note = tag(
            "p",
            said(Message("page.aside" if start is None else "page.aside_at", threshold=start), self.lang),
            class_="moved warning",
        )
        return tag("div", note, tag("div", in_html(parts, self.lang), class_="stale"))


def _measured(result: Evaluation, metric: Definition, index: int | None) -> Value | None:
    """None for a metric of labels where there is no threshold yet."""
    if index is None:
        return result.measured.overall.get(metric.name)
    return result.measured.by_class[metric.name][index]


def _unrounded(value: Value | None) -> str:
    return "" if value is None or value.number is None else repr(value.number).replace("inf", "Infinity")
