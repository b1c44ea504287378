"""What the spec alone shows of an operation: its effect, and whether a run may send it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache

from assay.api.options import Options
from assay.api.plan import Binding, Plan, Role, Step
from assay.api.plan.fields import is_name
from assay.api.plan.inputs import fields_of, is_password
from assay.api.plan.records import ENVELOPES, listing, sketch
from assay.api.plan.roles import CREATING, READING, last_words, stated_verb
from assay.api.plan.routes import Key, literals
from assay.api.plan.words import singular, squash
from assay.api.safety import wording, words
from assay.api.safety.rows import flatten, is_read_mark
from assay.api.safety.rules import Rule
from assay.api.state.resources import Resources, at_item, creates, key_binding, kind_of, updates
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


@dataclass(frozen=True)
class Forecast:
    """What a run will do with an operation. Single requests of one that is sent may still be withheld."""

    is_sent: bool
    why: str
    rule: Rule | None = None


class Verdicts:
    def __init__(self, options: Options, resources: Resources) -> None:
        self._options, self.resources = options, resources
        self._effects: dict[Step, Effect] = {}
        self._needs: dict[Step, Step | Rule | None] = {}
        self._rules: dict[tuple[Step, bool], Rule | None] = {}

    @classmethod
    def of(cls, plan: Plan, options: Options) -> "Verdicts":
        return cls(options, Resources(plan, options))

    @cached_property
    def nouns(self) -> frozenset[str]:
        """The kinds of resource that the API keeps."""
        return frozenset(
            word
            for step in self.resources.steps
            for word in map(singular, last_words(step.shape)[-1:])
            if step.operation.method == "GET"
        )

    def effect(self, step: Step) -> Effect:
        if step not in self._effects:
            self._effects[step] = self._effect(step)
        return self._effects[step]

    def _effect(self, step: Step) -> Effect:
        if step.role in (Role.SIGN_UP, Role.LOG_IN):
            return Effect.LOG_IN
        if step.role is Role.READ or step.operation.method in READING_METHODS:
            return Effect.READ if step.role is Role.READ and _is_read(self, step) else Effect.ACTION
        if creates(step) and (not step.keys or at_item(step) or self._adds_an_item(step)):
            return Effect.CREATE
        if step.role is Role.DELETE:
            return Effect.DELETE
        return Effect.UPDATE if updates(step) and _is_plain_update(step) else Effect.ACTION

    def _adds_an_item(self, step: Step) -> bool:
        """Below a key, a POST may as well be a deed. An item can be listed, read or deleted afterwards."""
        resources, home = self.resources, self.resources.home(step)
        beside = {other.operation.method for other in resources.at(step.shape)}
        findable = resources.removers[home.operation] or resources.readers[home.operation]
        noun = last_words(step.shape)[-1:]
        plural = bool(noun) and singular(noun[0]) != noun[0]
        listed = plural and ("GET" in beside or bool(resources.listers(step)))
        says_so = stated_verb(step.operation) in CREATING or "201" in step.operation.responses
        return bool(findable) or listed or (plural and ("DELETE" in beside or says_so))

    def rule(self, step: Step, *, own_account: bool = False) -> Rule | None:
        """What withholds it, if anything. `own_account`: it would act for an account that the run made."""
        if (step, own_account) not in self._rules:
            self._rules[step, own_account] = self._rule(step, own_account)
        return self._rules[step, own_account]

    def _rule(self, step: Step, own_account: bool) -> Rule | None:
        effect = self.effect(step)
        if self._options.read_only and effect is not Effect.READ and step.role is not Role.LOG_IN:
            return Rule.READ_ONLY
        if self._options.disposable or self.is_allowed(step) or effect in (Effect.READ, Effect.LOG_IN):
            return None
        if step.role is Role.END_SESSION:
            sessions = step.about_self or any(
                cue in "".join(last_words(step.shape)) for cue in ("out", "refresh")
            )
            return None if own_account and sessions else Rule.OWN_ACCOUNT
        is_own = step.about_self and own_account
        return next((rule for rule, breaks in RULES.items() if breaks(self, step, is_own)), None)

    def is_allowed(self, step: Step) -> bool:
        return step.operation.label in self._options.allow

    def reads(self, steps: Sequence[Step]) -> list[Step]:
        return [step for step in steps if self.effect(step) is Effect.READ]

    def stored_fields(self, creator: Step) -> frozenset[str]:
        """What the spec says that its resources hold."""
        resources = self.resources
        views = (creator, *resources.readers[creator.operation], *resources.listers(creator))
        return frozenset().union(*map(row_fields, views))

    def can_supply(self, binding: Binding) -> bool:
        """Whether any operation that makes or lists the kind of resource that this input names is sent."""
        sources = [self.resources.step_of[one] for one in binding.sources]
        alike = [source for source in sources if kind_of(source)[-1:] == kind_of(sources[0])[-1:]]
        return not all(self.rule(source, own_account=True) for source in alike)

    def own_keys(self, step: Step) -> list[Key]:
        """The keys of its path that must name resources of the run's, or new ones."""
        outer = step.keys if self.effect(step) is Effect.CREATE and not at_item(step) else step.keys[:-1]
        return [key for key in step.keys if not (key in outer and self.resources.is_scope(key))]

    def is_nested(self, step: Step) -> bool:
        """What it writes lies inside a resource of the run's, where it cannot be in anyone's way."""
        if self.effect(step) is Effect.CREATE and self.resources.escapes(step):
            return False
        return len(self.own_keys(step)) > at_item(step)

    def forecast(self, step: Step) -> Forecast:
        if not self._options.covers(step.operation):
            return Forecast(False, "the configuration leaves it out")
        if rule := self.rule(step):
            can_sign_up = any(other.role is Role.SIGN_UP for other in self.resources.steps)
            if can_sign_up and not self.rule(step, own_account=True):
                return Forecast(True, "it is sent only for an account that the run has made")
            return Forecast(False, rule.value, rule)
        lack = None if self._options.disposable or step.role is Role.READ else self._lack(step)
        if isinstance(lack, Step):
            why = f"it needs a resource of the run's, and {lack.operation.label} is withheld"
            return Forecast(False, why, Rule.NOT_OWNED)
        if lack:
            return Forecast(False, lack.value, lack)
        return Forecast(True, "`allow` lets it through" if self.is_allowed(step) else self.effect(step).value)

    def _lack(self, step: Step) -> Step | Rule | None:
        """Why the run can never own what it names: a withheld creator, or the lack of any."""
        if step not in self._needs:
            self._needs[step] = None  # for a cycle
            self._needs[step] = next(
                filter(None, (self._lack_of(step, b) for b in self._subjects(step))), None
            )
        return self._needs[step]

    def _subjects(self, step: Step) -> list[Binding]:
        may_choose = at_item(step) and step.operation.method in ("PUT", "POST") and not step.links
        keys = self.own_keys(step)[: -1 if may_choose else None]
        keyless = (
            step.subject if self.effect(step) is not Effect.CREATE and not self.is_allowed(step) else None
        )
        bindings = [key_binding(step, key) for key in keys] if step.keys else [keyless]
        pins = self._options.pins(step.operation)
        return [b for b in bindings if b and b.input.name not in pins and not b.input.schema.enum]

    def _lack_of(self, step: Step, binding: Binding) -> Step | Rule | None:
        sources = (self.resources.step_of[source] for source in binding.sources)
        makers = [source for source in sources if creates(source) and source is not step]
        if not makers:
            return Rule.NOT_OWNED
        return (
            None if any(not (self.rule(m, own_account=True) or self._lack(m)) for m in makers) else makers[0]
        )


