"""The plan that lays claims out, and the answers that need no evidence."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from assay.ask.answer.wording import say
from assay.ask.answers import (
    Answer,
    Claim,
    Decision,
    Frame,
    Group,
    Plan,
    Reason,
    RegimenRow,
    Regimens,
    Role,
)
from assay.ask.documents import CELL_BREAK, Entry
from assay.ask.profile import Profile
from assay.ask.query.names import full_name
from assay.ask.query.snapshot import Snapshot
from assay.ask.retrieve.findings import Findings, Pick
from assay.ask.retrieve.qualifiers import asked

MAX_CLARIFICATIONS = 2
MAX_LISTED = 50

_GAP_REASONS: dict[str, Reason] = {
    "goes_on": "incomplete_answer",
    "sought_some": "incomplete_answer",
    "table": "quarantined",
    "table_on_page": "quarantined",
}


class Shown(NamedTuple):
    """A claim, and the evidence that it restates or was calculated from."""

    claim: Claim
    pick: Pick
    role: Role


def _plan(frame: Frame, lead: str, **parts: object) -> Plan:
    labels = {"evidence_label": say("evidence", frame.language), "more_label": say("more", frame.language)}
    return Plan.model_validate({"language": frame.language, "lead": lead} | labels | parts)


def _catalogue(frame: Frame, snapshot: Snapshot) -> Answer:
    names = sorted({entry.entity for entry in snapshot.entries.values()}, key=str.casefold)
    key = "catalogue" if len(names) <= MAX_LISTED else "catalogue_some"
    lead = say(key, frame.language, count=str(len(names)))
    return Answer(decision="answer", frame=frame, plan=_plan(frame, lead, entities=names[:MAX_LISTED]))


def _history(frame: Frame) -> Answer:
    names, language = [mention.entities[0] for mention in frame.earlier], frame.language
    questions = "; ".join(f"“{question}”" for question in frame.questions)
    parts = [say("history" if questions else "no_history", language, questions=questions)]
    if frame.entities:
        parts.append(say("current", language, names=", ".join(frame.entities)))
    return Answer(decision="answer", frame=frame, plan=_plan(frame, " ".join(parts), entities=names))


def _which(frame: Frame, profile: Profile) -> Answer:
    name = ", ".join(frame.unknown)
    named = all(name.lower() in candidate.lower() for candidate in frame.candidates)
    key = (
        "which"
        if not frame.candidates or not frame.unknown
        else "which_of"
        if profile.naming.descriptive or (named and len(frame.candidates) > 1)
        else "did_you_mean"
    )
    if frame.candidates and frame.unknown and frame.unknown[0].split()[0] in frame.topics:
        key = "still_about"
    lead = say(key, frame.language, name=name, noun=profile.naming.noun.get(frame.language, ""))
    return Answer(
        decision="clarify",
        reason="unknown_entity" if key == "did_you_mean" else None,
        frame=frame.model_copy(
            update={"clarifications": frame.clarifications + 1, "options": frame.candidates}
        ),
        plan=_plan(frame, lead, quick_replies=frame.candidates),
    )


def _unknown(frame: Frame, profile: Profile) -> Answer:
    noun = profile.naming.noun.get(frame.language, "")
    lead = say(
        "unknown" if frame.unknown else "unnamed", frame.language, name=", ".join(frame.unknown), noun=noun
    )
    ended = frame.model_copy(update={"candidates": []})
    return Answer(decision="abstain", reason="unknown_entity", frame=ended, plan=_plan(frame, lead))


def without_evidence(frame: Frame, snapshot: Snapshot) -> Answer | None:
    """Talk about the library, or a question whose subject has to be asked for or is not in it."""
    if frame.turn_type in ("greeting", "thanks", "about"):
        decision: Decision = "clarify" if frame.turn_type == "greeting" else "answer"
        return Answer(decision=decision, frame=frame, plan=_plan(frame, say(frame.turn_type, frame.language)))
    if not snapshot.entries:
        return Answer(
            decision="abstain",
            reason="not_in_source",
            frame=frame,
            plan=_plan(frame, say("empty", frame.language)),
        )
    if frame.turn_type == "history":
        return _history(frame)
    if frame.turn_type == "catalogue":
        return _catalogue(frame, snapshot)
    profile = snapshot.profiles[frame.profile]
    # "What is cortisol?" asks about something that the library lacks, not for any text with the word in it.
    searchable = frame.topics and (profile.naming.common or (len(frame.topics) > 2 and not frame.facets))
    if frame.mentions or frame.seeks_entities or (searchable and not frame.unknown):
        return None
    unnamed = not frame.unknown and (frame.facets or not frame.topics)
    asks_back = frame.clarifications < MAX_CLARIFICATIONS and (frame.candidates or unnamed)
    answer = (_which if asks_back else _unknown)(frame, profile)
    answer.plan.lead = f"{profile.referral_for(frame.event, frame.language)} {answer.plan.lead}".lstrip()
    return answer


def product(entry: Entry, profile: Profile, frame: Frame, quoted: Iterable[Pick] = ()) -> str:
    """The product and its form. A brand is named only when it is the document's one brand."""
    if entry.product:
        return entry.product
    stem = entry.entity.lower()[:5]
    brands = [alias for alias in entry.aliases if stem not in alias.lower() and profile.naming.suffixes]
    # A monograph may cover more routes than its usual one, which must not then stand over another's dose.
    picks = list(quoted)
    spoken = {q for pick in picks for q in pick.passage.qualifiers}
    routes = {q for q in (*spoken, *entry.qualifiers, *asked(frame, "route")) if q.startswith("route")}
    one_route = (
        len(routes) == 1
        and any(routes <= {*pick.passage.qualifiers} for pick in picks[:1])
        and not any(q.startswith("form") for q in spoken - set(entry.qualifiers))
    )
    ways = [
        profile.label(q, frame.language)
        for q in entry.qualifiers
        if (q.startswith("route") and one_route) or q.endswith("release")
    ]
    details = ", ".join([*(brands if len(brands) == 1 else []), *(ways if len(ways) < 3 else [])])
    return f"{full_name(entry, profile)} ({details})" if details else full_name(entry, profile)


