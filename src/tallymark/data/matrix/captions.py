"""What the words around a matrix say about its sides."""

import re
from collections.abc import Iterable, Sequence

from tallymark.data.roles.names import side_named

OTHER_SIDE = {"truth": "predicted", "predicted": "truth"}
_DOWN, _ACROSS = "↓⬇", "→➡"
_BETWEEN_SIDES = re.compile(rf"[\\/|\n]| vs\.? |(?<=[{_DOWN}{_ACROSS}])\s+(?=\w)")
_PREFIXED = re.compile(r"\s*([^\W_]+)(?:[\s_.]+(?:as|как))?[\s_:=.-]+?(-?[^\s_:=.-].*?)\s*")
_SUFFIXED = re.compile(r"\s*(.+?)[\s_]+\(?([^\W_]+)\)?\s*")


def side_in(caption: str) -> str | None:
    """Only a caption that is nothing but the name of a side: a title may mention either."""
    return side_named(re.sub(rf"(?i)[{_DOWN}{_ACROSS}:()]|\b(values|labels|classes)$", "", caption))


def rows_by_corner(corner: str) -> str | None:
    """As pandas and R write it, a lone name is that of the rows; of two, the first is, unless an arrow differs."""
    parts = [part for part in _BETWEEN_SIDES.split(corner) if part.strip()]
    for number, part in enumerate(parts):
        if side := side_in(part):
            is_down = any(arrow in part for arrow in _DOWN)
            is_across = any(arrow in part for arrow in _ACROSS)
            return side if is_down or (not is_across and number == 0) else OTHER_SIDE[side]
    return None


def sides_in(captions: Iterable[str]) -> set[str]:
    return {side for caption in captions if (side := side_in(caption))}


def without_side(labels: Sequence[str]) -> tuple[list[str], str | None]:
    """Labels such as "Actual: yes" and "pred_cat" as bare labels, and the side that they all name."""
    for pattern, side_at, label_at in ((_PREFIXED, 1, 2), (_SUFFIXED, 2, 1)):
        matches = [pattern.fullmatch(label) for label in labels]
        sides = {match and side_named(match[side_at]) for match in matches}
        if len(sides) == 1 and (side := sides.pop()):
            return [match[label_at] for match in matches if match], side
    return list(labels), None
