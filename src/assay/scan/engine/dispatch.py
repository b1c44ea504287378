"""Evaluating a call: what is called, whether it is a sink, and what comes back."""

import re
from collections.abc import Callable

from assay.scan import vocabulary
from assay.scan.engine import calls, containers, guards, kinds, members, sinks, storing, strings
from assay.scan.engine.confidence import MAX_GUESSES
from assay.scan.engine.frames import Frame, Proxy
from assay.scan.engine.program import Function
from assay.scan.engine.sites import Site
from assay.scan.engine.table import Table
from assay.scan.engine.traits import BoundKeywords
from assay.scan.engine.values import (
    MAX_TARGETS,
    UNKNOWN,
    Callee,
    Value,
    element,
    is_from_unseen_caller,
    join,
    join_all,
    part,
    ruling_out,
    united,
)
from assay.scan.syntax import nodes as n

MAX_NAMESAKES = 3
MAX_STACK_BY_NAME = 5
MAX_STACK_BY_FAMILY = 2

_PLUGIN_METHODS = vocabulary.WORDS["plugin_methods"]
_NAMED_GUARD = vocabulary.pattern("named_guard")
_CLEANING_METHODS = {"replace": kinds.INPUT, "strip": kinds.INPUT} | dict.fromkeys(
    vocabulary.WORDS["string_methods_for_the_start"], kinds.LOCATION
)
_READS = vocabulary.WORDS["reading_methods"]
_COMMON_METHODS = vocabulary.WORDS["common_methods"].union(*map(dir, (str, list, dict, set, bytes)))


def call(frame: Frame, node: n.Call) -> Value:
    written, hooks = node.callee, frame.hooks
    site = Site(node, [])
    site.earlier_routes = len(frame.run.routes)
    if type(written) is n.Attribute:
        receiver = site.receiver = frame.evaluate(written.base)
        site.method = written.name
        is_plain = receiver.cls is None and (receiver.taints or receiver.kind in ("list", "dict"))
        callee = UNKNOWN if is_plain else members.attribute(frame, receiver, written.name, written)
        site.name = (not callee.is_carrier and callee.name) or f"{receiver.name or '?'}.{written.name}"
    else:
        callee = frame.evaluate(written)
        site.name = callee.name
    site.callee = callee
    _arguments(frame, node, site)
    if type(callee.trait) is BoundKeywords:
        site.keywords = callee.trait.keywords | site.keywords
    if frame.is_entry:
        frame.calling = site
        for observe in hooks.call.find(site.name):
            observe(frame, site)
        for keyword, value in site.keywords.items():
            for observe_keyword in hooks.keyword:
                observe_keyword(frame, site, keyword, value)
    before, result = frame.facts, apply(frame, site)
    if (result.proves or frame.facts is not before) and not callee.targets:
        learned = {key: mask & ~before.get(key, 0) for key, mask in frame.facts.items() - before.items()}
        for facts in (learned, *(result.proves or ())):
            frame.noticed(facts, node, calls.written_name(frame, site))
    return result


def _arguments(frame: Frame, node: n.Call, site: Site) -> None:
    for argument in node.arguments:
        value = frame.evaluate(argument)
        if type(argument) is n.Starred and containers.is_exact(value) and not site.more:
            site.arguments += value.members()
        elif type(argument) is n.Starred or site.more:
            each = element(value) if type(argument) is n.Starred else value
            site.more = join(site.more, each) if site.more else each
        else:
            site.nodes[len(site.arguments)] = argument
            site.arguments.append(value)
    for keyword in node.keywords:
        value = frame.evaluate(keyword.value)
        if keyword.name:
            site.keywords[keyword.name], site.nodes[keyword.name] = value, keyword.value
            if value.deep:
                frame.naming(keyword.name, value, keyword)
            continue
        site.keywords |= {key: item for key, item in (value.items or {}).items() if isinstance(key, str)}
        if value.taints or value.rest or value.items is None:
            site.more_named = value.but(items=None) if value.items else value


