"""The fit stage for drugs: evidence is held to the patient, and a dose is chosen for them or refused."""

from dataclasses import replace
from functools import cache, reduce

from assay.ask.answers import Frame, Language
from assay.ask.domains.drugs.abbreviations import Glossary
from assay.ask.domains.drugs.advice import Advice
from assay.ask.domains.drugs.conditions import read_scope
from assay.ask.domains.drugs.fit import Fitting
from assay.ask.domains.drugs.impairments import with_kidneys_as_the_use, with_the_graft_apart
from assay.ask.domains.drugs.lexicon import Lexicon, has_wording, name_key, word_key
from assay.ask.domains.drugs.monograph import Monograph
from assay.ask.domains.drugs.patient import Patient
from assay.ask.domains.drugs.patient_history import patient_of
from assay.ask.domains.drugs.prohibitions import permits
from assay.ask.domains.drugs.reader import Reader
from assay.ask.domains.drugs.scopes import dimensions_of
from assay.ask.domains.drugs.selection import Selection
from assay.ask.domains.drugs.wording import say
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import Text
from assay.ask.profile import Profile
from assay.ask.query.snapshot import Book
from assay.ask.retrieve.caveats import OF_THE_PRODUCT
from assay.ask.retrieve.findings import Findings, Note, Pick

_DESCRIBING = ("pregnancy", "conception", "lactation", "populations")
_ABOUT_USE = ("contraindications", "precautions", "interactions", *_DESCRIBING)
_OTHER_PRODUCT = ("variant", "combination")


@cache
def _words_of(*phrases: str) -> frozenset[str]:
    return frozenset(word_key(word) for phrase in phrases for word in Text(phrase, "en").words)


