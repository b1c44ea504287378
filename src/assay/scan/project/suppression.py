"""Comments that silence a finding: `# assay: ignore[RULE]`, and those of Bandit and Ruff."""

import re

from assay.scan.engine.results import Hit
from assay.scan.rules import RULES
from assay.scan.rules.foreign import rule_for_code
from assay.scan.syntax import parser
from assay.scan.syntax.source import Source

_HINT = re.compile(rb"(?i)nosec|assay *:|noqa: *[\w, ]*S\d")
_OURS = re.compile(r"(?i)#\s*assay\s*:\s*ignore\b\s*(?:\[([^\]]*)\]|((?:(?:PYTHON|CWE)-[\w-]+[, ]*)+))?")
_THEIRS = re.compile(r"(?i)#\s*(nosec\b|noqa:)([^#]*)")


class Suppressions:
    def __init__(self, source: Source) -> None:
        self._source = source
        found = parser.comments(source) if _HINT.search(source.data) else []
        self._comments = {source.line(at): text for at, text in found if _HINT.search(text.encode())}
        self._root = parser.parse(parser.parseable(source)) if self._comments else None

    def cover(self, hit: Hit) -> bool:
        """A comment counts on any line of the statement. Ours also counts alone on the line above."""
        if not self._root:
            return False
        first, last = map(self._source.line, parser.statement_span(self._source, self._root, hit.place.start))
        texts = [self._comments[line] for line in range(first, last + 1) if line in self._comments]
        if any(_theirs(text, hit.rule) for text in texts):
            return True
        if first - 1 in self._comments and self._source.line_text(first - 1).lstrip().startswith("#"):
            texts.append(self._comments[first - 1])
        return any(_ours(text, hit.rule) for text in texts)


def _ours(comment: str, rule: str) -> bool:
    if not (match := _OURS.search(comment)):
        return False
    listed = match[1] if match[1] is not None else match[2]
    return listed is None or not {rule, f"CWE-{RULES[rule].cwe}"}.isdisjoint(
        re.split(r"[,\s]+", listed.upper())
    )


def _theirs(comment: str, rule: str) -> bool:
    for marker, rest in _THEIRS.findall(comment):
        codes = re.findall(r"(?i)\b[BS]\d{3}\b", rest)
        if any(rule_for_code(code) is RULES[rule] for code in codes) or (
            not codes and marker.lower() == "nosec"
        ):
            return True
    return False