def apply(frame: Frame, site: Site) -> Value:
    """What the rules say of a function counts for more than its source, even where that is scanned."""
    hooks, callee = frame.hooks, site.callee
    is_known = site.last in frame.run.context.known_calls
    if is_known and (result := _ask(hooks.intercept, frame, site)):
        return result
    if is_known and sinks.called(frame, site):
        # A flow is reported once. What a sink gives back is clean, unless it is the input in another form.
        return _ask(hooks.sink_result, frame, site) or frame.names.foreign(f"{site.name}()")
    if isinstance(callee.trait, Proxy) and (result := callee.trait.call(frame, site)):
        return result
    if is_known and (result := _ask(hooks.override, frame, site)):
        return result
    is_modelled = is_known and (
        not callee.targets or site.name.partition(".")[0] in frame.names.program.frameworks
    )
    if is_modelled and (result := _ask(hooks.model, frame, site)):
        return result
    if callee.targets:
        return calls.call_targets(frame, callee, site)
    if callee.cls and (invoke := members.attribute(frame, callee, "__call__", site.node)).targets:
        return calls.call_targets(frame, invoke, site)
    if site.receiver and (result := _builtin_method(frame, site, site.receiver)):
        return result
    return _unseen(frame, site)


def _ask(table: Table[Callable[[Frame, Site], Value | None]], frame: Frame, site: Site) -> Value | None:
    for model in table.find(site.name):
        if result := model(frame, site):
            return result
    return None


def _builtin_method(frame: Frame, site: Site, receiver: Value) -> Value | None:
    is_cleaned = receiver.taints and site.arguments and site.method in _CLEANING_METHODS
    if is_cleaned and not _is_a_bare_prefix_test(site, receiver):
        frame.examined(receiver, site.node, site.method, _CLEANING_METHODS[site.method])
    if receiver.taints and (result := guards.method(site, receiver)):
        return result
    if receiver.name and not receiver.kind and not receiver.taints:
        # It may be a constant string that is defined out of sight.
        is_filled = site.method in ("format", "replace", "join") and any(v.deep for v in site.values())
        return strings.method(frame, site, receiver) if is_filled else None
    return strings.method(frame, site, receiver) or _container_method(frame, site, receiver)


def _is_a_bare_prefix_test(site: Site, path: Value) -> bool:
    """A resolved path is compared with a known folder, so that it is known what gets through."""
    is_resolved = all(taint.safe & kinds.NORMALIZED for taint in path.taints)
    return site.method == "startswith" and is_resolved and site.first.string is not None


def _container_method(frame: Frame, site: Site, receiver: Value) -> Value | None:
    if not (receiver.kind or receiver.tainted):
        is_given_input = any(value.tainted for value in site.arguments)
        if not (is_given_input and site.method in ("append", "extend", "get")):
            return None
    if not (change := containers.method(site, receiver, frame.key_suffix(site.nodes.get(0, site.node)))):
        return None
    result, changed = change
    if changed and site.receiver_node:
        storing.write_back(frame, site.receiver_node, changed)
    key = site.get(0)
    if key and site.method.startswith(("get", "pop")):
        frame.read_by(receiver, key, site.node)
    if key and key.taints and site.method == "get" and len(site.values()) == 1 and not receiver.deep:
        result = result.but(proves=(ruling_out(key, kinds.INPUT), {}))  # As `key in table` does.
    if key and isinstance(receiver.trait, Proxy):
        return receiver.trait.keyed(frame, key, result, site.node)
    return result


