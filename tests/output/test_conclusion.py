"""Every report opens in the same way: a heading that names its subject, and two or three sentences."""

import html
import re

import numpy as np
import pytest
from spreadsheets import Workbook
from support import EXAMPLES, IRIS, refused, words_of

import tallymark as tm

CHURN = EXAMPLES / "churn_synthetic.csv"
SALES = np.arange(1.5, 201)
WOBBLE = np.tile([-2, 2], 100)
KINDS = {
    "two classes": {"matrix": "50 10; 5 35"},
    "several classes": {"matrix": IRIS},
    "flawless": {"matrix": "9 0; 0 9"},
    "rare": {"matrix": "9610 300; 40 50"},
    "never flagged": {"truth": [0, 0, 1, 1], "score": [0.01, 0.1, 0.01, 0.1], "count": [900, 90, 2, 8]},
    "dominant": {"matrix": "900 30 30; 5 15 0; 8 2 10"},
    "prices": {"matrix": "50 10; 5 35", "cost": "fp=1,fn=3"},
    "prices and scores": {"truth": [0, 0, 1, 1] * 9, "score": [0.1, 0.3, 0.4, 0.8] * 9, "cost": "fp=1,fn=9"},
    "no threshold": {"truth": [0, 1, 0, 1], "score": [-3, -1, 0.5, 4]},
    "quantities": {"truth": SALES, "predicted": SALES + 3 + WOBBLE, "unit": "шт."},
    "shares": {"matrix": "0.5 0.1; 0.1 0.3"},
    "no intervals": {"matrix": IRIS, "intervals": False},
}


def opening(report, **options):
    """The heading, the line under it, and the conclusion."""
    heading, source, _, conclusion = report.to_text(width=10_000, **options).splitlines()[:4]
    return heading, source, conclusion


@pytest.mark.parametrize("lang", ["en", "ru"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_terminal_the_page_and_the_workbook_open_with_the_same_two_or_three_sentences(kind, lang, tmp_path):
    report = tm.evaluate(**KINDS[kind], lang=lang)
    heading, _, conclusion = opening(report)
    assert len(re.split(r"(?<=\.) (?=[A-ZА-Я])", conclusion)) in (2, 3)
    assert ".." not in conclusion
    report.save(tmp_path / "report.html", tmp_path / "report.xlsx")
    book = Workbook(tmp_path / "report.xlsx")
    summary = book.book.sheetnames[0]
    assert [book.rows(summary)[row][0] for row in (0, 3)] == [heading, conclusion]
    overview = re.search(r'<section class="overview">(.*?)</section>', (tmp_path / "report.html").read_text("utf-8"))[1]
    overview = html.unescape(re.sub("(<[^>]+>)+", " ", overview))
    assert conclusion in overview
    assert not re.search("--[a-z]|tallymark", overview + book.words(summary))


def test_two_classes_are_told_by_accuracy_its_range_and_the_mistakes():
    # Wilson's interval for 85 of 100 is 76.7% to 90.7%.
    assert opening(tm.from_matrix("50 10; 5 35", labels="stayed,left", positive="left"))[2] == (
        'The model is right in 85 of 100 cases (85%); with no model, always answering "stayed" would be right in 60%. '
        "Allowing for chance, its share of right answers is between 77% and 91%, and even the worse end of that range "
        'beats having no model. It misses 5 of the 40 cases of "left", and raises 10 false alarms.'
    )


def test_a_tiny_sample_is_not_said_to_beat_no_model():
    assert "does not show that it beats having no model" in opening(tm.from_matrix("2 0; 1 2"))[2]


def test_a_rounded_range_never_reaches_the_value_that_it_beats():
    # Wilson's interval for 60 of 100 starts at 50.2%.
    assert "between 50.2% and 69.1%, and even the worse end" in opening(tm.from_matrix("30 20; 20 30"))[2]


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        ("9 1 0; 5 4 1; 0 1 9", '"1": it finds 4 of the 10 cases, and its commonest wrong answer for them is "0"'),
        ("9 0 3; 0 9 4; 0 0 2", '"2": it gives that answer 9 times, and is wrong in 7 of them'),
        ("9 0 0; 2 0 0; 5 0 0", 'never finds 2 of the 3 classes; the largest of them is "2", with 5 cases'),
    ],
)
def test_the_weakest_class_is_named_with_its_fault(matrix, words):
    assert words in opening(tm.from_matrix(matrix))[2]


