"""Other data is pasted into workbooks with spare rows, and LibreOffice recalculates them."""

import zipfile
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pytest
from sklearn import metrics as sk
from spreadsheets import Workbook, as_shown, cell_of, differences, edit_in_office, recalculate
from support import EXAMPLES, close, program

import tallymark as tm

RANDOM = np.random.default_rng(11)
SPARE = 60
THREE = {"a": [0.5, 0.2, 0.1, 0.4], "b": [0.3, 0.4, 0.1, 0.4], "c": [0.2, 0.4, 0.8, 0.2]}
VALUES = {"truth": [120, 135.5, 150, 90, 110], "predicted": [118, 140, 141.5, 99, 111]}
BOOKS = {
    "elephant": {"data": EXAMPLES / "elephant.csv", "truth": "bought", "score": "probability"},
    "iris": {"data": EXAMPLES / "iris.csv"},
    "forecast": VALUES | {"unit": "parsecs", "title": "Old title"},
    "priced": {
        "truth": ["cat", "dog", "cat", "dog"],
        "score": [3, -1, 0, 2],
        "weight": [1, 2, 0.5, 1],
        "by": ["north", "north", "south", "south"],
        "positive": "cat",
        "threshold": 1,
        "unit": "doubloons",
        "cost": "fp=10,fn=25",
        "metric": ["precision@25%", "recall@7", "ks", "gini", "mcc", "weighted_f1", "micro_f1", "fbeta(2)"],
    },
    "reversed": {"truth": [0, 1, 1, 0], "score": [0.8, 0.3, 0.6, 0.4], "score_of": 0, "threshold": 0.5},
    "probabilities": {"truth": list("abca"), "probability": THREE},
    "invalid": {"truth": list("abca"), "predicted": ["a", "x", "c", "b"], "invalid": "wrong", "undefined": "skip"},
    "counted": VALUES | {"count": [1, 2, 3, 1, 1], "metric": ["median_ae", "rmsle", "smape"]},
}
BOOKS["full_elephant"] = BOOKS["elephant"] | {"spare_rows": 2000}
SETTINGS = ("threshold", "cost", "metric", "invalid", "undefined")


@dataclass
class Paste:
    """None is an empty cell. `options` are what the library needs beyond the workbook's own to read these columns."""

    book: str
    columns: dict
    classes: list | None = None
    lang: str = "en"
    options: dict = field(default_factory=dict)
    # Cells of the data sheet outside the inputs.
    strays: dict = field(default_factory=dict)

    def into(self, book):
        for name, values in self.columns.items():
            if name == "probabilities":
                width = len(book.cells("input_probabilities")) // len(book.cells("input_truth"))
                values = [cell for row in values for cell in [*(row or []), *[None] * width][:width]]
            book.paste(f"input_{name}", values)
        if self.classes is not None:
            book.paste("input_classes", self.classes)
        for cell, value in self.strays.items():
            book.book.worksheets[1][cell] = value

    @property
    def rows(self):
        """The columns without their empty rows."""
        filled = [place for place, truth in enumerate(self.columns["truth"]) if truth is not None]
        return {name: [values[place] for place in filled] for name, values in self.columns.items()}

    def report(self):
        rows = self.rows
        if "probabilities" in rows:
            rows["probability"] = dict(zip(self.classes, np.transpose(rows.pop("probabilities")), strict=True))
        settings = {name: value for name, value in BOOKS[self.book].items() if name in SETTINGS}
        task = "classification" if self.classes else "regression"
        return tm.evaluate(**rows, **settings | self.options, task=task, intervals=False, lang=self.lang)


def scored(size, no, yes, digits=2):
    is_positive = RANDOM.random(size) < 0.4
    scores = (0.25 * is_positive + RANDOM.uniform(0.06, 0.69, size)).round(digits)
    return {"truth": [yes if each else no for each in is_positive], "score": scores.tolist()}


def labelled(size, classes):
    truth = RANDOM.integers(0, len(classes), size)
    predicted = np.where(RANDOM.random(size) < 0.6, truth, RANDOM.integers(0, len(classes), size))
    return {"truth": [classes[each] for each in truth], "predicted": [classes[each] for each in predicted]}


def forecast(size, scale):
    truth = RANDOM.uniform(1, 9, size) * scale
    return {"truth": truth.tolist(), "predicted": (truth * RANDOM.uniform(0.7, 1.4, size)).tolist()}


