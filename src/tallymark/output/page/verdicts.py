"""The pages of a comparison and of a gate."""

from collections.abc import Sequence

from tallymark.analysis.comparison import Standings
from tallymark.core.text import Message, plain_wording
from tallymark.output.charts.of_models import model_charts
from tallymark.output.html.blocks import Part
from tallymark.output.html.chart import chart_grid
from tallymark.output.html.ranges import range_figures
from tallymark.output.html.shell import page
from tallymark.present.document import Document, Heading, Paragraph
from tallymark.present.ranges import RangeGroup


@plain_wording()
def comparison_page(document: Document, ranges: Sequence[RangeGroup], standings: Standings, lang: str) -> str:
    parts = _bars(ranges, "differences", lang, first=standings.names[0])
    if charts := model_charts(standings):
        parts += [Heading(Message("page.curves"), 2), chart_grid(charts, lang)]
    return _with_drawings(document, parts, lang)


@plain_wording()
def gate_page(document: Document, ranges: Sequence[RangeGroup], lang: str) -> str:
    return _with_drawings(document, _bars(ranges, "limits", lang), lang)


def _bars(ranges: Sequence[RangeGroup], key: str, lang: str, **details: object) -> list[Part]:
    if not (figures := range_figures(ranges, lang)):
        return []
    title, caption = (Message(f"page.{key}.{part}", **details) for part in ("title", "caption"))
    return [Heading(title, 2), Paragraph([caption], "note"), *figures]


def _with_drawings(document: Document, drawings: Sequence[Part], lang: str) -> str:
    """The drawings come before the account of what was read."""
    *body, last = document
    if isinstance(last, Paragraph) and last.style == "footer":
        return page([*body, *drawings, Heading(Message("page.source"), 2), last], lang)
    return page([*document, *drawings], lang)
