"""What a workbook holds as written, before any program recalculates it."""

import math
import re
import zipfile
from graphlib import TopologicalSorter

import numpy as np
import pytest
from spreadsheets import Workbook, as_shown
from support import EXAMPLES, IRIS, SPECIES, refused

import tallymark as tm
from tallymark.catalogue import definitions
from tallymark.catalogue.kinds import FN, FP, TN, TP, CountMetric, RegressionMetric, RowAverage
from tallymark.core.formula import Call, IfZero, Var
from tallymark.output import workbook
from tallymark.output.workbook.digits import held_scores
from tallymark.output.workbook.formulas import Formula, from_expression
from tallymark.output.workbook.no_model import GUESSES
from tallymark.output.workbook.results import FORMULAS

MANY = 10_001
RANDOM = np.random.default_rng(6)
HALVES, SCORES = RANDOM.integers(0, 2, MANY), RANDOM.random(MANY)
SMALL = {"truth": ["yes", "no", "yes", "no"], "score": [0.9, 0.6, 0.6, 0.1]}
# Those of Excel 2007, which therefore need no prefix and spill nothing.
FUNCTIONS = (
    "ABS AND COUNT COUNTA EXACT FIXED IF IFERROR INDEX INT ISNUMBER LARGE LN LOG10 LOWER MATCH MAX MEDIAN MID MIN MOD "
    "N NA OR POWER ROW ROWS SMALL SQRT SUBSTITUTE SUM SUMIF SUMIFS SUMPRODUCT TRIM"
)


@pytest.fixture
def saved(tmp_path):
    def save(report, formulas=False, **options):
        report.save(tmp_path / "report.xlsx", **options)
        return Workbook(tmp_path / "report.xlsx", formulas)

    return save


def assert_has_values_of(book, report):
    assert book.metrics == as_shown(report)
    assert "Caution" not in book.words("All metrics")


@pytest.mark.parametrize(
    ("options", "inputs", "sheets"),
    [
        ({"matrix": IRIS, "labels": SPECIES}, "matrix beta", "Matrix Classes"),
        ({"truth": list("aab"), "predicted": list("abb")}, "truth predicted beta", "Matrix Classes Data"),
        ({"truth": ["a"], "predicted": ["a"]}, "truth predicted beta", "Matrix Classes Data"),
        (SMALL, "truth score threshold beta", "Matrix Classes Data ROC Staircase"),
        ({"truth": [1], "score": [0.3]}, "truth score threshold beta", "Matrix Classes Data ROC Staircase"),
        (SMALL | {"count": [1, 2, 3, 4]}, "truth score count threshold beta", "Matrix Classes Data ROC"),
        (
            SMALL | {"predicted": ["no"] * 4, "weight": [1, 2, 3, 0.5], "cost": "fp=1"},
            "truth predicted score weight beta cost_tp cost_fp cost_fn cost_tn",
            "Matrix Classes Data ROC",
        ),
        (
            {"truth": list("ab"), "probability": {"a": [0.6, 0.3], "b": [0.3, 0.3], "c": [0.1, 0.4]}},
            "truth probabilities beta",
            "Matrix Classes Data",
        ),
        ({"truth": [1.5, 2, 0], "predicted": [1, 2, 3]}, "truth predicted", "Errors Data"),
    ],
)
def test_each_kind_of_input_has_its_sheets_and_names_and_every_result_is_a_formula(saved, options, inputs, sheets):
    report = tm.evaluate(**options)
    assert_has_values_of(saved(report), report)
    book = saved(report, formulas=True)
    assert book.book.sheetnames == ["Summary", "All metrics", "Formulas", *sheets.split(), "Workings"]
    assert book.names("input_") == set(inputs.split())
    assert book.names("metric_") - {"cost"} == report.metrics.keys()
    assert {book.cells(f"metric_{name}")[0].data_type for name in book.names("metric_")} == {"f"}
    assert {cell.fill.fgColor.rgb for name in inputs.split() for cell in book.cells(f"input_{name}")} == {"FFFFF2CC"}
    formulas = [re.sub('"[^"]*"', "", text) for text in book.contents().values() if str(text).startswith("=")]
    assert {name for text in formulas for name in re.findall(r"([\w.]+)\(", text)} <= set(FUNCTIONS.split())


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_the_command_writes_native_charts_and_formulas_within_excel_s_limits(command, tmp_path, lang):
    path = tmp_path / "report.xlsx"
    arguments = "--truth", "bought", "--score", "probability", "--cost", "fp=1,fn=5", "--lang", lang
    assert command("evaluate", EXAMPLES / "elephant.csv", *arguments, "-o", path).status == 0
    book = Workbook(path, formulas=True)
    assert book.book.sheetnames[0] == {"en": "Summary", "ru": "Сводка"}[lang]
    formulas = [text for text in book.contents().values() if str(text).startswith("=")]
    assert max(map(len, formulas)) <= 8192
    assert max(len(words) for text in formulas for words in re.findall('"([^"]*)"', text)) <= 255
    assert all(sheet.freeze_panes for sheet in book.book.worksheets[:5])
    with zipfile.ZipFile(path) as parts:
        charts = [parts.read(name).decode() for name in parts.namelist() if "charts/chart" in name]
        # The empty line for problems is stored as text, and so previews as empty.
        assert re.search(r'<c r="A2" s="\d+" t="str">', parts.read("xl/worksheets/sheet1.xml").decode())
    assert len(charts) == 4
    assert all("ROC!$D$" in chart for chart in charts)


