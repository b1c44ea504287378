"""The schema graph: A points to B when A contains B."""

from collections.abc import Iterable, Iterator

from assay.openapi.references import Vertex


def _members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


class SchemaGraph:
    """The transitive closure of what the given schemas contain."""

    def __init__(self, roots: Iterable[Vertex]) -> None:
        self._vertices = list(dict.fromkeys(roots))
        self._numbers = {vertex: number for number, vertex in enumerate(self._vertices)}
        for vertex in self._vertices:
            for inner in vertex.contains:
                if self._numbers.setdefault(inner, len(self._vertices)) == len(self._vertices):
                    self._vertices.append(inner)
        rows, columns = [0] * len(self._vertices), [0] * len(self._vertices)
        for outer, vertex in enumerate(self._vertices):
            for inner in vertex.contains:
                rows[outer] |= 1 << self._numbers[inner]
                columns[self._numbers[inner]] |= 1 << outer
        # Warshall's algorithm. With the columns at hand, each pivot visits only the rows that reach it.
        for pivot in range(len(rows)):
            for outer in _members(columns[pivot]):
                rows[outer] |= rows[pivot]
            for number in _members(rows[pivot]):
                columns[number] |= columns[pivot]
        self._rows = rows

    def contained_in(self, vertex: Vertex) -> list[Vertex]:
        return [self._vertices[number] for number in _members(self._rows[self._numbers[vertex]])]
