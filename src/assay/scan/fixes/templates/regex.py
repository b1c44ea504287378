"""Escaping a value where it joins a regular expression."""

import re
from collections.abc import Iterator

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, Proposal, words_in
from assay.scan.fixes.facts import WORDS
from assay.scan.fixes.scope import require
from assay.scan.fixes.templates.wrapping import wrapped

_SYNTAX = r"[\\^$.|?*+()\[\]{}]"
# In a set, a count or a group's name, an escaped value would mean something else.
_NOT_LITERAL = re.compile(r"\[[^\]]*$|\{[\d,]*$|\(\?(P[<=]?\w*)?$|\\$")


def escape_pattern(context: Context) -> Iterator[Proposal]:
    context.require_callee(r"re\.\w+", "a function of `re`")
    _, pieces = p.only_builder(context.scope, context.operand, "pattern")
    text, slots = p.spelled(pieces), {}
    require(re.search(_SYNTAX, text), "input is the whole pattern, and so may be meant as one")
    for at, piece in enumerate(pieces):
        if isinstance(piece, p.Slot) and context.is_suspect(value := context.here(piece.node)):
            before = re.sub(r"\\.", "", text[:at])
            require(not _NOT_LITERAL.search(before), "the value stands in a set, a count or a name")
            context.require_plain(value, _SYNTAX, "pattern syntax")
            named = words_in(
                " ".join([value.text, *(origin.text for origin in context.tracer.origins(value))])
            )
            require(WORDS["pattern_names"].isdisjoint(named), f"`{value.text}` seems meant to be a pattern")
            slots[value] = piece
    require(slots, "the pattern is built elsewhere")
    yield Proposal("Escape the value with `re.escape`.", wrapped(context, slots, "re.escape"), "medium")
