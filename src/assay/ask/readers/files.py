"""Text, XML and zip members from bytes, within limits."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree
from w3lib.encoding import html_body_declared_encoding

from assay import text
from assay.ask.errors import Unreadable

MAX_BYTES = 2**30
MAX_XML_BYTES = 64 * 2**20
MAX_DEPTH = 120
MAX_MEMBERS = 20_000
MAX_RATIO = 100  # text packs about ten to one


def decode(content: bytes, declared: str | None = None) -> str:
    try:
        decoded = text.decode(content, declared)
    except UnicodeDecodeError as error:
        raise Unreadable(text.undecodable(error, "").replace(":", "line ", 1).removesuffix(".")) from None
    if "\0" in decoded:
        raise Unreadable("it is not text")
    return (
        re.sub(r"\x1b\[[\d;]*m", "", decoded).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    )


def decode_markup(content: bytes) -> str:
    return decode(content, html_body_declared_encoding(content))


def parse_xml(content: bytes) -> Element:
    """With the namespaces taken off tags and attributes."""
    if len(content) > MAX_XML_BYTES:
        raise Unreadable("its XML is larger than 64 MB")
    try:
        root: Element = ElementTree.fromstring(decode_markup(content).lstrip())
    except DefusedXmlException:
        raise Unreadable("its XML declares entities, which could expand without bound") from None
    except (ParseError, LookupError, ValueError) as error:
        raise Unreadable(f"its XML is malformed ({error})") from None
    level = [root]
    for _ in range(MAX_DEPTH):
        for element in level:
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
        if not (level := [child for element in level for child in element]):
            return root
    raise Unreadable(f"its XML is nested more than {MAX_DEPTH} deep")


@contextmanager
def open_zip(content: bytes) -> Iterator[zipfile.ZipFile]:
    """The stated sizes can be trusted: zipfile stops a member at its own, and then fails its checksum."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            if len(members) > MAX_MEMBERS or size > min(MAX_BYTES, MAX_RATIO * len(content) + 2**23):
                raise Unreadable(
                    f"it would unpack to {size >> 20:,} MB in {len(members):,} files, like a zip bomb"
                )
            if any(member.flag_bits & 1 for member in members):
                raise Unreadable("it is encrypted")
            if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
                raise Unreadable("it is packed with a method other than deflate")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise Unreadable(f"it is not a whole zip file ({error})") from None


def unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)
