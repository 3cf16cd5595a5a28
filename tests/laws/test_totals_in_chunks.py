"""A hand-made table that is read in chunks loses the same rows, with the same remarks, as one that is read whole."""

import numpy as np
import pytest
from in_parts import assert_same
from support import codes, refused

import tallymark as tm
from tallymark.data.files import whole_column
from tallymark.data.files.duck import DuckTable

pytestmark = pytest.mark.usefixtures("small_chunks")
# With this much memory a chunk is a thousand rows.
IN_CHUNKS = {"memory": "1MB"}


def sales(random):
    """Groups of items with a plan and a fact, and some of what people add to such a table."""
    subtotals = random.choice(["none", "named", "unnamed", "above", "stale"])
    names_once, gaps, repeats = random.random(3) < 0.4
    header = "region,item,actual,forecast"
    lines, total = [header], np.zeros(2)
    for group in range(random.integers(4, 9)):
        items = random.integers(100, 90_000, (random.integers(150, 600), 2)) / random.choice([1, 100])
        rows = [f"{'' if names_once and at else f'R{group}'},i{at},{a},{b}" for at, (a, b) in enumerate(items)]
        a, b = items.sum(axis=0).round(2) * (1.5 if subtotals == "stale" and group == 2 else 1)
        total += items.sum(axis=0)
        if subtotals == "above":
            rows.insert(0, f"G{group},,{a},{b}")
        elif subtotals != "none":
            rows.append(f",{'Q' if subtotals == 'unnamed' else 'Total'},{a},{b}")
        lines += rows + [",,,"] * int(gaps) + [header] * int(repeats and group == 1)
    a, b = total.round(2)
    endings = [[], [f"Total,,{a},{b}"], [f"Total,,{3 * a},{2 * b}"], [f"Total,,{a},{b}", "", "Source: the sales desk"]]
    options = {"task": "regression", "by": "region" if random.random() < 0.6 else None}
    return lines + endings[random.integers(len(endings))], options


def answers(random):
    """Labels, among which Total or a ruled line may be a class."""
    classes = ["cat", "dog", random.choice(["owl", "Total", "---"])]
    pairs = random.choice(classes[:2], (random.integers(2001, 2600), 2))
    # The third class is in the first chunk alone, but for what the ending adds.
    pairs[random.integers(0, 900, 20), random.integers(0, 2, 20)] = classes[2]
    lines = ["y_true,y_pred", *map(",".join, pairs)]
    for extra in (",", "y_true,y_pred", "---,---"):
        if random.random() < 0.4:
            lines.insert(random.integers(1000, len(lines)), extra)
    endings = [[], ["Total,Total"], [f"Total,{len(pairs)}"], [",", "correct,wrong", "7,9"], [",", "Checked by hand,"]]
    return lines + endings[random.integers(len(endings))], {}


def remarks(report):
    """The words of the notes and the warnings, which name rows too."""
    reading = report._result.reading
    return [note.text("en") for note in reading.notes], [warning.message for warning in report.warnings]


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.parametrize("make", [sales, answers])
def test_chunks_leave_out_what_the_whole_file_does(file, monkeypatch, make, seed):
    lines, options = make(np.random.default_rng(seed))
    name, options = file("\n".join(lines) + "\n"), options | {"intervals": False}
    try:
        whole = tm.evaluate(name, **options)
    except tm.TallymarkError as error:
        with refused(error.code):
            tm.evaluate(name, **options, **IN_CHUNKS)
        return
    # The search itself goes by blocks, whose edges must not matter either.
    monkeypatch.setattr(whole_column, "BLOCK_ROWS", 700)
    found = tm.evaluate(name, **options, **IN_CHUNKS)
    assert_same(found, whole)
    assert found.to_dict()["files"] == whole.to_dict()["files"]
    assert remarks(found) == remarks(whole)


@pytest.mark.parametrize("word", ["Total", "Q"])
def test_subtotals_are_left_out_of_every_chunk(file, word):
    items = np.random.default_rng(0).integers(100, 9000, (8, 450, 2))
    lines = ["item,actual,forecast"]
    for group in items:
        lines += [f"i,{a},{b}" for a, b in group] + ["{},{},{}".format(word, *group.sum(axis=0))]
    report = tm.evaluate(file("\n".join(lines)), task="regression", **IN_CHUNKS)
    assert report.to_dict()["left_out"] == {"total": 8}
    assert report.metric("mae").value == pytest.approx(np.abs(items[..., 0] - items[..., 1]).mean())


def test_a_last_row_of_the_class_total_is_scored(file):
    name = file("y_true,y_pred\n" + "Total,Total\n" * 5 + "a,a\nb,a\n" * 1200 + "Total,Total\n")
    assert tm.evaluate(name, **IN_CHUNKS).metric("accuracy").value == pytest.approx(1206 / 2406)


def test_the_sum_of_a_closing_total_is_checked(file):
    rows = "".join(f"i,{row}.5,{row + 2}.25\n" for row in range(100, 2600))
    name = file(f"item,actual,forecast\n{rows}Total,7,9\n")
    assert "total_does_not_add_up" in codes(tm.evaluate(name, **IN_CHUNKS))


def test_the_name_of_a_group_is_carried_into_the_next_chunk(file):
    name = file("shop,y_true,y_pred\nnorth,a,a\n" + ",b,b\n" * 1499 + "south,a,b\n" + ",b,a\n" * 999)
    report = tm.evaluate(name, by="shop", **IN_CHUNKS)
    accuracies = {name: each["metrics"]["accuracy"]["value"] for name, each in report.to_dict()["segments"].items()}
    assert accuracies == {"north": 1, "south": 0}


def test_a_clean_file_is_parsed_once_however_many_passes_there_are(file, monkeypatch):
    scans, run = [], DuckTable._run

    def counting(table, statement):
        scans.extend(sql for sql in [statement("")] if "LIMIT" not in sql and "count(*) AS" not in sql)
        return run(table, statement)

    monkeypatch.setattr(DuckTable, "_run", counting)
    rows = "".join(f"{row % 97}.5,{row % 89}.25\n" for row in range(3000))
    tm.evaluate(file(f"actual,forecast\n{rows}"), **IN_CHUNKS)
    assert len(scans) == 1


def test_a_column_with_more_names_than_labels_may_have_is_read_in_chunks(file, monkeypatch):
    monkeypatch.setattr("tallymark.data.files.conversion.MOST_CLASSES", 100)
    name = file("code,y_true,y_pred\n" + "".join(f"c{row},a,{'ab'[row % 2]}\n" for row in range(2500)))
    report = tm.evaluate(name, where=["code=c4", "code=c1201", "code=c2499"], **IN_CHUNKS)
    assert report.metric("accuracy").value == pytest.approx(1 / 3)
