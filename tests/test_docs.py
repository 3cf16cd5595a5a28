"""The docs' examples run as written, and the docs list what the code has."""

import doctest
import re
import shlex
import tomllib
from dataclasses import fields
from fractions import Fraction
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT

import tallymark as tm
from tallymark.core.options import Options, flag
from tallymark.present.claims.slips import SLIPS

PAGES = [*ROOT.glob("README*.md"), *(ROOT / "docs").glob("*.md"), EXAMPLES / "README.md"]
TEXTS = {str(page.relative_to(ROOT)): page.read_text(encoding="utf-8") for page in sorted(PAGES)}
ALL_TEXT = "\n".join(TEXTS.values())
SESSIONS = re.findall(r"```console\n\$ tallymark (.*?)\n(.*?)```", ALL_TEXT, re.DOTALL)
COMMANDS = re.findall(
    r"(?m)^(?:python3 run.py )?tallymark ((?:evaluate|explain|check|cutoff|compare|gate|mistakes|metrics) .*)$",
    ALL_TEXT,
)
COMMANDS += re.findall(r"`tallymark (evaluate examples/.*?)`", ALL_TEXT)


@pytest.fixture(autouse=True)
def _beside_the_examples(file):
    Path("examples").symlink_to(EXAMPLES)


@pytest.mark.parametrize(("line", "shown"), SESSIONS, ids=[line for line, _ in SESSIONS])
def test_the_output_shown_is_the_real_one(command, line, shown):
    outcome = command(*shlex.split(line))
    assert re.fullmatch("(?s:.*)".join(map(re.escape, shown.split("[…]\n"))), outcome.out + outcome.err)


@pytest.mark.parametrize("line", COMMANDS)
def test_commands_run(command, line):
    outcome = command(*shlex.split(line, comments=True))
    assert (outcome.status, outcome.err) == (0, "")


@pytest.mark.parametrize("page", [page for page, text in TEXTS.items() if ">>>" in text])
def test_python_examples(page):
    assert doctest.testfile(str(ROOT / page), module_relative=False, encoding="utf-8").failed == 0


def test_links_lead_to_headings():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (ROOT / page, *link) for page, text in TEXTS.items() for link in re.findall(r"\]\(([^)#]*)#([^)]+)\)", text)
    ]
    assert links
    assert [link for link in links if link[2] not in anchors(link[0].parent / link[1] if link[1] else link[0])] == []


def test_links_lead_somewhere():
    links = [(page, link) for page, text in TEXTS.items() for link in re.findall(r'(?:\]\(|src=")([^)#"]+)', text)]
    assert links
    assert [pair for pair in links if not (ROOT / pair[0]).parent.joinpath(pair[1]).exists()] == []


@pytest.mark.parametrize(("page", "lang"), [("docs/guide.md", "en"), ("docs/guide.ru.md", "ru")])
def test_the_guide_has_the_real_values_and_names_real_controls(page, lang):
    elephant = tm.evaluate("examples/elephant.csv", truth="bought")
    forecast = tm.evaluate(truth=[50, 200, 350, 400], predicted=[60, 190, 350, 440], task="regression")
    values = [
        elephant.metric(name).value for name in ("accuracy", "recall", "precision", "specificity", "f1", "roc_auc")
    ]
    values += [forecast.metric(name).value for name in ("mae", "rmse", "wape", "mape", "bias", "r2")]
    shown = re.findall(r"(?m)[.?] \| ([\d/.,]+)(%?) \|$", TEXTS[page])
    numbers = [Fraction(number.replace(",", ".")) / (100 if sign else 1) for number, sign in shown]
    assert values == pytest.approx(list(map(float, numbers)), rel=1e-3)
    words = (ROOT / "src/tallymark/core/text/messages/app.toml").read_text(encoding="utf-8")
    controls = re.findall(r"\*\*(.+?)\*\*", TEXTS[page])
    assert len(controls) == 13
    assert [name for name in controls if f'{lang} = "{name}"' not in words] == []


def test_the_metric_reference_is_the_catalogue(command):
    command("metrics", "--all", "-o", "metrics.md")
    assert Path("metrics.md").read_text(encoding="utf-8") == TEXTS["docs/metrics.md"]


def test_every_option_key_warning_and_public_name_is_documented():
    warnings = tomllib.loads((ROOT / "src/tallymark/core/text/messages/warnings.toml").read_text(encoding="utf-8"))
    members = [
        name
        for kind in (tm.Report, tm.Explanation, tm.Check, tm.Cutoff, tm.Comparison, tm.Gate, tm.Mistakes, tm.Tally)
        for name in (*tm.__all__, *dir(kind))
        if not name.startswith("_")
    ]
    wanted = {
        "docs/input.md": list(map(flag, Options.names())),
        "docs/json.md": [
            *tm.from_matrix("1 0; 0 1").to_dict(),
            *tm.cutoff(truth=[0, 1], score=[0, 1]).to_dict(),
            *tm.mistakes(truth=[0, 1], score=[0, 1]).to_dict(),
            *(
                field.name
                for kind in (tm.Step, tm.Claim, tm.Slip, tm.Best, tm.Difference, tm.Requirement, tm.Mistake, tm.Slice)
                for field in fields(kind)
            ),
        ],
        "docs/check.md": [slip.code for slip in SLIPS],
        "docs/conventions.md": warnings.keys() - {"gap"},
        "docs/python.md": members,
    }
    assert [name for page, names in wanted.items() for name in names if f"`{name}" not in TEXTS[page]] == []
