"""These rows against earlier ones: the changes, the PSI, rows with no truth, and a gate on a change."""

import io
import math

import numpy as np
import pandas as pd
import pytest
from in_parts import KINDS, assert_same, table
from sklearn import metrics
from support import EXAMPLES, close, codes, refused, words_of

import tallymark as tm

OLD = table(1200, seed=1)
NEW = table(900, seed=2).assign(p=lambda rows: rows.p**2, forecast=lambda rows: rows.forecast * 1.3)
SCORED = {"truth": "churned", "score": "p"}


def hits(right, rows):
    return {"truth": np.arange(rows) % 2, "predicted": (np.arange(rows) % 2) ^ (np.arange(rows) >= right)}


def psi_by_hand(before, now, bands):
    edges = [float(band["name"].partition("<")[2]) for band in bands[:-1]]
    first, second = (np.bincount(np.searchsorted(edges, each, "right")) / len(each) for each in (before, now))
    assert first == pytest.approx(0.1, abs=0.11)
    return ((second - first) * np.log(second / first)).sum()


def test_a_change_is_the_difference_of_the_two_values_with_newcombes_interval():
    changes = tm.evaluate(NEW, reference=OLD, **SCORED).to_dict()["changes"]
    before, now = (metrics.log_loss(rows.churned == "yes", rows.p) for rows in (OLD, NEW))
    assert (changes["log_loss"]["reference"], changes["log_loss"]["difference"]) == close((before, now - before))
    # Example (a) of Newcombe (1998).
    accuracy = tm.evaluate(hits(56, 70), reference=hits(48, 80)).to_dict()["changes"]["accuracy"]
    assert accuracy["interval"] == pytest.approx([0.0524, 0.3339], abs=5e-5)
    assert 0.005 < accuracy["p_value"] < 0.01


@pytest.mark.parametrize(("kind", "column"), [("score", "p"), ("regression", "forecast")])
def test_the_psi_is_that_of_the_bands_shown(kind, column):
    drift = tm.evaluate(NEW, reference=OLD, **KINDS[kind]).to_dict()["drift"]
    assert drift["psi"] == close(psi_by_hand(OLD[column], NEW[column], drift["bands"]))


def test_the_psi_of_classes_and_of_an_empty_one():
    old, new = ["a"] * 50 + ["b"] * 50, ["A"] * 70 + ["b"] * 20 + ["c"] * 10
    report = tm.evaluate(truth=new, predicted=new, reference={"truth": old, "predicted": old})
    expected = 0.2 * math.log(0.7 / 0.5) - 0.3 * math.log(0.2 / 0.5) + (0.1 - 0.005) * math.log(0.1 / 0.005)
    assert report.to_dict()["drift"]["psi"] == close(expected)
    assert "reference_differs" in codes(report)


def test_the_sentences():
    worse = words_of(tm.evaluate(hits(600, 1000), reference=hits(900, 1000)))
    assert "The model is worse here than on the reference: recall has gone from 90% to 60%" in worse
    assert "does not show a change" in words_of(tm.evaluate(hits(88, 100), reference=hits(90, 100)))
    few = np.random.default_rng(0).random((2, 30))
    text = words_of(tm.evaluate(score=few[0], reference={"truth": few[1] > 0.5, "score": few[1]}))
    assert "with so few rows that may be chance" in text


@pytest.mark.usefixtures("small_chunks")
def test_a_reference_may_be_a_file_in_chunks_or_tallies(tmp_path):
    for name, rows in (("old", OLD), ("new", NEW)):
        rows.to_parquet(tmp_path / f"{name}.parquet")
    whole = tm.evaluate(tmp_path / "new.parquet", reference=tmp_path / "old.parquet", by="plan", **SCORED)
    in_chunks = tm.evaluate(
        tmp_path / "new.parquet", reference=tmp_path / "old.parquet", by="plan", memory="1MB", **SCORED
    )
    assert_same(in_chunks, whole)
    tallies = [tm.tally(part, by="plan", **SCORED) for part in (OLD[:700], OLD[700:])]
    assert_same(tm.evaluate(NEW, reference=tallies, by="plan", **SCORED), whole, lacking=("reference",))
    assert set(whole.to_dict()["segments"]["1"]["changes"]) == set(whole.metrics)
    sums = tm.evaluate(NEW, reference=tm.tally(OLD, **KINDS["regression"]), **KINDS["regression"]).to_dict()
    assert (sums["drift"]["psi"], sums["changes"]["mae"]["difference"] > 0) == (None, True)


def test_the_reference_is_judged_at_the_same_threshold_and_for_the_same_class():
    report = tm.evaluate(NEW, reference=OLD, **SCORED, threshold=0.3, positive="no", score_of="yes")
    expected = metrics.recall_score(OLD.churned == "no", OLD.p <= 0.3)
    assert report.to_dict()["changes"]["recall"]["reference"] == close(expected)


