"""From a file or URL to a Spec. A flaw costs only the operation that it is in."""

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from assay.errors import SpecError
from assay.openapi.documents import Document, Node
from assay.openapi.model import Operation, Problem, SecurityScheme, Spec
from assay.openapi.operations import OperationReader
from assay.openapi.sources import Sources

if TYPE_CHECKING:
    import httpx2

_METHODS = {"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}
_GRANTS = {
    "password": "password",
    "application": "client_credentials",
    "clientCredentials": "client_credentials",
}


def load(
    source: str | os.PathLike[str],
    *,
    ref_root: str | None = None,
    headers: Mapping[str, str] | None = None,
    transport: "httpx2.BaseTransport | None" = None,
) -> Spec:
    """Read a spec. `ref_root` widens the reach of `$ref`. `headers` and `transport` serve a URL's origin."""
    try:
        sources = Sources(os.fspath(source), ref_root, headers or {}, transport)
        root = Document(sources.spec, sources, {}).root
    except ValueError as error:
        raise SpecError(f"Not a file name or URL: {error}.") from None
    version = _version(root)
    reader = OperationReader(root, swagger=version.startswith("2"))
    operations = list(_operations(root, reader))
    if reader.problems and all(operation.broken for operation in operations):
        raise SpecError("\n".join(dict.fromkeys(problem.message for problem in reader.problems[:10])))
    return Spec(
        title=root["info"].text("title") or root.file,
        version=version,
        operations=operations,
        security_schemes={scheme.name: scheme for scheme in _security_schemes(root, reader.problems)},
        problems=reader.problems,
        base_path=_base_path(root),
        root=root,
        references=reader.references,
    )


def _version(root: Node) -> str:
    key = "openapi" if root.get("openapi") else "swagger"
    if not root.get(key):
        what = "it is empty" if root.value is None else "it has no `openapi` or `swagger` version field"
        raise SpecError(f"{root.file}:1: not an OpenAPI document: {what}.")
    version = str(root.get(key))
    if version.split(".")[0] not in ("2", "3"):
        raise SpecError(
            f"{root[key].place}: version {version} is unknown. Assay reads 2.0, 3.0, 3.1 and 3.2."
        )
    if not isinstance(root.get("paths"), dict | None):
        raise SpecError(f"{root['paths'].place}: `paths` must map each path to its operations.")
    return version


def _operations(root: Node, reader: OperationReader) -> Iterator[Operation]:
    for item in root["paths"].resolved().members():
        if item.key.startswith("x-"):
            continue
        try:
            target = item.resolved()
        except SpecError as error:
            reader.problems.append(Problem(str(error), item.key))
            continue
        fields = {node.key: node for holder in (target, item) for node in holder.members()}
        methods = {key.upper(): node for key, node in fields.items() if key.lower() in _METHODS}
        methods |= {node.key: node for node in target["additionalOperations"].members()}
        for method, node in methods.items():
            yield reader.read(method, item.key, node, fields.get("parameters", item["parameters"]))


def _security_schemes(root: Node, problems: list[Problem]) -> Iterator[SecurityScheme]:
    for entry in (*root["securityDefinitions"].members(), *root["components"]["securitySchemes"].members()):
        try:
            node = entry.resolved()
        except SpecError as error:
            problems.append(Problem(str(error)))
            continue
        kind = (node.text("scheme") if node.text("type").lower() == "http" else node.text("type")).lower()
        flows = {flow.key: flow for flow in node["flows"].members()} or {node.text("flow"): node}
        yield SecurityScheme(
            name=entry.key,
            kind="apiKey" if kind == "apikey" else kind,
            location=node.text("in").lower() or "header",
            parameter=(node.text("name") if kind == "apikey" else "") or "Authorization",
            description=node.text("description"),
            token_urls={_GRANTS[key]: flow.text("tokenUrl") for key, flow in flows.items() if key in _GRANTS},
        )


def _base_path(root: Node) -> str:
    url = next((server.text("url") for server in root["servers"].elements()), root.text("basePath"))
    try:
        return urlsplit(url).path.rstrip("/")
    except ValueError:
        return ""
