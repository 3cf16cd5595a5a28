"""The page's numbers: each opens to its worked steps, and follows the threshold if it depends on one."""

from collections.abc import Iterator
from dataclasses import replace

from tallymark.analysis import Classification, Evaluation
from tallymark.analysis.results import Segment
from tallymark.catalogue.kinds import FP, OUTCOMES, TN, TP, Average, CountMetric, Definition, RankingMetric
from tallymark.catalogue.over_classes import is_of_labels
from tallymark.catalogue.results import Value
from tallymark.formula import Expr, Number, Operation, write
from tallymark.lessons.descent import Descents
from tallymark.lessons.plan import Item
from tallymark.lessons.sections import name_of, write_sections
from tallymark.lessons.sheet import Sheet, words
from tallymark.page.live import Changing, Either, Live, Slot
from tallymark.page.slider import Slider
from tallymark.page.two_classes import TwoClasses
from tallymark.render.classes import shown_value
from tallymark.render.document import Block, Heading, Paragraph, Staircase, Table, Text, number
from tallymark.render.html.blocks import Part, in_html
from tallymark.render.html.markup import Content, Html, said, tag
from tallymark.render.intervals import shown_interval
from tallymark.render.parts import cost_sentence, segment_name
from tallymark.render.summary import class_details, meaning_of, outcome_details
from tallymark.text import Message


