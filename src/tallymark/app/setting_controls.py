"""The controls for the settings that are not a column's role. Each is offered only where it can have an effect."""

from collections.abc import Iterator, Sequence

from tallymark.app.controls import Change, Controls, words
from tallymark.app.questions import described
from tallymark.app.roles import as_list
from tallymark.app.situation import Situation
from tallymark.catalogue.definitions import ROC_AUC
from tallymark.core.bands import USUAL_BANDS
from tallymark.core.errors import FileError
from tallymark.core.options import CHOICES, DELIMITER_NAMES
from tallymark.core.text import Choice
from tallymark.data.roles.glances import key_of
from tallymark.output.html.markup import Html, joined, tag
from tallymark.present.document import Text

# The values that a setting can have, each with its words.
Values = Sequence[tuple[object, Text]]

_AUTOMATIC = None, words("setting.automatic")
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1251": "Windows-1251",
    "cp1252": "Windows-1252",
    "cp866": "DOS (866)",
    "koi8-r": "KOI8-R",
}
_SEPARATORS = "|;, "
_MOST_CLASSES_LISTED = 500
_MOST_STRAY_ANSWERS = 12
_BANDS = (2, 3, 4, USUAL_BANDS, 10)
_MOST_FILTERS, _MOST_WORDS_AS_FILTERS, _MOST_NUMBERS_AS_FILTERS = 300, 30, 12


def main_settings(situation: Situation, controls: Controls) -> Iterator[Html]:
    settings = situation.settings
    for preview, name in zip(situation.previews, ("sheet", "truth_sheet"), strict=False):
        if len(sheets := preview.account.sheets) > 1:
            yield _select(situation, controls, name, [(sheet, sheet) for sheet in sheets], preview.account.sheet)
    if len(situation.previews) == 1 and "truth_file" not in settings:
        yield from _sheets_for_truth(situation, controls)
    # The grid of a typed matrix has its own captions.
    if isinstance(settings.get("matrix"), str):
        yield _among(situation, controls, "rows")
    if classes := class_names(situation):
        positive = situation.positive
        # Of two classes one is inferred wherever it can be, so none cannot be chosen there.
        unset = [] if positive and len(classes) == 2 else [(None, words("setting.not_chosen"))]
        values: Values = [*unset, *((name, name) for name in classes)]
        yield _select(situation, controls, "positive", values, positive, _keeping_score(situation))
    yield from _stray_answers(situation, controls)
    if "time" in settings:
        yield _among(situation, controls, "every")
    yield from _bands(situation, controls)


def _bands(situation: Situation, controls: Controls) -> Iterator[Html]:
    by = (preview.column(name) for preview in situation.previews for name in as_list(situation.settings.get("by")))
    if any(column and column.is_numeric for column in by) or "bands" in situation.settings:
        values: Values = [
            (None, words("setting.each_value")),
            *((count, words("setting.so_many", count=count)) for count in _BANDS),
        ]
        # A button of a question names the column as well.
        chosen = situation.settings.get("bands")
        yield _select(situation, controls, "bands", values, USUAL_BANDS if isinstance(chosen, list) else chosen)


def more_settings(situation: Situation, controls: Controls) -> Html:
    settings, previews = situation.settings, situation.previews
    lists: list[Html] = []
    if previews:
        lists += [
            _among(situation, controls, "task"),
            *_separator(situation, controls),
            *_filter(situation, controls),
            _among(situation, controls, "decimal"),
        ]
    if any(each.account.delimiter or each.account.sheet for each in previews):
        rows = [(None, words("setting.header")), (True, words("setting.data"))]
        lists.append(_select(situation, controls, "no_header", rows, settings.get("no_header")))
    is_unread = isinstance(situation.error, FileError) or settings.keys() & {"delimiter", "encoding"}
    if is_unread or any(each.account.delimiter for each in previews):
        lists.append(_among(situation, controls, "delimiter", list(DELIMITER_NAMES.values())))
        encodings: Values = [_AUTOMATIC, *_ENCODINGS.items()]
        lists.append(_select(situation, controls, "encoding", encodings, settings.get("encoding")))
    names = ["threshold", "title", "unit"] if has_scores(situation) else ["title", "unit"]
    names += ["season"] if {"series", "time"} <= settings.keys() else []
    fields = [controls.field(name, words(f"setting.{name}"), settings.get(name), "setting") for name in names]
    return joined([tag("div", lists, class_="row"), controls.form("settings", fields, words("data.apply"))])


