"""Which inputs of a list are filters, and which field and relation the name of each stands for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from assay.api.checks.listing import Listing
from assay.api.checks.sorting import DIRECTION_INPUTS
from assay.api.checks.views import SORT_INPUTS, Page
from assay.api.oracles.list_expectations import (
    Relation,
)
from assay.api.oracles.requests import NOT_FILTERS, STARTS, WIDENS, WINDOW
from assay.api.oracles.wording import FILTER
from assay.api.plan import Input
from assay.api.plan.fields import is_id
from assay.api.plan.inputs import element
from assay.api.plan.records import Path
from assay.api.plan.words import canonical, singular, split, squash, vocabulary
from assay.api.state.resources import kind_of

SEARCHES = ("q", "query", "search", "keyword", "keywords", "term", "searchterm", "searchtext")
_HOLDERS = vocabulary("filter filters where criteria")
_RELATIONS: dict[str, Relation] = {
    **dict.fromkeys(("eq", "equals", "exact", "in", "any", "all"), "=="),
    **dict.fromkeys(("ne", "neq", "not", "nin"), "!="),
    **dict.fromkeys(("like", "ilike", "contains", "icontains", "startswith", "prefix"), "contains"),
    **{word: ">" if relation == ">=" else "<" for word, relation in WINDOW.items()},
    **dict.fromkeys(("min", "gte"), ">="),
    **dict.fromkeys(("max", "lte"), "<="),
}
_NAMING = ("name", "login", "username", "slug", "title", "id")


def _is_window(relation: Relation | None) -> bool:
    return relation is not None and relation[0] in "<>"


@dataclass(frozen=True)
class Filter:
    item: Input
    relation: Relation | None  # that its name states
    field: Path | None  # None if its name matches none

    @property
    def is_window(self) -> bool:
        return _is_window(self.relation)

    @property
    def test(self) -> Relation:
        schema = element(self.item.schema)
        is_text = schema.type == "string" and not (schema.enum or schema.format or is_id(self.item.leaf))
        return self.relation or ("contains" if is_text else "==")


def has_filters(listing: Listing) -> bool:
    return bool(listing.input(*SEARCHES)) or any(_is_filter(listing, item) for item in listing.inputs)


def _is_filter(listing: Listing, item: Input) -> bool:
    """As far as its name and description tell."""
    plumbing = (listing.size, listing.offset, listing.number, listing.cursor)
    is_other = (
        squash(item.leaf) in (*SORT_INPUTS, *DIRECTION_INPUTS, *SEARCHES)
        or " ".join(_words(listing, item)) in NOT_FILTERS
    )
    shapes = WIDENS.search(item.description) and not FILTER.search(item.description)
    narrows = not shapes and not STARTS.search(item.description) and not item.schema.get("deprecated")
    return narrows and not is_other and item not in plumbing


def _own_path(listing: Listing, item: Input) -> Path:
    """Without the objects that only hold the filters, or are named for what the list holds."""
    path, kind = item.path, kind_of(listing.step)
    while len(path) > 1 and (path[0].lower() in _HOLDERS or canonical(split(path[0]))[-2:] == kind[-2:]):
        path = path[1:]
    return path


def _words(listing: Listing, item: Input) -> list[str]:
    return [word for name in _own_path(listing, item) for word in split(name)]


def filters_of(listing: Listing, whole: Page) -> Iterator[Filter]:
    fields = _fields(whole.items)
    for item in listing.inputs:
        if _is_filter(listing, item) and (words := _words(listing, item)):
            relation, stem = _parsed(words, fields)
            field = _field_named(stem, fields, item, is_window=_is_window(relation))
            # Deeper inputs, and those under another noun, look at related records that the rows do not show.
            if field or len(_own_path(listing, item)) == 1:
                yield Filter(item, relation, field)


def _fields(rows: Sequence[dict[str, Any]]) -> dict[str, Path]:
    """By their letters: `ownerid` for owner.id, and `labelsname` for the name of each of the labels."""
    found: dict[str, Path] = {}
    for row in rows:
        for name, value in row.items():
            inner = value[0] if isinstance(value, list) and value else value
            if isinstance(inner, dict):
                for holder in (squash(name), singular(squash(name))):
                    found |= {
                        holder + squash(key): (name, key)
                        for key in inner
                        if holder + squash(key) not in found
                    }
            elif inner not in (None, []):
                found[squash(name)] = (name,)
    return found


def _parsed(words: list[str], fields: dict[str, Path]) -> tuple[Relation | None, str]:
    """`min_price` and `price__gte` are ">=" and price."""
    if "".join(words) in fields:
        return None, "".join(words)
    if words[-2:-1] == ["not"] and _RELATIONS.get(words[-1]) == "==":
        return "!=", "".join(words[:-2])
    if words[-1] in _RELATIONS and (len(words) > 1 or words[-1] in WINDOW):
        return _RELATIONS[words[-1]], "".join(words[:-1])
    if words[0] in WINDOW or words[0] == "not":
        return _RELATIONS[words[0]], "".join(words[1:])
    return None, "".join(words)


def _field_named(stem: str, fields: dict[str, Path], item: Input, *, is_window: bool) -> Path | None:
    kind = element(item.schema).type
    names = [stem, singular(stem), f"{stem}s", stem.removeprefix("is")]
    if is_window:
        names += [stem + ending for ending in ("at", "on", "date", "time")]
    elif kind == "boolean":
        names.append(f"is{stem}")
    else:
        names += [stem + key for key in (("id",) if kind == "integer" else _NAMING)]
    return next((fields[name] for name in names if name in fields), None) if stem else None
