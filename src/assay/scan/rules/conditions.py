"""What several rules ask of a call."""

import re

from assay.scan import vocabulary
from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.sinks import Condition, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, HARMLESS, UNKNOWN, Value
from assay.scan.libraries import files
from assay.scan.syntax import nodes as n

LOGGING = "*.{debug,info,warning,warn,error,exception,critical,log}"

_OPTS_OUT = vocabulary.pattern("verification_option")
_NOT_PRODUCTION = vocabulary.pattern("not_production")


def receiver(site: Site) -> str:
    """What the receiver is known to be, then what it is called."""
    return f"{site.receiver.name if site.receiver else ''} {n.last_name(site.receiver_node)}"


def receiver_is(pattern: str) -> Condition:
    return lambda frame, site, value: re.search(pattern, receiver(site), re.IGNORECASE) is not None


def only_guessed(value: Value) -> bool:
    """It came out of unseen code, and may well be no string."""
    return value.text == ANYTHING and all(taint.safe & kinds.OPAQUE for taint in value.deep)


def written_to(pattern: str) -> Condition:
    def condition(frame: Frame, site: Site, value: Value) -> Verdict:
        is_such_a_file = re.search(pattern, files.path_of(site.receiver or UNKNOWN).text) is not None
        return is_such_a_file and (value if value.deep else HARMLESS)

    return condition


def switched(site: Site, keyword: str, to: bool) -> n.Node | None:
    value = site.keywords.get(keyword)
    return (
        site.nodes.get(keyword, site.node)
        if value and type(value.const) in (bool, int) and value.const == to
        else None
    )


def for_production(frame: Frame, setting: n.Node) -> str:
    """The confidence of a setting, which is low in a file or a class that is named for development."""
    outline = frame.module.outline["names"].items()
    classes = [
        name
        for name, bindings in outline
        if any(b[0] == "class" and b[1] <= setting.start < b[2] for b in bindings)
    ]
    return (
        "low"
        if _NOT_PRODUCTION.search(" ".join([frame.module.inside, frame.definition.name, *classes]))
        else "medium"
    )


def is_logger(site: Site) -> bool:
    return re.search(r"(?i)(?<![a-z])log(ger|ging|uru)?(?![a-z])", receiver(site)) is not None


def assigned_name(target: n.Node) -> str:
    """The variable, the attribute or the constant key."""
    index = target.index if isinstance(target, n.Subscript) else None
    return (
        index.value if isinstance(index, n.Constant) and isinstance(index.value, str) else n.last_name(target)
    )


def holder_name(target: n.Node) -> str:
    return n.last_name(target.base) if isinstance(target, n.Attribute | n.Subscript) else ""


def statement(target: n.Node, written: n.Node) -> n.Node:
    return n.Node(target.start, written.end)


def unless_optional(frame: Frame, node: n.Node) -> str:
    """The confidence of a weak choice, which is low where an option for verification selects it."""
    for choice in n.walk(frame.function.node) if frame.function else ():
        if isinstance(choice, n.If) and choice.start <= node.start < choice.end:
            tests = " ".join(frame.text(branch.test) for branch in choice.branches if branch.test)
            if _OPTS_OUT.search(tests):
                return "low"
    return "high"


def is_just(value: Value, written: n.Node) -> bool:
    """A value that is one of several has the name of any of them. This one is written out."""
    return value.name.rpartition(".")[2] == n.last_name(written)
