"""A term for each row, in a table; then their sum and their mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from tallymark.catalogue.definitions import total
from tallymark.core.arrays import Floats
from tallymark.core.formula import Call, Expr, IfZero, Number, Operation, Var, walk
from tallymark.core.formula.equation import Equation, Figure
from tallymark.core.formula.exact import Infinite, add_up, work_out, written_sum
from tallymark.present.document import Text, TextTable
from tallymark.present.lessons.amounts import Grain
from tallymark.present.lessons.sheet import FEW, MOST_TERMS, Sheet, term, words
from tallymark.tasks.kept_rows import KeptRows

# More terms than this are added in floats, as fractions would keep the reader waiting.
MOST_EXACT_TERMS = 20_000
_LONGEST_HEADER = 14
N, W = Var("n"), Var("w")


@dataclass(frozen=True)
class RowTerms:
    rows: KeptRows
    # In symbols.
    term: Expr
    headers: Sequence[Text]
    cells: Callable[[int], list[Text]]
    # A row's term, with its numbers put in.
    worked: Callable[[int], Expr]
    # Every kept row's term, in floats.
    sizes: Floats
    # How many of the model's numbers a row's term takes.
    parts: int = 1
    # Whether a term is a credit of up to 1, so that the rows worth seeing are those that lose it.
    is_credit: bool = False

    def value(self, row: int) -> Number | None:
        try:
            number = work_out(self.worked(row))
        except ArithmeticError:
            return None
        return Number(number.value, number.exact)

    def weight(self, row: int) -> Number:
        return Number(Fraction(1)) if self.rows.weights is None else Number.typed(self.rows.weights[row])


def row_count(sheet: Sheet, rows: KeptRows, weight: float) -> Number:
    """The n of a mean."""
    if rows.weights is None:
        return Number(Fraction(rows.count))
    if rows.is_whole and rows.count <= MOST_EXACT_TERMS:
        count = add_up(map(Number.typed, rows.weights))
    else:
        count = Grain(rows.weights).number(weight) if rows.is_whole else Number.typed(weight, exact=False)
    if sheet.is_new("weights"):
        sheet.say(words("rows.weights"))
        sheet.equate(N, total(W), count)
    return count


def show_rows(sheet: Sheet, terms: RowTerms, listed: Sequence[int] | None = None) -> None:
    """The first rows and those that add the most, unless others are `listed`."""
    rows = terms.rows
    first, largest = (list(listed), []) if listed is not None else _chosen(sheet, terms)
    names = {row: rows.name(row) for row in (*first, *largest)}
    example = next((row for row in names if terms.sizes[row]), first[0])
    formula = Equation([terms.term])
    if listed is None:
        sheet.say(words("rows.example", term=formula, row=names[example]))
        _show_term(sheet, terms, example)
    if sheet.is_brief and len(first) < rows.count and not sheet.is_new("some rows"):
        return
    if largest:
        sheet.say(
            words(
                "rows.first_and_misses" if terms.is_credit else "rows.first_and_largest",
                rows=rows.count,
                first=len(first),
                largest=len(largest),
            )
        )
    elif not rows.is_whole:
        sheet.say(words("rows.first_only", rows=rows.count, first=len(first)))

    numbered = len({name.key for name in names.values()}) == 1 and len(names[example].details) == 1
    weighted = [] if rows.weights is None else ["w"]
    corner = words(f"column.{names[example].key.partition('.')[2] if numbered else 'row'}")
    is_short = isinstance(terms.term, Call | Operation) and len(formula.text("en")) <= _LONGEST_HEADER
    headers: list[Text] = [corner, *terms.headers, formula if is_short else words("column.term"), *weighted]

    def line(row: int) -> list[Text]:
        name: Text = str(*names[row].details.values()) if numbered else names[row]
        return [name, *terms.cells(row), _shown(terms, row), *(Figure(terms.weight(row)) for _ in weighted)]

    gap: list[list[Text]] = [["…", *[""] * (len(headers) - 1)]] if largest else []
    numeric = [index for index, cell in enumerate(line(first[0])) if isinstance(cell, Figure)] + [
        len(terms.headers) + 1
    ]
    sheet.add(TextTable(headers, [*map(line, first), *gap, *map(line, largest)], numeric))


def say_how_to_average(sheet: Sheet, rows: KeptRows) -> None:
    sign = [words("rows.sum_sign")] if sheet.is_new("sum sign") else []
    sheet.say(words("rows.add_and_divide" if rows.weights is None else "rows.weigh_and_divide"), *sign)


def add_rows(sheet: Sheet, terms: RowTerms, count: Number, mean: float) -> tuple[Expr, Number, Expr]:
    """The sum in symbols, its value, and that value term by term where they are few. `mean` is as measured."""
    rows = terms.rows
    name = total(_name_of(terms) if rows.weights is None else W * _name_of(terms))
    is_irrational = any(isinstance(part, Call) and part.function == "ln" for part in walk(terms.term))
    is_short = rows.count <= MOST_TERMS
    if rows.is_whole and (is_short or (rows.count * terms.parts <= MOST_EXACT_TERMS and not is_irrational)):
        values = [terms.value(row) for row in range(rows.count)]
        if all(values):
            parts = [
                value if rows.weights is None else terms.weight(row) * value
                for row, value in enumerate(values)
                if value
            ]
            summed = sheet.total(name, parts, list(map(work_out, parts)))
            return name, summed, written_sum(parts) if is_short else summed
    summed = work_out(Number.typed(mean, exact=rows.is_whole and not terms.sizes.any()) * count)
    sheet.equate(name, summed)
    return name, summed, summed


def show_trouble(sheet: Sheet, terms: RowTerms) -> None:
    """The first row whose term has no finite value."""
    for row in np.flatnonzero(~np.isfinite(terms.sizes))[:1].tolist():
        sheet.say(words("rows.trouble", row=terms.rows.name(row)))
        _show_term(sheet, terms, row)


def _show_term(sheet: Sheet, terms: RowTerms, row: int) -> None:
    sheet.equate(_name_of(terms), terms.worked(row))


def _name_of(terms: RowTerms) -> Expr:
    # A formula with cases has an equals sign of its own, which would read as a link of the chain.
    return term("row_term") if isinstance(terms.term, IfZero) else terms.term


def _chosen(sheet: Sheet, terms: RowTerms) -> tuple[list[int], list[int]]:
    rows = terms.rows
    if rows.is_whole and rows.count <= sheet.longest:
        return list(range(rows.count)), []
    first = min(sheet.longest - FEW if sheet.everything else FEW, len(terms.sizes))
    if not rows.is_whole:
        return list(range(first)), []
    with np.errstate(all="ignore"):
        shares = np.abs((terms.sizes[first:] - terms.is_credit) * (1 if rows.weights is None else rows.weights[first:]))
    shares[np.isnan(shares)] = np.inf
    largest = np.argpartition(shares, -FEW)[-FEW:]
    return list(range(first)), (first + largest[np.lexsort((largest, -shares[largest]))]).tolist()


def _shown(terms: RowTerms, row: int) -> Text:
    try:
        number = work_out(terms.worked(row))
    except ArithmeticError as error:
        return "∞" if isinstance(error, Infinite) and terms.sizes[row] == np.inf else "—"
    return Figure(Number(number.value, number.exact))
