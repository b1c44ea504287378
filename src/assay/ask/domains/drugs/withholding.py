"""The reasons not to calculate a dose. Each rule can only withhold."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from assay.ask.domains.drugs.clauses import Statement, sentences
from assay.ask.domains.drugs.fit import Fit, Fitting
from assay.ask.domains.drugs.impairments import unprovided
from assay.ask.domains.drugs.lexicon import VAGUE_INJECTIONS, has_wording
from assay.ask.domains.drugs.limits import Withheld
from assay.ask.domains.drugs.mentions import MAY_BE_OBESE
from assay.ask.domains.drugs.patient import WORKING_AGE
from assay.ask.domains.drugs.prohibitions import Prohibition
from assay.ask.domains.drugs.scopes import Condition, Wording, dimensions_of, spans_of, values_of, words_of
from assay.ask.domains.drugs.screening import Screening
from assay.ask.domains.drugs.selection import Selection, Selector
from assay.ask.domains.drugs.topics import names_another_condition
from assay.ask.domains.drugs.wording import quoted

MAX_KILOGRAMS = 250


@dataclass(frozen=True)
class Case:
    """All that a calculation rests on."""

    fitting: Fitting
    selector: Selector
    selection: Selection
    screening: Screening
    prohibitions: list[Prohibition]
    chosen: bool  # the asker picked this regimen from a list, and so vouches for its conditions
    exact: bool  # the document describes the very product that was asked about

    @property
    def regimen(self) -> Statement:
        return self.selection.regimens[0]


def _lacks_scopes(case: Case) -> Withheld | None:
    monograph = case.fitting.monograph
    return None if monograph.book.scoped and monograph.is_whole else Withheld("unscoped")


def _is_another_product(case: Case) -> Withheld | None:
    return None if case.exact else Withheld("product")


def _layout_is_in_doubt(case: Case) -> Withheld | None:
    return Withheld("layout") if case.fitting.monograph.book.passages[case.regimen.passage].doubts else None


def _is_read(note: Statement, case: Case) -> bool:
    """It also stands in the text, as a limit or a ban, and is judged there."""
    same = (each for each in case.fitting.monograph.dosage if each.text == note.text)
    return any(each.kind == "limit" or (each.kind == "forbids" and each.own) for each in same)


def _is_for_another_route(note: Statement, case: Case) -> bool:
    ours = values_of(case.regimen.scope, "route")
    theirs = [
        token.value for token in note.tokens if token.kind == "route" and token.value not in VAGUE_INJECTIONS
    ]
    return bool(ours and theirs) and all(map(ours.isdisjoint, theirs))


def _has_a_footnote(case: Case) -> Withheld | None:
    monograph = case.fitting.monograph
    notes = [
        each.text for each in monograph.book.passages[case.regimen.passage].governors if each.role == "note"
    ]
    row = monograph.book.passages[case.regimen.passage].text
    for_them = (
        clause
        for note in notes
        if note[0].isalnum() or note[0] in case.regimen.text or note[0] not in row
        for clauses in sentences(0, note, monograph.reader)
        for clause in clauses
        if case.fitting.stated(clause.own)
        and not (_is_read(clause, case) or _is_for_another_route(clause, case))
        and not (clause.has("conditional") and names_another_condition(clause, case.fitting))
    )
    kinds = {token.kind for clause in for_them for token in clause.tokens}
    return Withheld("unread_limit") if kinds & {"dose", "limit", "forbids", "step", "ideal_weight"} else None


def _may_be_forbidden(case: Case) -> Withheld | None:
    warned = any(each.force != "conditional" for each in case.prohibitions)
    patient = case.fitting.patient
    return Withheld("prohibition") if warned or (patient.allergic and not patient.allergens) else None


def _was_held(case: Case) -> Withheld | None:
    """The asker went on past something that could not be ruled out."""
    obstacle = case.screening.obstacle([])
    return Withheld("question", quoted(obstacle.facts)) if obstacle and obstacle.facts else None


def _has_rivals(case: Case) -> Withheld | None:
    return Withheld("several") if case.selection.outcome != "one" else None


def is_implausible(case: Case) -> Withheld | None:
    patient = case.fitting.patient
    odd = not patient.age.overlaps(patient.age_by_weight) or not 0.3 < (patient.weight or 0) <= MAX_KILOGRAMS
    return Withheld("implausible") if odd else None


def _question_is_unread(case: Case) -> Withheld | None:
    patient, monograph, regimen = case.fitting.patient, case.fitting.monograph, case.regimen
    left = patient.words.keys() - patient.everyday - case.selector.uses.matched(regimen)
    # What the drug is for needs no place in the regimen, unless the dosage section has one for it elsewhere.
    left -= monograph.indication_words - monograph.deciding_words
    facts, uses = case.screening.facts, case.selector.uses
    left = {word for word in left if not (facts.is_incidental(word) or uses.is_the_only_use(word))}
    said = [
        *patient.unread,
        *(each for each in patient.proposed if each not in regimen.text),
        *(patient.words[word] for word in patient.words if word in left),
    ]
    graded = any("severity" in dimensions_of(each.scope) for each in case.fitting.possible(monograph.dosage))
    if patient.choices.get("severity") and "severity" not in dimensions_of(regimen.scope) and graded:
        said.append(patient.said["severity"])
    return Withheld("question", quoted(said)) if said else None


def _asks_otherwise(case: Case) -> Withheld | None:
    """For another phase, frequency or form than the regimen's, or for its limit."""
    patient, regimen, monograph = case.fitting.patient, case.regimen, case.fitting.monograph
    stepped = any(each.head is regimen and each.dose for each in monograph.dosage)
    phase = values_of(regimen.scope, "phase")
    later = (
        patient.asks("phase", "maintenance")
        and "maintenance" not in phase
        and (stepped or bool(phase) or bool(regimen.head))
    )
    first = patient.asks("phase", "initial") and phase == {"maintenance"}
    times = case.fitting.monograph.frequency(regimen)
    other_times = patient.frequency and times and not patient.frequency.overlaps(times)
    released = (
        patient.choices.get("form", frozenset()) - {"solid", "liquid"} - values_of(regimen.scope, "form")
    )
    other_form = any(f"form:{form}" not in monograph.book.entry.qualifiers for form in released)
    faster = patient.asks("speed", "rapid") and not has_wording(regimen.text, "rapid")
    differs = later or first or other_times or other_form or faster
    return Withheld("unsure") if differs or patient.wants_limit else None


