"""What a scan gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from assay.evidence.checks import Check
from assay.scan.engine.results import Definition, Hit
from assay.scan.rules import Grade
from assay.scan.syntax.edits import Edit

if TYPE_CHECKING:
    from assay.scan.project.project import Project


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


class FlowStep(NamedTuple):
    span: Span
    note: str
    code: str  # its line, with secrets masked
    function: str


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


@dataclass
class Report:
    root: Path  # what paths are shown relative to
    findings: list[Finding]
    files: int  # that were read
    skipped: list[Skipped]
    left_out: dict[str, int]  # how many findings are not listed, by the reason
    secrets: list[str] = field(repr=False)  # to mask in whatever is shown
    project: "Project" = field(repr=False)
    unserved: list[str] = field(default_factory=list)  # a spec's operations for which no handler was found

    def relative(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    @cached_property
    def handlers(self) -> list[Handler]:
        from assay.scan.project.handlers import handlers

        return handlers(self.project)

    def functions(self, name: str) -> list[Function]:
        """By name or dotted name. If none has that very name, `listUsers` finds `list_users`."""
        from assay.scan.project.handlers import functions_named

        return functions_named(self.project, name)


def span_of(project: "Project", path: str, start: int, end: int) -> Span:
    source = project.source(path)
    return Span(Path(path), source.line(start), source.column(start), source.line(end), source.column(end))


def function_of(project: "Project", definition: Definition) -> Function:
    source = project.source(definition.path)
    end = definition.end if definition.name else len(source.data)
    return Function(
        definition.name, Path(definition.path), source.line(definition.start), source.line(max(end - 1, 0))
    )
