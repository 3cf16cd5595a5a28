"""Warnings and errors that filters and `except` clauses written for scikit-learn's own classes also catch."""

import sys
import warnings
from functools import cache
from types import FrameType
from typing import Any

import numpy as np

PUBLIC_MODULE = "tallymark.compat"


class UndefinedMetricWarning(UserWarning):
    """The data gives a metric no value, so a stand-in is returned."""

    __module__ = PUBLIC_MODULE


class InvalidParameterError(ValueError, TypeError):
    """An argument has a type or a value that the function does not take."""

    __module__ = PUBLIC_MODULE


_NAMESAKE_MODULES: dict[type, str] = {
    UndefinedMetricWarning: "sklearn.exceptions",
    InvalidParameterError: "sklearn.utils._param_validation",
}


def invalid(message: str) -> InvalidParameterError:
    error: InvalidParameterError = _made(InvalidParameterError, message)
    return error


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """The warning points at the caller's line, however deep in this package it arises."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(_made(category, message), stacklevel=level)


def warn_unless_finite(values: Any, cause: str) -> None:
    """For the cases that scikit-learn leaves to NumPy's own warning."""
    if not np.isfinite(values).all():
        warn(f"The result is not a finite number: {cause}.", RuntimeWarning)


def _made(kind: type, *arguments: object) -> Any:
    # Whoever names scikit-learn's class has imported it, so there is never a need to import it here.
    namesake = getattr(sys.modules.get(_NAMESAKE_MODULES.get(kind, "")), kind.__name__, None)
    return (kind if namesake is None else _heir_of_both(kind, namesake))(*arguments)


@cache
def _heir_of_both(ours: type, theirs: type) -> type:
    # Pickle cannot find this class by its name, and errors must cross from worker processes.
    members = {"__module__": PUBLIC_MODULE, "__reduce__": lambda self: (_made, (ours, *self.args))}
    return type(ours.__name__, (ours, theirs), members)
