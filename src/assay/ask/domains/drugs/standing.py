"""What kind of sentence a dose stands in: an order, a change to one, a remark, or a piece of a table."""

import re
from itertools import takewhile

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.lexicon import has_wording
from assay.ask.domains.drugs.monograph import Monograph
from assay.ask.domains.drugs.scopes import dimensions_of, is_a_scrap, values_of

_BY_WEIGHT = re.compile(r"(?i)weight\W{1,3}based")


def phases(statement: Statement) -> frozenset[str]:
    return values_of(statement.scope, "phase")


def is_maintenance(statement: Statement) -> bool:
    return phases(statement) == {"maintenance"}


def is_initial(statement: Statement) -> bool:
    return "initial" in phases(statement)


def is_an_increment(statement: Statement) -> bool:
    return bool(statement.dose and statement.dose.increment)


def is_a_speed(statement: Statement) -> bool:
    """ "A rate of 10 mg/min" says how fast a dose is given, unless it is by weight."""
    is_by_the_minute = statement.dose is not None and statement.dose.basis == "minute"
    return is_by_the_minute and not statement.is_by_size and not has_wording(statement.text, "doses")


def is_debris(statement: Statement) -> bool:
    """It is a piece of a table: bands of weight stand in a row, or those that it promises are lost."""
    if _BY_WEIGHT.search(statement.text) and statement.dose and not statement.is_by_size:
        return "weight" not in dimensions_of(statement.scope)
    return any(map(is_a_scrap, statement.scope))


def is_a_change(statement: Statement) -> bool:
    """ "Reduce it to 2 mg" is one, and "after titration, the dose is 2 mg" is not."""
    before = statement.tokens[: statement.dose.place] if statement.dose else []
    return any(
        token.kind == "step" for token in takewhile(lambda token: token.value != ",", reversed(before))
    )


def prescribes(statement: Statement) -> bool:
    """It begins with its dose, or has the words of an order. Any other may only tell what a dose does."""
    if not (dose := statement.dose):
        return True
    before, text = statement.tokens[: dose.place], statement.text
    opening = text[: dose.amount.start]
    after_its_label = takewhile(lambda token: token.value != ":", reversed(before))
    is_bare = not any(token.kind in ("word", "these") for token in after_its_label)
    is_ordered = has_wording(opening, "prescribes") or has_wording(text[dose.amount.end :], "endorses")
    is_from_another = any(each.role == "aside" and each.place < dose.place for each in statement.figures)
    is_hedged = any(token.kind == "hedge" for token in (statement.tokens if is_bare else before))
    return (is_bare or is_ordered) and not (is_hedged or is_from_another)


def is_a_remark(statement: Statement, monograph: Monograph) -> bool:
    """It tells of a study, or which words go with its dose is in doubt."""
    in_doubt = statement.doubtful or bool(monograph.book.passages[statement.passage].doubts)
    return in_doubt or statement.has("report")
