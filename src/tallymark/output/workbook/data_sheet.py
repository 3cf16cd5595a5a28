"""The data sheet of a classification: each row's inputs, and its true and predicted classes as numbers."""

from dataclasses import dataclass, field

import numpy as np

from tallymark.analysis import Classification
from tallymark.data.roles.probabilities import SUM_TOLERANCE
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.cases import Cases
from tallymark.output.workbook.class_list import ClassList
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
from tallymark.output.workbook.labels import Labels, shown_names
from tallymark.output.workbook.row_checks import Rows
from tallymark.output.workbook.sheets import Block, CellTable, side_by_side
from tallymark.output.workbook.spare_rows import SpareRows


@dataclass(frozen=True, eq=False)
class Data:
    table: CellTable
    labels: Labels
    # The numbers of each row's classes.
    truth: Block
    predicted: Block | None
    counted: Block
    # By the index of the class.
    scores: dict[int, Block]
    # With class probabilities: all their columns, and over each the number of its class.
    probabilities: Block | None
    column_classes: Formula | None
    # Where such a column may be empty: over each, 1 if it is in use.
    used_columns: Formula | None
    own_probability: Block | None
    # Where low scores are the positive ones: the score with the other sign, by which the rows are ranked.
    negated: Block | None
    # For each outcome that is priced by a column: its sum over the rows that have the outcome, and over its class.
    price_sums: dict[str, tuple[Formula, Formula]]
    # The column of each metric that is a mean over the rows, by the metric's name.
    terms: dict[str, Block] = field(default_factory=dict)

    @property
    def numbers(self) -> list[int]:
        """Each class's number, by its place."""
        return self.labels.numbers


def write_data(book: Book, result: Classification, cases: Cases, labels: Labels) -> Data:
    has_probabilities = len(cases.scored) > 1
    rows = _start_rows(book, cases, has_probabilities)
    sides = {"truth": cases.truth} | ({} if cases.predicted is None else {"predicted": cases.predicted})
    texts, typed = shown_names(result.classes), {}
    for side, indices in sides.items():
        typed[side] = rows.add_labels(
            side, words(f"column.{side}"), [texts[place] for place in indices.tolist()], labels
        )
    scores = _add_probabilities(rows, cases, labels) if has_probabilities else _add_score(book, rows, cases, result)
    prices = {outcome: _add_prices(rows, result, cases, outcome) for outcome in cases.prices}
    rows.add_amounts(result, cases.amounts)
    numbers = {side: _add_class_numbers(book, rows, side, names, labels) for side, names in typed.items()}
    truth, predicted = numbers["truth"], numbers.get("predicted")
    probabilities, column_classes = (
        _check_probabilities(rows, scores, truth, labels) if has_probabilities else (None, None)
    )
    counted = rows.close_inputs()

    positive, guess, negated = result.classes.positive, None, None
    if positive is not None and result.classes.is_reversed:
        score = scores[positive].each
        negated = rows.table.add(words("column.negated"), choose(is_number(score), -score, NOTHING), width=14)
    if book.threshold is not None and positive is not None:
        reaches = _reaches(scores[positive].each, book.threshold, result)
        flagged = choose(reaches, labels.numbers[positive], labels.numbers[1 - positive])
        guess = choose(all_of(counted.each > 0, is_number(book.threshold)), flagged, NOTHING)
    elif predicted is None and probabilities and column_classes:
        likeliest = first_equal(of_range("MAX", probabilities.each), probabilities.each)
        guess = choose(counted.each > 0, index(column_classes, likeliest), NOTHING)
    if guess:
        predicted = rows.table.add(words("column.predicted_number"), guess)
    if predicted:
        outcome = _outcome(book, truth.each, predicted.each, None if positive is None else labels.numbers[positive])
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
    columns = probabilities, column_classes, rows.used_columns
    sums = {}
    if predicted and positive is not None:
        for name, column in prices.items():
            is_own = _is_class(truth.each, labels.numbers[positive], name in ("tp", "fn"))
            at_stake = choose(counted.each > 0, choose(is_own, column.each * counted.each, 0), 0)
            stakes = rows.table.add(words("column.at_stake", outcome=name.upper()), at_stake, width=16)
            has_outcome = _is_class(predicted.each, labels.numbers[positive], name in ("tp", "fp"))
            incurred = choose(is_number(predicted.each), choose(has_outcome, stakes.each, 0), 0)
            charged = rows.table.add(words("column.charged", outcome=name.upper()), incurred, width=16)
            sums[name] = total(charged.all), total(stakes.all)
    return Data(rows.table, labels, truth, predicted, counted, scores, *columns, own, negated, sums)