def test_a_new_count_metric_appears_by_itself(saved, monkeypatch):
    # It borrows the name of an old one, for the sake of its words.
    monkeypatch.setitem(definitions.CATALOGUE, "npv", CountMetric("npv", (TP - FN) / (TN + 2 * FP)))
    report = tm.from_matrix([[5, 2], [1, 7]], labels=["no", "yes"], intervals=False)
    assert saved(report)["metric_npv"] == pytest.approx((7 - 1) / (5 + 2 * 2))
    assert any(
        "(Matrix!G6-Matrix!I6)/(Matrix!J6+2*Matrix!H6)" in str(cell).replace("'", "")
        for cell in saved(report, True).contents().values()
    )


def test_brackets_stand_where_a_spreadsheet_needs_them():
    a, b = Var("a"), Var("b")
    cells = {a: Formula("A1", 3.0), b: Formula("B1", 2.0)}
    for expression, text, value in [
        (a - (b - a), "A1-(B1-A1)", 4),
        (a / (b * a), "A1/(B1*A1)", 0.5),
        (-Call("square", a), "-(A1*A1)", -9),
        (b / Call("square", a - b), "B1/((A1-B1)*(A1-B1))", 2),
        (IfZero(a - b, a, abs(b - a)), "IF(A1-B1=0,A1,ABS(B1-A1))", 1),
    ]:
        formula = from_expression(expression, cells)
        assert (formula.text, formula.value) == (text, value)


def test_what_has_no_number_is_a_word(saved):
    book = saved(tm.evaluate(truth=[1, 0], score=[0.0, 0.2]))
    assert (book["metric_precision"], book["metric_log_loss"], book["metric_f1"]) == ("undefined", "∞", 0)
    assert 'the model never predicts "1"' in book.words("Summary")
    book = saved(tm.evaluate(truth=[1, 0], score=[3, -2]))
    assert (book["input_threshold"], book["metric_recall"], book["metric_roc_auc"]) == (None, "no threshold", 1)
    assert "Type a threshold" in book.book["Matrix"]["A2"].value


def test_labels_stay_text_and_stay_apart(saved):
    labels = ["=1+1", "007", "http://a.b", "<r>x</r>", "_x0041_", "x" * 40_000 + "1" + "x" * 300, "x" * 40_301, "\x01"]
    cells = saved(tm.evaluate(truth=labels, predicted=labels), formulas=True).cells("input_truth")
    assert {cell.data_type for cell in cells} == {"s"}
    assert [cell.value for cell in cells[:5]] == labels[:5]
    assert len({cell.value for cell in cells}) == len(labels)


