"""Suppression comments that silence nothing."""

from assay.scan.rules.model import Rule

RULE = Rule(
    "PYTHON-SUPPRESSION-001",
    "Unused suppression",
    None,
    "low",
    "A comment that outlives its finding will hide the next one on that line. It is reported with "
    "`--unused-suppressions`. Those of Bandit and Ruff are not, since these tools may need them.",
    "Remove the comment, or the rule from it.",
    unsafe="""os.system("uptime")  # assay: ignore[PYTHON-CMDI-001]""",
    safe="""os.system(request.args["job"])  # assay: ignore[PYTHON-CMDI-001] for administrators""",
)
