"""Filling in one request, from a template and the resources that it is aimed at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from assay.api.generate.inclusion import basics, by_level, harmless_switch
from assay.api.generate.mutations import MUTATIONS
from assay.api.generate.samples import files
from assay.api.generate.suppliers import Offer, Suppliers
from assay.api.generate.values import Values
from assay.api.http.conditional import CURRENT_VERSION
from assay.api.http.encoding import build_request
from assay.api.http.exchange import Reference, Source
from assay.api.http.references import map_leaves
from assay.api.plan import Binding, Role, Step
from assay.api.plan.fields import is_id, is_name
from assay.api.plan.words import squash
from assay.api.state.addressing import Pick
from assay.api.state.names import reserved
from assay.api.state.progress import Draft, Place, Sent
from assay.api.state.resources import creates
from assay.api.state.store import Account, Instance
from assay.api.templates import Edit, Level, Slot, Template
from assay.openapi import Media, Node, Schema
from assay.openapi.discriminators import Tag, subtypes, tag_of
from assay.openapi.model import essence, is_json
from assay.openapi.schema import Schemas

MAX_DEPTH = 30
MAX_VALUES = 20_000


class Unbuildable(Exception):
    """No request can be written for this operation. The message says why."""


class _Omitted(Exception):
    """There is no value for an input. If it is optional, the request goes without it."""


def ruled(schema: Schema, rules: Mapping[str, Any]) -> Schema:
    """The schema with the server's own demands put over it."""
    if not rules:
        return schema
    stated = Node(dict(rules), schema.node.document)
    retyped = rules.get("type", schema.type) != schema.type
    return Schemas().at(stated) if retyped else Schemas().at(stated, *schema.nodes)


