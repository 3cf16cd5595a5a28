"""The page in a browser. At any threshold it must say what the library says when given that threshold."""

import json
import math
import re
import subprocess
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from support import EXAMPLES, close, program

import tallymark as tm
from tallymark.data.parts import summary
from tallymark.output.page import slider

CHURN = {"data": EXAMPLES / "churn_synthetic.csv", "cost": "fp=10,fn=200,tp=-2.5", "by": "region"}
ELEPHANT = {"data": EXAMPLES / "elephant.csv", "truth": "bought"}
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(0, 2, 20_000)
SCORE = 1 / (1 + np.exp(1 - 2 * TRUTH - RANDOM.normal(size=len(TRUTH))))
HOSTILE = ["</script><script>window.ran=1</script>", '$x$ "<img src=x onerror=window.ran=1> {0} \\ <!--']
# An equation's sides as plain arithmetic.
SIDES = """equation => {
    const plain = node => node.children.length === 0 ? node.textContent : ({
        mfrac: ([top, bottom]) => `((${top})/(${bottom}))`,
        msqrt: parts => `((${parts.join("")})**0.5)`,
        msup: ([base, power]) => `(${base})**${power}`,
    }[node.localName] ?? (parts => parts.join("")))([...node.children].map(plain));
    return [...equation.children].map(plain);
}"""


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens an answer's page, and at the end checks that it asked for nothing and had no error."""

    @contextmanager
    def visit(answer, **settings):
        path, faults = tmp_path / f"{len(list(tmp_path.iterdir()))}.html", []
        answer.save(path)
        page = browser.new_page(**settings)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        yield page
        page.close()
        assert faults == []

    return visit


def values_on(page):
    pairs = page.eval_on_selector_all(
        "[data-metric]", "all => all.map(each => [each.dataset.metric, each.dataset.value])"
    )
    assert len(pairs) == len(dict(pairs))
    return {name: float(value) if value else None for name, value in pairs}


def values_of(report):
    found = {name: metric.value for name, metric in report.metrics.items()}
    return close(found | ({} if report.cost is None else {"cost": report.cost}))


def words_on(page):
    """The matrix, the values and their meanings."""
    return page.locator(".columns .heat td, .columns .figure, details .figure, th small").all_text_contents()


def marks_on(page):
    places = page.eval_on_selector_all(".chart .mark", "all => all.map(each => each.getAttribute('transform'))")
    return [float(number) for place in places for number in re.findall(r"-?[\d.]+", place)]


@pytest.mark.parametrize(
    ("data", "thresholds"),
    [
        (CHURN, [0.3, 0.0517, 0.87654, 0, 1]),
        (CHURN | {"lang": "ru", "positive": "no", "undefined": "skip", "beta": 2}, [0.21, 0, 1]),
        (
            ELEPHANT | {"metric": ["fbeta(3)", "micro_f2", "macro_f0.5", "youden", "selection_rate", "lift@30%"]},
            [0.3, 0, 1],
        ),
        ({"truth": TRUTH[:300], "score": SCORE[:300], "weight": SCORE[-300:] * 30, "lang": "ru"}, [0.2, 0.75, 1]),
        ({"truth": [0, 1, 0, 1], "score": np.float32([0.1, 0.7, 0.3, 0.9])}, [0.7, 0.70000001, 0.7000001]),
        ({"truth": [0, 1, 0, 1, 1], "score": [-math.inf, 2, 5, math.inf, -1], "threshold": 0}, [-9, 2, 100]),
        ({"truth": TRUTH[:300], "score": (1 - SCORE[:300]).round(2), "score_of": 0}, [0.2, 0.75, 0, 1]),
        ({"truth": TRUTH, "score": 1 - SCORE, "score_of": 0, "cost": "fp=1,fn=3"}, [0.123, 0.9]),
        ({"data": EXAMPLES / "payments.csv", "cost": "fp=5,fn=amount,tp=-0.1*amount"}, [0.0542, 0.3, 0, 1]),
        ({"truth": TRUTH, "score": 1 - SCORE, "score_of": 0, "cost": {"fp": SCORE[::-1] * 9, "fn": 3}}, [0.123, 0.9]),
        ({"truth": TRUTH, "score": SCORE, "count": 10**7 * (TRUTH + 1)}, [0.123, 0.9]),
    ],
)
def test_at_each_threshold_the_page_is_the_librarys(opened, data, thresholds):
    report = tm.evaluate(**data)
    with opened(report) as page:
        first = words_on(page)
        assert values_on(page) == values_of(report)
        for threshold in thresholds:
            page.fill("#threshold", str(threshold))
            there = tm.evaluate(**data | {"threshold": threshold, "by": None}, intervals=False)
            assert values_on(page) == values_of(there)
            with opened(there) as written:
                assert words_on(page) == words_on(written)
                if 0 <= threshold <= 1:
                    assert marks_on(page) == pytest.approx(marks_on(written), abs=0.06)
        page.locator("[data-threshold]").last.click()
        assert (words_on(page), values_on(page)) == (first, values_of(report))


