"""Choosing the functions to start from by their words, so that most are never lowered or interpreted.

A function can come to something only if it holds a trigger of some hook, may be called from outside, or
mentions a *lead*: the name of a function, field, variable or class that is known to give input. Leads are
found by the analysis itself, so it goes on in rounds until there is no new one.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache, cached_property

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.names import Names
from assay.scan.engine.program import Function, Module, words
from assay.scan.engine.results import no_caller
from assay.scan.engine.summaries import Summary
from assay.scan.engine.table import expand
from assay.scan.engine.values import UNKNOWN, Value, is_from_unseen_caller


def mentioning(module: Module, leads: Collection[str], names: Names) -> set[str]:
    present = {lead for lead in leads if lead.rpartition(".")[2].encode() in module.vocabulary}
    return _holding(module, _meant(module, present, names))


def _meant(module: Module, leads: Collection[str], names: Names) -> set[bytes]:
    """A member counts in a file that names its class, or holds a subclass."""
    meant, ancestors = set(), None
    for lead in leads:
        owner, _, name = lead.rpartition(".")
        if owner and owner.encode() not in module.vocabulary:
            if ancestors is None:
                ancestors = {base.name for cls in module.classes() for base in names.lineage(cls).classes}
            if owner not in ancestors:
                continue
        meant.add(name.encode())
    return meant


def _holding(module: Module, present: set[bytes]) -> set[str]:
    data = module.source.data
    if not present:
        return set()
    if b" as " in data:
        present |= {
            name.encode()
            for name, bindings in module.outline["names"].items()
            if bindings[0][0] == "import" and bindings[0][3].rpartition(".")[2].encode() in present
        }
    return {
        name
        for name, start, end in module.outline["functions"]
        if not present.isdisjoint(words(data[start:end]))
    }


@cache
def _called(names: frozenset[bytes]) -> re.Pattern[bytes]:
    return re.compile(rb"\((?:%s)" % b"|".join(rb"(?<=\W%s\()" % name for name in sorted(names)))


class Relevance:
    def __init__(self, names: Names, hooks: Hooks[Frame]) -> None:
        self._names, self._hooks = names, hooks
        self._word = re.compile(
            "|".join(f"(?:{word})" for word in hooks.trigger_words).encode(), re.IGNORECASE
        )
        self._texts = [re.compile(text) for text in hooks.trigger_texts]
        self._judged: set[bytes] = set()
        self._triggering: set[bytes] = set()

    @cached_property
    def _calls(self) -> dict[bytes, list[frozenset[bytes]]]:
        """By its last name, each call or attribute with the other words that a file must hold to mean it."""
        found: dict[bytes, list[frozenset[bytes]]] = {}
        for pattern in (*self._hooks.call.patterns(), *expand(" ".join(self._hooks.trigger_names))):
            *others, last = words(pattern.encode())
            needed = others[:1] if "()" in pattern else others
            if pattern[0] == "*":
                needed = []
            found.setdefault(last, []).append(frozenset(needed))
        return found

    def functions(self, module: Module, leads: Collection[str]) -> set[str]:
        data = module.source.data
        held = set(module.vocabulary.split())
        self._triggering.update(filter(self._word.search, held - self._judged))
        self._judged |= held
        called = {
            last for last in held & self._calls.keys() if any(need <= held for need in self._calls[last])
        }
        # A name that no module vouches for is as likely a word in a comment, unless a bracket follows.
        bare = {last for last in called if frozenset() in self._calls[last]}
        led = _meant(
            module, [lead for lead in leads if lead.rpartition(".")[2].encode() in held], self._names
        )
        chosen = _holding(module, (called - bare) | (held & self._triggering) | led)
        texts = [text for text in self._texts if text.search(data)]
        if bare := {last for last in bare if last + b"(" in data}:
            texts.append(_called(frozenset(bare)))
        for name, start, end in module.outline["functions"]:
            if name not in chosen and (
                any(text.search(data, start, end) for text in texts)
                or self._may_be_entered(module.function(name, start, end))
            ):
                chosen.add(name)
        return chosen

    def _may_be_entered(self, function: Function) -> bool:
        return any(test(self._names, function) for test in self._hooks.may_be_entry)

    def leads_of(self, name: str, module: Module, summary: Summary) -> Iterator[str]:
        """The names by which other code can get input that this entry has."""
        result = summary.result.rest or summary.result
        # Whoever passes it input or a request has been chosen for that.
        gives = summary.stores or self._gives_input(summary.result) or self._gives_input(result)
        if gives and not summary.takes_input:
            yield name
        owner = name.rpartition(".")[0]
        for field, value in (summary.variables.get("self", UNKNOWN).items or {}).items():
            if isinstance(field, str) and field[:1] == "." and self._gives_input(value):
                yield owner + field
        for variable, value in summary.variables.items():
            is_shared = "." in variable or variable in module.outline["names"]
            if is_shared and (self._gives_input(value) or self._hooks.call.find(value.name)):
                yield variable.rpartition(".")[2]
        # Its callers have to be seen before it is said to have none.
        is_assumed = any(hit.premise == no_caller(module.path, name) for hit in summary.hits)
        if (
            is_assumed
            and self._names.calls_of(last := name.rpartition(".")[2])
            and b"execute" in module.vocabulary
        ):
            yield last

    def classes(self, module: Module) -> Iterator[str]:
        """Those whose instances hold input."""
        return (cls.name.rpartition(".")[2] for cls in module.classes() if self._gives_input(Value(cls=cls)))

    def _gives_input(self, value: Value) -> bool:
        if value.tainted:
            return not is_from_unseen_caller(value)
        cls = value.cls
        return cls is not None and any(test(self._names, cls) for test in self._hooks.holds_input)
