"""From checked rows to results: the metrics, what a model-free guess would get, and what to watch out for."""

from tallymark.analysis.evaluation import evaluating
from tallymark.analysis.results import Classification, Evaluation, Regression

__all__ = ["Classification", "Evaluation", "Regression", "evaluating"]