def _is_read(verdicts: Verdicts, step: Step) -> bool:
    if any(acts(verdicts, step) for acts in (_is_named_as_a_deed, _has_a_way_to_spare, _takes_a_row, _mints)):
        return False
    if wording.says_it_acts(step.operation):
        return False
    return step.operation.method in READING_METHODS or _answers_with_rows(step)


def _is_named_as_a_deed(verdicts: Verdicts, step: Step) -> bool:
    says_it_reads = stated_verb(step.operation) in READING | {"check", "return"}
    ending = {singular(word) for word in last_words(step.shape)[:1]} - {"new"}
    as_verbs = {segment[0] for segment in literals(step.shape)}
    return bool(as_verbs & words.ALWAYS_ACTING or (ending & as_verbs & words.ACTING and not says_it_reads))


def _has_a_way_to_spare(verdicts: Verdicts, step: Step) -> bool:
    """A `peek` switch shows that it acts without one."""
    return any(squash(i.leaf) in words.SPARING and i.schema.get("default") is not True for i in step.fields)


def _takes_a_row(verdicts: Verdicts, step: Step) -> bool:
    """It answers with one row of the server's choosing, as GET /jobs/next does."""
    ending, answer = last_words(step.shape), step.operation.result_schema
    if ending[:1] == ("next",):
        return not step.lists
    if not ending or not answer or not words.PICKING.isdisjoint(ending):
        return False
    listers = [other for other in verdicts.resources.at(step.shape[:-1]) if _answers_with_rows(other)]
    is_asked_for = any(item.required and item.location != "path" for item in step.fields)
    fields = row_fields(step)
    return (
        not (_answers_with_rows(step) or is_asked_for)
        and "id" in fields
        and any(row_fields(s) == fields for s in listers)
    )


