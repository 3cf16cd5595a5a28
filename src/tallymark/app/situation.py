"""What is known of the user's data under their settings: the report or the question, the first rows, the roles."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tallymark.analysis import Classification, Evaluation
from tallymark.api.report import Report
from tallymark.app.calls import Call
from tallymark.app.preview import ColumnPreview, Preview
from tallymark.app.settings import MODEL_ROLES, Settings, in_full, keywords_of
from tallymark.core.errors import BLANK, ColumnError, TallymarkError
from tallymark.core.options import Options
from tallymark.core.text import Choice
from tallymark.data.reading import Reading
from tallymark.data.roles.lookup import name_for
from tallymark.data.rows.gathering import find_roles
from tallymark.data.rows.share import Share
from tallymark.data.tables.opening import open_table
from tallymark.data.tables.table import CellPlace, Table
from tallymark.data.tables.workspace import Workspace
from tallymark.data.whole import Whole

COLUMN_SETTINGS = ("truth", *MODEL_ROLES, "by", "time", "id", "count", "weight", "cluster", "baseline", "series")
_LARGEST_MATRIX = 30
_OF_READING = ("truth_file", "sheet", "truth_sheet", "encoding", "delimiter", "no_header", "decimal", "where")


@dataclass(frozen=True)
class Situation:
    settings: Settings
    call: Call
    # One of these two is None.
    report: Report | None
    error: TallymarkError | None
    # Of the predictions, and of the truth if it is apart. A file that cannot be opened has none.
    previews: Sequence[Preview]
    # The columns by role, as settings: those in use or, while a question is open, the likeliest.
    columns: Mapping[str, Any]

    @classmethod
    def of(cls, settings: Settings) -> "Situation":
        call, report, error = first_call(settings), None, None
        try:
            call, report = _evaluated(call)
        except TallymarkError as refusal:
            error = refusal.with_traceback(None)
        with Workspace() as workspace:
            options, tables, previews = _opened(settings, _bad_cell(error), workspace)
            found = _used_columns(report._result.reading, previews) if report else _likely_columns(tables, options)
        if isinstance(error, ColumnError) and len(previews) == 1 and _is_matrix(previews[0]):
            error.other_answers = (error.retry, *error.other_answers)
            error.retry = {"data": None, "matrix": settings["data"]}
        return cls(settings, call, report, error, previews, _shown_columns(found, settings, error))

    def under(self, settings: Settings) -> "Situation":
        """For settings that differ only in what the report does not depend on."""
        return replace(self, settings=settings)

    @property
    def result(self) -> Evaluation | None:
        return self.report._result if self.report else None

    @property
    def may_lack_truth(self) -> bool:
        """Whether the question that is open may come of a truth that is not known yet."""
        if self.error is None or not self.previews or "truth_file" in self.settings:
            return False
        truth = self.column("truth")
        return self.error.code == "no_truth_column" or bool(truth and not any(map(str.strip, truth.cells)))

    @property
    def classification(self) -> Classification | None:
        return self.result if isinstance(self.result, Classification) else None

    @property
    def positive(self) -> str | None:
        """The positive class, whether chosen or inferred."""
        return self.classification.positive_label if self.classification else self.settings.get("positive")

    def column(self, role: str) -> ColumnPreview | None:
        previews = self.previews[-1:] if role == "truth" else self.previews[:1]
        return next((preview.column(self.columns.get(role)) for preview in previews), None)

    def change(self, choice: Choice) -> dict[str, Any]:
        inferred = {"positive": self.positive} if self.positive else {}
        return in_full(choice, {**self.settings, **self.columns, **inferred})


def first_call(settings: Settings) -> Call:
    keywords = keywords_of(settings)
    if isinstance(matrix := keywords.get("matrix"), list):
        keywords["matrix"] = [list(map(_count, row)) for row in matrix]
    return Call("evaluate", () if matrix else (settings["data"],), keywords)


def _bad_cell(error: TallymarkError | None) -> CellPlace | None:
    cell = error.message.details.get("cell") if error else None
    return cell if isinstance(cell, CellPlace) else None


def preview_of(name: str, settings: Settings) -> Preview:
    with Workspace() as workspace:
        return Preview.of(open_table(name, "data", _reading_options(settings), workspace))


def _is_matrix(preview: Preview) -> bool:
    """Whether the file can be read as a confusion matrix, perhaps once its two sides' names are paired."""
    if any(len(column.values) not in range(1, _LARGEST_MATRIX) for column in preview.columns[1:]):
        return False
    try:
        report = Call("evaluate", (), {"matrix": preview.account.name, "intervals": False}).run()
    except TallymarkError as error:
        # Two classes on each side can be paired in two ways.
        return error.code == "no_common_labels" and len(error.choices) == 2 and len(preview.columns) > 2
    # Fractions are likelier to be data than shares.
    return not report._result.reading.weighted


