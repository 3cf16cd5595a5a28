"""Periods, a reference and the gaps between segments on the page, in the workbook and in a plot."""

from xml.etree import ElementTree

import openpyxl
import pytest
from dated import months
from matplotlib.figure import Figure
from screens import OF_TERMINAL, text_of
from support import close

import tallymark as tm

RECALLS = [0.8] * 4 + [0.5] * 2
ROWS = months(RECALLS).assign(size=lambda rows: [("high", "low", "medium")[row % 3] for row in rows.index])


@pytest.fixture(scope="module")
def report():
    return tm.evaluate(ROWS, time="date", every="month", by="size", reference=months([0.9]))


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_the_page_draws_the_periods_and_the_segments(report, tmp_path, lang):
    report.save(tmp_path / "page.html", lang=lang)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert OF_TERMINAL.findall(text_of(page)) == []
    root = ElementTree.fromstring(page[page.index("<main") : page.index("</main>")] + "</main>")
    chart = next(each for each in root.iter("figure") if "2026-01" in "".join(each.itertext()))
    assert "2026-01" in [each.text for each in chart.iter("text")]
    points = [each.get("d").count("M") for each in chart.find("svg").iter("path") if "points" in each.get("class")]
    assert points == [4, 2]
    bars = next(each for each in root.iter("figure") if each.get("class") == "ranges")
    assert [row.find("span").text for row in bars.findall("div")[:-1]] == ["low", "medium", "high"]


def test_the_workbook_has_the_periods_and_the_changes(report, tmp_path):
    report.save(tmp_path / "book.xlsx")
    book = openpyxl.load_workbook(tmp_path / "book.xlsx", data_only=True)

    def column(sheet, first_header, header, size):
        rows = list(book[sheet].iter_rows(values_only=True))
        top = next(at for at, row in enumerate(rows) if row[0] == first_header)
        return {row[0]: row[rows[top].index(header)] for row in rows[top + 1 : top + 1 + size]}

    assert list(column("Periods", "Period", "Recall", 6).values()) == close(RECALLS)
    assert column("Reference", "Metric", "Change", 3)["Recall"] == close(0.7 - 0.9)
    assert list(column("Segments", "Segment", "Cases", 3)) == ["low", "medium", "high"]
    assert len(book["Periods"]._charts) == 2
    tm.evaluate(predicted=ROWS.predicted, reference=months([0.9])).save(tmp_path / "shift.xlsx")
    assert "no truth yet" in openpyxl.load_workbook(tmp_path / "shift.xlsx").active["A2"].value


def test_a_plot_over_time(report):
    axes = report.plot("periods", ax=Figure().subplots())
    assert axes.lines[0].get_ydata().tolist() == close(RECALLS)
    assert axes.get_xticklabels()[0].get_text() == "2026-01"


def test_a_page_can_have_a_loss_in_each_segment(tmp_path):
    report = tm.evaluate(truth=[0, 1, 0, 1], score=[0.2, 0.7, 0.4, 0.9], by=list("aabb"), metric="log_loss")
    report.save(path := tmp_path / "report.html")
    assert path.read_text("utf-8").count("not kept for a single segment") == 2
