"""The lines that open the summary: the title, the conclusion, the premises and the warnings.

With spare rows they are the report's own only until an input changes. Plainer ones, made of formulas, then take over.
"""

from collections.abc import Iterator, Mapping, Sequence

from tallymark.analysis import Classification, Evaluation
from tallymark.catalogue.cost import COST
from tallymark.catalogue.definitions import ACCURACY, BIAS, MAE, RECALL, ROC_AUC, SELECTION_RATE
from tallymark.catalogue.kinds import FN, FP, TP
from tallymark.core.text import Message
from tallymark.output.workbook import styles
from tallymark.output.workbook.book import Book, words
from tallymark.output.workbook.class_list import ClassList
from tallymark.output.workbook.class_sheet import ClassSheet
from tallymark.output.workbook.formulas import (
    NOTHING,
    Formula,
    any_of,
    choose,
    first_equal,
    if_error,
    index,
    is_number,
    of_each,
    of_range,
    total,
)
from tallymark.output.workbook.metric_sheet import MetricCells
from tallymark.output.workbook.results import Sources
from tallymark.output.workbook.sentences import amount, as_formula, paragraph
from tallymark.present.conclusion import conclusion
from tallymark.present.document import Text, joined_words
from tallymark.present.frame import subtitle, title
from tallymark.present.provenance import premises
from tallymark.present.summary import shown_notices

# The guide, the subtitle, the conclusion, the premises and the warnings.
ROWS_OF_LIVE_OPENING = 5
# A difference under this share is the rounding of floats.
_ROUNDING = 1e-12

Cells = Mapping[str, MetricCells]


def write_opening(book: Book, result: Evaluation) -> None:
    sheet = book.summary
    sheet.put(0, 0, title(result), styles.TITLE)
    sheet.line(subtitle(result), styles.QUIET)
    sheet.say(*conclusion(result), style=styles.CONCLUSION)
    sheet.say(*premises(result))
    for notice in shown_notices(result, everything=False):
        sheet.say(notice.message, style=styles.WARNING)


def write_live_opening(sources: Sources, result: Evaluation, cells: Cells) -> None:
    book, classes = sources.book, sources.classes
    sheet, data, room = book.summary, words("sheet.data"), book.room_for_rows

    def dated(original: Sequence[Text], later: Formula | Text) -> Formula | Text:
        return book.dated(joined_words(original, book.lang), later, of_settings=True)

    sheet.put(0, 0, book.dated(title(result), Message("report.heading.evaluate")), styles.TITLE)
    label = classes.labels.positive_name if classes else None
    guide = [words("guide.rows", sheet=data, room=room)]
    if classes:
        key = "classes" if label is None else "classes_and_positive"
        guide.append(words(f"guide.{key}", sheet=words("sheet.class_list")))
    sheet.say(*guide, words("guide.end"), style=styles.GUIDE)
    assert book.row_count
    rows = book.text("live.rows", sheet=data, rows=amount(book.row_count, book.lang), room=room)
    sheet.line(book.dated(subtitle(result), choose(book.is_sound, rows, NOTHING)), styles.QUIET)

    sentences = _about_classes(sources, classes, cells) if classes else _about_errors(sources, cells)
    # A sentence whose numbers are undefined is left out.
    steps = [
        book.step(words("step.sentence"), choose(book.is_sound, if_error(each, NOTHING), NOTHING)) for each in sentences
    ]
    spaced = paragraph(steps, book.lang)
    live = choose(book.is_sound, Formula(f"TRIM({spaced.text})", spaced.value), book.text("live.no_results"))
    sheet.say(
        dated(conclusion(result), live), style=styles.CONCLUSION, lines=3 + (label is not None) + bool(sources.prices)
    )
    sheet.say(dated(list(premises(result)), _premises(book, result, classes)))
    notices = [notice.message for notice in shown_notices(result, everything=False)]
    changed = choose(book.is_sound, book.text("live.changed"), NOTHING)
    sheet.say(dated(notices, changed), style=styles.WARNING if notices else styles.NOTE, lines=2)