def _count(cell: str) -> int | str:
    """An empty cell of a typed matrix is 0. What is no whole number goes to the library as it was typed."""
    digits = "".join(cell.split()) or "0"
    return int(digits) if digits.isdecimal() and len(digits) < 30 else cell.strip()


def _evaluated(call: Call) -> tuple[Call, Report]:
    try:
        return call, call.run()
    except TallymarkError as error:
        if error.code != "cost_needs_threshold":
            raise
    # The prices were given in order to choose a threshold, and the report can do without them until there is one.
    call = call.changed(cost=None)
    return call, call.run()


def _reading_options(settings: Settings) -> Options:
    keywords = keywords_of(settings)
    return Options.parse({name: keywords.get(name) for name in (*_OF_READING, *COLUMN_SETTINGS)})


def _opened(
    settings: Settings, bad_cell: CellPlace | None, workspace: Workspace
) -> tuple[Options, list[Table], list[Preview]]:
    """Whatever stops a file from opening has already stopped the report, and is told from there."""
    options, tables, previews = Options(), [], []
    with suppress(TallymarkError):
        options = _reading_options(settings)
        for option in ("data", "truth_file"):
            if option in settings and "matrix" not in settings:
                table = open_table(settings[option], option, options, workspace)
                previews.append(Preview.of(table, bad_cell))
                tables.append(table)
    return options, tables, previews


def _shown_columns(found: dict[str, Any], settings: Settings, error: TallymarkError | None) -> dict[str, Any]:
    """What the user chose stands over what was found, and a question's likeliest answer over both."""
    given = {name: settings[name] for name in COLUMN_SETTINGS if name in settings}
    if error is None:
        # Fractions that were chosen as the prediction are used as the score.
        given = {name: value for name, value in given.items() if name not in MODEL_ROLES or name in found}
    suggested = error.retry if isinstance(error, ColumnError) and "no_header" not in error.retry else {}
    columns = found | given | {name: each for name, each in suggested.items() if name in COLUMN_SETTINGS}
    return {name: value for name, value in columns.items() if value and value != BLANK}


def _used_columns(reading: Reading, previews: Sequence[Preview]) -> dict[str, Any]:
    def name(title: str | None, among: Sequence[Preview]) -> str | None:
        return next((column.name for preview in among if (column := preview.column(title))), title)

    used: dict[str, Any] = {
        role: name(title, previews[-1:] if role == "truth" else previews) for role, title in reading.columns.items()
    }
    used["id"] = [name(title, previews) for title in reading.id_columns]
    titles = set(reading.probability_columns.values())
    if len(titles) == 1:
        # One column holds a list of probabilities in each cell.
        used["score"] = name(titles.pop(), previews)
    elif titles:
        pairs = reading.probability_columns.items()
        used["probability"] = [f"{label}={name(title, previews)}" for label, title in pairs]
    return used


def _likely_columns(tables: Sequence[Table], options: Options) -> dict[str, Any]:
    """The question may be about something else, in which case the columns are already known."""
    shares = [Share(table, options, Whole()) for table in tables]
    if len(shares) != (1 if options.truth_file is None else 2):
        return {}
    try:
        found = find_roles(shares[0], shares[-1], options)
    except TallymarkError:
        return {}
    model, truth = tables[0], tables[-1]
    likely: dict[str, Any] = {
        role: name_for(model, at) for role, at in found.roles.picks.items() if isinstance(at, int)
    }
    likely |= {role: name_for(truth, at) for role, at in found.truth_picks.items()}
    likely["id"] = [name_for(model, at) for at in found.ids]
    likely["probability"] = [f"{label}={name_for(model, at)}" for label, at in found.roles.probabilities.items()]
    return likely
