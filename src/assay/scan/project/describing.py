"""From what the analysis found to findings that people can read, and that keep their identity."""

import os
import re
from collections import Counter
from functools import cached_property
from pathlib import Path

from assay.evidence.secrets import MASK
from assay.scan import rules
from assay.scan.engine.results import Hit, Place, Step, StepKind
from assay.scan.findings import Finding, FlowStep, Function, Identity, Route
from assay.scan.project.cache import digest
from assay.scan.project.handlers import handlers
from assay.scan.project.places import function_of, span_of
from assay.scan.project.project import Project
from assay.scan.rules import RULES
from assay.scan.syntax import nodes as n
from assay.scan.syntax import parser
from assay.scan.syntax.statements import lower

MAX_SHOWN = 200  # characters of a line


class Describer:
    def __init__(self, project: Project, hits: list[Hit], anchor: Path) -> None:
        """Fingerprints name files relative to `anchor`."""
        self.project, self._anchor = project, anchor.as_posix().rstrip("/") + "/"
        literals = (self._text(*hit.operand) for hit in hits if hit.rule == rules.secret.RULE.id)
        self.secrets = sorted(
            {part for literal in literals for part in secret_parts(literal)}, key=lambda s: (-len(s), s)
        )
        self._seen = Counter[Identity]()

    def _text(self, path: str, start: int, end: int) -> str:
        return self.project.source(path).text(start, end)

    def line(self, path: str, offset: int) -> str:
        source = self.project.source(path)
        before = masked(source.text(source.line_start(offset), offset), self.secrets)
        line = masked(source.line_text(source.line(offset)), self.secrets)
        if len(line.strip()) <= MAX_SHOWN:
            return line.strip()
        start = max(0, len(before) - MAX_SHOWN // 4)
        return "..." * bool(start) + line[start : start + MAX_SHOWN].strip() + "..."

    def finding(self, hit: Hit) -> Finding:
        """Call it for each hit in the order of the files, which is what tells like findings apart."""
        rule, project = RULES.get(hit.rule), self.project
        identity = self._identity(hit.rule, hit.place, hit.function.name)
        self._seen[identity] += 1
        sinks = [self._identity(hit.rule, Place(*step[:3]), step.function) for step in hit.steps[-1:]]
        entries = tuple(function_of(project, entry) for entry in hit.entries if entry.name)
        return Finding(
            rule=hit.rule,
            title=rule.title if rule else hit.rule,
            cwe=rule.cwe if rule else None,
            severity=rule.severity if rule else "medium",
            confidence="low" if rule and rule.shown_on_request else hit.confidence,
            message=masked(hit.message, self.secrets),
            advice=rule.advice if rule else "",
            span=span_of(project, *hit.place),
            # Its secrets are not known, if a file could not be read.
            code="" if rule is rules.unread.RULE else self.line(*hit.place[:2]),
            function=function_of(project, hit.function),
            entered_from=entries,
            flow=tuple(self._flow(hit.steps)),
            hit=hit,
            fingerprint=f"{identity.digest}:{self._seen[identity]}",
            identities=tuple(dict.fromkeys([identity, *sinks])),
            shape=self._shape(hit) if hit.steps else "",
            routes=self._routes(entries) if hit.steps else (),
            group=self._group(hit),
        )

    def anchored(self, path: Path | str) -> str:
        return Path(path).as_posix().removeprefix(self._anchor)

    def exists(self, anchored: str) -> bool:
        return os.path.lexists(self._anchor + anchored)

    def _identity(self, rule: str, place: Place, function: str) -> Identity:
        code = re.sub(r"""[\s"',]""", "", masked(self._text(*place), self.secrets))
        return Identity(rule, self.anchored(place.path), function, code)

    def _shape(self, hit: Hit) -> str:
        code = masked(self._text(*hit.place), self.secrets).encode()
        nodes = list(n.walk(*lower(code))) if not parser.parse(code).has_error else []
        parts = [
            node.value
            if isinstance(node, n.Constant)
            else ""
            if isinstance(node, n.Name)
            else n.last_name(node)
            for node in nodes
        ]
        return digest(ascii(parts).encode())[:16] if parts else ""

    @cached_property
    def _patterns(self) -> dict[Function, list[str]]:
        found: dict[Function, list[str]] = {}
        for methods, pattern, function in handlers(self.project):
            found.setdefault(function, []).append(" ".join([*methods, pattern]))
        return found

    def _routes(self, entries: tuple[Function, ...]) -> tuple[Route, ...]:
        """The handlers that reach a finding, or where none is known, each function on the way."""
        routed = [(entry, pattern) for entry in entries for pattern in self._patterns.get(entry, ())]
        found = routed or [(entry, "") for entry in entries]
        return tuple(Route(self.anchored(entry.path), entry.name, pattern) for entry, pattern in found)

    def _group(self, hit: Hit) -> str:
        """A guard belongs at the step that was not understood, or else where the input comes in."""
        if not hit.steps:
            return ""
        step = next((step for step in hit.steps if step.is_doubt), hit.steps[0])
        return digest(ascii((hit.rule, self.anchored(step.path), step.start, step.end)).encode())[:16]

    def _flow(self, steps: tuple[Step, ...]) -> list[FlowStep]:
        """One step a line, but for the first, the last and each guess."""
        flow: list[FlowStep] = []
        for position, (path, start, end, note, function, kind, _) in enumerate(steps):
            step = FlowStep(
                span_of(self.project, path, start, end),
                note,
                self.line(path, start),
                function,
                kind in (StepKind.GUESS, StepKind.CHECK),
            )
            if flow and (flow[-1].span[:2], flow[-1].span.cell) == (step.span[:2], step.span.cell):
                is_telling = position == len(steps) - 1 or step.is_guess
                if (
                    len(flow) > 1
                    and not flow[-1].is_guess
                    and (is_telling or kind in (StepKind.CALL, StepKind.RETURN))
                ):
                    flow.pop()
                elif not is_telling:
                    continue
            flow.append(step)
        return flow


def secret_parts(literal: str) -> list[str]:
    """What to mask of a literal. A short one is masked with its quotes, lest it match ordinary words."""
    inside = re.sub(r"""^\w*("{3}|'{3}|["'])|("{3}|'{3}|["'])$""", "", literal)
    lines = [line.strip() for line in inside.splitlines() if line.strip()]
    return [literal] if len(lines) == 1 and len(inside) < 16 else lines


def masked(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, f'"{MASK}"' if secret[-1] in "\"'" else MASK)
    return text
