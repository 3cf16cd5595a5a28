"""A regression's sheets: each row's terms, the sums that the metrics are made of, and the errors in bands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tallymark.analysis import Regression
from tallymark.catalogue.definitions import BIAS, MEAN_TRUTH, MSE, VARIANCE, of_kind
from tallymark.catalogue.kinds import Y_HAT, RegressionMetric, Y
from tallymark.catalogue.measures.quantities import variables_in
from tallymark.core.arrays import Floats
from tallymark.core.formula import Aggregate, Call, Expr, aggregates, write
from tallymark.core.formula.tree import rewritten, walk
from tallymark.core.options import MOST_ROWS_IN_WORKBOOK
from tallymark.core.text import Message
from tallymark.output.workbook import charts, styles
from tallymark.output.workbook.book import LARGEST, Book, words
from tallymark.output.workbook.cases import too_many_rows
from tallymark.output.workbook.formulas import (
    NOTHING,
    Formula,
    Operand,
    call,
    choose,
    first_equal,
    from_expression,
    how_many,
    if_error,
    index,
    is_number,
    lifted,
    of_each,
    of_range,
    sum_by,
    sum_product,
    total,
)
from tallymark.output.workbook.order import Order
from tallymark.output.workbook.probabilities import has_every_row, mean_of
from tallymark.output.workbook.results import Sources, add_results, regression_formula
from tallymark.output.workbook.row_checks import Rows
from tallymark.output.workbook.sheets import Block, CellTable
from tallymark.output.workbook.spare_rows import SpareRows
from tallymark.present.forecasts import meaning_of_variable
from tallymark.present.summary import chosen_metrics
from tallymark.tasks.kept_rows import MOST_KEPT_NUMBERS

# The middle band is that of no error.
_BANDS = range(-7, 8)
# The bands reach at most so many mean absolute errors from 0, and the outermost ones take in whatever lies beyond.
_MOST_MEAN_ERRORS = 5
# Weights such as 0.1 + 0.2 against 0.3 divide evenly, though not in floats.
_SLACK = 1e-12
# The one value that every program leaves off a chart.
_NO_DOT = Formula("NA()", np.nan)
(_MEAN_ERROR,) = aggregates(BIAS.expression)


@dataclass(frozen=True, eq=False)
class Pairs:
    truth: Floats
    predicted: Floats
    amounts: Floats | None
    # The further columns, by their variables.
    further: Mapping[Expr, Floats] = field(default_factory=dict)


def pairs_of(result: Regression) -> tuple[Pairs | None, list[Message]]:
    """The rows or, past the limit, their distinct pairs of values if those are few; and what to say of it."""
    rows = result.rows
    if rows is None:
        return None, [words("held.tally")]
    if rows.is_whole and rows.count <= MOST_ROWS_IN_WORKBOOK:
        needed = variables_in(metric.expression for metric in _measured(result))
        further = {variable: rows.quantities[variable] for variable in needed if variable not in (Y, Y_HAT)}
        return Pairs(rows.truth, rows.model[0], rows.weights, further), []
    limit = too_many_rows(rows.count)
    if not rows.is_whole:
        return None, [limit, words("held.sums", limit=MOST_KEPT_NUMBERS)]
    distinct, indices = np.unique(rows.truth + 1j * rows.model[0].astype(np.float64), return_inverse=True)
    if len(distinct) > MOST_ROWS_IN_WORKBOOK or rows.further:
        return None, [limit, words("held.error_bands")]
    return Pairs(distinct.real, distinct.imag, np.bincount(indices, rows.weights) + 0.0), [limit, words("held.groups")]


def _measured(result: Regression) -> list[RegressionMetric]:
    return [each for each in of_kind(RegressionMetric, result.metrics.values()) if each.name in result.measured.overall]


def _header(result: Regression, variable: Expr) -> Message:
    return Message("forecast.header", symbol=write(variable, "en"), meaning=meaning_of_variable(result, variable))


class _Terms:
    """The data sheet, with a column for each term that some sum needs."""

    def __init__(self, book: Book, result: Regression, pairs: Pairs) -> None:
        if not book.has_room:
            book.sheets["data"].say(*book.notes, words("about.values"))
        rows = (SpareRows if book.has_room else Rows)(book, len(pairs.truth))
        self.truth = rows.add_numbers("truth", words("column.true_value"), pairs.truth)
        self.predicted = rows.add_numbers("predicted", words("column.predicted_value"), pairs.predicted)
        further = {
            variable: rows.add_numbers(None, _header(result, variable), values)
            for variable, values in pairs.further.items()
        }
        for side in (self.truth, self.predicted, *further.values()):
            rows.require(is_number(side.each), "not_number")
        rows.add_amounts(result, pairs.amounts)
        self.book, self.table, self.counted = book, rows.table, rows.close_inputs()
        self.is_weighted = pairs.amounts is not None
        self.known: dict[Expr, Formula] = {Y: self.truth.each, Y_HAT: self.predicted.each}
        self.known |= {variable: column.each for variable, column in further.items()}
        self._columns: dict[Expr, Block] = {}
        # The sum behind each mean and each variance.
        self.sums: dict[Expr, Formula] = {}

    def column(self, term: Expr) -> Block:
        if term not in self._columns:
            book = self.book
            value = choose(self.counted.each > 0, book.or_undefined(from_expression(term, self.known)), NOTHING)
            header, sizes = write(term, book.lang), np.abs(value.value[np.isfinite(value.value)])
            look = book.amount_style(float(np.median(sizes) or sizes.max()) if len(sizes) else None)
            self._columns[term] = self.table.add(header, value, look, max(13, len(header) * 0.9))
        return self._columns[term]

    def aggregate(self, part: Aggregate) -> Formula:
        terms = self.column(part.term)
        if part.how == "variance":
            deviations = self.column(Call("square", part.term - Aggregate("mean", part.term)))
            # The mean of equal numbers may be off by a rounding error, yet their variance must be 0.
            is_constant = of_range("MAX", terms.all).equals(of_range("MIN", terms.all))
            value = choose(is_constant, 0, mean_of(deviations, self.counted))
            terms = deviations
            self.sums[part] = choose(is_constant, 0, sum_product(self.counted.all, terms.all))
        elif part.how == "median" and self.is_weighted:
            value = self._weighted_median(terms)
        else:
            value = mean_of(terms, self.counted) if part.how == "mean" else of_range(part.how.upper(), terms.all)
        if part.how == "mean":
            self.sums[part] = sum_product(self.counted.all, terms.all)
        return self.book.shown(self.book.or_undefined(value, has_every_row(terms, self.counted)))

    def _weighted_median(self, terms: Block) -> Formula:
        order = Order(self.book, "median", terms)
        table = order.table
        sums = table.add_running_sum(words("column.weight_so_far"), index(self.counted.all, order.row))
        in_order = table.add(words("column.value"), order.value).all
        half = sums.at(table.size - 1) / 2
        first, last = how_many(sums.all < half * (1 - _SLACK)), how_many(sums.all <= half * (1 + _SLACK))
        return (index(in_order, first + 1) + index(in_order, last + 1)) / 2


def write_regression(book: Book, result: Regression, pairs: Pairs | None) -> Sources:
    sheet, metrics = book.sheets["errors"], _measured(result)
    quantities = (guard.quantity for metric in metrics for guard in metric.guards)
    parts = aggregates(_MEAN_ERROR, *(metric.expression for metric in metrics), *quantities)
    # A variance is taken about the mean, which must stand before it.
    needed = ([Aggregate("mean", part.term), part] if part.how == "variance" else [part] for part in parts)
    parts = tuple(dict.fromkeys(part for group in needed for part in group))
    terms = _Terms(book, result, pairs) if pairs else None

    sheet.say(*([] if terms else book.notes), words("about.errors"))
    table, sums = CellTable(sheet, len(parts), sheet.row), dict[Expr, Formula]()
    table.add(words("column.sum"), [write(part, book.lang) for part in parts], styles.WORDS, 58)
    table.add(words("column.value"), [""] * len(parts), width=18)
    for row, part in enumerate(parts, table.top):
        exported = result.aggregates.get(part)
        fixed = exported if exported is not None and abs(exported) < LARGEST else words("undefined")
        look = styles.RULED | book.amount_style(exported) | ({} if terms else styles.FIXED)
        cell = sheet.put(row, 1, terms.aggregate(part) if terms else fixed, look)
        cell.refine(look)
        sums[part] = cell.all
        if terms:
            terms.known[part] = cell.all
    if terms:
        guess = _add_no_model(book, result, terms, sums) if book.has_room else {}
        sources = Sources(book, aggregates=sums, sums=terms.sums, cases=total(terms.counted.all), guess=guess)
    else:
        before_division: dict[Expr, Formula] = {
            part: sums[part] * result.total for part in parts if part.how in ("mean", "variance")
        }
        sources = Sources(book, aggregates=sums, sums=before_division, cases=lifted(result.total))
    add_results(sources, result)

    top = table.top + table.size + 1
    if terms:
        _add_live_charts(book, terms, top)
    elif result.rows and result.rows.is_whole:
        _add_fixed_bands(book, top, result.rows.model[0].astype(np.float64) - result.rows.truth, result.rows.weights)
    charts.stack(sheet, table.header_row, table.right + 1, book.charts)
    return sources


def _add_no_model(book: Book, result: Regression, terms: _Terms, own: dict[Expr, Formula]) -> dict[str, Formula]:
    """The main metrics for always predicting the mean, and the error of always predicting the median."""

    def add(part: Aggregate) -> Formula:
        terms.known[part] = book.step(write(part, book.lang), terms.aggregate(part))
        return terms.known[part]

    known = {part: cell for part, cell in own.items() if Y_HAT not in walk(part)}
    known |= {BIAS.expression: lifted(0), MSE.expression: own[VARIANCE]}
    # With no model, a quantile is not answered by the mean, so it keeps the value that it had.
    for metric in (
        each for each in of_kind(RegressionMetric, chosen_metrics(result, result.metrics)) if not each.further
    ):
        for part in aggregates(metric.expression, *(guard.quantity for guard in metric.guards)):
            if part not in known:
                term = rewritten(part.term, lambda each: MEAN_TRUTH if each == Y_HAT else None)
                known[part] = add(Aggregate(part.how, term))
        book.no_model[metric.name] = regression_formula(book, metric, known)
    median = Aggregate("median", Y)
    return {"mean": own[MEAN_TRUTH], "median": add(median), "by_median": add(Aggregate("mean", abs(median - Y)))}


def _add_live_charts(book: Book, terms: _Terms, top: int) -> None:
    sides = [terms.column(side).all for side in (Y, Y_HAT)]
    values = np.concatenate([side.value for side in sides])
    limits = [call("MIN", np.nanmin(values), *sides), call("MAX", np.nanmax(values), *sides)]
    ends = book.working_table(words("table.diagonal"), 2).add(words("column.value"), limits, width=22)
    dots = _add_dots(book, terms) if book.has_room else (terms.truth, terms.predicted)
    book.charts.append(partial(charts.predicted_against_truth, book, *dots, ends))

    errors = terms.column(_MEAN_ERROR.term)
    sizes = terms.column(abs(_MEAN_ERROR.term))
    largest, mean = of_range("MAX", sizes.all), mean_of(sizes, terms.counted)
    scale = book.working_table(words("table.bands"), 1)
    width = scale.add(words("column.band_width"), [_band_width(largest, mean)], width=22).at(0)
    band = _whole(errors.each / width + 0.5)
    band = call("MEDIAN", band.value.clip(_BANDS[0], _BANDS[-1]), _BANDS[0], band, _BANDS[-1])
    numbers = terms.table.add(words("column.band"), if_error(band, NOTHING))
    amounts = [book.shown(sum_by(numbers.all, lifted(step), terms.counted.all)) for step in _BANDS]
    _add_bands(book, [width * step for step in _BANDS], amounts, top, {})


def _add_dots(book: Book, terms: _Terms) -> tuple[Block, Block]:
    """A chart would draw an empty row at 0, so such a row repeats a dot that is there anyway."""
    counted = terms.counted
    drawn = book.step(words("step.drawn_row"), first_equal(of_range("MAX", counted.all), counted.all))

    def add(key: str, side: Block) -> Block:
        dot = choose(book.is_sound, choose(counted.each > 0, side.each, index(side.all, drawn)), _NO_DOT)
        column = terms.table.add(words(f"column.{key}"), dot, width=14)
        column.highlight(f"{counted.first_cell}=0", styles.UNSEEN)
        return column

    return add("dot_truth", terms.truth), add("dot_predicted", terms.predicted)


def _add_fixed_bands(book: Book, top: int, errors: Floats, weights: Floats | None) -> None:
    if (largest := float(np.abs(errors).max())) < LARGEST:
        width = float(_band_width(lifted(largest), lifted(np.average(np.abs(errors), weights=weights))).value)
        bands = np.floor(errors / width + 0.5).clip(_BANDS[0], _BANDS[-1])
        counts = np.bincount(bands.astype(np.int64) - _BANDS[0], weights, len(_BANDS))
        _add_bands(book, [width * step for step in _BANDS], counts.tolist(), top, styles.FIXED)


def _add_bands(
    book: Book, middles: Sequence[Operand], amounts: Sequence[Operand], top: int, look: styles.Style
) -> None:
    table = CellTable(book.sheets["errors"], len(_BANDS), top)
    across = table.add(words("column.band_middle"), middles, styles.NUMBER | look)
    up = table.add(words("column.amount"), amounts, styles.COUNT | look)
    book.charts.append(partial(charts.error_bands, book, across, up))


def _band_width(largest: Formula, mean: Formula) -> Formula:
    """A round number, with which the bands reach the largest error, unless that would put the rest in one band."""
    far = _MOST_MEAN_ERRORS * mean
    least = call("MIN", np.minimum(largest.value, far.value), largest, far) / (_BANDS[-1] + 0.5)
    power = _whole(of_each("LOG10", least))
    unit = call("POWER", 10.0**power.value, 10, power) / 2
    return if_error((_whole(least / unit) + 1) * unit, 1)


def _whole(number: Formula) -> Formula:
    """A hair under a whole number, programs differ on INT."""
    return of_each("INT", number + 1e-9)
