"""Which crashes are one. The server's message says so where it names a cause; else the input does."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from pathlib import PurePath

from assay.api.checks.responses import MAX_SHOWN, error_message, error_signature, in_general, is_specific
from assay.api.engine.suspects import Suspect
from assay.api.generate.mutations import MUTATIONS
from assay.api.http.hooking import value_at
from assay.api.oracles.faults import Fault
from assay.api.templates import Slot
from assay.deferred import regex
from assay.openapi import Operation

MIN_WORDS = 3  # that a clause of a message needs to name a cause

# An input that crashes whenever it is given does so with any mutation too.
_FAMILIES = list(dict.fromkeys(one.what for one in (MUTATIONS["given"], *MUTATIONS.values())))
_ASIDE = regex(r"""\[[^\]]*(?:\]|$)|"[^"]*"|(?<!\w)'[^']*'|(?<!\w)\([^()]*\)""")
_SENTENCE_END = regex(r"(?<=[^\W\d])\.\s+(?=[A-Z])")
_CLAUSE_END = regex(r":(?:\s+|$)")
_WORD = regex(r"[^\W\d_]+(?:['-][^\W\d_]+)*[.,;]?")
_NAME = regex(r"[^\W\d][\w./'-]*[,;]?")
_LABEL = regex(r" Std(?:out|err)$")  # of a subprocess's output, which had a line of its own
_FRAME = regex(r'^  File "(.+)", line \d+, in (.+)$', re.MULTILINE)
_RAISED = regex(r"^([A-Za-z_][\w.]*)(?::|$)", re.MULTILINE)


def root_message(message: str) -> str:
    """Each caller puts its own clause before an error's, so the last clause that says enough is the root."""
    sentence = _SENTENCE_END.split(_ASIDE.sub("…", message))[0]
    clauses = [_in_words(clause) for clause in _CLAUSE_END.split(sentence)]
    while clauses[1:] and re.fullmatch(r"(?:[A-Z][a-z]+)?", clauses[-1]):
        clauses.pop()  # a label with nothing after it, or a value
        clauses[-1] = _LABEL.sub("", clauses[-1])
    root = max((number for number, clause in enumerate(clauses) if _names_a_cause(clause)), default=None)
    if root is None:
        return ": ".join(filter(None, clauses[-2:]))[:MAX_SHOWN]
    exception = [clause for clause in clauses[:root][-1:] if clause.endswith(("Error", "Exception"))]
    names = [clause for clause in clauses[root + 1 : root + 2] if _NAME.fullmatch(clause)]
    return ": ".join([*exception, clauses[root], *names])[:MAX_SHOWN]


def _in_words(clause: str) -> str:
    """Without values, and without the code that an error may go on to quote."""
    prose = re.split(r'["()=]', clause)[0]
    words = (word if _NAME.fullmatch(word) else "…" for word in in_general(prose).split())
    return in_general(" ".join(words)).strip("… .")


def _names_a_cause(clause: str) -> bool:
    return sum(bool(_WORD.fullmatch(word)) for word in clause.split()) >= MIN_WORDS and is_specific(clause)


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
    is_named = fault.cause == error_signature(fault.exchange)
    return root_message(error_message(fault.exchange)) or fault.cause if is_named else None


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
    shown = min(alike, key=lambda one: one.weight)
    if cause := _message(first):
        title = shown.fault.title.replace(shown.fault.cause, cause)
    elif first.outcome == "reproduced" or shown.outcome != "reproduced":
        return replace(first, aliases=aliases)
    else:
        cause, title = first.fault.cause, first.fault.title
    return replace(shown, fault=replace(shown.fault, cause=cause, title=title), aliases=aliases)


def _rename(suspect: Suspect, cause: str, title: str) -> None:
    suspect.fault = replace(suspect.fault, cause=cause, title=title)


def _join_by_ending(named: Sequence[Suspect]) -> None:
    """A message that ends in the whole cause of another has only wrapped it."""
    roots = sorted((one.fault for one in named), key=lambda fault: (len(fault.cause), fault.cause))
    for suspect in named:
        said = " ".join(map(_in_words, _CLAUSE_END.split(error_message(suspect.fault.exchange))))
        ends = (one for one in roots if one.kind == suspect.fault.kind and said.endswith(f" {one.cause}"))
        if root := next(ends, None):
            _rename(suspect, root.cause, root.title)


