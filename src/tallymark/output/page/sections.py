"""The sections of the report page, in order."""

from collections.abc import Iterator, Sequence

from tallymark.analysis import Classification, Evaluation, Labelled, Multilabel
from tallymark.catalogue.cost import Cost, cost_metric
from tallymark.catalogue.definitions import ROC_AUC
from tallymark.catalogue.kinds import FN, FP, TN, TP, Average, Definition
from tallymark.core.formula import Expr, write
from tallymark.core.formula.exact import written_sum
from tallymark.core.text import Message, plain_wording
from tallymark.output.charts import charts_of
from tallymark.output.charts.of_scores import score_charts
from tallymark.output.html.blocks import Part, in_html
from tallymark.output.html.chart import chart_grid
from tallymark.output.html.heat_map import heat_map
from tallymark.output.html.markup import Html, joined, said, tag
from tallymark.output.html.shell import fragment, page
from tallymark.output.page.figures import Figures
from tallymark.output.page.overview import overview
from tallymark.output.page.segment_section import segment_section
from tallymark.output.page.time_sections import period_section, reference_section
from tallymark.present.calibration import calibration_blocks
from tallymark.present.classes import (
    AVERAGES_SHOWN,
    average_of,
    class_columns,
    class_title,
    confusion_blocks,
    has_class_table,
    listed_classes,
    listing_note,
    shown_value,
    taken_for,
)
from tallymark.present.document import Block, Heading, Matrix, Paragraph, Staircase, Text, TextTable, number
from tallymark.present.forecasts import forecast_blocks, no_model_title
from tallymark.present.frame import heading
from tallymark.present.intervals import interval_header
from tallymark.present.matrix import widest_matrix
from tallymark.present.provenance import provenance
from tallymark.present.sets import mistake_lists
from tallymark.present.summary import chosen_metrics, footnotes, interval_methods
from tallymark.present.units import metric_title

# In a matrix this small, the commonest mistakes are plain to see.
_FEW_CLASSES = 3
# A page is to stay under a megabyte, and the last panel to be written may run past this.
_MOST_BYTES = 950_000
_CHART_ORDER = (
    "roc",
    "precision_recall",
    "scores",
    "threshold",
    "cost",
    "calibration",
    "gain",
    "predicted",
    "residuals",
)


@plain_wording()
def report_page(result: Evaluation, lang: str, opening: Sequence[Block] = (), closing: Sequence[Block] = ()) -> str:
    """`opening` takes the place of the overview."""
    figures = Figures(result, lang, interactive=True)
    assert figures.panels
    title, *sections = _sections(figures, opening, closing)
    parts: list[Part] = [title, in_html(sections, lang)]
    live = None
    if figures.slider and figures.followers:
        # The panels go on adding to these nodes.
        live = figures.slider.data() | {"nodes": figures.followers.live.nodes}
    room = _MOST_BYTES - len(page(parts, lang, live).encode())
    return page([*parts, *figures.panels.written(room)], lang, live)


@plain_wording()
def report_fragment(result: Evaluation, lang: str) -> str:
    return fragment(_sections(Figures(result, lang, interactive=False), (), ()), lang)


def _sections(figures: Figures, opening: Sequence[Block], closing: Sequence[Block]) -> Iterator[Part]:
    result, lang = figures.result, figures.lang
    yield from heading(result, "cutoff" if opening else "evaluate")
    yield tag("section", figures.stale(*overview(result, figures.slider is not None, opening)), class_="overview")
    if figures.slider:
        # An opening of its own has chosen a threshold, perhaps under limits that the cheapest would break.
        yield figures.slider.controls(lang, with_cheapest=not opening)
        # Under the slider, this note cannot shift it in the hand.
        yield figures.unmoved("overview")
    yield from _results(figures)
    if blocks := list(forecast_blocks(result, everything=False)):
        yield from (Heading(Message("forecast.section"), 2), *blocks)
    yield from reference_section(figures, _metrics(figures, everything=False))
    yield from period_section(figures)
    if isinstance(result, Labelled) and result.counts:
        yield figures.footnoted(*_classes(figures, result))
    if isinstance(result, Multilabel):
        yield from mistake_lists(result)
    yield from _charts(figures)
    yield from segment_section(figures)
    yield from _staircase(figures)
    yield from closing
    yield from _further(figures)
    yield from _source(figures)