def test_the_worked_steps_follow_the_threshold_and_stay_true(opened):
    with opened(tm.evaluate(**CHURN | {"by": None}, beta=0.5)) as page:
        page.click("[data-metric=recall]")
        page.fill("#threshold", "0.3")
        (_, _), (fn, tp) = tm.evaluate(**CHURN, threshold=0.3).matrix
        panel = page.locator(".work:visible")
        assert f"finds {tp} and misses {fn}" in panel.inner_text()
        assert "379" not in panel.inner_text()
        equations = page.eval_on_selector_all(".equation.live", f"all => all.map({SIDES})")
    assert len(equations) > 80
    for sides in equations:
        texts = [side.translate(str.maketrans("·−", "*-", ",")).replace("%", "/100") for side in sides]
        numeric = [(text[0], eval(text[1:])) for text in texts[1:] if re.fullmatch(r"[=≈][-+*/().\d]+", text)]
        assert len(numeric) >= 2
        for (_, before), (sign, after) in pairwise(numeric):
            assert after == (close(before) if sign == "=" else pytest.approx(before, abs=5.1e-4)), sides


def test_intervals_step_aside_unless_no_threshold_touches_them(opened):
    with opened(tm.evaluate(**CHURN)) as page:
        table = page.locator(".columns")
        assert "57.4–65.1%" in table.inner_text()
        assert page.locator(".moved:visible").count() == 0
        page.click("text=Cheapest")
        assert float(page.input_value("#threshold")) == tm.cutoff(**CHURN).threshold
        assert "57.4–65.1%" not in table.inner_text()
        assert "0.829–0.865" in table.inner_text()
        assert page.locator(".moved:visible").count() == 5


def test_a_threshold_that_a_large_page_lacks_gives_way_to_one_that_it_has(opened):
    with opened(tm.evaluate(truth=TRUTH, score=SCORE)) as page:
        page.fill("#threshold", "0.31234567")
        shown = float(page.inner_text("#nearest b"))
        assert page.is_visible("#nearest")
        assert 0 < abs(shown - 0.31234567) <= 0.0005
        assert values_on(page) == values_of(tm.evaluate(truth=TRUTH, score=SCORE, threshold=shown))
        page.press("#threshold", "Enter")
        assert float(page.input_value("#threshold")) == shown


def test_with_no_threshold_there_are_no_values_until_one_is_chosen(opened):
    data = {"truth": TRUTH[:99], "score": SCORE[:99] * 10}
    with opened(tm.evaluate(**data)) as page:
        assert values_on(page)["recall"] is None
        page.fill("#threshold", "4")
        assert values_on(page) == values_of(tm.evaluate(**data, threshold=4))


def segments_on(page):
    """For each, its cells without their intervals."""
    rows = page.eval_on_selector_all(
        "h2:text-is('Segments') ~ :not(.stale) tbody tr:visible",
        "rows => rows.map(row => [...row.cells].map(cell => cell.firstChild.textContent))",
    )
    cells = {}
    for name, *others in rows:
        cells.setdefault(name.removeprefix("! "), []).extend(others)
    return cells


SHOPS = np.where(np.arange(300) < 40, np.array(["all no", "all yes"])[TRUTH[:300]], np.resize(list("abc"), 300))
OF_TWO_CLASSES = ["macro_f1", "macro_fpr", "micro_specificity", "weighted_precision", "balanced_accuracy", "kappa"]


