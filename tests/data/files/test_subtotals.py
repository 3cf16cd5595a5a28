"""Subtotals that no word marks."""

import numpy as np
import pytest
from support import close, codes

import tallymark as tm

pytestmark = pytest.mark.usefixtures("reader")


def saved(file, rows, names="name,actual,forecast"):
    return file(names + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))


def tree(random, depth, over):
    """The rows of a group with their totals, and its items alone. Totals add up before rounding."""
    if not depth:
        actual = random.lognormal(6, 0.7)
        item = np.array([actual, actual * random.normal(1, 0.1)])
        return [item], [item]
    parts = [tree(random, depth - 1, over) for _ in range(random.integers(2, 5))]
    rows, items = [row for part in parts for row in part[0]], [item for part in parts for item in part[1]]
    return [sum(items), *rows] if over else [*rows, sum(items)], items


@pytest.mark.parametrize("seed", range(24))
def test_groups_within_groups_over_or_under_their_items(file, seed):
    random, over, digits = np.random.default_rng(seed), seed % 2, [2, 0][seed // 2 % 2]
    rows, items = tree(random, 2 + seed // 4 % 2, over)
    # Half of the tables have no row for the whole.
    rows = (rows[1:] if over else rows[:-1]) if seed // 12 else rows
    report = tm.evaluate(
        saved(file, [(f"row {at}", *row.round(digits)) for at, row in enumerate(rows)]), task="regression"
    )
    assert report.metric("mae").value == close(np.abs(np.diff(np.round(items, digits))).mean())
    assert (report.to_dict()["left_out"], codes(report)) == ({"total": len(rows) - len(items)}, set())


QUARTERS = [
    ("Jan", 110.5, 120),
    ("Feb", 95, 90.5),
    ("Q1", 205.5, 210.5),
    ("Apr", 70, 77),
    ("May", 60.5, 52),
    ("Q2", 130.5, 129),
]
MAE = (9.5 + 4.5 + 7 + 8.5) / 4


def test_beside_a_worded_total_an_open_group_and_a_group_of_one(file):
    assert codes(report := tm.evaluate(saved(file, [*QUARTERS, ("Total", 336, 339.5)]))) == set()
    assert report.metric("mae").value == MAE
    assert tm.evaluate(saved(file, [*QUARTERS, ("Jul", 80, 80 + MAE)])).metric("mae").value == MAE
    alone = [("Dec", 80, 80 + MAE), ("Q4", 80, 80 + MAE)]
    assert tm.evaluate(saved(file, [*alone, *QUARTERS])).to_dict()["rows"]["used"] == 5


@pytest.mark.parametrize(
    "rows",
    [
        [*QUARTERS[:3], ("Apr", 70, 77), ("May", 60.5, 52)],
        [("Jan", 11, 12), ("Feb", 1, 2), ("Q0", 500, 600), *QUARTERS],
        [row[1:] for row in QUARTERS],
    ],
    ids=["one", "after a stale one", "no names"],
)
def test_where_it_may_be_chance_the_rows_are_scored_with_a_warning(file, rows):
    report = tm.evaluate(saved(file, rows, "name,actual,forecast" if len(rows[0]) == 3 else "actual,forecast"))
    assert (report.to_dict()["rows"]["used"], "rows_may_be_totals" in codes(report)) == (len(rows), True)


@pytest.mark.parametrize("kind", ["counts", "sparse", "skewed", "signed"])
def test_ordinary_rows_are_never_taken_for_subtotals_and_seldom_doubted(file, kind):
    random, doubted = np.random.default_rng(1), 0
    for _ in range(25):
        size = random.integers(6, 120)
        actual = {
            "counts": random.poisson(30, size),
            "sparse": random.poisson(40, size) * (random.random(size) < 0.4),
            "skewed": random.lognormal(4, 1.5, size).round(),
            "signed": random.normal(0, 50, size).round(1),
        }[kind]
        rows = zip(range(size), actual, (actual * random.normal(1, 0.1, size)).round(), strict=True)
        report = tm.evaluate(saved(file, rows), task="regression", intervals=False)
        assert report.to_dict()["left_out"] == {}
        doubted += "rows_may_be_totals" in codes(report)
    assert doubted <= 2


def groups(count):
    """Each of eight items, under their total. The second group's third item is the sum of the first two."""
    items = np.random.default_rng(0).integers(100, 900, (count, 8, 2))
    items[1, -3] = items[1, -2:].sum(axis=0)
    rows = np.concatenate([items.sum(axis=1, keepdims=True), items], axis=1).reshape(-1, 2)
    return [(f"row {at}", *row) for at, row in enumerate(rows)], np.abs(np.diff(items)).mean()


def test_an_item_that_is_a_sum_by_chance(file):
    rows, mae = groups(40)
    assert tm.evaluate(saved(file, rows), task="regression").metric("mae").value == close(mae)


def test_in_chunks_subtotals_are_left_out_too(file):
    rows, mae = groups(3000)
    assert tm.evaluate(saved(file, rows), task="regression", memory="1MB").metric("mae").value == close(mae)


def test_quarters_that_are_means_of_their_months_draw_a_warning(file):
    months = [("январь", 10.5, 11), ("февраль", 20, 19), ("март", 29.5, 33), ("I квартал", 20, 21), ("апрель", 7, 9)]
    assert "rows_may_be_totals" in codes(tm.evaluate(saved(file, months)))
    assert "rows_may_be_totals" not in codes(tm.evaluate(saved(file, months[:3] + months[4:])))


def test_small_numbers_that_twice_add_up_in_pairs_are_kept_with_a_warning(file):
    rows = "Tea,10,12\nCoffee,20,18\nSugar,30,30\nSalt,7,9\nFlour,15,11\nRice,22,20\n"
    report = tm.evaluate(file("item,actual,forecast\n" + rows), task="regression")
    assert report.metric("mae").value == 2
    assert any("looks like a total" in warning.message for warning in report.warnings)