def _results(figures: Figures) -> Iterator[Part]:
    result, metrics = figures.result, _metrics(figures, everything=False)
    matrix = list(_matrix(figures, result)) if isinstance(result, Classification) else []
    hint = tag("span", said(Message("page.opens"), figures.lang), class_="on-screen")
    notes: list[Text] = [*([hint] if figures.panels else []), *footnotes(result, metrics)]
    table: list[Part] = [Heading(Message("page.metrics"), 2), _metric_table(figures, metrics)]
    if result.intervals:
        table.append(figures.unmoved("intervals", "note"))
    columns = [
        tag("section", in_html(parts, figures.lang)) for parts in (matrix, [*table, Paragraph(notes, "note")]) if parts
    ]
    yield tag("div", columns, class_="columns")


def _metrics(figures: Figures, everything: bool) -> list[Definition]:
    result, names = figures.result, figures.names
    if everything:
        return [metric for metric in result.metrics.values() if metric.name in names]
    costs = [cost_metric(result.prices)] if isinstance(result, Classification) and result.prices else []
    return [*costs, *chosen_metrics(result, names)]


def _metric_table(figures: Figures, metrics: Sequence[Definition]) -> Html:
    result = figures.result
    level = result.intervals.confidence if result.intervals and not result.intervals.withheld else None

    def name(metric: Definition) -> Html:
        is_main = metric.headline or metric.name in result.asked
        has_meaning = not isinstance(metric, Cost) and (is_main or not isinstance(metric, Average))
        meaning = figures.meaning(metric) if has_meaning else ""
        return joined([said(metric_title(result, metric), figures.lang), tag("small", said(meaning, figures.lang))])

    rows: list[list[Text]] = [
        [
            name(metric),
            figures.value(metric),
            *([figures.interval(metric)] if level else []),
            shown_value(metric, result.no_model(metric)),
        ]
        for metric in metrics
    ]
    headers = [Message("report.column.metric"), Message("report.column.model"), no_model_title(result)]
    headers[2:2] = [interval_header(level)] if level else []
    return tag("div", figures.footnoted(TextTable(headers, rows, range(1, len(headers)))), class_="metrics")


def _matrix(figures: Figures, result: Classification) -> Iterator[Part]:
    following, lang = figures.following, figures.lang
    if result.confusion is None and following is None:
        return
    yield Heading(Message("metrics.matrix.title"), 2)
    matrix = widest_matrix(result) if result.confusion else Matrix(result.classes.names, [[0, 0], [0, 0]])
    positive = result.classes.positive if len(result.support) == 2 else None

    def fill(row: int | None, column: int | None, fixed: Html) -> tuple[Html, dict[str, object]]:
        outcomes: list[list[Expr]] = [[TN, FP], [FN, TP]] if positive else [[TP, FN], [FP, TN]]
        lines = outcomes if row is None else [outcomes[row]]
        whole = written_sum(outcome for line in lines for outcome in line)
        amount = whole if column is None else written_sum(line[column] for line in lines)
        content = following.amount(fixed if result.confusion else "", amount) if following else fixed
        if row is None or column is None:
            return content, {}
        caption = tag("small", said(Message(f"page.outcome.{write(amount, 'en')}"), lang))
        return joined([content, caption]), {
            "data_shade": following.live.node_index(amount / whole) if following else None
        }

    yield heat_map(matrix, lang, None if positive is None else fill)
    notes = [Message("page.heat_map")]
    if len(matrix.labels) < len(result.support):
        notes.append(Message("page.pooled"))
    if following and result.threshold is None:
        yield tag(
            "p",
            said(Message(f"page.{'no_threshold' if result.confusion is None else 'own_answers'}"), lang),
            class_="fixed needs-script",
        )
    yield Paragraph(notes, "note")
    if result.confusion and len(result.support) > _FEW_CLASSES:
        yield from confusion_blocks(result.confusion, result.classes.names)


