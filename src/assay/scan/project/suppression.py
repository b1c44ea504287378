"""Comments that silence a finding: `# assay: ignore[RULE]`, and those of Bandit and Ruff."""

import re
from collections.abc import Iterator
from functools import cached_property

from assay.scan.engine.results import Definition, Hit, Place
from assay.scan.project.project import Project
from assay.scan.rules import RULES, unused_suppression
from assay.scan.rules.foreign import rules_for_code
from assay.scan.syntax import lexer, parser
from assay.scan.syntax.source import Source

_HINT = re.compile(rb"(?i)nosec|assay *:|noqa: *[\w, ]*S\d")
_OURS = re.compile(r"(?i)#\s*assay\s*:\s*ignore\b\s*(?:\[([^\]]*)\]|((?:(?:PYTHON|CWE)-[\w-]+[, ]*)+))?")
_THEIRS = re.compile(r"(?i)#\s*(nosec\b|noqa:)([^#]*)")
_EVERY_RULE = ""


class Suppressions:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._files: dict[str, _Comments] = {}

    def _comments(self, path: str) -> "_Comments":
        return self._files.get(path) or self._files.setdefault(path, _Comments(self._project.sources[path]))

    def cover(self, hit: Hit) -> bool:
        """A comment counts at the finding, and at its sink if that is in a helper."""
        sinks = [(step.path, step.start) for step in hit.steps[-1:] if step.path in self._project.sources]
        places = {(hit.place.path, hit.place.start), *sinks}
        return sum(self._comments(path).cover(start, hit.rule) for path, start in places) > 0

    def unused(self) -> Iterator[Hit]:
        """Those of other tools may be there for findings of their own."""
        for path in self._project.program.outlines:
            for start, text, name in self._comments(path).unused():
                place = Place(path, start, start + len(text.encode()))
                is_known = name in ("", *RULES) or name.startswith("CWE-")
                message = (
                    f"No finding{f' of {name}' * bool(name)} is here."
                    if is_known
                    else f"There is no rule {name}."
                )
                yield Hit(
                    unused_suppression.RULE.id, place, Definition(path, 0, 0, ""), "high", message, place
                )


class _Comments:
    def __init__(self, source: Source) -> None:
        self._source = source
        found = lexer.comments(source.data) if _HINT.search(source.data) else []
        self._by_line = {source.line(at): (at, text) for at, text in found if _HINT.search(text.encode())}
        self._used: set[tuple[int, str]] = set()

    @cached_property
    def _root(self) -> parser.Raw:
        return parser.parse(parser.parseable(self._source))

    def cover(self, offset: int, rule: str) -> bool:
        """A comment counts on any line of the statement. Ours also counts alone on the line above."""
        if not self._by_line:
            return False
        first, last = map(self._source.line, parser.statement_span(self._source, self._root, offset))
        lines = [line for line in range(first, last + 1) if line in self._by_line]
        is_theirs = any(_theirs(self._by_line[line][1], rule) for line in lines)
        if first - 1 in self._by_line and self._source.line_text(first - 1).lstrip().startswith("#"):
            lines.append(first - 1)
        names = {_EVERY_RULE, rule, f"CWE-{RULES[rule].cwe}"}
        used = {(line, name) for line in lines for name in _listed(self._by_line[line][1]) if name in names}
        self._used |= used
        return is_theirs or bool(used)

    def unused(self) -> Iterator[tuple[int, str, str]]:
        for line, (start, text) in self._by_line.items():
            yield from ((start, text, name) for name in _listed(text) if (line, name) not in self._used)


def _listed(comment: str) -> list[str]:
    if not (match := _OURS.search(comment)):
        return []
    listed = match[1] if match[1] is not None else match[2]
    return [_EVERY_RULE] if listed is None else re.findall(r"[^,\s]+", listed.upper()) or ["[]"]


def _theirs(comment: str, rule: str) -> bool:
    for marker, rest in _THEIRS.findall(comment):
        codes = re.findall(r"(?i)\b[BS]\d{3}\b", rest)
        if any(RULES[rule] in rules_for_code(code) for code in codes) or (
            not codes and marker.lower() == "nosec"
        ):
            return True
    return False
