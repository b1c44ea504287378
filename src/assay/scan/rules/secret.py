"""Secrets that are written in the source."""

import re

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Function
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()
hooks.trigger_words("^AKIA|^AIza|^gh[pousr]_|^github_pat_|^glpat$|^xox|k_live_")
hooks.trigger_texts.extend([rb"PRIVATE KEY", rb"sk-(proj|ant)-", rb"://[^\s/@]+:[^\s/@]+@"])

_KEY_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----\s+[\w+/]{20}|\bAKIA(?!\w*EXAMPLE)[0-9A-Z]{16}\b"
    r"|\bgh[pousr]_\w{36}|\bgithub_pat_\w{40}|\bglpat-[\w-]{20}|\bxox[abprs]-\d[\w-]{20}"
    r"|\b[sr]k_live_\w{20}|\bAIza[\w-]{35}|\bsk-(?:proj|ant)-[\w-]{30}"
)
_URL_PASSWORD = re.compile(
    r"[a-z][\w+]*://[^\s/:@{%<$]+:([^\s/@{%<$*]{4,})@(?!localhost|127\.|host\b|example)"
)
_SECRET_NAME = re.compile(
    r"(?i)(pass(word|wd|phrase)|(^|_)pwd|(^|_)pass|secret|(secret|api|private|access|signing|encryption|auth|jwt)_?key"
    r"|(api|auth|access|refresh|bot|secret|bearer|admin|github|slack|^)_?token)$"
)
hooks.trigger_words(
    _SECRET_NAME.pattern.removeprefix("(?i)").replace("(^|_)pass|", "_pass|(?-i:^PASS)|")
)  # But for the keyword.
hooks.trigger_texts(rb"""pass(?<=["']pass)["']""")
_PLACEHOLDER = re.compile(
    r"(?i)\s|^[\W_x]*$|^[<{$%\[/]|\{\{|your|example|dummy|placeholder|redacted|^(none|null|true|false|test|todo)$"
    r"|^[a-z]+([_.:-][a-z]+)*[_.:-](password|token|secret|key)s?$|^_|^(?-i:[A-Z]+(_[A-Z]+)+)$|://|^(password|token)$"
    r"|^(?-i:[A-Z][a-z]+)\.?$"
)


RULE = Rule(
    "PYTHON-SECRET-001",
    "Hard-coded secret",
    798,
    "medium",
    "Whoever can read the source, or its history, has the secret. Its value is masked in every report.",
    "Replace the secret, since it has been seen, and read the new one from the environment or a vault.",
    unsafe="""app.config["SECRET_KEY"] = "k8Jq2mVx7Lw4\"""",
    safe="""app.config["SECRET_KEY"] = os.environ["SECRET_KEY"]""",
)


def _named(frame: Frame, name: str, written: n.Node) -> None:
    """A literal is given a name that says it is a secret."""
    if not (
        isinstance(written, n.Constant)
        and isinstance(text := written.value, str)
        and _SECRET_NAME.search(name)
    ):
        return
    is_its_name = _is_its_own_name(text, name)
    is_word = name.lower().endswith("token") and (len(text) < 8 or not re.search(r"\d", text))
    if len(text) >= 4 and not (is_its_name or is_word or _PLACEHOLDER.search(text)):
        frame.report(RULE, written, f"`{name}` is written in the source.", written, "medium")


def _is_its_own_name(text: str, name: str) -> bool:
    """As in `RESET_PASSWORD = "reset"`. But `SECRET_KEY = "secret"` is a key, and a poor one."""
    if re.fullmatch("[a-z]+([A-Z][a-z]+)+", text) and _SECRET_NAME.search(text):
        return True  # Another system's name for the field.
    text, name = (re.sub(r"[\W_]", "", each.lower()) for each in (text, name))
    return text == name or (text in name and "key" not in name)


@hooks.call("{jwt,jose.jwt}.{encode,decode}")
def _key_argument(frame: Frame, site: Site) -> None:
    if written := site.nodes.get(1) or site.nodes.get("key"):
        _named(frame, "jwt_key", written)


@hooks.call("os.getenv os.environ.{get,setdefault}")
def _default_secret(frame: Frame, site: Site) -> None:
    name, default = site.get(0), site.nodes.get(1)
    if name and name.string and default:
        _named(frame, name.string, default)


@hooks.comparison
def _compared(frame: Frame, node: n.Comparison) -> None:
    name = n.last_name(node.left)
    if isinstance(node.left, n.Subscript) and isinstance(node.left.index, n.Constant):
        name = str(node.left.index.value)
    _named(frame, name, node.right)


@hooks.literal
def _literal(frame: Frame, node: n.Constant) -> None:
    if _KEY_SHAPES.search(node.value):
        frame.report(RULE, node, "This has the form of a real key.", node, "high")
    elif (
        "@" in node.value
        and (found := _URL_PASSWORD.match(node.value))
        and not _PLACEHOLDER.search(found[1])
        and found[1] != "pass"
    ):
        frame.report(RULE, node, "The URL holds a password.", node, "medium")


@hooks.keyword
def _keyword(frame: Frame, site: Site, keyword: str, value: Value) -> None:
    if value.string:
        _named(frame, keyword, site.nodes.get(keyword, site.node))


@hooks.assignment
def _assigned(frame: Frame, target: n.Node, value: Value, written: n.Node) -> None:
    if value.string:
        _named(frame, conditions.assigned_name(target), written)


@hooks.dict_entry
def _entry(frame: Frame, key: Value, value: Value, pair: n.Pair) -> None:
    if key.string and value.string:
        _named(frame, key.string, pair.value)


@hooks.definition
def _default(frame: Frame, function: Function) -> None:
    for parameter in function.node.parameters:
        if type(parameter.default) is n.Constant:
            _named(frame, parameter.name, parameter.default)
