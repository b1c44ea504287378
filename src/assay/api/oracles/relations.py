"""Claims that a description makes of a field and its neighbours: order, sums, counts and presence."""

import re
from collections.abc import Iterator, Mapping

from assay.api.oracles.fields import Field, element, members
from assay.api.oracles.oracle import Claim
from assay.api.oracles.phrases import Reading
from assay.api.oracles.predicates import Condition, Operand, Predicate
from assay.api.oracles.wording import (
    COMPARISON,
    HEDGE,
    QUOTED,
    Sentence,
    phrase,
    read_sentences,
    relation_in,
    unquoted,
)
from assay.api.plan.words import canonical, split
from assay.openapi import Schema

_NAME = r"""[`"']?(?P<name>[A-Za-z_][\w]*)[`"']?"""
_COMPARED = phrase(
    rf"(?:^|\b(?:be|is|always|must|will|should|can) ){COMPARISON} (?:the )?(?:value of )?{_NAME}"
    r"(?: (?:value|field|property|date|time))?(?:[.;)]|$)"
)
_SUM = phrase(
    r"(?:^(?P<own>\w+) ?= ?|^(?:the )?sum of |\b(?:equals?|equal to|is|as) (?:the sum of )?)"
    r"""(?P<terms>[`"']?\w+[`"']?(?:(?: ?\+ ?| plus |,? and |, )[`"']?\w+[`"']?)+)(?:[.;)]|$)"""
)
_RETURNED = phrase(
    r"^(?:the )?(?:total )?(?:number|count) of \w+ (?:returned|included|contained|listed)? ?"
    r"(?:in|by|on) (?:this|the current) (?:call|response|page|collection|list|batch)\b"
)
_TOTAL = phrase(
    r"^(?:the )?(?:total (?:number|count) of|number of total)\b.*\b(?:available|match|across|result set)"
)
_STATUS = phrase(
    r"^(?:the )?HTTP (?:response )?status code(?: of (?:this|the)(?: returned)? (?:response|result))?\.?$"
)
_SET = r"(?:present|set|populated|returned|included|available|provided|filled|ha(?:s|ve) a value)"
_IF = (
    rf"(?:if|when) (?:the )?{_NAME}(?: (?:property|field)(?:'s value)?)? (?:is|equals|==?) (?:set to )?"
    rf"(?P<values>(?:{QUOTED}|\w+)(?:(?:,? or |, )(?:{QUOTED}|\w+))*?)"
)
_ONLY_IF = phrase(
    rf"\b(?:only (?:be )?{_SET}|{_SET} only) {_IF}\.?$|\b{_SET} {_IF.replace('?P<', '?P<_')},? otherwise null"
)
_ALWAYS = phrase(
    r"(?:^|\b(?:is|will) )(?:always (?:be )?(?:present|set|returned|populated)|never (?:be )?null)\.?$"
)
_UNIQUE = phrase(
    r"\b(?:no|without) duplicates\b|\b(?:items|values|entries|elements) (?:must be|are) unique\b"
)
_SORTED = phrase(r"\b(?:sorted|ordered)\b(?: in \w+ order)? by (?:the(?:ir)? )?" + _NAME)
_DESCENDING = phrase(
    r"\bdescending\b|\b(?:newest|latest|most recent(?:ly)?|highest|largest)\b.{0,50}\bfirst\b"
)
_ASCENDING = phrase(r"\bascending\b|\b(?:oldest|earliest|lowest|smallest)\b.{0,50}\bfirst\b")
_PAGES = ("data", "items", "results", "records", "entries", "content", "list", "values", "hits", "rows")
_CREATION = (("created",), ("created", "at"), ("creation", "date"), ("create", "time"), ("created", "on"))


def from_relations(field: Field) -> Iterator[Claim]:
    for node in field.texts:
        for sentence in read_sentences(node.value):
            readings = [*_compared(sentence, field), *_counted(sentence, field), *_presence(sentence, field)]
            if field.is_list:
                readings += list_order(sentence, field)
                if (match := _UNIQUE.search(sentence.text)) and sentence.firm_until(match.start()):
                    readings.append((Predicate("unique"), "stated"))
            for predicate, tier in readings:
                yield Claim(predicate, tier, "description", node, sentence.quote)


