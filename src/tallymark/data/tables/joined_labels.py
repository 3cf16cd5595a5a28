"""Notice classes that look like several labels joined by a mark, such as "sql|excel"."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tallymark.core.text import Notice
from tallymark.data.numbers.numerals import is_numeral


def about_joined_labels(names: Sequence[str]) -> Iterator[Notice]:
    if mark := separator_in(names):
        example = next(name for name in names if mark in name)
        yield Notice.of("may_be_sets", mark=mark, example=example).offering({"separator": mark})


def separator_in(names: Sequence[str]) -> str | None:
    """A mark that parts several classes into pieces, where those pieces are found in other classes too."""
    together = "".join(names)
    for mark in (mark for mark in "|;," if together.count(mark) > 1):
        pieces = [{piece.strip() for piece in name.split(mark)} for name in names]
        uses = Counter(piece for own in pieces for piece in own)
        are_shared = [all(uses[piece] > 1 for piece in own) for own in pieces if len(own) > 1]
        if 2 * sum(are_shared) > len(are_shared) > 1 and not all(map(is_numeral, names)):
            return mark
    return None
