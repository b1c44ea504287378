"""A model's proposal as a predicate. Its form is flat, since small models and strict schemas need that."""

import re
from typing import Any

from assay.api.oracles.phrases import bounded
from assay.api.oracles.predicates import LOCATIONS, Scalar, is_number
from assay.api.oracles.prompts import Proposal
from assay.api.oracles.wording import number_in


def as_data(proposal: Proposal) -> dict[str, Any]:
    data, when = _test(proposal.op, [_typed(argument) for argument in proposal.arguments]), proposal.when
    if when:
        data["when"] = _operand(when.field) | _test(when.op, [_typed(value) for value in when.arguments])
    return data


def _test(op: str, arguments: list[Scalar]) -> dict[str, Any]:
    first = arguments[0] if arguments else None
    if op.endswith("between"):
        low, high = (None if bound == "" else bound for bound in [*arguments, "", ""][:2])
        return {
            "op": "between",
            "min": low,
            "max": high,
            "measure": op.removesuffix("between")[:-1] or "value",
        }
    match op:
        case "size_at_most":
            return {"op": "<=", "measure": "size"} | _operand(first)
        case "format" | "pattern" | "type":
            return {"op": op, op: first}
        case "one_of" | "none_of":
            return {"op": op, "values": arguments}
        case "sum_of":
            return {"op": "==", "sum_of": [_sibling(name) for name in arguments]}
        case "count_of" | "count_at_least":
            return {"op": "==" if op == "count_of" else ">=", "size_of": _sibling(first)}
        case "present" | "absent" | "unique":
            return {"op": op}
    if isinstance(first, int | float) and is_number(first):
        return bounded(op, first).to_data()
    return {"op": op} | _operand(first)


def _operand(name: Scalar | None) -> dict[str, Any]:
    if not isinstance(name, str):
        return {} if name is None else {"value": name}
    return {"request": name} if name.partition(".")[0] in LOCATIONS else {"field": _sibling(name)}


def _sibling(name: Scalar | None) -> str:
    """Models write the whole path of a field that stands beside this one."""
    return str(name).rpartition(".")[2]


def _typed(argument: str | float) -> Scalar:
    if isinstance(argument, str):
        is_numeral = re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d{1,17})?", argument)
        return number_in(argument) if is_numeral else argument
    return int(argument) if isinstance(argument, float) and argument.is_integer() else argument