def named(name: str, among: Mapping[str, Schema]) -> str | None:
    """The field that prose calls by this name, in any style of spelling."""
    return next((key for key in among if split(key) == split(name)), None)


def only_list(field: Field) -> str | None:
    """The list beside a count, if it is what is counted: a page's items, or what the field speaks of."""
    lists = [name for name, schema in field.siblings.items() if schema.type == "array"]
    if len(lists) != 1:
        return None
    name, spoken = canonical(split(lists[0])), canonical(split(f"{field.key} {field.schema.description}"))
    return lists[0] if lists[0].lower() in _PAGES or set(name) <= set(spoken) else None


def _compared(sentence: Sentence, field: Field) -> Iterator[Reading]:
    if field.is_list or field.type == "object" or HEDGE.search(sentence.text):
        return
    match = _COMPARED.search(sentence.text)
    if match and sentence.firm_until(match.start()) and (other := named(match["name"], field.siblings)):
        op = relation_in(match["comparison"])
        # "After the start" is said loosely of resources that may coincide.
        yield Predicate({">": ">=", "<": "<="}.get(op, op), other=Operand("field", other)), "stated"
    match = _SUM.search(sentence.text)
    if match and re.search(r"(?i)\+| plus |sum of", match[0]) and sentence.firm_until(match.start()):
        terms = [
            named(n, field.siblings) for n in re.findall(r"\w+", match["terms"]) if n not in ("plus", "and")
        ]
        if all(terms) and len(terms) > 1 and split(match["own"] or field.key) == split(field.key):
            yield Predicate("==", other=Operand("sum_of", tuple(terms))), "stated"


def _counted(sentence: Sentence, field: Field) -> Iterator[Reading]:
    if field.type != "integer" or field.is_list:
        return
    if match := _STATUS.match(sentence.text):
        # A log of deliveries has status codes too, which are not its own.
        yield Predicate("==", other=Operand("status", True)), "stated" if " of " in match[0] else "inferred"
    if items := only_list(field):
        if _RETURNED.match(sentence.text):
            # "In this list" may mean all its pages.
            whole = (
                re.search(r"(?i)\b(?:collection|list)\b", sentence.text) and "returned" not in sentence.text
            )
            yield Predicate(">=" if whole else "==", other=Operand("size_of", items)), "stated"
        elif _TOTAL.match(sentence.text):
            yield Predicate(">=", other=Operand("size_of", items)), "stated"


def _presence(sentence: Sentence, field: Field) -> Iterator[Reading]:
    if (match := _ALWAYS.search(sentence.text)) and sentence.firm_until(match.start()):
        yield Predicate("present"), "inferred" if field.schema.nullable else "stated"
    match = _ONLY_IF.search(sentence.text)
    if not match or not (other := named(match["name"] or match["_name"], field.siblings)):
        return
    tokens = [t for t in re.findall(rf"{QUOTED}|\w+", match["values"] or match["_values"]) if t != "or"]
    spelled = {str(value).lower() for value in field.siblings[other].enum}
    if field.siblings[other].type == "boolean":
        spelled = {"true", "false"}
    # A bare word may be a value ("is failed") or not ("is set").
    if all(unquoted(t).lower() in spelled or (not spelled and re.fullmatch(QUOTED, t)) for t in tokens):
        otherwise = Predicate("none_of", values=tuple(map(unquoted, tokens)))
        yield Predicate("absent", when=Condition(Operand("field", other), otherwise)), "stated"


def list_order(sentence: Sentence, field: Field) -> list[Reading]:
    match = _SORTED.search(sentence.text)
    down, up = _DESCENDING.search(sentence.text), _ASCENDING.search(sentence.text)
    if (
        not match
        or bool(down) == bool(up)
        or HEDGE.search(sentence.text)
        or not sentence.firm_until(match.start())
    ):
        return []
    columns = members(element(field.schema))
    key = named(match["name"], columns)
    if not key and match["name"].lower() in ("creation", "created"):
        key = next((name for name in columns if split(name) in _CREATION), None)
    order = "descending" if down else "ascending"
    return [(Predicate(order, other=Operand("field", key)), "stated")] if key else []
