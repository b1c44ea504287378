"""Traces in the terminal, as lines with their styles."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import groupby

from assay.ask.answers import Choice, Frame, Trace
from assay.ask.documents import Document
from assay.ask.store import Store

SHOWN_LEFT = 8
SHORT = 90  # characters

Lines = Iterator[tuple[str, str]]

_STYLES = {"answer": "", "clarify": "cyan", None: "red"}


def _short(text: str, width: int = SHORT) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"


def _when(trace: Trace) -> str:
    return f"{datetime.fromtimestamp(trace.created):%Y-%m-%d %H:%M:%S}"


def _outcome(trace: Trace) -> str:
    return (trace.decision or "failed") + (f" ({trace.reason})" if trace.reason else "")


def _time(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"


def listing(traces: Sequence[Trace]) -> Lines:
    if not traces:
        yield "There are no such traces.", ""
    width = max((len(_outcome(trace)) for trace in traces), default=0)
    for trace in reversed(traces):
        took, asked = _time(sum(trace.seconds.values())), trace.frame.standalone_query if trace.frame else ""
        line = f"{trace.id}  {_when(trace)}  {took:>8}  {_outcome(trace):{width}}  {_short(asked, 60)}"
        yield line, _STYLES.get(trace.decision, "yellow")


def details(trace: Trace, store: Store, *, verbose: bool) -> Lines:
    yield f"Trace {trace.id}: {_outcome(trace)}", "bold"
    yield (
        f"{_when(trace)}, conversation {trace.conversation or 'none'}, library revision {trace.revision}",
        "dim",
    )
    if trace.frame:
        yield from _part("Frame")
        yield from _frame(trace.frame)
    if trace.decision is None:
        yield from _part(f"It {trace.route}")
        return
    yield from _part(
        f"Route: {trace.route}; the evidence is {trace.evidence}" if trace.route else "No search"
    )
    yield from _passages(trace.passages, store, verbose)
    if trace.verdicts:
        counts = Counter(verdict.outcome for verdict in trace.verdicts)
        yield from _part("Checks: " + ", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
        listed = [verdict for verdict in trace.verdicts if verbose or verdict.outcome != "passed"]
        for claim, verdicts in groupby(listed, lambda verdict: verdict.claim):
            yield f"  {claim if verbose else _short(claim)}", ""
            for verdict in verdicts:
                line = f"    {verdict.check} {verdict.outcome}: {verdict.reason}".removesuffix(": ")
                yield line, "red" if verdict.outcome == "failed" else "dim"
    if trace.model_calls:
        yield from _part("Model calls")
        for call in trace.model_calls:
            yield f"  {call.purpose}, {_time(call.seconds)}: {call.outcome} {call.detail}".rstrip(), ""
    yield from _part(f"Time: {_time(sum(trace.seconds.values()))}")
    yield "  " + ", ".join(f"{stage} {_time(seconds)}" for stage, seconds in trace.seconds.items()), ""


def _part(title: str) -> Lines:
    yield "", ""
    yield title, "bold"


def _frame(frame: Frame) -> Lines:
    """Only what the question set."""
    fields = frame.model_dump(exclude_defaults=True)
    if unusual := [m for m in frame.mentions if m.how != "name"]:
        fields["mentions"] = [f"“{m.said}” as {' or '.join(m.entities)} ({m.how})" for m in unusual]
    else:
        fields.pop("mentions", None)
    width = max(map(len, fields))
    for name, value in fields.items():
        said = ", ".join(map(str, value)) if isinstance(value, list) else "yes" if value is True else value
        yield f"  {name:{width}}  {said}", ""


def _passages(choices: Sequence[Choice], store: Store, verbose: bool) -> Lines:
    @cache
    def document(id: str) -> Document | None:
        return Document.from_json(body) if (body := store.body(id)) else None

    taken = [choice for choice in choices if choice.taken]
    left = sorted((choice for choice in choices if not choice.taken), key=lambda choice: -choice.score)
    shown = left if verbose else left[:SHOWN_LEFT]
    for choice in (*taken, *shown):
        fate = "taken" if choice.taken else "left "
        yield (
            f"  {fate} {choice.score:6.2f}  {choice.entity} > {choice.section}: {choice.why}",
            ("green" if choice.taken else ""),
        )
        held = document(choice.document)
        text = held.passages[choice.passage].text if held else "(its document has since been replaced)"
        yield f"{'':16}{text if verbose else _short(text)}", "dim"
    if len(left) > len(shown):
        yield f"  {len(left) - len(shown):,} more were left; -v shows them.", "dim"
