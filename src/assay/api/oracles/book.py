"""The oracles of one spec, mined when first needed, and their verdict on an exchange."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from assay.api.http.exchange import Exchange
from assay.api.oracles.evaluation import Body, Call, holds, resolve
from assay.api.oracles.expectations import Holds
from assay.api.oracles.faults import Fault
from assay.api.oracles.fields import Field
from assay.api.oracles.mining import Miner, implies
from assay.api.oracles.oracle import Oracle
from assay.api.oracles.predicates import show
from assay.api.oracles.saved import Edits, read_edits
from assay.api.plan.words import squash
from assay.evidence.secrets import MASK, is_secret_name
from assay.openapi import Operation, Spec
from assay.openapi.validation import Validator

MAX_REMEMBERED = 200_000


class OracleBook:
    """`file` holds the user's edits, and `problems` names those of its entries that cannot be used."""

    def __init__(
        self, spec: Spec, file: Path | None = None, *, validator: Validator | None = None, wary: bool = False
    ) -> None:
        """`wary`: a format that a name suggests counts only once some value of the field has had it."""
        self._wary, self._borne_out = wary, set[object]()
        self._miner = Miner()
        self._edits = read_edits(file, spec, self._miner) if file else Edits()
        self.problems = self._edits.problems
        self._validator = validator or Validator("response")
        self._found: dict[Operation, list[Oracle]] = {}
        self._active: dict[Operation, list[Oracle]] = {}
        self._written: set[object] = set()

    def fields(self, operation: Operation) -> list[Field]:
        return self._miner.fields(operation)

    def oracles(self, operation: Operation) -> list[Oracle]:
        """All of them, with those that restate the schema or are switched off."""
        if operation not in self._found:
            self._found[operation] = self._miner.mine(operation)
        return self._edits.apply(operation.label, self._found[operation])

    def add(self, operation: Operation, oracle: Oracle) -> bool:
        """Take in an oracle from elsewhere. False if one of its tier, or a stated one, says as much."""
        self.oracles(operation)
        known = self._found[operation]
        rivals = [other for other in known if other.path == oracle.path]
        if any(other.tier == "stated" and implies(other.predicate, oracle.predicate) for other in rivals):
            return False
        if oracle.tier == "inferred" and any(implies(other.predicate, oracle.predicate) for other in rivals):
            return False
        guessed = [
            other for other in rivals if other.tier == "inferred" and other.predicate == oracle.predicate
        ]
        self._found[operation] = [*(other for other in known if other not in guessed), oracle]
        self._active.pop(operation, None)
        return True

    def judge(self, exchange: Exchange) -> Iterator[Fault]:
        """At most one fault a field, and none for a field that schema validation rejects.

        Pass every exchange, in order: a wrong value that a client wrote earlier only warns.
        """
        request = exchange.request
        if request.method not in ("GET", "HEAD") and len(self._written) < MAX_REMEMBERED:
            self._written.update(_marks("", request.body))
            for (_, name), value in request.parameters.items():
                self._written.update(_marks(name, value))
        return iter(self._faults(exchange) if _is_main_response(exchange) else ())

    def _faults(self, exchange: Exchange) -> list[Fault]:
        body = Body(exchange.json)
        call = Call(exchange.request.parameters, exchange.request.body, exchange.status)
        faults: dict[str, Fault] = {}
        for oracle in self._in_force(exchange.operation):
            predicate = oracle.predicate
            for value, holder in body.values(oracle.path):
                verdict = holds(predicate, value, holder, call)
                if verdict and self._is_unfounded(oracle):
                    self._borne_out.add(_field_of(oracle))
                if (
                    verdict is not False
                    or self._is_unfounded(oracle)
                    or _adds_to(oracle, value, holder, call)
                ):
                    continue
                known = faults.get(oracle.field)
                if known and (known.kind == "bug" or oracle.tier == "inferred"):
                    break
                fault = self._fault(oracle, exchange, value, holder, call)
                if fault and (fault.kind == "bug" or not known):
                    faults[oracle.field] = fault
        schema = exchange.operation.result_schema
        if faults and schema:
            for violation in self._validator.violations(schema, exchange.json) or ():
                faults.pop(violation.field, None)
        return list(faults.values())

    def _is_unfounded(self, oracle: Oracle) -> bool:
        is_guessed_format = oracle.claim.source == "name" and oracle.predicate.op == "format"
        return self._wary and is_guessed_format and _field_of(oracle) not in self._borne_out

    def kinds(self, operation: Operation) -> set[str]:
        """The checks that its oracles make."""
        return {oracle.type for oracle in self._in_force(operation)}

    def _in_force(self, operation: Operation) -> list[Oracle]:
        if operation not in self._active:
            oracles = self.oracles(operation)
            self._active[operation] = [o for o in oracles if o.enabled and o.claim.source != "schema"]
        return self._active[operation]

    def _fault(
        self, oracle: Oracle, exchange: Exchange, value: Any, holder: Mapping[str, Any], call: Call
    ) -> Fault | None:
        predicate, key = oracle.predicate, oracle.path[-1] if oracle.path else ""
        involved = [
            (key, value),
            *((name, holder.get(name)) for o in predicate.operands for name in o.fields),
        ]
        on_request = predicate.other is not None and predicate.other.kind == "request"
        echoed = not on_request and any(
            mark in self._written
            for name, item in involved
            if not _holds_objects(item)
            for mark in _marks(name, item)
        )
        if echoed and oracle.tier == "inferred":
            return None
        detail = f"{oracle.field or 'The response'} {_observed(oracle, value)}"
        if predicate.other and predicate.other.kind != "value" and not predicate.op.endswith("scending"):
            detail += f", and {predicate.other} is {show(resolve(predicate.other, holder, call))}"
        rule = _rule(oracle)
        # Each operation declares its own page size, but one piece of code usually serves them all.
        cause = rule if on_request and predicate.measure == "size" else oracle.id
        return Fault(
            check=oracle.type,
            kind="bug" if oracle.tier == "stated" and not echoed else "warning",
            cause=f"{oracle.tier} oracle {cause}" + (" as written" if echoed else ""),
            title=f"{'Stores a value that breaks' if echoed else 'Does not hold'}: {rule}",
            detail=f"{detail}. (Oracle {oracle.id})",
            exchange=exchange,
            node=oracle.claim.node,
            quote=oracle.claim.quote,
            expect=Holds(oracle.path, predicate.to_data()),
        )