def _add_prices(rows: Rows, result: Classification, cases: Cases, outcome: str) -> Block:
    assert result.prices
    key = "column.row_price" if cases.form == "rows" else "column.mean_price"
    header = words(key, outcome=outcome.upper(), column=result.prices.columns[outcome])
    prices = rows.add_numbers(f"price_{outcome}", header, cases.prices[outcome])
    rows.require(is_number(prices.each), "not_number")
    return prices


def _is_class(numbers: Formula, positive: int, is_positive: bool) -> Formula:
    return numbers.equals(positive) if is_positive else numbers.differs(positive)


def _start_rows(book: Book, cases: Cases, has_probabilities: bool) -> Rows:
    if book.has_room:
        return SpareRows(book, len(cases.truth), rows_over_headers=2 * has_probabilities)
    sheet = book.sheets["data"]
    sheet.say(*book.notes, *([] if cases.form == "bands" else [words("about.data")]))
    sheet.row += has_probabilities
    return Rows(book, len(cases.truth), is_editable=cases.form != "bands")


def _add_class_numbers(book: Book, rows: Rows, side: str, names: Block, labels: Labels) -> Block:
    number, least = labels.number_of(names), labels.numbers[0]
    # In pasted data nobody has yet put the sign of invalid answers in their place.
    takes_any = book.has_room and side == "predicted" and labels.invalid is not None
    if takes_any:
        number = choose(number < least, labels.numbers[-1], number)
    numbers = rows.table.add(words(f"column.{side}_number"), number)
    if not takes_any:
        rows.require_class(names, numbers, least)
    return numbers


def _reaches(scores: Formula, threshold: Formula, result: Classification) -> Formula:
    return scores <= threshold if result.classes.is_reversed else scores >= threshold


def _add_probabilities(rows: Rows, cases: Cases, labels: Labels) -> dict[int, Block]:
    """In a list of classes, those that have no probabilities yet get empty columns."""
    others = (
        [place for place in range(labels.room) if place not in cases.scored] if isinstance(labels, ClassList) else []
    )
    places, lines = (
        [*cases.scored, *others],
        np.vstack([cases.scores, np.full((len(others), len(cases.truth)), np.nan)]),
    )
    headers = [labels.caption("column.probability", place) for place in places]
    return dict(zip(places, rows.add_probabilities(headers, lines), strict=True))


def _add_score(book: Book, rows: Rows, cases: Cases, result: Classification) -> dict[int, Block]:
    if not cases.scored:
        return {}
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


def _check_probabilities(rows: Rows, scores: dict[int, Block], truth: Block, labels: Labels) -> tuple[Block, Formula]:
    block, sheet, over = side_by_side(list(scores.values())), rows.table.sheet, rows.table.header_row - 1
    sheet.put(over, block.left - 1, words("column.class_number"), styles.NOTE | styles.RIGHT)
    numbers = [labels.numbers[place] for place in scores]
    for number, column in zip(numbers, scores.values(), strict=True):
        sheet.put(over, column.left, number, styles.NOTE | styles.RIGHT)
    classes = Block(sheet, over, block.left, np.array([numbers], float)).all
    cells = block.each
    rows.require(of_range("COUNT", cells).equals(len(scores)), "not_number")
    rows.require(all_of(of_range("MIN", cells) >= 0, of_range("MAX", cells) <= 1), "not_probability")
    rows.require(of_each("ABS", total(cells) - 1) <= SUM_TOLERANCE, "bad_sum")
    own_place = first_equal(truth.each, classes)
    if rows.used_columns and isinstance(labels, ClassList):
        labels.require_owners(rows.used_columns, list(scores))
    rows.require(index(rows.used_columns, own_place) > 0 if rows.used_columns else is_number(own_place), "no_column")
    return block, classes


def _outcome(book: Book, truth: Formula, predicted: Formula, positive: int | None) -> Formula:
    if positive is None:
        return choose(truth.equals(predicted), book.text("right"), book.text("wrong"))
    if_true, if_not = (choose(predicted.equals(positive), *map(quoted, pair)) for pair in (("TP", "FN"), ("FP", "TN")))
    return choose(truth.equals(positive), if_true, if_not)
