"""What several rules ask of a call."""

import re
from collections.abc import Iterator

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
_IS_MEANT = vocabulary.pattern("says_it_is_meant")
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
    cls = frame.module.class_at(setting.start)
    names = f"{frame.module.inside} {frame.definition.name} {cls.name if cls else ''}"
    return "low" if _NOT_PRODUCTION.search(names) else "medium"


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
    """The confidence of a weak choice. It is high only where nothing selects it, or says that it is meant."""
    function = frame.function
    roots: list[n.Node] = [function.node] if function else _statements_around(frame, node)
    tests = " ".join(_tests_before(frame, roots, node))
    if _OPTS_OUT.search(tests):
        return "low"
    return "medium" if tests or _IS_MEANT.search(frame.definition.name) else "high"


def _statements_around(frame: Frame, node: n.Node) -> list[n.Node]:
    spans = (span for scope in frame.module.outline["statements"].values() for span in scope)
    return [
        each for start, end in spans if start <= node.start < end for each in frame.module.code(start, end)
    ]


def _tests_before(frame: Frame, roots: list[n.Node], node: n.Node) -> Iterator[str]:
    """Those that decide whether it runs, but for that of a script's `__main__`."""
    for choice in (each for each in n.walk(*roots) if each.start <= node.start < each.end):
        if isinstance(choice, n.If):
            tests = [branch.test for branch in choice.branches]
        elif isinstance(choice, n.Try):
            tests = [handler.test for handler in choice.handlers if handler.start <= node.start < handler.end]
        else:
            tests = [choice.test] if isinstance(choice, n.Conditional) else []
        texts = (frame.text(test) for test in tests if test and not test.start <= node.start < test.end)
        yield from (text for text in texts if "__main__" not in text)


def is_just(value: Value, written: n.Node) -> bool:
    """A value that is one of several has the name of any of them. This one is written out."""
    return value.name.rpartition(".")[2] == n.last_name(written)
