"""A forecasting tool's table names its series, its dates and its ranges, so the options need not."""

from dataclasses import replace
from decimal import Decimal

from tallymark.core.labels.spelling import number_in
from tallymark.core.options import CLASS_OPTIONS, Options
from tallymark.core.text import Message
from tallymark.data.reading import Reading
from tallymark.data.roles.lookup import columns_named
from tallymark.data.roles.tools import Tool, columns_like, known_tools, layouts_of
from tallymark.data.tables.table import Table

# Prophet does not write the level of its range, and this is the one that it uses unless it is told otherwise.
_USUAL_LEVEL = "80"


def forecasting_tool(table: Table, options: Options) -> Tool | None:
    is_of_classes = options.task not in (None, "regression") or options.task_of_metrics not in (None, "regression")
    if is_of_classes or any(getattr(options, name) is not None for name in CLASS_OPTIONS):
        return None
    if options.lacks_truth or options.spare_rows is not None or options.for_tally:
        return None
    return next((tool for tool in known_tools() if tool.time and any(layouts_of(tool, table, ()))), None)


def tool_models(table: Table, options: Options) -> list[str]:
    """The columns of the models in such a table, but for the user's baseline."""
    tool = forecasting_tool(table, options)
    models = [table.names[layout.predicted].strip() for layout in layouts_of(tool, table, ())] if tool else []
    baseline = columns_named(table, options.baseline) if isinstance(options.baseline, str) else None
    return [name for name in models if columns_named(table, name) != baseline]


def with_tool_columns(table: Table, options: Options, reading: Reading, is_part: bool) -> Options:
    """What the user gave stands. A part of the data cannot see the earlier rows of its series."""
    if (tool := forecasting_tool(table, options)) is None:
        return options
    if is_part:
        reading.notes.append(Message("report.note.series_in_parts"))
        return options

    def named(name: str | None) -> str | None:
        return name if name and columns_named(table, name) else None

    found: dict[str, object] = {"series": named(tool.series), "quantile": _quantiles(tool, table, options, reading)}
    if options.horizon is None and named(tool.origin):
        found |= {"origin": tool.origin, "moment": tool.time}
    elif options.has_series:
        found["moment"] = tool.time
    elif found["series"]:
        found["moment"] = options.time
    found = {name: value for name, value in found.items() if value is not None and getattr(options, name) is None}
    return replace(options, task="regression", **found)  # type: ignore[arg-type]


def _quantiles(tool: Tool, table: Table, options: Options, reading: Reading) -> dict[float, str] | None:
    """The ends of the ranges of the model that is judged."""
    models = tool_models(table, options)
    if options.predicted is not None:
        chosen = columns_named(table, options.predicted) if isinstance(options.predicted, str) else []
        models = [name for name in models if name in (table.names[index].strip() for index in chosen)]
    if len(models) != 1 or options.quantile is not None:
        return None
    found = {}
    for template, side in ((tool.lower, -1), (tool.upper, 1)):
        for index, level in columns_like(table, (template or "").replace("{name}", models[0])).items():
            reading.is_level_assumed = not level
            if 0 < (number_in(level or _USUAL_LEVEL) or 0) < 100:
                found[float((100 + side * Decimal(level or _USUAL_LEVEL)) / 200)] = table.names[index]
    return dict(sorted(found.items())) or None
