"""Each period's metrics, the verdict on a decline, periods that are not whole, and a threshold tried forward."""

import numpy as np
import pandas as pd
import pytest
from dated import months, with_dates
from in_parts import KINDS, assert_same, table
from sklearn import metrics
from support import EXAMPLES, ROOT, close, codes, refused, words_of

import tallymark as tm
from tallymark.stats.change_point import Series


def declines(rows, **options):
    return tm.evaluate(rows, time="date", **options).to_dict()["time"]["declines"]


def test_each_period_has_the_metrics_of_its_rows_beside_the_segments():
    rows = with_dates(table(1500))
    report = tm.evaluate(rows, **KINDS["score"], weight="w", by="shop", time="day", every="month")
    assert report.periods == ["2026-01", "2026-02", "2026-03", "2026-04"]
    for name, own in rows.groupby(rows.day.str[6:] + "-" + rows.day.str[3:5]):
        area = metrics.roc_auc_score(own.churned == "yes", own.p, sample_weight=own.w)
        assert report.metric("roc_auc", period=name).value == close(area)
    without_dates = tm.evaluate(rows, **KINDS["score"], weight="w", by="shop")
    assert_same(report, without_dates, lacking=("periods", "time", "columns", "warnings"))
    with refused("unknown_period", "2026-04"):
        report.metric("recall", period="2027-01")


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("kind", ["labels", "score", "probabilities", "regression"])
def test_chunks_and_tallies_keep_the_periods(tmp_path, kind):
    rows, options = with_dates(table(900)), {**KINDS[kind], "by": "plan", "time": "day"}
    costs = {"cost": options.pop("cost", None)}
    rows.to_csv(path := tmp_path / "in.csv", index=False, float_format="%.17g")
    whole = tm.evaluate(path, every="month", **options, **costs)
    assert_same(tm.evaluate(path, every="month", memory="1MB", **options, **costs), whole)
    for number, part in enumerate((rows[:500], rows[500:])):
        tm.tally(part, **options).save(tmp_path / f"{number}.tally")
    saved = tm.evaluate(tmp_path / "*.tally", every="month", **costs)
    name = "mae" if kind == "regression" else "accuracy"
    assert [saved.metric(name, period=each).value for each in saved.periods] == close(
        [whole.metric(name, period=each).value for each in whole.periods]
    )


def test_a_tally_by_month_gives_quarters_but_not_weeks():
    tally = tm.Tally(every="month")
    tally.update([0, 1, 1], predicted=[0, 1, 0], time=["2026-01-05", "2026-02-05", "2026-04-05"])
    assert tally.report(every="quarter").periods == ["2026-Q1", "2026-Q2"]
    with refused("period_too_short"):
        tally.report(every="week")
    with refused("tallies_differ", "dates"):
        tally + tm.tally(truth=[0, 1], predicted=[0, 1])


def test_the_stored_tally_with_dates_opens_whole():
    report = tm.evaluate(ROOT / "tests/stored/dated-format-3.tally", every="month")
    assert [report.metric("accuracy", period=name).value for name in ("2026-01", "2026-02")] == close([1 / 3, 4 / 7])
    assert sorted(report.segments) == ["<4", "≥4"]


def test_a_lasting_decline_is_named_with_its_start_and_its_levels():
    report = tm.evaluate(months([0.8] * 8 + [0.6] * 4), time="date")
    document = report.to_dict()
    (decline,) = document["time"]["declines"]
    assert (decline["metric"], decline["since"], decline["until"]) == ("recall", "2026-09", None)
    assert (decline["before"], decline["during"]) == close((0.8, 0.6))
    assert [period["flagged"] for period in document["periods"].values()] == [False] * 8 + [True] * 4
    assert "has got worse since 2026-09: its recall was 80% before that, and has been 60% since" in words_of(report)
    assert "Начиная с 2026-09 модель работает хуже" in " ".join(report.to_text(lang="ru").split())


@pytest.mark.parametrize(
    ("recalls", "expected"),
    [
        ([0.8] * 12, None),
        ([0.6] * 6 + [0.8] * 6, None),
        ([0.8] * 11 + [0.4], ("2026-12", None)),
        ([0.8] * 4 + [0.4] * 2 + [0.8] * 6, ("2026-05", "2026-06")),
        ([0.9, 0.9, 0.9, 0.88, 0.8, 0.65], ("2026-05", None)),
        ([0.9, 0.7, 0.85, 0.65, 0.9, 0.72, 0.88, 0.66, 0.9, 0.7, 0.84, 0.66], None),
    ],
    ids=["steady", "improved", "last month", "dip", "falling ever faster", "always up and down"],
)
def test_shapes_of_a_series(recalls, expected):
    assert [(each["since"], each["until"]) for each in declines(months(recalls))] == ([expected] if expected else [])


