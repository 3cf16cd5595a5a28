"""The data sheet of a classification: each row's inputs, and its true and predicted classes as numbers."""

from dataclasses import dataclass

import numpy as np

from tallymark.analysis import Classification
from tallymark.data.roles.probabilities import SUM_TOLERANCE
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.cases import Cases
from tallymark.output.workbook.formulas import (
    NOTHING,
    Formula,
    all_of,
    call,
    choose,
    first_equal,
    index,
    is_number,
    of_each,
    of_range,
    quoted,
    sum_product,
    total,
)
from tallymark.output.workbook.labels import Spellings, label_width, short_names
from tallymark.output.workbook.row_checks import Rows
from tallymark.output.workbook.sheets import Block, CellTable, side_by_side


@dataclass(frozen=True, eq=False)
class Data:
    table: CellTable
    # Each class's number by its place, and the columns of those numbers.
    numbers: list[int]
    truth: Block
    predicted: Block | None
    counted: Block
    # By the index of the class.
    scores: dict[int, Block]
    # With class probabilities: all their columns, and over each the number of its class.
    probabilities: Block | None
    column_classes: Formula | None
    own_probability: Block | None
    # Where low scores are the positive ones: the score with the other sign, by which the rows are ranked.
    negated: Block | None


def write_data(book: Book, result: Classification, cases: Cases) -> Data:
    sheet, spellings = book.sheets["data"], Spellings(book, result.classes)
    has_probabilities = len(cases.scored) > 1
    sheet.say(*book.notes, *([] if cases.form == "bands" else [words("about.data")]))
    sheet.row += has_probabilities
    rows = Rows(book, len(cases.truth), is_editable=cases.form != "bands")

    sides = {"truth": cases.truth} | ({} if cases.predicted is None else {"predicted": cases.predicted})
    labels = {}
    for side, indices in sides.items():
        names = [spellings.names[place] for place in indices.tolist()]
        labels[side] = rows.add_input(side, words(f"column.{side}"), names, styles.LABEL, label_width(spellings.names))
        spellings.offer(labels[side])
    scores = _add_scores(book, rows, cases, result)
    rows.add_amounts(result, cases.amounts)
    numbers = {
        side: rows.table.add(words(f"column.{side}_number"), spellings.number_of(labels[side], indices))
        for side, indices in sides.items()
    }
    for column in numbers.values():
        rows.require(column.each >= spellings.numbers[0], "unknown_label")
    truth, predicted = numbers["truth"], numbers.get("predicted")
    probabilities, column_classes = (
        _check_probabilities(book, rows, {spellings.numbers[place]: column for place, column in scores.items()}, truth)
        if has_probabilities
        else (None, None)
    )
    counted = rows.close_inputs()

    positive, guess, negated = result.classes.positive, None, None
    if positive is not None and result.classes.is_reversed:
        score = scores[positive].each
        negated = rows.table.add(words("column.negated"), choose(is_number(score), -score, NOTHING), width=14)
    if book.threshold is not None and positive is not None:
        reaches = _reaches(scores[positive].each, book.threshold, result)
        flagged = choose(reaches, spellings.numbers[positive], spellings.numbers[1 - positive])
        guess = choose(all_of(counted.each > 0, is_number(book.threshold)), flagged, NOTHING)
    elif predicted is None and probabilities and column_classes:
        likeliest = first_equal(of_range("MAX", probabilities.each), probabilities.each)
        guess = choose(counted.each > 0, index(column_classes, likeliest), NOTHING)
    if guess:
        predicted = rows.table.add(words("column.predicted_number"), guess)
    if predicted:
        outcome = _outcome(book, truth.each, predicted.each, None if positive is None else spellings.numbers[positive])
        is_known = all_of(counted.each > 0, is_number(predicted.each))
        outcomes = rows.table.add(words("column.outcome"), choose(is_known, outcome, NOTHING), styles.CENTRE)
        mistakes = ",".join(
            f"{outcomes.first_cell}={word.text}" for word in (quoted("FP"), quoted("FN"), book.text("wrong"))
        )
        outcomes.highlight(f"OR({mistakes})", {"font_color": styles.ORANGE, "bold": True})
    own = None
    if probabilities and column_classes:
        cells, own_place = probabilities.each, first_equal(truth.each, column_classes)
        found = call(
            "INDEX", cells.value[np.arange(rows.table.size), own_place.value.astype(np.int64) - 1], cells, own_place
        )
        own = rows.table.add(words("column.own_probability"), choose(counted.each > 0, found, NOTHING), width=16)
    return Data(
        rows.table, spellings.numbers, truth, predicted, counted, scores, probabilities, column_classes, own, negated
    )


def _reaches(scores: Formula, threshold: Formula, result: Classification) -> Formula:
    return scores <= threshold if result.classes.is_reversed else scores >= threshold


def _add_scores(book: Book, rows: Rows, cases: Cases, result: Classification) -> dict[int, Block]:
    if len(cases.scored) != 1:
        names = short_names(result.classes)
        return {
            index: rows.add_numbers(None, words("column.probability", label=names[index]), line)
            for index, line in zip(cases.scored, cases.scores, strict=True)
        }
    lines = 0 - cases.scores if result.classes.is_reversed else cases.scores
    title = words(result.worded("column.band_start") if cases.form == "bands" else "column.score")
    scores = rows.add_numbers("score", title, lines[0])
    rows.require(is_number(scores.each), "not_number")
    if cases.form == "bands":
        highest = rows.add_numbers(None, words(result.worded("column.band_highest")), lines[1])
        if book.threshold is not None:
            ends = [_reaches(end.all, book.threshold, result) for end in (scores, highest)]
            cut = sum_product((1 - ends[0]) * ends[1])
            warning = choose(cut > 0, book.text("threshold.cuts_band"), NOTHING)
            book.threshold_warning = choose(is_number(book.threshold), warning, book.threshold_warning)
    return {cases.scored[0]: scores}


def _check_probabilities(book: Book, rows: Rows, scores: dict[int, Block], truth: Block) -> tuple[Block, Formula]:
    """`scores` is by the number of the class."""
    block, sheet, over = side_by_side(list(scores.values())), rows.table.sheet, rows.table.header_row - 1
    book.named("input_probabilities", block)
    sheet.put(over, block.left - 1, words("column.class_number"), styles.NOTE | styles.RIGHT)
    for number, column in scores.items():
        sheet.put(over, column.left, number, styles.NOTE | styles.RIGHT)
    classes = Block(sheet, over, block.left, np.array([list(scores)], float)).all
    cells = block.each
    rows.require(of_range("COUNT", cells).equals(len(scores)), "not_number")
    rows.require(all_of(of_range("MIN", cells) >= 0, of_range("MAX", cells) <= 1), "not_probability")
    rows.require(of_each("ABS", total(cells) - 1) <= SUM_TOLERANCE, "bad_sum")
    rows.require(is_number(first_equal(truth.each, classes)), "no_column")
    return block, classes


def _outcome(book: Book, truth: Formula, predicted: Formula, positive: int | None) -> Formula:
    if positive is None:
        return choose(truth.equals(predicted), book.text("right"), book.text("wrong"))
    if_true, if_not = (choose(predicted.equals(positive), *map(quoted, pair)) for pair in (("TP", "FN"), ("FP", "TN")))
    return choose(truth.equals(positive), if_true, if_not)
