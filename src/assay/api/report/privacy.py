"""How much of other people's records a report may hold."""

import json
import re
from collections.abc import Callable, Set
from dataclasses import fields, is_dataclass, replace
from typing import Any

from assay.api.http.exchange import Exchange
from assay.api.http.references import map_leaves
from assay.api.oracles.expectations import Expectation
from assay.api.plan.fields import is_id, last_word
from assay.api.plan.records import UUID
from assay.api.report.model import Report
from assay.deferred import regex
from assay.evidence.redactor import Redactor, without_secrets
from assay.evidence.secrets import (
    MASK,
    MASKED_EMAIL,
    is_personal_name,
    may_hold_secret,
    without_personal_shapes,
)

MAX_ROWS = 30  # of one list; a report shows only the beginning of an answer anyway
MAX_TEXT = 200  # of a body that is not JSON, where the finding is about that

# Programs match these against the spec, which a weak password may share a word with. Scenarios are masked
# value by value.
_FROM_THE_SPEC = frozenset(
    "format spec url token credentials operation blocked_by harmful id kind check status severity "  # noqa: SIM905
    "identity method file pointer location path expression scenario expect checks aliases".split()
)

_MEMBER = re.compile(r'"(?P<name>[^"]{1,100})": ?(?P<value>\[?"(?:[^"\\]|\\.)*"?|-?\d[\d.]*)')

_RUN = regex(r"[A-Za-z0-9+!#$%*]{1,200}(?:[-_][A-Za-z0-9]{1,200}){2,20}|[A-Za-z0-9+!#$%*]{6,}")
_DATE = regex(r"\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?")
_WORDS_OR_NUMBER = regex(r"[-_+\d]+|(?:(?:[A-Z]+|[A-Z]?[a-z]+(?:[A-Z][a-z]+)*)(?:[-_]|$))+")
_GRANTS = (
    "key",
    "code",
    "invite",
    "link",
    "url",
    "uri",
    "hook",
)  # A UUID under such a name may let anyone in.
LONGEST_NAME_PART = 11  # characters that are no word, and yet may be a model number in a name
_TITLES = ("name", "title", "label", "slug")

Place = tuple[str | int, ...]
IsOwn = Callable[[Any], bool]


def redacted(report: Report, secrets: Redactor) -> Report:
    """A last pass over every text, for secrets that were learnt after a part had been written."""

    def visit(value: Any) -> Any:
        if is_dataclass(value) and not isinstance(value, type):
            texts = (field.name for field in fields(value) if field.name not in _FROM_THE_SPEC)
            return replace(value, **{name: visit(getattr(value, name)) for name in texts})
        if isinstance(value, list | dict):
            return map_leaves(value, lambda leaf, _: visit(leaf))
        return secrets.known(value) if isinstance(value, str) else value

    shown: Report = visit(report)
    return shown


def fields_at_issue(expect: Expectation | None) -> set[str]:
    """The names that an expectation mentions."""
    names: set[str] = set()
    arguments = expect.arguments if expect else {}
    map_leaves(
        arguments,
        lambda leaf, place: names.update(
            part for text in (leaf, *place[1:]) if isinstance(text, str) for part in (text, *text.split("."))
        ),
    )
    return names


def opaque_runs(text: str) -> list[str]:
    """Its parts that are no word, number or date. Under any name, one of these may be a secret."""
    return [run for run in _RUN.findall(_DATE.sub(" ", text)) if not _WORDS_OR_NUMBER.fullmatch(run)]


def may_be_secret(name: str, value: Any, is_own: IsOwn) -> bool:
    """Of a value in another's record."""
    if not isinstance(value, str) or is_own(value):
        return type(value) is int and may_hold_secret(name) and len(str(value)) > 3
    if is_id(name) or (UUID.fullmatch(value) and last_word(name) not in _GRANTS):
        return False
    runs = opaque_runs(value)
    if last_word(name) in _TITLES:
        return any(len(part) > LONGEST_NAME_PART for run in runs for part in re.split("[-_]", run))
    return bool(runs)