@pytest.mark.parametrize(
    ("data", "thresholds"),
    [
        ({"score": SCORE[:300], "weight": SCORE[-300:], "metric": OF_TWO_CLASSES}, [0, 0.3, 1]),
        ({"score": 1 - SCORE[:300], "score_of": 0, "metric": OF_TWO_CLASSES, "undefined": "skip"}, [0, 0.6, 1]),
        ({"score": np.float32(SCORE[:300] * 10 - 5).round(1)}, [0.7]),
    ],
)
def test_the_segments_follow_the_threshold(opened, data, thresholds):
    data = data | {"truth": TRUTH[:300], "by": SHOPS}
    with opened(tm.evaluate(**data)) as page:
        for threshold in thresholds:
            page.fill("#threshold", str(threshold))
            with opened(tm.evaluate(**data, threshold=threshold, intervals=False)) as written:
                assert len(segments_on(page)) == 5
                assert segments_on(page) == segments_on(written)


@pytest.mark.parametrize("memory", [None, "1MB"])
def test_a_segments_steps_have_its_counts_at_the_threshold(opened, file, monkeypatch, memory):
    monkeypatch.setattr(summary, "MOST_POOLED", 10)
    shops = np.resize(["north", "south"], len(TRUTH))
    rows = "".join(f"{truth},{score},{shop}\n" for truth, score, shop in zip(TRUTH, SCORE, shops, strict=True))
    with opened(tm.evaluate(file("actual,score,shop\n" + rows), by="shop", memory=memory)) as page:
        page.fill("#threshold", "0.3")
        page.locator("tr:has(th:text('south')) .figure").last.click()
        right = np.count_nonzero(((SCORE >= 0.3) == TRUTH)[shops == "south"])
        assert f"{right:,} of 10,000" in page.inner_text(".work:visible")


def test_a_segment_that_cannot_follow_says_so_in_its_steps_too(opened, monkeypatch):
    monkeypatch.setattr(slider, "_MOST_BYTES_FOR_SEGMENTS", 3000)
    with opened(tm.evaluate(**CHURN)) as page:
        page.fill("#threshold", "0.3")
        assert "grey values have not changed" in page.inner_text("main")
        page.locator(".figure:has(.stale)").last.click()
        assert "These steps are for the threshold 0.5" in page.inner_text(".work:visible")


@pytest.mark.parametrize("score", [SCORE**4 / 30, np.append(-950, SCORE[1:] * 9 - 5)])
def test_the_slider_takes_recall_from_all_to_none_in_small_steps(opened, score):
    is_kept = (TRUTH == 0) | (np.arange(len(TRUTH)) % 10 == 0)
    with opened(tm.evaluate(truth=TRUTH[is_kept], score=score[is_kept], intervals=False)) as page:
        recalls = page.eval_on_selector(
            "#threshold-slider",
            """slider => Array.from({length: 41}, (_, part) => {
                slider.value = Math.round(slider.max * part / 40);
                slider.dispatchEvent(new Event("input"));
                return Number(document.querySelector("[data-metric=recall]").dataset.value);
            })""",
        )
    assert (recalls[0], recalls[-1]) == (1, 0)
    # A fortieth of the way is a twentieth of one class at most, give or take a stop.
    assert -0.07 < np.diff(recalls).min() <= np.diff(recalls).max() <= 0


@pytest.mark.parametrize(("lang", "mark", "locale"), [("en", ".", "ru-RU"), ("ru", ",", "en-US"), ("ru", ",", "ru-RU")])
def test_the_box_takes_either_decimal_mark_and_shows_that_of_the_page(opened, lang, mark, locale):
    data = {"truth": [0, 1, 0, 1], "score": [12.5, 40.25, 60, 80]}
    with opened(tm.evaluate(**data, threshold=50, lang=lang), locale=locale) as page:
        assert page.input_value("#threshold") == "50"
        page.press("#threshold", "ArrowDown")
        assert (page.input_value("#threshold"), values_on(page)["recall"]) == ("40", 1)
        for typed in ("40,250000001", "40.250000001", "forty"):
            page.fill("#threshold", typed)
            page.press("#threshold", "Enter")
            assert (page.input_value("#threshold"), values_on(page)["recall"]) == (f"40{mark}250000001", 0.5)
            assert page.eval_on_selector("#threshold", "box => box.scrollWidth <= box.clientWidth")
            assert page.is_visible("#unreadable") == (typed == "forty")


