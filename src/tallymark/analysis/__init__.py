"""The questions that are asked of a measured model: its report and segments, a cut-off, a comparison, a gate."""

from tallymark.tasks.results import Classification, Evaluation, Labelled, Multilabel, Regression, Result

__all__ = ["Classification", "Evaluation", "Labelled", "Multilabel", "Regression", "Result"]
