"""However a table is saved and typed, the result is that of its values."""

import csv
import gzip
import io
import json
import random
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from saving import WORKBOOKS
from support import close, codes, values

import tallymark as tm
from tallymark.data import Workspace

NAMES = {
    "truth": ["actual", "Факт", "y_true", "Sales, units"],
    "predicted": ["prediction", "Прогноз", "model v2"],
    "score": ["score", "Вероятность", "p(churn)"],
}
USUAL = {"actual", "Факт", "y_true", "prediction", "Прогноз", "score", "Вероятность"}
TITLES = ["Pilot results", "Отчёт за март, версия 2", "# model: v7; data: march", "Exported 01.03.2024"]
REMARKS = ["ok", "late, but paid", 'the "new" form', "two\nlines", "раз; два", ""]


@dataclass
class Saving:
    """One file's form, drawn at random."""

    dice: random.Random
    format: str

    def __post_init__(self):
        self.encoding = self.dice.choice(["utf-8", "utf-8-sig", "utf-16", "cp1251"])
        self.mark = self.dice.choice(".,")

    def maybe(self, chance=0.35):
        return self.dice.random() < chance

    def typed(self, column):
        """Each column has one style."""
        if not isinstance(column[0], Decimal):
            return column
        if self.format in ("parquet", "json") or (self.format in WORKBOOKS and self.maybe(0.7)):
            return list(map(float, column))
        if max(map(abs, column)) <= 1:
            form = self.dice.choice(["{:f}", "{:.2%}", "{:e}"])
        else:
            form = self.dice.choice(["{:f}", "{:,f}"])
        group = self.dice.choice([" ", "\xa0", "," if self.mark == "." else " "])
        minus = "−" if self.encoding != "cp1251" and self.maybe() else "-"
        signs = str.maketrans({".": self.mark, ",": group, "-": minus})
        return [form.format(number).translate(signs) for number in column]

    def write(self, columns):
        names = list(columns)
        self.dice.shuffle(names)
        columns = {name: self.typed(columns[name]) for name in names}
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        if self.format == "parquet":
            pq.write_table(pa.table(columns), file := io.BytesIO())
            return file.getvalue()
        if self.format == "json":
            records = [dict(zip(names, row, strict=True)) for row in rows]
            lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
            return self.encoded(lines if self.maybe(0.5) else json.dumps(records, indent=1))
        grid = self.decorated(names, rows)
        return self.text(grid) if self.format == "csv" else WORKBOOKS[self.format](Empty=[], Data=grid)

    def decorated(self, names, rows):
        header = [self.dice.choice([name, name.upper(), f" {name} "]) for name in names]
        if self.maybe():
            header, rows = [*header, "remark"], [[*row, self.dice.choice(REMARKS)] for row in rows]
        if self.maybe():
            header, rows = ["", *header], [[number, *row] for number, row in enumerate(rows)]
        if self.maybe():
            sums = [self.dice.choice(["", "1234"]) for _ in header[1:]]
            rows.append([self.dice.choice(["Total", "Итого", "ИТОГО:", "Grand Total"]), *sums])
        for _ in range(self.dice.choice([0, 0, 1, 3])):
            rows.insert(self.dice.randint(0, len(rows)), self.dice.choice([[], [""] * len(header)]))
        above = [[title] for title in self.dice.sample(TITLES, self.dice.choice([0, 0, 1, 2]))]
        above += [[]] * self.dice.choice([0, 0, 1, 4])
        self.header_row = len(above) + 1
        margin = [""] * self.dice.choice([0, 0, 2])
        if self.maybe():
            above = [row + [""] * (len(header) - len(row)) for row in above]
        return [margin + row if row else row for row in (*above, header, *rows)]

    def text(self, grid):
        delimiter, end = self.dice.choice(",;\t"), self.dice.choice(["\n", "\r\n", "\r"])
        text = io.StringIO(newline="")
        if self.maybe(0.15):
            text.write(f"sep={delimiter}{end}")
            self.header_row += 1
        quoting = csv.QUOTE_ALL if self.maybe(0.2) else csv.QUOTE_MINIMAL
        for row in grid:
            csv.writer(line := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(row)
            text.write(line.getvalue().removesuffix("\r\n") + end)
        return self.encoded(text.getvalue().removesuffix(end) if self.maybe() else text.getvalue())

    def encoded(self, text):
        content = text.encode(self.encoding)
        return gzip.compress(content) if self.maybe(0.2) else content


def clean_table(dice):
    """Fractions have two or four decimals, as 1,234 alone is a question and not a number."""
    size = dice.randint(6, 40)

    def column(choices):
        return [*choices[:2], *dice.choices(choices, k=size - 2)]

    match dice.choice(["classes", "scores", "quantities"]):
        case "classes":
            labels = dice.choice([["кот", "пёс", "ёж"], ["a, b", "c;d", "e f"], ["1", "2", "3"]])
            return {"truth": column(labels), "predicted": column(labels)}
        case "scores":
            labels = dice.choice([["нет", "да"], ["ЛОЖЬ", "ИСТИНА"], ["0", "1"], ["no", "yes"]])
            return {"truth": column(labels), "score": [Decimal(dice.randint(1, 9999)).scaleb(-4) for _ in range(size)]}
    return {
        role: [Decimal(dice.randint(-(10**5), 10**9)).scaleb(-2) for _ in range(size)]
        for role in ("truth", "predicted")
    }


@pytest.mark.parametrize("seed", range(300))
def test_any_combination_of_forms_gives_the_clean_result(seed, file, monkeypatch):
    dice = random.Random(seed)
    table = clean_table(dice)
    size = len(table["truth"])
    names = {role: dice.choice(NAMES[role]) for role in table}
    options = {} if set(names.values()) <= USUAL and dice.random() < 0.7 else dict(names)
    savings = []

    def saved(columns, rows):
        savings.append(Saving(dice, dice.choice(["csv"] * 6 + [*WORKBOOKS, "parquet", "json"])))
        content = savings[-1].write({name: [cells[row] for row in rows] for name, cells in columns.items()})
        return file(content, f"{dice.choice(['data', 'мой файл', 'a[1]*'])} {len(savings)}.{savings[-1].format}")

    columns = {names[role]: cells for role, cells in table.items()}
    if dice.random() < 0.25:
        columns["key"] = [f"K-{row}" for row in range(size)]
        truth = {"key": columns["key"], names["truth"]: columns.pop(names["truth"])}
    parts = [range(size)] if dice.random() < 0.75 else [range(size // 2), range(size // 2, size)]
    paths = [saved(columns, rows) for rows in parts]
    if "key" in columns:
        options |= {"id": "key", "truth_file": saved(truth, dice.sample(range(size), size))}

    report = tm.evaluate(paths, **options)
    clean = tm.evaluate(
        **{role: [float(c) if isinstance(c, Decimal) else c for c in cells] for role, cells in table.items()}
    )
    assert (report.labels, report.matrix) == (clean.labels, clean.matrix)
    assert values(report) == close(values(clean))
    # The made-up totals need not add up.
    assert codes(report) - {"total_does_not_add_up"} == codes(clean)
    document = report.to_dict()
    assert document["rows"] == {"read": size + sum(document["left_out"].values()), "used": size}
    assert [file["header_row"] for file in document["files"]] == [getattr(way, "header_row", None) for way in savings]
    if all(way.format != "parquet" for way in savings):
        monkeypatch.setattr(Workspace, "has_duckdb", False)
        assert tm.evaluate(paths, **options).to_dict() == document
