"""What is deleted is gone: a resource, a link between two, or a part of one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from assay.api.checks.context import Context, NotRun, Probe, collection_of
from assay.api.checks.subjects import empties, primer_of
from assay.api.checks.viewer import own_list, read_beside, readers_of, rows_of, view_in
from assay.api.checks.views import Page, View
from assay.api.http.exchange import Exchange
from assay.api.http.references import sent
from assay.api.oracles.faults import Fault
from assay.api.oracles.record_expectations import Changed
from assay.api.plan import Role, Step
from assay.api.state.addressing import Target
from assay.api.state.resources import at_item, removes
from assay.api.state.store import Instance
from assay.api.templates import Template

CHECK = "deleted_is_gone"
MAX_LINGERING = 3  # that are read, since one may have been updated after its create


@dataclass(frozen=True)
class Witness:
    """A read that shows something to be there."""

    step: Step
    target: Target
    expect: Changed

    @classmethod
    def of(cls, context: Context, view: View, target: Target) -> "Witness":
        step = context.resources.step_of[view.exchange.operation]
        return cls(step, target, Changed(view.path, view.exchange, view.where))

    def unchanged(self, context: Context) -> Exchange | None:
        """The answer, if it shows what it showed before."""
        read = context.answer(self.step, self.target)
        return read if read and self.expect.check(read).outcome == "failed" else None


class Deletion(NamedTuple):
    target: Target
    template: Template
    witnesses: list[Witness]


def probes(context: Context) -> Iterator[Probe]:
    for step in context.reached(Role.DELETE):
        if removes(step) or read_beside(context, step) or _list_above(context, step):
            yield Probe(CHECK, step, partial(_check_delete, context, step), collection_of(step))


def prepare(context: Context, step: Step) -> Deletion:
    """Something for this operation to delete, and the reads that show it. Raises NotRun."""
    if not removes(step):
        spare = context.spare(step) if empties(context, step) else None
        return _prime(context, step, spare or context.target(step))
    spare = context.spare(step)
    if not spare or not spare[-1]:
        raise context.no_spare(step)
    return Deletion(spare, context.template(step), witnesses_of(context, step, spare, spare[-1]))


def witnesses_of(context: Context, step: Step, target: Target, instance: Instance) -> list[Witness]:
    """A read elsewhere counts only if there is none at the delete's address: it may take just a link away."""
    beside, above = read_beside(context, step) if at_item(step) else None, _list_above(context, step)
    ways = [(beside, target)] if beside else []
    if not beside and not above:
        ways += [(reader, context.aim(reader, instance)) for reader in readers_of(context, instance)[:1]]
    lister = own_list(context, context.resources.step_of[instance.source])
    if above:
        ways.append((above, target[:-1]))
    elif lister and len(lister.keys) == len(instance.parents):
        ways.append((lister, tuple(instance.parents)))
    views = ((view_in(context, reader, aim, instance), aim) for reader, aim in ways)
    return [Witness.of(context, view, aim) for view, aim in views if view]


def _witnesses_elsewhere(context: Context, instance: Instance, known: list[Witness]) -> list[Witness]:
    asked = {witness.step for witness in known}
    return [Witness.of(context, row, target) for row, target in rows_of(context, instance, asked)]


def _list_above(context: Context, step: Step) -> Step | None:
    above = context.worked(context.resources.at(step.shape[:-1])) if at_item(step) else []
    return next((s for s in above if s.operation.method == "GET" and len(s.keys) == len(step.keys) - 1), None)


def _prime(context: Context, step: Step, target: Target) -> Deletion:
    primer, reader, template = primer_of(context, step), read_beside(context, step), context.template(step)
    before = context.answer(reader, target) if reader else None
    primed = context.send(primer, target) if primer else None
    # A delete that picks among a list by its inputs must be given those of the write.
    draft = context.draft(step, target)
    picking = [slot for slot in draft.sent if slot[0] in ("query", "body") and slot[1]] if draft else []
    for slot in picking:
        if (
            not primed
            or not primed.exchange
            or not primed.ok
            or slot[0] != "body"
            or slot not in primed.draft.sent
        ):
            return Deletion(target, context.template(step), [])
        template = template.with_value(slot, sent(primed.exchange, *slot[1]))
    if reader and before:
        after = context.answer(reader, target) if primed and primed.ok else before
        is_vague = bool(step.operation.bodies) and not picking
        if after and after.ok and not is_vague and _shows_something(step, before, after):
            return Deletion(target, template, [Witness(reader, target, Changed((), after))])
    lister = _list_above(context, step)
    row = view_in(context, lister, target[:-1], target[-1]) if lister and target[-1] else None
    return Deletion(target, template, [Witness.of(context, row, target[:-1])] if row else [])


def _shows_something(step: Step, before: Exchange, after: Exchange) -> bool:
    """A read may answer 200 for a link that is not there."""
    if not after.content:
        return True
    page = Page.of(after, step.noun)
    if page and not at_item(step):
        return bool(page.items)
    return (before.status, before.content) != (after.status, after.content)


def _check_delete(context: Context, step: Step) -> None:
    if any(_has_lingered(context, step, *pair) for pair in context.cleanup.lingering(step)[:MAX_LINGERING]):
        return
    target, template, witnesses = prepare(context, step)
    subject = target[-1] if removes(step) else None
    if not witnesses:
        context.discard(subject)
        raise NotRun("no operation shows what it deletes")
    if subject and step in context.resources.removers[subject.source][:1]:
        witnesses += _witnesses_elsewhere(context, subject, witnesses)
    deletion = context.need(step, target, template).exchange
    assert deletion
    if deletion.status == 202:
        raise NotRun("it only accepts the delete, for later")
    _judge(context, step, deletion, witnesses, subject)


def _has_lingered(context: Context, step: Step, instance: Instance, deletion: Exchange) -> bool:
    """On a shared server, no more is made of a kind that outlives its delete, so no spare can show that."""
    reader, created = read_beside(context, step), View.of(instance.exchange, instance.kind)
    if not reader or not created or not deletion.ok or deletion.status == 202:
        return False
    witness = Witness(reader, context.aim(reader, instance), Changed(created.path, instance.exchange))
    if not witness.unchanged(context):
        return False
    _judge(context, step, deletion, [witness], None)
    return True


def _judge(
    context: Context, step: Step, deletion: Exchange, witnesses: list[Witness], subject: Instance | None
) -> None:
    label, is_marked = step.operation.label, False
    for witness in witnesses:
        read = context.answer(witness.step, witness.target)
        if not read or context.judge(CHECK, step, witness.expect, read).outcome != "failed":
            # What is kept with a mark may stay in a list whose rows do not show that mark.
            is_marked |= bool(read and read.ok and witness is witnesses[0] and not witness.expect.where)
            continue
        is_first, shown_by = witness is witnesses[0], read.operation.label
        fault = Fault(
            CHECK,
            "warning" if is_marked else "bug",
            label,
            f"{label} does not delete" if is_first else f"What {label} deletes stays in {shown_by}",
            f"It answered {deletion.status}, but {shown_by} still gives it, unchanged.",
            read,
            step.operation.node,
            earlier=[witness.expect.before, deletion],
            expect=witness.expect,
            culprit=step.operation,
            severity="high",
        )
        if subject and is_first:
            context.cleanup.survived(subject, f"{label} answered {deletion.status}, but it is still there")
        context.report(fault)
        return
