"""What a request may carry: the rules of openapi.yaml, and one that it leaves out."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

# A rule takes a value and its JSON pointer, and yields a pointer and a complaint for each flaw.
Flaws = Iterator[tuple[str, str]]
Rule = Callable[[Any, str], Flaws]

MAX_INT = 2**31 - 1


class Problem(Exception):
    """A refusal, as RFC 9457 describes it."""

    def __init__(self, status: int, detail: str, *flaws: tuple[str, str]) -> None:
        self.status, self.detail, self.flaws = status, detail, flaws


def checked(value: Any, rule: Rule) -> Any:
    if flaws := list(rule(value, "#")):
        raise Problem(422, "The request is not valid.", *flaws[:20])
    return value


def must(complaint: str, holds: Callable[[Any], object]) -> Rule:
    return lambda value, pointer: iter([] if holds(value) else [(pointer, f"must be {complaint}")])


def integer(low: int, high: int = MAX_INT) -> Rule:
    return must(f"an integer between {low} and {high}", lambda v: type(v) is int and low <= v <= high)


def text(low: int, high: int) -> Rule:
    return must(f"a string of {low} to {high} characters", lambda v: type(v) is str and low <= len(v) <= high)


def one_of(*options: str) -> Rule:
    return must(f"one of: {', '.join(options)}", lambda value: value in options)


def array(item: Rule, low: int, high: int) -> Rule:
    def rule(value: Any, pointer: str) -> Flaws:
        if type(value) is not list or not low <= len(value) <= high:
            yield pointer, f"must be an array of {low} to {high} items"
            return
        for index, element in enumerate(value):
            yield from item(element, f"{pointer}/{index}")

    return rule


def record(required: Mapping[str, Rule], **optional: Rule) -> Rule:
    fields = {**required, **optional}

    def rule(value: Any, pointer: str) -> Flaws:
        if type(value) is not dict:
            yield pointer, "must be an object"
            return
        yield from ((f"{pointer}/{name}", "is required") for name in required if name not in value)
        for name, member in value.items():
            if name in fields:
                yield from fields[name](member, f"{pointer}/{name}")
            else:
                yield f"{pointer}/{name.replace('~', '~0').replace('/', '~1')}", "is not allowed"

    return rule


_ADDRESS = re.compile(r"[\w+-]+(\.[\w+-]+)*@([^\W_]+(-[^\W_]+)*\.)+[A-Za-z]{2,}", re.ASCII)
_EMAIL = must(
    "an email address of at most 64 characters",
    lambda value: type(value) is str and len(value) <= 64 and _ADDRESS.fullmatch(value),
)
_NAME, _PRICE, _ID = text(1, 80), integer(0, 1_000_000), integer(1)

LOGIN = record({"email": _EMAIL, "password": text(8, 72)})
ACCOUNT = record({"email": _EMAIL, "password": text(8, 72), "name": _NAME})
# The spec does not list the departments: a client has to learn them from the error.
CATEGORY = record({"name": _NAME, "department": one_of("food", "home", "garden")})
PRODUCT = record({"name": _NAME, "price": _PRICE, "categoryId": _ID}, stock=integer(0, 10_000))
PRODUCT_CHANGE = record({}, name=_NAME, price=_PRICE, stock=integer(0, 10_000))
ORDER = record({"items": array(record({"productId": _ID, "quantity": integer(1, 100)}), 1, 20)})

PAGE = {"limit": integer(1, 100), "offset": integer(0)}
PRODUCT_SEARCH = {"categoryId": _ID, "maxPrice": _PRICE, "sort": one_of("id", "price", "-price"), **PAGE}
