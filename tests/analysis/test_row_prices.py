"""A price that differs from row to row. The oracle is the sum over the rows, written out in NumPy."""

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLES, close, codes, refused, words_of

import tallymark as tm

ROWS = pd.read_csv(EXAMPLES / "payments.csv")
IS_FRAUD = ROWS.actual == "yes"
PRICES = "fp=5,fn=amount"


def cost_of(flagged, rows=ROWS):
    is_fraud = rows.actual == "yes"
    return 5 * (flagged & ~is_fraud).sum() + rows.amount[~flagged & is_fraud].sum()


def test_the_cost_and_that_of_no_model():
    document = tm.evaluate(ROWS, cost=PRICES, threshold=0.2).to_dict()
    assert document["cost"] == close(cost_of(ROWS.score >= 0.2))
    assert document["baseline"]["cost"] == close(min(ROWS.amount[IS_FRAUD].sum(), 5 * (~IS_FRAUD).sum()))


def test_factors_gains_weights_and_labels():
    rows = {"truth": [1, 1, 0, 0], "predicted": [1, 0, 1, 0], "sum": [100, 40, 7, 9], "w": [1, 2, 3, 4]}
    report = tm.evaluate(rows, truth="truth", predicted="predicted", weight="w", cost="tp=-0.1*sum,fn=sum,fp=5")
    assert report.cost == close(-10 + 2 * 40 + 3 * 5)


def test_amounts_as_russian_excel_saves_them(file, reader):
    name = file("факт;прогноз;сумма\nда;нет;1 234,50\nнет;да;10,00\nда;да;7,25\n".encode("cp1251"))
    assert tm.evaluate(name, cost="fp=5,fn=сумма").cost == 1239.5


def test_each_segment_has_its_own_cost():
    found = tm.evaluate(ROWS, cost=PRICES, by=ROWS.index % 2).to_dict()["segments"]
    assert found["1"]["cost"] == close(cost_of(ROWS.score[1::2] >= 0.5, ROWS[1::2]))


def test_the_cheapest_threshold_is_that_of_trying_every_score():
    few = ROWS[:1500]
    costs = {score: cost_of(few.score >= score, few) for score in sorted(set(few.score), reverse=True)}
    found = tm.cutoff(few, cost=PRICES)
    assert (found.threshold, found.cost) == (min(costs, key=costs.get), close(min(costs.values())))


def test_flagging_by_expected_loss():
    flagged = ROWS.score * ROWS.amount > (1 - ROWS.score) * 5
    document = tm.cutoff(ROWS, cost=PRICES).to_dict()
    found = document["by_expected_loss"]
    assert (found["flagged"], found["cost"]) == (flagged.sum(), close(cost_of(flagged)))
    assert found["cost"] < document["choices"]["chosen"]["cost"] < document["out_of_sample"]["cost"]


def test_with_dates_the_rule_is_tried_on_the_latest_periods():
    dated = ROWS.assign(date=[f"2026-{month + 1:02}" for month in ROWS.index % 12])
    document = tm.cutoff(dated, cost=PRICES, time="date").to_dict()
    latest = dated[dated.date.isin(document["forward"]["latest"])]
    flagged = latest.score * latest.amount > (1 - latest.score) * 5
    assert document["by_expected_loss"]["cost"] == close(cost_of(flagged, latest))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (ROWS.assign(score=ROWS.score * 500 - 3), "probabilit"),
        (ROWS.assign(amount=ROWS.amount.where(IS_FRAUD)), "amount"),
    ],
)
def test_the_rule_is_not_tried_on_bare_scores_or_on_a_loss_known_afterwards(rows, words):
    found = tm.cutoff(rows, cost=PRICES)
    assert (found.to_dict()["by_expected_loss"], found.cost) == (None, close(tm.cutoff(ROWS, cost=PRICES).cost))
    assert "By expected loss" not in words_of(found)
    assert words in words_of(found)


def test_compare_goes_by_money_where_counts_are_level():
    truth, amount = np.tile([1, 1, 0, 0], 100), np.tile([1000, 10, 50, 50], 100)
    models = {"small": np.tile([0, 1, 0, 0], 100), "large": np.tile([1, 0, 0, 0], 100)}
    best = tm.compare(truth=truth, predicted=models, cost={"fp": 5, "fn": amount}).best
    assert (best.model, best.metric, abs(best.difference), best.is_sure) == ("large", "cost", 99_000, True)


def test_a_gate_allows_for_the_spread_of_the_amounts():
    cost = cost_of(ROWS.score >= 0.5)
    verdicts = [tm.gate(ROWS, cost=PRICES, require=f"cost<={cost * times}").verdict for times in (0.4, 1.05, 2.5)]
    assert verdicts == ["fail", "inconclusive", "pass"]


def test_suspect_columns_are_warned_of():
    assert "mistakes_earn_money" in codes(tm.evaluate(ROWS.assign(amount=-ROWS.amount), cost=PRICES))
    assert "price_column_is_zero" in codes(tm.evaluate(ROWS.assign(amount=ROWS.amount * ~IS_FRAUD), cost=PRICES))


def test_refunds_are_counted_aloud():
    report = tm.evaluate(ROWS.assign(amount=ROWS.amount * np.where(ROWS.index < 100, -1, 1)), cost=PRICES)
    assert "In 100 rows it makes a mistake count as a gain" in words_of(report)


def test_the_rule_leads_only_where_it_is_really_ahead():
    assert "costs less still" in words_of(tm.cutoff(ROWS, cost=PRICES))
    assert "is ahead by more" not in words_of(tm.cutoff(ROWS.assign(amount=-ROWS.amount), cost=PRICES))


def test_a_fraud_with_no_amount_is_refused_and_so_is_a_tally():
    with refused("empty_cell", "amount"):
        tm.evaluate(ROWS.assign(amount=ROWS.amount.mask(ROWS.index == IS_FRAUD.idxmax())), cost=PRICES)
    with refused("prices_need_rows"):
        tm.evaluate(tm.tally(ROWS), cost=PRICES)
