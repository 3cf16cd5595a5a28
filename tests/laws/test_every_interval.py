"""Every metric has an interval that is near a bootstrap's, or says why it has none."""

from contextlib import ExitStack

import numpy as np
import pytest
from in_parts import KINDS, OF_ROWS, table

import tallymark as tm
from tallymark.analysis.routes import measure_any
from tallymark.catalogue.definitions import CATALOGUE, TOP_METRICS
from tallymark.catalogue.names import find_metric
from tallymark.core.options import Options

TOPS = [f"{metric.stem}@{top}" for metric in TOP_METRICS for top in ("150", "30%")]
INPUTS = {
    "score": {"truth": "churned", "score": "p", "metric": [*TOPS, "fbeta(3)", "weighted_fbeta(0.5)"]},
    "probabilities": KINDS["probabilities"] | {"positive": "owl"},
    "invalid": KINDS["invalid"],
    "regression": KINDS["regression"],
    "forecast": OF_ROWS["forecast"],
    "sets": OF_ROWS["sets"],
}
ROWS, RESAMPLES = 1500, 150


def test_the_inputs_reach_every_metric():
    frame = table(100)
    assert {name for options in INPUTS.values() for name in tm.evaluate(frame, **options).metrics} >= {*CATALOGUE}


@pytest.mark.parametrize("kind", INPUTS)
def test_just_one_kind_measures_each_metric(kind):
    with ExitStack() as cleanup:
        model, result = measure_any(table(100), Options.parse(INPUTS[kind]), cleanup)
        for name in result.measured.overall:
            assert sum(each.takes(result.definitions[name]) for each in model.kinds) == 1, name


@pytest.mark.parametrize("kind", INPUTS)
@pytest.mark.parametrize("is_clustered", [False, True])
def test_an_interval_is_as_wide_as_the_resamples_are_spread(kind, is_clustered):
    random, options = np.random.default_rng(7), INPUTS[kind]
    # A cluster is one row three times over, so the bootstrap must draw whole clusters to get the spread right.
    frame = table(ROWS, seed=2).assign(client=np.arange(ROWS), w=random.lognormal(0, 0.3, ROWS))
    frame = frame.drop(columns="times")
    sampled = frame.loc[frame.index.repeat(3)] if is_clustered else frame
    metric = options.get("metric", [])
    own = [name.replace("@150", "@450") for name in metric] if is_clustered else metric
    sampling = {"cluster": "client", "weight": "w"} if is_clustered else {}
    report = tm.evaluate(sampled, **options | {"metric": own}, **sampling)

    counts = random.multinomial(ROWS, np.full(ROWS, 1 / ROWS), RESAMPLES)
    weights = frame.w.to_numpy() if is_clustered else 1
    draws = [tm.evaluate(frame, **options, weight=count * weights, intervals=False).metrics for count in counts]
    for (name, found), drawn_name in zip(report.metrics.items(), draws[0], strict=True):
        if found.interval is None:
            assert find_metric(name).is_extreme, (name, found.reason)
            assert "most extreme" in found.reason
            continue
        low, high = found.interval
        drawn = np.array([each[drawn_name].value for each in draws])
        # So few resamples know their spread to about 6%.
        assert (high - low) / (2 * 1.96 * drawn.std()) == pytest.approx(1, abs=0.25), name
        assert low < np.median(drawn) < high, name
