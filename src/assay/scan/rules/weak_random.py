"""Secrets that are drawn from a predictable generator."""

import re

from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.results import Hit, Place, StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value, steps
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

_SECRET_USE = re.compile(
    r"(?i)token|secret|passw|passcode|pwd|session|(?<![a-z])(otp|pin|sid|iv|key)(?![a-z])|nonce|salt|csrf|cookie|api_?key"
    r"|(verif|confirm|reset|activat|auth|invit|secur)\w*code"
)
_NOT_A_SECRET = re.compile(r"(?i)cache|sort|dict|tokens|tokeni|_(ids|index|idx|count|len|length)$|^key$")


RULE = Rule(
    "PYTHON-RANDOM-001",
    "Predictable secret",
    330,
    "medium",
    "The output of `random` can be predicted from earlier output. It is reported when it reaches a cookie, "
    "or something named as a token, password, key or session.",
    "Use the `secrets` module.",
    unsafe="""token = str(random.getrandbits(128))""",
    safe="""token = secrets.token_hex(16)""",
    kind=kinds.RANDOM,
    fix="Draws the same distribution from `secrets.SystemRandom`.",
)


@hooks.naming
def _named(frame: Frame, name: str, value: Value, node: n.Node) -> None:
    """A predictable value is reported where it is drawn, once a name shows that it should be secret."""
    drawn = [taint for taint in value.taints if not taint.safe & kinds.RANDOM]
    is_key = name == "key" and re.search("(?i)key|crypt|cipher", frame.definition.name)
    if not drawn or not (is_key or (_SECRET_USE.search(name) and not _NOT_A_SECRET.search(name))):
        return
    for taint in drawn:
        trail = (
            *steps(taint.trail),
            frame.step(node, StepKind.SINK, f"is used as `{name.split()[-1]}`"),
        )
        place = Place(*trail[0][:3])
        owner = next(
            (f.definition for f in frame.run.stack if f.definition.name == trail[0].function),
            frame.definition,
        )
        message = f"{trail[0].note}, and its result is used as `{name.split()[-1]}`."
        confidence = "low" if frame.module.is_test else "high"
        frame.run.add(
            Hit(
                RULE.id, place, owner, confidence, message, place, trail, (), trail[0].callee, frame.callers()
            )
        )


@hooks.intercept("*.set_cookie")
def _in_a_cookie(frame: Frame, site: Site) -> None:
    _named(frame, "cookie", site.get(1, "value") or UNKNOWN, site.node)