def chances(size, classes):
    """In eighths, so that many tie and some are 0."""
    eighths = RANDOM.multinomial(8, [1 / len(classes)] * len(classes), size) / 8
    return {"truth": labelled(size, classes)["truth"], "probabilities": eighths.tolist()}


def with_gaps(columns):
    """Empty rows at the top and in the middle."""
    return {name: [None, None, *values[:3], None, *values[3:]] for name, values in columns.items()}


TRICKY = ["=1+1", ">5", "a*", "ab", "AB", "?b", "007", "7", "#N/A", "<r>&</r>", "два слова", "-"]
WEIGHTS = RANDOM.integers(1, 9, 40) / 4
FOLLOWS = {
    "many_rows": Paste("full_elephant", scored(1500, "нет", "да"), ["нет", "да"], "ru"),
    "to_the_last_row": Paste("elephant", scored(70, "ok", "spam", 1), ["ok", "spam"], options={"positive": "spam"}),
    "fewer_rows": Paste("elephant", with_gaps({"truth": [1, "0", "1", 0], "score": [0.5, 0.5, 0.9, 0.2]}), [0, "1"]),
    "other_positive": Paste("elephant", scored(30, "0", "1"), ["1", "0"], "ru", {"positive": "0"}),
    "one_class": Paste("elephant", {"truth": ["Yes ", "yes"], "score": [0.9, 0.7]}, ["no", "yes"]),
    "twelve_classes": Paste(
        "iris", labelled(90, TRICKY), TRICKY, options={"label_case": "keep", "missing": "", "labels": TRICKY}
    ),
    "two_of_five_classes": Paste(
        "iris", with_gaps(labelled(12, ["кот", "пёс"])), ["ёж", None, "кот", "уж", "пёс"], "ru"
    ),
    "class_only_predicted": Paste("iris", {"truth": [1, 2, 2, 1, 2], "predicted": [1, 3, 2, 2, 2]}, [1, 2, 3]),
    "millions": Paste("forecast", forecast(65, 1e6)),
    "thousandths": Paste("forecast", with_gaps(forecast(20, -2e-3)), lang="ru"),
    "prices_and_weights": Paste(
        "priced",
        with_gaps(
            {"truth": scored(40, "b", "a")["truth"], "score": RANDOM.integers(-4, 4, 40).tolist(), "weight": WEIGHTS}
        ),
        ["a", "b"],
        options={"positive": "a"},
    ),
    "low_scores": Paste(
        "reversed", with_gaps(scored(20, "y", "x")), ["x", "y"], options={"positive": "y", "score_of": "x"}
    ),
    "five_probabilities": Paste("probabilities", with_gaps(chances(40, list("vwxyz"))), list("vwxyz")),
    "two_probabilities": Paste("probabilities", chances(21, list("pq")), list("pq")),
    "invalid_answers": Paste(
        "invalid", {"truth": list("pqrsqp"), "predicted": ["p", None, "r", "?", "q", "q"]}, list("pqrs")
    ),
    "counts": Paste("counted", with_gaps(forecast(9, 10) | {"count": [3, 1, 0, 2, 5, 1, 1, 4, 2]})),
}
TWO = {"truth": ["0", "1"], "score": [0.2, 0.7]}
STOPS = {
    "past_the_room": (Paste("elephant", {}, strays={"A75": "1", "B75": 0.5}), "There is room for 70 rows"),
    "far_past_the_room": (Paste("forecast", {}, lang="ru", strays={"B900": 1}), "Места хватает на 65 строк"),
    "beside_the_room": (Paste("forecast", {}, strays={"C5": 1}), "to the right of the yellow columns"),
    "number_for_header": (Paste("forecast", {}, strays={"A4": 5, "B4": 6}), "paste from row 5 down"),
    "label_for_header": (Paste("iris", {}, strays={"A4": "setosa", "B4": "setosa"}), "paste from row 5 down"),
    "no_scores": (Paste("elephant", {"truth": [], "score": []}, lang="ru"), "нет ни одной строки"),
    "no_labels": (Paste("iris", {"truth": [], "predicted": []}, []), "has no rows"),
    "no_values": (Paste("forecast", {"truth": [], "predicted": []}), "has no rows"),
    "half_a_row": (Paste("elephant", TWO | {"score": [0.2, 0.7, None, 0.1]}), 'row 8 of the sheet "Data" (the label'),
    "error_in_a_cell": (Paste("elephant", TWO | {"score": [0.2, "#N/A"]}), 'row 6 of the sheet "Data" (not a number'),
    "no_weight": (Paste("priced", {"weight": [1, 2, None, 1]}), 'row 7 of the sheet "Data" (needs a number'),
    "not_in_the_list": (
        Paste("iris", {"truth": ["a", "a"], "predicted": ["a", "b*"]}, ["a", "bb"]),
        '"b*" in row 6 of the sheet "Data" is not a known class. Type it on the sheet "Class list"',
    ),
    "class_twice": (Paste("iris", {}, ["setosa", "versicolor", "virginica", "setosa "], "ru"), "«setosa» введён"),
    "one_name": (Paste("elephant", TWO | {"truth": ["0", "0"]}, ["0"]), "type both classes"),
    "column_without_class": (Paste("probabilities", {"truth": list("abba")}, list("ab")), "has no class"),
}
# What a reader does to the elephant's workbook by hand, in Basic. Rows and columns count from 0.
BY_HAND = {
    "first_rows_deleted": "data.Rows.removeByIndex(4, 3)",
    "rows_inserted": "data.Rows.insertByIndex(4, 2) : Enter(data, 4, 1, 0.25)",
    "cut_and_pasted": 'cut = data.getCellRangeByName("A5:B7").RangeAddress : '
    "data.moveRange(data.getCellByPosition(0, 11).CellAddress, cut)",
    "all_rows_deleted": "data.Rows.removeByIndex(4, 500) : Enter(data, 4, 1, 0.25) : Enter(data, 73, 0, 0.125)",
    "pushed_past_the_room": "data.Rows.insertByIndex(6, 61)",
    "other_threshold": 'book.Sheets.getByIndex(0).getCellRangeByName("input_threshold").Value = 0.3',
    "headers_deleted": "data.Rows.removeByIndex(3, 1)",
}
UNTOUCHED = [*((name, "en") for name in BOOKS if name != "full_elephant"), ("elephant", "ru"), ("forecast", "ru")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    program("soffice")
    folder = tmp_path_factory.mktemp("own_data")

    @cache
    def written(name, lang):
        tm.evaluate(**{"spare_rows": SPARE} | BOOKS[name]).save(path := folder / f"{name}-{lang}.xlsx", lang=lang)
        return path

    paths = [written(*each) for each in UNTOUCHED]
    for name, paste in (FOLLOWS | {name: paste for name, (paste, _) in STOPS.items()}).items():
        paste.into(book := Workbook(written(paste.book, paste.lang), formulas=True))
        book.book.save(path := folder / f"{name}.xlsx")
        paths.append(path)
    recalculate(paths, folder / "done")
    edit_in_office(written("elephant", "en"), BY_HAND, folder / "done")
    return folder


@pytest.fixture(scope="module")
def done(folder):
    return cache(lambda name: Workbook(folder / "done" / f"{name}.xlsx"))


def _results(book):
    """The words of every sheet that speaks of the present data."""
    return " ".join(book.words(name) for name in book.book.sheetnames[:-1])


@pytest.mark.parametrize(("name", "lang"), UNTOUCHED)
def test_every_stored_value_is_what_recalculation_gives(folder, done, name, lang):
    assert differences(Workbook(folder / f"{name}-{lang}.xlsx"), done(f"{name}-{lang}")) == {}
    assert done(f"{name}-{lang}").metrics == as_shown(tm.evaluate(**BOOKS[name]), lang)


@pytest.mark.parametrize("name", FOLLOWS)
def test_every_metric_is_the_library_s_for_the_pasted_data(done, name):
    paste, book = FOLLOWS[name], done(name)
    expected = as_shown(paste.report(), paste.lang)
    assert not book["problem"]
    assert {name: value for name, value in book.metrics.items() if name in expected} == expected
    # The library leaves out the losses of scores that are no probabilities.
    assert {book.metrics[name] for name in book.metrics.keys() - expected.keys()} <= {"undefined"}
    assert book.plain_results == {name: book.number(f"metric_{name}") for name in book.plain_results}
    assert book.errors() <= {"Formulas", "Формулы"}


@pytest.mark.parametrize("name", FOLLOWS)
def test_the_values_with_no_model_are_the_library_s(done, name):
    paste, book = FOLLOWS[name], done(name)
    baseline = paste.report().to_dict()["baseline"]
    expected = {cell_of(name): value for name, value in baseline["metrics"].items()} | {"cost": baseline["cost"]}
    guesses = {name: book.cells(f"metric_{name}")[0].offset(column=4).value for name in book.names("metric_")}
    shown = {name: None if isinstance(guess, str) else guess for name, guess in guesses.items() if guess is not None}
    assert shown == {name: close(expected[name]) if expected[name] is not None else None for name in shown}
    # A forecast has them only for its main metrics.
    assert len(shown) == len(guesses) if paste.classes else len(shown) >= 7


@pytest.mark.parametrize(
    ("name", "positive"), [("many_rows", "да"), ("to_the_last_row", "spam"), ("other_positive", "0")]
)
def test_scores_give_scikit_learn_s_values_and_curve(done, name, positive):
    rows, book = FOLLOWS[name].rows, done(name)
    truth, scores = np.equal(rows["truth"], positive), np.array(rows["score"])
    expected = {
        "accuracy": sk.accuracy_score(truth, scores >= 0.5),
        "recall": sk.recall_score(truth, scores >= 0.5),
        "precision": sk.precision_score(truth, scores >= 0.5),
        "f1": sk.f1_score(truth, scores >= 0.5),
        "roc_auc": sk.roc_auc_score(truth, scores),
        "average_precision": sk.average_precision_score(truth, scores),
        "log_loss": sk.log_loss(truth, scores),
    }
    assert {name: book.plain_results[name] for name in expected} == pytest.approx(expected)
    points = dict.fromkeys((row[4], row[3]) for row in book.rows("ROC")[4:])
    assert np.array(list(points)) == pytest.approx(
        np.transpose(sk.roc_curve(truth, scores, drop_intermediate=False)[:2])
    )


@pytest.mark.parametrize(("name", "sheet"), [("twelve_classes", "Matrix"), ("two_of_five_classes", "Матрица")])
def test_labels_give_scikit_learn_s_values_and_matrix(done, name, sheet):
    paste, book = FOLLOWS[name], done(name)
    sides, listed = paste.rows.values(), list(filter(None, paste.classes))
    assert book["metric_macro_f1"] == pytest.approx(sk.f1_score(*sides, average="macro"))
    assert book["metric_balanced_accuracy"] == pytest.approx(sk.balanced_accuracy_score(*sides))
    assert book["metric_mcc"] == pytest.approx(sk.matthews_corrcoef(*sides))
    header, *rows = ([cell for cell in row[1:14] if cell not in (None, "")] for row in book.rows(sheet)[3:16])
    matrix = sk.confusion_matrix(*sides, labels=listed).tolist()
    assert header[1:] == listed
    assert list(filter(None, rows)) == [[label, *row] for label, row in zip(listed, matrix, strict=True)]


@pytest.mark.parametrize(
    ("name", "errors", "rows"), [("millions", "Errors", "Row by row"), ("thousandths", "Ошибки", "По строкам")]
)
def test_a_forecast_of_another_scale_gives_scikit_learn_s_values_and_its_own_charts(folder, done, name, errors, rows):
    book, sides = done(name), FOLLOWS[name].rows.values()
    expected = {
        "mae": sk.mean_absolute_error(*sides),
        "rmse": sk.mean_squared_error(*sides) ** 0.5,
        "r2": sk.r2_score(*sides),
        "mape": sk.mean_absolute_percentage_error(*sides),
        "max_error": sk.max_error(*sides),
    }
    assert {name: book.plain_results[name] for name in expected} == pytest.approx(expected)
    bands = [row[1] for row in book.rows(errors) if isinstance(row[0], int | float)]
    assert sum(bands) == len(next(iter(sides))) > 3 * max(bands)
    dots = sorted({row[-3:-1] for row in book.rows(rows)[4:]})
    assert np.array(dots) == pytest.approx(np.array(sorted(zip(*sides, strict=True))))
    with zipfile.ZipFile(folder / "forecast-en.xlsx") as parts:
        assert "<c:max " not in parts.read("xl/charts/chart1.xml").decode()


def test_the_conclusion_is_about_the_pasted_rows(done):
    # Of the scores 0.5, 0.5, 0.9 and 0.2, the first and the third are positive. The one tie is half of four pairs.
    summary = done("fewer_rows").words("Summary")
    assert 'right in 3 of the 4 cases (75.0%); with no model, always answering "0" would be right in 50.0%' in summary
    assert 'Of the cases of "1" it finds 2 out of 2, and the number of its false alarms is 1.' in summary
    assert "in the right order 87.5% of the time" in summary
    assert 'Rows on the sheet "Data": 4, with room for 70' in summary
    assert "тот ли класс указан как положительный" in done("other_positive").words("Сводка")
    assert "same side of the threshold" in done("one_class").words("Summary")
    assert 'least often is "1": 1 out of 2' in done("class_only_predicted").words("Summary")
    error = sk.mean_absolute_error(*FOLLOWS["millions"].rows.values())
    assert f"The model is off by {error:,.0f} on average" in done("millions").words("Summary")
    error = f"{sk.mean_absolute_error(*FOLLOWS['thousandths'].rows.values()):#.3g}".replace(".", ",")
    assert f"в среднем ошибается на {error}," in done("thousandths").words("Сводка")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("to_the_last_row", ["elephant", "bought", "10 rows", '"1"', "Allowing for chance", "Wilson", "39.7–89.2%"]),
        ("twelve_classes", ["iris", "setosa", "versicolor", "30 rows", "y_true"]),
        ("millions", ["parsecs", "Old title", "Arrays: 5 rows"]),
        ("prices_and_weights", ['"cat"', "dog", "north", "doubloons"]),
    ],
)
def test_nothing_of_the_original_data_stands_beside_other_data(done, name, words):
    before, after = _results(done(f"{FOLLOWS[name].book}-en")), _results(done(name))
    assert [each for each in words if each in before] == words
    assert [each for each in words if each in after] == []


