"""Which template mends which rule. The first of its proposals that passes the checks is the fix."""

from collections.abc import Callable, Iterator

from assay.scan import rules
from assay.scan.engine.results import Hit
from assay.scan.findings import Fix
from assay.scan.fixes import queries, shell, sql, switches, wrapping
from assay.scan.fixes.checks import check, first_failure
from assay.scan.fixes.context import Context, NoFix, Proposal
from assay.scan.project.project import Project

TEMPLATES: dict[str, Callable[[Context], Iterator[Proposal]]] = {
    rules.sql.RULE.id: sql.bind_values,
    rules.command.RULE.id: shell.without_shell,
    rules.code.RULE.id: switches.literal_eval,
    rules.template.RULE.id: queries.template_variables,
    rules.xpath.RULE.id: queries.xpath_variables,
    rules.ldap.RULE.id: wrapping.escape_filter,
    rules.path.RULE.id: wrapping.contain_path,
    rules.archive.RULE.id: switches.tar_filter,
    rules.deserialization.RULE.id: switches.safe_yaml,
    rules.xxe.RULE.id: switches.no_entities,
    rules.xss.RULE.id: wrapping.escape_html,
    rules.redirect.RULE.id: wrapping.local_redirect,
    rules.weak_random.RULE.id: switches.system_random,
    rules.cookie.RULE.id: switches.secure_cookie,
    rules.tls.RULE.id: switches.verify_peer,
    rules.jwt.RULE.id: switches.verify_token,
    rules.debug.RULE.id: switches.no_debug,
}


def template_fix(project: Project, hit: Hit, reproduced: bool) -> Fix | str:
    """A fix, or why there is none."""
    reason = ""
    try:
        context = Context(project.program, hit)
        for description, edits, confidence in TEMPLATES[hit.rule](context):
            checks = check(project, context, edits, reproduced=reproduced)
            if not (reason := first_failure(checks)):
                return Fix(description, tuple(sorted(set(edits))), confidence, checks)
    except NoFix as refusal:
        return str(refusal)
    except RecursionError:
        return "the code is nested too deeply"
    return f"the edit that was tried failed a check: {reason}"