def _classes(figures: Figures, result: Labelled) -> Iterator[Part]:
    def cell(metric: Definition | None, index: int | None) -> Text:
        if metric is None:
            return ""
        value, interval = (said(show(metric, index), figures.lang) for show in (figures.value, figures.interval))
        return joined([value, tag("small", interval)])

    yield Heading(Message("sets.section" if isinstance(result, Multilabel) else "page.classes"), 2)
    if note := listing_note(result):
        yield Paragraph(note, "note")
    names, listed = result.classes.names, listed_classes(result)
    mistakes = taken_for(result)
    for place, metrics in enumerate(class_columns(result)):
        headers = [class_title(result), Message("report.column.support")]
        headers += [metric.words("short") for metric in metrics]
        numeric = range(1, len(headers))
        rows: list[list[Text]] = [
            [names[index], number(result.support[index]), *(cell(metric, index) for metric in metrics)]
            for index in listed
        ]
        if mistakes and place == 0:
            headers.append(Message("report.column.taken_for"))
            rows = [[*row, mistakes.get(index, "")] for row, index in zip(rows, listed, strict=True)]
        for how in AVERAGES_SHOWN if has_class_table(result) else ():
            if any(averages := [average_of(result, metric, how) for metric in metrics]):
                row = [Message(f"glossary.average.{how}"), "", *(cell(each, None) for each in averages)]
                rows.append(row + [""] * (len(headers) - len(row)))
        yield TextTable(headers, rows, numeric)


def _charts(figures: Figures) -> Iterator[Part]:
    slider = figures.slider
    charts = score_charts(slider.result, None, slider.scored) if slider else charts_of(figures.result)
    if charts:
        bind = figures.following.live.node_index if figures.following else None
        yield Heading(Message("page.charts"), 2)
        if slider:
            yield Paragraph([Message("page.marks")], "note")
        yield chart_grid((charts[name]() for name in _CHART_ORDER if name in charts), figures.lang, bind)


def _staircase(figures: Figures) -> Iterator[Part]:
    result = figures.result
    area = result.measured.overall.get(ROC_AUC.name)
    if figures.panels and area and area.number is not None and isinstance(result, Classification) and result.scores:
        blocks = figures.panels.lesson(ROC_AUC, result.classes.positive)
        yield Heading(Message("page.staircase"), 2)
        order = Message(f"page.order.{result.worded(result.score_kind)}")
        yield Paragraph([Message("page.staircase_how", order=order, label=result.positive_label)])
        yield from (block for block in blocks if isinstance(block, Staircase))


def _further(figures: Figures) -> Iterator[Part]:
    result, lang, shown = figures.result, figures.lang, {each.name for each in _metrics(figures, everything=False)}
    folded: dict[str, Sequence[Part]] = {}
    if rest := [metric for metric in _metrics(figures, everything=True) if metric.name not in shown]:
        folded["other_metrics"] = [_metric_table(figures, rest)]
    if isinstance(result, Classification) and result.calibration:
        folded["calibration"] = list(calibration_blocks(result.calibration, True))
    for key, parts in folded.items():
        yield tag("details", tag("summary", said(Message(f"page.{key}"), lang)), in_html(parts, lang))


def _source(figures: Figures) -> Iterator[Part]:
    result = figures.result
    yield Heading(Message("page.source"), 2)
    yield figures.unmoved("source", "note")
    yield Paragraph(list(provenance(result)), "note")
    if methods := interval_methods(result, _metrics(figures, everything=False)):
        yield Paragraph(methods, "note")