@pytest.mark.parametrize(
    ("shift", "words"),
    [
        (3, "run too high, by 3 kg on average (≈3.0% of the true mean)"),
        (-3, "run too low, by 3 kg on average"),
        (0.01, "no clear lean either way"),
        (0, "neither too high nor too low"),
    ],
)
def test_a_regression_tells_its_direction_whatever_its_segments_do(shift, words):
    is_poor = SALES % 4 < 2
    errors = shift + WOBBLE * np.where(is_poor, 5, 1)
    report = tm.evaluate(truth=SALES, predicted=SALES + errors, by=is_poor, unit="kg")
    assert "segment_is_worse" in {warning.code for warning in report.warnings}
    assert words in opening(report)[2]


def test_the_heading_names_what_was_predicted_and_never_the_folder(file):
    path = file("Ушёл,y_true,прогноз\nspam,spam,spam\nham,ham,spam\n", "private/march.csv")
    assert opening(tm.evaluate(path, truth="Ушёл"))[:2] == (
        'How well the model predicts "Ушёл"',
        "march.csv: 2 rows, 2 classes",
    )
    assert opening(tm.evaluate(path, truth="y_true", positive="spam"))[0] == 'How well the model predicts "spam"'
    assert opening(tm.evaluate(CHURN))[0] == "How good the model is"


@pytest.mark.parametrize("name", ["evaluate", "explain", "cutoff", "gate", "check"])
def test_a_title_heads_every_answer_and_stays_text(command, tmp_path, name):
    own = {"gate": ["--require", "recall>=0"], "check": ["--claim", "accuracy=0.79"]}.get(name, [])
    outcome = command(name, CHURN, "--title", "=1+1 <b>\n{x}", *own, "-o", tmp_path / "report.html")
    assert outcome.out.startswith("=1+1 <b> {x}\n")
    assert "<h1>=1+1 &lt;b&gt; {x}</h1>" in (tmp_path / "report.html").read_text("utf-8")


def test_a_title_that_is_too_long_is_refused():
    with refused("text_too_long", "--title", "200"):
        tm.from_matrix(IRIS, title="x" * 201)


def test_a_currency_sign_stands_where_each_language_puts_it():
    report = tm.from_matrix("50 10; 5 35", cost="fp=10,fn=200", unit="$")
    assert "its answers cost $1,100" in opening(report)[2]
    assert "обходятся в 1\xa0100 $" in opening(report, lang="ru")[2]
    assert report.to_dict() == tm.from_matrix("50 10; 5 35", cost="fp=10,fn=200").to_dict()


def test_a_tally_takes_its_title_and_unit_with_the_report():
    tally = tm.Tally(unit="kg")
    tally.update(SALES, predicted=SALES + 2)
    heading, _, conclusion = opening(tally.report(title="March"))
    assert (heading, "off by 2 kg" in conclusion) == ("March", True)


def test_a_number_that_reads_as_it_is_written_needs_no_note(file):
    report = tm.evaluate(file("факт;прогноз\n600,5;590\n7;8\n"))
    assert ("600,5" in report.to_text(lang="en"), "«600,5»" in report.to_text(lang="ru")) == (True, False)


def test_two_segments_that_are_each_worse_are_told_apart_by_the_metric():
    # Segment "a" misses half of its positives, and "b" flags half of its negatives.
    report = tm.evaluate(
        truth=[1, 1, 0, 1, 0, 0], predicted=[1, 0, 0, 1, 1, 0], count=[200, 200, 400, 400, 200, 200], by=list("aaabbb")
    )
    (warning,) = (each for each in report.warnings if each.code == "segment_is_worse")
    assert '"a" by recall' in warning.message
    assert '"b" by false positive rate' in warning.message