def test_values_keep_every_digit(saved):
    truth = [1e9 + 0.1234567, 0.1 + 0.2, 1e-30, 3e20]
    assert saved(tm.evaluate(truth=truth, predicted=[1, 2, 3, 4.5]))["input_truth"] == truth


def test_scores_keep_their_order_and_their_side_of_a_round_threshold_at_14_digits():
    scores = np.array([-math.inf, 0, 5e-324, 1e-320, 0.3 - 5e-17, 0.3, 0.1 + 0.2, 0.7, 0.7 + 1e-16, 1 - 1e-16, 1])
    held, notes = held_scores(scores, 0.5)
    assert (np.diff([float(f"{score:.14g}") for score in held[:5]]) > 0).all()
    assert (np.diff(held) > np.abs(held[1:]) * 1e-14).all()
    assert held[[1, 5, 7, 10]].tolist() == [0, 0.3, 0.7, 1]
    assert [note.key for note in notes] == ["workbook.held.infinite", "workbook.held.parted"]
    assert (held_scores(SCORES, 0.5)[0] == SCORES).all()


def test_a_value_that_a_spreadsheet_cannot_reach_is_marked(saved):
    book = saved(tm.evaluate(truth=[0, 1], score=[1 - 2**-53, 0.5]))
    (row,) = (row for row in book.rows("Summary") if row[0] == "Log loss")
    assert "Caution" in row[5]
    assert "The inputs have changed" not in book.words("Summary")
    assert row[4] == pytest.approx((53 + 1) * math.log(2) / 2)


@pytest.mark.parametrize(
    ("options", "words", "counts"),
    [
        ({"truth": HALVES, "predicted": HALVES[::-1]}, "grouped counts", "input_matrix"),
        ({"truth": HALVES, "score": SCORES.round(1)}, "Equal rows are grouped", "input_count"),
        ({"truth": HALVES, "score": SCORES.round(1), "predicted": HALVES[::-1]}, "Equal rows", "input_matrix"),
        ({"truth": HALVES + 0.5, "predicted": SCORES.round(1)}, "Equal rows are grouped", "input_count"),
        (
            {"truth": HALVES, "probability": {"0": SCORES / 2, "1": SCORES / 2, "2": 1 - SCORES}},
            "This value does not follow the inputs",
            "input_matrix",
        ),
    ],
)
def test_past_the_limit_every_row_is_in_a_count_and_the_summary_says_so(saved, options, words, counts):
    report = tm.evaluate(**options, intervals=False)
    book = saved(report)
    assert_has_values_of(book, report)
    assert sum(book[counts]) == MANY
    assert "The data has 10,001 rows, and a workbook holds at most 10,000." in book.words("Summary")
    assert words in book.words("Summary")


def test_bands_of_scores_keep_the_exact_matrix_and_the_exact_area(saved):
    scores = np.append(np.linspace(1, 1.2, MANY - 2), [math.inf, -math.inf]).astype(np.float32)
    report = tm.evaluate(truth=HALVES, score=scores, threshold=1.123456, intervals=False)
    book = saved(report)
    assert_has_values_of(book, report)
    assert book.names("input_") == {"threshold", "beta"}
    assert sum(row[3] for row in book.rows("Data")[4:]) == MANY
    (row,) = (row for row in book.rows("Summary") if row[0] == "ROC-AUC")
    assert "does not follow the inputs" in row[5]


@pytest.mark.parametrize(("kept", "banded"), [(2**21, MANY), (100, 0)])
def test_a_large_regression_holds_its_sums(saved, monkeypatch, kept, banded):
    monkeypatch.setattr("tallymark.tasks.kept_rows.MOST_KEPT_NUMBERS", kept)
    report = tm.evaluate(truth=SCORES, predicted=SCORES[::-1], intervals=False)
    book = saved(report)
    assert_has_values_of(book, report)
    assert sum(row[1] for row in book.rows("Errors") if isinstance(row[0], int | float)) == banded
    assert "sums over all the rows" in book.words("Summary")


