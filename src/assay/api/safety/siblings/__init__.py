"""What the existing rows of a collection show that one more row would do to them.

The rows show it in any language. A field's name only lowers the number of rows that it takes.
"""

from dataclasses import replace

from assay.api.safety.rules import Refusal
from assay.api.safety.siblings import computed, keys, orders, ranges, room, states, succession
from assay.api.safety.siblings.table import Table, Write

__all__ = ["Table", "Write", "objection"]

_RULES = (
    computed.may_move_a_number,
    computed.may_move_a_place,
    computed.may_move_a_time,
    computed.has_touched_others,
    orders.shifts_rows,
    states.takes_a_state,
    states.takes_a_rare_state,
    succession.succeeds_a_row,
    states.takes_a_sentinel,
    states.takes_a_time,
    states.takes_a_member,
    ranges.overlaps,
    room.shrinks_shares,
    room.overflows,
    room.sweeps_out,
    keys.leaves_a_key_to_the_server,
    keys.leaves_out_what_rows_have,
    keys.falls_in_a_taken_period,
)


def objection(table: Table, write: Write) -> Refusal | None:
    """One that no other value would lift, or else all of them as one."""
    refusals = [refusal for rule in _RULES for refusal in rule(table, write)]
    if not refusals or (final := [refusal for refusal in refusals if not refusal.blamed]):
        return final[0] if refusals else None
    blamed = list(dict.fromkeys(slot for refusal in refusals for slot in refusal.blamed))
    instead = {slot: value for refusal in reversed(refusals) for slot, value in refusal.instead.items()}
    return replace(refusals[0], blamed=blamed, instead=instead)
