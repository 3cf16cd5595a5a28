"""The panels of worked steps that the page's numbers open."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tallymark.analysis import Classification, Evaluation
from tallymark.analysis.lookup import class_of
from tallymark.catalogue.cost import Cost
from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.output.html.blocks import in_html
from tallymark.output.html.markup import Html, tag
from tallymark.output.page.following import Following
from tallymark.present.document import Block, Heading, Paragraph, Staircase, Text
from tallymark.present.lessons.descent import Descents
from tallymark.present.lessons.plan import Item
from tallymark.present.lessons.sections import name_of, work, write_sections
from tallymark.present.lessons.sheet import Sheet
from tallymark.present.segments import segment_name
from tallymark.tasks.results import Segment

# The panels of a page with dozens of classes or segments could outgrow its megabyte.
_MOST_BYTES = 700_000


@dataclass
class _Panel:
    name: str
    # Where several numbers of one class or segment share it.
    shared_title: Text | None
    result: Evaluation
    items: list[Item] = field(default_factory=list)


class Panels:
    def __init__(self, result: Evaluation, lang: str, following: Following | None) -> None:
        self._result, self._lang, self._following = result, lang, following
        self._panels: dict[tuple[object, ...], _Panel] = {}
        self._descents = Descents()

    def opener(self, content: Html, metric: Definition, index: int | None, segment: Segment | None) -> Html:
        result, title = segment.result if segment else self._result, None
        if segment:
            title = Message("page.segment", segment=segment_name(segment.name))
        elif (
            isinstance(result, Classification) and index not in (None, result.classes.positive) and not self._following
        ):
            title = Message("page.class", label=result.classes.names[index or 0])
        index = class_of(result, metric, index)
        key = (segment,) if segment else (index, None if title else metric.name)
        panel = self._panels.setdefault(key, _Panel(f"work-{len(self._panels)}", title, result))
        if Item(metric, index) not in panel.items:
            panel.items.append(Item(metric, index))
        return tag("button", content, type="button", class_="figure", popovertarget=panel.name)

    def lesson(self, metric: Definition, index: int | None) -> list[Block]:
        sheet = Sheet(self._result, descents=self._descents)
        write_sections(sheet, [Item("cost" if isinstance(metric, Cost) else metric, index)])
        return sheet.blocks[1:]

    def written(self) -> Iterator[Html]:
        room = _MOST_BYTES
        for panel in self._panels.values():
            title = panel.shared_title or name_of(panel.result, panel.items[0])
            if room <= 0:
                body = in_html([Paragraph([Message("page.no_room")])], self._lang)
            else:
                body = in_html(_in_brief(panel), self._lang) if panel.shared_title else self._in_full(panel.items[0])
            room -= len(body.encode())
            label = Message("page.close").text(self._lang)
            close = tag(
                "button", "×", type="button", popovertarget=panel.name, popovertargetaction="hide", aria_label=label
            )
            yield tag(
                "aside", close, in_html([Heading(title, 2)], self._lang), body, id=panel.name, popover="", class_="work"
            )

    def _in_full(self, item: Item) -> Html:
        metric, following, result = item.subject, self._following, self._result
        assert isinstance(metric, Definition)
        is_live = following is not None and following.covers(metric)
        waits_for_threshold = is_live and isinstance(result, Classification) and result.confusion is None
        blocks = [] if waits_for_threshold else self.lesson(metric, item.class_index)
        # The staircase is played in its own section.
        fixed = in_html(
            (replace(each, stages=()) if isinstance(each, Staircase) else each for each in blocks), self._lang
        )
        if following is None or not is_live:
            return fixed
        moved = in_html(following.work(metric, item.class_index), self._lang)
        return tag("div", tag("div", fixed, class_="fixed"), tag("div", moved, class_="moved"))


def _in_brief(panel: _Panel) -> list[Block]:
    """One matrix for them all, and neither drawings nor asides."""
    sheet = Sheet(panel.result)
    for item in panel.items:
        assert isinstance(item.subject, Definition)
        sheet.add(Heading(name_of(panel.result, item), 3))
        sheet.is_new("staircase", item.class_index)
        work(sheet, item.subject, item.class_index)
    return sheet.blocks
