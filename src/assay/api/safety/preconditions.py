"""The rules that need a read of the server, taken just before a write."""

import time
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any

from assay.api.plan import Step
from assay.api.plan.fields import is_id, is_name
from assay.api.safety import wording
from assay.api.safety.collisions import Census, collisions, could_identify, free_choices
from assay.api.safety.dependents import dependent_rows
from assay.api.safety.effects import Effect
from assay.api.safety.evidence import Evidence
from assay.api.safety.gate import Breach
from assay.api.safety.joins import chosen_rows, matched_rows, named_rows
from assay.api.safety.ownership import Witness
from assay.api.safety.proof import Standing
from assay.api.safety.rows import Flat, field_name, holding, is_key_name
from assay.api.safety.rules import Refusal, Rule
from assay.api.safety.siblings import Write, objection
from assay.api.safety.siblings.states import going_on
from assay.api.safety.wire import Outgoing, Value
from assay.api.state.resources import kind_of, removes
from assay.api.state.store import Instance

SHORTEST_NAME = 16  # characters, with the token and a serial


def _cannot_be_identified(evidence: Evidence, outgoing: Outgoing) -> Breach:
    """With no token only a complete list shows a row to be new, and with no read by id only one finds it."""
    if not outgoing.creates or outgoing.allowed or (outgoing.chooses_key and evidence.marks):
        return False
    resources, operation = evidence.gate.verdicts.resources, evidence.creator.operation
    if evidence.gate.is_nested(outgoing):
        if not evidence.marks and (resources.removers[operation] or resources.readers[operation]):
            evidence.read()
        return False
    if _holds_nothing(evidence, outgoing):
        return True
    if not evidence.marks and (room := _room_for_the_token(outgoing)):
        return Refusal(Rule.UNPROVABLE, [room.slot])
    if not evidence.marks:
        return _has_odd_text(outgoing) or not _is_listed_whole(evidence)
    if evidence.may_show_no_mark:
        evidence.read()
    return not (evidence.reader or not resources.is_counted(evidence.creator) or _has_an_end(evidence))


def _room_for_the_token(outgoing: Outgoing) -> Value | None:
    """A free text that it leaves out, and that it has not been made to."""
    for value in (value for value in outgoing.left_out if value.slot[0] == "body" and value.input):
        schema, is_bound = value.input and value.input.schema, value.slot in outgoing.step.bindings
        is_free = (
            schema and schema.type == "string" and not (schema.enum or schema.format or schema.get("pattern"))
        )
        has_room = schema and (schema.number("maxLength") or SHORTEST_NAME) >= SHORTEST_NAME
        is_undecided = outgoing.draft.template.edit(value.slot).include is None
        if is_free and has_room and is_undecided and not (is_bound or is_id(value.name) or value.default):
            return value
    return None


def _holds_nothing(evidence: Evidence, outgoing: Outgoing) -> bool:
    """Such a row cannot be told from another, at its id or after a kill."""
    could_hold_more = any(item.location == "body" for item in outgoing.step.fields)
    is_empty = not outgoing.values and not outgoing.draft.picks
    return is_empty and (could_hold_more or evidence.gate.verdicts.resources.is_counted(evidence.creator))


def _is_listed_whole(evidence: Evidence) -> bool:
    rows = evidence.read()
    return bool(rows and rows.complete and evidence.with_unlisted(evidence.census(rows)).exhaustive)


def _has_an_end(evidence: Evidence) -> bool:
    if not evidence.collection or evidence.collection.has_ended:
        return evidence.collection is not None
    rows = evidence.read()
    return bool(rows and rows.complete)


def _has_odd_text(outgoing: Outgoing) -> bool:
    """It has put out the token, and the server may turn it into anything."""
    mutated = outgoing.draft.template.mutated
    odd = (value for value in outgoing.values if mutated and value.slot == mutated[0])
    return any(isinstance(value.value, str) and is_key_name(value.name) for value in odd)


