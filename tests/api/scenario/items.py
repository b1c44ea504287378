"""A small API of items, into which a test plants one fault."""

from itertools import count

from tests.small_specs import document, integer, listing, operation, query, record, text

ITEM = record(id=integer(), name=text(), note=text(), stock=integer())
WRITABLE = record(name=text(), note=text(), stock=integer()) | {"required": ["name"]}
REFUSED = {"400": {"description": "Invalid"}, "404": {"description": "Not found"}}


def described(status, schema, *parameters, **more):
    found = operation(schema, *parameters, **more)
    return found | {"responses": {status: found["responses"]["200"], **REFUSED}}


SPEC = document(
    {
        "POST /items": described("201", ITEM, body=WRITABLE),
        "GET /items": described("200", listing(ITEM), query("sort", text(enum=["name", "-name"]))),
        "GET /items/{id}": described("200", ITEM),
        "PATCH /items/{id}": described("200", ITEM, body=WRITABLE | {"required": []}),
        "DELETE /items/{id}": {"responses": {"204": {"description": "Gone"}, **REFUSED}},
    }
)
TYPES = {"name": str, "note": str, "stock": int}


class Items:
    def __init__(self):
        self.rows, self._ids = {}, count(1)

    def __call__(self, asked):
        key = asked.path.removeprefix("/items").strip("/")
        if key and key not in self.rows:
            return 404, {}
        if asked.method == "GET":
            return self.read(key) if key else self.list(asked.query.get("sort"))
        if asked.method == "DELETE":
            return 204, self.rows.pop(key) and None
        body = asked.json
        if not isinstance(body, dict) or not (key or "name" in body):
            return 400, {}
        if any(type(body[name]) is not kind for name, kind in TYPES.items() if name in body):
            return 400, {}
        fields = {name: body[name] for name in TYPES if name in body}
        return self.change(key, fields) if key else self.create(fields)

    def create(self, fields):
        number = next(self._ids)
        self.rows[str(number)] = {"id": number, "note": "", "stock": 0, **fields}
        return 201, self.rows[str(number)]

    def change(self, key, fields):
        self.rows[key] |= fields
        return 200, self.rows[key]

    def read(self, key):
        return 200, self.rows[key]

    def list(self, sort):
        if sort not in (None, "name", "-name"):
            return 400, {}
        rows = list(self.rows.values())
        return 200, sorted(rows, key=lambda row: row["name"], reverse=sort == "-name") if sort else rows
