"""Sentences that are formulas: a message whose details are cells follows those cells."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import numpy as np

from tallymark.core.text import Message
from tallymark.output.workbook.formulas import (
    NOTHING,
    Formula,
    Operand,
    all_of,
    any_of,
    call,
    choose,
    lifted,
    of_each,
    quoted,
)
from tallymark.present.document import Text, in_words

# Excel allows this many characters between quotation marks in a formula.
_LONGEST_LITERAL = 255
_MOST_PLACES = 15
# The decimal mark, and the mark between groups of digits.
_MARKS = {"en": (".", ","), "ru": (",", "\N{NO-BREAK SPACE}")}


def worded(content: Formula | Text, lang: str) -> Formula | str:
    """Plain words, unless some detail of the message is a formula. Its other details must not be users' text."""
    if isinstance(content, Formula):
        return content
    if not isinstance(content, Message):
        return in_words(content, lang)
    pieces = list(content.pieces(lang, Formula))
    if all(isinstance(piece, str) for piece in pieces):
        return content.text(lang)
    return _joined(part for piece in pieces for part in ([piece] if isinstance(piece, str) else _detail(*piece, lang)))


def as_formula(content: Formula | Text, lang: str) -> Formula:
    words = worded(content, lang)
    return words if isinstance(words, Formula) else _joined([words])


def words_now(content: Formula | Text, lang: str) -> str:
    """What the cell says as the workbook is written."""
    words = worded(content, lang)
    return words if isinstance(words, str) else str(words.word) if np.isnan(words.value) else ""


def paragraph(sentences: Iterable[Formula | Text], lang: str) -> Formula:
    parts = [part for sentence in sentences for part in (" ", worded(sentence, lang))]
    return _joined(parts[1:])


def _joined(parts: Iterable[Formula | str]) -> Formula:
    formulas: list[Formula] = []
    for part in parts:
        if isinstance(part, Formula):
            formulas.append(part)
        else:
            formulas += [quoted(part[at : at + _LONGEST_LITERAL]) for at in range(0, len(part), _LONGEST_LITERAL)]
    formulas = formulas or [NOTHING]
    return Formula("&".join(each.text for each in formulas), np.nan, "".join(str(each.word) for each in formulas))


def _detail(cell: Formula, style: str, lang: str) -> Iterator[Formula | str]:
    """The styles are those of messages, without plural forms. With none, the cell must hold text: see `amount`."""
    if style == "q":
        opening, closing = Message("workbook.quoted", label="|").text(lang).split("|")
        yield from (opening, cell, closing)
    elif style == "percent":
        # More digits keep a share that is nearly 0 or nearly 1 from reading as either.
        is_near_an_end = any_of(all_of(cell > 0, cell < 0.0005), all_of(cell < 1, cell >= 0.9995))
        yield from (_digits(cell * 100, choose(is_near_an_end, 3, 1), lang), "%")
    elif style == "d":
        yield replace(cell, word=f"{float(cell.value):.0f}")
    else:
        yield cell


def amount(number: Formula, lang: str) -> Formula:
    """A number as text: three significant digits, and every digit before the decimal mark."""
    size = of_each("ABS", number)
    wanted = 2 - of_each("INT", of_each("LOG10", size))
    places = call("MIN", np.minimum(wanted.value, _MOST_PLACES), wanted, _MOST_PLACES)
    small = _digits(number, choose(size.equals(of_each("INT", size)), 0, places), lang)
    # The reader's computer chooses the mark between groups, and so it is read off the number 1000.
    mark = _MARKS[lang][1]
    text = f'SUBSTITUTE(FIXED({number.text},0),MID(FIXED(1000,0),2,1),"{mark}")'
    return choose(size >= 100, Formula(text, np.nan, f"{_rounded(number.value, 0):,f}".replace(",", mark)), small)


def _digits(number: Formula, places: Operand, lang: str) -> Formula:
    """TEXT would not do, as its formats differ between the languages of Excel."""
    mark, places = _MARKS[lang][0], lifted(places)
    other = "," if mark == "." else "."
    text = f'SUBSTITUTE(FIXED({number.text},{places.text},TRUE),"{other}","{mark}")'
    return Formula(text, np.nan, f"{_rounded(number.value, places.value):f}".replace(".", mark))


def _rounded(value: Any, places: Any) -> Decimal:
    """As a spreadsheet rounds: from 15 digits, with a half going away from 0."""
    digits, shift = Decimal(f"{np.nan_to_num(value):.15g}"), max(int(np.nan_to_num(places)), 0)
    return digits.scaleb(shift).to_integral_value(ROUND_HALF_UP).scaleb(-shift) + Decimal(0).scaleb(-shift)