def test_a_steady_slide_is_a_decline_however_many_rows_there_are():
    assert declines(months(np.linspace(0.9, 0.7, 12)).assign(times=10_000), count="times")


@pytest.mark.parametrize("size", [4, 12, 100])
def test_false_alarms_are_held_over_the_whole_series(size):
    random, ones = np.random.default_rng(size), np.ones(size)
    alarms = [Series(random.normal(size=size), ones, ones, ones * 500).drops(0.05) for _ in range(400)]
    assert 4 <= sum(map(bool, alarms)) <= 25


def test_an_incomplete_period_is_shown_and_not_judged():
    rows = months([0.8] * 5 + [0.2], positives=400)
    assert declines(rows)
    report = tm.evaluate(rows[rows.date.between("2026-01-10", "2026-06-12")], time="date", every="month")
    document = report.to_dict()
    assert document["time"]["not_judged"] == {"2026-01": "starts_late", "2026-06": "ends_early"}
    assert (document["time"]["declines"], len(report.periods)) == ([], 6)
    assert "2026-06 is incomplete, as the data ends on 2026-06-12" in words_of(report)


def test_a_month_is_whole_without_its_weekend_or_with_one_date():
    rows = months([0.8] * 5)
    for whole in (rows[rows.date.dt.day_of_week < 5], rows.assign(date=rows.date.dt.to_period("M").dt.start_time)):
        assert tm.evaluate(whole, time="date", every="month").to_dict()["time"]["not_judged"] == {}


@pytest.mark.parametrize("is_apart", [False, True])
def test_a_period_whose_truth_is_still_arriving_is_not_judged(is_apart):
    rows = months([0.8] * 6).reset_index(names="id")
    # In May only the cases that were missed, and some negatives, are known yet. In June nothing is.
    is_late = (rows.date >= "2026-06") | ((rows.date >= "2026-05") & ((rows.predicted == 1) | (rows.id % 2 == 1)))
    given = {"data": rows.assign(truth=rows.truth.mask(is_late))}
    if is_apart:
        given = {"data": rows.drop(columns="truth"), "truth_file": rows.loc[~is_late, ["id", "truth"]]}
    report = tm.evaluate(**given, time="date", every="month", drop_missing=True)
    time = report.to_dict()["time"]
    assert (time["not_judged"], time["declines"]) == (dict.fromkeys(("2026-05", "2026-06"), "lacks_truth"), [])
    assert "2026-06 (100% of its rows)" in words_of(report)


def test_periods_that_are_all_labelled_by_a_sample_are_judged():
    rows = months([0.8] * 6)
    sampled = rows.assign(truth=rows.truth.mask(np.random.default_rng(0).random(len(rows)) < 0.7))
    assert tm.evaluate(sampled, time="date", every="month", drop_missing=True).to_dict()["time"]["not_judged"] == {}


def test_positives_that_may_be_late_are_warned_of():
    rows = months([0.8] * 6)
    assert "positives_may_be_late" not in codes(tm.evaluate(rows, time="date"))
    late = rows.assign(truth=rows.truth.mask((rows.date >= "2026-06") & (rows.index % 16 > 0), 0))
    assert "Since 2026-06, only ≈6.3%" in words_of(tm.evaluate(late, time="date", every="month"))


def test_cutoff_promises_what_an_earlier_threshold_gave_on_the_latest_months():
    rows = pd.read_csv(EXAMPLES / "orders_2026.csv")
    earlier, latest = rows[rows.date < "2026-11"], rows[rows.date >= "2026-11"]
    precision, recall, thresholds = metrics.precision_recall_curve(earlier.actual == "yes", earlier.score)
    threshold = thresholds[(precision * recall / (precision + recall)).argmax()]
    found = tm.cutoff(rows, time="date").to_dict()
    assert (found["forward"]["latest"], found["forward"]["from_earlier"]["threshold"]) == (
        ["2026-11", "2026-12"],
        threshold,
    )
    expected = metrics.recall_score(latest.actual == "yes", latest.score >= threshold)
    assert found["out_of_sample"]["metrics"]["recall"] == close(expected)
    assert expected < tm.cutoff(rows).to_dict()["out_of_sample"]["metrics"]["recall"] - 0.1

    priced = tm.cutoff(rows, time="date", cost="fp=1,fn=4")
    no_model = min((latest.actual == "no").sum(), 4 * (latest.actual == "yes").sum())
    assert f"from 2026-11 to 2026-12, against {no_model} with no model" in words_of(priced)
    one_year = tm.cutoff(rows, time="date", every="year").to_dict()
    assert one_year["forward"] is None
    assert "too_few_periods_to_try" in [each["code"] for each in one_year["warnings"]]


