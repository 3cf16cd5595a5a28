"""Whatever the command would ask is a control in the app, and its answers lead to the right report."""

import openpyxl
import pytest
from screens import User
from support import EXAMPLES, close

import tallymark as tm


def table(header, *rows):
    return "\n".join([header, *rows]) + "\n"


MANY = [f"{100 + 37 * n},{100 + 37 * (n * 7 % 40)}" for n in range(40)]
# The file, the question, the words of an answer, and a metric's value after it.
QUESTIONS = [
    (table("sick,guess", "a,a", "a,b", "b,b", "b,b"), "no_truth_column", None, "accuracy", 3 / 4),
    (
        table("actual,truth,predicted", "a,a,a", "b,a,a", "b,b,b"),
        "two_could_be_truth",
        'The truth is "actual"',
        "accuracy",
        2 / 3,
    ),
    (
        table("actual,score", "cat,0.9", "dog,0.2", "dog,0.6"),
        "positive_is_unknown",
        'The model looks for "cat"',
        "precision",
        1 / 2,
    ),
    (table("actual,score", "1,0.9", "0,", "0,0.6", "0,0.1"), "empty_cell", "Leave such rows out", "accuracy", 2 / 3),
    (
        table("actual,predicted", "a,a", "b,", "b,b", "b,a"),
        "empty_cell",
        "An empty or invalid answer is a mistake",
        "accuracy",
        1 / 2,
    ),
    (
        table("actual,predicted", "Cat,Cat", "cat,Cat", "dog,dog"),
        "case_is_ambiguous",
        "Letter case tells the classes apart",
        "accuracy",
        2 / 3,
    ),
    (
        table("actual,predicted", "cat,K", "dog,S", "dog,K"),
        "no_common_labels",
        '"K" means "cat", "S" means "dog"',
        "accuracy",
        2 / 3,
    ),
    (
        table("actual,predicted", '"1,200","1,100"', '"2,500","2,800"'),
        "formatted_numbers",
        "1,234 is a fraction, and 1.234 is a whole number",
        "mae",
        0.2,
    ),
    (table("actual,predicted", *MANY), "task_is_ambiguous", "These are classes", "accuracy", 2 / 40),
    (
        table("actual,score", "yes,0.9", "yes,0.3", "no,0.2", "no,0.1", "unsure,0.7"),
        "score_needs_two_classes",
        None,
        "accuracy",
        3 / 4,
    ),
    (table(",cat,dog", "cat,5,1", "dog,2,8"), "no_truth_column", "This is a confusion matrix", "accuracy", 13 / 16),
    (table("1,0.91", "0,0.12", "0,0.64", "1,0.77"), "no_truth_column", "The first row is data", "accuracy", 3 / 4),
]


@pytest.mark.parametrize(
    ("content", "code", "answer", "metric", "value"), QUESTIONS, ids=[each[1] for each in QUESTIONS]
)
def test_an_answer_is_a_button(file, content, code, answer, metric, value):
    user = User(data=file(content))
    assert (user.question, user.page) == (code, None)
    user.press(answer or "answer-0")
    if user.question == "no_truth_column":
        user.press("answer-0")
    assert user.values[metric] == close(value)


@pytest.mark.parametrize("content", [each[0] for each in QUESTIONS])
def test_every_choice_of_an_error_is_keywords_that_get_past_it(file, content):
    given = {"data": file(content)}
    with pytest.raises(tm.TallymarkError) as first:
        tm.evaluate(**given)
    assert first.value.choices
    for choice in first.value.choices:
        try:
            tm.evaluate(**given | choice)
        except tm.TallymarkError as error:
            said = str(error)
        else:
            said = ""
        assert said != str(first.value)


def test_a_clear_file_gives_the_report_at_once_with_its_roles(file):
    user = User(data=file((EXAMPLES / "churn_synthetic.csv").read_bytes()))
    assert user.question is None
    assert user.roles == {"actual": "Truth", "score": "Score or probability"}
    assert user.chosen("setting-positive") == "yes"
    assert "C0001" in user.text("data-card")


@pytest.mark.parametrize("row", [3, 2500])
def test_a_bad_cell_is_shown_in_its_row(file, row):
    lines = [f"person {number},{number % 2},{'oops' if number == row else 0.5}" for number in range(2, 3000)]
    user = User(data=file(table("name,actual,score", *lines)))
    (shown,) = (each for each in user.root.iter("tr") if each.find("td[@class='is-bad']") is not None)
    assert [cell.text for cell in shown] == [f"row {row}", f"person {row}", str(row % 2), "oops"]
    assert shown.find("td[@class='is-bad']").text == "oops"


def test_a_bad_cell_of_the_truth_is_shown_in_its_own_file(file):
    user = User(data=file(table("id,score", "1,0.9", "2,0.2", "3,0.4")))
    user.add_file("truth_file", file(table("id,actual", "3,1", "2,#REF!", "1,0"), "truth.csv"))
    predictions, truth = user.root.iter("table")
    assert predictions.find(".//td[@class='is-bad']") is None
    assert truth.find(".//td[@class='is-bad']").text == "#REF!"


def test_the_truth_in_a_second_file_is_joined_by_the_id_that_the_user_confirms(file):
    user = User(data=file(table("client,score", "a,0.9", "b,0.2", "c,0.6", "d,0.7")))
    user.add_file("truth_file", file(table("client,left", "c,0", "a,1", "b,0"), "truth.csv"))
    user.press('Pair the rows by "client"')
    assert user.question == "unmatched_ids"
    assert user.press("Leave such rows out").values["accuracy"] == close(2 / 3)
    assert user.press("undo-truth_file").question == "no_truth_column"


