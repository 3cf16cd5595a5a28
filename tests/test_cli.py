import re

import pytest

import tallymark as tm
from tallymark.core.options import Options, flag

MATRIX = ("evaluate", "--matrix", "5 1; 2 7")


def test_version(command):
    assert command("--version").out == f"tallymark {tm.__version__}\n"


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_help_lists_every_option(command, lang):
    text = command("evaluate", "--help", "--lang", lang).out
    assert set(map(flag, Options.names())) <= set(re.findall(r"--[a-z-]+", text))
    assert ("Параметры" in command(f"--lang={lang}", "--help").out) == (lang == "ru")


@pytest.mark.parametrize("name", ["evaluate", "mistakes", "explain", "check", "cutoff", "compare", "gate", "tally"])
def test_the_help_starts_with_five_options_and_lists_none_twice(command, name):
    def options_in(text):
        return re.findall(r"(?m)^  (?:-o, )?(--[a-z-]+)", text)

    text = command(name, "--help").out
    first = text.partition("Most often needed:")[2].partition("\n\n")[0]
    assert options_in(first) == options_in(text)[:5]
    assert "--truth" in options_in(first)
    assert len(set(options_in(text))) == len(options_in(text))


def test_no_arguments_show_the_help(command):
    assert "evaluate" in command().out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["evalute"], "tallymark evaluate"),
        (["evaluate"], "--matrix"),
        (["evaluate", "--treshold", "1"], "--threshold"),
        (["evaluate", "--zzz"], "--zzz"),
        (["evaluate", "--truth"], "--truth"),
        (["evaluate", "a.csv", "--score", "a", "--score", "b"], "--score"),
        ([*MATRIX, "--undefined", "drop"], "skip"),
        (["metrics", "recal"], "recall"),
        ([], "--help"),
    ],
)
def test_bad_usage_is_one_message_with_status_2_in_either_language(command, arguments, words):
    for lang in ("en", "ru"):
        outcome = command("--lang", lang, *arguments)
        assert (outcome.status, outcome.out) == (2, "")
        assert words in outcome.err
        assert bool(re.search("[а-я]", outcome.err)) == (lang == "ru")


def test_the_language_may_be_given_on_either_side_of_the_command(command):
    assert command("--lang", "ru", *MATRIX).out == command(*MATRIX, "--lang", "ru").out != command(*MATRIX).out


def test_values_may_start_with_a_minus(command, file):
    name = file("actual,score\n-1,-2\n1,-0.5\n")
    document = command("evaluate", name, "--threshold", "-1", "--labels", "1,-1", "--json").json
    assert (document["labels"], document["matrix"]) == (["1", "-1"], [[1, 0], [0, 1]])


def test_a_label_with_a_comma_goes_in_quotes(command):
    assert command(*MATRIX, "--labels", '"oak, red", elm', "--json").json["labels"] == ["oak, red", "elm"]


def test_metrics(command):
    names = [entry["name"] for entry in command("metrics", "--json").json["metrics"]]
    assert set(names) <= set(re.findall(r"[\w@]+", command("metrics").out))
    assert "TP / (TP + FN)" in command("metrics", "recall").out
