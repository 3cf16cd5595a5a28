"""How good are a model's predictions? Exact classification and regression metrics, in English and Russian.

The names in `__all__` are the public interface. So are those of `tallymark.compat`; every other submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tallymark.version import __version__

if TYPE_CHECKING:
    from tallymark.api.checking import Check, Claim, Slip
    from tallymark.api.commands import (
        check,
        compare,
        cutoff,
        evaluate,
        explain,
        from_matrix,
        gate,
        metrics,
        mistakes,
        tally,
    )
    from tallymark.api.comparing import Best, Comparison, Difference
    from tallymark.api.decisions import Cutoff, Gate, Requirement
    from tallymark.api.explanation import Explanation, Step
    from tallymark.api.mistaking import Mistake, Mistakes, Slice
    from tallymark.api.report import Metric, Report, ReportWarning
    from tallymark.api.shifts import Shift
    from tallymark.api.tallying import Tally
    from tallymark.catalogue.curves import PrecisionRecallCurve, RocCurve
    from tallymark.core.errors import ColumnError, DataError, FileError, OptionError, TallymarkError

__all__ = [
    "Best",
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
    "Mistake",
    "Mistakes",
    "OptionError",
    "PrecisionRecallCurve",
    "Report",
    "ReportWarning",
    "Requirement",
    "RocCurve",
    "Shift",
    "Slice",
    "Slip",
    "Step",
    "Tally",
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
    "mistakes",
    "tally",
]

# Where the names live, lightest first. They load on first use, so that `tallymark.compat` loads none of the reports.
_HOMES = (
    "core.errors",
    "catalogue.curves",
    "api.report",
    "api.checking",
    "api.comparing",
    "api.decisions",
    "api.mistaking",
    "api.explanation",
    "api.commands",
)

if not TYPE_CHECKING:  # A type checker that saw these would take any misspelt name for a real one.

    def __getattr__(name):
        if name in __all__:
            for home in _HOMES:
                if name in (members := vars(import_module(f"{__name__}.{home}"))):
                    return globals().setdefault(name, members[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})
