"""Questions of the form "may I?". Whatever reads as a yes needs evidence on what was asked."""

import re
from dataclasses import replace

from assay.ask.answers import Frame, Role
from assay.ask.language import grammar
from assay.ask.language.words import Text
from assay.ask.profile import Profile
from assay.ask.query.snapshot import Book
from assay.ask.retrieve.caveats import Caveats
from assay.ask.retrieve.findings import Findings, Pick, in_order
from assay.ask.retrieve.matching import count_phrases
from assay.ask.retrieve.qualifiers import asked
from assay.ask.retrieve.repeats import without_repeats
from assay.ask.retrieve.surroundings import LIST, within

AGE_LIMITS = 2

_OLD_AGE = re.compile(r"\b[5-9]\d (?:years|tuổi)")
_AGE_LIMIT = re.compile(
    r"(?i)(?:under|below|over|than|age of|dưới|trên|từ|[<>≥]) ?\d+ ?"
    r"(?:years?|months? (?:of age|old)|(?:tháng )?tuổi)"
    r"|\d+ (?:years?|months?) (?:of age )?(?:and|or) (?:older|over|above)"
)
_AGE = re.compile(r"(?i)\d ?(?:years?|months?|tuổi|tháng)|p[a]?ediatric|child|trẻ")


def asks_permission(frame: Frame, profile: Profile) -> bool:
    """To use the subject at all, or with something else. "May I crush it?" has a facet of its own."""
    is_open = (
        frame.hinted or set(frame.facets) <= set(profile.overview) or profile.is_about_pairs(frame.facets)
    )
    return is_open and "permission" in frame.wanted


def asks_for_a_ruling(frame: Frame, profile: Profile) -> bool:
    """Whether to use it, in whatever words, and not when, how much, or what it does."""
    is_asked = frame.wanted or grammar.ASKING.every(Text(frame.standalone_query, frame.language))
    is_bare = not (is_asked or frame.facets)
    is_on_all_pairs = profile.is_about_pairs(frame.facets) and not frame.topics
    is_of_a_case = bool(frame.event) or any(profile.facet(name).circumstance for name in frame.facets)
    asks = is_bare or is_on_all_pairs or is_of_a_case or asks_permission(frame, profile)
    return asks and {"time", "figure"}.isdisjoint(frame.wanted)


def _offers(pick: Pick, profile: Profile) -> bool:
    """It gives directions, or says what the entity is for."""
    facets = pick.passage.facets
    objects = pick.forbids(profile) or pick.has_any(grammar.HALTING)
    return (profile.measures(facets) or not set(facets).isdisjoint(profile.overview)) and not objects


def reads_as_a_yes(pick: Pick, profile: Profile) -> bool:
    allows = pick.has_any((*grammar.PERMISSIONS, *grammar.REASSURING))
    return _offers(pick, profile) or (allows and not pick.forbids(profile))


def is_unfounded(lead: list[Pick], frame: Frame, caveats: Caveats, profile: Profile) -> bool:
    if lead and profile.amounts in frame.facets and lead[0].has_any(profile.limits):
        return False
    if not lead or caveats.is_beside_the_point(lead):
        return True
    # "BP 85/50" is not cleared by a sentence that only has "blood pressure".
    is_unweighed = any(map(str.isdigit, frame.topics)) and not lead[0].has_any(grammar.RULINGS)
    return _offers(lead[0], profile) and (is_unweighed or not caveats.is_on_topic(lead))


def _section(book: Book, facets: list[str], profile: Profile) -> list[Pick]:
    """The first section on the first of these facets that it has, or else its subsections on that."""
    name = next((name for name in facets if name in book.facets), None)
    usable = [n for n, its in book.section_facets.items() if not any(profile.facet(f).minor for f in its)]
    sections = [number for number in usable if name in book.section_facets[number]][:1] or usable
    picks = (Pick(book, number) for section in sections for number in book.section_runs[section])
    return without_repeats(p for p in picks if name in p.passage.facets and p.passage.kind != "quarantined")


def _subject(findings: Findings, frame: Frame) -> Book:
    """The document of the first entity, or of the one that this turn adds to it."""
    entities = frame.mentions[-1 if frame.depends_on_previous_turn else 0].entities
    return next(book for book in findings.books if book.entry.entity in entities)


