"""The last look before a calculation: a quantity that nothing accounts for may be a limit, however worded."""

from fractions import Fraction

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.fit import Fitting
from assay.ask.domains.drugs.lexicon import has_wording
from assay.ask.domains.drugs.limits import ADULT_KILOGRAMS
from assay.ask.domains.drugs.scopes import PEOPLE, Condition, dimensions_of, words_of
from assay.ask.domains.drugs.uses import Uses

_TELL_REGIMENS_APART = PEOPLE | {"route", "phase", "aim"}


class Strays:
    """Of one regimen, for one patient. `applied` are the rate and the limits that its dose was held to."""

    def __init__(self, applied: list[Statement], fitting: Fitting, uses: Uses) -> None:
        self._head, self._fitting, self._uses = applied[0].regimen, fitting, uses
        self._applied = {(each.passage, each.sentence) for each in (self._head, *applied)}
        self._monograph, self._weight = fitting.monograph, Fraction(str(fitting.patient.weight))

    def first(self) -> Statement | None:
        """In a short monograph. A full label has figures everywhere, and is left to the rules on limits."""
        monograph = self._monograph
        if not monograph.is_short:
            return None
        rules = (self._caps_the_weight, _counts_containers, _restricts_the_dose)
        statements = (*monograph.dosage, *monograph.on_people(["weight"]))
        suspects = (each for each in statements if any(rule(each) for rule in rules))
        return next((each for each in suspects if not self._is_accounted_for(each)), None)

    def _is_accounted_for(self, statement: Statement) -> bool:
        if (statement.passage, statement.sentence) in self._applied or self._goes_with_a_regimen(statement):
            return True
        if self._monograph.is_a_footnote(statement):
            return True  # Its mark says whose it is.
        read = tuple(each for each in statement.scope if _may_exclude(each, statement))
        if self._caps_the_weight(statement):  # "Up to 90 kg" is then no reason to pass over it.
            read = tuple(each for each in read if each.heading or each.dimensions != {"weight"})
        return not self._fitting.stated(read) or self._uses.is_for_another(statement, [self._head])

    def _goes_with_a_regimen(self, statement: Statement) -> bool:
        """It is one that says whom it is for or how often, or stands in the paragraph of another."""
        regimen, passages = statement.regimen, self._monograph.book.passages
        ours, theirs = passages[statement.passage], passages[regimen.passage]
        says_whose = bool(theirs.cells) or not _TELL_REGIMENS_APART.isdisjoint(
            dimensions_of(regimen.surely.scope)
        )
        is_one = regimen.kind in ("dose", "as_adult") and (says_whose or regimen.has("interval"))
        return is_one and (regimen is statement or (regimen is not self._head and ours.block == theirs.block))

    def _caps_the_weight(self, statement: Statement) -> bool:
        """A child's weight is a cap only where the sentence is about the weight that counts."""
        spans = [token.value.span for token in statement.tokens if token.kind == "weight"]
        bounds = [bound for span in spans for bound in (span.low, span.high) if 0 < bound < self._weight]
        if has_wording(statement.text, "weight_counted"):
            return bool(bounds) or not spans
        is_on_dosing = statement in self._monograph.dosage or has_wording(
            statement.text, "doses", "counts_as"
        )
        is_in_words = not spans and has_wording(statement.text, "heavy") and self._weight > ADULT_KILOGRAMS
        return is_on_dosing and (is_in_words or any(bound >= ADULT_KILOGRAMS for bound in bounds))


def _may_exclude(condition: Condition, statement: Statement) -> bool:
    """Unread words exclude nobody, nor does what it took from a neighbour."""
    return condition.sure and not words_of((condition,)) and (condition.heading or condition in statement.own)


def _counts_containers(statement: Statement) -> bool:
    return has_wording(statement.text, "containers") and (
        has_wording(statement.text, "doses") or statement.has("limit")
    )


def _restricts_the_dose(statement: Statement) -> bool:
    """As in "this dose is for intensive care only"."""
    is_restricted = has_wording(statement.text, "this_dose") and has_wording(statement.text, "restricts")
    return is_restricted and bool(words_of(statement.own))
