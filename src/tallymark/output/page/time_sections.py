"""The page's sections on the reference and on time. Neither follows the threshold's slider."""

from collections.abc import Iterator, Sequence

from tallymark.catalogue.kinds import Definition
from tallymark.core.text import Message
from tallymark.output.charts.of_periods import period_charts
from tallymark.output.html.blocks import Part
from tallymark.output.html.chart import chart_grid
from tallymark.output.page.figures import Figures
from tallymark.present.document import Heading, Paragraph
from tallymark.present.periods import period_blocks
from tallymark.present.reference import reference_blocks

_MOST_PERIODS_LISTED, _METRICS_IN_A_TABLE = 60, 4


def reference_section(figures: Figures, metrics: Sequence[Definition]) -> Iterator[Part]:
    if blocks := list(reference_blocks(figures.result, metrics, everything=False)):
        opening, *rest = blocks
        assert isinstance(opening, Paragraph)
        yield Heading(Message("reference.section"), 2)
        yield figures.unmoved("section")
        yield figures.stale(Paragraph(opening.sentences), *rest)


def period_section(figures: Figures) -> Iterator[Part]:
    result = figures.result
    if blocks := list(period_blocks(result, False, _MOST_PERIODS_LISTED, _METRICS_IN_A_TABLE)):
        opening, *rest = blocks
        assert isinstance(opening, Paragraph)
        charts = chart_grid((chart() for chart in period_charts(result).values()), figures.lang)
        yield Heading(Message("time.section"), 2)
        yield figures.unmoved("section")
        yield figures.stale(charts, Paragraph(opening.sentences), *rest)
