"""The ways of treating input that a data file can give a call."""

from collections.abc import Callable
from functools import partial

from assay.scan import vocabulary
from assay.scan.engine import guards, kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.results import StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.values import (
    ANYTHING,
    PLAIN,
    UNKNOWN,
    Taint,
    Value,
    element,
    join,
    join_all,
    part,
    ruling_out,
)


def converted(mask: int, frame: Frame, site: Site) -> Value:
    """It hands its input on whole, with this ruled out."""
    value = site.first
    is_reshaped = value.deep if mask else value.kind
    return Value(value.cleared(mask), text=ANYTHING if is_reshaped else PLAIN if mask else value.text)


def validator(mask: int, frame: Frame, site: Site) -> Value:
    return guards.test(ruling_out(site.get(0, "url") or UNKNOWN, mask))


def harmless(frame: Frame, site: Site) -> Value:
    """Its result holds nothing of its input that could do harm. What was predictable stays so."""
    inputs = join_all([site.receiver or UNKNOWN, *site.values()])
    predictable = tuple(taint.clearing(kinds.INPUT) for taint in inputs.deep if not taint.safe & kinds.RANDOM)
    is_plain = "." not in site.name or (site.receiver and not site.receiver.name) or "digest" in site.name
    return Value(predictable, text=PLAIN if is_plain else ANYTHING, name=f"{site.name}()")


def _may_refuse(frame: Frame, site: Site) -> Value:
    """Its result is harmless, but it may raise, or tell what its input holds."""
    for value in (site.receiver or UNKNOWN, *site.values()):
        frame.examined(value, site.node, site.last)
    return harmless(frame, site)


def cast(frame: Frame, site: Site) -> Value:
    """It fails unless its argument is of a harmless form."""
    frame.learn(ruling_out(site.first, kinds.INPUT))
    return Value(tuple(t for t in site.first.cleared(kinds.INPUT) if not t.safe & kinds.RANDOM), text=PLAIN)


def decoded(frame: Frame, site: Site) -> Value:
    """It brings back what was checked for or escaped."""
    value = join_all(site.arguments)
    return (
        Value(tuple(_undone(taint, f"%{frame.called_at}") for taint in value.deep)) if value.deep else UNKNOWN
    )


def _undone(taint: Taint, suffix: str) -> Taint:
    """What depends on its characters no longer holds. What depends on its origin does."""
    escaped = taint.safe & kinds.ALPHANUMERIC and taint.safe & kinds.INPUT != kinds.INPUT
    return taint._replace(
        key=taint.key + suffix, safe=taint.safe & (kinds.OF_THE_ORIGIN if escaped else ~kinds.ONE_SEGMENT)
    )


def parsed(frame: Frame, site: Site) -> Value:
    """It takes input apart."""
    return part(site.first.deep, f"({site.name})")


def _parsed_mapping(frame: Frame, site: Site) -> Value:
    document = parsed(frame, site).mapped(lambda taint: taint.forgetting(kinds.NOSQL))
    return Value(document.cleared(kinds.STRUCTURED), kind="dict") if document.deep else UNKNOWN


def _drawn(frame: Frame, site: Site) -> Value:
    options = site.first
    if site.last in ("choice", "choices", "sample") and options.text == ANYTHING:
        written = frame.text(site.nodes.get(0, site.node))
        if not _ALPHABET.search(written):
            return element(options)  # One of several things, which is no secret.
    step = frame.step(site.node, StepKind.SOURCE, f"`{site.name.replace('()', '')}` is predictable")
    trail = step._replace(callee=site.name), None
    drawn = Value((Taint(frame.unique(site.node), kinds.INPUT, trail, frame.place(site.node)),), text=PLAIN)
    return join(drawn, element(options)) if options.deep else drawn


def _never_returns(frame: Frame, site: Site) -> Value:
    frame.alive = False
    return UNKNOWN


_ALPHABET = vocabulary.pattern("alphabet")

BY_NAME: dict[str, Callable[[Frame, Site], Value | None]] = {
    "harmless": harmless,
    "may_refuse": _may_refuse,
    "casts": cast,
    "converters": partial(converted, 0),
    "decoders": decoded,
    "parsers": parsed,
    "mapping_parsers": _parsed_mapping,
    "predictable": _drawn,
    "never_return": _never_returns,
    "return_their_argument": lambda frame, site: site.first,
    "give_a_local_url": lambda frame, site: Value(text="/" + PLAIN),
}