def _separator(situation: Situation, controls: Controls) -> Iterator[Html]:
    truth, chosen = situation.column("truth"), situation.settings.get("separator")
    if chosen or (truth and not truth.is_numeric):
        marks: Values = [
            (None, words("setting.no_separator")),
            *((mark, words(f"value.{DELIMITER_NAMES[mark]}")) for mark in _SEPARATORS),
        ]
        yield _select(situation, controls, "separator", marks, chosen)


def class_names(situation: Situation) -> Sequence[str]:
    """Empty where there are none, or too many for a list."""
    if (result := situation.classification) is None or result.classes.count > _MOST_CLASSES_LISTED:
        return ()
    return result.classes.names[: result.classes.count]


def has_scores(situation: Situation) -> bool:
    """Whether there is a threshold to choose."""
    result = situation.classification
    return bool(result and result.classes.count == 2 and (result.scores or result.bands))


def _keeping_score(situation: Situation) -> Choice:
    """Scores that plainly point to one class go on doing so when the user looks for the other."""
    result = situation.classification
    if result is None or "score" not in situation.columns or result.reading.score_is_confidence:
        return {}
    area = result.measured.overall.get(ROC_AUC.name)
    owner = situation.settings.get("score_of", result.positive_label)
    return {"score_of": owner} if area and (area.number or 0) > 0.5 else {}


def _sheets_for_truth(situation: Situation, controls: Controls) -> Iterator[Html]:
    account = situation.previews[0].account
    own = {"sheet": account.sheet}
    items: list[tuple[Text, Change]] = [
        (sheet, situation.change({"truth_file": account.name, "truth_sheet": sheet}) | own)
        for sheet in account.sheets
        if sheet != account.sheet
    ]
    if items:
        yield controls.select(
            "other-sheet", words("setting.other_sheet"), [(words("setting.not_chosen"), {}), *items], 0
        )


def _select(
    situation: Situation, controls: Controls, name: str, texts: Values, chosen: object, beside: Choice | None = None
) -> Html:
    """`beside` is changed with it, but for a value that would only repeat the new one."""
    items = [
        (text, situation.change({name: value, **{key: each for key, each in (beside or {}).items() if each != value}}))
        for value, text in texts
    ]
    index = next((index for index, (value, _) in enumerate(texts) if value == chosen), 0)
    return controls.select(f"setting-{name}", words(f"setting.{name}"), items, index)


def _among(situation: Situation, controls: Controls, name: str, values: Sequence[str] = ()) -> Html:
    texts = [_AUTOMATIC, *((value, words(f"value.{value}")) for value in values or CHOICES[name])]
    return _select(situation, controls, name, texts, situation.settings.get(name))


def _filter(situation: Situation, controls: Controls) -> Iterator[Html]:
    pairs = [
        f"{column.name}={value}"
        for preview in situation.previews
        for column in preview.columns
        if 1 < len(column.values) <= (_MOST_NUMBERS_AS_FILTERS if column.is_numeric else _MOST_WORDS_AS_FILTERS)
        for value in column.values
    ]
    chosen = situation.settings.get("where", [])
    # A second value of one column lets more rows in, and a value of another column lets fewer.
    items: list[tuple[Text, Change]] = [
        (described({"where": [pair]}), {"where": [*chosen, pair]})
        for pair in pairs[:_MOST_FILTERS]
        if pair not in chosen
    ]
    if items:
        yield controls.select("setting-where", words("setting.where"), [(words("setting.add_filter"), {}), *items], 0)


def _stray_answers(situation: Situation, controls: Controls) -> Iterator[Html]:
    """For each answer that the truth never has, a list of the classes that it may stand for."""
    truth, predicted, result = situation.column("truth"), situation.column("predicted"), situation.classification
    if result and any(notice.code == "label_not_in_truth" for notice in result.notices):
        support = dict(zip(class_names(situation), result.support, strict=False))
        classes = [name for name, cases in support.items() if cases]
        strays = [name for name, cases in support.items() if not cases]
    elif (
        truth and predicted and situation.error and situation.error.code in ("no_common_labels", "words_against_codes")
    ):
        classes, known = list(truth.values), set(map(key_of, truth.values))
        strays = [name for name in predicted.values if key_of(name) not in known]
    else:
        return
    for index, stray in enumerate(strays if len(strays) <= _MOST_STRAY_ANSWERS else ()):
        items: list[tuple[Text, Change]] = [(name, situation.change({"map": [f"{stray}={name}"]})) for name in classes]
        label = words("setting.map", label=stray)
        yield controls.select(f"setting-map-{index}", label, [(words("setting.own_class"), {}), *items], 0)