def _verdict(findings: Findings, trouble: Reason | None) -> tuple[Decision, Reason | None]:
    if findings.replies:
        return "clarify", None
    if findings.declines:
        return "abstain", findings.reason or "not_in_source"
    gaps = [note for note in findings.notes if note.gap]
    reason = trouble or findings.reason or (_GAP_REASONS.get(gaps[0].key, "not_in_source") if gaps else None)
    return "conflict" if findings.conflicts else "partial" if gaps else "answer", reason


def _origin(shown: Sequence[Shown], frame: Frame) -> str:
    first = shown[0].claim.citations[0]
    page, where = first.printed_page or first.page, f"{first.source}, “{first.section}”"
    return say("on_page", frame.language, where=where, page=str(page)) if page else where


def _remarks(frame: Frame, shown: Sequence[Shown]) -> list[tuple[bool, str]]:
    """On how a request about the last answer was met. Each says whether it follows the claims."""
    if frame.turn_type == "language" and any(each.pick.book.language != frame.language for each in shown):
        return [(False, say("untranslated", frame.language))]
    return [(True, say("shortened", frame.language))] if frame.brief and shown else []


def _lead(
    frame: Frame, findings: Findings, shown: Sequence[Shown], decision: Decision, profile: Profile
) -> str:
    entries = dict.fromkeys(each.pick.book.entry for each in shown)
    quoted = [each.pick for each in shown]
    products = "; ".join(dict.fromkeys(product(entry, profile, frame, quoted) for entry in entries))
    if findings.audience:
        products = say("audience", frame.language, products=products, audience=findings.audience)
    if frame.turn_type == "source":
        return say("lead_source", frame.language, products=products, places=_origin(shown, frame))
    key = (
        "lead_sought"
        if frame.seeks_entities
        else f"lead_{decision}"
        if decision in ("conflict", "partial")
        else "lead"
    )
    return say(key, frame.language, products=products)


def _regimens(findings: Findings, shown: Sequence[Shown]) -> Regimens | None:
    places = {each.pick: index for index, each in enumerate(shown)}
    rows = [
        RegimenRow(scope=row.scope, claim=places[row.pick], reply=row.reply)
        for row in findings.rows
        if row.pick in places
    ]
    return Regimens(columns=findings.columns, rows=rows) if len(rows) > 1 else None


def _other_questions(frame: Frame, findings: Findings, profile: Profile) -> list[str]:
    """Where the asker can read for themselves what a search did not find."""
    if len(frame.mentions) != 1 or not findings.books:
        return []
    offered = (name for name in profile.offered if name in findings.books[0].facets)
    return [f"{frame.mentions[0].said}: {profile.label(name, frame.language)}" for name in offered]


