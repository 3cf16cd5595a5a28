"""The roles that the user changes, and each view of the app. What is shown as code gives what is on the screen."""

import contextlib
import io
import json
import random
import shlex
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from screens import User, text_of
from support import EXAMPLES, close

import tallymark as tm
from tallymark.app.session import Session

# Of the 16 pairs of a positive and a negative, "score" orders 15 rightly, and "old" 10.
MODELS = "id,actual,score,old,answer\n" + "".join(
    f"{number},{row}\n"
    for number, row in enumerate(
        [
            "1,0.9,0.9,1",
            "1,0.8,0.8,1",
            "1,0.7,0.3,0",
            "0,0.6,0.7,0",
            "1,0.4,0.2,0",
            "0,0.3,0.6,1",
            "0,0.2,0.4,0",
            "0,0.1,0.1,0",
        ]
    )
)


@pytest.fixture
def user(file):
    return User(data=file(MODELS))


def printed(code):
    with contextlib.redirect_stdout(output := io.StringIO()):
        exec(code, {})
    return output.getvalue()


def assert_code_gives_the_page(user, command):
    outcome = command(*shlex.split(user.text("code-command"))[1:], "-o", "same.html")
    assert outcome.err == ""
    assert Path("same.html").read_text(encoding="utf-8") == user.page
    assert printed(user.text("code-python")).split() == command(*shlex.split(user.text("code-command"))[1:]).out.split()


def test_another_column_takes_the_role(user):
    assert user.values["roc_auc"] == 15 / 16
    assert user.give_role("old", "Score or probability").values["roc_auc"] == 10 / 16
    assert user.roles == {"actual": "Truth", "old": "Score or probability"}


def test_predicted_classes_join_the_score_and_can_be_taken_away_again(user):
    user.give_role("answer", "Prediction")
    assert (user.values["accuracy"], user.values["roc_auc"]) == (5 / 8, 15 / 16)
    assert "roc_auc" not in user.give_role("score", "not used").values


def test_the_truth_and_the_prediction_change_places(file):
    user = User(data=file("actual,predicted\n1,1\n1,0\n1,0\n0,0\n"))
    assert user.values["recall"] == close(1 / 3)
    assert user.give_role("predicted", "Truth").values["recall"] == 1
    assert user.roles == {"actual": "Prediction", "predicted": "Truth"}


def test_columns_of_probabilities_take_their_role_together(file):
    rows = "cat,cat,0.6,0.3,0.1\ndog,cat,0.2,0.7,0.1\nfox,fox,0.1,0.1,0.8\n"
    user = User(data=file("actual,predicted,(cat) chance,(dog) chance,(fox) chance\n" + rows), predicted="predicted")
    user.give_role("(dog) chance", "Probability of one of the classes").give_role("predicted", "not used")
    assert len(user.roles) == 4
    assert user.values["accuracy"] == 1


def test_a_new_model_does_not_inherit_the_threshold(user):
    user.type(threshold="0,75")
    assert user.values["recall"] == 2 / 4
    assert "threshold" not in user.give_role("old", "Score or probability").settings


def test_looking_for_the_other_class_keeps_the_scores_meaning_and_forgets_the_prices(user):
    user.press("view-prices").type(price_fp="1", price_fn="9").press("view-report").choose("setting-positive", "0")
    assert (user.values["roc_auc"], user.values["recall"], "cost" in user.values) == (15 / 16, 3 / 4, False)
    assert "score_of" not in user.choose("setting-positive", "1").settings


def test_prices_typed_before_there_is_a_positive_class_serve_for_the_one_chosen(file):
    user = User(data=file("actual,predicted\ncat,cat\ncat,dog\ncat,dog\ndog,cat\ndog,dog\n"))
    assert "A missed case" in user.press("view-prices").text("tools")
    user.type(price_fp="1", price_fn="10").press("answer-0")
    assert (user.settings["positive"], user.values["cost"]) == ("cat", 1 + 2 * 10)


def test_prices_give_the_cheapest_threshold_and_the_report_takes_it(user, command):
    user.press("view-prices").type(price_fp="1", price_fn="1 000")
    assert user.values["cost"] == 1
    assert_code_gives_the_page(user, command)
    user.press("use-threshold")
    assert (user.settings["view"], user.values["recall"], user.values["cost"]) == ("report", 1, 1)


def test_one_price_alone_is_not_used(user):
    user.press("view-prices").type(price_fn="5")
    assert "Type both prices" in user.text("tools")
    assert "cost" not in user.values


def test_prices_without_scores_give_the_cost_of_the_mistakes(command, file):
    user = User(matrix=[["35", "5"], ["1 0", ""]], labels=["yes", "no, thanks"], positive="yes")
    assert user.press("view-prices").type(price_fp="2", price_fn="7,5").values["cost"] == 10 * 2 + 5 * 7.5
    assert_code_gives_the_page(user, command)


