"""The catalogue's metrics by name, and the few that only scikit-learn has, built from the same parts."""

from tallymark.catalogue.definitions import CATALOGUE, VARIANCE, Kind, mean
from tallymark.catalogue.kinds import Y_HAT, RegressionMetric, Y
from tallymark.core.formula import Aggregate, Var, aggregates


def named(kind: type[Kind], name: str) -> Kind:
    metric = CATALOGUE[name]
    assert isinstance(metric, kind)
    return metric


ALPHA = Var("α")
_ERROR = Y_HAT - Y
# |e| − e is twice a shortfall and |e| + e twice an excess, each exactly 0 otherwise.
PINBALL = mean(ALPHA * (abs(_ERROR) - _ERROR) + (1 - ALPHA) * (abs(_ERROR) + _ERROR)) / 2
ERROR_VARIANCE = Aggregate("variance", _ERROR)
EXPLAINED_VARIANCE = 1 - ERROR_VARIANCE / VARIANCE
(MSLE,) = aggregates(named(RegressionMetric, "rmsle").expression)
