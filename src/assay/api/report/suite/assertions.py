"""What a response should have been, as lines of Python that fail while it is not."""

import json
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from assay.api.oracles.faults import Expectation
from assay.api.oracles.formats import FORMATS
from assay.api.report.suite.comparing import has_type
from assay.api.report.suite.requests import Unwritable
from assay.api.report.suite.source import INDENT, flat, literal, subscript
from assay.api.report.suite.support import Reply
from assay.openapi.documents import split_pointer

_BOUNDS = {"minimum": ">=", "maximum": "<=", "exclusiveMinimum": ">", "exclusiveMaximum": "<"}
_SIZES = {"Length": "string", "Items": "array", "Properties": "object"}
_ON_WHOLE_LIST = ("type", "unique", "contains", "ascending", "descending")
_OPERANDS = {"request", "field", "size_of", "sum_of", "status", "value"}
_FORMAT_NAMES = {"uri": "url", "ipv4": "ip", "ipv6": "ip", "byte": "base64"}


def code(value: Any) -> str:
    return flat(value, str)


class Assertions:
    """The new response is in the variable `reply`; `body` is that of the faulty one.

    `other` names the earlier reply that the expectation speaks of. `wanted` gives source for a value of
    the old run, and `sent` for one of the request's inputs.
    """

    def __init__(
        self,
        expect: Expectation,
        body: Any,
        other: str,
        wanted: Callable[[Any], str],
        sent: Callable[[str], str],
    ) -> None:
        self._expect, self._other, self._wanted, self._sent = expect, other, wanted, sent
        self._old = Reply("", "", {}, {}, None, [], text=json.dumps(body))
        self._path = ", ".join(map(literal, expect.path))
        # With no list on the way there is one object that holds the field, and no need for a loop.
        self._single = not expect.path or (isinstance(body, dict) and len(expect.path) == 1)
        self._holder = "reply.json" if self._single else "item"
        self._value = f"{self._holder}.get({literal(expect.path[-1])})" if expect.path else "reply.json"

    def lines(self) -> list[str]:
        expect, path = self._expect, self._path
        here, there = f"plain(reply.items({path}))", f"plain({self._other}.items({path}))"
        match expect.test:
            case "content_type":
                kind = 'reply.headers.get("content-type", "").partition(";")[0].strip().lower()'
                return [f"kind = {kind}", f"assert any(fnmatch(kind, one) for one in {code(expect.value)})"]
            case "json":
                return ["assert reply.json is not NOTHING"]
            case "hidden":
                # In two steps, so that a failure does not print the value.
                shown = f'any(str(value or "").strip("*x\\u2022") for value in reply.items({path}))'
                return [f"is_shown = {shown}", "assert not is_shown, reply"]
            case "keyword":
                return self._keyword(*next(iter(expect.value.items())))
            case "predicate":
                return self._predicate(expect.value)
            case "equals":
                return self._in_each([_assert(f"plain({self._value}) == plain({self._sought()})")])
            case "includes" | "excludes":
                return [f"assert plain({self._sought()}) {'not ' * (expect.test == 'excludes')}in {here}"]
            case "counted":
                return [f'assert int(reply.headers["x-total-count"]) == len(reply.items({path}))']
            case "same":
                return [f"assert {here} == {there}"]
            case "disjoint":
                return _for_each(here, f"value not in {there}")
        raise Unwritable(f"Assay cannot write a check of the kind {expect.test!r}")

    def _in_each(self, body: list[str]) -> list[str]:
        holders = f"reply.objects({', '.join(map(literal, self._expect.path[:-1]))})"
        return body if self._single else [f"for item in {holders}:", *(INDENT + line for line in body)]

    def _sought(self) -> str:
        if not self._expect.expression:
            if self._expect.value is None and self._expect.test != "equals":
                raise Unwritable("The run found no key by which to look for the resource")
            return self._wanted(self._expect.value)
        head, _, pointer = self._expect.expression.partition("#")
        side, location, name = (*head.split(".", 2), "", "")[:3]
        if location == "body":
            keys = [int(key) if re.fullmatch("[0-9]{1,6}", key) else key for key in split_pointer(pointer)]
            part = ".sent" if side == "$request" else "" if keys else ".json"
            return f"{self._other}{part}{subscript(keys)}"
        if side == "$response":
            return f"{self._other}.headers{subscript([name.lower()])}"
        if location in ("path", "query"):
            return f"{self._other}.{location}{subscript([name])}"
        raise Unwritable(f"Its check needs an earlier request's {location}")

    def _keyword(self, keyword: str, stated: Any) -> list[str]:
        whole, items = f"reply.values({self._path})", f"reply.items({self._path})"
        if keyword == "required" and self._expect.path:
            return self._in_each([_assert(f"{literal(self._expect.path[-1])} in {self._holder}")])
        if keyword == "type" and stated:
            # A null is a finding of its own. The type may be that of a list, or of its items.
            types = list(dict.fromkeys([*([stated] if isinstance(stated, str) else stated), "null"]))
            of_items = "array" not in types and not all(
                has_type(item, *types) for item in self._old.items(*self._expect.path)
            )
            return _for_each(items if of_items else whole, f"has_type(value, {code(types)[1:-1]})")
        if keyword in ("enum", "const") and stated is not None:
            return _for_each(
                items, f"value is None or value in {code(stated if keyword == 'enum' else [stated])}"
            )
        if keyword in _BOUNDS and type(stated) in (int, float):
            return _of_type(items, "number", f"value {_BOUNDS[keyword]} {code(stated)}")
        if keyword == "multipleOf" and stated:
            return _of_type(items, "number", f"round(value / {code(stated)}, 9) % 1 == 0")
        if keyword[:3] in ("min", "max") and stated is not None and (kind := _SIZES.get(keyword[3:])):
            sign = ">=" if keyword.startswith("min") else "<="
            return _of_type(whole if kind == "array" else items, kind, f"len(value) {sign} {code(stated)}")
        if keyword == "uniqueItems":
            return self._predicate({"op": "unique"})
        if keyword == "pattern" and stated:
            return _of_type(items, "string", f"re.search({_pattern(stated)}, value)")
        if keyword == "format" and (name := _FORMAT_NAMES.get(stated, stated)) in FORMATS:
            return self._predicate({"op": "format", "format": name})
        raise Unwritable(f"Its `{keyword}` needs a JSON Schema validator")

    def _predicate(self, data: Mapping[str, Any]) -> list[str]:
        op, value = data["op"], self._value
        if op in ("present", "absent"):
            body = [_assert(self._test(data, value))]
        elif op in _ON_WHOLE_LIST or data.get("measure") == "size":
            body = [f"value = {value}", _assert(f"value is None or {self._test(data, 'value')}")]
        elif any(isinstance(old, list) for old in self._old.values(*self._expect.path)):
            body = _for_each(f"each({value})", self._test(data, "value"))
        elif data.keys() & _OPERANDS and "measure" not in data:
            body = [_assert(self._test(data, value))]
        else:
            body = [f"value = {value}", _assert(f'value in (None, "") or {self._test(data, "value")}')]
        if when := data.get("when"):
            kind = "request" if "request" in when else "field"
            subject = self._operand({kind: when[kind]})
            condition = self._test({key: item for key, item in when.items() if key != kind}, subject)
            known = "" if when["op"] in ("present", "absent") else f"{subject} is not None and "
            body = [f"if {known}{condition}:", *(INDENT + line for line in body)]
        return self._in_each(body)

    def _operand(self, data: Mapping[str, Any]) -> str:
        def field(name: str) -> str:
            if "." in name or not self._expect.path:
                return f"field_of({self._holder}, {literal(name)})"
            return f"{self._holder}.get({literal(name)})"

        if "request" in data:
            return self._sent(data["request"])
        if "field" in data:
            return field(data["field"])
        if "size_of" in data:
            return f"len({field(data['size_of'])} or [])"
        if "sum_of" in data:
            return " + ".join(f"plain({field(name)} or 0)" for name in data["sum_of"])
        if not data.keys() & _OPERANDS:
            raise Unwritable("Its condition compares two fields")
        return "reply.status" if "status" in data else code(data["value"])

    def _test(self, data: Mapping[str, Any], value: str) -> str:
        op, measured = data["op"], "measure" in data
        value = f"len({value})" if measured else value
        match op:
            case "present":
                return f"{value} is not None"
            case "absent":
                return f"not {value}"
            case "type":
                return f"has_type({value}, {literal(data['type'])})"
            case "one_of" | "none_of":
                return f"plain({value}) {'not ' * (op == 'none_of')}in plain({code(list(data['values']))})"
            case "unique":
                return f"len(set(map(repr, {value}))) == len({value})"
            case "pattern":
                return f"re.search({_pattern(data['pattern'])}, str({value}))"
            case "format":
                return f"has_format({value}, {literal(data['format'])})"
            case "between":
                bounds = [
                    (sign, code(data[key])) for key, sign in (("min", ">="), ("max", "<=")) if key in data
                ]
                return " and ".join(
                    f"{value} {sign} {bound}" if measured else f'relates({value}, "{sign}", {bound})'
                    for sign, bound in bounds
                )
            case "ascending" | "descending":
                return f'in_order({value}, {literal(data["field"])}, "{"<=" if op == "ascending" else ">="}")'
        return f"relates({value}, {literal(op)}, {self._operand(data)})"


def _assert(test: str) -> str:
    return f"assert {test}, reply"


def _for_each(values: str, test: str) -> list[str]:
    return [f"for value in {values}:", INDENT + _assert(test)]


def _of_type(values: str, kind: str, test: str) -> list[str]:
    return _for_each(values, f'not has_type(value, "{kind}") or {test}')


def _pattern(pattern: str) -> str:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            re.compile(pattern)
    except (re.error, Warning, OverflowError, RecursionError):
        raise Unwritable("Its pattern is not one that Python reads") from None
    return literal(pattern)
