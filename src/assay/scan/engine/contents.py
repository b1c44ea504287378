"""What a file holds is input, if input was written to it or chose it."""

import re

from assay.scan.engine.frames import Frame, Site
from assay.scan.engine.values import ANYTHING, PATH, PLAIN, UNKNOWN, Taint, Value, listed, named
from assay.scan.rules import kinds
from assay.scan.syntax import nodes as n

WRITERS = frozenset({"save", "write", "write_bytes", "write_text", "copyfileobj"})

_PATHS = "file name filename path url"
# Whoever names a file may have written it. Showing or parsing it is then expected, and running it is not.
_HARMFUL = kinds.CODE | kinds.COMMAND | kinds.DESERIALIZATION | kinds.SQL | kinds.PATH
_CHOSEN = (kinds.INPUT & ~_HARMFUL) | kinds.WHOLE | kinds.RANDOM


def _identity(path: Value) -> object:
    """The same for two mentions of one file. None where too little is known to say so."""
    if path.name.startswith("tempfile."):
        return path.name.removesuffix(".name")
    keys = frozenset(taint.key for taint in path.deep)
    return (path.text, keys) if keys or path.text.strip(ANYTHING + PLAIN + "/") else None


def path_of(file: Value) -> Value:
    path: Value = file.about[1] if file.about and file.about[0] == "file" else file
    return path


def note_writing(frame: Frame, site: Site, last: str) -> None:
    receiver, first = site.receiver or UNKNOWN, site.get(0, "dst") or UNKNOWN
    if last == "copyfileobj":
        data, file = first, site.get(1) or UNKNOWN
    else:
        data, file = (receiver, first) if last == "save" else (first, receiver)
    if data.deep and (identity := _identity(path_of(file))):
        frame.run.written[identity] = frame.noting(Value(data.deep), site.node, "is written to a file").taints


def written_to(frame: Frame, path: Value) -> tuple[Taint, ...]:
    """Only what the same entry wrote, as when an upload is saved and then loaded."""
    taints = frame.run.written.get(_identity(path), ()) if frame.run.written else ()
    return tuple(Taint(f"{t.key}(file)", t.safe | kinds.WHOLE, t.trail, guessed=True) for t in taints)


def read_by(frame: Frame, site: Site, last: str) -> Value | None:
    """What a call gives that opens a file or lists a folder. None for any other."""
    result, first, receiver = (
        named(f"{site.name}()"),
        site.get(0, _PATHS) or UNKNOWN,
        site.receiver or UNKNOWN,
    )
    is_method = site.name.startswith(PATH)
    if last == "ZipFile" or site.name == "tarfile.open":
        return result.but(about=("file", site.get(0, f"{_PATHS} fileobj") or UNKNOWN))
    if last == "open":
        path, mode = receiver if is_method else first, site.get(0 if is_method else 1, "mode")
        is_read = not (mode and re.search("[wax]", mode.text)) and not site.name.startswith("PIL")
        return result.but(taints=of(frame, path, site.node) if is_read else (), about=("file", path))
    if last in ("read_text", "read_bytes") and (held := of(frame, receiver, site.node)):
        return Value(held)
    if last in ("glob", "rglob", "iterdir") and is_method and receiver.deep:
        return listed([], rest=Value(receiver.deep, name=PATH))
    if last == "listdir" and (names := of(frame, first, site.node)):
        return listed([], rest=Value(Value(names).cleared(kinds.PATH)))
    if last == "urlretrieve" and first.deep:
        return listed([Value(first.cleared(kinds.INPUT & ~kinds.DESERIALIZATION)), UNKNOWN], "tuple")
    return None


def of(frame: Frame, path: Value, node: n.Node) -> tuple[Taint, ...]:
    if written := written_to(frame, path):
        return written
    chooser = next((t for t in path.deep if not (t.safe & kinds.PATH or t.guessed)), None)
    if not chooser:
        return ()
    trail = frame.step(node, "chooses a file, which is read"), chooser.trail
    return (Taint(f"file{frame.unique(node)}", _CHOSEN, trail, guessed=True),)