class Dosing:
    """Safe to share among threads."""

    def __init__(self, profile: Profile) -> None:
        self._lexicon = Lexicon(profile)

    def dimensions(self, text: str, language: Language) -> frozenset[str]:
        """What a label speaks of. `words` is an indication, or anything else that has no dimension."""
        scope = read_scope(text, Reader(self._lexicon, language), heading=True)
        return frozenset(name for condition in scope for name in condition.dimensions)

    def has_amount(self, text: str) -> bool:
        return has_dose(text)

    def _monograph(self, book: Book) -> Monograph:
        if "monograph" not in book.readings:
            book.readings["monograph"] = Monograph(book, self._lexicon)
        monograph: Monograph = book.readings["monograph"]
        return monograph

    def patient(
        self, frame: Frame, names: frozenset[str] = frozenset(), glossary: Glossary | None = None
    ) -> Patient:
        reader = Reader(self._lexicon, frame.language, names, True, self._cues(frame), glossary or Glossary())
        return patient_of(frame, reader)

    def _cues(self, frame: Frame) -> frozenset[str]:
        """ "Side effects" is what the question asks, and no illness of the patient's."""
        asked = [] if frame.hinted or self._lexicon.profile.amounts in frame.facets else frame.facets
        facets = map(self._lexicon.profile.facet, asked)
        return frozenset(word for facet in facets if not facet.measured for word in _words_of(*facet.cues))

    def describe(self, frame: Frame) -> Frame:
        patient = self.patient(frame)
        return frame.model_copy(update={"age": patient.years, "weight": patient.weight})

    def _advice(self, frame: Frame, book: Book) -> Advice:
        monograph = self._monograph(book)
        named = {word for each in frame.mentions for word in Text(each.said, "en").words}
        if len(frame.mentions) > 1 and self._lexicon.profile.amounts in frame.facets:
            # Their doses are compared, and neither is taken with the other.
            return Advice(frame, Fitting(self.patient(frame, frozenset(map(name_key, named))), monograph))
        patient = self.patient(frame, monograph.reader.names, monograph.reader.glossary)
        if len(frame.mentions) > 1:
            names = frozenset(word for word, said in patient.words.items() if said in named)
            patient = replace(
                patient, alongside=patient.alongside | names, everyday=frozenset(patient.words) - names
            )
        patient = with_the_graft_apart(with_kidneys_as_the_use(patient, monograph), monograph)
        return Advice(frame, Fitting(patient, monograph))

    def fit(self, frame: Frame, findings: Findings) -> Findings:
        advices = [self._advice(frame, book) for book in findings.books]
        described = any(each.fitting.patient.is_described for each in advices)
        if advices and (described or not frame.exhaustive) and not findings.conflicts:
            doses = [
                self._dose(frame, findings, [each for each in advices if each.entity in mention.entities])
                for mention in frame.mentions
            ]
            if doses and None not in doses:
                return reduce(_side_by_side, filter(None, doses))
        for advice in advices:
            asks_dose = _asks_dose(frame, advice.fitting.patient, self._lexicon.profile)
            _hold_to_patient(findings, advice, asks_dose=asks_dose)
        if _asks_leave(frame, self._lexicon.profile, described=described):
            _forbidding_first(findings, advices)
            for advice in advices:
                _leave_permissions(findings, advice)
        return findings

    def _dose(self, frame: Frame, found: Findings, advices: list[Advice]) -> Findings | None:
        if not advices or not _asks_dose(frame, advices[0].fitting.patient, self._lexicon.profile):
            return None
        selections = [(advice, advice.selector.select()) for advice in advices]
        selections.sort(
            key=lambda pair: (
                not pair[0].forbidding("applies"),
                not pair[1].regimens,
                pair[1].outcome == "no_regimens",
            )
        )
        advice, selection = selections[0]
        if not _is_settled(advice, selection):
            return None
        doses = {
            tuple(each.dose.amount.value for each in other.regimens if each.dose)
            for _, other in selections
            if other.regimens
        }
        exact = (
            len(doses) < 2
            and len(frame.mentions) == 1
            and not any(note.key in _OTHER_PRODUCT and note.gap for note in found.notes)
        )
        findings = advice.dose(selection, exact=exact)
        findings.notes += [note for note in found.notes if note.key in OF_THE_PRODUCT]
        findings.is_settled = {"permission", "whether"}.isdisjoint(frame.wanted)
        if advice.fitting.patient.is_described:
            findings.misleading[advice.fitting.monograph.book] = _excluded_rows(advice.fitting).__contains__
        if findings.picks:
            _add_rest(findings, found, advice)
            _leave_permissions(findings, advice)
        findings.books, findings.choices = (
            found.books,
            [choice for choice in found.choices if not choice.taken],
        )
        shown = {pick[:2] for pick in findings.picks}
        for pick in findings.picks:
            findings.record(pick, 1.0, True, "it is for this question's patient")
        for pick in (pick for pick in found.picks if pick[:2] not in shown):
            findings.record(pick, 0.0, False, "it is not for this question's patient")
        return findings


def _excluded_rows(fitting: Fitting) -> set[str]:
    """ "Over 80 mL/min: no change" has no amount, and is still for somebody else."""
    passages = fitting.monograph.book.passages
    rows = (each for each in fitting.monograph.by_passage.items() if passages[each[0]].cells)
    return {passages[number].text for number, statements in rows if not fitting.possible(statements)}


def _asks_dose(frame: Frame, patient: Patient, profile: Profile) -> bool:
    """ "Paracetamol for a child of 20 kg" asks for one too."""
    if frame.event:
        return False
    sized = patient.weight is not None or patient.years is not None
    # "The dose in pregnancy" asks one thing.
    facets = [facet for facet in frame.facets if facet not in _DESCRIBING]
    if sized and profile.amounts in facets and {*facets} <= {profile.amounts, *_ABOUT_USE}:
        return True
    if facets and not frame.hinted:
        measured = all(profile.facet(facet).measured for facet in facets)
        return measured and (profile.amounts in facets or sized or "kidney" in patient.spans)
    # "Naproxen for gout in an adult"
    asks_otherwise = set(frame.wanted) - {"figure"} and patient.words.keys() - patient.everyday
    grouped = not asks_otherwise and bool(
        {"age", "kidney", "liver"} & patient.spans.keys() or patient.choices.get("dialysis")
    )
    if asks_otherwise and frame.depends_on_previous_turn and frame.topics and not frame.facets:
        return False  # "Will it make him sleepy?"
    weighed = patient.weight is not None and not frame.depends_on_previous_turn
    return (
        profile.amounts in facets
        or weighed
        or (not frame.facets and (sized or grouped))
        or (sized and ("route" in patient.choices or any(profile.facet(facet).measured for facet in facets)))
    )


