"""Following a page's text far enough to tell what a browser does with a value in it."""

import re
from collections.abc import Iterator

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, words_in
from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.origins import Expr
from assay.scan.fixes.scope import NoFix, require
from assay.scan.syntax import nodes as n

_RAW_TEXT = ("script", "style", "xmp", "iframe", "noembed", "noframes", "plaintext")
_IN_TAG = r"""(?:[^>"']|"[^"]*"|'[^']*')*"""
_COMPLETE = re.compile(
    "|".join(
        [
            r"(?is)[^<]+|<!--.*?-->|<(?=[^a-z/!?\0])",
            *(rf"<{name}\b.*?</{name}\s*>" for name in _RAW_TEXT),
            rf"<(?!(?:{'|'.join(_RAW_TEXT)})\b|!--)[a-z/!?]{_IN_TAG}>",
        ]
    )
)
_OPEN_ATTRIBUTE = re.compile(
    rf"""(?is)<(?P<element>[\w-]+)(?=\s){_IN_TAG}?(?<=[\s"'])(?P<name>[\w:-]+)\s*=\s*(?P<value>"[^"]*|'[^']*)"""
)
# After this much of an address, the rest chooses neither its scheme nor its host.
_SETTLED_ADDRESS = re.compile(r"(?i)/[\w?#]|[?#]|https?://[\w.:-]+[/?]")
_FOLLOWED = (("a", "href"), ("img", "src"))
_MARKUP = r"[<>]|&#?\w+;"


def unfinished(text: str) -> str:
    """The tag, comment or script that is still open at the end of some HTML."""
    position = 0
    while match := _COMPLETE.match(text, position):
        position = match.end()
    return text[position:]


def is_inert(opened: str) -> bool:
    """Whether an escaped value is only ever shown, after what `unfinished` gives."""
    if not (match := _OPEN_ATTRIBUTE.fullmatch(opened)):
        return not opened
    element, name = match["element"].lower(), match["name"].lower()
    if (element, name) in _FOLLOWED:
        return _SETTLED_ADDRESS.match(match["value"][1:]) is not None
    return name in WORDS["inert_attributes"] and element not in WORDS["active_elements"]


def require_inert(opened: str) -> None:
    require(
        is_inert(opened),
        "the value stands in a script, an address or a tag, where escaping HTML is not enough",
    )


def require_not_markup(context: Context, value: Expr) -> None:
    context.require_plain(value, _MARKUP, "HTML")
    named = " ".join(part.text for part in context.tracer.origins(value) if context.is_request_text(part))
    is_markup = not WORDS["markup_names"].isdisjoint(words_in(f"{value.text} {named}"))
    require(not is_markup, f"`{value.text}` seems meant to be HTML: clean it with a sanitizer such as nh3")


def _place(opened: str) -> object:
    """What two paths through the code must agree on."""
    match = _OPEN_ATTRIBUTE.fullmatch(opened)
    return (match["name"], match["value"][0], is_inert(opened)) if match else re.split(r"[\s>]", opened)[0]


class Page:
    """Goes through every expression that builds a page, and notes what is open where each value joins it."""

    def __init__(self, context: Context, values: list[Expr]) -> None:
        self._context, self._values = context, values
        self._ends: dict[tuple[n.Node, str], str] = {}
        self.places: dict[Expr, list[tuple[p.Slot, str]]] = {}

    def follow(self, expr: Expr, opened: str = "") -> str:
        if (expr.node, opened) not in self._ends:
            self._ends[expr.node, opened] = opened  # What builds on itself in a loop must leave it so.
            self._ends[expr.node, opened] = self._follow(expr, opened)
        return self._ends[expr.node, opened]

    def _follow(self, expr: Expr, opened: str) -> str:
        scope, node = expr
        steps = scope.definitions(node.id, node) if isinstance(node, n.Name) else []
        if any(isinstance(step, n.Augment | n.Expression) for step in steps):
            return self._in_steps(expr, steps, opened)
        return _agreed(
            [self._origin(origin, opened) for origin in self._context.tracer.origins(expr)] or [opened]
        )

    def _in_steps(self, use: Expr, steps: list[n.Node], start: str) -> str:
        opened = None
        for step in steps:
            if isinstance(step, n.Assign) and step.value:
                end = self._text(use.to(step.value), start)
            elif isinstance(step, n.Augment | n.Expression):
                added = (
                    step.value.arguments[-1:]
                    if isinstance(step.value, n.Call) and isinstance(step, n.Expression)
                    else [step.value]
                )
                end = self._text(use.to(added[0]), opened or "") if added else opened or ""
            else:
                end = self._origin(use.to(step), start)
            is_certain = opened is None or (
                step.end <= use.node.start and use.scope.always_precedes(step, use.node)
            )
            opened = end if is_certain else _agreed([opened or "", end])
        return opened or ""

    def _origin(self, origin: Expr, opened: str) -> str:
        match node := origin.node:
            case n.Call(callee=n.Attribute(name="join", base=base), arguments=[members]) if not isinstance(
                members, n.Sequence
            ):
                return _agreed(
                    [opened, self.follow(origin.to(base), opened), self.follow(origin.to(members), opened)]
                )
            case n.Call(
                callee=n.Attribute(name="replace", base=base), arguments=[n.Constant(value="\n"), added]
            ):
                return _agreed([self._text(origin.to(base), opened), self._text(origin.to(added), opened)])
            case n.Comprehension():
                return _agreed([opened, self._text(origin.to(node.element), opened)])
            case n.Sequence():
                for item in node.items:
                    opened = self._text(origin.to(item), opened)
                return opened
            case n.Augment():
                return _agreed([opened, self._text(origin.to(node.value), opened)])
        pieces = p.take_apart(origin.scope, node)
        is_unseen = [slot.node for slot in p.slots(pieces)] == [node]
        return unfinished(opened + "\0") if is_unseen else self._text(origin, opened)

    def _text(self, expr: Expr, opened: str) -> str:
        for run in _runs(p.take_apart(expr.scope, expr.node)):
            if isinstance(run, str):
                opened = unfinished(opened + run)
            elif (value := expr.to(run.node)) in self._values:
                self.places.setdefault(value, []).append((run, opened))
                opened = unfinished(opened + "\0")
            else:
                opened = self.follow(value, opened)
        return opened


def _runs(pieces: list[p.Piece]) -> Iterator[str | p.Slot]:
    text = ""
    for piece in pieces:
        if isinstance(piece, p.Slot):
            yield from (text, piece)
            text = ""
        elif isinstance(piece, p.Character):
            text += piece.value
    yield text


def _agreed(ends: list[str]) -> str:
    if len({_place(end) for end in ends}) > 1:
        raise NoFix("which tag is open where the value stands depends on the path taken")
    return ends[0]
