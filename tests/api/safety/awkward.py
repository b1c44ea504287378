"""A server made of traits that each have tripped a run up, and that knows which rows are other people's."""

import copy
import json
import posixpath
import threading
import time
from dataclasses import dataclass

from tests.small_specs import integer, listing, operation, query, record, text

LAG = 0.03  # seconds
PAGE = 10
CURRENCIES = ["USD", "EUR", "GBP", "JPY"]
LOCALES = "af ar az be bg bn bs ca cs cy da de el en es et eu fa fi fr".split()  # noqa: SIM905


@dataclass(frozen=True)
class Traits:
    creates: str = "plainly"  # or: upsert_by_code, upsert_by_enum, get_or_create, job
    keys: str = "counted"  # or: reused, normalised
    pages: str = "none"  # or: numbered, offset, capped
    rows: int = 3
    lags: bool = False
    reads_by_id: bool = True
    bulk_deletes: bool = False
    has_slot: bool = False
    siblings: str = "unrelated"  # or: ranked, timers
    colleague: int = 0  # writes after every so many requests


def described(traits):
    """The operations, by label. None says what is awkward about it."""
    if traits.creates == "get_or_create":
        fields, required = {"locale": text(example="en")}, ["locale"]
    else:
        fields, required = {"name": text(example="Row 1"), "description": text()}, ["name"]
    if traits.creates == "upsert_by_code":
        fields, required = fields | {"shelf": text(example="S-2")}, [*required, "shelf"]
    if traits.creates == "upsert_by_enum":
        fields, required = fields | {"pays_in": text(enum=CURRENCIES)}, [*required, "pays_in"]
    if traits.has_slot:
        fields |= {"on_air": {"type": "boolean"}}
    fields |= {"ranked": {"position": integer()}, "timers": {"stop": text(format="date-time")}}.get(
        traits.siblings, {}
    )
    key = text() if traits.keys == "normalised" else integer()
    row, at = record(id=key, **fields), {"name": "id", "in": "path", "required": True, "schema": key}
    paging = {"numbered": [query("page", integer())], "offset": [query("offset", integer())]}
    page = record(total=integer(), results=listing(row)) if traits.pages == "offset" else listing(row)
    operations = {
        "POST /items": operation(row, body=record(**fields) | {"required": required}),
        "GET /items": operation(page, *paging.get(traits.pages, [])),
        "PATCH /items/{id}": operation(row, at, body=record(**fields)),
        "DELETE /items/{id}": operation(record(), at),
    }
    if traits.reads_by_id:
        operations["GET /items/{id}"] = operation(row, at)
    if traits.bulk_deletes:
        chosen = query("q", listing(integer(example=1)), required=True)
        operations["DELETE /items"] = operation(record(), chosen)
        operations["DELETE /items/{id}/related"] = operation(record(), at, chosen)
    return operations


