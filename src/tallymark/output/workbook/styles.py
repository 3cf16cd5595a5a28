"""How cells look. A style is XlsxWriter's properties, and styles add with `|`."""

import math
from collections.abc import Iterator
from typing import Any

from tallymark.catalogue.kinds import Definition

Style = dict[str, Any]

BLUE, ORANGE, GREY, PALE_BLUE = "#0072B2", "#D55E00", "#595959", "#9CC9E8"

TITLE: Style = {"bold": True, "font_size": 14}
SECTION: Style = {"bold": True, "font_size": 12, "font_color": BLUE}
WORDS: Style = {"text_wrap": True}
QUIET: Style = {"font_color": GREY}
NOTE: Style = WORDS | QUIET
CONCLUSION: Style = WORDS | {"font_size": 12, "bg_color": "#E6F1FA"}
GUIDE: Style = WORDS | {"bg_color": "#E8F3E4"}
WARNING: Style = WORDS | {"bg_color": "#FCEDE3"}
ALARM: Style = {"bold": True, "font_color": "#C00000"}
STRONG: Style = {"bold": True}
RIGHT: Style = {"align": "right"}
CENTRE: Style = {"align": "center"}
INDENTED: Style = {"align": "left", "indent": 1}
RULED: Style = {"bottom": 1, "bottom_color": "#E3E3E3"}
HEADER: Style = {"bold": True, "text_wrap": True, "bg_color": "#DDE7F0", "bottom": 1, "valign": "bottom"}
INPUT: Style = {"bg_color": "#FFF2CC", "font_color": "#0000C0", "border": 1, "border_color": "#D9C27E"}
BAD_INPUT: Style = {"bg_color": "#FFC7CE"}
UNSEEN: Style = {"font_color": "#FFFFFF"}
FIXED: Style = {"italic": True, "font_color": GREY, "bg_color": "#F2F2F2"}
# What is typed into such a cell stays text, be it 007 or =1+1.
LABEL: Style = {"num_format": "@"}
NUMBER: Style = RIGHT
# A number that outgrows its column would show as ####.
FITTED: Style = RIGHT | {"shrink": True}
COUNT: Style = FITTED | {"num_format": "#,##0"}
PERCENT: Style = FITTED | {"num_format": "0.0%"}
DECIMAL: Style = FITTED | {"num_format": "0.000"}
# For an amount whose size is not known in advance. Its digits are chosen by `finer_formats`.
ANY_SIZE: Style = FITTED | {"num_format": "#,##0.000;-#,##0.000"}
_DIGITS_FROM_SIZE = (("1E+12", "0.000E+00"), ("1000", "#,##0"), ("100", "0.0"), ("10", "0.00"))


def amount(size: float | None) -> Style:
    """Four significant digits for numbers of about this size."""
    if size is None or not 1e-4 <= abs(size) < 1e12:
        return FITTED | {"num_format": "0.000E+00" if size else "#,##0.000"}
    places = max(0, 3 - math.floor(math.log10(abs(size))))
    return FITTED | {"num_format": f"#,##0.{'0' * places}".rstrip(".")}


def of_metric(metric: Definition, size: float | None = None) -> Style:
    return {"percent": PERCENT, "decimal": DECIMAL, "amount": amount(size)}[metric.shown_as]


def finer_formats(style: Style, cell: str) -> Iterator[tuple[str, str]]:
    """Where the style's digits would mislead, as 100.0% would for 99.996%: the condition, and a better format."""
    digits = style.get("num_format", "")
    if not digits or digits == LABEL["num_format"] or "E" in digits:
        return
    if digits == ANY_SIZE["num_format"]:
        yield from ((f"ABS({cell})>={size}", finer) for size, finer in _DIGITS_FROM_SIZE)
        yield f"AND({cell}<>0,ABS({cell})<0.001)", "0.000E+00"
        yield f"AND({cell}<>0,ABS({cell})<0.1)", "0.00000"
        return
    places = digits.partition(".")[2].count("0") + 2 * digits.endswith("%")
    half = f"5E-{places + 1}"
    yield f"AND({cell}<>0,ABS({cell})<{half})", "0.0E+00"
    if digits == COUNT["num_format"]:
        yield f"AND({cell}<>INT({cell}),ABS({cell})<1000)", "#,##0.0##"
    else:
        yield f"AND({cell}<1,{cell}>=1-{half})", "0.0######%" if digits.endswith("%") else "0.0########"
