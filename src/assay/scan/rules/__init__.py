"""Each rule with its explanation, examples and sinks. The examples are bodies of a Flask view."""

from assay.scan.rules import files, injection, settings, web
from assay.scan.rules.model import GRADES, Grade, Rule

RULES: dict[str, Rule] = {
    rule.id: rule
    for module in (injection, files, web, settings)
    for rule in vars(module).values()
    if isinstance(rule, Rule)
}

__all__ = ["GRADES", "RULES", "Grade", "Rule"]
