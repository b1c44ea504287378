"""Does a value fit a schema? Every dialect is translated to JSON Schema 2020-12 and asked there."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice
from typing import Any, Literal, NamedTuple

import jsonschema_rs

from assay.errors import SpecError
from assay.openapi.documents import Node
from assay.openapi.schema import Schema, Schemas, declared_types, is_null, subschemas

MAX_VIOLATIONS = 50
MAX_REVISITED = 64 * 2**20  # characters of one value that recursion may read, counting repeats
COST_OF_A_VISIT = 200

_AGAIN = "x-again"
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_FORMATS = ("date-time", "date", "uuid", "email", "ipv4", "ipv6")
_LOOSE = ("oneOf", "propertyNames", "dependentRequired", "dependentSchemas", "unevaluatedProperties")


@dataclass(frozen=True)
class Violation:
    path: tuple[str | int, ...]
    keyword: str
    message: str
    value: Any

    @property
    def field(self) -> str:
        """Dotted, with no array marks."""
        return ".".join(key for key in self.path if isinstance(key, str))


@lru_cache(maxsize=4096)
def _pattern(pattern: str) -> jsonschema_rs.Validator | None:
    try:
        return jsonschema_rs.Draft202012Validator({"pattern": pattern})
    except ValueError:
        return None


def matches(pattern: str, text: str) -> bool:
    """Search as ECMA-262 does. A pattern that does not compile rules nothing out."""
    validator = _pattern(pattern)
    # The engine cannot take half a surrogate pair.
    return validator is None or validator.is_valid(text.encode(errors="replace").decode())


class _Need(NamedTuple):
    target: Node
    referrer: dict[str, Any]  # the translated schema that holds the `$ref`


class _Definition(NamedTuple):
    node: Node
    schema: Any
    needs: Sequence[_Need]


class _Again:
    """The keyword that stands for a recursive reference."""

    def __init__(self, judge: Callable[[int, Any], object], _parent: object, key: int, _path: object) -> None:
        self._judge, self._key = judge, key

    def validate(self, instance: Any) -> None:
        if self._judge(self._key, instance):
            raise ValueError(self._key)


class Validator:
    """Checks values that travel one way, since `readOnly` and `writeOnly` fields are required in one only.

    It is lenient where generators and servers commonly disagree with the letter of the standard:
    `nullable` holds beside `allOf` and `enum`, and a value may fit several branches of a `oneOf`.
    """

    def __init__(self, direction: Literal["request", "response"]) -> None:
        self._absent = "readOnly" if direction == "request" else "writeOnly"
        self._schemas = Schemas()
        self._compiled: dict[Schema, jsonschema_rs.Validator | None] = {}
        self._definitions: dict[int, _Definition] = {}
        self._recursive: dict[int, jsonschema_rs.Validator | None] = {}
        self._verdicts: dict[tuple[int, str], list[Violation]] = {}  # within one value
        self._room = 0

    def violations(self, schema: Schema, value: Any) -> list[Violation] | None:
        """None means undecided: the schema or the value is beyond checking."""
        if schema not in self._compiled:
            self._compiled[schema] = self._compile(schema.nodes)
        self._verdicts, self._room = {}, MAX_REVISITED
        try:
            found = self._judge(self._compiled[schema], value)
        except (ValueError, RecursionError):
            return None
        return found if self._room >= 0 else None

    def _judge(self, validator: jsonschema_rs.Validator | None, value: Any) -> list[Violation]:
        if validator is None:
            raise ValueError("the schema does not compile")
        errors = islice(validator.iter_errors(value), MAX_VIOLATIONS)
        found = [violation for error in errors for violation in self._explain(error)]
        # A base that is included twice says everything twice.
        return list({(v.path, v.keyword, v.message): v for v in found}.values())[:MAX_VIOLATIONS]

    def _again(self, key: int, value: Any) -> list[Violation]:
        """Each branch of a recursive `oneOf` asks the same of the same value, so the answer is remembered."""
        asked = key, json.dumps(value)
        self._room -= len(asked[1]) + COST_OF_A_VISIT
        if self._room >= 0 and asked not in self._verdicts:
            self._verdicts[asked] = []  # A schema that includes itself adds nothing the second time.
            if key not in self._recursive:
                self._recursive[key] = self._compile([self._definitions[key].node])
            try:
                self._verdicts[asked] = self._judge(self._recursive[key], value)
            except (ValueError, RecursionError):
                self._room = -1
        return self._verdicts.get(asked, [])

    def _compile(self, nodes: Sequence[Node]) -> jsonschema_rs.Validator | None:
        needs: list[_Need] = []
        try:
            parts = [self._translate(node, needs) for node in nodes]
            self._define(needs)
            definitions = {}
            for target, referrer in needs:
                if "$ref" in referrer and str(key := id(target.value)) not in definitions:
                    definitions[str(key)] = self._definitions[key].schema
                    needs += self._definitions[key].needs
            keywords: Any = {_AGAIN: partial(_Again, self._again)}
            return jsonschema_rs.Draft202012Validator(
                {"allOf": parts, "$defs": definitions}, validate_formats=True, keywords=keywords
            )
        except (ValueError, SpecError, RecursionError, KeyError):
            return None

    def _define(self, needs: Sequence[_Need]) -> None:
        """Translate all that these refer to. A reference that closes a cycle becomes a call of `_again`."""
        trail, above = [(0, iter(needs))], set[int]()
        while trail:
            if not (need := next(trail[-1][1], None)):
                above.discard(trail.pop()[0])
            elif (key := id(need.target.value)) in above:
                del need.referrer["$ref"]
                need.referrer[_AGAIN] = key
            elif key not in self._definitions:
                inner: list[_Need] = []
                self._definitions[key] = _Definition(need.target, self._translate(need.target, inner), inner)
                trail.append((key, iter(inner)))
                above.add(key)

    def _explain(self, error: jsonschema_rs.ValidationError) -> Iterator[Violation]:
        """Of a failed choice, report the branch that came nearest."""
        path, keyword = tuple(error.instance_path), str(error.schema_path[-1]) if error.schema_path else ""
        if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Custom):
            inner = self._again(int(error.message), error.instance)
            yield from (replace(violation, path=(*path, *violation.path)) for violation in inner)
        elif isinstance(error.kind, jsonschema_rs.ValidationErrorKind.AnyOf) and error.kind.context:
            branches = [
                [v for inner in branch for v in self._explain(inner)] for branch in error.kind.context
            ]
            yield from min(branches, key=lambda found: _distance(found, path))
        elif isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
            yield Violation((*path, str(error.kind.property)), "required", "is required but missing", None)
        elif not isinstance(error.kind, jsonschema_rs.ValidationErrorKind.BacktrackLimitExceeded):
            yield Violation(path, keyword, error.message, error.instance)

    def _translate(self, node: Node, needs: list[_Need], whole: Node | None = None) -> Any:
        """`whole` is the schema of which `node` is one part or branch."""
        if not isinstance(node.value, dict):
            return node.value is not False
        out = _assertions(node)
        whole = whole or node
        notes = [part for part in node["allOf"].elements() if not part.get("type")]
        nullable = any(n.get("nullable") is True or n.get("x-nullable") is True for n in (node, *notes))
        if (target := node.target()) is not None:
            node.resolved()  # Refuses a loop of references.
            needs.append(_Need(target, out))
            out["$ref"] = f"#/$defs/{id(target.value)}"
        for key in ("items", "additionalProperties", "not", "if", "then", "else", "contains"):
            # A condition that lets too much through would reject good values.
            if isinstance(node.get(key), dict | bool) and not (key in ("not", "if") and _loose(node[key])):
                out[key] = self._translate(node[key], needs)
        for key in ("properties", "patternProperties"):
            members = [m for m in node[key].members() if key == "properties" or _pattern(m.key)]
            if members:
                out[key] = {member.key: self._translate(member, needs) for member in members}
        if not all(_pattern(member.key) for member in node["patternProperties"].members()):
            out.pop("additionalProperties", None)
        if prefix := [self._translate(item, needs) for item in node["prefixItems"].elements()]:
            out["prefixItems"] = prefix
        all_of = [self._translate(part, needs, whole) for part in node["allOf"].elements()]
        for key in ("oneOf", "anyOf"):
            nullable |= any(is_null(option) for option in node[key].elements())
            options = [self._translate(o, needs, whole) for o in node[key].elements() if not is_null(o)]
            all_of += [{"anyOf": options}] if len(options) > 1 else options
        if all_of:
            out["allOf"] = all_of
        if isinstance(node.get("required"), list):
            fields = self._schemas.at(whole).properties | self._schemas.at(node).properties
            names = dict.fromkeys(name for name in node.get("required") if isinstance(name, str))
            out["required"] = [n for n in names if n not in fields or fields[n].get(self._absent) is not True]
        # `if` keeps the real error visible, where `anyOf` would only say that no branch fits.
        return {"if": {"type": "null"}, "else": out} if nullable else out


def _loose(node: Node) -> bool:
    """Is this schema translated into one that accepts more?"""
    return (
        any(node.get(keyword) for keyword in _LOOSE)
        or node.text("format") not in ("", *_FORMATS)
        or _pattern(node.text("pattern")) is None
        or any(_loose(inner) for inner in subschemas(node))
    )


def _assertions(node: Node) -> dict[str, Any]:
    """The keywords that hold no schema, less those that are malformed."""
    raw = node.value
    out: dict[str, Any] = {key: raw[key] for key in _COUNTS if type(raw.get(key)) is int and raw[key] >= 0}
    if (types := declared_types(node)) and raw.get("type") != "file":
        out["type"] = list(dict.fromkeys(types))
    if isinstance(raw.get("enum"), list) and raw["enum"] and types != ["array"]:
        out["enum"] = raw["enum"]
    if "const" in raw:
        out["const"] = raw["const"]
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if type(raw.get(bound)) in (int, float):
            out[exclusive if raw.get(exclusive) is True else bound] = raw[bound]
        if type(raw.get(exclusive)) in (int, float):
            out[exclusive] = raw[exclusive]
    if type(raw.get("multipleOf")) in (int, float) and raw["multipleOf"] > 0:
        out["multipleOf"] = raw["multipleOf"]
    if raw.get("uniqueItems") is True:
        out["uniqueItems"] = True
    if node.text("pattern") and _pattern(raw["pattern"]):
        out["pattern"] = raw["pattern"]
    if node.text("format") in _FORMATS:
        out["format"] = raw["format"]
    return out


def _distance(found: Sequence[Violation], path: tuple[str | int, ...]) -> tuple[bool, int, int]:
    """The nearest branch has the right type and the fewest faults; among equals, the deepest."""
    wrong_type = any(v.keyword == "type" and v.path == path for v in found)
    return wrong_type, len(found), -min((len(v.path) - (v.keyword == "required") for v in found), default=0)
