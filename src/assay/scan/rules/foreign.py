"""Which of our rules another scanner means."""

import tomllib
from functools import cache
from pathlib import Path

from assay.scan.rules import RULES, Rule

# Near-synonyms of the CWEs that our rules have.
_NEAR = {
    **{95: 94, 96: 1336, 77: 78, 23: 22, 36: 22, 73: 22, 80: 79, 916: 328, 338: 330, 564: 89, 259: 798},
    **{215: 489, 312: 532, 497: 209, 93: 113},
}


@cache
def peers() -> dict[str, dict[str, list[Rule] | str]]:
    """By scanner and by check, the rules that cover it, or why none does."""
    tables = tomllib.loads(Path(__file__).with_name("peers.toml").read_text(encoding="utf-8"))
    return {
        scanner: {
            check: ours if isinstance(ours, str) else [RULES[f"PYTHON-{name}"] for name in ours]
            for check, ours in checks.items()
        }
        for scanner, checks in tables.items()
    }


def rules_for_code(code: str) -> list[Rule]:
    """Bandit's numbers are surer than the CWEs that it gives."""
    if code.upper() in RULES:
        return [RULES[code.upper()]]
    checks = peers()["bandit"].items() if code[:1] in "BSbs" else ()
    return next(
        (ours for check, ours in checks if check.startswith(f"B{code[1:]} ") and isinstance(ours, list)), []
    )


def rule_for_code(code: str) -> Rule | None:
    return next(iter(rules_for_code(code)), None)


def rule_for_cwe(cwe: int) -> Rule | None:
    if cwe == 347:
        return RULES["PYTHON-JWT-001"]
    return next((rule for rule in RULES.values() if rule.cwe == _NEAR.get(cwe, cwe)), None)
