"""The evidence for a question about a patient, in order: what forbids, the regimen, its limits, the rest."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse, islice

from assay.ask.answers import Frame, Role
from assay.ask.domains.drugs.calculation import calculate
from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.excerpts import Excerpts, label
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.impairments import has_figures, is_for, unprovided
from assay.ask.domains.drugs.lexicon import has_wording
from assay.ask.domains.drugs.limits import Withheld
from assay.ask.domains.drugs.prohibitions import Force, Prohibition, permits, prohibitions
from assay.ask.domains.drugs.quoting import MAX_NOTES, Quoting
from assay.ask.domains.drugs.scopes import PEOPLE, dimensions_of, values_of
from assay.ask.domains.drugs.screening import Obstacle, Screening
from assay.ask.domains.drugs.selection import Selection, Selector
from assay.ask.domains.drugs.withholding import Case
from assay.ask.domains.drugs.wording import quoted, say
from assay.ask.retrieve.findings import Calculation, Findings, Note, Pick, Row

MAX_ROWS = 8
MAX_PROHIBITIONS = 3

_ASSUMED_ABSENT = ("kidney", "liver", "pregnancy")
_OF_A_LIMIT = ("limit", "unread_limit", "adult_dose")


def _is_relative(adjustment: Statement) -> bool:
    """A share of the usual dose, or another interval, means nothing without the usual dose."""
    return not adjustment.figures and (has_wording(adjustment.text, "share") or adjustment.has("interval"))


class Advice:
    """For one patient, from one document."""

    def __init__(self, frame: Frame, fitting: Fitting) -> None:
        self.frame, self.fitting = frame, fitting
        self._patient, self._monograph = fitting.patient, fitting.monograph
        self.entity = fitting.monograph.book.entry.entity
        self.excerpts = Excerpts(fitting.monograph)
        self._findings = Findings("regimens")

    @cached_property
    def selector(self) -> Selector:
        return Selector(self.fitting)

    @cached_property
    def _quoting(self) -> Quoting:
        return Quoting(self.fitting, self.selector.uses)

    @cached_property
    def prohibitions(self) -> list[Prohibition]:
        return prohibitions(self._with_history)

    @cached_property
    def _with_history(self) -> Fitting:
        patient = self._patient.with_history()
        return self.fitting if patient is self._patient else Fitting(patient, self._monograph)

    def obstacle(self, selection: Selection) -> Obstacle | None:
        """None once the asker has read it and gone on, to the usual dose or from there to a row."""
        if self.frame.chosen and self.frame.options:
            return None
        return Screening(self._with_history, self.selector, selection).obstacle(self.prohibitions)

    def is_about_them(self, passage: int) -> bool:
        """Whether it names something that the patient has or takes, and does not forbid it."""
        statements = self._monograph.by_passage.get(passage, [])
        told = self._patient.alongside | (self._patient.present - self._monograph.indication_words)
        named = any(self.fitting.matched(each.scope) & told for each in statements)
        return named and not self.forbidding("applies")

    def forbidding(self, *forces: Force) -> list[Statement]:
        return [each.statement for each in self.prohibitions if each.force in forces][:MAX_PROHIBITIONS]

    def _say(self, *keys: str) -> str:
        return ", ".join(say(key, self.frame.language) for key in keys)

    def _note(self, key: str, *, gap: bool = False, after: bool = False, **values: str) -> None:
        text = say(key, self.frame.language, entity=self.entity, **values)
        self._findings.notes.append(Note(key, {}, gap, text, after))

    def _who(self) -> str:
        said = [
            text
            for name, text in self._patient.said.items()
            if name in PEOPLE and text not in self._patient.unread
        ]
        return ", ".join(dict.fromkeys(said)) or self._say("this_patient")

    def _show_regimen(self, regimen: Statement, role: Role) -> None:
        followers = self._quoting.followers(regimen)
        self.excerpts.add(role, self._quoting.sentence(regimen))
        self.excerpts.add(
            "limits", [*self._quoting.limits_of(regimen), *self._quoting.schedule_beside(regimen)]
        )
        self.excerpts.add(
            "limits",
            [each for each in followers if each.dose or each.has("interval") or each.has("time")][:MAX_NOTES],
        )

    def _rows(self, regimens: list[Statement]) -> dict[Statement, Row]:
        quotes = self._quoting.quotes(regimens)
        first = list(quotes)
        labels = {each: label(each, first) or self._say("usual") for each in first}
        repeated = {text for text, count in Counter(map(str.lower, labels.values())).items() if count > 1}
        rows: dict[Statement, Row] = {}
        for number, (each, text) in enumerate(labels.items(), 1):
            reply = f"{text}: {each.dose.said}" if text.lower() in repeated and each.dose else text
            is_taken = any(row.reply.lower() == reply.lower() for row in rows.values())
            rows[each] = Row(
                self.excerpts.run(quotes[each]), text, f"{reply} ({number})" if is_taken else reply
            )
        return rows

    def _show_several(self, regimens: list[Statement]) -> None:
        shown = regimens[:MAX_ROWS]
        self.excerpts.add(
            "answer", (each for quote in self._quoting.quotes(shown).values() for each in quote)
        )
        self._findings.rows = list(self._rows(shown).values())
        if self._patient.is_described and len(self._findings.rows) > 1:
            self._note("several")
        self._findings.columns = [self._say("scope_column"), self._say("dose_column")]
        for regimen in shown:
            self.excerpts.add(
                "limits", [*self._quoting.limits_of(regimen), *self._quoting.schedule_beside(regimen)]
            )
        self.excerpts.add("rest", regimens[MAX_ROWS:])

    def _show_one(self, regimen: Statement) -> None:
        self._show_regimen(regimen, "answer")
        if regimen.kind == "as_adult":
            adult = Selector(Fitting(self._patient.as_adult(), self._monograph)).select()
            self.excerpts.add("answer" if adult.outcome == "one" else "limits", adult.regimens[:MAX_NOTES])
        if doubts := [
            each.said
            for each in self.fitting.doubts(regimen)
            if each.dimensions <= PEOPLE | {"severity", "aim"}
        ]:
            self._note("only_for", said=quoted(doubts))

    def _point_to_tables(self, regimens: list[Statement], *, gap: bool) -> bool:
        tables = self.selector.tables.in_scope(regimens)
        for table in tables[:2]:
            self._findings.point_to(Pick(self._monograph.book, table.passage), gap=gap)
        return bool(tables)

    def _on_their_age(self) -> list[Statement]:
        """What the source says for this age in place of a dose, or else which ages it is for."""
        passages = self._monograph.book.passages
        named = (
            each
            for each in self._quoting.possible
            if "age" in dimensions_of(each.scope)
            and each.kind in ("note", "limit", "forbids")
            and not each.head
        )
        fitting = [
            each
            for each in named
            if self.fitting.of(each) is Fit.FITS
            and not each.dose
            and not passages[each.passage].text.endswith(":")
        ]
        fitting.sort(
            key=lambda each: (
                not has_figures(each.scope, ["age"]),
                not each.limits,
                "age" not in dimensions_of(each.own),
            )
        )
        stated = [each for each in self._monograph.indications if has_figures(each.own, ["age"])]
        bands = (
            each.condition_on("age") for each in self._monograph.regimens if has_figures(each.own, ["age"])
        )
        return fitting[:2] or stated[:1] or list(islice(filter(None, bands), 1))

    def _directions(self) -> list[Statement]:
        """How often to give it by the route that was asked for, where that has no amount: an ointment's."""
        asked = self._patient.choices.get("route", frozenset())
        return [
            each
            for each in self._quoting.possible
            if each.kind == "note"
            and each.has("interval")
            and not each.head
            and not self._patient.is_described
            and asked & values_of(each.scope, "route")
        ][:MAX_NOTES]

    def _is_surely_another_use(self) -> bool:
        uses, tables = self.selector.uses, [each for each in self._monograph.dosage if each.kind == "table"]
        return (uses.is_off_label or not self.selector.tables.in_scope([])) and not any(
            map(uses.is_named_in, tables)
        )

    def _decline(self, selection: Selection) -> None:
        patient, monograph, uses = self._patient, self._monograph, self.selector.uses
        bans = (
            each
            for each in self.forbidding("conditional")
            if self.fitting.stated(each.scope) and not uses.is_for_another(each, [])
        )
        self.excerpts.add("answer", [*self.forbidding("may_apply"), *bans][:MAX_PROHIBITIONS])
        if not self.forbidding("may_apply") and (directions := self._directions()):
            self.excerpts.add("answer", directions)
            return
        self._findings.declines = True
        if selection.outcome == "other_route":
            self.excerpts.add(
                "answer", islice((e for e in monograph.dosage if e.has("route") and not e.figures), 1)
            )
            self._note("other_route", gap=True, said=patient.said.get("route", ""))
        elif selection.outcome == "other_use" and self._is_surely_another_use():
            self.excerpts.add("answer", monograph.indications[:2])
            self._note("other_use", gap=True, said=quoted([" ".join(patient.words.values())]))
        else:
            self.excerpts.add("answer", self._on_their_age() if patient.is_child else [])
            self._find_none()

    def _find_none(self) -> None:
        if self._point_to_tables([], gap=True):
            self._findings.reason = "quarantined"
            return
        # Its heading may have been misread, so any table may still hold the dose.
        for table in islice((each for each in self._monograph.dosage if each.kind == "table"), 1):
            self._findings.point_to(Pick(self._monograph.book, table.passage), gap=True)
        patient = self._patient
        said = [
            self._who(),
            *patient.phrases(list(patient.words)),
            *map(patient.said.get, ("route", "phase")),
        ]
        self._note("other_patient", gap=True, said=", ".join(filter(None, said)))

    def _adjust(self, selection: Selection) -> None:
        self.excerpts.add("answer", selection.adjustments[:1])
        self.excerpts.add("limits", selection.adjustments[1 : MAX_NOTES + 1])
        if selection.adjustments[0].kind != "unchanged":
            self._note("adjusted", gap=True, said=self._say(*self.selector.impairments))
        if not self._point_to_tables(selection.regimens, gap=True) and _is_relative(selection.adjustments[0]):
            self.excerpts.add("rest", selection.regimens[:MAX_NOTES])

    def _calculate(self, case: Case) -> None:
        if self._patient.weight is None or not any(each.is_by_weight for each in case.selection.regimens):
            return
        try:
            calculated = calculate(case, self.frame.language)
        except Withheld as withheld:
            said = self._say(withheld.said) if withheld.why == "organs" else withheld.said
            # Whoever multiplies the rate out must first know that it may pass a limit.
            self._note(
                "withheld",
                after=withheld.why not in _OF_A_LIMIT,
                why=say(f"why_{withheld.why}", self.frame.language, said=said),
            )
            self.excerpts.add("limits", filter(None, [withheld.shown]))
            return
        self.excerpts.add("limits", calculated.premises)
        self._findings.calculation = Calculation(
            calculated.text, list(map(self.excerpts.pick, calculated.premises))
        )
        self._note("check", after=True)

    def _names_children(self, regimen: Statement) -> bool:
        """In its own scope, or in the indication that it is for."""
        is_banded = bool(dimensions_of(regimen.scope) & {"age", "weight", "gestation"})
        return is_banded or any("age" in dimensions_of(each.scope) for each in self._monograph.indicated)

    def _note_assumptions(self, selection: Selection) -> None:
        """What was not mentioned counted as absent. What was mentioned may have no dose of its own."""
        impaired = self.selector.impairments
        changes = [
            each
            for each in self._monograph.dosage
            if each.kind in ("dose", "table", "limit") or each.has("step")
        ]
        changes = [each for each in changes if not each.has("unchanged") and not self.fitting.of(each)]
        unsaid = [
            name for name in _ASSUMED_ABSENT if name not in impaired and name not in self._patient.spans
        ]
        self.excerpts.add("limits", self._quoting.bans(unsaid, selection.regimens)[:MAX_PROHIBITIONS])
        if others := [name for name in unsaid if any(is_for(each, [name]) for each in changes)]:
            self._note("others", after=True, said=self._say(*others))
        if self._patient.is_child and not self._names_children(selection.regimens[0]):
            self._note("ageless")
        shown = (*selection.regimens, *selection.adjustments)
        if missing := unprovided(impaired, shown):
            self._note("not_specific", gap=True, said=self._say(*missing))

    def _chosen(self, selection: Selection) -> Selection | None:
        rows = self._rows(selection.regimens[:MAX_ROWS]) if self.frame.chosen else {}
        chosen = [each for each, row in rows.items() if row.reply == self.frame.chosen]
        return (
            replace(selection, outcome="one", regimens=chosen[:1], later=[], presumed=False)
            if chosen
            else None
        )

    def _settles(self, adjustment: Statement) -> bool:
        """A limit, or "no adjustment is needed" where that is surely for this patient."""
        is_sure = self.fitting.of(adjustment) is Fit.FITS
        return adjustment.kind == "limit" or (adjustment.kind == "unchanged" and is_sure)

    def _show_regimens(self, selection: Selection) -> None:
        maxima = self.selector.maxima(selection.regimens)[:MAX_NOTES] if self._patient.wants_limit else []
        has_its_own = any(is_for(each, self.selector.impairments) for each in selection.regimens)
        # "No adjustment is needed" would deny a dose that is for this very impairment.
        adjustments = (each for each in selection.adjustments if not has_its_own or each.kind != "unchanged")
        changes = [*filter(self._settles, adjustments), *selection.provisos.changes]
        self.excerpts.add("answer", changes[:2])
        self.excerpts.omit(lambda each: self.selector.is_overruled(each, changes))
        if maxima:
            self.excerpts.add("answer", maxima)
            for regimen in selection.regimens[:MAX_NOTES]:
                self._show_regimen(regimen, "limits")
        elif selection.outcome == "one":
            self._show_one(selection.regimens[0])
        else:
            self._show_several(selection.regimens)
        notes = (each for each in selection.adjustments if each.kind != "unchanged")
        rules = selection.provisos
        self.excerpts.add(
            "limits", [*rules.unread[:2], *rules.remarks[:2], *selection.later[:MAX_NOTES], *islice(notes, 2)]
        )

    def _advise(self, selection: Selection, exact: bool) -> None:
        chosen = self._chosen(selection)
        selection = chosen or selection
        self.excerpts.add("answer", [] if self.frame.chosen else self.forbidding("may_apply"))
        self._show_regimens(selection)
        screening = Screening(self._with_history, self.selector, selection)
        self._calculate(
            Case(self.fitting, self.selector, selection, screening, self.prohibitions, bool(chosen), exact)
        )
        self.excerpts.add(
            "limits", self.forbidding("may_apply", "conditional") if self._patient.is_described else []
        )
        self._point_to_tables(selection.regimens, gap=bool(self.selector.impairments))
        self._note_assumptions(selection)
        if any(
            not self._monograph.book.passages[each.passage].is_sure for each in selection.regimens[:MAX_ROWS]
        ):
            self._note("layout", after=True)
        # Words can miss a contraindication, so they come with every dose for a described patient.
        if self._patient.is_described:
            listed = self._monograph.contraindications
            self.excerpts.add("limits", (each for each in listed if not permits(each.text, self._monograph)))
        self.excerpts.add("rest", self._going_on(selection.regimens[:MAX_ROWS]))

    def _may_have_a_dose(self, selection: Selection) -> bool:
        """Directions without an amount, as an ointment's, count too."""
        directions = selection.outcome == "no_regimens" and not self.selector.tables.in_scope([])
        return directions or bool(selection.regimens) or any(each.figures for each in selection.adjustments)

    def _hold(self, obstacle: Obstacle) -> None:
        """No usual dose is given until the asker has ruled out what the source may say against it."""
        self.excerpts.add("answer", filterfalse(self.selector.is_for_others, obstacle.statements))
        if obstacle.facts:
            listed = [
                each for each in self._monograph.contraindications if not has_wording(each.text, "nothing")
            ]
            listed.sort(key=lambda each: each.has("allergy"))
            self.excerpts.add("limits" if self.excerpts else "answer", listed)
        said = ", ".join(filter(None, [quoted(obstacle.facts), self._say(*obstacle.states)]))
        self._note("held" if said else "may_be_forbidden", gap=True, said=said)
        if obstacle.states or any(each.kind == "table" for each in obstacle.statements):
            self._point_to_tables([], gap=False)
        self._findings.declines, self._findings.replies = True, [self._say("go_on")]

    def _going_on(self, regimens: list[Statement]) -> Iterable[Statement]:
        return (each for regimen in regimens for each in self._quoting.followers(regimen)[: 2 * MAX_NOTES])

    def dose(self, selection: Selection, *, exact: bool) -> Findings:
        """`exact` is false where the document may describe another product than the one asked about."""
        findings = self._findings
        if forbidding := self.forbidding("applies"):
            self.excerpts.add("answer", forbidding)
            self._note("forbidden", gap=True)
            findings.declines = True
        elif self._may_have_a_dose(selection) and (obstacle := self.obstacle(selection)):
            self._hold(obstacle)
        elif selection.outcome == "adjusted":
            self.excerpts.add("answer", self.forbidding("may_apply"))
            self._adjust(selection)
        elif selection.regimens:
            self._advise(selection, exact)
        else:
            self._decline(selection)
        if not self._monograph.book.scoped and not any(note.key == "withheld" for note in findings.notes):
            self._note("unscoped", after=True)
        findings.roles = self.excerpts.picks({row.pick for row in findings.rows})
        findings.picks = list(findings.roles)
        findings.audience = self._who() if self._patient.is_described else ""
        return findings