def test_another_threshold_alone_replaces_the_conclusion_and_keeps_the_earlier_values(done):
    book = done("other_threshold")
    (row,) = (row for row in book.rows("Summary") if row[0] == "Recall")
    assert (row[1], row[4]) == (1, 0.75)
    assert "right in 6 of the 10 cases" in book.words("Summary")
    assert "elephant.csv" in book.words("Summary")
    assert "Allowing for chance" not in book.words("Summary")


def test_the_staircase_follows_while_it_fits(done):
    grid = [[cell for cell in row[1:] if cell not in (None, "")] for row in done("fewer_rows").rows("Staircase")[8:]]
    assert [row for row in grid if row] == [[0.5, 1], [1, 1]]
    assert "не больше 49" in done("many_rows").words("Лестница")
    assert not [cell for row in done("many_rows").rows("Лестница") for cell in row if isinstance(cell, int | float)]


@pytest.mark.parametrize("name", STOPS)
def test_what_cannot_be_measured_whole_gives_no_number_and_says_why(done, name):
    (paste, words), book = STOPS[name], done(name)
    assert set(book.metrics.values()) == {{"en": "check inputs", "ru": "ошибка ввода"}[paste.lang]}
    assert set(book.plain_results.values()) == {None}
    assert all(words in sheet["A2"].value for sheet in book.book)
    summary = book.book.worksheets[0]
    numbers = [cell for row in summary.iter_rows() for cell in row if isinstance(cell.value, int | float)]
    assert all(cell.fill.fgColor.rgb == "FFFFF2CC" for cell in numbers)


ELEPHANT = np.loadtxt(EXAMPLES / "elephant.csv", delimiter=",", skiprows=1).tolist()


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("first_rows_deleted", ELEPHANT[3:]),
        ("rows_inserted", [[1, 0.25], *ELEPHANT]),
        # The first three rows land on the last three.
        ("cut_and_pasted", ELEPHANT[:7]),
        ("all_rows_deleted", [[1, 0.25], [0, 0.125]]),
    ],
)
def test_whole_rows_can_be_deleted_inserted_and_cut(done, name, rows):
    truth, scores = np.transpose(rows)
    assert done(name)["metric_log_loss"] == pytest.approx(sk.log_loss(truth, scores))
    assert done(name)["metric_roc_auc"] == pytest.approx(sk.roc_auc_score(truth, scores))
    assert done(name)["metric_accuracy"] == pytest.approx(sk.accuracy_score(truth, scores >= 0.5))


def test_an_edit_that_would_hide_a_row_stops_the_results(done):
    assert "the data does not fit" in done("pushed_past_the_room")["problem"]
    assert "the place of the headers" in done("headers_deleted")["problem"]