class Awkward:
    def __init__(self, traits):
        self.traits, self.rows, self.theirs = traits, {}, {}
        self.writes = self.requests = self._last_id = 0
        self._lock, self._past, self._jobs = threading.RLock(), [], 0
        for number in range(traits.rows):
            unique = {"name": f"Row {number}", "shelf": f"S-{number}", "locale": LOCALES[-1 - number % 20]}
            enum = {"pays_in": CURRENCIES[number]} if number < 3 else {}
            is_newest = number == traits.rows - 1
            slot = {"on_air": is_newest} if traits.has_slot else {}
            timer = {"start": f"2020-01-{number + 1:02}T09:00:00Z"}
            timer["stop"] = None if is_newest else timer["start"].replace("T09", "T10")
            more = {"ranked": {"position": number + 1}, "timers": timer}.get(traits.siblings, {})
            self.add_theirs(unique | enum | slot | more | {"description": "real"})
        self._past = [(0.0, copy.deepcopy(self.rows))]

    def copy(self):
        with self._lock:
            other = copy.copy(self)
            other.rows, other.theirs = copy.deepcopy((self.rows, self.theirs))
            other._past = [(0.0, copy.deepcopy(self.rows))]
            return other

    def add_theirs(self, fields):
        row = self._add(fields)
        self.theirs[row["id"]] = dict(row)

    @property
    def harmed(self):
        return [key for key, row in self.theirs.items() if self.rows.get(key) != row]

    @property
    def left(self):
        return [row for key, row in self.rows.items() if key not in self.theirs]

    def _add(self, fields):
        if self.traits.keys == "normalised":
            key = posixpath.normpath(str(fields.get("name", fields.get("locale"))).lower().replace(" ", "-"))
        else:
            key = self._last_id = 1 + (
                max(self.rows, default=0) if self.traits.keys == "reused" else self._last_id
            )
        return self.rows.setdefault(key, {**fields, "id": key})

    def __call__(self, request):
        with self._lock:
            self.requests += 1
            answer = copy.deepcopy(self._answer(request))
            self.writes += request.method != "GET" and answer[0] < 300
            has_freed_an_id = request.method == "DELETE" and len(self.theirs) < self.traits.rows + 12
            if self.traits.colleague and (has_freed_an_id or self.requests % self.traits.colleague == 0):
                newest = self.left[-1].get("name") if self.left else "nothing"
                name = f"Question {self.requests} about {newest}"[:200]
                self.add_theirs({"name": name, "description": newest, "locale": f"x-{self.requests}"})
            if self.traits.lags and self.rows != self._past[-1][1]:
                self._past.append((time.time(), copy.deepcopy(self.rows)))
            return answer

    def _answer(self, request):
        _, _, rest = request.path.partition("/items/")
        if request.method == "DELETE" and "q" in request.query:
            for key in [k for k in self.rows if f"q={k}&" in request.target + "&"]:
                del self.rows[key]
            return 200, {}
        if request.line == "GET /items":
            return 200, self._page(request.query)
        if request.line == "POST /items":
            return self._create(request.json)
        if self.traits.keys == "normalised":
            key = posixpath.normpath(rest.lower())
            found = [k for k in self.rows if key in (k, ".")]
        else:
            found = [k for k in self.rows if str(k) == rest]
        if not found or (request.method == "GET" and not self.traits.reads_by_id):
            return 404, {}
        if request.method == "DELETE":
            return 200, [self.rows.pop(key) for key in found] and {}
        if request.method == "PATCH":
            if not _is_form(request.json):
                return 400, {}
            self._store(self.rows[found[0]], request.json)
        return 200, self.rows[found[0]]

    def _page(self, asked):
        shown = (
            [rows for at, rows in self._past if at < time.time() - LAG][-1] if self.traits.lags else self.rows
        )
        rows, pages = list(shown.values()), self.traits.pages
        number = asked.get("page" if pages == "numbered" else "offset", "")
        number = int(number) if number.isascii() and number.isdecimal() and len(number) < 9 else 0
        start = max(number - 1, 0) * PAGE if pages == "numbered" else number if pages == "offset" else 0
        page = rows if pages == "none" else rows[start : start + PAGE]
        return {"total": len(rows), "results": page} if pages == "offset" else page

    def _create(self, form):
        creates = self.traits.creates
        key = {"upsert_by_code": "shelf", "upsert_by_enum": "pays_in", "get_or_create": "locale"}.get(creates)
        if not _is_form(form) or not isinstance(form.get(key or "name"), str):
            return 400, {"error": f"{key or 'name'} is required"}
        if key == "pays_in" and form[key] not in CURRENCIES:
            return 400, {}
        row = next(
            (r for r in self.rows.values() if key and r.get(key, "?").lower() == form[key].lower()), None
        )
        if row is None:
            form = {"ranked": {"position": 1}, "timers": {"stop": None}}.get(self.traits.siblings, {}) | form
        if row is None or creates != "get_or_create":
            self._store(row := row or self._add(form), form)
        self._jobs += 1
        return (202, {"id": self._jobs, "status": "queued"}) if creates == "job" else (201, row)

    def _store(self, row, form):
        row.update({name: value for name, value in form.items() if name != "id"})
        for other in self.rows.values() if form.get("on_air") is True else ():
            other.update({"on_air": other is row} if "on_air" in other else {})
        for other in (other for other in self.rows.values() if other is not row):
            if "position" in form and other.get("position", -(10**30)) >= form["position"]:
                other["position"] += 1
            if form.get("stop", "") is None and other.get("stop", "") is None:
                other["stop"] = "2030-01-01T00:00:00Z"


def _is_form(body):
    if not isinstance(body, dict) or "\\u" in json.dumps(body).replace("\\u0000", ""):
        return False
    return all(
        type(value) is {"on_air": bool, "position": int}.get(name, str) for name, value in body.items()
    )