def test_scores_without_a_default_threshold_still_have_a_report_beside_their_prices(file):
    user = User(data=file("actual,score\n1,7\n0,-3\n1,2\n0,4\n"))
    assert user.press("view-prices").type(price_fp="1", price_fn="5").values["cost"] == 1
    assert user.press("view-report").values["roc_auc"] == 3 / 4


def test_a_second_model_from_a_column(user, command):
    assert user.press("view-compare").page is None
    assert [option.text for option in user.find("rival-column")] == ["not chosen", "old", "answer"]
    user.choose("rival-column", "old")
    assert "score=['score', 'old']" in user.text("code-python")
    assert_code_gives_the_page(user, command)


def test_the_first_models_threshold_never_serves_for_the_second(user):
    user.press("view-prices").type(price_fp="1", price_fn="9").press("use-threshold")
    code = user.press("view-compare").choose("rival-column", "old").text("code-python")
    assert "threshold" not in code
    assert "cost" not in code
    assert "cost='fp=1,fn=9'" in user.type(rival_threshold="0.15").text("code-python")


@pytest.mark.parametrize("threshold", [None, "0.35"])
def test_a_score_can_be_set_against_predicted_classes(user, threshold):
    user.type(threshold=threshold).press("view-compare").choose("rival-column", "answer")
    assert user.question is None
    assert f"{(7 if threshold else 6) / 8:.1%}".replace(".0", "") in text_of(user.page)


def test_a_second_model_from_a_file_that_has_no_truth(user, file, command):
    rival = "id,p\n" + "".join(f"{number},{0.9 if number in (0, 1, 2, 4) else 0.1}\n" for number in range(7, -1, -1))
    user.press("view-compare").add_file("rival_file", file(rival, "new.csv"))
    assert user.chosen("rival-column") == "p"
    assert_code_gives_the_page(user, command)
    found = command(*shlex.split(user.text("code-command"))[1:], "--json").json["comparisons"]
    assert [(each["value_a"], each["value_b"]) for each in found if each["metric"] == "roc_auc"] == [(15 / 16, 1)]


def test_a_second_model_from_a_file_of_the_same_form_is_not_stacked_under_the_first(user, file, command):
    user.press("view-compare").add_file("rival_file", file(MODELS.replace("score,old", "old,score"), "new.csv"))
    assert [option.text for option in user.find("rival-column")] == ["not chosen", "score"]
    found = command(*shlex.split(user.text("code-command"))[1:], "--json").json["comparisons"]
    assert [(each["value_a"], each["value_b"]) for each in found if each["metric"] == "roc_auc"] == [(15 / 16, 10 / 16)]


def test_the_lesson_and_the_check_of_one_class(file, command):
    user = User("ru", data=file((EXAMPLES / "iris.csv").read_bytes(), "-ирисы 1.csv"))
    user.press("view-lesson").choose("lesson-metric", "Полнота (recall)").choose("class", "versicolor")
    assert "--metric recall --class versicolor" in user.text("code-command")
    assert_code_gives_the_page(user, command)
    user.press("view-check").type(**{"claim:recall[versicolor]": "12/13", "claim:tp[versicolor]": "11"})
    assert_code_gives_the_page(user, command)
    claims = command(*shlex.split(user.text("code-command"))[1:], "--json").out
    assert {each["metric"]: each["verdict"] for each in json.loads(claims)["claims"]} == {
        "recall": "right",
        "tp": "wrong",
    }


def test_the_workbook_has_the_users_settings(user):
    request = {"settings": user.type(threshold="0.75").settings, "lang": "en"}
    book = openpyxl.load_workbook(io.BytesIO(Session().workbook(json.dumps(request))), data_only=True)
    ((sheet, cell),) = book.defined_names["metric_recall"].destinations
    assert book[sheet][cell].value == 2 / 4


def test_the_command_is_quoted_for_windows(file):
    request = {"settings": {"data": file(MODELS, "my file.csv")}, "lang": "en", "platform": "win32"}
    assert 'tallymark evaluate "my file.csv"' in json.loads(Session().screen(json.dumps(request)))["below"]


@pytest.mark.parametrize("name", ["elephant.csv", "iris.csv", "sales.csv", "demand_by_year.csv", "submission.csv"])
@pytest.mark.usefixtures("file")
def test_any_run_of_presses_gives_a_page_or_a_question_and_never_a_word_of_the_terminal(name):
    """The user checks each screen for such words."""
    chance, user = random.Random(name), User("ru", data=shutil.copy(EXAMPLES / name, name))
    for _ in range(15):
        user.change(chance.choice(chance.choice(user.every_change())))
        if user.question is None and user.settings.get("view", "report") == "report":
            report = eval(user.text("code-python").removeprefix("import tallymark as tm\nprint"), {"tm": tm})
            expected = {name: metric.value for name, metric in report.metrics.items()}
            assert {name: user.values[name] for name in expected} == close(expected)