@pytest.mark.parametrize(
    ("bad", "spans"),
    [
        ({2: 0.1, 7: 0.1}, {("2026-03", "2026-03"), ("2026-08", "2026-08")}),
        ({2: 0.1, 11: 0.1}, {("2026-03", "2026-03"), ("2026-12", None)}),
        ({2: 0.1, 9: 0.6, 10: 0.6, 11: 0.6}, {("2026-03", "2026-03"), ("2026-10", None)}),
    ],
    ids=["two outages", "an outage and a collapse", "an outage and a decline"],
)
def test_one_bad_stretch_does_not_hide_another(bad, spans):
    found = declines(months([bad.get(month, 0.8) for month in range(12)], positives=500))
    assert {(each["since"], each["until"]) for each in found} == spans
    assert [each["before"] for each in found] == close([0.8, 0.8])


def test_an_improvement_makes_no_dip_of_the_time_before_it():
    random, ones = np.random.default_rng(0), np.ones(12)
    series = (random.normal(size=12) + 8 * (np.arange(12) >= 8) for _ in range(200))
    assert sum(bool(Series(values, ones, ones, ones * 500).drops(0.05)) for values in series) <= 4


def test_a_gradual_decline_is_told_by_its_two_ends():
    report = tm.evaluate(months(np.arange(92, 44, -4) / 100, positives=500), time="date")
    assert "gradually: its recall was 88% from 2026-01 to 2026-03, and 52% from 2026-10 to 2026-12" in words_of(report)
    assert not declines(months([0.8] * 6 + [0.5] * 6))[0]["is_gradual"]


def test_a_collapse_in_an_incomplete_period_is_told_as_not_final():
    rows = months([0.8] * 5 + [0.3])
    report = tm.evaluate(rows[rows.date < "2026-06-25"], time="date", every="month")
    time = report.to_dict()["time"]
    assert (time["declines"], time["so_far"]["since"]) == ([], "2026-06")
    assert "not final, but so far they are clearly poorer: in 2026-06 its recall" in words_of(report)


def test_a_forecast_that_begins_to_run_low_has_got_worse_and_a_busy_season_has_not():
    random, month = np.random.default_rng(0), np.repeat(np.arange(1, 13), 400)
    expected = random.lognormal(2, 0.5, len(month)) * np.where(month > 9, 3, 1)
    rows = {"date": [f"2026-{each:02}" for each in month], "truth": expected * random.gamma(3, 1 / 3, len(month))}
    assert declines(rows | {"predicted": expected * 0.9}) == []
    low = rows | {"predicted": expected * np.where(month > 6, 0.8, 1)}
    assert [(each["metric"], each["since"]) for each in declines(low)] == [("bias", "2026-07")]
    earlier, later = ({name: np.array(own)[side] for name, own in low.items()} for side in (month <= 6, month > 6))
    assert "worse here than on the reference: bias" in words_of(tm.evaluate(later, reference=earlier))


def test_a_metric_that_was_asked_for_is_judged_too():
    rows = months([0.8] * 6, positives=400)
    rows = rows[(rows.date < "2026-05") | (rows.truth == 0) | (rows.index % 20 == 0)]
    assert declines(rows) == []
    assert [each["metric"] for each in declines(rows, metric="precision")] == ["precision"]
    assert "Since 2026-05 there have been unusually few positive cases" in words_of(tm.evaluate(rows, time="date"))


def test_a_pause_in_the_dates_is_pointed_out():
    rows = months([0.8] * 8)
    assert "periods_missing" not in codes(tm.evaluate(rows[rows.date.dt.day_of_week < 5], time="date", every="day"))
    report = tm.evaluate(rows[rows.date.dt.month != 4], time="date")
    assert "no dates between 2026-03 and 2026-05" in words_of(report)


def test_zoned_timestamps_in_parquet_are_said_to_count_in_utc(tmp_path):
    moments = pd.to_datetime(["2026-02-01 01:00", "2026-03-15 12:00"]).tz_localize("Europe/Moscow")
    pd.DataFrame({"date": moments, "truth": [0, 1], "predicted": [0, 1]}).to_parquet(path := tmp_path / "in.parquet")
    report = tm.evaluate(path, time="date", every="month")
    assert report.periods == ["2026-01", "2026-03"]
    assert "count on their days in UTC" in words_of(report)


def test_small_rates_get_the_digits_that_tell_them_apart():
    flagged = [7] * 3 + [14] * 3
    rows = [
        (f"2026-0{month}", truth, predicted, count * 100)
        for month, wrong in enumerate(flagged, 1)
        for truth, predicted, count in ((0, 1, wrong), (0, 0, 10_000 - wrong), (1, 1, 5), (1, 0, 5))
    ]
    report = tm.evaluate(pd.DataFrame(rows, columns=["date", "truth", "predicted", "n"]), time="date", count="n")
    assert "was 0.07% before that, and has been 0.14% since" in words_of(report)
