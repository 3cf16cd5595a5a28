"""Give a column of text its number style, and one spelling to each whole number that may be a label."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tallymark.core.kernels import Coded
from tallymark.core.options import Options
from tallymark.data.numbers.numerals import PLAIN, NumberStyle, is_numeral, settle_style
from tallymark.data.tables.column import Column, coded_as
from tallymark.data.tables.missing import MissingWords

# Not three zeros: 1,000 may be a thousand.
_COMMA_AND_ZEROS = re.compile(r"\s*([-+−]?(?:0|[1-9][0-9]*)),(?:0{1,2}|0{4,})\s*")
_FEW_PRICES = 20


@dataclass(frozen=True)
class NumberRules:
    decimal: str | None = None
    # Labels that the user named stay as they are spelled.
    named: frozenset[str] = frozenset()
    # The user said that the values are classes, so 101 202 is a code and not a number.
    classes: bool = False
    missing: MissingWords = field(default_factory=MissingWords)

    @classmethod
    def of(cls, options: Options) -> "NumberRules":
        named = frozenset(filter(None, (*(options.labels or ()), options.positive)))
        classes = options.task == "classification" or options.labels is not None
        return cls(options.decimal, named, classes, MissingWords(options.missing))


def styled(
    column: Column,
    rules: NumberRules,
    numbers_wanted: bool = False,
    of_whole: Callable[[], NumberStyle] | None = None,
    cells: dict[str, int] | None = None,
) -> Column:
    """`of_whole` gives the style of the whole column, where this is a piece of one.

    `cells` has the number of rows with each spelling, where the column holds each spelling only once.
    """
    if not isinstance(column.data, Coded):
        return column
    stored = column.style.stored
    cells = column.data.present() if cells is None else cells
    typed = {text: rows for text, rows in cells.items() if text not in stored} if stored else cells
    style = replace(settle_style(typed, rules.decimal), stored=stored)
    if of_whole and 2 * sum(rows for text, rows in cells.items() if is_numeral(text)) > sum(
        rules.missing.without_gaps(cells).values()
    ):
        style = of_whole()
    if style.example and not numbers_wanted and not _holds_numbers(rules.missing.without_gaps(cells), style):
        style = PLAIN
    return replace(column, data=respelled(column.data, style, rules), style=style)


def respelled(labels: Coded, style: NumberStyle, rules: NumberRules) -> Coded:
    """1,0 becomes 1 and 1 000 becomes 1000, so that they are the labels that a clean file has."""
    grouped = style.example and not (style.unit or style.must_ask or rules.classes)
    with_comma = [text for text in labels.spellings if "," in text and is_numeral(text)]
    # Beside 1,2 the spelling 1,0 is a fraction like it, or a list of two classes.
    if not grouped and not (with_comma and all(map(_COMMA_AND_ZEROS.fullmatch, with_comma))):
        return labels

    def spelling(text: str) -> str:
        if text.strip() in rules.named or text in style.stored or "(" in text:
            return text
        if match := _COMMA_AND_ZEROS.fullmatch(text):
            return match[1]
        is_whole = grouped and (number := style.value(text)) is not None and number.is_integer()
        return re.sub(r"\.0*$", "", style.digits(text)) if is_whole and "e" not in text.lower() else text

    return coded_as(labels.codes, map(spelling, labels.spellings))


def _holds_numbers(cells: dict[str, int], style: NumberStyle) -> bool:
    """A few prices that repeat, such as $9.99 and $19.99, are the names of classes. So are the answers (1) and (2)."""
    rows = sum(cells.values())
    if "(" in style.example and all(re.fullmatch(r"\W*[0-9]\W*", text) for text in cells if is_numeral(text)):
        return False
    if style.unit not in ("", "%") and len(cells) <= min(_FEW_PRICES, rows / 2):
        return False
    return 2 * sum(count for text, count in cells.items() if is_numeral(text)) > rows
