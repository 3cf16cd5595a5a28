import json
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from in_parts import KINDS, SAMPLINGS, assert_same, table
from support import ROOT, close, codes, refused

import tallymark as tm
from tallymark.data.parts import summary
from tallymark.data.tallies.tally_file import read_tally

TABLE = table(3000)
DAYS = [TABLE[:700], TABLE[700:1400], TABLE[1400:]]
# In a saved regression: the median, most of the guess, and the intervals of ratios.
NEEDS_ROWS = [
    "median_ae",
    "baseline/metrics",
    "r2/interval",
    "r2/method",
    "r2/reason",
    "wape/interval",
    "wape/method",
    "wape/reason",
]
STORED = ROOT / "tests/stored"


def saved(parts, name="day", **options):
    names = [f"{name}{number}.tally" for number in range(len(parts))]
    for part, path in zip(parts, names, strict=True):
        tm.tally(part, **options).save(path)
    return names


@pytest.mark.parametrize("sampling", ["plain", "weighted"])
@pytest.mark.parametrize("kind", KINDS)
def test_saved_days_give_the_month(file, kind, sampling):
    options = KINDS[kind] | SAMPLINGS[sampling]
    cost = options.pop("cost", None)
    found, whole = tm.evaluate(saved(DAYS, **options), cost=cost), tm.evaluate(TABLE, **options, cost=cost)
    assert_same(
        found,
        whole,
        [*NEEDS_ROWS, "interval", "method"]
        if kind == "regression" and sampling == "weighted"
        else NEEDS_ROWS * (kind == "regression"),
    )


def test_what_needs_the_rows_is_undefined_and_says_so(file):
    report = tm.evaluate(saved(DAYS, **KINDS["regression"]))
    assert (report.metric("median_ae").value, report.metric("r2").interval) == (None, None)
    assert "needs the rows" in report.metric("median_ae").reason
    guess = report.to_dict()["baseline"]["metrics"]
    assert (guess["rmse"], guess["mae"]) == (close(TABLE.amount.std(ddof=0)), None)
    report.save("out.html", "out.xlsx")
    with refused("steps_need_rows"):
        tm.explain(report, metric="mae")
    with refused("steps_need_rows"):
        tm.check(report, claim="mae=1")


def test_the_commands_take_tallies(file, command):
    for number, day in enumerate(DAYS):
        day.to_parquet(f"{number}.parquet")
        made = command(
            "tally", f"{number}.parquet", "--truth", "churned", "--score", "p", "--by", "shop", "-o", f"{number}.tally"
        )
        assert f"{len(day):,} rows tallied" in made.out
    assert command("tally", "*.tally", "-o", "month.TALLY", "--json").json["rows"] == {"read": 3000, "used": 3000}
    whole = {"data": TABLE, "truth": "churned", "score": "p"}
    month = command("evaluate", "month.TALLY", "--threshold", "0.3", "--json").json
    assert (month["matrix"], len(month["segments"])) == (tm.evaluate(**whole, threshold=0.3).matrix, 3)
    assert command("cutoff", "month.TALLY", "--json").json["threshold"] == tm.cutoff(**whole).threshold
    assert command("gate", "month.TALLY", "--require", "roc_auc>0.7").status == 0
    assert command("explain", "month.TALLY", "--metric", "log_loss", "--json").json["steps"][-1]["value"] == close(
        tm.evaluate(**whole).metric("log_loss").value
    )
    assert command("tally", "0.parquet", "--truth", "churned", "--score", "p").status == 2


def test_a_tally_too_large_for_memory_is_written_and_read_in_blocks(file, monkeypatch):
    monkeypatch.setattr(summary, "MOST_POOLED", 10)
    rows, options = table(12_000), {"truth": "churned", "score": "p", "weight": "w"}
    rows.to_parquet("rows.parquet")
    names = saved(["rows.parquet"], **options, memory="1MB")
    assert_same(tm.evaluate(names, memory="1MB"), tm.evaluate(rows, **options))


@pytest.mark.parametrize("memory", [None, "20MB"])
def test_a_tally_of_two_probabilities_takes_a_threshold_for_either_class(file, memory):
    random = np.random.default_rng(0)
    is_spam = random.random(60_000) < 0.4
    chance = 1 / (1 + np.exp(1 - 2 * is_spam - random.normal(size=60_000)))
    rows = {"y": np.where(is_spam, "spam", "ham"), "p_ham": 1 - chance, "p_spam": chance}
    tm.tally(rows, truth="y", probabilities="p_").save("mail.tally")
    for positive, is_true, own in (("spam", is_spam, chance), ("ham", ~is_spam, 1 - chance)):
        report = tm.evaluate("mail.tally", positive=positive, threshold=0.3, memory=memory)
        assert report.metric("recall").value == close((own[is_true] >= 0.3).mean())


