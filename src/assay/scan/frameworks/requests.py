"""Request objects: where they are, and which of their members hold input."""

import re
import sys
from dataclasses import dataclass
from typing import ClassVar

from assay.scan.engine import kinds, members
from assay.scan.engine.frames import Frame, Proxy
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Class, Function, Module
from assay.scan.engine.results import StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, HARMLESS, UNKNOWN, Trait, Value, named, part
from assay.scan.frameworks import known, shared
from assay.scan.frameworks.known import DATA, FRAMEWORKS
from assay.scan.libraries import data
from assay.scan.libraries.sources import Reader, Source
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()
hooks.trigger_texts(rb"self\.kwargs")


def _members(key: str) -> dict[str, int]:
    return {name: data.ruled_out(entry) for entry in known.tables(key) for name in entry["names"].split()}


_SERVER_MEMBERS = _members("server_members")
_MEMBERS = _SERVER_MEMBERS | _members("members")
_IMPLIED_BASES = known.tables("implied_bases")
_MATCHED = "has had to match a route, which may leave no room for an attack"
_KEPT = shared.Namespace("request")
_URL_VARIABLES = data.listed_in(DATA, "url_variable_members")
_MAPPINGS = data.listed_in(DATA, "mapping_members")
_OWN_ADDRESS = data.listed_in(DATA, "address_members")
_SITE_ROOT = data.listed_in(DATA, "root_members")


@dataclass(frozen=True)
class Member(Reader):
    """Some keys of a request's mappings are set by the server."""

    name: str

    def keyed(self, frame: Frame, key: Value, found: Value, node: n.Node) -> Value:
        name, is_environment = key.string or "", self.name in ("META", "environ")
        if is_environment and name and not name.startswith(("HTTP_", "QUERY", "PATH", "wsgi.in")):
            return UNKNOWN
        if self.name == "scope" and name not in (
            "path",
            "raw_path",
            "query_string",
            "headers",
            "path_params",
        ):
            return UNKNOWN
        if (is_environment or self.name == "headers") and name.lower().endswith(("referer", "host")):
            return found.mapped(lambda taint: taint.clearing(kinds.REDIRECT | kinds.SESSION))
        return found


def reads_url_variables(function: Function) -> bool:
    return any(name.encode() in function.text for name in (*_URL_VARIABLES, "self.kwargs"))


def _url_variables(frame: Frame, node: n.Node, written: str) -> Value:
    """Each is as harmful as its route lets it be. A handler is entered again where its route is seen."""
    captured = frame.run.captured
    if not captured:
        note = f"input may come from `{written}`, by a route that was not seen"
        return frame.source(node, written, note, kind=StepKind.ASSUMED_SOURCE).but(kind="dict")
    note = f"input comes from `{written}`"
    items = {name: frame.source(node, f"{written}[{name!r}]", note, mask) for name, mask in captured.items()}
    others = frame.source(node, written, f"input may come from `{written}`", kind=StepKind.GUESSED_SOURCE)
    return Value(others.taints, kind="dict", items=items)


@dataclass(frozen=True)
class Request(Proxy):
    carries_input: ClassVar[bool] = True
    is_servers: bool  # or else it is only called `request`

    def read(self, frame: Frame, base: Value, name: str, node: n.Node) -> Value:
        holding = _MEMBERS if self.is_servers else _SERVER_MEMBERS
        if name in _SITE_ROOT:
            return named(f"request.{name}").but(text=f"{ANYTHING}/")
        if name not in holding or (name in _OWN_ADDRESS and frame.run.fixed_path):
            is_namespace = name in ("app", "state")
            kept = (
                members.modelled(frame, base, name, node)
                if is_namespace
                else _KEPT.read(frame, base, name, node)
            )
            return kept or named(f"request.{name}")
        if name in _URL_VARIABLES:
            return _url_variables(frame, node, f"request.{name}")
        value = frame.source(node, f"request.{name}", f"input comes from `request.{name}`", holding[name])
        if name in _OWN_ADDRESS:
            value = frame.noting(value, node, StepKind.CHECK, _MATCHED)
        return value.but(kind="dict" if name in _MAPPINGS else "", trait=Member(name))


