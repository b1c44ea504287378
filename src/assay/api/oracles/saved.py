"""Reading the oracle file: saved oracles, and the user's edits, additions and switches."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from assay.api.oracles.fields import Field, element, inputs_of, members, takes_any_body
from assay.api.oracles.mining import Miner
from assay.api.oracles.oracle import Claim, Oracle, Tier
from assay.api.oracles.predicates import Predicate, PredicateError, parse_predicate, show
from assay.errors import ConfigError, SpecError
from assay.evidence import find_quote
from assay.openapi import Node, Operation, Spec
from assay.openapi.documents import split_pointer
from assay.openapi.syntax import parse
from assay.text import read_text

VERSION = 1
MAX_FILE_BYTES = 50 * 2**20

KEYS = ("id", "enabled", "operation", "field", "tier", "predicate", "evidence")
# `assay oracles --json` prints these too. They follow from the others, so they are read past.
_DERIVED = ("constraint", "type", "confidence", "source")


@dataclass
class Edits:
    entries: dict[str, list[Oracle]] = field(default_factory=dict)  # by operation
    off: set[str] = field(default_factory=set)  # ids that are off in every operation
    problems: list[str] = field(default_factory=list)

    def apply(self, operation: str, mined: list[Oracle]) -> list[Oracle]:
        entries = self.entries.get(operation, [])
        if not entries and not self.off:
            return mined
        oracles = {(oracle.id, oracle.path): oracle for oracle in mined}
        for entry in entries:
            known = oracles.get((entry.id, entry.path))
            untouched = known and (known.predicate, known.tier) == (entry.predicate, entry.tier)
            oracles[entry.id, entry.path] = (
                replace(known, enabled=entry.enabled) if known and untouched else entry
            )
        return [replace(o, enabled=False) if o.id in self.off else o for o in oracles.values()]


def read_edits(path: Path, spec: Spec, miner: Miner) -> Edits:
    """Raises ConfigError if the file as a whole is unusable. A bad entry costs only itself."""
    try:
        document, line_of = parse(read_text(path, MAX_FILE_BYTES, ConfigError), str(path))
    except SpecError as error:
        raise ConfigError(str(error)) from None
    if not isinstance(document, dict) or not isinstance(document.get("oracles"), list):
        raise ConfigError(f"{path}: not an oracle file: it needs a `version` and a list of `oracles`.")
    if document.get("version") != VERSION:
        raise ConfigError(f"{path}: `version` is {show(document.get('version'))}, and Assay reads {VERSION}.")
    edits, reader = Edits(), _EntryReader(spec, miner)
    for index, entry in enumerate(document["oracles"]):
        try:
            remark = reader.read(entry, edits)
        except (ConfigError, PredicateError) as error:
            remark = f"is skipped: {error}"
        if remark:
            edits.problems.append(f"{path}:{line_of(['oracles', str(index)])}: oracle {index + 1} {remark}.")
    return edits


class _EntryReader:
    def __init__(self, spec: Spec, miner: Miner) -> None:
        self._spec, self._miner = spec, miner
        self._fields: dict[Operation, dict[str, Field]] = {}

    def read(self, entry: Any, edits: Edits) -> str | None:
        """Add the entry to the edits. Returns a remark if it is taken in a weaker form."""
        _check_shape(entry)
        if entry.keys() == {"id", "enabled"}:
            edits.off.update([] if entry["enabled"] else [entry["id"]])
            return None
        if missing := [key for key in ("operation", "field", "predicate") if key not in entry]:
            raise ConfigError(f"it has no `{missing[0]}`")
        operation = self._spec.by_label.get(entry["operation"])
        if operation is None:
            raise ConfigError(f"the spec has no operation {show(entry['operation'])}")
        predicate, subject = parse_predicate(entry["predicate"]), self._field(operation, entry["field"])
        if subject and (reason := unknown_operand(predicate, subject, operation)):
            raise ConfigError(reason)
        evidence, tier = entry.get("evidence", {}), entry.get("tier", "stated")
        quote = evidence.get("quote") if isinstance(evidence.get("quote"), str) else None
        node = self._evidence(str(evidence.get("pointer", "")), quote, subject, operation)
        stale = quote and node is None and tier == "stated"
        fallback = subject.schema.node if subject else operation.node
        claim = Claim(
            predicate, "inferred" if stale else tier, "file", node or fallback, quote if node else None
        )
        path = subject.path if subject else tuple(filter(None, entry["field"].split(".")))
        oracle = Oracle(operation.label, path, claim, entry.get("enabled", True), entry.get("id"))
        edits.entries.setdefault(operation.label, []).append(oracle)
        return "only warns, since its quote is no longer in the spec" if stale and oracle.enabled else None

    def _field(self, operation: Operation, name: str) -> Field | None:
        """None where the spec does not describe the response, so that any field may be named."""
        if operation not in self._fields:
            self._fields[operation] = {each.name: each for each in self._miner.fields(operation)}
        fields = self._fields[operation]
        if name not in fields and len(fields) > 1:
            raise ConfigError(f"the response of {operation.label} has no field {show(name)}")
        return fields.get(name)

    def _evidence(
        self, pointer: str, quote: str | None, subject: Field | None, operation: Operation
    ) -> Node | None:
        """The place that still says this. A pointer is relative to its file, so the nearby ones are tried."""
        parts = [*subject.schema.parts, *element(subject.schema).parts] if subject else []
        holders = subject.holder.parts if subject and subject.holder else []
        nearby = [*parts, *holders, operation.node, *(parameter.node for parameter in operation.parameters)]
        for document in dict.fromkeys(node.document for node in nearby):
            with suppress(SpecError):
                node = document.follow("#" + pointer.replace("%", "%25")) if pointer.startswith("/") else None
                if node and (not quote or _says(node, quote, pointer)):
                    return node
        texts = (node["description"] for node in nearby)
        return next((text for text in texts if quote and _says(text, quote, "/description")), None)


def _says(node: Node, quote: str, pointer: str) -> bool:
    keyword = split_pointer(pointer)[-1]
    if not isinstance(node.value, str):
        return keyword != "description" and quote.startswith(f"{keyword}:")
    return quote in f"{keyword}: {node.value}" or find_quote(quote, node.value) is not None


def _check_shape(entry: Any) -> None:
    if not isinstance(entry, dict):
        raise ConfigError("it must be a mapping")
    if unknown := [key for key in entry if key not in (*KEYS, *_DERIVED)]:
        raise ConfigError(f"`{unknown[0]}` is not one of {', '.join(KEYS)}")
    kinds = {"id": str, "operation": str, "field": str, "enabled": bool, "evidence": dict}
    for key, kind in kinds.items():
        if key in entry and not isinstance(entry[key], kind):
            wanted = {str: "text", bool: "true or false", dict: "a mapping"}[kind]
            raise ConfigError(f"`{key}` must be {wanted}")
    if entry.get("tier", "stated") not in get_args(Tier):
        raise ConfigError("`tier` must be stated or inferred")


def unknown_operand(predicate: Predicate, subject: Field, operation: Operation) -> str | None:
    """Why the predicate could never be decided, if it names a field or an input that does not exist."""
    for operand in predicate.operands:
        in_items = predicate.op.endswith("scending") and operand is predicate.other
        fields = (
            members(element(subject.schema))
            if in_items
            else {**subject.siblings, subject.key: subject.schema}
        )
        for name in operand.fields:
            if name not in fields and name.partition(".")[0] not in fields:
                return f"there is no field {show(name)} {'in' if in_items else 'beside'} {show(subject.name)}"
        if operand.kind != "request" or (operand.target.startswith("body.") and takes_any_body(operation)):
            continue
        if all(operand.target != given.name for given in inputs_of(operation)):
            return f"{operation.label} has no input {show(operand.target)}"
    return None
