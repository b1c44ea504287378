"""Tokens that are read without their signature being checked."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()


RULE = Rule(
    "PYTHON-JWT-001",
    "Token signature not verified",
    295,
    "high",
    "Anyone can write a token that is read without its signature being checked (also CWE-347).",
    "Give `decode` the key and the algorithms that you accept.",
    unsafe="""claims = jwt.decode(request.args["t"], options={"verify_signature": False})""",
    safe="""claims = jwt.decode(request.args["t"], os.environ["KEY"], ["HS256"])""",
    fix="Switches verification on, where the call already has a key and algorithms.",
)


@hooks.call("{jwt,jose.jwt}.decode")
def _token(frame: Frame, site: Site) -> None:
    options = (site.get(3, "options") or UNKNOWN).items or {}
    algorithms = [name.text.lower() for name in (site.get(2, "algorithms") or UNKNOWN).members()]
    if (
        conditions.switched(site, "verify", False)
        or options.get("verify_signature", UNKNOWN).const is False
        or "none" in algorithms
    ):
        # Reading a token first to choose its key is sound, when it is then verified.
        twice = (
            frame.function
            and frame.function.text.count(b".decode(") > 1
            and b"algorithms" in frame.function.text
        )
        confidence = "low" if twice else conditions.unless_optional(frame, site.node)
        # A token that came over TLS from its issuer may be read as it is.
        is_from_a_client = any(not taint.guesses for taint in site.first.deep)
        if confidence == "high" and not (is_from_a_client or site.get(1, "key")):
            confidence = "medium"
        frame.report(RULE, site.node, "The token's signature is not checked.", site.node, confidence)


@hooks.call("jose.jwt.get_unverified_claims")
def _claims(frame: Frame, site: Site) -> None:
    is_verified_too = frame.function and b".decode(" in frame.function.text
    frame.report(
        RULE,
        site.node,
        "The token's signature is not checked.",
        site.node,
        "low" if is_verified_too else "medium",
    )
