"""Whether input reaches a place where it does harm."""

import re
from collections.abc import Iterator

from assay.scan.engine import conditions, contents
from assay.scan.engine.frames import Frame, Site
from assay.scan.engine.program import Function
from assay.scan.engine.results import Definition, Hit, Place, Step
from assay.scan.engine.values import ANYTHING, UNKNOWN, Taint, Trail, Value, listed
from assay.scan.rules import Rule, files, injection, kinds, settings, web
from assay.scan.rules.model import EVERY, RECEIVER, Sink
from assay.scan.syntax import nodes as n

_SECRET_USE = re.compile(
    r"(?i)token|secret|passw|passcode|pwd|session|(?<![a-z])(otp|pin|sid|iv|key)(?![a-z])|nonce|salt|csrf|cookie|api_?key"
    r"|(verif|confirm|reset|activat|auth|invit|secur)\w*code"
)
_NOT_A_SECRET = re.compile(r"(?i)cache|sort|dict|tokens|tokeni|_(ids|index|idx|count|len|length)$|^key$")


def steps(trail: Trail | None) -> list[Step]:
    found = []
    while trail:
        found.append(trail[0])
        trail = trail[1]
    return found[::-1]


def reach(
    frame: Frame,
    rule: Rule,
    value: Value,
    node: n.Node,
    operand: n.Node,
    callee: str = "",
    *,
    sure: bool = True,
) -> list[Taint]:
    """Reports the input in a value that is not harmless to this rule, and gives it."""
    # To use the very path or address that its caller gives is a library's job.
    harmless = rule.kind | (kinds.WHOLE if rule.kind & (kinds.PATH | kinds.URL) else 0)
    live = [taint for taint in value.deep if not taint.safe & harmless]
    # A member's name is looked for where the archive is unpacked. Further on it has long been checked.
    live = [
        taint
        for taint in live
        if not (taint.key.startswith(("zipfile.", "tarfile.")) and _has_travelled(taint))
    ]
    if live:
        best = min(live, key=lambda taint: taint.guessed)
        trail = (*steps(best.trail), frame.step(node, f"reaches {rule.danger}"))
        confidence = "high" if sure and not best.guessed else "medium"
        holes = tuple(sorted({taint.hole for taint in live if taint.hole}))
        message = f"{trail[0].note[0].upper()}{trail[0].note[1:]} and reaches {rule.danger}."
        where = frame.place(node), frame.definition, confidence, message, frame.place(operand)
        frame.run.add(Hit(rule.id, *where, trail, holes, callee, _entries(frame)))
    return live


def _has_travelled(taint: Taint) -> bool:
    return len({step.function for step in steps(taint.trail)}) > 2 or taint.guessed


def _entries(frame: Frame) -> tuple[Definition, ...]:
    return tuple(sorted({caller.definition for caller in (*frame.run.stack, frame)}))


def called(frame: Frame, site: Site, *, scanned: bool) -> bool:
    """Whether the call is a sink. A scanned method that only shares a sink's name is followed instead."""
    matched = False
    for rule, sink in frame.analysis.catalog.sinks.find(site.name):
        if scanned and sink.calls.startswith("*."):
            continue
        for value, operand in _operands(site, sink):
            for word in conditions.options(frame, value) if sink.when == "process" else ():
                reach(frame, injection.ARGUMENT, word, site.node, operand, site.name, sure=False)
            verdict = conditions.BY_NAME[sink.when](frame, site, value) if sink.when else True
            if verdict is False:
                matched = matched or sink.when in conditions.SINKS_EITHER_WAY
                continue
            matched = True
            if isinstance(verdict, Value):
                value = verdict
            _judge(frame, rule, sink, site, value, operand, sure=verdict is not None)
    return matched


def _operands(site: Site, sink: Sink) -> Iterator[tuple[Value, n.Node]]:
    if sink.position == RECEIVER:
        if site.receiver and isinstance(site.node, n.Call) and isinstance(site.node.callee, n.Attribute):
            yield site.receiver, site.node.callee.base
    elif sink.position == EVERY:
        yield listed(site.arguments, rest=site.more), site.node
    elif sink.position is None:
        yield from (
            (site.keywords[k], site.nodes.get(k, site.node))
            for k in sink.keywords.split()
            if k in site.keywords
        )
    elif (slot := site.find(sink.position, sink.keywords)) is not None:
        yield site.at(slot), site.nodes.get(slot, site.node)
    elif site.more:
        yield site.more, site.node


