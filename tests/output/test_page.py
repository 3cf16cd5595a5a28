"""What the page holds as it is written. Its behaviour is tested end to end."""

import html
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import EXAMPLES, IRIS, close

import tallymark as tm


@pytest.fixture
def page(tmp_path):
    def written(answer):
        answer.save(tmp_path / "page.html")
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return written


def opening(text):
    overview = re.search(r'<section class="overview">(.*?)</section>', text)[1]
    return list(map(html.unescape, re.findall(r"<p>(.*?)</p>", overview)))


def test_it_opens_with_how_good_how_sure_and_the_cutoff(page):
    report = tm.evaluate(
        truth=[0, 0, 1, 0, 1], score=[0.1, 0.1, 0.3, 0.7, 0.7], count=[400, 300, 150, 50, 100], cost="fp=1,fn=9"
    )
    good, sure, cutoff = opening(page(report))
    assert "its answers cost 1,400" in good
    assert 'with no model, always answering "1" would cost only 750' in good
    assert "it would lose between" in sure
    assert "would win at a threshold of 0.3, which costs 50" in cutoff


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        ("50 10; 5 35", 'misses 5 of the 40 cases of "1", and raises 10 false alarms'),
        (IRIS, 'weakest class is "2": it gives that answer 7 times, and is wrong in 1'),
        ("50 10; 5 35", "even the worse end of that range beats having no model"),
        ("6 3; 3 5", "does not show that it beats having no model"),
        ("10 50; 35 5", "even the better end of that range is worse"),
    ],
)
def test_the_opening_of_a_matrix(page, matrix, words):
    sentences = opening(page(tm.from_matrix(matrix)))
    assert len(sentences) == 3
    assert words in " ".join(sentences)


@pytest.mark.parametrize("lang", ["en", "ru"])
@pytest.mark.parametrize(
    "data",
    [
        {"matrix": "0 0; 0 4"},
        {"matrix": "0.5 0.1; 0.1 0.3", "cost": "fp=1"},
        {"matrix": np.eye(60) + np.eye(60, k=1)},
        {"truth": [1], "score": [0.5]},
        {"truth": [0, 1], "score": [0.5, 0.5], "intervals": False},
        {"truth": [0, 1, 1], "score": [-np.inf, np.inf, np.inf]},
        {"truth": [0, 1, 1], "score": [-1e308, 1e308, 5e-324]},
        {"truth": [0, 1, 1], "score": np.float16([0, 0, 0.7]), "predicted": [0, 1, 0]},
        {"truth": list("abb"), "probabilities": [[0.6, 0.4], [0.5, 0.5], [0.1, 0.9]], "labels": list("ab")},
        {"truth": list("abb"), "probabilities": np.eye(3), "labels": list("abc"), "positive": "c", "by": list("xyy")},
        {"truth": [0, 1, 1], "score": [-3, 5, 2], "by": list("xyy")},
        {"truth": [1.5], "predicted": [1.5]},
        {"truth": [0, 1e308, -1e308], "predicted": [0.5, -1e308, 1e308]},
        {"truth": [1.5, 2.5, 0], "predicted": [1, 2, 3], "weight": [1, 2, 3], "by": list("xyy")},
    ],
)
def test_every_overall_result_has_its_handle_and_its_steps(page, data, lang):
    report = tm.evaluate(**data, lang=lang)
    text = page(report)
    shown = {
        name: float(value) if value else None
        for name, value in re.findall(r'data-metric="(\w+)" data-value="(.*?)"', text)
    }
    assert {name: shown[name] for name in report.metrics} == close(
        {name: each.value for name, each in report.metrics.items()}
    )
    assert set(re.findall(r'popovertarget="(.*?)"', text)) == set(re.findall(r'<aside id="(.*?)"', text))
    assert not re.search(r"\b(nan|None)\b|[ M(]-?inf\b", re.sub(r"<(script|style).*?</\1>", "", text, flags=re.DOTALL))


