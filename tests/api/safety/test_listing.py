"""A list counts as complete only if no row can have been missed."""

from types import SimpleNamespace
from urllib.parse import parse_qsl

from hypothesis import given
from hypothesis import strategies as st

from assay.api.http.exchange import Request
from assay.api.safety.listing import Listing, read

STYLES = {
    "pages from 1": {"page": ("query", "at")},
    "pages from 0": {"page": ("query", "at")},
    "offset": {"offset": ("query", "at")},
    "cursor": {"cursor": ("query", "at")},
    "link header": {},
    "next link": {},
    "total alone": {},
    "silent cap": {},
}


@given(st.sampled_from(list(STYLES)), st.integers(0, 65), st.sampled_from([10, 20, 25]))
def test_each_style_of_paging(style, count, size):
    rows = [{"id": number} for number in range(count)]

    def get(request):
        at = int(dict(parse_qsl(request.target.partition("?")[2])).get("at", 0))
        start = {"pages from 1": max(at - 1, 0) * size, "pages from 0": at * size}.get(style, at)
        page, end = rows[start : start + size], start + size
        link = f"https://elsewhere.test/rows?at={end}" if end < count else None
        body = {
            "cursor": {"items": page, "next_cursor": link and str(end)},
            "next link": {"items": page, "links": {"next": link}},
            "total alone": {"items": page, "total": count},
        }.get(style, page)
        headers = {"link": f'<{link}>; rel="next"'} if style == "link header" and link else {}
        assert request.target.startswith("/rows")
        return SimpleNamespace(status=200, ok=True, error=None, headers=headers, has_json=True, json=body)

    found = read(Listing(Request("GET", "/rows"), ("rows",), STYLES[style]), get)
    assert not found.complete or found.items == rows
    if style not in ("total alone", "silent cap", "link header"):
        assert found.complete
