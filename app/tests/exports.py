"""Files as the app's users have them, and what the library says of them."""

import numpy as np
from support import close

import tallymark as tm

RANDOM = np.random.default_rng(0)
HAS_LEFT = RANDOM.random(400) < 0.25
PERCENTS = (100 / (1 + np.exp(1.2 - 2.2 * HAS_LEFT - RANDOM.normal(size=400)))).round(1)
BAD_ROW = 344
VALUES = (
    "Object.fromEntries([...document.querySelectorAll('[data-metric]')].map(e => [e.dataset.metric, e.dataset.value]))"
)


def russian_export(folder):
    """In cp1251, with a title, semicolons, percents, a stray space, an Excel error and a total."""
    lines = ["Выгрузка из CRM;;;", ";;;", "№ договора;Город;Итог звонка;Скоринг"]
    for row, (has_left, percent) in enumerate(zip(HAS_LEFT, PERCENTS, strict=True)):
        score = "#Н/Д" if row == BAD_ROW else f"{percent}%".replace(".", ",")
        outcome = ("Ушёл" if has_left else "Остался") + " " * (row % 50 == 0)
        lines.append(f"Д-{row};{['Москва', 'Казань'][row % 2]};{outcome};{score}")
    path = folder / "выгрузка.csv"
    path.write_bytes("\r\n".join([*lines, "Итого;;;"]).encode("cp1251"))
    return path


def report_on_export(**options):
    """From the numbers themselves, so that no reader has a part in it."""
    return tm.evaluate(truth=np.delete(HAS_LEFT, BAD_ROW), score=np.delete(PERCENTS, BAD_ROW) / 100, **options)


def assert_shows(values, report):
    expected = {name: metric.value for name, metric in report.metrics.items()}
    expected |= {} if report.cost is None else {"cost": report.cost}
    assert {name: float(value) if value else None for name, value in values.items()} == close(expected, rel=1e-9)
