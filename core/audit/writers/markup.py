"""HTML in which text is escaped unless it is known to be markup."""

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

Content: TypeAlias = "str | Iterable[Content] | None"

_VOID = frozenset({"img", "input", "meta"})


class Markup(str):
    """Already HTML."""


def tag(selector: str, /, *content: Content, **attributes: object) -> Markup:
    """`tag("td.number", "12", data_value=12)`. An attribute that is None is left out."""
    name, *classes = selector.split(".")
    attributes = {"class": " ".join(classes) or None, **attributes}
    opening = "".join(
        f' {key.replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{opening}>" + ("" if name in _VOID else f"{_joined(content)}</{name}>"))


def _joined(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escape(content)
    return "".join(map(_joined, content or ()))
