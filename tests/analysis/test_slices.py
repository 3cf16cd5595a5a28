"""Weak slices: a planted one is found and said truly, chance is allowed for, and leaks are passed over."""

import numpy as np
import pandas as pd
import pytest
from support import close, words_of
from where_and_when import features, finds_any, is_planted, rows_in, with_errors, with_mistakes, with_rare_class

import tallymark as tm


@pytest.fixture
def random():
    return np.random.default_rng(0)


def overlap(found, table):
    rows, planted = rows_in(found, table), is_planted(table)
    return (rows & planted).sum() / (rows | planted).sum()


@pytest.mark.parametrize("rows", [20_000, 250_000], ids=["all searched", "a sample searched"])
def test_a_planted_slice_is_found_once_and_measured_on_all_the_rows(random, rows):
    table, weights = with_mistakes(random, rows, 0.1, 2.5, columns=6), random.uniform(0.5, 2, rows)
    (found,) = tm.mistakes(table, weight=weights).slices
    inside, wrong = rows_in(found, table), table["truth"] != table["predicted"]
    assert overlap(found, table) > 0.85
    assert (found.metric, found.rows) == ("error_rate", inside.sum())
    assert (found.value, found.others) == close(
        [np.average(wrong[own], weights=weights[own]) for own in (inside, ~inside)]
    )


def test_a_slice_in_words():
    age, plan = np.tile(np.arange(20, 70), 200), np.repeat(["monthly", "yearly"], 5000)
    turn, truth = np.arange(10_000) // 50, np.arange(10_000) // 1000 % 2
    wrong = turn % 20 < np.where((age >= 60) & (plan == "monthly"), 5, 2)
    found = tm.mistakes({"plan": plan, "age": age, "truth": truth, "predicted": truth ^ wrong})
    assert "plan = monthly and age from 60: 25% wrong, against 10% elsewhere; 1,000 rows." in words_of(found)
    assert found.to_dict()["slices"][0]["where"] == {"plan": "monthly", "age": [60, 69]}
    assert "plan = monthly и age от 60" in " ".join(found.to_text(lang="ru").split())


@pytest.mark.parametrize("options", [{"rate": 0.1}, {"rate": 0.1, "cluster_size": 50}], ids=["rows", "clusters"])
def test_chance_is_allowed_for(random, options):
    assert sum(finds_any(with_mistakes, random, rows=2000, columns=6, **options) for _ in range(40)) <= 4


def test_clusters_that_are_not_named_would_pass_for_slices(random):
    table = with_mistakes(random, 10_000, 0.1, cluster_size=200)
    assert tm.mistakes(table).slices
    assert tm.mistakes(table, cluster="patient").slices == []


def test_counted_rows_are_as_many_cases(random):
    table = pd.DataFrame(with_mistakes(random, 20_000, 0.1, 2.5, columns=2))
    (found,), (expected,) = (
        tm.mistakes(table.value_counts().reset_index(), count="count").slices,
        tm.mistakes(table).slices,
    )
    assert (found.where, found.value, found.p_value) == (
        expected.where,
        close(expected.value),
        close(expected.p_value, 1e-6),
    )


def test_large_amounts_are_no_weak_slice_and_one_outlier_is_none_either(random):
    table = with_errors(random, 10_000, 0.5)
    table["predicted"][0] *= 1000
    assert tm.mistakes(table).slices == []
    table = with_errors(random, 10_000, 0.5, times=2.5)
    (found,) = tm.mistakes(table).slices
    inside = rows_in(found, table)
    assert (found.metric, overlap(found, table) > 0.8) == ("wape", True)
    assert found.value == close(
        np.abs(table["predicted"] - table["truth"])[inside].sum() / table["truth"][inside].sum()
    )


def test_a_slice_in_which_a_rare_class_is_missed(random):
    table = with_rare_class(random, 40_000, times=4)
    table["predicted"] |= ~table["truth"] & (random.random(40_000) < 0.25)
    (found,) = tm.mistakes(table).slices
    positives = rows_in(found, table) & table["truth"]
    assert (found.metric, found.label, found.value) == ("fnr", "True", close(1 - table["predicted"][positives].mean()))