def _is_settled(advice: Advice, selection: Selection) -> bool:
    """If not, the question is about something else in the dosage section, and its words are searched for."""
    patient = advice.fitting.patient
    is_guessed = advice.frame.hinted and not patient.is_described and not patient.treated
    if not is_guessed and (advice.forbidding("applies", "may_apply") or advice.obstacle(selection)):
        return True
    if not patient.is_described and has_wording(advice.frame.standalone_query, "reduction"):
        return False
    if selection.outcome == "no_regimens":
        return patient.is_described and bool(advice.selector.tables.in_scope([]))
    if selection.outcome == "other_patient":
        asked = patient.choices.get("route", frozenset())
        if not patient.is_described and asked & advice.fitting.monograph.routes:
            return False
        return patient.is_described or bool(patient.alongside) or "aim" in patient.choices
    if selection.outcome == "other_use":
        is_tabled = any(map(advice.selector.uses.is_named_in, advice.selector.tables.in_scope([])))
        return bool(patient.treated) or patient.is_described or is_tabled
    return (
        patient.is_described
        or not patient.words
        or selection.outcome == "other_route"
        or any(map(advice.selector.uses.matched, selection.regimens))
        or (not advice.frame.hinted and patient.words.keys() <= advice.fitting.monograph.indication_words)
    )


def _side_by_side(first: Findings, second: Findings) -> Findings:
    """The doses of two drugs that are compared: the lead of each, and then the rest."""
    for each in (first, second):
        each.roles = {
            pick: role if pick == each.picks[0] or role == "rest" else "limits"
            for pick, role in each.roles.items()
        }
    roles = dict(
        sorted(
            (first.roles | second.roles).items(), key=lambda item: ("answer", "limits", "rest").index(item[1])
        )
    )
    notes = [*first.notes, *(note for note in second.notes if note not in first.notes)]
    declines, choices = first.declines and second.declines, [*first.choices, *second.choices]
    return replace(
        first,
        picks=list(roles),
        roles=roles,
        notes=notes,
        choices=choices,
        rows=[],
        calculation=None,
        declines=declines,
    )


def _is_for_others(pick: Pick, advice: Advice, selection: Selection) -> bool:
    statements = advice.fitting.monograph.by_passage.get(pick.number, [])
    if not statements or advice.fitting.possible(statements) != statements:
        return True
    if advice.fitting.patient.is_child and not all("age" in dimensions_of(each.scope) for each in statements):
        return not any(each.regimen in selection.regimens for each in statements)
    regimens = [each.regimen for each in statements if each.regimen.kind == "dose"]
    return (selection.outcome == "adjusted" and bool(regimens)) or any(
        each not in (*selection.regimens, *selection.later) for each in regimens
    )


def _hold_to_patient(findings: Findings, advice: Advice, *, asks_dose: bool) -> None:
    """A search finds doses too, and they pass the same tests as one that is chosen."""
    patient, monograph = advice.fitting.patient, advice.fitting.monograph
    is_open = not advice.frame.facets or advice.frame.hinted
    if not (
        patient.is_described
        or patient.allergens
        or (asks_dose and patient.facts)
        or (is_open and patient.unread)
    ):
        return
    dosed = [pick for pick in findings.picks if pick.book is monograph.book and has_dose(pick.text)]
    directed = [pick for pick in dosed if pick.number in monograph.dosage_passages]
    # A figure from elsewhere, such as a study's or an antidote's, would be taken for this patient's dose.
    left = [pick for pick in dosed if asks_dose and patient.is_described and pick not in directed]
    if asks_dose and patient.is_described:
        findings.misleading[monograph.book] = has_dose
    if directed:
        selection = advice.selector.select()
        barred = advice.forbidding("applies") or advice.obstacle(selection)
        named = [pick for pick in directed if barred and not advice.is_about_them(pick.number)]
        others = (
            pick for pick in directed if patient.is_described and _is_for_others(pick, advice, selection)
        )
        left += dict.fromkeys([*named, *others])
    for pick in left:
        findings.leave(pick, "its dose is not for this patient")
    findings.conflicts = [pair for pair in findings.conflicts if {*pair}.isdisjoint(left)]


