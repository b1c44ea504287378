"""A small service whose faults, and whose odd but correct habits, can be switched on one at a time."""

import itertools
import threading
import time
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from tests.small_servers import serving
from tests.small_specs import integer, listing, operation, query, record, spec_of, text

USER = {"Authorization": "Bearer the-one-token"}
SWITCH = {"type": "boolean"}
FIELDS = {
    "title": text(),
    "summary": text(),
    "page_count": integer(minimum=0, maximum=999),
    "price": integer(minimum=0, maximum=999),
    "signed": SWITCH,
    "binding": text(enum=["paper", "cloth", "leather"]),
    "keywords": listing(text()),
    "due": text(format="date-time"),
}
TYPES = {"string": str, "integer": int, "boolean": bool, "array": list}
DEFAULTS = {"summary": "", "page_count": 1, "price": 1, "signed": False, "binding": "paper", "keywords": []}
FIXED = {"series": text()}  # which a PATCH does not take
BOOK = record(id=integer(), created=text(format="date-time"), sales=integer(readOnly=True), **FIELDS, **FIXED)
BOOK_REF, NEW_REF = ({"$ref": f"#/components/schemas/{name}"} for name in ("Book", "NewBook"))
IF_MATCH = {"name": "If-Match", "in": "header", "schema": text()}
SEARCH = (
    query("limit", integer(minimum=1, maximum=100)),
    query("page", integer()),
    query("since", text(format="date-time")),
    query("sort", text(enum=["title", "-title", "price"])),
    query("binding", FIELDS["binding"]),
    query("min_price", integer()),
    query("signed", SWITCH),
)


def described():
    done = {"responses": {"204": {"description": "Done"}}}
    operations = {
        "GET /books": operation(listing(BOOK_REF), *SEARCH),
        "POST /books": operation(BOOK_REF, body=NEW_REF),
        "GET /books/{id}": operation(BOOK_REF, IF_MATCH | {"name": "If-None-Match"}),
        "PATCH /books/{id}": operation(BOOK_REF, IF_MATCH, body=record(**FIELDS)),
        "PUT /books/{id}": operation(BOOK_REF, body=NEW_REF),
        "DELETE /books/{id}": done,
    }
    secured = {label: entry | {"security": [{"key": []}]} for label, entry in operations.items()}
    schemas = {"Book": BOOK, "NewBook": record(**FIELDS, **FIXED) | {"required": ["title"]}}
    return spec_of(secured, schemas=schemas, securitySchemes={"key": {"type": "http", "scheme": "bearer"}})


SPEC = described()


