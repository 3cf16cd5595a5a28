"""The periods and their charts, as they were when the report was made."""

from tallymark.analysis import Evaluation
from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.output.workbook import charts, styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.fixed_table import FixedTable, say_dated
from tallymark.present.periods import charted_metrics, marked_period, period_notes, period_opening, time_conclusion
from tallymark.tasks.findings import Timeline
from tallymark.tasks.results import Segment


def write_periods(book: Book, result: Evaluation, timeline: Timeline) -> None:
    sheet, periods = book.sheets["periods"], timeline.periods
    say_dated(book, sheet, time_conclusion(result), words("live.not_shown"))
    notes = [note for note in period_notes(result, timeline) if note.key != "time.next"]
    say_dated(book, sheet, [period_opening(result, timeline), *notes, words("about.segments")])
    # The charts stand over the table, which may be long.
    top, sheet.row = sheet.row, sheet.row + charts.ROWS + 1
    table = FixedTable(book, sheet, len(periods))
    names = table.add_names(Message("time.period"), (marked_period(timeline, each) for each in periods), 14)
    table.add_groups(result, periods)

    for place, metric in enumerate(charted_metrics(result)):
        # A chart would draw a word as 0, so it gets columns of its own, where what it must not draw is empty.
        points = [_point(timeline, period, metric) for period in periods]
        look, columns = styles.of_metric(metric, result.value(metric).finite) | styles.FIXED, []
        for at, side in enumerate(("value", "low", "high") if result.intervals else ("value",)):
            header = Message(f"time.chart.column.{side}", metric=metric.words("short"))
            columns.append(table.add(header, (point[at] if at < len(point) else "" for point in points), look))
        title = Message("time.chart.title", metric=metric.words("short"), unit=Message(f"time.by.{timeline.unit}"))
        chart = charts.over_time(book, title, metric, names, columns)
        sheet.page.insert_chart(top, 0, chart, {"x_offset": place * (charts.WIDTH + 10)})


def _point(timeline: Timeline, period: Segment, metric: Definition) -> list[float]:
    """The value and the ends of its interval, as far as it has them. A period that is not whole is not drawn."""
    value, interval = period.result.value(metric).finite, period.result.interval(metric)
    if value is None or period.name in timeline.doubts:
        return []
    return [value, *((interval.bounds or ()) if interval else ())]
