"""A warning is shown whole in the terminal and in JSON, and without its advice on a page and in a workbook."""

import re
import tomllib

import pytest
from support import ROOT

from tallymark.core.text import LANGUAGES, Message, Notice

WARNINGS = (ROOT / "src/tallymark/core/text/messages/warnings.toml").read_text(encoding="utf-8")
OPTION_OR_COMMAND = r"--\w|\w=|\btallymark\b|\{options?\}|\{example\}"


def templates(table):
    for part in table.values():
        yield from templates(part) if isinstance(part, dict) else [part]


def test_only_the_advice_of_a_warning_names_an_option_or_a_command():
    parts = [template.split("\n") for template in templates(tomllib.loads(WARNINGS))]
    assert sum(len(each) == 2 for each in parts) > 50
    for brief, *advice in parts:
        assert not re.search(OPTION_OR_COMMAND, brief), brief
        assert len(advice) <= 1, brief
        assert not advice or brief.endswith((".", "}")), brief


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_whole_warning_is_its_brief_part_and_then_its_advice(lang):
    alone = Notice.of("unused_column.weight", column="w")
    nested = Notice(alone.code, Message("compare.of_models", models=["new"], warning=alone.message))
    for notice in (alone, nested):
        brief, whole = notice.in_brief.text(lang), notice.message.text(lang)
        assert "--weight" not in brief
        assert re.fullmatch(re.escape(brief) + r" \w[^.\n]* --weight\.", whole)
        assert "".join(notice.in_brief.pieces(lang, bytes)) == brief
        assert "".join(notice.message.pieces(lang, bytes)) == whole
    assert nested.in_brief.text(lang).endswith(alone.in_brief.text(lang))


def test_a_line_break_in_a_name_does_not_end_the_brief_part():
    brief = Notice.of("unused_column.weight", column="net\nweight").in_brief.text("en")
    assert "net\\nweight" in brief
    assert brief.endswith("not used.")


def test_errors_and_help_keep_their_line_breaks():
    assert Message("help.tallymark.examples").text("en").count("\n") == 1
    assert Message("errors.with_hint", message="a", hint="b").text("en") == "a\nb"


@pytest.mark.parametrize(("count", "words"), [(1, "на листе «0»"), (2, "на листах «0», «1»"), (21, "на листах «0»")])
def test_words_agree_with_a_list(count, words):
    notice = Notice.of("other_sheets", file="a.xlsx", sheet="a", others=list(map(str, range(count))))
    assert words in notice.message.text("ru")
