import math
import pickle

import pytest
from support import EXAMPLES, IRIS, SPECIES, refused

import tallymark as tm
from tallymark.core.keywords import ReportKeywords
from tallymark.core.options import Options

ELEPHANT = {"data": EXAMPLES / "elephant.csv", "truth": "bought"}


def test_the_public_names():
    released = """Best Check Claim ColumnError Comparison Cutoff DataError Difference Explanation FileError Gate
        Metric Mistake Mistakes OptionError PrecisionRecallCurve Report ReportWarning Requirement RocCurve Shift Slice
        Slip Step Tally TallymarkError __version__
        check compare cutoff evaluate explain from_matrix gate metrics mistakes tally"""
    assert sorted(tm.__all__) == released.split()
    assert issubclass(tm.TallymarkError, ValueError)


def test_every_option_is_a_typed_keyword():
    assert {*ReportKeywords.__annotations__, "matrix", "reference"} == set(Options.names())


def test_asking_for_a_metric():
    report = tm.from_matrix(IRIS, labels=SPECIES, intervals=False)
    expected = tm.Metric(name="recall", label="versicolor", value=12 / 13, interval=None, reason=None)
    assert report.metric("sensitivity", label="Versicolor") == expected
    for arguments, code in [
        (["recall"], "metric_needs_label"),
        (["recall", "rose"], "unknown_label"),
        (["accuracy", "setosa"], "metric_has_no_class"),
        (["mse"], "metric_not_measured"),
    ]:
        with refused(code):
            report.metric(*arguments)
    with refused("regression_has_no_classes"):
        tm.evaluate(truth=[1.5], predicted=[2.5]).metric("mae", label=1)


def test_a_label_is_found_in_any_of_its_spellings():
    report = tm.evaluate(**ELEPHANT)
    assert [report.metric("recall", label).value for label in (1, "1", 1.0, True, 0)] == [3 / 4] * 4 + [4 / 6]
    assert report.metric("roc_auc", label=1).value == 19 / 24


def test_the_curves_of_the_elephant_table():
    report = tm.evaluate(**ELEPHANT)
    fpr, tpr, thresholds = report.roc_curve()
    assert (fpr * 6).round().tolist() == [0, 0, 0, 1, 1, 2, 3, 4, 4, 5, 6]
    assert (tpr * 4).tolist() == [0, 1, 2, 2, 3, 3, 3, 3, 4, 4, 4]
    assert thresholds[:3].tolist() == [math.inf, 0.95, 0.85]
    assert report.precision_recall_curve().precision[:4].tolist() == [1, 1, 2 / 3, 3 / 4]


def test_curves_that_do_not_exist():
    with refused("curve_needs_scores"):
        tm.from_matrix(IRIS).roc_curve()
    with refused("curve_needs_both_classes"):
        tm.evaluate(truth=[1, 1], score=[0.2, 0.9]).roc_curve()
    with refused("curve_needs_column"):
        tm.evaluate(**ELEPHANT).roc_curve(label=0)
    with refused("curve_needs_label"):
        tm.evaluate(truth=["a", "b"], probability={"a": [1, 0], "b": [0, 1]}).precision_recall_curve()


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"treshold": 0.3}, "unknown_keyword"),
        ({"threshold": math.nan}, "bad_number"),
        ({"threshold": "1,234"}, "bad_number"),
        ({"beta": 0}, "bad_beta"),
        ({"lang": "de"}, "bad_choice"),
        ({"labels": "a,,b"}, "empty_label"),
        ({"rows": "predicted"}, "rows_without_matrix"),
        ({"matrix": IRIS}, "matrix_beside_data"),
    ],
)
def test_bad_options(options, code):
    with refused(code):
        tm.evaluate(**ELEPHANT, **options)


@pytest.mark.parametrize("typed", ["0.85", "0,85", "85%", " 8.5e-1"])
def test_a_threshold_as_people_type_it(typed):
    assert tm.evaluate(**ELEPHANT, threshold=typed).threshold == 0.85


def test_errors_speak_the_language_of_the_call():
    with pytest.raises(tm.FileError, match="Файла"):
        tm.evaluate("nowhere.csv", lang="ru")


def test_reports_and_errors_cross_between_processes():
    report = tm.evaluate(**ELEPHANT)
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()
    with pytest.raises(tm.DataError) as caught:
        tm.evaluate(truth=[1], score=[None], lang="ru")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_metric_that_is_asked_for_joins_the_short_report():
    data = {"truth": [1, 1, 0, 0] * 2, "predicted": [1, 0, 0, 0] * 2, "by": list("aaaabbbb")}
    assert "MCC" not in str(tm.evaluate(**data))
    text = str(tm.evaluate(**data, metric=["Matthews", "mcc", "weighted f1"]))
    # Once in the table of metrics, and once over the segments.
    assert (text.count("(MCC)"), text.count("  MCC  ")) == (1, 1)
    assert "Weighted F1" in text
    assert "Jaccard" in str(tm.from_matrix([[1, 2, 0], [0, 3, 1], [1, 0, 4]], metric="iou"))


def test_a_metric_that_the_input_cannot_give_is_refused():
    with refused("metric_not_measured", "roc_auc", "--score"):
        tm.from_matrix([[1, 2], [3, 4]], metric="auc")
