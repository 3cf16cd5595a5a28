"""The first sheet, for a reader in a hurry: the conclusion, the main metrics, the charts and the table of classes."""

from collections.abc import Mapping, Sequence

from tallymark.analysis import Classification, Evaluation, Labelled
from tallymark.catalogue.cost import COST
from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.output.workbook import charts, styles
from tallymark.output.workbook.book import Book, fixed, words
from tallymark.output.workbook.cases import has_threshold
from tallymark.output.workbook.class_list import ClassList
from tallymark.output.workbook.formulas import NOTHING, Formula, all_of, choose, lifted
from tallymark.output.workbook.labels import Labels
from tallymark.output.workbook.metric_sheet import MetricCells, has_moved, interval_title
from tallymark.output.workbook.opening import ROWS_OF_LIVE_OPENING, write_live_opening, write_opening
from tallymark.output.workbook.results import Sources
from tallymark.output.workbook.sentences import amount, paragraph
from tallymark.present.classes import (
    AVERAGES_SHOWN,
    average_of,
    class_columns,
    class_title,
    has_class_table,
    listed_classes,
    listing_note,
    taken_for,
)
from tallymark.present.document import Text, joined_words
from tallymark.present.forecasts import no_model_title
from tallymark.present.summary import about_columns, chosen_metrics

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
        self._opening_top = sheet.row
        if book.has_room:
            sheet.row += ROWS_OF_LIVE_OPENING
        else:
            write_opening(book, result)
        self._table_top = sheet.row
        sheet.row += len(self.metrics) + _ROWS_AROUND_TABLE

    def close(self, sources: Sources, cells: Mapping[str, MetricCells]) -> None:
        book, sheet, result = self.book, self.sheet, self.result
        below_inputs = sheet.row
        if book.has_room:
            sheet.row = self._opening_top
            write_live_opening(sources, result, cells)
        sheet.row = self._table_top
        self._metric_table(cells)
        sheet.say(self._about_columns(sources), lines=2 if book.has_room else 1)
        sheet.row = below_inputs
        if book.charts:
            for index, make in enumerate(book.charts):
                sheet.page.insert_chart(sheet.row + 1, 0, make(), {"x_offset": index * (charts.WIDTH + 10)})
            sheet.row += charts.ROWS
        if sources.classes and isinstance(result, Labelled) and has_class_table(result):
            self._class_table(result, sources.classes.labels, cells)
        sheet.row += 1
        has_inputs = bool(sources.classes) or "data" in book.sheets
        about = [words("about.summary")] if has_inputs and not book.has_room else []
        sheet.say(*about, words("about.rest", sheet=words("sheet.metrics"), formulas=words("sheet.formulas")))
        sheet.say(*map(book.dated, book.notes))
        sheet.page.set_portrait()
        sheet.page.print_area(0, 0, sheet.row, len(_WIDTHS) - 1)

    def _metric_table(self, cells: Mapping[str, MetricCells]) -> None:
        book, sheet, result = self.book, self.sheet, self.result
        sheet.section(words("section.main"))
        title_row, followed = sheet.row - 1, [cells[metric.name] for metric in self.metrics]
        tests = [_is_changed(own) for own in followed if own.is_live and not own.is_rough]
        is_changed = Formula(f"OR({','.join(test.text for test in tests)})", 0.0) if tests else lifted(0)
        if book.original:
            is_changed = all_of(book.original.has_same_data, is_changed)
        else:
            sheet.put(title_row, 1, choose(is_changed, book.text("changed"), NOTHING), styles.ALARM)
        has_earlier = self._has_same_data if any(own.is_rough for own in followed) else is_changed
        sheet.headers(
            (Message("report.column.metric"), {}),
            (Message("report.column.model"), styles.RIGHT),
            (interval_title(result), styles.RIGHT),
            (no_model_title(result), styles.RIGHT),
            (choose(has_earlier, book.text("when_made"), NOTHING), styles.RIGHT),
            (words("column.meaning"), styles.INDENTED),
        )
        for metric, own in zip(self.metrics, followed, strict=True):
            self._metric_row(metric, own)

    @property
    def _has_same_data(self) -> Formula:
        return self.book.original.has_same_data if self.book.original else lifted(1)

    def _about_columns(self, sources: Sources) -> Formula | Text:
        book, later = self.book, []
        if "mean" in sources.guess:
            later = [Message("report.no_model.mean", mean=amount(sources.guess["mean"], book.lang))]
        elif sources.guess:
            key = "commonest_and_shares" if sources.scores else "commonest"
            later = [Message(f"report.no_model.{key}", **sources.guess)]
            later += [Message("report.no_model.cost")] if sources.prices else []
        live = paragraph(later, book.lang)
        original = joined_words(about_columns(self.result, self.metrics), book.lang)
        return book.dated(original, choose(book.is_sound, live, NOTHING))

    def _metric_row(self, metric: Definition, own: MetricCells) -> None:
        book, result = self.book, self.result
        # A reference to an empty cell would show as 0.
        exported = own.exported.all if metric.name in result.measured.overall else NOTHING
        _, value, interval, no_model, was, _ = self.sheet.cells(
            (own.title, styles.WORDS),
            (own.now.all, own.look | (styles.STRONG if own.is_live else styles.FIXED)),
            (own.interval, styles.FITTED | styles.FIXED),
            (own.no_model.all, own.look)
            if metric.name in book.no_model
            else (book.dated(fixed(result.no_model(metric))), own.look | styles.FIXED),
            (choose(_is_changed(own), exported, NOTHING), own.look | styles.QUIET),
            (own.meaning, styles.WORDS | styles.INDENTED),
        )
        for cell in (value, no_model, was):
            cell.refine(own.look)
        interval.highlight(f'{was.first_cell}<>""', {"font_strikeout": True})

    def _class_table(self, result: Labelled, labels: Labels, cells: Mapping[str, MetricCells]) -> None:
        book, sheet, columns = self.book, self.sheet, self.book.class_columns
        metrics, mistakes = [each for each in class_columns(result)[0] if each.name in columns], taken_for(result)
        sheet.section(words("section.classes"))
        sheet.say(*([] if book.has_room else listing_note(result)))
        sheet.headers(
            (class_title(result), {}),
            *((metric.words("short"), styles.RIGHT) for metric in metrics),
            (book.dated(Message("report.column.taken_for") if mistakes else ""), styles.INDENTED),
        )
        # Under a list with empty places the averages would stand far off.
        if book.has_room:
            self._average_rows(result, metrics, cells)
        for index in range(labels.room) if isinstance(labels, ClassList) else listed_classes(result):
            look = styles.FIXED if index in mistakes and not book.has_room else styles.QUIET
            sheet.cells(
                (labels.names[index], styles.WORDS),
                *((columns[metric.name].at(index), styles.of_metric(metric)) for metric in metrics),
                (book.dated(mistakes.get(index, "")), styles.WORDS | styles.INDENTED | look),
            )
        if not book.has_room:
            self._average_rows(result, metrics, cells)

    def _average_rows(self, result: Labelled, metrics: Sequence[Definition], cells: Mapping[str, MetricCells]) -> None:
        sheet = self.sheet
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
