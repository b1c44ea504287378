"""Weak choices that need no input: hashes, cookies, verification, debug mode and secrets in the source."""

import re
from collections.abc import Callable

from assay.scan.engine.frames import Frame, Site
from assay.scan.engine.values import UNKNOWN, UNSET, Value
from assay.scan.rules import files, settings
from assay.scan.rules.model import Table
from assay.scan.syntax import nodes as n

SHORTEST_KEY = 20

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
_PLACEHOLDER = re.compile(
    r"(?i)\s|^[\W_x]*$|^[<{$%\[/]|\{\{|your|example|dummy|placeholder|redacted|^(none|null|true|false|test|todo)$"
    r"|^[a-z]+([_.:-][a-z]+)*[_.:-](password|token|secret|key)s?$|^_|^(?-i:[A-Z]+(_[A-Z]+)+)$|://|^(password|token)$"
    r"|^(?-i:[A-Z][a-z]+)\.?$"
)
_NOT_FOR_SECURITY = re.compile(
    r"(?i)cache|etag|checksum|fingerprint|avatar|dedup|colou?r|websocket|content.?md5|file|chunk|name"
)
_FOR_SECURITY = re.compile(r"(?i)passw|pwd|secret|token|sign|auth|salt|credential")
_SENSITIVE_COOKIE = re.compile(r"(?i)sess|token|auth|jwt|sid$|login|remember")

# A test of where the members go, ahead of the extraction. Merely listing them is none.
_CHECKS_MEMBERS = re.compile(
    rb"(?s)extraction_filter|(\bfor |getmembers|getnames).*"
    rb"(realpath|abspath|resolve\(|commonpath|within|relative_to|[\"']\.\.|safe|valid|check).*extract"
    rb"|(safe|valid|check)\w*\(.*\.extract"
)

_Check = Callable[[Frame, Site], None]


def _switched(site: Site, keyword: str, to: bool) -> n.Node | None:
    value = site.keywords.get(keyword)
    return (
        site.nodes.get(keyword, site.node)
        if value and type(value.const) in (bool, int) and value.const == to
        else None
    )


def _hash(frame: Frame, site: Site) -> None:
    algorithm = (site.get(0, "name") or UNKNOWN).text if site.name.endswith("hashlib.new") else site.name
    found = re.search(r"(?i)\b(md[245]|sha-?1?)\b", algorithm)
    if not found or site.keywords.get("usedforsecurity", Value(const=True)).const is not True:
        return
    source = frame.module.source
    line = f"{frame.definition.name} {source.line_text(source.line(site.node.start))}"
    confidence = (
        "high" if _FOR_SECURITY.search(line) else "low" if _NOT_FOR_SECURITY.search(line) else "medium"
    )
    frame.report(
        settings.HASH, site.node, f"{found[1].upper()} is too weak for security.", site.node, confidence
    )


def _cookie(frame: Frame, site: Site) -> None:
    name = site.get(0, "key name") or UNKNOWN
    if (site.get(1, "value") or UNKNOWN).const in ("", None):  # This removes the cookie.
        return
    if off := _switched(site, "secure", False):
        frame.report(settings.COOKIE, site.node, "The cookie is set with `secure=False`.", off)
    elif "secure" not in site.keywords and not site.more_named and len(site.arguments) in (1, 2, 3):
        confidence = "medium" if _SENSITIVE_COOKIE.search(name.text) else "low"
        frame.report(
            settings.COOKIE, site.node, "The cookie is set without `secure=True`.", site.node, confidence
        )


def _unverified(frame: Frame, site: Site) -> None:
    frame.report(settings.TLS, site.node, "Any certificate or host key is accepted.", site.node)


def _token(frame: Frame, site: Site) -> None:
    options = (site.get(3, "options") or UNKNOWN).items or {}
    algorithms = [name.text.lower() for name in (site.get(2, "algorithms") or UNKNOWN).members()]
    if (
        _switched(site, "verify", False)
        or options.get("verify_signature", UNKNOWN).const is False
        or "none" in algorithms
    ):
        # Reading a token first to choose its key is sound, when it is then verified.
        twice = (
            frame.function
            and frame.function.text.count(b".decode(") > 1
            and b"algorithms" in frame.function.text
        )
        frame.report(
            settings.JWT,
            site.node,
            "The token's signature is not checked.",
            site.node,
            "low" if twice else "high",
        )
    _key_argument(frame, site)


def _key_argument(frame: Frame, site: Site) -> None:
    if written := site.nodes.get(1) or site.nodes.get("key"):
        named(frame, "jwt_key", written)


def _default_secret(frame: Frame, site: Site) -> None:
    name, default = site.get(0), site.nodes.get(1)
    if name and name.string and default:
        named(frame, name.string, default)


def _debug(frame: Frame, site: Site) -> None:
    is_app = frame.module.is_web and not site.name.startswith(("asyncio", "anyio"))
    if is_app and (on := _switched(site, "debug", True) or _switched(site, "use_debugger", True)):
        frame.report(settings.DEBUG, site.node, "The application runs in debug mode.", on)


def _extraction(frame: Frame, site: Site) -> None:
    code = frame.function.text.partition(b"\n")[2] if frame.function else b""
    screen, chosen = (
        site.get(None, "filter"),
        site.find(1, "members") if site.method == "extractall" else None,
    )
    is_filtered = screen and "fully_trusted" not in screen.text + screen.name
    is_chosen = chosen is not None and n.last_name(site.nodes.get(chosen)) != "getmembers"
    is_zip = site.name.startswith("shutil") and any(
        value.text.endswith(("zip", ".whl")) for value in site.values()
    )
    if not (is_filtered or is_chosen or is_zip or site.more_named or _CHECKS_MEMBERS.search(code)):
        frame.report(
            files.ARCHIVE,
            site.node,
            "The archive's members choose where they are written.",
            site.node,
            "medium",
        )


