"""What every fix must pass, whoever proposed it. It is applied in memory, and nothing is run."""

import builtins
import re
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from assay.evidence.checks import Check
from assay.scan.engine.program import Program
from assay.scan.engine.results import Hit
from assay.scan.fixes import conditions, purpose
from assay.scan.fixes.change import Change
from assay.scan.fixes.context import Context
from assay.scan.fixes.scope import Scope, bound_names, names_in
from assay.scan.project.project import Project
from assay.scan.syntax import parser
from assay.scan.syntax.edits import Edit, apply, moved
from assay.scan.syntax.outline import outline
from assay.scan.syntax.source import Source, Unreadable

NEAR = 60  # lines
IMPORT_LINES = re.compile(r"((from [\w.]+ )?import [\w., ]+\r?\n)+")

Checks = tuple[tuple[str, Check], ...]


def first_failure(checks: Checks) -> str:
    return next((result.reason for _, result in checks if result.outcome == "failed"), "")


def check(
    project: Project, context: Context, edits: Sequence[Edit], *, reproduced: bool, by_model: bool = False
) -> Checks:
    """A template has shown its preconditions before it edits. A model's edit is held to them here."""
    edits, path = sorted(set(edits)), context.hit.place.path
    try:
        patched = parsed(context.scope.source, edits)
        program = project.program.patched(path, patched, outline(patched))
    except Unreadable as error:
        return (("parses", Check.failed(f"the patched file cannot be read: {error}")),)
    before, after = (
        _rescan(project, project.program, context, edits),
        _rescan(project, program, context, edits),
    )
    change = Change(context, program, edits)
    return (
        ("parses", Check.passed()),
        (
            "finding is gone",
            _gone(context.hit, before, after, edits)
            if reproduced
            else Check.undecided("Assay does not report this finding itself"),
        ),
        ("adds no finding", _adds_none(before, after)),
        ("names are defined", _names(change)),
        ("keeps the operation", purpose.kept(change)),
        ("stays near the finding", _near(context, edits)),
        ("preconditions hold", conditions.met(change) if by_model else Check.passed()),
    )


def parsed(source: Source, edits: Sequence[Edit]) -> Source:
    """The patched text, if it is still Python and still fits the file's encoding."""
    if any(one.clashes(other) for one, other in combinations(edits, 2)):
        raise Unreadable("its edits overlap")
    try:
        patched = apply(source, edits)
        patched.encode()
    except UnicodeError:
        raise Unreadable(f"it cannot be written as {source.encoding}") from None
    if not parser.python_accepts(patched) and (
        parser.python_accepts(source) or parser.parse(parser.parseable(patched)).has_error
    ):
        raise Unreadable("syntax error")
    return patched


def _rescan(project: Project, program: Program, context: Context, edits: Sequence[Edit]) -> list[Hit]:
    """From wherever the finding's input enters, and from each function that is edited."""
    hit, own = context.hit, context.hit.place.path
    offsets = {own: {hit.place.start, *(edit.start for edit in edits)}}
    for entry in hit.entries:
        offsets.setdefault(entry.path, set()).add(entry.start if entry.name else -1)
    analysis = project.analysis if program is project.program else project.analysis_of(program)
    found: dict[object, Hit] = {}
    for path, listed in offsets.items():
        functions = project.program.outlines[path]["functions"]
        chosen = {name for name, start, end in functions if any(start <= offset < end for offset in listed)}
        has_own_code = -1 in listed or (path == own and not hit.function.name)
        for other in analysis.unit(path, chosen | ({""} if has_own_code else set())).hits:
            found[other.identity] = found[other.identity].merged(other) if other.identity in found else other
    return list(found.values())


def _tally(hits: list[Hit], *, with_low: bool) -> Counter[tuple[str, str, str]]:
    return Counter((h.rule, h.place.path, h.function.name) for h in hits if with_low or h.confidence != "low")


def _gone(hit: Hit, before: list[Hit], after: list[Hit], edits: Sequence[Edit]) -> Check:
    key, with_low = (hit.rule, hit.place.path, hit.function.name), hit.confidence == "low"
    stays = any(
        other.rule == hit.rule
        and other.place[:2] == (hit.place.path, moved(hit.place.start, edits))
        and (with_low or other.confidence != "low")
        for other in after
    )
    if stays or _tally(after, with_low=with_low)[key] >= _tally(before, with_low=with_low)[key]:
        return Check.failed("the finding is still there")
    return Check.passed()


def _adds_none(before: list[Hit], after: list[Hit]) -> Check:
    added = (_tally(after, with_low=True) - _tally(before, with_low=True)) + (
        _tally(after, with_low=False) - _tally(before, with_low=False)
    )
    return Check.failed(f"it adds a finding of {next(iter(added))[0]}") if added else Check.passed()


def _undefined(scope: Scope) -> set[str]:
    bound = {*scope.module.outline["names"], *(name for node in scope.nodes for name in bound_names(node))}
    return {name for name in names_in(*scope.roots) - bound if not hasattr(builtins, name)}


def _names(change: Change) -> Check:
    if new := _undefined(change.new.scope) - _undefined(change.old.scope):
        return Check.failed(f"`{min(new)}` is not defined")
    known = {package for found in change.old.program.outlines.values() for package in found["packages"]}
    if "flask" in known:
        known |= {"markupsafe", "werkzeug", "jinja2"}  # Flask brings them along.
    extra = set(change.new.scope.module.outline["packages"]) - known - set(sys.stdlib_module_names)
    return Check.failed(f"the project does not use `{min(extra)}`") if extra else Check.passed()


def _near(context: Context, edits: Sequence[Edit]) -> Check:
    hit, line = context.hit, context.scope.source.line
    for edit in edits:
        is_import = edit.start == edit.end and IMPORT_LINES.fullmatch(edit.text)
        in_function = (
            hit.function.name
            and hit.function.start <= edit.start
            and edit.end <= context.scope.source.line_end(hit.function.end)
        )
        on_flow = any(
            hole.path == hit.place.path and abs(line(hole.start) - line(edit.start)) <= NEAR
            for hole in hit.holes
        )
        if not (is_import or in_function or on_flow or abs(line(edit.start) - line(hit.place.start)) <= NEAR):
            return Check.failed(f"it changes line {line(edit.start)}, far from the finding")
    return Check.passed()
