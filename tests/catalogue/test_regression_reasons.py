import pytest

import tallymark as tm


@pytest.mark.parametrize(
    ("truth", "predicted", "name", "words"),
    [
        ([0.1] * 7, [0.2] * 7, "r2", "the same in every row"),
        ([2.5], [1.0], "r2", "the same in every row"),
        ([0.0, 2.5], [0.0, 1.0], "mape", "WAPE and SMAPE"),
        ([0.0, 0.0], [1.5, 0.0], "wape", "every true value is 0"),
        ([1.5, 2.5], [-0.5, 2.0], "rmsle", "negative"),
        ([1e200, -1e200], [1.5, 2.5], "mse", "too large"),
        ([1e200, -1e200, 1.0], [1e200, -1e200, 2.0], "r2", "too large"),
    ],
)
def test_an_undefined_error_has_its_reason(truth, predicted, name, words):
    report = tm.evaluate(truth=truth, predicted=predicted, task="regression", all=True)
    assert report.metric(name).value is None
    assert words in report.metric(name).reason
    assert words in report.to_text(width=200)
