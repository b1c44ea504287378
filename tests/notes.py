"""A small API of notes, with one note of somebody else's."""

from tests.small_specs import integer, listing, operation, record, text

NOTE = record(id=integer(), title=text())
OPERATIONS = {
    "POST /notes": operation(NOTE, body=record(title=text()) | {"required": ["title"]}, operationId="add"),
    "GET /notes": operation(listing(NOTE), tags=["Reading"], operationId="list"),
    "GET /notes/{id}": operation(NOTE, tags=["Reading"], operationId="read"),
    "DELETE /notes/{id}": operation(NOTE, operationId="remove"),
}
THEIRS = {"1": {"id": 1, "title": "theirs"}}


class Notes:
    def __init__(self, admits=lambda request: True):
        self.notes, self.count, self.admits = dict(THEIRS), 1, admits

    def __call__(self, request):
        if not self.admits(request):
            return 401, {}
        if request.line == "GET /notes":
            return 200, list(self.notes.values())
        if request.line == "POST /notes":
            if not isinstance(request.field("title"), str):
                return 400, {"title": ["is required"]}
            self.count += 1
            self.notes[str(self.count)] = {"id": self.count, "title": request.field("title")}
            return 200, self.notes[str(self.count)]
        key = request.path.removeprefix("/notes/")
        note = self.notes.pop(key, None) if request.method == "DELETE" else self.notes.get(key)
        return (200, note) if note else (404, {})
