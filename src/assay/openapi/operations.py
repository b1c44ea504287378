"""One operation's parameters, bodies and responses, from either dialect."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from assay.errors import SpecError
from assay.openapi.documents import Node
from assay.openapi.model import Header, Link, Media, Operation, Parameter, Problem, Response, essence, is_json
from assay.openapi.references import References
from assay.openapi.schema import Schema, Schemas

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")

_LOCATIONS = ("path", "query", "querystring", "header", "cookie", "body", "formdata")
_COLLECTION_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}


class OperationReader:
    def __init__(self, root: Node, *, swagger: bool) -> None:
        self.problems: list[Problem] = []
        self.references = References()
        self._root, self._swagger = root, swagger
        self._schemas = Schemas()

    def read(self, method: str, path: str, node: Node, shared_parameters: Node) -> Operation:
        operation = Operation(method, path, node)
        try:
            node = operation.node = node.resolved()
            if not isinstance(node.value, dict):
                raise SpecError(f"{node.place}: an operation must be a mapping.")
            operation.operation_id = node.text("operationId")
            operation.summary, operation.description = node.text("summary"), node.text("description")
            operation.tags = [str(tag.value) for tag in node["tags"].elements()]
            operation.deprecated = node.get("deprecated") is True
            operation.security = [
                [scheme.key for scheme in option.members()]
                for option in self._own(node, "security").elements()
            ]
            self._read_request(operation, shared_parameters)
        except SpecError as error:
            operation.broken = str(error)
            self.problems.append(Problem(str(error), operation.label))
        operation.responses = {response.status: response for response in self._responses(operation)}
        return operation

    def _own(self, operation: Node, key: str) -> Node:
        return self._root[key] if operation.get(key) is None else operation[key]

    def _read_request(self, operation: Operation, shared: Node) -> None:
        nodes: dict[tuple[str, str], Node] = {}
        for entry in (*shared.elements(), *operation.node["parameters"].elements()):
            node = entry.resolved()
            name, location = node.get("name"), node.text("in").lower()
            if location not in _LOCATIONS or (name is None and location != "body"):
                raise SpecError(f"{node.place}: a parameter needs a `name` and a known `in`.")
            nodes[location, "" if location == "body" else str(name)] = node
        in_path = PLACEHOLDER.findall(operation.path)
        for name in in_path:
            if ("path", name) not in nodes:
                message = f"{operation.node.place}: {{{name}}} is not declared; it is taken to be a string."
                self.problems.append(Problem(message, operation.label))
                nodes["path", name] = _written_at(operation.node, {"schema": {"type": "string"}})
        operation.parameters = [
            self._parameter(name, location, node)
            for (location, name), node in nodes.items()
            if location not in ("body", "formdata") and (location != "path" or name in in_path)
        ]
        form = {name: node for (location, name), node in nodes.items() if location == "formdata"}
        if form:
            bodies = self._form(operation, form)
        elif ("body", "") in nodes:
            body = nodes["body", ""]
            schema = self._schema(body["schema"])
            bodies = [Media(name, schema) for name in self._media_types(operation.node, "consumes")]
            operation.body_required = body.get("required") is True
        else:
            body = operation.node["requestBody"].resolved()
            bodies = [self._media(entry) for entry in body["content"].members()]
            operation.body_required = body.get("required") is True
        operation.bodies = sorted(bodies, key=_ease)

    def _parameter(self, name: str, location: str, node: Node) -> Parameter:
        media = next((self._media(entry) for entry in node["content"].members()), None)
        schema = media.schema if media else self._schema(node["schema"])
        style = node.text("style") or ("simple" if location in ("path", "header") else "form")
        explode = (
            node.get("explode") is True if node.get("explode") is not None else style in ("form", "cookie")
        )
        if self._swagger:
            style = _COLLECTION_STYLES.get(node.text("collectionFormat"), style)
            explode = node.text("collectionFormat") == "multi"
        return Parameter(
            name=name,
            location=location,
            required=location == "path" or node.get("required") is True,
            schema=schema or self._checked(node),
            node=node,
            style=style,
            explode=explode,
            description=node.text("description"),
            examples=[*_examples(node), *(media.examples if media else ())],
            media_type=media.type if media else None,
            allow_reserved=node.get("allowReserved") is True,
        )

    def _form(self, operation: Operation, fields: dict[str, Node]) -> list[Media]:
        required = [name for name, node in fields.items() if node.get("required") is True]
        properties = {name: node.get("schema") or node.value for name, node in fields.items()}
        whole = {"type": "object", "properties": properties, "required": required}
        schema = self._checked(_written_at(operation.node["parameters"], whole))
        operation.body_required = bool(required)
        declared = [
            n for n in self._media_types(operation.node, "consumes") if essence(n) in (FORM, MULTIPART)
        ]
        has_file = any(node.get("type") == "file" for node in fields.values())
        encoding = {
            name: {
                "style": _COLLECTION_STYLES.get(node.text("collectionFormat"), "form"),
                "explode": node.text("collectionFormat") == "multi",
            }
            for name, node in fields.items()
        }
        return [
            Media(name, schema, (), encoding) for name in ([MULTIPART] if has_file else declared or [FORM])
        ]

    def _media_types(self, operation: Node, key: str) -> list[str]:
        return [str(node.value) for node in self._own(operation, key).elements()] or [
            "application/json" if key == "consumes" else "*/*"
        ]

    def _media(self, entry: Node) -> Media:
        node = entry.resolved()
        encoding = {
            part.key: part.value for part in node["encoding"].members() if isinstance(part.value, dict)
        }
        schema, item_schema = self._schema(node["schema"]), self._schema(node["itemSchema"])
        return Media(entry.key, schema, _examples(node), encoding, item_schema)

    def _schema(self, node: Node) -> Schema | None:
        return self._checked(node) if isinstance(node.value, dict) else None

    def _checked(self, node: Node) -> Schema:
        if broken := self.references.vertex(node).broken:
            raise SpecError(broken)
        return self._schemas.at(node)

    def _responses(self, operation: Operation) -> Iterator[Response]:
        for entry in operation.node["responses"].members():
            if entry.key.startswith("x-"):
                continue
            status = "default" if entry.key.lower() == "default" else entry.key.upper()
            try:
                node = entry.resolved()
                yield Response(
                    status=status,
                    description=node.text("description"),
                    content=self._content(operation, node),
                    headers=list(self._headers(node)),
                    links=[_link(link) for key in ("links", "x-links") for link in node[key].members()],
                    node=node,
                )
            except SpecError as error:
                # The request can still be sent; only this response goes unchecked.
                self.problems.append(Problem(str(error), operation.label))
                yield Response(status, "", (), (), (), entry)

    def _headers(self, response: Node) -> Iterator[Header]:
        for entry in response["headers"].members():
            # A header that points nowhere constrains nothing, and must not cost the body its schema.
            with suppress(SpecError):
                node = entry.resolved()
                schema = self._schema(node if self._swagger else node["schema"])
                yield Header(entry.key, node.get("required") is True, schema, node)

    def _content(self, operation: Operation, response: Node) -> Sequence[Media]:
        schema = self._schema(response["schema"])
        if schema is None:
            return [self._media(entry) for entry in response["content"].members()]
        examples = [example.value for example in response["examples"].members()]
        return [Media(name, schema, examples) for name in self._media_types(operation.node, "produces")]


def _written_at(node: Node, value: Any) -> Node:
    return Node(value, node.document, node.parent, node.key)


def _ease(media: Media) -> tuple[int, str]:
    name = essence(media.type)
    ranks = (
        name == "application/json",
        is_json(name) and "json-patch" not in name,
        name == FORM,
        name == MULTIPART,
    )
    return next((rank for rank, holds in enumerate(ranks) if holds), len(ranks)), name


def _examples(node: Node) -> list[Any]:
    found = [node.get("example"), node.get("x-example")]
    for entry in node["examples"].members():
        try:
            example = entry.resolved()
        except SpecError:
            continue  # An example is only a suggestion.
        found += [example.get("value"), example.get("dataValue")]
    return [example for example in found if example is not None]


def _link(entry: Node) -> Link:
    node = entry.resolved()
    parameters = {parameter.key: parameter.value for parameter in node["parameters"].members()}
    return Link(
        entry.key, node.text("operationId"), node.text("operationRef"), parameters, node.get("requestBody")
    )
