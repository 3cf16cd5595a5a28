import pytest

from tallymark.core.formula import Aggregate, Call, IfZero, Var, write

A, B, C = Var("a"), Var("b"), Var("c")


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (A / (A + B), "a / (a + b)"),
        (A - (B - C), "a − (b − c)"),
        (A - B - C, "a − b − c"),
        (A / (B * C), "a / (b·c)"),
        (2 * A / B, "2·a / b"),
        (Call("square", A - B), "(a − b)²"),
        (Call("square", -A), "(−a)²"),
        (Aggregate("mean", abs(A - B)) + 1, "mean(|a − b|) + 1"),
        (2 * IfZero(A, B, C), "2·(b if a = 0, else c)"),
    ],
)
def test_brackets_stand_where_they_are_needed(expression, text):
    assert write(expression, "en") == text
