"""The pages of a comparison and of a gate."""

from collections.abc import Sequence
from dataclasses import replace

from tallymark.analysis.comparison import Standings
from tallymark.core.text import Message
from tallymark.output.charts.of_models import model_charts
from tallymark.output.html.blocks import Part
from tallymark.output.html.chart import chart_grid
from tallymark.output.html.ranges import range_figures
from tallymark.output.html.shell import page
from tallymark.present.document import Document, Heading, Paragraph
from tallymark.present.ranges import RangeGroup


def comparison_page(document: Document, ranges: Sequence[RangeGroup], standings: Standings, lang: str) -> str:
    parts = _bars(ranges, "differences", lang, first=standings.names[0])
    if charts := model_charts(standings):
        parts += [Heading(Message("page.curves"), 2), chart_grid(charts, lang)]
    return _verdict_first(document, parts, lang)


def gate_page(document: Document, ranges: Sequence[RangeGroup], lang: str) -> str:
    return _verdict_first(document, _bars(ranges, "limits", lang), lang)


def _bars(ranges: Sequence[RangeGroup], key: str, lang: str, **details: object) -> list[Part]:
    if not (figures := range_figures(ranges, lang)):
        return []
    title, caption = (Message(f"page.{key}.{part}", **details) for part in ("title", "caption"))
    return [Heading(title, 2), Paragraph([caption], "note"), *figures]


def _verdict_first(document: Document, drawings: Sequence[Part], lang: str) -> str:
    """On a page, the account of what was read comes last."""
    title, second, *rest = document
    if isinstance(second, Paragraph) and second.attached:
        source = Heading(Message("page.source"), 2), replace(second, style="note")
        return page([title, *rest, *drawings, *source], lang)
    return page([*document, *drawings], lang)
