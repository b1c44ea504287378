"""Which `except` clause gets an exception that holds input."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.values import Value, join_all
from assay.scan.syntax import nodes as n


def catches(frame: Frame, written: n.Node | None, error: Value) -> bool:
    names = {"Exception", "BaseException", error.name.removesuffix("()").rpartition(".")[2]}
    if error.cls:
        names |= {name.rpartition(".")[2] for name in (error.cls.name, *frame.names.lineage(error.cls).bases)}
    return written is None or any(n.last_name(node) in names for node in n.walk(written))


def caught(frame: Frame, handler: n.Branch, since: int) -> Value:
    """Takes what the clause catches out of what has been raised."""
    raised = frame.run.raised
    found = [error for error in raised[since:] if catches(frame, handler.test, error)]
    raised[since:] = [error for error in raised[since:] if error not in found]
    return join_all(found)
