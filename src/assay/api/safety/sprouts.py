"""The inputs out of whose names the server makes rows that outlast the resource."""

from assay.api.safety.evidence import Evidence
from assay.api.safety.rows import field_name
from assay.api.safety.survey import Survey
from assay.api.safety.wire import Value
from assay.api.state.names import Names
from assay.api.state.resources import kind_of
from assay.api.state.store import Instance
from assay.api.templates import Slot
from assay.openapi import Operation


class Sprouts:
    def __init__(self, names: Names, survey: Survey) -> None:
        self._names, self._survey = names, survey
        self._given: dict[Instance, dict[str, str]] = {}  # the new names that each was made with
        self._fields: dict[Operation, set[str]] = {}  # by creator

    def note_made(self, evidence: Evidence, made: Instance) -> None:
        self._given[made] = {name: str(one.value) for name, one in self._new_names(evidence)} | made.marks

    def are_left_by(self, deleted: Instance) -> bool:
        """Call it once the watch has read around the delete."""
        given = self._given.pop(deleted, deleted.marks)
        if fields := self._survey.remains(deleted.kind, given):
            # A trash keeps all of it. Out of a part, the server has made a row of another kind.
            self._fields[deleted.source] = fields if fields < given.keys() else set()
        return bool(fields)

    def inputs_at_fault(self, evidence: Evidence) -> list[Slot]:
        """Of an update. Creates are limited by their number."""
        fields = () if evidence.outgoing.creates else self._fields.get(evidence.creator.operation, ())
        return [value.slot for name, value in self._new_names(evidence) if name in fields] if fields else []

    def _new_names(self, evidence: Evidence) -> list[tuple[str, Value]]:
        """With the field of each, in arrays too."""
        outgoing, kind = evidence.outgoing, kind_of(evidence.creator)
        taken = [source.value for source in outgoing.draft.request.sources]
        names = (v for v in outgoing.values if self._names.marks(v.value) and v.value not in taken)
        return [(field_name(value.slot[1], kind), value) for value in names]
