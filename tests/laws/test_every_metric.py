"""Laws that hold for whatever the catalogue has, so a new metric is tested by being listed."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import CLASSES, KINDS, labels, probabilities, rows_of, weights_of
from support import close, values

import tallymark as tm
from tallymark.catalogue.definitions import CATALOGUE

every_kind = pytest.mark.parametrize("kind", KINDS)


def results(data, **options):
    return values(tm.evaluate(**data | options))


def each_row(draw, data, cell):
    return draw(st.lists(cell, min_size=len(data["truth"]), max_size=len(data["truth"])))


@every_kind
@given(st.data())
def test_row_order_changes_nothing(kind, source):
    data = source.draw(KINDS[kind])
    order = source.draw(st.permutations(range(len(data["truth"]))))
    assert results(rows_of(data, order)) == close(results(data))


@every_kind
@given(st.data())
def test_a_count_is_the_row_repeated(kind, source):
    data = source.draw(KINDS[kind])
    counts = [2, *each_row(source.draw, data, st.integers(0, 3))[1:]]
    repeated = rows_of(data, [row for row, count in enumerate(counts) for _ in range(count)])
    assert results(data, count=counts) == close(results(repeated))


@every_kind
@given(st.data())
def test_the_scale_of_weights_changes_nothing(kind, source):
    data, scale = source.draw(KINDS[kind]), source.draw(st.sampled_from([1e-9, 0.1, 7, 1e12]))
    assert results(data, weight=[weight * scale for weight in weights_of(data)]) == close(results(data))


@given(labels | probabilities, st.permutations(["w", "x", "y", "z"]))
def test_relabelling_changes_only_the_names(data, names):
    new = dict(zip(CLASSES, names, strict=True))
    renamed = data | {side: [new[label] for label in data[side]] for side in ("truth", "predicted", "labels")}
    expected = {key if isinstance(key, str) else (key[0], new[key[1]]): value for key, value in results(data).items()}
    assert results(renamed) == close(expected)


@given(labels)
def test_rows_and_their_matrix_agree(data):
    matrix = tm.evaluate(**data).matrix
    assert values(tm.from_matrix(matrix, labels=CLASSES, beta=data["beta"])) == close(results(data))


@every_kind
@given(st.data())
def test_a_value_is_in_its_range_or_has_a_reason(kind, source):
    report = tm.evaluate(**source.draw(KINDS[kind]))
    document = report.to_dict()
    for entries in (document["metrics"], *document["classes"].values()):
        for name, entry in entries.items():
            low, high = CATALOGUE[name].bounds
            assert (entry["interval"] is None) == bool(entry["reason"])
            if entry["interval"]:
                assert low <= entry["interval"][0] <= entry["value"] + 1e-12
                assert entry["value"] - 1e-12 <= entry["interval"][1] <= high
            assert entry["value"] is None or low <= entry["value"] <= high


@every_kind
@given(st.data(), st.sampled_from(["en", "ru"]), st.booleans())
def test_any_result_can_be_told_in_80_columns(kind, source, lang, everything):
    report = tm.evaluate(**source.draw(KINDS[kind]), lang=lang, all=everything)
    assert max(map(len, str(report).splitlines())) <= 80
    assert report.to_markdown().startswith("# ")


def test_a_perfect_model_gets_the_best_value_of_every_metric():
    one_hot = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 0]]
    found = tm.evaluate(truth=list("abcb"), probabilities=one_hot, labels=list("abc"), positive="a").metrics
    found |= tm.evaluate(truth=[1.5, 4.0], predicted=[1.5, 4.0]).metrics
    found["answered"] = tm.evaluate(truth=[0, 1], predicted=[0, 1], invalid="wrong").metric("answered")
    best = {"higher": lambda low, high: high, "lower": lambda low, high: low, "zero": lambda low, high: 0}
    expected = {
        name: best[metric.better](*metric.bounds) for name, metric in CATALOGUE.items() if metric.better != "neither"
    }
    assert found.keys() == CATALOGUE.keys()
    assert {name: found[name].value for name in expected} == expected
    assert all(map(math.isfinite, expected.values()))
