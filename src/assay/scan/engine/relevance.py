"""Choosing the functions to start from by their words, so that most are never lowered or interpreted.

A function can come to something only if it holds a trigger of some hook, may be called from outside, or
mentions a *lead*: the name of a function, field, variable or class that is known to give input. Leads are
found by the analysis itself, so it goes on in rounds until there is no new one.
"""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.names import Names
from assay.scan.engine.program import Function, Module, words
from assay.scan.engine.results import no_caller
from assay.scan.engine.summaries import Summary
from assay.scan.engine.values import UNKNOWN, Value, is_from_unseen_caller


def mentioning(module: Module, leads: Collection[str], names: Names) -> set[str]:
    present = [lead for lead in leads if lead.rpartition(".")[2].encode() in module.vocabulary]
    if not (meant := _meant(module, present, names)):
        return set()
    meant.update(_renamed(module, meant))
    functions, data = module.outline["functions"], module.source.data
    return {name for name, start, end in functions if not meant.isdisjoint(words(data[start:end]))}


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


def _renamed(module: Module, known: Collection[bytes]) -> dict[bytes, bytes]:
    """The names that an import gives to any of these."""
    if not known or b" as " not in module.source.data:
        return {}
    imports = (
        (name, found[0][3]) for name, found in module.outline["names"].items() if found[0][0] == "import"
    )
    pairs = ((name.encode(), origin.rpartition(".")[2].encode()) for name, origin in imports)
    return {name: last for name, last in pairs if name != last and last in known}


class Choice(NamedTuple):
    with_input: set[str]
    by_itself: set[str]  # it gets no input, so that what it calls does not matter


class _Cue(NamedTuple):
    """What one word of a file may trigger."""

    condition: re.Pattern[bytes]
    needs_input: bool
    company: frozenset[bytes] = frozenset()  # the other words that the file must hold
    must_be_called: bool = False  # no module vouches for it, so it is as likely a word in a comment


class Relevance:
    def __init__(self, names: Names, hooks: Hooks[Frame]) -> None:
        self._names, self._hooks = names, hooks
        self._cues: dict[bytes, set[_Cue]] = {}
        self._words: list[tuple[re.Pattern[bytes], _Cue]] = []
        self._texts: list[tuple[re.Pattern[bytes], _Cue]] = []
        self._judged: set[bytes] = set()

    @cached_property
    def _any_word(self) -> re.Pattern[bytes]:
        """The triggers are compiled when a file first needs them, which a rescan may not."""
        for trigger in self._hooks.triggers:
            cue = _Cue(re.compile(trigger.condition), trigger.needs_input)
            self._words += [(re.compile(word.encode(), re.IGNORECASE), cue) for word in trigger.words]
            self._texts += [(re.compile(text), cue) for text in trigger.texts]
            for pattern in trigger.names:
                maker, of_an_object, _ = pattern.partition("()")  # whose type may come from a helper
                *others, last = words(pattern.encode())
                company = frozenset(
                    [] if pattern[0] == "*" else words(maker.encode()) if of_an_object else others
                )
                named = _Cue(cue.condition, cue.needs_input or bool(of_an_object), company, not company)
                self._cues.setdefault(last, set()).add(named)
        return re.compile(
            b"|".join(word.pattern.lower() for word, _ in self._words)
        )  # for lower case, which is quicker

    def _cues_in(self, module: Module) -> dict[bytes, list[_Cue]]:
        held = module.vocabulary
        may_trigger = self._any_word.search
        for word in [word for word in held - self._judged if may_trigger(word.lower())]:
            self._cues.setdefault(word, set()).update(cue for each, cue in self._words if each.search(word))
        self._judged |= held
        found = {
            word: [cue for cue in self._cues[word] if cue.company <= held]
            for word in held & self._cues.keys()
        }
        return {word: cues for word, cues in found.items() if cues}

    def functions(self, module: Module, leads: Collection[str]) -> Choice:
        data, cues = module.source.data, self._cues_in(module)
        for word, imported in _renamed(module, cues.keys()).items():
            cues[word] = [*cues.get(word, ()), *cues[imported]]
        texts = [(text, cue) for text, cue in self._texts if text.search(data)]
        choice = Choice(mentioning(module, leads, self._names), set())
        for name, start, end in module.outline["functions"]:
            code = data[start:end]
            present = [cue for text, cue in texts if text.search(code)]
            for word in cues.keys() & words(code) if cues else ():
                present += [cue for cue in cues[word] if word + b"(" in code or not cue.must_be_called]
            met = {cue.needs_input for cue in present if cue.condition.search(code)}
            if True in met or self._may_be_entered(module.function(name, start, end)):
                choice.with_input.add(name)
            elif met:
                choice.by_itself.add(name)
        return Choice(choice.with_input, choice.by_itself - choice.with_input)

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