def _asks_leave(frame: Frame, profile: Profile, *, described: bool) -> bool:
    """Whether somebody may have the drug, and not what it does, how it is stored or what it looks like."""
    about_use = any(facet in _ABOUT_USE or profile.facet(facet).measured for facet in frame.facets)
    asks = described or "permission" in frame.wanted or profile.amounts in frame.facets
    return asks and (about_use or frame.hinted or not frame.facets)


def _with_its_advice(pick: Pick) -> Pick:
    """ "Safety in pregnancy is not established" goes on to say what follows from that."""
    is_prose = pick.passage.kind == "text" and not has_dose(pick.passage.text)
    return Pick(pick.book, pick.number) if is_prose and set(pick.passage.facets) <= {*_DESCRIBING} else pick


def _forbidding_first(findings: Findings, advices: list[Advice]) -> None:
    first = [
        _with_its_advice(advice.excerpts.pick(each))
        for advice in advices
        for each in advice.forbidding("applies", "may_apply")
    ]
    if first:
        shown = {(pick.book, pick.number) for pick in first}
        # Under a contraindication, "children over 12 may take the adult dose" would read as permission.
        for monograph in (
            each.fitting.monograph for each in advices if each.forbidding("applies", "may_apply")
        ):
            shown |= {
                (monograph.book, each.passage)
                for each in monograph.dosage
                if each.has("as_adult") or each.dose
            }
        findings.picks = [
            *dict.fromkeys(first),
            *(pick for pick in findings.picks if (pick.book, pick.number) not in shown),
        ]
        findings.roles = dict.fromkeys(first, "answer")
        findings.notes = [note for note in findings.notes if note.key in OF_THE_PRODUCT]
        findings.reason = None
    # A fact that is told after a dose was given takes that dose back.
    frame = advices[0].frame if advices else None
    if frame and frame.depends_on_previous_turn and not frame.wanted and advices[0].forbidding("applies"):
        findings.notes.append(Note("forbidden", {}, gap=False, text=say("forbidden", frame.language)))


def _leave_permissions(findings: Findings, advice: Advice) -> None:
    """Whatever a sentence allows, in whichever section, it would read as an exception for this patient."""
    if not advice.forbidding("applies"):
        return
    monograph = advice.fitting.monograph
    findings.misleading[monograph.book] = lambda text: has_dose(text) or permits(text, monograph)
    for pick in [each for each in findings.picks if each.book is monograph.book]:
        if findings.roles.get(pick) != "answer" and permits(pick.text, monograph):
            findings.leave(pick, "it allows what is contraindicated for this patient")
            findings.roles.pop(pick, None)


def _add_rest(findings: Findings, found: Findings, advice: Advice) -> None:
    """Once the question says who or what for, the rest holds no dose: each that fits has been shown."""
    monograph, fitting, patient = advice.fitting.monograph, advice.fitting, advice.fitting.patient
    narrowed = findings.declines or patient.is_described or bool(patient.words or patient.choices)
    quoted = {pick[:2] for pick in findings.picks if narrowed or pick.span is None}
    parents = {pick.passage.parent for pick in findings.picks}

    def belongs(pick: Pick) -> bool:
        statements = monograph.by_passage.get(pick.number, []) if pick.book is monograph.book else []
        if findings.declines and pick.passage.parent not in parents:
            return False
        return not narrowed or (not has_dose(pick.text) and fitting.possible(statements) == statements)

    around = [
        Pick(pick.book, n)
        for pick in findings.picks[:1]
        for n in pick.book.parents[pick.passage.parent].passages
    ]
    for pick in dict.fromkeys([*found.picks, *around]):
        if pick[:2] not in quoted and pick.passage.kind != "quarantined" and belongs(pick):
            findings.picks.append(pick)
            findings.roles[pick] = "rest"
    if found.cut_short and not narrowed:
        findings.cut_short = True
        findings.notes += [note for note in found.notes if note.key == "goes_on"]
