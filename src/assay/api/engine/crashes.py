"""Which crashes are one. The server's message says so where it names a cause; else the input does."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from assay.api.checks.responses import error_signature
from assay.api.engine.suspects import Suspect
from assay.api.generate.mutations import MUTATIONS
from assay.api.templates import Slot

MIN_WORDS = 3  # that a part of a message needs to name a cause

_FAMILIES = list(dict.fromkeys(mutation.what for mutation in MUTATIONS.values()))
_WRAPPER = re.compile(
    r"(?:[A-Za-z]+[A-Z]\w*|(?:failed|unable|error|cannot|could not) [\w ]{1,40})(?<!Error)(?<!Exception): "
)


def root_message(signature: str) -> str:
    """Without the callers that wrapped it, and without what follows the first value that it quotes."""
    while (wrapper := _WRAPPER.match(signature)) and _names_a_cause(signature[wrapper.end() :]):
        signature = signature[wrapper.end() :]
    head = signature.partition("…")[0].rstrip(" :=(,")
    return head if _names_a_cause(head) else signature


def _names_a_cause(text: str) -> bool:
    return len(re.findall(r"[^\W\d_]{2,}", text)) >= MIN_WORDS


def _input(suspect: Suspect) -> Slot | None:
    template = suspect.fault.exchange.request.template
    return template.mutated[0] if template and template.mutated else None


def _is_named(suspect: Suspect) -> bool:
    return suspect.fault.cause == error_signature(suspect.fault.exchange)


def _precedence(suspect: Suspect) -> tuple[int, str]:
    """Fixed, so that the same crash stands for the others whatever the seed."""
    template = suspect.fault.exchange.request.template
    mutation = MUTATIONS.get(template.mutated[1]) if template and template.mutated else None
    return _FAMILIES.index(mutation.what) if mutation else -1, suspect.fault.cause


def merged(crashes: Sequence[Suspect]) -> Iterator[Suspect]:
    """Each with the cause that it shares with its like. One that only repeats another adds its id to that."""
    sites: dict[object, list[Suspect]] = defaultdict(list)
    # An operation that crashes on a sound request crashes on a mutated one for the same reason.
    always = {
        (one.fault.kind, one.fault.operation) for one in crashes if _input(one) is None and not _is_named(one)
    }
    for suspect in crashes:
        operation, named = suspect.fault.operation, _is_named(suspect)
        way = root_message(suspect.fault.cause).split()[:2] if named else None
        place = None if (suspect.fault.kind, operation) in always and not named else _input(suspect)
        sites[suspect.fault.kind, operation, place, str(way)].append(suspect)
    for alike in sites.values():
        first = min(alike, key=_precedence)
        shown = min((one for one in alike if _is_named(first) or one is first), key=lambda one: one.weight)
        fault = shown.fault
        if _is_named(first):
            cause = root_message(first.fault.cause)
            fault = replace(fault, cause=cause, title=fault.title.replace(fault.cause, cause))
        yield replace(shown, fault=fault, aliases=[one.cause for one in alike])
