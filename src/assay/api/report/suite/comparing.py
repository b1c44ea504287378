"""Comparing values as servers store them: trimmed, in any letter case, numbers as text or not."""

import operator
import re
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import Any

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def plain(value: Any) -> Any:
    if isinstance(value, list):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if not isinstance(value, str):
        return round(value, 6) if isinstance(value, float) else value
    text = value.strip().casefold().removeprefix("#")
    if re.fullmatch(r"[+-]?\d{1,100}(\.\d{1,100})?", text):
        return round(float(text), 6) if "." in text else int(text)
    if re.match(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(re.sub(r"\.\d+", "", text.upper()).replace("Z", "+00:00"))
    return {"true": True, "false": False}.get(text, text)


def relates(value: Any, relation: str, other: Any) -> bool:
    """True also where it cannot be told, as when one side is missing."""
    if value is None or other in (None, "", []):
        return True
    left, right = plain(value), plain(other)
    if relation == "in":
        pool = plain(other.split(",")) if isinstance(other, str) else right
        return left == right or (isinstance(pool, list) and left in pool)
    if relation == "contains" and isinstance(left, list):
        return all(item in left for item in (right if isinstance(right, list) else [right]))
    if relation == "contains":
        return str(other).strip().casefold() in str(value).casefold()
    if relation in ("==", "!="):
        return bool(left == right) == (relation == "==")
    with suppress(TypeError):
        never = any(isinstance(side, datetime) and side.year <= 1970 for side in (left, right))
        # The order of text would depend on the server's collation.
        return never or isinstance(left, str) or bool(_ORDERS[relation](left, right))
    return True


def each(value: Any) -> list[Any]:
    """The items of a list, or the one value; without those that are not set."""
    return [item for item in (value if isinstance(value, list) else [value]) if item not in (None, "")]


def in_order(items: list[Any], field: str, relation: str) -> bool:
    return all(relates(a, relation, b) for a, b in pairwise(field_of(item, field) for item in items))


def has_type(value: Any, *types: str) -> bool:
    """By the names of JSON Schema."""
    kinds = {str: "string", bool: "boolean", list: "array", dict: "object", type(None): "null"}
    if type(value) in kinds:
        return kinds[type(value)] in types
    return "number" in types or ("integer" in types and value % 1 == 0)


def field_of(holder: Any, dotted: str) -> Any:
    while isinstance(holder, dict) and dotted not in holder and "." in dotted:
        key, _, dotted = dotted.partition(".")
        holder = holder.get(key)
    return holder.get(dotted) if isinstance(holder, dict) else None
