"""The ROC staircase, drawn in characters."""

from itertools import pairwise

import numpy as np

from tallymark.core.text import numbers
from tallymark.present.document import Staircase

_CELL = 4
_SCALED_WIDTH, _SCALED_HEIGHT = 48, 12
_EIGHTHS = "·▁▂▃▄▅▆▇█"
# A corner of the path, by the way in and the way out.
_BENDS = {("up", "right"): "┏", ("right", "up"): "┛", ("up", "up"): "┃", ("right", "right"): "━"}


def in_characters(staircase: Staircase, lang: str) -> list[str]:
    if staircase.countable:
        rows = _counted(staircase)
        ticks = [str(staircase_row // 2) if staircase_row % 2 == 0 else "" for staircase_row in range(len(rows))][::-1]
        foot = "".join(str(column).ljust(_CELL) for column in range(int(staircase.width) + 1))
    else:
        rows = [*(f"│{row}" for row in _scaled(staircase)), "└" + "─" * _SCALED_WIDTH]
        ticks = [numbers.amount(staircase.height, lang), *[""] * (len(rows) - 2), "0"]
        foot = "0" + numbers.amount(staircase.width, lang).rjust(_SCALED_WIDTH)
    margin = max(map(len, ticks))
    indent = " " * (margin + 1)
    lines = [
        f"{indent}↑ {staircase.up.text(lang)}",
        *(f"{tick:>{margin}} {row}" for tick, row in zip(ticks, rows, strict=True)),
        indent + foot,
        f"{indent}→ {staircase.across.text(lang)}",
    ]
    return [f"  {line}".rstrip() for line in lines]


def _counted(staircase: Staircase) -> list[str]:
    """Lines of the grid take the even rows and every fourth column; a cell's mark stands between them."""
    width, height = int(staircase.width), int(staircase.height)
    canvas = [[" "] * (_CELL * width + 1) for _ in range(2 * height + 1)]
    for row in range(height):
        canvas[2 * row + 1][_CELL // 2 :: _CELL] = "·" * width
    corners = [(int(across), int(up)) for across, up in staircase.corners]
    way_in = None
    for (left, low), (right, high) in pairwise(corners):
        for row in range(high):
            marks = ("■" if row < low else "½") * (right - left)
            canvas[2 * row + 1][_CELL * left + _CELL // 2 : _CELL * right : _CELL] = marks
        way = "up" if left == right else "right" if low == high else "diagonal"
        if way == "right":
            canvas[2 * low][_CELL * left : _CELL * right] = "━" * (_CELL * (right - left))
        for rise in range(2 * (high - low)):
            column = _CELL * left + round(_CELL * (right - left) * rise / (2 * (high - low)))
            line = canvas[2 * low + rise]
            line[column + (line[column] == "½")] = "┃" if way == "up" else "╱"
        canvas[2 * low][_CELL * left] = _BENDS.get((way_in or way, way), "●")
        way_in = way
    canvas[2 * corners[-1][1]][_CELL * corners[-1][0]] = "●"
    return ["".join(line) for line in reversed(canvas)]


def _scaled(staircase: Staircase) -> list[str]:
    across, up = np.array(staircase.corners).T
    # Each column is as full as the path is high, on average, over its width.
    samples = (np.arange(_SCALED_WIDTH * 8) + 0.5) / (_SCALED_WIDTH * 8)
    heights = np.interp(samples, across, up).reshape(_SCALED_WIDTH, 8).mean(axis=1)
    heights[samples[::8] > across[-1]] = 0
    eighths = np.round(heights * _SCALED_HEIGHT * 8).astype(int)
    return [
        "".join(_EIGHTHS[part] for part in np.clip(eighths - 8 * row, 0, 8)) for row in reversed(range(_SCALED_HEIGHT))
    ]
