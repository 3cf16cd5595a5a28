"""The user's data: its first rows under each column's role, and the settings beside them."""

from collections.abc import Iterator, Sequence

from tallymark.app.controls import Controls, words
from tallymark.app.preview import ColumnPreview, Preview
from tallymark.app.questions import described
from tallymark.app.roles import UNUSED, role_changes, role_of
from tallymark.app.setting_controls import main_settings, more_settings
from tallymark.app.settings import PRICES, dependents_of
from tallymark.app.situation import Situation
from tallymark.core.errors import FileError
from tallymark.core.text import Message
from tallymark.data.roles.names import MAIN_ROLES
from tallymark.output.html.markup import Html, joined, tag

_MOST_COLUMNS = 200
_LONGEST_CELL = 80
# The settings that have no control in plain view. Each is listed while it is set, so that none is forgotten.
_LISTED = (
    *("truth_file", "no_header", "task", "decimal", "where", "map", "drop_missing", "invalid", "missing"),
    *("label_case", "labels", "score_of", "threshold", "date_order", *PRICES.values()),
)


def data_card(situation: Situation, controls: Controls) -> Html:
    settings = situation.settings
    name = settings.get("data") or settings["matrix"]
    roles = [
        Message(f"report.role.{role}", column=each.title) for role in MAIN_ROLES if (each := situation.column(role))
    ]
    summary = tag(
        "summary",
        tag("strong", controls.say(name if isinstance(name, str) else Message("places.matrix"))),
        tag("span", controls.say(Message("report.file.parts", parts=roles))),
    )
    tables = [_table(situation, preview, controls) for preview in situation.previews]
    main = list(main_settings(situation, controls))
    if situation.previews and "truth_file" not in settings:
        change = {name: None for name in dependents_of("truth_file") if name in settings}
        main.append(controls.file_button("truth_file", words("data.truth_file"), change))
    more = tag(
        "details",
        tag("summary", controls.say(words("data.more"))),
        more_settings(situation, controls),
        id="more-settings",
        open="" if isinstance(situation.error, FileError) and situation.error.message.details.get("row") else None,
    )
    body = [tables, tag("div", main, class_="row") if main else "", more]
    card = tag("details", summary, body, id="data-card", class_="card", open="" if situation.error else None)
    return joined([card, tag("ul", list(_listed(situation, controls)), class_="settled")])


def _listed(situation: Situation, controls: Controls) -> Iterator[Html]:
    settings = situation.settings
    # Where the file cannot be opened, these have no other control.
    of_sheets = ("sheet", "truth_sheet")[len(situation.previews) :]
    for name in (*_LISTED, *of_sheets):
        # The classes of a typed matrix are in its grid.
        if name not in settings or (name == "labels" and "matrix" in settings):
            continue
        text = words("choice.dropping_missing") if name == "drop_missing" else described({name: settings[name]})
        label = words("data.undo", setting=text).text(controls.lang)
        undo = controls.button("×", situation.change({name: None}), id=f"undo-{name}", aria_label=label, title=label)
        yield tag("li", controls.say(text), undo)


def _table(situation: Situation, preview: Preview, controls: Controls) -> Html:
    roles = {index: role_of(situation, preview, column) for index, column in enumerate(preview.columns)}
    shown = [index for index, role in roles.items() if index < _MOST_COLUMNS or role != UNUSED]
    columns = [preview.columns[index] for index in shown]
    kinds = [None if roles[index] == UNUSED else "is-used" for index in shown]
    bad = preview.bad_row

    def row(cells: Sequence[str], name: Message | None = None) -> Html:
        marked = (
            tag(
                "td",
                controls.say(cell[:_LONGEST_CELL]),
                class_="is-bad" if bad and name and column.name == bad.column else kind,
            )
            for cell, column, kind in zip(cells, columns, kinds, strict=True)
        )
        return tag("tr", tag("th", controls.say(name or ""), scope="row") if bad else "", marked)

    rows = [row(cells) for cells in zip(*(column.cells for column in columns), strict=False)]
    if bad:
        bad_row = row([bad.cells[index] for index in shown], bad.name)
        if bad.position is None:
            rows += [row(["…"] * len(shown)), bad_row]
        else:
            rows[bad.position : bad.position + 1] = [bad_row]
    heads = [
        tag("th", _role_list(situation, preview, index, controls), _title(column, controls), scope="col", class_=kind)
        for index, column, kind in zip(shown, columns, kinds, strict=True)
    ]
    table = tag("table", tag("thead", tag("tr", tag("td") if bad else "", heads)), tag("tbody", rows))
    is_truth = preview.option == "truth_file"
    intro = controls.note(words("data.truth_from", file=preview.account.title) if is_truth else words("data.how"))
    rest = words("data.more_columns", shown=_MOST_COLUMNS, columns=len(roles))
    return joined([intro, tag("div", table, class_="preview"), controls.note(rest) if len(shown) < len(roles) else ""])


def _title(column: ColumnPreview, controls: Controls) -> Html:
    return tag("span", controls.say(column.title[:_LONGEST_CELL] or column.name))


def _role_list(situation: Situation, preview: Preview, index: int, controls: Controls) -> Html:
    column = preview.columns[index]
    changes = role_changes(situation, preview, column)
    return controls.dropdown(
        f"role-{preview.option}-{index}",
        [(words(f"role.{role}"), change) for role, change in changes.items()],
        list(changes).index(role_of(situation, preview, column)),
        aria_label=words("data.role_of", column=column.title or column.name).text(controls.lang),
    )
