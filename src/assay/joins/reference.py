"""An OpenAPI file as a reference work. Its operations are the entities."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from assay.api.plan import Binding, Input, Plan, Role, Step, make_plan
from assay.api.plan.inputs import element, fields_of
from assay.api.plan.model import ENFORCED_FROM
from assay.api.plan.words import canonical, singular, split
from assay.ask.dense import Embedder
from assay.ask.documents import Block, Draft, Section
from assay.ask.ingest import Reading, make_upload
from assay.ask.profile import parse_profile
from assay.errors import SpecError
from assay.openapi import Operation, Response, Schema, SecurityScheme, load
from assay.openapi.sources import MAX_BYTES

SUFFIXES = (".json", ".yaml", ".yml")
MAX_FIELDS = 60

_VERSION = re.compile(rb"""(?m)(?:^\W{0,3}|["'])(?:openapi|swagger)["']?\s*:\s*["']?[23]\.""")
_VERBS = {Role.CREATE: "create", Role.CHANGE: "update", Role.DELETE: "delete", Role.READ: "get"}
_ALIKE = [
    ("create", "make", "add"),
    ("update", "edit", "change"),
    ("delete", "remove"),
    ("get", "fetch", "read"),
]
_SHORT = {"repository": "repo", "organization": "org", "configuration": "config", "application": "app"}
_FILLERS = {"given", "specified", "specific", "new", "existing", "single"}


def is_spec(path: Path) -> bool:
    try:
        if path.suffix.lower() not in SUFFIXES or not path.is_file() or path.stat().st_size > MAX_BYTES:
            return False
        return bool(_VERSION.search(path.read_bytes().replace(b"\0", b"")))
    except OSError:
        return False


def read_spec(path: Path, embedder: Embedder | None = None) -> Reading:
    reading = Reading(path)
    try:
        plan = make_plan(load(path))
    except SpecError as error:
        reading.skipped.append(str(error))
        return reading
    reading.skipped += [problem.message for problem in plan.spec.problems]
    profile = parse_profile(files("assay.joins").joinpath("openapi.toml").read_text(encoding="utf-8"))
    drafts = [_draft(plan, step) for step in plan.steps if not step.operation.broken]
    if drafts:
        reading.upload = make_upload(str(path.resolve()), drafts, profile, None, embedder, reading)
    else:
        reading.skipped.append("it has no operations")
    return reading


def _draft(plan: Plan, step: Step) -> Draft:
    operation = step.operation
    succeeds = {
        s: r
        for s, r in operation.responses.items()
        if s.startswith(("1", "2", "3")) or len(operation.responses) == 1
    }
    texts = {
        "Summary": [operation.summary, operation.description, "It is deprecated." * operation.deprecated],
        "Authentication": [_authentication(plan, operation)],
        "Parameters": [_input(i) for i in step.fields if i.location != "body"] or ["It takes no parameters."],
        "Request body": list(_body(step)),
        "Responses": [
            line for response in succeeds.values() for line in _response(response, with_fields=True)
        ],
        "Errors": [
            line for s, r in operation.responses.items() if s not in succeeds for line in _response(r)
        ],
        "Prerequisites": list(_prerequisites(plan, step)),
    }
    sections = [
        Section(
            title, [Block(" ".join(text.split()), "text" if title == "Summary" else "item") for text in kept]
        )
        for title, lines in texts.items()
        if (kept := [line for line in dict.fromkeys(lines) if line.strip()])
    ]
    return Draft(operation.label, sections, list(_aliases(step)), f"{operation.label} ({_title(operation)})")


def _title(operation: Operation) -> str:
    return _first_sentence(operation)[:80] or operation.operation_id or "no summary"


def _first_sentence(operation: Operation) -> str:
    return " ".join(operation.summary.split()).partition(". ")[0].rstrip(".")


def _aliases(step: Step) -> Iterator[str]:
    """What a person would call it: its summary, its id, and what it does to which resource."""
    operation = step.operation
    yield operation.operation_id
    yield " ".join(split(operation.operation_id))
    phrases = [tuple(word for word in _first_sentence(operation).lower().split() if word not in _FILLERS)]
    plain = step.role is Role.CREATE or step.lists or (step.keys and step.keys[-1].item == step.shape)
    if plain and step.noun and not step.links and step.role in _VERBS:
        phrases.append(("list" if step.lists else _VERBS[step.role], *step.noun))
    elif step.role in (Role.SIGN_UP, Role.LOG_IN):
        yield from ("sign up", "register") if step.role is Role.SIGN_UP else ("log in", "sign in")
    for verb, *rest in filter(None, phrases):
        short = [_SHORT.get(word, word) for word in canonical(tuple(rest))]
        for word in next((group for group in _ALIKE if singular(verb) in group), (verb,)):
            yield from (" ".join((word, *words)) for words in (rest, canonical(tuple(rest)), short))


def _authentication(plan: Plan, operation: Operation) -> str:
    schemes = plan.spec.security_schemes
    ways = [
        " with ".join(_scheme(name, schemes.get(name)) for name in names)
        for names in operation.security
        if names
    ]
    if not ways:
        return "The spec asks for no authentication."
    return (
        f"{'It needs' if operation.secured else 'Authentication is optional. It takes'} {'; or '.join(ways)}."
    )


def _scheme(name: str, scheme: SecurityScheme | None) -> str:
    if scheme and scheme.kind == "apiKey":
        return f"{name} (a key in the {scheme.location} {scheme.parameter})"
    return f"{name} ({scheme.kind})" if scheme else name


def _type(schema: Schema) -> str:
    inner = element(schema)
    name = (inner.name if inner.type in ("object", None) else None) or inner.format or inner.type or "any"
    return f"list of {name}" if schema.type == "array" else name


def _input(item: Input) -> str:
    schema = element(item.schema)
    place = [] if item.location == "body" else [item.location]
    facts = [*place, "required" if item.required else "optional", _type(item.schema)]
    keywords = ("default", "minimum", "maximum", "minLength", "maxLength", "pattern")
    facts += [
        f"{key} {json.dumps(v, ensure_ascii=False)}" for key in keywords if (v := schema.get(key)) is not None
    ]
    facts += [f"one of {' | '.join(map(str, schema.enum[:30]))}"] if 0 < len(schema.enum) <= 30 else []
    return f"{item.name} ({', '.join(facts)}){': ' * bool(item.description)}{item.description}"


def _body(step: Step) -> Iterator[str]:
    bodies = step.operation.bodies
    if not bodies:
        yield "It takes no request body."
        return
    yield f"The body is sent as {' or '.join(media.type for media in bodies)}."
    fields = sorted((i for i in step.fields if i.location == "body" and i.path), key=lambda i: not i.required)
    yield from map(_input, fields[:MAX_FIELDS])
    if len(fields) > MAX_FIELDS:
        yield f"The spec has {len(fields) - MAX_FIELDS} more fields."


def _response(response: Response, *, with_fields: bool = False) -> Iterator[str]:
    schema = next((media.schema for media in response.content if media.schema), None)
    gives = f" ({_type(schema)})" if schema and with_fields else ""
    said = "" if response.description in gives else f": {response.description}"
    yield f"Status {response.status}{gives}{said}"
    names = list(fields_of(element(schema))) if schema and with_fields else []
    if names:
        more = f" and {len(names) - MAX_FIELDS} more" * (len(names) > MAX_FIELDS)
        yield f"The {response.status} response has the fields {', '.join(names[:MAX_FIELDS])}{more}."


def _prerequisites(plan: Plan, step: Step) -> Iterator[str]:
    """The plan's own inference, so each line gives its ground."""
    groups: dict[Operation, list[Binding]] = {}
    for binding in step.inputs:
        if binding.confidence >= ENFORCED_FROM and binding.producer is not step.operation:
            groups.setdefault(binding.producer, []).append(binding)
    ranked = sorted(groups.items(), key=lambda group: not any(b.input.required for b in group[1]))
    logins = [edge.before for edge in step.edges if edge.rule == "auth"]
    yield from (f"A login, from {login.label}." for login in logins)
    for producer, bindings in ranked:
        noun = plan.step_of[producer].noun
        resource = " ".join((*noun[:-1], *map(singular, noun[-1:]))) or "resource"
        inputs = ", ".join(binding.input.name for binding in bindings)
        need = (
            "must exist for" if any(b.input.required for b in bindings) else "must exist to set the optional"
        )
        ground = "" if max(b.confidence for b in bindings) == 1 else ", to judge by names and descriptions"
        yield f"The {resource} {need} {inputs}; it comes from {producer.label} ({_title(producer)}){ground}."
    if not ranked and not logins:
        yield "The spec shows nothing that must exist first."
