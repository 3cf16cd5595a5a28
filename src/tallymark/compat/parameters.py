"""What each parameter may be. A name means the same in every function, unless the function says otherwise."""

import math
import reprlib
from collections.abc import Callable
from functools import wraps
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, ParamSpec, Protocol, TypeVar

import numpy as np

from tallymark.compat.problems import PUBLIC_MODULE, invalid

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# A list, an array, a series or a frame. NumPy's own name for this leaves out sparse matrices and lists of mixed types.
Data = Any
Label = int | float | bool | str | np.generic
ZeroDivision = Literal["warn"] | float


class Rule(NamedTuple):
    wording: str
    allows: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(f"{self.wording}, or {other.wording}", lambda value: self.allows(value) or other.allows(value))


def one_of(*choices: str | float | None) -> Rule:
    return Rule(
        " or ".join(map(repr, choices)), lambda value: isinstance(value, str | Real | None) and value in choices
    )


def between(lowest: float, highest: float, kind: type = Real) -> Rule:
    wording = f"a {'whole ' * (kind is Integral)}number from {lowest} to {highest}"
    return Rule(wording, lambda value: isinstance(value, kind) and lowest <= value <= highest)  # type: ignore[operator]


def is_sparse(value: object) -> bool:
    return hasattr(value, "toarray") and hasattr(value, "nnz")


def _is_array(value: object) -> bool:
    if type(value) is np.ndarray:
        return True
    has_rows = hasattr(value, "__len__") or hasattr(value, "__array__")
    return has_rows and not np.isscalar(value) and not is_sparse(value)


NONE = one_of(None)
NAN = Rule("NaN", lambda value: isinstance(value, Real) and math.isnan(value))
ARRAY = Rule("a list, an array or a series", _is_array)
FLAG = Rule("True or False", lambda value: isinstance(value, bool | np.bool_))
LABEL = Rule("a number or a string", lambda value: isinstance(value, str | Real | np.bool_))
_OR_SPARSE = ARRAY | Rule("a sparse matrix", is_sparse)
MULTILABEL = {"y_true": _OR_SPARSE, "y_pred": _OR_SPARSE}

_USUAL = {
    **dict.fromkeys(("y_true", "y_pred", "y_score", "y_proba", "y1", "y2", "x", "y"), ARRAY),
    **dict.fromkeys(("labels", "sample_weight", "target_names"), ARRAY | NONE),
    **dict.fromkeys(("normalize", "adjusted", "samplewise", "output_dict", "drop_intermediate", "force_finite"), FLAG),
    "average": one_of("binary", "micro", "macro", "weighted", "samples", None),
    "beta": between(0, math.inf),
    "multioutput": one_of("raw_values", "uniform_average") | ARRAY,
    "pos_label": LABEL | NONE,
    "zero_division": one_of("warn", 0, 1) | NAN,
}


class _Decorator(Protocol):
    def __call__(self, function: Callable[Arguments, Result], /) -> Callable[Arguments, Result]: ...


def checked(**own_rules: Rule) -> _Decorator:
    """Makes a public function, which checks the arguments that it is given."""

    def decorate(function: Callable[Arguments, Result], /) -> Callable[Arguments, Result]:
        code = function.__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        rules = {name: own_rules.get(name) or _USUAL[name] for name in names}
        positional = names[: code.co_argcount]

        @wraps(function)
        def public(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            for name, value in (*zip(positional, arguments, strict=False), *keywords.items()):
                if (rule := rules.get(name)) and not rule.allows(value):
                    raise invalid(f"{function.__name__}: {name} must be {rule.wording}; it is {reprlib.repr(value)}.")
            return function(*arguments, **keywords)

        # A pickled scorer names its function by this, and must outlive any move between the internal modules.
        public.__module__ = PUBLIC_MODULE
        return public

    return decorate
