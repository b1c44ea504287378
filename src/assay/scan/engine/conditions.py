"""When a call is a sink, for the calls that are not always one. A rule names its condition in `Sink.when`."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from assay.scan.engine import contents
from assay.scan.engine.frames import Frame, Site
from assay.scan.engine.program import Class
from assay.scan.engine.results import Place
from assay.scan.engine.values import ANYTHING, UNKNOWN, UNSET, Value, element, listed
from assay.scan.syntax import nodes as n

# Whether the call is a sink, None if it only may be, or else the part of the value that counts.
Verdict = bool | Value | None
Condition = Callable[[Frame, Site, Value], Verdict]

_SQL_WORDS = re.compile(
    r"(?i)[\s(]*(select|insert|update|delete|with|create|drop|alter|replace|call|merge)\s"
)
_DATABASE = re.compile(r"(?i)cur|conn|db|sql|session|engine|pool|database|psycopg|cnx|\bc$|\bcon$|\btx|trans")
# One of several constants counts too, since a shell is often chosen by platform.
_SHELLS = re.compile(
    r"(.*[/\\])?((ba|z|da|k)?sh|cmd|powershell|pwsh|python[\d.]*|perl|ruby|node|su|\x01)(\.exe)?"
)
_SCRIPT_FOLLOWS = re.compile(r"-\w?[ce]|/[cCkK]|-[cC]ommand")
_DANGEROUS_OPTIONS = ("git", "hg", "svn", "ssh", "scp", "rsync", "tar", "find", "curl", "wget", "zip")
_ENDS_OPTIONS = re.compile(rb"""["' ]--(end-of-options)?["' ]""")
_TAKES_A_VALUE = re.compile(r"-\w|--(branch|message|output|url|file|depth|author)")
_CONTENT = re.compile(r"request\.(files|FILES|stream)(?!.*name)|request\.(data|body)$")


def _receiver(site: Site) -> str:
    """What the receiver is known to be, then what it is called."""
    callee = site.node.callee if isinstance(site.node, n.Call) else None
    written = n.last_name(callee.base) if isinstance(callee, n.Attribute) else ""
    return f"{site.receiver.name if site.receiver else ''} {written}"


def _receiver_is(pattern: str) -> Condition:
    return lambda frame, site, value: re.search(pattern, _receiver(site), re.IGNORECASE) is not None


def _only_guessed(value: Value) -> bool:
    """It came out of unseen code, and may well be no string."""
    return value.text == ANYTHING and all(taint.guessed for taint in value.deep)


def _sql_text(frame: Frame, site: Site, value: Value) -> bool:
    return _SQL_WORDS.match(value.text) is not None


def _database(frame: Frame, site: Site, value: Value) -> Verdict:
    if value.kind or (value.taints and value.name):  # A statement object, such as `select(User).where(...)`.
        return False
    return _sql_text(frame, site, value) or (
        bool(_DATABASE.search(_receiver(site))) and not _only_guessed(value)
    )


def _directory(frame: Frame, site: Site, value: Value) -> Verdict:
    return "ldap" in _receiver(site).lower() or re.match(r"\([&|!(]*\w+=", value.text) is not None


def _process(frame: Frame, site: Site, value: Value) -> Verdict:
    shell = site.keywords.get("shell")
    if value.kind not in ("list", "tuple"):
        if shell and (shell.const is UNSET or shell.const):
            return True if shell.const is not UNSET else None
        return value if value.text[:1] == ANYTHING and value.deep else UNKNOWN
    words = list((value.items or {}).values())
    if not words or words[0].deep:
        return words[0] if words else element(value)
    return _script(value) or UNKNOWN


def _script(command: Value) -> Value | None:
    """The word of a command that an interpreter runs."""
    words = list((command.items or {}).values())
    for position, word in enumerate(words):
        if _SCRIPT_FOLLOWS.fullmatch(word.text) and any(_SHELLS.fullmatch(w.text) for w in words[:position]):
            return words[position + 1] if position + 1 < len(words) else command.rest
    is_remote = len(words) > 2 and words[0].text == "ssh" and " " in words[-1].text
    return words[-1] if is_remote else None


def is_script(site: Site) -> bool:
    return any(_script(command) for command in (site.get(0, "args") or UNKNOWN, listed(site.arguments)))


def options(frame: Frame, command: Value) -> Iterator[Value]:
    """The words of a command that could be taken for an option that does harm."""
    words = list((command.items or {}).values()) if command.kind in ("list", "tuple") else []
    if words and words[0].text.rpartition("/")[2] in _DANGEROUS_OPTIONS:
        for before, word in pairwise(words):
            if word.const in ("--", "--end-of-options"):
                return
            if not _TAKES_A_VALUE.fullmatch(before.text):
                yield word
        # The order of the other words is not known, so a `--` anywhere is taken to come before them.
        texts = (caller.function.text for caller in frame.run.stack if caller.function)
        if command.rest and not any(_ENDS_OPTIONS.search(text) for text in texts):
            yield command.rest


def content_type(site: Site) -> Value | None:
    if stated := site.get(1 if site.name.startswith("django") else None, "mimetype content_type media_type"):
        return stated
    first = site.get(0) or UNKNOWN
    given = [*site.values(), *(first.members() if first.kind == "tuple" else ())]
    headers = ((str(name).lower(), item) for value in given for name, item in (value.items or {}).items())
    return next((item for name, item in headers if name == "content-type"), None)


def page(value: Value) -> Value:
    """The text of a response. A dictionary or a list is sent as JSON."""
    body = (value.items or {}).get(0, UNKNOWN) if value.kind == "tuple" else value
    return UNKNOWN if body.kind or body.cls or _only_guessed(body) else Value(body.taints, text=body.text)


def _html(*, by_default: bool) -> Condition:
    def condition(frame: Frame, site: Site, value: Value) -> Verdict:
        stated = content_type(site)
        return page(value) if (re.search("html|svg", stated.text) if stated else by_default) else False

    return condition


def _html_stream(frame: Frame, site: Site, value: Value) -> Verdict:
    code = frame.function.text.lower() if frame.function else b""
    by_default = not re.search(b"content[-_]type", code) and ("tornado" in site.name or "<" in value.text)
    return page(value) if b"text/html" in code or by_default else False


def _yaml_loader(frame: Frame, site: Site, value: Value) -> Verdict:
    if ".full_load" in site.name:
        return None if value.deep else False
    if not (loader := site.get(1, "Loader")):
        return True
    names = [loader.name]
    for target in loader.targets:
        names += frame.analysis.names.lineage(target).bases if isinstance(target, Class) else []
    if any(re.search(r"^yaml\..*\bC?(Unsafe)?Loader$", name) for name in names):
        return True
    # The full loader ran code before PyYAML 5.4.
    return None if value.deep and any(name.endswith("FullLoader") for name in names) else False


def entity_setting(site: Site) -> tuple[str, Place | None]:
    """Whether the parser has external entities on, off or by default, and where that is said."""
    for value in (*site.values()[1:], site.receiver):
        if value and value.about and value.about[0].startswith("entities "):
            return value.about[0].removeprefix("entities "), value.about[1]
    return "default", None


def _entities(frame: Frame, site: Site, value: Value) -> Verdict:
    (state, place), stated = entity_setting(site), site.keywords.get("resolve_entities")
    if state == "on" or (stated and stated.const is True):
        return True
    may_be_off = state == "off" or stated or (site.get(1, "parser") and not place)
    return None if site.name.startswith("lxml") and not may_be_off else False


def _written_to(pattern: str) -> Condition:
    def condition(frame: Frame, site: Site, value: Value) -> Verdict:
        return re.search(pattern, contents.path_of(site.receiver or UNKNOWN).text) is not None

    return condition


def _pickles(frame: Frame, site: Site, value: Value) -> Verdict:
    if site.name == "numpy.load":
        return site.keywords.get("allow_pickle", UNKNOWN).const is True
    return site.keywords.get("weights_only", UNKNOWN).const is not True


def _http_client(frame: Frame, site: Site, value: Value) -> Verdict:
    receiver = _receiver(site).lower()
    is_client = receiver.endswith(("http", "client", "session"))
    is_store = re.search(r"request\.session|flask|redis|cache|db|sql", receiver)
    is_url = (
        value.text.startswith("http")
        or "url" in n.last_name(site.nodes.get(0)).lower()
        or "url" in site.keywords
        or any(re.search("(?i)url|uri|hook|endpoint", taint.key) for taint in value.deep)
    )
    return None if is_client and is_url and not is_store else False


def _template_engine(frame: Frame, site: Site, value: Value) -> Verdict:
    if site.receiver and site.receiver.about == ("sandbox", None):
        return False
    written = frame.text(site.node).partition(".from_string")[0]
    return re.search("(?i)jinja|env|engine", f"{_receiver(site)} {written}") is not None


def _file_name(frame: Frame, site: Site, value: Value) -> Verdict:
    """For calls that take an open file as well. The content of an upload is no path."""
    is_content = value.name.startswith("io.") or any(_CONTENT.match(taint.key) for taint in value.deep)
    return not (is_content or _only_guessed(value))


BY_NAME: dict[str, Condition] = {
    "database": _database,
    "sql_text": _sql_text,
    "manager": lambda frame, site, value: _sql_text(frame, site, value) or "objects" in _receiver(site),
    "process": _process,
    "whole": lambda frame, site, value: None if value.text == ANYTHING else False,
    "python_file": _written_to(r"\.py$"),
    "template_file": _written_to(r"templates?/.*\.(html?|j2|jinja2?)$"),
    "template_engine": _template_engine,
    "data_frame": _receiver_is(r"^pandas\.|[ _]df$| dataframe$"),
    "extension": _receiver_is(r" db$"),  # Flask-SQLAlchemy's, made out of sight
    "xml_tree": _receiver_is(r"^(lxml|xml|defusedxml)\."),
    "directory": _directory,
    "html_by_default": _html(by_default=True),
    "html_if_stated": _html(by_default=False),
    "html_stream": _html_stream,
    "location": lambda frame, site, value: (
        site.arguments[0].text.lower() == "location" if site.arguments else False
    ),
    "http_client": _http_client,
    "file_name": _file_name,
    "upload": lambda frame, site, value: bool(site.receiver and site.receiver.taints),
    "probe": lambda frame, site, value: True,
    "pickles": _pickles,
    "yaml_loader": _yaml_loader,
    "entities": _entities,
}
# Where one of these does not hold, the call is still the one that is known, and its result is clean.
SINKS_EITHER_WAY = ("html_by_default", "html_if_stated", "yaml_loader", "entities", "pickles", "file_name")
