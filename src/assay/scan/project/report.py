"""What a scan gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from assay.scan.findings import Finding, Function, Handler, Skipped
from assay.scan.project.handlers import functions_named, handlers
from assay.scan.project.project import Project


@dataclass
class Report:
    root: Path  # what paths are shown relative to
    findings: list[Finding]
    files: int  # that were read
    skipped: list[Skipped]
    left_out: dict[str, int]  # how many findings are not listed, by the reason
    secrets: list[str] = field(repr=False)  # to mask in whatever is shown
    project: Project = field(repr=False)
    unserved: list[str] = field(default_factory=list)  # a spec's operations for which no handler was found

    def relative(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    @cached_property
    def handlers(self) -> list[Handler]:
        return handlers(self.project)

    def functions(self, name: str) -> list[Function]:
        """By name or dotted name. If none has that very name, `listUsers` finds `list_users`."""
        return functions_named(self.project, name)