def _only_describes(doubt: Condition, case: Case) -> bool:
    """Its words say how the dose is given, or are the rest of the name of the use that was asked about."""
    words, uses, monograph = words_of((doubt,)), case.selector.uses, case.fitting.monograph
    if (
        doubt.dimensions != {"words"}
        or doubt.mode != "plain"
        or not uses.is_general(replace(case.regimen, scope=(doubt,)))
    ):
        return False
    asked = uses.matched(case.regimen)
    alternatives = (each for atom in doubt.atoms if isinstance(atom, Wording) for each in atom.alternatives)
    if any(all(map(case.fitting.is_named, phrases)) for phrases in alternatives):
        return True
    named = (words_of(each.scope) for each in monograph.indicated if asked and asked <= uses.matched(each))
    is_another_use = not asked and uses.is_a_use(doubt)
    return (doubt.trailing and not is_another_use) or any(words - {"number"} <= its for its in named)


def _scope_is_unsettled(case: Case) -> Withheld | None:
    if case.chosen:
        return None
    if doubts := [each for each in case.fitting.doubts(case.regimen) if not _only_describes(each, case)]:
        return Withheld("condition", quoted([each.said for each in doubts]))
    return Withheld("unsure") if case.fitting.unstated(case.regimen) is not Fit.FITS else None


