"""HTML from parts. A plain string is always text; only `tag` makes markup."""

from collections.abc import Iterable
from html import escape

from assay.api.report.visible import visible


class Markup(str):
    pass


Part = str | int | Iterable["Part"] | None

_VOID = ("meta", "input", "link", "br")


def join(*parts: Part) -> Markup:
    """None and False leave nothing, so that a part can be written `condition and part`."""
    pieces = []
    for part in parts:
        if isinstance(part, Markup):
            pieces.append(str(part))
        elif isinstance(part, str) or type(part) is int:
            pieces.append(escape(visible(str(part))))
        elif isinstance(part, Iterable):
            pieces.append(join(*part))
    return Markup("".join(pieces))


def tag(selector: str, /, *children: Part, **attributes: str | int | bool | None) -> Markup:
    """`tag("p.note", text, data_kind="bug")` is `<p class="note" data-kind="bug">text</p>`."""
    name, *classes = selector.split(".")
    written = "".join(
        f" {key.replace('_', '-')}" + ("" if value is True else f'="{escape(visible(str(value)))}"')
        for key, value in {"class": " ".join(classes) or None, **attributes}.items()
        if value is not None and value is not False
    )
    return Markup(f"<{name}{written}>" + ("" if name in _VOID else f"{join(*children)}</{name}>"))


def operation(label: str) -> Markup:
    """A long path may break before a slash."""
    method, _, path = label.partition(" ")
    first, *rest = path.split("/")
    pieces = [first, *(join(Markup("<wbr>"), "/", piece) for piece in rest)]
    return tag("span.op", tag("b", method), " ", pieces)
