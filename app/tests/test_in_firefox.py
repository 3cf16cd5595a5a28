"""The built app in Firefox, opened as a file with the network off."""

import openpyxl
from exports import VALUES, assert_shows, report_on_export, russian_export
from marionette import offline_firefox

import tallymark as tm

BACKSPACE = "\ue003"


def test_a_russian_export_and_then_a_workbook(app, tmp_path):
    book = openpyxl.Workbook()
    for row in [("Факт", "Прогноз"), (10.5, 12), (20, 18.5), (30, 33)]:
        book.active.append(row)
    book.save(tmp_path / "план.xlsx")
    (profile := tmp_path / "profile").mkdir()
    with offline_firefox(profile, {"intl.accept_languages": "ru"}) as firefox:
        firefox.send("Navigate", url=app.as_uri())
        assert firefox.evaluate("[navigator.onLine, document.documentElement.lang]") == [False, "ru"]
        firefox.type("#file", russian_export(tmp_path))
        for code in ("no_truth_column", "missing_number", "positive_is_unknown"):
            firefox.click(f"[data-code={code}] #answer-0")
        firefox.find("#answer .has-script")
        assert_shows(firefox.evaluate(VALUES), report_on_export())

        # The box holds 0,5.
        firefox.type("#threshold", f"{BACKSPACE}3")
        firefox.click("#keep-threshold")
        firefox.find("#undo-threshold")
        assert_shows(firefox.evaluate(VALUES), report_on_export(threshold=0.3))

        firefox.click("#start-again")
        firefox.type("#file", tmp_path / "план.xlsx")
        firefox.find("[data-metric=mae]")
        assert_shows(firefox.evaluate(VALUES), tm.evaluate(truth=[10.5, 20, 30], predicted=[12, 18.5, 33]))