@pytest.mark.parametrize("positive", ["spam", "ham"])
def test_a_tie_in_a_tally_goes_to_the_positive_class(positive):
    rows = {"y": ["ham", "ham", "spam", "spam"], "p_ham": [0.5, 0.9, 0.5, 0.2], "p_spam": [0.5, 0.1, 0.5, 0.8]}
    report = tm.tally(rows, truth="y", probabilities="p_").report(positive=positive, threshold=0.5)
    assert (report.metric("recall").value, report.metric("precision").value) == (1, close(2 / 3))


def test_label_and_binned_tallies_do_not_grow(file, monkeypatch):
    monkeypatch.setattr(summary, "MOST_POOLED", 100)
    for options in (
        KINDS["labels"] | {"weight": "w"},
        {"truth": "churned", "score": "p", "bins": 20},
        KINDS["regression"],
    ):
        small, large = (Path(name).stat().st_size for name in saved([TABLE, table(30_000)], **options))
        assert large < small * 1.1 < 10_000


def test_binned_tallies_keep_their_bounds_and_their_edges(file):
    options = {"truth": "churned", "score": "p", "bins": 50}
    names = saved(DAYS, **options)
    assert_same(tm.evaluate(names, threshold=0.34), tm.evaluate(TABLE, **options, threshold=0.34))
    with refused("threshold_within_bin", "day0.tally"):
        tm.evaluate(names, threshold=0.345)
    assert "scores_in_bins" in codes(tm.evaluate([names[0], *saved(DAYS[1:], "exact", truth="churned", score="p")]))


def test_words_are_judged_across_tallies(file):
    first, second = (
        {"y_true": ["EU", truth], "y_pred": ["EU", guess]} for truth, guess in (("NA", "EU"), ("EU", "NA"))
    )
    names = saved([first, second])
    assert tm.evaluate(names).matrix == [[2, 1], [1, 0]]
    with refused("missing_label", "day0.tally"):
        tm.evaluate(names[0])
    assert tm.evaluate(names[0], drop_missing=True).to_dict()["rows"] == {"read": 2, "used": 1}


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (KINDS["regression"], "regression"),
        ({"truth": "churned", "score": "p", "positive": "no"}, '"yes" in one and "no" in the other'),
        ({"truth": "churned", "score": "p", "by": "shop"}, "segments"),
        ({"truth": "churned", "score": "p", "weight": "w"}, "weights"),
        ({"truth": "churned", "score": "logit"}, '"p" in one and "logit" in the other'),
        ({"truth": "churned", "predicted": "said"}, "predicted classes"),
        ({"truth": "churned", "score": "p", "threshold": 0.2}, "--threshold"),
    ],
)
def test_tallies_that_do_not_go_together_are_refused_by_name(file, other, words):
    names = [*saved([TABLE], "a", truth="churned", score="p", threshold=0.4), *saved([TABLE], "b", **other)]
    with refused("tallies_differ", "a0.tally and b0.tally", words):
        tm.evaluate(names)


@pytest.mark.parametrize(
    "options",
    [
        {"positive": "no"},
        {"by": "shop"},
        {"weight": "w"},
        {"score": "logit"},
        {"task": "regression"},
        {"missing": "no"},
    ],
)
def test_an_option_that_comes_too_late_is_refused(file, options):
    with refused("tally_cannot_change", f"--{next(iter(options))}"):
        tm.evaluate(saved([TABLE], truth="churned", score="p"), **options)


def test_a_tally_given_twice_is_refused(file):
    with refused("file_given_twice"):
        tm.evaluate(saved([TABLE], **KINDS["labels"]) * 2)


@pytest.mark.parametrize("kind", ["score", "regression"])
def test_damage_anywhere_is_refused_or_harmless(file, kind):
    (name,) = saved([TABLE[-40:]], **{key: value for key, value in KINDS[kind].items() if key != "cost"})
    content, expected, refusals = Path(name).read_bytes(), tm.evaluate(name, intervals=False).to_dict(), 0
    flipped = (
        content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :]
        for at in range(0, len(content), len(content) // 60)
    )
    for damaged in (b"", b"y_true,y_pred\n1,1\n", content[:-30], *flipped):
        file(damaged, name)
        try:
            assert tm.evaluate(name, intervals=False).to_dict() == expected
        except tm.FileError as error:
            refusals += error.code == "damaged_tally" and name in str(error)
    assert refusals > 30


def test_a_newer_format_is_refused_and_a_pickle_is_never_loaded(file):
    with zipfile.ZipFile("new.tally", "w") as archive:
        archive.writestr("tally.json", json.dumps({"format_version": 5}))
    with refused("newer_tally", "new.tally", "format 5"):
        tm.evaluate("new.tally")
    with zipfile.ZipFile(STORED / "scores-format-1.tally") as source, zipfile.ZipFile("bad.tally", "w") as archive:
        for entry in source.namelist():
            with archive.open(entry, "w") as copy:
                np.save(copy, np.array([print]), allow_pickle=True) if entry.endswith("npy") else copy.write(
                    source.read(entry)
                )
    with refused("damaged_tally"):
        tm.evaluate("bad.tally")


