"""Reading files into a library."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from assay.ask.dense import Embedder
from assay.ask.documents import Document, Draft, Entry, Flow, Skipped
from assay.ask.errors import Unreadable
from assay.ask.ingest.passages import document_of
from assay.ask.ingest.products import listed_names, product_qualifiers
from assay.ask.ingest.structure import drafts_of
from assay.ask.language.words import Text, language_of, terms, tidy
from assay.ask.profile import Profile, load_profile, looks_like_name
from assay.ask.readers import READERS, Reader
from assay.ask.readers.files import MAX_BYTES
from assay.ask.store import Chunk, Record, Source, Upload
from assay.ask.store.base import tag

MAX_NAME = 200

_TELLING = {"dosage", "contraindications", "adverse_reactions", "interactions", "overdose", "missed_dose"}
_USUAL = {"indications", "storage", "precautions", "pregnancy", "administration", "mechanism"}
_MEDICAL = re.compile(
    r"thuốc|chỉ định|bảo quản|liều|dosage|indications|contraindicat|drug facts|adverse react", re.IGNORECASE
)


@dataclass
class Reading:
    """What one file came to. Give the uploads to `Store.replace`, all in one call."""

    path: Path
    upload: Upload | None = None
    skipped: list[str] = field(default_factory=list)
    sections: int = 0
    facets: Counter[str] = field(default_factory=Counter)  # in how many documents each was found


def files_in(paths: Iterable[Path], readers: Mapping[str, Reader] | None = None) -> list[Path]:
    """A folder gives the files that have a reader, apart from hidden ones."""
    suffixes, files = {*READERS, *(readers or ())}, []
    for path in paths:
        if path.is_dir():
            inside = (
                file for file in sorted(path.rglob("*")) if file.suffix.lower() in suffixes and file.is_file()
            )
            files += [
                f
                for f in inside
                if not any(part.startswith((".", "~$")) for part in f.relative_to(path).parts)
            ]
        else:
            files.append(path)
    return list({file.resolve(): file for file in files}.values())


def source_id(path: Path | str) -> str:
    return hashlib.sha256(str(path).encode(errors="replace")).hexdigest()[:16]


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
        content = _content(path)
        if reader is None:
            raise Unreadable(
                f"there is no reader for `{path.suffix or path.name}`; Assay reads {', '.join(READERS)}"
            )
        parts = list(reader(content))
    except Unreadable as error:
        reading.skipped.append(str(error))
        return reading
    reading.skipped += [part.reason for part in parts if isinstance(part, Skipped)]
    texts = [part for part in parts if not isinstance(part, Skipped)]
    pdf = content if path.suffix.lower() == ".pdf" else None
    upload = make_upload(str(path.resolve()), texts, profile or pick_profile(texts), pdf, embedder, reading)
    if upload.records:
        reading.upload = upload
    elif not reading.skipped:
        reading.skipped.append("it holds no text")
    return reading


def ingest(
    paths: Iterable[Path],
    store_uploads: Callable[[list[Upload]], None],
    *,
    profile: Profile | None = None,
    readers: Mapping[str, Reader] | None = None,
    embedder: Embedder | None = None,
) -> Iterator[Reading]:
    """Yields each file as it is read. Nothing is stored until all are: pass `store.replace`."""
    uploads = []
    for path in files_in(paths, readers):
        reading = read_file(path, profile=profile, readers=readers, embedder=embedder)
        uploads += [reading.upload] if reading.upload else []
        yield reading
    if uploads:
        store_uploads(uploads)


def _content(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise Unreadable("it is not a regular file")
        if path.stat().st_size > MAX_BYTES:
            raise Unreadable("it is larger than 1 GB")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable((error.strerror or "it cannot be read").lower()) from None


def pick_profile(parts: list[Draft | Flow]) -> Profile:
    """`drugs` for a file with headings that only a medicine has, or common ones and a medicine's name."""
    drugs = load_profile("drugs")
    drafts = [part for part in parts if isinstance(part, Draft)]
    titles = {
        title for draft in drafts for section in draft.sections for title in (section.title, section.kind)
    }
    blocks = [block for part in parts if isinstance(part, Flow) for block in part.blocks]
    lines = {block.text.partition(":")[0] for block in blocks if block.kind in ("heading", "label", "text")}
    lines = {line for line in lines if len(line) < 70}
    found = {facet for title in titles for facet in drugs.headings.values(Text(title, language_of(title)))}
    found |= {facet for line in lines if (facet := drugs.section_facet(line))}
    telling, usual = found & _TELLING, found & _USUAL
    names = [draft.entity for draft in drafts] + [block.text for block in blocks[:3] if len(block.text) < 70]
    medical = any(map(_MEDICAL.search, titles | lines)) or any(
        looks_like_name(n.split()[0], drugs) for n in names if n
    )
    chosen = len(telling) > 1 or (telling and len(usual) > 1) or (medical and (telling or usual))
    return drugs if chosen else load_profile("general")


def make_upload(
    path: str,
    parts: Iterable[Draft | Flow],
    profile: Profile,
    pdf: bytes | None = None,
    embedder: Embedder | None = None,
    reading: Reading | None = None,
) -> Upload:
    """`path` may be any name for the source, such as a URL. Uploading it again replaces it."""
    source, file = source_id(path), tidy(Path(path).name)
    records: dict[str, Record] = {}
    passages = quarantined = 0
    for part in parts:
        for draft in drafts_of(part, profile, tidy(Path(path).stem)) if isinstance(part, Flow) else [part]:
            document = document_of(draft, profile)
            if not document.passages:
                if reading and isinstance(part, Draft):
                    reading.skipped.append(f"{draft.entity} has no text")
                continue
            body, entity = document.to_json(), draft.entity[:MAX_NAME]
            aliases = tuple(
                dict.fromkeys(
                    alias
                    for alias in (*draft.aliases, *listed_names(document, profile))
                    if alias and len(alias) <= MAX_NAME
                )
            )
            digest = source_id("\n".join([source, profile.name, entity, *aliases, draft.product, body]))
            qualifiers = product_qualifiers(draft, document, profile)
            entry = Entry(digest, source, file, profile.name, entity, aliases, draft.product, qualifiers)
            if digest in records:
                continue
            records[digest] = Record(entry, body, _chunks(entry, document, embedder))
            passages += len(document.passages)
            quarantined += sum(passage.kind == "quarantined" for passage in document.passages)
            if reading:
                reading.sections += len(document.sections)
                reading.facets.update({facet for passage in document.passages for facet in passage.facets})
    name = embedder.name if embedder else None
    counts = len(records), passages, quarantined
    return Upload(
        Source(source, tidy(path), profile.name, profile.text, name, time.time(), *counts),
        list(records.values()),
        pdf,
    )


def _chunks(entry: Entry, document: Document, embedder: Embedder | None) -> list[Chunk]:
    chunks, texts = [], []
    for parent, group in groupby(document.passages, lambda passage: passage.parent):
        passages = list(group)
        first = passages[0]
        heads = [entry.entity, document.sections[first.section], *first.context]
        texts.append(" ".join([*heads, *(passage.text for passage in passages)]))
        tags = [tag(entry.profile), *(tag(entry.profile, facet) for facet in first.facets)]
        chunks.append(Chunk(parent, " ".join(tags), terms(texts[-1])))
    if embedder:
        return [
            chunk._replace(vector=vector) for chunk, vector in zip(chunks, embedder.embed(texts), strict=True)
        ]
    return chunks
