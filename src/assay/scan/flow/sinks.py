"""Whether input reaches a place where it does harm."""

import re
from collections.abc import Callable, Iterator

from assay.scan.flow.frames import Frame, Site
from assay.scan.flow.program import Class
from assay.scan.flow.results import Definition, Hit, Place, Step
from assay.scan.flow.values import ANYTHING, UNKNOWN, UNSET, Taint, Trail, Value, element, listed
from assay.scan.rules import Rule, files, injection, kinds, settings, web
from assay.scan.rules.model import EVERY, RECEIVER, Sink
from assay.scan.syntax import nodes as n

_SQL_WORDS = re.compile(
    r"(?is)\s*\(?\s*(select|insert|update|delete|with|create|drop|alter|replace|call|merge)\s"
)
_DATABASE = re.compile(r"(?i)cur|conn|db|sql|session|engine|pool|database|psycopg|cnx|\bc$|\bcon$|\btx|trans")
_SHELLS = re.compile(
    r"(.*[/\\])?(sh|bash|zsh|dash|ksh|cmd|powershell|pwsh|python[\d.]*|perl|ruby|node|su|\x01)(\.exe)?"
)
_TAKES_DANGEROUS_OPTIONS = ("git", "hg", "svn", "ssh", "scp", "rsync", "tar", "find", "curl", "wget", "zip")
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
    if live:
        best = min(live, key=lambda taint: taint.guessed)
        trail = (*steps(best.trail), frame.step(node, f"reaches {rule.danger}"))
        confidence = "high" if sure and not best.guessed else "medium"
        holes = tuple(sorted({taint.hole for taint in live if taint.hole}))
        message = f"{trail[0].note[0].upper()}{trail[0].note[1:]} and reaches {rule.danger}."
        where = frame.place(node), frame.definition, confidence, message, frame.place(operand)
        frame.run.add(Hit(rule.id, *where, trail, holes, callee, _entries(frame)))
    return live


def _entries(frame: Frame) -> tuple[Definition, ...]:
    return tuple(sorted({caller.definition for caller in (*frame.run.stack, frame)}))


def called(frame: Frame, site: Site, *, scanned: bool) -> bool:
    """Whether the call is a sink. A scanned method that only shares a sink's name is followed instead."""
    matched = False
    for rule, sink in frame.analysis.catalog.sinks.find(site.name):
        if scanned and "*." in f" {sink.calls}".replace(".*.", ""):
            continue
        for value, operand in _operands(site, sink):
            verdict = _CONDITIONS[sink.when](frame, site, value) if sink.when else True
            if verdict is False:
                matched = matched or sink.when in _SINKS_EITHER_WAY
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
    live = reach(frame, rule, value, site.node, operand, site.name, sure=sure and sink.when != "probe")
    keys = {taint.key for taint in live}
    if live and sink.when == "probe":
        frame.run.probes[rule.id, frame.place(site.node)] = keys
    elif rule is files.PATH:
        frame.run.settled_paths |= keys
    elif live and rule is files.XXE and (setting := _entity_setting(site)[1]):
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


# A condition says whether the call is a sink, None if it only may be, or which part of the value counts.
Verdict = bool | Value | None


def _receiver(frame: Frame, site: Site) -> str:
    written = site.node.callee if isinstance(site.node, n.Call) else None
    return f"{site.receiver.name if site.receiver else ''} {n.last_name(written.base) if isinstance(written, n.Attribute) else ''}"


def _database(frame: Frame, site: Site, value: Value) -> Verdict:
    if value.kind or (value.taints and value.name):  # A statement object, such as `select(User).where(...)`.
        return False
    if _SQL_WORDS.match(value.text):
        return True
    return bool(_DATABASE.search(_receiver(frame, site))) and not (
        value.text == ANYTHING and all(t.guessed for t in value.deep)
    )


