"""Each template states its preconditions, and patches only where every one is shown.

A rescan shares the blind spots of the analysis, so it is no proof that a patch works.
"""

from collections.abc import Callable, Iterator

from assay.scan.fixes.context import Context, Proposal
from assay.scan.fixes.templates import (
    command,
    ldap,
    loaders,
    path,
    redirect,
    regex,
    settings,
    sql,
    template,
    xpath,
    xss,
)

TEMPLATES: dict[str, Callable[[Context], Iterator[Proposal]]] = {
    "PYTHON-SQLI-001": sql.bind_values,
    "PYTHON-CMDI-001": command.without_shell,
    "PYTHON-CODE-001": loaders.literal_eval,
    "PYTHON-SSTI-001": template.template_variables,
    "PYTHON-XPATH-001": xpath.xpath_variables,
    "PYTHON-LDAP-001": ldap.escape_filter,
    "PYTHON-REGEX-001": regex.escape_pattern,
    "PYTHON-XML-001": loaders.defused_xml,
    "PYTHON-PATH-001": path.contain_path,
    "PYTHON-PATH-002": loaders.tar_filter,
    "PYTHON-DESER-001": loaders.safe_yaml,
    "PYTHON-XXE-001": loaders.no_entities,
    "PYTHON-XSS-001": xss.escape_html,
    "PYTHON-REDIRECT-001": redirect.local_redirect,
    "PYTHON-RANDOM-001": settings.system_random,
    "PYTHON-COOKIE-001": settings.secure_cookie,
    "PYTHON-TLS-001": settings.verify_peer,
    "PYTHON-JWT-001": settings.verify_token,
    "PYTHON-DEBUG-001": settings.no_debug,
}
