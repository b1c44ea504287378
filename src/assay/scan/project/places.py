"""Ranges of bytes as the lines and columns that reports give."""

from pathlib import Path

from assay.scan.engine.results import Definition
from assay.scan.findings import Function, Span
from assay.scan.project.project import Project


def span_of(project: Project, path: str, start: int, end: int) -> Span:
    source = project.source(path)
    first, last = source.line(start), source.line(end)
    if place := source.cell_line(first):
        return Span(
            Path(path), place.file_line, 1, place.file_line, 2, f"cell {place.cell}, line {place.line}"
        )
    return Span(Path(path), first, source.column(start), last, source.column(end))


def function_of(project: Project, definition: Definition) -> Function:
    source = project.source(definition.path)
    end = definition.end if definition.name else len(source.data)
    first, last = (source.file_line(source.line(offset)) for offset in (definition.start, max(end - 1, 0)))
    return Function(definition.name, Path(definition.path), first, last)
