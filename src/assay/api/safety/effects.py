"""What the spec shows that an operation does: read, create, update, delete or something else."""

from enum import Enum
from functools import lru_cache
from itertools import chain

from assay.api.plan import Role, Step
from assay.api.plan.inputs import element, fields_of
from assay.api.plan.records import ENVELOPES, listing, sketch
from assay.api.plan.roles import CREATING, READING, last_words, stated_verb
from assay.api.plan.routes import literals
from assay.api.plan.words import singular, squash
from assay.api.safety import wording, words
from assay.api.safety.rows import flatten, is_read_mark, is_read_state
from assay.api.state.resources import Resources, at_item, creates, updates
from assay.openapi import Schema

READING_METHODS = ("GET", "HEAD", "QUERY", "OPTIONS", "TRACE")


class Effect(Enum):
    """Each with the condition on which a run sends it."""

    READ = "it reads"
    LOG_IN = "it signs up or logs in, as configured or for an account of the run's"
    CREATE = "it adds one resource, under keys that are free, which the run deletes again"
    UPDATE = "it changes only a resource that a read proves to be the run's"
    DELETE = "it deletes only what a read proves to be the run's"
    ACTION = "it acts only on a resource that a read proves to be the run's"


def effect_of(step: Step, resources: Resources) -> Effect:
    if step.role in (Role.SIGN_UP, Role.LOG_IN):
        return Effect.LOG_IN
    if step.role is Role.READ or step.operation.method in READING_METHODS:
        return Effect.READ if step.role is Role.READ and _is_read(resources, step) else Effect.ACTION
    if creates(step) and (not step.keys or at_item(step) or _adds_an_item(resources, step)):
        return Effect.CREATE
    if step.role is Role.DELETE:
        return Effect.DELETE
    return Effect.UPDATE if updates(step) and _is_plain_update(step) else Effect.ACTION


def _adds_an_item(resources: Resources, step: Step) -> bool:
    """Below a key, a POST may as well be a deed. An item can be listed, read or deleted afterwards."""
    home = resources.home(step)
    beside = {other.operation.method for other in resources.at(step.shape)}
    findable = resources.removers[home.operation] or resources.readers[home.operation]
    noun = last_words(step.shape)[-1:]
    plural = bool(noun) and singular(noun[0]) != noun[0]
    listed = plural and ("GET" in beside or bool(resources.listers(step)))
    says_so = stated_verb(step.operation) in CREATING or "201" in step.operation.responses
    return bool(findable) or listed or (plural and ("DELETE" in beside or says_so))


def _is_read(resources: Resources, step: Step) -> bool:
    if any(
        acts(resources, step)
        for acts in (_is_named_as_a_deed, _has_a_way_to_spare, _takes_a_row, _mints, _marks_its_rows)
    ):
        return False
    if wording.says_it_acts(step.operation):
        return False
    return step.operation.method in READING_METHODS or _answers_with_rows(step)


def _is_named_as_a_deed(resources: Resources, step: Step) -> bool:
    says_it_reads = stated_verb(step.operation) in READING | {"check", "return"}
    ending = {singular(word) for word in last_words(step.shape)[:1]} - {"new"}
    as_verbs = {segment[0] for segment in literals(step.shape)}
    return bool(as_verbs & words.ALWAYS_ACTING or (ending & as_verbs & words.ACTING and not says_it_reads))


def _has_a_way_to_spare(resources: Resources, step: Step) -> bool:
    """A `peek` switch shows that it acts without one."""
    return any(squash(i.leaf) in words.SPARING and i.schema.get("default") is not True for i in step.fields)