def _premises(book: Book, result: Evaluation, classes: ClassSheet | None) -> Formula:
    sentences = []
    if classes and classes.labels.positive_name is not None:
        sentences.append(Message("report.positive", label=classes.labels.positive_name))
    if isinstance(result, Classification) and result.classes.is_reversed:
        sentences.append(Message("report.low_scores"))
    if result.reading.weighted:
        sentences.append(Message("report.weighted"))
    if classes and (invalid := classes.labels.invalid) is not None:
        sentences.append(Message("report.invalid", sign=classes.labels.names[invalid]))
    return paragraph(sentences, book.lang)


def _about_errors(sources: Sources, cells: Cells) -> Iterator[Formula]:
    book, guess = sources.book, sources.guess
    error, bias = cells[MAE.name].now.all, cells[BIAS.name].now.all
    numbers = {"error": error, "guess": cells[MAE.name].no_model.all, "by_median": guess["by_median"]}
    shown = {
        name: book.step(words("step.for_sentence"), if_error(amount(cell, book.lang), NOTHING))
        for name, cell in numbers.items()
    }
    # On skewed amounts a useless model can beat the mean, but not the median.
    wins, loses = (book.text(f"live.{key}", **shown) for key in ("errors", "errors_no_better"))
    yield choose(error < guess["by_median"] * (1 - _ROUNDING), wins, loses)
    size = of_each("ABS", bias)
    lean = book.text(
        "live.lean", bias=amount(size, book.lang), side=choose(bias > 0, book.text("live.high"), book.text("live.low"))
    )
    even = choose(error > 0, _said(book, "direction.even"), _said(book, "mistakes.flawless"))
    yield choose(size > error * _ROUNDING, lean, even)


def _about_classes(sources: Sources, classes: ClassSheet, cells: Cells) -> Iterator[Formula]:
    book, label = sources.book, classes.labels.positive_name
    accuracy = cells[ACCURACY.name].now.all
    for sentence in _about_answers(sources, classes, cells):
        yield choose(is_number(accuracy), sentence, NOTHING)
    if ROC_AUC.name in cells and label is not None:
        area = cells[ROC_AUC.name].now.all
        yield choose(is_number(area), _said(book, "ranking", label=label, area=area), NOTHING)
        yield choose(is_number(area), choose(area < 0.5, book.text("live.reversed"), NOTHING), NOTHING)


def _about_answers(sources: Sources, classes: ClassSheet, cells: Cells) -> Iterator[Formula]:
    book, labels, outcomes = sources.book, classes.labels, classes.outcomes
    assert isinstance(labels, ClassList)

    def count(number: Formula) -> Formula:
        return amount(book.step(words("step.for_sentence"), book.or_undefined(number)), book.lang)

    if COST.name in cells:
        cost, cheapest = cells[COST.name].now.all, cells[COST.name].no_model.all
        verdict = choose(cost < cheapest, book.text("live.saves"), book.text("live.saves_nothing"))
        yield book.text("live.cost", verdict=verdict, cost=count(cost), guess=count(cheapest))
    share, guess = cells[ACCURACY.name].now.all, cells[ACCURACY.name].no_model.all
    right, cases = count(total(outcomes[TP].all)), count(total(classes.support.all))
    yield book.text("live.accuracy", right=right, cases=cases, share=share, guess=guess, **sources.guess)
    yield choose(share <= guess * (1 + _ROUNDING), book.text("live.no_better"), NOTHING)

    if (positive := labels.classes.positive) is not None:
        tp, fp, fn = (outcomes[name].at(positive) for name in (TP, FP, FN))
        mistakes = book.text(
            "live.positive", label=labels.names[positive], tp=count(tp), actual=count(tp + fn), fp=count(fp)
        )
    else:
        recalls = classes.columns[RECALL.name].all
        place = book.step(words("step.weakest"), if_error(first_equal(of_range("MIN", recalls), recalls), 1))
        found, actual = (count(index(column.all, place)) for column in (outcomes[TP], classes.support))
        mistakes = book.text("live.weakest", label=labels.name_at(place), tp=found, actual=actual)
    yield choose(share < 1, mistakes, _said(book, "mistakes.flawless"))
    if book.threshold is not None and positive is not None:
        flagged = cells[SELECTION_RATE.name].now.all
        yield choose(any_of(flagged.equals(0), flagged.equals(1)), book.text("live.one_side"), NOTHING)


def _said(book: Book, key: str, /, **details: object) -> Formula:
    """A sentence of the usual conclusion."""
    return as_formula(Message(f"conclusion.{key}", **details), book.lang)