def test_classes_too_many_for_a_matrix_keep_their_own_outcomes(saved, monkeypatch):
    truth = RANDOM.integers(0, 600, MANY)
    report = tm.evaluate(truth=truth, predicted=np.roll(truth, 1), task="classification", intervals=False)
    book = saved(report)
    assert_has_values_of(book, report)
    assert "the outcomes cannot be changed" in book.words("Matrix")
    monkeypatch.setattr(workbook, "MOST_CLASSES", 599)
    with refused("too_many_classes_for_workbook", "599", "600"):
        saved(report)


def test_a_wide_matrix_is_held_as_its_filled_cells(saved):
    report = tm.from_matrix(3 * np.eye(201) + np.eye(201, k=1), intervals=False)
    book = saved(report)
    assert_has_values_of(book, report)
    assert sorted(book["input_count"]) == [1] * 200 + [3] * 201


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("MOST_PROBABILITIES", "has 6 probabilities in 3 columns"),
        ("MOST_PROBABILITY_COLUMNS", "in at most 2 columns"),
        ("MOST_ROWS_TIMES_CLASSES", "has 2 rows of 3 classes"),
    ],
)
def test_each_limit_is_named_where_it_is_passed(saved, monkeypatch, limit, words):
    monkeypatch.setattr(f"tallymark.output.workbook.cases.{limit}", 2)
    report = tm.evaluate(truth=list("ab"), probability={"a": [0.6, 0.3], "b": [0.3, 0.3], "c": [0.1, 0.4]})
    book = saved(report)
    assert_has_values_of(book, report)
    assert book["input_matrix"] == [1, 0, 0, 0, 0, 1, 0, 0, 0]
    assert words in book.words("Summary")
    assert "ROC-AUC (does not change)" in book.words("Classes")
    assert "книга вмещает" in saved(report, lang="ru").words("Сводка")


def test_the_cost_stands_beside_that_with_no_model(saved):
    book = saved(tm.from_matrix([[50, 10], [5, 35]], labels=["no", "yes"], cost="fp=10,fn=200"))
    (row,) = (row for row in book.rows("Summary") if row[0] == "Cost")
    assert (row[1], row[3]) == (10 * 10 + 5 * 200, 60 * 10)


def test_the_summary_is_short_and_leaves_the_rest_to_another_sheet(saved):
    book = saved(tm.evaluate(**SMALL, cost="fp=10,fn=200"))
    titles = [row[0] for row in book.rows("Summary")]
    assert titles[3].startswith("The model")
    assert titles.index("Cost") < titles.index("Log loss") < titles.index("Threshold") < 25
    assert not {"β", "MCC"} & set(re.findall(r"\w+", book.words("Summary")))
    assert {"β", "MCC"} <= set(re.findall(r"\w+", book.words("All metrics")))


def test_the_summary_has_the_table_of_classes(saved):
    rows = {row[0]: row[1:6] for row in saved(tm.from_matrix(IRIS, labels=SPECIES)).rows("Summary")}
    assert rows["versicolor"] == pytest.approx((12 / 13, 1, 1, 24 / 25, '"virginica" (1 of 13 cases)'))
    assert rows["Macro average"][0] == pytest.approx((1 + 12 / 13 + 1) / 3)
    assert rows["Weighted average"][1] == pytest.approx((11 + 13 + 6 * 6 / 7) / 30)


