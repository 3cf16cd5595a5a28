"""Dates as people write and programs store them give the same periods."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import codes, refused, words_of

import tallymark as tm
from tallymark.core.periods import Period, period_named


def periods(dates, **options):
    answers = [0, 1] * len(dates)
    table = {"date": [each for each in dates for _ in range(2)], "truth": answers, "predicted": answers}
    return tm.evaluate(table, time="date", **options).periods


DAYS = (
    "2026-01-31|2026/1/31|2026.01.31|20260131|31.01.2026|31.1.26|31.01.2026 г.|31/01/2026|1/31/2026|1/31/26|31-01-2026|"
    "46053|46053,75|31 January 2026|Jan 31, 2026|31st of Jan 2026|31-Jan-26|31JAN2026|31 января 2026 года|31 янв. 2026|"
    "Sat, 31 Jan 2026 23:59:59 GMT|Sat Jan 31 10:00:00 UTC 2026|суббота, 31 января 2026 г.|31.01.2026 9:05|"
    "1/31/2026 11:30 PM|2026-01-31T23:30:00-05:00|2026-01-31T00:30:00+03:00|2026-01-31 12:00:00.123456Z|"
    "2026-01-31 23:00:00+00|2026-01-31T10:00:00+03:00[Europe/Moscow]|1769860800|1769860800000| 2026-01-31 "
)


@pytest.mark.parametrize("text", DAYS.split("|"))
def test_a_day(text):
    assert periods([text], every="day") == ["2026-01-31"]


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        ("2026-03|03.2026|3/2026|202603|March 2026|Mar-26|мар.26|Март 2026", "2026-03"),
        ("2026-Q2|2026Q2|Q2 2026|2 кв. 2026|II квартал 2026", "2026-Q2"),
        ("2026-W05|2026w5", "2026-W05"),
        ("2026|2026.0", "2026"),
    ],
)
def test_a_longer_period(texts, name):
    assert periods(texts.split("|")) == [name]


@pytest.mark.parametrize("text", ["31.02.2026", "26-01-31", "Январь", "26-Jan", "17", "soon", "13/13/2026", "12:30"])
def test_what_is_no_date_is_refused_with_its_place(file, text):
    with refused("not_a_date", "row 3", text):
        tm.evaluate(file(f"date,truth,predicted\n2026-01-31,0,0\n{text},1,1\n"), time="date")


def test_periods_agree_with_pandas():
    for day in pd.date_range("2019-12-20", "2021-01-10"):
        year, week, _ = day.isocalendar()
        assert Period.around(day.date(), "week").name == f"{year}-W{week:02}"
        for unit, frequency in (("week", "W-SUN"), ("month", "M"), ("quarter", "Q"), ("year", "Y")):
            period, expected = Period.around(day.date(), unit), day.to_period(frequency)
            assert (period.start, period.end) == (expected.start_time.date(), expected.end_time.date())
            assert period_named(period.name) == period


def test_the_order_of_day_and_month_is_settled_by_any_date_or_else_asked_for():
    assert periods(["01/02/2026", "13/03/2026"], every="month") == ["2026-02", "2026-03"]
    assert periods(["01/02/2026", "03/13/2026"], every="month") == ["2026-01", "2026-03"]
    assert periods(["01/02/2026"], every="month", date_order="mdy") == ["2026-01"]
    assert periods(["01.02.2026"], every="month", date_order="mdy") == ["2026-02"]
    with refused("date_order_is_unknown", "2026-02-01", "2026-01-02", "--date-order"):
        periods(["01/02/2026", "05/05/2026"])
    with refused("dates_in_both_orders", "13/01/2026", "01/13/2026"):
        periods(["13/01/2026", "01/13/2026"])


@pytest.mark.usefixtures("small_chunks")
def test_the_last_row_of_a_file_in_chunks_settles_the_order(file):
    name = file("date,truth,predicted\n" + "01/02/2026,0,0\n01/02/2026,1,1\n" * 3000 + "03/13/2026,1,0\n")
    assert tm.evaluate(name, time="date", every="month", memory="1MB").periods == ["2026-01", "2026-03"]


def test_stored_timestamps_count_on_their_own_day(tmp_path):
    moments = pd.Series(pd.to_datetime(["2026-01-31 23:30", "2026-02-01 00:30", None]))
    zoned, answers = moments.dt.tz_localize("Europe/Moscow"), [0, 1, 1]
    stored = [moments, zoned, pd.DatetimeIndex(zoned), moments.to_numpy(), pl.from_pandas(zoned), pa.array(zoned)]
    stored += [moments.dt.date, [dt.date(2026, 1, 31), dt.datetime(2026, 2, 1, 0, 30), None]]
    for dates in stored:
        for given in ({"time": dates}, {"data": {"d": dates}, "time": "d"}):
            report = tm.evaluate(truth=answers, predicted=answers, every="month", **given)
            assert (report.periods, "rows_without_date" in codes(report)) == (["2026-01", "2026-02"], True)
    table = pd.DataFrame({"date": moments, "truth": answers, "predicted": answers})
    table.to_parquet(tmp_path / "in.parquet")
    table.to_excel(tmp_path / "in.xlsx", index=False)
    for name in ("in.parquet", "in.xlsx"):
        assert tm.evaluate(tmp_path / name, time="date", every="month").periods == ["2026-01", "2026-02"]


def test_the_unit_suits_the_dates():
    def unit_of(*arguments, **keywords):
        return period_named(periods(list(pd.date_range(*arguments, **keywords).strftime("%F")))[0]).unit

    assert [unit_of("2026-01-01", periods=days) for days in (20, 90, 365, 1500)] == ["day", "week", "month", "quarter"]
    assert unit_of("2026-01-01", periods=12, freq="MS") == "month"
    with refused("period_too_short", "by month", "by week"):
        periods(["2026-01", "2026-02"], every="week")
    with refused("too_many_periods"):
        periods(list(np.arange("2020-01-01", "2026-01-01", dtype="datetime64[D]").astype(str)), every="day")


@pytest.mark.usefixtures("reader")
def test_a_total_is_no_date_and_excels_numbers_are_said_to_be_dates(file):
    report = tm.evaluate(file("Дата;Факт;Прогноз\n46053;10,5;11\n46054;20;19\n46055;5;6\nИтого;35,5;36\n"), time="Дата")
    assert report.periods == ["2026-01-31", "2026-02-01", "2026-02-02"]
    assert "read as Excel's dates" in words_of(report)


def test_an_option_of_dates_is_never_ignored():
    with refused("option_needs_another", "--every", "--time"):
        tm.evaluate(truth=[0, 1], predicted=[0, 1], every="month")
    with refused("option_not_for_command", "--time"):
        tm.gate(truth=[0, 1], predicted=[0, 1], time=["2026", "2027"], require="recall>0.5")
