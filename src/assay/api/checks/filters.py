"""A filter lets through what matches and nothing else.

An input that is named like a field is given a value that splits the list. Any filter is also given a value
that no item can match, which needs no knowledge of the field that it looks at.
"""

import re
from datetime import UTC, datetime
from itertools import combinations, islice
from typing import Any

from assay.api.checks.filter_inputs import SEARCHES, Filter, filters_of
from assay.api.checks.injection import check_injection
from assay.api.checks.listing import Listing
from assay.api.checks.paging import total_fault
from assay.api.checks.views import Page
from assay.api.generate.values import fits
from assay.api.http.references import answered, plain
from assay.api.oracles.faults import Fault, Kind
from assay.api.oracles.formats import moment
from assay.api.oracles.list_expectations import (
    Differs,
    Filtered,
    HasAllMatching,
    lets_through,
    values_in,
)
from assay.api.oracles.requests import EVERYTHING, WIDENS
from assay.api.oracles.wording import FILTER, phrase
from assay.api.plan import Input
from assay.api.plan.described import suggested
from assay.api.plan.fields import is_name
from assay.api.plan.inputs import element
from assay.api.plan.records import Path
from assay.api.plan.words import split, squash

CHECK = "filter_holds"
MAX_FILTERS = 40  # of one list
MAX_VALUES = 3  # of a filter that lists its values
MAX_PAIRS = 6
YEARS_AWAY = 3

_EXCLUSIVE = phrase(r"\b(?:exclusive|strictly|above|below|(?:more|greater|less|fewer) than(?! or))\b")
_INCLUSIVE = phrase(r"\b(?:inclusive|on or (?:after|before))\b")
_ONLY_WHEN_ON = phrase(r"\bonly\b|\b(?:if|when) (?:set|true|enabled)\b")
_DROPS_UNKNOWN = phrase(r"\b(?:discarded|ignored|otherwise|defaults? to)\b")


def check_filters(listing: Listing, whole: Page) -> None:
    holding: dict[Filter, Any] = {}
    for rule in islice(filters_of(listing, whole), MAX_FILTERS):
        fault, splitting = _check_splitting(listing, whole, rule) if rule.field else (None, None)
        if not fault and splitting is None:
            fault = _check_impossible(listing, whole, rule)
        elif not fault:
            holding[rule] = splitting
        listing.report(fault or _check_switched_off(listing, whole, rule, works=rule in holding))
    _check_pairs(listing, whole, holding)
    search = listing.input(*SEARCHES)
    if search and _takes_words(search):
        _check_search(listing, whole, search)


def _takes_words(search: Input) -> bool:
    """A `query` may be a JSON document, and a server may pass over one that does not parse."""
    is_a_document = "json" in split(search.description[:300]) or search.schema.text("contentMediaType")
    return search.schema.type == "string" and not search.schema.enum and not is_a_document


def _check_splitting(listing: Listing, whole: Page, rule: Filter) -> tuple[Fault | None, Any]:
    """Also the first value that ruled some item out, if there was one to try."""
    item, splitting = rule.item, None
    for value, splits in _values(whole, rule, listing.context.names.token):
        asked = {item: value}
        if not (page := listing.narrowed(asked)):
            continue
        if splits and splitting is None:
            splitting = value
        fault = _lets_in(listing, whole, page, rule, value) or _leaves_out(listing, whole, page, rule, value)
        if fault:
            return fault, splitting
        if rule.test != "!=" and page.items and not page.continues and not page.repeats(whole):
            _check_filtered_total(listing, whole, page, asked)
        if rule.test in ("==", "contains") and page.items and splits:
            check_injection(listing, item, value, page)
    return None, splitting


def _check_switched_off(listing: Listing, whole: Page, rule: Filter, *, works: bool) -> Fault | None:
    """`false` may mean "do not filter", but not "true". `works`: it filters when it is true."""
    item = rule.item
    is_switch = element(item.schema).type == "boolean" and not WIDENS.search(item.description)
    if not is_switch or not rule.field or rule.test != "==" or not (page := listing.narrowed({item: False})):
        return None
    if len(page.items) < len(whole.items):
        return _lets_in(listing, whole, page, rule, False) or _leaves_out(listing, whole, page, rule, False)
    if not works or item.schema.get("default") is False or _ONLY_WHEN_ON.search(item.description):
        return None
    title = f"ignores its {item.name} filter when it is false"
    expect = Filtered(page.path, rule.field, "==", False, whole.exchange)
    return listing.fault(CHECK, item, title, page, expect, asked={item: False}, kind="warning")