_CHECKS: Table[_Check] = Table(
    [
        (
            "hashlib.{md5,sha1,new} Crypto{,dome}.Hash.{MD2,MD4,MD5,SHA,SHA1}.new "
            "cryptography.*.hashes.{MD5,SHA1}",
            _hash,
        ),
        ("*.{set_cookie,set_signed_cookie}", _cookie),
        ("ssl._create_unverified_context paramiko.*.{AutoAddPolicy,WarningPolicy}", _unverified),
        ("{jwt,jose.jwt}.decode", _token),
        ("{jwt,jose.jwt}.encode", _key_argument),
        ("os.getenv os.environ.{get,setdefault}", _default_secret),
        ("*.{run,run_simple,FastAPI,Starlette,Application}", _debug),
        ("tarfile.open().{extract,extractall} shutil.unpack_archive", _extraction),
    ]
)


def called(frame: Frame, site: Site, last: str) -> None:
    if last in _CHECKS.by_last:
        for check in _CHECKS.find(site.name):
            check(frame, site)
    for keyword, value in site.keywords.items():
        written = site.nodes.get(keyword, site.node)
        if value.string:
            named(frame, keyword, written)
        if value.name == "ssl.CERT_NONE" or (keyword == "cert_reqs" and value.const == "CERT_NONE"):
            frame.report(settings.TLS, site.node, "The server's certificate is not checked.", written)
        elif value.const is False and _is_verification(site, keyword, last):
            frame.report(settings.TLS, site.node, f"`{keyword}=False` accepts any certificate.", written)


def _is_verification(site: Site, keyword: str, last: str) -> bool:
    if keyword == "verify":
        requests = last in ("get", "post", "put", "patch", "delete", "head", "request", "send")
        return requests or site.name.startswith(("requests.", "httpx.", "boto3.", "hvac."))
    return keyword in ("verify_ssl", "ssl_verify", "verify_certs", "validate_cert", "validate_certs") or (
        keyword == "ssl" and site.name.startswith("aiohttp.")
    )


def assigned(frame: Frame, target: n.Node, value: Value, written: n.Node) -> None:
    if value.const is UNSET and not value.name.startswith("ssl."):
        return
    index = target.index if isinstance(target, n.Subscript) else None
    name = (
        index.value if isinstance(index, n.Constant) and isinstance(index.value, str) else n.last_name(target)
    )
    whole = n.Node(target.start, written.end)
    holder = n.last_name(target.base) if isinstance(target, n.Attribute | n.Subscript) else ""
    if value.string:
        named(frame, name, written)
    elif value.name in ("ssl.CERT_NONE", "ssl._create_unverified_context") and holder:
        frame.report(settings.TLS, whole, "The server's certificate is not checked.", written)
    elif not isinstance(written, n.Constant):
        return
    elif value.const is False and name == "verify" and re.search("(?i)session|client|^s$", holder):
        frame.report(settings.TLS, whole, "`verify = False` accepts any certificate.", written)
    elif value.const is False and re.fullmatch(r"(SESSION|REMEMBER|JWT)_COOKIE_SECURE", name):
        frame.report(settings.COOKIE, whole, f"`{name}` is off.", written, _for_production(frame))
    elif (
        value.const is True
        and name.lower() == "debug"
        and (holder in ("app", "config", "application") or _is_settings(frame, target))
    ):
        frame.report(
            settings.DEBUG, whole, "The application runs in debug mode.", written, _for_production(frame)
        )


def _is_settings(frame: Frame, target: n.Node) -> bool:
    data = frame.module.source.data
    at_margin = frame.module.source.line_start(target.start) == target.start
    return (
        n.dotted(target) == "DEBUG"
        and at_margin
        and (b"INSTALLED_APPS" in data or "settings" in frame.module.inside)
    )


def _for_production(frame: Frame) -> str:
    return "low" if re.search(r"dev|local|test|global_|default", frame.module.inside) else "medium"


def named(frame: Frame, name: str, written: n.Node) -> None:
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
        frame.report(settings.SECRET, written, f"`{name}` is written in the source.", written, "medium")


def _is_its_own_name(text: str, name: str) -> bool:
    """As in `RESET_PASSWORD = "reset"`. But `SECRET_KEY = "secret"` is a key, and a poor one."""
    text, name = (re.sub(r"[\W_]", "", each.lower()) for each in (text, name))
    return text == name or (text in name and "key" not in name)


def compared(frame: Frame, node: n.Comparison) -> None:
    name = n.last_name(node.left)
    if isinstance(node.left, n.Subscript) and isinstance(node.left.index, n.Constant):
        name = str(node.left.index.value)
    named(frame, name, node.right)


def literal(frame: Frame, node: n.Constant) -> None:
    if _KEY_SHAPES.search(node.value):
        frame.report(settings.SECRET, node, "This has the form of a real key.", node)
    elif (
        "@" in node.value
        and (found := _URL_PASSWORD.match(node.value))
        and not _PLACEHOLDER.search(found[1])
        and found[1] != "pass"
    ):
        frame.report(settings.SECRET, node, "The URL holds a password.", node, "medium")
