"""The segments, as they were when the report was made."""

from collections.abc import Iterable

from tallymark.analysis import Evaluation
from tallymark.analysis.segments import leading_metrics
from tallymark.catalogue.cost import COST
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, fixed, words
from tallymark.output.workbook.labels import label_width
from tallymark.output.workbook.sheets import CellTable
from tallymark.present.document import Text, joined_words
from tallymark.present.intervals import shown_interval
from tallymark.present.segments import marked_name, segment_facts, segment_opening
from tallymark.present.summary import chosen_metrics
from tallymark.present.units import metric_title


def write_segments(book: Book, result: Evaluation) -> None:
    sheet, segments, leading = book.sheets["segments"], result.segments, leading_metrics(result)
    tested = [Message("segments.tested", segments=len(segments))] if result.intervals and len(segments) > 1 else []
    about = joined_words([*segment_opening(result), words("about.segments"), *tested], book.lang)
    sheet.say(book.dated(about, words("live.no_segments"), of_settings=True))
    table = CellTable(sheet, len(segments), sheet.row)
    table.freeze(columns=1)

    def add(header: Text, cells: Iterable[Text | float], style: styles.Style, width: float) -> None:
        table.add(
            book.dated(header, of_settings=True), [book.dated(cell, of_settings=True) for cell in cells], style, width
        )

    names, width = list(map(marked_name, segments)), label_width([part.name for part in segments])
    add(Message("segments.segment"), names, styles.STRONG | styles.WORDS, width)
    for fact in segment_facts(result, segments):
        look = styles.PERCENT if fact.shown_as == "percent" else styles.COUNT
        add(fact.header, fact.values, look | styles.FIXED, 16)
    if costs := [part.cost for part in segments if part.cost is not None]:
        add(metric_title(result, COST), costs, styles.COUNT | styles.FIXED, 14)
    for metric in dict.fromkeys([*leading, *chosen_metrics(result, result.measured.overall)]):
        values = [part.measured.overall[metric.name] for part in segments]
        look = styles.of_metric(metric, result.measured.overall[metric.name].finite)
        add(metric_title(result, metric, "short"), map(fixed, values), look | styles.FIXED, 17)
        spans = [
            shown_interval(metric, part.intervals.beside(metric.name, None, value))
            for part, value in zip(segments, values, strict=True)
            if part.intervals
        ]
        if spans:
            add(Message("intervals.short_header"), spans, styles.FITTED | styles.FIXED, 16)
