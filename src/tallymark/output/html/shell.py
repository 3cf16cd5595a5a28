"""What surrounds the content: a whole page in one file, or a fragment for a notebook."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from tallymark.core.text import Message, plain_wording
from tallymark.output.html.blocks import Part, in_html
from tallymark.output.html.markup import Html, said, tag
from tallymark.present.document import Heading, Text

# Notebooks run MathJax over their output, and it would take a label between dollar signs for a formula.
_NO_MATHJAX = "tex2jax_ignore mathjax_ignore"

# The page's scripts, each with its files. They hold no data, so the app's security policy can allow them by hash.
SCRIPTS = {"controls": ("controls.js", "wide.js"), "threshold": ("numbers.js", "threshold.js")}


@plain_wording()
def fragment(parts: Iterable[Part], lang: str) -> str:
    """It has no script, and its style reaches nothing outside it."""
    content = tag("style", _asset("content.css")), in_html(parts, lang)
    return str(tag("div", content, class_=f"tallymark {_NO_MATHJAX}", lang=lang))


@plain_wording()
def page(parts: Sequence[Part], lang: str, live: object = None) -> str:
    """`live` is what the threshold's script works from."""
    title: Text = next((part.text for part in parts if isinstance(part, Heading)), "tallymark")
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", said(title, lang)),
        # Without this, the browser would ask the server for an icon.
        tag("link", rel="icon", href="data:,"),
        tag("style", style()),
    )
    scripts = [tag("script", script("controls"), type="module")]
    if live is not None:
        data = json.dumps(live, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
        scripts.append(tag("script", Html(data), type="application/json", id="live"))
        scripts.append(tag("script", script("threshold"), type="module"))
    main = tag("main", in_html(parts, lang), class_="tallymark", data_scrolls=Message("page.scrolls").text(lang))
    body = tag("body", main, scripts)
    return f"<!doctype html>\n{tag('html', head, body, lang=lang)}\n"


def style() -> Html:
    return Html(_asset("content.css") + _asset("page.css"))


def script(name: str) -> Html:
    return Html("".join(map(_asset, SCRIPTS[name])))


def _asset(name: str) -> Html:
    return Html((Path(__file__).parent / name).read_text(encoding="utf-8"))