def test_tallies_of_format_1_mean_what_they_meant(file):
    """Of the rows in tests/stored/README.md."""
    scores, binned, values, labels = (
        tm.evaluate(shutil.copy(STORED / f"{name}-format-1.tally", name))
        for name in ("scores", "binned", "regression", "labels")
    )
    assert (scores.matrix, scores.threshold, scores.segments) == ([[1, 2], [3, 4]], 0.4, ["b", "a"])
    assert scores.metric("roc_auc").value == close(15 / 21)
    assert binned.to_dict()["bins"] == {"count": 2, "roc_auc": close([15 / 21, 15 / 21])}
    assert binned.metric("brier").value == close((0.01 + 2 * 0.36 + 3 * 0.49 + 4 * 0.01) / 10)
    assert [values.metric(name).value for name in ("mae", "bias", "max_error", "r2")] == close(
        [1.3, 0.1, 2, 1 - 2.2 / 4]
    )
    assert values.metric("mae", segment="a").value == close(7 / 5)
    assert labels.matrix == [[1, 2], [3, 4]]


def test_tallies_of_format_2_mean_what_they_meant(file):
    scores, labels = (
        tm.evaluate(shutil.copy(STORED / f"{name}-format-2.tally", name)) for name in ("reversed", "invalid")
    )
    assert (scores.matrix, scores.threshold) == ([[2, 1], [4, 3]], 0.4)
    assert scores.metric("roc_auc").value == close(6 / 21)
    assert [labels.metric(name).value for name in ("accuracy", "answered")] == close([0.2, 0.5])


def batches(rows, size=64):
    return (rows[start : start + size] for start in range(0, len(rows), size))


class Tensor:
    """All that it offers is to become an array."""

    def __init__(self, values):
        self._values = values

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self._values, dtype)


def test_batches_give_the_report_of_them_all():
    scored, labelled, spread, values = (
        tm.Tally(cost="fp=1,fn=4"),
        tm.Tally(),
        tm.Tally(labels=["cat", "dog", "owl"]),
        tm.Tally(),
    )
    for rows in batches(TABLE, 40):
        scored.update(rows.churned, Tensor(rows.p), weight=rows.w)
        labelled.update(list(rows.animal), predicted=rows.guess)
        spread.update(rows.animal, Tensor(rows[["p_cat", "p_dog", "p_owl"]]))
        values.update(rows.amount, predicted=rows.forecast)
    named = ["columns", "inferred"]
    assert_same(scored.report(), tm.evaluate(TABLE, **KINDS["score"], weight="w"), named)
    assert_same(labelled.report(), tm.evaluate(TABLE, **KINDS["labels"]), named)
    assert_same(spread.report(), tm.evaluate(TABLE, **KINDS["probabilities"]), named)
    assert_same(values.report(), tm.evaluate(TABLE, **KINDS["regression"]), named + NEEDS_ROWS)


def test_tallies_add_and_travel_and_leave_their_parts_as_they_were():
    parts, buffer = [tm.Tally(), tm.Tally(), tm.Tally()], np.array([0.2, 0.9])
    parts[0].update([0, 1], buffer)
    buffer[:] = [0.8, 0.1]
    parts[1].update([0, 1], buffer)
    total = sum(pickle.loads(pickle.dumps(parts)))
    assert (total.report().matrix, (parts[0] + parts[1]).report().matrix) == ([[1, 1], [1, 1]],) * 2
    assert parts[0].report().matrix == tm.evaluate([parts[0]]).matrix == [[1, 0], [0, 1]]
    with refused("empty_table"):
        parts[2].report()


def test_a_refused_batch_adds_nothing():
    tally = tm.Tally()
    tally.update([0, 1], [0.2, 0.7])
    tally.update([], [])
    with refused("empty_cell", "Batch 3, position 1"):
        tally.update([0, 1], [0.3, float("nan")])
    with refused("tallies_differ"):
        tally.update([1.5], predicted=[2.5])
    assert tally.report().to_dict()["rows"] == {"read": 2, "used": 2}


def test_a_warning_on_the_rows_stays_with_their_tally(file):
    names = saved([{"y_true": [0, 1], "y_pred": [0, 1], "weight": [1, 5]}] * 2)
    (warning,) = (each for each in tm.evaluate(names, lang="ru").warnings if each.code == "unused_column")
    assert "«weight»" in warning.message
    (notice,) = read_tally(str(names[0])).reading.notices
    assert warning.message == f"{notice.in_brief.text('ru')} Если это действительно веса, укажите его в --weight."


def test_an_empty_tally_brings_its_options_to_a_sum():
    counted = tm.Tally()
    counted.update([0], [0.2])
    counted.update(1, 0.45)
    assert (tm.Tally(threshold=0.3) + counted).report().matrix == [[1, 0], [0, 1]]
    with refused("tally_cannot_change", "--positive"):
        counted + tm.Tally(positive=0)
    with refused("not_one_dimensional"):
        counted.update([1, 0], [[0.3, 0.7], [0.2]])