@pytest.fixture
def orders(file):
    for year in (2025, 2026, 2027):
        shutil.copy(EXAMPLES / f"orders_{year}.csv", f"{year}.csv")


def workbook_of(user):
    request = {"settings": user.settings | {"saves_view": True}, "lang": user.lang}
    return openpyxl.load_workbook(io.BytesIO(Session().workbook(json.dumps(request))))


@pytest.mark.usefixtures("orders")
def test_from_a_decline_to_its_rows():
    user = User(data="2026.csv").give_role("date", "Date").choose("setting-every", "quarters")
    assert "2026-Q4" in text_of(user.page)
    user.press("Where it goes wrong").choose("shown", "order")
    assert "channel = app and date from 2026-09-01" in text_of(user.page)
    rows = pd.read_csv("2026.csv")
    wrong = ((rows.actual == "yes") != (rows.score >= 0.5)).sum()
    assert workbook_of(user).active.max_row == 1 + wrong
    for view in ("Prices and threshold", "How it is worked out"):
        assert user.press(view).page
    user.press("Compare models").choose("rival-column", "retrained").press("List the rows that changed")
    assert [cell.value for cell in workbook_of(user).active[2]][:2] == ["retrained", "broken"]


@pytest.mark.usefixtures("orders")
def test_earlier_data_with_and_without_the_truth():
    user = User(data="2026.csv").press("Against earlier data").add_file("earlier_file", "2025.csv")
    assert "worse here than on the reference" in text_of(user.page)
    user = User(data="2027.csv")
    assert user.question == "no_truth_column"
    user.add_file("earlier_file", "2025.csv")
    assert (user.question, "no truth yet" in text_of(user.page)) == (None, True)
    assert workbook_of(user).sheetnames == ["Reference"]


def test_the_order_of_dates_is_asked_for_and_numbers_are_cut_into_bands(file):
    lines = "".join(f"0{1 + row % 2}/03/2026,{row},{row % 2},{row % 3 % 2}\n" for row in range(60))
    user = User(data=file("day,age,truth,predicted\n" + lines), time="day")
    assert user.answers == ["The day comes first", "The month comes first"]
    user.press("The month comes first").give_role("age", "Segment").press("Cut the numbers into bands")
    assert user.chosen("setting-bands") == "about 5 bands"
    assert "2026-02-03" in text_of(user.page)


def test_tags_from_the_question_to_every_view(file, command):
    user = User(data=file((EXAMPLES / "tickets.csv").read_bytes()))
    user.press(next(answer for answer in user.answers if "several labels" in answer))
    assert (user.values["micro_recall"], user.chosen("setting-separator")) == (close(1805 / 1999), "vertical bar")
    assert_code_gives_the_page(user, command)
    for view in [change for (change, *_) in user.every_change() if "view" in change]:
        assert user.change(view).question is None


def test_a_forecast_gets_its_rivals_from_roles(file, command):
    rows = "shop,date,actual,forecast,plan\n" + "".join(
        f"{shop},2026-01-0{day},{day * 2}.5,{day * 2 + 1}.5,{day * 2 + 4}.5\n" for shop in "ab" for day in range(1, 6)
    )
    user = User(data=file(rows)).give_role("shop", "Series (a shop, a product)").give_role("date", "Date")
    assert user.values["relative_mae"] == 1 / 2
    assert user.give_role("plan", "Plan or forecast to beat").values["relative_mae"] == 1 / 4
    assert set(user.roles) == {"shop", "date", "actual", "forecast", "plan"}
    assert_code_gives_the_page(user, command)


def test_series_with_a_history_can_be_named_at_once_and_explained(file):
    user = User(data=file((EXAMPLES / "shops.csv").read_bytes()))
    assert "history of a series" in user.text("question")
    user.give_role("shop", "Series (a shop, a product)").give_role("date", "Date")
    assert (user.question, user.roles["shop"]) == (None, "Series (a shop, a product)")
    assert "MASE" in text_of(user.change({"view": "lesson", "lesson_metric": "mase"}).page)


def test_a_price_may_be_a_column(file):
    user = User(data=file("actual,score,sum\n1,0.9,10\n1,0.2,300\n0,0.6,7\n0,0.1,8\n"), price_fp="5", price_fn="sum")
    assert user.values["cost"] == 305
    assert "0.2" in user.change({"view": "prices"}).text("use-threshold")
