"""Every presenter knows every kind of metric, and every metric can be shown in every way, in both languages."""

import re
from dataclasses import dataclass, replace
from html import unescape

import printed
import pytest
from spreadsheets import Workbook
from support import close

import tallymark as tm
from tallymark.catalogue import kinds
from tallymark.catalogue.cost import Cost
from tallymark.catalogue.definitions import (
    FORECAST_METRICS,
    GLOSSARY,
    MEAN_AVERAGE_PRECISION,
    ROC_AUC,
    TOP_METRICS,
    of_kind,
)
from tallymark.catalogue.kinds import Definition, Top
from tallymark.output.page.following import Following
from tallymark.output.page.two_classes import LINES
from tallymark.output.workbook import results
from tallymark.output.workbook.metric_sheet import defined_name
from tallymark.present import glossary
from tallymark.present.claims.verdicts import JUDGES
from tallymark.present.lessons.sections import LESSONS, work
from tallymark.present.lessons.sheet import Sheet

KINDS = {kind for kind in vars(kinds).values() if isinstance(kind, type) and Definition in kind.__mro__[1:]}
# Each metric, with a sample of its parameter where it takes one. Both tops end inside a tie.
METRICS = [
    *(
        metric
        for metric in GLOSSARY
        if metric not in TOP_METRICS and not (metric.parameter and metric in FORECAST_METRICS)
    ),
    *(metric.with_parameter(0.5) for metric in GLOSSARY if metric.parameter),
    *(family.at(top) for family in TOP_METRICS for top in (Top(2, is_share=False), Top(0.425, is_share=True))),
]
# An input for each thing that a metric may need, on which every such metric has a value.
INPUTS = {
    "labels": {"truth": list("abcabcab"), "predicted": list("abcbxcaa"), "positive": "a", "invalid": "wrong"},
    "scores": {
        "truth": [1, 1, 0, 0, 1, 0, 0, 0],
        "score": [0.9, 0.5, 0.5, 0.5, 0.5, 0.2, 0.6, 0.1],
        "count": [2, 1] * 4,
    },
    "probabilities": {
        "truth": list("abcab"),
        "probability": {"a": [0.5, 0.2, 0.1, 0.2, 0.3], "b": [0.3, 0.4, 0.1, 0.4, 0.5], "c": [0.2, 0.4, 0.8, 0.4, 0.2]},
    },
    "regression": {
        "truth": [1.5, 2, 3, 4.25, 8],
        "predicted": [1, 2.5, 3, 7, 6.5],
        "baseline": [2, 1, 5, 3, 4],
        "quantile": {0.25: [1, 2.25, 2, 4, 6], 0.75: [2, 3, 3.5, 8, 7]},
        "time": [1, 2, 3, 4, 5],
        "season": 1,
    },
    "sets": {
        "truth": [[1, 1, 0], [0, 1, 0], [1, 0, 1], [0, 0, 1]],
        "score": [[0.9, 0.4, 0.1], [0.6, 0.8, 0.2], [0.6, 0.5, 0.7], [0.1, 0.3, 0.9]],
    },
}


@pytest.mark.parametrize("table", [LESSONS, JUDGES, glossary.FORMULAS, results.FORMULAS])
def test_every_presenter_knows_every_kind(table):
    assert table.keys() - {Cost} == KINDS == set(map(type, METRICS))


def test_the_page_can_move_every_kind_that_follows_the_threshold():
    assert LINES.keys() - {Cost} == {type(metric) for metric in METRICS if Following.covers(metric)}


def test_what_has_no_entry_never_borrows_another_metrics():
    @dataclass(frozen=True)
    class NewKind(Definition):
        pass

    sheet = Sheet(tm.evaluate(**INPUTS["scores"])._result)
    for metric, index in ((NewKind("accuracy"), None), (replace(ROC_AUC, name="new_ranking"), 1)):
        with pytest.raises(KeyError):
            work(sheet, metric, index)
    with pytest.raises(KeyError):
        glossary.formula_in_symbols(NewKind("balanced_accuracy"), "en")


def test_the_names_of_cells_are_legal_and_distinct():
    (fbeta,) = (metric for metric in of_kind(kinds.CountMetric) if metric.parameter)
    alike = [fbeta.with_parameter(beta) for beta in (1.5, 15, 1e-15, 1e15, 1e20, 1e-20)]
    alike += [TOP_METRICS[0].at(top) for top in (Top(25, False), Top(0.25, True), Top(0.025, True))]
    names = [defined_name(metric.name).lower() for metric in [*METRICS, *alike]]
    assert len(set(names)) == len(names)
    assert all(re.fullmatch("[a-z0-9_]{1,255}", name) for name in names)


@pytest.fixture(scope="module", params=[(needs, lang) for needs in INPUTS for lang in ("en", "ru")], ids="-".join)
def asked(request):
    """A report that was asked for every metric that its input is for, with those metrics and the language."""
    needs, lang = request.param
    metrics = [metric for metric in METRICS if metric.needs == needs]
    return tm.evaluate(**INPUTS[needs], metric=[metric.name for metric in metrics], lang=lang), metrics, lang


def test_every_metric_is_in_the_report_and_the_glossary(asked):
    report, metrics, lang = asked
    assert max(map(len, str(report).splitlines())) <= 80
    for metric in metrics:
        (entry,) = tm.metrics(metric.name, lang=lang)
        assert entry["name"] == metric.name
        assert f"| {entry['title']} |" in report.to_markdown().replace("\\", "")


def test_every_metric_is_explained_in_true_equations(asked):
    report, metrics, lang = asked
    for metric in metrics:
        explanation, value = tm.explain(report, metric=metric.name), report.metric(metric.name).value
        last = explanation.steps[-1]
        assert (last.metric, last.value) == (metric.name, close(value))
        numbers = last.substituted.replace(",", ".")
        assert float(printed.calculate(numbers, {})) == pytest.approx(value, abs=1e-3)
        printed.check_all(explanation, lang)


def test_a_claim_about_every_metric_is_judged(asked):
    report, metrics, _ = asked
    for offset, verdict in ((0, "right"), (0.013, "wrong")):
        checked = tm.check(
            report, claim={each.name: f"{report.metric(each.name).value + offset:.9f}" for each in metrics}
        )
        assert {claim.metric: claim.verdict for claim in checked.claims} == {each.name: verdict for each in metrics}
        assert str(checked)


def test_every_metric_has_a_formula_in_the_workbook(asked, tmp_path):
    report, metrics, _ = asked
    report.save(path := tmp_path / "report.xlsx")
    values, formulas = Workbook(path), Workbook(path, formulas=True)
    for metric in metrics:
        # The workbook of sets does not hold their scores.
        assert metric is MEAN_AVERAGE_PRECISION or formulas[defined_name(metric.name)].startswith("=")
        assert values[defined_name(metric.name)] == close(report.metric(metric.name).value)


def test_every_metric_is_on_the_page_with_its_steps(asked, tmp_path):
    report, metrics, lang = asked
    report.save(path := tmp_path / "report.html")
    page = unescape(path.read_text(encoding="utf-8"))
    shown = dict(re.findall(r'data-metric="([^"]+)" data-value="([^"]*)"', page))
    for metric in metrics:
        assert float(shown[metric.name]) == close(report.metric(metric.name).value)
        assert metric.words("question").text(lang) in page
