"""Filling lists with items that differ in each field, since equal ones satisfy any filter and any order."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from assay.api.checks.context import PASSING, Context, Probe
from assay.api.checks.settings import Choices, Setting, applied, choices, hinders, leaf_inputs
from assay.api.checks.viewer import lists_of
from assay.api.http.exchange import Exchange
from assay.api.plan import Input, Role, Step
from assay.api.plan.fields import is_id
from assay.api.plan.inputs import element
from assay.api.plan.words import canonical, split
from assay.api.state.addressing import Target
from assay.api.state.names import RUN_NAME
from assay.api.state.resources import at_item, disrupts, kind_of
from assay.api.state.store import Instance

SIZE = 5  # of a list that has inputs
FEWEST = 3  # of any other
FEWEST_NEW = 4
MAX_LINKS = 3
MAX_TARGETS = 4  # among which the fullest is sought


@dataclass
class Population:
    target: Target
    creator: Step | None = None
    members: list[Instance] = field(default_factory=list)  # that `creator` made under the target
    requests: list[Exchange] = field(default_factory=list)  # that filled it


class Populations:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._of: dict[Step, Population] = {}
        self._filled: set[tuple[Step, Target]] = set()

    def of(self, lister: Step) -> Population:
        known = self._of.get(lister)
        if known and all(one is None or one.usable for one in known.target):
            return known
        return Population(self._context.target(lister))

    def target(self, step: Step) -> Target:
        return self.of(step).target

    def listers(self) -> list[Step]:
        """Those that the run can fill come first."""
        listers = [step for step in self._context.reached(Role.READ) if step.lists]
        return sorted(listers, key=lambda step: not self._creator(step))

    def probes(self) -> Iterator[Probe]:
        for lister in self.listers():
            check = "created_is_listed" if self._creator(lister) else None
            yield Probe(check, lister, partial(self._fill, lister), {kind_of(lister)})

    def _creator(self, lister: Step) -> Step | None:
        creators = self._context.worked(self._context.resources.creators(lister))
        fitting = (
            s for s in creators if s.role is Role.CREATE and len(s.keys) - at_item(s) == len(lister.keys)
        )
        # A list of all pets is filled by the create of one owner's pets.
        nested = (
            s for s in self._context.reached(Role.CREATE) if not lister.keys and kind_of(s) == kind_of(lister)
        )
        return next(fitting, None) or next(nested, None)

    def _fill(self, lister: Step) -> None:
        context = self._context
        if not (creator := self._creator(lister)):
            population = self._of[lister] = Population(self._fullest(lister))
            self._link(lister, population)
            return
        made = [i for i in context.store.of([creator.operation]) if i.template and not i.maker]
        depth = len(creator.keys) - at_item(creator)
        homes = [tuple(i.parents) for i in made if len(i.parents) == depth]
        target = max(homes, key=homes.count) if homes else context.target(creator)[:depth]
        members = [one for one in made if tuple(one.parents) == target]
        population = self._of[lister] = Population(target[: len(lister.keys)], creator, members)
        if (creator, target) not in self._filled:
            self._filled.add((creator, target))
            has_inputs = any(leaf_inputs(context, other) for other in lists_of(context, creator))
            count = max(FEWEST_NEW, SIZE - len(members)) if has_inputs else max(1, FEWEST - len(members))
            members += self._make(creator, (*target, None) if at_item(creator) else target, count)
        population.requests = [one.exchange for one in members[-SIZE:]]

    def _make(self, creator: Step, target: Target, count: int) -> Iterator[Instance]:
        """In shuffled order, so that the order of making is not the order of any field."""
        context, base = self._context, self._context.template(creator)
        options = choices(context, creator, target, self._telling(creator))
        random, drafts = context.random(creator.operation.label), []
        for number in range(count):
            drafts.append(context.draft(creator, target, applied(base, _varied(options, number))))
        order = list(range(count))
        while count > 2 and order in (sorted(order), sorted(order, reverse=True)):
            random.shuffle(order)
        for draft in (drafts[number] for number in order):
            attempt = context.attempt(creator, draft) if draft else None
            if not (attempt and attempt.made) and not (attempt := context.make(creator, target)):
                return
            if attempt.made and attempt.made.owned:
                attempt.made.merit = 0  # It stays to the end.
                yield attempt.made

    def _telling(self, creator: Step) -> list[Input]:
        """The fields that its lists are filtered or sorted by, and the numbers and choices it needs."""
        asked = {
            word
            for lister in lists_of(self._context, creator)
            for item in leaf_inputs(self._context, lister)
            for text in (*item.path, *element(item.schema).enum)
            for word in canonical(split(str(text)))
        } - {"id"}
        return [
            item
            for item in leaf_inputs(self._context, creator)
            if item.location == "body" and len(item.path) < 3
            if _is_asked_for(item, asked) or _is_needed_choice(creator, item)
        ]

    def _fullest(self, lister: Step) -> Target:
        context = self._context
        targets = [context.target(lister), *(t for t in context.addresses.targets(lister) if all(t))]
        sizes: dict[Target, int] = {}
        for target in list(dict.fromkeys(targets))[:MAX_TARGETS] if lister.keys else ():
            page = context.page(lister, target)
            sizes[target] = len(page.items) if page else -1
            if sizes[target] >= FEWEST:
                break
        return max(sizes, key=sizes.__getitem__, default=targets[0])

    def _link(self, lister: Step, population: Population) -> None:
        """A list of members or followers is filled with resources that the run has already."""
        context = self._context
        below = context.worked(context.resources.at((*lister.shape, "{}")))
        for linker in [s for s in below if s.links and s.role is Role.CHANGE and not disrupts(s)][:1]:
            near = [one for one in population.target if one]
            others = [
                t[-1]
                for t in context.addresses.targets(linker, near=near)
                if t[-1] and t[-1].owned and t[-1].merit > PASSING / 2
            ]
            for other in list(dict.fromkeys(others))[:MAX_LINKS]:
                attempt = context.send(linker, (*population.target, other))
                population.requests += (
                    [attempt.exchange] if attempt and attempt.exchange and attempt.ok else []
                )


def _is_asked_for(item: Input, asked: set[str]) -> bool:
    """By any word, since `due_before` looks at `due_date`, and `min_price` at `price_cents`."""
    words = canonical(split(item.leaf))
    is_quantity = item.schema.type in ("integer", "number") or item.schema.format in ("date", "date-time")
    return set(words) - {"id", "is"} <= asked or (
        is_quantity and not is_id(item.leaf) and not asked.isdisjoint(words[:1])
    )


def _is_needed_choice(creator: Step, item: Input) -> bool:
    is_free = (item.location, item.path) not in creator.bindings
    return item.required and is_free and bool(item.schema.enum or item.schema.type in ("integer", "number"))


def _is_new_word(one: Setting) -> bool:
    is_word = isinstance(one.value, str) and one.value.isalpha() and bool(RUN_NAME.search(one.value))
    return is_word and one.choice is not None and not one.refers


def _varied(options: Choices, number: int) -> Iterator[Setting]:
    for item, known in options.items():
        if _is_new_word(known[0]):
            yield known[0]  # It is another each time, and every collation sorts it alike.
        elif item.required or not hinders(known[0]):
            yield known[number % len(known)]
        elif number == 0:
            # One item leaves the usual state. A list often hides those by default.
            yield known[0] if item.schema.type == "boolean" else known[-1]