def test_a_slice_that_only_has_more_of_a_hard_class_says_so(random):
    table = features(random, 20_000, 2)
    truth = random.random(20_000) < np.where(table["plan"] == "a", 0.7, 0.2)
    wrong = random.random(20_000) < np.where(truth, 0.4, 0.05)
    (found,) = tm.mistakes(table | {"truth": truth, "predicted": truth ^ wrong}).slices
    assert (found.where, found.is_of_class_mix) == ({"plan": "a"}, True)


def test_a_sharp_slice_inside_a_broad_one_is_found_too(random):
    table = features(random, 50_000, 4)
    chances = 0.05 * np.where(table["age"] >= 50, 2, 1) * np.where(is_planted(table), 3, 1)
    truth = random.random(50_000) < 0.5
    slices = tm.mistakes(table | {"truth": truth, "predicted": truth ^ (random.random(50_000) < chances)}).slices
    assert sorted(len(each.where) for each in slices) == [1, 2]


def test_blanks_and_dates_are_conditions(random):
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 365, 20_000), "D")
    income = pd.Series(random.lognormal(10, 1, 20_000)).mask(random.random(20_000) < 0.2)
    truth, chances = random.random(20_000) < 0.5, np.where(income.isna() & (days >= "2026-09-01"), 0.5, 0.1)
    table = {"when": days.strftime("%d.%m.%Y"), "income": income, "truth": truth}
    (found,) = tm.mistakes(table | {"predicted": truth ^ (random.random(20_000) < chances)}).slices
    assert found.text == "when from 2026-09-01 and income is empty"
    assert found.where == {"when": ["2026-09-01", "2026-12-31"], "income": ""}


def test_ids_and_leaks_are_passed_over_and_named(random):
    size = 5000
    truth = random.random(size) < 0.3
    logit = 2 * truth - 1.5 + random.normal(size=size)
    table = {"truth": truth, "score": 1 / (1 + np.exp(-logit)), "age": random.integers(18, 80, size)}
    passed_over = {
        "client": ("id", [f"c{number}" for number in range(size)]),
        "n": ("id", np.arange(size) + 1000),
        "user_id": ("id", random.integers(0, size // 3, size)),
        "country": ("constant", ["RU"] * size),
        "reason": ("truth", np.where(truth, random.choice(["price", "moved"], size), "")),
        "refund": ("truth", truth * random.lognormal(3, 1, size)),
        "margin": ("prediction", logit),
        "decision": ("prediction", np.where(logit >= 0, "call", "skip")),
        "second": ("prediction", 1 / (1 + np.exp(-logit - random.normal(size=size)))),
        "is_correct": ("mistakes", (logit >= 0) == truth),
        "seen": ("date_order", random.choice(["01/02/2026", "03/04/2026"], size)),
    }
    table |= {name: values for name, (_, values) in passed_over.items()}
    found = tm.mistakes(table)
    document = found.to_dict()
    assert document["passed_over"] == {name: reason for name, (reason, _) in passed_over.items()}
    assert (document["searched"], document["slices"]) == (["age"], [])
    assert 'giving the truth away: "reason", "refund"' in words_of(found)
    assert list(tm.mistakes(table, search="margin").slices[0].where) == ["margin"]


def test_a_column_in_which_the_model_always_fails_is_no_leak(random):
    shop, truth = random.choice(["a", "b", "c"], 600), random.random(600) < 0.5
    (found,) = tm.mistakes({"shop": shop, "truth": truth, "predicted": truth ^ (shop == "b")}).slices
    assert (found.where, found.value, found.others) == ({"shop": "b"}, 1, 0)


def test_the_main_input_of_a_regression_is_searched_though_the_predictions_follow_it(random):
    area = random.uniform(20, 120, 5000).round()
    predicted = 100 * area
    truth = predicted * (1 + random.normal(0, np.where(area >= 100, 0.3, 0.05)))
    found = tm.mistakes({"area": area, "copy": predicted + 1, "truth": truth, "predicted": predicted})
    assert found.slices[0].where == {"area": [100, 120]}
    assert found.to_dict()["passed_over"] == {"copy": "prediction"}


def test_one_small_shop_is_found_among_hundreds(random):
    shop = np.append(random.integers(600, size=30_000), [777] * 25)
    truth, wrong = random.random(len(shop)) < 0.4, random.random(len(shop)) < np.where(shop == 777, 0.9, 0.1)
    found = tm.mistakes({"shop": [f"s{each}" for each in shop], "truth": truth, "predicted": truth ^ wrong})
    assert [each.where for each in found.slices] == [{"shop": "s777"}]