def compose(
    frame: Frame, findings: Findings, shown: Sequence[Shown], profile: Profile, trouble: Reason | None = None
) -> Answer:
    """`trouble` is what went wrong with the model, which never changes what the source is said to hold."""
    language, regimens = frame.language, _regimens(findings, shown)
    options = [row.reply for row in regimens.rows] if regimens else findings.replies
    frame = frame.model_copy(
        update={"clarifications": 0, "options": options or (frame.options if frame.chosen else [])}
    )
    if frame.seeks_entities:
        frame.listed = list(dict.fromkeys(each.pick.book.entry.entity for each in shown))
    said = [
        (note.after, note.text or say(note.key, language, **note.values))
        for note in findings.notes
        if not (frame.brief and note.key == "goes_on")
    ]
    said += _remarks(frame, shown)
    see = [table.citation().model_copy(update={"quote": ""}) for table in dict.fromkeys(findings.tables)]
    if not shown:
        if findings.replies:
            plan = _plan(frame, " ".join(text for _, text in said), see=see, quick_replies=findings.replies)
            return Answer(decision="clarify", frame=frame, plan=plan)
        referral = "".join(note.text for note in findings.notes if note.key == "referral")
        replies = _other_questions(frame, findings, profile)
        limitation = " ".join(text for _, text in said if text != referral)
        lead = f"{referral} {say('abstain', language)}".lstrip()
        plan = _plan(frame, lead, limitation=limitation, see=see, quick_replies=replies)
        return Answer(decision="abstain", reason=findings.reason or "not_in_source", frame=frame, plan=plan)
    decision, reason = _verdict(findings, trouble)
    kinds = {each.claim.kind for each in shown}
    mixed = len({each.pick.book for each in shown}) > 1 or "written" in kinds
    plan = _plan(
        frame,
        _lead(frame, findings, shown, decision, profile),
        mode="inference" if "inferred" in kinds else "synthesis" if mixed else "direct",
        warnings=[text for after, text in said if not after],
        groups=_groups(shown, frame, profile),
        regimens=regimens,
        limitation=" ".join(
            [*(text for after, text in said if after), *([say(trouble, language)] if trouble else [])]
        ),
        see=see,
        quick_replies=findings.replies
        or [say("show_all", language)] * (findings.cut_short and not frame.exhaustive),
    )
    return Answer(
        decision=decision, reason=reason, frame=frame, claims=[each.claim for each in shown], plan=plan
    )


def admit_outage(answer: Answer, trouble: Reason) -> None:
    """Where the rules were unsure what was asked, the model might have known: the book is not to blame."""
    answer.plan.limitation = f"{answer.plan.limitation} {say('model_failed', answer.plan.language)}".strip()
    if answer.reason == "not_in_source" and (answer.frame.hinted or not answer.frame.facets):
        answer.reason = trouble


def _title(first: Shown, entries: set[Entry], frame: Frame, profile: Profile) -> str:
    entry = first.pick.book.entry
    section = say("calculation", frame.language) if first.claim.kind == "inferred" else first.pick.section
    if len(entries) == 1:
        return section
    one_each = len({each.entity for each in entries}) == len(entries)
    return f"{entry.entity if one_each else f'{product(entry, profile, frame)}, {entry.file}'}: {section}"


def _groups(shown: Sequence[Shown], frame: Frame, profile: Profile) -> list[Group]:
    entries = {each.pick.book.entry for each in shown}

    def place(index: int) -> tuple[Role, str, tuple[str, ...], str]:
        claim, pick, role = shown[index]
        kind = pick.passage.kind if claim.kind == "verbatim" and not pick.span else "text"
        context = tuple(each for each in claim.context if each != pick.section)
        return role, _title(shown[index], entries, frame, profile), context, kind

    groups: list[Group] = []
    for (role, title, context, kind), run in groupby(range(len(shown)), place):
        indexes = list(run)
        # A lead-in that was just shown as a claim is not shown again as context.
        if groups and groups[-1].role == role and shown[indexes[0] - 1].claim.text in context:
            context = context[-1:] if kind == "row" else ()
        tabled = kind == "row" and bool(context) and CELL_BREAK in context[-1]
        groups.append(
            Group(
                title=title,
                context=list(context),
                layout="table" if tabled else "prose" if kind == "text" else "list",
                warning=any(profile.facet(facet).warning for facet in shown[indexes[0]].pick.passage.facets),
                role=role,
                claims=indexes,
            )
        )
    return groups
