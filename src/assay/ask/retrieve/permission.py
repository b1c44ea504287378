"""Questions of the form "may I?". Whatever reads as a yes needs evidence on what was asked."""

from dataclasses import replace

from assay.ask.answers import Frame, Role
from assay.ask.language import grammar
from assay.ask.profile import Profile
from assay.ask.query.snapshot import Book
from assay.ask.retrieve.caveats import Caveats
from assay.ask.retrieve.findings import Findings, Pick
from assay.ask.retrieve.repeats import without_repeats
from assay.ask.retrieve.surroundings import LIST, within


def asks_permission(frame: Frame, profile: Profile) -> bool:
    """To use the subject at all, or with something else. "May I crush it?" has a facet of its own."""
    is_open = frame.hinted or not frame.facets or profile.is_about_pairs(frame.facets)
    return is_open and "permission" in frame.wanted


def forbids(pick: Pick, profile: Profile) -> bool:
    return profile.warns(pick.passage.facets) or pick.has_any(grammar.FORBIDDING)


def _reads_as_a_yes(pick: Pick, profile: Profile) -> bool:
    """Directions do, and so does what the entity is for."""
    facets = pick.passage.facets
    return (profile.measures(facets) or not set(facets).isdisjoint(profile.overview)) and not forbids(
        pick, profile
    )


def is_unfounded(lead: list[Pick], caveats: Caveats, profile: Profile) -> bool:
    if not lead or caveats.is_beside_the_point(lead):
        return True
    return _reads_as_a_yes(lead[0], profile) and not caveats.is_on_topic(lead)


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


def prohibitions(book: Book, findings: Findings, profile: Profile, role: Role) -> dict[Pick, Role]:
    """What the document forbids. If that is long, its end is folded."""
    warnings = [name for name, facet in profile.facets.items() if facet.warning]
    picks = [p for p in _section(book, warnings, profile) if not findings.misleads(p)]
    return {**dict.fromkeys(picks, "rest"), **dict.fromkeys(within(picks, LIST), role)}


def decline(findings: Findings, frame: Frame, profile: Profile) -> Findings:
    """With what the source forbids in the place of the evidence."""
    book = _subject(findings, frame)
    roles = prohibitions(book, findings, profile, "answer")
    if profile.is_about_pairs(frame.facets):
        # The source may have another name for what was asked about, and a short list can be read through.
        listed = _section(book, frame.facets, profile)
        if sum(pick.words for pick in listed) < LIST:
            roles = {**dict.fromkeys(listed, "answer"), **roles}
    for pick in [each for each in findings.picks if each not in roles]:
        findings.leave(pick, "it would read as a permission")
    if roles:
        findings.note("warnings_follow")
    return replace(findings, picks=list(roles), roles=roles, declines=True, cut_short=False)