def _may_overwrite(evidence: Evidence, outgoing: Outgoing) -> Breach:
    if not _stores_among_others(evidence, outgoing):
        return False
    is_addressed = outgoing.chooses_key or not outgoing.creates
    overwrites = not is_addressed and _may_be_upsert(outgoing.step)
    kept, defaults = _kept(outgoing), {} if is_addressed else _defaults(outgoing)
    given = {n: v for n, v in evidence.ordinary.items() if not v.is_credential and kept.get(n) != v.value}
    if not (values := defaults | given):
        return False
    census = _census_for(evidence, values, is_update=bool(kept))
    values = {n: v for n, v in values.items() if not _is_vouched_for(outgoing, census, n, v)}
    named = is_addressed or (any(map(is_name, evidence.marks)) and not overwrites)
    if not (blamed := collisions(values, census, kept, named=named)):
        return False
    instead = free_choices(values, census, kept, named=named)
    return Refusal(Rule.MAY_OVERWRITE, list(instead) or blamed, instead=instead)


def _stores_among_others(evidence: Evidence, outgoing: Outgoing) -> bool:
    is_update = outgoing.effect is Effect.UPDATE and outgoing.draft.subject is not None
    is_apart = outgoing.step.links or evidence.gate.is_subject_nested(outgoing)
    return (outgoing.creates or is_update) and not is_apart


def _kept(outgoing: Outgoing) -> Flat:
    """What the subject of an update holds before it."""
    subject = None if outgoing.creates else outgoing.draft.subject
    return (
        {field_name(path, subject.kind): value for path, value in subject.fields.items()} if subject else {}
    )


def _census_for(evidence: Evidence, values: Mapping[str, Value], *, is_update: bool) -> Census:
    """The last one will do for values that several rows share, since those are no keys."""
    known = evidence.collection.census if evidence.collection else None
    census, identifying = evidence.census(known), [n for n, value in values.items() if could_identify(value)]
    rows = [*census.others, *census.own]
    if not known or is_update or any(len(list(holding(rows, n, values[n].value))) < 2 for n in identifying):
        census = evidence.census(evidence.read())
    return evidence.detailed(evidence.with_unlisted(census), identifying) if identifying else census


def _is_vouched_for(outgoing: Outgoing, census: Census, name: str, value: Value) -> bool:
    """The user answers for a pinned value, unless a row is seen to hold it and `allow` is not given."""
    is_held = any(holding(census.others, name, value.value))
    return outgoing.is_pinned(value.slot) and (outgoing.allowed or not is_held)


def _may_be_upsert(creator: Step) -> bool:
    """A create that may also answer 200 has found a row that was there."""
    return {"200", "201"} <= creator.operation.responses.keys() or wording.says_it_overwrites(
        creator.operation
    )


def _names_another_row(evidence: Evidence, outgoing: Outgoing) -> Breach:
    if outgoing.allowed or outgoing.effect is Effect.DELETE:
        return False
    taken = [source.value for source in outgoing.draft.request.sources]
    values = [*outgoing.unpinned, *(outgoing.left_out if outgoing.creates else ())]
    values = [v for v in values if v.value not in taken and not evidence.gate.names.marks(v.value)]
    lists = evidence.survey.other_lists(kind := kind_of(evidence.creator))
    matched = (
        () if evidence.gate.is_subject_nested(outgoing) else matched_rows("".join(kind[-1:]), values, lists)
    )
    return next(chain(named_rows(values, lists), matched), False)


def _displaces(evidence: Evidence, outgoing: Outgoing) -> Breach:
    is_apart = outgoing.step.links or evidence.gate.is_subject_nested(outgoing)
    if is_apart or outgoing.allowed or outgoing.effect is Effect.DELETE or not (table := evidence.table()):
        return False
    if outgoing.effect is Effect.ACTION and not outgoing.creates:
        running = going_on(table)
        return running is not None and Refusal(Rule.DISPLACES, why=str(running))
    kind, write = kind_of(evidence.creator), _as_write(evidence)
    limit = evidence.survey.limit_for(kind) if outgoing.creates else None
    if limit and len(table.rows) + len(evidence.gate.references.own(outgoing.step.operation)) >= limit[1]:
        why = f"`{limit[0]}` is {limit[1]}, and there are at least that many rows"
        return Refusal(Rule.DISPLACES, why=why)
    lists = evidence.survey.other_lists(kind)
    ties = chain(chosen_rows(table, write, lists), dependent_rows("".join(kind[-1:]), table, write, lists))
    return objection(table, write) or next(ties, False)


