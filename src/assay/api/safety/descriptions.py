"""Where a spec may tell of a write's effect on other rows: not only in the operation's own description."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from assay.api.plan import Role, Step
from assay.api.plan.fields import is_id, last_word
from assay.api.plan.model import ENFORCED_FROM
from assay.api.plan.roles import last_words
from assay.api.plan.routes import literals
from assay.api.plan.words import singular, squash, stem
from assay.api.safety import prose, words
from assay.api.safety.effects import Effect, described_fields, row_schemas
from assay.api.safety.prose import Topic
from assay.api.safety.rows import field_name, is_tally
from assay.api.safety.wording import sentences
from assay.api.state.resources import Resources, creates, kind_of
from assay.deferred import regex
from assay.openapi import Schema

MAX_QUOTED = 120

_NEW_ROWS = regex(
    r"\b(?:new|newer|next|when|whenever|each|every|\w+ing an?|created|added|number of|how many)\b",
    re.IGNORECASE,
)
_REMOVALS = regex(r"delet|remov|prun|purg|clean|drop|collect|discard", re.IGNORECASE)


class Descriptions:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    @cached_property
    def nouns(self) -> frozenset[str]:
        """The kinds of resource that the API keeps."""
        reads = (step for step in self._resources.steps if step.role is Role.READ)
        return frozenset(singular(word) for step in reads for word in last_words(step.shape)[-1:])

    @cached_property
    def _inputs(self) -> dict[str, set[str]]:
        """For each kind, the squashed names of what any write to it can set, or is named after."""
        found: dict[str, set[str]] = defaultdict(set)
        for step in (step for step in self._resources.steps if step.role is not Role.READ):
            names = {squash(item.leaf) for item in step.fields} | set(last_words(step.shape))
            for noun in _path_words(step) | set(kind_of(step)):
                found[noun] |= names
        return found

    def settable(self, step: Step) -> set[str]:
        """The squashed names of the fields of its kind that a client can set."""
        return self._inputs["".join(kind_of(step)[-1:])]

    def actions(self, creator: Step) -> frozenset[str]:
        """The stems of the verbs that stand below the addresses of its resources."""
        return self._actions.get("".join(kind_of(creator)[-1:]), frozenset())

    @cached_property
    def _actions(self) -> dict[str, frozenset[str]]:
        found: dict[str, frozenset[str]] = defaultdict(frozenset)
        for step in (step for step in self._resources.steps if step.keys and step.role is not Role.READ):
            found[singular("".join(step.keys[-1].noun[-1:]))] |= set(map(stem, last_words(step.shape)))
        return found

    def kept(self, lister: Step) -> set[str]:
        """The flat names of the fields that the server alone sets. If no client makes its rows, few are."""
        is_made, settable = bool(self._resources.creators(lister)), self.settable(lister)
        fields = described_fields(lister)
        kept = (n for n, field in fields if field.read_only or (is_made and squash(n) not in settable))
        return {field_name((name,), ()) for name in kept}

    def chosen(self, lister: Step) -> set[str]:
        """The words for what a client refers its rows to: in a path, or by an input."""
        creators = self._resources.creators(lister)
        inputs = {singular(re.sub("(?:id|name|slug|key|code)s?$", "", n)) for n in self.settable(lister)}
        return inputs.union(*map(_path_words, creators))

    def topic(self, step: Step, effect: Effect, *, is_nested: bool) -> Topic:
        subject = self._resources.step_of[step.subject.producer] if step.subject else step
        own = frozenset(
            {*kind_of(step), *map(singular, step.noun), *(() if creates(step) else kind_of(subject))}
        )
        fields = frozenset().union(*(words.words_of(item.leaf) for item in step.fields))
        kinds = self.nouns - own - self._supplied(step) - words.OWN_PARTS - words.PEOPLE
        return Topic(own, fields | _path_words(step), kinds, effect, is_nested)

    def _supplied(self, step: Step) -> set[str]:
        """The kinds of which each request names a resource, which must then be the run's."""
        bound = (b for b in step.inputs if b.input.required and b.confidence >= ENFORCED_FROM)
        sources = (self._resources.step_of[binding.producer] for binding in bound)
        return _path_words(step).union(*(kind_of(source) for source in sources if creates(source)))

    def side_effect(self, step: Step, topic: Topic) -> str:
        """What the spec says that may mean one. Nothing, if all that it says is known to be harmless."""
        operation = step.operation
        said = [
            sentence
            for text in (operation.summary, operation.description)
            for sentence in prose.effects_of_operation(self._unbranded(text), topic)
        ]
        if topic.effect is Effect.DELETE and not topic.is_nested:
            said += (one for one in self._about_other_kinds(topic) if prose.follows_a_delete(one, topic))
        if said or topic.effect is not Effect.CREATE or topic.is_nested:
            return "".join(map(quoted, said[:1]))
        told = chain(self._of_the_collection(step, topic), self._told_elsewhere(step, topic))
        found = chain(map(quoted, told), self._derived_fields(step, topic))
        return next(found, "")

    def _unbranded(self, text: str) -> str:
        """In "Label Studio", a label is no resource."""
        brand = " ".join(self._resources.plan.spec.title.removesuffix(" API").split()[:2])
        return text.replace(brand, "it") if " " in brand else text

    def _of_the_collection(self, creator: Step, topic: Topic) -> Iterator[str]:
        listers = self._resources.listers(creator)
        schemas = [creator.operation.body_schema, *row_schemas(creator)]
        texts = [
            *(lister.operation.description for lister in listers),
            *(s.description for s in schemas if s),
        ]
        texts += [one.description for status, one in creator.operation.responses.items() if status < "3"]
        texts += [text for text in self._introduction if not topic.own.isdisjoint(prose.nouns_in(text))]
        alone = replace(topic, kinds=frozenset())
        return (sentence for text in texts for sentence in prose.displacements(text, alone))

    def _told_elsewhere(self, creator: Step, topic: Topic) -> Iterator[str]:
        """Rows of a kind that the run supplies are its own."""
        supplied = self._supplied(creator) - topic.own
        for step, sentence in self._about_new_rows:
            is_of_its_kind = not topic.own.isdisjoint(_path_words(step))
            is_other = (
                step is not creator
                and supplied.isdisjoint(_path_words(step))
                and not (step.keys and creates(step))
            )
            if is_other and prose.follows_a_create(sentence, topic, is_of_its_kind=is_of_its_kind):
                yield sentence

    def _about_other_kinds(self, topic: Topic) -> Iterator[str]:
        yield from self._introduction
        yield from (one for step, one in self._about_removals if topic.own.isdisjoint(_path_words(step)))

    @cached_property
    def _about_removals(self) -> list[tuple[Step, str]]:
        return self._sentences(_REMOVALS, [step for step in self._resources.steps if step.role is Role.READ])

    @cached_property
    def _about_new_rows(self) -> list[tuple[Step, str]]:
        return self._sentences(_NEW_ROWS, self._resources.steps)

    def _sentences(self, cue: re.Pattern[str], steps: Sequence[Step]) -> list[tuple[Step, str]]:
        """Of each text with the cue that describes one of these, or its rows."""
        found = []
        for step in steps:
            schemas = (*row_schemas(step), *(field for _, field in described_fields(step)))
            texts = filter(cue.search, (step.operation.description, *(one.description for one in schemas)))
            found += [(step, sentence) for text in texts for sentence in sentences(text)]
        return found

    @cached_property
    def _introduction(self) -> list[str]:
        """The sentences about the API and its tags."""
        root = self._resources.plan.spec.root.value
        tags = root.get("tags") if isinstance(root.get("tags"), list) else []
        parts = (part for part in (root.get("info"), *tags) if isinstance(part, dict))
        return [sentence for part in parts for sentence in sentences(str(part.get("description", "")))]

    def _derived_fields(self, creator: Step, topic: Topic) -> Iterator[str]:
        """Fields of existing rows, of any kind, that the server works out from rows of its kind."""
        noun, supplied = "".join(kind_of(creator)[-1:]), self._supplied(creator)
        for name, field in self._computed(creator):
            if prose.derives_from_rows(field.description, noun) or prose.displacements(
                field.description, topic
            ):
                yield f"`{name}` may depend on other rows: {quoted(field.description)}"
        has_amount = any(last_word(item.leaf) in words.AMOUNTS for item in creator.fields if item.required)
        for lister, fields in self._computed_in_lists.items():
            if noun in _path_words(lister) or not supplied.isdisjoint(kind_of(lister)[-1:]):
                continue
            for name, field in fields:
                is_drawn = _is_drawn_from(noun, name, field, is_fixed=not self.settable(lister))
                if (
                    is_drawn
                    or _points_to_one(topic, name, field)
                    or (has_amount and _is_a_holding(name, field))
                ):
                    yield f"`{name}` in {lister.operation.label} may depend on it"

    def _computed(self, step: Step) -> list[tuple[str, Schema]]:
        fields = ((name, field) for name, field in described_fields(step) if not is_tally(name))
        plain = ((name, field) for name, field in fields if field.type not in (None, "array", "object"))
        return [(n, field) for n, field in plain if field.read_only or squash(n) not in self.settable(step)]

    @cached_property
    def _computed_in_lists(self) -> dict[Step, list[tuple[str, Schema]]]:
        return {step: self._computed(step) for step in self._resources.steps if step.lists and not step.keys}


