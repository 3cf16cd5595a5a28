"""Pages, workbooks and the app get wordings that name no option and no command."""

import re
import string
import tomllib

from support import EXAMPLES, ROOT

import tallymark as tm
from tallymark.core.text import LANGUAGES, Message, plain_wording
from tallymark.core.text.message import _entry, _plain_template

FOLDER = ROOT / "src/tallymark/core/text/messages"
OPTION_OR_COMMAND = r"--[a-z]|\{options?\}|\btallymark [a-z]"
# Only the command, Python or a tally can give these. The app has no control that leads to one.
NEVER_IN_THE_APP = re.compile(
    r"help\.|plain\.|app\.|large\.differs\.|errors\.(options?_|unknown_option|bad_|top_|tally_|no_requirements"
    r"|values_beside|matrix_(beside|label_count)|rows_without|name_without|no_cost_to|cost_needs_prices|thresholds?_(une|for)"
    r"|models_uneven|bins_need|dask_|(too_many_|no_room_for_)?spare_rows|newer_tally|not_a_column_of|scheduler_)"
)


def keys(table, key):
    for name, part in table.items():
        yield from [f"{key}.{name}"] if "en" in part else keys(part, f"{key}.{name}")


def loaded(name):
    return tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


def fields(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name}


def test_no_plain_wording_names_an_option_or_a_command():
    every = [key for path in FOLDER.glob("*.toml") for key in keys(loaded(path.stem), path.stem)]
    shown = [key for key in every if not NEVER_IN_THE_APP.match(key)]
    assert len(shown) > 1000
    assert [
        key for key in shown for lang in LANGUAGES if re.search(OPTION_OR_COMMAND, _plain_template(key, lang))
    ] == []


def test_each_entry_stands_for_a_message_and_needs_no_other_details():
    for key, entry in loaded("plain").items():
        assert fields(entry["en"]) <= fields(_entry(key)["en"]), key


def test_later_sentences_with_an_option_go_and_users_text_stays():
    message = Message("errors.case_is_ambiguous", labels=["--all. A", "--all. a"])
    with plain_wording():
        assert message.text("en") == 'The truth has labels that differ only in letter case: "--all. A", "--all. a".'
    assert "--label-case" in message.text("en")


def test_a_page_tells_what_the_terminal_tells_without_the_option(tmp_path):
    report = tm.evaluate(EXAMPLES / "churn_synthetic.csv", where="plan=yearly")
    report.save(tmp_path / "page.html")
    assert "not chosen by --where" in " ".join(str(report).split())
    assert "that the filter leaves out" in (tmp_path / "page.html").read_text(encoding="utf-8")
