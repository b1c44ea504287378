"""The tables of a dosage section that could not be read, and what they leave in doubt."""

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.dimensions import ORGANS
from assay.ask.domains.drugs.fit import Fitting
from assay.ask.domains.drugs.impairments import IMPAIRMENTS, has_figures, is_for, is_for_the_elderly
from assay.ask.domains.drugs.lexicon import has_wording
from assay.ask.domains.drugs.patient import ADULT_WEIGHT
from assay.ask.domains.drugs.scopes import CHILD, spans_of, words_of
from assay.ask.domains.drugs.standing import is_a_change, is_a_remark, is_initial, prescribes
from assay.ask.domains.drugs.uses import Uses

TITLE = 80  # the characters of an unreadable table that say what it holds


class UnreadTables:
    def __init__(self, fitting: Fitting, uses: Uses, impairments: list[str]) -> None:
        self._fitting, self._patient, self._monograph = fitting, fitting.patient, fitting.monograph
        self._uses, self._impairments = uses, impairments

    def in_scope(self, regimens: list[Statement]) -> list[Statement]:
        """Those that may hold a dose for this patient, or a limit to one."""
        passages = self._monograph.book.passages
        headings = set(map(self._monograph.heading, regimens))

        def is_in_scope(table: Statement) -> bool:
            passage = passages[table.passage]
            beside = self._monograph.heading(table) in headings or not regimens
            elsewhere = words_of(table.scope) and not self._uses.matched(table) and not beside
            kinds = {token.kind for token in self._monograph.reader.tokens(self._title(table))}
            is_for_organs = is_for(table, IMPAIRMENTS) or not kinds.isdisjoint(ORGANS)
            for_others = is_for_organs and not self._impairments and not is_for_the_elderly(table)
            is_another = self._uses.is_for_another(
                table, regimens
            ) or self._monograph.reader.lexicon.is_aside(passage.text[:TITLE])
            return not (elsewhere or "preparation" in kinds or for_others or is_another)

        tables = [each for each in self._monograph.dosage if each.kind == "table"]
        unmatched = not any(map(self._uses.matched, regimens))
        return [
            each
            for each in tables
            if (self._fitting.of(each) and is_in_scope(each)) or (unmatched and self._uses.is_named_in(each))
        ]

    def _has_a_limit(self, regimen: Statement) -> bool:
        limits = self._fitting.possible(each for each in self._monograph.dosage if each.limits)
        return any(each.regimen is regimen or (each.kind == "limit" and not each.head) for each in limits)

    def outweigh(self, regimens: list[Statement]) -> bool:
        """Beside an unreadable table, a dose must plainly be a regimen, and plainly for such a patient."""
        bands = ["kidney"] if "kidney" in self._impairments else ["age", "weight"] * self._patient.is_child

        # A rate may pass the table's highest dose for a child as heavy as an adult.
        is_grown = self._patient.is_child and (self._patient.weight or 0) > ADULT_WEIGHT.low

        def is_plain(each: Statement) -> bool:
            is_unbounded = is_grown and each.is_by_weight and not self._has_a_limit(each)
            by_size = each.is_by_size and "kidney" not in bands
            is_of_an_age = "age" in bands and any(
                span != CHILD and span.overlaps(self._patient.age) for span in spans_of(each.scope, "age")
            )
            in_a_band = has_figures(each.scope, bands) or is_of_an_age
            for_them = not bands or by_size or in_a_band or is_for(each, ["dialysis"])
            is_remark = (is_a_remark(each, self._monograph) or not prescribes(each)) and not (
                by_size and self._uses.matched(each)
            )
            return (
                for_them
                and not (is_remark or is_unbounded)
                and not (is_a_change(each) and "kidney" not in bands)
            )

        return not any(map(is_plain, regimens)) and bool(self.in_scope(regimens))

    def _title(self, table: Statement) -> str:
        passage = self._monograph.book.passages[table.passage]
        return " ".join([*passage.context[-2:], passage.text[:TITLE]])

    def _has_the_first_dose(self, table: Statement, regimen: Statement) -> bool:
        is_asked = self._patient.asks("phase", "initial") and not is_initial(regimen)
        return is_asked and has_wording(self._title(table), "titration")

    def have_the_dose(self, regimens: list[Statement]) -> bool:
        """One has the dose for what was asked, and the regimens that are left are for something else."""
        uses = self._uses
        named = (each for each in self._monograph.dosage if each.kind == "table" and uses.is_named_in(each))
        are_unsure = all(self._fitting.doubts(each) and not uses.matched(each) for each in regimens)
        if are_unsure and any(named):
            return True
        if not regimens:
            return False
        headings, fuller = {(), *map(self._monograph.heading, regimens)}, uses.fuller(regimens[0])
        beside = (
            each
            for each in self.in_scope(regimens)
            if self._monograph.heading(each) in headings or uses.matched(each)
        )
        return self.outweigh(regimens) or any(
            each in fuller or self._has_the_first_dose(each, regimens[0]) for each in beside
        )
