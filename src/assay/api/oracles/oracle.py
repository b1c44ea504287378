"""A constraint on one field of a response, with what it rests on."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any, Literal

from assay.api.oracles.predicates import OracleType, Predicate
from assay.openapi import Node

Tier = Literal["stated", "inferred"]
# "schema" marks a keyword that schema validation enforces already; "keyword" one that it does not.
Source = Literal["schema", "keyword", "description", "example", "name", "model", "file"]


@dataclass(frozen=True)
class Claim:
    """What a rule has to say of a field, whichever operation returns it."""

    predicate: Predicate
    tier: Tier
    source: Source
    node: Node  # where the evidence stands
    quote: str | None = None

    @cached_property
    def pointer(self) -> str:
        return self.node.pointer

    @cached_property
    def facts(self) -> str:
        # In a spec with a file for each schema, the pointer alone does not tell schemas apart.
        in_main_file = self.pointer.startswith(("/paths/", "/components/", "/definitions/"))
        file = "" if in_main_file else PurePath(self.node.file).name
        return json.dumps([file + self.pointer, self.predicate.to_data()])


@dataclass(slots=True)
class Oracle:
    operation: str
    path: tuple[str, ...]
    claim: Claim
    enabled: bool = True
    replaces: str | None = None  # the id that it had before the user edited it

    @property
    def field(self) -> str:
        return ".".join(self.path)

    @property
    def predicate(self) -> Predicate:
        return self.claim.predicate

    @property
    def type(self) -> OracleType:
        return self.predicate.type

    @property
    def tier(self) -> Tier:
        return self.claim.tier

    @property
    def confidence(self) -> str:
        if self.tier == "stated":
            return "medium" if self.claim.source == "model" else "high"
        return "low" if self.claim.source in ("name", "model") else "medium"

    @property
    def constraint(self) -> str:
        return self.predicate.describe(self.field or "the response")

    @property
    def id(self) -> str:
        """The same in every operation that shares the field's schema."""
        facts = f"{self.claim.facts} {self.path[-1:]!a}"
        return self.replaces or "o" + hashlib.sha256(facts.encode()).hexdigest()[:10]

    def to_data(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "operation": self.operation,
            "field": self.field,
            "type": self.type,
            "tier": self.tier,
            "constraint": self.constraint,
            "predicate": self.predicate.to_data(),
            "evidence": {"quote": self.claim.quote, "pointer": self.claim.pointer},
            "confidence": self.confidence,
            "source": self.claim.source,
            "enabled": self.enabled,
        }
