"""Which of our rules another scanner means."""

from assay.scan import rules
from assay.scan.rules import RULES, Rule

# Bandit's numbers, which Ruff keeps after an S. They are surer than the CWEs that Bandit gives.
_CODES = (
    (rules.sql.RULE, (608, 610, 611)),
    (rules.command.RULE, (601, 602, 603, 604, 605, 606, 609)),
    (rules.code.RULE, (102, 307)),
    (rules.deserialization.RULE, (301, 302, 506, 614)),
    (rules.xxe.RULE, range(313, 321)),
    (rules.archive.RULE, (202,)),
    (rules.xss.RULE, (308, 701, 702, 703, 704)),
    (rules.ssrf.RULE, (310,)),
    (rules.weak_hash.RULE, (303, 324)),
    (rules.weak_random.RULE, (311,)),
    (rules.tls.RULE, (323, 501, 507)),
    (rules.secret.RULE, (105, 106, 107)),
    (rules.debug.RULE, (201,)),
)
_NEAR = {
    95: 94,
    96: 1336,
    77: 78,
    23: 22,
    36: 22,
    73: 22,
    80: 79,
    327: 328,
    916: 328,
    338: 330,
    564: 89,
    776: 611,
    259: 798,
    215: 489,
}


def rule_for_code(code: str) -> Rule | None:
    return next(iter(rules_for_code(code)), None)


def rules_for_code(code: str) -> list[Rule]:
    if code.upper() in RULES:
        return [RULES[code.upper()]]
    number = int(code[1:]) if len(code) == 4 and code[0] in "BSbs" and code[1:].isdecimal() else 0
    return [rule for rule, numbers in _CODES if number in numbers]


def rule_for_cwe(cwe: int) -> Rule | None:
    return (
        rules.jwt.RULE
        if cwe == 347
        else next((r for r in RULES.values() if r.cwe == _NEAR.get(cwe, cwe)), None)
    )