def test_it_works_by_keyboard(opened):
    with opened(tm.evaluate(truth=[0, 1, 0, 1], score=[0.2, 0.4, 0.65, 0.8])) as page:
        for key in ("Tab", "ArrowRight"):
            page.keyboard.press(key)
        assert page.input_value("#threshold") == "0.65"
        for key in ("Tab", "Tab", "Tab"):
            page.keyboard.press(key)
        opener = page.get_attribute(":focus", "popovertarget")
        for closing in (["Escape"], ["Tab", "Escape"], ["Tab", "Enter"]):
            page.keyboard.press("Enter")
            assert page.locator(".work:visible h2").inner_text() == "Accuracy"
            for key in closing:
                page.keyboard.press(key)
            assert page.locator(".work:visible").count() == 0
            assert page.get_attribute(".figure:focus", "popovertarget") == opener


def test_each_number_of_a_class_opens_its_own_steps(opened):
    with opened(tm.from_matrix("9 1 0; 2 7 4; 0 3 8")) as page:
        numbers = page.locator("tr:has(th:text-is('1')) .figure")
        for value, title in (("≈0.583", "F1"), ("≈63.6%", "Precision"), ("≈53.8%", "Recall")):
            numbers.get_by_text(value).click()
            assert page.inner_text(".work:visible h2") == f'{title} for "1"'
            assert "7 TP" in page.inner_text(".work:visible")
        assert page.locator(".work:visible").count() == 1


def test_two_numbers_that_share_their_steps_do_not_close_them_for_each_other(opened):
    with opened(tm.evaluate(**ELEPHANT)) as page:
        name = page.get_attribute(".figure:has([data-metric=f1])", "popovertarget")
        first, second = page.locator(f".figure[popovertarget={name}]").all()
        for opener, panels in ((first, 1), (second, 1), (second, 0)):
            opener.click()
            assert page.locator(".work:visible").count() == panels


def test_the_staircase_plays_move_by_move(opened):
    with opened(tm.evaluate(**ELEPHANT)) as page:
        player, cells = page.locator(".player"), []
        player.locator("input").fill("0")
        for _ in range(10):
            player.get_by_label("One step forward").click()
            cells.append(int(re.search(r"(\d+) of 24", player.inner_text())[1]))
        assert cells == [0, 0, 2, 2, 5, 8, 11, 11, 15, 19]
        page.clock.install()
        player.get_by_text("Play").click()
        page.clock.run_for(2000)
        assert len(page.get_attribute(".staircase:has(.player) polyline", "points").split()) in (3, 4)
        page.clock.run_for(60_000)
        assert "Play" in player.inner_text()
        assert "19 of 24" in player.inner_text()


def test_it_reads_and_opens_its_steps_without_script(opened):
    with opened(tm.evaluate(**ELEPHANT), java_script_enabled=False) as page:
        assert page.inner_text("[data-metric=roc_auc]") == "≈0.792"
        assert not page.is_visible("#threshold")
        page.click("[data-metric=roc_auc]")
        assert "19 of 24" in page.locator(".work:visible").inner_text()


def answers(lang):
    truth, scores = np.array(HOSTILE)[TRUTH[:60]], {HOSTILE[0]: SCORE[:60], HOSTILE[1]: SCORE[60:120]}
    two = {"truth": truth, "positive": HOSTILE[1], "lang": lang}
    many = np.array([f"{HOSTILE[number % 2]}{number}" for number in range(30)])
    yield tm.evaluate(**two, score=SCORE[:60], by=truth[::-1], cost="fp=1,fn=2")
    yield tm.evaluate(truth=many, probabilities=np.eye(30) * 0.7 + 0.01, labels=many, lang=lang)
    yield tm.evaluate(truth=SCORE[:60], predicted=SCORE[60:120], by=truth, lang=lang)
    yield tm.cutoff(**two, score=SCORE[:60])
    yield tm.compare(**two, score=scores)
    yield tm.gate(**two, score=SCORE[:60], by=truth[::-1], require=f"recall[{HOSTILE[0]}]>0.1")
    yield tm.explain(**two, score=SCORE[:60])
    yield tm.check(**two, score=SCORE[:60], claim="recall=0.1")


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_every_page_fits_a_phone_and_keeps_labels_as_text(opened, lang):
    for answer in answers(lang):
        with opened(answer, viewport={"width": 360, "height": 700}) as page:
            if page.locator("#threshold").count():
                page.fill("#threshold", "0.25")
            assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            assert "<img src=x" in page.inner_text("main")


