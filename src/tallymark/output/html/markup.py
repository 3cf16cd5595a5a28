"""HTML in which every string is text, unless it is marked as markup."""

from collections.abc import Iterable
from html import escape

from tallymark.present.document import Text, in_words


class Html(str):
    """Markup, which is not escaped again."""

    __slots__ = ()


Content = str | Iterable["Content"]


def tag(name: str, /, *children: Content, **attributes: object) -> Html:
    """`class_` stands for class and `data_x` for data-x. An attribute that is None is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    is_void = name in ("input", "meta", "link", "wbr")
    return Html(f"<{name}{written}/>" if is_void else f"<{name}{written}>{joined(children)}</{name}>")


def joined(content: Content) -> Html:
    if isinstance(content, str):
        return content if isinstance(content, Html) else Html(escape(content, quote=False))
    return Html("".join(map(joined, content)))


def said(text: Text, lang: str) -> Html:
    return joined(text if isinstance(text, Html) else in_words(text, lang))
