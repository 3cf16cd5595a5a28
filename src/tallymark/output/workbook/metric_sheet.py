"""The sheet of all the metrics: each overall result now, beside what it was when the report was made."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallymark.analysis import Evaluation, Regression
from tallymark.catalogue.cost import COST
from tallymark.catalogue.kinds import Average, Definition
from tallymark.catalogue.results import Value
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, fixed, words
from tallymark.output.workbook.formulas import Formula
from tallymark.output.workbook.results import Sources
from tallymark.output.workbook.sheets import Block
from tallymark.output.workbook.styles import Style
from tallymark.present.document import Text, joined_words
from tallymark.present.forecasts import no_model_title
from tallymark.present.glossary import formula_in_symbols
from tallymark.present.intervals import interval_header, shown_interval
from tallymark.present.provenance import about_reading, provenance
from tallymark.present.summary import footnotes, interval_methods, shown_notices
from tallymark.present.units import metric_title

_WIDTHS = (38, 15, 56, 13, 17, 13, 62)
_TITLE_ROWS = 2
_VALUE, _MEANING, _EXPORTED, _INTERVAL, _NO_MODEL = range(1, 6)
# A value differs from the library's if it does so by more than this share.
_NOISE = 1e-6
_SHOWN_NOISE = 1e-12
_SPELT_OUT = str.maketrans({"@": "_at_", "%": "_percent", "(": "_", ")": "", ".": "_", "+": "", "-": "_minus_"})


class MetricCells(NamedTuple):
    """What the summary needs to show a metric of this sheet."""

    now: Block
    exported: Block
    no_model: Block
    look: Style
    title: Formula | Text
    interval: Formula | Text
    # The metric's question, with any caution on its value.
    meaning: Formula | Text
    is_live: bool
    # Whether the formula's value differs from the library's before any input has changed.
    is_rough: bool


def write_metrics(sources: Sources, result: Evaluation) -> dict[str, MetricCells]:
    book, sheet = sources.book, sources.book.metric_sheet
    for column, width in enumerate(_WIDTHS):
        sheet.widen(column, width)
    sheet.page.freeze_panes(_TITLE_ROWS, 0)
    metrics = [metric for metric in result.metrics.values() if metric.name in result.measured.overall | book.results]
    averages: list[Definition] = [metric for metric in metrics if isinstance(metric, Average)]
    has_cost = COST.name in book.results or COST.name in result.measured.overall
    plain = [*([COST] if has_cost else []), *(metric for metric in metrics if metric not in averages)]
    cells = _table(book, result, words("section.metrics"), plain) | _table(
        book, result, words("section.averages"), averages
    )
    if book.counts and sources.classes:
        sheet.section(words("section.counts", label=sources.classes.labels.positive_name))
        for name, count in book.counts.items():
            sheet.line(name.upper(), styles.RULED)
            sheet.put(sheet.row - 1, _VALUE, count, styles.RULED | styles.STRONG | styles.COUNT).refine(styles.COUNT)
            sheet.put(sheet.row - 1, _MEANING, words(f"count.{name}"), styles.RULED | styles.WORDS | styles.INDENTED)
    sheet.section(words("section.source"))

    def say(*sentences: Text, later: Text = "") -> None:
        if sentences:
            sheet.say(book.dated(joined_words(sentences, book.lang), later, of_settings=True))

    # Those who paste their own data have no use for the options of the command.
    account = about_reading(result.reading) if book.has_room else provenance(result)
    say(*account, later=words("live.source", sheet=words("sheet.data")))
    # Cells have their own ways to round and to show no value.
    notes = (note for note in footnotes(result, plain + averages) if note.key != "report.rounded")
    say(*notes, *interval_methods(result, plain + averages))
    for metric in metrics:
        if (value := result.measured.overall.get(metric.name)) and value.reason:
            say(words("reason", metric=metric.words("title"), reason=value.reason))
    on_summary = shown_notices(result, everything=False)
    for notice in result.notices:
        if notice not in on_summary:
            say(notice.message)
    sheet.page.set_portrait()
    sheet.page.print_area(0, 0, sheet.row, _NO_MODEL)
    return cells


def defined_name(name: str, start: str = "metric") -> str:
    """The name of a metric's cell, in the characters that spreadsheets allow: metric_precision_at_10_percent."""
    return f"{start}_{name.translate(_SPELT_OUT)}"