def _is_drawn_from(noun: str, name: str, field: Schema, *, is_fixed: bool) -> bool:
    """As `last_reading` is from readings, and a read-only field whose description speaks of them."""
    said, text = words.words_of(name), field.description
    if noun in said - words.OWN_PARTS and said & (words.RELATIVE | words.AGGREGATING) and not is_id(name):
        return True
    if noun not in said | prose.nouns_in(text) or prose.says_it_counts(text):
        return False
    is_read_only = field.read_only or (is_fixed and field.type in ("integer", "number", "boolean"))
    is_plain_link = (noun in said or is_id(name)) and "automatically" not in text.lower()
    return prose.derives_from_rows(text, noun) or (is_read_only and not is_plain_link)


def _points_to_one(topic: Topic, name: str, field: Schema) -> bool:
    """The server chooses a customer's `ship_address_id`, and may choose the newest."""
    said = words.words_of(name) - {"id"}
    is_qualified = said > topic.own and topic.own.isdisjoint(words.PEOPLE)
    return field.read_only and is_id(name) and is_qualified and "parent" not in said


def _is_a_holding(name: str, field: Schema) -> bool:
    """A write that names no account or product of the run's may draw its amount on a default one."""
    return field.type in ("integer", "number") and last_word(name) in words.HOLDINGS


def _path_words(step: Step) -> set[str]:
    return {singular(word) for segment in literals(step.shape) for word in segment}


def quoted(sentence: str) -> str:
    text = "".join(filter(str.isprintable, " ".join(sentence.split())))
    return f'"{text[:MAX_QUOTED]}{"..." * (len(text) > MAX_QUOTED)}"'
