import numpy as np
import pytest
from support import IRIS, codes

import tallymark as tm

GOOD = {"truth": [0, 0, 1, 1, 0], "score": [0.1, 0.4, 0.7, 0.9, 0.3]}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (GOOD, set()),
        ({"matrix": IRIS}, set()),
        ({"truth": [0.01, 10.0, 20.5], "predicted": [0.011, 11.0, 19.5]}, set()),
        ({"matrix": "8 1; 1 1"}, {"below_baseline"}),
        ({"truth": [1.5, 2.5, 3.5], "predicted": [2.5, 2.5, 2.5]}, {"below_baseline"}),
        ({"matrix": "5 0 0; 0 5 0; 1 1 0"}, {"class_never_predicted", "undefined_in_average"}),
        (GOOD | {"threshold": 0.95}, {"class_never_predicted", "undefined_in_average", "below_baseline"}),
        ({"matrix": "5 0 1; 0 5 0; 0 0 0"}, {"undefined_in_average"}),
        (GOOD | {"positive": 0}, {"auc_below_half", "below_baseline", "poorly_calibrated"}),
        (GOOD | {"score": [0, 0, 1, 1, 0]}, {"hard_labels_as_scores"}),
        (GOOD | {"score": [0, 0, 1, 1, 0.1]}, set()),
        (GOOD | {"score": [-3, -1, 2, 5, 0]}, {"no_threshold"}),
        (GOOD | {"predicted": GOOD["truth"], "threshold": 0.2}, {"threshold_not_used"}),
        (GOOD | {"predicted": GOOD["truth"], "score": [0.9, 0.6, 0.7, 0.9, 0.7]}, {"score_may_be_confidence"}),
        ({"truth": [0.01, 10.0, 20.5], "predicted": [0.5, 11.0, 19.5]}, {"mape_near_zero"}),
        ({"matrix": "0 0; 0 4"}, {"one_class", "below_baseline", "undefined_in_average"}),
        (dict.fromkeys(("truth", "predicted"), tuple(f"item {n}" for n in range(30))), {"many_classes"}),
        ({"matrix": np.eye(30)}, set()),
        ({"truth": [1.5, 4.0, 6.5, 12.0], "predicted": [1.25, 4.5, 6.0, 11.75]}, {"last_row_may_be_total"}),
        ({"matrix": "50 10 60; 5 35 40; 55 45 100"}, {"matrix_may_have_totals", "below_baseline"}),
    ],
)
def test_each_warning_comes_when_it_should_and_no_other(data, expected):
    english, russian = (tm.evaluate(**data, lang=lang) for lang in ("en", "ru"))
    assert codes(english) == codes(russian) == expected
    assert not {warning.message for warning in english.warnings} & {warning.message for warning in russian.warnings}


def test_swapped_probability_columns_draw_a_warning():
    swapped = {"a": [0.1, 0.8, 0.2], "b": [0.8, 0.1, 0.2], "c": [0.1, 0.1, 0.6]}
    report = tm.evaluate(truth=list("abc"), probability=swapped)
    assert '"a", "b".' in next(warning.message for warning in report.warnings if warning.code == "auc_below_half")


def said(report, code):
    return next(warning.message for warning in report.warnings if warning.code == code)


def test_undefined_metrics_are_named_in_the_readers_language():
    report = tm.evaluate(matrix="5 0 0; 0 5 0; 1 1 0", labels=list("abc"), lang="ru")
    assert "Точность (precision) для класса «c»" in said(report, "undefined_in_average")


def test_poor_calibration_is_told_in_percentage_points():
    # Cases scored 0.2 are positive half the time, and those scored 0.4 nine times in ten: (30 + 50) / 2 points.
    truth = [1] * 100 + [0] * 100 + [1] * 180 + [0] * 20
    report = tm.evaluate(truth=truth, score=[0.2] * 200 + [0.4] * 200)
    assert "by 40 percentage points" in said(report, "poorly_calibrated")
