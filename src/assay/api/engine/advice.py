"""The lines of assay.toml that would supply what an unreached operation lacks."""

import json
import re
from collections.abc import Sequence

from assay.api.generate.repair import mentioned
from assay.api.http.error_parser import parse_errors
from assay.api.plan import Step
from assay.api.plan.fields import is_name
from assay.api.safety.rules import Rule
from assay.api.state.progress import Attempt, Progress
from assay.api.templates import Slot

MAX_INPUTS = 5

_BLANKS: dict[str | None, str] = {
    "integer": "0",
    "number": "0",
    "boolean": "false",
    "array": "[]",
    "object": "{}",
}
_UNHELPED = (0, 401, 405, 429, 501, 502, 503, 504)  # answers that no input changes


def supply(step: Step, progress: Progress) -> str | None:
    """To be pasted and filled in. None if no input is likely to help."""
    slots = _blamed(step, progress.honest) if progress.honest else [] if progress.failure else _path(step)
    return _lines(step, slots)


def supply_free_keys(step: Step, progress: Progress) -> str | None:
    """The inputs for which the gate wants a value that the user knows no record to hold."""
    attempt = progress.withheld
    is_about_keys = attempt and attempt.refusal and attempt.refusal.startswith(Rule.MAY_OVERWRITE)
    return _lines(step, attempt.blamed) if attempt and is_about_keys else None


def _lines(step: Step, slots: Sequence[Slot]) -> str | None:
    if not (slots := [slot for slot in slots if slot[1] and slot[1] != ("Content-Type",)][:MAX_INPUTS]):
        return None
    inputs = {(item.location, item.path): item for item in step.fields}
    lines = [f"[values.{_key(step.operation.label)}]"]
    for slot in {slot[1]: slot for slot in slots}.values():
        item = inputs.get(slot)
        blank = _BLANKS.get(item.schema.type, '""') if item else '""'
        about = "".join(filter(str.isprintable, " ".join(item.description.split())))[:70] if item else ""
        lines.append(f"{_key('.'.join(slot[1]))} = {blank}" + (f"  # {about}" if about else ""))
    return "\n".join(lines)


def _blamed(step: Step, attempt: Attempt) -> list[Slot]:
    """What the answer names; failing that, what the run had to make up."""
    assert attempt.exchange
    draft, status = attempt.draft, attempt.exchange.status
    if status in _UNHELPED:
        return []
    needed = {s: sent for s, sent in draft.sent.items() if sent.required or draft.template.edit(s).demanded}
    made_up = [
        slot for slot, sent in needed.items() if isinstance(sent.origin, tuple) and not sent.schema.properties
    ]
    # A name of the run's is seldom what is wrong, and without it the run cannot tell its own rows.
    made_up = [slot for slot in made_up if not (slot[1] and is_name(slot[1][-1]))] or made_up
    in_path = [slot for slot in _path(step) if slot in draft.sent]
    by_status = in_path or made_up or _path(step)[-1:] if status in (403, 404) else made_up
    named = mentioned(step, draft, parse_errors(attempt.exchange))
    # An object is given field by field.
    inner = {slot: [s for s in made_up if s != slot and s[1][: len(slot[1])] == slot[1]] for slot in named}
    return [leaf for slot in named for leaf in inner[slot] or [slot]] or by_status


def _path(step: Step) -> list[Slot]:
    return [("path", (name,)) for key in step.keys for name in key.names]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
