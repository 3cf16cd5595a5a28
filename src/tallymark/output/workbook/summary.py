"""The summary: each overall result now, beside its meaning and what it was at export; then charts and warnings."""

import math
from collections.abc import Sequence

import numpy as np

from tallymark.analysis import Classification, Evaluation, Regression
from tallymark.catalogue.cost import COST
from tallymark.catalogue.kinds import Average, Definition
from tallymark.catalogue.results import Value
from tallymark.core.text import Message
from tallymark.output.workbook import charts, styles
from tallymark.output.workbook.book import Book, fixed, words
from tallymark.output.workbook.formulas import Formula
from tallymark.output.workbook.styles import Style
from tallymark.present.conclusion import conclusion, without_repeats
from tallymark.present.document import Text
from tallymark.present.glossary import formula_in_symbols
from tallymark.present.intervals import interval_header, shown_interval
from tallymark.present.provenance import provenance
from tallymark.present.summary import chosen_metrics, footnotes

_WIDTHS = (32, 15, 56, 13, 17, 13, 62)
_VALUE, _MEANING, _EXPORTED, _INTERVAL, _GUESS, _FORMULA = range(1, 7)
# A value differs from the library's if it does so by more than this share.
_NOISE = 1e-6
_SHOWN_NOISE = 1e-12
_SPELT_OUT = str.maketrans({"@": "_at_", "%": "_percent", "(": "_", ")": "", ".": "_", "+": "", "-": "_minus_"})


def open_summary(book: Book, has_inputs: bool) -> None:
    for column, width in enumerate(_WIDTHS):
        book.summary.widen(column, width)
    book.summary.page.freeze_panes(book.summary.row, 0)
    book.summary.say(*([words("about.summary")] if has_inputs else []))
    book.summary.say(*book.notes, style=styles.WORDS)


def close_summary(book: Book, result: Evaluation) -> None:
    sheet = book.summary
    metrics = [metric for metric in result.metrics.values() if metric.name in result.measured.overall | book.results]
    main = chosen_metrics(result, [metric.name for metric in metrics])
    label = result.positive_label if isinstance(result, Classification) else None
    main = [COST, *main] if COST.name in book.results else main
    _table(book, result, words("section.main" if label is None else "section.main_of_class", label=label), main)
    if lead := conclusion(result):
        _section(book, words("section.conclusion"))
        sheet.say(*lead, style=styles.WORDS)
    if notices := without_repeats(result, result.notices):
        _section(book, words("section.warnings"))
        for notice in notices:
            sheet.say(notice.message, style=styles.WORDS)
    if book.counts:
        _section(book, words("section.counts", label=label))
        for name, count in book.counts.items():
            sheet.line(name.upper(), styles.RULED)
            sheet.put(sheet.row - 1, _VALUE, count, styles.RULED | styles.STRONG | styles.COUNT).refine(styles.COUNT)
            meaning = words(f"count.{name}")
            sheet.put(sheet.row - 1, _MEANING, meaning, styles.RULED | styles.WORDS | styles.INDENTED)
    if book.charts:
        for index, make in enumerate(book.charts):
            sheet.page.insert_chart(sheet.row + 1, 0, make(), {"x_offset": index * (charts.WIDTH + 10)})
        sheet.row += charts.ROWS
    averages: list[Definition] = [metric for metric in metrics if metric not in main and isinstance(metric, Average)]
    others = [metric for metric in metrics if metric not in main + averages]
    _table(book, result, words("section.others"), others)
    _table(book, result, words("section.averages"), averages)
    _section(book, words("section.export"))
    sheet.say(*provenance(result))
    # Cells have their own ways to round and to show no value.
    sheet.say(*(note for note in footnotes(result, main + others + averages) if note.key != "report.rounded"))
    for metric in metrics:
        if (value := result.measured.overall.get(metric.name)) and value.reason:
            sheet.say(words("reason", metric=metric.words("title"), reason=value.reason))
    sheet.page.set_portrait()
    sheet.page.print_area(0, 0, sheet.row, _GUESS)


def defined_name(name: str) -> str:
    """The name of a metric's cell, in the characters that spreadsheets allow: metric_precision_at_10_percent."""
    return f"metric_{name.translate(_SPELT_OUT)}"


def _section(book: Book, title: Message) -> None:
    book.summary.row += 1
    book.summary.line(title, styles.SECTION)


def _table(book: Book, result: Evaluation, title: Message, metrics: Sequence[Definition]) -> None:
    if not metrics:
        return
    sheet = book.summary
    _section(book, title)
    sheet.page.merge_range(sheet.row - 1, _EXPORTED, sheet.row - 1, _GUESS, "")
    sheet.put(sheet.row - 1, _EXPORTED, words("fixed_at_export"), styles.FIXED | styles.CENTRE)
    level = interval_header(result.intervals.confidence) if result.intervals else Message("intervals.short_header")
    headers: tuple[tuple[Message, Style], ...] = (
        (Message("report.column.metric"), {}),
        (words("column.now"), styles.RIGHT),
        (words("column.meaning"), styles.INDENTED),
        (Message("report.column.model"), styles.RIGHT),
        (level, styles.RIGHT),
        (Message("report.column.guess"), styles.RIGHT),
        (words("column.formula"), styles.INDENTED),
    )
    for column, (header, look) in enumerate(headers):
        sheet.put(sheet.row, column, header, styles.HEADER | look)
    for metric in metrics:
        sheet.row += 1
        _row(book, result, metric)
    sheet.row += 1


def _row(book: Book, result: Evaluation, metric: Definition) -> None:
    sheet, live = book.summary, book.results.get(metric.name)
    exported, guess = result.measured.overall.get(metric.name), result.baseline.overall.get(metric.name)
    look = styles.COUNT if metric is COST else styles.of_metric(metric, _size(result, exported))
    meaning: Text = metric.words("question")
    if live is None:
        meaning = words("is_fixed", question=meaning)
    elif exported and _differs(result, metric, live, exported):
        meaning = words("is_rough", question=meaning)
    cells: dict[int, tuple[Formula | Text | float, Style]] = {
        0: (metric.words("title"), styles.WORDS),
        _VALUE: (live, look | styles.STRONG) if live else (fixed(exported), look | styles.FIXED),
        _MEANING: (meaning, styles.WORDS | styles.INDENTED),
        _EXPORTED: (fixed(exported), look | styles.FIXED),
        _INTERVAL: (shown_interval(metric, result.interval(metric)), styles.FITTED | styles.FIXED),
        _GUESS: (fixed(guess), look | styles.FIXED),
        _FORMULA: (formula_in_symbols(metric, book.lang), styles.NOTE | styles.INDENTED),
    }
    put = {
        column: sheet.put(sheet.row, column, content, styles.RULED | style)
        for column, (content, style) in cells.items()
    }
    book.named(defined_name(metric.name), put[_VALUE])
    for column in (_VALUE, _EXPORTED, _GUESS):
        put[column].refine(look)
    now, then = put[_VALUE].first_cell, put[_EXPORTED].first_cell
    has_moved = f"IFERROR(ABS({now}-{then})>{_NOISE:G}*ABS({then})+{_SHOWN_NOISE:G},{now}<>{then})"
    put[_INTERVAL].highlight(has_moved, {"font_strikeout": True})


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