def _age_is_unsaid(case: Case) -> Withheld | None:
    """A weight alone does not show an adult, where the dose depends on age."""
    patient = case.fitting.patient
    is_unsaid = patient.age == WORKING_AGE and patient.said.keys().isdisjoint(("age", "sex", "kidney"))
    alike = (
        each for each in case.fitting.monograph.regimens if not case.selector.uses.is_for_another(each, [])
    )
    others = (span for each in alike for span in spans_of(each.scope, "age"))
    if is_unsaid and not case.chosen and not all(span.overlaps(WORKING_AGE) for span in others):
        return Withheld("age")
    return None


def _is_only_presumed(case: Case) -> Withheld | None:
    """That the question's words are not another regimen's does not make them this one's."""
    the_rest = (
        any(each.mode == "denied" for each in case.regimen.scope) or "other" in case.regimen.text.lower()
    )
    return Withheld("unsure") if case.selection.presumed and not the_rest and not case.chosen else None


def _organs_are_unprovided(case: Case) -> Withheld | None:
    unchanged = [each for each in case.selection.adjustments if each.kind == "unchanged"]
    missing = unprovided(case.selector.impairments, [case.regimen, *unchanged])
    return Withheld("organs", missing[0]) if missing else None


def _has_a_proviso(case: Case) -> Withheld | None:
    """A maximum is applied with the other limits."""
    provisos = case.selection.provisos
    rules = [each for each in (*provisos.bars, *provisos.changes) if each.kind != "limit"]
    return Withheld("age_rule", shown=rules[0]) if rules else None


def _has_an_unread_sentence(case: Case) -> Withheld | None:
    unread = case.selection.provisos.unread
    return Withheld("unread_limit", shown=unread[0]) if unread else None


def _is_not_plain(case: Case) -> Withheld | None:
    regimen, dose = case.regimen, case.regimen.dose
    assert dose
    if dose.amount.doubtful:
        return Withheld("ambiguous", dose.said)
    # A word right before the rate may be the name of another drug.
    before = regimen.tokens[dose.place - 1] if dose.place else None
    named = (
        before is not None
        and before.kind == "word"
        and regimen.text[before.end : dose.amount.start] == " "
        and before.value not in case.fitting.monograph.indication_words
    )
    return (
        Withheld("not_plain")
        if regimen.doubtful or dose.increment or regimen.has("report") or regimen.has("forbids") or named
        else None
    )


def _needs_ideal_weight(case: Case) -> Withheld | None:
    patient, monograph = case.fitting.patient, case.fitting.monograph
    is_heavy = "obese" in patient.words or (patient.weight or 0) >= MAY_BE_OBESE
    for statement in (
        *monograph.dosage,
        *(monograph.on_people(["weight"]) if is_heavy or monograph.is_short else ()),
    ):
        if statement.has("ideal_weight") and not statement.has("report"):
            for_obese = "obese" in words_of(statement.scope) or has_wording(statement.text, "obese")
            if is_heavy if for_obese else case.fitting.of(statement):
                return Withheld("ideal_weight", shown=statement)
    return None


def _table_is_unread(case: Case) -> Withheld | None:
    tables = case.selector.tables.in_scope([case.regimen])
    return Withheld("table", shown=tables[0]) if tables else None


RULES: tuple[Callable[[Case], Withheld | None], ...] = (
    _lacks_scopes,
    _is_another_product,
    _layout_is_in_doubt,
    _may_be_forbidden,
    _needs_ideal_weight,
    _was_held,
    _has_rivals,
    is_implausible,
    _question_is_unread,
    _asks_otherwise,
    _scope_is_unsettled,
    _age_is_unsaid,
    _is_only_presumed,
    _organs_are_unprovided,
    _has_a_proviso,
    _has_an_unread_sentence,
    _is_not_plain,
    _has_a_footnote,
    _table_is_unread,
)
