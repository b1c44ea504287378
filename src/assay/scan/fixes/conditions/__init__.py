"""Holding a model's patch to the preconditions that a template would have had to show."""

from collections.abc import Callable

from assay.evidence.checks import Check
from assay.scan.fixes.change import Change
from assay.scan.fixes.conditions import admission, command, general, others, page, path, sql, values
from assay.scan.fixes.scope import NoFix, require
from assay.scan.rules import RULES

_GENERAL = (
    general.require_known_calls,
    general.require_working_guards,
    admission.require_some_value_admitted,
    admission.require_attacks_refused,
    general.require_own_standards,
    general.require_the_rest_kept,
    general.require_plain_settings,
    values.require_nothing_computed,
    values.require_same_settings,
)
_BY_CWE: dict[int | None, Callable[[Change], None]] = {
    89: sql.require_same_query,
    78: command.require_same_command,
    88: command.require_same_command,
    79: page.require_inert_values,
    1336: page.require_inert_variables,
    643: others.require_same_xpath,
    90: others.require_same_text,
    730: others.require_same_text,
    22: path.require_strict_folder,
    502: others.require_same_documents,
    94: others.require_literal_data,
    330: others.require_as_random,
    295: others.require_verifiable_peer,
    328: others.refuse_other_digests,
    327: others.refuse_other_digests,
}


def met(change: Change) -> Check:
    rule = RULES.get(change.old.hit.rule)
    try:
        require(change.successors, "the operation is lost")
        for condition in (*_GENERAL, *filter(None, [rule and _BY_CWE.get(rule.cwe)])):
            condition(change)
    except NoFix as missing:
        return Check.failed(str(missing))
    return Check.passed()
