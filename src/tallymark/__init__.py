"""How good are a model's predictions? Exact classification and regression metrics, in English and Russian.

The names in `__all__` are the public interface. Every submodule is internal, and may change in any release.
"""

from tallymark.api import check, compare, cutoff, evaluate, explain, from_matrix, gate, metrics
from tallymark.catalogue.ranking import PrecisionRecallCurve, RocCurve
from tallymark.checking import Check, Claim, Slip
from tallymark.decisions import Comparison, Cutoff, Difference, Gate, Requirement
from tallymark.errors import ColumnError, DataError, FileError, OptionError, TallymarkError
from tallymark.explanation import Explanation, Step
from tallymark.report import Metric, Report, ReportWarning
from tallymark.version import __version__

__all__ = [
    "Check",
    "Claim",
    "ColumnError",
    "Comparison",
    "Cutoff",
    "DataError",
    "Difference",
    "Explanation",
    "FileError",
    "Gate",
    "Metric",
    "OptionError",
    "PrecisionRecallCurve",
    "Report",
    "ReportWarning",
    "Requirement",
    "RocCurve",
    "Slip",
    "Step",
    "TallymarkError",
    "__version__",
    "check",
    "compare",
    "cutoff",
    "evaluate",
    "explain",
    "from_matrix",
    "gate",
    "metrics",
]
