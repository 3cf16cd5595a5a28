"""The questions that are asked of a measured model: its report and segments, a cut-off, a comparison, a gate."""

from tallymark.tasks.results import Classification, Evaluation, Regression

__all__ = ["Classification", "Evaluation", "Regression"]
