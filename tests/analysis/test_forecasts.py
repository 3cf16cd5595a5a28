"""Forecasts against their rivals: by hand, by pandas' shift, and against scikit-learn and utilsforecast."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import EXAMPLES, close, codes, refused, words_of
from utilsforecast import losses

import tallymark as tm

SHOPS = pd.read_csv(EXAMPLES / "shops.csv", parse_dates=["date"])
JUDGED = SHOPS.forecast.notna()
SERIES = {"series": "shop", "time": "date"}
RANGE = {0.1: "low", 0.9: "high"}


def error_of(forecast, frame=SHOPS):
    return (forecast - frame.actual).abs()[frame.forecast.notna()]


def rivals_of(report):
    return {name: each["rival_mae"] for name, each in report.to_dict()["forecast"]["rivals"].items()}


def cross_validation(series=6, windows=4, ahead=7):
    """As statsforecast writes it, with the training rows before the first window."""
    random, days = np.random.default_rng(0), pd.date_range("2026-01-01", periods=28 + windows * ahead)
    whole = pd.DataFrame({"unique_id": np.repeat([f"s{number}" for number in range(series)], len(days))})
    whole["ds"], whole["y"] = np.tile(days, series), random.gamma(4, 5, len(whole))
    tried = whole[whole.ds >= days[28]].copy()
    tried["cutoff"] = tried.ds - pd.to_timedelta((tried.ds - days[28]).dt.days % ahead + 1, "D")
    tried["ETS"] = tried.y + random.normal(0, 6, len(tried))
    return whole[whole.ds < days[28]], tried.assign(**{"ETS-lo-80": tried.ETS - 7, "ETS-hi-80": tried.ETS + 7})


def test_a_baseline_takes_the_place_of_no_model():
    report = tm.evaluate(truth=[10, 20, 30, 40], predicted=[12, 18, 33, 45], baseline=[10, 21, 28, 41])
    assert (report.metric("relative_mae").value, "below_baseline" in codes(report)) == (12 / 4, True)
    assert report.to_dict()["baseline"]["metrics"]["mae"] == 1
    assert "does worse than the baseline" in words_of(report)


def test_the_interval_against_a_baseline_is_paired():
    random = np.random.default_rng(0)
    truth, errors = random.normal(100, 10, 2000), random.lognormal(0, 1, 2000)
    baseline = truth + errors * random.normal(1.02, 0.01, 2000)
    report = tm.evaluate(truth=truth, predicted=truth + errors, baseline=baseline)
    # Each MAE is known to 6% or so, and yet a lead of 2% is plain.
    assert 0.97 < report.metric("relative_mae").interval[0] < report.metric("relative_mae").interval[1] < 0.99
    assert tm.gate(truth=truth, predicted=truth + errors, baseline=baseline, require="relative_mae<1")


def test_the_naive_forecasts_are_the_truth_shifted_within_each_series():
    past = SHOPS.groupby("shop").actual
    report = tm.evaluate(SHOPS.sample(frac=1, random_state=0), **SERIES)
    assert rivals_of(report) == close(
        {"naive": error_of(past.shift(1)).mean(), "seasonal_naive": error_of(past.shift(7)).mean()}
    )
    assert report.to_dict()["left_out"] == {"history": (~JUDGED).sum()}


def test_series_are_ranked_and_counted():
    own, rival = (error_of(each).groupby(SHOPS.shop).mean() for each in (SHOPS.forecast, SHOPS.plan))
    found = tm.evaluate(SHOPS, **SERIES, baseline="plan").to_dict()["forecast"]
    ratios = (own / rival).sort_values(ascending=False)
    assert [each["relative_mae"] for each in found["series"].values()] == close(list(ratios))
    assert (found["rival"], found["series_won"]["value"]) == ("baseline", close((own < rival).mean()))


def test_the_series_is_the_cluster():
    by_series, named, by_row = (
        tm.evaluate(SHOPS[JUDGED], **options).metric("mae").interval for options in (SERIES, {"cluster": "shop"}, {})
    )
    assert by_series == close(named)
    assert by_series[1] - by_series[0] > 2 * (by_row[1] - by_row[0])


@pytest.mark.parametrize("ahead", [1, 3, 7, 9])
def test_a_rival_knows_only_what_the_model_knew(ahead):
    past, frame = SHOPS.groupby("shop").actual, SHOPS.assign(h=ahead)
    expected = {"naive": past.shift(ahead), "seasonal_naive": past.shift(7 if ahead <= 7 else 14)}
    by_origin = tm.evaluate(frame.assign(known=frame.date - pd.Timedelta(days=ahead)), **SERIES, origin="known")
    for report in (by_origin, tm.evaluate(frame, **SERIES, horizon="h")):
        assert rivals_of(report) == close({name: error_of(each).mean() for name, each in expected.items()})


def test_a_season_is_counted_in_dates_and_not_in_rows():
    months = pd.period_range("2024-01", periods=26, freq="M").delete(5)
    frame = pd.DataFrame({"month": months.astype(str), "actual": months.month * 10.0 + months.year - 2024})
    frame["forecast"] = (frame.actual + 3).where(frame.index >= 23)
    assert rivals_of(tm.evaluate(frame, time="month", season=12))["seasonal_naive"] == 1


@pytest.mark.parametrize("season", [1, 7])
def test_mase_is_that_of_utilsforecast(season):
    train, tried = cross_validation()
    each = losses.mase(tried.drop(columns="cutoff"), ["ETS"], season, train).set_index("unique_id").ETS
    report = tm.evaluate(pd.concat([train, tried]), season=season)
    found = report.to_dict()["forecast"]
    assert {name: own["mase"] for name, own in found["series"].items()} == close(each.to_dict())
    assert (report.metric("mase").value, found["mase_scale"]) == (
        close(each.mean()),
        {"rows": "history", "lag": season},
    )


def test_with_no_history_the_report_says_which_rows_scale_mase():
    report = tm.evaluate(truth=[1.0, 3, 7], predicted=[2.0, 3, 5], time=[1, 2, 3], season=1)
    assert report.metric("mase").value == close(1 / 3)
    assert "taken in the judged rows themselves" in words_of(report)
    # The first row has nothing before it, so both errors are taken on the other two.
    assert report.metric("relative_mae").value == close(2 / 6)


def test_a_constant_series_has_no_scale():
    frame = pd.DataFrame({"s": list("aaabbb"), "t": [1, 2, 3] * 2, "actual": [5, 5, 5, 1, 3, 4.0]})
    frame["forecast"] = [None, None, 9, None, None, 5]
    assert tm.evaluate(frame, series="s", time="t").metric("mase").value == 0.5


def test_quantiles_are_those_of_scikit_learn():
    rows, weight = SHOPS[JUDGED], np.random.default_rng(0).random(JUDGED.sum())
    report = tm.evaluate(rows, quantile=RANGE, weight=weight)
    for level, column in RANGE.items():
        loss = metrics.mean_pinball_loss(rows.actual, rows[column], alpha=level, sample_weight=weight)
        share = np.average(rows.actual <= rows[column], weights=weight)
        assert [report.metric(f"{name}({level})").value for name in ("pinball", "coverage")] == close([loss, share])
    between = np.average(rows.actual.between(rows.low, rows.high), weights=weight)
    assert report.metric("interval_coverage(0.8)").value == close(between)


def test_wrong_levels_and_crossing_are_warned_of():
    truth = np.random.default_rng(0).normal(size=2000)

    def warned(low, high):
        ends = {0.1: np.full(2000, low), 0.9: np.full(2000, high)}
        return codes(tm.evaluate(truth=truth, quantile=ends)) & {"coverage_is_off", "quantiles_cross"}

    assert warned(-1.2816, 1.2816) == set()
    assert warned(-1, 1) == {"coverage_is_off"}
    assert "quantiles_cross" in warned(1.2816, -1.2816)


def test_a_table_from_nixtla_needs_no_options(file, reader):
    _, tried = cross_validation()
    report, plain = tm.evaluate(file(tried.to_csv(index=False))), tried.drop(columns="cutoff")
    expected = {
        "mae": losses.mae(plain, ["ETS"]),
        "interval_coverage(0.8)": losses.coverage(plain, ["ETS"], 80),
        "pinball(0.9)": losses.quantile_loss(plain, {"ETS": "ETS-hi-80"}, 0.9),
    }
    assert {name: report.metric(name).value for name in expected} == close(
        {name: each.ETS.mean() for name, each in expected.items()}
    )
    known = tried.merge(tried[["unique_id", "ds", "y"]].set_axis(["unique_id", "cutoff", "naive"], axis=1))
    assert rivals_of(report)["naive"] == close((known.naive - known.y).abs().mean())
    assert list(report.to_dict()["forecast"]["horizons"]) == list("1234567")


def test_a_table_from_prophet_needs_no_options():
    names = {"ETS": "yhat", "ETS-lo-80": "yhat_lower", "ETS-hi-80": "yhat_upper"}
    tried = cross_validation(series=1)[1].drop(columns="unique_id").rename(columns=names)
    report = tm.evaluate(tried)
    inside = tried.y.between(tried.yhat_lower, tried.yhat_upper).mean()
    assert (report.metric("interval_coverage(0.8)").value, report.to_dict()["columns"]["cluster"]) == (inside, "cutoff")
    assert "80% is assumed" in words_of(report)


def test_compare_takes_all_the_models_of_such_a_table():
    tried = cross_validation()[1]
    assert tm.compare(tried.assign(Theta=tried.y + 1)).best.model == "Theta"


def test_a_filter_may_choose_series_but_not_cut_them():
    rows = SHOPS.assign(promo=SHOPS.index % 3 == 0)
    assert tm.evaluate(rows, **SERIES, where={"shop": "shop 4"}).to_dict()["rows"]["used"] == 28
    with refused("where_cuts_series", "--by"):
        tm.evaluate(rows, **SERIES, where={"promo": True})
    assert "series_have_gaps" in codes(tm.evaluate(rows.sample(frac=0.8, random_state=0), **SERIES))
    assert "series_have_gaps" not in codes(tm.evaluate(rows, **SERIES))


@pytest.mark.parametrize(("dates", "origin"), [("MS", "2025-12-01"), ("MS", "2025-12-31"), ("ME", "2025-12-31")])
def test_months_ahead_are_counted_on_the_calendar(dates, origin):
    frame = pd.DataFrame({"month": pd.date_range("2025-11-01", periods=14, freq=dates), "actual": np.arange(14.0)})
    frame = frame.assign(forecast=frame.actual.where(frame.index >= 2) + 0.5, known=origin)
    horizons = tm.evaluate(frame, time="month", origin="known").to_dict()["forecast"]["horizons"]
    assert {name: each["rival_mae"] for name, each in horizons.items()} == {str(step): step for step in range(1, 13)}


def test_forecasts_of_the_future_are_left_out_and_counted():
    rows = SHOPS.assign(actual=SHOPS.actual.where(SHOPS.date < SHOPS.date.max()))
    assert tm.evaluate(rows, **SERIES).to_dict()["left_out"] == {"history": 24 * 28, "future": 24}


def test_history_is_no_period_that_lacks_its_truth():
    report = tm.evaluate(SHOPS, **SERIES, every="week")
    assert (len(report.periods), codes(report) & {"truth_incomplete", "period_incomplete"}) == (4, set())


def test_the_order_of_day_and_month_can_be_given_to_any_command():
    rows = pd.DataFrame({"day": ["01/02/2026", "02/02/2026", "03/02/2026"], "actual": [1, 2, 4.0], "forecast": 3.0})
    found = tm.gate(rows, time="day", season=1, date_order="dmy", require="relative_mae<1", point=True)
    assert found.requirements[0].value == close(2 / 3)


def test_an_unreadable_value_in_the_history_is_warned_of():
    assert "series_have_gaps" in codes(tm.evaluate(SHOPS.assign(actual=SHOPS.actual.mask(SHOPS.index == 3)), **SERIES))


def test_demand_that_is_mostly_zero():
    truth = np.random.default_rng(0).poisson(0.2, 3000)
    zeros = np.zeros(3000)
    report = tm.evaluate(truth=truth, predicted=zeros, baseline=zeros + 0.2, quantile={0.1: zeros, 0.9: zeros + 1})
    # A forecast of nothing wins by MAE. And 0 and 1 are the true quantiles, though 98% lies between them.
    assert report.metric("relative_mae").value < 1
    assert codes(report) & {"mostly_zeros", "coverage_is_off"} == {"mostly_zeros"}


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"time": "date", "season": 7}, "two_truths_at_once"),
        (SERIES | {"origin": "date"}, "origin_is_not_earlier"),
        (SERIES | {"memory": "1MB"}, "series_need_memory"),
        ({"series": "shop", "time": "shop"}, "not_a_moment"),
        ({"season": 7}, "option_needs_another"),
        ({"quantile": {90: "high"}}, "bad_quantile"),
        ({"baseline": "plan", "positive": "1"}, "option_is_for_quantities"),
    ],
)
def test_refusals(options, code):
    with refused(code):
        tm.evaluate(EXAMPLES / "shops.csv", **options)


def test_series_of_very_different_sizes_seldom_crown_an_equal_model():
    random, series, misses = np.random.default_rng(0), np.repeat(np.arange(12), 10), 0
    for _ in range(150):
        size, own, other = (random.lognormal(0, spread, 12)[series] for spread in (1.5, 0.3, 0.3))
        errors = {"predicted": size * own * random.normal(size=120), "baseline": size * other * random.normal(size=120)}
        low, high = tm.evaluate(truth=np.zeros(120), series=series, **errors).metric("relative_mae").interval
        misses += not low <= 1 <= high
    assert misses <= 14
