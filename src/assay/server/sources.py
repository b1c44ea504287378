"""What the library holds, and the evidence behind a citation. Nothing here reads the file system."""

import re
from functools import lru_cache
from itertools import count, takewhile
from typing import Annotated, Any
from urllib.parse import quote as escape

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from assay.ask.answers import Evidence
from assay.ask.documents import Entry
from assay.ask.engine import Engine
from assay.ask.language.words import plain, tidy
from assay.ask.query.snapshot import Book, Replaced, Snapshot
from assay.server.examples import Example, examples
from assay.server.library import Library
from assay.server.problems import Refusal, documented
from assay.server.sheets import Pdfs, Quote, Sheet
from assay.server.spec import link

MAX_QUOTE = 600  # characters
MAX_RUN = 100  # passages
AROUND = 12  # passages on each side that help to find a quote on its page

_ID = re.compile(r"[0-9a-f]{16}")
_GONE = "The library has no such passage. Its document may have been replaced since it was cited."


class Overview(BaseModel):
    revision: int = Field(description="Grows with each ingest.")
    documents: int
    entities: int
    examples: list[Example] = Field(description="Questions that the library answers.")


class Listed(BaseModel):
    id: str
    entity: str
    aliases: list[str]
    product: str
    source: str = Field(description="The name of the file that it came from.")


class Documents(BaseModel):
    total: int = Field(description="How many match.")
    documents: list[Listed]


class Entity(BaseModel):
    name: str
    aliases: list[str] = Field(description="Its other names, such as brands.")


class Entities(BaseModel):
    total: int = Field(description="How many match.")
    entities: list[Entity]


class Excerpt(Evidence):
    """Cited text where it stands. `page` counts from 1 in the PDF; `printed_page` is the number on it."""

    sheets: list[Sheet] = Field(description="The pages that it stands on. Empty unless the source is a PDF.")


