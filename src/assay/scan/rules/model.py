"""The shape of a rule."""

from typing import Literal, NamedTuple

from assay.scan.engine.sinks import Sink, Unsourced

Grade = Literal["low", "medium", "high"]
GRADES: tuple[Grade, ...] = ("low", "medium", "high")


class Rule(NamedTuple):
    id: str
    title: str
    cwe: int | None
    severity: Grade
    explanation: str
    advice: str
    unsafe: str
    safe: str
    kind: int = 0  # for a rule that follows a flow
    danger: str = ""  # completes "Input reaches ..."
    unsourced: Unsourced = ""
    sinks: tuple[Sink, ...] = ()
    sanitizers: str = ""  # calls whose result is harmless here
    validators: str = ""  # calls that are true only for a harmless first argument
    shown_on_request: bool = False  # it is too often harmless to have more than low confidence
    fix: str = ""  # what the template does, if there is one
