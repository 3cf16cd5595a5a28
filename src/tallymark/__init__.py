"""How good are a model's predictions? Exact classification and regression metrics, in English and Russian.

The names in `__all__` are the public interface. Every submodule is internal, and may change in any release.
"""

from tallymark.api import evaluate, from_matrix, metrics
from tallymark.catalogue.ranking import PrecisionRecallCurve, RocCurve
from tallymark.errors import ColumnError, DataError, FileError, OptionError, TallymarkError
from tallymark.report import Metric, Report, ReportWarning
from tallymark.version import __version__

__all__ = [
    "ColumnError",
    "DataError",
    "FileError",
    "Metric",
    "OptionError",
    "PrecisionRecallCurve",
    "Report",
    "ReportWarning",
    "RocCurve",
    "TallymarkError",
    "__version__",
    "evaluate",
    "from_matrix",
    "metrics",
]