class Filler:
    def __init__(
        self,
        step: Step,
        template: Template,
        suppliers: Suppliers,
        values: Values,
        pins: Mapping[str, Any],
        account: Account | None,
    ) -> None:
        self._step, self._template, self._suppliers, self._values = step, template, suppliers, values
        self._pins, self._account = pins, account
        self._sent: dict[Slot, Sent] = {}
        self._sources: list[Source] = []
        self._lacking: list[Binding] = []
        self._invented: list[Binding] = []
        self._chosen: dict[str, Any] = {}
        self._count = 0
        self._blank = Schemas().at(Node({}, step.operation.node.document))

    def draft(self, picks: Sequence[Pick], subject: Instance | None) -> Draft:
        operation = self._step.operation
        parameters: dict[tuple[str, str], Any] = {}
        try:
            self._fill_parameters(parameters, picks)
            media, body = self._body()
        except _Omitted as omitted:
            raise Unbuildable(str(omitted)) from None
        request = replace(
            build_request(operation, parameters, media, body, self._sources), template=self._template
        )
        references = self._suppliers.references
        return Draft(
            request, self._template, picks, subject, self._sent, references, self._lacking, self._invented
        )

    def _fill_parameters(self, parameters: dict[tuple[str, str], Any], picks: Sequence[Pick]) -> None:
        picked = {name: (pick, value) for pick in picks for name, value in pick.values.items()}
        for parameter in self._step.operation.parameters:
            name = parameter.name
            slot: Slot = (parameter.location, (name,))
            if parameter.location == "header" and squash(name) in ("accept", "contenttype", "authorization"):
                continue
            if (
                parameter.location == "path"
                and name in picked
                and name not in self._pins
                and not self._template.edit(slot).rules
            ):
                pick, value = picked[name]
                reference = pick.reference(name)
                assert reference
                parameters["path", name] = value
                self._sources.append(Source("path", (name,), value, reference))
            elif name.lower() == "if-match" and parameter.required and self._template.edit(slot) == Edit():
                parameters["header", name] = CURRENT_VERSION
            elif self._wanted(slot, parameter.schema, parameter.required, bool(parameter.examples)):
                where = _Where(slot, (name,), parameter.required, parameter.description, parameter.examples)
                self._put(parameters, (parameter.location, name), where, parameter.schema)
        self._chosen = {name: value for (location, name), value in parameters.items() if location == "path"}
        for slot, edit in self._template.edits.items():
            if (
                edit.include
                and slot[0] != "body"
                and len(slot[1]) == 1
                and (slot[0], slot[1][0]) not in parameters
            ):
                self._put(parameters, (slot[0], slot[1][0]), _Where(slot, slot[1], False), self._blank)

    def _body(self) -> tuple[Media | None, Any]:
        operation = self._step.operation
        if operation.bodies and (operation.method not in ("GET", "HEAD") or operation.body_required):
            media = operation.bodies[self._template.media % len(operation.bodies)]
        elif any(slot[0] == "body" and edit.include for slot, edit in self._template.edits.items()):
            media = Media("application/json", None)
        else:
            return None, None
        schema, kind = media.schema or self._blank, essence(media.type)
        if "json-patch" in kind and "const" not in self._template.edit(("body", ())).rules:
            return media, self._json_patch(schema)
        if schema.type is None and not schema.variants:
            structured = is_json(kind) or "form" in kind or kind == "*/*"
            rules = (
                {"type": "object"}
                if structured
                else {"type": "string", "format": "" if kind.startswith("text") else "binary"}
            )
            schema = ruled(schema, rules)
        where = _Where(("body", ()), (), True, kind, [*media.examples])
        return media, self._value(where, schema, ())

    def _json_patch(self, schema: Schema) -> list[dict[str, Any]]:
        """Replaces one text of the resource. The schema of a patch does not say which there are."""
        slot: Slot = ("body", ())
        paths = self._suppliers.patchable() or ["/description"]
        options = [(op, path) for op in ("replace", "add") for path in paths]
        op, path = options[self._template.edit(slot).choice % len(options)]
        patch = [{"op": op, "path": path, "value": self._values.names.fresh()}]
        self._sent[slot] = Sent(patch, True, len(options), (op, path), schema, ())
        return patch

    def _wanted(self, slot: Slot, schema: Schema, required: bool, has_example: bool) -> bool:
        include, dotted = self._template.edit(slot).include, ".".join(slot[1])
        if include is not None:
            return include
        if required or any(pin == dotted or pin.startswith(dotted + ".") for pin in self._pins):
            return True
        return by_level(
            self._step, self._template.level, slot, schema, has_example=has_example or bool(schema.examples)
        )

    def _put(
        self, into: dict[Any, Any], key: Any, where: "_Where", schema: Schema, above: tuple[Schema, ...] = ()
    ) -> None:
        try:
            into[key] = self._value(where, schema, above)
        except _Omitted:
            if where.required:
                raise

    def _value(self, where: "_Where", schema: Schema, above: tuple[Schema, ...]) -> Any:
        value, mutated = self._sound_value(where, schema, above), self._template.mutated
        if not mutated or mutated[0] != where.slot or where.is_element or mutated[1] == "given":
            return value
        value, place = MUTATIONS[mutated[1]].apply(value, schema), where.place
        self._sources = [
            s for s in self._sources if (s.location, s.path[: len(place)]) != (where.slot[0], place)
        ]
        self._sent[where.slot] = Sent(value, where.required, 1, (mutated[1],), schema, place)
        return value

    def _sound_value(self, where: "_Where", schema: Schema, above: tuple[Schema, ...]) -> Any:
        self._count += 1
        if self._count > MAX_VALUES:
            raise Unbuildable(f"its smallest request has more than {MAX_VALUES:,} values")
        slot, rules = where.slot, self._template.edit(where.slot).rules
        if not where.is_element and ("const" in rules or ".".join(slot[1]) in self._pins):
            value = rules["const"] if "const" in rules else self._pins[".".join(slot[1])]
            value = self._resolved(slot[0], where.place, value)
            given = (repr(value),) if "const" in rules else repr(value)
            if schema.format == "binary" and isinstance(value, str):
                like = files(self._values.names, f"{slot[1][-1:]} {schema.description}")[0]
                value = replace(like, content=value.encode(errors="replace"))
            self._sent[slot] = Sent(value, where.required, 1, given, schema, where.place)
            return value
        if above.count(schema) > (0 if schema.properties else 1) or len(above) > MAX_DEPTH:
            if where.required and schema.nullable:
                return None
            raise _Omitted(f"it has no finite body: {schema.name or '.'.join(slot[1])} must contain itself")
        above = (*above, schema)
        tag = None
        if schema.variants or schema.get("discriminator"):
            if variants := schema.narrowed or subtypes(schema):
                return self._variant(where, variants, above)
            tag = tag_of(schema)
        own = {
            k: v
            for k, v in rules.items()
            if not (where.is_element and k in ("type", "minItems", "minProperties"))
        }
        schema = ruled(schema, own | self._shown_by_fields(slot, schema))
        if schema.type not in ("array", "object"):
            return self._leaf(where, schema)
        value = (
            self._array(where, schema, above)
            if schema.type == "array"
            else self._object(where, schema, above, tag)
        )
        inner = self._sent.get(slot)
        options, origin = (inner.options, inner.origin) if inner else (1, (len(value), repr(own)))
        self._sent[slot] = Sent(value, where.required, options, origin, schema, where.place)
        return value

    def _shown_by_fields(self, slot: Slot, schema: Schema) -> dict[str, str]:
        """An input that the spec omits is an object if a field inside it is wanted."""
        if schema is not self._blank:
            return {}
        return {"type": "object"} if slot in self._included else {}

    def _resolved(self, location: str, place: Place, value: Any) -> Any:
        """With each reference in it replaced by its value, and noted as that input's source."""

        def resolve(leaf: Any, at: Place) -> Any:
            if not isinstance(leaf, Reference):
                return leaf
            self._sources.append(Source(location, at, leaf.value, leaf))
            return leaf.value

        return map_leaves(value, resolve, place)

    def _variant(self, where: "_Where", options: Sequence[Schema], above: tuple[Schema, ...]) -> Any:
        options = self._values.rotated(".".join(where.slot[1]), options)
        start = self._template.variant % len(options)
        for number in (*range(start, len(options)), *range(start)):
            try:
                value = self._sound_value(where, options[number], above)
            except _Omitted as omitted:
                reason = omitted
                continue
            return value
        raise reason

    def _array(self, where: "_Where", schema: Schema, above: tuple[Schema, ...]) -> list[Any]:
        fewest, most = int(schema.number("minItems") or 0), schema.number("maxItems")
        given = next((e for e in (*where.examples, *schema.examples) if isinstance(e, list) and e), [])
        plain = (
            all(isinstance(item, str | int | float) for item in given)
            and where.slot not in self._step.bindings
        )
        keyed = (
            self._step.role is not Role.READ
            and where.slot[1]
            and (is_id(where.slot[1][-1]) or is_name(where.slot[1][-1]))
        )
        if given and plain and not keyed and not self._template.edit(where.slot).choice:
            return list(reserved(given, "".join(where.slot[1][-1:])))
        items: list[Any] = []
        count = max(fewest, len(schema.prefix_items), 0 if most == 0 else 1)
        for index in range(count):
            item = (
                schema.prefix_items[index]
                if index < len(schema.prefix_items)
                else schema.items or self._blank
            )
            inner = _Where(
                where.slot, (*where.place, index), where.required, where.description, given[:1], index
            )
            try:
                items.append(self._value(inner, item, above))
            except _Omitted:
                if fewest or not where.required:
                    raise
        return items

    def _object(
        self, where: "_Where", schema: Schema, above: tuple[Schema, ...], tag: Tag | None
    ) -> dict[str, Any]:
        location, path = where.slot
        if (binding := self._step.bindings.get(where.slot)) and (whole := self._whole(binding, schema)):
            return dict(self._resolved(location, where.place, whole))
        if binding and not where.required:
            raise _Omitted
        example = next((e for e in (*where.examples, *schema.examples) if isinstance(e, dict)), {})
        fields, usual = self._fields(where, schema, example, tag)
        demanded = schema.required | {tag.field} if tag else schema.required
        fewest = int(min(schema.number("minProperties") or 0, 100))
        value: dict[str, Any] = {}
        # References first, so that the other fields can agree with what they name.
        for name in sorted(fields, key=lambda name: (location, (*path, name)) not in self._step.bindings):
            inner, slot = fields[name], (location, (*path, name))
            required, decided = name in demanded and not inner.read_only, self._template.edit(slot).include
            if inner.read_only and not decided:
                continue
            goes_by_default = decided is None and (name in usual or len(value) < fewest)
            if goes_by_default or self._wanted(slot, inner, required, name in example):
                examples = [example[name]] if example.get(name) is not None else []
                self._put(
                    value, name, _Where(slot, (*where.place, name), required, "", examples), inner, above
                )
        for _ in range(fewest - len(value)):
            name = next(
                (key for key in schema.property_names if key not in value), self._values.names.fresh()
            )
            extra = _Where((location, (*path, "*")), (*where.place, name), True)
            self._put(value, name, extra, schema.additional or self._blank, above)
        return value

    def _fields(
        self, where: "_Where", schema: Schema, example: Mapping[str, Any], tag: Tag | None
    ) -> tuple[dict[str, Schema], set[str]]:
        """Those that the object may have, and the names of those that it has by default."""
        location, path = where.slot
        added = [*self._included.get(where.slot, ())]
        is_free_form = not schema.properties
        if is_free_form and not example and not path and where.is_element and creates(self._step):
            added.append("id")  # Free-form documents that are stored in bulk are commonly told apart by one.
        # Where the schema lists nothing, the example is all there is to go by.
        guessed = {name: _like(value, self._blank) for name, value in example.items() if is_free_form}
        prefix = ".".join(path) + "."
        pinned = [pin.split(".")[len(path)] for pin in self._pins if path and pin.startswith(prefix)]
        untyped = dict.fromkeys((*sorted(schema.required), *added, *pinned), self._blank)
        fields = untyped | guessed | schema.properties
        if tag:
            fields[tag.field] = ruled(
                fields.get(tag.field, self._blank), {"enum": [tag.value], "readOnly": False}
            )
        usual = basics(self._step, path, fields) if location == "body" else set(example)
        return fields, {*usual, *added, *(name for name in guessed if not is_id(name))}

    @cached_property
    def _included(self) -> dict[Slot, list[str]]:
        """The fields that the template puts into each object."""
        included: dict[Slot, list[str]] = {}
        for (location, path), edit in self._template.edits.items():
            if edit.include and path:
                included.setdefault((location, path[:-1]), []).append(path[-1])
        return included

    def _whole(self, binding: Binding, schema: Schema) -> dict[str, Any] | None:
        """An input that is itself a resource which another operation made."""
        for instance in self._suppliers.instances(binding):
            if isinstance(instance.body, dict) and (instance.owned or not self._suppliers.guarded):
                self._suppliers.references.append(instance)
                wanted = schema.required | {"id", "uuid", "name"}
                return {
                    name: instance.reference((name,)) if instance.fields.get((name,), ...) == value else value
                    for name, value in instance.body.items()
                    if name in wanted
                }
        self._lacking.append(binding)
        return None

    def _leaf(self, where: "_Where", schema: Schema) -> Any:
        slot, template = where.slot, self._template
        name, edit = slot[1][-1] if slot[1] else "", template.edit(slot)
        offers = self._offers(where, schema)
        if template.level is Level.FLAGS and harmless_switch(name, schema):
            offers = [Offer(True), Offer(False)]
        others = template.other and slot[0] != "path" and offers[1:] and offers[0].instance
        if others and (
            other := next((o for o in offers if o.instance not in (None, offers[0].instance)), None)
        ):
            offers = [other, *offers]
        index = (edit.choice + (where.index or 0)) % len(offers)
        offer = offers[index]
        if offer.instance:
            self._suppliers.references.append(offer.instance)
        if offer.reference:
            self._sources.append(Source(slot[0], where.place, offer.value, offer.reference))
        origin = repr(offer.value) if offer.reference or schema.enum else (index, repr(edit.rules))
        self._sent[slot] = Sent(offer.value, where.required, len(offers), origin, schema, where.place)
        return offer.value

    def _offers(self, where: "_Where", schema: Schema) -> list[Offer]:
        slot, suppliers = where.slot, self._suppliers
        name = slot[1][-1] if slot[1] else ""
        if credentials := self._credentials(name):
            return [Offer(value) for value in credentials]
        offers = list(suppliers.echoes(slot, schema, self._chosen))
        binding = self._binding(slot, schema)
        refers = bool(binding and binding.rule != "response")
        if binding and refers:
            referred = suppliers.referred(binding, name, schema)
            unused = [offer for offer in referred if offer.instance not in suppliers.references]
            if len({offer.instance for offer in unused}) < 1 + self._template.other and not offers:
                self._lacking.append(binding)
            offers += referred
        offers += suppliers.related(slot, schema)
        offers += suppliers.current(slot, schema) if not binding or binding.confidence < 0.5 else ()
        names_a_resource = refers or (is_id(name) and self._step.role is not Role.READ)
        if names_a_resource and not offers:
            if not self._must_be_sent(where, schema):
                raise _Omitted
            self._invented += [binding] if binding else []
        description = where.description or schema.description
        return [*offers, *suppliers.unbound(slot, schema, description, where.examples, refers=refers)]

    def _credentials(self, name: str) -> list[str]:
        """For a field of a login, or of the renewal of one."""
        logs_in = self._step.role is Role.LOG_IN
        if self._account and logs_in and (known := self._account.offers(name)):
            return known
        if self._account and self._account.issued and squash(name) in ("refresh", "refreshtoken"):
            return list(self._account.issued.values())
        return ["password"] if logs_in and name == "grant_type" else []

    def _binding(self, slot: Slot, schema: Schema) -> Binding | None:
        """What the server has said outranks the plan. Only a link may fill an enum."""
        planned = self._step.bindings.get(slot) if slot[0] != "path" else None
        usable = planned if planned and (planned.rule == "link" or not schema.enum) else None
        return self._template.edit(slot).binding or usable

    def _must_be_sent(self, where: "_Where", schema: Schema) -> bool:
        is_a_documents_own_id = where.slot == ("body", ("id",)) and not schema.node.value
        return where.required or bool(self._template.edit(where.slot).include) or is_a_documents_own_id


@dataclass(frozen=True)
class _Where:
    slot: Slot
    place: Place
    required: bool
    description: str = ""
    examples: Sequence[Any] = ()
    index: int | None = None

    @property
    def is_element(self) -> bool:
        return self.index is not None


def _like(example: Any, blank: Schema) -> Schema:
    kinds = {dict: "object", list: "array", bool: "boolean", int: "integer", float: "number"}
    return ruled(blank, {"type": kinds.get(type(example), "string")})
