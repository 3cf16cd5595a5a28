"""The metrics of probabilities: mean losses, top-2 accuracy, and each class's ROC-AUC."""

import numpy as np

from tallymark.catalogue.kinds import LossMetric, P, TopTwo, Y
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.data_sheet import Data
from tallymark.output.workbook.formulas import (
    NOTHING,
    Formula,
    all_of,
    call,
    choose,
    first_equal,
    from_expression,
    how_many,
    if_error,
    index,
    lifted,
    of_range,
    quoted,
    sum_by,
    sum_product,
    total,
)
from tallymark.output.workbook.order import Order
from tallymark.output.workbook.sheets import Block


def mean_loss(book: Book, data: Data, loss: LossMetric, positive: int | None) -> Formula:
    """The data sheet gets a column of each row's loss."""
    counted, infinite = data.counted, quoted("∞")
    # The one way for a loss to fail on a probability is the logarithm of 0.
    term = if_error(_loss_term(loss, data, positive), infinite)
    outside = None
    if not data.probabilities:
        (scores,) = data.scores.values()
        term = choose(all_of(scores.each >= 0, scores.each <= 1), term, book.undefined)
        outside = sum_product((counted.all > 0) * ((scores.all < 0) + (scores.all > 1)))
    terms = data.table.add(loss.words("title"), choose(counted.each > 0, term, NOTHING), styles.DECIMAL, 14)
    data.terms[loss.name] = terms
    mean = choose(has_every_row(terms, counted), mean_of(terms, counted), infinite)
    return book.shown(choose(outside > 0, book.undefined, mean) if outside else mean)


def top_two_share(book: Book, data: Data, metric: TopTwo) -> Formula | None:
    """The data sheet gets a column of each row's credit, if it has a probability for each class."""
    if not (data.probabilities and data.own_probability):
        return None
    cells, chance = data.probabilities.each, data.own_probability.each.across()
    left, is_level = 2 - how_many(cells > chance), cells.equals(chance)
    level = sum_product(is_level * data.used_columns) if data.used_columns else how_many(is_level)
    hit = call("MEDIAN", np.clip((left / level).value, 0, 1), 0, left / level, 1)
    hits = data.table.add(metric.words("title"), choose(data.counted.each > 0, hit, NOTHING), width=16)
    data.terms[metric.name] = hits
    return book.shown(mean_of(hits, data.counted))


def mean_of(terms: Block, counted: Block) -> Formula:
    return sum_product(counted.all, terms.all) / total(counted.all)


def has_every_row(terms: Block, counted: Block) -> Formula:
    """A sum would pass over a word in silence."""
    return of_range("COUNT", terms.all).equals(how_many(counted.all > 0))


def _loss_term(loss: LossMetric, data: Data, positive: int | None) -> Formula:
    """The cases of `from_scores.loss_terms`, for a row of either class."""
    two_classes, truth, own = len(data.scores) <= 2, data.truth.each, data.own_probability
    if positive in data.scores and (not own or (loss.every_column and two_classes)):
        chance = data.scores[positive].each
        terms = (
            from_expression(loss.term, {P: chance, Y: outcome}) for outcome in ((0, 1) if data.negated else (1, 0))
        )
        return choose(truth.equals(data.numbers[positive]), *terms)
    assert own
    if not loss.every_column:
        return from_expression(loss.term, {P: own.each, Y: 1})
    assert data.probabilities
    assert data.column_classes
    outcomes = data.column_classes.equals(truth.across()) * 1
    summed = sum_product(from_expression(loss.term, {P: data.probabilities.each, Y: outcomes}))
    return summed / halving(data)


def halving(data: Data) -> Formula:
    """A loss that is summed over the columns of two classes counts each row's error twice."""
    return (
        choose(total(data.used_columns) <= 2, 2, 1) if data.used_columns else lifted(2 if len(data.scores) <= 2 else 1)
    )


def class_areas(book: Book, data: Data) -> tuple[dict[int, Formula], Formula]:
    """Each class's ROC-AUC against the rest, by the class's index, and the mean area over pairs of classes.

    One sort serves every class: that of the rows by their class, and then by the probability that it was given.
    """
    assert data.own_probability
    counted, truth, labels = data.counted.all, data.truth.all, data.labels
    classes = book.working_table(words("table.class_areas"), len(labels.names))
    numbers = classes.add(words("column.class_number"), data.numbers)
    sizes = classes.add(words("column.size"), sum_by(truth, numbers.each, counted))
    later = classes.reserve(2)

    order = Order(book, "class_order", data.own_probability, data.truth)
    table = order.table
    sums = table.add_running_sum(words("column.weight_so_far"), index(counted, order.row))
    starts = later.add(words("column.size_before"), [order.through_rank(sums, number, 0) for number in data.numbers])
    share = if_error(data.counted.each / index(sizes.all, first_equal(data.truth.each, numbers.all)), 0)
    shares = table.add(words("column.share_of_class"), share, width=14).all
    areas, others = {}, how_many(sizes.all > 0) - 1
    against_each: list[Formula | str] = [""] * len(labels.names)
    for place, scores in data.scores.items():
        number = data.numbers[place]
        rank = table.add(labels.caption("column.rank", place), order.rank_of(scores.each), width=16).each
        tied = if_error(order.is_tied(scores.each, rank), 0)
        at_least, above = (order.through_rank(sums, number, last) for last in (rank, rank - tied))
        ahead = table.add(
            labels.caption("column.ahead", place), (at_least + above) / 2 - starts.at(place), width=20
        ).all
        is_other, size = truth.differs(number), sizes.at(place)
        area = sum_product(ahead, counted * is_other) / (size * sum_product(counted * is_other))
        areas[place] = book.shown(book.or_undefined(area))
        against_each[place] = book.or_undefined(sum_product(ahead, shares * is_other) / (size * others))
    means = later.add(words("column.area_against_each"), against_each, styles.DECIMAL, 18).all
    return areas, book.shown(book.or_undefined(total(means) / of_range("COUNT", means)))
