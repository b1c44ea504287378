"""Every rule offers claims; this module chooses among them."""

from collections.abc import Iterable
from dataclasses import replace

from assay.api.oracles.evaluation import Call, holds
from assay.api.oracles.fields import Field, fields_of
from assay.api.oracles.guesses import from_examples, from_name
from assay.api.oracles.keywords import from_keywords
from assay.api.oracles.oracle import Claim, Oracle
from assay.api.oracles.phrases import from_description
from assay.api.oracles.predicates import Predicate
from assay.api.oracles.relations import from_relations
from assay.api.oracles.requests import from_request
from assay.openapi import Operation, Schema


class Miner:
    """Reads each schema once, however many operations return it."""

    def __init__(self) -> None:
        self._fields: dict[Schema, list[Field]] = {}
        self._claims: dict[tuple[Schema | None, str, Schema, bool], list[Claim]] = {}

    def fields(self, operation: Operation) -> list[Field]:
        schema = operation.result_schema
        if schema is None:
            return []
        if schema not in self._fields:
            self._fields[schema] = fields_of(schema)
        return self._fields[schema]

    def mine(self, operation: Operation) -> list[Oracle]:
        fields, label = self.fields(operation), operation.label
        found = [Oracle(label, field.path, claim) for field in fields for claim in self._about(field)]
        tied = from_request(operation, fields) if fields else ()
        return found + [Oracle(label, field.path, claim) for field, claim in tied]

    def _about(self, field: Field) -> list[Claim]:
        key = field.holder, field.key, field.schema, field.in_table_of("urls")
        if key not in self._claims:
            read = [
                *from_description(field),
                *from_relations(field),
                *from_examples(field),
                *from_name(field),
            ]
            credible = [claim for claim in read if not contradicted(claim.predicate, field)]
            self._claims[key] = _strongest([*from_keywords(field), *credible])
        return self._claims[key]


def contradicted(predicate: Predicate, field: Field) -> bool:
    """The spec's own example or default breaks it, so the text was misread."""
    return any(holds(predicate, example, {}, Call()) is False for example in field.examples)


def _strongest(claims: Iterable[Claim]) -> list[Claim]:
    kept: list[Claim] = []
    for claim in sorted(claims, key=lambda claim: claim.tier != "stated"):
        if not any(implies(other.predicate, claim.predicate) for other in kept):
            kept.append(claim)
    return kept


def implies(known: Predicate, new: Predicate) -> bool:
    """Whether `new` would add nothing. A field has one format, and the first to be stated stands."""
    if known.op == new.op == "between" and replace(known, min=new.min, max=new.max) == new:
        above = new.min is None or (known.min is not None and known.min >= new.min)
        below = new.max is None or (known.max is not None and known.max <= new.max)
        return above and below
    if known.op == "==" and new.op in ("<=", ">="):
        return replace(known, op=new.op) == new
    return known == new or (new.op == "format" and known.op in ("format", "one_of") and not known.when)
