"""Secrets that are drawn from a predictable generator."""

import re

from assay.scan import vocabulary
from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.results import Hit, Place, StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value, steps
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

_SECRET = vocabulary.pattern("secret_value")
_COOKIE = "a cookie"  # No variable has this name.
_SESSION = re.compile(r"(?i)\w*sessions? |\w*sessions?$")


RULE = Rule(
    "PYTHON-RANDOM-001",
    "Predictable secret",
    330,
    "medium",
    "The output of `random` can be predicted from earlier output. It is reported when it reaches a cookie, "
    "a session, or something whose name ends in token, password, secret or the like.",
    "Use the `secrets` module.",
    unsafe="""token = str(random.getrandbits(128))""",
    safe="""token = secrets.token_hex(16)""",
    kind=kinds.RANDOM,
    fix="Draws the same distribution from `SystemRandom`.",
)


@hooks.naming
def _named(frame: Frame, name: str, value: Value, node: n.Node) -> None:
    """A predictable value is reported where it is drawn, once a name shows that it should be secret."""
    drawn = [taint for taint in value.taints if not taint.safe & kinds.RANDOM]
    if not drawn:
        return
    is_key = name == "key" and re.search("(?i)key|crypt|cipher", frame.definition.name)
    is_in_a_session = isinstance(node, n.Subscript) and _SESSION.match(name)
    if not (is_key or is_in_a_session or name == _COOKIE or _SECRET.search(name)):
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
        # What unseen code makes of the number, such as a server's answer to it, is seldom that number.
        confidence = "low" if frame.module.is_test or taint.guesses else "high"
        frame.run.add(
            Hit(
                RULE.id, place, owner, confidence, message, place, trail, (), trail[0].callee, frame.callers()
            )
        )


@hooks.intercept("*.set_cookie")
def _in_a_cookie(frame: Frame, site: Site) -> None:
    _named(frame, _COOKIE, site.get(1, "value") or UNKNOWN, site.node)