def without_quoted_secrets(text: str, exchange: Exchange, is_own: IsOwn) -> str:
    """For a text that quotes values of an answer, perhaps cut short."""
    if not (runs := set(opaque_runs(text))) or not exchange.ok or not exchange.has_json:
        return text
    values: list[str] = []

    def note(leaf: Any, place: Place) -> None:
        values.extend([str(leaf)] if may_be_secret(_name_at(place), leaf, is_own) else [])

    map_leaves(exchange.json, note)
    held, sent = "\n".join(values), (exchange.request.content or b"").decode(errors="replace")
    secrets = {run for run in runs if run in held and run not in sent}
    return _RUN.sub(lambda run: MASK if run[0] in secrets else run[0], text)


def _name_at(place: Place) -> str:
    return next((key for key in reversed(place) if isinstance(key, str)), "")


def outline(exchange: Exchange, at_issue: Set[str], is_own: IsOwn, *, shows_text: bool) -> str:
    """An answer with only the shape of the records that the run did not make, and the fields at issue."""
    if not exchange.ok or not exchange.content:
        return exchange.text
    if exchange.has_json:
        outlined = _outlined(
            without_secrets(exchange.json, []), "", at_issue, is_own, own=_is_about_own(exchange)
        )
        text = exchange.text if outlined == exchange.json else json.dumps(outlined, ensure_ascii=False)
        return text if _is_about_own(exchange) else without_quoted_secrets(text, exchange, is_own)
    if shows_text:
        return without_personal_shapes(exchange.text[:MAX_TEXT])
    return f"<{len(exchange.content):,} bytes>"


def _is_about_own(exchange: Exchange) -> bool:
    """It made a resource, or its path ends in one that the run made."""
    keys = [source for source in exchange.request.sources if source.location == "path"]
    named = keys and keys[-1].reference.row is None and exchange.request.target.endswith(str(keys[-1].value))
    return exchange.status == 201 or bool(named)


def _outlined(value: Any, name: str, at_issue: Set[str], is_own: IsOwn, *, own: bool) -> Any:
    if isinstance(value, dict):
        own = (own and not name) or any(map(is_own, value.values()))
        is_envelope = (
            not name and any(isinstance(item, list) for item in value.values()) and not any(map(is_id, value))
        )
        return {
            key: item
            if is_envelope and isinstance(item, int)
            else _outlined(item, key, at_issue, is_own, own=own)
            for key, item in value.items()
        }
    if isinstance(value, list):
        rows = [_outlined(item, name or "[]", at_issue, is_own, own=own) for item in value[:MAX_ROWS]]
        return rows + ["…"] * (len(value) > MAX_ROWS)
    if value in (None, "", "…", MASK) or isinstance(value, bool) or name in at_issue or is_own(value):
        return value
    if own or (is_id(name) and not is_personal_name(name)):
        return without_personal_shapes(value) if isinstance(value, str) else value
    return "<string>" if isinstance(value, str) else "<number>"


def without_quoted_records(text: str, at_issue: Set[str], is_own: IsOwn) -> str:
    """For a message that quotes a part of an answer as JSON, perhaps cut short."""

    def outlined(member: re.Match[str]) -> str:
        name, value = member.group("name", "value")
        return member[0] if name in at_issue or is_id(name) or is_own(value) else f'"{name}":…'

    return _MEMBER.sub(outlined, text)


def without_private_fields(exchange: Exchange, is_own: IsOwn) -> bytes:
    """The whole body, less its secret and personal fields, and what may be a secret in others' records."""
    if not exchange.has_json:
        text = exchange.content.decode(errors="surrogateescape")
        return without_personal_shapes(text).encode(errors="surrogateescape")

    def masked(leaf: Any, place: Place) -> Any:
        if not isinstance(leaf, str) or not leaf or is_own(leaf):
            return 0 if type(leaf) is int and may_be_secret(_name_at(place), leaf, is_own) else leaf
        if exchange.ok and is_personal_name(_name_at(place)):
            return MASKED_EMAIL if "@" in leaf else MASK
        is_anothers = exchange.ok and not _is_about_own(exchange)
        is_secret = is_anothers and may_be_secret(_name_at(place), leaf, is_own)
        return MASK if is_secret else without_personal_shapes(leaf)

    shown = map_leaves(without_secrets(exchange.json, []) if exchange.ok else exchange.json, masked)
    return exchange.content if shown == exchange.json else json.dumps(shown).encode()
