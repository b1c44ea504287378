"""The populations, routes and forms that a question asks about, and those that a document has."""

from assay.ask.answers import Frame
from assay.ask.query.snapshot import Book


def asked(frame: Frame, kind: str) -> set[str]:
    return {f"{kind}:{name}" for name in getattr(frame, kind)}


def of_kind(qualifiers: tuple[str, ...], kind: str) -> set[str]:
    return {qualifier for qualifier in qualifiers if qualifier.startswith(kind)}


def offers(book: Book, wanted: set[str]) -> bool:
    """Whether the product is given this way, as far as its document says."""
    dosed = (p for p in book.passages if wanted.intersection(p.qualifiers) and book.has_amount(p.text))
    return bool(wanted.intersection(book.entry.qualifiers)) or any(dosed)
