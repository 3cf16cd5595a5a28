"""The segments and how far apart they are, as they were when the report was made."""

from tallymark.analysis import Evaluation
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.fixed_table import FixedTable, say_dated
from tallymark.output.workbook.labels import label_width
from tallymark.present.fairness import fairness_findings
from tallymark.present.intervals import Span
from tallymark.present.segments import in_own_order, marked_name, segment_opening


def write_segments(book: Book, result: Evaluation) -> None:
    sheet, segments = book.sheets["segments"], in_own_order(result) or result.segments
    tested = [Message("segments.tested", segments=len(segments))] if result.intervals and len(segments) > 1 else []
    say_dated(book, sheet, [*segment_opening(result), words("about.segments"), *tested], words("live.no_segments"))
    table = FixedTable(book, sheet, len(segments))
    table.cells.freeze(columns=1)
    table.add_names(
        Message("segments.segment"), map(marked_name, segments), label_width([each.name for each in segments])
    )
    table.add_groups(result, segments)
    if result.disparities:
        _write_fairness(book, result)


def _write_fairness(book: Book, result: Evaluation) -> None:
    sheet, found = book.sheets["segments"], result.disparities
    say_dated(book, sheet, [Message("fairness.opening"), *fairness_findings(result)])
    table = FixedTable(book, sheet, len(found))
    table.add_names(Message("report.column.metric"), (each.metric.words("short") for each in found), 22)
    table.add(Message("fairness.gap"), (each.gap for each in found), styles.PERCENT | styles.FIXED)
    if result.intervals:
        table.add_spans(Span(each.of_gap, "percent") if each.of_gap else "" for each in found)
    ratios = (words("undefined") if each.ratio is None else each.ratio for each in found)
    table.add(Message("fairness.ratio"), ratios, styles.DECIMAL | styles.FIXED)
    if result.intervals:
        table.add_spans(Span(each.of_ratio, "decimal") if each.of_ratio else "" for each in found)