class Books:
    def __init__(self, traits):
        self.has, self.rows, self.first_reads = set(traits).__contains__, {}, {}
        self.ids, self.ticks, self.versions = itertools.count(1), itertools.count(), {}
        self.lock, self.titles = threading.Lock(), {}

    def __call__(self, request):
        key = request.path.removeprefix("/books").strip("/")
        with self.lock:
            if request.headers.get("authorization") != USER["Authorization"]:
                return (204, None) if self.has("silent_stranger") and request.method != "GET" else (401, {})
            if key and key not in self.rows:
                return 404, {}
            if request.method in ("GET", "DELETE"):
                return getattr(self, request.method.lower())(request, key)
            form = request.json if isinstance(request.json, dict) else {"title": None}
            if self.has("partial_refusal") and key and isinstance(form.get("summary"), str):
                self.rows[key]["summary"] = form["summary"]
            if not all(is_valid(name, value) for name, value in form.items() if name in FIELDS | FIXED):
                return 422, {}
            if request.method != "PATCH" and "title" not in form:
                return 422, {}
            if self.has("crash_on_pair") and form.get("signed") and "keywords" in form:
                return 500, {}
            kept = {
                name: form[name]
                for name in (*FIELDS, *FIXED, *["sales"] * self.has("mass_assignment"))
                if name in form
            }
            return self.update(request, key, kept) if key else self.create(kept)

    def pause(self, trait):
        """Lets a rival request in, between a check and the write that relies on it."""
        if self.has(trait):
            self.lock.release()
            time.sleep(0.01)
            self.lock.acquire()

    def is_taken(self, title, but=None):
        return any(row["title"] == title for key, row in self.rows.items() if key != but)

    def create(self, form):
        if self.is_taken(form["title"]):
            return 409, {}
        self.pause("unique_race")
        key = next(self.ids)
        self.rows[str(key)] = {"id": key, "created": "2020-01-01T00:00:00Z", "sales": 0, **DEFAULTS, **form}
        return 201, self.rows[str(key)], {"Location": f"/books/{key + 1000 * self.has('wrong_location')}"}

    def update(self, request, key, form):
        etag = f'"{self.versions.get(key, 0)}"'
        if request.headers.get("if-match", etag) != etag and not self.has("ignores_if_match"):
            return 412, {}
        row = dict(self.rows[key])
        self.pause("lost_update" if request.method == "PATCH" and "if-match" not in request.headers else None)
        if request.method == "PUT" and self.has("put_appends"):
            form["keywords"] = row["keywords"] + form.get("keywords", [])
        if request.method == "PUT" and self.has("fixed_binding"):
            form["binding"] = row["binding"]
        if request.method == "PATCH" and self.has("false_not_saved") and form.get("signed") is False:
            del form["signed"]
        if request.method == "PATCH" and self.has("price_needs_switch") and not form.get("signed"):
            form.pop("price", None)
        if request.method == "PATCH" and self.has("resets_summary"):
            form.setdefault("summary", "")
        if request.method == "PATCH" and self.has("keeps_one_keyword") and "keywords" in form:
            form["keywords"] = form["keywords"][:1]
        if request.method == "PATCH" and self.has("zero_not_saved") and form.get("price") == 0:
            del form["price"]
        if request.method == "PATCH" and self.has("wipes_series"):
            form["series"] = ""
        if self.has("latin_column") and "summary" in form:
            form["summary"] = form["summary"].encode("latin-1", "replace").decode("latin-1")
        if self.has("shifts_time") and "due" in form:
            with suppress(ValueError, OverflowError):
                form["due"] = (datetime.fromisoformat(form["due"]) - timedelta(hours=1)).isoformat()
        if self.has("due_at_midnight") and "due" in form:
            form["due"] = form["due"][:10] + "T00:00:00Z"
        if self.is_taken(form.get("title"), key):
            self.rows[key] |= form | {"title": row["title"]} if self.has("saves_before_conflict") else {}
            return 409, {}
        if self.has("short_column") and "summary" in form:
            form["summary"] = form["summary"][:100]
        self.rows[key] = row | (DEFAULTS if request.method == "PUT" else {}) | form
        self.versions[key] = self.versions.get(key, 0) + 1
        return 200, self.rows[key]

    def delete(self, _, key):
        del self.rows[key]
        return 204, None

    def get(self, request, key):
        if not key:
            return self.search(request.query)
        if "if-none-match" in request.headers and self.has("always_fresh"):
            return 304, None
        row = self.rows[key] | ({"sales": next(self.ticks)} if self.has("counts_reads") else {})
        row = self.first_reads.setdefault(key, row) if self.has("stale_read") else row
        shown = {
            name: value for name, value in row.items() if name != "created" or not self.has("missing_field")
        }
        return 200, shown, {"ETag": f'"{self.versions.get(key, 0)}"'}

    def search(self, asked):
        rows = list(self.rows.values())
        if self.has("crash_on_choice") and asked.get("binding") == "leather":
            return 500, {}
        if "binding" in asked:
            rows = [row for row in rows if row["binding"] == asked["binding"]]
        if asked.get("min_price", "").isdecimal() and not (self.has("one_filter") and "binding" in asked):
            rows = [
                row for row in rows if row["price"] >= int(asked["min_price"]) + self.has("strict_minimum")
            ]
        if "since" in asked and not self.has("ignores_since"):
            rows = [row for row in rows if row["created"] >= asked["since"]]
        if "signed" in asked and (asked["signed"] == "true" or not self.has("false_is_no_filter")):
            rows = [
                row for row in rows if row["signed"] == (asked["signed"] == "true" or self.has("truthy_text"))
            ]
        if asked.get("sort") == "price" and not self.has("ignores_sort"):
            rows.sort(key=lambda row: (str if self.has("sorts_as_text") else int)(row["price"]))
        elif "sort" in asked and not self.has("ignores_sort"):
            rows.sort(key=lambda row: row["title"], reverse=asked["sort"] == "-title")
        if self.has("signed_first"):
            rows.sort(key=lambda row: not row["signed"])
        if self.has("stale_index"):
            rows = [row | {"title": self.titles.setdefault(row["id"], row["title"])} for row in rows]
        if self.has("wrong_row"):
            rows = [row | {"created": "2019-01-01T00:00:00Z"} for row in rows]
        if self.has("short_rows"):
            rows = [row | {"summary": row["summary"][:5] + "…", "keywords": []} for row in rows]
        with suppress(ValueError):
            first = 0 if self.has("pages_from_zero") else 1
            size, page = max(1, int(asked.get("limit", 50))), max(0, int(asked.get("page", first)) - first)
            page = min(page, max(0, len(rows) - 1) // size) if self.has("clamps_pages") else page
            page = 0 if self.has("ignores_page") else page
            return 200, rows[page * size :][:size]
        return 400, {}


def is_valid(name, value):
    schema = (FIELDS | FIXED)[name]
    if type(value) is not TYPES[schema["type"]] or value not in schema.get("enum", [value]):
        return False
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return not isinstance(value, int) or 0 <= value <= 999


@contextmanager
def books(*traits):
    with serving(Books(traits)) as server:
        yield server