class Handler(Trait):
    """A handler object's `self`, which is its request wherever it is passed."""

    carries_input: ClassVar[bool] = True


REQUEST = Value(name="request", trait=Request(is_servers=True))
POSSIBLE_REQUEST = Value(name="request", trait=Request(is_servers=False))

hooks.values.add(" ".join(data.listed_in(DATA, "request_objects")), REQUEST)
hooks.instances.add(
    " ".join(
        f"{package}.*.{name}" for package in FRAMEWORKS for name in data.listed_in(DATA, "request_types")
    ),
    REQUEST,
)


@hooks.attribute("*.request")
def _named_request(frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
    is_module = base.name and "(" not in base.name and not base.name.startswith("request.")
    return (
        None
        if base.taints or base.targets or is_module or frame.hooks.knows(f"{base.name}.request")
        else POSSIBLE_REQUEST
    )


@hooks.item("request")
def _request_in_a_context(frame: Frame, holder: Value) -> Value | None:
    return REQUEST if frame.module.is_web and not holder.deep else None


@hooks.attribute("*.{filename,name,raw_filename}")
def _name_of_upload(frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
    if not any(taint.safe & kinds.UPLOAD for taint in base.taints):
        return None
    return part(base.taints, f".{name}").mapped(lambda taint: taint.forgetting(kinds.UPLOAD))


@hooks.attribute("*.{port,size,content_length,year,month,day,errors,pk,id}")
def _number(frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
    """What came out of unseen code is more likely a record than a string."""
    return HARMLESS if base.taints and base.taints[0].safe & kinds.OPAQUE else None


@hooks.field
def _of_handler(frame: Frame, base: Value, cls: Class, name: str, node: n.Node) -> Value | None:
    if base.taints or not (name == "kwargs" or name in frame.hooks.attribute.by_last):
        return None
    lineage = frame.names.lineage(cls)
    if name == "request" and not lineage.has("BaseRequestHandler", "StreamRequestHandler"):
        if cls.module.is_web or lineage.has("View", "Handler", "ViewSet"):
            return REQUEST
        kept = members.field(frame, frame.names.in_class(cls, name), name)
        return kept if kept and kept.tainted else POSSIBLE_REQUEST
    if name == "kwargs" and lineage.has("View", "ViewSet"):
        return _url_variables(frame, node, "self.kwargs")
    for ancestor in lineage.bases:
        for read in frame.hooks.attribute.find(f"{ancestor}().{name}"):
            if isinstance(read, Source):
                return read(frame, named(f"{ancestor}()"), name, node)
    return None


@hooks.implied_bases
def _implied(module: Module, base: str) -> str | None:
    """A base class from another package, which its name and the file's calls show to be a framework's."""
    package = base.partition(".")[0]
    for entry in _IMPLIED_BASES:
        is_foreign = package not in FRAMEWORKS and package not in sys.stdlib_module_names
        if (
            is_foreign
            and base.endswith(entry["suffix"])
            and re.search(entry["uses"].encode(), module.source.data)
        ):
            return str(entry["base"])
    return None


@hooks.model("*.{recv,recvfrom}")
def _received(frame: Frame, site: Site) -> Value | None:
    """A socket's takes a size, and a pipe's does not."""
    if not site.arguments:
        return None
    note = f"input may come from `{site.last}` of an unknown object"
    return frame.source(site.node, f"recv{frame.unique(site.node)}", note, 0, StepKind.GUESSED_SOURCE)


@hooks.model("*.urlencode")
def _query_string(frame: Frame, site: Site) -> Value | None:
    """Of Django's `QueryDict`."""
    query = site.receiver or UNKNOWN
    encoded = kinds.ALPHANUMERIC & ~kinds.lacking("&.-") | kinds.URL
    return Value(query.cleared(encoded)) if query.taints else None


@hooks.attribute("*.{file,stream}")
def _content_of_upload(frame: Frame, base: Value, name: str, node: n.Node) -> Value | None:
    return (
        Value(part(base.taints, f".{name}").cleared(kinds.UPLOAD)) if base.taints and not base.cls else None
    )
