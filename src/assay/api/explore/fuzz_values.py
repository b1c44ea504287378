"""Random values that a schema allows, drawn towards the edges where code tends to break."""

import math
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from assay.api.generate.values import bounds, fits
from assay.openapi import Schema

NOTHING: Any = object()  # for a schema whose values cannot be drawn blindly
TRIES = 8

# None can spell a host, an address or a path.
_ALPHABETS = (
    "abcdefghijklmnopqrstuvwxyz",
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "0123456789",
    " \t\n",
    "-_,;!?'\"()[]{}<>&%#*+=|~^$",
    "éßİıǆệﬁÅ\u0301",
    "日本語한글אבعرب",
    "🙂🧪\u200d\ufe0f",
)
_LENGTHS = (0, 1, 2, 3, 8, 20, 64, 255, 256, 1000)
_EDGES = (0, 1, 2, 7, 10, 100, 127, 128, 255, 256, 999, 1000, 32767, 32768, 65535, 65536, 10**6, 2**31 - 1)
_DAYS = ("2024-02-29", "2023-12-31", "2000-01-01", "1999-12-31", "2038-01-19", "2021-03-14", "1970-01-02")


def draw(schema: Schema, random: Random, mark: Callable[[], str] | None) -> Any:
    """Text begins with what `mark` gives, so that it cannot be the key of anyone's record."""
    if schema.nullable and random.random() < 0.1:
        return None
    if schema.enum:
        return random.choice(schema.enum)
    if schema.type == "array" and schema.items:
        return _array(schema, schema.items, random, mark)
    for _ in range(TRIES):
        value = _scalar(schema, random, mark)
        if value is NOTHING or fits(value, schema):
            return value
    return NOTHING


def _array(schema: Schema, item: Schema, random: Random, mark: Callable[[], str] | None) -> Any:
    fewest, most = int(schema.number("minItems") or 0), schema.number("maxItems")
    size = min(fewest + random.choice((0, 1, 2, 3, 12)), 100 if most is None else int(most))
    items = [draw(item, random, mark) for _ in range(size)] if item.type != "array" else [NOTHING]
    if any(one is NOTHING for one in items):
        return NOTHING
    if schema.get("uniqueItems"):
        return list({repr(one): one for one in items}.values())
    return [random.choice(items) for _ in items] if random.random() < 0.3 else items


def _scalar(schema: Schema, random: Random, mark: Callable[[], str] | None) -> Any:
    if schema.type == "boolean":
        return random.random() < 0.5
    if schema.type in ("integer", "number"):
        return _number(schema, random)
    if schema.type != "string" or schema.text("pattern"):
        return NOTHING
    if schema.format in ("date", "date-time"):
        return _moment(random)[: 10 if schema.format == "date" else None]
    if schema.format:
        return NOTHING
    letters = "".join(random.sample(_ALPHABETS, random.choice((1, 1, 2, 3))))
    length = random.choice((*_LENGTHS, int(min(schema.number("maxLength") or 5, 5000))))
    text = (mark() if mark else "") + "".join(random.choices(letters, k=length))
    return text[: int(schema.number("maxLength") or len(text))]


def _number(schema: Schema, random: Random) -> float:
    low, high = bounds(schema)
    low, high = (low if math.isfinite(low) else min(-1000, high - 1000)), min(high, max(2**31 - 1, low))
    near = random.choice(
        (random.choice(_EDGES), random.randint(-20, 200), low + 1, high, random.uniform(low, high))
    )
    value = min(max(near, low), high)
    if step := schema.number("multipleOf"):
        value = round(round(value / step) * step, 10)
    elif schema.type == "number" and random.random() < 0.5:
        return round(value + random.random(), random.choice((1, 2)))
    return int(value) if schema.type == "integer" or value == int(value) else value


def _moment(random: Random) -> str:
    day = datetime.fromisoformat(random.choice(_DAYS)).replace(tzinfo=UTC)
    shift = random.choice((0, 86399, random.randrange(86400), random.randrange(40 * 365 * 86400)))
    zone = random.choice(("Z", "Z", "+05:45", "-11:00"))
    return (day + timedelta(seconds=shift)).strftime("%Y-%m-%dT%H:%M:%S") + zone