FORTY = {"matrix": 150 * np.eye(40) + 25 * np.eye(40, k=1), "labels": [f"category_{number}" for number in range(40)]}


def test_on_a_phone_a_wide_matrix_says_that_it_scrolls_and_keeps_its_names(opened):
    with opened(tm.evaluate(**FORTY), viewport={"width": 360, "height": 700}) as page:
        matrix = page.locator(".is-cut:has(.heat)")
        assert "Scroll" in matrix.evaluate("scroller => getComputedStyle(scroller, '::before').content")
        matrix.evaluate("scroller => scroller.scrollTo(500, 0)")
        assert 0 < matrix.locator("tbody th").first.bounding_box()["x"] < 20


def test_forty_classes_fit_the_paper(opened):
    # This is A4 less its margins.
    with opened(tm.evaluate(**FORTY), viewport={"width": 718, "height": 1000}) as page:
        page.pdf()
        page.emulate_media(media="print")
        assert page.evaluate("document.querySelector('.heat').getBoundingClientRect().right") <= 718


def test_no_label_of_a_chart_is_cut_or_touches_the_next(opened):
    truth = np.exp(16 * SCORE[:200])
    with opened(tm.evaluate(truth=truth, predicted=truth * SCORE[200:400] * 2, lang="ru", unit="тыс. руб.")) as page:
        for chart in page.locator(".chart > svg").all():
            frame, boxes = chart.bounding_box(), [each.bounding_box() for each in chart.locator("text:visible").all()]
            for side, size in (("x", "width"), ("y", "height")):
                assert min(box[side] for box in boxes) >= frame[side] - 1
                assert max(box[side] + box[size] for box in boxes) <= frame[side] + frame[size] + 1
            across = [box for box in boxes if box["y"] == boxes[0]["y"]]
            assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(across))


def test_in_print_the_controls_go_and_the_folded_parts_open(opened):
    with opened(tm.evaluate(**ELEPHANT)) as page:
        page.pdf()
        page.emulate_media(media="print")
        assert [page.is_visible(each) for each in ("#threshold", "#threshold-slider", "[data-metric=mcc]")] == [
            True,
            False,
            True,
        ]


# Playwright cannot drive the Firefox that Debian ships, so this script uses the page and prints what it sees.
IN_FIREFOX = """<script type="module">
const box = document.getElementById("threshold");
box.value = "0,3";
box.dispatchEvent(new Event("change"));
const opener = document.querySelector(".figure:has([data-metric=recall])");
opener.click();
const steps = document.querySelector(":popover-open").innerText;
document.dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"}));
dump(`seen ${JSON.stringify({
    values: [...document.querySelectorAll("[data-metric]")].map(each => [each.dataset.metric, each.dataset.value]),
    box: box.value,
    steps,
    isFocusBack: document.activeElement === opener && !document.querySelector(":popover-open"),
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
})}\\n`);
</script></body>"""


def test_it_works_in_firefox(tmp_path):
    path = tmp_path / "page.html"
    tm.evaluate(**CHURN, lang="ru").save(path)
    path.write_text(path.read_text(encoding="utf-8").replace("</body>", IN_FIREFOX), encoding="utf-8")
    (tmp_path / "user.js").write_text('user_pref("browser.dom.window.dump.enabled", true);')
    # Firefox quits once it has taken the screenshot.
    options = ["--offline", "--profile", tmp_path, "--window-size=360,700", "--screenshot", tmp_path / "page.png"]
    printed = subprocess.run(
        [program("firefox-esr"), "--headless", "--no-remote", *options, path.as_uri()],
        capture_output=True,
        encoding="utf-8",
        check=True,
        timeout=180,
    )
    seen, there = json.loads(re.search(r"seen (.*)", printed.stdout)[1]), tm.evaluate(**CHURN, threshold=0.3)
    assert {name: float(value) for name, value in seen["values"]} == values_of(there)
    assert all(str(count) in seen["steps"] for count in there.matrix[1])
    assert (seen["box"], seen["isFocusBack"], seen["overflow"]) == ("0,3", True, 0)