def _process(frame: Frame, site: Site, value: Value) -> Verdict:
    shell = site.keywords.get("shell")
    if value.kind not in ("list", "tuple"):
        if shell and (shell.const is UNSET or shell.const):
            return True if shell.const is not UNSET else None
        return value if value.text[:1] == ANYTHING and value.deep else UNKNOWN
    words = list((value.items or {}).values())
    if not words or words[0].deep:
        return words[0] if words else element(value)
    for position, word in enumerate(words[1:], 1):
        is_script = re.fullmatch(r"-\w?[ce]|/[cCkK]|-[cC]ommand", word.text)
        if is_script and any(_SHELLS.fullmatch(earlier.text) for earlier in words[:position]):
            return words[position + 1] if position + 1 < len(words) else value.rest or UNKNOWN
    if words[0].text.rpartition("/")[2] in _TAKES_DANGEROUS_OPTIONS:
        for before, word in zip(words, words[1:], strict=False):
            if word.const in ("--", "--end-of-options"):
                break
            if not re.fullmatch(r"-\w|--(branch|message|output|url|file|depth|author)", before.text):
                reach(
                    frame,
                    injection.ARGUMENT,
                    word,
                    site.node,
                    site.nodes.get(0, site.node),
                    site.name,
                    sure=False,
                )
    return UNKNOWN


def _content_type(site: Site) -> Value | None:
    stated = site.get(None, "mimetype content_type media_type")
    if not stated and site.name.startswith("django") and len(site.arguments) > 1:
        return site.arguments[1]
    given = [
        *site.values(),
        *(site.arguments[0].members() if site.arguments and site.arguments[0].kind == "tuple" else ()),
    ]
    headers = (
        item
        for value in given
        for key, item in (value.items or {}).items()
        if str(key).lower() == "content-type"
    )
    return stated or next(headers, None)


def _body(value: Value) -> Value:
    body = (value.items or {}).get(0, UNKNOWN) if value.kind == "tuple" else value
    is_text = (
        not body.kind and not body.cls and (body.text != ANYTHING or not all(t.guessed for t in body.taints))
    )
    return Value(body.taints, text=body.text) if is_text else UNKNOWN


def _html(by_default: bool) -> Callable[[Frame, Site, Value], Verdict]:
    def condition(frame: Frame, site: Site, value: Value) -> Verdict:
        stated = _content_type(site)
        return _body(value) if (re.search("html|svg", stated.text) if stated else by_default) else False

    return condition


def _html_stream(frame: Frame, site: Site, value: Value) -> Verdict:
    code = frame.function.text.lower() if frame.function else b""
    if b"text/html" in code or (
        b"content-type" not in code and ("tornado" in site.name or "<" in value.text)
    ):
        return _body(value)
    return False


def _yaml_loader(frame: Frame, site: Site, value: Value) -> Verdict:
    loader = site.get(1, "Loader")
    if not loader:
        return True
    names = [loader.name]
    for target in loader.targets:
        names += frame.analysis.names.lineage(target).bases if isinstance(target, Class) else []
    return any(re.search(r"^yaml\..*\b(C?Loader|C?UnsafeLoader)$", name) for name in names) or (
        None if any(name.endswith("FullLoader") for name in names) and value.deep else False
    )


def _entity_setting(site: Site) -> tuple[str, Place | None]:
    for value in (*site.values()[1:], site.receiver):
        if value and value.about and value.about[0].startswith("entities "):
            return value.about[0].removeprefix("entities "), value.about[1]
    return "default", None


def _entities(frame: Frame, site: Site, value: Value) -> Verdict:
    state, stated = _entity_setting(site)[0], site.keywords.get("resolve_entities")
    if state == "on" or (stated and stated.const is True):
        return True
    unknown_parser = site.get(1, "parser") and not _entity_setting(site)[1]
    return (
        None
        if state == "default" and site.name.startswith("lxml") and not (stated or unknown_parser)
        else False
    )


