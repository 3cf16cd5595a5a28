"""Segments that are bands of a number, segments in their own order, and the gaps between segments."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from hypothesis import given
from hypothesis import strategies as st
from in_parts import assert_same, table
from sklearn import metrics
from support import close, codes, refused, words_of

import tallymark as tm
from tallymark.core.histogram import Histogram
from tallymark.data.value_order import ranks_of

ROWS = table(2000).assign(age=np.random.default_rng(0).integers(18, 80, 2000))
SCORED = {"truth": "churned", "score": "p"}


def test_bands_have_the_rows_that_pandas_puts_in_them():
    report = tm.evaluate(ROWS, **SCORED, by="age", bands="30,60")
    bands = pd.cut(ROWS.age, [0, 30, 60, 200], right=False, labels=["<30", "30–<60", "≥60"])
    for name, own in ROWS.groupby(bands, observed=True):
        assert report.metric("roc_auc", segment=name).value == close(metrics.roc_auc_score(own.churned == "yes", own.p))
    text = words_of(report)
    assert text.index(" <30 ") < text.index(" 30–<60 ") < text.index(" ≥60 ")


@pytest.mark.usefixtures("small_chunks")
def test_bands_of_one_size_are_the_same_in_chunks(tmp_path):
    ROWS.sort_values("amount").to_csv(path := tmp_path / "in.csv", index=False)
    options = {**SCORED, "by": ["amount", "plan"], "bands": {"amount": 4}}
    assert_same(tm.evaluate(path, memory="1MB", **options), tm.evaluate(path, **options))
    sizes = [
        each["rows"]["used"]
        for each in tm.evaluate(path, **SCORED, by="amount", bands=4).to_dict()["segments"].values()
    ]
    assert sizes == pytest.approx([500] * 4, abs=2000 * 0.15)


@given(
    st.lists(st.integers(-99_999, 99_999), min_size=2, max_size=60), st.sampled_from([1, 100, 10**7]), st.integers(2, 9)
)
def test_a_histogram_counts_exactly_at_its_own_edges(wholes, scale, count):
    numbers = np.array(wholes) / scale
    histogram = Histogram.of(numbers[:1]) + Histogram.of(numbers[1:])
    edges = histogram.edges(count)
    expected = np.bincount(np.searchsorted(edges, numbers, "right"), minlength=len(edges) + 1)
    assert histogram.in_bands(edges).tolist() == expected.tolist()
    assert expected.all()


def test_bands_are_offered_and_never_ignored():
    assert "segments_are_numbers" in codes(tm.evaluate(ROWS, **SCORED, by="age"))
    with pytest.raises(tm.DataError) as caught:
        tm.evaluate(table(3000), **SCORED, by="amount")
    assert caught.value.choices == [{"bands": ["amount=5"]}]
    for code, options in {
        "bands_need_numbers": {"by": "shop", "bands": 3},
        "bad_bands": {"by": "age", "bands": "60,30"},
        "option_needs_another": {"bands": 3},
    }.items():
        with refused(code):
            tm.evaluate(ROWS, **SCORED, **options)
    with refused("tally_needs_edges"):
        tm.tally(ROWS, **SCORED, by="age", bands=3)


@pytest.mark.parametrize(
    "values",
    [
        "2|10|100|",
        "<18|18-25|26-35|65+",
        "до 18 лет|18–35 лет|старше 35",
        "(0.0, 9.5]|(9.5, 10.5]|(10.5, inf]",
        "$500-$1,000|$1,000-$5,000|$10k+",
        "Январь|Февраль|Апрель|Декабрь",
        "Mon|Tue|Sun",
        "31.12.2025|01.01.2026|15.01.2026",
        "Q1|Q2|Q4",
        "low|medium|high",
    ],
)
def test_values_with_an_order_of_their_own(values):
    expected = values.split("|")
    assert sorted(set(expected), key=ranks_of("group", expected).get) == expected


def test_names_and_codes_have_no_order():
    assert ranks_of("region", ["north", "south"]) is None
    assert ranks_of("store_id", ["1", "2", "3"]) is None


def test_gaps_and_ratios_are_fairlearns():
    rows = ROWS.assign(y=(ROWS.churned == "yes").astype(int))
    found = tm.evaluate(rows, truth="y", predicted="said", weight="w", by=["shop", "plan"]).to_dict()["fairness"]
    rates = {"selection_rate": fair.selection_rate, "recall": fair.true_positive_rate, "fpr": fair.false_positive_rate}
    frame = fair.MetricFrame(
        metrics=rates,
        y_true=rows.y,
        y_pred=rows.said,
        sensitive_features=rows[["shop", "plan"]],
        sample_params={name: {"sample_weight": rows.w} for name in rates},
    )
    assert {name: each["gap"]["value"] for name, each in found.items()} == close(frame.difference().to_dict())
    assert {name: each["ratio"]["value"] for name, each in found.items()} == close(frame.ratio().to_dict())


def two_groups(*counts):
    """For each group: how many are flagged, and how many rows it has."""
    said = np.concatenate([np.arange(rows) < flagged for flagged, rows in counts]).astype(int)
    by = np.repeat(list("abc"[: len(counts)]), [rows for _, rows in counts])
    return {"truth": np.arange(len(said)) % 2, "predicted": said, "by": by}


def test_the_interval_of_a_gap_is_newcombes():
    # Example (a) of Newcombe (1998), "Interval estimation for the difference between independent proportions".
    gap = tm.evaluate(**two_groups((56, 70), (48, 80))).to_dict()["fairness"]["selection_rate"]["gap"]
    assert gap["interval"] == pytest.approx([0.0524, 0.3339], abs=5e-5)


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        (((3000, 10_000), (2900, 10_000)), "pass"),
        (((3000, 10_000), (2000, 10_000)), "fail"),
        (((30, 100), (29, 100)), "inconclusive"),
        (((3000, 10_000), (2900, 10_000), (3, 10)), "inconclusive"),
        (((0, 100), (0, 100)), "inconclusive"),
    ],
)
def test_a_gate_on_a_ratio(counts, verdict):
    gate = tm.gate(**two_groups(*counts), require="ratio(selection_rate)>=0.8")
    rates = [flagged / rows for flagged, rows in counts]
    (requirement,) = gate.requirements
    assert (gate.verdict, requirement.value) == (verdict, close(min(rates) / max(rates)) if max(rates) else None)


def test_a_ratio_cannot_pass_over_a_segment_in_which_it_has_no_value():
    given = two_groups((3000, 10_000), (3000, 10_000), (0, 1))
    gate = tm.gate(**given, require="ratio(recall)>=0.8")
    assert (gate.verdict, 'no value in "c"' in words_of(gate)) == ("inconclusive", True)
    with refused("ratio_needs_segments"):
        tm.gate(**given | {"by": None}, require="ratio(recall)>=0.8")
    with refused("bad_requirement", "negative"):
        tm.gate(**given, require="ratio(mcc)>=0.8")


def test_columns_of_segments_keep_their_order_across_two_files():
    own, truth = (
        ROWS.reset_index(names="id")[["id", "p", "shop"]],
        ROWS.reset_index(names="id")[["id", "churned", "plan"]],
    )
    report = tm.evaluate(own, truth_file=truth, **SCORED, by=["shop", "plan"])
    assert "north / 1" in report.segments


def test_a_very_common_value_fills_only_one_band():
    numbers = np.append(np.zeros(8000), np.arange(1, 2001.0))
    edges = Histogram.of(numbers).edges(5)
    assert np.bincount(np.searchsorted(edges, numbers, "right")) == pytest.approx([8000, 500, 500, 500, 500], abs=160)


def test_a_tiny_segment_does_not_hide_the_gap_between_the_others():
    group = np.repeat(["f", "m", "x"], [200, 200, 4])
    truth, turn = np.arange(404) % 2, np.arange(404) // 2 % 10
    rows = {"truth": truth, "predicted": truth * (turn < np.repeat([4, 7, 0], [200, 200, 4])), "by": group}
    assert 'too small to judge, it runs from 40% in "f" to 70% in "m"' in words_of(tm.evaluate(**rows))
    assert 'lowest in "x", and highest in "m"' in words_of(tm.gate(**rows, require="ratio(recall)>=0.8"))