def _field_of(oracle: Oracle) -> object:
    """The same in every operation that shares its schema."""
    return oracle.claim.node.pointer, oracle.path[-1:]


def _adds_to(oracle: Oracle, value: Any, holder: Mapping[str, Any], call: Call) -> bool:
    """A server may add to what it was sent: the caller to a list of writers, or its origin to a path."""
    other = oracle.predicate.other
    if oracle.tier != "inferred" or not other or other.kind != "request" or oracle.predicate.op != "==":
        return False
    sent = resolve(other, holder, call)
    if isinstance(sent, str) and isinstance(value, str):
        return sent.startswith("/") and "://" in value and value.endswith(sent)
    return isinstance(sent, list) and isinstance(value, list) and all(item in value for item in sent)


def _is_main_response(exchange: Exchange) -> bool:
    if not exchange.ok or exchange.error or not exchange.has_json:
        return False
    main, response = exchange.operation.result_schema, exchange.operation.response_for(exchange.status)
    if main is None or response is None or response.status == "default":
        return True
    schemas = [media.schema for media in response.content if media.schema]
    return any(schema is main or schema.node.value == main.node.value for schema in schemas)


def _holds_objects(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(type(item) is dict for item in value))


def _marks(name: str, value: Any) -> Iterable[object]:
    """How written values are remembered. Numbers recur by chance, so they go with their name."""
    if isinstance(value, dict):
        return [mark for key, item in value.items() for mark in _marks(str(key), item)]
    if isinstance(value, list):
        return [mark for item in value for mark in _marks(name, item)]
    if isinstance(value, str):
        return [hash(value.strip().casefold())]
    return [(squash(name), value)] if isinstance(value, int | float) else []


def _observed(oracle: Oracle, value: Any) -> str:
    if value is None:
        return "is null or missing"
    if oracle.predicate.measure == "size":
        return f"has {len(value)} items"
    if oracle.predicate.op.endswith("scending"):
        return "is out of order"
    return f"is {MASK if is_secret_name(oracle.field) else show(value)}"


def _rule(oracle: Oracle) -> str:
    """The constraint, with the field named after its schema, since operations reach it by different paths."""
    keys = oracle.claim.node.keys
    subject = oracle.path[-1] if oracle.path else "the response"
    other = oracle.predicate.other
    if other and other.kind == "request":
        subject = "the list" if oracle.predicate.measure == "size" else subject
    elif "properties" in keys[1:] and keys[0] in ("components", "definitions"):
        owner = keys[2 if keys[0] == "components" else 1]
        subject = f"{owner}.{subject}"
    return oracle.predicate.describe(subject)