def _mints(verdicts: Verdicts, step: Step) -> bool:
    """It hands out a key or a token that no operation sets, so the server may make one on being asked."""
    is_set = any(other.role is not Role.READ for other in verdicts.resources.at(step.shape))
    is_minted = "".join(last_words(step.shape)[-1:]) in words.MINTED
    return is_minted and not is_set and not step.keys and not step.lists


@lru_cache(maxsize=4096)
def row_fields(step: Step) -> frozenset[str]:
    """The flat names of the fields that its documented answer gives one resource."""
    outline = sketch(step.operation.result_schema, 4)
    found = listing(outline, step.noun) if step.lists else None
    row = next(iter(found[1]), None) if found else outline
    return frozenset(flatten(row, step.noun)) if isinstance(row, dict) else frozenset()


def _described_fields(step: Step) -> Iterator[tuple[str, Schema]]:
    """The fields of its answer, and of the record that this may wrap."""
    outer = fields_of(step.operation.result_schema) if step.operation.result_schema else {}
    wrapped = (fields_of(field) for name, field in outer.items() if name in ENVELOPES)
    return (pair for fields in (outer, *wrapped) for pair in fields.items())


@lru_cache(maxsize=4096)
def read_mark_in(step: Step) -> str | None:
    """The field of its answer that records a row's having been read."""
    for name, field in _described_fields(step):
        has_read_state = squash(name) in ("state", "status") and not words.READ_STATES.isdisjoint(
            map(str, field.enum)
        )
        if is_read_mark(name) or has_read_state or wording.says_reading_changes_it(field.description):
            return name
    return None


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


def _tail(step: Step) -> list[str]:
    """The words of its path after its subject."""
    if step.links:
        return [singular(word) for word in step.keys[-1].noun]
    after = step.shape[len(step.keys[-1].item) :] if step.keys else step.shape[-1:]
    return [singular(word) for segment in literals(after) for word in segment]


def _path_words(step: Step) -> set[str]:
    segments = literals(step.shape)
    return {singular(word) for segment in segments for word in (*segment, "".join(segment))}


