"""Which template mends which rule. The first of its proposals that passes the checks is the fix."""

from collections.abc import Callable, Iterator

from assay.scan.engine.results import Hit
from assay.scan.findings import Fix
from assay.scan.fixes import queries, shell, sql, switches, wrapping
from assay.scan.fixes.checks import check, first_failure
from assay.scan.fixes.context import Context, NoFix, Proposal
from assay.scan.project.project import Project
from assay.scan.rules import files, injection, settings, web

TEMPLATES: dict[str, Callable[[Context], Iterator[Proposal]]] = {
    injection.SQL.id: sql.bind_values,
    injection.COMMAND.id: shell.without_shell,
    injection.CODE.id: switches.literal_eval,
    injection.TEMPLATE.id: queries.template_variables,
    injection.XPATH.id: queries.xpath_variables,
    injection.LDAP.id: wrapping.escape_filter,
    files.PATH.id: wrapping.contain_path,
    files.ARCHIVE.id: switches.tar_filter,
    files.DESERIALIZATION.id: switches.safe_yaml,
    files.XXE.id: switches.no_entities,
    web.XSS.id: wrapping.escape_html,
    web.REDIRECT.id: wrapping.local_redirect,
    settings.RANDOM.id: switches.system_random,
    settings.COOKIE.id: switches.secure_cookie,
    settings.TLS.id: switches.verify_peer,
    settings.JWT.id: switches.verify_token,
    settings.DEBUG.id: switches.no_debug,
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
