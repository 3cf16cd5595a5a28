"""One legend for all that has been drawn on Matplotlib's axes, by however many calls."""

from dataclasses import dataclass, field
from typing import Any

from tallymark.analysis import Evaluation
from tallymark.core.text import printable
from tallymark.output.charts.axes import Axis
from tallymark.output.charts.shapes import words

# Without this, a label between dollar signs would be read as a formula.
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


@dataclass
class Layer:
    """What one call drew. Each line comes with its name, which may be empty."""

    model_names: list[str]
    # These have room for the earlier layers too.
    x: Axis
    y: Axis
    curves: list[tuple[Any, str]] = field(default_factory=list)
    guides: list[tuple[Any, str]] = field(default_factory=list)

    def attach(self) -> None:
        """A layer is kept on its first line, and so goes when the axes are cleared."""
        self.curves[0][0].tallymark_layer = self


def layers_on(axes: Any) -> list[Layer]:
    return [line.tallymark_layer for line in axes.lines if hasattr(line, "tallymark_layer")]


def model_names(result: Evaluation, lang: str) -> list[str]:
    """What might tell this model from another: its title, its column and its file. Any of them may be empty."""
    reading = result.reading
    column = reading.columns.get("score") or reading.columns.get("predicted")
    return [printable(result.title or ""), printable(column or ""), reading.source.text(lang) if reading.files else ""]


def draw_legend(axes: Any, lang: str) -> None:
    layers = layers_on(axes)
    entries = _named_curves(layers, lang)
    guides = {name: line for layer in layers for line, name in layer.guides}
    entries += [(line, name) for name, line in guides.items()]
    # With these labels, a later call of `legend` by the user names the same lines.
    for line, name in [*(each for layer in layers for each in layer.guides), *entries]:
        line.set_label(name if (line, name) in entries else None)
    ours = {line for line, _ in entries}
    theirs = [entry for entry in zip(*axes.get_legend_handles_labels(), strict=True) if entry[0] not in ours]
    if entries := [*theirs, *((line, name) for line, name in entries if name)]:
        # The names go in afterwards, as a legend would leave out one that starts with an underscore.
        legend = axes.legend([line for line, _ in entries], ["·"] * len(entries))
        for text, (line, name) in zip(legend.get_texts(), entries, strict=True):
            text.set(text=name, **(AS_TEXT if line in ours else {}))


def _named_curves(layers: list[Layer], lang: str) -> list[tuple[Any, str]]:
    """By their own names where those are of one model and differ, as those of its classes do. Otherwise by model."""
    curves = [curve for layer in layers for curve in layer.curves]
    names = [name for _, name in curves]
    if len(layers) == 1 or (_differ(names) and all(layer.model_names == layers[0].model_names for layer in layers)):
        return curves
    needs_own_names = len(set(names)) > 1
    return [
        (line, words("of_model", model=model, curve=name).text(lang) if name and needs_own_names else model)
        for layer, model in zip(layers, _models(layers, lang), strict=True)
        for line, name in layer.curves
    ]


def _models(layers: list[Layer], lang: str) -> list[str]:
    """A title always names its model. The others go by their columns, their files, or the order of drawing."""
    titles, columns, files = zip(*(layer.model_names for layer in layers), strict=True)
    numbers = [words("model", number=number).text(lang) for number in range(1, len(layers) + 1)]
    for others in (columns, files, numbers):
        if _differ(names := [title or other for title, other in zip(titles, others, strict=True)]):
            return names
    return numbers


def _differ(names: list[str]) -> bool:
    return all(names) and len(set(names)) == len(names)