def _join_by_caller(named: Sequence[Suspect]) -> None:
    """One call in one operation whose errors are not handled is one bug, whichever error it has."""
    by_caller: dict[object, list[Suspect]] = defaultdict(list)
    for suspect in named:
        caller, _, rest = error_message(suspect.fault.exchange).partition(": ")
        if rest and is_specific(caller := _in_words(caller)):
            by_caller[suspect.fault.kind, suspect.fault.operation, caller].append(suspect)
    for alike in by_caller.values():
        first = min(alike, key=_precedence).fault
        for suspect in alike:
            _rename(suspect, first.cause, first.title)


def _join_alike(unexplained: Sequence[Suspect], reached: Set[Operation]) -> None:
    """Crashes of valid requests that get one answer, with no message. Their paths may show shared code."""
    by_answer: dict[object, list[Suspect]] = defaultdict(list)
    for suspect in unexplained:
        exchange = suspect.fault.exchange
        answer = exchange.request.method, exchange.status, in_general(exchange.text)
        by_answer[suspect.fault.kind, answer].append(suspect)
    for alike in by_answer.values():
        _join_actions(alike, reached)
        _join_parts(alike)


def _join_actions(alike: Sequence[Suspect], reached: Set[Operation]) -> None:
    """As `import` does on whichever kind of resource, either always or with the same inputs."""
    actions = {one: _last_literal(one.fault.operation) for one in alike}
    for suspect, action in actions.items():
        others = (one for one in alike if one is not suspect and actions[one] == action)
        if any(_fail_alike(suspect, other, reached) for other in others):
            cause = f"{suspect.fault.operation.method} …/{action}"
            _rename(suspect, cause, f"{cause} answers {suspect.fault.exchange.status} for several resources")


def _fail_alike(first: Suspect, second: Suspect, reached: Set[Operation]) -> bool:
    never_work = reached.isdisjoint((first.fault.operation, second.fault.operation))
    return never_work or _inputs_of(first) == _inputs_of(second)


def _inputs_of(suspect: Suspect) -> set[str]:
    request = suspect.exchange.request
    fields = request.body if isinstance(request.body, dict) else ()
    return {*fields, *(name for location, name in request.parameters if location != "path")}


def _last_literal(operation: Operation) -> str:
    return next((part for part in reversed(operation.path.split("/")) if part and "{" not in part), "")


def _join_parts(alike: Sequence[Suspect]) -> None:
    """The parts of a resource cannot be loaded if the resource cannot."""
    paths = {one: one.fault.exchange.request.target.partition("?")[0] for one in alike}
    for item in (one for one in alike if one.fault.operation.path.endswith("}")):
        for part in (one for one in alike if paths[one].startswith(f"{paths[item]}/")):
            _rename(part, item.fault.cause, item.fault.title)


def merged(crashes: Sequence[Suspect], reached: Set[Operation]) -> Iterator[Suspect]:
    """Each with the cause that it shares with its like. One that only repeats another adds its id to that."""
    sites = [(_as_one(site), any(map(_message, site))) for site in _by_site(crashes, reached)]
    with_message = [one for one, is_named in sites if is_named and not one.fault.exchange.traceback]
    _join_by_ending(with_message)
    _join_by_caller(with_message)
    named: dict[tuple[str, str | None], dict[str, Fault]] = defaultdict(dict)
    for suspect in (suspect for suspect, is_named in sites if is_named):
        named[suspect.fault.kind, _family(suspect)][suspect.fault.cause] = suspect.fault
    _join_alike([one for one, _ in sites if one.fault.cause == one.fault.operation.label], reached)
    for suspect, is_named in sites:
        # Some handlers show the message and others hide it. One kind of value may always give the same.
        told = list(named[suspect.fault.kind, _family(suspect)].values()) if _family(suspect) else []
        if not is_named and len(told) == 1:
            _rename(suspect, told[0].cause, told[0].title)
        yield suspect
