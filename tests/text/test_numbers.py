import math

import pytest

from tallymark.core.text import Message, choose_language, numbers


@pytest.mark.parametrize(
    ("style", "value", "text"),
    [
        (numbers.percent, 7 / 8, "87.5%"),
        (numbers.percent, 29 / 30, "≈96.7%"),
        (numbers.percent, 1 / 16, "≈6.3%"),
        (numbers.percent, 0.999961, "≈99.996%"),
        (numbers.percent, 0.00001, "0.001%"),
        (numbers.percent, 123.456, "≈12,346%"),
        (numbers.decimal, 0.1 + 0.2, "0.3"),
        (numbers.decimal, 0.1445, "≈0.145"),
        (numbers.decimal, -0.0625, "≈-0.063"),
        (numbers.decimal, -0.0, "0"),
        (numbers.decimal, 1.0, "1"),
        (numbers.decimal, math.inf, "∞"),
        (numbers.amount, 9_007_199_254_740_991, "9,007,199,254,740,991"),
        (numbers.amount, 123456.7, "≈123,457"),
        (numbers.amount, 0.00123456, "≈0.001235"),
        (numbers.amount, 2.5e-9, "2.5e-9"),
        (numbers.amount, 1.23456e30, "≈1.235e+30"),
        (numbers.exact, 0.382176, "0.382176"),
        (numbers.exact, 400.0, "400"),
    ],
)
def test_rounded_last_half_up_and_marked(style, value, text):
    assert style(value, "en") == text


def test_russian_marks():
    assert numbers.exact(12345.5, "ru") == "12\N{NO-BREAK SPACE}345,5"


@pytest.mark.parametrize(
    ("count", "word"),
    [(1, "класс"), (2, "класса"), (5, "классов"), (11, "классов"), (21, "класс"), (112, "классов"), (2.5, "класса")],
)
def test_russian_plurals(count, word):
    assert Message("report.classes", classes=count).text("ru").split()[1] == word


def test_the_language_is_the_option_then_the_variable_then_the_locale(monkeypatch):
    monkeypatch.setenv("LC_ALL", "ru_RU.UTF-8")
    assert (choose_language("ru"), choose_language()) == ("ru", "en")
    monkeypatch.delenv("TALLYMARK_LANG")
    assert choose_language() == "ru"
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    assert choose_language() == "en"