def _takes_a_row(resources: Resources, step: Step) -> bool:
    """It answers with one row of the server's choosing, as GET /jobs/next does."""
    ending, answer = last_words(step.shape), step.operation.result_schema
    if ending[:1] == ("next",):
        return not step.lists
    if not ending or not answer or not words.PICKING.isdisjoint(ending):
        return False
    listers = [other for other in resources.at(step.shape[:-1]) if _answers_with_rows(other)]
    is_asked_for = any(item.required and item.location != "path" for item in step.fields)
    fields = row_fields(step)
    return (
        not (_answers_with_rows(step) or is_asked_for)
        and "id" in fields
        and any(row_fields(s) == fields for s in listers)
    )


def _mints(resources: Resources, step: Step) -> bool:
    """It hands out a key or a token that no operation sets, so the server may make one on being asked."""
    is_set = any(other.role is not Role.READ for other in resources.at(step.shape))
    is_minted = "".join(last_words(step.shape)[-1:]) in words.MINTED
    return is_minted and not is_set and not step.keys and not step.lists


def _marks_its_rows(resources: Resources, step: Step) -> bool:
    fields = described_fields(step) if step.lists else ()
    return any(wording.says_listing_changes_it(field.description) for _, field in fields)


@lru_cache(maxsize=4096)
def row_fields(step: Step) -> frozenset[str]:
    """The flat names of the fields that its documented answer gives one resource."""
    outline = sketch(step.operation.result_schema, 4)
    found = listing(outline, step.noun) if step.lists else None
    row = next(iter(found[1]), None) if found else outline
    return frozenset(flatten(row, step.noun)) if isinstance(row, dict) else frozenset()


@lru_cache(maxsize=4096)
def row_schemas(step: Step) -> list[Schema]:
    """That of its answer, and of the record or the rows that this may wrap."""
    if not (answer := step.operation.result_schema):
        return []
    outer = fields_of(element(answer))
    is_page = step.lists and answer.type != "array"
    inner = [f for name, f in outer.items() if name in ENVELOPES or (is_page and f.type == "array")]
    return [element(answer), *map(element, inner)]


def described_fields(step: Step) -> list[tuple[str, Schema]]:
    return [pair for schema in row_schemas(step) for pair in fields_of(schema).items()]


@lru_cache(maxsize=4096)
def read_mark_in(step: Step) -> str | None:
    """The field of its answer that records a row's having been read."""
    for name, field in described_fields(step):
        has_read_state = any(is_read_state(name, state) for state in field.enum)
        if is_read_mark(name) or has_read_state or wording.speaks_of_reading(field.description):
            return name
    described = (schema for schema in row_schemas(step) if wording.speaks_of_reading(schema.description))
    return next((schema.name or "its description" for schema in described), None)


def keeps_deleted_rows(remover: Step, resources: Resources) -> bool:
    """Its description, a way back or a field of its rows says that it only hides them."""
    actions = (last_words(step.shape) for step in resources.steps if step.shape[:-1] == remover.shape)
    names = chain(*actions, *map(row_fields, resources.at(remover.shape)))
    has_a_trace = any(words.words_of(name) & words.TRASH for name in names if "." not in name)
    return at_item(remover) and (has_a_trace or wording.says_it_only_hides(remover.operation))


def _answers_with_rows(step: Step) -> bool:
    """Its documented answer is a list or a count."""
    schema = step.operation.result_schema
    if schema is None:
        return False
    outline = sketch(schema, 2)
    counts = [field for field in (*fields_of(schema).values(), schema.additional) if field]
    is_count = schema.type == "integer" or (bool(counts) and all(field.type == "integer" for field in counts))
    return is_count or listing(outline, step.noun) is not None


def _is_plain_update(step: Step) -> bool:
    operation, ending = step.operation, last_words(step.shape)
    if not step.keys and operation.method == "POST":
        return not {"update", "edit"}.isdisjoint(ending)
    if not step.keys:
        return words.ACTING.isdisjoint(set(ending) - {"update", "edit"})
    usual = words.SETTERS | words.LOCAL_VERBS | CREATING | {"change", "put", "replace", "upsert", "write"}
    return stated_verb(operation) not in words.ACTING - usual
