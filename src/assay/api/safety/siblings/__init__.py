"""What the existing rows of a collection show that one more row would do to them.

The rows show it in any language. A field's name only lowers the number of rows that it takes.
"""

from assay.api.safety.rules import Refusal
from assay.api.safety.siblings import keys, orders, ranges, states, totals
from assay.api.safety.siblings.table import Table, Write

__all__ = ["Table", "Write", "objection"]

_RULES = (
    orders.shifts_rows,
    states.takes_a_state,
    ranges.overlaps,
    totals.shrinks_shares,
    totals.is_backdated,
    totals.overflows,
    totals.has_touched_others,
    keys.leaves_a_key_to_the_server,
    keys.falls_on_a_taken_day,
)


def objection(table: Table, write: Write) -> Refusal | None:
    return next((refusal for rule in _RULES for refusal in rule(table, write)), None)
