"""Which of our rules another scanner means."""

from assay.scan.rules import RULES, Rule, files, injection, settings, web

# Bandit's numbers, which Ruff keeps after an S. They are surer than the CWEs that Bandit gives.
_CODES = (
    (injection.SQL, (608, 610, 611)),
    (injection.COMMAND, (601, 602, 603, 604, 605, 606, 609)),
    (injection.CODE, (102, 307)),
    (files.DESERIALIZATION, (301, 302, 506, 614)),
    (files.XXE, range(313, 321)),
    (files.ARCHIVE, (202,)),
    (web.XSS, (308, 701, 702, 703, 704)),
    (web.SSRF, (310,)),
    (settings.HASH, (303, 324)),
    (settings.RANDOM, (311,)),
    (settings.TLS, (323, 501, 507)),
    (settings.SECRET, (105, 106, 107)),
    (settings.DEBUG, (201,)),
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
    if code.upper() in RULES:
        return RULES[code.upper()]
    number = int(code[1:]) if len(code) == 4 and code[0] in "BSbs" and code[1:].isdecimal() else 0
    return next((rule for rule, numbers in _CODES if number in numbers), None)


def rule_for_cwe(cwe: int) -> Rule | None:
    return (
        settings.JWT
        if cwe == 347
        else next((r for r in RULES.values() if r.cwe == _NEAR.get(cwe, cwe)), None)
    )