@pytest.mark.parametrize(("shift", "scale"), [(0, '<c:logBase val="10"/>'), (-1, "without the extreme values")])
def test_skewed_quantities_stay_visible(tmp_path, shift, scale):
    truth = np.random.default_rng(0).lognormal(2, 2, 300) + shift
    tm.evaluate(truth=truth, predicted=truth * 1.2, intervals=False).save(tmp_path / "report.xlsx")
    with zipfile.ZipFile(tmp_path / "report.xlsx") as parts:
        assert scale in parts.read("xl/charts/chart1.xml").decode()
    bands = [row[:2] for row in Workbook(tmp_path / "report.xlsx").rows("Errors") if isinstance(row[0], int | float)]
    assert sum(amount for _, amount in bands) == 300
    # The last band starts far under the largest error, and so takes in several rows.
    assert bands[-1][1] == np.sum(truth * 0.2 >= (bands[-2][0] + bands[-1][0]) / 2) > 1


def test_segments_are_listed_and_marked_as_fixed(saved):
    report = tm.evaluate(
        {"y": [1, 0, 1, 0], "p": [1, 0, 0, 0], "town": list("==bb")}, truth="y", predicted="p", by="town"
    )
    book = saved(report)
    assert "do not follow the inputs" in book.words("Segments")
    assert [row[:5] for row in book.rows("Segments")[4:6]] == [("b", 2, 1, 0, 0), ("=", 2, 1, 0.5, 1)]


@pytest.mark.parametrize(
    ("options", "formulas"),
    [
        (
            SMALL | {"cost": "fp=1"},
            {
                "recall": "=TP/(TP+FN)",
                "accuracy": "=(TP+TN)/(TP+FP+FN+TN)",
                "f1": "=2*TP/(2*TP+FP+FN)",
                "roc_auc": "=right_pairs/(right_pairs+wrong_pairs)",
                "log_loss": "=sum_of_log_loss/scored_cases",
                "cost": "=input_cost_tp*TP+input_cost_fp*FP+input_cost_fn*FN+input_cost_tn*TN",
            },
        ),
        ({"matrix": IRIS}, {"accuracy": "=right_answers/cases", "macro_f1": "=sum_of_f1/classes_in_macro_f1"}),
        (
            {"truth": [1.5, 2, 4], "predicted": [1, 2, 3]},
            {
                "mae": "=sum_of_absolute_errors/cases",
                "rmse": "=SQRT(sum_of_squared_errors/cases)",
                "r2": "=1-sum_of_squared_errors/sum_of_squared_deviations",
            },
        ),
    ],
)
def test_the_main_metrics_have_formulas_that_a_learner_can_read(saved, options, formulas):
    report = tm.evaluate(**options)
    book, values = saved(report, formulas=True), saved(report)
    assert {name: book[f"formula_{name}"] for name in formulas} == formulas
    assert values.plain_results == {name: as_shown(report)[name] for name in values.plain_results}
    on_summary = [row[0] for row in values.rows("Summary") if isinstance(row[1], int | float) and row[5]]
    assert set(on_summary) - set(report.labels or ()) <= {row[0] for row in values.rows("Formulas")}


@pytest.mark.parametrize("lang", ["en", "ru"])
@pytest.mark.parametrize(
    ("options", "inputs"),
    [
        (SMALL | {"cost": "fp=1", "unit": "$", "metric": ["fbeta(0.5)", "gini", "lift@50%"]}, "truth score"),
        ({"truth": list("abca"), "predicted": list("abbc"), "metric": ["mcc", "micro_f1"]}, "truth predicted"),
        ({"truth": [1.5, 2, 0, 3], "predicted": [1, 2, 3, 4], "weight": [1, 2, 3, 4]}, "truth predicted weight"),
    ],
)
def test_spare_rows_are_in_the_names_and_the_formulas_keep_to_excel_s_rules(saved, options, inputs, lang):
    report = tm.evaluate(**options, spare_rows=6)
    book = saved(report, formulas=True, lang=lang)
    assert saved(report, lang=lang).metrics == as_shown(report, lang)
    for name in inputs.split():
        assert book[f"input_{name}"] == [*options[name], *[None] * 6]
    formulas = [text for text in book.contents().values() if str(text).startswith("=")]
    assert max(map(len, formulas)) <= 8192
    assert max(len(words) for text in formulas for words in re.findall('"([^"]*)"', text)) <= 255
    bare = [re.sub('"[^"]*"', "", text) for text in formulas]
    assert {name for text in bare for name in re.findall(r"([\w.]+)\(", text)} <= set(FUNCTIONS.split())
    # A name must not read as a cell, in either style of reference.
    assert not [name for name in book.names("") if re.fullmatch(r"(?i)[a-z]{1,3}\d+|(r\d*)?(c\d*)?", name)]
    assert not [text for text in saved(report, lang=lang).contents().values() if re.search("--[a-z]", str(text))]


