"""Claims that tie a response to its request: keys, echoes, filters, time windows and page sizes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from assay.api.oracles.fields import Field, Input, element, inputs_of, takes_any_body
from assay.api.oracles.oracle import Claim
from assay.api.oracles.predicates import Condition, Operand, Predicate
from assay.api.oracles.relations import list_order
from assay.api.oracles.wording import FILTER, NEGATION, phrase, read_sentences
from assay.api.plan.words import singular, split
from assay.evidence.secrets import is_secret_name
from assay.openapi import Operation

Found = Iterator[tuple[Field, Claim]]

_SCALARS = ("string", "integer", "number", "boolean")
EVERYTHING = ("all", "any", "none", "both", "*")
_PAGE_SIZES = {"limit", "per page", "page size", "max results", "page limit", "max items"}
_POSITIONS = {"offset", "page", "skip", "start index"}
NOT_FILTERS = {"sort", "order", "order by", "sort by", "fields", "format", "q", "query", "search", "size"}
_AT_MOST = phrase(r"\b(?:max(?:imum|\.)?|limit on the) (?:number|count) of\b")
# A parameter that widens or shapes the result does not narrow it.
WIDENS = phrase(r"\b(?:includ\w+|exclud\w+|also|prefer\w*|prioriti[sz]\w+|sort\w*|convert\w*|request a)\b")
# Nor does one that says where to begin.
STARTS = phrase(r"\b(?:start|begin)\w* (?:\w+ ){0,2}(?:from|at|after)\b|\bas of\b|\bcursor\b")
_REQUESTED = phrase(r"\bas (?:set|given|specified) in the (?:query|request)|^the requested\b")
WINDOW = {
    **dict.fromkeys(("after", "since", "from", "min", "gt", "gte"), ">="),
    **dict.fromkeys(("before", "until", "to", "max", "lt", "lte"), "<="),
}
_WHEN = phrase(r"\b(?P<event>\w+ed) (?:(?:on|at) or )?(?P<side>after|since|before|until)\b")
_SET_BY_SERVER = {"created", "updated", "modified", "version", "revision", "etag"}


class _Records:
    """Where the resource stands in a response: at its top, or inside an envelope such as `data.items`."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self._children: dict[tuple[str, ...], list[Field]] = {}
        for field in fields[1:]:
            if len(field.path) <= 3:
                self._children.setdefault(field.path[:-1], []).append(field)
        self.envelopes: list[Field] = []
        self.record = fields[0]
        while not self.record.is_list and (inner := self._wrapped()):
            self.envelopes.append(self.record)
            self.record = inner

    def _wrapped(self) -> Field | None:
        children = self.children(self.record)
        if any(split(child.key) in (("id",), ("name",), ("title",), ("uuid",)) for child in children):
            return None
        inner = [child for child in children if child.path in self._children]
        lists = [child for child in inner if child.is_list]
        usual = [child for child in inner if child.key in ("data", "result", "results", "items")]
        only = inner if len(children) == 1 else []
        return next((found[0] for found in (usual, lists, only) if len(found) == 1), None)

    def children(self, parent: Field) -> list[Field]:
        return self._children.get(parent.path, [])

    def find(self, *names: Sequence[str], within: Field | None = None) -> Field | None:
        children = {split(child.key): child for child in self.children(within or self.record)}
        return next((children[tuple(name)] for name in names if tuple(name) in children), None)


def from_request(operation: Operation, fields: Sequence[Field]) -> Found:
    records, inputs = _Records(fields), inputs_of(operation)
    by_path = {field.path: field for field in fields}
    writes = operation.method in ("POST", "PUT", "PATCH") and not records.record.is_list
    if writes and takes_any_body(operation):
        node = operation.node["requestBody"]
        inputs += [
            Input("body", (f.key,), f.schema, f.schema.node, node) for f in records.children(records.record)
        ]
    for given in inputs:
        if is_secret_name(given.path[-1]):
            continue
        if given.location == "path":
            yield from _key(operation, given, records)
        elif given.location not in ("query", "body"):
            continue
        elif " ".join(split(given.path[-1])) in _PAGE_SIZES | _POSITIONS and not writes:
            yield from _paging(given, records)
        elif writes:
            nested = by_path.get(given.path) if len(given.path) > 1 else records.find(split(given.path[0]))
            yield from _echo(given, nested)
        elif given.location == "query" and operation.method == "GET":
            yield from _window(given, records)
            yield from _filter(given, records)
    if records.record.is_list and not any(re.search("sort|order|direction", i.name.lower()) for i in inputs):
        for sentence in read_sentences(operation.description):
            for predicate, tier in list_order(sentence, records.record):
                yield (
                    records.record,
                    Claim(predicate, tier, "description", operation.node["description"], sentence.quote),
                )


def _one(name: tuple[str, ...]) -> tuple[str, ...]:
    return (*name[:-1], *map(singular, name[-1:]))


def _against(op: str, given: Input, only_if: Predicate | None = None) -> Predicate:
    operand = Operand("request", given.name)
    return Predicate(op, other=operand, when=Condition(operand, only_if) if only_if else None)


def _claim(predicate: Predicate, given: Input, quote: str | None = None) -> Claim:
    if quote:
        return Claim(predicate, "stated", "description", given.text, quote)
    return Claim(predicate, "inferred", "name", given.node)


def _saying(pattern: re.Pattern[str], given: Input) -> str | None:
    """The opening sentence, if it says this and the description makes no exception."""
    first = read_sentences(given.description)[:1]
    excepted = NEGATION.search(given.description) or re.search(
        r"(?i)ignored|unless|except", given.description
    )
    return first[0].quote if first and pattern.search(first[0].text) and not excepted else None