class Figures:
    """For a notebook, which is not `interactive`, they are plain text."""

    def __init__(self, result: Evaluation, lang: str, interactive: bool) -> None:
        self.result, self.lang, self.interactive = result, lang, interactive
        self.slider = Slider.of(result) if interactive and isinstance(result, Classification) else None
        self.live = Live(lang)
        self.panels: dict[tuple[object, ...], Html] = {}
        self._descents = Descents()

    def follows(self, metric: Definition) -> bool:
        return self.slider is not None and is_of_labels(metric)

    def value(self, metric: Definition, place: int | None = None, segment: Segment | None = None) -> Text:
        measured = _measured(segment.result if segment else self.result, metric, place)
        shown = shown_value(metric, measured)
        if not self.interactive:
            return shown
        handles: dict[str, object] = {}
        if place is None and segment is None:
            handles = {"data_metric": metric.name, "data_value": _unrounded(measured)}
        content = tag("span", said(shown, self.lang), **handles)
        if self.follows(metric) and segment is None:
            value = self._expression(metric, place)
            changing = Either(value, number(value, metric.shown_as), "—")
            content = self.live.text(shown, changing, **handles, data_node=self.live.place(value) if handles else None)
        return self._opener(content, metric, place, segment)

    def interval(self, metric: Definition, place: int | None = None, segment: Segment | None = None) -> Text:
        result = segment.result if segment else self.result
        value = _measured(result, metric, place)
        found = result.intervals.beside(metric.name, place, value) if result.intervals and value else None
        shown = shown_interval(metric, found)
        return self.live.text(shown, "·", class_="interval") if self.follows(metric) and not segment else shown

    def meaning(self, metric: Definition) -> Text:
        value = _measured(self.result, metric, None)
        fixed: Text = meaning_of(self.result, metric) if value else ""
        return self.live.text(fixed, self._sentence(metric, None, "meaning")) if self.follows(metric) else fixed

    def amount(self, fixed: Text, changing: Expr) -> Html:
        return self.live.text(fixed, number(changing))

    def work(self, item: Item, result: Evaluation | None = None) -> list[Block]:
        sheet = Sheet(result or self.result, descents=Descents() if result else self._descents)
        write_sections(sheet, [item])
        return sheet.blocks

    def aside(self, *parts: Part) -> Html:
        """What holds only at the report's own threshold, and says so at any other."""
        if self.slider is None:
            return in_html(parts, self.lang)
        note = tag("p", said(Message("page.aside"), self.lang), class_="moved warning")
        return tag("div", note, tag("div", in_html(parts, self.lang), class_="stale"))

    def _opener(self, content: Content, metric: Definition, place: int | None, segment: Segment | None) -> Html:
        result = segment.result if segment else self.result
        if place is None and isinstance(metric, CountMetric | RankingMetric) and isinstance(result, Classification):
            place = result.classes.positive
        key = metric.name, place, segment and segment.name
        if key not in self.panels:
            self.panels[key] = self._panel(f"work-{len(self.panels)}", metric, place, segment)
        target = f"work-{list(self.panels).index(key)}"
        return tag("button", content, type="button", class_="figure", popovertarget=target)

    def _panel(self, name: str, metric: Definition, place: int | None, segment: Segment | None) -> Html:
        result = segment.result if segment else self.result
        item = Item("cost" if metric.name == "cost" else metric, place)
        title = name_of(result, item)
        if segment:
            title = Message("gate.in_segment", requirement=title, segment=segment_name(segment.name))
        has_value = _measured(result, metric, place if metric.name in result.measured.by_class else None)
        _, *blocks = self.work(item, segment.result if segment else None) if has_value else [None]
        # The staircase is played in its own section.
        fixed = [replace(block, stages=()) if isinstance(block, Staircase) else block for block in blocks if block]
        body = in_html(fixed, self.lang)
        if self.follows(metric) and segment is None:
            moved = in_html(self._live_work(metric, place), self.lang)
            body = tag("div", tag("div", body, class_="fixed"), tag("div", moved, class_="moved"))
        close = {
            "popovertarget": name,
            "popovertargetaction": "hide",
            "aria_label": Message("page.close").text(self.lang),
        }
        heading = in_html([Heading(title, 2)], self.lang)
        return tag(
            "aside", tag("button", "×", type="button", **close), heading, body, id=name, popover="", class_="work"
        )

    def _expression(self, metric: Definition, place: int | None) -> Expr:
        assert self.slider
        return TwoClasses(self.slider.result).value(metric, place)

    def _live_work(self, metric: Definition, place: int | None) -> Iterator[Part]:
        assert self.slider
        result, pair = self.slider.result, TwoClasses(self.slider.result)
        yield Paragraph([metric.words("question")])
        if place is None:
            rows: list[list[Text]] = [
                [label, *(self.amount("", amount) for amount in pair.outcomes(each))]
                for each, label in enumerate(result.classes.names)
            ]
            yield Paragraph([words("matrix.each_class")])
            yield Table([words("column.class"), *(write(name, "en") for name in OUTCOMES)], rows, range(1, 5))
        else:
            label = result.classes.names[place]
            counts = zip((write(name, "en") for name in OUTCOMES), pair.outcomes(place), strict=True)
            yield Table(
                None,
                [[name, self.amount("", count), words(f"outcome.{name}", label=label)] for name, count in counts],
                [1],
            )
        lines = pair.lines(metric, place)
        for line in lines:
            sides = [*line.symbols, line.numbers]
            match line.numbers:
                case Operation("/", top, bottom) if not (isinstance(top, Slot) and isinstance(bottom, Slot)):
                    sides.append(Slot(top) / Slot(bottom))
            yield self.live.equation(*sides, Slot(line.numbers, metric.shown_as if line is lines[-1] else "interim"))
        if isinstance(metric, Average) and metric.how != "micro":
            key = "average.skipped" if result.skip_undefined else "average.worst"
            for line, label in zip(lines, result.classes.names, strict=False):
                gap = Either(line.numbers, "", words(key, labels=[label], worst=metric.worst))
                yield Paragraph([self.live.text("", gap)])
        yield Paragraph([self.live.text("", self._sentence(metric, place, "sentence"))], "lead")

    def _sentence(self, metric: Definition, place: int | None, part: str) -> Changing:
        """At any threshold: the metric's words, or why it has no value."""
        assert self.slider
        result, value = self.slider.result, self._expression(metric, place)
        if metric.name == "cost":
            return cost_sentence(result, value) or ""
        place = self.slider.positive if place is None else place
        details = class_details(result, place) | outcome_details(*TwoClasses(result).outcomes(place))
        guess = self.slider.extremes[int(result.support.argmax() == self.slider.positive)].overall[metric.name]
        details |= {"right": TP + TN, "total": Number.typed(result.support.sum()), "guess": guess.number or 0}
        said_so = metric.words(part, value=abs(value), signed=value, shown=number(value, metric.shown_as), **details)
        nobody, everybody = (
            (
                measured.by_class[metric.name][place]
                if isinstance(metric, CountMetric)
                else measured.overall[metric.name]
            ).reason
            or ""
            for measured in self.slider.extremes
        )
        return Either(value, said_so, Either(1 / (TP + FP), everybody, nobody))


def _measured(result: Evaluation, metric: Definition, place: int | None) -> Value | None:
    """None for a metric of labels where there is no threshold yet."""
    if metric.name == "cost":
        return Value(result.cost) if isinstance(result, Classification) else None
    if place is None:
        return result.measured.overall.get(metric.name)
    return result.measured.by_class[metric.name][place] if metric.name in result.measured.by_class else None


def _unrounded(value: Value | None) -> str:
    return "" if value is None or value.number is None else repr(value.number).replace("inf", "Infinity")
