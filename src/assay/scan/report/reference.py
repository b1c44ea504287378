"""The rule reference. `python -m assay.scan.report.reference > docs/rules.md` writes it."""

from collections.abc import Iterator

from assay.scan.engine import kinds
from assay.scan.rules import RULES, Rule
from assay.scan.rules.foreign import peers

_INTRODUCTION = """# Rules

This page is generated from the rules by `python -m assay.scan.report.reference`. Each example is the
body of a Flask view. The tests scan them all: the unsafe one must be reported, and the safe one not.

Coming from another scanner? See what covers each of [Bandit's tests](#bandits-tests) and
[CodeQL's queries](#codeqls-security-queries). Where Bandit reports every use of a call, Assay reports those
that input reaches, and with `--min-confidence low` also queries, commands and code built at run time.
"""


def section(rule: Rule) -> str:
    examples = f"Unsafe:\n\n```python\n{rule.unsafe}\n```\n\nSafe:\n\n```python\n{rule.safe}\n```"
    return f"{rule.explanation}\n\n{rule.advice}\n\n{examples}\n\nFix: {rule.fix or 'Advice only.'}\n"


def reference() -> str:
    names = {bit: f"`{name}`" for name, bit in kinds.KINDS.items() if bit & kinds.INPUT}
    rows = [
        (
            _link(rule),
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
    return "\n".join([_INTRODUCTION, table + "\n", *sections, *_comparisons()])


def _comparisons() -> Iterator[str]:
    for scanner, heading in (("bandit", "Bandit's tests"), ("codeql", "CodeQL's security queries")):
        rows = (
            f"| {check} | {ours if isinstance(ours, str) else ', '.join(map(_link, ours))} |\n"
            for check, ours in peers()[scanner].items()
        )
        yield f"## {heading}\n\n| Check | Our rules, or why there is none |\n|-|-|\n{''.join(rows)}"


def _link(rule: Rule) -> str:
    return f"[{rule.id}](#{rule.id.lower()})"


if __name__ == "__main__":
    print(reference(), end="")
