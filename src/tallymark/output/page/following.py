"""The values, words and worked steps that follow the threshold."""

from collections.abc import Iterator

from tallymark.analysis import Classification
from tallymark.catalogue.cost import Cost
from tallymark.catalogue.kinds import OUTCOMES, Average, Definition
from tallymark.core.formula import Expr, Number, Operation, Var, write
from tallymark.core.formula.tree import Const
from tallymark.core.text import Message
from tallymark.output.charts.shapes import THRESHOLD
from tallymark.output.html.blocks import Part
from tallymark.output.html.markup import Html
from tallymark.output.page.live import Changing, Either, Live, Slot
from tallymark.output.page.slider import Slider
from tallymark.output.page.two_classes import TwoClasses
from tallymark.present.conclusion import cost_sentence
from tallymark.present.document import Paragraph, Text, TextTable, number
from tallymark.present.lessons.sheet import words
from tallymark.present.summary import class_details, outcome_details
from tallymark.tasks.results import Segment

_SYMBOLS = [write(outcome, "en") for outcome in OUTCOMES]


class Followers:
    """All the rows, and each segment whose counts the slider holds."""

    def __init__(self, slider: Slider, lang: str) -> None:
        self.live, self._start = Live(lang), slider.result.threshold
        self._each: dict[Segment | None, Following] = {None: Following(slider.result, OUTCOMES, self.live)}
        # The script numbers the segments' variables in the same way: TP1, FP1 and so on.
        for group, segment in enumerate(slider.segments, 1):
            assert isinstance(segment.result, Classification)
            counts = tuple(Var(f"{symbol}{group}") for symbol in _SYMBOLS)
            self._each[segment] = Following(segment.result, counts, self.live)

    def of(self, segment: Segment | None) -> "Following | None":
        return self._each.get(segment)

    def unmoved(self, what: str) -> Message:
        """That this does not follow the slider, and what it holds for."""
        start = Message("page.start.none" if self._start is None else "page.start.threshold", threshold=self._start)
        return Message(f"page.unmoved.{what}", start=start)


class Following:
    def __init__(self, result: Classification, counts: tuple[Expr, ...], live: Live) -> None:
        assert result.classes.positive is not None
        self.live, self._result, self._positive = live, result, result.classes.positive
        self._pair = TwoClasses(result, counts)

    @staticmethod
    def covers(metric: Definition) -> bool:
        """The threshold gives the predicted labels, so only their metrics move with it."""
        return metric.needs == "labels"

    def value(self, metric: Definition, index: int | None) -> Expr:
        return self._pair.lines(metric, index)[-1].numbers

    def amount(self, fixed: Text, changing: Expr) -> Html:
        return self.live.text(fixed, number(changing))

    def work(self, metric: Definition, index: int | None) -> Iterator[Part]:
        yield Paragraph([metric.words("question")])
        yield Paragraph([self.live.text("", Message("page.steps_at", threshold=THRESHOLD))], "note")
        yield from self._counts(index)
        lines = self._pair.lines(metric, index)
        for line in lines:
            sides = [*line.symbols, line.numbers]
            match line.numbers:
                case Operation("/", top, bottom) if not (isinstance(top, Slot) and isinstance(bottom, Slot)):
                    sides.append(Slot(top) / Slot(bottom))
            yield self.live.equation(*sides, Slot(line.numbers, metric.shown_as if line is lines[-1] else "interim"))
        if isinstance(metric, Average) and metric.how != "micro":
            key = "average.skipped" if self._result.skip_undefined else "average.worst"
            names = self._result.classes.names
            gaps = [
                Either(
                    1 / self._pair.if_seen(each, Const(1)),
                    Either(line.numbers, "", words(key, labels=[names[each]], worst=metric.worst)),
                    "",
                )
                for line, each in zip(lines, self._pair.averaged(metric), strict=False)
            ]
            yield Paragraph([self.live.text("", gap) for gap in gaps])
        yield Paragraph([self.live.text("", self.sentence(metric, index, "sentence"))], "lead")

    def sentence(self, metric: Definition, index: int | None, part: str) -> Changing:
        """That part of the metric's words, or why it has no value."""
        result, value = self._result, self.value(metric, index)
        if isinstance(metric, Cost):
            return cost_sentence(result, value) or ""
        index = self._positive if index is None else index
        guess, (tp, fp, _, tn) = result.commonest_answer.overall[metric.name], self._pair.outcomes(None)
        details = class_details(result, index) | outcome_details(*self._pair.outcomes(index))
        details |= {"right": tp + tn, "total": Number.typed(result.support.sum()), "guess": guess.number or 0}
        told = metric.words(part, value=abs(value), signed=value, shown=number(value, metric.shown_as), **details)
        nobody, everybody = (
            each.by_class[metric.name][index] if metric.is_of_one_class else each.overall[metric.name]
            for each in self._result.at_extreme_thresholds
        )
        return Either(value, told, Either(1 / (tp + fp), everybody.reason or "", nobody.reason or ""))

    def _counts(self, index: int | None) -> Iterator[Part]:
        names = self._result.classes.names
        counts = [[self.amount("", count) for count in self._pair.outcomes(each)] for each in range(len(names))]
        if index is None:
            yield Paragraph([words("matrix.each_class")])
            rows = [[label, *own] for label, own in zip(names, counts, strict=True)]
            yield TextTable([words("column.class"), *_SYMBOLS], rows, range(1, 5))
        else:
            meanings = [words(f"outcome.{symbol}", label=names[index]) for symbol in _SYMBOLS]
            yield TextTable(None, list(zip(_SYMBOLS, counts[index], meanings, strict=True)), [1])