def test_a_threshold_is_concluded_by_what_it_gives_on_new_data():
    # Every part of these rows chooses the same threshold, which has 100 false alarms and no miss.
    data = {"truth": [0] * 400 + [1] * 200, "score": [0.1] * 300 + [0.8] * 300}
    assert "expect a cost of 100, against 400 with no model" in words_of(tm.cutoff(**data, cost="fp=1,fn=5"))
    assert 'find 100% of the "1" cases, and to be right in ≈66.7%' in words_of(tm.cutoff(**data))


def test_a_workbook_without_a_threshold_already_shows_no_model(tmp_path):
    tm.evaluate(truth=[0, 0, 0, 1], score=[-9, -3, 2, 5]).save(tmp_path / "book.xlsx")
    (row,) = (row for row in Workbook(tmp_path / "book.xlsx").rows("Summary") if row[0] == "Accuracy")
    assert row[3] == 3 / 4


def test_under_a_limit_a_threshold_is_set_against_flagging_nobody():
    found = tm.cutoff(truth=[0] * 400 + [1] * 200, score=[0.1] * 300 + [0.8] * 300, cost="fp=1,fn=5", top=350)
    assert "against 1,000 if nobody is flagged" in words_of(found)


def test_a_constant_forecast_of_skewed_amounts_is_not_said_to_beat_no_model():
    truth = np.exp(np.random.default_rng(0).normal(2, 1.3, 20_000))
    words = words_of(tm.evaluate(truth=truth, predicted=np.full_like(truth, np.median(truth))))
    assert "no better than having no model: always predicting the median" in words
    assert "even the worse end" not in words


# The mean is 10 and is off by (2·9 + 2·8 + 34) / 5 = 13.6. The median is 2 and is off by (2·1 + 42) / 5 = 8.8.
SKEWED = {"truth": [1, 1, 2, 2, 44], "count": [400] * 5, "task": "regression"}


def test_a_weak_model_of_skewed_amounts_is_set_against_the_median():
    report = tm.evaluate(**SKEWED, predicted=[8, 8, 9, 9, 12])
    assert report.to_dict()["metrics"]["r2"]["value"] > 0
    assert (
        "off by 12 on average, which is no better than having no model: always predicting the median (2) would be off "
        "by 8.8, though the mean would be off by 13.6."
    ) in words_of(report)
    lesson = words_of(tm.explain(**SKEWED, predicted=[8, 8, 9, 9, 12]))
    assert "no better than always answering the median, 2: it is off by 12 on average, against 8.8." in lesson
    assert "while always answering the mean" not in lesson


def test_a_narrow_lead_over_the_median_is_not_called_sure():
    words = words_of(tm.evaluate(**SKEWED, predicted=[1, 1, 2, 2, 2.5]))
    assert "the mean would be off by 13.6, and always predicting the median (2) by 8.8." in words
    assert "this data does not show that it beats having no model" in words


def test_the_median_is_the_same_rival_in_chunks(file, small_chunks):
    rows = zip(SKEWED["truth"], [8, 8, 9, 9, 12], strict=True)
    name = file("actual,forecast\n" + "".join(f"{truth},{said}\n" * 900 for truth, said in rows))
    assert "the median (2) would be off by 8.8" in words_of(tm.evaluate(name, task="regression", memory="1MB"))


def test_a_unit_s_full_stop_also_ends_the_sentence():
    report = tm.evaluate(truth=SALES - 100, predicted=SALES - 110 + WOBBLE, unit="руб.", lang="ru")
    assert "на 10 руб. " in words_of(report)
    assert ".." not in words_of(report)


def test_a_comparison_and_a_gate_conclude_in_words():
    models = {"sales": SALES, "a": SALES + 3 * WOBBLE, "b": SALES + WOBBLE * np.linspace(0, 1, 200)}
    assert "with 1 kg against 6 kg" in words_of(tm.compare(models, truth="sales", predicted=["a", "b"], unit="kg"))
    gate = tm.gate(matrix="500 100; 50 350", require="recall[0]>0.995")
    assert 'does not meet this requirement: recall for "0" above 99.5%.' in words_of(gate)
