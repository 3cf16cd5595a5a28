"""The ready workbooks, as the app gives them: other data is pasted in, and LibreOffice recalculates them."""

import numpy as np
import pytest
from browsing import downloaded, opened
from sklearn import metrics as sk
from spreadsheets import Workbook, recalculate
from support import close, program

RANDOM = np.random.default_rng(0)
ROWS = 2000
LEFT = RANDOM.random(ROWS) < 0.1
SCORE = (RANDOM.random(ROWS) * 0.7 + 0.3 * LEFT).round(2)
KINDS = np.array(["=1+1", "кот", "a*", "7", "пёс"])[RANDOM.integers(0, 5, (2, ROWS))]
AMOUNT = RANDOM.lognormal(10, 2, ROWS).round(2)
FORECAST = (AMOUNT * RANDOM.lognormal(0, 0.3, ROWS)).round(2)
PASTED = {
    "elephant": {"truth": np.where(LEFT, "ушёл", "остался"), "score": SCORE, "classes": np.array(["остался", "ушёл"])},
    "irises": {"truth": KINDS[0], "predicted": KINDS[1], "classes": np.unique(KINDS)},
    "forecast": {"truth": AMOUNT, "predicted": FORECAST},
}
EXPECTED = {
    "elephant": {"recall": sk.recall_score(LEFT, SCORE >= 0.5), "roc_auc": sk.roc_auc_score(LEFT, SCORE)},
    "irises": {"accuracy": sk.accuracy_score(*KINDS), "macro_f1": sk.f1_score(*KINDS, average="macro")},
    "forecast": {"mae": sk.mean_absolute_error(AMOUNT, FORECAST), "r2": sk.r2_score(AMOUNT, FORECAST)},
}


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_each_takes_two_thousand_other_rows(browser, app, tmp_path, lang):
    program("soffice")
    with opened(browser, app.as_uri(), locale=lang) as page:
        paths = {name: downloaded(page, f"#workbook-{name}", tmp_path) for name in PASTED}
    for name, path in paths.items():
        book = Workbook(path, formulas=True)
        for column, values in PASTED[name].items():
            book.paste(f"input_{column}", values.tolist())
        book.book.save(tmp_path / f"{name}.xlsx")
    recalculate([tmp_path / f"{name}.xlsx" for name in PASTED], tmp_path / "after")
    for name, expected in EXPECTED.items():
        book = Workbook(tmp_path / "after" / f"{name}.xlsx")
        assert book.book.sheetnames[0] == {"en": "Summary", "ru": "Сводка"}[lang]
        for start in ("metric", "formula"):
            assert {metric: book[f"{start}_{metric}"] for metric in expected} == close(expected, 1e-9)