def _judge(
    frame: Frame, rule: Rule, sink: Sink, site: Site, value: Value, operand: n.Node, *, sure: bool
) -> None:
    if rule is files.DESERIALIZATION and (saved := contents.written_to(frame, value)):
        value = Value(saved)
    elif rule is files.DESERIALIZATION and not value.deep and contents.path_of(value).deep:
        value, sure = contents.path_of(value), False  # Whoever chooses the file may have written it.
    if _is_the_job(rule, sink, site, value):
        return
    live = reach(frame, rule, value, site.node, operand, site.name, sure=sure and sink.when != "probe")
    keys = {taint.key for taint in live}
    if live and sink.when == "probe":
        frame.run.probes[rule.id, frame.place(site.node)] = keys
    elif rule is files.PATH:
        frame.run.settled_paths |= keys
    elif live and rule is files.XXE and (setting := conditions.entity_setting(site)[1]):
        hit = frame.run.hits[rule.id, frame.place(site.node)]
        frame.run.hits[hit.identity] = hit._replace(holes=(setting,))
    if value.deep or ANYTHING not in value.text or sink.when in ("whole", "python_file"):
        return
    if sink.when == "yaml_loader":
        frame.report(rule, site.node, "This YAML loader runs what the document names.", operand, "medium")
    elif rule in (injection.CODE, files.DESERIALIZATION) or (
        rule in (injection.SQL, injection.COMMAND) and value.text.strip("\0\1")
    ):
        frame.report(rule, site.node, f"A value made at run time reaches {rule.danger}.", operand, "low")


def _is_the_job(rule: Rule, sink: Sink, site: Site, value: Value) -> bool:
    """A library runs the very query, or with no shell the very program, that its caller gives."""
    runs_query = rule is injection.SQL and sink.calls.startswith("*.") and sink.position == 0
    runs_program = sink.when == "process" and site.keywords.get("shell", Value(const=False)).const is False
    is_whole = value.text == ANYTHING and all(taint.safe & kinds.WHOLE for taint in value.deep)
    return bool(value.deep) and is_whole and (runs_query or (runs_program and not conditions.is_script(site)))


def returned(frame: Frame, value: Value, node: n.Node, written: n.Node) -> None:
    if frame.function is frame.run.entry and frame.run.returns_html:
        stated = conditions.content_type(Site(node, [value]))
        if not stated or "html" in stated.text:
            body = written.items[0] if isinstance(written, n.Sequence) and written.items else written
            reach(frame, web.XSS, conditions.page(value), node, body)
    if frame.function and frame.function is frame.run.entry and _names_a_location(frame.function):
        reach(frame, web.REDIRECT, value, node, written)
    named_secret(frame, frame.definition.name.rpartition(".")[2], value, node)


def _names_a_location(function: Function) -> bool:
    """The framework redirects to whatever it returns."""
    is_hook = function.name.endswith((".get_success_url", ".get_redirect_url"))
    return is_hook or b"response_class=RedirectResponse" in function.text


def stored(
    frame: Frame, target: n.Attribute | n.Subscript, holder: Value, key: Value, value: Value, written: n.Node
) -> None:
    name, container = key.text.lower(), n.last_name(target.base)
    if (
        name in ("content-type", "content_type", "mimetype", "content-disposition")
        and "html" not in value.text
    ):
        root = frame.variables.get(n.dotted(target.base).partition(".")[0], UNKNOWN)
        if root.about and root.about[0] == "response":
            frame.run.hits.pop((web.XSS.id, root.about[1]), None)
    if not (value.deep or key.deep):
        return
    if holder.name == "flask.g":
        frame.run.shared[f"g.{key.text}"] = frame.noting(value, target, "is stored on `g`")
    named_secret(frame, f"{container} {key.string or ''}".strip(), value, target)
    if isinstance(target, n.Subscript) and re.fullmatch(r"(flask|quart|request)\.session", holder.name):
        stated = Value(tuple(taint for taint in (*key.deep, *value.deep) if not taint.guessed))
        reach(frame, web.SESSION, stated, target, written, sure=False)
    elif name == "location" and isinstance(target, n.Subscript) and re.search("(?i)header|resp", container):
        reach(frame, web.REDIRECT, value, target, written)


def named_secret(frame: Frame, name: str, value: Value, node: n.Node) -> None:
    """A predictable value is reported where it is drawn, once a name shows that it should be secret."""
    drawn = [taint for taint in value.taints if not taint.safe & kinds.RANDOM]
    is_key = name == "key" and re.search("(?i)key|crypt|cipher", frame.definition.name)
    if not drawn or not (is_key or (_SECRET_USE.search(name) and not _NOT_A_SECRET.search(name))):
        return
    for taint in drawn:
        trail = (*steps(taint.trail), frame.step(node, f"is used as `{name.split()[-1]}`"))
        place = Place(*trail[0][:3])
        owner = next(
            (f.definition for f in frame.run.stack if f.definition.name == trail[0].function),
            frame.definition,
        )
        message = f"{trail[0].note}, and its result is used as `{name.split()[-1]}`."
        confidence = "low" if frame.module.is_test else "high"
        frame.run.add(
            Hit(settings.RANDOM.id, place, owner, confidence, message, place, trail, entries=_entries(frame))
        )