def has_moved(now: str, then: str) -> str:
    """The test of whether two cells differ by more than the noise of floats. Either may hold a word."""
    return f"IFERROR(ABS({now}-{then})>{_NOISE:G}*ABS({then})+{_SHOWN_NOISE:G},{now}<>{then})"


def interval_title(result: Evaluation) -> Message:
    return interval_header(result.intervals.confidence) if result.intervals else Message("intervals.short_header")


def _table(book: Book, result: Evaluation, title: Message, metrics: Sequence[Definition]) -> dict[str, MetricCells]:
    if not metrics:
        return {}
    sheet = book.metric_sheet
    sheet.section(title)
    sheet.page.merge_range(sheet.row - 1, _EXPORTED, sheet.row - 1, _INTERVAL if book.has_room else _NO_MODEL, "")
    sheet.put(sheet.row - 1, _EXPORTED, words("when_made"), styles.FIXED | styles.CENTRE)
    sheet.headers(
        (Message("report.column.metric"), {}),
        (words("column.now"), styles.RIGHT),
        (words("column.meaning"), styles.INDENTED),
        (Message("report.column.model"), styles.RIGHT),
        (interval_title(result), styles.RIGHT),
        (no_model_title(result), styles.RIGHT),
        (words("column.formula"), styles.INDENTED),
    )
    return {metric.name: _row(book, result, metric) for metric in metrics}


def _row(book: Book, result: Evaluation, metric: Definition) -> MetricCells:
    sheet, live = book.metric_sheet, book.results.get(metric.name)
    exported, guess = result.measured.overall.get(metric.name), result.no_model(metric)
    look = book.amount_style(_size(result, exported)) if metric.shown_as == "amount" else styles.of_metric(metric)
    look = styles.COUNT if metric is COST else look
    is_rough = bool(live and exported and _differs(result, metric, live, exported))
    question = metric.words("question")
    meaning: Formula | Text = question
    if live is None or is_rough:
        meaning = book.dated(words("is_rough" if is_rough else "is_fixed", question=question), question)
    title: Formula | Text = metric.words("title")
    if metric.has_unit and result.unit:
        title = book.dated(metric_title(result, metric), metric.words("title"))
    then = book.dated(fixed(exported))
    interval = book.dated(shown_interval(metric, result.interval(metric)), words("dash"))
    live_guess = book.no_model.get(metric.name)
    put = sheet.cells(
        (title, styles.WORDS),
        (live, look | styles.STRONG) if live else (then, look | styles.FIXED),
        (meaning, styles.WORDS | styles.INDENTED),
        (then, look | styles.FIXED),
        (interval, styles.FITTED | styles.FIXED),
        (live_guess, look) if live_guess else (book.dated(fixed(guess)), look | styles.FIXED),
        (
            formula_in_symbols(result.extras[COST.name] if metric is COST and book.charged else metric, book.lang),
            styles.NOTE | styles.INDENTED,
        ),
    )
    book.named(defined_name(metric.name), put[_VALUE])
    for column in (_VALUE, _EXPORTED, _NO_MODEL):
        put[column].refine(look)
    put[_INTERVAL].highlight(has_moved(put[_VALUE].first_cell, put[_EXPORTED].first_cell), {"font_strikeout": True})
    return MetricCells(
        put[_VALUE], put[_EXPORTED], put[_NO_MODEL], look, title, interval, meaning, live is not None, is_rough
    )


def _size(result: Evaluation, value: Value | None) -> float | None:
    """Of an amount, for its digits. One that is 0 now takes them from the data."""
    size = value.finite if value else None
    return size or (result.mean_size if isinstance(result, Regression) else None)


def _differs(result: Evaluation, metric: Definition, live: Formula, exported: Value) -> bool:
    """A spreadsheet has fewer digits and a narrower range than the library, which can show in rare data."""
    if exported.finite is None or np.isnan(live.value):
        return (exported.finite is None) != bool(np.isnan(live.value))
    scale = (
        result.mean_size if isinstance(result, Regression) and metric.better == "zero" else metric.shown_as != "amount"
    )
    return not math.isclose(live.value, exported.finite, rel_tol=_NOISE, abs_tol=_SHOWN_NOISE * scale)
