"""The reader for each suffix. Each is imported when a file needs it."""

from collections.abc import Iterable, Mapping
from pkgutil import resolve_name

from assay.ask.documents import Part
from assay.ask.domains.drugs.openfda import read_label_or_record
from assay.ask.readers import Reader


def _lazy(name: str, *arguments: object) -> Reader:
    def read(content: bytes) -> Iterable[Part]:
        parts: Iterable[Part] = resolve_name(f"assay.ask.{name}")(content, *arguments)
        return parts

    return read


_DATA = {
    ".xml": _lazy("domains.drugs.spl:read_spl"),
    ".json": _lazy("readers.records:read_json", read_label_or_record),
    **dict.fromkeys([".jsonl", ".ndjson"], _lazy("readers.records:read_json_lines", read_label_or_record)),
}
READERS: Mapping[str, Reader] = {
    ".pdf": _lazy("readers.pdf:read_pdf"),
    ".zip": _lazy("readers.archives:read_zip", _DATA),
    **_DATA,
    **dict.fromkeys([".md", ".markdown"], _lazy("readers.markdown:read_markdown")),
    **dict.fromkeys([".html", ".htm", ".xhtml"], _lazy("readers.html:read_html")),
    ".docx": _lazy("readers.docx:read_docx"),
    **dict.fromkeys([".txt", ".text"], _lazy("readers.text:read_text")),
}
