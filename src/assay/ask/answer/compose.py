"""Claims and the plan that lays them out."""

from collections.abc import Sequence
from itertools import groupby

from assay.ask.answer.wording import say
from assay.ask.answers import Answer, Claim, Decision, Frame, Group, Plan, Reason
from assay.ask.documents import CELL_BREAK
from assay.ask.language.words import Text
from assay.ask.profile import Profile
from assay.ask.query.names import combination, full_name
from assay.ask.query.snapshot import Snapshot
from assay.ask.retrieve.findings import Findings, Pick

MAX_CLARIFICATIONS = 2

# Notes that start so come after the claims. Any other changes how they must be read, and comes before.
_LIMITATIONS = ("goes_on", "table", "no_facet", "no_rate", "check_sum", "sought", "nothing")
_OTHER_PRODUCT = ("brand", "variant", "other_route", "other_form", "several_products")
_GAP_REASONS: dict[str, Reason] = {
    "goes_on": "incomplete_answer",
    "sought_some": "incomplete_answer",
    "table": "quarantined",
    "table_on_page": "quarantined",
}


def context_of(pick: Pick, profile: Profile) -> list[str]:
    """A section's title is context too when it says who or what the text is for."""
    stated = profile.stated.every(Text(pick.section, pick.book.language))
    return [pick.section] * bool(stated) + list(pick.passage.context)


def verbatim(findings: Findings, frame: Frame, snapshot: Snapshot) -> list[Claim]:
    """Passages that disagree come first."""
    profile = snapshot.profiles[frame.profile]
    clashing = [pick for pair in findings.conflicts for pick in pair]
    picks = list(dict.fromkeys([*clashing, *findings.picks]))
    claims = [pick.claim(context_of(pick, profile)) for pick in picks]
    if picks and (listed := combination(picks[0].book.entry, profile)):
        claims[0].context.insert(0, listed)
    elif picks and any(note.key in _OTHER_PRODUCT for note in findings.notes):
        claims[0].context.insert(0, _product(snapshot, picks[0].book.entry.id, frame))
    return claims


def _plan(frame: Frame, lead: str, **parts: object) -> Plan:
    return Plan.model_validate(
        {"language": frame.language, "lead": lead, "evidence_label": say("evidence", frame.language)} | parts
    )


def without_evidence(frame: Frame, snapshot: Snapshot) -> Answer | None:
    """A greeting, or a question whose subject has to be asked for or is not in the library."""
    language = frame.language
    if frame.turn_type == "greeting":
        return Answer(decision="clarify", frame=frame, plan=_plan(frame, say("greeting", language)))
    if frame.profile not in snapshot.profiles:
        return Answer(
            decision="abstain", reason="not_in_source", frame=frame, plan=_plan(frame, say("empty", language))
        )
    profile = snapshot.profiles[frame.profile]
    # "What is cortisol?" asks about something that the library lacks, not for any text with the word in it.
    searchable = frame.topics and (profile.naming.common or (len(frame.topics) > 2 and not frame.facets))
    if frame.mentions or frame.seeks_entities or (searchable and not frame.unknown):
        return None
    noun, name = profile.naming.noun.get(language, ""), ", ".join(frame.unknown)
    if frame.clarifications < MAX_CLARIFICATIONS and (
        frame.candidates or (not frame.unknown and (frame.facets or not frame.topics))
    ):
        several = frame.candidates and (
            profile.naming.descriptive
            or all(name.lower() in candidate.lower() for candidate in frame.candidates)
        )
        key = "which_of" if several else "did_you_mean" if frame.candidates else "which"
        asked = frame.model_copy(update={"clarifications": frame.clarifications + 1})
        plan = _plan(frame, say(key, language, name=name, noun=noun), quick_replies=frame.candidates)
        return Answer(
            decision="clarify",
            reason="unknown_entity" if key == "did_you_mean" else None,
            frame=asked,
            plan=plan,
        )
    lead = say("unknown", language, name=name) if name else say("unnamed", language, noun=noun)
    ended = frame.model_copy(update={"candidates": []})
    return Answer(decision="abstain", reason="unknown_entity", frame=ended, plan=_plan(frame, lead))


