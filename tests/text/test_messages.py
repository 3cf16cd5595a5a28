import re
import string
import tomllib

from support import ROOT

SOURCE = ROOT / "src" / "tallymark"


def entries(table, key):
    if "en" in table or "ru" in table:
        yield key, table
    else:
        for name, part in table.items():
            yield from entries(part, f"{key}.{name}")


MESSAGES = {
    key: entry
    for path in (SOURCE / "core" / "text" / "messages").glob("*.toml")
    for key, entry in entries(tomllib.loads(path.read_text(encoding="utf-8")), path.stem)
}


def fields(template):
    return [(name, spec) for _, name, spec, _ in string.Formatter().parse(template) if name]


def test_every_message_is_in_both_languages_with_the_same_fields_and_options():
    assert len(MESSAGES) > 300
    for key, entry in MESSAGES.items():
        assert entry.keys() == {"en", "ru"}, key
        english, russian = entry["en"], entry["ru"]
        assert {name for name, _ in fields(english)} == {name for name, _ in fields(russian)}, key
        assert set(re.findall(r"--[a-z-]+", english)) == set(re.findall(r"--[a-z-]+", russian)), key


def test_plurals_have_every_form():
    for key, entry in MESSAGES.items():
        for lang, forms in (("en", (1, 2)), ("ru", (1, 3, 4))):
            assert all(len(spec.split("|")) in forms for _, spec in fields(entry[lang])), key
            assert all(spec.count("/") <= 1 for _, spec in fields(entry[lang])), key


def test_the_english_term_always_follows_the_ambiguous_russian_one():
    for key, entry in MESSAGES.items():
        assert not re.search(r"(?i)\bточност[а-я]+\b(?! \((precision|accuracy)\))", entry["ru"]), key


SET_ASIDE = {
    "en": r"\bGuess\b|\b(lest|spelt|mend|fixed at export)\b",
    "ru": r"(?i)\b(баз[аыу]|находк\w*|находок|полос\w*|свод(а|е|у|ов|ы)?|чуж\w+"
    r"|в факте|отсе[ия]\w+|подвох\w*|оцен(к\w+|ок)(?! Брайера))\b",
}


def test_each_thing_has_one_name():
    shown = {key: entry for key, entry in MESSAGES.items() if not key.endswith("synonyms")}
    found = [key for key, entry in shown.items() for lang, names in SET_ASIDE.items() if re.search(names, entry[lang])]
    assert found == []


def test_only_what_a_row_may_have_several_of_is_called_a_label_in_russian():
    russian = {key: entry for key, entry in MESSAGES.items() if re.search(r"(?i)\bмет(к[аиуе]|ок|кам)\b", entry["ru"])}
    assert [
        key for key, entry in russian.items() if not key.startswith("sets.") and "label" not in entry["en"].lower()
    ] == []


def test_every_key_in_the_source_has_a_message():
    code = "".join(path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py"))
    makers = {
        "Message": "",
        r"(?:Option|File|Column|Data)Error": "errors.",
        r"Notice\.of": "warnings.",
        r"Value\.undefined": "reasons.",
    }
    used = {start + key for maker, start in makers.items() for key in re.findall(maker + r'\(\s*"([\w.]+)"', code)}
    assert len(used) > 100
    assert used - MESSAGES.keys() == set()