def _written_to(pattern: str) -> Callable[[Frame, Site, Value], Verdict]:
    def condition(frame: Frame, site: Site, value: Value) -> Verdict:
        file = site.receiver or UNKNOWN
        path = file.about[1] if file.about and file.about[0] == "file" else file
        return re.search(pattern, path.text) is not None

    return condition


def _pickles(frame: Frame, site: Site, value: Value) -> Verdict:
    if site.name == "numpy.load":
        return site.keywords.get("allow_pickle", UNKNOWN).const is True
    return site.keywords.get("weights_only", UNKNOWN).const is not True


def _hinted(pattern: str) -> Callable[[Frame, Site, Value], Verdict]:
    return lambda frame, site, value: re.search(pattern, _receiver(frame, site), re.IGNORECASE) is not None


def _http_client(frame: Frame, site: Site, value: Value) -> Verdict:
    receiver = _receiver(frame, site)
    is_client = re.search(r"(?i)http_?(client|session)?$|(client|session)$", receiver) and not re.search(
        r"(?i)request\.|flask|redis|cache|db|sql", receiver
    )
    written = n.last_name(site.nodes.get(0)).lower()
    return (
        None
        if is_client and (value.text.startswith("http") or "url" in written or "url" in site.keywords)
        else False
    )


_CONDITIONS: dict[str, Callable[[Frame, Site, Value], Verdict]] = {
    "database": _database,
    "sql_text": lambda frame, site, value: _SQL_WORDS.match(value.text) is not None,
    "manager": lambda frame, site, value: bool(
        _SQL_WORDS.match(value.text) or "objects" in _receiver(frame, site)
    ),
    "process": _process,
    "whole": lambda frame, site, value: None if value.text == ANYTHING else False,
    "python_file": _written_to(r"\.py$"),
    "template_file": _written_to(r"templates?/.*\.(html?|j2|jinja2?)$"),
    "template_engine": _hinted("jinja|env|engine"),
    "xml_tree": _hinted(r"^(lxml|xml|defusedxml)\."),
    "directory": lambda frame, site, value: (
        "ldap" in _receiver(frame, site).lower() or re.match(r"\([&|!(]*\w+=", value.text) is not None
    ),
    "html_by_default": _html(by_default=True),
    "html_if_stated": _html(by_default=False),
    "html_stream": _html_stream,
    "location": lambda frame, site, value: (
        bool(site.arguments) and site.arguments[0].text.lower() == "location"
    ),
    "http_client": _http_client,
    # These take an open file as well, and the content of an upload is no path.
    "text": lambda frame, site, value: (
        not value.name.startswith("io.")
        and not any(
            re.match(r"request\.(files|FILES|stream|data|body)(?!.*filename)", t.key)
            or (t.guessed and value.text == ANYTHING)
            for t in value.deep
        )
    ),
    "upload": lambda frame, site, value: bool(site.receiver and site.receiver.taints),
    "probe": lambda frame, site, value: True,
    "pickles": _pickles,
    "yaml_loader": _yaml_loader,
    "entities": _entities,
}
_SINKS_EITHER_WAY = ("html_by_default", "html_if_stated", "yaml_loader", "entities", "pickles", "text")


def returned(frame: Frame, value: Value, node: n.Node, written: n.Node) -> None:
    if frame.function is frame.run.entry and frame.run.returns_html:
        stated = _content_type(Site(node, [value]))
        if not stated or "html" in stated.text:
            body = written.items[0] if isinstance(written, n.Sequence) and written.items else written
            reach(frame, web.XSS, _body(value), node, body)
    named_secret(frame, frame.definition.name.rpartition(".")[2], value, node)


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
    """A predictable value is reported where it is drawn, once something shows that it is meant to be secret."""
    drawn = [taint for taint in value.taints if not taint.safe & kinds.RANDOM]
    is_key = name == "key" and re.search(rb"(?i)key|crypt|cipher", (frame.definition.name or "").encode())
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
