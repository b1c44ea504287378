"""Which mutations of which inputs may be tried on an operation."""

from collections.abc import Iterator
from dataclasses import dataclass

from assay.api.checks.context import Context
from assay.api.generate.inclusion import far_reaching
from assay.api.generate.mutations import MUTATIONS, Mutation, mutations_of
from assay.api.plan import Input, Role, Step
from assay.api.plan.fields import is_id, is_name
from assay.api.plan.inputs import element
from assay.api.plan.words import squash
from assay.api.state.resources import creates, disrupts
from assay.openapi.model import is_json

LIKELY = 2  # the odds from which a mutation is tried on every input

_OF_WHOLE_BODY = ("torn", "null", "shape", "empty", "nested")


@dataclass(eq=False, slots=True)
class Trial:
    item: Input
    mutation: Mutation


def trials_of(context: Context, step: Step) -> Iterator[Trial]:
    operation, template = step.operation, context.template(step)
    may_fail_halfway = step.role in (Role.SIGN_UP, Role.DELETE) and context.options.guards(step)
    if may_fail_halfway or step.role in (Role.WIPE, Role.END_SESSION):
        return
    media = operation.bodies[template.media % len(operation.bodies)] if operation.bodies else None
    as_json = media is not None and is_json(media.type)
    if media and media.schema and as_json:
        body = Input("body", (), media.schema, True, "")
        is_held_back = context.options.guards(step)
        names = _OF_WHOLE_BODY[:1] if is_held_back else _OF_WHOLE_BODY
        yield from (Trial(body, MUTATIONS[name]) for name in names if MUTATIONS[name].applies(body.schema))
    for item in (item for item in step.fields if item.path):
        for mutation in mutations_of(item.schema):
            can_be_written = (item.location == "body" and as_json) or not mutation.body_only
            if can_be_written and _suits(context, step, item, mutation):
                yield Trial(item, mutation)


def _suits(context: Context, step: Step, item: Input, mutation: Mutation) -> bool:
    name, is_guarded = mutation.name, context.options.guards(step)
    if name == "torn":
        return False
    if item.location == "path":
        return _suits_key(step, item, mutation, is_guarded=is_guarded)
    if name == "unknown":
        return False
    if name == "missing":
        return item.required
    is_risky = step.role is not Role.READ and far_reaching(item.leaf) and is_guarded
    if name == "given":
        return not item.required and len(item.path) == 1 and not is_risky
    if step.role is Role.READ:
        return True
    is_a_name = is_name(item.leaf) or squash(item.leaf) in {squash(n) for key in step.keys for n in key.names}
    if is_risky or (is_a_name and not creates(step) and step.role is not Role.LOG_IN and is_guarded):
        return False  # A resource that took such a name could not be found again.
    return not is_guarded or _is_harmless(context, step, item, mutation, is_a_name=is_a_name)


def _suits_key(step: Step, item: Input, mutation: Mutation, *, is_guarded: bool) -> bool:
    """A write gets only keys that can be nobody's, and a parent's key only those."""
    if not step.keys or mutation.name in ("empty", "missing", "given"):
        return False
    is_last = item.leaf == (step.keys[-1].own or step.keys[-1].names[-1])
    if step.role is Role.READ and is_last:
        return True
    may_harm = is_guarded or step.role is Role.DELETE or disrupts(step)  # if the server overlooks the parent
    return mutation.keeps_name and (is_last or (mutation.odds >= LIKELY and not may_harm))


def _is_harmless(context: Context, step: Step, item: Input, mutation: Mutation, *, is_a_name: bool) -> bool:
    """On a shared server, what is made must stay recognisable and deletable, and no id may be another's."""
    refers = (item.location, item.path) in step.bindings or is_id(item.leaf)
    if mutation.poisons:
        return False
    if refers or element(item.schema).type == "object":
        # Some servers make the resource that an unknown name refers to.
        return mutation.name == "huge" or (mutation.name == "nul" and is_id(item.leaf))
    return not is_a_name or (
        mutation.keeps_name and mutation.name != "digits" and not _is_deleted_by_name(context, step)
    )


def _is_deleted_by_name(context: Context, creator: Step) -> bool:
    """Unless a delete has been seen to work by another key, the name may be needed for it."""
    deletions = (context.progress[step].success for step in context.resources.removers[creator.operation])
    keys = [pick.values for done in deletions if done for pick in done.draft.picks[-1:]]
    return any(context.names.token in str(values) for values in keys) or not keys
