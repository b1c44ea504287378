"""Reading a list to its end, and knowing whether that was its end."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from assay.api.http.exchange import Reply, Request
from assay.api.plan import Input, Step
from assay.api.plan.inputs import fields_of
from assay.api.plan.records import listing as rows_in
from assay.api.plan.words import Words, squash
from assay.api.safety import words
from assay.api.safety.rows import flatten
from assay.api.safety.words import PAGING
from assay.openapi.model import is_json

MAX_PAGES = 50
PAGE_SIZE = 100
HIDDEN_ROWS = " (deleted rows)"  # after the label of a list that is asked for them
IN_DOCUMENT = "query:"  # as a location, before the name of the parameter that holds the document

_NEXT_LINK = re.compile(r'<([^>]*)>[^,]*rel="?next\b')


# Sends a read. None if it could not be sent.
Get = Callable[[Request], Reply | None]


@dataclass(frozen=True)
class Listing:
    """How to read one collection."""

    request: Request
    noun: Words
    # By their role in PAGING: the input's location and name.
    paging: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    page_size: int = PAGE_SIZE
    filtered: bool = False  # it is a selection, which may lack even what was just made


@dataclass
class Rows:
    noun: Words
    items: list[Any] = field(default_factory=list)
    complete: bool = False
    first: Reply | None = None  # the first page, if it could be read
    status: int = 0
    pages: int = 0
    is_round: bool = False  # only its round number of rows suggests that there are more
    is_paged: bool = False  # rows came on more than one page, so one may have slipped between two

    @cached_property
    def flat(self) -> list[dict[str, Any]]:
        return [flatten(item, self.noun) for item in self.items]


def listing_of(lister: Step, request: Request, *, filtered: bool) -> Listing:
    paging: dict[str, tuple[str, str]] = {}
    size = PAGE_SIZE
    for location, item in _paging_inputs(lister):
        name, schema = squash(item.leaf), item.schema
        is_cursor = schema.type == "string" and name in PAGING["cursor"]
        roles = ("cursor",) if is_cursor else ("page", "offset", "size")
        if role := next((role for role in roles if name in PAGING[role] and schema.type != "boolean"), None):
            paging.setdefault(role, (location, item.leaf))
            size = int(min(size, schema.number("maximum") or size)) if role == "size" else size
        elif item.required and schema.type != "object" and len(schema.enum) != 1:
            filtered = True
    return Listing(request, lister.noun, paging, size, filtered)


def _paging_inputs(lister: Step) -> Iterator[tuple[str, Input]]:
    """With where each stands: in the query, in the body, or in a JSON document in the query."""
    yield from (
        (i.location, i) for i in lister.fields if i.location in ("query", "body") and len(i.path) == 1
    )
    for parameter in lister.operation.parameters:
        if parameter.location == "query" and is_json(parameter.media_type or ""):
            for name, schema in fields_of(parameter.schema).items():
                yield IN_DOCUMENT + parameter.name, Input("query", (name,), schema, False, "")


def hides_rows(lister: Step) -> bool:
    """Unless asked, it may leave out rows that exist, such as archived ones."""
    for item in lister.fields:
        has_default = item.schema.get("default") not in (None, "all", "any")
        is_switch = item.location == "query" and not words.HIDING.isdisjoint(words.words_of(item.leaf))
        if is_switch or (has_default and squash(item.leaf) in ("state", "status")):
            return True
    return not words.SELECTING.isdisjoint(words.words_of(lister.operation.summary))


def hidden_rows_switch(lister: Step) -> tuple[str, str] | None:
    """The query parameter and value that show rows which have been deleted or put away."""
    for item in (item for item in lister.fields if item.location == "query"):
        choices = [str(choice) for choice in item.schema.enum]
        if words.words_of(item.leaf) & words.HIDING:
            showing = (c for c in choices if c.lower() in ("with", "include", "all", "only", "true", "1"))
            return item.leaf, next(showing, "1" if item.schema.type == "integer" else "true")
        if gone := [choice for choice in choices if choice.lower() in ("deleted", "trash", "trashed")]:
            return item.leaf, gone[0]
    return None


def with_query(request: Request, name: str, value: str) -> Request:
    return _set(request, "query", name, value)


def read(
    listing: Listing, get: Get, *, pages: int = MAX_PAGES, until: Callable[[Any], bool] | None = None
) -> Rows:
    """With `until`, it stops at the page that has such a row."""
    rows, seen = Rows(listing.noun), set[str]()
    request = _with(listing, listing.request, "size", listing.page_size)
    for number in range(1, pages + 1):
        exchange = get(request)
        if number == 1 and exchange and not exchange.ok and request is not listing.request:
            exchange = get(request := listing.request)
        items = _items(exchange, listing.noun) if exchange else None
        rows.status, rows.pages = exchange.status if exchange else 0, number
        if not exchange or items is None:
            # Some servers answer 404 for the page after the last.
            rows.complete = number > 1 and rows.status == 404 and not listing.filtered
            return rows
        rows.first = rows.first or exchange
        texts = [repr(item) for item in items]
        new = [item for item, text in zip(items, texts, strict=True) if text not in seen]
        seen.update(texts)
        rows.is_paged |= bool(new and rows.items)
        rows.items += new
        if until and any(map(until, new)):
            return rows
        signs = dict(_signs(exchange))
        # Page 1 repeats the first answer, unless pages are counted from 0.
        goes_on = new or (number == 2 and "page" in listing.paging and items)
        following = _following(listing, request, signs, number, rows) if goes_on else None
        if following is None:
            is_end = not _says_more(signs, len(rows.items)) and not listing.filtered
            rows.is_round = is_end and _may_be_cap(signs, len(items))
            rows.complete = is_end and not rows.is_round
            return rows
        request = following
    return rows


def _items(exchange: Reply, noun: Words) -> list[Any] | None:
    if not exchange.ok or exchange.error:
        return None
    if exchange.status == 204 or (exchange.has_json and exchange.json is None):
        return []
    found = rows_in(exchange.json, noun)
    return [{"name": item} if isinstance(item, str) else item for item in found[1]] if found else None


def _signs(exchange: Reply) -> Iterator[tuple[str, Any]]:
    """What an answer says of the rest of its list: `next`, `more` and `total`."""
    top = exchange.json if isinstance(exchange.json, dict) else {}
    inner = [item for part in top.values() if isinstance(part, dict) for item in part.items()]
    for name, value in (*exchange.headers.items(), *inner, *top.items()):
        name, value = squash(name), value.get("href") if isinstance(value, dict) else value
        if name in PAGING["total"] and str(value).isdecimal():
            # A `count` may be that of the page alone.
            yield "count" if name == "count" else "total", int(str(value))
        elif name in PAGING["more"] and isinstance(value, bool):
            yield "more", value
        elif name.removeprefix("x") in PAGING["next"]:
            yield "next", value
    if link := _NEXT_LINK.search(exchange.headers.get("link", "")):
        yield "next", link[1]


def _following(
    listing: Listing, request: Request, signs: Mapping[str, Any], number: int, rows: Rows
) -> Request | None:
    onward = signs.get("next")
    if signs.get("more") is False or (not onward and signs.get("total", float("inf")) <= len(rows.items)):
        return None
    if isinstance(onward, str) and "?" in onward:
        # Only its query is taken, so the next request goes where the first did.
        for name, value in parse_qsl(urlsplit(onward).query):
            request = _set(request, "query", name, value)
        return request
    if onward and "cursor" in listing.paging:
        return _with(listing, request, "cursor", onward)
    if "offset" in listing.paging:
        return _with(listing, request, "offset", len(rows.items))
    if "page" in listing.paging:
        return _with(listing, request, "page", number)
    last = rows.items[-1]
    if "cursor" in listing.paging and signs.get("more") and isinstance(last, dict) and "id" in last:
        return _with(listing, request, "cursor", last["id"])
    return None


def _says_more(signs: Mapping[str, Any], count: int) -> bool:
    return bool(
        max(signs.get("total", 0), signs.get("count", 0)) > count or signs.get("more") or signs.get("next")
    )


def _may_be_cap(signs: Mapping[str, Any], on_last_page: int) -> bool:
    """A round number of rows, with no word of the rest, may be a limit that the spec does not mention."""
    return on_last_page >= 10 and on_last_page % 5 == 0 and signs.keys().isdisjoint({"total", "more", "next"})


def _with(listing: Listing, request: Request, role: str, value: Any) -> Request:
    return _set(request, *listing.paging[role], value) if role in listing.paging else request


def _set(request: Request, location: str, name: str, value: Any) -> Request:
    if location == "body":
        body = {}
        with suppress(ValueError, TypeError):
            body = dict(json.loads(request.content or b"{}"))
        body[name] = value
        headers = {**request.headers, "Content-Type": "application/json"}
        return replace(request, body=body, content=json.dumps(body).encode(), headers=headers)
    path, _, query = request.target.partition("?")
    if location.startswith(IN_DOCUMENT):
        holder, document = location.removeprefix(IN_DOCUMENT), {}
        with suppress(ValueError, TypeError):
            document = dict(json.loads(dict(parse_qsl(query)).get(holder, "")))
        name, value = holder, json.dumps(document | {name: value})
    pairs = [pair for pair in parse_qsl(query, keep_blank_values=True) if pair[0] != name]
    return replace(
        request,
        target=f"{path}?{urlencode([*pairs, (name, value)])}",
        parameters={**request.parameters, ("query", name): value},
    )
