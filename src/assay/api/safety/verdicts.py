"""Whether a run may send an operation, as far as the spec alone shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from assay.api.options import Options
from assay.api.plan import Binding, Plan, Role, Step
from assay.api.plan.fields import is_name
from assay.api.plan.inputs import is_password
from assay.api.plan.roles import last_words, stated_verb
from assay.api.plan.routes import Key, literals
from assay.api.plan.words import singular
from assay.api.safety import wording, words
from assay.api.safety.descriptions import Descriptions, quoted
from assay.api.safety.effects import READING_METHODS, Effect, effect_of, row_fields
from assay.api.safety.prose import Topic
from assay.api.safety.rules import Refusal, Rule
from assay.api.state.resources import Resources, at_item, creates, key_binding, kind_of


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
        self._refusals: dict[tuple[Step, bool], Refusal | None] = {}
        self._topics: dict[Step, Topic] = {}
        self.descriptions = Descriptions(resources)

    @classmethod
    def of(cls, plan: Plan, options: Options) -> "Verdicts":
        return cls(options, Resources(plan, options))

    def topic(self, step: Step) -> Topic:
        if step not in self._topics:
            # An action's subject has the same siblings as an update's.
            is_nested = self.is_nested(step) and (creates(step) or len(self.own_keys(step)) > 1)
            self._topics[step] = self.descriptions.topic(step, self.effect(step), is_nested=is_nested)
        return self._topics[step]

    def effect(self, step: Step) -> Effect:
        if step not in self._effects:
            self._effects[step] = effect_of(step, self.resources)
        return self._effects[step]

    def refusal(self, step: Step, *, own_account: bool = False) -> Refusal | None:
        """What withholds it, if anything. `own_account`: it would act for an account that the run made."""
        if (step, own_account) not in self._refusals:
            self._refusals[step, own_account] = self._refusal(step, own_account)
        return self._refusals[step, own_account]

    def _refusal(self, step: Step, own_account: bool) -> Refusal | None:
        effect = self.effect(step)
        if self._options.read_only and effect is not Effect.READ and step.role is not Role.LOG_IN:
            return Refusal(Rule.READ_ONLY)
        if self._options.disposable or self.is_allowed(step) or effect in (Effect.READ, Effect.LOG_IN):
            return None
        if step.role is Role.END_SESSION:
            ending = "".join(last_words(step.shape))
            is_of_a_session = step.about_self or "out" in ending or "refresh" in ending
            return None if own_account and is_of_a_session else Refusal(Rule.OWN_ACCOUNT)
        for rule, breaks in RULES.items():
            if breach := breaks(self, step, step.about_self and own_account):
                return Refusal(rule, why="" if breach is True else breach)
        return None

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
        return not all(self.refusal(source, own_account=True) for source in alike)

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
        if refusal := self.refusal(step):
            can_sign_up = any(other.role is Role.SIGN_UP for other in self.resources.steps)
            if can_sign_up and not self.refusal(step, own_account=True):
                return Forecast(True, "it is sent only for an account that the run has made")
            return Forecast(False, str(refusal), refusal.rule)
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
            None
            if any(not (self.refusal(m, own_account=True) or self._lack(m)) for m in makers)
            else makers[0]
        )


def _tail(step: Step) -> list[str]:
    """The words of its path after its subject."""
    if step.links:
        return [singular(word) for word in step.keys[-1].noun]
    after = step.shape[len(step.keys[-1].item) :] if step.keys else step.shape[-1:]
    return [singular(word) for segment in literals(after) for word in segment]


def _path_words(step: Step) -> set[str]:
    segments = literals(step.shape)
    return {singular(word) for segment in segments for word in (*segment, "".join(segment))}


def _may_act(verdicts: Verdicts, step: Step, is_own: bool) -> bool | str:
    if step.role is not Role.READ and step.operation.method not in READING_METHODS:
        return False
    operation = step.operation
    return quoted(operation.description or operation.summary) if wording.says_it_acts(operation) else True


def _is_irreversible(verdicts: Verdicts, step: Step, is_own: bool) -> bool | str:
    effect = verdicts.effect(step)
    if effect is Effect.DELETE:
        return False
    last = next(reversed(literals(step.shape)), ()) if effect is Effect.CREATE else last_words(step.shape)
    # `payment_methods` and `deploy_keys` are resources; `payments` and `send_invoice` are deeds.
    is_resource = effect is Effect.CREATE and verdicts.resources.removers[step.operation]
    deeds = {singular(word) for word in (*last[-1:], *(() if is_resource else last[:1]))} - {"book", "ship"}
    if said := deeds & words.IRREVERSIBLE:
        return f'its name says "{min(said)}"'
    return wording.says_it_is_final(step.operation)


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


def _is_said_to_displace(verdicts: Verdicts, step: Step, is_own: bool) -> bool | str:
    return not is_own and verdicts.descriptions.side_effect(step, verdicts.topic(step))


def _has_no_subject(verdicts: Verdicts, step: Step, is_own: bool) -> bool:
    if is_own or step.keys or verdicts.effect(step) is Effect.CREATE:
        return False
    # An optional key beside other filters is one filter among them, and the write is to all that match.
    has_filters = step.operation.method == "DELETE" or any(item.location == "query" for item in step.fields)
    return not step.subject or (has_filters and not step.subject.input.required)


def _governs(verdicts: Verdicts, step: Step, is_own: bool) -> bool | str:
    effect, operation = verdicts.effect(step), step.operation
    if is_own:
        return False
    may_create = effect is Effect.CREATE or (at_item(step) and operation.method in ("PUT", "POST"))
    if may_create and not verdicts.is_nested(step) and not step.links:
        said = _path_words(step) | words.words_of(operation.summary) & {"global", "default"}
        said &= words.GOVERNING | {"global", "default", "active", "current"}
        if said := said or {stated_verb(operation)} & words.SWITCHING_ON:
            return f'its name says "{min(said)}"'
        return wording.says_it_affects_everyone(operation)
    among_own = len(verdicts.own_keys(step)) > 1 and not step.links
    takes_slot = not among_own and not (words.SLOTS | {"global"}).isdisjoint(_tail(step))
    return takes_slot or (effect is Effect.ACTION and wording.says_it_affects_everyone(operation))


def _is_undeletable(verdicts: Verdicts, step: Step, is_own: bool) -> bool | str:
    if verdicts.effect(step) is not Effect.CREATE or is_own or verdicts.is_nested(step):
        return False
    removers = verdicts.resources.removers[verdicts.resources.home(step).operation]
    return all(map(verdicts.refusal, removers)) and (
        not removers or f"{removers[0].operation.label} is withheld"
    )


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


# Each says whether a write breaks the rule, and perhaps what shows it. The first that it breaks is named.
RULES: dict[Rule, Callable[[Verdicts, Step, bool], bool | str]] = {
    Rule.ACTING_READ: _may_act,
    Rule.IRREVERSIBLE: _is_irreversible,
    Rule.OWN_ACCOUNT: _changes_your_account,
    Rule.DESTRUCTIVE: _destroys_others,
    Rule.NOT_OWNED: _has_no_subject,
    Rule.GOVERNS: _governs,
    Rule.UNDELETABLE: _is_undeletable,
    Rule.UNPROVABLE: _is_unprovable,
    Rule.UNKNOWN_ACTION: _is_unknown_action,
    Rule.DISPLACES: _is_said_to_displace,
}
