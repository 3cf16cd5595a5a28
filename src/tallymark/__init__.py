"""How good are a model's predictions? Exact classification and regression metrics, in English and Russian.

The names in `__all__` are the public interface. Every submodule is internal, and may change in any release.
"""

from tallymark.api import check, evaluate, explain, from_matrix, metrics
from tallymark.catalogue.ranking import PrecisionRecallCurve, RocCurve
from tallymark.checking import Check, Claim, Slip
from tallymark.errors import ColumnError, DataError, FileError, OptionError, TallymarkError
from tallymark.explanation import Explanation, Step
from tallymark.report import Metric, Report, ReportWarning
from tallymark.version import __version__

__all__ = [
    "Check",
    "Claim",
    "ColumnError",
    "DataError",
    "Explanation",
    "FileError",
    "Metric",
    "OptionError",
    "PrecisionRecallCurve",
    "Report",
    "ReportWarning",
    "RocCurve",
    "Slip",
    "Step",
    "TallymarkError",
    "__version__",
    "check",
    "evaluate",
    "explain",
    "from_matrix",
    "metrics",
]
