"""What a file holds is input, if input was written to it or chose it."""

import re
from dataclasses import dataclass

from assay.scan.engine import kinds, storing, strings
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.results import StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.values import (
    ANYTHING,
    NONE,
    PLAIN,
    UNKNOWN,
    UNSET,
    Taint,
    Trait,
    Value,
    constant,
    listed,
    named,
    part,
)
from assay.scan.libraries.paths import PATH
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

_PATHS = "file name filename path url"
# Whoever names a file may have written it. Showing or parsing it is then expected, and running it is not.
_HARMFUL = kinds.CODE | kinds.COMMAND | kinds.DESERIALIZATION | kinds.SQL | kinds.PATH
_CHOSEN = (kinds.INPUT & ~_HARMFUL) | kinds.WHOLE | kinds.OPAQUE | kinds.RANDOM


@dataclass(frozen=True)
class OpenFile(Trait):
    path: Value


def _identity(path: Value) -> object:
    """The same for two mentions of one file. None where too little is known to say so."""
    if path.name.startswith("tempfile."):
        return path.name.removesuffix(".name")
    keys = frozenset(taint.key for taint in path.deep)
    return (path.text, keys) if keys or path.text.strip(ANYTHING + PLAIN + "/") else None


def path_of(file: Value) -> Value:
    return file.trait.path if isinstance(file.trait, OpenFile) else file


@hooks.intercept("*.{save,write,write_bytes,write_text,copyfileobj}")
def _writing(frame: Frame, site: Site) -> None:
    receiver, first = site.receiver or UNKNOWN, site.get(0, "dst") or UNKNOWN
    if site.last == "copyfileobj":
        data, file = first, site.get(1) or UNKNOWN
    else:
        data, file = (receiver, first) if site.last == "save" else (first, receiver)
    if data.deep and (identity := _identity(path_of(file))):
        frame.run.written[identity] = frame.guessing(
            Value(data.deep), site.node, "is written to a file, which may be read again"
        ).taints


def written_to(frame: Frame, path: Value) -> tuple[Taint, ...]:
    """Only what the same entry wrote, as when an upload is saved and then loaded."""
    taints = frame.run.written.get(_identity(path), ()) if frame.run.written else ()
    return part(Value(taints).cleared(kinds.WHOLE | kinds.OPAQUE), "(file)").taints


def contents(frame: Frame, path: Value, node: n.Node) -> tuple[Taint, ...]:
    if written := written_to(frame, path):
        return written
    chooser = next((t for t in path.deep if not (t.safe & kinds.PATH or t.guesses)), None)
    if not chooser:
        return ()
    trail = frame.step(node, StepKind.GUESS, "chooses a file, which is read"), chooser.trail
    return (Taint(f"file{frame.unique(node)}", _CHOSEN, trail, guesses=1),)


@hooks.model("tarfile.open")
@hooks.sink_result("zipfile.ZipFile tarfile.open")
def _archive(frame: Frame, site: Site) -> Value:
    return named(f"{site.name}()").but(trait=OpenFile(site.get(0, f"{_PATHS} fileobj") or UNKNOWN))


@hooks.model("{zipfile.ZipFile,tarfile.open}().{read,open,extractfile}")
def _archive_member(frame: Frame, site: Site) -> Value:
    return Value(contents(frame, path_of(site.receiver or UNKNOWN), site.node), name="io.BytesIO()")


@hooks.sink_result("open *.open")
def _opened(frame: Frame, site: Site) -> Value:
    is_method = site.name.startswith(PATH)
    path = (site.receiver if is_method else site.get(0, _PATHS)) or UNKNOWN
    mode = site.get(0 if is_method else 1, "mode")
    is_read = not (mode and re.search("[wax]", mode.text)) and not site.name.startswith("PIL")
    held = contents(frame, path, site.node) if is_read else ()
    return named(f"{site.name}()").but(taints=held, trait=OpenFile(path))


@hooks.sink_result("*.{read_text,read_bytes}")
def _read(frame: Frame, site: Site) -> Value | None:
    return Value(held) if (held := contents(frame, site.receiver or UNKNOWN, site.node)) else None


@hooks.sink_result(f"{PATH}.{{glob,rglob,iterdir}}")
def _paths_inside(frame: Frame, site: Site) -> Value | None:
    folder = site.receiver or UNKNOWN
    return listed([], rest=Value(folder.deep, name=PATH)) if folder.deep else None


@hooks.sink_result("*.listdir")
def _names_inside(frame: Frame, site: Site) -> Value | None:
    names = Value(contents(frame, site.get(0, _PATHS) or UNKNOWN, site.node))
    return listed([], rest=Value(names.cleared(kinds.PATH))) if names.deep else None


@hooks.sink_result("*.urlretrieve")
def _downloaded(frame: Frame, site: Site) -> Value | None:
    saved = Value(site.first.cleared(kinds.INPUT & ~kinds.DESERIALIZATION))
    return listed([saved, UNKNOWN], "tuple") if saved.deep else None


@hooks.override("io.{BytesIO,TextIOWrapper}")
def _stream(frame: Frame, site: Site) -> Value:
    return Value(site.first.deep, name=f"{site.name}()")


@hooks.model("io.StringIO")
def _buffer(frame: Frame, site: Site) -> Value:
    first = site.get(0) or constant("")
    return Value(first.deep, text=first.text, name="io.StringIO()")


@hooks.model("io.StringIO().{getvalue,read,readline,readlines}")
def _buffered(frame: Frame, site: Site) -> Value:
    buffer = site.receiver or UNKNOWN
    return Value(buffer.taints, text=buffer.text)


@hooks.model("io.StringIO().write")
def _buffering(frame: Frame, site: Site) -> Value:
    text = strings.concatenate(frame, [(site.receiver or UNKNOWN, None), (site.first, site.nodes.get(0))])
    return storing.changed_receiver(frame, site, text.but(name="io.StringIO()", const=UNSET))


@hooks.model("print")
def _printed(frame: Frame, site: Site) -> Value:
    buffer = site.keywords.get("file", UNKNOWN)
    if buffer.name == "io.StringIO()" and "file" in site.nodes:
        pieces = [piece for value in site.arguments for piece in ((value, None), (constant(" "), None))]
        text = strings.concatenate(frame, [(buffer, None), *pieces])
        storing.write_back(frame, site.nodes["file"], text.but(name=buffer.name, const=UNSET))
    return NONE.loose()
