"""Which named schemas contain which, and which lead to a `$ref` that points nowhere."""

from dataclasses import dataclass, field

from assay.errors import SpecError
from assay.openapi.documents import Node
from assay.openapi.schema import subschemas
from assay.openapi.syntax import MAX_DEPTH


@dataclass(eq=False, slots=True)
class Vertex:
    """A schema that is written in an operation or is the target of a `$ref`."""

    node: Node
    contains: list["Vertex"] = field(default_factory=list)
    contained_by: list["Vertex"] = field(default_factory=list)
    broken: str | None = None


class References:
    """Walks each schema once, however many operations share it."""

    def __init__(self) -> None:
        self.vertices: dict[int, Vertex] = {}
        self._unread: list[Vertex] = []

    def vertex(self, schema: Node) -> Vertex:
        """A bare `$ref`, or a chain of them, adds no vertex of its own."""
        try:
            if schema.get("$ref") and len(schema.value) == 1:
                schema = schema.resolved()
        except SpecError as error:
            return Vertex(schema, broken=str(error))
        vertex = self._intern(schema)
        while self._unread:
            self._read(self._unread.pop())
        return vertex

    def _intern(self, node: Node) -> Vertex:
        vertex = self.vertices.get(id(node.value))
        if vertex is None:
            vertex = self.vertices[id(node.value)] = Vertex(node)
            self._unread.append(vertex)
        return vertex

    def _read(self, vertex: Vertex) -> None:
        level = [vertex.node]
        for _ in range(MAX_DEPTH):
            for node in level:
                if node.get("$ref"):
                    self._link(vertex, node)
            level = [child for node in level for child in subschemas(node)]
            if not level:
                return
        self._spread(vertex, f"{vertex.node.place}: a schema is nested more than {MAX_DEPTH} levels deep.")

    def _link(self, vertex: Vertex, reference: Node) -> None:
        try:
            inner = self._intern(reference.resolved())
        except SpecError as error:
            self._spread(vertex, str(error))
            return
        vertex.contains.append(inner)
        inner.contained_by.append(vertex)
        if inner.broken:
            self._spread(vertex, inner.broken)

    @staticmethod
    def _spread(vertex: Vertex, reason: str) -> None:
        pending = [vertex]
        while pending:
            vertex = pending.pop()
            if not vertex.broken:
                vertex.broken = reason
                pending += vertex.contained_by