@pytest.mark.parametrize(
    "options",
    [
        SMALL | {"cost": "fp=1", "unit": "$"},
        {"truth": list("ab"), "probability": {"a": [0.6, 0.3], "b": [0.3, 0.3], "c": [0.1, 0.4]}},
        {"truth": [1.5, 2, 0], "predicted": [1, 2, 3], "weight": [1, 2, 3]},
    ],
)
def test_no_formula_depends_on_itself(saved, options):
    # Excel may warn of a circle that LibreOffice never walks.
    precedents = saved(tm.evaluate(**options, spare_rows=2), formulas=True).precedents()
    assert sum(map(len, precedents.values())) > len(precedents)
    TopologicalSorter(precedents).prepare()


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        *((SMALL | {"spare_rows": bad}, "bad_spare_rows", "from 0 to 9,999") for bad in (-1, 2.5, "x", True, 10_000)),
        (SMALL | {"spare_rows": 9997}, "too_many_spare_rows", "at most 9996"),
        ({"truth": HALVES, "score": SCORES, "spare_rows": 1}, "no_room_for_spare_rows", "10,001 rows"),
        ({"matrix": IRIS, "spare_rows": 5}, "options_conflict", "--matrix"),
        (SMALL | {"spare_rows": 5, "bins": 10}, "options_conflict", "--bins"),
    ],
)
def test_spare_rows_that_cannot_be_had_are_refused(options, code, words):
    with refused(code, words):
        tm.evaluate(**options)


def test_every_kind_of_a_classification_s_metrics_has_a_formula_for_no_model():
    assert GUESSES.keys() == FORMULAS.keys() - {RegressionMetric, RowAverage}


def test_spare_rows_need_rows_that_fit(saved):
    with refused("spare_rows_need_rows"):
        tm.evaluate(tm.tally(**SMALL), spare_rows=5)
    chances = {label: [0.125] * 8 for label in "abcdefgh"}
    with refused("spare_rows_past_limit", "56,064 probabilities"):
        saved(tm.evaluate(truth=list(chances), probability=chances, spare_rows=7000))


@pytest.mark.parametrize(
    ("function", "own"),
    [
        (tm.explain, {}),
        (tm.check, {"claim": "recall=1"}),
        (tm.cutoff, {}),
        (tm.compare, {}),
        (tm.gate, {"require": "recall>=0.5"}),
        (tm.tally, {}),
    ],
)
def test_what_writes_no_workbook_refuses_spare_rows(function, own):
    with refused("option_not_for_command", "--spare-rows"):
        function(**SMALL, **own, spare_rows=5)


def test_the_command_takes_spare_rows_only_with_a_workbook(command, tmp_path):
    arguments = "evaluate", EXAMPLES / "iris.csv", "--spare-rows", "7"
    refusal = command(*arguments, "-o", tmp_path / "report.html")
    assert (refusal.status, list(tmp_path.iterdir())) == (2, [])
    assert command(*arguments, "-o", tmp_path / "report.xlsx").status == 0
    book = Workbook(tmp_path / "report.xlsx")
    assert (len(book["input_truth"]), book["input_classes"]) == (30 + 7, [*SPECIES, *[None] * 9])


def test_scores_of_a_lone_class_need_the_other_class_for_their_threshold(tmp_path):
    with refused("other_class_is_unknown"):
        tm.evaluate(truth=["a", "a"], score=[3, -2], positive="a").save(tmp_path / "lone.xlsx")
