"""Looking at a resource: by the read at its address, or else as a row of its list."""

from collections.abc import Container, Iterator

from assay.api.checks.context import Context, NotRun
from assay.api.checks.views import Page, View, id_field, is_about, own_names
from assay.api.plan import Role, Step
from assay.api.state.addressing import Target
from assay.api.state.learning import identity
from assay.api.state.resources import at_item, kind_of
from assay.api.state.store import Instance

MAX_LISTS = 2
MAX_READERS = 2  # Later ones are likely to be of another table.


def own_list(context: Context, creator: Step) -> Step | None:
    """The operation that lists just what this one adds to, with no filter that must be given."""
    depth = len(creator.keys) - at_item(creator)
    for lister in context.worked(context.resources.listers(creator)):
        known = context.progress[lister].success
        narrowed = known and any(where != "path" and path for where, path in known.draft.sent)
        whole = lister.shape in (creator.shape, creator.shape[:-1]) or lister.operation.method == "POST"
        if whole and len(lister.keys) == depth and not narrowed:
            return lister
    return None


def lists_of(context: Context, creator: Step) -> list[Step]:
    """Every operation that may list what this one makes, its own lists first."""
    alike = (s for s in context.reached(Role.READ) if s.lists and kind_of(s) == kind_of(creator))
    above = (s for s in alike if [k.item for k in s.keys] == [k.item for k in creator.keys[: len(s.keys)]])
    return list(dict.fromkeys([*context.worked(context.resources.listers(creator)), *above]))


def rows_of(context: Context, instance: Instance, but: Container[Step] = ()) -> Iterator[tuple[View, Target]]:
    """Its rows in the lists of its kind. An id may be that of another table, so they must show its name."""
    marks = own_names(instance, context.names)
    listers = [s for s in lists_of(context, context.resources.step_of[instance.source]) if s not in but]
    for lister in [s for s in listers if marks and len(s.keys) <= len(instance.parents)][:MAX_LISTS]:
        target = tuple(instance.parents[: len(lister.keys)])
        row = view_in(context, lister, target, instance)
        if row and any(str(row.record.get(name)).lower() == mark for name, mark in marks.items()):
            yield row, target


def read_beside(context: Context, step: Step) -> Step | None:
    """The GET at the same address as a write."""
    beside = context.worked(context.resources.at(step.shape))
    reads = (other for other in beside if other.role is Role.READ and other.operation.method == "GET")
    return next((other for other in reads if len(other.keys) == len(step.keys)), None)


def readers_of(context: Context, instance: Instance) -> list[Step]:
    readers = context.worked(context.resources.readers[instance.source])
    return [step for step in readers if step.keys or not step.lists][:MAX_READERS]


def read_parts(context: Context, instance: Instance) -> None:
    """Summaries and the like, which are worked out from it and may not expect it to be empty or zero."""
    below = (s for s in context.reached(Role.READ) if s.subject and not at_item(s) and s.keys)
    for step in (s for s in below if s.subject and s.subject.producer is instance.source):
        context.send(step, context.aim(step, instance))


def view_in(context: Context, step: Step, target: Target, instance: Instance | None) -> View | None:
    """Only if the answer is about this very resource."""
    exchange = context.answer(step, target)
    if instance is None:
        return View.of(exchange, step.noun)
    if exchange and (step.lists or isinstance(exchange.json, list)):
        page = Page.of(exchange, step.noun)
        row = page and page.find(instance, context.names)
        return row if row and row.key else None
    view = View.of(exchange, instance.kind)
    has_ids = (
        view and id_field(view.record, instance.kind) and identity(instance.fields, instance.kind) is not None
    )
    return view if view and (not has_ids or is_about(view.record, instance, context.names)) else None


class Viewer:
    """Keeps to the first way of looking that works, so that its views can be compared."""

    def __init__(
        self, context: Context, instance: Instance | None, first: tuple[Step, Target] | None = None
    ) -> None:
        self._context, self._instance = context, instance
        self._ways = [first] if first else []
        self._list: tuple[Step, Target] | None = None
        if instance:
            self._ways += [(step, context.aim(step, instance)) for step in readers_of(context, instance)]
            lister = own_list(context, context.resources.step_of[instance.source])
            is_findable = identity(instance.fields, instance.kind) is not None or own_names(
                instance, context.names
            )
            if lister and is_findable and len(lister.keys) == len(instance.parents):
                self._list = lister, tuple(instance.parents)
                self._ways.append(self._list)

    @classmethod
    def of_write(cls, context: Context, step: Step, target: Target) -> "Viewer":
        """Of what an update or a delete acts on."""
        beside, names_subject = read_beside(context, step), at_item(step) or not step.keys
        subject = target[-1] if target and names_subject else None
        return cls(context, subject, (beside, target) if beside and (step.keys or not subject) else None)

    @property
    def way(self) -> tuple[Step, Target] | None:
        return self._ways[0] if self._ways else None

    def look(self) -> View | None:
        for way in self._ways:
            if view := view_in(self._context, *way, self._instance):
                self._ways = [way]
                return view
        return None

    def row(self) -> View | None:
        return view_in(self._context, *self._list, self._instance) if self._list else None

    def need(self) -> View:
        if not (view := self.look()):
            raise NotRun("no operation shows the resource")
        return view