def _unseen(frame: Frame, site: Site) -> Value:
    given, callee = site.values(), site.callee
    own = united(callee.taints, site.receiver.taints if site.receiver else ())
    result = frame.names.foreign(f"{callee.name}()") if callee.name else UNKNOWN
    if not own and not any(value.tainted or _is_bound_to_input(value) for value in given):
        return result
    for model in frame.hooks.unseen_call:
        if modelled := model(frame, site):
            return modelled
    if candidates := _candidates(frame, site):
        # One that is declared to take this very class is meant for it. A namesake may not be.
        unsure = calls.guessed_call(frame, site) if site.receiver else site
        result = join_all(calls.call_function(frame, candidate, unsure).result for candidate in candidates)
        return result if result.deep or result.proves else _as_test(frame, site, result)
    if not (own and site.method in _READS):
        for value in (Value(own), *given):
            frame.examined(value, site.node, calls.written_name(frame, site))
    if own:
        held = part(own, f".{site.method}()")
        return held if site.method in _READS else calls.unseen_result(frame, site, held)
    if calls.LOOKUP.match(site.last or n.last_name(site.node)):
        return looked_up(frame, site)
    frame.run.unseen_calls += 1
    guessed = calls.guess(frame, site)
    return _as_test(frame, site, guessed.but(name=result.name) if guessed.taints else result)


def _is_bound_to_input(method: Value) -> bool:
    return any(
        isinstance(each, Callee) and any(given.deep for given in each.given) for each in method.targets
    )


def _as_test(frame: Frame, site: Site, result: Value) -> Value:
    """An unseen call may check its arguments, by its result or, if its name says so, by raising."""
    name = calls.written_name(frame, site)
    weight = MAX_GUESSES + 1 if _NAMED_GUARD.search(name) else MAX_GUESSES if calls.CHECK.search(name) else 1
    if not (proof := frame.tested(site.values(), site.node, name, weight)):
        return result
    if calls.CHECK.search(name):
        frame.learn(proof[0])
    return result.but(proves=proof)


def looked_up(frame: Frame, site: Site) -> Value:
    """What comes back is not the input that chose it, and that input has now been looked at."""
    for value in site.values():
        frame.learn(ruling_out(value, kinds.SESSION))
    return _as_test(
        frame, site, frame.names.foreign(f"{site.callee.name}()") if site.callee.name else UNKNOWN
    )


def _candidates(frame: Frame, site: Site) -> list[Callee]:
    """What may be meant, when the receiver's class or the function itself is not known."""
    callee, receiver = site.callee, site.receiver
    # An attribute of a library's object may have been put there by the project.
    is_attached = re.search(r"\(\)\.\w+\.\w+$|^request\.\w+\.", callee.name)
    if (callee.name and not is_attached) or (receiver and receiver.taints):
        return []
    if all(is_from_unseen_caller(value) for value in site.values() if value.tainted):
        return []
    if receiver:
        # A guess at the method is not piled on other guesses, far from where they began.
        limit = MAX_STACK_BY_NAME if calls.fewest_guesses(site.values()) == 0 else 2
        depth = sum(not caller.scope for caller in frame.run.stack)  # A decorator's wrapper does not count.
        is_common = site.method in _COMMON_METHODS
        if (is_common and site.method not in _PLUGIN_METHODS) or receiver.cls or depth > limit:
            return []
        found = frame.names.methods(site.method, frame.module.path)
        if is_common or len(found) > MAX_NAMESAKES:
            found = found if depth <= MAX_STACK_BY_FAMILY and _is_a_family(frame, found) else []
        return [
            Callee(method, () if "staticmethod" in method.decorators else (Value(cls=method.owner),))
            for method in found
        ]
    # A function out of a table: any that is declared to take this class of object.
    cls = site.arguments[0].cls if site.arguments else None
    takers = frame.names.takers(cls.name, cls.module.path) if cls else []
    return [Callee(function) for function in takers if not function.name.startswith("_")]


def _is_a_family(frame: Frame, methods: list[Function]) -> bool:
    """Their classes have one base, as plugins or commands have."""
    if not 1 < len(methods) <= MAX_TARGETS:
        return False
    ancestors = [set(frame.names.lineage(method.owner).classes) for method in methods if method.owner]
    return bool(set.intersection(*ancestors))
