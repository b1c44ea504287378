"""The rule reference. `python -m assay.scan.report.reference > docs/rules.md` writes it."""

from assay.scan.engine import kinds
from assay.scan.rules import RULES, Rule

_INTRODUCTION = """# Rules

This page is generated from the rules by `python -m assay.scan.report.reference`. Each example is the
body of a Flask view. The tests scan them all: the unsafe one must be reported, and the safe one not.
"""


def section(rule: Rule) -> str:
    examples = f"Unsafe:\n\n```python\n{rule.unsafe}\n```\n\nSafe:\n\n```python\n{rule.safe}\n```"
    return f"{rule.explanation}\n\n{rule.advice}\n\n{examples}\n\nFix: {rule.fix or 'Advice only.'}\n"


def reference() -> str:
    names = {bit: f"`{name}`" for name, bit in kinds.KINDS.items() if bit & kinds.INPUT}
    rows = [
        (
            f"[{rule.id}](#{rule.id.lower()})",
            rule.title,
            str(rule.cwe or ""),
            rule.severity,
            names.get(rule.kind, ""),
        )
        for rule in RULES.values()
    ]
    table = "\n".join(
        f"| {' | '.join(row)} |" for row in [("Rule", "Finds", "CWE", "Severity", "Kind"), "-----", *rows]
    )
    sections = [
        f"## {rule.id}\n\n**{rule.title}**{f' (CWE-{rule.cwe})' * bool(rule.cwe)}\n\n{section(rule)}"
        for rule in RULES.values()
    ]
    return "\n".join([_INTRODUCTION, table + "\n", *sections])


if __name__ == "__main__":
    print(reference(), end="")
