"""Escaping each value where it joins an LDAP filter."""

import re
from collections.abc import Iterator

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context, Proposal
from assay.scan.fixes.scope import require
from assay.scan.fixes.templates.wrapping import wrapped

_ASSERTION_VALUE = re.compile(r"(^|\()[\w;.:-]+[~<>]?=[^()]*$")


def escape_filter(context: Context) -> Iterator[Proposal]:
    context.require_callee(r"ldap3?\..*search\w*", "a search of ldap3 or python-ldap")
    libraries = {name.partition(".")[0] for name in context.callees}
    require(len(libraries) == 1, "the connection may be that of either library")
    built = p.builders(context.scope, context.operand)
    require(len(built) == 1, "the filter is built in steps")
    pieces = p.take_apart(context.scope, built[0].expression)
    slots = {}
    for at, piece in enumerate(pieces):
        if isinstance(piece, p.Slot) and context.is_suspect(value := context.here(piece.node)):
            before = p.spelled(pieces[:at]).replace("\2", "")
            require(_ASSERTION_VALUE.search(before), "input names an attribute, or is a filter itself")
            context.require_plain(value, r"[()*\\]", "filter syntax")
            slots[value] = piece
    require(slots, "the filter is built elsewhere")
    module = "ldap3.utils.conv" if libraries == {"ldap3"} else "ldap.filter"
    edits = wrapped(context, slots, f"{module}.escape_filter_chars", bare=True)
    yield Proposal("Escape the value with `escape_filter_chars`.", edits)
