"""From what the analysis found to findings that people can read, and that keep their identity."""

import re
from collections import Counter
from pathlib import Path

from assay.evidence.secrets import MASK
from assay.scan import rules
from assay.scan.engine.results import Hit, Step, StepKind
from assay.scan.findings import Finding, FlowStep, function_of, span_of
from assay.scan.project.cache import digest
from assay.scan.project.project import Project
from assay.scan.rules import RULES

MAX_SHOWN = 200  # characters of a line


class Describer:
    def __init__(self, project: Project, hits: list[Hit], anchor: Path) -> None:
        """Fingerprints name files relative to `anchor`."""
        self.project, self._anchor = project, anchor.as_posix().rstrip("/") + "/"
        literals = (self._text(*hit.operand) for hit in hits if hit.rule == rules.secret.RULE.id)
        self.secrets = sorted(
            {part for literal in literals for part in secret_parts(literal)}, key=lambda s: (-len(s), s)
        )
        self._seen = Counter[str]()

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
        # Neither the line's number, nor its layout, nor its line ends count.
        code = re.sub(r"""[\s"',]""", "", masked(self._text(*hit.place), self.secrets))
        identity = "\0".join((hit.rule, hit.place.path.removeprefix(self._anchor), hit.function.name, code))
        self._seen[identity] += 1
        return Finding(
            rule=hit.rule,
            title=rule.title if rule else hit.rule,
            cwe=rule.cwe if rule else None,
            severity=rule.severity if rule else "medium",
            confidence=hit.confidence,
            message=masked(hit.message, self.secrets),
            advice=rule.advice if rule else "",
            span=span_of(project, *hit.place),
            code=self.line(*hit.place[:2]),
            function=function_of(project, hit.function),
            entered_from=tuple(function_of(project, entry) for entry in hit.entries if entry.name),
            flow=tuple(self._flow(hit.steps)),
            hit=hit,
            fingerprint=f"{digest(identity.encode(errors='replace'))[:16]}:{self._seen[identity]}",
        )

    def _flow(self, steps: tuple[Step, ...]) -> list[FlowStep]:
        """One step a line, but for the first and the last."""
        flow: list[FlowStep] = []
        for position, (path, start, end, note, function, kind, _) in enumerate(steps):
            step = FlowStep(span_of(self.project, path, start, end), note, self.line(path, start), function)
            if flow and flow[-1].span[:2] == step.span[:2]:
                if len(flow) > 1 and (position == len(steps) - 1 or kind in (StepKind.CALL, StepKind.RETURN)):
                    flow.pop()
                elif position < len(steps) - 1:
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
