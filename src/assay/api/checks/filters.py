"""A filter lets through what matches and nothing else.

An input that is named like a field is given a value that splits the list. Any filter is also given a value
that no item can match, which needs no knowledge of the field that it looks at.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from assay.api.checks.injection import check_injection
from assay.api.checks.listing import Listing
from assay.api.checks.paging import total_fault
from assay.api.checks.sorting import DIRECTION_INPUTS
from assay.api.checks.views import SORT_INPUTS, Page
from assay.api.generate.values import fits
from assay.api.http.references import answered
from assay.api.oracles.faults import Fault, Kind
from assay.api.oracles.formats import moment
from assay.api.oracles.list_expectations import (
    Differs,
    Filtered,
    HasAllMatching,
    Relation,
    lets_through,
    values_in,
)
from assay.api.oracles.requests import EVERYTHING, NOT_FILTERS, STARTS, WIDENS, WINDOW
from assay.api.oracles.wording import FILTER, phrase
from assay.api.plan import Input
from assay.api.plan.described import suggested
from assay.api.plan.fields import is_id, is_name
from assay.api.plan.inputs import element
from assay.api.plan.records import Path
from assay.api.plan.words import canonical, singular, split, squash, vocabulary
from assay.api.state.resources import kind_of

CHECK = "filter_holds"
MAX_FILTERS = 40  # of one list
MAX_VALUES = 3  # of a filter that lists its values
YEARS_AWAY = 3

_SEARCHES = ("q", "query", "search", "keyword", "keywords", "term", "searchterm", "searchtext")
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
_EXCLUSIVE = phrase(r"\b(?:exclusive|strictly|above|below|(?:more|greater|less|fewer) than(?! or))\b")
_INCLUSIVE = phrase(r"\b(?:inclusive|on or (?:after|before))\b")
_DROPS_UNKNOWN = phrase(r"\b(?:discarded|ignored|otherwise|defaults? to)\b")


def _is_window(relation: Relation | None) -> bool:
    return relation is not None and relation[0] in "<>"


@dataclass(frozen=True)
class _Filter:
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
    return bool(listing.input(*_SEARCHES)) or any(_is_filter(listing, item) for item in listing.inputs)


def _is_filter(listing: Listing, item: Input) -> bool:
    """As far as its name and description tell."""
    plumbing = (listing.size, listing.offset, listing.number, listing.cursor)
    is_other = (
        squash(item.leaf) in (*SORT_INPUTS, *DIRECTION_INPUTS, *_SEARCHES)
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


def check_filters(listing: Listing, whole: Page) -> None:
    for rule in list(_filters(listing, whole))[:MAX_FILTERS]:
        fault, has_split = _check_splitting(listing, whole, rule) if rule.field else (None, False)
        if not fault and not has_split:
            fault = _check_impossible(listing, whole, rule)
        listing.report(fault or _check_switched_off(listing, whole, rule))
    search = listing.input(*_SEARCHES)
    if search and search.schema.type == "string" and not search.schema.enum:
        _check_search(listing, whole, search)


def _filters(listing: Listing, whole: Page) -> Iterator[_Filter]:
    fields = _fields(whole.items)
    for item in listing.inputs:
        if _is_filter(listing, item) and (words := _words(listing, item)):
            relation, stem = _parsed(words, fields)
            field = _field_named(stem, fields, item, is_window=_is_window(relation))
            # Deeper inputs, and those under another noun, look at related records that the rows do not show.
            if field or len(_own_path(listing, item)) == 1:
                yield _Filter(item, relation, field)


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


def _check_splitting(listing: Listing, whole: Page, rule: _Filter) -> tuple[Fault | None, bool]:
    """Also whether there was a value to try."""
    assert rule.field
    item, has_split = rule.item, False
    for value, splits in _values(whole, rule, listing.context.names.token):
        asked = {item: value}
        if not (page := listing.narrowed(asked)):
            continue
        has_split |= splits
        fault = _lets_in(listing, whole, page, rule, value) or _leaves_out(listing, whole, page, rule, value)
        if fault:
            return fault, True
        if rule.test != "!=" and page.items and not page.continues and not page.repeats(whole):
            _check_filtered_total(listing, whole, page, asked)
        if rule.test in ("==", "contains") and page.items and splits:
            check_injection(listing, item, value, page)
    return None, has_split


def _check_switched_off(listing: Listing, whole: Page, rule: _Filter) -> Fault | None:
    """`false` may mean "do not filter", but not "true"."""
    item = rule.item
    if element(item.schema).type != "boolean" or not rule.field or WIDENS.search(item.description):
        return None
    page = listing.narrowed({item: False})
    if not page or len(page.items) >= len(whole.items) or rule.test != "==":
        return None
    return _lets_in(listing, whole, page, rule, False) or _leaves_out(listing, whole, page, rule, False)


def _values(whole: Page, rule: _Filter, token: str) -> list[tuple[Any, bool]]:
    """Values to filter by, each with whether it rules some item out. Those that do come first."""
    assert rule.field
    schema = element(rule.item.schema)
    columns = [values_in(row, rule.field) for row in whole.items]
    # The run's own rows come first, since a replay can make those again.
    rows = sorted(range(len(columns)), key=lambda number: token not in str(whole.items[number]))
    seen = {value: number for number in reversed(rows) for value in columns[number]}
    in_order = [value for number in rows for value in columns[number]]
    listed = schema.enum if any(value in schema.enum for value in seen) else []
    found = []
    for value in dict.fromkeys([*in_order, *listed, *[True] * (schema.type == "boolean")]):
        given = str(value) if schema.type == "string" and type(value) is int else value
        # False and zero often mean "do not filter".
        is_usable = value and fits(given, schema) and str(value).lower() not in EVERYTHING
        is_plain = rule.test != "contains" or re.fullmatch(r"[\w@.-]+", str(value))
        if is_usable and is_plain and (not schema.enum or value in schema.enum):
            verdicts = [lets_through(rule.test, column, value) for column in columns]
            is_the_servers = (
                value in seen and given == value and not schema.enum and not isinstance(value, bool)
            )
            source = _source(whole, seen[value], rule.field) if is_the_servers else None
            found.append((False not in verdicts, True not in verdicts, source or given))
    found.sort(key=lambda entry: entry[:2])
    return [(value, not keeps_all) for keeps_all, _, value in found[: MAX_VALUES if schema.enum else 1]]


def _source(whole: Page, row: int, field: Path) -> Any:
    reference = answered(whole.exchange, *whole.path, row, *field)
    return None if isinstance(reference.value, list) or reference.value is None else reference


def _lets_in(listing: Listing, whole: Page, page: Page, rule: _Filter, value: Any) -> Fault | None:
    assert rule.field
    item, is_ignored = rule.item, page.repeats(whole)
    # A switch may add to a list rather than narrow it, and text may be searched in other fields too.
    is_switch = element(item.schema).type == "boolean"
    if is_switch and WIDENS.search(item.description):
        return None
    may_widen = is_switch and not FILTER.search(item.description) and len(page.items) >= len(whole.items)
    is_doubtful = may_widen or (rule.test == "contains" and not is_ignored)
    kind: Kind = "warning" if is_doubtful else "bug"
    title = (
        f"ignores its {item.name} filter"
        if is_ignored
        else f"lets through items that its {item.name} filter rules out"
    )
    expect = Filtered(page.path, rule.field, rule.test, value, whole.exchange)
    return listing.fault(CHECK, item, title, page, expect, asked={item: value}, kind=kind)


def _leaves_out(listing: Listing, whole: Page, page: Page, rule: _Filter, value: Any) -> Fault | None:
    assert rule.field
    if not whole.key or not (page.whole or (not page.continues and len(page.items) < len(whole.items))):
        return None
    relation = "==" if rule.test == "contains" else rule.test
    if _EXCLUSIVE.search(rule.item.description) and rule.is_window:
        relation = ">" if relation[0] == ">" else "<"
    elif _INCLUSIVE.search(rule.item.description) and rule.is_window:
        relation = ">=" if relation[0] == ">" else "<="
    expect = HasAllMatching(page.path, whole.key, rule.field, relation, value, whole.exchange)
    title = f"leaves out items that match its {rule.item.name} filter"
    # If nothing is found, the filter may want the value in another form, such as an id for a name.
    kind: Kind = "bug" if page.items or rule.test != "contains" else "warning"
    fault = listing.fault(CHECK, rule.item, title, page, expect, asked={rule.item: value}, kind=kind)
    return fault if fault and listing.is_steady() else None


def _check_filtered_total(listing: Listing, whole: Page, page: Page, asked: dict[Input, Any]) -> None:
    if whole.total and whole.total[1] == len(whole.items) > len(page.items):
        title = "gives a total that does not follow its filters"
        listing.report(total_fault(listing, page, [page], title, asked, "warning"))


def _check_impossible(listing: Listing, whole: Page, rule: _Filter) -> Fault | None:
    """A value that nothing matches must not give the whole list."""
    item, fault = rule.item, None
    values = _impossible(listing, whole, rule)
    is_sure = (rule.is_window and bool(FILTER.search(item.description) or _is_time(item))) or (
        rule.field is not None
        and all(listing.context.names.marks(v) for v in values_in(whole.items[0], rule.field))
    )
    title = f"ignores its {item.name} filter"
    kind: Kind = "bug" if is_sure else "warning"
    for value in values:
        page = listing.narrowed({item: value})
        expect = Differs(whole.path, whole.key, whole.exchange)
        if not page or not (
            fault := listing.fault(CHECK, item, title, page, expect, asked={item: value}, kind=kind)
        ):
            return None
    return fault


def _is_time(item: Input) -> bool:
    return element(item.schema).format in ("date", "date-time")


def _impossible(listing: Listing, whole: Page, rule: _Filter) -> list[Any]:
    """For a time that may be either bound, one on each side."""
    item, schema, names = rule.item, element(rule.item.schema), listing.context.names
    plain = [value for row in whole.items for value in row.values()]
    if _is_time(item):
        moments = filter(None, (moment(value) for value in plain if isinstance(value, str)))
        years = [datetime.now(UTC).year, *(at.year for at in moments if 1980 < at.year < 9000)]
        sides = {">": [max(years) + YEARS_AWAY], "<": [min(years) - YEARS_AWAY]}
        texts = [f"{year}-01-15T12:00:00Z" for year in sides.get(rule.test[0], [*sides[">"], *sides["<"]])]
        is_filter = (
            rule.is_window or rule.field or FILTER.search(item.description) or squash(item.leaf) == "date"
        )
        return [text[:10] if schema.format == "date" else text for text in texts] if is_filter else []
    if rule.is_window and schema.type in ("integer", "number"):
        numbers = [v for row in whole.items for v in values_in(row, rule.field)] if rule.field else plain
        numbers = [number for number in numbers if type(number) in (int, float) and number > 0]
        beyond = (
            (2 * int(max(numbers)) + 1 if rule.test[0] == ">" else int(min(numbers)) - 1) if numbers else 0
        )
        return [beyond] if beyond > 0 and fits(beyond, schema) else []
    says_filter = rule.field is not None or bool(FILTER.search(item.description))
    # A server may drop a value that it does not know, where there is a fixed set of them.
    is_open = (
        not schema.enum and not suggested(item.description) and not _DROPS_UNKNOWN.search(item.description)
    )
    if not says_filter or not is_open or rule.is_window or rule.test == "!=":
        return []
    unknown = (
        names.number()
        if schema.type == "integer"
        else names.uuid()
        if schema.format == "uuid"
        else names.fresh()
    )
    return [unknown] if fits(unknown, schema) else []


def _check_search(listing: Listing, whole: Page, item: Input) -> None:
    names = listing.context.names
    word = names.uuid().replace("-", "")[:16]
    if not fits(word, item.schema) or not (page := listing.narrowed({item: word})):
        return
    expect = Differs(whole.path, whole.key, whole.exchange)
    fault = listing.fault(CHECK, item, f"ignores {item.name}", page, expect, asked={item: word})
    listing.report(fault)
    known = [
        v
        for row in whole.items
        for name, v in row.items()
        if is_name(name) and names.marks(v) and str(v).isalpha()
    ]
    if not fault and known and (found := listing.narrowed({item: known[-1]})) and found.items:
        check_injection(listing, item, known[-1], found)
