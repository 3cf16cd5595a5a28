"""The built app in Chromium, opened as a file with the network off. What it shows is set against the library."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
import xlwt
from browsing import choose, downloaded, opened, press, settled
from exports import BAD_ROW, VALUES, assert_shows, report_on_export, russian_export
from playwright.sync_api import expect
from screens import OF_TERMINAL
from support import EXAMPLES, IRIS

import tallymark as tm

TRUTH, SCORE = [1, 0, 1, 0, 0], [0.9, 0.6, 0.4, 0.2, 0.1]
CHURN = EXAMPLES / "churn_synthetic.csv"


@pytest.fixture(scope="module")
def started(browser, app):
    with opened(browser, app.as_uri()) as page:
        yield page


@pytest.fixture
def page(started):
    """Python takes seconds to start, so most tests share one page."""
    started.evaluate("document.querySelector('#start-again').click()")
    started.click("#languages [lang=en]")
    return started


def test_a_messy_russian_export_on_a_phone_by_keyboard_with_no_word_of_a_terminal(browser, app, tmp_path):
    phone = {"locale": "ru-RU", "viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
    with opened(browser, app.as_uri(), **phone) as page:

        def assert_fit_to_read():
            assert OF_TERMINAL.findall(page.inner_text("body").replace("tallymark", "", 1)) == []
            assert page.evaluate("document.documentElement.scrollWidth") == 360

        assert_fit_to_read()
        with page.expect_file_chooser() as chooser:
            for key in ("Tab", "Tab", "Tab", "Enter"):
                page.keyboard.press(key)
        chooser.value.set_files(russian_export(tmp_path))
        for code in ("no_truth_column", "missing_number", "positive_is_unknown"):
            page.wait_for_selector(f"[data-code={code}]:focus")
            assert_fit_to_read()
            if code == "missing_number":
                assert f"Д-{BAD_ROW}" in page.inner_text("tr:has(.is-bad)")
            page.keyboard.press("Tab")
            page.keyboard.press("Enter")
        assert_shows(settled(page).evaluate(VALUES), report_on_export())
        for view in ("prices", "compare", "lesson", "check", "report"):
            press(page, f"#view-{view}")
            assert_fit_to_read()


def test_the_page_is_usable_before_python_has_started(browser, app):
    with opened(browser, app.as_uri()) as page:
        # All in one turn of the page, which no message from the worker can come into.
        seen = page.evaluate("""() => {
            document.querySelector("#open-matrix").click();
            return [document.querySelector("#progress").position, document.activeElement.id];
        }""")
        assert (0 <= seen[0] < 1, seen[1]) == (True, "cell-0-0")


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods", "csv", "jsonl"])
def test_each_format(page, tmp_path, kind):
    frame, path = pd.DataFrame({"actual": TRUTH, "score": SCORE}), tmp_path / f"rows.{kind}"
    if kind == "xls":
        sheet = (book := xlwt.Workbook()).add_sheet("rows")
        for (row, column), cell in np.ndenumerate(np.array([frame.columns, *frame.to_numpy()], object)):
            sheet.write(row, column, cell)
        book.save(path)
    elif kind == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_csv if kind == "csv" else frame.to_excel)(path, index=False)
    assert_shows(choose(page, path).evaluate(VALUES), tm.evaluate(truth=TRUTH, score=SCORE))


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_each_example(page, lang):
    reports = {
        "elephant": tm.evaluate(EXAMPLES / "elephant.csv", truth="bought"),
        "irises": tm.from_matrix(IRIS),
        "forecast": tm.evaluate(EXAMPLES / "sales.csv", task="regression"),
        "churn": tm.evaluate(CHURN),
    }
    page.click(f"#languages [lang={lang}]")
    for name, report in reports.items():
        assert_shows(press(page, f"#example-{name}").evaluate(VALUES), report)
        page.click("#start-again")


def test_pasted_cells_and_a_dropped_file(page):
    send = """([kind, text]) => {
        const data = new DataTransfer();
        if (kind === "paste") data.setData("text/plain", text);
        else data.items.add(new File([text], "dropped.csv"));
        const given = { clipboardData: data, dataTransfer: data, bubbles: true, cancelable: true };
        document.body.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, given));
    }"""
    page.evaluate(send, ["paste", "Факт\tПрогноз\r\n1 200,5\t1 100\r\n900\t950,5\r\n"])
    assert float(settled(page).evaluate(VALUES)["mae"]) == (100.5 + 50.5) / 2
    page.evaluate(send, ["drop", "actual,predicted\na,a\na,b\nb,b\nb,b\n"])
    assert float(settled(page).evaluate(VALUES)["accuracy"]) == 3 / 4


def test_a_typed_matrix_and_its_report_goes_when_it_is_edited(page):
    page.click("#open-matrix")
    page.click("#add-class")
    for (row, column), count in np.ndenumerate(IRIS):
        page.fill(f"#cell-{row}-{column}", str(count or ""))
    page.fill("#class-1", "versicolor")
    assert_shows(press(page, "#matrix-submit").evaluate(VALUES), tm.from_matrix(IRIS))
    assert "versicolor" in page.inner_text("#answer")
    page.fill("#cell-0-0", "5")
    assert page.evaluate(VALUES) == {}


@pytest.mark.parametrize("text", ["40\t10\r\n5\t945\r\n", "\tsick\twell\r\nsick\t40\t10\r\nwell\t5\t945\r\n"])
def test_a_matrix_pasted_into_the_grid(page, text):
    page.click("#open-matrix")
    while page.is_visible("#remove-class"):
        page.click("#remove-class")
    page.evaluate(
        """(text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            const event = new ClipboardEvent("paste", { clipboardData, bubbles: true });
            document.querySelector("#cell-0-0").dispatchEvent(event);
        }""",
        text,
    )
    if page.is_visible("#matrix"):
        page.click("#matrix-submit")
    assert float(settled(page).evaluate(VALUES)["accuracy"]) == 0.985


def test_the_slider_the_steps_the_prices_and_the_downloads(page, tmp_path):
    choose(page, CHURN).wait_for_selector(".has-script")
    page.fill("#threshold", "0.3")
    assert_shows(page.evaluate(VALUES), tm.evaluate(CHURN, threshold=0.3))
    page.click("[data-metric=recall]")
    expect(page.locator(":popover-open")).to_contain_text(str(tm.evaluate(CHURN, threshold=0.3).matrix[1][1]))
    page.keyboard.press("Escape")
    saved = downloaded(page, "#save-page", tmp_path).read_text("utf-8")
    assert f'data-metric="recall" data-value="{tm.evaluate(CHURN, threshold=0.3).metric("recall").value}"' in saved

    press(page, "#view-prices").fill("#prices-price_fp", "10")
    page.fill("#prices-price_fn", "200")
    press(press(page, "#prices-submit"), "#use-threshold")
    best = tm.evaluate(CHURN, cost="fp=10,fn=200", threshold=tm.cutoff(CHURN, cost="fp=10,fn=200").threshold)
    assert_shows(page.evaluate(VALUES), best)

    assert f'data-metric="cost" data-value="{best.cost}"' in downloaded(page, "#save-page", tmp_path).read_text("utf-8")
    sheets = pd.read_excel(
        downloaded(page, "#save-workbook", tmp_path), sheet_name=None, header=None, engine="openpyxl"
    )
    assert best.cost in sheets["Summary"].to_numpy()


def test_from_a_decline_to_its_rows(page, tmp_path):
    press(page, "#example-orders")
    expect(page.get_by_text("The model has got worse since 2026-09")).to_be_visible()
    press(page, "#view-mistakes")
    rows = pd.read_excel(downloaded(page, "#save-answer", tmp_path), engine="openpyxl")
    orders = pd.read_csv(EXAMPLES / "orders_2026.csv")
    assert sorted(rows["Row"] - 2) == orders.index[(orders.actual == "yes") != (orders.score >= 0.5)].tolist()


def test_the_truth_from_a_second_file_of_the_same_name(page, tmp_path):
    for folder, source in (("model", "submission.csv"), ("truth", "outcomes.csv")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "rows.csv").write_bytes((EXAMPLES / source).read_bytes())
    choose(page, tmp_path / "model" / "rows.csv").set_input_files("#choose-truth_file", tmp_path / "truth" / "rows.csv")
    press(page, "[data-code=unmatched_ids] #answer-0")
    joined = tm.evaluate(EXAMPLES / "submission.csv", truth_file=EXAMPLES / "outcomes.csv", drop_missing=True)
    assert_shows(page.evaluate(VALUES), joined)


def test_the_language_switch_keeps_the_report(page):
    press(page, "#example-irises")
    assert "Отчёт" in press(page, "#languages [lang=ru]").inner_text("#bar")
    assert page.inner_text("#start-again") == "Другие данные"
    assert_shows(page.evaluate(VALUES), tm.from_matrix(IRIS))


def slow_file(folder):
    """Thousands of classes take the report many seconds."""
    (path := folder / "slow.csv").write_text("actual,predicted\n" + "".join(f"c{n},c{n // 2}\n" for n in range(40_000)))
    return path


def test_a_second_file_never_shows_the_first_ones_results(page, tmp_path):
    choose(page, CHURN)
    page.set_input_files("#file", slow_file(tmp_path))
    assert page.evaluate(VALUES) == {}
    page.evaluate("""() => {
        window.shown = [];
        new MutationObserver(() => shown.push(answer.textContent)).observe(answer, { childList: true });
    }""")
    page.wait_for_timeout(3500)
    assert_shows(choose(page, EXAMPLES / "iris.csv").evaluate(VALUES), tm.from_matrix(IRIS))
    assert not any("slow.csv" in text for text in page.evaluate("shown"))


def test_long_work_can_be_cancelled_and_the_next_file_is_read(page, tmp_path):
    page.wait_for_selector("#status", state="hidden")
    page.set_input_files("#file", slow_file(tmp_path))
    page.click("#cancel")
    expect(page.locator("#trouble")).to_contain_text("cancelled")
    assert page.evaluate(VALUES) == {}
    assert_shows(choose(page, EXAMPLES / "iris.csv").evaluate(VALUES), tm.from_matrix(IRIS))


@pytest.mark.parametrize(
    ("content", "words"), [(b"PAR1\0\0PAR1", "Parquet"), (b"1" * (50 * 2**20 + 1), "over 50")], ids=["parquet", "large"]
)
def test_what_it_cannot_take_is_refused_without_python(page, tmp_path, content, words):
    choose(page, CHURN)
    (path := tmp_path / "rows.data").write_bytes(content)
    page.set_input_files("#file", path)
    expect(page.locator("#trouble")).to_contain_text(words)
    expect(page.locator("#trouble")).to_contain_text("tallymark command")
    assert (page.evaluate(VALUES), page.is_visible("#cancel")) == ({}, False)


def test_a_file_with_the_name_of_a_module_is_only_data(page, tmp_path):
    (path := tmp_path / "xlsxwriter.py").write_text("actual,predicted\n1,1\n0,1\n")
    assert downloaded(choose(page, path), "#save-workbook", tmp_path).read_bytes().startswith(b"PK")


def test_on_a_host_it_works_and_the_policy_lets_nothing_out(browser, app):
    """The network is on here, so it is the policy alone that keeps these requests from the test's own server."""
    asked = []

    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(app.read_bytes() if self.path == "/" else b"")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Host) as server, browser.new_context() as context:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address, page = f"http://127.0.0.1:{server.server_port}/", context.new_page()
        page.set_default_timeout(120_000)
        page.goto(address)
        assert_shows(press(page, "#example-irises").evaluate(VALUES), tm.from_matrix(IRIS))
        request = f"""new Promise((done) => {{
            const request = Object.assign(new XMLHttpRequest(), {{ onloadend: done }});
            request.open("GET", {json.dumps(address + "leak")});
            request.send();
        }}).then(() => null)"""
        for place in (page, *page.workers):
            place.evaluate(request)
        page.evaluate(
            "address => new Promise((done) => Object.assign(new Image(), { onerror: done, src: address }))",
            address + "image",
        )
        assert len(page.workers) == 1
        server.shutdown()
    assert asked == ["/"]


def test_tags_in_every_view(page, tmp_path):
    choose(page, EXAMPLES / "tickets.csv")
    press(page, "#question button:has-text('several labels')")
    assert_shows(page.evaluate(VALUES), tm.evaluate(EXAMPLES / "tickets.csv", separator="|"))
    assert downloaded(page, "#save-workbook", tmp_path).read_bytes().startswith(b"PK")
    for view, words in (("mistakes", "channel = phone"), ("lesson", "Hamming loss")):
        assert words in press(page, f"#view-{view}").inner_text("body")