def _as_write(evidence: Evidence) -> Write:
    outgoing, step, kind = evidence.outgoing, evidence.outgoing.step, kind_of(evidence.creator)
    inputs = {field_name(i.path, kind): i for i in step.fields if i.path and i.location in ("body", "query")}
    is_whole = outgoing.creates or step.operation.method == "PUT"
    defaults = {n: d for n, i in inputs.items() if is_whole and (d := i.schema.get("default")) is not None}
    # What it takes from a resource of the run's is not among its fields, and is set all the same.
    taken = {field_name(v.slot[1], kind): v.value for v in outgoing.values if v.slot[1] and not v.in_array}
    values = defaults | taken | {name: value.value for name, value in evidence.fields.items()}
    members: dict[str, list[Any]] = {}
    for value in (value for value in outgoing.unpinned if value.in_array and value.slot[1]):
        members.setdefault(field_name(value.slot[1], kind), []).append(value.value)
    descriptions = evidence.gate.verdicts.descriptions
    known = (
        descriptions.settable(evidence.creator),
        descriptions.nouns,
        descriptions.actions(evidence.creator),
    )
    return Write(values, inputs, outgoing.creates, is_whole, _may_be_upsert(step), members, *known)


def _defaults(outgoing: Outgoing) -> dict[str, Value]:
    """What the server will put where the request gives nothing."""
    filled = (v for v in outgoing.left_out if v.slot[0] == "body" and type(v.value) in (str, int) and v.value)
    return {field_name(value.slot[1], ()): value for value in filled}


def _is_unproven(evidence: Evidence, outgoing: Outgoing) -> Breach:
    """A counted id may have passed to another record, so it is read before each write."""
    step, draft = outgoing.step, outgoing.draft
    for place in reversed(range(len(draft.picks))) if draft.picks else [-1]:
        instance = draft.picks[place].instance if draft.picks else draft.subject
        if not instance or not instance.owned or (outgoing.creates and not draft.picks):
            continue
        witness = evidence.ownership.witness(step, draft, place)
        if witness is None:
            return not outgoing.allowed
        is_deleted = instance is draft.subject and removes(step)
        evidence.witness = witness if instance is draft.subject else evidence.witness
        if witness.proof.lasting and not (is_deleted and not instance.inside_owned):
            continue
        if not _is_shown(evidence, witness):
            return True
        if witness.address and not step.links:
            break  # Its address holds those of its parents.
    return any(i.lost or _is_being_deleted(evidence, i) for i in _written(outgoing) if i.owned)


def _is_shown(evidence: Evidence, witness: Witness) -> bool:
    was_proven = witness.key in witness.instance.proven
    standing = witness.look(evidence.send).standing
    if standing is Standing.GONE and evidence.gate.names.marks(witness.key):
        return True  # Nothing else can be there, and the read may only lag.
    # What its id names in another table tells nothing of it. One inside a parent goes with that.
    readers = evidence.gate.verdicts.resources.readers[witness.instance.source]
    is_its_address = not witness.address or any(witness.address.step.shape == one.shape for one in readers)
    if (
        was_proven
        and (is_its_address or witness.instance.inside_owned)
        and standing in (Standing.GONE, Standing.REPLACED)
    ):
        evidence.undo.vanished(witness.instance, replaced=standing is Standing.REPLACED)
    return standing is Standing.OURS


def _written(outgoing: Outgoing) -> list[Instance]:
    return [*outgoing.draft.parents, *filter(None, [outgoing.draft.subject])]


def _is_being_deleted(evidence: Evidence, instance: Instance) -> bool:
    """A delete of it may have worked, and a read that lags would not show that its id is free."""
    since = evidence.undo.deleting.get(instance)
    is_recent = since is not None and time.time() < since + evidence.options.wait
    return is_recent and _is_counted(instance)


def _is_counted(instance: Instance) -> bool:
    return any(key.isdecimal() for key in instance.proven)


RULES: dict[Rule, Callable[[Evidence, Outgoing], Breach]] = {
    Rule.UNPROVABLE: _cannot_be_identified,
    Rule.FOREIGN_ID: _names_another_row,
    Rule.DISPLACES: _displaces,
    Rule.MAY_OVERWRITE: _may_overwrite,
    # Last, so that nothing stands between this read and the write.
    Rule.UNPROVEN: _is_unproven,
}
