"""A table of values as they were when the report was made. They give way once the workbook holds other data."""

from collections.abc import Iterable, Sequence

from tallymark.analysis import Evaluation
from tallymark.analysis.standings import leading_metrics
from tallymark.catalogue.cost import COST
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, fixed
from tallymark.output.workbook.sheets import Block, CellTable, Sheet
from tallymark.present.document import Text, joined_words
from tallymark.present.intervals import shown_interval
from tallymark.present.segments import segment_facts
from tallymark.present.summary import chosen_metrics
from tallymark.present.units import metric_title
from tallymark.tasks.results import Segment


def say_dated(book: Book, sheet: Sheet, sentences: Iterable[Text], later: Text = "") -> None:
    if text := joined_words(sentences, book.lang):
        sheet.say(book.dated(text, later, of_settings=True))


class FixedTable:
    def __init__(self, book: Book, sheet: Sheet, size: int) -> None:
        """It starts in the sheet's first free row."""
        self._book, self.cells = book, CellTable(sheet, size, sheet.row)
        sheet.row += size + 2

    def add(self, header: Text, cells: Iterable[Text | float], style: styles.Style, width: float = 16) -> Block:
        dated = [self._book.dated(cell, of_settings=True) for cell in cells]
        return self.cells.add(self._book.dated(header, of_settings=True), dated, style, width)

    def add_names(self, header: Text, names: Iterable[Text], width: float) -> Block:
        return self.add(header, names, styles.STRONG | styles.WORDS, width)

    def add_spans(self, spans: Iterable[Text]) -> None:
        self.add(Message("intervals.short_header"), spans, styles.FITTED | styles.FIXED, 18)

    def add_groups(self, result: Evaluation, groups: Sequence[Segment]) -> dict[str, Block]:
        """The facts and the metrics of segments or periods. Gives the column of each metric."""
        for fact in segment_facts(result, groups):
            self.add(
                fact.header,
                fact.values,
                (styles.PERCENT if fact.shown_as == "percent" else styles.COUNT) | styles.FIXED,
            )
        if costs := [part.cost for part in groups if part.cost is not None]:
            self.add(metric_title(result, COST), costs, styles.COUNT | styles.FIXED, 14)
        columns = {}
        for metric in dict.fromkeys([*leading_metrics(result), *chosen_metrics(result, result.measured.overall)]):
            look = styles.of_metric(metric, result.value(metric).finite) | styles.FIXED
            values = (fixed(part.result.value(metric)) for part in groups)
            columns[metric.name] = self.add(metric_title(result, metric, "short"), values, look, 17)
            if result.intervals:
                self.add_spans(shown_interval(metric, part.result.interval(metric)) for part in groups)
        return columns