def _check_pairs(listing: Listing, whole: Page, holding: dict[Filter, Any]) -> None:
    """Each of these holds alone, with its value. A second filter must not take the place of the first."""

    def passing(rule: Filter) -> set[int]:
        columns = (values_in(row, rule.field or ()) for row in whole.items)
        return {
            n for n, column in enumerate(columns) if lets_through(rule.test, column, plain(holding[rule]))
        }

    def are_independent(first: Filter, second: Filter) -> bool:
        """Each lets through an item that the other rules out, so losing either would show."""
        return bool(rows[first] - rows[second] and rows[second] - rows[first])

    # Text may be searched in other fields too.
    rows = {rule: passing(rule) for rule in holding if rule.test != "contains"}
    for pair in islice((pair for pair in combinations(rows, 2) if are_independent(*pair)), MAX_PAIRS):
        asked = {rule.item: holding[rule] for rule in pair}
        page = listing.narrowed(asked)
        faults = [_beside(listing, whole, page, rule, asked) for rule in pair] if page else []
        if faults.count(None) == 1:  # If neither holds, the server offers what matches either.
            listing.report(next(filter(None, faults)))


def _beside(listing: Listing, whole: Page, page: Page, rule: Filter, asked: dict[Input, Any]) -> Fault | None:
    assert rule.field
    other = next(item for item in asked if item is not rule.item)
    has_precedence = other.leaf in rule.item.description or rule.item.leaf in other.description
    title = f"ignores its {rule.item.name} filter beside {other.name}"
    expect = Filtered(page.path, rule.field, rule.test, asked[rule.item], whole.exchange)
    fault = listing.fault(CHECK, rule.item, title, page, expect, asked=asked, kind="warning")
    return None if has_precedence else fault


def _values(whole: Page, rule: Filter, token: str) -> list[tuple[Any, bool]]:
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


def _lets_in(listing: Listing, whole: Page, page: Page, rule: Filter, value: Any) -> Fault | None:
    assert rule.field
    item, is_ignored = rule.item, page.repeats(whole)
    # A switch may add to a list rather than narrow it, and text may be searched in other fields too.
    is_switch = element(item.schema).type == "boolean"
    if is_switch and WIDENS.search(item.description):
        return None
    may_widen = is_switch and not FILTER.search(item.description) and len(page.items) >= len(whole.items)
    may_be_a_bound = rule.relation is None and _is_a_moment(rule)  # `updated_at=` often means "since".
    is_doubtful = may_widen or may_be_a_bound or (rule.test == "contains" and not is_ignored)
    kind: Kind = "warning" if is_doubtful else "bug"
    title = (
        f"ignores its {item.name} filter"
        if is_ignored
        else f"lets through items that its {item.name} filter rules out"
    )
    expect = Filtered(page.path, rule.field, rule.test, value, whole.exchange)
    return listing.fault(CHECK, item, title, page, expect, asked={item: value}, kind=kind)


def _is_a_moment(rule: Filter) -> bool:
    return element(rule.item.schema).format == "date-time" or split(rule.item.leaf)[-1:] == ("at",)


def _leaves_out(listing: Listing, whole: Page, page: Page, rule: Filter, value: Any) -> Fault | None:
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


def _check_impossible(listing: Listing, whole: Page, rule: Filter) -> Fault | None:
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


def _impossible(listing: Listing, whole: Page, rule: Filter) -> list[Any]:
    plain = [value for row in whole.items for value in row.values()]
    if _is_time(rule.item):
        return _distant_times(rule, plain)
    if rule.is_window and element(rule.item.schema).type in ("integer", "number"):
        return _beyond_all(
            [v for row in whole.items for v in values_in(row, rule.field)] if rule.field else plain, rule
        )
    return _unknown_value(listing, rule)


def _distant_times(rule: Filter, plain: list[Any]) -> list[str]:
    """For a time that may be either bound, one on each side."""
    item, schema = rule.item, element(rule.item.schema)
    moments = filter(None, (moment(value) for value in plain if isinstance(value, str)))
    years = [datetime.now(UTC).year, *(at.year for at in moments if 1980 < at.year < 9000)]
    sides = {">": [max(years) + YEARS_AWAY], "<": [min(years) - YEARS_AWAY]}
    texts = [f"{year}-01-15T12:00:00Z" for year in sides.get(rule.test[0], [*sides[">"], *sides["<"]])]
    is_filter = rule.is_window or rule.field or FILTER.search(item.description) or squash(item.leaf) == "date"
    return [text[:10] if schema.format == "date" else text for text in texts] if is_filter else []


def _beyond_all(held: list[Any], rule: Filter) -> list[int]:
    numbers = [number for number in held if type(number) in (int, float) and number > 0]
    beyond = (2 * int(max(numbers)) + 1 if rule.test[0] == ">" else int(min(numbers)) - 1) if numbers else 0
    return [beyond] if beyond > 0 and fits(beyond, element(rule.item.schema)) else []


def _unknown_value(listing: Listing, rule: Filter) -> list[Any]:
    item, schema, names = rule.item, element(rule.item.schema), listing.context.names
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
