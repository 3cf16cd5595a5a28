"""The panels of worked steps that the page's numbers open."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from tallymark.analysis import Classification, Evaluation, Labelled
from tallymark.analysis.lookup import class_of
from tallymark.catalogue.cost import Cost
from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.output.html.blocks import in_html
from tallymark.output.html.markup import Html, joined, said, tag
from tallymark.output.page.following import Followers, Following
from tallymark.present.document import Block, Heading, Paragraph, Staircase, segment_name
from tallymark.present.lessons.amounts import Counts
from tallymark.present.lessons.descent import Descents
from tallymark.present.lessons.plan import Item, can_work_out
from tallymark.present.lessons.sections import name_of, work, write_sections
from tallymark.present.lessons.sheet import Sheet
from tallymark.tasks.results import Segment

# About what a panel takes with no steps in it, and what a node takes in the table of expressions.
_EMPTY_PANEL_BYTES, _NODE_BYTES = 700, 16


@dataclass(frozen=True)
class _Subject:
    metric: Definition
    class_index: int | None
    segment: Segment | None


class Panels:
    def __init__(self, result: Evaluation, lang: str, followers: Followers | None) -> None:
        self._result, self._lang, self._followers = result, lang, followers
        self._names: dict[_Subject, str] = {}
        self._descents = Descents()
        # For each class and segment, the blocks that its brief panels have written out, by the panels' names.
        self._written: dict[tuple[int | None, Segment | None], dict[str, list[Html]]] = {}

    def opener(self, content: Html, metric: Definition, index: int | None, segment: Segment | None) -> Html:
        subject = _Subject(metric, class_of(self._result, metric, index), segment)
        name = self._names.setdefault(subject, f"work-{len(self._names)}")
        return tag("button", content, type="button", class_="figure", popovertarget=name)

    def lesson(self, metric: Definition, index: int | None) -> list[Block]:
        sheet = self._sheet()
        write_sections(sheet, [Item("cost" if isinstance(metric, Cost) else metric, index)])
        return sheet.blocks[1:]

    def written(self, room: int) -> Iterator[Html]:
        """In about so many bytes. Those of single classes and segments are the first to go without their steps."""
        lang, nodes = self._lang, self._followers.live.nodes if self._followers else []
        room -= _EMPTY_PANEL_BYTES * len(self._names)
        for subject in sorted(self._names, key=self._is_brief):
            name, earlier_nodes = self._names[subject], len(nodes)
            body = self._steps(subject) if room > 0 else tag("p", said(Message("page.no_room"), lang))
            room -= len(body.encode()) + _NODE_BYTES * (len(nodes) - earlier_nodes)
            label = Message("page.close").text(lang)
            close = tag("button", "×", type="button", popovertarget=name, popovertargetaction="hide", aria_label=label)
            heading = in_html([Heading(self._title(subject), 2)], lang)
            yield tag("aside", close, heading, body, id=name, popover="", class_="work")

    def _sheet(self) -> Sheet:
        """The sheets for all the rows share what is slow to work out."""
        sheet = Sheet(self._result, descents=self._descents)
        if self._counts:
            sheet.counts = self._counts
        return sheet

    @cached_property
    def _counts(self) -> Counts | None:
        result = self._result
        return Counts(result.counts) if isinstance(result, Labelled) and result.counts else None

    def _title(self, subject: _Subject) -> Message:
        title = name_of(self._result, Item(subject.metric, subject.class_index))
        segment = subject.segment
        return Message("page.in_segment", title=title, segment=segment_name(segment.name)) if segment else title

    def _is_brief(self, subject: _Subject) -> bool:
        positive = self._result.classes.positive if isinstance(self._result, Classification) else None
        return subject.segment is not None or (subject.class_index not in (None, positive) and not self._followers)

    def _steps(self, subject: _Subject) -> Html:
        metric, followers, result = subject.metric, self._followers, self._result
        write = self._in_brief if self._is_brief(subject) else self._in_full
        if followers is None or not Following.covers(metric):
            return write(subject)
        assert isinstance(result, Classification)
        fixed = write(subject) if result.confusion else tag("p", said(Message("page.no_threshold"), self._lang))
        if (following := followers.of(subject.segment)) is None:
            note = tag("p", said(followers.unmoved("steps"), self._lang), class_="moved warning")
            return joined([note, fixed])
        moved = in_html(following.work(metric, subject.class_index), self._lang)
        return tag("div", tag("div", fixed, class_="fixed"), tag("div", moved, class_="moved"))

    def _in_full(self, subject: _Subject) -> Html:
        blocks = self.lesson(subject.metric, subject.class_index)
        # The staircase is played in its own section.
        return in_html(
            (replace(each, stages=()) if isinstance(each, Staircase) else each for each in blocks), self._lang
        )

    def _in_brief(self, subject: _Subject) -> Html:
        """With neither drawings nor asides."""
        sheet = Sheet(subject.segment.result) if subject.segment else self._sheet()
        sheet.is_new("staircase", subject.class_index)
        if subject.segment and not can_work_out(sheet.result, subject.metric):
            sheet.say(Message("page.only_for_all_rows"))
        else:
            work(sheet, subject.metric, subject.class_index)
        question = in_html([Paragraph([subject.metric.words("question")])], self._lang)
        return joined([question, self._once(subject, [in_html([block], self._lang) for block in sheet.blocks])])

    def _once(self, subject: _Subject, blocks: list[Html]) -> Html:
        """The panels of one class or segment open with the same matrix. The script copies it from the first of them."""
        written = self._written.setdefault((subject.class_index, subject.segment), {})
        for name, earlier in written.items():
            shared = len(list(takewhile(bool, map(str.__eq__, blocks, earlier))))
            if shared > 1:
                label = said(Message("page.counts"), self._lang)
                link = tag("button", label, type="button", popovertarget=name, data_copy=shared)
                return joined([link, blocks[shared:]])
        written[self._names[subject]] = blocks
        return tag("div", blocks, class_="brief")