def test_a_page_stays_under_a_megabyte(page):
    random = np.random.default_rng(0)
    truth, labels = (
        random.integers(0, 20, 6000),
        np.array([f"Довольно длинное название класса №{n}" for n in range(20)]),
    )
    chances = random.dirichlet(np.ones(20), len(truth))
    sampling = {"weight": random.random(len(truth)), "lang": "ru"}
    many = tm.evaluate(truth=labels[truth], probabilities=chances, labels=labels, by=truth % 12, **sampling)
    two = tm.evaluate(
        truth=truth % 2, score=chances[np.arange(6000) % 5000, 0], by=labels[truth // 2], cost="fp=1", **sampling
    )
    assert max(len(page(report).encode()) for report in (many, two)) < 1_000_000


def test_a_report_shows_itself_in_a_notebook_without_script():
    shown = ElementTree.fromstring(tm.evaluate(EXAMPLES / "churn_synthetic.csv", by="region")._repr_html_())
    assert "1,201" in "".join(shown.find(".//table").itertext())
    # There are six charts, and the segments by each of three metrics.
    assert len(shown.findall(".//figure")) == 9
    assert not {element.tag for element in shown.iter()} & {"script", "button", "input"}
    rules = re.findall(r"(?m)^(\S.*)\{", shown.find("style").text)
    assert rules
    assert all(rule.startswith(".tallymark") for rule in rules)


def test_the_opening_owns_up_to_dropped_rows_and_keeps_the_threshold_short(page):
    score = [0.123456789, 0.3141592653589, 0.9, None]
    text = page(tm.evaluate(truth=[0, 1, 1, 1], score=score, drop_missing=True, cost="fp=1,fn=9"))
    assert "leave out 1 of the 4 rows" in text
    assert "A threshold of 0.3 would cost" in text


def test_the_matrix_of_many_classes_holds_the_weakest_and_what_it_is_taken_for():
    # The large classes make most of the mistakes, but the small last one is never found.
    matrix = 100 * np.eye(60) + 20 * np.eye(60, k=1)
    matrix[58, 59], matrix[59, 59], matrix[59, [44, 45]] = 0, 0, (2, 1)
    shown = ElementTree.fromstring(tm.from_matrix(matrix)._repr_html_())
    assert [name.text for name in shown.findall(".//th[@scope='row']/span")][:2] == ["59", "44"]


def dots_and_scale(text):
    """Of the first figure of bars: where the dots lie, and where each label of its scale does."""
    figure = re.search(r'<figure class="ranges">.*?</figure>', text)[0]
    labels = re.findall(r'<text x="([\d.]+)%" y="14">([-\d.]+)%?<', figure)
    return [float(place) for place in re.findall(r'cx="([\d.]+)%"', figure)], np.array(labels, float).T


def test_the_bars_of_one_metric_are_read_off_one_scale(page):
    truth, signs = np.arange(40) + 0.5, np.resize([1, -1], 40)
    models = {name: truth + error * signs for name, error in {"a": 2, "b": 1.96, "c": 0.41, "d": 3}.items()}
    dots, scale = dots_and_scale(page(tm.compare(truth=truth, predicted=models, metric="mae")))
    assert np.interp(dots, *scale) == pytest.approx([-0.04, -1.59, 1], abs=0.001)
    gate = tm.gate(truth=truth, predicted=truth + np.resize([1, 5], 40), by=signs, require="mae<2")
    dots, scale = dots_and_scale(page(gate))
    assert sorted(np.interp(dots, *scale)) == pytest.approx([1, 3, 5], abs=0.001)


def test_a_comparison_draws_each_models_roc_curve(page):
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 3000)
    scores = {name: (skill * truth + random.normal(size=3000)).round(2) for name, skill in (("poor", 0.5), ("good", 2))}
    chart = re.search(r'<figure class="chart">.*?</figure>', page(tm.compare(truth=truth, score=scores)))[0]
    assert re.findall(r"</svg>([\w ]+)</li>", chart) == ["good", "poor", "no model"]
    for name, path in zip(("good", "poor"), re.findall(r'd="M([-\d. ]+)" class="line', chart), strict=True):
        x, y = ((side - side[0]) / (side[-1] - side[0]) for side in np.array(path.split(), float).reshape(-1, 2).T)
        assert np.trapezoid(y, x) == pytest.approx(roc_auc_score(truth, scores[name]), abs=0.002)


def test_scores_with_no_threshold_show_what_no_model_would_get(page):
    text = page(tm.evaluate(truth=[0] * 99 + [1], score=np.arange(100) - 50))
    assert re.search(r'data-metric="accuracy".*?</tr>', text)[0].endswith(">99%</td></tr>")


def test_a_starred_interval_has_a_footnote_under_its_own_table(page):
    truth = np.arange(400) % 2
    score = 1 / (1 + np.exp(1 - 2 * truth - np.random.default_rng(0).normal(size=400)))
    # DeLong's interval is too narrow for the dozen rows of the small segment, but not for all the rows.
    report = tm.evaluate(truth=truth, score=score, by=np.arange(400) < 12, auc_interval="delong")
    before, segments = page(report).split("<h2>Segments</h2>")
    assert "*</span>" in segments.split("<details>")[0]
    assert "* There is too little data" in segments.split("<details>")[0]
    assert "* There is too little data" not in before


def test_the_table_of_classes_has_the_averages_and_what_the_weak_are_taken_for(page):
    text = page(tm.from_matrix("9 1 0; 2 7 4; 0 3 8"))
    table = html.unescape(re.sub(r"<[^>]+>", " ", re.search(r"<h2>Classes</h2>.*?</table>", text)[0]))
    words = " ".join(table.split())
    assert '"2" (4 of 13 cases)' in words
    # The recalls are 9/10, 7/13 and 8/11, and 24 of the 34 answers are right.
    assert "Macro average ≈72.2%" in words
    assert "Weighted average ≈70.6%" in words
    assert text.count('data-metric="macro_f1"') == 1