@pytest.mark.parametrize("kind", ["score", "labels", "regression", "probabilities"])
@pytest.mark.parametrize("truth", ["absent", "empty", "half"])
def test_the_shift_needs_no_truth(file, kind, truth):
    options = {name: value for name, value in KINDS[kind].items() if name != "cost"}
    column = options["truth"]
    expected = tm.evaluate(NEW, reference=OLD, **options).to_dict()["drift"]["psi"]
    gaps = NEW.index % 2 == 0 if truth == "half" else NEW.index >= 0
    rows = NEW.drop(columns=column) if truth == "absent" else NEW.assign(**{column: NEW[column].mask(gaps)})
    name = file(rows.to_csv(index=False, float_format="%.17g"))
    answer = tm.evaluate(name, reference=OLD, drop_missing=truth == "half", **options)
    assert answer.scalars()["psi"] == close(expected)
    assert isinstance(answer, tm.Report if truth == "half" else tm.Shift)
    assert ("cannot show whether the model is still right" in words_of(answer)) == (truth != "half")


def test_what_is_not_an_absent_truth_is_still_refused():
    with refused("empty_cell"):
        tm.evaluate(NEW.assign(churned=NEW.churned.mask(NEW.index < 5)), reference=OLD, **SCORED)
    with pytest.raises(tm.ColumnError, match="chrned"):
        tm.evaluate(NEW, reference=OLD, truth="chrned", score="p")
    with refused("reference_is_input"):
        tm.evaluate(EXAMPLES / "iris.csv", reference=EXAMPLES / "iris.csv")
    with refused("reference_is_answer"):
        tm.evaluate(NEW, reference=tm.evaluate(OLD, **SCORED), **SCORED)


def test_a_reference_with_no_truth_and_rows_from_standard_input(command, file, monkeypatch):
    old = file(OLD[["p"]].to_csv(index=False))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(NEW[["p"]].to_csv(index=False).encode())))
    drift = command("evaluate", "-", "--score", "p", "--reference", old, "--json").json["drift"]
    assert drift["psi"] == close(psi_by_hand(OLD.p, NEW.p, drift["bands"]))
    assert "The reference has no truth" in words_of(tm.evaluate(NEW, reference=pd.read_csv(old), **SCORED))


@pytest.mark.parametrize(("right", "verdict"), [(8950, "pass"), (8500, "fail"), (8820, "inconclusive")])
def test_a_gate_on_a_change(right, verdict):
    gate = tm.gate(hits(right, 10_000), reference=hits(9000, 10_000), require="change(accuracy)>=-0.02")
    assert (gate.verdict, gate.requirements[0].value) == (verdict, close(right / 10_000 - 0.9))


def test_a_gate_cannot_pass_a_segment_that_the_reference_lacks():
    old, new = hits(9000, 10_000) | {"shop": ["a"] * 10_000}, hits(9000, 10_000) | {"shop": ["a", "b"] * 5000}
    gate = tm.gate(new, reference=old, by="shop", require="change(accuracy)>=-0.05")
    assert {each.segment: each.verdict for each in gate.requirements} == {
        None: "pass",
        "a": "pass",
        "b": "inconclusive",
    }
    with refused("change_needs_reference"):
        tm.gate(new, require="change(accuracy)>=-0.05")
    with refused("reference_needs_change"):
        tm.gate(new, reference=old, require="accuracy>=0.5")


@pytest.mark.parametrize("role", ["score", "predicted"])
def test_a_rare_event_that_is_flagged_far_more_often_is_told_though_the_psi_is_small(role):
    def rows(flagged):
        scores = np.append(np.linspace(0, 0.1, 50_000 - flagged), np.full(flagged, 0.9))
        return {role: scores if role == "score" else (scores > 0.5).astype(int)}

    shift = tm.evaluate(rows(250), reference=rows(50) | {"truth": np.arange(50_000) >= 49_900})
    drift = shift.to_dict()["drift"]
    assert drift["psi"] < 0.01
    assert (drift["moved"]["reference"], drift["moved"]["share"]) == close((0.001, 0.005))
    assert "has gone from 0.1% to 0.5%, which is a large change" in words_of(shift)
    assert tm.evaluate(rows(55), reference=rows(50)).to_dict()["drift"]["moved"] is None


def test_a_tally_cannot_be_filtered_as_the_rows_are():
    options = {**SCORED, "where": {"plan": OLD.plan[0]}}
    with refused("reference_cannot_be_filtered"):
        tm.evaluate(NEW, reference=tm.tally(OLD, **SCORED), **options)
    assert "reference_differs" in codes(tm.evaluate(NEW, reference=tm.tally(OLD, **options), **options))