def _may_act(verdicts: Verdicts, step: Step, is_own: bool) -> bool:
    return step.role is Role.READ or step.operation.method in READING_METHODS


def _is_irreversible(verdicts: Verdicts, step: Step, is_own: bool) -> bool:
    effect = verdicts.effect(step)
    if effect is Effect.DELETE:
        return False
    last = next(reversed(literals(step.shape)), ()) if effect is Effect.CREATE else last_words(step.shape)
    # `payment_methods` and `deploy_keys` are resources; `payments` and `send_invoice` are deeds.
    is_resource = effect is Effect.CREATE and verdicts.resources.removers[step.operation]
    deeds = {singular(word) for word in (*last[-1:], *(() if is_resource else last[:1]))} - {"book", "ship"}
    return bool(deeds & words.IRREVERSIBLE) or wording.says_it_is_final(step.operation)


def _changes_your_account(verdicts: Verdicts, step: Step, is_own: bool) -> bool:
    if is_own:
        return False
    if verdicts.effect(step) is not Effect.CREATE:
        return step.about_self and not step.keys and not step.subject
    ending = {singular(word) for word in next(reversed(literals(step.shape)), ())}
    is_appointment = ending == {"session"} and any(i.required and is_name(i.leaf) for i in step.fields)
    if is_appointment and not step.about_self and not any(is_password(i.leaf) for i in step.fields):
        return False
    grants = _path_words(step) & words.CREDENTIALS and "user" not in ending
    return bool(
        grants and (step.about_self or (not step.keys and ending & {"token", "apikey", "session", "pat"}))
    )


def _destroys_others(verdicts: Verdicts, step: Step, is_own: bool) -> bool:
    if is_own or verdicts.is_nested(step):
        return False
    is_create = verdicts.effect(step) is Effect.CREATE
    starts_wreck = is_create and singular("".join(kind_of(step)[-1:])) in words.WRECKING
    return step.role is Role.WIPE or starts_wreck or _replaces_collection(verdicts, step)


def _replaces_collection(verdicts: Verdicts, step: Step) -> bool:
    operation, body = step.operation, step.operation.body_schema
    if at_item(step):
        return False
    puts_many = operation.method == "PUT" and body is not None and body.type == "array"
    replaces = puts_many or stated_verb(operation) in words.REPLACING
    is_stored = verdicts.effect(step) in (Effect.CREATE, Effect.UPDATE)
    return (is_stored and replaces) or wording.says_it_replaces_all(operation)


def _is_said_to_displace(verdicts: Verdicts, step: Step, is_own: bool) -> bool:
    """Inside a resource of the run's, the others that a description speaks of are the run's as well."""
    if is_own or verdicts.is_nested(step):
        return False
    operation, own_kind = step.operation, set(kind_of(step)[-1:])
    if verdicts.effect(step) is not Effect.CREATE:
        # "Updates an existing note" and "deletes all its comments" speak of the subject.
        return wording.says_it_changes_its_siblings(operation)
    listers = verdicts.resources.listers(step)
    texts = [one.operation.description for one in (step, *listers)]
    texts += [schema.description for schema in (operation.body_schema, operation.result_schema) if schema]
    computed = [field.description for _, field in _described_fields(step) if field.read_only]
    return (
        any(map(wording.says_it_depends_on_siblings, computed))
        or any(map(wording.says_it_has_room_for_few, texts))
        or wording.says_it_changes_others(operation, verdicts.nouns | own_kind)
        or (
            not at_item(step)
            and wording.says_it_displaces(operation, verdicts.nouns | own_kind | words.HOLDINGS)
        )
        or wording.says_it_acts_on(operation, verdicts.nouns - own_kind - _words_of_inputs(step))
    )


def _words_of_inputs(step: Step) -> set[str]:
    return _path_words(step).union(*(words.words_of(item.name) for item in step.fields))


