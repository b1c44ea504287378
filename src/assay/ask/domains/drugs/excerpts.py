"""Statements as quotes: only the clause or the cell that is for the patient, with the words that govern
it.
"""

import re
from collections.abc import Callable, Iterable
from functools import reduce

from assay.ask.answers import Role
from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.monograph import Monograph
from assay.ask.retrieve.findings import Pick

MAX_LABEL = 110

_JOINER = re.compile(r"(?:or|and|hoặc|và)(?![^\W\d]),? ?")


class Excerpts:
    """In the order to show them. Each is shown once, in the first role that it is given."""

    def __init__(self, monograph: Monograph) -> None:
        self._monograph = monograph
        self._roles: dict[Statement, Role] = {}
        self._is_omitted: Callable[[Statement], bool] = lambda _: False

    def __bool__(self) -> bool:
        return bool(self._roles)

    def add(self, role: Role, statements: Iterable[Statement]) -> None:
        for statement in statements:
            is_unreadable = statement.kind == "table" or (
                statement.figures and self._monograph.is_garbled(statement)
            )
            if not is_unreadable and not self._is_omitted(statement):
                self._roles.setdefault(statement, role)

    def omit(self, is_omitted: Callable[[Statement], bool]) -> None:
        """From here on."""
        self._is_omitted = is_omitted

    def _shares_its_row(self, cell: Statement) -> bool:
        """With a dose that is for another patient, or is shown as another regimen."""
        row = self._monograph.by_passage.get(cell.passage, [])
        return any(each.dose and each.regimen.span != cell.regimen.span for each in row)

    def pick(self, statement: Statement) -> Pick:
        book = self._monograph.book
        passage = book.passages[statement.passage]
        whole = statement.span[0] == 0 and statement.span[1] >= len(passage.text)
        if passage.cells and not self._shares_its_row(statement) and statement in self._monograph.dosage:
            return Pick(book, statement.passage)
        start, end = statement.span
        if statement.kind == "step" and statement.tokens[0].kind == "either":
            # Cut from "increase it by 500 mg", "or 850 mg" would read as a dose.
            clauses = self._monograph.sentence_of(statement)
            start = max((each.span[0] for each in clauses if each.span < statement.span), default=start)
        start += len(joiner[0]) if (joiner := _JOINER.match(passage.text, start)) and start else 0
        span = None if whole and not statement.premises else (start, end)
        return Pick(book, statement.passage, span, statement.premises)

    def run(self, statements: list[Statement]) -> Pick:
        """The first, with those that follow it directly."""
        return reduce(lambda run, pick: run.joined(pick) or run, map(self.pick, statements))

    def picks(self, apart: set[Pick]) -> dict[Pick, Role]:
        """Statements that follow each other in a passage are quoted as one, unless they begin a row."""
        starts = {(pick.number, pick.span and pick.span[0]) for pick in apart}
        picks: list[tuple[Pick, Role]] = []
        for statement, role in self._roles.items():
            pick = self.pick(statement)
            goes_on = (
                picks and picks[-1][1] == role and (pick.number, pick.span and pick.span[0]) not in starts
            )
            if goes_on and (joined := picks[-1][0].joined(pick)):
                picks[-1] = joined, role
            else:
                picks.append((pick, role))
        roles: dict[Pick, Role] = {}
        for pick, role in picks:
            roles.setdefault(pick, role)
        return roles


def label(statement: Statement, among: list[Statement]) -> str:
    """The conditions that tell a regimen from the others, in the source's words."""
    common = set.intersection(*({each.said for each in other.scope} for other in among))
    specific: list[str] = []
    for said in (each.said for each in statement.scope if each.mode != "denied" and each.said not in common):
        if said and not any(said.lower() in earlier.lower() for earlier in specific):
            specific = [*(earlier for earlier in specific if earlier.lower() not in said.lower()), said]
    text = ", ".join(specific)
    return text if len(text) <= MAX_LABEL else text[:MAX_LABEL].rpartition(" ")[0] + "…"
