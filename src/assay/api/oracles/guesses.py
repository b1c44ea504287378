"""Claims that rest on a field's name or example. They are all inferred, so they only warn."""

import re
from collections.abc import Iterator

from assay.api.oracles.fields import Field, element, keyword_node
from assay.api.oracles.formats import FORMATS
from assay.api.oracles.oracle import Claim
from assay.api.oracles.predicates import Operand, Predicate
from assay.api.oracles.relations import only_list
from assay.api.plan.words import split

# Each pattern is searched in the name's words, joined by spaces.
_TEXT_NAMES = {
    "url": r"\b(?:urls?|uris?|href)$|^(?:self|homepage)$|\b(?:self|next|web) link$|\burl to\b",
    "email": r"\be ?mail(?: address)?$",
    "uuid": r"\b[ug]uid$",
    "iso-8601": r"\w (?:at|since|until)$|\w+ed on$|\b(?:date|datetime|timestamp|deadline)$"
    r"|^(?:last )?(?:created|updated|modified)$|\b(?:start|end|create|creation|update) time$",
    "currency": r"\bcurrency(?: code)?$",
    "language": r"^(?:lang|locale)$|\b(?:language|lang) (?:code|tag)$",
    "ip": r"\bip(?: address)?$",
    "hex": r"\b(?:sha|sha1|sha256|md5)$",
    "media-type": r"\bmime ?type$",
    "decimal": r"\b(?:amount|percentage|latitude|longitude|count|votes)$|^total \w+s$",
}
_NUMBER_NAMES = {
    (-90, 90): r"\b(?:latitude|lat)$",
    (-180, 180): r"\b(?:longitude|lng|lon)$",
    (0, 100): r"\bpercent(?:age)?$",
    (0, 65535): r"\bport$",
    (0, None): r"\b(?:count|quantity|width|height|price|duration(?: ms| seconds)?|distance|age)$"
    r"|^(?:num|number of|count) |^total (?:\w+s)$|^(?:page|offset|per page|page size)$",
}
_SIGNED = re.compile(r"\b(?:max|limit|delta|change|diff|adjustment|growth)\b")
# The first comes no later, or is no greater, than the second.
_PAIRS = (
    *(("created", later) for later in ("updated", "modified", "closed", "merged", "deleted", "completed")),
    ("create", "update"),
    *(("started", later) for later in ("ended", "finished", "completed", "stopped")),
    ("start", "end"),
    ("begin", "end"),
    ("min", "max"),
    ("minimum", "maximum"),
)
_EXAMPLE_FORMATS = ("date-time", "date", "time", "written-date", "uuid", "email")
_OWN_ADDRESS = (("href",), ("uri",), ("self",), ("self", "link"), ("resource", "uri"))
_TOTALS = (
    ("count",),
    ("total",),
    ("total", "count"),
    ("total", "results"),
    ("total", "items"),
    ("total", "elements"),
)


def from_name(field: Field) -> Iterator[Claim]:
    if not element(field.schema).enum:
        for predicate in (*_by_name(field), *_by_neighbours(field)):
            yield Claim(predicate, "inferred", "name", field.schema.node)


def _by_name(field: Field) -> Iterator[Predicate]:
    name, schema = " ".join(split(field.key)), element(field.schema)
    if field.in_table_of("urls"):
        name = "url"
    if field.type == "string" and not schema.format and not re.match(r"(?:is|has|use|show|hide|no) ", name):
        for format_name, pattern in _TEXT_NAMES.items():
            if re.search(pattern, name):
                yield Predicate("format", format_name)
                return
    signed = _SIGNED.search(name) or re.search(r"(?i)(?<![\w)])-\d|negative", field.schema.description)
    if field.type in ("integer", "number") and not signed:
        for (low, high), pattern in _NUMBER_NAMES.items():
            if re.search(pattern, name):
                yield Predicate("between", min=low, max=high)
                return


def _by_neighbours(field: Field) -> Iterator[Predicate]:
    own = split(field.key)
    if field.is_list or field.type not in ("string", "integer", "number"):
        return
    for first, second in _PAIRS:
        if second in own:
            earlier = tuple(first if word == second else word for word in own if word != "last")
            for name, schema in field.siblings.items():
                if split(name) == earlier and schema.type == field.type and own[-1] not in ("by", "id"):
                    yield Predicate(">=", other=Operand("field", name))
    # Beside an id, a total belongs to a record (an order's, say) and not to a page.
    counts_page = own in _TOTALS and field.type == "integer" and "id" not in field.siblings
    if counts_page and (items := only_list(field)):
        yield Predicate(">=", other=Operand("size_of", items))
    if own in _OWN_ADDRESS and field.type == "string" and "id" in field.siblings:
        yield Predicate("contains", other=Operand("field", "id"))


def from_examples(field: Field) -> Iterator[Claim]:
    schema = element(field.schema)
    examples = [example.strip('"') for example in schema.examples if isinstance(example, str)]
    if field.type != "string" or not examples or schema.enum or schema.format or schema.text("pattern"):
        return
    shape = next((name for name in _EXAMPLE_FORMATS if all(map(FORMATS[name][1], examples))), None)
    if all(re.match(r"https?://", example) for example in examples):
        shape = "url"
    elif shape == "email" and any(re.search("[ :/]", example) for example in examples):
        shape = None
    if shape and not {"name", "value", "text", "description", "message", "key"} & {*split(field.key)[-1:]}:
        keyword = next(key for key in ("example", "x-example", "examples") if schema.get(key) is not None)
        yield Claim(
            Predicate("format", shape), "inferred", "example", keyword_node(schema, keyword), examples[0]
        )