def compose(
    frame: Frame,
    findings: Findings,
    claims: Sequence[Claim],
    snapshot: Snapshot,
    trouble: Reason | None = None,
) -> Answer:
    """`trouble` is what went wrong with the model, which never changes what the source is said to hold."""
    language, profile = frame.language, snapshot.profiles[frame.profile]
    frame = frame.model_copy(update={"clarifications": 0})
    said = [(note.key, say(note.key, language, **note.values)) for note in findings.notes]
    see = [table.citation().model_copy(update={"quote": ""}) for table in dict.fromkeys(findings.tables)]
    if not claims:
        plan = _plan(frame, say("abstain", language), limitation=" ".join(text for _, text in said), see=see)
        return Answer(decision="abstain", reason=findings.reason or "not_in_source", frame=frame, plan=plan)
    gaps = [note for note in findings.notes if note.gap]
    decision: Decision = "conflict" if findings.conflicts else "partial" if gaps else "answer"
    reason = trouble or findings.reason
    if findings.declines:
        decision, reason = "abstain", "not_in_source"
    if gaps and not reason:
        reason = _GAP_REASONS.get(gaps[0].key, "not_in_source")
    entries = [snapshot.entries[citation.document] for claim in claims for citation in claim.citations]
    products = "; ".join(dict.fromkeys(_product(snapshot, entry.id, frame) for entry in entries))
    key = (
        "lead_sought"
        if frame.seeks_entities
        else {"conflict": "lead_conflict", "partial": "lead_partial", "abstain": "lead_abstain"}.get(
            decision, "lead"
        )
    )
    limits = [text for name, text in said if name.startswith(_LIMITATIONS)] + (
        [say(trouble, language)] if trouble else []
    )
    kinds = {claim.kind for claim in claims}
    plan = _plan(
        frame,
        say(key, language, products=products),
        mode="inference"
        if "inferred" in kinds
        else "synthesis"
        if len(set(entries)) > 1 or "written" in kinds
        else "direct",
        warnings=[text for name, text in said if not name.startswith(_LIMITATIONS)],
        groups=_groups(claims, frame, snapshot, profile),
        limitation=" ".join(limits),
        see=see,
        quick_replies=[say("show_all", language)] * (findings.cut_short and not frame.exhaustive),
    )
    return Answer(decision=decision, reason=reason, frame=frame, claims=list(claims), plan=plan)


def admit_outage(answer: Answer, trouble: Reason) -> None:
    """Where the rules were unsure what was asked, the model might have known: the book is not to blame."""
    answer.plan.limitation = f"{answer.plan.limitation} {say('model_failed', answer.plan.language)}".strip()
    if answer.reason == "not_in_source" and (answer.frame.hinted or not answer.frame.facets):
        answer.reason = trouble


def _product(snapshot: Snapshot, document: str, frame: Frame) -> str:
    entry = snapshot.entries[document]
    if entry.product:
        return entry.product
    profile = snapshot.profiles[entry.profile]
    stem = entry.entity.lower()[:5]
    brands = [alias for alias in entry.aliases if stem not in alias.lower() and profile.naming.suffixes][:1]
    ways = [
        profile.label(q, frame.language)
        for q in entry.qualifiers
        if q.startswith("route") or q.endswith("release")
    ]
    details = ", ".join([*brands, *ways[:3]])
    return f"{full_name(entry)} ({details})" if details else full_name(entry)


def _groups(claims: Sequence[Claim], frame: Frame, snapshot: Snapshot, profile: Profile) -> list[Group]:
    documents = {citation.document for claim in claims for citation in claim.citations}
    entities = {snapshot.entries[document].entity for document in documents}

    def place(index: int) -> tuple[str, str, tuple[str, ...], str]:
        claim, citation = claims[index], claims[index].citations[0]
        passage = snapshot.book(citation.document).passages[citation.passage]
        if claim.kind == "inferred":
            return citation.document, say("calculation", frame.language), tuple(claim.context), "item"
        kind = passage.kind if claim.kind == "verbatim" else "text"
        return (
            citation.document,
            citation.section,
            tuple(c for c in claim.context if c != citation.section),
            kind,
        )

    groups: list[Group] = []
    for (document, section, context, kind), run in groupby(range(len(claims)), place):
        indexes, entry = list(run), snapshot.entries[document]
        # A lead-in that was just shown as a claim is not shown again as context.
        shown = {claims[index].text for index in range(max(0, indexes[0] - 40), indexes[0])}
        previous = groups[-1] if groups and claims[indexes[0] - 1].citations[0].document == document else None
        owner = (
            ""
            if len(documents) == 1
            else entry.entity
            if len(entities) == len(documents)
            else f"{_product(snapshot, document, frame)}, {entry.file}"
        )
        title = f"{owner}: {section}" if owner else section
        if previous and claims[indexes[0] - 1].text in context and claims[indexes[0] - 1].text in shown:
            context = ()
        facets = snapshot.book(document).passages[claims[indexes[0]].citations[0].passage].facets
        tabled = kind == "row" and bool(context) and CELL_BREAK in context[-1]
        groups.append(
            Group(
                title=title,
                context=list(context),
                layout="table" if tabled else "prose" if kind == "text" else "list",
                warning=any(profile.facet(facet).warning for facet in facets),
                claims=indexes,
            )
        )
    return groups