def _has_no_subject(verdicts: Verdicts, step: Step, is_own: bool) -> bool:
    if is_own or step.keys or verdicts.effect(step) is Effect.CREATE:
        return False
    # An optional key beside other filters is one filter among them, and the write is to all that match.
    has_filters = step.operation.method == "DELETE" or any(item.location == "query" for item in step.fields)
    return not step.subject or (has_filters and not step.subject.input.required)


def _governs(verdicts: Verdicts, step: Step, is_own: bool) -> bool:
    effect, operation = verdicts.effect(step), step.operation
    if is_own:
        return False
    may_create = effect is Effect.CREATE or (at_item(step) and operation.method in ("PUT", "POST"))
    if may_create and not verdicts.is_nested(step) and not step.links:
        said = _path_words(step) | words.words_of(operation.summary) & {"global", "default"}
        switches_on = stated_verb(operation) in words.SWITCHING_ON
        if said & (words.GOVERNING | {"global", "default", "active", "current"}) or switches_on:
            return True
        return wording.says_it_affects_everyone(operation)
    among_own = len(verdicts.own_keys(step)) > 1 and not step.links
    takes_slot = not among_own and not (words.SLOTS | {"global"}).isdisjoint(_tail(step))
    return takes_slot or (effect is Effect.ACTION and wording.says_it_affects_everyone(operation))


def _is_undeletable(verdicts: Verdicts, step: Step, is_own: bool) -> bool:
    if verdicts.effect(step) is not Effect.CREATE or is_own or verdicts.is_nested(step):
        return False
    removers = verdicts.resources.removers[verdicts.resources.home(step).operation]
    return all(verdicts.rule(remover) for remover in removers)


def _is_unprovable(verdicts: Verdicts, step: Step, is_own: bool) -> bool:
    if verdicts.effect(step) is not Effect.CREATE or is_own or verdicts.is_nested(step) or at_item(step):
        return False
    resources = verdicts.resources
    home = resources.home(step)
    readable = verdicts.reads([*resources.readers[home.operation], *resources.listers(home)])
    return not readable and resources.is_counted(home)


def _is_unknown_action(verdicts: Verdicts, step: Step, is_own: bool) -> bool:
    if verdicts.effect(step) is not Effect.ACTION:
        return False
    tail, method = _tail(step), step.operation.method
    beside = {other.operation.method for other in verdicts.resources.at(step.shape)}
    if step.links:
        is_link = method == "PUT" or "DELETE" in beside
        return not (is_link and words.ACTING.isdisjoint(set(tail) - words.LOCAL_VERBS - {"block"}))
    subject = verdicts.resources.step_of[step.subject.producer] if step.subject else step
    nouns = {*kind_of(subject), *map(singular, subject.noun), *words.PARTS}
    rest = [word for word in tail if word not in nouns]
    if tail and set(rest) <= words.LOCAL_VERBS | words.SETTERS:
        return False
    # A part that can be read back or taken away again is set, where a deed is only done.
    is_part = {"GET", "DELETE"} <= beside or (method in ("PUT", "PATCH") and bool(beside & {"GET", "DELETE"}))
    return not (tail and is_part and words.ACTING.isdisjoint(tail) and bool(step.keys or is_own))


# Each says whether a write breaks the rule. The first that it breaks is named.
RULES: dict[Rule, Callable[[Verdicts, Step, bool], bool]] = {
    Rule.ACTING_READ: _may_act,
    Rule.IRREVERSIBLE: _is_irreversible,
    Rule.OWN_ACCOUNT: _changes_your_account,
    Rule.DESTRUCTIVE: _destroys_others,
    Rule.DISPLACES: _is_said_to_displace,
    Rule.NOT_OWNED: _has_no_subject,
    Rule.GOVERNS: _governs,
    Rule.UNDELETABLE: _is_undeletable,
    Rule.UNPROVABLE: _is_unprovable,
    Rule.UNKNOWN_ACTION: _is_unknown_action,
}
