"""The page's numbers: each opens to its worked steps, and follows the threshold if it depends on one."""

from collections.abc import Collection

from tallymark.analysis import Classification, Evaluation
from tallymark.catalogue.kinds import Definition
from tallymark.catalogue.results import Value
from tallymark.core.text import Message
from tallymark.output.html.blocks import Part, in_html
from tallymark.output.html.markup import Html, joined, said, tag
from tallymark.output.page.following import Followers, Following
from tallymark.output.page.live import Either
from tallymark.output.page.panels import Panels
from tallymark.output.page.slider import Slider
from tallymark.present.classes import shown_value
from tallymark.present.document import Text, number
from tallymark.present.intervals import shown_interval
from tallymark.present.summary import meaning_of
from tallymark.tasks.results import Segment

_STARRED = '<span class="starred">'


class Figures:
    """For a notebook, which is not `interactive`, they are plain text."""

    def __init__(self, result: Evaluation, lang: str, interactive: bool) -> None:
        self.result, self.lang = result, lang
        self.slider = Slider.of(result) if interactive and isinstance(result, Classification) else None
        self.followers = Followers(self.slider, lang) if self.slider else None
        self.following = self.followers.of(None) if self.followers else None
        self.panels = Panels(result, lang, self.followers) if interactive else None
        # An average stands in two tables, and a program that reads the page is to find it once.
        self._handled: set[str] = set()

    @property
    def names(self) -> Collection[str]:
        """Of the overall metrics, with those that a threshold would give where there is none yet."""
        return {*self.result.measured.overall, *(self.slider.result.commonest_answer.overall if self.slider else ())}

    def value(self, metric: Definition, place: int | None = None, segment: Segment | None = None) -> Text:
        if self.panels is None:
            return shown_value(metric, _measured(segment.result if segment else self.result, metric, place))
        return self.panels.opener(self.bare_value(metric, place, segment), metric, place, segment)

    def bare_value(self, metric: Definition, place: int | None, segment: Segment | None) -> Html:
        """One that opens no steps."""
        measured = _measured(segment.result if segment else self.result, metric, place)
        shown = said(shown_value(metric, measured), self.lang)
        handles: dict[str, object] = {}
        if place is None and segment is None and metric.name not in self._handled:
            self._handled.add(metric.name)
            handles = {"data_metric": metric.name, "data_value": _unrounded(measured)}
        if self.followers is None or not Following.covers(metric):
            return tag("span", shown, **handles) if handles else shown
        if (following := self.followers.of(segment)) is None:
            return tag("span", shown, class_="stale")
        live, value = following.live, following.value(metric, place)
        changing = Either(value, number(value, metric.shown_as), "—")
        return live.text(shown, changing, **handles, data_node=live.node_index(value) if handles else None)

    def interval(self, metric: Definition, index: int | None = None, segment: Segment | None = None) -> Text:
        interval = (segment.result if segment else self.result).interval(metric, index)
        shown = said(shown_interval(metric, interval), self.lang)
        if self.following and self.following.covers(metric):
            shown = self.following.live.text(shown, "·")
        return tag("span", shown, class_="starred") if interval and interval.bounds and interval.falls_short else shown

    def meaning(self, metric: Definition) -> Text:
        fixed: Text = meaning_of(self.result, metric) if _measured(self.result, metric, None) else ""
        if self.following and self.following.covers(metric):
            return self.following.live.text(fixed, self.following.sentence(metric, None, "meaning"))
        return fixed

    def footnoted(self, *parts: Part) -> Html:
        """With a footnote, if any of their intervals has a star."""
        content = in_html(parts, self.lang)
        note = tag("p", said(Message("page.starred"), self.lang), class_="note")
        return joined([content, note if _STARRED in content else ""])

    def unmoved(self, what: str, style: str = "warning") -> Html:
        """The note on what holds only at the report's own threshold. It shows at any other."""
        if self.followers is None:
            return Html()
        return tag("p", said(self.followers.unmoved(what), self.lang), class_=f"moved {style}")

    def stale(self, *parts: Part) -> Html:
        """What is greyed at any threshold but the report's own."""
        return tag("div", in_html(parts, self.lang), class_="stale")


def _measured(result: Evaluation, metric: Definition, index: int | None) -> Value | None:
    """None for a metric of labels where there is no threshold yet."""
    if index is None:
        return result.measured.overall.get(metric.name)
    return result.measured.by_class[metric.name][index]


def _unrounded(value: Value | None) -> str:
    return "" if value is None or value.number is None else repr(value.number).replace("inf", "Infinity")
