"""The first sheet, for a reader in a hurry: the conclusion, the main metrics, the charts and the table of classes."""

from collections.abc import Mapping, Sequence

from tallymark.analysis import Classification, Evaluation
from tallymark.catalogue.cost import COST
from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.output.workbook import charts, styles
from tallymark.output.workbook.book import Book, fixed, words
from tallymark.output.workbook.cases import has_threshold
from tallymark.output.workbook.formulas import NOTHING, Formula, choose, lifted
from tallymark.output.workbook.metric_sheet import MetricCells, has_moved, interval_title
from tallymark.present.classes import (
    AVERAGES_SHOWN,
    average_of,
    class_columns,
    has_class_table,
    listed_classes,
    listing_note,
    taken_for,
)
from tallymark.present.conclusion import conclusion
from tallymark.present.frame import subtitle
from tallymark.present.intervals import shown_interval
from tallymark.present.provenance import premises
from tallymark.present.summary import about_columns, chosen_metrics, shown_notices
from tallymark.present.units import metric_title

_WIDTHS = (37, 12, 16, 15, 14, 62)
# The table of metrics has an empty row, a title and the headers above it, and a note under it.
_ROWS_AROUND_TABLE = 4


class Summary:
    """It is written in two goes, as the metrics are known only once the other sheets are, and those need its inputs."""

    def __init__(self, book: Book, result: Evaluation) -> None:
        self.book, self.sheet, self.result = book, book.summary, result
        self.metrics = _main_metrics(result)
        sheet = self.sheet
        for column, width in enumerate(_WIDTHS):
            sheet.widen(column, width)
        sheet.page.freeze_panes(sheet.row, 0)
        sheet.line(subtitle(result), styles.QUIET)
        sheet.say(*conclusion(result), style=styles.CONCLUSION)
        sheet.say(*premises(result))
        for notice in shown_notices(result, everything=False):
            sheet.say(notice.in_brief, style=styles.WARNING)
        self._table_top = sheet.row
        sheet.row += len(self.metrics) + _ROWS_AROUND_TABLE

    def close(self, cells: Mapping[str, MetricCells], has_inputs: bool) -> None:
        book, sheet, result = self.book, self.sheet, self.result
        below_inputs, sheet.row = sheet.row, self._table_top
        self._metric_table(cells)
        sheet.row = below_inputs
        if book.charts:
            for index, make in enumerate(book.charts):
                sheet.page.insert_chart(sheet.row + 1, 0, make(), {"x_offset": index * (charts.WIDTH + 10)})
            sheet.row += charts.ROWS
        if isinstance(result, Classification) and has_class_table(result):
            self._class_table(result, cells)
        sheet.row += 1
        sheet.say(*([words("about.summary")] if has_inputs else []), words("about.rest", sheet=words("sheet.metrics")))
        sheet.say(*book.notes)
        sheet.page.set_portrait()
        sheet.page.print_area(0, 0, sheet.row, len(_WIDTHS) - 1)

    def _metric_table(self, cells: Mapping[str, MetricCells]) -> None:
        book, sheet, result = self.book, self.sheet, self.result
        sheet.section(words("section.main"))
        title_row, followed = sheet.row - 1, [cells[metric.name] for metric in self.metrics]
        tests = [_is_changed(own) for own in followed if own.is_live and not own.is_rough]
        is_changed = Formula(f"OR({','.join(test.text for test in tests)})", 0.0) if tests else lifted(0)
        sheet.put(title_row, 1, choose(is_changed, book.text("changed"), NOTHING), styles.ALARM)
        has_earlier = lifted(1) if any(own.is_rough for own in followed) else is_changed
        sheet.headers(
            (Message("report.column.metric"), {}),
            (Message("report.column.model"), styles.RIGHT),
            (interval_title(result), styles.RIGHT),
            (Message("report.column.no_model"), styles.RIGHT),
            (choose(has_earlier, book.text("when_made"), NOTHING), styles.RIGHT),
            (words("column.meaning"), styles.INDENTED),
        )
        for metric, own in zip(self.metrics, followed, strict=True):
            self._metric_row(metric, own)
        sheet.say(*about_columns(result, self.metrics))

    def _metric_row(self, metric: Definition, own: MetricCells) -> None:
        result = self.result
        # A reference to an empty cell would show as 0.
        exported = own.exported.all if metric.name in result.measured.overall else NOTHING
        _, value, interval, no_model, was, _ = self.sheet.cells(
            (metric_title(result, metric), styles.WORDS),
            (own.now.all, own.look | (styles.STRONG if own.is_live else styles.FIXED)),
            (shown_interval(metric, result.interval(metric)), styles.FITTED | styles.FIXED),
            (fixed(result.no_model(metric)), own.look | styles.FIXED),
            (choose(_is_changed(own), exported, NOTHING), own.look | styles.QUIET),
            (own.meaning, styles.WORDS | styles.INDENTED),
        )
        for cell in (value, no_model, was):
            cell.refine(own.look)
        interval.highlight(f'{was.first_cell}<>""', {"font_strikeout": True})

    def _class_table(self, result: Classification, cells: Mapping[str, MetricCells]) -> None:
        sheet, columns = self.sheet, self.book.class_columns
        metrics, mistakes = class_columns(result)[0], taken_for(result)
        sheet.section(words("section.classes"))
        sheet.say(*listing_note(result))
        sheet.headers(
            (Message("report.column.class"), {}),
            *((metric.words("short"), styles.RIGHT) for metric in metrics),
            (Message("report.column.taken_for") if mistakes else "", styles.INDENTED),
        )
        for index in listed_classes(result):
            sheet.cells(
                (result.classes.names[index], styles.WORDS),
                *((columns[metric.name].at(index), styles.of_metric(metric)) for metric in metrics),
                (mistakes.get(index, ""), styles.WORDS | styles.INDENTED | (styles.FIXED if index in mistakes else {})),
            )
        for how in AVERAGES_SHOWN:
            averages = [cells[each.name] for metric in metrics if (each := average_of(result, metric, how))]
            sheet.cells(
                (Message(f"glossary.average.{how}"), styles.STRONG),
                *((own.now.all, own.look | styles.STRONG) for own in averages),
                ("", {}),
            )


def _main_metrics(result: Evaluation) -> Sequence[Definition]:
    """With those that a threshold would give, where there is none yet."""
    names = set(result.measured.overall)
    if not isinstance(result, Classification):
        return chosen_metrics(result, names)
    if has_threshold(result):
        names |= result.commonest_answer.overall.keys()
    return [*([COST] if result.prices else []), *chosen_metrics(result, names)]


def _is_changed(own: MetricCells) -> Formula:
    """A metric that waits for a threshold has no earlier value, and changes when it gets a number."""
    now, then = own.now.all.text, own.exported.all.text
    return Formula(f'IF({then}="",ISNUMBER({now}),{has_moved(now, then)})', float(own.is_rough))
