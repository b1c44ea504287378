"""Whether a value in a write may name something that the run did not make."""

import re
from collections.abc import Sequence
from typing import Any

from assay.api.generate.suppliers import is_measure, may_be_an_id
from assay.api.plan import Binding, Step
from assay.api.plan.fields import PROSE, is_id, is_name, last_word
from assay.api.plan.inputs import element, is_password
from assay.api.plan.model import ENFORCED_FROM
from assay.api.plan.records import UUID
from assay.api.plan.words import squash
from assay.api.safety import words
from assay.api.safety.rows import is_position_name, is_tally
from assay.api.safety.wire import Value
from assay.api.state.learning import identity
from assay.api.state.names import Names
from assay.api.state.progress import Draft
from assay.api.state.store import LOCATION, Instance, Store
from assay.deferred import regex
from assay.openapi import Operation

RIGHT_TABLE = 0.65  # the confidence from which a small number is taken to mean the bound kind of resource
RIGHT_TABLE_TO_DELETE = 0.8

# What negative tests send: no server has counted to just these.
_EXTREMES = (2**31, 2**63 - 1)
# "[1]", "!(1,2)", "1,2", "id:in:1", '{"id": 1}' and "/users/1/".
_ENCODED = regex(
    r"^[!\[({\s\"']*\d+(?:[\s\"']*[,;|][\s\"']*\d+)+|^!?[\[(][\s\"']*\d+"
    r"|(?:\b|_)(?:id|pk)s?\b[\s\"':=(\[!]*(?:in|eq)?[\s\"':=(\[!.]*\d+|^(?:\w+://[^/]+)?(?:/[\w.-]+)+/\d+(?:/|$)",
    re.IGNORECASE,
)


class References:
    def __init__(self, store: Store, names: Names) -> None:
        self._store, self._names = store, names

    def may_be_foreign(self, value: Value, step: Step, draft: Draft, *, deletes: bool) -> bool:
        sent = value.value
        if (
            isinstance(sent, str)
            and "@" in sent
            and sent.rpartition("@")[2].lower() in self._store.foreign_keys
        ):
            return True  # A server may file it under the row that has its domain.
        if sent is None or sent == "" or isinstance(sent, bool | float) or self._names.marks(sent):
            return False
        if value.is_listed:
            return deletes and not step.keys
        binding = draft.template.edit(value.slot).binding or step.bindings.get(value.slot)
        binding = binding if binding and binding.rule != "response" else None
        if self._is_own(value, binding, draft, deletes=deletes):
            return False
        if value.slot[0] in ("header", "cookie") and not (binding or is_id(value.name)):
            return False
        if deletes:
            return not self.is_known_within(sent, draft.parents) or value.in_array
        if type(sent) is int or (sent.isascii() and sent.isdecimal()):
            return _may_be_counted_id(value, binding)
        return self._may_name_another(value, binding, draft)

    def _is_own(self, value: Value, binding: Binding | None, draft: Draft, *, deletes: bool) -> bool:
        text, name, subject = str(value.value), squash(value.name), draft.subject
        in_path = [(n, v) for (where, n), v in draft.request.parameters.items() if where == "path"]
        if any(squash(parameter) == name and str(key) == text for parameter, key in in_path):
            return True
        if subject and subject.owned and not value.in_array:
            holds = [subject.fields.get(path) for path in (value.slot[1], value.slot[1][1:])]
            # It repeats what the subject holds. What chooses the subject must be a proven key of it.
            chooses = is_id(value.name) and (deletes or not draft.picks)
            if text in map(str, holds) and (text in subject.proven or not chooses):
                return True
        if UUID.fullmatch(text):
            return any(text in instance.proven and not instance.lost for instance in self._store.made)
        sure = RIGHT_TABLE_TO_DELETE if deletes else RIGHT_TABLE
        if not binding or (text.isdecimal() and binding.confidence < sure):
            return False
        return any(
            i.owned and (text in i.proven or text == i.address) for i in self._store.of(binding.sources)
        )

    def _may_name_another(self, value: Value, binding: Binding | None, draft: Draft) -> bool:
        text, name = value.value, value.name
        if is_password(name) or last_word(name) in PROSE:
            return False
        if _ENCODED.search(text[:2000]) or any(
            not self._names.marks(m[0]) for m in UUID.finditer(text[:2000])
        ):
            return True
        if self._names.is_fresh(text):
            return False
        if last_word(name) in words.PEOPLE:
            return True
        if self.is_known_within(text, [*draft.parents, *draft.references]):
            return False
        is_reference = is_id(name) or (binding is not None and binding.confidence >= ENFORCED_FROM)
        # The members of a list are mostly other records, and an example is often copied from a real one.
        is_listed_example = value.in_array and value.is_example and not value.is_required
        if value.is_example and text.lower() in self._store.foreign_keys and not text[:4].isdecimal():
            return True
        may_be_key = is_name(name) or value.in_array or value.is_example
        return is_reference or is_listed_example or (may_be_key and text.lower() in self._store.foreign_names)

    def is_known_within(self, value: Any, around: Sequence[Instance]) -> bool:
        """It is a name or a hash that the server gave to something inside a resource of the run's."""
        if not isinstance(value, str) or value.isdecimal() or UUID.fullmatch(value):
            return False
        if any(i.inside_owned and value in i.fields.values() for i in around):
            return True
        known = any(instance.owned and instance.facts.has(value) for instance in around)
        return known and value.lower() not in self._store.foreign_names

    def made_by(self, creator: Operation) -> Sequence[Instance]:
        return [instance for instance in self._store.made_by(creator) if instance.owned]

    def listed_by(self, listers: Sequence[Operation]) -> list[Instance]:
        """Other people's resources."""
        return [i for i in self._store.of(listers) if not (i.owned or i.template or i.parents)]

    def is_key_of_own(self, key: Any) -> bool:
        return key is not None and any(
            not i.lost and key in (identity(i.fields, i.kind), i.fields.get(LOCATION))
            for i in self._store.made
        )

    def own(self, creator: Operation) -> list[Instance]:
        return [instance for instance in self.made_by(creator) if not instance.lost]

    def is_lasting(self, instance: Instance) -> bool:
        own_id = str(identity(instance.fields, instance.kind))
        return own_id in instance.proven and UUID.fullmatch(own_id) is not None


def _may_be_counted_id(value: Value, binding: Binding | None) -> bool:
    number, name = int(str(value.value)[:100]), value.name
    if number <= 0 or number in _EXTREMES or number >= 2**63:
        return False
    if is_id(name) or last_word(name) in words.PEOPLE or (binding and binding.confidence >= ENFORCED_FROM):
        return True
    if (is_position_name(name) or is_tally(name)) and not value.in_array:
        return False
    schema = element(value.input.schema) if value.input else None
    if value.in_array and not (value.input and value.input.schema.type != "array"):
        return not is_measure(name) and not (schema and schema.type == "number")
    return may_be_an_id(name, schema) if schema else type(value.value) is int and not is_measure(name)
