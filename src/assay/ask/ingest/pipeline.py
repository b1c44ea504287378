"""Reading files into a library."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from assay.ask.dense import Embedder
from assay.ask.documents import Document, Draft, Dropped, Entry, Extracted, Flow, Part, Skipped
from assay.ask.errors import Unreadable
from assay.ask.ingest.charts import by_drug
from assay.ask.ingest.folders import Listing, source_id
from assay.ask.ingest.formats import READERS
from assay.ask.ingest.ledger import Characters, Ledger
from assay.ask.ingest.notices import notices_in, with_notices
from assay.ask.ingest.passages import document_of
from assay.ask.ingest.products import listed_names, product_qualifiers
from assay.ask.ingest.profiles import pick_profile
from assay.ask.ingest.qualifiers import qualifiers_of
from assay.ask.ingest.structure import drafts_of
from assay.ask.language.words import tidy
from assay.ask.profile import Profile
from assay.ask.readers import Reader
from assay.ask.readers.files import MAX_BYTES
from assay.ask.store import Chunk, IsGone, Record, Source, Upload
from assay.ask.store.base import tag

MAX_NAME = 200


@dataclass
class Reading:
    """What one file came to. Give the uploads to `Store.replace`, all in one call."""

    path: Path
    upload: Upload | None = None
    skipped: list[str] = field(default_factory=list)
    sections: int = 0
    facets: Counter[str] = field(default_factory=Counter)  # in how many documents each was found
    characters: Characters | None = None  # None unless its reader counts the file's text


def read_file(
    path: Path,
    *,
    profile: Profile | None = None,
    readers: Mapping[str, Reader] | None = None,
    embedder: Embedder | None = None,
) -> Reading:
    """`readers` adds to, or replaces, those for each suffix. With no profile, one is picked."""
    reading = Reading(path)
    try:
        reader = {**READERS, **(readers or {})}.get(path.suffix.lower())
        if reader is None:
            is_there = os.path.lexists(path)
            raise Unreadable(
                f"there is no reader for `{path.suffix or path.name}`"
                if is_there
                else "no such file or directory"
            )
        content = _content(path)
        parts = list(reader(content))
    except Unreadable as error:
        reading.skipped.append(str(error))
        return reading
    texts = [part for part in parts if isinstance(part, Draft | Flow)]
    pdf = content if path.suffix.lower() == ".pdf" else None
    upload = make_upload(str(path.resolve()), parts, profile or pick_profile(texts), pdf, embedder, reading)
    if upload.records:
        reading.upload = upload
    elif not any(isinstance(part, Skipped) for part in parts):
        reading.skipped = ["it holds no text"]
    return reading


def ingest(
    paths: Iterable[Path],
    store_uploads: Callable[[list[Upload], IsGone], None],
    *,
    profile: Profile | None = None,
    readers: Mapping[str, Reader] | None = None,
    embedder: Embedder | None = None,
) -> Iterator[Reading]:
    """Yields each file as it is read. Nothing is stored until all are: pass `store.replace`."""
    listing, uploads = Listing(paths), []
    yield from (Reading(folder, skipped=[cause]) for folder, cause in listing.unlisted.items())
    for path in listing.files:
        reading = read_file(path, profile=profile, readers=readers, embedder=embedder)
        uploads += [reading.upload] if reading.upload else []
        yield reading
    if uploads:
        store_uploads(uploads, listing.is_gone)


def _content(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise Unreadable("it is not a regular file")
        if path.stat().st_size > MAX_BYTES:
            raise Unreadable("it is larger than 1 GB")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable((error.strerror or "it cannot be read").lower()) from None


def make_upload(
    path: str,
    parts: Iterable[Part],
    profile: Profile,
    pdf: bytes | None = None,
    embedder: Embedder | None = None,
    reading: Reading | None = None,
) -> Upload:
    """`path` may be any name for the source, such as a URL. Uploading it again replaces it."""
    reading, ledger = reading or Reading(Path(path)), Ledger()
    records: dict[str, Record] = {}
    kinds: Counter[str] = Counter()
    for draft, document in _documents(list(parts), profile, tidy(Path(path).stem), ledger, reading.skipped):
        body = document.to_json()
        entry = _entry(path, draft, document, body, profile)
        if entry.id not in records:
            records[entry.id] = Record(entry, body, _chunks(entry, document, profile, embedder))
            kinds.update(passage.kind for passage in document.passages)
            reading.sections += len(document.sections)
            reading.facets.update({facet for passage in document.passages for facet in passage.facets})
    reading.characters = ledger.balance() if ledger.source else None
    counts = len(records), kinds.total(), kinds["quarantined"]
    model = embedder.name if embedder else None
    source = Source(source_id(path), tidy(path), profile.name, profile.text, model, time.time(), *counts)
    return Upload(source, list(records.values()), pdf)


def _documents(
    parts: list[Part], profile: Profile, file_stem: str, ledger: Ledger, skipped: list[str]
) -> Iterator[tuple[Draft, Document]]:
    notices = notices_in(parts, profile)
    for part in parts:
        for found in drafts_of(part, profile, file_stem, ledger) if isinstance(part, Flow) else [part]:
            match found:
                case Draft() if isinstance(part, Flow) and not profile.naming.common:
                    draft = with_notices(found, notices, profile)
                    documents = by_drug(draft, document_of(draft, profile, ledger), profile)
                    # A chapter's title heads only other titles.
                    yield from (each for each in documents if each[1].passages)
                case Draft() if (document := document_of(found, profile, ledger)).passages:
                    yield found, document
                case Draft(entity, printed=""):
                    skipped.append(f"{entity} has no text")
                case Skipped(reason):
                    skipped.append(reason)
                case Extracted(text):
                    ledger.source.append(text)
                case Dropped(text, reason):
                    ledger.drop(text, reason)


def _entry(path: str, draft: Draft, document: Document, body: str, profile: Profile) -> Entry:
    source, entity = source_id(path), draft.entity[:MAX_NAME]
    names = (*draft.aliases, *listed_names(draft, document, profile))
    aliases = tuple(dict.fromkeys(name for name in names if 0 < len(name) <= MAX_NAME))
    digest = source_id("\n".join([source, profile.name, entity, *aliases, draft.product, body]))
    qualifiers = product_qualifiers(draft, document, profile)
    return Entry(
        digest, source, tidy(Path(path).name), profile.name, entity, aliases, draft.product, qualifiers
    )


def _chunks(entry: Entry, document: Document, profile: Profile, embedder: Embedder | None) -> list[Chunk]:
    chunks, texts, words = [], [], qualifiers_of(profile, document.language).words
    for parent, group in groupby(document.passages, lambda passage: passage.parent):
        passages = list(group)
        first = passages[0]
        said = [entry.entity, document.sections[first.section], *first.context, *(p.text for p in passages)]
        texts.append(" ".join(said))
        tags = [tag(entry.profile), *(tag(entry.profile, facet) for facet in first.facets)]
        chunks.append(
            Chunk(parent, " ".join(tags), " ".join(filter(None, (words(text).terms for text in said))))
        )
    if embedder:
        return [
            chunk._replace(vector=vector) for chunk, vector in zip(chunks, embedder.embed(texts), strict=True)
        ]
    return chunks