def test_another_sheet_forgets_the_answers_about_the_last(file):
    book = openpyxl.Workbook()
    sheets = {"May": [("sick", "guess"), ("a", "a"), ("b", "b")], "June": [("ill", "said"), ("a", "a"), ("b", "a")]}
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("in.xlsx")
    user = User(data="in.xlsx")
    assert user.answers == ['Sheet "May"', 'Sheet "June"']
    assert user.press('Sheet "May"').press("answer-0").values["accuracy"] == 1
    assert user.choose("setting-sheet", "June").press("answer-0").values["accuracy"] == 1 / 2


def test_a_warning_that_can_be_settled_has_its_answers(file):
    rows = ["train,1,1", "train,0,0", "train,1,1", "test,1,0", "test,0,0"] * 10
    user = User(data=file(table("split,actual,predicted", *rows)))
    assert user.values["accuracy"] == close(4 / 5)
    assert user.press('Only rows where "split" is "test"').values["accuracy"] == 1 / 2
    assert user.press("undo-where").values["accuracy"] == close(4 / 5)


def test_each_stray_answer_can_be_given_its_class(file):
    user = User(data=file(table("actual,predicted", "a,w", "b,x", "c,y", "d,z", "d,w")))
    assert user.question == "no_common_labels"
    for label in "abcd":
        user.choose("setting-map-0", label)
    assert user.values["accuracy"] == close(4 / 5)


def test_a_file_that_cannot_be_parsed_still_has_its_question_and_settings(file):
    user = User("ru", data=file(table("actual,predicted", "1,1", "0,0", "1,0,7", "0,1", "1,1")))
    assert user.question == "long_row"
    assert user.find("setting-delimiter") is not None


@pytest.mark.parametrize(
    ("rows", "pairing"),
    [
        (["\tPredicted: yes\tPredicted: no", "Actual: yes\t40\t10", "Actual: no\t5\t945"], None),
        (["40\t10", "5\t945"], None),
        (
            ["\twill buy\twill not", "bought\t40\t10", "did not\t5\t945"],
            '"will buy" means "bought", "will not" means "did not"',
        ),
    ],
)
def test_a_pasted_matrix_is_first_offered_as_one(file, rows, pairing):
    user = User(data=file(table(*rows)))
    assert user.answers[0] == "This is a confusion matrix"
    user.press("answer-0")
    assert (user.press(pairing) if pairing else user).values["accuracy"] == 0.985


@pytest.mark.parametrize(("mark", "other"), [("да", "нет"), ("1", "0"), ("x", "no")])
def test_empty_cells_may_be_the_other_class(file, command, mark, other):
    name = file(table("client,actual,predicted", f"a,{mark},{mark}", f"b,{mark},", f"c,,{mark}", "d,,", "e,,"))
    assert User(data=name).press(f'An empty cell means "{other}"').values["accuracy"] == 3 / 5
    assert f"--map ={other}" in command("evaluate", name).err
    assert command("evaluate", name, "--map", f"={other}", "--json").json["metrics"]["accuracy"]["value"] == 3 / 5


def test_empty_cells_are_not_offered_as_a_class_where_its_rows_would_be_blank(file):
    user = User(data=file(table("actual,predicted", "yes,yes", "yes,", ",", ",yes", "yes,yes")))
    assert not any("An empty cell means" in answer for answer in user.answers)


def test_a_truth_is_never_suggested_as_the_prediction(file):
    rows = [f"{n + 9},{n},{n + 12},{n + 1}" for n in range(100, 900, 37)]
    user = User(data=file(table("Янв План,Янв Факт,Фев План,Фев Факт", *rows)))
    assert user.answers == ['The truth is "Янв Факт". The prediction is "Янв План"', 'The truth is "Фев Факт"']


def test_the_truth_on_another_sheet(file):
    book = openpyxl.Workbook()
    for name, rows in {
        "Model": [("id", "score"), (1, 0.9), (2, 0.7)],
        "Facts": [("id", "actual"), (2, 0), (1, 1)],
    }.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("in.xlsx")
    assert User(data="in.xlsx").press('Sheet "Model"').choose("other-sheet", "Facts").values["roc_auc"] == 1


def test_a_table_on_its_side_is_told_how_to_turn(file):
    user = User(data=file(table("Месяц,Янв,Фев,Мар", "Факт,50,200,350", "Прогноз,60,190,350")))
    assert "Transpose" in user.text("question")
    assert user.answers == []


def test_a_label_without_the_dots_of_its_letter_is_offered_its_class(file):
    user = User(data=file(table("факт,прогноз", "Ушёл,ушел", "Ушёл,Остался", "Остался,Остался", "Остался,Остался")))
    assert user.press('"ушел" means "Ушёл"').values["accuracy"] == 3 / 4


def test_users_text_stays_text(file):
    hostile = "<img src=x onerror=alert(1)>"
    user = User(data=file(table(f"actual,score,{hostile}", f"{hostile},0.9,x", "dog,0.2,y"), "<b>.csv"))
    user.press(f'The model looks for "{hostile}"').give_role(hostile, "Segment")
    assert [each.tag for each in user.root.iter() if each.tag in ("img", "b")] == []
    assert "<img" not in user.page
