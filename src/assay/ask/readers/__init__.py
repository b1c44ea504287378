"""Files to blocks of text. A reader takes a file's bytes, and raises Unreadable if it can use none."""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module

from assay.ask.documents import Draft, Flow, Skipped

Reader = Callable[[bytes], Iterable[Draft | Flow | Skipped]]


def _lazy(module: str, function: str) -> Reader:
    def read(content: bytes) -> Iterable[Draft | Flow | Skipped]:
        reader: Reader = getattr(import_module(f"{__name__}.{module}"), function)
        return reader(content)

    return read


READERS: Mapping[str, Reader] = {
    ".pdf": _lazy("pdf", "read_pdf"),
    ".xml": _lazy("spl", "read_spl"),
    ".zip": _lazy("archives", "read_zip"),
    ".json": _lazy("records", "read_json"),
    **dict.fromkeys([".jsonl", ".ndjson"], _lazy("records", "read_json_lines")),
    **dict.fromkeys([".md", ".markdown"], _lazy("markup", "read_markdown")),
    **dict.fromkeys([".html", ".htm", ".xhtml"], _lazy("markup", "read_html")),
    ".docx": _lazy("docx", "read_docx"),
    **dict.fromkeys([".txt", ".text"], _lazy("text", "read_text")),
}
