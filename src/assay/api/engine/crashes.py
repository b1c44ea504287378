"""Which crashes are one. The server's message says so where it names a cause; else the input does."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from pathlib import PurePath

from assay.api.checks.responses import error_signature
from assay.api.engine.suspects import Suspect
from assay.api.generate.mutations import MUTATIONS
from assay.api.http.hooking import value_at
from assay.api.oracles.faults import Fault
from assay.api.templates import Slot
from assay.openapi import Operation

MIN_WORDS = 3  # that a part of a message needs to name a cause

_FAMILIES = list(dict.fromkeys(mutation.what for mutation in MUTATIONS.values()))
_WRAPPER = re.compile(
    r"(?:[A-Za-z]+[A-Z]\w*|(?:failed|unable|error|cannot|could not) [\w ]{1,40})(?<!Error)(?<!Exception): "
)
_COUNTED = re.compile(r"^… errors? occurred:\W*")
_FRAME = re.compile(r'^  File "(.+)", line \d+, in (.+)$', re.MULTILINE)
_RAISED = re.compile(r"^([A-Za-z_][\w.]*)(?::|$)", re.MULTILINE)


def root_message(signature: str) -> str:
    """Without the callers that wrapped it, and without code that follows a value that it quotes."""
    signature = _COUNTED.sub("", signature) or signature
    while (wrapper := _WRAPPER.match(signature)) and _names_a_cause(signature[wrapper.end() :]):
        signature = signature[wrapper.end() :]
    head, _, tail = signature.partition("…")
    head = head.rstrip(" :=(,")
    goes_on = re.search(r"[^\W\d]", tail) and not re.search(r'["()=]', tail)  # in words, and not in code
    return head if _names_a_cause(head) and not goes_on else signature


def _names_a_cause(text: str) -> bool:
    return len(re.findall(r"[^\W\d_]{2,}", text)) >= MIN_WORDS


def by_traceback(fault: Fault) -> Fault:
    """An application in this process shows the exception, and the function of its own that it came from."""
    traceback = fault.exchange.traceback
    frames = _FRAME.findall(traceback) if traceback and fault.check == "no_server_error" else []
    raised = _RAISED.search(traceback or "")
    if not frames or not raised:
        return fault
    own = [frame for frame in frames if "-packages" not in frame[0] and "/lib/python" not in frame[0]]
    file, function = (own or frames)[-1]
    cause = f"{raised[1].rpartition('.')[2]} in {function} ({PurePath(file).name})"
    return replace(fault, cause=cause, title=f"Server error: {cause}")


def _mutated(suspect: Suspect) -> tuple[Slot, str] | None:
    template = suspect.fault.exchange.request.template
    return template.mutated if template else None


def _message(suspect: Suspect) -> str | None:
    """The cause that the server names, if it names one."""
    fault = suspect.fault
    if fault.exchange.traceback:
        return fault.cause
    return root_message(fault.cause) if fault.cause == error_signature(fault.exchange) else None


def _family(suspect: Suspect) -> str | None:
    mutated = _mutated(suspect)
    return MUTATIONS[mutated[1]].what if mutated and mutated[1] in MUTATIONS else None


def _precedence(suspect: Suspect) -> tuple[int, str]:
    """Fixed, so that the same crash stands for the others whatever the seed."""
    family, template = _family(suspect), suspect.fault.exchange.request.template
    unmutated = len(_FAMILIES) if template and template.edits else -1  # The plainest request comes first.
    return _FAMILIES.index(family) if family else unmutated, suspect.fault.cause


def _input_to_blame(suspect: Suspect, known: Set[Slot]) -> Slot | None:
    """`known`: the inputs of its operation whose mutation crashes. A valid value may do so too."""
    if mutated := _mutated(suspect):
        return mutated[0]
    chosen, request = suspect.fault.exchange.request.template, suspect.exchange.request
    taken = {(source.location, source.path) for source in request.sources}
    for slot in sorted(slot for slot in known if value_at(request, *slot) is not None):
        is_made_up_key = slot[0] == "path" and slot not in taken
        if is_made_up_key or (chosen and chosen.edit(slot).include):
            return slot
    return None


def _by_site(crashes: Sequence[Suspect], reached: Set[Operation]) -> Iterator[list[Suspect]]:
    """The crashes of one input in one way."""
    inputs: dict[Operation, set[Slot]] = defaultdict(set)
    for suspect in crashes:
        inputs[suspect.fault.operation].update(mutated[0] for mutated in [_mutated(suspect)] if mutated)
    sites: dict[tuple[str, Operation, Slot | None], dict[str, list[Suspect]]] = defaultdict(dict)
    for suspect in crashes:
        operation, message = suspect.fault.operation, _message(suspect) or ""
        # What never works crashes on a mutated request for the same reason as on a sound one.
        place = _input_to_blame(suspect, inputs[operation]) if operation in reached else None
        way = message if suspect.fault.exchange.traceback else " ".join(message.split()[:2])
        sites[suspect.fault.kind, operation, place].setdefault(way, []).append(suspect)
    for (*_, place), ways in sites.items():
        # A long value can crowd the message out of an answer that would have had one.
        if place and "" in ways and len(ways) > 1:
            unnamed = ways.pop("")
            ways[min(ways)] += unnamed
        yield from ways.values()


def _as_one(site: list[Suspect]) -> Suspect:
    alike, aliases = [one for one in site if _message(one)] or site, [one.cause for one in site]
    first = min(alike, key=_precedence)
    if not (cause := _message(first)):
        return replace(first, aliases=aliases)
    shown = min(alike, key=lambda one: one.weight)
    title = shown.fault.title.replace(shown.fault.cause, cause)
    return replace(shown, fault=replace(shown.fault, cause=cause, title=title), aliases=aliases)


def merged(crashes: Sequence[Suspect], reached: Set[Operation]) -> Iterator[Suspect]:
    """Each with the cause that it shares with its like. One that only repeats another adds its id to that."""
    sites = [(_as_one(site), any(map(_message, site))) for site in _by_site(crashes, reached)]
    named: dict[tuple[str, str | None], dict[str, Fault]] = defaultdict(dict)
    for suspect in (suspect for suspect, is_named in sites if is_named):
        named[suspect.fault.kind, _family(suspect)][suspect.fault.cause] = suspect.fault
    for suspect, is_named in sites:
        # Some handlers show the message and others hide it. One kind of value may always give the same.
        told = list(named[suspect.fault.kind, _family(suspect)].values()) if _family(suspect) else []
        if not is_named and len(told) == 1:
            suspect.fault = replace(suspect.fault, cause=told[0].cause, title=told[0].title)
        yield suspect