def prohibitions(
    cited: Book, findings: Findings, frame: Frame, profile: Profile, role: Role
) -> dict[Pick, Role]:
    """What it forbids, and one more document of that name. If that is long, its end is folded."""
    names = next(mention.entities for mention in frame.mentions if cited.entry.entity in mention.entities)
    books = dict.fromkeys([cited, *(book for book in findings.books if book.entry.entity in names)])
    warnings = [name for name, facet in profile.facets.items() if facet.warning]
    roles: dict[Pick, Role] = {}
    for book in sorted(books, key=lambda book: book.language != frame.language)[:2]:
        # "None." would read as a yes.
        listed = (pick for pick in _section(book, warnings, profile) if pick.terms.split() != ["none"])
        picks = [pick for pick in listed if not findings.misleads(pick)]
        roles |= {**dict.fromkeys(picks, "rest"), **dict.fromkeys(within(picks, LIST), role)}
    return in_order(roles)


def _emergencies(book: Book) -> list[Pick]:
    """What it says needs help at once."""
    picks = (Pick(book, number) for number in sorted(count_phrases(book, grammar.URGING)))
    return without_repeats(
        pick for pick in picks if pick.passage.kind != "quarantined" and not pick.has_amount
    )


def _is_a_limit(pick: Pick, profile: Profile) -> bool:
    """Not the ages of a study, nor those over a dose."""
    rules = pick.has_any((*grammar.RULINGS, *grammar.FORBIDDING, *grammar.PERMISSIONS))
    is_a_band = profile.measures(pick.passage.facets) and not rules
    is_short_advice = not (is_a_band or pick.has_any(profile.reporting)) and pick.words < LIST // 2
    return is_short_advice or profile.barring in pick.passage.facets


def _on_their_age(book: Book, frame: Frame, profile: Profile) -> list[Pick]:
    """For a child: the ages that the source names, without its amounts."""
    groups = {name for name, term in profile.terms.items() if term.strict and term.ages}
    if groups.isdisjoint(asked(frame, "population")) or frame.event == "poisoning":
        return []
    picks = (Pick(book, n) for n, each in enumerate(book.passages) if each.kind != "quarantined")
    aged = [p for p in picks if not p.has_amount and _AGE_LIMIT.search(" ".join([*p.context[-1:], p.text]))]
    usable = [pick for pick in aged if _is_a_limit(pick, profile) and not _OLD_AGE.search(pick.text)]
    return without_repeats(sorted(usable, key=lambda pick: not pick.forbids(profile)))[:AGE_LIMITS]


def with_age_limits(findings: Findings, frame: Frame, profile: Profile) -> Findings:
    """Where nothing was found for a child, the source may still say from what age it is used."""
    picks = _on_their_age(findings.books[0], frame, profile)
    bans = (pick for pick in findings.lead[:1] if findings.is_settled and pick.forbids(profile))
    if not picks or any(profile.warns(pick.passage.facets) or _AGE.search(pick.text) for pick in bans):
        return findings
    warned: dict[Pick, Role] = {pick: "answer" for pick in picks if not _offers(pick, profile)}
    roles = in_order(
        warned if findings.is_settled else dict.fromkeys(picks, "answer"),
        findings.roles,
        dict.fromkeys(picks, "answer"),
    )
    return replace(findings, declines=True).with_roles(roles)


def decline(findings: Findings, frame: Frame, profile: Profile) -> Findings:
    """With what the source forbids in the place of the evidence."""
    book = _subject(findings, frame)
    roles = prohibitions(book, findings, frame, profile, "answer")
    if frame.event:
        roles = in_order({**dict.fromkeys(within(_emergencies(book), LIST), "limits"), **roles})
    if profile.is_about_pairs(frame.facets):
        # The source may have another name for what was asked about, and a short list can be read through.
        listed = _section(book, frame.facets, profile)
        if sum(pick.words for pick in listed) >= LIST:
            listed = list(within((pick for pick in listed if pick.has_any(grammar.FORBIDDING)), LIST))
        roles = {**dict.fromkeys(listed, "answer"), **roles}
    for pick in [each for each in findings.picks if each not in roles]:
        findings.leave(pick, "it would read as a permission")
    if roles:
        findings.note("warnings_follow")
    return replace(findings, picks=list(roles), roles=roles, declines=True, cut_short=False)