def _key(operation: Operation, given: Input, records: _Records) -> Found:
    segments = operation.path.strip("/").split("/")
    placeholder = f"{{{given.path[0]}}}"
    if placeholder not in segments:
        return
    index, name = segments.index(placeholder), split(given.path[0])
    owner = _one(split(segments[index - 1])) if index else ()
    bare = name[len(owner) :] if name[: len(owner)] == owner and name != owner else name
    qualified = (*owner, *bare)
    schema_name = split(element(records.record.schema).name or "")
    if index == len(segments) - 1 and operation.method != "POST":
        # Under `/teams/{id}` a list may hold the team's members, whose ids are their own.
        own = not records.record.is_list or (name != bare and records.envelopes)
        names = [name, qualified, bare] if own and bare == ("id",) else [qualified, name, bare]
        field = records.find(*names) if own else records.find(qualified)
    elif (
        index == len(segments) - 2
        and operation.method != "GET"
        and owner
        and schema_name[-len(owner) :] == owner
    ):
        # An action that returns the resource; a fork or a copy returns another.
        makes_another = re.search("fork|copy|clone|duplicate|move|generate", segments[-1])
        field = None if makes_another else records.find(qualified, name, bare)
    else:
        field = records.find(qualified, *([name] if len(name) > 1 else [])) if owner else None
    # "Latest", "me" and the like stand for a key without being one.
    if field and field.type in ("string", "integer") and not field.is_list:
        aliases = Predicate("none_of", values=("me", "self", "current", "latest", "default", "head"))
        yield field, _claim(_against("==", given, aliases if given.schema.type != "integer" else None), given)


def _echo(given: Input, field: Field | None) -> Found:
    sent = element(given.schema).type
    if not field or field.schema.read_only or _SET_BY_SERVER.intersection(split(field.key)):
        return
    if sent in _SCALARS and sent == field.type and field.is_list == (given.schema.type == "array"):
        yield field, _claim(_against("==", given), given)


def _paging(given: Input, records: _Records) -> Found:
    name = split(given.path[-1])
    is_size = " ".join(name) in _PAGE_SIZES
    # Servers read a size of zero or less as "use the default".
    positive = Predicate("between", min=1)
    if is_size and records.record.is_list:
        predicate = replace(_against("<=", given, positive), measure="size")
        yield records.record, _claim(predicate, given, _saying(_AT_MOST, given))
    for envelope in records.envelopes:
        if (field := records.find(name, within=envelope)) and field.type == "integer":
            # A server may cap the size that it was asked for.
            claim = _claim(_against("<=" if is_size else "==", given, positive), given)
            for node in field.texts:
                for sentence in read_sentences(node.value):
                    if _REQUESTED.search(sentence.text):
                        claim = Claim(claim.predicate, "stated", "description", node, sentence.quote)
            yield field, claim


def _window(given: Input, records: _Records) -> Found:
    name = split(given.path[0])
    side = next((word for word in (*name[-1:], *name[:1]) if word in WINDOW), None)
    said = _WHEN.search(given.description)
    if not side or (said and WINDOW[said["side"].lower()] != WINDOW[side]) or not records.record.is_list:
        return
    stem = tuple(word for word in name if word != side) or ((said["event"].lower(),) if said else ())
    field = records.find(stem, *((*stem, end) for end in ("at", "on", "date", "time"))) if stem else None
    if field and field.type in ("string", "integer", "number") and not field.is_list:
        explicit = said and said["event"].lower() in stem and " or " not in given.description[: said.start()]
        yield (
            field,
            _claim(_against(WINDOW[side], given), given, _saying(_WHEN, given) if explicit else None),
        )


def _filter(given: Input, records: _Records) -> Found:
    name, sent = split(given.path[0]), element(given.schema)
    if (
        not name
        or " ".join(name) in NOT_FILTERS
        or any(cue.search(given.description) for cue in (WIDENS, STARTS))
    ):
        return
    flags = [name[1:], ("is", *name)] if sent.type == "boolean" and name[0] in ("with", "is", "only") else []
    field = records.find(name, _one(name), *flags)
    if not field or field.type not in _SCALARS or not records.record.is_list:
        return
    quote = _saying(FILTER, given)
    op = "contains" if field.is_list else "in" if given.schema.type == "array" else "=="
    if field.is_list and given.schema.type == "array":
        return  # Whether all the values must match, or any, is anyone's guess.
    if sent.type == "boolean":
        # `false` often means "do not filter".
        yield field, _claim(_against(op, given, Predicate("one_of", values=(True,))), given, quote)
    elif sent.enum:
        known = element(field.schema).enum
        values = [v for v in sent.enum if str(v).lower() not in EVERYTHING and (not known or v in known)]
        if values:
            only_if = Predicate("one_of", values=tuple(values))
            yield field, _claim(_against(op, given, only_if), given, quote if known else None)
    elif name[-1] in ("id", "ids") or sent.type == "integer":
        # Zero, or a number that overflows, is often read as "no filter".
        real = Predicate("between", min=1, max=2**31 - 1) if sent.type == "integer" else None
        yield field, _claim(_against(op, given, real), given, quote if sent.type == field.type else None)
    elif not re.search(r"(?i)separated|pattern|regex|wildcard", given.description):
        # Text is often matched in part.
        only_if = Predicate("none_of", values=EVERYTHING)
        yield field, _claim(_against("in" if op == "in" else "contains", given, only_if), given)
