"""A filter lets through what matches, and nothing else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from assay.api.checks.listing import Listing
from assay.api.checks.paging import CURSORS, OFFSETS, PAGES, SIZES
from assay.api.checks.views import Page, leaves
from assay.api.generate.values import fits
from assay.api.oracles.evaluation import compare
from assay.api.oracles.faults import Fault, Kind, expectation
from assay.api.oracles.predicates import show
from assay.api.oracles.requests import EVERYTHING, NOT_FILTERS, WIDENS, WINDOW
from assay.api.oracles.wording import FILTER
from assay.api.plan import Input
from assay.api.plan.fields import is_id
from assay.api.plan.inputs import element
from assay.api.plan.records import Path
from assay.api.plan.words import singular, split, squash

MAX_FILTERS = 8  # of one list

_STARTS = re.compile(r"\b(?:start|begin)\w* (?:\w+ ){0,2}(?:from|at|after)\b", re.IGNORECASE)
_SEARCHES = ("q", "query", "search", "keyword", "term", "searchterm")


@dataclass(frozen=True)
class _Filter:
    item: Input
    field: Path
    op: str  # of the predicate language

    def lets_through(self, found: Any, value: Any) -> bool | None:
        if found is None:
            return None
        if isinstance(found, list):
            return (
                any(compare(one, value) == 0 for one in found)
                if all(type(one) in (str, int) for one in found)
                else None
            )
        if self.op == "contains":
            return str(value).lower() in str(found).lower()
        order = compare(found, value, ordered=self.op != "==")
        return None if order is None else order in {"==": (0,), ">=": (0, 1), "<=": (0, -1)}[self.op]


def check_filters(listing: Listing, whole: Page) -> None:
    rows = [dict(leaves(item, depth=2)) for item in whole.items]
    verdict = partial(listing.context.verdict, "filter_holds", listing.step)
    for rule in list(_filters(listing, rows))[:MAX_FILTERS] if rows else ():
        column = [row.get(rule.field) for row in rows]
        for value in _values(listing, rule, column)[:1]:
            if page := listing.page({rule.item: value}):
                verdict(_judge(listing, rule, value, whole, page), rule.item.leaf)
    search = listing.input(*_SEARCHES)
    if search and search.schema.type == "string" and not search.schema.enum and len(rows) > 1:
        verdict(_search(listing, search, whole), search.leaf)


def _filters(listing: Listing, rows: list[dict[Path, Any]]) -> Iterator[_Filter]:
    fields = {"".join(map(squash, path)): path for row in rows for path, v in row.items() if v is not None}
    for item in listing.inputs:
        words, schema = split(item.leaf), element(item.schema)
        plumbing = " ".join(words) in NOT_FILTERS or squash(item.leaf) in (*SIZES, *OFFSETS, *PAGES, *CURSORS)
        if (
            not words
            or plumbing
            or WIDENS.search(item.description)
            or _STARTS.search(item.description)
            or item.schema.get("deprecated")
        ):
            continue
        side = next((word for word in (words[0], words[-1]) if word in WINDOW and len(words) > 1), None)
        stem = "".join(word for word in words if word != side)
        names = [
            stem,
            singular(stem),
            *([f"{stem}at"] if side else [f"is{stem}"] * (schema.type == "boolean")),
        ]
        if field := next((fields[name] for name in names if name in fields), None):
            loose = schema.type == "string" and not (schema.enum or schema.format or is_id(item.leaf))
            yield _Filter(item, field, WINDOW[side] if side else "contains" if loose else "==")


def _values(listing: Listing, rule: _Filter, column: list[Any]) -> list[Any]:
    """Values that some of the items do not match, those that others do match first."""
    schema = element(rule.item.schema)
    seen = [one for value in column for one in (value if isinstance(value, list) else [value])]
    seen = [str(value) if schema.type == "string" and type(value) is int else value for value in seen]
    if rule.op in ("<=", ">="):
        # The middle one, so that it matters little whether the bound itself is let through.
        seen = sorted(
            (v for v in seen if type(v) is type(seen[0]) and v is not None), reverse=rule.op == ">="
        )
        seen = seen[len(seen) // 2 :] + seen
    # A server may drop a value that it does not know, so one is made up only where clients choose freely.
    names = listing.context.names
    free = rule.op == "contains" and any(map(names.marks, column))
    unseen = [names.fresh()] if free else schema.enum if any(value in schema.enum for value in seen) else []
    allowed = [
        value
        for value in (*seen, *unseen, *([True] * (schema.type == "boolean")))
        # False and zero often mean "do not filter".
        if value
        and fits(value, schema)
        and str(value).lower() not in EVERYTHING
        and (not schema.enum or value in schema.enum)
    ]
    if rule.op == "contains":
        allowed = [value for value in allowed if re.fullmatch(r"[\w@.-]+", str(value))]
    return [value for value in allowed if any(rule.lets_through(found, value) is False for found in column)]


def _judge(listing: Listing, rule: _Filter, value: Any, whole: Page, page: Page) -> list[Fault]:
    item, name = rule.item, ".".join(rule.field)
    asked = f"{item.leaf}={show(value)}"
    found = [dict(leaves(row, depth=2)).get(rule.field) for row in page.items]
    wrong = [one for one in found if rule.lets_through(one, value) is False]
    path, key = (*page.path, *rule.field), whole.key
    if wrong:
        ignored = page.repeats(whole)
        # A switch may add to a list rather than narrow it, and text may be searched in other fields too.
        unsure = element(item.schema).type == "boolean" and not FILTER.search(item.description)
        kind: Kind = "warning" if unsure or (rule.op == "contains" and not ignored) else "bug"
        title = (
            f"ignores its {item.leaf} filter"
            if ignored
            else f"lets through items that its {item.leaf} filter rules out"
        )
        detail = f"With {asked}, {len(wrong)} of {len(found)} do not match; one has {name} {show(wrong[0])}."
        op = "contains" if isinstance(wrong[0], list) else rule.op
        expect = expectation("predicate", path, {"op": op, "request": f"{item.location}.{item.leaf}"})
        return [listing.fault("filter_holds", item, title, detail, page, expect, kind=kind)]
    if not key or not page.whole or rule.op != "==":
        return []
    missed = [
        number
        for number, row in enumerate(whole.items)
        if rule.lets_through(dict(leaves(row, depth=2)).get(rule.field), value)
        and row[key] not in page.column(key)
    ]
    again = listing.page() if missed else None
    if not again or not again.repeats(whole):
        return []
    title = f"leaves out items that match its {item.leaf} filter"
    detail = f"{key} {whole.items[missed[0]][key]} has {name} {show(value)}, but {asked} omits it."
    pointer = "".join(f"/{part}" for part in (*whole.path, missed[0], key))
    expect = expectation(
        "includes", (*page.path, key), other=whole.exchange, expression=f"$response.body#{pointer}"
    )
    return [listing.fault("filter_holds", item, title, detail, page, expect, earlier=[whole])]


def _search(listing: Listing, item: Input, whole: Page) -> list[Fault]:
    """A search for a word that nothing has must not give the whole list."""
    word = listing.context.names.uuid().replace("-", "")[:16]
    page = listing.page({item: word}) if fits(word, item.schema) else None
    if not page or not page.repeats(whole):
        return []
    detail = f"A search for {show(word)}, which nothing has, gives the same {len(page.items)} items as none."
    expect = expectation("predicate", page.path, {"op": "between", "measure": "size", "max": 0})
    return [listing.fault("filter_holds", item, f"ignores {item.leaf}", detail, page, expect)]
