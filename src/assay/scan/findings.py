"""Findings, and the places and fixes that they name."""

from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from assay.evidence.checks import Check
from assay.scan.engine.results import Hit
from assay.scan.rules import Grade
from assay.scan.syntax.edits import Edit


class Function(NamedTuple):
    name: str  # `Class.method` or `outer.inner`; empty for a module's own code
    path: Path
    line: int  # of its first decorator, if it has any
    end_line: int


class Handler(NamedTuple):
    methods: tuple[str, ...]  # none means any
    pattern: str  # with its prefixes, and with `{name}` for each variable, whatever the framework writes
    function: Function


class Entrance(NamedTuple):
    """An operation of an API through which a finding can be reached."""

    operation: str
    needs_login: bool

    def __str__(self) -> str:
        return f"{self.operation} ({'needs a' if self.needs_login else 'no'} login)"


class Span(NamedTuple):
    """Lines and columns count from 1, columns in UTF-16 code units. `end_column` is exclusive."""

    path: Path
    line: int
    column: int
    end_line: int
    end_column: int
    cell: str = ""  # in a notebook, as in "cell 3, line 2"; the line is then that of its JSON


class FlowStep(NamedTuple):
    span: Span
    note: str
    code: str  # its line, with secrets masked
    function: str
    is_guess: bool = False  # what happens to the input here was not seen


class Route(NamedTuple):
    """A way by which input comes to a finding. Paths are those of fingerprints."""

    path: str
    function: str
    pattern: str = ""  # with its methods, where the function is known to be a handler


class Identity(NamedTuple):
    """What a baseline knows a finding by. Neither line numbers, nor layout, nor line ends count."""

    rule: str
    path: str  # from the repository's root
    function: str
    code: str

    @property
    def digest(self) -> str:
        return blake2b("\0".join(self).encode(errors="replace"), digest_size=16).hexdigest()[:16]


class Fix(NamedTuple):
    description: str
    edits: tuple[Edit, ...]  # against the file as it was scanned
    confidence: str
    checks: tuple[tuple[str, Check], ...]
    origin: str = "template"  # or "model"


@dataclass(eq=False)
class Finding:
    rule: str
    title: str
    cwe: int | None
    severity: Grade
    confidence: str
    message: str
    advice: str
    span: Span
    code: str
    function: Function
    entered_from: tuple[Function, ...]  # that input passes through on its way, handlers among them
    flow: tuple[FlowStep, ...]
    hit: Hit = field(repr=False)
    fingerprint: str = ""
    identities: tuple[Identity, ...] = field(
        default=(), repr=False
    )  # its own, and its sink's if that is elsewhere
    shape: str = ""  # a digest of its code without the names of variables
    routes: tuple[Route, ...] = ()
    new_routes: tuple[Route, ...] = ()  # if the baseline knows the finding, but not these
    group: str = ""  # the same for findings that one guard would silence
    fix: Fix | None = None
    no_fix: str = ""  # why there is none
    model_verdict: str | None = None  # "vulnerable", "not vulnerable", or why the model gave none
    imported_from: str | None = None  # another scanner's name and rule
    reproduced: bool = True
    entrances: tuple[Entrance, ...] | None = None  # None unless a spec was given

    @property
    def exposure(self) -> int:
        """0 if anyone can reach it, 1 if that takes a login, and 2 if no operation is known to."""
        return min((int(entrance.needs_login) for entrance in self.entrances or ()), default=2)

    @property
    def path(self) -> Path:
        return self.span.path

    @property
    def line(self) -> int:
        return self.span.line


class Skipped(NamedTuple):
    path: Path
    reason: str
    wholly: bool = True