SourceId = Annotated[str, Path(description="The `source_id` of a passage.")]
PartOfName = Annotated[str, Query(max_length=200, description="Part of an entity's name or alias.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0)]
_MAY_BE_GONE = documented("not_found", "invalid")


def _binary(media_type: str) -> dict[int | str, dict[str, Any]]:
    content = {media_type: {"schema": {"type": "string", "contentMediaType": media_type}}}
    return {200: {"content": content}} | _MAY_BE_GONE


def source_routes(library: Library) -> APIRouter:
    routes = APIRouter(tags=["Sources"])
    pdfs = Pdfs(lambda source: library.store.file(source))

    @lru_cache(maxsize=1)
    def overview_of(snapshot: Snapshot) -> Overview:
        return Overview(
            revision=snapshot.revision,
            documents=len(snapshot.entries),
            entities=len({entry.entity for entry in snapshot.entries.values()}),
            examples=examples(library.engine, snapshot),
        )

    @routes.get("/v1/library", operation_id="getLibrary", summary="Describe the library")
    def get_library() -> Overview:
        return overview_of(library.snapshot())

    @routes.get(
        "/v1/documents",
        operation_id="listDocuments",
        summary="List documents, by entity",
        responses=documented("invalid"),
    )
    def list_documents(name: PartOfName = "", limit: Limit = 100, offset: Offset = 0) -> Documents:
        found = _named(library.snapshot(), name)
        listed = [
            Listed(id=e.id, entity=e.entity, aliases=list(e.aliases), product=e.product, source=e.file)
            for e in found[offset : offset + limit]
        ]
        return Documents(total=len(found), documents=listed)

    @routes.get(
        "/v1/entities", operation_id="listEntities", summary="List entities", responses=documented("invalid")
    )
    def list_entities(name: PartOfName = "", limit: Limit = 100, offset: Offset = 0) -> Entities:
        aliases: dict[str, dict[str, str]] = {}
        for entry in _named(library.snapshot(), name):
            others = {
                plain(alias): alias for alias in entry.aliases if plain(entry.entity) not in plain(alias)
            }
            aliases[entry.entity] = others | aliases.get(entry.entity, {})
        page = list(aliases.items())[offset : offset + limit]
        return Entities(
            total=len(aliases), entities=[Entity(name=n, aliases=list(own.values())) for n, own in page]
        )

    links = {
        "page": link("getPage", source="/source_id", page="/sheets/0/page"),
        "file": link("getFile", source="/source_id"),
    }

    @routes.get(
        "/v1/documents/{document}/passages/{passage}",
        operation_id="getPassage",
        summary="Read the evidence for a citation",
        responses={200: {"links": links}} | _MAY_BE_GONE,
    )
    async def get_passage(
        document: Annotated[str, Path(description="From a citation.")],
        passage: Annotated[int, Path(ge=0, description="From the same citation.")],
        most: Annotated[
            int, Query(alias="count", ge=1, le=MAX_RUN, description="Take up to this many passages.")
        ] = 1,
        quote: Annotated[
            str, Query(max_length=MAX_QUOTE, description="Mark only this part of a passage.")
        ] = "",
    ) -> Excerpt:
        revision, evidence, quotes = await run_in_threadpool(
            lambda: _cited(library.engine, document, passage, most, quote)
        )
        sheets = await pdfs.sheets(evidence.source_id, revision, quotes) if quotes else []
        return Excerpt(**evidence.model_dump(), sheets=sheets)

    @routes.get(
        "/v1/sources/{source}/pages/{page}",
        operation_id="getPage",
        summary="Get a picture of a page of a PDF",
        response_class=Response,
        responses=_binary("image/png"),
    )
    async def get_page(source: SourceId, page: Annotated[int, Path(ge=1)]) -> Response:
        revision = await run_in_threadpool(lambda: library.store.revision())
        return Response(await pdfs.picture(_checked(source), revision, page), media_type="image/png")

    @routes.get(
        "/v1/sources/{source}/file",
        operation_id="getFile",
        summary="Download a PDF as it was ingested",
        response_class=Response,
        responses=_binary("application/pdf"),
    )
    def get_file(source: SourceId) -> Response:
        if (content := library.store.file(_checked(source))) is None:
            raise Refusal("not_found", "The library has no PDF with this id.")
        name = next((e.file for e in library.snapshot().entries.values() if e.source == source), "source.pdf")
        headers = {
            "content-disposition": f"attachment; filename*=UTF-8''{escape(name.rpartition('/')[2], safe='')}"
        }
        return Response(content, media_type="application/pdf", headers=headers)

    return routes


def _named(snapshot: Snapshot, name: str) -> list[Entry]:
    part = plain(tidy(name))
    found = (e for e in snapshot.entries.values() if any(part in plain(n) for n in (e.entity, *e.aliases)))
    return sorted(found, key=lambda entry: plain(entry.entity))


def _checked(source: str) -> str:
    if not _ID.fullmatch(source):
        raise Refusal("not_found", "The library has no PDF with this id.")
    return source


def _cited(
    engine: Engine, document: str, first: int, most: int, part: str
) -> tuple[int, Evidence, list[Quote]]:
    snapshot = engine.snapshot()
    try:
        book = snapshot.book(document)
    except Replaced:
        raise Refusal("not_found", _GONE) from None
    run = range(first, min(first + most, len(book.passages)))
    evidence = engine.evidence(document, first) if run else None
    if not evidence:
        raise Refusal("not_found", _GONE)
    lines = ((_new_context(book, n) if n > first else "", book.passages[n].text) for n in run)
    texts = {
        "before": "\n".join(reversed(_neighbours(book, first, -1))),
        "text": "\n".join(line for pair in lines for line in pair if line),
        "after": "\n".join(_neighbours(book, run[-1], 1)),
    }
    return snapshot.revision, evidence.model_copy(update=texts), quotes_of(book, run, part)


def _neighbours(book: Book, index: int, step: int) -> list[str]:
    """Only as far as the same conditions hold. Further on, a dose would seem to stand under them too."""
    cited = book.passages[index]
    parent = book.parents[cited.parent].passages
    others = (book.passages[n] for n in takewhile(parent.__contains__, count(index + step, step)))
    return [other.text for other in takewhile(lambda other: other.context == cited.context, others)]


def _new_context(book: Book, index: int) -> str:
    """Within a run of passages. Where a condition has ended, the whole path is said again."""
    passage, previous = book.passages[index], book.passages[index - 1]
    has_ended = passage.section != previous.section or not set(previous.context) <= set(passage.context)
    path = (book.sections[passage.section], *passage.context)
    return " \u203a ".join(path) if has_ended else _headings(book, index)


def quotes_of(book: Book, run: range, part: str = "") -> list[Quote]:
    """Those of these passages that stand on a page of a PDF."""
    quotes = []
    for index in run:
        if page := book.passages[index].page:
            before = [_printed(book, n) for n in range(max(0, index - AROUND), index)]
            after = [_printed(book, n) for n in range(index + 1, min(index + AROUND, len(book.passages)))]
            whole = book.passages[index].text
            head, text, tail = whole.partition(part) if part and part in whole else ("", whole, "")
            above = " ".join([*before, _headings(book, index), head])
            quotes += [Quote(page, text, above, " ".join([tail, *after]))]
    return quotes


def _printed(book: Book, index: int) -> str:
    return f"{_headings(book, index)} {book.passages[index].text}"


def _headings(book: Book, index: int) -> str:
    """What is likely to be printed between this passage and the one before."""
    passage = book.passages[index]
    if index == 0:
        return " ".join([book.entry.entity, book.sections[passage.section], *passage.context])
    previous = book.passages[index - 1]
    section = [book.sections[passage.section]] * (passage.section != previous.section)
    return " ".join([*section, *(c for c in passage.context if c not in (*previous.context, previous.text))])
